"""Conceptual scaling, after Ganter and Wille: each column of an ordinary table becomes yes/no attributes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import id_keys
from whyrec.data.sources import is_path
from whyrec.data.tables import cells
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.table import Table, as_table, listed, shown
from whyrec.errors import InputError, check_choice, check_number, log, spelled, warn
from whyrec.fca.context import Context
from whyrec.fca.many_valued import Values, named_rows, numbers_of, texts_of, values_of
from whyrec.fca.matrices import from_lists
from whyrec.files import PathLike

KINDS = ("auto", "nominal", "ordinal", "interordinal", "none")
_MANY = 20  # A column of text with more values than this may hold names.


@dataclass(frozen=True)
class Scale:
    """How one column becomes attributes.

    Attributes:
        kind: "yes/no", "nominal", "ordinal" or "interordinal".
        values: Those of a column of text, or its ordered categories.
        cuts: Where numbers are cut: Unix seconds for dates, and places in `values` for ordered categories.
        attributes: The names of the attributes.
    """

    kind: str
    attributes: tuple[str, ...]
    values: tuple[str, ...] = ()
    cuts: tuple[float, ...] | None = None

    def _rows(self, table: Table, column: str) -> list[np.ndarray]:
        """Find the rows that have each attribute."""
        texts, _ = texts_of(table, column)
        if self.kind == "yes/no":
            if (said := cells.flags(texts)) is None:
                raise InputError(
                    f"{table.name}: the column {shown(column)} holds more than yes and no. Correct it."
                )
            return [said.index.to_numpy()]
        if self.cuts is None:
            places = _places(texts, self.values)
            groups = places.index.groupby(places.to_numpy())
            return [np.unique(np.asarray(groups.get(at, []), dtype=int)) for at in range(len(self.values))]
        numbers = (
            _ranks(table, column, texts, self.values) if self.values else numbers_of(table, column, texts)
        )
        rows, ranges = numbers.index.to_numpy(), np.searchsorted(self.cuts, numbers.to_numpy(), side="right")
        if self.kind == "nominal":
            return [np.unique(rows[ranges == at]) for at in range(len(self.cuts) + 1)]
        sides = (True, False) if self.kind == "interordinal" else (True,)
        return [np.unique(rows[(ranges > at) == side]) for side in sides for at in range(len(self.cuts))]


class ScaledContext(Context):
    """A context that knows the `scales` of its columns, so that it can scale new rows alike."""

    def __init__(self, table: Any, objects: Iterable[Any], scales: dict[str, Scale]) -> None:
        super().__init__(table, objects, [name for each in scales.values() for name in each.attributes])
        self.scales = scales

    def scale(self, rows: Any, *, encoding: str = "utf-8") -> "ScaledContext":
        """Scale new rows of the same table, with this context's attributes and cuts."""
        table = _table(rows, encoding)
        if not set(self.scales).intersection(table.names):
            raise InputError(
                f"{table.name} has none of the columns {listed(list(self.scales))}. Rename its own."
            )
        return _scaled(table, named_rows(table)[0], self.scales)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrix, self.objects, self.scales)


def scale(
    table: PathLike | Any,
    scales: str | Mapping[str, str | Sequence[Any]] | None = None,
    bins: int = 5,
    *,
    encoding: str = "utf-8",
) -> ScaledContext:
    """Make a context from a table or a file of numbers, dates and categories.

    >>> scale({"year": [1979, 1995, 1995], "genre": ["Horror", "Crime", "Crime"]}).attributes.tolist()
    ['year >= 1995', 'year < 1995', 'genre = Crime', 'genre = Horror']

    Args:
        scales: By column: "nominal" (`genre = Drama`), "ordinal" (`year >= 1990`), "interordinal" (that and
            `year < 1990`), "none" to leave it out, or its values from the least up, for an ordinal scale.
            Other columns get "auto": nominal for text, ordinal for ordered categories, and interordinal for
            numbers and dates. One word, or the key "*", gives the scale of all other numbers and dates.
        bins: The most ranges into which numbers are cut. Each has about as many rows.
        encoding: That of a file.
    """
    bins, source = check_number("bins", bins, 2), _table(table, encoding)
    if not isinstance(scales, str | Mapping | None):
        raise InputError(f"scales is {scales!r}. Give a scale for each column, as in {{'year': 'ordinal'}}.")
    given: dict[str, Any] = {"*": scales} if isinstance(scales, str) else dict(scales or {})
    usual = given.pop("*", "auto")
    check_choice("The scale", usual, KINDS)
    asked = {source.pick(str(name)): kind for name, kind in given.items()}
    objects, left = named_rows(source)
    chosen, notes = {}, defaultdict(list)
    for name in source.names:
        is_scaled = name in left or name in asked
        if is_scaled and (own := _choose(source, name, asked.get(name, "auto"), usual, bins)):
            chosen[name] = own
            notes[own.kind].append(name)
        elif name in left:
            notes["left out"].append(name)
        else:
            notes["names from"].append(name)
    log.info(f"{source.name}: {'; '.join(f'{kind} {listed(names)}' for kind, names in notes.items())}.")
    return _scaled(source, objects, chosen)


