"""The event store: events, items and forgotten people, in SQLite or PostgreSQL.

Every change has a position. A writer takes its positions by updating one row, which stays locked until it
commits. So whoever has seen a position can see all that lies before it, and one number tells what a model has read.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from whyrec.data.database import identities, schema, stamps
from whyrec.data.database.schema import EVENTS, FORGOTTEN, ITEMS, PEOPLE, STATE
from whyrec.data.database.sql import address, cause, driver_options, name_of
from whyrec.data.database.sqlite_file import WAIT, SQLiteFile
from whyrec.errors import InputError, warn

# PostgreSQL's settings hold for one transaction, since a pooler such as PgBouncer lends the session to others.
_BEGIN_READING = f"BEGIN; SET LOCAL lock_timeout = '{WAIT}s'"
_BEGIN_WRITING = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{WAIT}s';
    SET LOCAL idle_in_transaction_session_timeout = '30s'; -- A server that vanished must not keep the lock.
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"""
_UNTRANSLATABLE = "22P05"  # PostgreSQL gives this code for a character that the database's encoding lacks.


class StoreError(OSError):
    """The database is down, full or locked."""


class Event(NamedTuple):
    user: str | None  # A guest has None, and a basket.
    item: str
    timestamp: float
    basket: str | None = None
    quantity: float | None = None
    event: str | None = None
    rating: float | None = None


class Detail(NamedTuple):
    """What an event may also carry, and a history doesn't hold."""

    list: str | None = None
    price: float | None = None
    context: Mapping[str, Any] | None = None


class Item(NamedTuple):
    """What is None stays as it was."""

    item: str
    title: str | None = None
    facts: Mapping[str, Any] | None = None
    available: bool | None = None
    vector: Sequence[float] | None = None


_EVENT = [EVENTS.c[name] for name in Event._fields]
_LATER = EVENTS.c.position > sa.bindparam("after")
_ITEMS = sa.select(*(ITEMS.c[name] for name in Item._fields)).where(ITEMS.c.position > sa.bindparam("after"))
# A position is never below the clock, so that a store restored from a backup doesn't give out a position again.
_NOW = sa.bindparam("now", type_=sa.BigInteger)
_ADVANCE = STATE.update().values(
    position=sa.case((STATE.c.position > _NOW, STATE.c.position), else_=_NOW) + sa.bindparam("count")
)
_POSITION = "SELECT position FROM whyrec_state"
# A worker asks these after every write.
_USERS = 'SELECT "user" FROM whyrec_events WHERE position > :after LIMIT :most'
_FORGOTTEN = "SELECT digest, position FROM whyrec_forgotten WHERE position > :after"
_MERGES = "SELECT visitor, account FROM whyrec_merges WHERE position > :after"
_ANY_ITEM = "SELECT 1 FROM whyrec_items WHERE position > :after LIMIT 1"
_ATTRIBUTES_OF = 'SELECT CAST(attributes AS TEXT) FROM whyrec_people WHERE "user" = :user'
_MERGES_OF = """SELECT visitor, account FROM whyrec_merges
    WHERE account = COALESCE((SELECT account FROM whyrec_merges WHERE visitor = :user), :user)"""
_OF_USER = """SELECT "user", item, "timestamp", basket, quantity, event, rating FROM whyrec_events
    WHERE "user" = :user AND position > :after ORDER BY position DESC LIMIT :most"""


def digest(store_name: str, user: str) -> str:
    """Return what is kept of a forgotten person: enough to know their id when it comes again."""
    return hashlib.sha256(f"{store_name} {user}".encode()).hexdigest()


