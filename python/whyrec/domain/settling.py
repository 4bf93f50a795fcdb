"""What a set of interactions amounts to. This is the one place that drops duplicates, cancels and merges.

The rules are in rust/core/src/settling.rs, and the manual states them in docs/events.md.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whyrec import _core
from whyrec.domain.events import LISTED, changes
from whyrec.domain.interactions import FIRST_DATE, Interactions, Semantics

# The clocks of two systems differ, so a return also cancels a purchase that is this many seconds later.
CLOCK_SKEW = 60


class Settled(NamedTuple):
    """Each index is a row of the interactions. All are in order of person, then item, then time."""

    standing: np.ndarray  # These events count.
    quantities: np.ndarray  # This much is left of each of those.
    ends: np.ndarray  # Each pair's standing events end here, after a first 0.
    deciding: np.ndarray  # This is each such pair's latest rating, or else its latest event.
    # This is all that was reported of the pairs that their standing events don't tell in full.
    disputed: np.ndarray
    left: np.ndarray  # This much is left of each of those. Of an undoing, it is what found nothing to cancel.
    hidden: np.ndarray  # One event of each pair whose item must stay out of that person's lists.


def _are_dates(times: np.ndarray) -> np.ndarray:
    return (times > FIRST_DATE) & (times < LISTED)


def _follow_the_order(times: np.ndarray, semantics: Semantics) -> np.ndarray:
    """Mark the times that come after all that a history without dates has. Without any times, every time does."""
    return _are_dates(times) if semantics.timed else times < LISTED


def latest(rows: np.ndarray, values: np.ndarray, people: int) -> np.ndarray:
    """Return each person's highest value, or 0."""
    highest = np.zeros(people)
    np.maximum.at(highest, rows, values)
    return highest


def queued(new: Interactions, held: Interactions, semantics: Semantics, people: int) -> Interactions:
    """Return `new`, in which a row that has no time comes after all that is held of its person."""
    if not len(held) or (new.times is not None and not np.isnan(new.times).any()):
        return new
    places, times = new.column("places"), held.column("times")
    placed = held.where(np.isnan(times))
    new = replace(new, places=places + latest(placed.rows, placed.column("places"), people)[new.rows])
    if semantics.dated or not (dates := _follow_the_order(times, semantics)).any():
        return new
    # Here dates come after every place, so only a later date can follow them.
    last = latest(held.rows[dates], times[dates], people)[new.rows]
    own = new.column("times")
    return replace(new, times=np.where(np.isnan(own) & (last > 0), last + places, own))


def clock(interactions: Interactions, semantics: Semantics, people: int) -> np.ndarray:
    """Return the time that a history keeps for each row. A place in an order is kept as LISTED and that place."""
    if interactions.times is None:
        return LISTED + interactions.column("places")
    times = interactions.times
    if (untimed := np.isnan(times)).any():
        times = np.where(untimed, LISTED + interactions.column("places"), times)
    if semantics.dated or not (dates := _follow_the_order(times, semantics)).any():
        return times
    # Where times are only each person's order, a date becomes the next step of that order.
    rows, own = interactions.rows, np.flatnonzero(dates)
    own = own[np.lexsort((times[own], rows[own]))]
    steps = changes(rows[own], times[own]).cumsum()
    steps -= steps[rows[own].searchsorted(rows[own])] - 1
    times = times.copy()
    times[own] = latest(rows[~dates], times[~dates], people)[rows[own]] + steps
    return times


def settle(
    interactions: Interactions, times: np.ndarray, semantics: Semantics, marked: np.ndarray | None = None
) -> Settled:
    """`times` are from `clock`. The pairs of `marked` rows count as disputed."""
    kinds, codes = semantics.kinds, interactions.kinds_in(semantics)
    dues = weights = None
    if interactions.kinds is not None or interactions.weights is not None:
        weights = interactions.weights_in(kinds, codes)
        if (returns := kinds.returning[codes]).any():
            dues = times + CLOCK_SKEW * (returns & _are_dates(times))
    table = _Table(
        interactions.rows,
        interactions.items,
        codes,
        times,
        dues,
        interactions.baskets,
        interactions.quantities,
        interactions.ratings,
        weights,
    )
    return Settled(*_core.settle(table, kinds.native, marked, not semantics.is_log))


class _Table(NamedTuple):
    rows: np.ndarray
    items: np.ndarray
    kinds: np.ndarray
    times: np.ndarray
    dues: np.ndarray | None
    baskets: np.ndarray | None
    quantities: np.ndarray | None
    ratings: np.ndarray | None
    weights: np.ndarray | None
