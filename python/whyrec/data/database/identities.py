"""Everything that the store holds under a person's id: describing, merging and removing it.

Each function works within a transaction that holds the store's write lock.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from whyrec.data.database.schema import CREDITS, EVENTS, EXPOSURES, LEDGER, MERGES, PAGES, PEOPLE
from whyrec.data.tables.columns import folded
from whyrec.errors import InputError


def lock_ledger(connection: sa.Connection) -> int:
    """Wait for whoever is writing records. Returns the position up to which events have been credited."""
    return connection.execute(sa.select(LEDGER.c.position).with_for_update()).scalar_one()


def accounts_of(connection: sa.Connection, users: Collection[str | None]) -> dict[str | None, str]:
    """Return the account of each of these ids that has been merged into another."""
    named = [user for user in users if user is not None]
    query = sa.select(MERGES.c.visitor, MERGES.c.account).where(MERGES.c.visitor.in_(named))
    return dict(connection.execute(query).all())


def ids_of(connection: sa.Connection, user: str) -> list[str]:
    """Return the account that an id stands for, and then its visitors."""
    account = accounts_of(connection, [user]).get(user, user)
    return [account, *connection.scalars(sa.select(MERGES.c.visitor).where(MERGES.c.account == account))]


def _attributes(connection: sa.Connection, users: Collection[str]) -> dict[str, dict[str, Any]]:
    query = sa.select(PEOPLE.c.user, PEOPLE.c.attributes).where(PEOPLE.c.user.in_(users))
    return dict(connection.execute(query).all())


def _under(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """A new attribute replaces the old one of its name, whatever their letter case and punctuation."""
    return dict({folded(name): (name, value) for name, value in (*old.items(), *new.items())}.values())


def describe(connection: sa.Connection, given: Mapping[str, Mapping[str, Any]], position: int) -> None:
    accounts = accounts_of(connection, given)
    held = _attributes(connection, {accounts.get(user, user) for user in given})
    for user, attributes in given.items():
        account = accounts.get(user, user)
        held[account] = _under(held.get(account, {}), attributes)
    connection.execute(PEOPLE.delete().where(PEOPLE.c.user.in_(held)))
    if rows := [{"user": user, "position": position, "attributes": each} for user, each in held.items()]:
        connection.execute(PEOPLE.insert(), rows)


def merge(connection: sa.Connection, visitor: str, account: str, position: int) -> int:
    """Move a visitor's events to an account, and return their number."""
    accounts = accounts_of(connection, [visitor, account])
    account = accounts.get(account, account)
    if accounts.get(visitor, visitor) == account:
        return 0
    if visitor in accounts:
        raise InputError(
            f"{visitor!r} was merged into another account before. Give a browser a new id when someone signs out."
        )
    lock_ledger(connection)
    pointing = {"account": account, "position": position}
    connection.execute(MERGES.update().where(MERGES.c.account == visitor).values(pointing))
    connection.execute(MERGES.insert().values(visitor=visitor, **pointing))
    connection.execute(PAGES.update().where(PAGES.c.user == visitor).values(user=account))
    _merge_exposures(connection, visitor, account)
    if visitor in (held := _attributes(connection, [visitor, account])):
        connection.execute(PEOPLE.delete().where(PEOPLE.c.user == visitor))
        describe(connection, {account: _under(held[visitor], held.get(account, {}))}, position)
    return connection.execute(EVENTS.update().where(EVENTS.c.user == visitor).values(user=account)).rowcount


def _merge_exposures(connection: sa.Connection, visitor: str, account: str) -> None:
    """In each experiment the earlier assignment stands, and its counts are taken anew."""
    theirs = EXPOSURES.c.user.in_([visitor, account])
    latest_first = connection.execute(EXPOSURES.select().where(theirs).order_by(EXPOSURES.c.since.desc()))
    earliest = {row.experiment: row._asdict() | {"user": account, "settled": 0} for row in latest_first}
    if earliest:
        connection.execute(EXPOSURES.delete().where(theirs))
        connection.execute(EXPOSURES.insert(), list(earliest.values()))


def remove(connection: sa.Connection, ids: Sequence[str]) -> tuple[int, int]:
    """Remove some people, and count their events and all their rows. Totals name nobody, and stay."""
    lock_ledger(connection)
    positions = sa.select(EVENTS.c.position).where(EVENTS.c.user.in_(ids))
    connection.execute(CREDITS.delete().where(CREDITS.c.position.in_(positions)))
    columns = (EVENTS.c.user, PAGES.c.user, EXPOSURES.c.user, PEOPLE.c.user, MERGES.c.account)
    counts = [connection.execute(column.table.delete().where(column.in_(ids))).rowcount for column in columns]
    return counts[0], sum(counts)