class Store:
    def __init__(self, database: str, create: bool = True):
        """Without `create` it is opened to be read: a database that has no store is left alone, and `name` is empty."""
        url = address(database, existing=not create)
        self.place, self.name, self._has_people = name_of(url), "", False
        self._file: SQLiteFile | None = None
        options: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "pool_size": 8}
        if url.get_backend_name() == "postgresql":
            url = url.set(drivername="postgresql+psycopg")
            waits = {"connect_timeout": WAIT, "tcp_user_timeout": 10_000}
            self._engine = sa.create_engine(url, connect_args=driver_options(url) | waits, **options)
        elif url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            self._file = SQLiteFile(self.place)
            self._engine = sa.create_engine(
                url.set(drivername="sqlite"), creator=self._file.connect, **options
            )
        else:
            raise InputError(f"Events can't be stored in {self.place}. Give an SQLite file, or PostgreSQL.")
        self.is_local = self._file is not None
        self._insert: Any = sqlite.insert if self.is_local else postgresql.insert
        try:
            with self._translated():
                self._open(create)
        except BaseException:
            self.close()
            raise

    def _open(self, create: bool) -> None:
        with self.reading() as connection:
            revision = schema.revision_of(connection)
        if not (create or revision):
            return
        if create and self._file:
            self._file.log_ahead()
        if revision < (schema.latest_revision() if create else schema.OLDEST_READABLE):
            with self.writing() as connection:
                schema.migrate(connection)
            revision = schema.latest_revision()
        self._has_people = revision > 1
        self.name = self.rows(sa.select(STATE.c.name))[0].name
        if create and self._file:
            self._file.watch()

    def close(self) -> None:
        """An SQLite store is then whole in its one file, even if several workers stop together."""
        if self._file:
            with suppress(sqlite3.Error):
                self._file.check()
                self._file.checkpoint(patience=1)
            with suppress(StoreError):
                self.rescue()
            self._file.close()
        self._engine.dispose()

    @property
    def replaced(self) -> bool:
        """Whether its SQLite files were found removed or replaced. It takes no write after that."""
        return self._file is not None and self._file.replaced

    def check(self) -> None:
        """Raise StoreError if its SQLite files were removed or replaced."""
        if self._file:
            with self._translated():
                self._file.check()

    def rescue(self) -> Path | None:
        """If the store is `replaced`, copy what it held to a new file, and let go of the old ones."""
        if not (self._file and self.replaced):
            return None
        try:
            with self._translated():
                return self._file.rescue()
        finally:
            self._engine.dispose()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.SQLAlchemyError, sqlite3.Error) as error:
            if getattr(getattr(error, "orig", None), "sqlstate", None) == _UNTRANSLATABLE:
                raise InputError(f"The database can't hold this text: {cause(error)}.") from error
            raise StoreError(f"{self.place}: {cause(error)}") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self._translated(), self._engine.connect() as connection:
            try:
                connection.exec_driver_sql(begin)
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                with suppress(sa.exc.SQLAlchemyError):  # It may be rolled back already, or cut off.
                    connection.exec_driver_sql("ROLLBACK")
                raise

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN" if self.is_local else _BEGIN_READING)

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        self.check()
        with self._transaction("BEGIN IMMEDIATE" if self.is_local else _BEGIN_WRITING) as connection:
            yield connection
        self.check()  # The files may have gone during the write, which must then not be acknowledged.

    def _take(self, connection: sa.Connection, count: int) -> int:
        """Take so many new positions, and return the first."""
        connection.execute(_ADVANCE, {"now": time.time_ns() // 1000, "count": count})
        return self._own_position(connection) - count + 1

    def _own_position(self, connection: sa.Connection) -> int:
        """Return the latest position, or raise StoreError unless the tables are still the ones that were opened."""
        state = connection.exec_driver_sql("SELECT name, version, position FROM whyrec_state").one()
        if state.name != self.name:
            raise StoreError(f"{self.place}: another store has taken its place. Restart the server.")
        if state.version > schema.latest_revision():
            raise StoreError(f"{self.place}: a newer whyrec has changed the store. Upgrade whyrec.")
        return state.position

    def add_events(
        self,
        events: Sequence[Event],
        ids: Sequence[str | None] | None = None,
        undated: Collection[int] = (),
        details: Sequence[Detail] | None = None,
    ) -> int:
        """Store all or none. Returns how many were new: an id is stored once.

        The event of a visitor who has been merged goes to their account.

        Args:
            undated: The indexes of the events that came without a timestamp, and have the time of their arrival.
                Each is moved on, if need be, to follow what came before it for the same person and item.
        """
        if not events:
            return 0
        with self.writing() as connection:
            first = self._take(connection, len(events))
            accounts = identities.accounts_of(connection, {event.user for event in events})
            given = zip(events, ids or [None] * len(events), details or [Detail()] * len(events), strict=True)
            rows = [
                event._asdict()
                | detail._asdict()
                | {"id": key, "position": first + at, "user": accounts.get(event.user, event.user)}
                for at, (event, key, detail) in enumerate(given)
            ]
            for at, timestamp in stamps.in_order(connection, rows, set(undated)).items():
                rows[at]["timestamp"] = timestamp
            connection.execute(self._insert(EVENTS).on_conflict_do_nothing(index_elements=["id"]), rows)
            return connection.execute(
                sa.select(sa.func.count()).where(_LATER), {"after": first - 1}
            ).scalar_one()

    def put_items(self, items: Sequence[Item]) -> None:
        insert = self._insert(ITEMS)
        given = {n: sa.func.coalesce(insert.excluded[n], ITEMS.c[n]) for n in (*Item._fields[1:], "position")}
        with self.writing() as connection:
            position = self._take(connection, 1)
            if rows := [item._asdict() | {"position": position} for item in items]:
                connection.execute(insert.on_conflict_do_update(index_elements=["item"], set_=given), rows)

    def digest(self, user: str) -> str:
        return digest(self.name, user)

    def put_people(self, attributes: Mapping[str, Mapping[str, Any]]) -> None:
        """Store each person's attributes, which replace those of the same names."""
        with self.writing() as connection:
            identities.describe(connection, attributes, self._take(connection, 1))

    def merge(self, visitor: str, account: str) -> int:
        """Let the visitor's id stand for the account from now on, and return the number of events that moved."""
        with self.writing() as connection:
            return identities.merge(connection, visitor, account, self._take(connection, 1))

    def forget(self, user: str) -> int:
        """Forget a person under every id that was merged with this one, and return the number of events removed."""
        with self.writing() as connection:
            latest = {"position": self._take(connection, 1)}
            ids = identities.ids_of(connection, user)
            insert = self._insert(FORGOTTEN).on_conflict_do_update(index_elements=["digest"], set_=latest)
            connection.execute(insert, [{"digest": self.digest(each), **latest} for each in ids])
            events, rows = identities.remove(connection, ids)
        if rows and not all(map(self._erase, ids)):
            warn(
                "Their events are removed, but the database's file may hold traces of them until its next VACUUM."
            )
        return events

    def _erase(self, text: str) -> bool:
        try:
            return self._file is None or self._file.erase(text)
        except sqlite3.Error:  # The disk may be too full to rewrite the file.
            return False

    def probe(self, size: int) -> None:
        """Raise StoreError unless so many bytes can be written. It also empties SQLite's log, if no reader needs it."""
        with self.writing() as connection:
            self._own_position(connection)
            connection.execute(STATE.update().values(probe=os.urandom(size)))
        if self._file:
            with self._translated():
                self._file.checkpoint()

    def position(self) -> int:
        return self.quickly(_POSITION)[0][0]

    def quickly(self, query: str, **values: Any) -> Sequence[Any]:
        """Run one statement with no transaction around it, for what every request asks."""
        if self._file is None:
            with self._translated(), self._engine.connect() as connection:
                return connection.execute(sa.text(query), values).all()
        try:
            return self._file.read(query, values)
        except sqlite3.Error as error:
            raise StoreError(f"{self.place}: {error}") from error

    def rows(self, query: sa.Executable, **values: Any) -> Sequence[Any]:
        with self.reading() as connection:
            return connection.execute(query, values).all()

    def events_of(self, user: str, after: int, most: int) -> list[Event]:
        """Return the last `most` of a user's events, in the order in which they came."""
        return list(map(Event._make, self.quickly(_OF_USER, user=user, after=after, most=most)[::-1]))

    def events(self, after: int, until: int) -> list[Event]:
        """Return the events between two positions, and every guest's, since no model holds those."""
        query = sa.select(*_EVENT).where(_LATER | EVENTS.c.user.is_(None), EVENTS.c.position <= until)
        return list(map(Event._make, self.rows(query.order_by(EVENTS.c.position), after=after)))

    def users(self, after: int, most: int) -> list[str | None]:
        """Return the user of each later event."""
        return [user for (user,) in self.quickly(_USERS, after=after, most=most)]

    def newcomers(self, after: int) -> list[str]:
        """Return everyone who has a later event, once."""
        query = sa.select(EVENTS.c.user).where(_LATER, EVENTS.c.user.is_not(None)).distinct()
        return sorted(user for (user,) in self.rows(query, after=after))

    def identity(self, user: str) -> tuple[str, list[str]]:
        """Return the account that an id stands for, and the visitors that were merged into it."""
        rows = self.quickly(_MERGES_OF, user=user) if self._has_people else []
        return rows[0][1] if rows else user, [visitor for visitor, _ in rows]

    def merges(self, after: int = 0) -> dict[str, str]:
        """Return the account of each visitor."""
        return dict(self.quickly(_MERGES, after=after)) if self._has_people else {}

    def people(self, after: int = 0) -> dict[str, dict[str, Any]]:
        """Return the attributes of each user."""
        query = sa.select(PEOPLE.c.user, PEOPLE.c.attributes).where(PEOPLE.c.position > after)
        return dict(self.rows(query)) if self._has_people else {}

    def attributes_of(self, user: str) -> dict[str, Any]:
        rows = self.quickly(_ATTRIBUTES_OF, user=user) if self._has_people else []
        return json.loads(rows[0][0]) if rows else {}

    def contexts(self) -> Sequence[Any]:
        """Return the events that have a user and a context, with that."""
        query = sa.select(*_EVENT, EVENTS.c.context).where(
            EVENTS.c.context.is_not(None), EVENTS.c.user.is_not(None)
        )
        return self.rows(query.order_by(EVENTS.c.position)) if self._has_people else []

    def sample_items(self, most: int, latest: bool) -> set[str]:
        """Return the items of the first events, or of the latest."""
        order = EVENTS.c.position.desc() if latest else EVENTS.c.position
        return {item for (item,) in self.rows(sa.select(EVENTS.c.item).order_by(order).limit(most))}

    def items(self, after: int = 0) -> list[Item]:
        if not self.quickly(_ANY_ITEM, after=after):
            return []
        query = _ITEMS if self._has_people else _ITEMS.with_only_columns(*_ITEMS.selected_columns[:-1])
        return sorted((Item(*row) for row in self.rows(query, after=after)), key=lambda each: each.item)

    def forgotten(self, after: int = 0) -> dict[str, int]:
        """Return the position at which each person was forgotten, by digest."""
        return dict(self.quickly(_FORGOTTEN, after=after))
