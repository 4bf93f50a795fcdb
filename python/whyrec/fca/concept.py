"""A formal concept and its place in the lattice."""

from typing import Any

import numpy as np

from whyrec.errors import counted
from whyrec.fca.algorithms import close_by_one, neighbors, stability
from whyrec.fca.display import html_table, some
from whyrec.fca.listing import Listing
from whyrec.fca.relation import Relation


class Concept:
    """Objects and attributes, each set being all that the other has in common.

    Concepts come from a `Context` or a `Factorization`. One is `<=` another if its extent lies within
    the other's. `support` is the number of objects.
    """

    __slots__ = ("_intent", "_relation", "support")

    def __init__(self, relation: Relation, intent: np.ndarray, support: int) -> None:
        self._relation = relation
        self._intent = intent
        self.support = support

    @property
    def _extent(self) -> np.ndarray:
        return self._relation.incidence.extent(self._intent)

    @property
    def extent(self) -> tuple[Any, ...]:
        """The objects, in the context's order."""
        return self._relation.objects.at(self._extent)

    @property
    def intent(self) -> tuple[Any, ...]:
        """The attributes, in the context's order."""
        return self._relation.attributes.at(self._intent)

    def upper_neighbors(self) -> list["Concept"]:
        """Return the concepts directly above: the next more general ones."""
        found = neighbors.upper(self._relation.incidence, self._intent)
        return [Concept(self._relation, *each) for each in found]

    def lower_neighbors(self) -> list["Concept"]:
        """Return the concepts directly below: the next more special ones."""
        found = neighbors.lower(self._relation.incidence, self._intent)
        return [Concept(self._relation, *each) for each in found]

    @property
    def stability(self) -> float:
        """The share of the extent's subsets that have exactly the intent in common."""
        return stability.exact(self._relation.incidence, self._intent)

    @property
    def stability_bounds(self) -> tuple[float, float]:
        """The least and the most that `stability` can be. They are quick in a lattice of any size."""
        return stability.bounds(self._relation.incidence, self._intent, self.support)

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        slots = state[1]
        # A pickle from the first release holds the whole context.
        self._relation = slots["_context"].relation if "_context" in slots else slots["_relation"]
        self._intent, self.support = slots["_intent"], slots["support"]

    def _is_beside(self, other: object) -> bool:
        return isinstance(other, Concept) and self._relation.equals(other._relation)

    def __eq__(self, other: Any) -> bool:
        return self._is_beside(other) and np.array_equal(self._intent, other._intent)

    def __hash__(self) -> int:
        return hash(self._intent.tobytes())

    def __le__(self, other: "Concept") -> bool:
        if not self._is_beside(other):
            return NotImplemented
        return bool(np.isin(other._intent, self._intent).all())

    def __lt__(self, other: "Concept") -> bool:
        return self <= other and self.support < other.support

    def __repr__(self) -> str:
        return f"Concept({{{some(self.extent)}}}, {{{some(self.intent)}}})"

    def _repr_html_(self) -> str:
        title = f"Concept of {counted(self.support, 'object')} and {counted(len(self._intent), 'attribute')}"
        return html_table(title, [], [["extent", some(self.extent, 30)], ["intent", some(self.intent, 30)]])


def listed_concepts(relation: Relation, min_size: tuple[int, int]) -> Listing[Concept]:
    table = relation.incidence
    return Listing(
        (Concept(relation, *each) for each in close_by_one.intents(table, min_size)),
        "concepts",
        ("support", "intent", "extent"),
        order=lambda concept: (-concept.support, concept._intent.tolist()),
        count=lambda limit: close_by_one.count(table, min_size, limit),
        names=lambda concept: concept.support + len(concept._intent),
    )
