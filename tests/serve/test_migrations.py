"""Stores that a release wrote, and the steps that bring them up to date."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from tests.serve.rigs import client, everything, health, ids, program, send, sql
from tests.serve.write_released import answers
from typer.testing import CliRunner

from whyrec import InputError
from whyrec.cli import app
from whyrec.data.database import schema
from whyrec.data.database.event_store import Event, Store, StoreError
from whyrec.data.database.sql import address

RELEASED = Path(__file__).parent / "released" / "schema-1"
COLUMNS = {
    "whyrec_state": "version, name, position",
    "whyrec_events": 'position, id, "user", item, "timestamp", basket, quantity, event, rating',
    "whyrec_items": "item, position, title, facts, available",
    "whyrec_forgotten": "digest, position",
}


def restore(name, database):
    """The path of its model file."""
    if "://" in database:
        dump = RELEASED / f"{name}-postgresql.sql"
        script = re.sub(rb"(?m)^\\(un)?restrict .*", b"", dump.read_bytes())  # which an older psql lacks
        line = [program("psql"), "--set", "ON_ERROR_STOP=1", database]
        subprocess.run(line, input=script, check=True, stdout=subprocess.DEVNULL)
        return dump.with_suffix(".whyrec")
    shutil.copy(RELEASED / f"{name}-sqlite.db", database)
    return RELEASED / f"{name}-sqlite.whyrec"


def contents(database):
    return {
        table: sql(database, f"SELECT {names} FROM {table} ORDER BY 1") for table, names in COLUMNS.items()
    }


def layout(database):
    inspector = sa.inspect(sa.create_engine(address(database), poolclass=sa.NullPool))
    return {
        table: (
            [(each["name"], str(each["type"]), each["nullable"]) for each in inspector.get_columns(table)],
            inspector.get_pk_constraint(table)["constrained_columns"],
            sorted((each["name"], each["column_names"]) for each in inspector.get_indexes(table)),
        )
        for table in inspector.get_table_names()
    }


@pytest.mark.parametrize("name", ["orders", "ratings"])
def test_a_released_store_opens_whole_and_gives_the_same_answers(database, name, tmp_path):
    released = restore(name, database)
    before, wanted = contents(database), json.loads(released.with_suffix(".json").read_text())
    with client(model := shutil.copy(released, tmp_path), database) as server:
        assert contents(database) == before and health(server)["status"] == "ok"
        for user, found in answers(server).items():
            history, listed = wanted[user]["history"], wanted[user]["list"]
            assert [{key: row[key] for key in history[0]} for row in found["history"]] == history
            assert [item for item, _ in found["list"]] == [item for item, _ in listed]
            assert dict(found["list"]) == pytest.approx(dict(listed), rel=1e-4)
        assert send(server, {"id": "1.0", "user": "ann", "item": "9"})["duplicates"] == 1
    CliRunner().invoke(app, ["refit", model, "--database", database], catch_exceptions=False)
    with client(model, database) as server:
        for user, then in wanted.items():
            assert sorted(ids(server, "users", user=user)) == sorted(row["item"] for row in then["history"])


def test_a_migrated_store_is_laid_out_as_a_new_one(database):
    Store(database).close()
    new = layout(database)
    for table in new:
        sql(database, f"DROP TABLE {table}")
    restore("orders", database)
    assert layout(database) != new
    with ThreadPoolExecutor(3) as pool:  # Workers start together.
        for store in list(pool.map(Store, [database] * 3)):
            store.close()
    assert layout(database) == new and all(key for _, key, _ in new.values())


def test_a_fit_reads_an_old_store_without_changing_it(database):
    restore("orders", database)
    before = layout(database)
    with closing(Store(database, create=False)) as store:
        assert len(everything(store)) == 11 and len(store.items()) == 2 and len(store.forgotten()) == 3
    assert layout(database) == before


def test_a_worker_of_the_release_goes_on_after_the_migration(database):
    """These are its statements. It starts only on a store of version 1."""
    restore("orders", database)
    engine = sa.create_engine(address(database), isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)

    def work():
        for _ in range(8):  # so often that psycopg prepares them
            assert old.exec_driver_sql("SELECT version FROM whyrec_state").scalar_one() == 1
            old.exec_driver_sql("UPDATE whyrec_state SET position = position + 1")
            old.exec_driver_sql(
                """INSERT INTO whyrec_events (position, "user", item, "timestamp")
                SELECT position, 'old', '1', 1 FROM whyrec_state"""
            )

    with engine.connect() as old:
        work()
        with closing(Store(database)) as store:
            work()
            store.add_events([Event("old", "2", 2)])
            assert len(store.events_of("old", 0, 100)) == 17


@pytest.mark.parametrize("released", [False, True])
def test_the_tables_may_be_published_for_replication(postgresql, shop, released):
    with postgresql.another() as database:
        if released:
            restore("orders", database)
        sql(database, "CREATE PUBLICATION everything FOR ALL TABLES")
        with client(shop, database) as server:
            send(server, {"user": "bob", "item": "3"})
            for available in (False, True):
                send(server, {"item": "3", "available": available}, route="items")
            for removed in (1, 0):
                assert server.delete("/v1/users?user=bob").json() == {"removed": removed}


def test_a_migration_runs_once_and_whole(database, monkeypatch):
    def add_column(connection):
        connection.exec_driver_sql("ALTER TABLE whyrec_events ADD COLUMN device TEXT")

    restore("orders", database)
    before, steps = (layout(database), contents(database)), schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*steps, add_column, add_column])  # of which the last fails
    with pytest.raises(StoreError, match="device"):
        Store(database)
    assert (layout(database), contents(database)) == before
    monkeypatch.setattr(schema, "MIGRATIONS", [*steps, add_column])
    for _ in range(2):
        Store(database).close()
    assert sql(database, "SELECT DISTINCT device FROM whyrec_events") == [(None,)]
    monkeypatch.undo()
    with closing(Store(database)) as store:  # The step only added, so today's code goes on.
        assert store.add_events([Event("u", "1", 1)]) == 1
    assert sql(database, "SELECT revision FROM whyrec_state") == [(3,)]


def test_a_store_that_needs_newer_code_is_refused_also_by_a_running_worker(database):
    with closing(Store(database)) as store:
        sql(database, "UPDATE whyrec_state SET version = 99, revision = 99")
        with pytest.raises(StoreError, match="newer whyrec"):
            store.add_events([Event("u", "1", 1)])
    with pytest.raises(InputError, match="newer whyrec: it has version 99"):
        Store(database)
