"""Filling the placements of one page."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.request import UserBatch
from whyrec.errors import warn
from whyrec.explain.wording import Wording
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.query import MIN_PEOPLE, Query
from whyrec.ranking.ranked import Ranked
from whyrec.shop.shown import DAY, Shown, reason_of
from whyrec.shop.slots import Slot
from whyrec.shop.visitors import Visitor

_USUALLY_SEEN = {
    "recommend": "exclude",
    "popular": "exclude",
    "again": "again",
    "similar": "include",
    "together": "include",
}
_PERSONAL = ("recommend", "again")


class Ask(NamedTuple):
    """What a request adds to the placements' own rules."""

    items: Sequence[str] = ()  # the page's product, or the basket
    deny: Sequence[str] = ()
    only: Sequence[Any] = ()
    n: int | None = None
    offset: int = 0


class Source(NamedTuple):
    """The model that fills a placement, and what the server knows beside it."""

    fitted: Fitted
    in_stock: np.ndarray | None = None
    person: UserBatch | None = None
    wording: Wording | None = None
    min_people: int = MIN_PEOPLE


class Filled(NamedTuple):
    slot: Slot
    rows: list[dict[str, Any]]
    keys: list[str]  # the rows' ids, as the store spells them

    def shown(self) -> Shown:
        slot = self.slot
        return Shown(slot.name, slot.experiment, slot.variant, self.keys, "".join(map(reason_of, self.rows)))


def fill(
    slots: Sequence[Slot], sources: Sequence[Source], ask: Ask, visitor: Visitor | None, now: float
) -> list[Filled]:
    """Each in turn takes the best items that are left. An item that a later one pins is left for it."""
    taken, lists = [*ask.items], []
    pinned = [[pin.item for pin in slot.pins(now)] for slot in slots]
    for at, (slot, source) in enumerate(zip(slots, sources, strict=True)):
        reserved = [item for later in pinned[at + 1 :] for item in later if item not in pinned[at]]
        allowed = allowed_in(slot, source, [*taken, *reserved], [*ask.deny, *resting(slot, visitor, now)])
        lists.append(filled := _fill(slot, source, ask, query_for(slot, source, ask, allowed, now)))
        taken += filled.keys
    return lists


def resting(slot: Slot, visitor: Visitor | None, now: float) -> list[str]:
    """The owner's pins never rest."""
    placement = slot.placement
    if visitor is None or placement.rest_after is None:
        return []
    items = visitor.resting(slot.name, placement.rest_after, now - placement.rest_days * DAY)
    pinned = {pin.item for pin in slot.pins(now)}
    return [item for item in items if item not in pinned]


def _numbers(catalog: Catalog, items: Collection[str]) -> list[int]:
    return [number for number in map(catalog.items.number, items) if number >= 0]


def seen_of(slot: Slot) -> str:
    placement = slot.placement
    return "again" if placement.list == "again" else placement.seen or _USUALLY_SEEN[placement.list]


def allowed_in(slot: Slot, source: Source, on_page: Collection[str], denied: Collection[str]) -> np.ndarray:
    """The items that are left for the placement's rules to choose from."""
    catalog = source.fitted.catalog
    allowed = slot.rules(source.fitted).allowed.copy()
    if source.in_stock is not None:
        allowed &= source.in_stock
    allowed[_numbers(catalog, denied)] = False
    if numbers := _numbers(catalog, on_page):
        allowed[numbers] = False
        if (editions := catalog.editions) is not None:  # Another size of an item is that item again.
            is_taken = np.zeros(len(catalog), bool)
            is_taken[editions[numbers]] = True
            allowed &= ~is_taken[editions]
    if slot.placement.list not in _PERSONAL and source.person is not None:
        _keep_to_history(allowed, source.person, catalog, seen_of(slot))
    return allowed


def _keep_to_history(allowed: np.ndarray, person: UserBatch, catalog: Catalog, seen: str) -> None:
    """For a list that is the same for everyone, and so isn't made from the person's history."""
    history, semantics = person.histories, catalog.semantics
    if (hidden := history.hidden(semantics)) is not None:
        allowed[hidden.items] = False
    if seen == "include":
        return
    own = history.items[history.owned(semantics)] if seen in ("again", "not-owned") else history.items
    if seen in ("again", "only"):
        allowed &= np.bincount(own, minlength=len(allowed)) > 0
    else:
        allowed[own] = False


def query_for(slot: Slot, source: Source, ask: Ask, allowed: np.ndarray, now: float) -> Query:
    placement, rules = slot.placement, slot.rules(source.fitted)
    options = dict(rules.options)
    if ask.only:
        options["only"] = [*options.get("only", ()), *ask.only]
    if pins := slot.pins(now):
        options["pin"] = [{"item": pin.item, "rank": pin.rank} for pin in pins]
    if offset := placement.offset + ask.offset:
        options["offset"] = offset
    if placement.list in _PERSONAL:
        options |= {"history": [] if source.person is None else source.person, "seen": seen_of(slot)}
    elif placement.list != "similar":
        options["history"] = list(ask.items) if placement.list == "together" else []
    return Query(
        n=ask.n or placement.n,
        deny=source.fitted.catalog.items.values[~allowed],
        wording=rules.wording or source.wording,
        min_people=max(placement.min_people or 0, source.min_people),
        **options,
    )


def ranked_for(slot: Slot, fitted: Fitted, ask: Ask, query: Query) -> Ranked | None:
    """None for a list about items, if the page has none that the model knows. The rest of the page goes on."""
    kind = slot.placement.list
    if kind not in ("similar", "together"):
        return fitted.rank(query)
    if not (known := [item for item in ask.items if fitted.catalog.items.number(item) >= 0]):
        lack = f"the model lacks {ask.items[0]!r}" if ask.items else "the request has no items"
        warn(f"{slot.name!r} is empty: it goes by the page's product or basket, and {lack}.")
        return None
    return fitted.similar(known[0], query) if kind == "similar" else fitted.together(query)


def _fill(slot: Slot, source: Source, ask: Ask, query: Query) -> Filled:
    if (ranked := ranked_for(slot, source.fitted, ask, query)) is None:
        return Filled(slot, [], [])
    rows, keys = ranked.records(), source.fitted.catalog.items.keys
    for row in rows:
        row.pop("user", None)
    return Filled(slot, rows, [keys[number] for number in ranked.lists.indices.tolist()])
