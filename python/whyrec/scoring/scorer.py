"""What a fit returns, and the named parts that its scores come apart into. It deals in row numbers, never in ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from whyrec.domain.histories import Histories

# It takes a candidate's column and some of its features, and gives the history by those features.
FactAmounts = Callable[[int, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class ItemParts:
    """What each item of the history adds, and how much of that goes through each fact of the candidate."""

    kind: str  # Whatever the facts don't account for is of this kind: "item", "learned" or "repeat".
    amounts: np.ndarray  # It has a row for each item of the history and a column for each candidate.
    through_facts: FactAmounts | None = None
    name: str | None = None

    def scaled(self, factors: np.ndarray) -> "ItemParts":
        facts = self.through_facts
        scaled = facts and (lambda column, features: factors[column] * facts(column, features))
        return replace(self, amounts=factors * self.amounts, through_facts=scaled)


class Intent(NamedTuple):
    """The items of a formal concept."""

    items: np.ndarray
    others: Callable[[np.ndarray], int]  # It counts the people but the user who have all of these items.


class Trait(NamedTuple):
    """A value of the column that its part is named after."""

    value: str
    people: int  # This many people have it.
    is_allowed: bool  # The owner lets reasons name its column, however personal.
    choosers: np.ndarray  # This many of them chose each candidate.
    lifts: np.ndarray  # They chose each candidate this many times as often as others did.


class GroupParts(NamedTuple):
    """What does not come from one item of the history."""

    kind: str  # It is "popularity", "neighbors", "concept", "learned", or "fact" for a muted or boosted one.
    amounts: np.ndarray  # It has a row for each group and a column for each candidate.
    name: str | None = None
    concepts: Sequence[Intent] = ()  # Each group has one.
    people: np.ndarray | None = None  # This many neighbors liked each candidate.
    features: np.ndarray | None = None  # Each candidate has this muted or boosted fact.
    trait: Trait | None = None  # The kinds "attribute" and "context" have one.

    def scaled(self, factors: np.ndarray) -> "GroupParts":
        return self._replace(amounts=factors * self.amounts)


class Parts(NamedTuple):
    """All that adds up to one history's scores for a few candidates."""

    amounts: np.ndarray  # It has a row for each item of the history and a column for each candidate.
    groups: list[GroupParts]
    itemized: Callable[[], list[ItemParts]]  # It gives `amounts` in detail, which most requests don't need.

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
        """Return a new float64 array of histories by items."""

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        """Return what adds up to one history's scores for these items."""
