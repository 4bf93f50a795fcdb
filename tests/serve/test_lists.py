"""The server gives the library's lists, and learns at once."""

import json

import pandas as pd
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from tests.serve.rigs import client, eventually, ids, items, send

import whyrec
from whyrec.serve import create_app, served

LATER = 1.77e9


def plain(frame):
    rows = json.loads(frame.to_json(orient="records"))
    return [row | {"score": pytest.approx(row["score"], abs=1e-9)} for row in rows]


def test_each_route_is_the_call_of_its_name(either):
    model = whyrec.load(either)
    steered = {"only": "genre: Drama", "mute": "genre: Crime", "deny": ["1", "2"], "diversity": 0.3}
    calls = [
        ("recommend", {"user": "42", "explain": "short"}),
        ("recommend", {"user": ["7", "42", "nobody"], "n": 3, "explain": True}),
        ("recommend", {"history": ["3", "5"], "explain": "short"}),
        ("recommend", {"user": "42", "history": ["3"], "seen": "include", **steered}),
        ("recommend", {"user": "42", "allow": ["1", "2", "3"]}),
        ("shelves", {"user": "42", "n": 3, "shelves": 2}),
        ("similar", {"item": "3", "explain": "short"}),
        ("together", {"items": ["3", "5"], "n": 4, "explain": "short"}),
    ]
    with client(either) as server:
        for route, options in calls:
            wanted = plain(getattr(model, route)(**options))
            assert wanted and items(server, route, **options) == wanted
            assert server.post(f"/v1/{route}", json=options).json() == {"items": wanted}
        for options in (
            {"history": {"3": 5, "5": 1}},
            {"history": [{"item": "3"}]},
            {"history": ["3"], "at_most": {"director": 1}},
        ):
            assert server.post("/v1/recommend", json=options).json()["items"] == plain(
                model.recommend(**options)
            )
        assert items(server, history="3,5", at_most="director=1") == plain(
            model.recommend(history=["3", "5"], at_most={"director": 1})
        )
        why, said = model.explain("42", "5"), server.get("/v1/explain?user=42&item=5").json()
    assert (said["score"], said["short"], said["text"]) == (why.score, why.short, str(why))
    assert sum(part["contribution"] for part in said["reasons"]) == pytest.approx(why.score, abs=1e-5)


def test_what_is_skipped_is_said_and_nobody_gets_popular_items(films):
    with client(films) as server:
        assert "'zz'" in server.get("/v1/recommend?history=3&history=zz").json()["warnings"][0]
        assert [row["personal"] for row in items(server, n=2)] == [False, False]


def test_a_click_counts_in_the_next_list_of_every_server(either, database):
    with client(either, database) as one, client(either, database) as other:
        for user in ("42", "newcomer"):
            for number in range(3):
                best = ids(other, user=user)[0]
                event = {"user": user, "item": best, "id": f"{user}{number}"}
                assert send(one, event) == {"stored": 1, "duplicates": 0}
                assert send(other, event) == {"stored": 0, "duplicates": 1}
                after = items(other, user=user, explain="short")
                assert best not in [row["item"] for row in after] and after[0]["personal"]
                assert items(one, user=user, explain="short") == after


def test_stored_orders_are_the_library_s_update(shop, shop_model, orders):
    bought = orders.query("user == '42' and event == 'purchase'")["item"].iloc[0]
    rows = [
        ("42", bought, "x", -1, "purchase"),
        ("42", "3", "y", 2, "Order Completed"),
        ("42", "5", "y", 1, "add_to_cart"),
        ("42", "6", "y", 1, "impression"),
        ("new", "3", "z", 1, "view"),
        ("new", "7", "z", 1, "purchase"),
        ("new", "7", "w", 1, "refund"),
    ]
    table = pd.DataFrame(rows, columns=["user", "item", "basket", "quantity", "event"])
    table["timestamp"] = LATER + table.index
    options = {"user": ["42", "new"], "seen": "include", "explain": "short", "n": 150}
    with client(shop) as server:
        send(server, *table.to_dict("records"))
        assert items(server, **options) == plain(shop_model.update(table).recommend(**options))
        assert bought not in ids(server, "users", user="42")


