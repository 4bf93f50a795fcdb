"""The same events give the same histories by a fit, an update, the server and a refit, however they arrive.

Each person is one random case, so a few calls try hundreds of them.
"""

import random
from collections import defaultdict, namedtuple

import pandas as pd
import pytest
from tests.serve.rigs import client, send
from typer.testing import CliRunner

import whyrec
from whyrec.cli import app
from whyrec.data.database.event_store import Store
from whyrec.models.fitting.sources import caught_up
from whyrec.models.model import fitted_of
from whyrec.serve.live import Live

pytestmark = pytest.mark.filterwarnings("ignore::whyrec.InputWarning")

Event = namedtuple("Event", "user item timestamp basket quantity event")
START, ITEMS, PEOPLE = 1_700_000_000, ["a", "b", "c"], 300
KINDS = (
    ["purchase"] * 4 + ["return", "cart"] * 2 + ["removal", "view", "like", "unlike", "dislike", "impression"]
)
UNDOES = {"return": "purchase", "removal": "cart", "unlike": "like", "dislike": "like"}


# The rules, as the manual states them.


def distinct(events):
    """Of one person and item: without copies, and with one report of each order."""
    events = {each for each in events if each.event != "impression"}
    with_basket = {(each.event, each.timestamp) for each in events if each.basket}
    events = {each for each in events if each.basket or (each.event, each.timestamp) not in with_basket}
    reports = defaultdict(lambda: defaultdict(float))
    for each in events:
        if each.basket and each.event in ("purchase", "return"):
            reports[each.event, each.basket][each.timestamp] += each.quantity
    fullest = {order: min(at, key=lambda time: (-at[time], time)) for order, at in reports.items()}
    return [
        each for each in events if fullest.get((each.event, each.basket), each.timestamp) == each.timestamp
    ]


def settled(events):
    """How many events of each kind stand and how many units they hold, and whether the item is hidden."""

    def due(event):
        return (
            event.timestamp + 60 * (event.event == "return"),
            event.event in UNDOES,
            event.event != "unlike",
        )

    stacks, hidden = defaultdict(list), False
    for each in sorted(distinct(events), key=due):
        if each.event not in UNDOES:
            stacks[each.event].append([each.basket or each.timestamp, each.quantity])
            continue
        stack, left = stacks[UNDOES[each.event]], each.quantity
        if UNDOES[each.event] == "like":
            stack.clear()
            hidden |= each.event == "dislike"
        while stack and left:
            taken = min(left, stack[-1][1])
            left, stack[-1][1] = left - taken, stack[-1][1] - taken
            if not stack[-1][1]:
                stack.pop()
    units = {kind: sum(quantity for _, quantity in stack) for kind, stack in stacks.items() if stack}
    return units, hidden and not stacks["like"]


def expected(events):
    pairs = defaultdict(list)
    for each in events:
        pairs[each.user, each.item].append(each)
    return {pair: found for pair, own in pairs.items() if (found := settled(own)) != ({}, False)}


# The routes.


def drawn(seed):
    """Few times and baskets, so that events collide. Times lie within and beyond the skew that a return allows."""
    draw, events = random.Random(seed), []
    for person in range(PEOPLE):
        for _ in range(draw.randint(1, 12)):
            kind, time = draw.choice(KINDS), START + draw.choice([0, 5, 86, 500, 86_400, 86_430])
            quantity = draw.choice([1, 1, 2, 3]) if kind in ("purchase", "return", "cart", "removal") else 1
            basket = draw.choice([None, "1", "2", "C1"])
            events.append(Event(f"p{person}", draw.choice(ITEMS), time, basket, quantity, kind))
    return events, draw


