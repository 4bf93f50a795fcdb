"""Ratings, facts and titles that belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from whyrec.data.catalog import Hints, catalog_facts
from whyrec.data.events import ROLES, EventOptions, is_log, tidy_events
from whyrec.data.facts import Reader, combine, titles_of
from whyrec.data.products import products_in
from whyrec.data.ratings import tidy_ratings
from whyrec.data.rdf.terms import is_absolute_iri
from whyrec.data.tables.columns import BASKET, EVENT, ITEM, QUANTITY, USER, Column
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.roles import find_roles, open_rows
from whyrec.data.tables.table import shown
from whyrec.data.titles import title_column as column_of_titles
from whyrec.data.titles import titles_in, titles_of_table
from whyrec.domain.ids import id_keys
from whyrec.errors import InputError, warn
from whyrec.files import PathLike

_UNSET = {"item_lists": False}  # The other options for ratings are None.


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a model is fitted on. It unpacks as `ratings, facts, titles = dataset`."""

    ratings: pd.DataFrame
    facts: pd.DataFrame | None = None
    titles: dict[str, str] | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.ratings, self.facts, self.titles))

    def __repr__(self) -> str:
        sizes = (
            f"{name}={'None' if part is None else f'<{len(part):,}>'}" for name, part in vars(self).items()
        )
        return f"Dataset({', '.join(sizes)})"


def read_dataset(
    ratings: PathLike | Dataset,
    facts: Any = None,
    *,
    links: Any = None,
    titles: PathLike | None = None,
    encoding: str = "utf-8",
    language: str = "en",
    hops: int = 1,
    superclasses: bool = False,
    skip_bad_lines: bool = False,
    text: str | Sequence[str] | None = None,
    id_column: Column | None = None,
    title_column: Column | None = None,
    catalog_sheet: str | int | None = None,
    cancel: bool = True,
    **columns: Any,
) -> Dataset:
    """Read ratings, facts and titles, and check that they are about the same items.

    Without `titles`, a catalog among the facts supplies them. If `ratings` is a Dataset, the facts and
    titles that are given replace its own. An order or event log is read as events, unless `events=False`,
    and its own names, prices and categories serve where no facts are given. The other keywords are those of
    `read_facts`, `read_ratings` and `read_events`.
    """
    if not isinstance(ratings, Dataset):
        base = _read(
            ratings,
            encoding,
            Hints(text=text) if facts is None else None,
            skip_bad_lines=skip_bad_lines,
            cancel=cancel,
            **columns,
        )
    elif given := [name for name, value in columns.items() if value != _UNSET.get(name)]:
        flag = "--" + given[0].replace("_", "-")
        raise InputError(f"{given[0]}= ({flag}) is for a file of ratings, not for a data set. Leave it out.")
    else:
        base = ratings
    rated = base.ratings["item"].drop_duplicates()
    hints = Hints(id_keys(rated), (), text, id_column, title_column)
    form = {"skip_bad_lines": skip_bad_lines, "sheet": catalog_sheet}
    known, named = base.facts, base.titles
    if facts is not None:
        reach = {"language": language, "hops": hops, "superclasses": superclasses}
        own = hints._replace(title_column=None) if titles is not None else hints
        sources = Reader(own, links, encoding, reach, form).read(facts)
        for source in sources:
            _check_items(base.ratings, rated, source.facts["item"], source.name)
        known = combine([source.facts for source in sources])
        named = titles_of(sources) or named
    elif links is not None or hops != 1 or superclasses:
        raise InputError("The links, hops and superclasses need a graph. Give it as facts= (--facts).")
    if titles is not None:
        own = hints._replace(id_column=None) if facts is not None else hints
        named = titles_of_table(read_table(titles, encoding, expected=own.picks, **form), own)
        _check_items(base.ratings, rated, pd.Series(list(named), dtype=object), str(titles))
    return Dataset(base.ratings, known, named)


def _check_items(ratings: pd.DataFrame, rated: pd.Series, described: pd.Series, name: str) -> None:
    theirs = set(id_keys(described.drop_duplicates()))
    if "user" in ratings and theirs.isdisjoint(id_keys(rated)):
        users = id_keys(ratings["user"].dropna().drop_duplicates())
        if 2 * len(theirs.intersection(users)) > len(users) and not all(map(str.isdecimal, users)):
            raise InputError(
                f"No item of the ratings is in {name}, but its ids, such as {shown(min(theirs.intersection(users)))}, "
                "are those of the ratings' users. Pick the columns the other way around with user_column= and "
                "item_column= (without a header, --user-column 2 --item-column 1)."
            )
    check_shared_items(rated, described, name)


def _read(
    path: PathLike,
    encoding: str,
    hints: Hints | None,
    events: bool | None = None,
    weights: Any = None,
    kinds: Any = None,
    cancel: bool = True,
    **options: Any,
) -> Dataset:
    """Ratings or events. With `hints`, also what a log says of its items."""
    table, choices = open_rows(path, encoding, **options)
    asked = (
        weights
        or kinds
        or any(choices.picks.get(role.option, "none") != "none" for role in (BASKET, QUANTITY, EVENT))
    )
    if not (events if events is not None else asked or is_log(table, choices)):
        found = tidy_ratings(table, choices)
        if (
            len(found) >= 20
            and found["user"].head(1000).is_unique
            and found["user"].is_unique
            and USER.option not in choices.picks
        ):
            warn(
                f"{table.name}: no user has two rows, so nothing shows what goes together. If that column only "
                "numbers the rows, pick the users with user_column= (--user-column)."
            )
        return Dataset(found)
    found = tidy_events(table, choices, EventOptions(weights, kinds, cancel=cancel))
    item = find_roles(table, ROLES, choices)[ITEM]
    if len((products := products_in(table, item)).names) < 2:
        return Dataset(found)
    if hints is None:
        named = column_of_titles(products, "item", Hints())
        return Dataset(found, None, titles_in(products, "item", named) if named else None)
    facts, titles = catalog_facts(products, hints, needed=False)
    return Dataset(found, combine([facts]) if len(facts) else None, titles or None)


def check_shared_items(rated: Any, described: Any, name: str = "the facts") -> None:
    """Refuse two columns of item ids that have none in common."""
    ours, theirs = (id_keys(pd.Series(ids).drop_duplicates()) for ids in (rated, described))
    if not len(ours) or not set(ours).isdisjoint(theirs):
        return
    if not len(theirs):
        raise InputError(f"There are no items in {name}. Give some, or leave it out.")
    needs_links = is_absolute_iri(theirs[0]) and not is_absolute_iri(ours[0])
    raise InputError(
        f"No item of the ratings is in {name}: the ratings have ids such as {shown(ours[0])}, and it has "
        f"{shown(theirs[0])}. "
        + (
            "Give each item's IRI with links= (--links)."
            if needs_links
            else "Use the same ids in both, or pick a catalog's with id_column= (--id-column)."
        )
    )
