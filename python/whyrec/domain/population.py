"""A whole data set's activity as the histories of its users and of its guests."""

from dataclasses import dataclass, replace

import numpy as np

from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.domain.interactions import GUEST, Activity, Interactions
from whyrec.domain.people import People


@dataclass(frozen=True, eq=False)
class Population:
    items: Ids
    known: People
    guests: Histories | None  # It has one row for each basket without a user.

    @classmethod
    def of(cls, activity: Activity) -> "Population":
        """The items are those that some history has. Those of the most people come first, and then the lower id."""
        activity = activity.counting().in_id_order()
        found = cls._over(activity)
        people = found.people_by_item()
        order = np.argsort(-people, kind="stable")[: np.count_nonzero(people)]
        return found._renumbered(activity, Ids(activity.items.values.take(order)))

    @classmethod
    def among(cls, activity: Activity, items: Ids) -> "Population":
        """Number a piece of the data as the whole is numbered. Every item that a history has must be among these."""
        activity = activity.counting().in_id_order()
        return cls._over(activity)._renumbered(activity, items)

    @classmethod
    def _over(cls, activity: Activity) -> "Population":
        rows, width = activity.interactions, len(activity.items)
        named = rows.rows != GUEST
        histories = Histories.empty(len(activity.users), width).apply(rows.where(named), activity.semantics)
        guests = None
        if not named.all():
            count, baskets = _by_basket(rows.where(~named))
            guests = Histories.empty(count, width).apply(baskets, activity.semantics)
            guests = replace(guests, ledger=None).take(np.flatnonzero(guests.lengths))
        return cls(activity.items, People(activity.users, histories), guests or None)

    def _renumbered(self, activity: Activity, items: Ids) -> "Population":
        numbers, rows = items.numbers(self.items.values), activity.interactions
        waiting = None
        if (numbers < 0).any():
            waiting = activity.where((numbers < 0)[rows.items] & (rows.rows != GUEST))
        known = People.of(self.known.users, self.known.histories.renumbered(numbers, len(items)), waiting)
        return Population(items, known, self.guests and self.guests.renumbered(numbers, len(items)))

    def people_by_item(self) -> np.ndarray:
        """Each guest's basket counts as a person."""
        return self.known.histories.item_sums() + (self.guests.item_sums() if self.guests else 0)


def _by_basket(guests: Interactions) -> tuple[int, Interactions]:
    baskets, rows = np.unique(guests.column("baskets"), return_inverse=True)
    return len(baskets), replace(guests, rows=rows.astype(np.int32))
