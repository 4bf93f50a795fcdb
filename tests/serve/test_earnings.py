"""From a list to its clicks and sales: records, credits, merges and experiments."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import httpx
import psutil
import pytest
from tests.serve import rigs
from tests.serve.rigs import client, earned, eventually, ids, items, page, project, results, send, sql
from typer.testing import CliRunner

from whyrec.cli import app
from whyrec.data.database.event_store import Store
from whyrec.data.database.schema import PAGES
from whyrec.serve import storefront
from whyrec.shop import ledger, recorder
from whyrec.shop.lineup import dealt

DAY = 86_400
HOME = "[placements.home]\nn = 4\n[placements.popular]\nlist = 'popular'\nn = 2\n"
TRIAL = (
    HOME + "[experiments.worth]\nplacement = 'home'\nvariants = { plain = { list = 'popular' }, own = {} }\n"
)


@pytest.fixture
def site(shop, database):
    with client(shop, database, project=project(shop, HOME)) as server:
        yield server


@pytest.fixture
def trial(shop, database):
    with client(shop, database, project=project(shop, TRIAL)) as server:
        yield server


def show(server, user, placement="home"):
    """The id of a list, and its items."""
    (found,) = page(server, placement, **{"user": user} if user else {})
    return found["list"], [row["item"] for row in found["items"]]


def someone_in(variant, prefix):
    names = (f"{prefix}{at}" for at in range(99))
    return next(name for name in names if dealt("worth", name, {"plain": 0.5, "own": 0.5}) == variant)


def variants(server):
    (experiment,) = results(server)["experiments"]
    return {
        row["variant"]: (row["people"], *(row[name]["total"] for name in ("clicks", "purchases", "revenue")))
        for row in experiment["variants"]
    }


def test_a_sale_is_credited_once_and_a_return_takes_it_back(site):
    key, (first, second, third, _) = show(site, "7")
    click = {"user": "7", "item": first, "event": "click", "list": key}
    order = {"user": "7", "event": "purchase", "basket": "A", "price": 2.5}
    for _ in range(2):  # The second time is a retry, of which one line has no id.
        send(
            site,
            click,
            order | {"item": first, "quantity": 4, "id": "A1"},
            order | {"item": second, "list": key},
        )
    send(site, order | {"item": third})  # It was shown, and not clicked.
    assert earned(site) == (1, 1, 2, 12.5)
    send(site, {"user": "7", "item": first, "event": "return", "quantity": 1})
    assert earned(site) == (1, 1, 2, 10)
    send(
        site, {"user": "7", "item": first, "quantity": -3}, {"user": "7", "item": second, "event": "Refunded"}
    )
    assert earned(site) == (1, 1, 0, 0)
    found = results(site)
    assert found["placements"][0].items() >= {"placement": "home", "variant": None, "shown": 4}.items()
    assert sum(row["clicks"] for row in found["reasons"]) == sum(row["clicks"] for row in found["items"]) == 1


def test_what_is_not_credited(site):
    key, (first, second, *_) = show(site, "7")
    now, bought = time.time(), {"event": "purchase", "price": 1}
    send(site, {"user": "7", "item": first, "event": "view", "list": key, "timestamp": now - 8 * DAY})
    send(
        site,
        bought | {"user": "7", "item": first},  # too long after the click
        bought | {"user": "7", "item": first, "timestamp": now - 9 * DAY},  # before it
        bought | {"user": "8", "item": first, "timestamp": now - 7 * DAY},  # by someone else
        bought | {"user": "7", "item": "no-such", "list": key},  # The list didn't have it.
        {"user": "7", "item": second, "event": "impression", "list": key},
    )
    assert (
        "credited to none"
        in send(site, bought | {"user": "7", "item": second, "list": "home"})["warnings"][0]
    )
    assert earned(site) == (1, 1, 0, 0)


def test_the_last_click_wins_and_a_guest_goes_by_their_basket(site):
    (home, own), (popular, _) = show(site, None), show(site, None, "popular")
    guest = {"basket": "cart-1", "item": own[0]}
    send(site, guest | {"event": "click", "list": home}, guest | {"event": "cart", "list": popular})
    send(site, guest | {"event": "purchase", "price": 3, "timestamp": int(time.time()) + 1})
    assert [(row["clicks"], row["revenue"]) for row in results(site)["placements"]] == [(1, 0), (1, 3)]


def obvious(events, shown_by, since):
    """Clicks, purchases and revenue by placement; and all that each person bought after their first list."""
    totals, spent, sold, clicked = Counter(), Counter(), [], set()
    for at, event in enumerate(events := sorted(events, key=lambda each: each["timestamp"])):
        pair = event["user"], event["item"]
        if event["event"] == "click" and (event["list"], pair) not in clicked:
            clicked.add((event["list"], pair))
            totals[shown_by[event["list"]], "clicks"] += 1
        elif event["event"] == "purchase":
            clicks = [e for e in events[:at] if e["event"] == "click" and (e["user"], e["item"]) == pair]
            recent = [e["list"] for e in clicks if event["timestamp"] - e["timestamp"] < 7 * DAY]
            key = event.get("list") or (recent[-1] if recent else None)
            sold += [(pair, at, shown_by.get(key), event["price"], event["timestamp"])] * event["quantity"]
        elif event["event"] == "return":
            for unit in [each for each in sold if each[0] == pair][::-1][: event["quantity"]]:
                sold.remove(unit)
    for (user, _), _, placement, price, when in sold:
        totals[placement, "revenue"] += price
        spent[user] += price * (when > since)
    totals.update((placement, "purchases") for _, _, placement, _, _ in set(sold))
    return {key: count for key, count in totals.items() if key[0] and count}, spent


@pytest.mark.parametrize("seed", range(2))
def test_totals_are_those_of_the_obvious_way_however_events_come(trial, seed, monkeypatch):
    monkeypatch.setattr(ledger, "_TURN", 7)
    monkeypatch.setattr(ledger, "PAUSE", 0)
    draw, now, events, shown_by = random.Random(seed), time.time(), [], {}
    users = [f"u{at}" for at in range(6)]
    for user in users:
        lists = [(placement, *show(trial, user, placement)) for placement in ("home", "popular", "home")]
        shown_by |= {key: placement for placement, key, _ in lists}
        for number in range(25):
            _, key, shown = draw.choice(lists)
            event = {"id": f"{user}-{number}", "user": user, "item": draw.choice(shown[:2])}
            event |= {
                "event": draw.choice(["click", "purchase", "purchase", "return"]),
                "price": draw.randint(1, 9),
            }
            event |= {
                "timestamp": now + draw.choice([-15, 1.5]) * DAY * draw.random(),
                "quantity": draw.randint(1, 3),
            }
            is_listed = event["event"] == "click" or (event["event"] == "purchase" and draw.random() < 0.2)
            events.append(event | {"list": key} if is_listed else event)
    # Some come twice, and some under a visitor's id that is merged on the way.
    posts = [[each | {"user": each["user"] + draw.choice(["", "-visitor"])}] for each in events + events[::5]]
    posts += [{"from": f"{user}-visitor", "into": user} for user in users]
    draw.shuffle(posts)
    for post in posts:
        assert trial.post("/v1/users/merge" if isinstance(post, dict) else "/v1/events", json=post).is_success
        if draw.random() < 0.1:
            results(trial)
    wanted, spent = obvious(events, shown_by, now)
    found = Counter()
    for row in results(trial)["placements"]:
        found.update({(row["placement"], name): row[name] for name in ("clicks", "purchases", "revenue")})
    assert +found == wanted and len(wanted) == 6
    shares = {"plain": 0.5, "own": 0.5}
    for variant, (*_, revenue) in variants(trial).items():
        assert revenue == sum(spent[user] for user in users if dealt("worth", user, shares) == variant)


def test_an_experiment_counts_all_that_people_did_afterward(trial, database):
    ann, bob = someone_in("own", "a"), someone_in("plain", "b")
    bought = {"event": "purchase", "item": "1"}
    send(trial, bought | {"user": ann, "price": 50}, bought | {"user": "never shown", "price": 70})
    assert [page(trial, "home", user=user)[0]["variant"] for user in (ann, bob, ann)] == [
        "own",
        "plain",
        "own",
    ]
    assert page(trial, "home")[0]["variant"] is None
    send(trial, bought | {"user": ann, "item": "2", "price": 3}, bought | {"user": bob, "price": 4})
    send(trial, {"user": ann, "item": "1", "event": "return"}, {"user": ann, "item": "2", "event": "click"})
    assert variants(trial) == {"plain": (1, 0, 1, 4), "own": (1, 1, 1, 3)}
    assert earned(trial) == (4, 0, 0, 0)
    assert sql(database, "SELECT revenue_before FROM whyrec_exposures ORDER BY variant") == [(50,), (0,)]
    assert results(trial)["experiments"][0]["verdict"].startswith("Too early")


def test_more_new_people_than_one_turn_takes_are_all_counted_whole(trial, database, monkeypatch):
    monkeypatch.setattr(ledger, "_TURN", 2)
    monkeypatch.setattr(ledger, "PAUSE", 0)
    users, shop = [f"u{at}" for at in range(8)], trial.app.state.shop
    show(trial, "first")
    send(trial, *({"user": user, "item": "1", "price": 5} for user in users))
    results(trial)
    with pytest.MonkeyPatch.context() as patch:  # As after a mail, all are exposed before the next turn.
        patch.setattr(ledger, "_take_turn", lambda *_: None)
        for user in users:
            show(trial, user)
        shop.recorder.flush()
        send(
            trial,
            *(
                {"id": f"{user}{n}", "user": user, "item": "2", "price": 1}
                for user in users[::-1]
                for n in "ab"
            ),
        )
    results(trial)
    query = "SELECT DISTINCT revenue, revenue_before FROM whyrec_exposures WHERE \"user\" <> 'first'"
    assert sql(database, query) == [(2, 5)]


def test_an_experiment_that_has_ended_keeps_its_results(shop, database, monkeypatch):
    with client(shop, database, project=project(shop, TRIAL)) as server:
        show(server, ann := someone_in("own", "a"))
        send(server, {"user": ann, "item": "1", "price": 3})
    with client(shop, database) as server:  # It has no project file, and leaves the books to those that do.
        send(server, {"user": ann, "item": "4", "price": 1})
        results(server)
    with client(
        shop, database, project=project(shop, HOME)
    ) as server:  # Another may still run the experiment.
        before = variants(server)
    monkeypatch.setattr(ledger, "_LINGER", 0)
    with client(shop, database, project=project(shop, HOME)) as server:
        send(server, {"user": ann, "item": "2", "price": 5})
        assert variants(server) == before and before["own"] == (1, 0, 2, 4)
        server.post("/v1/users/merge", json={"from": "another browser", "into": ann})
        assert variants(server) == before and not results(server)["experiments"][0]["running"]
    with client(shop, database, project=project(shop, TRIAL)) as server:  # Put back, it has missed nothing.
        assert variants(server)["own"] == (1, 0, 3, 9)


def test_lines_with_ids_are_distinct_and_a_return_finds_its_order(trial):
    ann = someone_in("own", "a")
    item = ids(trial, user=ann)[0]
    line = {"user": ann, "item": item, "event": "purchase", "price": 10}
    key, _ = show(trial, ann)
    send(trial, line | {"basket": "old", "timestamp": time.time() - 9 * DAY, "price": 7})
    send(trial, *(line | {"id": at, "basket": "new", "list": key} for at in range(3)))
    assert earned(trial)[3] == 30
    for number, (basket, left) in enumerate((("old", 30), ("new", 20), ("new", 10))):
        send(trial, line | {"id": f"r{number}", "event": "return", "basket": basket})
        assert earned(trial)[3] == variants(trial)["own"][3] == left


@pytest.mark.parametrize(
    "stamp", [lambda now: now - 2, lambda now: now // DAY * DAY], ids=["behind", "a date"]
)
def test_a_sale_with_a_rough_time_still_follows_its_click(shop, stamp):
    with client(shop, project=project(shop, TRIAL)) as server:
        key, (item, *_) = show(server, ann := someone_in("own", "a"))
        send(server, {"user": ann, "item": item, "event": "click", "list": key})
        send(server, {"user": ann, "item": item, "price": 4, "timestamp": stamp(time.time())})
        assert earned(server) == (1, 1, 1, 4) and variants(server)["own"] == (1, 1, 1, 4)


def test_people_who_do_not_fit_the_split_give_no_winner(shop):
    users = [
        name for at in range(900) if dealt("worth", name := f"u{at}", {"plain": 0.5, "own": 0.5}) == "own"
    ]
    plain = [name for at in range(300) if (name := f"u{at}") not in users]
    with client(shop, project=project(shop, TRIAL)) as server:
        for user in users + plain:
            show(server, user)
        send(server, *({"user": user, "item": "1", "price": 1} for user in users))
        (found,) = results(server)["experiments"]
    assert found["variants"][1]["revenue"]["difference"]["low"] > 0
    assert found["winner"] is None and "No verdict" in found["verdict"] and "split" in found["warnings"][0]


def test_a_visitor_who_signs_in_keeps_their_history_and_their_variant(trial, database):
    visitor, account = someone_in("own", "v"), someone_in("plain", "a")
    key, (first, *_) = show(trial, visitor)
    assert page(trial, "home", user=account)[0]["variant"] == "plain"
    send(
        trial, {"user": visitor, "item": first, "event": "click", "list": key}, {"user": account, "item": "9"}
    )
    with closing(Store(database)) as store:
        store.put_people({visitor: {"city": "Oslo", "age": 1}, account: {"age": 30}})
        for moved in (1, 0):
            assert trial.post("/v1/users/merge", json={"from": visitor, "into": account}).json() == {
                "moved": moved
            }
        assert store.people() == {account: {"city": "Oslo", "age": 30}}
    send(
        trial, {"user": account, "item": first, "price": 8}, {"user": visitor, "item": "11", "event": "view"}
    )
    for user in (account, visitor):
        assert page(trial, "home", user=user)[0]["variant"] == "own"
        assert set(ids(trial, "users", user=user)) == {first, "9", "11"}
    assert variants(trial) == {"plain": (0, 0, 0, 0), "own": (1, 1, 2, 8)} and earned(trial)[1:] == (1, 1, 8)
    refused = trial.post("/v1/users/merge", json={"from": visitor, "into": "someone else"})
    assert refused.status_code == 422 and "another account" in refused.text
    assert trial.post("/v1/users/merge", json={"from": account, "into": visitor}).json() == {"moved": 0}


def test_a_merge_takes_what_the_model_holds_of_the_visitor_also_through_a_refit(site, shop, database):
    def history(user):
        return {row["item"]: row["count"] for row in items(site, "users", user=user)}

    both = Counter(history("7")) + Counter(history("8")) + Counter(history("9"))
    for visitor, account in (("7", "8"), ("8", "9")):
        assert site.post("/v1/users/merge", json={"from": visitor, "into": account}).is_success
    assert history("9") == history("7") == both
    asked = ["recommend", str(shop), "--database", database, "--json"]
    for whom in (["--user", "9"], ["--all"]):
        rows = json.loads(CliRunner().invoke(app, asked + whom).stdout)
        assert [row["item"] for row in rows if row["user"] == "9"] == ids(site, user="9")
        assert not {"7", "8"} & {row["user"] for row in rows}
    CliRunner().invoke(app, ["refit", str(shop), "--database", database], catch_exceptions=False)
    eventually(lambda: rigs.health(site)["swaps"])
    assert history("9") == both and "7" not in site.app.state.live.served.known.users.keys


def test_forgetting_removes_their_records_and_leaves_the_totals(trial, database):
    key, (first, *_) = show(trial, "visitor-ann")
    send(trial, {"user": "visitor-ann", "item": first, "list": key, "price": 2})
    trial.post("/v1/users/merge", json={"from": "visitor-ann", "into": "ann"})
    with closing(Store(database)) as store:
        store.put_people({"ann": {"age": 30}})
    assert earned(trial) == (1, 0, 1, 2)
    shop = trial.app.state.shop
    with shop.recorder._flushing:  # This page is still in a worker when she is forgotten.
        show(trial, "ann")
        assert trial.delete("/v1/users?user=ann").json() == {"removed": 1}
    assert earned(trial) == (1, 0, 1, 2)
    for table in ("events", "pages", "credits", "exposures", "people", "merges"):
        assert sql(database, f"SELECT * FROM whyrec_{table}") == []


def test_totals_outlive_the_records(site, database):
    key, (first, *_) = show(site, "7")
    send(site, {"user": "7", "item": first, "event": "click", "list": key})
    send(site, {"user": "7", "item": first, "price": 2, "quantity": 3})
    store = site.app.state.live.store
    for days, left in ((1, 1), (1e-9, 0)):
        assert earned(site) == (1, 1, 1, 6)
        ledger.drop_old(store, days)
        assert len(sql(database, f"SELECT * FROM {PAGES.name}")) == left
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ledger, "_GRACE", 0)
        send(site, {"user": "7", "item": first, "event": "return"})
        assert earned(site) == (1, 1, 1, 4)


def test_a_click_waits_for_the_record_that_another_worker_holds(shop, database, monkeypatch):
    monkeypatch.setattr(storefront, "_PATIENCE", 0.1)
    file = project(shop, HOME + "rest_after = 1\n")
    with client(shop, database, project=file) as one, client(shop, database, project=file) as other:
        show(other, "7", "popular")
        with one.app.state.shop.recorder._flushing:
            key, (first, *_) = show(one, "7")
            send(other, {"user": "7", "item": first, "event": "click", "list": key})
            assert results(other)["warnings"] == ["The latest events are not counted yet."]
        eventually(lambda: earned(other) == (2, 1, 0, 0))
        shown = []
        for server in (one, other, one):  # Each learns what the other has shown.
            shown += show(server, "7", "popular")[1]
            results(server)
        assert len(set(shown)) == 6


def test_a_kill_loses_no_credit_of_an_acknowledged_event(shop, database):
    file = str(project(shop, TRIAL))
    for turn in (1, 2):
        with rigs.forked(shop, database, project=file) as (process, server):
            key, (first, *_) = show(server, f"user-{turn}")
            send(server, {"user": f"user-{turn}", "item": first, "list": key, "price": 5})
            process.kill()
    with client(shop, database, project=file) as server:
        assert earned(server) == (2, 0, 2, 10)
        assert sum(revenue for *_, revenue in variants(server).values()) == 10


@pytest.mark.slow
def test_two_workers_count_every_sale_once_though_they_are_killed(shop, database):
    def shopper(number):
        """Each request is repeated until it is answered. The click comes when the list's record is safe."""
        with httpx.Client(base_url=server.base_url, timeout=60, trust_env=False) as own:

            def post(route, body):
                with suppress(httpx.TransportError):
                    response = own.post(f"/v1/{route}", json=body, headers={"Connection": "close"})
                    return response.is_success and response.json()

            visitor, account = f"visitor-{number}", f"account-{number}"
            found = eventually(lambda: post("page", {"placements": "home", "user": visitor}))["lists"][0]
            query = f"SELECT 1 FROM whyrec_pages WHERE id = '{found['list'][:-2]}'"
            time.sleep(2)
            is_recorded, item = bool(sql(database, query)), found["items"][0]["item"]
            click = {
                "id": f"c{number}",
                "user": visitor,
                "item": item,
                "event": "click",
                "list": found["list"],
            }
            for route, body in (
                ("events", [click]),
                ("users/merge", {"from": visitor, "into": account}),
                ("events", [{"id": f"p{number}", "user": account, "item": item, "price": 3}]),
            ):
                eventually(partial(post, route, body))
            return is_recorded or bool(sql(database, query))

    line = ("serve", "--config", project(shop, TRIAL), "--database", database, "--workers", 2)
    with rigs.command(*line) as (process, server), ThreadPoolExecutor(12) as pool:
        shoppers = pool.map(shopper, range(96))
        for _ in range(2):
            time.sleep(5)
            next(
                each for each in psutil.Process(process.pid).children() if "spawn_main" in str(each.cmdline())
            ).kill()
        recorded = sum(shoppers)
    with client(shop, database, project=project(shop, TRIAL)) as server:
        eventually(lambda: "warnings" not in results(server))
        assert recorded > 60 and earned(server)[1:] == (recorded, recorded, 3 * recorded)
        assert len(sql(database, "SELECT 1 FROM whyrec_events")) == 2 * 96
        assert sum(revenue for *_, revenue in variants(server).values()) >= 3 * recorded


