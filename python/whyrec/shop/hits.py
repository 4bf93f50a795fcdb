"""The running hit rate: whether the model would have foreseen what people go on to buy.

For each order, the buyer's list is made from what they had done before that visit. Items that they had by then don't
count. An item that the model lacks is a miss, so a model that has grown stale shows it.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from whyrec.data.database import records, totals
from whyrec.data.database.event_store import Event, Store
from whyrec.data.database.schema import HITS
from whyrec.domain.request import UserBatch
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.query import Query
from whyrec.shop.attribution import Accounting, Role
from whyrec.shop.shown import DAY

_LENGTH = 10
_VISIT = 3600  # Events within this many seconds before an order would give it away.
_DAYS = 7  # The rate is taken over this many days.
_AT_ONCE = 10  # This many orders are checked in one turn.
_WAITING = 40  # Beyond this many waiting orders, the oldest are left out.
_REREAD = 10  # Other workers' checks are taken in after this many seconds.

# It gives the model, and a person without their events from a moment on.
Recall = Callable[[str, float], tuple[Fitted, UserBatch]]


class _Order(NamedTuple):
    user: str
    time: float
    items: frozenset[str]


class HitRate:
    def __init__(self, store: Store, recall: Recall):
        self._store, self._recall, self._due = store, recall, 0.0
        self._orders: deque[_Order] = deque(maxlen=_WAITING)
        # It has the model's rate, the bestsellers', and the number of purchases.
        self.latest: dict[str, Any] | None = None

    def note(self, events: Sequence[Event], accounting: Accounting) -> None:
        """The purchases among new events wait to be checked, unless they are old."""
        oldest = time.time() - DAY
        bought: defaultdict[str, list[Event]] = defaultdict(list)
        for each in events:
            if (
                each.user
                and each.timestamp > oldest
                and accounting.role(each.event, each.rating) is Role.PURCHASE
            ):
                bought[each.user].append(each)
        for user, own in bought.items():
            first = min(each.timestamp for each in own)
            self._orders.append(_Order(user, first, frozenset(each.item for each in own)))

    def check(self) -> None:
        """Check a few of the orders that wait. It may raise StoreError."""
        counts: dict[tuple[int], list[int]] = {}
        for order in self._next_orders():
            found = _hits(*self._recall(order.user, order.time - _VISIT), order.items)
            day = (int(order.time // DAY),)
            counts[day] = [a + b for a, b in zip(counts.get(day, (0, 0, 0)), found, strict=True)]
        if counts:
            with records.opened(self._store) as book:
                book.add(HITS, counts)
        if counts or time.monotonic() > self._due:
            self._due, self.latest = time.monotonic() + _REREAD, self._read()

    def _next_orders(self) -> list[_Order]:
        orders: list[_Order] = []
        with suppress(IndexError):
            while len(orders) < _AT_ONCE:
                orders.append(self._orders.popleft())
        return orders

    def _read(self) -> dict[str, Any] | None:
        days = totals.hits(self._store, int(time.time() // DAY) - _DAYS + 1)
        purchases, hits, popular = (
            sum(day[name] for day in days) for name in ("purchases", "hits", "popular_hits")
        )
        if not purchases:
            return None
        return {"model": hits / purchases, "bestsellers": popular / purchases, "purchases": purchases}


def _hits(fitted: Fitted, before: UserBatch, bought: Collection[str]) -> tuple[int, int, int]:
    """Count the items that were new to the buyer, and those of them that their list and the bestsellers had."""
    keys = fitted.catalog.items.keys
    had = {keys[number] for number in before.histories.items.tolist()}
    new = set(bought) - had
    own, popular = (
        {keys[number] for number in fitted.rank(query).lists.indices.tolist()}
        for query in (Query(history=before, n=_LENGTH), Query(history=[], n=_LENGTH, deny=list(had)))
    )
    return len(new), len(new & own), len(new & popular)
