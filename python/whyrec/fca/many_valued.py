"""What the columns of an ordinary table hold: the objects' names, yes and no, text, numbers or dates."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from whyrec.data.tables import cells
from whyrec.data.tables.columns import KEY, TITLE, folded
from whyrec.data.tables.table import Table, shown
from whyrec.data.tables.times import are_dates
from whyrec.data.tables.values import amounts, text_of
from whyrec.errors import InputError, counted, warn
from whyrec.fca.names import told_apart

_LISTS = re.compile(r"(?:genres?|tags|keywords|categories|countries|languages)$")
_CODES = re.compile(r"(?:^|[\W_])(?i:ids?|code|zip|postcode|sku)$|[a-z](?:Id|ID|Code)$")


class Values(NamedTuple):
    """The filled cells of a column, indexed by their rows' positions. A list gives its row several."""

    kind: str  # It is "flag", "text", "list", "number" or "date".
    texts: pd.Series
    numbers: pd.Series | None = None  # A date is in Unix seconds.


def named_rows(table: Table) -> tuple[pd.Index, list[str]]:
    """Return the objects' names, and the columns that are left. A file's rows without names are numbered from 1."""
    frame = table.frame
    if not table.from_file and frame.index.dtype.kind == "O" and frame.index.is_unique:
        return frame.index, table.names
    first = [name for name in table.names[:1] if _holds_names(table, name)]
    candidates = (*TITLE.matches(table.names), *KEY.matches(table.names), *first)
    ids = [name for name in candidates if len(set(text_of(frame[name])) - {""}) > 0.8 * len(frame)]
    left = [name for name in table.names if name not in ids]
    return _names_in(table, ids[0]) if ids else _numbers_of_rows(table), left


def _names_in(table: Table, column: str) -> pd.Index:
    frame = table.frame
    lines = frame.index if table.from_file else range(1, len(frame) + 1)
    texts = zip(lines, text_of(frame[column]), strict=True)
    names = [(line, text or f"{table.unit} {line}") for line, text in texts]
    return pd.Index(told_apart(names, "object", table.name))


def _numbers_of_rows(table: Table) -> pd.Index:
    frame = table.frame
    if table.from_file:
        return pd.Index([str(number) for number in range(1, len(frame) + 1)])
    return frame.index if frame.index.is_unique else pd.RangeIndex(len(frame))


def _holds_names(table: Table, name: str) -> bool:
    if folded(name) in ("object", "objects", "unnamed0") or (table.headed and name == "column 1"):
        return True
    texts = pd.Series(text_of(table.frame[name]), dtype=object)
    measures = np.isfinite(amounts(texts, table.separator)) | are_dates(texts)
    is_category = isinstance(table.frame[name].dtype, pd.CategoricalDtype)
    return (
        len(table.names) > 1
        and not is_category
        and texts.is_unique
        and not measures.any()
        and cells.flags(texts) is None
    )


def texts_of(table: Table, name: str) -> tuple[pd.Series, bool]:
    """Return a column's values as text, and whether its cells are lists."""
    texts, mark = cells.members(table.frame[name], False, bool(_LISTS.search(folded(name))))
    return texts, mark is not None or not texts.index.is_unique


def values_of(table: Table, name: str, measured: bool) -> Values:
    """`measured` asks for numbers wherever the cells allow it."""
    texts, are_lists = texts_of(table, name)
    if texts.empty or are_lists:
        return Values("list" if are_lists else "text", cells.spelled_alike(texts))
    if not measured and (said := cells.flags(texts)) is not None:
        return Values("flag", said)
    is_code = not measured and _CODES.search(name)
    if is_code or cells.ranges(texts, folded(name), table.separator) is None:
        return Values("text", cells.spelled_alike(texts))
    numbers = numbers_of(table, name, texts)
    plain = amounts(texts, table.separator)[np.isfinite(cells.exact(texts, folded(name), table.separator))]
    return Values("number" if (plain == numbers.to_numpy()).all() else "date", texts, numbers)


def numbers_of(table: Table, name: str, texts: pd.Series) -> pd.Series:
    numbers = pd.Series(cells.exact(texts, folded(name), table.separator), texts.index)
    if len(odd := texts[numbers.isna()]):
        line = table.frame.index[odd.index[0]]
        place = f"{table.name}, {table.unit} {line}: {shown(odd.iloc[0])} under {shown(name)}"
        if are_dates(odd[:1])[0]:
            raise InputError(
                f"{place} is no date, or fits both orders of day and month. Write the dates as 2024-12-31."
            )
        warn(f"{place} is no number, so it counts as missing ({counted(len(odd), 'cell')} in all).")
    return numbers.dropna()
