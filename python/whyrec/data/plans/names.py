"""How well a column's name fits a role, by its words in any order."""

import re
import unicodedata
from collections.abc import Callable
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from whyrec.data.tables import columns
from whyrec.data.tables.columns import bare, folded
from whyrec.files import packaged_toml

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|#|[^\W\d_]+")
_PATH_MARKS = re.compile(r"[./:>\[\]]+")
# These are the only words under three letters that run into others.
_SHORT_PARTS = ("id", "no", "nr", "at", "is")


@cache
def table_of_words() -> dict[str, Any]:
    return packaged_toml(__package__, "words.toml")


@cache
def words(section: str, *keys: str) -> frozenset[str]:
    """Return lists of words from words.toml."""
    return frozenset(word for key in keys for word in table_of_words()[section][key].split())


@cache
def _vocabulary() -> frozenset[str]:
    sections = table_of_words()
    texts = [text for section in sections.values() for text in section.values() if isinstance(text, str)]
    texts += [phrase for phrases in sections["kinds"]["phrases"].values() for phrase in phrases]
    return frozenset(word for text in texts for word in text.split() if word.isalpha())


def _singular(word: str) -> str:
    known = _vocabulary()
    return word[:-1] if word not in known and word.endswith("s") and word[:-1] in known else word


@lru_cache(maxsize=2**14)
def _parted(word: str) -> tuple[str, ...] | None:
    """Split a word into the fewest known ones that make it up, as 'visitorid' into ('visitor', 'id')."""
    if (whole := _singular(word)) in _vocabulary():
        return (whole,)
    if len(word) > 30:
        return None
    ways = [
        (head, *rest)
        for cut in range(2, len(word) - 1)
        if (head := _singular(word[:cut])) in _vocabulary() and (rest := _parted(word[cut:]))
    ]
    sound = [way for way in ways if all(len(part) > 2 or part in (*_SHORT_PARTS, "to") for part in way)]
    return min(sound, key=len, default=None)


@lru_cache(maxsize=2**14)
def words_of(text: str) -> tuple[str, ...]:
    """Split a name into words: ('user', 'id') for 'User IDs', 'userId' and 'userid'."""
    plain = "".join(
        char for char in unicodedata.normalize("NFKD", text[:200]) if not unicodedata.combining(char)
    )
    plain = re.sub(r"(?i)\be-mail", "email", plain)
    found = ["number" if word == "#" else word.lower() for word in _WORD.findall(plain)]
    return tuple(part for word in found for part in _parted(word) or (word,))


class Name(NamedTuple):
    own: frozenset[
        str
    ]  # These are the words of a path's last step, and of the step before it if those say nothing.
    above: frozenset[str]  # These are the words of the other steps.

    @property
    def all(self) -> frozenset[str]:
        return self.own | self.above


@lru_cache(maxsize=2**14)
def name_of(column: str) -> Name:
    """'order.customer.id' is a customer's id, under an order."""
    filler = words("names", "filler")
    steps = [frozenset(words_of(step)) for step in _PATH_MARKS.split(re.sub(r"__c$", "", bare(column)))]
    steps = [said for step in steps if (said := frozenset(w for w in step - filler if not w.isdecimal()))]
    own = steps.pop() if steps else frozenset()
    while steps and own <= words("names", "id", "name") | {"type", "kind", "en", "us"}:
        own |= steps.pop()
    return Name(own, frozenset().union(*steps))


class Fit(IntEnum):
    """How well a column's name fits a role, from the best to the worst."""

    EXACT = 0  # It is the role's own name.
    SURE = 1
    LIKELY = 2
    BY_NAME = 3  # It is a name, such as a product's, which may not be one product's alone.
    STAND_IN = 4  # It is a device for a person, a visit for a basket, or a later step for the moment itself.
    LOOSE = 5  # It stands among words that whyrec doesn't know.


def _without(name: Name, *known: frozenset[str]) -> frozenset[str]:
    return name.own.difference(*known)


def _user(name: Name) -> Fit | None:
    ids, names = words("names", "id"), words("names", "name")
    sure, possible, device = (words("user", key) for key in ("sure", "possible", "device"))
    by_email = bool(name.own & {"email", "username"})
    if not (name.own & (sure | possible | device) or by_email):
        return None
    if name.own & _properties(by_email):
        return None
    if name.all & words("names", "foreign") or name.own & words("basket", "visit"):
        return None
    if name.own & words("item", "sure") or name.own & {"url", "uri", "title"}:
        return None
    if name.own & device:
        return Fit.STAND_IN if name.own & (ids | sure) else None
    if _without(name, sure, possible, ids, names, frozenset({"billing", "bill", "order", "address"})):
        return Fit.LOOSE
    if name.own & names and not name.own & ids:
        return Fit.BY_NAME
    return Fit.SURE if name.own & sure else Fit.LIKELY


def _properties(by_email: bool) -> frozenset[str]:
    return words("names", "property") - {"address"} if by_email else words("names", "property")


