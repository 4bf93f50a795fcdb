"""Buying again: what a person's own events with an item add to that same item."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.events import KIND_BITS, LISTED
from whyrec.domain.histories import Histories
from whyrec.scoring.scorer import ItemParts, Parts

VISIT = 1800.0  # A visit ends after so many seconds without an event.

# A model file holds a weight for each, so the list may only grow, and no formula may change.
MEASURES = (
    "chosen before",
    "times",
    "share of baskets",
    "share of the last ten baskets",
    "share of the last three baskets",
    "times lately",
    "times very lately",
    "due again",
    "others choose it again",
    "quantity",
    "in the last basket",
    "in the basket before that",
    "in this visit",
    "others choose it",
    "in the history",
)
OF_A_KIND = ("{} before", "{} lately", "{} by others")  # These follow, for each kind of event in turn.

# These mean nothing in a log without an order.
BY_ORDER = {*MEASURES[3:9], *MEASURES[10:13], "{} lately"}


def _tally(codes: list[int], histories: Histories) -> np.ndarray:
    """Each row counts people by item, but for the second, which sums the logarithm of each one's usual interval."""
    events, baskets, size = histories.events, histories.baskets, len(histories.items)
    assert events is not None
    gaps = np.diff(events.times, prepend=0)
    again = np.flatnonzero((np.diff(events.entries, prepend=-1) == 0) & (gaps > 0))
    repeats = np.bincount(events.entries[again], minlength=size)
    logs = np.bincount(events.entries[again], np.log(gaps[again]), size) / np.maximum(repeats, 1)
    returned = baskets.later[baskets.of_events[events.offsets[:-1]]] > 0
    kinds = [events.kind_bits & KIND_BITS[code] > 0 for code in codes]
    return np.stack(
        [histories.item_sums(each) for each in (repeats > 0, logs, returned, events.counts > 1, *kinds)]
    )


@dataclass(frozen=True, eq=False)
class Habits:
    """What all people do with each item. Each person counts once, however often they come back to it."""

    intervals: np.ndarray  # This much time usually passes from one purchase to the next.
    loyalty: np.ndarray  # Of the people who had the item and came back, this share had it again.
    kinds: Sequence[str]
    people: np.ndarray  # For each of those kinds of event, this many people had one with the item.

    @staticmethod
    def tally(catalog: Catalog, kinds: Sequence[str]) -> Callable[[Histories], np.ndarray]:
        """Count the statistic that `of` needs. It adds up over users."""
        return partial(_tally, [catalog.kinds.code(name) for name in kinds])

    @classmethod
    def of(cls, tallied: np.ndarray, catalog: Catalog, kinds: Sequence[str]) -> "Habits":
        """An item that few people had is drawn toward all items."""
        assert catalog.calendar is not None
        repeaters, logs, returned, loyal = tallied[:4]
        usual = logs.sum() / repeaters.sum() if repeaters.any() else np.log(catalog.calendar.gap)
        share = loyal.sum() / max(1, returned.sum(), loyal.sum())
        loyalty = (loyal + 10 * share) / (np.maximum(returned, loyal) + 10)
        return cls(np.exp((logs + 5 * usual) / (repeaters + 5)), loyalty, kinds, tallied[4:].copy())


@dataclass(frozen=True, eq=False)
class Repeats:
    weights: np.ndarray  # It has one for each of the `names`.
    habits: Habits
    catalog: Catalog

    @property
    def width(self) -> int:
        return len(self.habits.intervals)

    @property
    def names(self) -> list[str]:
        return [*MEASURES, *(name.format(kind) for kind in self.habits.kinds for name in OF_A_KIND)]

    def measures(self, histories: Histories) -> np.ndarray:
        """Return a row of measures for each entry."""
        calendar, habits, items = self.catalog.calendar, self.habits, histories.items
        if histories.events is None or calendar is None:
            return np.zeros((len(items), len(self.weights)))
        events, baskets, gap = histories.events, histories.baskets, calendar.gap
        listed, rows = events.times >= LISTED, histories.rows[events.entries]
        now = np.full(len(histories), -np.inf if calendar.now is None else calendar.now)
        np.maximum.at(now, rows[~listed], events.times[~listed])
        later = baskets.later
        since = later[baskets.of_events]
        ages = np.where(listed, since * calendar.step, now[rows] - events.times)

        def total(values: np.ndarray | float) -> np.ndarray:
            return np.bincount(events.entries, events.weights * values, len(items))

        def share(kept: float) -> np.ndarray:
            whole = np.bincount(baskets.owners, kept**later, len(histories))
            return total(kept**since) / (whole[histories.rows] + 1)

        waited, lately = ages[events.offsets[1:] - 1] + gap / 2, np.exp2(-ages / gap)
        found = [
            events.strongest,
            np.log1p(total(1.0)),
            share(1.0),
            share(0.9),
            share(2 / 3),
            np.log1p(total(np.exp2(-ages / (4 * gap)))),
            np.log1p(total(lately)),
            -np.expm1(-waited / habits.intervals[items]),
            habits.loyalty[items],
            np.log1p(total(events.quantities) / events.counts) / 4,
            total(since == 0) > 0,
            total(since == 1) > 0,
            np.log1p(total(np.exp2(-ages / VISIT))) * (calendar.now is not None),
            np.log1p(self.catalog.counts[items]),
            np.ones(len(items)),
        ]
        for kind, people in zip(habits.kinds, habits.people, strict=True):
            own = events.kinds == self.catalog.kinds.code(kind)
            recent = np.bincount(events.entries, own * lately, len(items))
            found += [total(own) > 0, np.log1p(recent), np.log1p(people[items])]
        return np.stack(found, axis=1) * histories.likes(self.catalog.like_from)[:, None]

    def own_scores(self, histories: Histories) -> np.ndarray:
        """Score each entry's own item."""
        return (self.measures(histories) * self.weights).sum(axis=1)

    def scores(self, histories: Histories) -> np.ndarray:
        scores = np.zeros((len(histories), self.width))
        scores[histories.rows, histories.items] = self.own_scores(histories)
        return scores

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        own, terms = history.items[:, None] == items, self.measures(history) * self.weights
        named = [(self.names[at], terms[:, at]) for at in np.flatnonzero(self.weights)]
        return Parts.of(
            history, items, *(ItemParts("repeat", own * t[:, None], name=name) for name, t in named)
        )
