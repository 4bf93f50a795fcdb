"""The event store: events, items and forgotten people, in SQLite or PostgreSQL.

Every change has a position. A writer takes its positions by updating one row, which stays locked until it
commits. So whoever has seen a position can see all that lies before it, and one number tells what a model has read.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from whyrec.data.database import schema, stamps
from whyrec.data.database.schema import EVENTS, FORGOTTEN, ITEMS, STATE
from whyrec.data.database.sql import address, cause, driver_options, name_of
from whyrec.data.database.sqlite_file import WAIT, SQLiteFile
from whyrec.errors import InputError, warn

# PostgreSQL's settings hold for one transaction, since a pooler such as PgBouncer lends the session to others.
_BEGIN_READING = f"BEGIN; SET LOCAL lock_timeout = '{WAIT}s'"
_BEGIN_WRITING = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{WAIT}s';
    SET LOCAL idle_in_transaction_session_timeout = '30s'; -- A server that vanished must not keep the lock.
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"""
_UNTRANSLATABLE = "22P05"  # PostgreSQL's code for a character that the database's encoding lacks


class StoreError(OSError):
    """The database is down, full or locked."""


class Event(NamedTuple):
    user: str | None  # None for a guest, who has a basket
    item: str
    timestamp: float
    basket: str | None = None
    quantity: float | None = None
    event: str | None = None
    rating: float | None = None


class Item(NamedTuple):
    """What is None stays as it was."""

    item: str
    title: str | None = None
    facts: Mapping[str, Any] | None = None
    available: bool | None = None


_EVENT = [EVENTS.c[name] for name in Event._fields]
_LATER = EVENTS.c.position > sa.bindparam("after")
_USERS = sa.select(EVENTS.c.user).where(_LATER).limit(sa.bindparam("most"))
_ITEMS = sa.select(*(ITEMS.c[name] for name in Item._fields)).where(ITEMS.c.position > sa.bindparam("after"))
_FORGOTTEN = sa.select(FORGOTTEN).where(FORGOTTEN.c.position > sa.bindparam("after"))
# Never below the clock, so that a store restored from a backup doesn't give out a position again.
_NOW = sa.bindparam("now", type_=sa.BigInteger)
_ADVANCE = STATE.update().values(
    position=sa.case((STATE.c.position > _NOW, STATE.c.position), else_=_NOW) + sa.bindparam("count")
)
_POSITION = "SELECT position FROM whyrec_state"
_OF_USER = """SELECT "user", item, "timestamp", basket, quantity, event, rating FROM whyrec_events
    WHERE "user" = :user AND position > :after ORDER BY position DESC LIMIT :most"""


def digest(store_name: str, user: str) -> str:
    """What is kept of a forgotten person: enough to know their id when it comes again."""
    return hashlib.sha256(f"{store_name} {user}".encode()).hexdigest()


