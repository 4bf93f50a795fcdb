"""A query once it is resolved: who is asking, and by which rules, in a model's own numbers."""

from typing import Any, Literal, NamedTuple

import numpy as np

from whyrec.domain.events import gathered
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.kernels import Pattern, Raw

Seen = Literal["exclude", "include", "only", "again", "not-owned"]
Explain = bool | Literal["short"]


class UserBatch(NamedTuple):
    """The people for whom lists are made, with all that is known of what they did."""

    ids: Ids
    numbers: np.ndarray  # For each history, its user's place among `ids`.
    histories: Histories
    attributes: Pattern | None = None  # It is set by a caller who knows them better than the model does.

    def between(self, start: int, stop: int) -> "UserBatch":
        attributes = self.attributes and taken(self.attributes, np.arange(len(self.numbers))[start:stop])
        return UserBatch(self.ids, self.numbers[start:stop], self.histories.between(start, stop), attributes)

    def take(self, rows: np.ndarray) -> "UserBatch":
        attributes = self.attributes and taken(self.attributes, rows)
        return UserBatch(self.ids, self.numbers[rows], self.histories.take(rows), attributes)


class Filter(NamedTuple):
    name: str  # It is what `explain` gives as `left_out`.
    passing: np.ndarray  # A mask over the items.


class Boost(NamedTuple):
    """Its items gain `strength` times the gap between the person's best score and their hundredth."""

    name: str
    strength: float
    items: np.ndarray
    # For each of the items, the fact that the customer asked for. A shop's own rule has none.
    features: np.ndarray | None = None


class Pin(NamedTuple):
    item: int
    rank: int
    start: float  # These are Unix seconds, and may be infinite.
    end: float


class Cap(NamedTuple):
    name: str
    most: int
    groups: Raw  # No more than `most` items of a list may share one of its columns.


class Apart(NamedTuple):
    """Facts that may not meet in a list. Each has a bit, in the order of `names`."""

    names: tuple[str, ...]
    has: np.ndarray
    shuns: np.ndarray


class Rules(NamedTuple):
    """All that a request lays over the scores. It is the same for everyone, so it can be resolved once."""

    filters: tuple[Filter, ...] = ()
    allowed: np.ndarray | None = None  # The items that pass every filter. None stands for all.
    muted: tuple[int, ...] = ()  # These items of a history count for nothing,
    favored: tuple[int, ...] = ()  # and these count more.
    boosts: tuple[Boost, ...] = ()
    lift: np.ndarray | None = None  # For each item, the summed strengths of its boosts.
    pins: tuple[Pin, ...] = ()
    caps: tuple[Cap, ...] = ()
    apart: Apart | None = None
    diversity: float = 0
    pool: int = 0  # Diversity reorders only this many of the best, so that the pages of one list agree.

    def filtered(self, *filters: Filter) -> "Rules":
        if not filters:
            return self
        allowed = self.allowed
        for each in filters:
            allowed = each.passing if allowed is None else allowed & each.passing
        return self._replace(filters=self.filters + filters, allowed=allowed)

    def at(self, now: float) -> "Rules":
        """With only the pins that are in force."""
        return self._replace(pins=tuple(pin for pin in self.pins if pin.start <= now < pin.end))

    @property
    def selects(self) -> bool:
        """Whether a list can be other than its best allowed items in order."""
        return bool(self.caps or self.pins or self.apart or self.diversity)

    @property
    def promotes(self) -> bool:
        """Whether the shop may move an item up, so that rows must say where it did."""
        return bool(self.pins) or any(each.features is None and each.strength > 0 for each in self.boosts)


class Request(NamedTuple):
    users: UserBatch
    histories: Histories  # This is what scorers go by: rated items only, without low ratings and muted items.
    rules: Rules
    n: int
    offset: int
    seen: Seen
    explain: Explain
    min_people: int
    candidates: Pattern | None = None  # Each person's own, where `allow` gives them.
    # Each person's traits, in the numbers of the model's lifts. They are None where the model uses none.
    attributes: Pattern | None = None
    context: Pattern | None = None

    @property
    def size(self) -> int:
        return len(self.histories)

    def between(self, start: int, stop: int) -> "Request":
        return self._for(
            self.users.between(start, stop), self.histories.between(start, stop), range(start, stop)
        )

    def take(self, rows: np.ndarray) -> "Request":
        return self._for(self.users.take(rows), self.histories.take(rows), rows)

    def _for(self, users: UserBatch, histories: Histories, rows: range | np.ndarray) -> "Request":
        own: dict[str, Any] = {
            name: taken(pattern, np.asarray(rows)[: len(histories)])
            for name in ("candidates", "attributes", "context")
            if (pattern := getattr(self, name))
        }
        return self._replace(users=users, histories=histories, **own)


def taken(pattern: Pattern, rows: np.ndarray) -> Pattern:
    offsets, which = gathered(pattern[0], rows)
    return offsets, pattern[1][which]
