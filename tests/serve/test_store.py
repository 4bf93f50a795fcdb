"""The event store, on SQLite and on PostgreSQL."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import psycopg
import pytest
from tests.serve.rigs import everything, sql

from whyrec import InputError
from whyrec.data.database.event_store import Event, Item, Store, StoreError
from whyrec.data.database.sql import address, name_of, read_query, write_lists
from whyrec.errors import warned


@pytest.fixture
def store(database):
    with closing(Store(database)) as opened:
        yield opened


def test_events_come_back_as_they_went_in(store):
    odd = "'); DROP TABLE whyrec_events; -- %s :user é"
    events = [Event(odd, "007", 1.7e9 + 0.125, "b", 2.5, "cart", 4.0), Event(None, "7", 5.0, odd)]
    assert store.add_events(events) == 2
    assert everything(store) == events
    assert store.events_of(odd, 0, 10) == events[:1]


def test_an_id_is_stored_once_whoever_sends_it(store, database):
    def write(_):
        with closing(Store(database)) as own:
            return sum(own.add_events([Event("u", str(n), n)] * 2, [str(n)] * 2) for n in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(write, range(4))) == 10
    assert [each.item for each in everything(store)] == list("0123456789")


def test_a_reader_that_follows_the_position_misses_nothing(store):
    def write(user):
        for n in range(25):
            store.add_events([Event(str(user), str(n), n)] * 3)

    seen, after = [], 0
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, user) for user in range(4)]
        while True:
            done, position = all(each.done() for each in writers), store.position()
            seen, after = seen + store.events(after, position), position
            if done:
                break
    assert len(seen) == 300 and seen == everything(store)


def test_a_batch_is_stored_whole_or_not_at_all(store):
    with pytest.raises(StoreError):
        store.add_events([Event("u", "1", 1), Event("u", None, 2)])
    assert store.add_events([Event("u", "2", 3)]) == 1
    assert everything(store) == [Event("u", "2", 3)]


def test_an_item_keeps_what_a_later_write_leaves_out(store):
    store.put_items([Item("a", "A", {"genre": ["x"]}), Item("b", available=False), Item("b", "B")])
    position = store.position()
    store.put_items([Item("a", available=False)])
    assert store.items() == [Item("a", "A", {"genre": ["x"]}, False), Item("b", "B", None, False)]
    assert [each.item for each in store.items(position)] == ["a"]


def test_forgetting_keeps_no_id(store, database):
    store.add_events([Event("ann@example.com", "1", 1), Event("bob", "1", 2)])
    assert store.forget("ann@example.com") == 1
    assert everything(store) == [Event("bob", "1", 2)]
    assert list(store.forgotten()) == [store.digest("ann@example.com")]
    assert "ann" not in str(sql(database, "SELECT * FROM whyrec_forgotten"))


def test_a_restored_store_gives_out_no_position_again(store, database):
    store.add_events([Event("u", "1", 1)])
    read = store.position()
    sql(database, "DELETE FROM whyrec_events")
    sql(database, "UPDATE whyrec_state SET position = 0")
    store.add_events([Event("u", "2", 2)])
    assert store.events_of("u", read, 10) == [Event("u", "2", 2)]


def test_servers_that_start_together_make_one_store(database):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(Store, [database] * 4))
    assert len({each.name for each in stores}) == 1


def test_a_store_that_was_swapped_for_another_takes_no_write(store, database):
    sql(database, "UPDATE whyrec_state SET name = 'another'")
    for write in (lambda: store.forget("u"), lambda: store.probe(1)):
        with pytest.raises(StoreError, match=r"another store|replaced"):
            write()


def readable(folder, texts):
    """Read by the test's own process, which thereby drops SQLite's locks. So no other process may use the store."""
    held = b"".join(path.read_bytes() for path in folder.iterdir())
    return [text for text in texts if text.encode() in held]


def test_a_forgotten_id_is_in_none_of_the_files(tmp_path):
    """SQLite now and then leaves a row's copy in the free part of a page. A dropped table stands in for that."""
    chance = random.Random(0)
    people = [f"{chance.getrandbits(40):010x}@example.com" for _ in range(60)]
    with closing(Store(path := str(tmp_path / "store.db"))) as store:
        store.add_events([Event(chance.choice(people), "1", at) for at in range(1000)])
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.executescript("PRAGMA secure_delete = OFF; CREATE TABLE t AS SELECT * FROM whyrec_events")
            other.execute("DROP TABLE t")
        for person in people[:3]:
            assert store.forget(person)
            assert readable(tmp_path, [person, people[-1]]) == [people[-1]]


def test_forgetting_during_a_backup_says_so_and_is_finished_later(tmp_path):
    with closing(Store(path := str(tmp_path / "store.db"))) as store:
        store.add_events([Event("ann@example.com", "1", 1)])
        with closing(sqlite3.connect(path)) as reader:
            reader.executescript("BEGIN; SELECT * FROM whyrec_events")
            token = warned.set(said := [])
            assert store.forget("ann@example.com") == 1
            warned.reset(token)
        assert "may hold traces" in said[0]
        store.probe(1)
        assert not readable(tmp_path, ["ann@example.com"])


def stamped(store, *events):
    """Those at time 100 came without a timestamp."""
    store.add_events(events, undated=[at for at, each in enumerate(events) if each.timestamp == 100])
    return [each.timestamp for each in everything(store)[-len(events) :]]


