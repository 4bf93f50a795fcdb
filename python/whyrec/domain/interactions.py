"""What people did, as it was reported: the one typed table of ratings and events alike."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.domain.ids import Ids, id_keys
from whyrec.domain.kinds import DEFAULT_KINDS, OTHER, RATE, Kinds

GUEST = -1  # The row of someone who is known only by their basket.
UNNAMED = -1  # A row that names no kind is of this one.
NO_BASKET = 0
FIRST_DATE = 3e8  # A lower time is a number that gives an order, such as a person's third visit.

# These stand in a row that lacks a column. A column that no row has is None.
BLANKS: dict[str, Any] = {
    "kinds": np.int8(UNNAMED),
    "times": np.nan,
    "places": 1.0,
    "baskets": np.int64(NO_BASKET),
    "quantities": 1.0,
    "ratings": np.nan,
    "weights": np.nan,
}


@dataclass(frozen=True)
class Semantics:
    """What interactions mean to one model. A fit decides it, and every later event obeys it."""

    kinds: Kinds = DEFAULT_KINDS
    is_log: bool = False  # A log keeps every event with an item. Ratings keep only the latest.
    timed: bool = False  # Histories keep times. Those of a log always do.
    dated: bool = False  # Those times are dates, and not only each person's own order.
    usual: int = OTHER  # A log's row that names no kind is of this one.


@dataclass(frozen=True, eq=False)
class Interactions:
    """One row for each report. Nothing in it is merged or cancelled yet: `Histories.apply` does that."""

    rows: np.ndarray  # These are the people's numbers, as int32.
    items: np.ndarray
    kinds: np.ndarray | None = None  # These are places in the table of kinds, as int8.
    times: np.ndarray | None = None  # These are in Unix seconds.
    places: np.ndarray | None = None  # These order one person's rows that have no time, from 1.
    baskets: np.ndarray | None = None  # These come from `basket_codes`.
    quantities: np.ndarray | None = None
    ratings: np.ndarray | None = None
    weights: np.ndarray | None = None  # They are set only where a row doesn't weigh what its kind does.

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> np.ndarray:
        """Return a column, filled with blanks if no row has it."""
        own = getattr(self, name)
        return np.full(len(self), BLANKS[name]) if own is None else own

    def take(self, which: np.ndarray | slice) -> "Interactions":
        return Interactions(**{name: each[which] for name, each in vars(self).items() if each is not None})

    def where(self, kept: np.ndarray) -> "Interactions":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def followed_by(self, other: "Interactions") -> "Interactions":
        if not len(self) or not len(other):
            return self if len(self) else other
        columns = {
            name: np.concatenate([self.column(name), other.column(name)])
            for name, own in vars(self).items()
            if own is not None or getattr(other, name) is not None
        }
        return Interactions(**columns)

    def renumbered(self, rows: np.ndarray | None = None, items: np.ndarray | None = None) -> "Interactions":
        """Return a copy with these new numbers for the old ones. A guest stays one."""
        return replace(
            self,
            rows=self.rows if rows is None else np.append(rows, [GUEST]).astype(np.int32)[self.rows],
            items=self.items if items is None else items.astype(np.int32, copy=False)[self.items],
        )

    def kinds_in(self, semantics: Semantics) -> np.ndarray:
        """Return each row's kind. One that names none is of a log's usual kind, or else a rating or a plain like."""
        unnamed: Any = np.int8(semantics.usual)
        if not semantics.is_log and self.ratings is not None:
            unnamed = np.where(np.isnan(self.ratings), np.int8(OTHER), np.int8(RATE))
        if self.kinds is None:
            return np.full(len(self), unnamed, np.int8)
        return np.where(self.kinds == UNNAMED, unnamed, self.kinds)

    def weights_in(self, kinds: Kinds, codes: np.ndarray) -> np.ndarray:
        usual = kinds.weights[codes]
        return usual if self.weights is None else np.where(np.isnan(self.weights), usual, self.weights)

    def acting(self, semantics: Semantics) -> np.ndarray:
        """Mark the rows that do something to a history. An impression doesn't."""
        if self.kinds is None and self.quantities is None and self.weights is None:
            return np.ones(len(self), bool)
        kinds, codes = semantics.kinds, self.kinds_in(semantics)
        acting = (self.weights_in(kinds, codes) > 0) | kinds.undoing[codes] | kinds.hides[codes]
        return acting if self.quantities is None else acting & (self.quantities > 0)


