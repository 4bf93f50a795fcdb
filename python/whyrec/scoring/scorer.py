"""What a fit returns, and the named parts that its scores come apart into. It deals in row numbers, never in ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from whyrec.domain.histories import Histories

# For the candidate in this column, and these of its features: history by features.
FactAmounts = Callable[[int, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class ItemParts:
    """What each item of the history adds, and how much of that goes through each fact of the candidate."""

    kind: str  # of whatever the facts don't account for: "item", "learned" or "repeat"
    amounts: np.ndarray  # history by candidates
    through_facts: FactAmounts | None = None
    name: str | None = None

    def scaled(self, factors: np.ndarray) -> "ItemParts":
        facts = self.through_facts
        scaled = facts and (lambda column, features: factors[column] * facts(column, features))
        return replace(self, amounts=factors * self.amounts, through_facts=scaled)


class Intent(NamedTuple):
    """The items of a formal concept."""

    items: np.ndarray
    others: Callable[[np.ndarray], int]  # how many people but the user have all of these items


class Trait(NamedTuple):
    """A value of the column that its part is named after."""

    value: str
    people: int  # who have it
    is_allowed: bool  # whether the owner lets reasons name its column, however personal
    choosers: np.ndarray  # by candidate: those of them who chose it
    lifts: np.ndarray  # by candidate: how many times as often as others they did


class GroupParts(NamedTuple):
    """What does not come from one item of the history."""

    kind: str  # "popularity", "neighbors", "concept", "learned", or "fact" for a muted or boosted one
    amounts: np.ndarray  # groups by candidates
    name: str | None = None
    concepts: Sequence[Intent] = ()  # one per group
    people: np.ndarray | None = None  # by candidate: the neighbors who liked it
    features: np.ndarray | None = None  # by candidate: the steered fact that it has
    trait: Trait | None = None  # of the kinds "attribute" and "context"

    def scaled(self, factors: np.ndarray) -> "GroupParts":
        return self._replace(amounts=factors * self.amounts)


class Parts(NamedTuple):
    """All that adds up to one history's scores for a few candidates."""

    amounts: np.ndarray  # history by candidates
    groups: list[GroupParts]
    itemized: Callable[[], list[ItemParts]]  # `amounts` in detail, which most requests don't need

    @classmethod
    def of(cls, history: Histories, items: np.ndarray, *parts: ItemParts | GroupParts) -> "Parts":
        by_item = [part for part in parts if isinstance(part, ItemParts)]
        amounts = sum((part.amounts for part in by_item), np.zeros((len(history.items), len(items))))
        return cls(amounts, [part for part in parts if isinstance(part, GroupParts)], lambda: by_item)


class Scorer(Protocol):
    """It never changes, so any number of threads may ask it."""

    @property
    def width(self) -> int:
        """The items that it scores are those below this number."""

    def scores(self, histories: Histories) -> np.ndarray:
        """A new float64 array of histories by items."""

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        """What adds up to one history's scores for these items."""
