"""A table on its way in, which can say where each of its rows came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.data.tables.columns import Column, Role, folded, is_known
from whyrec.data.tables.runs import runs_of
from whyrec.domain.ids import id_keys
from whyrec.domain.traits import HOUR, WEEKDAY
from whyrec.errors import InputError, check_choice, counted, did_you_mean, spelled, warn

Part = TypeVar("Part", pd.DataFrame, pd.Series)

LAYOUTS = ("rows", "lists", "baskets", "matrix")


def shown(value: object) -> str:
    """Quote a cell, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more


@dataclass(frozen=True)
class Form:
    """How a file is laid out. What is None is told from the file."""

    encoding: str = "utf-8"
    sheet: str | int | None = None
    separator: str | None = None
    header: bool | None = None
    layout: str | None = None
    skip_bad_lines: bool = False
    expected: Sequence[str] = ()  # These names show a row to be the header, beside the usual ones.
    uneven: str = ""  # This further cure is offered for rows of different lengths.

    def __post_init__(self) -> None:
        check_choice("layout", self.layout or "rows", LAYOUTS)
        if self.separator not in (None, "::") and not re.fullmatch(
            r"[\t !#-/:-@\[-`{-~]", str(self.separator)
        ):
            raise InputError(
                f"separator is {self.separator!r}. Give one mark, such as ';', or a tab or '::'."
            )


class MissingColumnError(InputError):
    """A setting names a column that its table lacks."""

    def __init__(self, message: str, table: str = ""):
        super().__init__(message)
        self.table = table


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # Its column names are distinct text, and its index has lines or rows.
    name: str
    unit: str = "row"
    headed: bool = True  # Without a header, the columns are 'column 1', 'column 2' and so on.
    separator: str | None = None
    from_file: bool = False
    lists: bool = False  # Each line held an id and a list, and the rows are their pairs.
    form: Form = field(default_factory=Form)  # It includes what was told from the file.

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def error(self, position: int, message: str) -> InputError:
        return InputError(f"{self.name}, {self.unit} {self.frame.index[position]}: {message}")

    def find(self, role: Role, among: list[str] | None = None) -> str | None:
        """Return the one column whose name says that it has this role."""
        found = role.matches(self.names if among is None else among)
        if len(found) > 1:
            raise InputError(
                f"{self.name}: the {role.name} column could be {' or '.join(map(shown, found))}. "
                f"The columns are {listed(self.names)}. {self._cure(role)}"
            )
        return found[0] if found else None

    def lacks(self, role: Role) -> InputError:
        unfamiliar = self.from_file and self.headed and not any(map(is_known, self.names))
        return InputError(
            f"{self.name}: can't tell the {role.name} column among {listed(self.names)}. {self._cure(role)}"
            + (" If those are values and not names, add a header above them." if unfamiliar else "")
        )

    def _cure(self, role: Role) -> str:
        if role.option and self.from_file:
            return f"Pick it with {spelled(**{role.option: ...})}."
        return f"Rename it to '{role.name}'."

    def pick(self, column: Column) -> str:
        """Return the column that the user gave by name or by number."""
        if (found := named(column, self.names)) is not None:
            return found
        raise MissingColumnError(
            f"{self.name} has no column {shown(column)}.{did_you_mean(str(column), self.names)} "
            f"Give one of {listed(self.names, 60)}, or a number from 1 to {len(self.names)}.",
            self.name,
        )

    def require(self, columns: Sequence[Column]) -> None:
        """Name all of these that it lacks at once, as an export's columns often change together."""
        found = {column: named(column, self.names) for column in columns}
        if len(lost := [str(column) for column, name in found.items() if name is None]) > 1:
            others = [name for name in self.names if name not in found.values()]
            raise MissingColumnError(
                f"{self.name} has no columns {listed(lost, 60)}. Correct the settings that name them."
                + f" Its other columns are {listed(others, 60)}." * bool(others),
                self.name,
            )
        for column in lost:
            self.pick(column)

    def pick_context(self, columns: Sequence[Column]) -> tuple[str, ...]:
        """The hour and the weekday need no column, as they come from the time."""
        own = [each for each in columns if each not in (HOUR, WEEKDAY) or named(each, self.names)]
        return tuple(dict.fromkeys(map(self.pick, own)))

    def ids(
        self, name: str, role: str, as_text: bool = False, gaps: bool = False
    ) -> tuple[pd.Series, np.ndarray]:
        """Return a column of ids with one spelling for each, and a number from 0 for each row's id, or -1 in `gaps`."""
        column, codes, distinct = self._numbered(name, role)
        missing = codes < 0
        if column.dtype.kind == "O" and (empty := np.flatnonzero(distinct == "")).size:
            missing |= codes == empty[0]
        if missing.any() and not gaps:
            raise self.error(
                int(missing.argmax()),
                f"the {role} is missing ({counted(int(missing.sum()), self.unit)} in all). "
                f"Fill it in, or remove the {self.unit}.",
            )
        if missing.any():
            codes, column = np.where(missing, -1, codes), column.mask(missing)
        held = pd.api.types.infer_dtype(distinct)
        if held == "floating" and np.abs(np.asarray(distinct, float)).max(initial=0) > 2**53:
            warn(
                f"{self.name}: the ids in {shown(name)} are floats too long to be exact, so different ones may "
                "count as one. Load that column as text or as whole numbers."
            )
        as_text = as_text or held in ("decimal", "bytes")
        if len(distinct) and (as_text or column.dtype == object) and held != "string":
            return _respelled(column, codes, distinct, as_text)
        return column, codes

    def _numbered(self, name: str, role: str) -> tuple[pd.Series, np.ndarray, Any]:
        column = self.frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype) and not column.hasnans:
            column = column.astype(column.dtype.categories.dtype)
        if self.separator and (runs := runs_of(column)):
            codes, distinct = pd.factorize(runs[0])
            return column, codes.repeat(runs[1]), distinct
        try:
            codes, distinct = pd.factorize(column)
        except (TypeError, NotImplementedError) as error:
            raise InputError(
                f"{self.name}: column {shown(name)} holds lists or records. Give one {role} in each row."
            ) from error
        # A database pads its CHAR(8). The cells of a text file are trimmed already.
        may_be_padded = self.from_file and not self.separator and column.dtype.kind == "O"
        if may_be_padded and any(type(each) is str and each != each.strip() for each in distinct.tolist()):
            column = column.astype(object).map(lambda cell: cell.strip() if type(cell) is str else cell)
            codes, distinct = pd.factorize(column)
        return column, codes, distinct


