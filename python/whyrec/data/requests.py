"""Files that go with a request: people's histories, and lists of items to allow or deny."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.events import EventOptions, tidy
from whyrec.data.plans.names import Fit, fit_of
from whyrec.data.plans.opening import open_table
from whyrec.data.plans.plan import Plan
from whyrec.data.plans.sniffing import sniff
from whyrec.data.sources import read_text, suffix
from whyrec.data.tables import delimited
from whyrec.data.tables.columns import ITEM, KEY, TITLE, USER, Role, folded, is_known
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.nested import flattened, paths_in_lists
from whyrec.data.tables.table import Form, Table, shown
from whyrec.data.tables.values import text_of
from whyrec.errors import InputError, counted, log, spelled, warn
from whyrec.files import PathLike

Find = Callable[[str, str], str]  # It gives the id for a title and a year, or "".


def read_history(
    path: PathLike, events: bool, find: Find, known: Collection[str] = (), **options: Any
) -> pd.DataFrame:
    """Read ratings or events. One person's export has no column of users, and may know its items by title alone."""
    given = Plan.of(events=events, **options)
    table = flattened(open_table(path, given))
    fits = (fit_of("user", name) for name in (*table.names, *paths_in_lists(table)))
    has_users = (
        "user" in given.roles or given.form.layout or any(fit is not None and fit < Fit.LOOSE for fit in fits)
    )
    if has_users or not table.headed:
        return tidy(sniff(table, given, lambda: known), EventOptions(cancel=False))
    item = given.column("item")
    table = _one_persons(table, table.pick(item) if item else _known_key(table, known), find)
    given = given.settled({"user_column": "user", "item_column": "item"})
    return tidy(sniff(table, given), EventOptions(cancel=False)).drop(columns="user")


def _known_key(table: Table, known: Collection[str]) -> str | None:
    """Of several columns of ids, such as a site's own and an ISBN, pick the one with most that the model knows."""
    ids = set(known)
    found = {name: len(ids.intersection(text_of(table.frame[name]))) for name in KEY.matches(table.names)}
    best = [name for name, count in found.items() if count == max(found.values())]
    return best[0] if len(found) > len(best) == 1 else None


def _one_persons(table: Table, item: str | None, find: Find) -> Table:
    titles = TITLE.matches([item] if item else table.names)[:1]
    item = item or table.find(replace(KEY, option=ITEM.option)) or next(iter(titles), None)
    if item is None:
        raise table.lacks(ITEM)
    ids = text_of(table.frame[item])
    if titles:
        named = _ids_by_title(table, titles[0], find)
        # Another site's ids may match ours by chance, so they must agree with the titles.
        if item in titles or 2 * (named == ids).sum() < (named != "").sum():
            table, ids = _without_unknown(table, titles[0], named)
    if len(table.names) <= 4:  # An export has more columns, and they are about the items.
        _refuse_unnamed_users(table, item)
    log.info(f"{table.name}: no column of users, so the rows are one person's.")
    return replace(table, frame=table.frame.assign(user="you", item=ids))


def _ids_by_title(table: Table, title: str, find: Find) -> np.ndarray:
    year = next((name for name in table.names if folded(name) == "year"), None)
    years = text_of(table.frame[year]) if year else np.full(len(table.frame), "", object)
    return np.array(list(map(find, text_of(table.frame[title]), years)), dtype=object)


def _without_unknown(table: Table, title: str, ids: np.ndarray) -> tuple[Table, np.ndarray]:
    if (lost := ids == "").any():
        example = shown(table.frame[title].iloc[lost.argmax()])
        warn(
            f"{table.name}: skipped {counted(int(lost.sum()), 'title')} not in the model, such as {example}."
        )
    return replace(table, frame=table.frame[~lost]), ids[~lost]


def _refuse_unnamed_users(table: Table, item: str) -> None:
    """An unfamiliar column whose values recur may hold several people."""
    for name in table.names:
        if name != item and not is_known(name) and 1 < 2 * table.frame[name].nunique() - 1 < len(table.frame):
            raise InputError(
                f"{table.name} has no column of users, unless that is {shown(name)}. If so, pick it with "
                f"{spelled(user_column=name)}. If the rows are one person's, remove that column."
            )


def read_items(path: PathLike) -> list[str]:
    """Read the lines of a .txt file, or else the items' column of a table."""
    if suffix(path) in (".txt", ""):
        return [line.strip() for line in read_text(path).split("\n") if line.strip()]
    spaced = False
    if suffix(path) in (".csv", ".tsv"):  # In one column of titles, spaces part nothing.
        with delimited.opened(path, Form()) as (separator, _):
            spaced = separator == " "
    table = read_table(path, separator="\t" if spaced else None)
    return [item for item in text_of(table.frame[(KEY.matches(table.names) or table.names)[0]]) if item]


def _column(table: Table, role: Role, place: int) -> str:
    """Find a column by its name or, without a header, by its place."""
    name = table.find(role) if table.headed else next(iter(table.names[place:]), None)
    if name is None:
        raise table.lacks(role)
    return name


def pairs_in(table: Table) -> pd.DataFrame:
    """Return the user and item of every row, repeats included."""
    roles = {role.name: _column(table, role, place) for place, role in enumerate((USER, ITEM))}
    return pd.DataFrame(
        {role: table.ids(name, role, as_text=table.from_file)[0].array for role, name in roles.items()}
    )


def read_pairs(path: PathLike) -> pd.DataFrame:
    return pairs_in(read_table(path))


def read_users(path: PathLike) -> list[str]:
    """Read the lines of a .txt file, or else the users' column of a table."""
    if suffix(path) in (".txt", ""):
        return read_items(path)
    return users_in(read_table(path))


def users_in(table: Table) -> list[str]:
    name = table.names[0] if len(table.names) == 1 else _column(table, USER, 0)
    return [user for user in text_of(table.frame[name]) if user]


def read_groups(path: PathLike) -> pd.DataFrame:
    """Read a table of users, in which that column is called user."""
    table = read_table(path)
    user = _column(table, USER, 0)
    cells = {"user" if name == user else name: text_of(table.frame[name]) for name in table.names}
    return pd.DataFrame(cells).replace("", None)
