"""Tables of people and columns of context, as traits."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.data.plans.names import Fit, fit_of
from whyrec.data.tables import cells
from whyrec.data.tables.columns import ITEM, bare, folded
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import Table, named
from whyrec.domain.ids import Ids, id_key
from whyrec.domain.traits import FEWEST_PEOPLE, Attributes, Traits
from whyrec.errors import InputError

_FEW_NUMBERS = 12  # So few different numbers stand for themselves, and more for their ranges.
_CODES = re.compile(r"(id|code|zip|type|group|segment|cluster|occupation|region|store)s?$")
_NUMBER_OR_DATE = re.compile(r"-?\d+(\.\d+)?|\d{4}-\d\d-\d\d.*", re.ASCII)
_FLAGS = ("yes", "true", "1"), ("no", "false", "0")
_STATEMENT = ["user", "attribute", "value"]


def key_of_people(table: Table) -> str:
    """Find the column of ids in a table with a row for each person."""
    return named_key(table) or table.names[0]


def named_key(table: Table) -> str | None:
    """Return the column whose name says that it holds users, if there is one."""
    fits = {
        name: fit for name in table.names if (fit := fit_of("user", name)) is not None and fit <= Fit.LIKELY
    }
    return min(fits, key=lambda name: fits[name], default=None) or named("id", table.names)


def statements_in(source: Any, name: str = "The users") -> pd.DataFrame:
    """Turn a table with a row for each person into rows of user, attribute and value. A cell may hold a list."""
    if isinstance(source, Mapping) and all(isinstance(each, Mapping) for each in source.values()):
        return statements_of(source)
    table = table_from(source, name, "utf-8")
    key = key_of_people(table)
    users = table.ids(key, "user", as_text=True)[0].to_numpy(object)
    if (items := ITEM.matches([each for each in table.names if each != key])) and 2 * len(set(users)) < len(
        users
    ):
        raise InputError(
            f"{table.name} has many rows for each user, and their items in {items[0]!r}, so it holds events. "
            "Give a table with one row for each user."
        )
    if table.names == _STATEMENT:
        values = cells.members(table.frame["value"], False, False)[0]
        return _statements(users[values.index], table.frame["attribute"].to_numpy()[values.index], values)
    columns = {
        bare(each): cells.members(table.frame[each], each.endswith(":token_seq"), False)[0]
        for each in table.names
        if each != key
    }
    return joined([_statements(users[values.index], each, values) for each, values in columns.items()])


def statements_of(people: Mapping[Any, Mapping[str, Any]]) -> pd.DataFrame:
    """Return those of each person's mapping. None gives a row with an empty value, which can replace others."""
    rows = [
        (id_key(user), str(name), text)
        for user, attributes in people.items()
        for name, value in attributes.items()
        for text in texts_in(value) or [""]
    ]
    return pd.DataFrame(rows, columns=_STATEMENT, dtype=object)


def texts_in(value: Any) -> list[str]:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return [text for each in value for text in texts_in(each)]
    text = "" if pd.isna(value) is True else id_key(value).strip()
    return [text] if text else []


def _statements(users: np.ndarray, attributes: Any, values: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"user": users, "attribute": attributes, "value": values.to_numpy()}, dtype=object)


