"""The event store's tables, and the steps that bring an older store up to them.

A store's `revision` counts those steps. Its `version` is the oldest revision whose code can still use it. A step
that only adds leaves the version alone, so that old and new servers can share a store, and an upgrade can be undone.
"""

import uuid
from collections.abc import Callable

import sqlalchemy as sa

from whyrec.errors import InputError

_TABLES = sa.MetaData()
_POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # where it is then the row's own key
# Of an event that is stamped later than it was stored. A position is never below the clock, in microseconds.
# Written the other way round, SQLite would not use its index.
AHEAD = 'position < "timestamp" * 1000000'

STATE = sa.Table(
    "whyrec_state",
    _TABLES,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("name", sa.Text, primary_key=True),  # by which a model file knows the store that it has read
    sa.Column("position", _POSITION, nullable=False),  # of the latest change
    sa.Column("probe", sa.LargeBinary),  # written to see whether writing works
    sa.Column("revision", sa.Integer, nullable=False, server_default=sa.text("1")),
)
EVENTS = sa.Table(
    "whyrec_events",
    _TABLES,
    sa.Column("position", _POSITION, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, unique=True),
    sa.Column("user", sa.Text),
    sa.Column("item", sa.Text, nullable=False),
    sa.Column("timestamp", sa.Double, nullable=False),
    sa.Column("basket", sa.Text),
    sa.Column("quantity", sa.Double),
    sa.Column("event", sa.Text),
    sa.Column("rating", sa.Double),
    sa.Index("whyrec_events_by_user", "user", "position"),
    sa.Index(
        "whyrec_events_ahead",
        "user",
        "timestamp",
        sqlite_where=sa.text(AHEAD),
        postgresql_where=sa.text(AHEAD),
    ),
)
ITEMS = sa.Table(
    "whyrec_items",
    _TABLES,
    sa.Column("item", sa.Text, primary_key=True),
    sa.Column("position", _POSITION, nullable=False, index=True),
    sa.Column("title", sa.Text),
    sa.Column("facts", sa.JSON(none_as_null=True)),
    sa.Column("available", sa.Boolean),
)
FORGOTTEN = sa.Table(
    "whyrec_forgotten",
    _TABLES,
    sa.Column("digest", sa.Text, primary_key=True),  # of the user's id
    sa.Column("position", _POSITION, nullable=False, index=True),
)


def _key_the_state(connection: sa.Connection) -> None:
    """PostgreSQL refuses to update a table without a key once it is published for replication."""
    if connection.dialect.name == "postgresql":
        steps = ["ALTER TABLE whyrec_state ADD PRIMARY KEY (name), ADD revision INTEGER NOT NULL DEFAULT 1"]
    else:  # SQLite can't add a key to a table.
        steps = [
            "CREATE TEMPORARY TABLE whyrec_old_state AS SELECT * FROM whyrec_state",
            "DROP TABLE whyrec_state",
            """CREATE TABLE whyrec_state (version INTEGER NOT NULL, name TEXT NOT NULL PRIMARY KEY,
                position INTEGER NOT NULL, probe BLOB, revision INTEGER NOT NULL DEFAULT 1)""",
            "INSERT INTO whyrec_state (version, name, position) SELECT version, name, position FROM whyrec_old_state",
            "DROP TABLE whyrec_old_state",
        ]
    for step in steps:
        connection.exec_driver_sql(step)


def _index_events_ahead(connection: sa.Connection) -> None:
    connection.exec_driver_sql(
        f'CREATE INDEX whyrec_events_ahead ON whyrec_events ("user", "timestamp") WHERE {AHEAD}'
    )


# The first takes revision 1 to 2, and so on. A new store is made from the tables above, and needs none.
# A step spells out its own SQL, since those tables will change.
MIGRATIONS: list[Callable[[sa.Connection], object]] = [_key_the_state, _index_events_ahead]
# The oldest revision whose code can still use the latest tables. Raise it only for a step that breaks that code.
OLDEST_CODE = 1
# The oldest revision that this code reads as it is, so that a fit needs no right to change the store.
OLDEST_READABLE = 1


def latest_revision() -> int:
    return len(MIGRATIONS) + 1


def revision_of(connection: sa.Connection) -> int:
    """0 where there is no store. Raises InputError for one that this code can't use."""
    if not sa.inspect(connection).has_table(STATE.name):
        return 0
    state = connection.exec_driver_sql("SELECT * FROM whyrec_state").mappings().one()
    if state["version"] > latest_revision():
        raise InputError(
            f"The event store is from a newer whyrec: it has version {state['version']}, and this one knows up to "
            f"{latest_revision()}. Upgrade whyrec."
        )
    return state.get("revision", 1)


def migrate(connection: sa.Connection) -> None:
    """Within a transaction, so that a step that fails leaves the store as it was."""
    if connection.dialect.name == "postgresql":  # Servers may start together.
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('whyrec'))")
    revision, latest = revision_of(connection), {"version": OLDEST_CODE, "revision": latest_revision()}
    if revision == 0:
        _TABLES.create_all(connection)
        connection.execute(STATE.insert().values(name=uuid.uuid4().hex, position=0, **latest))
    elif revision < latest_revision():
        for step in MIGRATIONS[revision - 1 :]:
            step(connection)
        connection.execute(STATE.update().values(latest))