def test_stored_ratings_are_too_and_a_click_takes_no_rating_away(films, film_model):
    table = pd.DataFrame(
        {"user": "42", "item": ["3", "5", "3"], "rating": [5, 1, 2], "timestamp": [LATER, LATER, LATER + 1]}
    )
    with client(films) as server:
        held = items(server, "users", user="42")[-1]
        send(server, *table.to_dict("records"))
        send(server, {"user": 42, "item": 5}, {"user": 42, "item": held["item"]})
        send(server, {"user": 42, "item": 9, "event": "dislike"})
        assert items(server, user="42") == plain(film_model.update(table[1:]).recommend("42"))


def test_an_order_that_the_fit_had_from_elsewhere_counts_once(shop, orders):
    with client(shop) as server:
        before = items(server, "users", user="42")
        send(server, *orders.query("user == '42'").drop(columns="timestamp").to_dict("records"))
        assert items(server, "users", user="42") == before


def test_a_model_without_histories_learns_too(shop_model, tmp_path):
    shop_model.save(path := tmp_path / "bare.whyrec", histories=False)
    with client(path) as server:
        send(server, {"user": "42", "item": "3"})
        assert ids(server, user="42") == list(shop_model.recommend(history=["3"])["item"])


def test_only_so_many_people_are_kept_at_hand(films, monkeypatch):
    monkeypatch.setattr(served, "_ROOM", 500)
    with client(films) as server:
        items(server, user=[f"visitor{n}" for n in range(50)], n=1)
        assert len(server.app.state.live.served.people) == 10


def test_items_are_added_and_taken_off_sale(either, database):
    facts = {"director": "Martin Scorsese", "starring": ["Robert De Niro"], "genre": ["Crime", "Drama"]}
    with client(either, database) as one, client(either, database) as other:
        assert send(one, {"item": "new", "title": "New", "facts": facts}, route="items") == {"stored": 1}
        assert items(one, history="3", allow="new")[0]["title"] == "New"
        assert eventually(lambda: items(other, history="3", allow="new")) == items(
            one, history="3", allow="new"
        )
        best = ids(one, "similar", item="3")[0]
        asked = [("similar", {"item": "3"}), ("together", {"items": "3"}), ("recommend", {"history": "3"})]
        asked += [("recommend", {"allow": best}), ("recommend", {"deny": "3"})]
        for available in (False, True):
            send(one, {"item": best, "available": available}, route="items")
            assert {best in ids(other, route, n=200, **query) for route, query in asked} == {available}
        assert "without facts" in send(one, {"item": "bare"}, route="items")["warnings"][0]


def test_a_forgotten_person_starts_anew_on_every_server(either, database):
    with client(either, database) as one, client(either, database) as other:
        send(one, {"user": "42", "item": "3"})
        assert items(other, user="42")[0]["personal"]
        assert one.delete("/v1/users?user=42").json() == {"removed": 1}
        assert not items(other, user="42")[0]["personal"]
        send(one, {"user": "42", "item": "5"})
    with client(either, database) as restarted:
        assert ids(restarted, "users", user="42") == ["5"]


def test_it_can_be_mounted(films, film_model):
    site = FastAPI()
    site.mount("/recs", app := create_app(films, guarded=False))
    server = TestClient(site, "http://shop.example")
    assert server.get("/recs/v1/recommend?user=42").json()["items"] == plain(film_model.recommend("42"))
    assert "explorer" in server.get("/recs/").text
    assert 'whyrec_requests_total{route="/v1/recommend",status="200"} 1.0' in server.get("/recs/metrics").text
    app.state.live.close()


def test_a_long_history_comes_in_pages_with_its_kinds_and_times(shop, shop_model):
    everything = shop_model.recommend(history=[], n=500)["item"].tolist()
    views = [
        {"user": "ann", "item": item, "event": "view", "timestamp": 1.7e9 + at}
        for at, item in enumerate(everything)
    ]
    with client(shop) as server:
        send(server, *views, {"user": "ann", "item": everything[0], "quantity": 2, "timestamp": 1.71e9})
        rows, offset = [], 0
        while offset is not None:
            answer = server.get("/v1/users", params={"user": "ann", "n": 60, "offset": offset}).json()
            rows, offset = rows + answer["items"], answer.get("next")
    assert [row["item"] for row in rows] == [everything[0], *everything[:0:-1]] and len(rows) > 120
    assert rows[0]["timestamp"] == 1.71e9 and rows[0]["events"] == [
        {"event": "purchase", "timestamp": 1.71e9, "quantity": 2},
        {"event": "view", "timestamp": 1.7e9, "quantity": 1},
    ]
