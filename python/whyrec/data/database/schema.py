"""The event store's tables, and the steps that bring an older store up to them.

A store's `revision` counts those steps. Its `version` is the oldest revision whose code can still use it. A step
that only adds leaves the version alone, so that old and new servers can share a store, and an upgrade can be undone.
"""

import uuid
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from whyrec.errors import InputError

_TABLES = sa.MetaData()
_POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # In SQLite it is then the row's own key.
# It holds for an event stamped later than it was stored. A position is never below the clock, in microseconds.
# Written the other way round, SQLite would not use its index.
AHEAD = 'position < "timestamp" * 1000000'
_GUEST = sa.text('"user" IS NULL')

STATE = sa.Table(
    "whyrec_state",
    _TABLES,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("name", sa.Text, primary_key=True),  # A model file knows by this name which store it has read.
    sa.Column("position", _POSITION, nullable=False),  # The latest change has this position.
    sa.Column("probe", sa.LargeBinary),  # It is written to see whether writing works.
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
    sa.Column("list", sa.Text),  # This list led to the event.
    sa.Column("price", sa.Double),  # It is the price of one unit.
    sa.Column("context", sa.JSON(none_as_null=True)),
    sa.Index("whyrec_events_by_user", "user", "position"),
    sa.Index(
        "whyrec_events_ahead",
        "user",
        "timestamp",
        sqlite_where=sa.text(AHEAD),
        postgresql_where=sa.text(AHEAD),
    ),
    sa.Index("whyrec_events_of_guests", "basket", sqlite_where=_GUEST, postgresql_where=_GUEST),
)
ITEMS = sa.Table(
    "whyrec_items",
    _TABLES,
    sa.Column("item", sa.Text, primary_key=True),
    sa.Column("position", _POSITION, nullable=False, index=True),
    sa.Column("title", sa.Text),
    sa.Column("facts", sa.JSON(none_as_null=True)),
    sa.Column("available", sa.Boolean),
    sa.Column("vector", sa.JSON(none_as_null=True)),
)
FORGOTTEN = sa.Table(
    "whyrec_forgotten",
    _TABLES,
    sa.Column("digest", sa.Text, primary_key=True),  # It is the digest of the user's id.
    sa.Column("position", _POSITION, nullable=False, index=True),
)
PEOPLE = sa.Table(
    "whyrec_people",
    _TABLES,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("position", _POSITION, nullable=False, index=True),
    sa.Column("attributes", sa.JSON, nullable=False),
)
MERGES = sa.Table(
    "whyrec_merges",
    _TABLES,
    sa.Column("visitor", sa.Text, primary_key=True),
    sa.Column("position", _POSITION, nullable=False, index=True),
    sa.Column("account", sa.Text, nullable=False, index=True),  # It is never a visitor itself.
)


def _counts(*names: str) -> list[sa.Column[Any]]:
    return [
        sa.Column(name, sa.Double if "revenue" in name else sa.BigInteger, nullable=False) for name in names
    ]


