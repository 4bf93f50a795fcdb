"""Lists and predictions from any tool, and how their rows are matched with those of the test."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import id_keys
from whyrec.data.plans.sample import Cells
from whyrec.data.tables import nested, values
from whyrec.data.tables.columns import ITEM, ITEMS, RATING, USER, Role
from whyrec.data.tables.shapes import long_form, split
from whyrec.data.tables.table import Table, as_table, listed, shown
from whyrec.data.titles import respellings
from whyrec.errors import InputError, counted, log, warn

_RANK = Role("rank", (frozenset({"rank", "position"}),))
_SCORE = Role(
    "score",
    (
        frozenset({"prediction", "predicted", "estimate", "est"}),
        frozenset({"score"}),
        *RATING.groups,
        frozenset({"relevance", "similarity", "probability", "confidence", "affinity"}),
    ),
)


def numbered(*columns: pd.Series) -> tuple[list[np.ndarray], int]:
    """Number the ids across several columns, and count them. The number 42 and the text "42" are one id."""
    pieces = [pd.factorize(column) for column in columns]
    keys = [id_keys(distinct) for _, distinct in pieces]
    index = pd.Index(pd.unique(np.concatenate(keys)), dtype=object)
    return [index.get_indexer(own)[codes] for own, (codes, _) in zip(keys, pieces, strict=True)], len(index)


def pairs(*tables: pd.DataFrame) -> list[np.ndarray]:
    """Number the pairs of user and item across several tables."""
    users, _ = numbered(*(table["user"] for table in tables))
    items, width = numbered(*(table["item"] for table in tables))
    return [rows * width + columns for rows, columns in zip(users, items, strict=True)]


def _users_and_items(table: Table) -> pd.DataFrame:
    columns = {}
    for role in (USER, ITEM):
        if (
            name := table.find(replace(role, option=None)) or (table.find(ITEMS) if role is ITEM else None)
        ) is None:
            raise InputError(
                f"{table.name}: can't tell the {role.name} column among {listed(table.names)}. "
                "Name the columns user, item and, for their order, rank or score."
            )
        columns[role.name] = table.ids(name, role.name)[0].reset_index(drop=True)
    return pd.DataFrame(columns)


def _holds_lists(table: Table, name: str) -> bool:
    """Tell whether each user has one row, whose cell has several ids."""
    users = USER.matches(table.names)
    if table.frame[name].dtype.kind != "O" or not users or not table.frame[users[0]].head(1000).is_unique:
        return False
    return Cells(table.frame[name].head(1000)).are_lists


def _a_row_each(table: Table) -> Table:
    """Give each member of a cell's list a row. Members may be ids or records."""
    table = nested.flattened(long_form(table))
    name = next(iter(ITEM.matches(table.names) or ITEMS.matches(table.names)), None)
    if name is None or (ITEM.matches([name]) and not _holds_lists(table, name)):
        return table
    if not nested.paths_in_lists(replace(table, frame=table.frame[[name]])):
        return split(table, name)
    filled = replace(table, frame=table.frame[~values.are_empty(table.frame[name])])
    table = nested.by_last_steps(nested.with_lines(filled, [name]), f"{name}.")
    return (
        table
        if ITEM.matches(table.names)
        else replace(table, frame=table.frame.rename(columns={"id": "item"}))
    )


def as_lists(recommendations: Any, n: int) -> pd.DataFrame:
    """Return each user's first `n` items, with their place from 0: by rank, or else by score, or else as given."""
    table = _a_row_each(as_table(recommendations, "The recommendations"))
    lists = _users_and_items(table)
    for role, sign in ((_RANK, 1), (_SCORE, -1)):
        if name := table.find(role):
            keys = sign * values.numbers(table, name, role.name, "drop the column")
            lists = lists.take(np.argsort(keys, kind="stable"))
            break
    else:
        if left := [
            name for name in table.names if not any(role.matches([name]) for role in (USER, ITEM, ITEMS))
        ]:
            log.info(
                f"{table.name}: ranked by the order of the rows, not by {listed(left)}. "
                "To rank by one, name it 'rank' or 'score'."
            )
    repeated = lists.duplicated()
    if repeated.any():
        user, item = lists[repeated].iloc[0]
        warn(
            f"The recommendations repeat {counted(int(repeated.sum()), 'item')} within a list, such as "
            f"{shown(item)} for {shown(user)}. A repeat takes up its place, and is never a hit."
        )
    lists = lists.assign(place=lists.groupby("user", sort=False).cumcount())
    return lists[(lists["place"] < n) & ~repeated]


def met(lists: pd.DataFrame, test: pd.DataFrame, train: pd.DataFrame | None) -> pd.DataFrame:
    """Spell the ids of another tool's lists as ours are. Ids that mostly don't match must not give a silent zero."""
    for role in ("user", "item") if len(lists) else ():
        known = [each[role].dropna().drop_duplicates() for each in (test, train) if each is not None]
        ours, theirs = set(id_keys(pd.concat(known))), pd.Series(id_keys(lists[role]), lists.index, object)
        if spelled := respellings(theirs, ours, "The recommendations"):
            lists = lists.assign(**{role: (theirs := theirs.map(lambda key, to=spelled: to.get(key, key)))})
        strangers = set(theirs) - ours
        found = theirs.nunique() - len(strangers)
        # The test alone has only some of the items, and `user_values` speaks up if no user has a list.
        is_few = (
            2 * found < min(theirs.nunique(), len(ours)) if train is not None or role == "user" else not found
        )
        if is_few and (found or role == "item") and ours:
            warn(
                f"{len(strangers):,} of the {theirs.nunique():,} {role}s in the recommendations are in no row of the "
                f"data: they have ids such as {shown(min(strangers))}, and it has "
                f"{shown(min(ours - set(theirs) or ours))}. "
                "Use the same ids in both."
            )
    return lists


def aligned_predictions(predictions: Any, test: pd.DataFrame) -> np.ndarray:
    """Return a predicted rating for each row of the test."""
    if not hasattr(predictions, "columns") and not isinstance(predictions, dict):
        table = as_table({"prediction": list(predictions)}, "The predictions")
        if len(table.frame) != len(test):
            raise InputError(
                f"There are {counted(len(table.frame), 'prediction')} for {counted(len(test), 'test pair')}. "
                "Give one for each, or a table of user, item and prediction."
            )
        return values.numbers(table, "prediction", "prediction", "predict a mean there")
    table = as_table(predictions, "The predictions")
    if (name := table.find(_SCORE)) is None:
        raise table.lacks(Role("prediction", ()))
    given, wanted = pairs(_users_and_items(table), test)
    predicted = pd.Series(values.numbers(table, name, "prediction", "predict a mean there"), given)
    if (repeated := predicted.index.duplicated()).any():
        raise table.error(int(repeated.argmax()), "this pair was predicted before. Give each pair once.")
    found = predicted.reindex(wanted).to_numpy()
    if (missing := np.isnan(found)).any():
        user, item = (test[column].iloc[missing.argmax()] for column in ("user", "item"))
        raise InputError(
            f"There is no prediction for {counted(int(missing.sum()), 'test pair')}, such as user "
            f"{shown(user)} and item {shown(item)}. Predict every pair."
        )
    return found
