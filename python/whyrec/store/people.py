"""The sections of a model file that hold the users, what they did, and the table of kinds."""

from dataclasses import asdict, replace

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.events import Events
from whyrec.domain.histories import Histories
from whyrec.domain.interactions import UNNAMED, Activity, Interactions
from whyrec.domain.kinds import DEFAULT_KINDS, MOST_KINDS, Kind, Kinds
from whyrec.domain.people import People
from whyrec.store.schema import Sizes, Tree, check_offsets, decode, ensure, fields_of, ids_from, ids_tree

_HISTORIES = {"offsets": "i8 offsets", "items": "i4<items rows", "ratings": "raw rows?", "times": "raw rows?"}
_EVENTS = {
    "offsets": "i8 ends",
    "times": "raw events",
    "weights": "f8 events",
    "baskets": "i8 events",
    "quantities": "f8 events",
    "kinds": "i1<kinds events",
}
_INTERACTIONS = {
    "rows": "i4<users reports",
    "items": "i4<items reports",
    "kinds": "i1 reports?",
    "times": "raw reports?",
    "places": "f8 reports?",
    "baskets": "i8 reports?",
    "quantities": "f8 reports?",
    "ratings": "raw reports?",
    "weights": "raw reports?",
}
_KIND = {"name": "word", "weight": "number", "undoes": "text undone", "verb": "word"}
_FORMAT_2_KINDS = 9


def written(kinds: Kinds, known: People | None) -> Tree:
    tree: Tree = {"kinds": {"rows": [asdict(kind) for kind in kinds], "words": dict(kinds.words)}}
    if known is None:
        return tree | {"users": None, "events": None}
    histories = known.histories
    tree["users"] = {"ids": ids_tree(known.users), **fields_of(histories, _HISTORIES)}
    tree["events"] = histories.events and fields_of(histories.events, _EVENTS)
    if histories.ledger:
        tree["ledger"] = fields_of(histories.ledger, _INTERACTIONS)
    if waiting := known.waiting:
        ids = {"users": ids_tree(waiting.users), "items": ids_tree(waiting.items)}
        tree["waiting"] = ids | {"interactions": fields_of(waiting.interactions, _INTERACTIONS)}
    return tree


def read_kinds(tree: Tree) -> Kinds:
    if "kinds" not in tree:
        return _kinds_of_format_2(tree.get("events"))
    rows = tuple(map(_kind_from, tree["kinds"]["rows"]))
    kinds = Kinds(rows, dict(tree["kinds"]["words"]))
    names = [kind.name for kind in rows]
    ensure(len(set(names)) == len(names) <= MOST_KINDS, "its kinds are impossible")
    ensure(names[: len(DEFAULT_KINDS)] == [kind.name for kind in DEFAULT_KINDS], "it lacks a kind")
    cited = [*kinds.words.values(), *(name for kind in rows for name in kind.undoes)]
    ensure(all(name in kinds for name in cited), "it names a kind that it lacks")
    return kinds


def _kind_from(tree: Tree) -> Kind:
    fields = decode(tree, _KIND, {})
    ensure(
        type(tree["owns"]) is type(tree["hides"]) is bool and fields["weight"] >= 0, "a kind is impossible"
    )
    return Kind(
        fields["name"], fields["weight"], tree["owns"], tuple(fields["undoes"]), tree["hides"], fields["verb"]
    )


def _kinds_of_format_2(events: Tree | None) -> Kinds:
    """Format 2 has no table of kinds, but each event has its weight. Its first kind stood for all unnamed ones."""
    if not events:
        return DEFAULT_KINDS
    found = decode(events, _EVENTS, {"kinds": _FORMAT_2_KINDS})
    codes, first = np.unique(found["kinds"], return_index=True)
    weights = zip(codes.tolist(), found["weights"][first].tolist(), strict=True)
    return DEFAULT_KINDS.changed({DEFAULT_KINDS[code].name: weight for code, weight in weights if code})


def read_people(tree: Tree, catalog: Catalog) -> People | None:
    if tree["users"] is None:
        return None
    users = ids_from(tree["users"]["ids"])
    arrays = decode(tree["users"], _HISTORIES, {"items": len(catalog), "offsets": len(users) + 1})
    check_offsets(arrays["offsets"], arrays["items"])
    histories = Histories(width=len(catalog), **arrays)
    if catalog.calendar:
        histories = replace(histories, events=_events_from(tree["events"], histories, catalog.kinds))
    if tree.get("ledger"):
        ledger = _interactions_from(
            tree["ledger"], {"users": len(users), "items": len(catalog)}, catalog.kinds
        )
        ensure(ledger.kinds is not None and (np.diff(ledger.rows) >= 0).all(), "its ledger is out of order")
        histories = replace(histories, ledger=ledger)
    return People.of(
        users, histories, _waiting_from(tree["waiting"], catalog) if tree.get("waiting") else None
    )


def _events_from(tree: Tree, histories: Histories, kinds: Kinds) -> Events:
    events = Events(**decode(tree, _EVENTS, {"ends": len(histories.items) + 1, "kinds": len(kinds)}))
    whole = events.offsets[0] == 0 and events.offsets[-1] == len(events.times) and (events.counts > 0).all()
    ensure(whole and histories.times is not None, "its events are out of bounds")
    return events


def _interactions_from(tree: Tree, sizes: Sizes, kinds: Kinds) -> Interactions:
    found = Interactions(**decode(tree, _INTERACTIONS, sizes))
    codes = found.column("kinds")
    ensure(((codes >= UNNAMED) & (codes < len(kinds))).all(), "it names a kind that it lacks")
    return found


def _waiting_from(tree: Tree, catalog: Catalog) -> Activity:
    users, items = ids_from(tree["users"]), ids_from(tree["items"])
    sizes = {"users": len(users), "items": len(items)}
    return Activity(
        users, items, _interactions_from(tree["interactions"], sizes, catalog.kinds), catalog.semantics
    )
