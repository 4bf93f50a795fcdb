"""How time runs in a log of events, and what sells now. Each person counts once, so no account can set it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.domain.events import LISTED, changes
from whyrec.domain.histories import Baskets, Histories
from whyrec.domain.interactions import are_dated, main_kind

DAY = 86_400.0
RECENT_DAYS = 30

_HALF_LIFE = 10 * DAY
_QUIET = 0.1  # Trade has ended where under this share of the usual number of people are active.


def sales(histories: Histories, now: float, half_life: float) -> np.ndarray:
    """Count each item's people. Each counts less as their latest time with it ages."""
    assert histories.times is not None and histories.events is not None
    ages = np.maximum(now - histories.times, 0)
    return histories.item_sums(histories.events.strongest * np.exp2(-ages / half_life))


def _usual_gap(baskets: Baskets, dated: bool) -> float:
    """Return the median, over people, of each one's median time between baskets."""
    gaps, owners = np.diff(baskets.times), baskets.owners[1:]
    # An order that was sent in two parts within an hour is no new visit.
    visits = (owners == baskets.owners[:-1]) & (gaps > (DAY / 24 if dated else 0))
    if not visits.any():
        return RECENT_DAYS * DAY if dated else 1.0
    return float(pd.Series(gaps[visits]).groupby(owners[visits]).median().median())


def _end_of_trade(baskets: Baskets) -> float:
    """Return the latest time of all but a few strays. One mistyped year would make everything else ancient."""
    real = baskets.times < LISTED
    owners, times = baskets.owners[real], baskets.times[real]
    # A person is active from a basket until a half-life passes without another.
    first_of_owner = changes(owners)
    starts = first_of_owner | (np.diff(times, prepend=-np.inf) > _HALF_LIFE)
    ends = np.roll(starts, -1)
    farewells = np.sort(times[np.roll(first_of_owner, -1)])
    active = np.sort(times[starts]).searchsorted(farewells, "right")
    active -= np.sort(times[ends] + _HALF_LIFE).searchsorted(farewells)
    last = slice(-max(5, len(farewells) // 50), None)
    trading = farewells[last][active[last] > _QUIET * np.median(active)]
    return float(trading[-1] if len(trading) else farewells[-1])


@dataclass(frozen=True, eq=False)
class Calendar:
    gap: float  # This much time usually passes from one person's basket to their next.
    kind: int  # This is the main kind of event, such as purchases.
    # These are None where times give only each person's own order.
    now: float | None = None
    selling: np.ndarray | None = None
    # For each item, it counts the people with an event of the main kind in the last 30 days.
    recent: np.ndarray | None = None

    @property
    def step(self) -> float:
        """The time between the items of a plain list."""
        return self.gap if self.now is None else DAY

    @classmethod
    def of(cls, histories: Histories) -> "Calendar":
        events, baskets = histories.events, histories.baskets
        assert events is not None
        dated = are_dated(baskets.owners, np.where(baskets.times < LISTED, baskets.times, np.nan))
        gap = _usual_gap(baskets, dated)
        kind = main_kind(histories.rows[events.entries], events.kinds, events.weights)
        if not dated:
            return cls(gap, kind)
        now = _end_of_trade(baskets)
        return cls(gap, kind, now, *cls.tally(histories, now, kind))

    @staticmethod
    def tally(histories: Histories, now: float, kind: int) -> np.ndarray:
        """Count `selling` and `recent`, which add up over users."""
        events = histories.events
        assert events is not None
        lately = (events.kinds == kind) & (events.times > now - RECENT_DAYS * DAY)
        people = np.bincount(events.entries[lately], minlength=len(histories.items)) > 0
        return np.stack([sales(histories, now, _HALF_LIFE), histories.item_sums(people)])
