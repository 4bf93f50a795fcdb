"""Ratings: user, item and, where there are any, rating and timestamp."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whyrec.data.event_table import EventTable, is_events
from whyrec.data.likes import is_named_as_count, like_threshold
from whyrec.data.plans.opening import rows_of, sniff_source
from whyrec.data.plans.plan import Plan
from whyrec.data.plans.rows import Rows
from whyrec.data.returns import as_pairs, pairs_with, quantities_left, superseded
from whyrec.data.tables import values
from whyrec.data.tables.columns import QUANTITY, Column
from whyrec.data.tables.table import Table, as_table, shown
from whyrec.data.tables.times import times
from whyrec.domain.interactions import Semantics
from whyrec.domain.kinds import DEFAULT_KINDS, PURCHASE
from whyrec.errors import InputError, counted, spelled, warn
from whyrec.files import PathLike

_OF_EVENTS = {"user", "item", "timestamp", "basket", "quantity", "event", "rating", "weight"}


def read_ratings(
    path: PathLike,
    *,
    user_column: Column | None = None,
    item_column: Column | None = None,
    rating_column: Column | None = None,
    time_column: Column | None = None,
    day_first: bool | None = None,
    item_lists: bool = False,
    encoding: str = "utf-8",
    **options: Any,
) -> pd.DataFrame:
    """Read ratings, plays or purchases from delimited text, Parquet, Excel or JSON.

    The result has the columns user and item, as text, and rating and timestamp (Unix seconds) if the
    file has them. Of a pair that occurs twice, the latest counts.

    Args:
        path: The file, which may be compressed.
        user_column, item_column, rating_column, time_column: A name, or a number from 1, where the
            usual names and order don't tell. "none" leaves out the rating or the time.
        day_first: Whether 01/02/2024 is in February. Needed only if no date in the file settles it.
        item_lists: Each line holds a user and then their items. Lines of many lengths show it anyway.
        encoding: That of a text file.
        options: `status_column`, `row_id_column`, `skip`, `returns`, `ignore_columns`, `missing_user`, `no_rating`,
            `sheet`, `separator`, `header`, `layout` and `skip_bad_lines`, each of which settles a guess. The
            manual's page on tables explains them.
    """
    given = Plan.of(
        events=False,
        user_column=user_column,
        item_column=item_column,
        rating_column=rating_column,
        time_column=time_column,
        day_first=day_first,
        item_lists=item_lists,
        encoding=encoding,
        **options,
    )
    return tidy_ratings(rows_of(sniff_source(path, given)))


def as_ratings(table: Any, *, allow_empty: bool = False, merge: bool = True) -> pd.DataFrame:
    """Check and tidy a pandas, Polars or Arrow table, or a SciPy matrix of users by items.

    Ids keep their type. The caller's table is not changed. Without `merge`, repeated pairs all stay.
    """
    if hasattr(table, "tocoo"):
        table = _cells(table)
    elif _is_tidy_log(table):
        table = _merged(table)
    return tidy_ratings(
        rows_of(sniff_source(as_table(table, "The ratings"), Plan(events=False)), allow_empty), merge
    )


def _is_tidy_log(table: Any) -> bool:
    """Tell whether it has only columns that `read_events` gives. A lone quantity is a count, as it is in a file."""
    if isinstance(table, EventTable):
        return "user" in table
    names = set(table.columns) if isinstance(table, pd.DataFrame) else set()
    return {"user", "item"} <= names <= _OF_EVENTS and is_events(table) and bool(names & {"basket", "event"})


def _merged(events: pd.DataFrame) -> pd.DataFrame:
    """Keep each known person's latest event with each item."""
    rated = ["rating"] if "rating" in events and events["rating"].notna().all() else []
    known = events.filter(["user", "item", *rated, "timestamp"]).dropna(subset="user").reset_index(drop=True)
    ordered = known.sort_values("timestamp", kind="stable") if "timestamp" in known else known
    return ordered.drop_duplicates(["user", "item"], keep="last").sort_index()


