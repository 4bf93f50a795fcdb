"""The facts that tell a group of items from the rest."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec.domain.facts import Facts
from whyrec.features.lift import lift, tally

_MOST = 3
_LONG = 60  # A name has at most this many characters.
_LEAST_SHARE = 0.25  # A telling fact is on at least this share of a group's items.
_LEAST_EXCESS = 1.5  # That share is this many times the fact's share of all likes.
_LEAST_LIFT = 1.1
_NEAR = 0.3  # Further facts need this share of the best one's weight.


class Telling(NamedTuple):
    name: str  # An example is 'Star Trek'.
    evidence: str  # An example is 'series: Star Trek (4 of 5)'.


class Namer:
    def __init__(self, facts: Facts, likes: sparse.csr_array) -> None:
        self._facts, self._holds = facts, facts.unified
        lifts = lift(tally(likes, self._holds), self._holds, facts.predicates)
        self._weights = np.where(lifts >= _LEAST_LIFT, np.log(lifts), 0)
        # Groups hold popular items, so a fact that is common among those says little.
        self._usual = likes.sum(axis=0) @ self._holds / likes.nnz

    def telling(self, items: np.ndarray) -> list[Telling]:
        """Find facts that people act on, and that far more of these items have than chance would give."""
        counts = self._holds[items].sum(axis=0)
        shares = counts / len(items)
        (facts,) = np.nonzero(
            (counts >= min(2, len(items)))
            & (shares >= _LEAST_SHARE)
            & (shares >= _LEAST_EXCESS * self._usual)
        )
        weights = (
            shares[facts] ** 2 * np.log(shares[facts] / self._usual[facts]) * np.sqrt(self._weights[facts])
        )
        found: list[Telling] = []
        said: set[str] = set()
        for at in np.argsort(-weights, kind="stable"):
            if len(found) == _MOST or weights[at] <= _NEAR * weights.max():
                break
            predicate, name = self._facts.names(facts[at])
            kind, stated = self._facts.kind(facts[at]), f"{predicate}: {name}"
            if name == "yes":
                name = stated = predicate
            elif kind == "number" and not name.endswith("0s"):
                if found:  # A range, such as of prices, is seldom the point.
                    continue
                name = f"{predicate} {name}"
            words = set(name.casefold().split())
            # The words 'jumbo' and 'bag' add nothing to 'jumbo bag'.
            if words.isdisjoint(said) if kind == "phrase" else not words <= said:
                said |= words
                found.append(Telling(name, f"{stated} ({counts[facts[at]]:.0f} of {len(items)})"))
        return found


def name_of(telling: list[Telling], titles: list[str], taken: list[str]) -> str:
    """Name a group by the facts that fit in a short name. Titles stand in for them, or tell two groups apart."""
    if not telling:
        return f"Like {titles[0]}"
    names = [", ".join(each.name for each in telling[: count + 1]) for count in range(len(telling))]
    name = max((each for each in names if len(each) <= _LONG), key=len, default=names[0])
    return f"{name}, such as {titles[0]}" if name in taken else name
