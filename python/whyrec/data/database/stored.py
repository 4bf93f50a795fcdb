"""What stored events and items mean to a model."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from whyrec.data.catalog import Hints, catalog_facts
from whyrec.data.database.event_store import Event, Item, Store, digest
from whyrec.data.dataset import Dataset
from whyrec.data.event_table import first_activity, table_of
from whyrec.data.events import as_events
from whyrec.data.facts import combine
from whyrec.data.likes import like_threshold
from whyrec.data.matching import worded_like
from whyrec.data.tables.table import as_table
from whyrec.domain.ids import Ids, id_keys
from whyrec.domain.interactions import (
    GUEST,
    NO_BASKET,
    UNNAMED,
    Activity,
    Interactions,
    Semantics,
    basket_codes,
)
from whyrec.domain.kinds import DEFAULT_KINDS, Kinds
from whyrec.domain.names import WORDS
from whyrec.errors import InputError, counted, log


class Joined(NamedTuple):
    """What a fit takes, from files and from the store."""

    activity: Activity
    facts: pd.DataFrame | None
    titles: dict[str, str] | None
    position: tuple[str, int]  # It names the store, and how far it was read.

    def dataset(self) -> Dataset:
        """Return the data as tables. Among ratings, an event that has none gets that of a like."""
        table = table_of(self.activity)
        if not self.activity.semantics.is_log and "rating" in table:
            given = table["rating"].dropna()
            table = table.fillna({"rating": like_threshold(given.to_numpy()) or given.median()})
        return Dataset(table, self.facts, self.titles)


def interactions_of(
    events: Sequence[Event], rows: np.ndarray, items: np.ndarray, kinds: Kinds
) -> Interactions:
    """Convert events without a table, which would cost ten times a list.

    `rows` and `items` number their users and items.
    """
    meanings = [_meaning(each, kinds) for each in events]
    baskets = None
    if named := [at for at, each in enumerate(events) if each.basket is not None]:
        baskets = np.full(len(events), NO_BASKET, np.int64)
        baskets[named] = basket_codes([events[at].basket for at in named])
    is_rated = any(each.rating is not None for each in events)
    return Interactions(
        rows.astype(np.int32),
        items.astype(np.int32),
        kinds=np.array([kind for kind, _ in meanings], np.int8),
        times=np.array([each.timestamp for each in events], float),
        baskets=baskets,
        quantities=np.array([quantity for _, quantity in meanings], float),
        ratings=np.array([each.rating for each in events], float) if is_rated else None,
    )


def _meaning(event: Event, kinds: Kinds) -> tuple[int, float]:
    """Return an event's kind and quantity. The server has made a return of a negative quantity that named no kind."""
    quantity = 1.0 if event.quantity is None else event.quantity
    if event.event is None:
        return UNNAMED, quantity
    name, quantity = kinds.signed(kinds.name_of(event.event), quantity)
    return kinds.code(name), quantity


def stored_activity(events: Sequence[Event], semantics: Semantics) -> Activity:
    rows, users = pd.factorize(np.array([each.user for each in events], object))
    numbers, items = pd.factorize(np.array([each.item for each in events], object))
    found = interactions_of(events, np.where(rows < 0, GUEST, rows), numbers, semantics.kinds)
    return Activity(Ids(users), Ids(items), found, semantics)


def facts_of(items: Iterable[Item], known: Mapping[str, Collection[str]]) -> pd.DataFrame:
    """Read as a catalog's rows are, in the words of the `known` objects of each predicate."""
    described = (each for each in items if each.facts or (each.title and WORDS in known))
    rows = [{**(each.facts or {}), "item": each.item, "title": each.title or ""} for each in described]
    if not rows:
        return combine([])
    hints = Hints(predicates=known, id_column="item", title_column="title")
    facts, _ = catalog_facts(as_table(pd.DataFrame(rows, dtype=object), "The items"), hints, needed=False)
    return combine([worded_like(facts, known)]) if len(facts) else combine([])


@dataclass(frozen=True)
class Forgotten:
    """Tells which ids a store has forgotten. It holds no connection, so it can be sent to a cluster."""

    store_name: str
    digests: frozenset[str]

    @classmethod
    def of(cls, store: Store, after: int = 0) -> "Forgotten":
        return cls(store.name, frozenset(store.forgotten(after)))

    def __call__(self, users: Ids) -> np.ndarray:
        if not self.digests:
            return np.zeros(len(users), bool)
        return np.array([digest(self.store_name, key) in self.digests for key in users.keys], bool)


def without_forgotten(table: pd.DataFrame, store: Store, after: int = 0) -> pd.DataFrame:
    codes, users = pd.factorize(table["user"])
    return table[~np.append(_noted(Forgotten.of(store, after)(Ids(users))), False)[codes]]