def _respelled(
    column: pd.Series, codes: np.ndarray, distinct: Any, as_text: bool
) -> tuple[pd.Series, np.ndarray]:
    """Give ids their keys: all of them, or else those that have several spellings, as 42 and "42" do."""
    keys, missing = id_keys(distinct), codes < 0
    same, _ = pd.factorize(keys)
    numbers = np.where(missing, -1, same[codes])
    if as_text:
        return pd.Series(keys).take(codes).set_axis(column.index).mask(missing), numbers
    if (twice := np.bincount(same)[same] > 1).any():
        mixed = np.where(twice, keys, distinct.to_numpy(dtype=object))
        return pd.Series(mixed[codes], index=column.index, dtype=object).mask(missing), numbers
    return column, codes


def named(column: Column, names: list[str]) -> str | None:
    """Find the one name that is this, but for letter case and punctuation; or whose path ends so; or at this number."""
    text = str(column)
    if isinstance(column, str):
        alike = [name for name in names if folded(name) == folded(text)]
        ends = [name for name in names if folded(text) in map(folded, _ends(name))]
        for found in ([text] * (text in names), alike, ends):
            if len(found) == 1:
                return found[0]
    return names[int(text) - 1] if text.isdecimal() and 1 <= int(text) <= len(names) else None


def _ends(path: str) -> list[str]:
    return [path[at + 1 :] for at, mark in enumerate(path) if mark == "."]


def stretches(rows: Part, count: int = 20, length: int = 500) -> Part:
    """Sample stretches of neighboring rows from all through a table, so that an order's lines stay together."""
    if len(rows) <= count * length:
        return rows
    starts = np.linspace(0, len(rows) - length, count).astype(int)
    return pd.concat([rows.iloc[start : start + length] for start in starts])


def distinct_names(header: list[str]) -> list[str]:
    """Give each column a name of its own, also where the header has a gap or a repeat."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = name or f"column {number}"
        while name in names:
            name += " "  # A role still sees the same name, and so finds both.
        names[name] = None
    return list(names)


def _exact(cells: Any) -> Any:
    """Use objects where a gap would turn whole numbers into floats, and so join long ids."""
    has_gaps = isinstance(cells, list | tuple) and any(cell is None for cell in cells)
    return np.fromiter(cells, object) if has_gaps and any(type(cell) is int for cell in cells) else cells


def _from_arrow(table: pa.Table) -> pd.DataFrame:
    """Convert a table with exact whole numbers beside gaps, and a database's NUMBER 101.00 as 101."""
    for at, column in enumerate(table.schema):
        if pa.types.is_decimal(column.type):
            plain = pc.replace_substring_regex(table[at].cast(pa.string()), r"\.0+$|^(0)E-\d+$", r"\1")
            table = table.set_column(
                at, column.name, pc.replace_substring_regex(plain, r"(\.\d*[1-9])0+$", r"\1")
            )
    frame = table.to_pandas(integer_object_nulls=True)
    for at, column in enumerate(table.schema):
        # Whole numbers with gaps become floats within lists and records too.
        if pa.types.is_nested(column.type) and column.name in frame and "int64" in str(column.type):
            frame[column.name] = np.fromiter(table[at].to_pylist(), object, len(table))
    return frame


def as_table(source: Any, name: str) -> Table:
    """Wrap a pandas, Polars or Arrow table, or a dict of columns, without changing or copying it."""
    if isinstance(source, Table):
        return source
    if hasattr(source, "collect") and hasattr(source, "sink_parquet"):  # It is a lazy Polars frame.
        source = source.collect()
    if isinstance(source, dict):
        try:
            source = pd.DataFrame({name: _exact(cells) for name, cells in source.items()})
        except ValueError as error:
            raise InputError(f"{name}: {error}. Give columns of one length.") from error
    elif not isinstance(source, pd.DataFrame):
        if hasattr(source, "to_arrow") and hasattr(source, "columns"):
            source = source.to_arrow()
        elif not hasattr(source, "__arrow_c_stream__") or not hasattr(source, "schema"):
            raise InputError(
                f"{name} must be a pandas, Polars or Arrow table, not {type(source).__name__}. "
                "Read a file first, with read_ratings, read_facts or read_titles."
            )
        source = _from_arrow(pa.table(source))
    levels = [level for level in source.index.names if level is not None and level not in source.columns]
    frame = source.reset_index(levels) if levels else source.copy(deep=False)
    headed = list(frame.columns) != list(range(frame.shape[1]))
    frame.columns = distinct_names([str(column) if headed else "" for column in frame.columns])
    return Table(frame, name, headed=headed)
