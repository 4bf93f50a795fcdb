"""Attributes and context in a model file."""

import numpy as np

from whyrec.domain.traits import Attributes, TraitKind, Traits
from whyrec.models.fitting.traits.stage import FittedTraits
from whyrec.scoring.lifts import LENGTHS, Lifts
from whyrec.store.schema import Tree, check_offsets, decode, ensure, fields_of, ids_from, ids_tree

_TRAITS = {
    "names": "text names",
    "columns": "i8<names traits",
    "values": "text traits",
    "people": "i8<limit traits",
}
_LIFTS = {
    "counts": "sparse traits rated",
    "shares": "f4 names rated",
    "shrinkage": "number",
    "weights": "f8 names",
    "strengths": "f8 lengths",
    "likes": "f8 rated?",
    "report": "text lines",
}
_HOLDS = {"offsets": "i8 rows", "traits": "i4<traits cells"}


def written(traits: FittedTraits, people: bool) -> Tree:
    """Without `people`, nothing tells who has which attribute."""
    tree = {"by_attributes": _lifts_tree(traits.by_attributes), "by_context": _lifts_tree(traits.by_context)}
    if people and (table := traits.attributes):
        tree["attributes"] = {
            "users": ids_tree(table.users),
            "offsets": table.holds[0],
            "traits": table.holds[1],
        }
    return {name: each for name, each in tree.items() if each}


def _lifts_tree(lifts: Lifts | None) -> Tree | None:
    return None if lifts is None else fields_of(lifts.traits, _TRAITS) | fields_of(lifts, _LIFTS)


def read(tree: Tree, rated: int) -> FittedTraits:
    by_attributes, table = _lifts_from(tree.get("by_attributes"), "attribute", rated), None
    if by_attributes and (own := tree.get("attributes")):
        users = ids_from(own["users"])
        holds = decode(own, _HOLDS, {"rows": len(users) + 1, "traits": len(by_attributes.traits)})
        check_offsets(holds["offsets"], holds["traits"])
        table = Attributes(users, by_attributes.traits, (holds["offsets"], holds["traits"]))
    return FittedTraits(table, by_attributes, _lifts_from(tree.get("by_context"), "context", rated))


def _lifts_from(tree: Tree | None, kind: TraitKind, rated: int) -> Lifts | None:
    if tree is None:
        return None
    sizes = {"rated": rated, "lengths": len(LENGTHS), "limit": 2**48}
    lifts = Lifts(kind, Traits(**decode(tree, _TRAITS, sizes)), **decode(tree, _LIFTS, sizes))
    amounts = lifts.counts.data, lifts.shares, lifts.weights, lifts.strengths
    is_bounded = all(np.all((each >= 0) & (each < 2**31)) for each in amounts) and np.all(lifts.shares <= 1)
    ensure(is_bounded and lifts.shrinkage >= 1, f"its lifts by {kind} are amiss")
    return lifts
