"""Ids that should meet: those of the ratings, and those of the facts or titles."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import pandas as pd

from whyrec.data import rdf
from whyrec.data.plans.names import words, words_of
from whyrec.data.rdf.terms import is_absolute_iri
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import shown
from whyrec.data.tables.values import text_of
from whyrec.data.titles import for_people
from whyrec.domain.ids import id_keys
from whyrec.errors import InputError, spelled, unvoiced, warn


def ids_in(sources: Iterable[Any], encoding: str, form: dict[str, Any]) -> set[str]:
    """Return the ids in the catalogs' keys: their first column, or any whose values all differ."""
    found: set[str] = set()
    for source in _tables_among(sources):
        try:
            with unvoiced():
                table = table_from(source, "The facts", encoding, **form)
        except InputError:  # It is raised again when the file is read for good.
            continue
        columns = [pd.Series(text_of(table.frame[name]), dtype=object) for name in table.names[:200]]
        keys = [cells for cells in columns if cells[cells != ""].is_unique and cells.str.len().max() < 100]
        found.update(*(keys[:1] if _have_ids_first(keys, columns) else keys or columns[:1]))
    return found - {""}


def _have_ids_first(keys: list[pd.Series], columns: list[pd.Series]) -> bool:
    """Of an id and a name, the name is no key."""
    return len(keys) == 2 and keys[0] is columns[0] and keys[1].str.contains(" ").any()


def _tables_among(sources: Iterable[Any]) -> Iterator[Any]:
    for each in sources:
        if isinstance(each, list | tuple):
            yield from _tables_among(each)
        elif each is not None and not rdf.is_graph(each):
            yield each


def check_items(
    ratings: pd.DataFrame,
    rated: Collection[str],
    described: pd.Series,
    name: str,
    sample: pd.DataFrame | None,
) -> None:
    """Refuse ids that don't meet, and warn where most don't. `sample` has rows of the ratings as they came."""
    theirs = set(id_keys(described.drop_duplicates()))
    shared = theirs.intersection(rated)
    if not len(rated) or (shared and 2 * len(shared) >= min(len(theirs), len(rated))):
        return
    if not shared and "user" in ratings:
        users = id_keys(ratings["user"].dropna().drop_duplicates())
        if 2 * len(theirs.intersection(users)) > len(users) and not all(map(str.isdecimal, users)):
            raise InputError(
                f"No item of the ratings is in {name}, but its ids, such as {shown(min(theirs.intersection(users)))}, "
                f"are those of the ratings' users. If it is about people: {for_people()} Otherwise pick the columns "
                f"the other way around; without a header, {spelled(user_column=2, item_column=1)}."
            )
    cure = _better_column(sample, theirs)
    if not shared:
        check_shared_items(list(rated), described, name, cure)
        return
    ours, other = min(set(rated) - shared), min(theirs - shared)
    warn(
        f"Only {len(shared):,} of the ratings' {len(rated):,} items are among the {len(theirs):,} in {name}: the "
        f"ratings also have ids such as {shown(ours)}, and it has {shown(other)}. {cure or _same_ids()}"
    )


def _better_column(sample: pd.DataFrame | None, theirs: set[str]) -> str:
    """Give advice, where another column of the ratings holds these ids."""
    columns = {} if sample is None else {name: set(text_of(cells)) - {""} for name, cells in sample.items()}
    found = {
        name: len(ids & theirs) for name, ids in columns.items() if len(ids & theirs) > 0.8 * len(ids) > 2
    }
    if not found:
        return ""
    best = max(found, key=lambda name: found[name])
    return f"The ratings' column {shown(best)} has its ids. To go by that, give {spelled(item_column=best)}."


def _same_ids() -> str:
    return f"Use the same ids in both, or pick a catalog's with {spelled(id_column=...)}."


def check_shared_items(rated: Any, described: Any, name: str = "the facts", cure: str = "") -> None:
    """Refuse two columns of item ids that have none in common."""
    ours, theirs = (id_keys(pd.Series(ids).drop_duplicates()) for ids in (rated, described))
    if not len(ours) or not set(ours).isdisjoint(theirs):
        return
    if not len(theirs):
        raise InputError(f"There are no items in {name}. Give some, or leave it out.")
    if is_absolute_iri(theirs[0]) and not is_absolute_iri(ours[0]):
        cure = f"Give each item's IRI with {spelled(links=...)}."
    raise InputError(
        f"No item of the ratings is in {name}: the ratings have ids such as {shown(ours[0])}, and it has "
        f"{shown(theirs[0])}. {cure or _same_ids()}"
    )


def refuse_people(ratings: pd.DataFrame, rated: Collection[str], facts: pd.DataFrame, name: str) -> None:
    """Refuse a table of users whose plain numbers match those of the items by chance."""
    personal = [
        each
        for each in facts["predicate"].unique()
        if words("catalog", "personal").intersection(words_of(each))
    ]
    if not personal or "user" not in ratings:
        return
    theirs = set(id_keys(facts["item"].drop_duplicates()))
    of_users, of_items = (
        len(theirs & ids) / len(theirs | ids)
        for ids in (set(id_keys(ratings["user"].dropna().drop_duplicates())), set(rated))
    )
    if of_users > max(0.9, of_items):
        raise InputError(
            f"{name} seems to be about people: it has the ids of the ratings' users, and {shown(personal[0])}. "
            f"Facts are about items. {for_people()} If it is about items, name their column with "
            f"{spelled(id_column=...)}."
        )
