"""What is remembered of a page of lists."""

import itertools
import re
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

DAY = 86_400

# These are the kinds of reason, by the letter that a record has for each.
REASONS = {
    "f": "a shared fact",
    "i": "a related item",
    "r": "they had it before",
    "g": "popular or general",
    "p": "promoted",
    "n": "no reason shown",
}

_LIST_ID = re.compile(r"([0-9a-f]{23})-(\d{1,3})", re.ASCII)
_TIME_DIGITS = 11  # They hold milliseconds until the year 2527.


class Shown(NamedTuple):
    """One list. Outside an experiment, that and the variant are empty texts."""

    placement: str
    experiment: str
    variant: str
    items: list[str]
    reasons: str  # It has a letter for each item.


class Page(NamedTuple):
    id: str
    time: float
    user: str | None
    lists: list[Shown]


class PageIds:
    """Ids that sort by time, and that no other process gives out."""

    def __init__(self) -> None:
        self._own, self._count = secrets.token_hex(4), itertools.count()

    def at(self, moment: float) -> str:
        return f"{first_id(moment)}{self._own}{next(self._count) & 0xFFFF:04x}"


def first_id(moment: float) -> str:
    """Return a text that sorts before the id of every page from this moment on."""
    return f"{max(0, int(moment * 1000)):0{_TIME_DIGITS}x}"


def time_of(page: str) -> float:
    return int(page[:_TIME_DIGITS], 16) / 1000


def list_id(page: str, place: int) -> str:
    return f"{page}-{place}"


def locate(list_id: str | None) -> tuple[str, int] | None:
    """Return the page's id and the list's place in it, unless this is no list's id."""
    found = _LIST_ID.fullmatch(list_id or "")
    return (found[1], int(found[2])) if found else None


def reason_of(row: Mapping[str, Any]) -> str:
    """Return the letter for the kind of reason that a row gives."""
    if row.get("promoted"):
        return "p"
    if not row.get("reason"):
        return "n"
    if row["reason_facts"]:
        return "f"
    if not row["reason_items"]:
        return "g"
    return "r" if row["item"] in row["reason_items"] else "i"


def encode(lists: list[Shown]) -> str:
    return to_json(lists).decode()


def decode(text: str) -> list[Shown]:
    return list(map(Shown._make, from_json(text)))
