"""Rules as they are typed where there is only text: on the command line, and in a URL."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from whyrec.errors import InputError

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)"
_STRENGTH = re.compile(rf"(.*[^<>!=\s])\s*=\s*({_NUMBER})")
_PIN = re.compile(
    r"(?P<item>.+?)(?:\s*=\s*(?P<rank>\d{1,9}))?"
    r"(?:\s+from\s+(?P<from>\d\S+(?: \d\d:\S+)?))?(?:\s+until\s+(?P<until>\d\S+(?: \d\d:\S+)?))?"
)


def caps(texts: Iterable[str]) -> dict[str, int]:
    """'director=2'"""
    pairs = [text.rpartition("=")[::2] for text in texts]
    if not all(predicate and most.strip().isdecimal() for predicate, most in pairs):
        raise InputError("A cap is a predicate and a number, as in director=2.")
    return {predicate.strip(): int(most) for predicate, most in pairs}


def boosts(texts: Iterable[str], name: Callable[[str], Any] = str) -> list[Any]:
    """'genre: Horror', or with a strength 'margin > 50=0.2'. `name` may find an item for a text."""
    found = ((text, _STRENGTH.fullmatch(text)) for text in texts)
    return [{name(parts[1]): float(parts[2])} if parts else name(text) for text, parts in found]


def pins(texts: Iterable[str], name: Callable[[str], Any] = str) -> list[dict[str, Any]]:
    """'22423', '22423=2', or '22423=2 from 2027-01-01 until 2027-01-31'"""
    records = [parts.groupdict() for text in texts if (parts := _PIN.fullmatch(text.strip()))]
    return [
        each | {"item": name(each["item"]), "rank": each["rank"] and int(each["rank"])} for each in records
    ]


def groups(texts: Iterable[str]) -> list[list[str]]:
    """'category: Toys | category: Knives'"""
    return [[fact.strip() for fact in text.split("|")] for text in texts]


def values(texts: Iterable[str]) -> dict[str, list[str]]:
    """'country=France' or 'country: France', of attributes or context"""
    found: dict[str, list[str]] = {}
    for text in texts:
        name, *value = (each.strip() for each in re.split("[=:]", text, maxsplit=1))
        if not (name and value):
            raise InputError(
                f"{text[:80]!r} is no attribute or context. Give a name and a value: country=France."
            )
        found.setdefault(name, []).extend(value)
    return found
