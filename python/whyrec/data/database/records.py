"""The store's records of what placements showed, and of what came of it."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from whyrec.data.database import identities, totals
from whyrec.data.database.event_store import Store
from whyrec.data.database.schema import (
    CREDITS,
    EVENTS,
    EXPERIMENTS,
    EXPOSURES,
    FORGOTTEN,
    LEDGER,
    MERGES,
    PAGES,
    STATE,
    TOTALS,
)

_MOST_VALUES = 30_000  # One statement takes this many values. SQLite allows 32,766.
# These are the sizes of the statements that write rows. They are few, so that each is compiled once.
_SIZES = (
    256,
    64,
    16,
    4,
    1,
)

_PAGES_OF = (
    'SELECT id, lists FROM whyrec_pages WHERE "user" = :user AND id > :after ORDER BY id DESC LIMIT :most'
)
_VARIANTS_OF = 'SELECT experiment, variant FROM whyrec_exposures WHERE "user" = :user'
_UNSETTLED = """SELECT position < :position, EXISTS (SELECT 1 FROM whyrec_exposures WHERE settled = 0)
    FROM whyrec_ledger"""
_EARLIER = """UPDATE SET variant = excluded.variant, since = excluded.since, settled = 0
    WHERE excluded.since < whyrec_exposures.since"""


class Shelf(NamedTuple):
    """Where and why an item was shown. What doesn't apply is an empty text."""

    day: int
    placement: str
    experiment: str
    variant: str
    reason: str


class Credit(NamedTuple):
    shelf: Shelf
    clicks: int
    purchases: int
    revenue: float


class Entry(NamedTuple):
    """A stored event, with what it has been credited so far."""

    position: int
    user: str | None
    item: str
    timestamp: float
    basket: str | None
    quantity: float | None
    event: str | None
    rating: float | None
    list: str | None
    price: float | None
    id: str | None
    credit: Credit | None = None


class Outcome(NamedTuple):
    """What a person did after an experiment first showed them a list, and what they bought before."""

    clicks: int = 0
    purchases: int = 0
    revenue: float = 0.0
    purchases_before: int = 0
    revenue_before: float = 0.0


class Exposure(NamedTuple):
    user: str
    experiment: str
    variant: str
    since: float
    settled: bool = False
    outcome: Outcome = Outcome()


_ENTRY = [EVENTS.c[name] for name in Entry._fields[:-1]]


def pages_of(store: Store, user: str, after: str, most: int) -> Sequence[tuple[str, str]]:
    """Return the id and the lists of their latest pages whose ids follow `after`."""
    return store.quickly(_PAGES_OF, user=user, after=after, most=most)


def variants_of(store: Store, user: str) -> dict[str, str]:
    """Return a person's variant in each experiment."""
    return dict(store.quickly(_VARIANTS_OF, user=user))


def accepted_rules(store: Store) -> str | None:
    """Return the digest of the last project file whose rules all held."""
    return store.rows(sa.select(LEDGER.c.rules))[0].rules


def is_settled(store: Store, position: int) -> bool:
    """Tell whether the events up to a position have been credited, and every exposed person has been counted."""
    return not any(store.quickly(_UNSETTLED, position=position)[0])


@contextmanager
def opened(store: Store) -> Iterator["Book"]:
    """Open one transaction, in which nobody else writes records."""
    with store.writing() as connection:
        yield Book(connection)