def _noted(forgotten: np.ndarray) -> np.ndarray:
    if forgotten.any():
        log.info(
            f"Left out {counted(int(forgotten.sum()), 'person', 'people')} whom the store has forgotten."
        )
    return forgotten


def joined(
    base: Activity | None,
    described: Dataset,
    store: Store,
    after: int = 0,
    events: bool | None = None,
    kinds: Kinds = DEFAULT_KINDS,
) -> Joined:
    """Join `base` and the facts and titles of `described` with what the store has learned `after` a position.

    Args:
        events: Without a `base`, whether to read the store as a log. By default it is one unless all are ratings.
        kinds: Without a `base`, what its events mean.
    """
    position = store.position()
    new, items = store.events(after, position), store.items()
    log.info(f"{store.place}: took in {counted(len(new), 'event')} and {counted(len(items), 'item')}.")
    if base is not None:
        base = base.without_users(_noted(Forgotten.of(store, after)(base.users)))
        new = _unless_voided(new, described, base)
        base = merged(base, store.merges())
        activity = base.followed_by(stored_activity(new, base.semantics))
    elif new:
        activity = stored_activity(new, _semantics_of(new, events, kinds))
    else:
        raise InputError(f"{store.place} has no events yet. Give a file of ratings or orders too.")
    facts = described.facts
    titles = (described.titles or {}) | {each.item: each.title for each in items if each.title}
    known = {} if facts is None else facts.groupby("predicate")["object"].unique().map(list).to_dict()
    if len(stated := facts_of(items, known)):
        facts = combine([stated] if facts is None else [_unless_stated(facts, stated), stated])
    return Joined(activity, facts, titles or None, (store.name, position))


def _unless_voided(events: list[Event], export: Dataset, base: Activity) -> list[Event]:
    """The export has the last word on an order that was posted at the checkout and cancelled later."""
    if (plan := export.plan) is not None:
        skipped = {item for name in plan.columns_of("item") for item in plan.skip.get(name, ())}
        events = [each for each in events if each.item not in skipped]
    if export.voided is None or not events:
        return events
    voided = set(export.voided[["user", "basket", "item"]].itertuples(index=False, name=None))
    suspects = [each for each in events if (each.user or "", each.basket, each.item) in voided]
    # An export may have a skipped row and one that counts for the same line, as a log of statuses does.
    rows, baskets = base.interactions, basket_codes([each.basket for each in suspects])
    rows = rows.where(np.isin(rows.column("baskets"), baskets))
    standing = set(zip(rows.column("baskets").tolist(), id_keys(base.items.values[rows.items]), strict=True))
    gone = {
        each
        for each, basket in zip(suspects, baskets.tolist(), strict=True)
        if (basket, each.item) not in standing
    }
    if gone:
        log.info(f"Left out {counted(len(gone), 'stored event')} of orders that the export skips.")
    return [each for each in events if each not in gone]


def merged(activity: Activity, accounts: Mapping[str, str]) -> Activity:
    """Put the rows of each visitor who has signed in under their account."""
    is_visitor = (
        np.array([key in accounts for key in activity.users.keys], bool) if accounts else np.zeros(0, bool)
    )
    if not is_visitor.any():
        return activity
    theirs = activity.where(np.append(is_visitor, False)[activity.interactions.rows])
    rows, users = pd.factorize(np.array([accounts[key] for key in theirs.users.keys], object))
    moved = Activity(Ids(users), theirs.items, theirs.interactions.renumbered(rows), activity.semantics)
    return activity.without_users(is_visitor).followed_by(moved)


def _semantics_of(events: Sequence[Event], is_log: bool | None, kinds: Kinds) -> Semantics:
    """Return the semantics that a file of these events would get."""
    if is_log is None:
        is_log = any(each.rating is None for each in events)
    if not is_log:
        return Semantics(kinds, timed=True, dated=True)
    table = pd.DataFrame(events, columns=list(Event._fields)).drop(columns="rating").dropna(axis=1, how="all")
    return first_activity(as_events(table, kinds=kinds.changes(), cancel=False), kinds).semantics


def _unless_stated(facts: pd.DataFrame, stated: pd.DataFrame) -> pd.DataFrame:
    """A stored fact replaces its item's others of that predicate. A title's words only add to a description's."""
    own = pd.MultiIndex.from_arrays([id_keys(facts["item"]), facts["predicate"]])
    replaced = own.isin(list(zip(stated["item"], stated["predicate"], strict=True)))
    return facts[~replaced | (facts["predicate"] == WORDS)]