@pytest.mark.parametrize("who", [{"user": "ann"}, {"user": None, "basket": "b"}])
@pytest.mark.parametrize("ahead", [105, 4e9], ids=["of the arrival", "of the store's clock"])
def test_an_undated_event_follows_its_pairs_latest(store, who, ahead):
    def event(item, timestamp, kind):
        return Event(item=item, timestamp=timestamp, event=kind, **who)

    stamped(store, event("1", ahead, "cart"), event("1", 50, "view"), Event("bob", "2", 5e9))
    assert stamped(store, event("2", 100, "view"), Event(None, "1", 100, "other")) == [100, 100]
    assert stamped(store, event("1", 60, "removal")) == [60]
    (removal,), (cart,) = (stamped(store, event("1", 100, kind)) for kind in ("removal", "cart"))
    assert ahead < removal < cart < ahead + 0.01


def test_undated_events_keep_their_order_and_an_order_stays_one(store):
    def event(item, kind, timestamp=100, rating=None):
        return Event("ann", item, timestamp, event=kind, rating=rating)

    cart, *order = stamped(store, event("1", "cart"), *(event(item, "purchase") for item in "122"))
    assert cart < order[0] == order[1] < order[2]
    rising = [event("3", "like", 107), event("3", "unlike"), event("3", "like")]
    times = stamped(store, *rising, event("3", None, rating=5), event("3", None, rating=1))
    assert times == sorted(set(times)) and times[-1] < 107.01


def test_stamping_reads_none_of_a_persons_past(tmp_path, monkeypatch):
    def counted(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    connect, steps, costs = sqlite3.connect, [], []
    monkeypatch.setattr(sqlite3, "connect", counted)
    with closing(Store(str(tmp_path / "store.db"))) as store:
        for past in (1, 2000):
            store.add_events([Event(user, "1", 1, "b") for user in ("ann", None)] * past)
            steps.clear()
            store.add_events([Event(user, "1", 4e9 + past, "b") for user in ("ann", None)], undated=[0, 1])
            costs.append(len(steps))
    assert costs[1] < 2 * costs[0]


def use(database):
    """All that the server and the commands do with a database."""
    with closing(Store(database)) as store:
        for at in range(20):
            assert store.add_events([Event("zoë", str(at), at)], [f"é{at}"], undated=[0]) == 1
            assert store.events_of("zoë", 0, 1) == [Event("zoë", str(at), at)]
        store.put_items([item := Item("1", "Crème", {"goût": ["brûlé"]}, True)])
        assert store.items() == [item] and store.forget("zoë") == 20
    write_lists([pd.DataFrame({"user": ["zoë"] * 10, "rank": 1})] * 3, database, "lists")
    assert list(read_query(database, "SELECT * FROM lists").frame["user"]) == ["zoë"] * 30


def test_behind_pgbouncer_nothing_fails_and_no_setting_leaks(postgresql):
    with postgresql.pooled() as url:
        with psycopg.connect(url) as one, psycopg.connect(url) as two:  # so that both sessions are there
            one.execute("SELECT 1"), two.execute("SELECT 1")
        use(url)
        with psycopg.connect(url) as one, psycopg.connect(url) as two:
            for other in (one, two):
                assert other.execute("SHOW lock_timeout").fetchone() == ("0",)
                assert other.execute("SHOW idle_in_transaction_session_timeout").fetchone() == ("0",)
                assert not other.execute("SELECT * FROM pg_prepared_statements").fetchall()


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2", "postgresql+asyncpg"])
def test_an_apps_own_url_works(postgresql, scheme):
    use(postgresql.database().replace("postgresql", scheme, 1))


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_in_another_encoding_works(postgresql, encoding):
    with postgresql.another(f"ENCODING '{encoding}'") as url:
        use(url)
        if encoding == "LATIN1":
            with closing(Store(url)) as store, pytest.raises(InputError, match="can't hold this text"):
                store.add_events([Event("安", "1", 1)])


@pytest.mark.parametrize("password", ["hunter2", "p@ss-word", "@a@b@", "p@ss/wo:rd", "p@ss?word#", "p%40ss"])
@pytest.mark.parametrize("options", ["", "?application_name=me@home"])
def test_a_password_is_read_whole_and_never_shown(postgresql, password, options):
    place = f"127.0.0.1:{postgresql.port}/absent"
    url = address(given := f"postgresql://whyrec:{password}@{place}{options}")
    assert url.password == password.replace("%40", "@")
    assert name_of(url) == f"postgresql://whyrec:***@{place}"
    with pytest.raises(StoreError, match='database "absent" does not exist') as caught:
        Store(given)
    assert password not in str(caught.value)


@pytest.mark.parametrize(
    "given",
    ["host=db password=hunter2", "postgresql:/me:hunter2@db/shop", "postgresql://me:hunter2@db:port/shop"],
)
def test_what_is_no_url_is_neither_shown_nor_taken_for_a_file(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no URL") as caught:
        Store(given)
    assert "hunter2" not in str(caught.value) and not list(tmp_path.iterdir())


def test_events_are_stored_while_lists_are_made_for_a_table(store, database):
    def lists(item, fail=False):
        for user in "abc":
            yield pd.DataFrame({"user": [user], "item": item})
            assert store.add_events([Event(user, item, 1)]) == 1
            assert item == "old" or sql(database, "SELECT item FROM lists") == [("old",)] * 3
        if fail:
            raise KeyboardInterrupt

    write_lists(lists("old"), database, "lists")
    sql(database, "CREATE VIEW shown AS SELECT item FROM lists")
    with pytest.raises(KeyboardInterrupt):
        write_lists(lists("broken", fail=True), database, "lists")
    write_lists(lists("new"), database, "lists")
    assert sql(database, "SELECT * FROM shown") == [("new",)] * 3
