"""The times of events that were sent without one.

The sender's clock may be ahead of the server's. A return that is stamped on arrival would then come before the
purchase that it undoes. So such an event is stamped just after the latest of the same person and item.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from whyrec.data.database.schema import AHEAD, EVENTS

Row = Mapping[str, Any]  # This is a row of whyrec_events.
Person = tuple[str | None, str | None]  # A person is a user, or a guest's basket.

_TICK = 0.001  # Undated rows lie this many seconds apart.

_SINCE = sa.bindparam("since", type_=sa.Double)
_COLUMNS = (EVENTS.c.user, EVENTS.c.basket, EVENTS.c.item, EVENTS.c.timestamp)
_USERS = EVENTS.c.user.in_(sa.bindparam("users", expanding=True))
_GUESTS = EVENTS.c.user.is_(None) & EVENTS.c.basket.in_(sa.bindparam("baskets", expanding=True))
# An event that is stamped since a moment was either stored since then, or stamped ahead. Each has an index, so
# a person's past is never read.
_RECENT = EVENTS.c.position >= sa.bindparam("position", type_=sa.BigInteger)
_OF_USERS, _OF_GUESTS = (
    sa.union_all(
        sa.select(*_COLUMNS).where(who, _RECENT),
        sa.select(*_COLUMNS).where(who, sa.text(AHEAD), EVENTS.c.timestamp >= _SINCE),
    )
    for who in (_USERS, _GUESTS)
)


def _person(row: Row) -> Person:
    return (row["user"], None) if row["user"] is not None else (None, row["basket"])


def _latest_stored(connection: sa.Connection, rows: Sequence[Row]) -> dict[tuple[Person, str], float]:
    """Find the latest stored time of each person and item that may have an event as late as one of the rows."""
    people = {_person(row) for row in rows}
    since = min(row["timestamp"] for row in rows) - _TICK
    bounds = {"since": since, "position": math.floor(since * 1e6)}
    found: list[Any] = []
    if users := [user for user, _ in people if user is not None]:
        found += connection.execute(_OF_USERS, bounds | {"users": users}).mappings()
    if baskets := [basket for _, basket in people if basket is not None]:
        found += connection.execute(_OF_GUESTS, bounds | {"baskets": baskets}).mappings()
    latest: dict[tuple[Person, str], float] = {}
    for row in found:
        pair = _person(row), row["item"]
        latest[pair] = max(row["timestamp"], latest.get(pair, -math.inf))
    return latest


def in_order(connection: sa.Connection, rows: Sequence[Row], undated: Collection[int]) -> dict[int, float]:
    """Give each undated row a timestamp, by its index. It needs the store's write lock.

    A person's time stands still unless it has to move, so that the lines of one order stay one basket.
    """
    if not undated:
        return {}
    latest = _latest_stored(connection, [rows[at] for at in undated])
    clocks: dict[Person, float] = {}
    # It keeps what each pair's last row did, if that was undated.
    deeds: dict[tuple[Person, str], object] = {}
    stamps = {}
    for at, row in enumerate(rows):
        person = _person(row)
        pair, deed = (person, row["item"]), (row["event"], row["rating"], row["basket"])
        before = latest.get(pair, -math.inf)
        if at in undated:
            # The lines of one order share its time. Any other event gets its own, or it would count as a copy.
            is_next_line = deeds.get(pair) == deed and row["basket"] is not None
            earliest = before if is_next_line else before + _TICK
            stamps[at] = max(row["timestamp"], clocks.get(person, -math.inf), earliest)
            clocks[person] = latest[pair] = stamps[at]
            deeds[pair] = deed
        else:
            latest[pair] = max(row["timestamp"], before)
            deeds.pop(pair, None)
    return stamps
