"""The order of a few concepts, with reduced labels."""

from dataclasses import dataclass

import numpy as np

from whyrec.errors import InputError
from whyrec.fca.algorithms import close_by_one
from whyrec.fca.concept import Concept
from whyrec.fca.listing import narrowing
from whyrec.fca.relation import Relation

MAX_DRAWN = 300


@dataclass(frozen=True)
class Lattice:
    concepts: list[Concept]  # Each comes before those below it.
    edges: list[tuple[int, int]]  # Each leads from a concept to a lower neighbor.
    attributes: list[tuple]  # A concept has those that no concept above it has.
    objects: list[tuple]  # A concept has those that no concept below it has.


def lattice_of(relation: Relation, min_size: tuple[int, int]) -> Lattice:
    if close_by_one.count(relation.incidence, min_size, limit=MAX_DRAWN + 1) > MAX_DRAWN:
        raise InputError(f"There are over {MAX_DRAWN} concepts, too many for a diagram. {narrowing()}.")
    found = sorted(
        close_by_one.intents(relation.incidence, min_size), key=lambda each: (-each[1], each[0].tolist())
    )
    numbers = [intent for intent, _ in found]
    intents = [frozenset(intent.tolist()) for intent in numbers]
    above = np.array([upper < lower for upper in intents for lower in intents], dtype=bool)
    above = above.reshape(len(intents), len(intents))
    direct = above & ~(above @ above)

    def own(sets: list[np.ndarray], neighbors: np.ndarray) -> list[np.ndarray]:
        return [
            np.setdiff1d(members, np.concatenate([members[:0], *(sets[at] for at in np.flatnonzero(near))]))
            for members, near in zip(sets, neighbors, strict=True)
        ]

    return Lattice(
        [Concept(relation, *each) for each in found],
        edges=[(upper, lower) for upper, lower in np.argwhere(direct).tolist()],
        attributes=list(map(relation.attributes.at, own(numbers, direct.T))),
        objects=list(map(relation.objects.at, own(list(map(relation.incidence.extent, numbers)), direct))),
    )
