"""Tables of other shapes, to a row for each user and item."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.tables import cells
from whyrec.data.tables.columns import ITEM, RATING, USER, is_known
from whyrec.data.tables.layout import TOTAL
from whyrec.data.tables.table import Table, shown
from whyrec.data.tables.values import text_of
from whyrec.errors import log, spelled, warn


def long_form(table: Table, layout: str | None = None) -> Table:
    if layout == "matrix" or (layout is None and _is_matrix(table)):
        return _melted(table)
    if table.lists and len(table.frame):
        owners = table.frame["column 1"][~table.frame.index.duplicated()]
        if not owners.is_unique and owners.isin(table.frame["column 2"]).mean() > 0.8:
            warn(
                f"{table.name}: the users, such as {shown(owners.iloc[0])}, are also items. "
                f"If each line is a basket without an id, give {spelled(layout='baskets')}."
            )
        return split(table, "column 2") if table.frame.index.is_unique else table
    return table


def members_of(column: pd.Series) -> pd.Series:
    """Return each item of the lists in a column, by its row's position. Spaces part only ids that hold digits."""
    ids, head = r"(?:[^\s,;|[]*\d[^\s,;|]*(?: |$))*", text_of(column.head(1000))
    spaced = all(re.fullmatch(ids, cell) for cell in head)
    # A receipt has a line for each item, or a plus between them.
    joint = "\n" if any("\n" in cell for cell in head) else " + "
    is_joined = not any(re.search(r"[|;[]" if joint == "\n" else r"[|;[,]", cell) for cell in head)

    def plainly(cell: str) -> str:
        unbraced = re.sub(r"^\{([^:]*)\}$", r"\1", cell)  # PostgreSQL writes an array in braces.
        return unbraced.replace(joint, "|") if is_joined else unbraced

    plain = column.map(lambda cell: plainly(cell) if isinstance(cell, str) else cell)
    return cells.members(plain, spaced, named_as_list=True)[0]


def split(table: Table, name: str) -> Table:
    items = members_of(table.frame[name])
    if len(items) > len(table.frame):
        log.info(f"{table.name}: read each cell of {shown(name)} as a list of items.")
    return replace(table, frame=table.frame.iloc[items.index].assign(**{name: items.to_numpy()}))


def _is_matrix(table: Table) -> bool:
    """A matrix has users down the side and items across the top, with numbers and many gaps between."""
    first, *others = table.names or [""]
    if not table.headed or len(others) < 4 or not USER.matches([first]) or any(map(is_known, others[:3])):
        return False
    sample = pd.Series(
        text_of(pd.Series(table.frame[others].head(50).to_numpy(object).ravel())), dtype=object
    )
    numbers = len(sample) and sample.str.fullmatch(r"[-\d.,]{0,8}").all()
    named = ITEM.matches(others) or RATING.matches(others)
    return bool(numbers and not named and sample.isin(("", "0", "0.0")).mean() >= 0.3)


def _melted(table: Table) -> Table:
    """A zero is no rating, unless the matrix has empty cells for that."""
    if totals := [name for name in table.names[1:] if TOTAL.fullmatch(name)]:
        log.info(f"{table.name}: skipped the column {shown(totals[0])}.")
        table = replace(table, frame=table.frame.drop(columns=totals))
    grid = table.frame.iloc[:, 1:].to_numpy(object)
    empty = pd.isna(grid) | (grid == "")
    rows, columns = np.nonzero(~empty if empty.any() else (grid != "0") & (grid != "0.0") & (grid != 0))
    side, top = ("item", "user") if ITEM.matches(table.names[:1]) else ("user", "item")
    log.info(f"{table.name}: read as a matrix, with a row for each {side} and a column for each {top}.")
    found = {side: table.frame.iloc[rows, 0].array, top: np.array(table.names[1:], object)[columns]}
    frame = pd.DataFrame(found | {"rating": grid[rows, columns]}, index=table.frame.index[rows])
    return replace(table, frame=frame, headed=True)