def joined(statements: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(statements, ignore_index=True) if statements else statements_of({})


def overlaid(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A new statement replaces that person's old ones of its attribute, whose spelling it takes."""
    spellings = {folded(name): name for name in [*new["attribute"].unique(), *old["attribute"].unique()]}
    new = new.assign(attribute=[spellings[folded(name)] for name in new["attribute"]])
    old_keys, new_keys = (pd.MultiIndex.from_frame(each[["user", "attribute"]]) for each in (old, new))
    return joined([old[~old_keys.isin(new_keys)], new])


def attributes_of(statements: pd.DataFrame) -> Attributes:
    """Dates and numbers become ranges, as in a catalog."""
    statements = statements[statements["value"] != ""].reset_index(drop=True)
    users, rows = Ids.of(statements["user"])
    columns = {
        str(name): _ranged(own["value"], str(name))
        for name, own in statements.groupby("attribute", sort=True)
    }
    traits, numbers = traits_of({name: (rows[each.index], each) for name, each in columns.items()})
    cell_rows = np.concatenate([rows[each.index] for each in columns.values()] or [rows])
    return _described(users, traits, cell_rows, np.concatenate(numbers or [rows]))


def restated(old: Attributes | None, traits: Traits, statements: pd.DataFrame) -> Attributes:
    """Put these statements in the place of the same people's old ones of the same attributes."""
    statements = statements if old is None else overlaid(old.table(), statements)
    statements = in_words_of(traits, statements)
    users, rows = Ids.of(statements["user"])
    pairs = pd.MultiIndex.from_arrays([[traits.names[each] for each in traits.columns], traits.values])
    numbers = pairs.get_indexer(pd.MultiIndex.from_frame(statements[["attribute", "value"]]))
    return _described(users, traits, rows, numbers)


def in_words_of(traits: Traits, statements: pd.DataFrame) -> pd.DataFrame:
    """Spell each attribute and value as these traits have it, and a number as its range."""

    def spelled(name: str, value: str) -> list[tuple[str, str]]:
        if (column := column_named(traits, name)) is None:
            return [(name, value)]
        values = [traits.values[each] for each in traits_named(traits, column, [value])]
        return [(traits.names[column], each) for each in values or [value]]

    pairs = list(zip(statements["attribute"], statements["value"], strict=True))
    spellings = {pair: spelled(*pair) for pair in set(pairs)}
    rows = [
        (user, *each)
        for user, pair in zip(statements["user"], pairs, strict=True)
        for each in spellings[pair]
    ]
    return pd.DataFrame(rows, columns=_STATEMENT, dtype=object)


def _described(users: Ids, traits: Traits, rows: np.ndarray, numbers: np.ndarray) -> Attributes:
    holds = incidence(rows, numbers, (len(users), len(traits)))
    described = np.flatnonzero(np.diff(holds.indptr))
    return Attributes(Ids(users.values[described]), traits, kernels.pattern(holds[described]))


def _ranged(values: pd.Series, name: str) -> pd.Series:
    if values.nunique() <= _FEW_NUMBERS or _CODES.search(folded(name)):
        return values
    ranges = cells.ranges(values, folded(name), None)
    return values if ranges is None else ranges


def traits_of(columns: Mapping[str, tuple[np.ndarray, pd.Series]]) -> tuple[Traits, list[np.ndarray]]:
    """From each column's people and values, find the traits that enough people have, and each row's, or -1."""
    places: list[int] = []
    values: list[str] = []
    people: list[int] = []
    numbers = []
    for place, (owners, texts) in enumerate(columns.values()):
        codes, distinct = pd.factorize(texts, sort=True)
        merged, spelled = pd.factorize(cells.spelled_alike(pd.Series(distinct, dtype=object)), sort=True)
        codes = np.append(merged, -1)[codes]
        sizes = np.diff(incidence(codes, owners, (len(spelled), owners.max(initial=0) + 1)).indptr)
        kept = (sizes >= FEWEST_PEOPLE) & (spelled != "")
        numbers.append(np.append(np.where(kept, len(values) + kept.cumsum() - 1, -1), -1)[codes])
        places += [place] * int(kept.sum())
        values += spelled[kept].tolist()
        people += sizes[kept].tolist()
    return Traits(list(columns), np.array(places, np.int64), values, np.array(people, np.int64)), numbers


def incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Put ones in these cells, however often each is named. A cell with a -1 is left out."""
    real = (rows >= 0) & (columns >= 0)
    matrix = sparse.csr_array((np.ones(real.sum(), np.float32), (rows[real], columns[real])), shape)
    matrix.data[:] = 1
    return matrix


def column_named(traits: Traits, name: str) -> int | None:
    """Letter case and punctuation don't count."""
    if name in traits.names:
        return traits.names.index(name)
    return next((at for at, each in enumerate(traits.names) if folded(each) == folded(name)), None)


def traits_named(traits: Traits, column: int, texts: Iterable[str]) -> list[int]:
    """A value that the fit didn't keep has none. A number or a date finds its range, and a list its members."""
    known, found = traits.by_column[column], []
    for text in map(cells.caseless, texts):
        if text in known:
            found.append(known[text])
        elif alike := [each for words in _FLAGS if text in words for each in words if each in known]:
            found.append(known[alike[0]])
        elif _NUMBER_OR_DATE.fullmatch(text):
            found += _holding(traits.ranges[column], float(text[:4] if text[4:5] == "-" else text))
        else:
            found += [known[each] for each in map(str.strip, re.split("[|;,]", text)) if each in known]
    return found


def _holding(ranges: list[tuple[float, float, int]], number: float) -> list[int]:
    """Of '20 to 30' and '30 to 40', the second holds 30. But '25 to 34' holds 34."""
    holding = [trait for low, high, trait in ranges if low <= number <= high]
    return (holding or [trait for low, high, trait in ranges if low < high and low <= number - 1e-6 <= high])[
        :1
    ]