class Book:
    def __init__(self, connection: sa.Connection):
        self._connection = connection
        self.position = identities.lock_ledger(connection)  # Events up to here have been credited.

    def _put(self, table: sa.Table, rows: Sequence[Sequence[Any]], on_conflict: str = "NOTHING") -> None:
        """Write many rows with each statement. Row by row, SQLite's driver would wait for the GIL after each."""
        names = ", ".join(f'"{column.name}"' for column in table.columns)
        keys = ", ".join(f'"{column.name}"' for column in table.primary_key)
        mark = "?" if self._connection.dialect.name == "sqlite" else "%s"
        blank, start = f"({','.join([mark] * len(table.columns))})", 0
        while start < len(rows):
            size = next(each for each in _SIZES if each <= len(rows) - start)
            self._connection.exec_driver_sql(
                f"INSERT INTO {table.name} ({names}) VALUES {','.join([blank] * size)} "
                f"ON CONFLICT ({keys}) DO {on_conflict}",
                tuple(chain.from_iterable(rows[start : start + size])),
            )
            start += size

    def _replace(self, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        names = [column.name for column in table.columns if not column.primary_key]
        self._put(table, rows, "UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in names))

    def add(self, table: sa.Table, amounts: Mapping[Any, Sequence[float]]) -> None:
        """Add to the counts of a table of totals, by its key."""
        names = [column.name for column in table.columns if not column.primary_key]
        sums = ", ".join(f"{name} = {table.name}.{name} + excluded.{name}" for name in names)
        self._put(
            table, [(*key, *counts) for key, counts in amounts.items() if any(counts)], f"UPDATE SET {sums}"
        )

    def accounts_of(self, users: Collection[str | None]) -> dict[str | None, str]:
        return identities.accounts_of(self._connection, users)

    def forgotten_since(self, moment: float) -> dict[str, float]:
        """Return the time at which each person was forgotten, or a little later, by digest."""
        rows = self._connection.execute(FORGOTTEN.select().where(FORGOTTEN.c.position >= int(moment * 1e6)))
        return {digest: position / 1e6 for digest, position in rows}

    def add_pages(self, rows: Sequence[tuple[str, str | None, str]]) -> None:
        """Record pages, each of which has an id, a user and lists."""
        self._put(PAGES, rows)

    def pages(self, ids: Collection[str]) -> dict[str, str]:
        found, wanted = {}, list(ids)
        for start in range(0, len(wanted), _MOST_VALUES):
            these = PAGES.c.id.in_(wanted[start : start + _MOST_VALUES])
            for key, lists in self._connection.execute(sa.select(PAGES.c.id, PAGES.c.lists).where(these)):
                found[key] = lists
        return found

    def drop_pages(self, before: str, most: int) -> int:
        oldest = sa.select(PAGES.c.id).where(PAGES.c.id < before).order_by(PAGES.c.id).limit(most)
        return self._connection.execute(PAGES.delete().where(PAGES.c.id.in_(oldest))).rowcount

    def drop_days(self, table: sa.Table, before: int) -> None:
        self._connection.execute(table.delete().where(table.c.day < before))

    def put_designs(self, designs: Mapping[str, Any], shown_at: float) -> None:
        self._replace(EXPERIMENTS, [(name, json.dumps(design), shown_at) for name, design in designs.items()])

    def end_experiments(self, but: Collection[str], shown_before: float) -> None:
        """Keep the sums of the other experiments with their designs, where they stay until they show a list again.

        Their people are still followed, so that an experiment which is put back has missed nothing.
        """
        idle = EXPERIMENTS.c.name.not_in(but) & (EXPERIMENTS.c.shown_at < shown_before)
        for name, text, shown_at in self._connection.execute(EXPERIMENTS.select().where(idle)).all():
            if "sums" not in (design := json.loads(text)):
                sums = [row._asdict() for row in self._connection.execute(totals.moments_query([name]))]
                self.put_designs({name: design | {"sums": sums}}, shown_at)

    def accept_rules(self, digest: str) -> None:
        self._connection.execute(LEDGER.update().values(rules=digest))

    def expose(self, exposures: Collection[Exposure]) -> None:
        """Of a person's exposures to one experiment, the earliest stands."""
        self._put(EXPOSURES, list(map(_flat, exposures)), _EARLIER)

    def put_exposures(self, exposures: Collection[Exposure]) -> None:
        self._replace(EXPOSURES, list(map(_flat, exposures)))

    def exposures(self, users: Collection[str]) -> list[Exposure]:
        rows = self._connection.execute(EXPOSURES.select().where(EXPOSURES.c.user.in_(users)))
        return [Exposure(*row[:5], Outcome(*row[5:])) for row in rows]  # type: ignore[call-arg]

    def unsettled(self, most: int) -> set[str]:
        """Return people whose exposures have not been counted."""
        query = sa.select(EXPOSURES.c.user).where(sa.text("settled = 0")).limit(most)
        return set(self._connection.scalars(query))

    def merged(self, after: int, until: int, most: int) -> dict[int, str]:
        """Return the account of each of the first merges, by position."""
        query = sa.select(MERGES.c.position, MERGES.c.account).where(
            MERGES.c.position.between(after + 1, until)
        )
        rows = self._connection.execute(query.distinct().order_by(MERGES.c.position).limit(most))
        return dict(rows.all())

    def latest_position(self) -> int:
        return self._connection.execute(sa.select(STATE.c.position)).scalar_one()

    def first_to_credit(self, until: int) -> int:
        """Return the position before which there is nothing to credit.

        Until a list has been shown, most events are passed.
        """
        if any(self._connection.execute(table.select().limit(1)).first() for table in (TOTALS, EXPERIMENTS)):
            return self.position
        listed = (EVENTS.c.position > self.position) & EVENTS.c.list.is_not(None)
        first = self._connection.scalar(sa.select(sa.func.min(EVENTS.c.position)).where(listed))
        return until if first is None else min(first - 1, until)

    def entries_between(self, after: int, until: int, most: int) -> list[Entry]:
        query = sa.select(*_ENTRY).where(EVENTS.c.position.between(after + 1, until))
        return [
            Entry(*row) for row in self._connection.execute(query.order_by(EVENTS.c.position).limit(most))
        ]

    def entries_of(
        self, users: Collection[str], baskets: Collection[str], items: Collection[str] | None, until: int
    ) -> list[Entry]:
        """Return the events of these people and these guests' baskets, with any of the items or else with all."""
        query = sa.select(*_ENTRY, *list(CREDITS.c)[1:]).outerjoin(
            CREDITS, CREDITS.c.position == EVENTS.c.position
        )
        # The sum keeps the database from reading all events by their position.
        query = query.where(EVENTS.c.position + 0 <= until)
        if items is not None:
            query = query.where(EVENTS.c.item.in_(items))
        rows: list[Any] = []
        if users:
            rows += self._connection.execute(query.where(EVENTS.c.user.in_(users)))
        if baskets:
            rows += self._connection.execute(
                query.where(EVENTS.c.user.is_(None), EVENTS.c.basket.in_(baskets))
            )
        own = len(_ENTRY)
        return [Entry(*row[:own], _credit(row[own:])) for row in rows]  # type: ignore[call-arg]

    def put_credits(self, credits: Mapping[int, Credit]) -> None:
        """Store the credits, by the position of each event."""
        self._replace(CREDITS, [(position, *each.shelf, *each[1:]) for position, each in credits.items()])

    def advance(self, position: int) -> None:
        self._connection.execute(LEDGER.update().values(position=position))


def _flat(exposure: Exposure) -> tuple[Any, ...]:
    return (*exposure[:4], int(exposure.settled), *exposure.outcome)


def _credit(cells: Sequence[Any]) -> Credit | None:
    return None if cells[0] is None else Credit(Shelf(*cells[:5]), *cells[5:])
