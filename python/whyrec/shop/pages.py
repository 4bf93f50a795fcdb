"""Filling the placements of one page."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.request import Filter, Request, Rules, UserBatch
from whyrec.errors import warn
from whyrec.explain.wording import Wording
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.filters import filters_of
from whyrec.ranking.query import MIN_PEOPLE, Query
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.seen import exclusions
from whyrec.ranking.stock import Stock
from whyrec.ranking.users import anonymous
from whyrec.shop.shown import DAY, Shown, reason_of
from whyrec.shop.slots import Slot
from whyrec.shop.visitors import Visitor


class Ask(NamedTuple):
    """What a request adds to the placements' own rules."""

    items: Sequence[str] = ()  # These are the page's product, or the basket.
    deny: Sequence[str] = ()
    only: Sequence[Any] = ()
    n: int | None = None
    offset: int = 0
    attributes: Mapping[str, Any] | None = None
    context: Mapping[str, Any] | None = None

    def filters(self, stock: Stock) -> list[Filter]:
        if not (self.deny or self.only):
            return []
        return filters_of(stock, Query(deny=list(self.deny), only=list(self.only)))


class Source(NamedTuple):
    """The model that fills a placement, and what the server knows beside it."""

    fitted: Fitted
    person: UserBatch | None = None
    wording: Wording | None = None
    min_people: int = MIN_PEOPLE


class Filled(NamedTuple):
    slot: Slot
    rows: list[Any]  # Each is a `Record`, to which a preview may add.
    keys: list[str]  # These are the rows' ids, as the store spells them.

    def shown(self) -> Shown:
        slot = self.slot
        return Shown(slot.name, slot.experiment, slot.variant, self.keys, "".join(map(reason_of, self.rows)))


class Task(NamedTuple):
    """One list that is ready to be made."""

    slot: Slot
    source: Source
    query: Query  # It has all but the rules.
    rules: Rules

    def filtered(self, filters: Sequence[Filter]) -> "Task":
        """Add the request's own filters, which are the last."""
        rules = self.rules.filtered(*filters) if filters else self.rules
        return self._replace(rules=self.slot.within_a_line(rules))

    def request(self) -> Request:
        """Make the request for a list that is not about the page's items."""
        fitted, person = self.source.fitted, self.source.person
        if person is None or not self.slot.is_personal:
            person = anonymous(Histories.empty(1, len(fitted.catalog)))
        return fitted.ranker.request(self.query, self.rules, person)

    def ranked(self, items: Sequence[str]) -> Ranked | None:
        """Rank one list, or return None if it is about items and the page has none that the model knows."""
        fitted, kind = self.source.fitted, self.slot.placement.list
        if kind not in ("similar", "together"):
            return fitted.answer(self.request(), self.query.wording)
        if not (known := [item for item in items if fitted.catalog.items.number(item) >= 0]):
            lack = f"the model lacks {items[0]!r}" if items else "the request has no items"
            warn(f"{self.slot.name!r} is empty: it goes by the page's product or basket, and {lack}.")
            return None
        if kind == "similar":
            return fitted.similar(known[0], self.query, self.rules)
        return fitted.together(replace(self.query, history=list(items)), self.rules)

    def filled(self, items: Sequence[str]) -> Filled:
        if (ranked := self.ranked(items)) is None:
            return Filled(self.slot, [], [])
        rows, keys = ranked.records(), ranked.catalog.items.keys
        for row in rows:
            row.pop("user", None)
        return Filled(self.slot, rows, [keys[number] for number in ranked.lists.indices.tolist()])