def _table(table: Any, encoding: str) -> Table:
    return read_table(table, encoding, header=True) if is_path(table) else as_table(table, "The table")


def _scaled(table: Table, objects: pd.Index, scales: dict[str, Scale]) -> ScaledContext:
    columns: list[np.ndarray] = []
    for name, each in scales.items():
        columns += (
            each._rows(table, name) if name in table.names else [np.zeros(0, int)] * len(each.attributes)
        )
    return ScaledContext(from_lists(columns, len(objects)).T, objects, scales)


def _choose(table: Table, name: str, asked: Any, usual: str, bins: int) -> Scale | None:
    """Choose a column's scale, or None to leave it out. `usual` is the kind for numbers and dates."""
    dtype = table.frame[name].dtype
    kind, order = _kind_and_order(asked, dtype)
    check_choice(f"The scale of {shown(name)}", kind, KINDS)
    if kind == "none":
        return None
    if order:
        cuts = _cuts(_ranks(table, name, texts_of(table, name)[0], order).to_numpy(), bins)
        return Scale(kind, _named(name, kind, [order[int(cut)] for cut in cuts]), order, cuts)
    values = values_of(table, name, measured=kind != "auto")
    if values.kind == "flag":
        return Scale("yes/no", (name,))
    are_categories = kind == "auto" and isinstance(dtype, pd.CategoricalDtype)
    if values.numbers is None or are_categories:
        return _of_text(table, name, kind, values)
    kind = next(each for each in (kind, usual, "interordinal") if each != "auto")
    if kind == "none":
        return None
    return _measured(name, kind, values.numbers.to_numpy(), values.kind == "date", bins)


def _kind_and_order(asked: Any, dtype: Any) -> tuple[Any, tuple[str, ...]]:
    """A list of values gives a column an order, and so do its own ordered categories."""
    if not isinstance(asked, str) and isinstance(asked, Iterable):
        return "ordinal", tuple(dict.fromkeys(id_keys(asked)))
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and asked != "nominal":
        kind = "ordinal" if asked == "auto" else asked
        return kind, tuple(id_keys(dtype.categories))
    return asked, ()


def _of_text(table: Table, name: str, kind: str, values: Values) -> Scale | None:
    if kind not in ("auto", "nominal"):
        raise InputError(
            f"{table.name}: the column {shown(name)} has no order for the scale {kind!r}. List its values from the "
            f"least up, as in {spelled(scales={name: ['low', 'high']})}."
        )
    distinct = sorted(set(values.texts))
    if kind == "auto" and values.kind != "list" and len(distinct) > max(_MANY, len(table.frame) / 2):
        warn(
            f"{table.name}: left out {shown(name)}, whose {len(distinct):,} values mostly differ. "
            f"To keep it, give it the scale 'nominal', with {spelled(scales={name: 'nominal'})}."
        )
        return None
    return Scale("nominal", tuple(f"{name} = {value}" for value in distinct), tuple(distinct))


def _cuts(numbers: np.ndarray, bins: int) -> tuple[float, ...]:
    numbers = np.sort(numbers)
    cuts = np.unique(numbers)
    if len(cuts) > bins:
        cuts = np.unique(numbers[len(numbers) * np.arange(bins) // bins])
    return tuple(cuts[1:].tolist())


def _measured(name: str, kind: str, numbers: np.ndarray, are_dates: bool, bins: int) -> Scale:
    def text(number: float) -> str:
        if are_dates:
            return (
                str(np.datetime64(round(number * 1e6), "us"))
                .replace("T", " ")
                .removesuffix(".000000")
                .removesuffix(" 00:00:00")
            )
        return repr(float(number)).removesuffix(".0")

    cuts, distinct = _cuts(numbers, bins), np.unique(numbers)
    if kind == "nominal" and len(distinct) == len(cuts) + 1:
        return Scale(kind, tuple(f"{name} = {text(value)}" for value in distinct), cuts=cuts)
    return Scale(kind, _named(name, kind, list(map(text, cuts))), cuts=cuts)


def _named(name: str, kind: str, cuts: list[str]) -> tuple[str, ...]:
    above, below = [f"{name} >= {cut}" for cut in cuts], [f"{name} < {cut}" for cut in cuts]
    if kind == "nominal":
        between = [f"{low} <= {name} < {high}" for low, high in pairwise(cuts)]
        return (below[0], *between, above[-1]) if cuts else (f"{name} is known",)
    return (*above, *below) if kind == "interordinal" else tuple(above)


def _places(texts: pd.Series, values: Sequence[str]) -> pd.Series:
    """Return each text's place among the values, or -1. Letter case counts only where it tells two apart."""
    exact = {value: at for at, value in enumerate(values)}
    loose = {cells.caseless(value): at for value, at in exact.items()}
    return texts.map(lambda text: exact.get(text, loose.get(cells.caseless(text), -1))).astype(int)


def _ranks(table: Table, name: str, texts: pd.Series, order: Sequence[str]) -> pd.Series:
    places = _places(texts, order)
    if len(odd := texts[places < 0]):
        raise table.error(
            odd.index[0],
            f"{shown(odd.iloc[0])} under {shown(name)} is not among {listed(list(order))}. Add or correct it.",
        )
    return places
