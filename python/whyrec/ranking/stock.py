"""The items as they are now, and which of them a condition names.

A model's scores rest on the facts of its fit. Filters and rules go by these, which a server keeps up to date.
"""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import id_key, listed
from whyrec.domain.request import Cap, Filter, Rules
from whyrec.errors import InputError
from whyrec.kernels import Raw
from whyrec.ranking.comparisons import compared

NO_FEATURE = -1

_OR = re.compile(r"\s+or\s+")
_MOST_KEPT = 5_000_000  # The matches that are kept for later requests hold at most this many items in all.


class Match(NamedTuple):
    """The items that a condition names."""

    name: str
    items: np.ndarray  # These are in rising order.
    features: np.ndarray  # Each item has one feature that the condition names. A comparison names none.

    def mask(self, width: int) -> np.ndarray:
        mask = np.zeros(width, bool)
        mask[self.items] = True
        return mask


@dataclass(frozen=True, eq=False)
class Stock:
    catalog: Catalog
    available: np.ndarray | None = None  # None stands for all.
    _matches: dict[Hashable, Match] = field(default_factory=dict, init=False)
    _groups: dict[str, Raw] = field(default_factory=dict, init=False)

    def conditions(self, given: Any) -> list[Any]:
        """Read one condition or many. A pair is one fact only if it starts with a predicate."""
        if isinstance(given, tuple) and len(given) == 2 and self.catalog.facts.has_predicate(str(given[0])):
            return [given]
        if isinstance(given, Mapping):
            return [(predicate, each) for predicate, objects in given.items() for each in listed(objects)]
        return [] if given is None else list(listed(given))

    def match(self, condition: Any) -> Match:
        """Find the items that match a fact, a comparison, or any one of a list."""
        if isinstance(condition, list | set | frozenset):
            return _any_of([self.match(each) for each in condition])
        key = tuple(map(id_key, condition)) if isinstance(condition, tuple) else id_key(condition)
        if (found := self._matches.get(key)) is None:
            found = self._looked_up(key)
            if sum(len(each.items) + 1000 for each in list(self._matches.values())) > _MOST_KEPT:
                self._matches.clear()
            self._matches[key] = found
        return found

    def _looked_up(self, condition: Any) -> Match:
        try:
            return self._one(condition)
        except InputError:
            # The whole text is tried first, since a name may hold the word, as "Truth or Dare" does.
            if isinstance(condition, tuple) or len(choices := _OR.split(condition)) < 2:
                raise
        return _any_of([self.match(each) for each in choices])

    def _one(self, condition: Any) -> Match:
        facts, is_text = self.catalog.facts, isinstance(condition, str)
        name = condition if is_text else ": ".join(condition)
        if is_text and (passing := compared(facts, condition)) is not None:
            return Match(name, np.flatnonzero(passing), np.full(np.count_nonzero(passing), NO_FEATURE))
        features = np.full(len(self.catalog), NO_FEATURE)
        for feature in facts.find(condition):
            features[facts.items_with(feature)] = feature
        items = np.flatnonzero(features != NO_FEATURE)
        return Match(name, items, features[items])

    def groups(self, predicate: str) -> Raw:
        """Group items by the objects of a predicate."""
        if (found := self._groups.get(predicate)) is None:
            facts = self.catalog.facts
            found = kernels.raw(facts.holds[:, facts.with_predicate(predicate)])
            if len(self._groups) > 64:
                self._groups.clear()
            self._groups[predicate] = found
        return found

    @cached_property
    def standing_rules(self) -> Rules:
        """What holds for every list: it has only what is available, and one item of a family or title."""
        rules, editions = Rules(), self.catalog.editions
        if self.available is not None:
            rules = rules.filtered(Filter("unavailable", self.available))
        if editions is None:
            return rules
        groups = kernels.csr(np.ones(len(editions)), editions, np.arange(len(editions) + 1), len(editions))
        return rules._replace(
            caps=(Cap("family: the list has another of its family or title", 1, kernels.raw(groups)),)
        )


def _any_of(matches: list[Match]) -> Match:
    if not matches:
        raise InputError("An inner list means any of its facts, so it can't be empty.")
    items, first = np.unique(np.concatenate([each.items for each in matches]), return_index=True)
    features = np.concatenate([each.features for each in matches])[first]
    return Match(" or ".join(each.name for each in matches), items, features)
