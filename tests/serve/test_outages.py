"""Kills, a database that is down, a full disk, and model files that change under load."""

import itertools
import os
import random
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import psycopg
import pytest
from tests.serve.rigs import client, command, eventually, forked, health, ids, items, listening, send

import whyrec
from whyrec.data.database.event_store import Store
from whyrec.serve import create_app, limits, live


@pytest.mark.parametrize("kills", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_a_kill_loses_no_acknowledged_event(shop, database, kills):
    numbers, acknowledged, unsure, chance = itertools.count(), [], [], random.Random(0)

    def events(batch):
        return [{"id": f"{batch}.{n}", "user": str(batch), "item": str(n)} for n in (1, 2, 3)]

    def write(server):
        with suppress(httpx.TransportError):
            while True:
                send(server, *events(batch := next(numbers)))
                acknowledged.append(batch)
        return batch

    for _ in range(kills):
        with (
            forked(shop, database) as (process, server),
            ThreadPoolExecutor(3) as pool,
        ):
            for batch in unsure:  # as a client would, which can't know
                assert send(server, *events(batch))["stored"] in (0, 3)
                acknowledged.append(batch)
            before, writers = len(acknowledged), [pool.submit(write, server) for _ in range(3)]
            eventually(lambda: len(acknowledged) > before + 5)  # noqa: B023
            time.sleep(chance.uniform(0, 0.05))
            process.kill()
            unsure = [each.result() for each in writers]
    with closing(Store(database)) as store:
        stored = [int(each.user) for each in store.events(0, store.position())]
    assert sorted(each for each in stored if each not in unsure) == sorted(acknowledged * 3)


def test_with_the_database_down_lists_go_on(shop, postgresql):
    with client(shop, postgresql.database()) as server:
        send(server, {"user": "ann", "item": "3"})
        server.delete("/v1/users?user=7")
        before = items(server, user="ann")
        postgresql.stop()
        try:
            assert items(server, user="ann") == before
            assert [row["personal"] for row in items(server, user=["42", "7"], n=1)] == [True, False]
            assert server.post("/v1/events", json=[{"user": "ann", "item": "5"}]).status_code == 503
            assert health(server)["database"] == "down"
            assert "whyrec_database_up 0" in server.get("/metrics").text
        finally:
            postgresql.start()
        eventually(lambda: health(server)["status"] == "ok")
        send(server, {"user": "ann", "item": "6"})
        assert ids(server, "users", user="ann") == ["6", "3"]


def test_a_database_that_hangs_holds_up_no_list(shop, postgresql, monkeypatch):
    monkeypatch.setattr(limits, "READ_SECONDS", 0.2)
    with client(shop, database := postgresql.database()) as server:
        with psycopg.connect(database) as other:
            other.execute("LOCK TABLE whyrec_state")
            answer = server.get("/v1/recommend?user=42").json()
            assert answer["items"][0]["personal"] and "database is down" in answer["warnings"][0]
        eventually(lambda: health(server)["status"] == "ok")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_with_the_disk_full_lists_go_on(shop):
    with forked(shop, None) as (process, server):
        was = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200_000, was[1]))
        stored = 0
        while (response := server.post("/v1/events", json=[{"user": "ann", "item": "3"}] * 20)).is_success:
            stored += 1
        assert response.status_code == 503 and stored
        time.sleep(1.5)  # past a trial write
        assert health(server)["database"] == "refuses writes"
        assert items(server, "users", user="ann")[0]["count"] == 20 * stored
        assert items(server, user="ann")[0]["personal"]
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, was)
        eventually(lambda: health(server)["status"] == "ok")
        assert send(server, {"user": "ann", "item": "5"})["stored"] == 1


def test_twenty_swaps_under_load_fail_no_request(films, film_model, sample, monkeypatch):
    monkeypatch.setattr(live, "_PULSE", 0.02)
    models, done = [whyrec.ItemKNN().fit(sample.ratings), film_model], threading.Event()
    wanted = {tuple(each.recommend("42")["item"]) for each in models}

    def ask(user):
        seen = set()
        while not done.is_set():
            seen.add(tuple(ids(server, user="42", explain="short")))
            send(server, {"user": user, "item": "3"})
            assert ids(server, "users", user=user) == ["3"]
        return seen

    with (
        listening(create_app(films)) as url,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as server,
        ThreadPoolExecutor(3) as pool,
    ):
        askers = [pool.submit(ask, user) for user in "abc"]
        try:
            for swap in range(20):
                models[swap % 2].save(films)
                eventually(lambda: health(server)["swaps"] > swap)  # noqa: B023
        finally:
            done.set()
        assert set().union(*(each.result() for each in askers)) == wanted and len(wanted) == 2


def test_a_damaged_file_leaves_the_old_model_serving(films):
    whole = films.read_bytes()
    with client(films) as server:
        before = items(server, user="42")
        for damage in (
            lambda: films.write_bytes(whole[:999]),
            lambda: films.write_bytes(whole[:-1] + b"!"),
            films.unlink,
        ):
            damage()
            eventually(lambda: "earlier model" in health(server)["model"])
            assert items(server, user="42") == before
            films.write_bytes(whole)
            eventually(lambda: health(server)["status"] == "ok")


def test_workers_share_events_and_metrics_and_end_with_their_parent(shop):
    with command("serve", shop, "--workers", 2) as (process, server):
        server.headers["Connection"] = "close"  # so that each request may reach another
        for item in range(1, 21):
            send(server, {"user": "ann", "item": item})
            assert len(items(server, "users", user="ann")) == item
        eventually(lambda: "whyrec_events_total 20.0" in server.get("/metrics").text)
        children = psutil.Process(process.pid).children()
        os.kill(process.pid, signal.SIGTERM)
        assert len(children) >= 2
        eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))