def fill(
    slots: Sequence[Slot], sources: Sequence[Source], ask: Ask, visitor: Visitor | None, now: float
) -> list[Filled]:
    """Let each list in turn take the best items that are left. An item that a later one pins is left for it."""
    taken: list[str] = []
    pinned = [_pinned(slot, source.fitted, now) for slot, source in zip(slots, sources, strict=True)]
    lists, filters_for = [], cache(ask.filters)  # Most placements share a model, and so these filters.
    for at, (slot, source) in enumerate(zip(slots, sources, strict=True)):
        reserved = [item for later in pinned[at + 1 :] for item in later if item not in pinned[at]]
        own = task(slot, source, ask, visitor, now, taken + reserved)
        lists.append(own.filtered(filters_for(source.fitted.ranker.stock)).filled(ask.items))
        taken += lists[-1].keys
    return lists


def task(
    slot: Slot, source: Source, ask: Ask, visitor: Visitor | None, now: float, taken: Sequence[str] = ()
) -> Task:
    """Prepare a list, with all but the request's own filters."""
    placement, ranker = slot.placement, source.fitted.ranker
    query = Query(
        n=ask.n or placement.n,
        offset=placement.offset + ask.offset,
        seen=slot.seen if slot.is_personal else "exclude",
        explain="short" if placement.explain else False,
        wording=slot.wording or source.wording,
        min_people=max(placement.min_people or 0, source.min_people),
    )
    if slot.is_personal and (traits := _traits(source.fitted, ask, now)):
        query = replace(query, **traits)
    filters = _filters(slot, source, [*ask.items, *taken], _resting(slot, source.fitted, visitor, now))
    return Task(slot, source, query, slot.resolved(ranker).rules.filtered(*filters))


def _traits(fitted: Fitted, ask: Ask, now: float) -> dict[str, Any]:
    """A page is shown now, so the hour and the weekday need not be sent."""
    clock = {"time": now} if fitted.traits.uses_time else {}
    given = {"attributes": ask.attributes, "context": clock | dict(ask.context or {})}
    return {name: each for name, each in given.items() if each}


def _pinned(slot: Slot, fitted: Fitted, now: float) -> list[str]:
    if not slot.placement.pin:
        return []
    return [fitted.catalog.items.keys[pin.item] for pin in slot.resolved(fitted.ranker).rules.at(now).pins]


def _resting(slot: Slot, fitted: Fitted, visitor: Visitor | None, now: float) -> Iterator[Filter]:
    """The owner's pins never rest."""
    placement, catalog = slot.placement, fitted.catalog
    if visitor is None or placement.rest_after is None:
        return
    items = visitor.resting(slot.name, placement.rest_after, now - placement.rest_days * DAY)
    if numbers := _numbers(catalog, items):
        passing = _all_but_editions(catalog, numbers)
        passing[_numbers(catalog, _pinned(slot, fitted, now))] = True
        yield Filter("rest_after: it was shown often, and not clicked", passing)


def _filters(
    slot: Slot, source: Source, on_page: Collection[str], resting: Iterable[Filter]
) -> Iterator[Filter]:
    catalog = source.fitted.catalog
    if numbers := _numbers(catalog, on_page):
        yield Filter("page: it is on the page already", _all_but_editions(catalog, numbers))
    yield from resting
    if source.person is not None and not slot.is_personal:
        # This list is not made from the person's history, but it still keeps to it.
        hidden, seen, within = exclusions(catalog, source.person.histories, slot.seen)
        if len(hidden):
            yield Filter("hidden: the person asked not to see it", _all_but(catalog, hidden))
        if len(seen):
            yield Filter("seen: the history has it or one of its family", _all_but(catalog, seen))
        if within is not None:
            yield Filter("seen: it is not among the person's own", ~_all_but(catalog, within))


def _numbers(catalog: Catalog, items: Collection[str]) -> list[int]:
    return [number for number in map(catalog.items.number, items) if number >= 0]


def _all_but(catalog: Catalog, numbers: Any) -> np.ndarray:
    mask = np.ones(len(catalog), bool)
    mask[numbers] = False
    return mask


def _all_but_editions(catalog: Catalog, numbers: list[int]) -> np.ndarray:
    """Another size of an item is that item again."""
    editions = catalog.editions
    return _all_but(catalog, numbers) if editions is None else _all_but(catalog, editions[numbers])[editions]