# These tables record what placements showed, and what came of it. Whoever writes to them first locks LEDGER's one row.
LEDGER = sa.Table(
    "whyrec_ledger",
    _TABLES,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("position", _POSITION, nullable=False),  # The events up to here have been credited.
    sa.Column("rules", sa.Text),  # It is the digest of the last project file whose rules all held.
)
PAGES = sa.Table(
    "whyrec_pages",
    _TABLES,
    sa.Column("id", sa.Text, primary_key=True),  # It starts with its time.
    sa.Column("user", sa.Text),
    sa.Column("lists", sa.Text, nullable=False),  # They are kept as JSON.
    sa.Index("whyrec_pages_by_user", "user", "id"),
    sqlite_with_rowid=False,
)
# Days are counted from 1970 in UTC. A key that doesn't apply is an empty text.
_SHELF = ("placement", "experiment", "variant", "reason")
CREDITS = sa.Table(
    "whyrec_credits",
    _TABLES,
    sa.Column("position", _POSITION, primary_key=True, autoincrement=False),  # It is the event's position.
    sa.Column("day", sa.Integer, nullable=False),  # The list was shown on this day.
    *(sa.Column(name, sa.Text, nullable=False) for name in _SHELF),
    *_counts("clicks", "purchases", "revenue"),
)
TOTALS = sa.Table(
    "whyrec_totals",
    _TABLES,
    sa.Column("day", sa.Integer, primary_key=True),
    *(sa.Column(name, sa.Text, primary_key=True) for name in _SHELF),
    *_counts("lists", "shown", "clicks", "purchases", "revenue"),
    sqlite_with_rowid=False,
)
ITEM_TOTALS = sa.Table(
    "whyrec_item_totals",
    _TABLES,
    sa.Column("day", sa.Integer, primary_key=True),
    sa.Column("item", sa.Text, primary_key=True),
    *_counts("shown", "clicks", "purchases", "revenue"),
    sqlite_with_rowid=False,
)
HITS = sa.Table(
    "whyrec_hits",
    _TABLES,
    sa.Column("day", sa.Integer, primary_key=True, autoincrement=False),
    *_counts("purchases", "hits", "popular_hits"),
)
EXPERIMENTS = sa.Table(
    "whyrec_experiments",
    _TABLES,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column(
        "design", sa.Text, nullable=False
    ),  # It is kept, as JSON, so that the results outlive the project file's lines.
    sa.Column("shown_at", sa.Double, nullable=False),  # It last showed a list at this time.
)
_UNSETTLED = sa.text("settled = 0")
EXPOSURES = sa.Table(
    "whyrec_exposures",
    _TABLES,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("experiment", sa.Text, primary_key=True),
    sa.Column("variant", sa.Text, nullable=False),
    sa.Column("since", sa.Double, nullable=False),
    sa.Column(
        "settled", sa.Integer, nullable=False
    ),  # It is 0 until the counts have been taken from the person's events.
    *_counts("clicks", "purchases", "revenue", "purchases_before", "revenue_before"),
    sa.Index("whyrec_exposures_unsettled", "settled", sqlite_where=_UNSETTLED, postgresql_where=_UNSETTLED),
    sqlite_with_rowid=False,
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


def _to_schema_2(connection: sa.Connection) -> None:
    """Events get a list, a price and a context, items a vector, and people and lists get tables."""
    _key_the_state(connection)
    for column in ("list TEXT", "price DOUBLE PRECISION", "context JSON"):
        own = column.removesuffix(" PRECISION") if connection.dialect.name == "sqlite" else column
        connection.exec_driver_sql(f"ALTER TABLE whyrec_events ADD {own}")
    connection.exec_driver_sql("ALTER TABLE whyrec_items ADD vector JSON")
    for index in EVENTS.indexes:
        index.create(connection, checkfirst=True)
    _TABLES.create_all(connection)
    connection.exec_driver_sql(
        "INSERT INTO whyrec_ledger (id, position) SELECT 1, position FROM whyrec_state"
    )


# The first takes revision 1 to 2, and so on. A new store is made from the tables above, and needs none.
# The last step may use those tables. Once another follows it, it has to spell out what they were.
MIGRATIONS: list[Callable[[sa.Connection], object]] = [_to_schema_2]
# The oldest revision whose code can still use the latest tables. Raise it only for a step that breaks that code.
OLDEST_CODE = 1
# This code reads revisions from this one on as they are, so that a fit needs no right to change the store.
OLDEST_READABLE = 1


def latest_revision() -> int:
    return len(MIGRATIONS) + 1


def revision_of(connection: sa.Connection) -> int:
    """Return the schema's number, or 0 where there is no store. Raise InputError for one that this code can't use."""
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
    """Migrate within a transaction, so that a step that fails leaves the store as it was."""
    if connection.dialect.name == "postgresql":  # Servers may start together.
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('whyrec'))")
    revision, latest = revision_of(connection), {"version": OLDEST_CODE, "revision": latest_revision()}
    if revision == 0:
        _TABLES.create_all(connection)
        connection.execute(STATE.insert().values(name=uuid.uuid4().hex, position=0, **latest))
        connection.execute(LEDGER.insert().values(id=1, position=0))
    elif revision < latest_revision():
        for step in MIGRATIONS[revision - 1 :]:
            step(connection)
        connection.execute(STATE.update().values(latest))
