"""How much a share of the score is worth when a fact names it, where an item's title is worth 1."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from whyrec.domain.facts import Facts
from whyrec.domain.names import LINE
from whyrec.explain.wording import english

_LEAST_LIFT = 1.2
# Each is a share of the catalog, and the lift that a fact of so many needs.
_BROAD, _LEAST_BROAD_LIFT = 0.03, 1.3
_TOO_BROAD = 0.4  # What so much of a catalog has says nothing.
_BROADEST_SUBJECT = 0.1  # An encyclopedia's genre of up to this share is as good as the owner's own.
_SMALLEST_CATALOG = 300  # In a smaller one, no fact is as broad as its share says.
_MOST_LIFT = 3.0
_OF_A_LINE = 8.0
_BARE = 0.6  # A bare label, such as a category or a tag, reads worse than a phrase of its own.
_FEW_OBJECTS = 100  # A predicate with no more is one of the shelves that the owner sorts the catalog into.
_YEAR = re.compile(r"\d{4}(s \w+| .+)")  # A name such as "1997 films" is a band of numbers in words.


def _are_bare(facts: Facts, named: Collection[int]) -> np.ndarray:
    """The English phrases decide, so that every language gives the same reasons."""
    phrases, marks = english().predicates, np.zeros(len(facts), bool)
    bare = {phrases[key] for key in ("*", "category", "tag")}
    for feature in named:
        marks[feature] = phrases.get(facts.names(feature)[0].casefold(), phrases["*"]) in bare
    return marks


def worth_of_facts(
    facts: Facts, named: Collection[int], lift: np.ndarray, is_subject: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rate each fact twice: for any score, where people must act on it, and for a score from facts alone."""
    lift = np.pad(lift, (0, len(facts) - len(lift)), constant_values=1)
    is_named = np.zeros(len(facts), bool)
    for feature in named:
        is_named[feature] = facts.kind(feature) != "number" and not _YEAR.fullmatch(facts.names(feature)[1])
    share = np.maximum(facts.unified.sum(axis=0), 1) / max(facts.holds.shape[0], _SMALLEST_CATALOG)
    objects = Counter(facts.predicates)
    is_shelf = np.array([objects[predicate] <= _FEW_OBJECTS for predicate in facts.predicates], bool)
    is_shelf |= is_subject & (share <= _BROADEST_SUBJECT)
    is_named &= share <= _TOO_BROAD
    is_named &= facts.counts < facts.holds.shape[0]
    is_acted_on = lift >= np.where(share > _BROAD, _LEAST_BROAD_LIFT, _LEAST_LIFT)
    is_named &= is_acted_on | is_shelf | (share <= _BROAD)
    # A narrow fact tells more than a broad one.
    narrowness = (share / 0.01) ** -0.1
    worth = np.where(facts.under(LINE), _OF_A_LINE, lift.clip(1, _MOST_LIFT)) * narrowness * is_named
    worth *= np.where(_are_bare(facts, named) & ~is_subject, _BARE, 1)
    return (worth * is_acted_on).astype(np.float32), (worth + is_named).astype(np.float32)