def _cells(matrix: Any) -> pd.DataFrame:
    """A stored zero is no rating, and repeated cells add up, as everywhere in SciPy."""
    if matrix.ndim != 2:
        raise InputError("The ratings must be a matrix with a row for each user and a column for each item.")
    # Compressed rows are quicker to sort, but take memory for each empty one.
    cells = matrix.tocsr(copy=True) if matrix.shape[0] <= 4 * matrix.nnz else matrix.tocoo(copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    cells = cells.tocoo()
    users, items = cells.row.astype(np.int64), cells.col.astype(np.int64)
    return pd.DataFrame({"user": users, "item": items, "rating": cells.data}, copy=False)


def tidy_ratings(rows: Rows, merge: bool = True) -> pd.DataFrame:
    table, found = _without_gaps(rows), rows.columns
    columns: dict[str, Any] = {}
    if "rating" in found:
        columns["rating"] = values.numbers(table, found["rating"], "rating", rows.leave_out("rating"))
        _check_scale(table, found["rating"], columns["rating"])
    if "timestamp" in found:
        columns["timestamp"] = times(
            table, found["timestamp"], rows.plan.day_first, rows.leave_out("timestamp")
        )
    columns |= context_cells(table, rows.plan, ["user", "item", *columns])
    for name in set(table.names) - {found["user"], found["item"]}:
        del table.frame[name]  # This is our own copy, and their text is most of a large file's memory.
    pa.default_memory_pool().release_unused()
    users, pairs = table.ids(found["user"], "user", as_text=table.from_file)
    items, item_codes = table.ids(found["item"], "item", as_text=table.from_file)
    pairs *= item_codes.max(initial=0) + 1
    pairs += item_codes
    del item_codes
    columns = {"user": users.reset_index(drop=True), "item": items.reset_index(drop=True)} | columns
    keep = np.ones(len(pairs), bool)
    if QUANTITY.matches([found.get("rating", "")]) and (returns := int((columns["rating"] < 0).sum())):
        columns["rating"] = _without_returns(pairs, columns["rating"], columns.get("timestamp"))
        keep = columns["rating"] > 0
        pairs[~keep] = -1 - np.flatnonzero(~keep)
        warn(
            f"{table.name}: took {counted(returns, 'negative quantity', 'negative quantities')} "
            "as returns, which cancel purchases."
        )
    if merge and len(earlier := superseded(pairs, columns.get("timestamp"), columns.get("rating"))):
        first = earlier.min()
        warn(
            f"{table.name}: merged {counted(len(earlier), 'repeated pair')} of user and item, such as "
            f"{shown(users.iloc[first])} and {shown(items.iloc[first])}. "
            f"The {'latest' if 'timestamp' in found else 'last'} of each counts.{_to_keep_repeats(rows)}"
        )
        keep[earlier] = False
    del pairs
    for name, column in () if keep.all() else columns.items():
        columns[name] = pd.Series(getattr(column, "array", column)[keep], dtype=column.dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _to_keep_repeats(rows: Rows) -> str:
    if not rows.table.from_file or not is_named_as_count(rows.columns.get("rating", "count")):
        return ""
    return f" To count them all, read it as events, with {spelled(events=True)} where that is an option."


def context_cells(table: Table, plan: Plan, taken: list[str]) -> dict[str, np.ndarray]:
    """Return the columns that the plan keeps as context. An empty cell is missing."""
    columns = {}
    for name in map(str, plan.context):
        if name in taken:
            raise InputError(f"{table.name}: a column of context can't be called {shown(name)}. Rename it.")
        codes, cells = values.texts(table.frame[name])
        columns[name] = cells.mask(cells == "").to_numpy()[codes]
    return columns


def _without_returns(pairs: np.ndarray, quantities: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """Return what is left of each quantity. A return's own row keeps nothing."""
    rows = pairs_with(pairs, quantities < 0)
    own = quantities[rows].astype(float)
    kinds = np.where(own < 0, DEFAULT_KINDS.code("return"), PURCHASE).astype(np.int8)
    order = {"places": rows + 1.0} if times is None else {"times": times[rows].astype(float)}
    events = as_pairs(pairs[rows], kinds=kinds, quantities=np.abs(own), **order)
    left = quantities.astype(float)
    left[rows] = quantities_left(events, Semantics(is_log=True, timed=True, dated=True)) * (own > 0)
    return left


def _without_gaps(rows: Rows) -> Table:
    """Drop the guests of an order log, a log's unrated events, and the rows that the caller's markers stand in."""
    table, plan = rows.table, rows.plan
    may_lack = {
        "user": bool(plan.missing_user) or (table.from_file and "basket" in rows.columns),
        "rating": plan.no_rating is not None or (table.from_file and "event" in rows.columns),
    }
    for role in (role for role in may_lack if may_lack[role] and role in rows.columns):
        if (gaps := values.are_empty(table.frame[rows.columns[role]])).any() and not gaps.all():
            warn(f"{table.name}: skipped {counted(int(gaps.sum()), table.unit)} without a {role}.")
            table = replace(table, frame=table.frame[~gaps])
    return table


def _check_scale(table: Table, name: str, ratings: np.ndarray) -> None:
    if is_named_as_count(name) and (least := like_threshold(ratings) or 0) > 1:
        warn(
            f"{table.name}: {shown(name)} is named like a count, but its values look like a scale on "
            f"which a like is {least:g} or more by default. With {spelled(like_from=1)}, every row is one."
        )
