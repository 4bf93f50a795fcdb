"""Ratings, facts and titles that belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from whyrec.data import meeting
from whyrec.data.catalog import Hints, catalog_facts
from whyrec.data.events import EventOptions, tidy_events
from whyrec.data.facts import Reader, combine, titles_of
from whyrec.data.plans.draft import KnownIds
from whyrec.data.plans.opening import rows_of, sniff_source
from whyrec.data.plans.plan import Plan, pick
from whyrec.data.plans.rows import Rows
from whyrec.data.plans.sniffing import Sniffed
from whyrec.data.plans.tonight import sniff_like
from whyrec.data.products import products_in
from whyrec.data.ratings import tidy_ratings
from whyrec.data.tables.columns import Column
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.nested import by_last_steps
from whyrec.data.tables.table import Table, stretches
from whyrec.data.titles import title_column as column_of_titles
from whyrec.data.titles import titles_in, titles_of_table
from whyrec.domain.ids import id_keys
from whyrec.errors import InputError, spelled, warn
from whyrec.files import PathLike

_UNSET = {"item_lists": False}  # The other options for ratings are None.


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a model is fitted on. It unpacks as `ratings, facts, titles = dataset`."""

    ratings: pd.DataFrame
    facts: pd.DataFrame | None = None
    titles: dict[str, str] | None = None
    plan: Plan | None = None  # The ratings were read by this.
    # These order lines were cancelled or skipped. An event store's copies of them don't count either.
    voided: pd.DataFrame | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.ratings, self.facts, self.titles))

    def __repr__(self) -> str:
        pieces = zip(("ratings", "facts", "titles"), self, strict=True)
        sizes = (f"{name}={'None' if piece is None else f'<{len(piece):,}>'}" for name, piece in pieces)
        return f"Dataset({', '.join(sizes)})"


def read_dataset(
    ratings: PathLike | Dataset | Table,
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
    catalog_encoding: str | None = None,
    family: str | None = None,
    private: Sequence[str] = (),
    image: str | None = None,
    cancel: bool = True,
    like: Plan | None = None,
    **columns: Any,
) -> Dataset:
    """Read ratings, facts and titles, and check that they are about the same items.

    Without `titles`, a catalog among the facts supplies them. If `ratings` is a Dataset, the facts and
    titles that are given replace its own. An order or event log is read as events, unless `events=False`,
    and its own names, prices and categories serve where no facts are given. The other keywords are those of
    `read_facts`, `read_ratings` and `read_events`, and `like`: the plan of an earlier export, which this one follows.
    """
    hints = Hints((), (), text, id_column, title_column, family, private, image)
    form = {"skip_bad_lines": skip_bad_lines, "sheet": catalog_sheet}
    reach = {"language": language, "hops": hops, "superclasses": superclasses}
    reader = Reader(hints, links, catalog_encoding or encoding, reach, form)
    if facts is None and (links is not None or hops != 1 or superclasses):
        raise InputError(f"The links, hops and superclasses need a graph. Give it as {spelled(facts=...)}.")
    if isinstance(ratings, Dataset):
        for name in (name for name, value in columns.items() if value != _UNSET.get(name)):
            raise InputError(
                f"{spelled(**{name: ...})} is for a file of ratings, not for a data set. Leave it out."
            )
        return _described(ratings, facts, titles, reader, None)
    # A default says nothing, so that an earlier plan's setting holds.
    columns |= {
        "encoding": None if encoding == "utf-8" else encoding,
        "skip_bad_lines": skip_bad_lines or None,
    }
    sniffed = sniff_ratings(
        ratings, columns, like, lambda: meeting.ids_in([facts, titles], reader.encoding, form)
    )
    sample = stretches(sniffed.table.frame).copy()
    own = hints._replace(id_column=None, title_column=None) if facts is None else None
    base = _read(
        sniffed, own, EventOptions(columns.get("weights"), cancel=cancel), bool(columns.get("user_column"))
    )
    del sniffed  # Its text is most of a large file's memory.
    return _described(base, facts, titles, reader, sample)


def _described(
    base: Dataset, facts: Any, titles: Any, reader: Reader, sample: pd.DataFrame | None
) -> Dataset:
    """Add the facts and titles. A picked id is that of the facts, and a picked title that of the titles."""
    hints = reader.hints._replace(rated=id_keys(base.ratings["item"].drop_duplicates()))
    if facts is not None:
        own = hints if titles is None else hints._replace(title_column=None)
        sources = replace(reader, hints=own).read(facts)
        for source in sources:
            meeting.check_items(base.ratings, hints.rated, source.facts["item"], source.name, sample)
            if hints.id_column is None:
                meeting.refuse_people(base.ratings, hints.rated, source.facts, source.name)
        known = combine([source.facts for source in sources])
        base = replace(base, facts=known, titles=titles_of(sources) or base.titles)
    if titles is not None:
        own = hints if facts is None else hints._replace(id_column=None)
        named = titles_of_table(read_table(titles, reader.encoding, expected=own.picks, **reader.form), own)
        meeting.check_items(
            base.ratings, hints.rated, pd.Series(list(named), dtype=object), str(titles), sample
        )
        base = replace(base, titles=named)
    return base


def sniff_ratings(
    source: Any, settings: dict[str, Any], like: Plan | None = None, known_items: KnownIds = tuple
) -> Sniffed:
    """`settings` are the keywords of the readers. To speak of kinds of event is to ask for a log."""
    if settings.get("events") is None and (settings.get("weights") or settings.get("kinds")):
        settings = settings | {"events": True}
    if like is not None:
        return sniff_like(source, like, settings)
    return sniff_source(source, Plan.of(**settings), known_items)


def _read(sniffed: Sniffed, hints: Hints | None, options: EventOptions, picked_users: bool) -> Dataset:
    """Read ratings or events. With `hints`, also read what a log says of its items."""
    rows, plan = rows_of(sniffed), sniffed.plan
    found = tidy_events(rows, options) if plan.events else tidy_ratings(rows)
    users = found["user"]
    if len(found) >= 20 and not picked_users and users.head(1000).is_unique and users.is_unique:
        warn(
            f"{rows.table.name}: no user has two rows, so nothing shows what goes together. If that column only "
            f"numbers the rows, pick the users with {spelled(**pick('user', ...))}."
        )
    bare = Dataset(found, plan=plan, voided=rows.voided)
    if not plan.events or len((products := _products(rows)).names) < 2:
        return bare
    if hints is None:
        named = column_of_titles(products, "item", Hints())
        return replace(bare, titles=titles_in(products, "item", named) if named else None)
    facts, titles = catalog_facts(products, hints, needed=False)
    return replace(bare, facts=combine([facts]) if len(facts) else None, titles=titles or None)


def _products(rows: Rows) -> Table:
    item, price = rows.columns["item"], rows.columns.get("price")
    if rows.plan.item_lists:  # A row's other columns are about none of its items.
        return replace(rows.table, frame=rows.table.frame[[item]])
    table = by_last_steps(rows.table, item)
    own = {name: name if name in table.names else name.rpartition(".")[2] for name in (item, price or "")}
    return products_in(table, own[item], price and own[price])
