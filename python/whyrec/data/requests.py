"""Files that go with a request: people's histories, and lists of items to allow or deny."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.events import EventOptions, tidy_events
from whyrec.data.ratings import tidy_ratings
from whyrec.data.sources import open_text, read_text, suffix
from whyrec.data.tables.columns import ITEM, KEY, TITLE, USER, Role, folded, is_known
from whyrec.data.tables.delimited import scan
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.roles import open_rows
from whyrec.data.tables.table import Table, shown
from whyrec.data.tables.values import text_of
from whyrec.errors import InputError, counted, log, warn
from whyrec.files import PathLike

Find = Callable[[str, str], str]  # the id for a title and a year, or ""


def read_history(path: PathLike, events: bool, find: Find, **options: Any) -> pd.DataFrame:
    """Ratings or events. One person's export has no column of users, and may know its items by title alone."""
    table, choices = open_rows(path, **options)
    alone = table.headed and not USER.matches(table.names) and USER.option not in choices.picks
    if alone:
        item = table.pick(choices.picks[ITEM.option]) if ITEM.option in choices.picks else None
        table = _one_persons(table, item, find)
        choices = replace(choices, picks={**choices.picks, ITEM.option: "item"})
    rows = tidy_events(table, choices, EventOptions(cancel=False)) if events else tidy_ratings(table, choices)
    return rows.drop(columns="user") if alone else rows


def _one_persons(table: Table, item: str | None, find: Find) -> Table:
    titles = TITLE.matches([item] if item else table.names)[:1]
    item = item or table.find(replace(KEY, option=ITEM.option)) or next(iter(titles), None)
    if item is None:
        raise table.lacks(ITEM)
    ids = text_of(table.frame[item])
    if titles:
        years = [text_of(table.frame[name]) for name in table.names if folded(name) == "year"] or [
            np.full(len(ids), "", object)
        ]
        named = np.array(list(map(find, text_of(table.frame[titles[0]]), years[0])), dtype=object)
        # Another site's ids may match ours by chance, so they must agree with the titles.
        if item in titles or 2 * (named == ids).sum() < (named != "").sum():
            if (lost := named == "").any():
                example = shown(table.frame[titles[0]].iloc[lost.argmax()])
                warn(
                    f"{table.name}: skipped {counted(int(lost.sum()), 'title')} not in the model, such as {example}."
                )
            table, ids = replace(table, frame=table.frame[~lost]), named[~lost]
    for name in (
        table.names if len(table.names) <= 4 else ()
    ):  # an export has more, and they are about the items
        if name != item and not is_known(name) and 1 < 2 * table.frame[name].nunique() - 1 < len(ids):
            raise InputError(
                f"{table.name} has no column of users, unless that is {shown(name)}. If so, pick it with "
                "user_column= (--user-column). If the rows are one person's, remove that column."
            )
    log.info(f"{table.name}: no column of users, so the rows are one person's.")
    return replace(table, frame=table.frame.assign(user="you", item=ids))


def read_items(path: PathLike) -> list[str]:
    """The lines of a .txt file, or else the items' column of a table."""
    if suffix(path) in (".txt", ""):
        return [line.strip() for line in read_text(path).split("\n") if line.strip()]
    with open_text(path) as file:  # in one column of titles, spaces part nothing
        spaced = suffix(path) in (".csv", ".tsv") and scan(file, str(path))[0] == " "
    table = read_table(path, separator="\t" if spaced else None)
    return [item for item in text_of(table.frame[(KEY.matches(table.names) or table.names)[0]]) if item]


def _column(table: Table, role: Role, place: int) -> str:
    """By its name or, without a header, by its place."""
    name = table.find(role) if table.headed else next(iter(table.names[place:]), None)
    if name is None:
        raise table.lacks(role)
    return name


def pairs_in(table: Table) -> pd.DataFrame:
    """The user and item of every row, repeats included."""
    roles = {role.name: _column(table, role, place) for place, role in enumerate((USER, ITEM))}
    return pd.DataFrame(
        {role: table.ids(name, role, as_text=table.from_file)[0].array for role, name in roles.items()}
    )


def read_pairs(path: PathLike) -> pd.DataFrame:
    return pairs_in(read_table(path))


def read_users(path: PathLike) -> list[str]:
    """The lines of a .txt file, or else the users' column of a table."""
    if suffix(path) in (".txt", ""):
        return read_items(path)
    table = read_table(path)
    name = table.names[0] if len(table.names) == 1 else _column(table, USER, 0)
    return [user for user in text_of(table.frame[name]) if user]


def read_groups(path: PathLike) -> pd.DataFrame:
    """A table of users, in which that column is called user."""
    table = read_table(path)
    user = _column(table, USER, 0)
    cells = {"user" if name == user else name: text_of(table.frame[name]) for name in table.names}
    return pd.DataFrame(cells).replace("", None)
