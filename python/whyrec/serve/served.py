"""One loaded model, with the store's items in its catalog and the store's events in its histories."""

from collections import OrderedDict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whyrec.data.database.event_store import Event, Item
from whyrec.data.database.stored import interactions_of
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.domain.request import UserBatch
from whyrec.kernels import Pattern
from whyrec.models import Model, Query
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.sources import restocked
from whyrec.models.model import model_of
from whyrec.ranking.stock import Stock
from whyrec.ranking.traits import replaced, replacement

_FIRST = np.zeros(1, np.int64)
# Each person at hand costs their entries and this much more, and all stay under about 100 MB.
_OVERHEAD, _ROOM = 50, 2_000_000


class ServedModel:
    def __init__(self, fitted: Fitted, position: int, wording: Any):
        """The model holds the store's events up to `position`."""
        self.fitted, self.position = fitted, position
        self.catalog, self.known = fitted.catalog, fitted.known
        self.people: OrderedDict[str, UserBatch] = OrderedDict()  # The latest to be asked for comes last.
        self._size = 0
        # A first request would otherwise wait for these.
        someone = self.known.users.plain[0] if self.known and len(self.known.users) else "someone"
        fitted.rank(Query(someone, history=self.catalog.items.plain[:1], explain="short", wording=wording))

    @property
    def model(self) -> Model:
        return model_of(self.fitted)

    def mark(self, items: Collection[Item], described: Collection[Item], anew: bool = False) -> None:
        """`described` are those of the items whose facts or titles are new. `anew` drops the earlier marks."""
        fitted = self.fitted.stocked(Stock(self.catalog)) if anew else self.fitted
        self.fitted = restocked(fitted, items, described)

    def keep(self, user: str, person: UserBatch) -> None:
        self.drop([user])
        self.people[user] = person
        self._size += _cost(person)
        while self._size > _ROOM:
            self._size -= _cost(self.people.popitem(last=False)[1])

    def drop(self, users: Collection[Any]) -> None:
        for user in users:
            if (person := self.people.pop(user, None)) is not None:
                self._size -= _cost(person)

    def person(self, user: str, events: list[Event], forgotten: bool) -> UserBatch:
        """Return their history in the model, unless that is forgotten, and then these events."""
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
        return UserBatch(users, numbers, history, self._attributes(user, forgotten))

    @property
    def uses_attributes(self) -> bool:
        lifts = self.fitted.traits.by_attributes
        return lifts is not None and lifts.is_used

    def _attributes(self, user: str, forgotten: bool) -> Pattern | None:
        if (table := self.fitted.ranker.attributes) is None:
            return None
        return table.of(np.array([-1 if forgotten else table.users.number(user)]))

    def described(self, person: UserBatch, visitors: list[UserBatch], posted: Mapping[str, Any]) -> UserBatch:
        """Return them with their attributes. Those that were posted count first, then the account's, then visitors'."""
        assert self.fitted.traits.by_attributes is not None
        traits, held = self.fitted.traits.by_attributes.traits, None
        for each in (*visitors, person):
            own = each.attributes[1].tolist() if each.attributes else []
            held = replaced(held, traits, [(set(traits.columns[own].tolist()), own)])
        return person._replace(attributes=replaced(held, traits, [replacement(traits, posted)]))


def _cost(person: UserBatch) -> int:
    events = person.histories.events
    return _OVERHEAD + len(person.histories.items) + (len(events.times) if events else 0)