def _item(name: Name) -> Fit | None:
    ids, names, filler = words("names", "id"), words("names", "name"), words("item", "filler")
    sure, possible, vague = (words("item", key) for key in ("sure", "possible", "vague"))
    if not name.own & (sure | possible | vague) and not {"line", "name"} <= name.own:
        return None
    if name.own & (words("names", "property") - filler) or name.all & words("names", "foreign"):
        return None
    if name.own & words("user", "sure") or name.own & {"transaction", "session", "event"}:
        return None
    if _without(name, sure, possible, vague, ids, names, filler):
        return Fit.LOOSE
    if name.own & names and not name.own & ids:
        return Fit.BY_NAME
    if (
        name.own & {"line", "lineitem", "order"}
        and name.own & sure <= {"item", "lineitem"}
        and name.own & ids
    ):
        return Fit.LIKELY if name.own & possible else Fit.LOOSE  # It is more often the line's own id.
    if name.own & sure and not name.own & (possible - filler):
        return Fit.SURE
    return Fit.LIKELY if name.own & (sure | possible) else Fit.STAND_IN


def _basket(name: Name) -> Fit | None:
    ids = words("names", "id") | {"name"}
    sure, possible, visit = (words("basket", key) for key in ("sure", "possible", "visit"))
    if not name.own & (sure | possible | visit) or name.all & words("names", "foreign"):
        return None
    if name.own & (words("names", "property") | words("item", "sure") | words("time", "sure") | {"line"}):
        return None
    if name.own & visit:
        # They number each person's first and second visit.
        counts = name.own & {"number", "num", "index", "idx", "no"}
        known = not _without(name, visit, ids, words("basket", "filler"))
        return Fit.STAND_IN if known and not counts else None
    if _without(name, sure, possible, ids, words("basket", "filler")):
        return Fit.LOOSE if name.own & ids else None
    if name.own & sure:
        return Fit.SURE
    return Fit.LIKELY if name.own & ids else None


def _quantity(name: Name) -> Fit | None:
    sure, possible, filler = (words("quantity", key) for key in ("sure", "possible", "filler"))
    if not name.own & (sure | possible) or name.all & (
        words("quantity", "other") | words("names", "foreign")
    ):
        return None
    if _without(name, sure, possible, filler):
        return Fit.LOOSE if name.own & sure else None
    return Fit.SURE if name.own & sure else Fit.LIKELY


def _rating(name: Name) -> Fit | None:
    sure, possible, filler = (words("rating", key) for key in ("sure", "possible", "filler"))
    if not name.own & (sure | possible) or name.own & (words("rating", "other") | words("time", "sure")):
        return None
    if _without(name, sure, possible, filler):
        return Fit.LOOSE if name.own & sure else None
    return Fit.SURE if name.own & sure or name.all & {"review", "rating"} else None


def _time(name: Name) -> Fit | None:
    """Any column may hold the time. Its values decide."""
    sure, own, later = (words("time", key) for key in ("sure", "own", "later"))
    if name.own & words("time", "other") or name.all & (words("names", "foreign") - {"server"}):
        return None
    if (name.above | name.own) & words("user", "sure") or name.above & {"product", "account", "profile"}:
        return None if name.own & {"created", "updated"} else Fit.LOOSE
    if name.own & later:
        return Fit.STAND_IN
    return Fit.SURE if name.own and not _without(name, sure, own) else Fit.LOOSE


def _event(name: Name) -> Fit | None:
    sure, possible, filler = (words("event", key) for key in ("sure", "possible", "filler"))
    if _without(name, sure, possible, filler) or name.above & (words("user", "sure", "device") | {"last"}):
        return None
    if name.own & sure:
        return Fit.SURE
    return Fit.LIKELY if name.own & (possible | {"operation", "op", "metric"}) else None


def _status(name: Name) -> Fit | None:
    if not name.own & words("status", "sure"):
        return None
    if name.all & (words("user", "sure", "possible") | {"address", "billing", "marital", "stock", "tax"}):
        return None
    if name.all & {"refund", "return", "cancellation", "dispute"}:
        return Fit.LOOSE  # A refund that is complete undoes its row, and one that failed doesn't.
    if _without(name, words("status", "sure", "own"), words("names", "id", "name")):
        return Fit.LOOSE
    return Fit.SURE if name.all & words("status", "own") else Fit.LIKELY


def _price(name: Name) -> Fit | None:
    if "price" not in name.own or name.all & words("names", "foreign"):
        return None
    return None if _without(name, words("price", "filler")) else Fit.SURE


_RULES: dict[str, tuple[Callable[[Name], Fit | None], columns.Role]] = {
    "user": (_user, columns.USER),
    "item": (_item, columns.ITEM),
    "timestamp": (_time, columns.TIME),
    "basket": (_basket, columns.BASKET),
    "quantity": (_quantity, columns.QUANTITY),
    "event": (_event, columns.EVENT),
    "rating": (_rating, columns.STARS),
    "status": (_status, columns.STATUS),
    "price": (_price, columns.PRICE),
}


def usual_place(role: str, column: str) -> int | None:
    """Return its place among the groups of the role's usual names, if it is one."""
    groups = _RULES[role][1].groups
    steps = column.split(".")
    # A line's quantity is as sure under a path as it is alone.
    is_a_lines = role == "quantity" and len(steps) == 2 and columns.ITEMS.matches(steps[:1])
    key = folded(steps[-1] if is_a_lines else column)
    return next((place for place, group in enumerate(groups) if key in group), None)


def fit_of(role: str, column: str) -> Fit | None:
    if folded(column) == role:
        return Fit.EXACT
    fit = _RULES[role][0](name_of(column))
    if usual_place(role, column) is not None and fit in (None, Fit.LOOSE):
        return Fit.LIKELY
    return fit
