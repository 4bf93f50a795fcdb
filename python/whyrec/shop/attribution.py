"""What one person's events with one item amount to: for the lists that showed it, and for an experiment.

Both depend on the set of those events alone, and not on the order in which they were sent.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from whyrec.data.database.records import Credit, Entry, Outcome, Shelf
from whyrec.domain.kinds import Kinds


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
    """A time in whole seconds was cut short, and may follow a click or a list within that second."""
    return timestamp + 0.999 * (timestamp == math.floor(timestamp))


def sales(steps: Iterable[Step]) -> list[Sale]:
    """Return each purchase, less what was returned. A line of an order that was sent again counts once."""
    sold: list[Sale] = []
    standing: list[int] = []  # These are the places of the sales that have units left, the latest last.
    lines = set()
    for step in steps:
        entry = step.entry
        units = abs(entry.quantity or 1.0)
        line = (step.role, entry.basket or entry.id or entry.timestamp, units, entry.price)
        if step.role is Role.CLICK or line in lines:
            continue
        lines.add(line)
        if step.role is Role.PURCHASE:
            standing.append(len(sold))
            sold.append(Sale(step, units))
            continue
        while units > 0 and standing:
            sale = sold[standing[-1]]
            left = round(sale.units - units, 9)
            sold[standing[-1]], units = sale._replace(units=max(left, 0.0)), -left
            if left <= 0:
                standing.pop()
    return sold


def credits(steps: list[Step], shelves: Mapping[str, Shelf], window: float) -> dict[int, Credit]:
    """Return what each event earns, by its position.

    Args:
        shelves: Where the item stood, in each list that is known to have shown it.
    """
    earned: dict[int, Credit] = {}
    sold = {sale.step.entry.position: sale for sale in sales(steps)}
    clicked: set[str | None] = set()
    last_click: tuple[float, Shelf] | None = None
    for moment, role, entry in steps:
        shelf = shelves.get(entry.list or "")
        if role is Role.CLICK and shelf:
            last_click = moment, shelf
            earned[entry.position] = Credit(shelf, int(entry.list not in clicked), 0, 0.0)
            clicked.add(entry.list)
        elif sale := sold.get(entry.position):
            if shelf is None and last_click and moment - last_click[0] < window + 1:
                shelf = last_click[1]
            if shelf:
                earned[entry.position] = Credit(shelf, 0, int(sale.units > 0), sale.revenue)
    return earned


def outcome(steps: list[Step], since: float) -> Outcome:
    """Return all that they did from `since` on, whether or not a list led to it, and what they had bought until
    then.
    """
    later = [step for step in steps if _at_latest(step.entry.timestamp) >= since]
    clicks = {step.entry.list or step.moment for step in later if step.role is Role.CLICK}
    after = [sale for sale in sales(later) if sale.units > 0]
    # A later return may be the variant's doing, so it must not change the past.
    before = [sale for sale in sales(step for step in steps if step.moment < since) if sale.units > 0]
    revenue, revenue_before = (sum((sale.revenue for sale in each), 0.0) for each in (after, before))
    return Outcome(len(clicks), len(after), revenue, len(before), revenue_before)
