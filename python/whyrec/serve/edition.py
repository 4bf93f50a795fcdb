"""One loaded model, with the store's items in its catalog and the store's events in its histories."""

from collections import OrderedDict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyrec.caching import cached_property
from whyrec.data.database.event_store import Event, Item
from whyrec.data.database.stored import as_rated, facts_of
from whyrec.data.tables.kinds import WEIGHTS
from whyrec.domain.events import KINDS, LISTED, UNDOING, Columns
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.models import Model, Query
from whyrec.models.model import fitted_of
from whyrec.ranking.audience import Audience
from whyrec.ranking.steering import Allowed

_CODES = {name: at for at, name in enumerate(KINDS)} | UNDOING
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
                history = history.where(np.zeros(len(history.items), bool))
        else:
            users, numbers = Ids(np.array([user], object)), _FIRST
            history = known.histories.take(_FIRST - 1) if known else Histories.empty(1, len(self.catalog))
        if events := [each for each in events if self.catalog.items.number(each.item) >= 0]:
            events, columns = (self._log if self.catalog.calendar else self._ratings)(history, events)
        if events:
            items = np.array([self.catalog.items.number(each.item) for each in events])
            history = history.joined(np.zeros(len(items), np.int64), items, columns)
        return Audience(users, numbers, history)

    def _ratings(self, history: Histories, events: list[Event]) -> tuple[list[Event], Columns]:
        rated = set() if history.ratings is None else set(history.items[~np.isnan(history.ratings)].tolist())
        number = self.catalog.items.number
        events = [
            each for each in as_rated(events) if each.rating is not None or number(each.item) not in rated
        ]
        columns = {"times": np.array([each.timestamp for each in events])} if self.catalog.ordered else {}
        if history.ratings is not None or self.catalog.like_from is not None:
            columns["ratings"] = np.array([each.rating for each in events], float)
        return events, columns

    @cached_property
    def _weights(self) -> Mapping[str, float]:
        """As the fit weighed each kind."""
        if not (events := self.known and self.known.histories.events):
            return WEIGHTS
        kinds, first = np.unique(events.kinds, return_index=True)
        return WEIGHTS | {
            KINDS[kind]: events.weights[at] for kind, at in zip(kinds, first, strict=True) if kind
        }

    def _log(self, history: Histories, events: list[Event]) -> tuple[list[Event], Columns]:
        """The columns that `event_columns` gives, without the table, which would cost ten times a list."""
        assert self.catalog.calendar is not None
        usual, dated = KINDS[self.catalog.calendar.kind], self.catalog.calendar.now is not None
        kinds = [each.event or usual for each in events]
        times = np.array([each.timestamp for each in events])
        baskets, named = times.view(np.int64).copy(), [at for at, each in enumerate(events) if each.basket]
        if named:
            keys = np.array([events[at].basket for at in named], object)
            baskets[named] = pd.util.hash_array(keys, categorize=False).view(np.int64)
        columns = {
            "times": times if dated else LISTED + 1 + np.unique(times, return_inverse=True)[1],
            "weights": np.array([self._weights.get(kind, 1.0) for kind in kinds]),
            "baskets": baskets,
            "quantities": np.array([1.0 if each.quantity is None else each.quantity for each in events]),
            "kinds": np.array([_CODES.get(kind, 0) for kind in kinds], "i1"),
        }
        if self.catalog.like_from is not None:
            columns["ratings"] = np.array([each.rating for each in events], float)
        kept = (columns["weights"] > 0) | (columns["kinds"] < 0)
        if history.events is not None:  # an order may have been both sent here and exported for the fit
            _, own, held = history.flat()
            items = [self.catalog.items.number(each.item) for each in events]
            for name in ("baskets", "times"):
                had = set(zip(own.tolist(), held["kinds"].tolist(), held[name].tolist(), strict=True))
                sent = zip(items, columns["kinds"].tolist(), columns[name].tolist(), strict=True)
                kept &= [each not in had for each in sent]
        events = [each for each, keep in zip(events, kept, strict=True) if keep]
        return events, {name: column[kept] for name, column in columns.items()}


def _cost(person: Audience) -> int:
    events = person.histories.events
    return _OVERHEAD + len(person.histories.items) + (len(events.times) if events else 0)
