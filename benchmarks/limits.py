"""The CPU time of the slowest legal request that we could find for each route, on online-retail.

    python benchmarks/limits.py [MODEL]  # the model of placements.py, which is fitted if it is absent

Every list in a request is as long as its limit allows, and the people are those with the longest histories.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import machine
from fastapi.testclient import TestClient
from placements import fit

import whyrec
from whyrec.models.model import fitted_of
from whyrec.serve import create_app, limits

PLACEMENT = "[placements.p{}]\nlist = '{}'\ndiversity = 0.5\nboost = {{ 'price > 5' = 1 }}\nrest_after = 1\n"


def requests(fitted) -> Iterator[tuple[str, str, dict | list]]:
    """List each request's name, route, and body or query. Those that the server refuses are marked so."""
    catalog, known, facts = fitted.catalog, fitted.known, fitted.catalog.facts
    items = list(catalog.items.keys)
    users = [known.users.keys[row] for row in np.argsort(-known.histories.lengths)[: limits.MOST_N]]
    common = [
        ": ".join(facts.names(feature)) for feature in np.argsort(-facts.counts)[: 3 * limits.MOST_FACTS]
    ]
    few = limits.MOST_FACTS
    rules = {
        "allow": (items * 9)[: limits.MOST_FILTERED],
        "deny": (items[-100:] * 100)[: limits.MOST_FILTERED],
        "only": [common[:few]] * few,
        "exclude": [f"price > {1000 + at}" for at in range(few)],
        "boost": dict.fromkeys(common[few : 2 * few], 0.1),
        "pin": items[100 : 100 + few],
        "apart": [common[2 * few + at : 2 * few + at + 2] for at in range(0, few, 2)],
        "at_most": {"line": 1},
        "diversity": 0.5,
    }
    history = [
        {"item": item, "event": "purchase", "timestamp": 1.32e9 + at} for at, item in enumerate(items[:1000])
    ]
    person = rules | {"history": history, "mute": common[:few], "seen": "include"}
    listing = {"explain": True, "offset": limits.MOST_OFFSET}
    for count in (1, 9, 500):
        many = {"user": users[:count], "n": limits.MOST_N // count, "offset": limits.MOST_OFFSET // count}
        boost = dict.fromkeys(common[few : few + min(few, limits.MOST_STEERED // count)], 0.1)
        yield f"recommend, {count} people, everything", "POST recommend", person | listing | many
        yield (
            f"recommend, {count} people, no history",
            "POST recommend",
            rules | listing | many | {"boost": boost},
        )
    for shelves in (1, 500):
        asked = {"pin": None, "user": users[0], "n": 500 // shelves, "shelves": shelves}
        yield f"shelves, {shelves}", "POST shelves", person | asked
    yield "explain", "POST explain", person | {"user": users[0], "item": items[-200], "versus": items[1]}
    yield "similar", "POST similar", rules | listing | {"item": items[0], "n": limits.MOST_N}
    yield "together", "POST together", rules | listing | {"items": items[:1000], "n": limits.MOST_N}
    page = {"placements": [f"p{at}" for at in range(limits.MOST_PLACEMENTS)], "user": users[0], "n": 25}
    yield (
        "page",
        "POST page",
        page | {"items": items[:1000], "offset": 500, "deny": rules["deny"], "only": rules["only"]},
    )
    yield "preview", "GET preview", {"placement": "p0", "user": users[0], "why": items[-200]}
    yield "items", "GET items", {"search": "white heart " * 16, "n": 500, "item": items[:500]}
    yield "users", "GET users", {"user": users[0]}
    yield "events", "POST events", [{"user": str(at), "item": item} for at, item in enumerate(items[:1000])]
    yield "new items", "POST items", [{"item": f"new {at}", "title": catalog.title(at)} for at in range(1000)]


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        model, project = Path(folder, "shop.whyrec"), Path(folder, "whyrec.toml")
        shutil.copy(sys.argv[1], model) if sys.argv[1:] else fit(model)
        kinds = ["recommend", "together"] * (limits.MOST_PLACEMENTS // 2)
        project.write_text("".join(PLACEMENT.format(*each) for each in enumerate(kinds)))
        with TestClient(create_app(model, project=project, guarded=False)) as server:
            for name, target, given in requests(fitted_of(whyrec.load(model))):
                method, route = target.split()
                before = time.process_time()
                response = server.request(
                    method, f"/v1/{route}", **{"params" if method == "GET" else "json": given}
                )
                refusal = "" if response.is_success else f"  refused: {response.json()['detail']}"
                print(f"{name:<40}{time.process_time() - before:6.2f} s{refusal}", flush=True)


if __name__ == "__main__":
    main()
