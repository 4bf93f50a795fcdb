"""What a log's own words for kinds of event, and for the statuses of orders, stand for."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from whyrec.data.plans.names import table_of_words, words, words_of
from whyrec.domain.kinds import DEFAULT_KINDS, KindChanges

_REFUSALS = {"rejected", "denied", "declined", "failed", "reversed"}
_TAKINGS_BACK = {"cancel", "cancellation", "refund", "return", "chargeback"}
_ENDINGS = ("d", "ed", "led", "ped", "ing")
_NO_WORDS = ("other", "unknown")  # These are kinds in the table, and say nothing in a log.


@cache
def _phrases() -> dict[frozenset[str], str]:
    listed = table_of_words()["kinds"]["phrases"]
    return {frozenset(phrase.split()): kind for kind, phrases in listed.items() for phrase in phrases}


@cache
def _stems() -> dict[str, str]:
    """Return a word's possible stems, as 'view' for 'viewed' and 'viewing'."""
    known = {word for phrase in _phrases() for word in phrase}
    inflected = {word + ending: word for word in known for ending in _ENDINGS}
    del inflected["returning"]  # A returning visitor returns nothing.
    return inflected | {word: word for word in known}


def _said(text: str) -> frozenset[str]:
    last = text.rstrip("/").rpartition("/")[2] if "://" in text else text  # A verb may be an IRI.
    return frozenset(_stems().get(word, word) for word in words_of(last)) - words("kinds", "filler")


@lru_cache(maxsize=2**12)
def meaning_of(text: str) -> str | None:
    """Name a text's kind, as 'cart' for 'Product Added To Cart'. It is None unless each word is accounted for."""
    kind = DEFAULT_KINDS.name_of(text)
    return kind if kind in DEFAULT_KINDS and kind not in _NO_WORDS else _phrases().get(_said(text))


def with_weights(kinds: KindChanges, weights: Mapping[str, float]) -> KindChanges:
    """Return the changes to the table of kinds: those of `kinds`, and then the weights."""
    changes: dict[str, Any] = dict(kinds)
    table = DEFAULT_KINDS.changed(changes)
    for word, weight in weights.items():
        name = table.name_of(str(word))
        fields = changes.pop(name, None)
        changes[name] = {**(fields if isinstance(fields, Mapping) else {}), "weight": weight}
    return changes


def is_void(status: str) -> bool:
    """Tell whether it says that an order didn't happen, or was taken back whole."""
    said = set(words_of(status))
    if not said & {"partial", "partially", "partly", "part"}:  # What stands in brackets only tells why.
        said = set(words_of(status.partition("(")[0])) or said
    is_refused = said & _REFUSALS and said & _TAKINGS_BACK  # A 'cancellation rejected' is still a sale.
    return bool(said & words("status", "void")) and not said & words("status", "hedge") and not is_refused


def is_fine(status: str) -> bool:
    """Tell whether it says that an order counts."""
    said = set(words_of(status))
    is_waiting = said & words("status", "lacking") and said & words("status", "needed")
    is_plain = bool(
        said - words("status", "hedge", "lacking") - {"in", "out", "up", "order", "payment", "wc"}
    )
    return is_plain and said <= words("status", "fine") and not is_waiting and not is_void(status)
