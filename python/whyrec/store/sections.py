"""The sections of a model file that every model has. Each field is named here, whatever its attribute is called."""

from typing import Any

import numpy as np

from whyrec.domain.calendar import Calendar
from whyrec.domain.catalog import Catalog
from whyrec.domain.events import KINDS, Events
from whyrec.domain.facts import Facts
from whyrec.domain.histories import Histories, People
from whyrec.domain.ids import Ids
from whyrec.explain.evidence import Evidence
from whyrec.kernels import csr
from whyrec.store.schema import Sizes, check_offsets, check_text, decode, encode, ensure

Tree = dict[str, Any]

_CATALOG = {
    "titles": "text items?",
    "counts": "i8<limit rated",
    "like_from": "number?",
    "fees": "i8<items fees?",
    "ordered": "number?",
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
_HISTORIES = {"offsets": "i8 offsets", "items": "i4<items rows", "ratings": "raw rows?", "times": "raw rows?"}
_EVENTS = {
    "offsets": "i8 ends",
    "times": "raw events",
    "weights": "f8 events",
    "baskets": "i8 events",
    "quantities": "f8 events",
    "kinds": "i1<kinds events",
}
_EVIDENCE = {
    "lift": "f8 known",
    "fans": "f8 rated",
    "together": "sparse rated rated",
    "people": "f4 pairs",
    "association": "sparse rated rated?",
}


def _tree(source: object, forms: dict[str, str], **instead: Any) -> Tree:
    return encode(
        {name: instead[name] if name in instead else getattr(source, name) for name in forms}, forms
    )


def sizes_of(catalog: Catalog) -> Sizes:
    return {"items": len(catalog), "rated": catalog.rated, "features": len(catalog.facts), "two": 2}


def _ids_tree(ids: Ids) -> dict[str, Any]:
    """Numbers and text keep their type. Any other id is saved as its text."""
    dtype = getattr(ids.values.dtype, "numpy_dtype", ids.values.dtype)
    plain = [v.item() if isinstance(v, np.number) else v for v in ids.plain]
    kept = [
        v if type(v) is int or (type(v) is float and np.isfinite(v)) else key
        for v, key in zip(plain, ids.keys, strict=True)
    ]
    return {"values": kept, "dtype": dtype.name if dtype.kind in "iuf" else None}


def _ids_from(tree: dict[str, Any]) -> Ids:
    values, dtype = tree["values"], tree["dtype"]
    ensure(
        type(values) is list and set(map(type, values)) <= {str, int, float}, "ids are not text or numbers"
    )
    ensure(
        dtype is None or (type(dtype) is str and dtype.isalnum() and np.dtype(dtype).kind in "iuf"),
        "ids have no type",
    )
    check_text(map(str, values))
    return Ids(values if dtype is None else np.array(values, dtype))


def _facts_tree(facts: Facts) -> Tree:
    tree = _tree(facts, _FACTS, private=list(facts.private), found_lines=int(facts.found_lines))
    return tree | {"measures": facts.measures}


def _facts_from(tree: Tree, sizes: Sizes) -> Facts:
    measures = tree.get("measures", {})
    given = {name: each for name, each in decode(tree, _FACTS, sizes).items() if each is not None}
    given |= {"private": tuple(given.get("private", ())), "found_lines": bool(given.get("found_lines"))}
    return Facts(**given, measures=decode(measures, dict.fromkeys(measures, "raw items"), sizes))


def written(catalog: Catalog, known: People | None, evidence: Evidence) -> Tree:
    events = known and known.histories.events
    people = known and {"ids": _ids_tree(known.users), **_tree(known.histories, _HISTORIES)}
    return {
        "catalog": {
            "items": _ids_tree(catalog.items),
            **_tree(catalog, _CATALOG, ordered=int(catalog.ordered)),
        },
        "calendar": catalog.calendar and _tree(catalog.calendar, _CALENDAR),
        "facts": _facts_tree(catalog.facts),
        "users": people,
        "events": events and _tree(events, _EVENTS),
        "evidence": _tree(evidence, _EVIDENCE, people=evidence.people.data),
    }


def read_catalog(tree: Tree) -> Catalog:
    items = _ids_from(tree["catalog"]["items"])
    sizes = {"items": len(items), "limit": 2**48}
    facts = _facts_from(tree["facts"], sizes)
    own: Tree = {
        name: each for name, each in decode(tree["catalog"], _CATALOG, sizes).items() if each is not None
    }
    ensure(0 < sizes["rated"] <= len(items), "its catalog has the wrong size")
    calendar = tree.get("calendar") and Calendar(**decode(tree["calendar"], _CALENDAR, sizes))
    ensure(
        not calendar or (calendar.kind in range(len(KINDS)) and calendar.gap > 0),
        "its calendar is impossible",
    )
    ensure(not calendar or type(calendar.kind) is int, "its calendar is impossible")
    own = {"titles": None, "like_from": None} | own
    return Catalog(items, facts=facts, calendar=calendar or None, **own)


def read_people(tree: Tree, catalog: Catalog) -> People | None:
    if tree["users"] is None:
        return None
    users, events = _ids_from(tree["users"]["ids"]), None
    arrays = decode(tree["users"], _HISTORIES, {"items": len(catalog), "offsets": len(users) + 1})
    check_offsets(arrays["offsets"], arrays["items"])
    if catalog.calendar:
        events = Events(
            **decode(tree["events"], _EVENTS, {"ends": len(arrays["items"]) + 1, "kinds": len(KINDS)})
        )
        whole = (
            events.offsets[0] == 0 and events.offsets[-1] == len(events.times) and (events.counts > 0).all()
        )
        ensure(whole and arrays["times"] is not None, "its events are out of bounds")
    return People.of(users, Histories(width=len(catalog), events=events, **arrays))


def read_evidence(tree: Tree, catalog: Catalog) -> Evidence | None:
    """None for a file of format 1."""
    if "evidence" not in tree:
        return None
    found = decode(tree["evidence"], _EVIDENCE, sizes_of(catalog))
    pairs = found["together"]
    ensure(
        len(found["people"]) == pairs.nnz and len(found["lift"]) <= len(catalog.facts),
        "its evidence is amiss",
    )
    return Evidence(**found | {"people": csr(found["people"], pairs.indices, pairs.indptr, catalog.rated)})
