"""The kinds of evidence that an item has a fact which the graph doesn't state."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.data import as_facts, as_ratings, check_shared_items
from whyrec.domain.facts import Facts
from whyrec.domain.ids import Ids
from whyrec.features.selection import select_facts
from whyrec.features.tfidf import Vocabulary

_CELLS = 2**19
_NEIGHBORS = 100


@dataclass(frozen=True, eq=False)
class Graph:
    items: Ids  # Only items that have facts are judged.
    facts: Facts
    raters: sparse.csr_array  # It has a row for each item and a column for each user.

    @classmethod
    def of(cls, ratings: Any, facts: Any) -> "Graph":
        table = select_facts(as_facts(facts))
        items, rows = Ids.of(table["item"])
        raters = sparse.csr_array((len(items), 0), dtype=np.float32)
        if ratings is not None:
            rated = as_ratings(ratings)
            check_shared_items(rated["item"], table["item"])
            (users, columns), at = Ids.of(rated["user"]), items.numbers(rated["item"])
            cells = at[at >= 0], columns[at >= 0]
            raters = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(items), len(users)))
        return cls(items, Facts.none(len(items)).stating(table, rows, len(items)), raters)

    @property
    def predicates(self) -> np.ndarray:
        """A number for each feature's predicate."""
        return pd.factorize(np.array(self.facts.predicates, dtype=object))[0]


def nearest_items(vectors: sparse.csr_array, neighbors: int, power: float) -> sparse.csr_array:
    """Give each of an item's neighbors a share of the vote, by a power of its cosine."""
    unit = kernels.scale_rows(vectors, kernels.reciprocal(kernels.row_norms(vectors)))
    votes = kernels.nearest_sparse(unit, unit.T.tocsr(), neighbors, None).matrix(unit.shape[0]).power(power)
    return kernels.scale_rows(votes, kernels.reciprocal(votes.sum(axis=1)))


def tfidf(facts: Facts) -> sparse.csr_array:
    return Vocabulary.fit(facts, facts.holds.shape[0], min_items=1, most_features=0).vectors(facts)


def _rules(facts: Facts) -> sparse.csr_array:
    """Find the share of the items with one feature that have another. It is cubed, so that sure rules lead."""
    # A fact of one item tells of no other.
    shared = kernels.scale_rows(facts.holders, facts.counts > 1).copy()
    shared.eliminate_zeros()
    together = shared @ facts.holds
    # The item that is asked about has the first and lacks the second, so it counts against the rule already.
    return kernels.scale_rows(together, 1 / (facts.counts + 1)).power(3)


def _words(facts: Facts) -> sparse.csr_array:
    """Give each word its share of an object's name. Rare words count most."""
    names = [sorted(set(re.findall(r"\w+", facts.names(f)[1].casefold()))) for f in range(len(facts))]
    columns, words = pd.factorize(np.array([word for name in names for word in name], dtype=object))
    idf = np.log1p(len(facts) / np.bincount(columns))
    shares = kernels.csr(idf[columns], columns, np.cumsum([0, *map(len, names)]), len(words))
    shares.sort_indices()
    return kernels.scale_rows(shares, kernels.reciprocal(shares.sum(axis=1)))


@dataclass(frozen=True, eq=False)
class Block:
    items: np.ndarray
    possible: np.ndarray  # By item and feature, it marks what is unstated and has some evidence.
    signs: np.ndarray  # Its axes are the kinds of evidence, the items and the features.
    strength: np.ndarray  # By item and feature, it is a rough sum of the evidence.


def evidence(graph: Graph, items: np.ndarray) -> Iterator[Block]:
    """Gather evidence from items with like facts, items with the same audience, rules, and the words of facts."""
    facts, holds, predicates = graph.facts, graph.facts.holds, graph.predicates
    words = _words(facts)
    products = [
        (nearest_items(tfidf(facts), _NEIGHBORS, 2), holds),
        (nearest_items(graph.raters, _NEIGHBORS, 4), holds),
        (holds, _rules(facts)),
        ((holds @ words).sign(), words.T.tocsr()),
    ]
    by_predicate = kernels.csr(
        np.ones(len(facts)), predicates, np.arange(len(facts) + 1), predicates.max() + 1
    )
    size = max(1, _CELLS // len(facts))
    for start in range(0, len(items), size):
        rows = items[start : start + size]
        alike, audience, rules, named = (
            kernels.product(left[rows], right, None).astype(np.float32) for left, right in products
        )
        stated = (holds[rows] @ by_predicate).toarray()
        # On such scales each is roughly linear in the log odds.
        signs: list[Any] = [
            np.log1p(alike * 300),
            np.log1p(audience * 300),
            np.log1p(rules * 1e4),
            np.cbrt(rules),
            named,
            named**4,
            np.log1p(facts.counts),
            (stated == 0)[:, predicates],
            np.log1p(stated)[:, predicates],
            1,
        ]
        possible = (holds[rows].toarray() == 0) & (alike + audience + rules + named > 0) & (facts.counts > 0)
        strength = signs[0] + signs[2] + 10 * signs[5]
        yield Block(rows, possible, np.stack(np.broadcast_arrays(*signs), dtype=np.float32), strength)
