"""SQLite's files under a running server, and the manual's own commands for backups and lists."""

import os
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from tests.command import whyrec
from tests.serve.rigs import (
    client,
    command,
    eventually,
    everything,
    forked,
    health,
    ids,
    program,
    send,
    sql,
)

from whyrec.data.database.event_store import Event, Store

MANUAL = (Path(__file__).parents[2] / "docs/serving.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(?:sh|sql)\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
BACK_UP = {"sqlite": "VACUUM INTO", "postgresql": "pg_dump"}
RESTORE = {"sqlite": "cp events-backup.db", "postgresql": "psql"}


def block(mark):
    (found,) = (each for each in BLOCKS if mark in each)
    return found


def shell(script, folder, database=""):
    for name in {"sqlite3", "pg_dump", "psql"} & set(script.split()):
        program(name)
    variables = os.environ | {"WHYREC_DATABASE": database}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def people(database):
    with closing(Store(str(database), create=False)) as store:
        if store.is_local:
            assert sql(str(database), "PRAGMA integrity_check") == [("ok",)]
        return {each.user for each in everything(store)}


def fill(server, user):
    send(server, *({"id": f"{user}.{at}", "user": user, "item": "3"} for at in range(300)))


@pytest.mark.parametrize(
    ("accident", "left"),
    [
        ("rm shop.whyrec.db*", None),
        ("rm shop.whyrec.db", None),
        ("rm shop.whyrec.db-wal", {"early", "late"}),
        ("rm shop.whyrec.db-shm shop.whyrec.db-wal", {"early", "late"}),
        ("mv backup.db shop.whyrec.db", {"early"}),
    ],
)
def test_files_that_are_removed_or_replaced_lose_no_acknowledged_event(shop, tmp_path, accident, left):
    with client(shop) as server:
        fill(server, "early")
        sql(database := f"{shop}.db", f"VACUUM INTO '{tmp_path}/backup.db'")
        fill(server, "late")
        shell(accident, tmp_path)
        assert server.post("/v1/events", json=[{"user": "lost", "item": "3"}]).status_code == 503
        assert server.post("/v1/items", json=[{"item": "3", "available": False}]).status_code == 503
        assert server.delete("/v1/users?user=early").status_code == 503
        assert (health(server)["status"], health(server)["database"]) == ("degraded", "replaced")
        assert ids(server, user="42")
    (rescued,) = tmp_path.glob("shop.whyrec.db.rescued-*")
    assert people(rescued) == {"early", "late"}
    assert (people(database) if Path(database).exists() else None) == left


def test_an_idle_server_saves_its_events_at_once(shop, tmp_path):
    with client(shop) as server:
        fill(server, "ann")
        shell("rm shop.whyrec.db*", tmp_path)
        (rescued,) = eventually(
            lambda: [each for each in tmp_path.glob("*.rescued-*") if "rescued" in each.suffix]
        )
    assert people(rescued) == {"ann"}


@pytest.mark.parametrize("checkpointed", [False, True])
@pytest.mark.parametrize("backup", ["VACUUM INTO 'backup.db'", ".backup backup.db", "another store"])
def test_a_backup_copied_over_the_open_file_stops_writes_and_is_not_corrupted(
    shop, tmp_path, backup, checkpointed
):
    with client(shop) as server:
        fill(server, "early")
        if backup == "another store":
            with closing(Store(str(tmp_path / "backup.db"))) as other:
                other.add_events([Event("early", "1", 1)] * 2000)
        else:
            shell(f'sqlite3 shop.whyrec.db "{backup}"', tmp_path)
        fill(server, "late")
        if checkpointed:
            server.app.state.live.store.probe(1)
            send(server, {"user": "late", "item": "5"})
        shell("cp backup.db shop.whyrec.db", tmp_path)
        assert server.post("/v1/events", json=[{"user": "lost", "item": "3"}]).status_code == 503
    assert people(f"{shop}.db") in ({"early"}, {"early", "late"})


def test_ordinary_work_on_the_file_is_no_replacement(tmp_path):
    chores = [
        "CREATE TABLE mine (a)",
        "VACUUM",
        "PRAGMA wal_checkpoint",
        "DROP TABLE mine",
        "VACUUM",
        "ANALYZE",
    ]
    path, done = str(tmp_path / "store.db"), threading.Event()

    def write(_):
        with closing(Store(path)) as store:
            count = 0
            while not done.wait(0.005):
                count += store.add_events([Event("ann", "1", 1)] * 20)
                if count % 100 == 0:
                    store.probe(1)
            return count

    with closing(Store(path)) as idle, ThreadPoolExecutor(2) as pool:
        writers = pool.map(write, range(2))
        try:
            for chore in chores * 3:
                shell(f"sqlite3 -cmd '.timeout 5000' store.db '{chore}'; touch store.db", tmp_path)
        finally:
            done.set()
        assert sum(writers) == len(everything(idle)) > 0
        idle.check()


def test_after_a_clean_stop_the_one_file_holds_everything(shop, tmp_path):
    with command("serve", shop, "--workers", 2) as (_, server):
        server.headers["Connection"] = "close"  # so that each request may reach another
        for user in "abcdefgh":
            send(server, {"user": user, "item": "3"})
            assert ids(server, "users", user=user) == ["3"]
    assert not any(each.stat().st_size for each in tmp_path.glob("*-wal"))
    assert people(shutil.copy(f"{shop}.db", tmp_path / "copy.db")) == set("abcdefgh")


def test_the_manuals_backup_ends_under_load_and_restores_after_a_kill(shop, database, tmp_path):
    kind, done = "postgresql" if "://" in database else "sqlite", threading.Event()
    database = database if kind == "postgresql" else f"{shop}.db"

    def write():
        while not done.is_set():
            send(server, {"user": "busy", "item": "3"})

    with forked(shop, database) as (_, server), ThreadPoolExecutor(1) as pool:
        fill(server, "early")
        writer = pool.submit(write)
        try:
            for _ in range(2):  # Each night's replaces the last.
                shell(block(BACK_UP[kind]), tmp_path, database)
        finally:
            done.set()
        writer.result()
        fill(server, "late")
    shell(block(RESTORE[kind]), tmp_path, database)
    with client(shop, database) as server:
        send(server, {"user": "next", "item": "3"})
        assert health(server)["status"] == "ok"
    assert people(database) - {"busy"} == {"early", "next"}


def test_the_manuals_query_finds_a_users_list(shop, shop_model, database):
    Store(database).close()
    whyrec("recommend", shop, "--all", "--short", "--table", "recommendations", "--database", database)
    rows = sql(database, block("FROM recommendations"))
    assert [row.item for row in rows] == list(shop_model.recommend("42")["item"])