NO_INTERACTIONS = Interactions(np.zeros(0, np.int32), np.zeros(0, np.int32))


def basket_codes(ids: Any) -> np.ndarray:
    """Return a hash of each id's text, which is the same by every route and in every process."""
    return pd.util.hash_array(id_keys(ids), categorize=False).view(np.int64)


def are_dated(rows: np.ndarray, times: np.ndarray) -> bool:
    """Tell whether most people have dates. Guests count as one person."""
    people = np.bincount(rows + 1, minlength=1) > 0
    dated = np.bincount(rows + 1, times > FIRST_DATE, minlength=1) > 0
    return bool(2 * dated.sum() > people.sum())


def main_kind(rows: np.ndarray, kinds: np.ndarray, weights: np.ndarray) -> int:
    """Of the kinds that weigh most, pick the one that most people have."""
    heaviest = weights == weights.max(initial=0)
    candidates = np.flatnonzero(np.bincount(kinds[heaviest], minlength=1)).tolist()
    if len(candidates) < 2:
        return candidates[0] if candidates else OTHER
    return max(candidates, key=lambda kind: len(np.unique(rows[heaviest & (kinds == kind)])))


@dataclass(frozen=True, eq=False)
class Activity:
    """Interactions, with the ids that their numbers stand for and the semantics in which they were read."""

    users: Ids
    items: Ids
    interactions: Interactions
    semantics: Semantics

    @classmethod
    def none(cls, semantics: Semantics) -> "Activity":
        return cls(Ids([]), Ids([]), NO_INTERACTIONS, semantics)

    @property
    def ordered(self) -> bool:
        """Whether histories have an order. That of a log's rows is none: most people must have times or baskets."""
        rows = self.interactions
        if not self.semantics.is_log:
            return self.semantics.timed
        placed = ~np.isnan(rows.column("times")) | (rows.column("baskets") != NO_BASKET)
        people, with_order = (np.count_nonzero(np.bincount(rows.rows + 1, each)) for each in (None, placed))
        return bool(2 * with_order > people)

    def __len__(self) -> int:
        return len(self.interactions)

    def where(self, kept: np.ndarray) -> "Activity":
        """Ids that no row has any longer are dropped, so that nothing is left of a forgotten person."""
        rows = self.interactions.where(kept)
        users = np.bincount(rows.rows + 1, minlength=len(self.users) + 1)[1:] > 0
        items = np.bincount(rows.items, minlength=len(self.items)) > 0
        if rows is self.interactions and users.all() and items.all():
            return self
        rows = rows.renumbered(users.cumsum() - 1, items.cumsum() - 1)
        return Activity(Ids(self.users.values[users]), Ids(self.items.values[items]), rows, self.semantics)

    def counting(self) -> "Activity":
        """Return a copy without the rows that do nothing."""
        return self.where(self.interactions.acting(self.semantics))

    def in_id_order(self) -> "Activity":
        """Return a copy with numbers that owe nothing to the route or the order of the rows."""
        (users, rows), (items, numbers) = (
            Ids.of(each.values.to_series()) for each in (self.users, self.items)
        )
        if (np.diff(rows) > 0).all() and (np.diff(numbers) > 0).all():
            return self
        return Activity(users, items, self.interactions.renumbered(rows, numbers), self.semantics)

    def without_items(self, dropped: np.ndarray) -> "Activity":
        """`dropped` is a mask over `items`."""
        return self.where(~dropped[self.interactions.items])

    def without_users(self, dropped: np.ndarray) -> "Activity":
        """`dropped` is a mask over `users`. Guests stay."""
        return self.where(~np.append(dropped, False)[self.interactions.rows])

    def followed_by(self, other: "Activity") -> "Activity":
        """`other` must have been read in the same semantics."""
        users, items = self.users.including(other.users), self.items.including(other.items)
        later = other.interactions.renumbered(
            users.numbers(other.users.values), items.numbers(other.items.values)
        )
        return Activity(users, items, self.interactions.followed_by(later), self.semantics)
