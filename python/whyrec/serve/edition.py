"""One loaded model, with the store's items in its catalog and the store's events in its histories."""

from collections import OrderedDict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from whyrec.data.database.event_store import Event, Item
from whyrec.data.database.stored import facts_of, interactions_of
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.models import Model, Query
from whyrec.models.model import fitted_of
from whyrec.ranking.audience import Audience
from whyrec.ranking.steering import Allowed

_FIRST = np.zeros(1, np.int64)
# Of the people at hand: each costs their entries and this much more, and all stay under about 100 MB.
_OVERHEAD, _ROOM = 50, 2_000_000


def with_items(model: Model, items: Collection[Item]) -> Model:
    """With those of the items that it lacks and can judge."""
    catalog = fitted_of(model).catalog
    new = sorted((e for e in items if catalog.items.number(e.item) < 0), key=lambda e: e.item)
    if not (
        new
        and fitted_of(model).can_add_items
        and len(facts := facts_of(new, catalog.facts.objects_by_predicate()))
    ):
        return model
    return model.add_items(facts, titles={each.item: each.title for each in new if each.title} or None)


class Edition:
    def __init__(self, model: Model, position: int, wording: Any):
        """The model holds the store's events up to `position`."""
        self.model, self.position, self.catalog, self.known = (
            model,
            position,
            fitted_of(model).catalog,
            fitted_of(model).known,
        )
        self.in_stock: Allowed | None = None
        self.people: OrderedDict[str, Audience] = OrderedDict()  # the latest to be asked for last
        self._size = 0
        # What a first request would otherwise wait for.
        someone = self.known.users.plain[0] if self.known and len(self.known.users) else "someone"
        model.rank(Query(someone, history=self.catalog.items.plain[:1], explain="short", wording=wording))

    def mark(self, items: Collection[Item]) -> None:
        mask = np.ones(len(self.catalog), bool) if self.in_stock is None else self.in_stock.mask.copy()
        for each in items:
            if (number := self.catalog.items.number(each.item)) >= 0:
                mask[number] = each.available is not False
        self.in_stock = None if mask.all() else Allowed(mask)

    def allowed(self, allow: list[Any] | None) -> Any:
        if allow is None or (stock := self.in_stock) is None:
            return self.in_stock if allow is None else allow
        return [
            each for each in allow if (number := self.catalog.items.number(each)) < 0 or stock.mask[number]
        ]

    def keep(self, user: str, person: Audience) -> None:
        self.drop([user])
        self.people[user] = person
        self._size += _cost(person)
        while self._size > _ROOM:
            self._size -= _cost(self.people.popitem(last=False)[1])

    def drop(self, users: Collection[Any]) -> None:
        for user in users:
            if (person := self.people.pop(user, None)) is not None:
                self._size -= _cost(person)

    def person(self, user: str, events: list[Event], forgotten: bool) -> Audience:
        """Their history in the model, unless that is forgotten, and then these events."""
        known = self.known
        if known and (row := known.users.number(user)) >= 0:
            users, numbers, history = known.users, np.array([row]), known.histories.between(row, row + 1)
            if forgotten:
                history = replace(history.take(_FIRST - 1), owners=history.owners)
        else:
            users, numbers = Ids(np.array([user], object)), _FIRST
            history = known.histories.take(_FIRST - 1) if known else Histories.empty(1, len(self.catalog))
        number = self.catalog.items.number
        if events := [each for each in events if number(each.item) >= 0]:
            items = np.array([number(each.item) for each in events])
            new = interactions_of(events, np.zeros(len(events)), items, self.catalog.kinds)
            history = history.apply(new, self.catalog.semantics)
        return Audience(users, numbers, history)


def _cost(person: Audience) -> int:
    events = person.histories.events
    return _OVERHEAD + len(person.histories.items) + (len(events.times) if events else 0)