def delivered(events, draw, pieces):
    """Shuffled and split, with a third of the events sent twice."""
    events = events + draw.sample(events, len(events) // 3)
    draw.shuffle(events)
    return [events[at::pieces] for at in range(pieces)]


REGULARS = [Event(f"r{n}", item, START + n, f"r{n}", 1, "purchase") for n in range(5) for item in ITEMS]


def table(events):
    return pd.DataFrame(events, columns=Event._fields)


def held(histories, users, catalog):
    found = defaultdict(lambda: ({}, False))
    rows = histories.standing(catalog.semantics) if histories.events else ()
    for at in range(len(rows)):
        pair, kind = (
            (users[rows.rows[at]], catalog.items.keys[rows.items[at]]),
            catalog.kinds[rows.kinds[at]].name,
        )
        found[pair][0][kind] = found[pair][0].get(kind, 0) + rows.quantities[at]
    hidden = histories.hidden(catalog.semantics)
    for row, item in zip(hidden.rows, hidden.items, strict=True) if hidden else ():
        pair = users[row], catalog.items.keys[item]
        found[pair] = found[pair][0], True
    return {pair: each for pair, each in found.items() if pair[0].startswith("p")}


def held_by(fitted):
    return held(fitted.known.histories, fitted.known.users.keys, fitted.catalog)


def run(*arguments):
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def post(path, events):
    with client(path) as server:
        for start in range(0, len(events), 500):
            rows = [each._asdict() for each in events[start : start + 500]]
            send(server, *({name: value for name, value in row.items() if value is not None} for row in rows))


def served(path):
    live, found = Live(path, lambda: Store(f"{path}.db"), None), {}
    try:
        for user in (f"p{person}" for person in range(PEOPLE)):
            served, [person] = live.look_up([user])
            found |= held(person.histories, [user], served.catalog)
    finally:
        live.close()
    return found


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 20))]
)
def test_every_route_gives_what_the_rules_say(seed, tmp_path):
    events, draw = drawn(seed)
    right, path = expected(events), tmp_path / "shop.whyrec"
    assert sum(hidden for _, hidden in right.values()) > 20 and len(right) > PEOPLE

    [whole] = delivered(events, draw, 1)
    assert held_by(fitted_of(whyrec.Popular().fit(table(REGULARS + whole)))) == right

    first, *later = delivered(events, draw, 4)
    model = whyrec.Popular().fit(table(REGULARS + first))
    for piece in later:
        model.update(table(piece)).save(path)
        model = whyrec.load(path)
    assert held_by(fitted_of(model)) == right
    assert held_by(fitted_of(model.refit(table(REGULARS + whole)))) == right

    exported, posted, late = delivered(events, draw, 3)
    table(REGULARS + exported).to_csv(export := tmp_path / "orders.csv", index=False)
    run("fit", export, "-m", "popular", "-o", path)
    post(path, posted)
    run("refit", path)
    post(path, late)
    assert served(path) == right
    store = Store(f"{path}.db")
    assert held_by(caught_up(fitted_of(whyrec.load(path)), store)) == right
    store.close()
    for source in ([], [export]):
        run("refit", path, *source)
        assert held_by(fitted_of(whyrec.load(path))) == right
        assert served(path) == right


def test_ratings_keep_the_latest_by_every_route(tmp_path):
    draw, path = random.Random(0), tmp_path / "films.whyrec"
    columns = ["user", "item", "rating", "timestamp"]
    rows = [
        (f"p{person}", draw.choice(ITEMS), float(draw.randint(1, 5)), START + draw.randint(0, 3))
        for person in range(PEOPLE)
        for _ in range(6)
    ]
    right = {(user, item): rating for user, item, rating, _ in sorted(rows, key=lambda row: (row[3], row[2]))}

    def ratings(model):
        known, keys = fitted_of(model).known, fitted_of(model).catalog.items.keys
        entries = zip(known.histories.rows, known.histories.items, known.histories.ratings, strict=True)
        return {(known.users.keys[row], keys[item]): rating for row, item, rating in entries}

    first, second, third = (pd.DataFrame(each, columns=columns) for each in delivered(rows, draw, 3))
    assert ratings(whyrec.Popular().fit(pd.concat([third, first, second]))) == right
    (model := whyrec.Popular().fit(first).update(second)).save(path)
    assert ratings(model.update(third)) == right
    with client(path) as server:
        for start in range(0, len(third), 500):
            send(server, *third[start : start + 500].to_dict("records"))
        send(server, *({"user": user, "item": item, "event": "view"} for user, item in list(right)[:200]))
    run("refit", path)
    assert ratings(whyrec.load(path)) == right
