"""What a block of users have rated, bought or seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from whyrec.caching import cached_property
from whyrec.domain import settling
from whyrec.domain.events import LISTED, Events, changes, gathered
from whyrec.domain.interactions import NO_BASKET, NO_INTERACTIONS, Interactions, Semantics
from whyrec.kernels import Pattern, csr


@dataclass(frozen=True, eq=False)
class Histories:
    """One row for each user, and in it one entry for each of their items."""

    offsets: np.ndarray
    items: np.ndarray  # They rise within a row.
    width: int  # There are this many items.
    ratings: np.ndarray | None = None  # An item that was not rated has NaN, and is a like.
    times: np.ndarray | None = None  # Each is the latest with that item.
    events: Events | None = None  # Only a log has them, in which an item may recur.
    boosted: np.ndarray | None = None
    owners: np.ndarray | None = None  # It tells which known user each row is, or has -1.
    # It keeps all that was reported of each pair that the fields above don't tell in full, such as one with a return.
    # It is in the order of the rows. With it, a late or repeated event has the effect that it would have had at first.
    ledger: Interactions | None = None

    @classmethod
    def empty(cls, rows: int, width: int) -> "Histories":
        return cls(np.zeros(rows + 1, np.int64), np.zeros(0, np.int32), width)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each entry."""
        return _rows_of(self.offsets)

    @property
    def pattern(self) -> Pattern:
        return self.offsets, self.items

    @property
    def native(self) -> tuple[Any, ...]:
        repeats = (None, None) if self.events is None else (self.events.strongest, self.events.counts)
        kinds = self.events and self.events.kind_bits
        return (self.offsets, self.items), self.ratings, self.times, *repeats, self.boosted, kinds

    def apply(self, new: Interactions, semantics: Semantics) -> "Histories":
        """Return a copy with these interactions too.

        The result depends on the set of all events, and not on how they came.
        """
        held = self.interactions(semantics)
        reports = held.followed_by(
            settling.queued(new.where(new.acting(semantics)), held, semantics, len(self))
        )
        times = settling.clock(reports, semantics, len(self))
        settled = settling.settle(reports, times, semantics, _unkept(reports, times, semantics))
        deciding, events = settled.deciding, None
        if semantics.is_log:
            events = _events(reports.take(settled.standing), times[settled.standing], settled, semantics)
            times = events.times[settled.ends[1:] - 1]
        else:
            times = times[deciding]
        ratings = None if reports.ratings is None else reports.ratings[deciding]
        if ratings is not None and self.ratings is None and np.isnan(ratings).all():
            ratings = None
        return Histories(
            reports.rows[deciding].searchsorted(np.arange(len(self) + 1, dtype=np.int32)),
            reports.items[deciding],
            self.width,
            ratings,
            times if semantics.timed else None,
            events,
            owners=self.owners,
            ledger=_ledger(reports.take(settled.disputed), semantics),
        )

    def interactions(self, semantics: Semantics) -> Interactions:
        """Return the reports from which `apply` would make these histories."""
        own = self.standing(semantics) if len(self.items) else NO_INTERACTIONS
        if self.ledger is None:
            return own
        return own.where(~np.isin(self._pairs(own), self._pairs(self.ledger))).followed_by(self.ledger)

    def standing(self, semantics: Semantics) -> Interactions:
        """Return the events that count, without those that were cancelled or came twice."""
        if (events := self.events) is None:
            return Interactions(self.rows, self.items, ratings=self.ratings, **_times_and_places(self.times))
        at = events.entries
        own_weights = events.weights != semantics.kinds.weights[events.kinds]
        return Interactions(
            self.rows[at],
            self.items[at],
            events.kinds,
            baskets=np.where(events.baskets == events.times.view(np.int64), NO_BASKET, events.baskets),
            quantities=events.quantities,
            ratings=None if self.ratings is None else self.ratings[at],
            weights=np.where(own_weights, events.weights, np.nan) if own_weights.any() else None,
            **_times_and_places(events.times),
        )

    def _pairs(self, table: "Interactions | Histories") -> np.ndarray:
        return table.rows.astype(np.int64) * self.width + table.items

    def _settled_ledger(self, ledger: Interactions, semantics: Semantics) -> settling.Settled:
        return settling.settle(ledger, settling.clock(ledger, semantics, len(self)), semantics)

    def hidden(self, semantics: Semantics) -> Interactions | None:
        """Return a row for each item that a person asked not to see, if there is any."""
        ledger = self.ledger
        if ledger is None or not semantics.kinds.hides[ledger.column("kinds")].any():
            return None
        return ledger.take(self._settled_ledger(ledger, semantics).hidden)

    def without_hidden(self, semantics: Semantics) -> "Histories":
        """Drop what a person bought and then disliked, which must neither steer their list nor be its reason."""
        hidden = self.hidden(semantics)
        return self.where(~np.isin(self._pairs(self), self._pairs(hidden))) if hidden else self

    def owned(self, semantics: Semantics) -> np.ndarray:
        """Mark the entries that the person has, by a purchase or the like, and did not only look at."""
        owns = semantics.kinds.owns
        if self.events is not None:
            return np.bincount(self.events.entries, owns[self.events.kinds], len(self.items)) > 0
        if self.ledger is None:
            return np.ones(len(self.items), bool)
        standing = self.ledger.take(self._settled_ledger(self.ledger, semantics).standing)
        owning, pairs = standing.where(owns[standing.column("kinds")]), self._pairs(self)
        return ~np.isin(pairs, self._pairs(standing)) | np.isin(pairs, self._pairs(owning))

    def _entries(
        self, offsets: np.ndarray, which: np.ndarray | slice, rows: np.ndarray | slice
    ) -> "Histories":
        return Histories(
            offsets,
            self.items[which],
            self.width,
            None if self.ratings is None else self.ratings[which],
            None if self.times is None else self.times[which],
            self.events and self.events.take(which),
            None if self.boosted is None else self.boosted[which],
            None if self.owners is None else self.owners[rows],
        )

    def between(self, start: int, stop: int) -> "Histories":
        if start == 0 and stop >= len(self):
            return self
        offsets = self.offsets[start : stop + 1]
        first, last = offsets.item(0), offsets.item(-1)
        taken = self._entries(offsets - first, slice(first, last), slice(start, stop))
        if self.ledger is None:
            return taken
        first, last = self._ledger_offsets.item(start), self._ledger_offsets.item(start + len(taken))
        if first == last:
            return taken
        ledger = self.ledger.take(slice(first, last))
        return replace(taken, ledger=replace(ledger, rows=ledger.rows - np.int32(start)))

    def take(self, rows: np.ndarray) -> "Histories":
        """Row -1 is an empty history, and has no owner."""
        taken = replace(self, owners=None)._entries(*gathered(self.offsets, rows), rows)
        if self.owners is not None:
            taken = replace(taken, owners=np.append(self.owners, -1)[rows])
        if self.ledger is None:
            return taken
        offsets, which = gathered(self._ledger_offsets, rows)
        ledger = replace(self.ledger.take(which), rows=_rows_of(offsets))
        return replace(taken, ledger=ledger or None)

    @cached_property
    def _ledger_offsets(self) -> np.ndarray:
        assert self.ledger is not None
        return self.ledger.rows.searchsorted(np.arange(len(self) + 1))

    def resized(self, rows: int, width: int) -> "Histories":
        """Return a copy with empty rows after these, and room for more items."""
        offsets = np.pad(self.offsets, (0, rows - len(self)), "edge")
        return replace(self, offsets=offsets, width=width, owners=None)

    def renumbered(self, numbers: np.ndarray, width: int) -> "Histories":
        """Return a copy with these new numbers for the items.

        An item that is in no history may have -1, and leaves the ledger.
        """
        places = np.arange(len(self.items))
        order = sparse.csr_array(
            (places, numbers[self.items], self.offsets), (len(self), width)
        ).sorted_indices()
        ledger = self.ledger and self.ledger.renumbered(items=numbers)
        return replace(
            self._entries(self.offsets, order.data, slice(None)),
            items=order.indices.astype(np.int32, copy=False),
            width=width,
            ledger=(ledger and ledger.where(ledger.items >= 0)) or None,
        )

    def where(self, kept: np.ndarray) -> "Histories":
        """Keep some of the entries, for a scorer or a statistic. Events can't be applied to the result."""
        if kept.all():
            return self
        offsets = np.concatenate([[0], kept.cumsum()])[self.offsets]
        return self._entries(offsets, np.flatnonzero(kept), slice(None))

    def where_events(self, kept: np.ndarray) -> "Histories":
        """`kept` is over the events or, without any, over the entries."""
        if self.events is None:
            return self.where(kept)
        events, entries = self.events.where(kept)
        rest = replace(self, events=None, ledger=None).where(entries)
        return replace(rest, times=events.times[events.offsets[1:] - 1], events=events)

    def within(self, width: int) -> "Histories":
        """Return a copy without the items from `width` up."""
        return self if width == self.width else replace(self.where(self.items < width), width=width)

    def cut(self, longest: int) -> "Histories":
        """Return a copy with each longer row dealt into several, since the pairs of one row grow as its square."""
        if self.lengths.max(initial=0) <= longest:
            return self
        pieces = np.maximum(-(-self.lengths // longest), 1)
        rows = (pieces.cumsum() - pieces)[self.rows] + np.arange(len(self.items)) % pieces[self.rows]
        offsets = np.concatenate([[0], np.bincount(rows, minlength=pieces.sum()).cumsum()])
        return replace(self, owners=None)._entries(offsets, np.argsort(rows, kind="stable"), slice(None))

    def likes(self, like_from: float | None) -> np.ndarray:
        if self.ratings is None or like_from is None:
            return np.ones(len(self.items), bool)
        return ~(self.ratings < like_from)

    def liked(self, like_from: float | None) -> "Histories":
        return self if like_from is None else self.where(self.likes(like_from))

    @cached_property
    def later_and_tied(self) -> tuple[np.ndarray, np.ndarray]:
        """The number of later entries in each entry's row, and the number that have its time, itself included."""
        if self.times is None or not len(self.items):
            return np.zeros(len(self.items), np.int64), np.repeat(self.lengths, self.lengths)
        order = np.lexsort((self.times, self.rows))
        ends = np.append(np.flatnonzero(changes(self.times[order], self.rows))[1:], len(order))
        sizes = np.diff(ends, prepend=0)
        later, tied = np.empty((2, len(order)), np.int64)
        later[order] = self.offsets[1:][self.rows] - np.repeat(ends, sizes)
        tied[order] = np.repeat(sizes, sizes)
        return later, tied

    @cached_property
    def baskets(self) -> "Baskets":
        """Only a log has baskets."""
        assert self.events is not None
        rows, codes = self.rows[self.events.entries], self.events.baskets
        order = np.lexsort((self.events.times, codes, rows))
        new = changes(rows[order], codes[order])
        owners, times = rows[order[new]], self.events.times[order[new]]
        by_time = np.lexsort((times, owners))
        numbers = np.empty(len(order), np.int64)
        numbers[order] = by_time.argsort()[new.cumsum() - 1]
        return Baskets(numbers, owners[by_time], times[by_time])

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, values, len(self)).astype(np.float64, copy=False)

    def item_sums(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.items, values, self.width)

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        values = np.ones(len(self.items), np.float32) if values is None else values
        return csr(values, self.items, self.offsets, self.width)


@dataclass(frozen=True, eq=False)
class Baskets:
    """The baskets of some histories, in the order of their owners' rows and then of time."""

    of_events: np.ndarray
    owners: np.ndarray
    times: np.ndarray

    @property
    def later(self) -> np.ndarray:
        """The number of later baskets that each basket's owner has had."""
        return self.owners.searchsorted(self.owners, "right") - 1 - np.arange(len(self.owners))


def _rows_of(offsets: np.ndarray) -> np.ndarray:
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def _times_and_places(times: np.ndarray | None) -> dict[str, Any]:
    """Undo what `settling.clock` does to a place."""
    if times is None or not (placed := times >= LISTED).any():
        return {"times": times}
    return {"times": np.where(placed, np.nan, times), "places": np.where(placed, times - LISTED, 1.0)}


def _unkept(reports: Interactions, times: np.ndarray, semantics: Semantics) -> np.ndarray | None:
    """Find the rows that say more than a history keeps, so that the ledger must have them."""
    unkept = []
    if reports.times is not None and not semantics.dated:
        # A date among order numbers is kept as a number, and ratings without times keep none.
        lost = times != reports.times if semantics.timed else True
        unkept.append(lost & ~np.isnan(reports.times))
    if not semantics.is_log:
        implied = replace(reports, kinds=None).kinds_in(semantics)
        unkept += [] if reports.kinds is None else [reports.kinds_in(semantics) != implied]
        unkept += [] if reports.baskets is None else [reports.baskets != NO_BASKET]
        unkept += [] if reports.quantities is None else [reports.quantities != 1]
    return np.logical_or.reduce(unkept) if unkept else None


def _events(
    standing: Interactions, times: np.ndarray, settled: settling.Settled, semantics: Semantics
) -> Events:
    kinds, baskets = standing.kinds_in(semantics), standing.column("baskets")
    baskets = np.where(baskets == NO_BASKET, times.view(np.int64), baskets)
    weights = standing.weights_in(semantics.kinds, kinds)
    return Events(settled.ends, times, weights, baskets, settled.quantities, kinds)


def _ledger(disputed: Interactions, semantics: Semantics) -> Interactions | None:
    return replace(disputed, kinds=disputed.kinds_in(semantics)) if len(disputed) else None