def test_pages_go_on_while_the_database_is_down_and_are_recorded_afterward(shop, postgresql, monkeypatch):
    monkeypatch.setattr(recorder, "MOST_PENDING", 2)
    with client(shop, postgresql.database(), project=project(shop, TRIAL)) as server:
        postgresql.stop()
        try:
            assert all(len(show(server, "7")[1]) == 4 for _ in range(3))
            assert "whyrec_pages_dropped 1" in server.get("/metrics").text
            assert server.get("/v1/results").status_code == 503
        finally:
            postgresql.start()
        eventually(lambda: rigs.health(server)["status"] == "ok" and server.get("/v1/results").is_success)
        eventually(lambda: earned(server) == (2, 0, 0, 0))


def test_the_hit_rate_goes_by_what_was_known_before_the_visit(shop):
    with client(shop) as server:
        assert server.get("/v1/model").json()["hit_rate"] is None
        foreseen, owned = ids(server, user="7")[:2], ids(server, "users", user="7")[0]
        unlikely = ids(server, user="7", n=500)[-1]
        send(server, {"user": "7", "item": foreseen[0], "event": "view"})
        send(server, *({"user": "7", "item": item} for item in [*foreseen, owned, unlikely, "new"]))
        send(server, {"user": "8", "item": "new", "timestamp": time.time() - 2 * DAY})
        rate = eventually(lambda: server.get("/v1/model").json()["hit_rate"])
        assert (rate["model"], rate["purchases"]) == (0.5, 4)
        assert "whyrec_hit_rate 0.5" in server.get("/metrics").text
