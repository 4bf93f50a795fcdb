"""What one person's events with one item amount to: for the lists that showed it, and for an experiment.

Both depend on the set of those events alone, and not on the order in which they were sent.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from whyrec.data.database.records import Credit, Entry, Outcome, Shelf
from whyrec.domain.kinds import Kinds
from whyrec.shop.shown import DAY

_BEHIND = 3  # seconds by which a sender's clock may be behind the server's


class Role(IntEnum):
    """The roles of events. At one moment they take effect in this order."""

    CLICK = 1
    PURCHASE = 2
    RETURN = 3


class Step(NamedTuple):
    moment: float
    role: Role
    entry: Entry


class Sale(NamedTuple):
    step: Step
    units: float  # These units were not returned.

    @property
    def revenue(self) -> float:
        return self.units * (self.step.entry.price or 0.0)


@dataclass(frozen=True)
class Accounting:
    """How events are read."""

    kinds: Kinds
    goal: str  # This kind of event counts as a purchase.
    window: float  # A purchase is credited to a click for this many seconds.

    def role(self, event: str | None, rating: float | None, list_id: str | None = None) -> Role | None:
        """Any sign of interest that names a list is a click on it."""
        name = event or (self.goal if rating is None else "rate")
        if name == self.goal:
            return Role.PURCHASE
        kind = self.kinds[self.kinds.code(name)]
        if self.goal in kind.undoes:
            return Role.RETURN
        return Role.CLICK if name == "click" or (list_id and kind.weight > 0) else None

    def steps(self, entries: Iterable[Entry]) -> list[Step]:
        """Return the events that play a part, in the order of time."""
        steps = []
        for entry in entries:
            if (role := self.role(entry.event, entry.rating, entry.list)) and entry.quantity != 0:
                moment = entry.timestamp if role is Role.CLICK else _at_latest(entry.timestamp)
                steps.append(Step(moment, role, entry))
        return sorted(steps, key=_order)


def _order(step: Step) -> tuple[object, ...]:
    entry = step.entry
    return step.moment, step.role, entry.list or "", entry.basket or "", entry.price or 0, entry.quantity or 1


def _at_latest(timestamp: float) -> float:
    """Return the end of a time that was cut short to a whole day or a whole second."""
    if timestamp % DAY == 0:
        return timestamp + DAY - 0.001
    return timestamp + 0.999 * (timestamp == math.floor(timestamp))


def _no_later_than(entry: Entry) -> float:
    """Return the latest that an event may have happened by the server's clock, by which lists are stamped."""
    arrival = entry.position / 1e6
    return max(entry.timestamp, min(arrival, max(_at_latest(entry.timestamp), entry.timestamp + _BEHIND)))


def sales(steps: Iterable[Step]) -> list[Sale]:
    """Return each purchase, less what was returned. A line that was sent again without an id counts once."""
    sold: list[Sale] = []
    standing: list[int] = []  # the places of those that have units left, the latest last
    lines = set()
    for step in steps:
        entry = step.entry
        units = abs(entry.quantity or 1.0)
        line = entry.id or (step.role, entry.basket or entry.timestamp, units)
        if step.role is Role.CLICK or line in lines:
            continue
        lines.add(line)
        if step.role is Role.PURCHASE:
            standing.append(len(sold))
            sold.append(Sale(step, units))
            continue
        named = [
            place for place in standing if entry.basket and sold[place].step.entry.basket == entry.basket
        ]
        for place in reversed(named or standing):
            taken = min(units, sold[place].units)
            sold[place], units = (
                sold[place]._replace(units=round(sold[place].units - taken, 9)),
                units - taken,
            )
            if units <= 0:
                break
        standing = [place for place in standing if sold[place].units > 0]
    return sold


def credits(steps: list[Step], shelves: Mapping[str, Shelf], window: float) -> dict[int, Credit]:
    """Return what each event earns, by its position.

    Args:
        shelves: Where the item stood, in each list that is known to have shown it.
    """
    earned: dict[int, Credit] = {}
    clicked: set[str] = set()
    click_times: list[float] = []
    click_shelves: list[Shelf] = []
    for moment, role, entry in steps:
        if role is Role.CLICK and entry.list is not None and entry.list in shelves:
            earned[entry.position] = Credit(shelves[entry.list], int(entry.list not in clicked), 0, 0.0)
            clicked.add(entry.list)
            click_times.append(moment)
            click_shelves.append(shelves[entry.list])
    for sale in sales(steps):
        entry = sale.step.entry
        shelf, last = shelves.get(entry.list or ""), bisect_right(click_times, _no_later_than(entry)) - 1
        if shelf is None and last >= 0 and entry.timestamp - click_times[last] <= window:
            shelf = click_shelves[last]
        if shelf:
            earned[entry.position] = Credit(shelf, 0, int(sale.units > 0), sale.revenue)
    return earned


def outcome(steps: list[Step], since: float) -> Outcome:
    """Sum all that they did from `since` on, whether or not a list led to it, and what they had bought until then."""
    earlier = [step for step in steps if _no_later_than(step.entry) < since]
    later = [step for step in steps if _no_later_than(step.entry) >= since]
    clicks = {step.entry.list or step.moment for step in later if step.role is Role.CLICK}
    after = [sale for sale in sales(steps) if sale.units > 0 and _no_later_than(sale.step.entry) >= since]
    # A later return may be the variant's doing, so it must not change the past.
    before = [sale for sale in sales(earlier) if sale.units > 0]
    revenue, revenue_before = (sum((sale.revenue for sale in each), 0.0) for each in (after, before))
    return Outcome(len(clicks), len(after), revenue, len(before), revenue_before)