class Store:
    def __init__(self, database: str, create: bool = True):
        """Without `create` it is opened to be read: a database that has no store is left alone, and `name` is empty."""
        url = address(database, existing=not create)
        self.place, self.name = name_of(url), ""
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
        with self._reading() as connection:
            revision = schema.revision_of(connection)
        if not (create or revision):
            return
        if create and self._file:
            self._file.log_ahead()
        if revision < (schema.latest_revision() if create else schema.OLDEST_READABLE):
            with self._writing() as connection:
                schema.migrate(connection)
        self.name = self._rows(sa.select(STATE.c.name))[0].name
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
        """If it is `replaced`, copy what it held to a new file, and let go of the old ones."""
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

    def _reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN" if self.is_local else _BEGIN_READING)

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        self.check()
        with self._transaction("BEGIN IMMEDIATE" if self.is_local else _BEGIN_WRITING) as connection:
            yield connection
        self.check()  # The files may have gone during the write, which must then not be acknowledged.

    def _take(self, connection: sa.Connection, count: int) -> int:
        """The first of so many new positions."""
        connection.execute(_ADVANCE, {"now": time.time_ns() // 1000, "count": count})
        return self._own_position(connection) - count + 1

    def _own_position(self, connection: sa.Connection) -> int:
        """Raises StoreError unless the tables are still the ones that were opened."""
        state = connection.exec_driver_sql("SELECT name, version, position FROM whyrec_state").one()
        if state.name != self.name:
            raise StoreError(f"{self.place}: another store has taken its place. Restart the server.")
        if state.version > schema.latest_revision():
            raise StoreError(f"{self.place}: a newer whyrec has changed the store. Upgrade whyrec.")
        return state.position

    def add_events(
        self, events: Sequence[Event], ids: Sequence[str | None] | None = None, undated: Collection[int] = ()
    ) -> int:
        """Store all or none. Returns how many were new: an id is stored once.

        Args:
            undated: The indexes of the events that came without a timestamp, and have the time of their arrival.
                Each is moved on, if need be, to follow what came before it for the same person and item.
        """
        if not events:
            return 0
        with self._writing() as connection:
            first = self._take(connection, len(events))
            rows = [
                event._asdict() | {"id": key, "position": first + at}
                for at, (event, key) in enumerate(zip(events, ids or [None] * len(events), strict=True))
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
        with self._writing() as connection:
            position = self._take(connection, 1)
            if rows := [item._asdict() | {"position": position} for item in items]:
                connection.execute(insert.on_conflict_do_update(index_elements=["item"], set_=given), rows)

    def digest(self, user: str) -> str:
        return digest(self.name, user)

    def forget(self, user: str) -> int:
        """Returns the number of events that were removed."""
        with self._writing() as connection:
            latest = {"position": self._take(connection, 1)}
            insert = self._insert(FORGOTTEN).values(digest=self.digest(user), **latest)
            connection.execute(insert.on_conflict_do_update(index_elements=["digest"], set_=latest))
            removed = connection.execute(EVENTS.delete().where(EVENTS.c.user == user)).rowcount
        if removed and not self._erase(user):
            warn(
                "Their events are removed, but the database's file may hold traces of them until its next VACUUM."
            )
        return removed

    def _erase(self, text: str) -> bool:
        try:
            return self._file is None or self._file.erase(text)
        except sqlite3.Error:  # The disk may be too full to rewrite the file.
            return False

    def probe(self, size: int) -> None:
        """Raise StoreError unless so many bytes can be written. It also empties SQLite's log, if no reader needs it."""
        with self._writing() as connection:
            self._own_position(connection)
            connection.execute(STATE.update().values(probe=os.urandom(size)))
        if self._file:
            with self._translated():
                self._file.checkpoint()

    def position(self) -> int:
        return self._quickly(_POSITION)[0][0]

    def _quickly(self, query: str, **values: Any) -> Sequence[Any]:
        """For what every request asks: one statement, and no transaction around it."""
        if self._file is None:
            with self._translated(), self._engine.connect() as connection:
                return connection.execute(sa.text(query), values).all()
        try:
            return self._file.read(query, values)
        except sqlite3.Error as error:
            raise StoreError(f"{self.place}: {error}") from error

    def _rows(self, query: sa.Executable, **values: Any) -> Sequence[Any]:
        with self._reading() as connection:
            return connection.execute(query, values).all()

    def events_of(self, user: str, after: int, most: int) -> list[Event]:
        """The last `most` to have come, in that order."""
        return list(map(Event._make, self._quickly(_OF_USER, user=user, after=after, most=most)[::-1]))

    def events(self, after: int, until: int) -> list[Event]:
        """With every guest's, since no model holds those."""
        query = sa.select(*_EVENT).where(_LATER | EVENTS.c.user.is_(None), EVENTS.c.position <= until)
        return list(map(Event._make, self._rows(query.order_by(EVENTS.c.position), after=after)))

    def users(self, after: int, most: int) -> list[str | None]:
        """The user of each later event."""
        return [user for (user,) in self._rows(_USERS, after=after, most=most)]

    def sample_items(self, most: int, latest: bool) -> set[str]:
        """The items of the first events, or of the latest."""
        order = EVENTS.c.position.desc() if latest else EVENTS.c.position
        return {item for (item,) in self._rows(sa.select(EVENTS.c.item).order_by(order).limit(most))}

    def items(self, after: int = 0) -> list[Item]:
        return sorted(map(Item._make, self._rows(_ITEMS, after=after)), key=lambda each: each.item)

    def forgotten(self, after: int = 0) -> dict[str, int]:
        """Positions by digest."""
        return dict(self._rows(_FORGOTTEN, after=after))
