"""The sections of a model file that every model has. Each field is named here, whatever its attribute is called."""

import numpy as np

from whyrec.domain.calendar import Calendar
from whyrec.domain.catalog import Catalog
from whyrec.domain.facts import Facts
from whyrec.domain.people import People
from whyrec.domain.vectors import ItemVectors
from whyrec.explain.evidence import Evidence
from whyrec.kernels import csr
from whyrec.store import people
from whyrec.store.schema import Sizes, Tree, decode, ensure, fields_of, ids_from, ids_tree

_CATALOG = {
    "titles": "text items?",
    "counts": "i8<limit rated",
    "like_from": "number?",
    "fees": "i8<items fees?",
    "ordered": "number?",
    "one_per_title": "number?",
    "top_rating": "number?",
    "noun": "word?",
    "verb": "word?",
}
_CALENDAR = {
    "gap": "number",
    "kind": "number",
    "now": "number?",
    "selling": "f8 rated?",
    "recent": "f8 rated?",
}
_FACTS = {
    "holds": "sparse items features",
    "predicates": "text features",
    "objects": "text features",
    "predicate_labels": "text features",
    "object_labels": "text features",
    "people": "i8<limit features",
    "private": "text private?",
    "family": "word?",
    "found_lines": "number?",
    "lone": "i8<features lone?",
}
_VECTORS = {
    "units": "f4 items dimensions",
    "center": "f4 dimensions",
    "are_telling": "number",
    "verdict": "word",
}
_EVIDENCE = {
    "lift": "f8 known",
    "fans": "f8 rated",
    "links": "sparse rated rated?",
    "by_order": "number?",
    "association": "sparse rated rated?",
    "company": "sparse rated rated?",
    "together": "sparse rated rated?",
}


def sizes_of(catalog: Catalog) -> Sizes:
    sizes = {"items": len(catalog), "rated": catalog.rated, "features": len(catalog.facts), "two": 2}
    return sizes | ({"dimensions": len(catalog.vectors.center)} if catalog.vectors else {})


def _vectors_tree(vectors: ItemVectors) -> Tree:
    return fields_of(vectors, _VECTORS, are_telling=int(vectors.are_telling)) | {
        "items": ids_tree(vectors.items)
    }


def _vectors_from(tree: Tree | None) -> ItemVectors | None:
    if tree is None:
        return None
    items = ids_from(tree["items"])
    own = decode(tree, _VECTORS, {"items": len(items)})
    ensure(own["units"].size and np.abs(own["units"]).max() <= 1.001, "its vectors are amiss")
    return ItemVectors(items, own["units"], own["center"], bool(own["are_telling"]), own["verdict"])


def _facts_tree(facts: Facts) -> Tree:
    tree = fields_of(facts, _FACTS, private=list(facts.private), found_lines=int(facts.found_lines))
    return tree | {"measures": facts.measures}


def _facts_from(tree: Tree, sizes: Sizes) -> Facts:
    measures = tree.get("measures", {})
    given = {name: each for name, each in decode(tree, _FACTS, sizes).items() if each is not None}
    given |= {"private": tuple(given.get("private", ())), "found_lines": bool(given.get("found_lines"))}
    return Facts(**given, measures=decode(measures, dict.fromkeys(measures, "raw items"), sizes))


def written(catalog: Catalog, known: People | None, evidence: Evidence) -> Tree:
    return {
        "catalog": {
            "items": ids_tree(catalog.items),
            **fields_of(
                catalog, _CATALOG, ordered=int(catalog.ordered), one_per_title=int(catalog.one_per_title)
            ),
        },
        "calendar": catalog.calendar and fields_of(catalog.calendar, _CALENDAR),
        "facts": _facts_tree(catalog.facts),
        **({"vectors": _vectors_tree(catalog.vectors)} if catalog.vectors else {}),
        **people.written(catalog.kinds, known),
        "evidence": fields_of(evidence, _EVIDENCE, by_order=int(evidence.by_order)),
    }


def read_catalog(tree: Tree) -> Catalog:
    items = ids_from(tree["catalog"]["items"])
    sizes = {"items": len(items), "limit": 2**48}
    facts = _facts_from(tree["facts"], sizes)
    own: Tree = {
        name: each for name, each in decode(tree["catalog"], _CATALOG, sizes).items() if each is not None
    }
    ensure(0 < sizes["rated"] <= len(items), "its catalog has the wrong size")
    kinds = people.read_kinds(tree)
    calendar = tree.get("calendar") and Calendar(**decode(tree["calendar"], _CALENDAR, sizes))
    ensure(
        not calendar or (calendar.kind in range(len(kinds)) and calendar.gap > 0),
        "its calendar is impossible",
    )
    ensure(not calendar or type(calendar.kind) is int, "its calendar is impossible")
    timed = tree["users"] is not None and tree["users"].get("times") is not None
    own = {"titles": None, "like_from": None, "one_per_title": False} | own
    own["vectors"] = _vectors_from(tree.get("vectors"))
    return Catalog(items, facts=facts, calendar=calendar or None, kinds=kinds, timed=timed, **own)


def read_evidence(tree: Tree, catalog: Catalog) -> Evidence | None:
    """Read the evidence for reasons. A file of format 1 has none."""
    if "evidence" not in tree:
        return None
    found = decode(tree["evidence"], _EVIDENCE, sizes_of(catalog))
    ensure(len(found["lift"]) <= len(catalog.facts), "its evidence is amiss")
    ensure(found["association" if found["together"] is None else "together"] is not None, "it lacks evidence")
    ensure((found["company"] is None) != (found["together"] is None), "its evidence is amiss")
    if found["links"] is not None:
        found["by_order"] = bool(found["by_order"])
        return Evidence(**found)
    together = found["together"]  # This is format 2.
    counts = decode(tree["evidence"], {"people": "f4 pairs"}, {"pairs": together.nnz})["people"]
    pairs = together, csr(counts, together.indices, together.indptr, catalog.rated)
    users = len(tree["users"]["ids"]["values"]) if tree["users"] else 0
    return Evidence.of_earlier_file(catalog, found["lift"], found["fans"], pairs, users, found["association"])
