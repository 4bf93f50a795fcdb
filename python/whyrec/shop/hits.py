"""The running hit rate: whether the model would have foreseen what people go on to buy.

For each order, the buyer's list is made from what they had done before that visit. Items that they had by then don't
count. An item that the model lacks is a miss, so a model that has grown stale shows it.
"""

from collections.abc import Collection
from typing import NamedTuple

from whyrec.domain.request import UserBatch
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.query import Query

LENGTH = 10
VISIT = 3600  # seconds before an order, whose events would give it away


class Order(NamedTuple):
    user: str
    time: float
    items: frozenset[str]


def hits(fitted: Fitted, before: UserBatch, bought: Collection[str]) -> tuple[int, int, int]:
    """How many of the items were new to the buyer; and of those, how many their list had, and the bestsellers had."""
    keys = fitted.catalog.items.keys
    had = {keys[number] for number in before.histories.items.tolist()}
    new = set(bought) - had
    own, popular = (
        {keys[number] for number in fitted.rank(query).lists.indices.tolist()}
        for query in (Query(history=before, n=LENGTH), Query(history=[], n=LENGTH, deny=list(had)))
    )
    return len(new), len(new & own), len(new & popular)
