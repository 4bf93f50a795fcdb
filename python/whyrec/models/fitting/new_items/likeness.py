"""The ways in which a new item can be like a rated one. Each is a weight from every rated item to it.

They are the cubed cosine of TF-IDF vectors, shared facts weighted by lift, and the item's place in an embedding of
what people chose, as its facts predict it. An encoder's vectors give another cosine and another place. An item is
taken to be as popular as its neighbors.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.facts import Facts
from whyrec.domain.names import LINE, WORDS
from whyrec.features.tfidf import Vocabulary
from whyrec.kernels import Lists
from whyrec.scoring.linear import Weighing

DISLIKE = 0.25

_SOURCES = 400  # The rated items that each new one keeps weights for.
_NOT_AMONG_THEM = 2**31  # As the number of the first candidate, this tells that none is its own neighbor.


def telling_facts(catalog: Catalog) -> Facts:
    """A line that was found in the titles only repeats their words, and would count them twice."""
    facts = catalog.facts
    is_repeated = facts.found_lines and WORDS in facts.predicates
    return replace(facts, private=(*facts.private, LINE)) if is_repeated else facts


def tfidf(catalog: Catalog, least: int = 1) -> tuple[Vocabulary, sparse.csr_array]:
    vocabulary = Vocabulary.fit(telling_facts(catalog), catalog.rated, min_items=least, most_features=0)
    return vocabulary, vocabulary.vectors(catalog.facts)


def by_lift(catalog: Catalog, lift: np.ndarray) -> Vocabulary:
    """The root of the lift ranks new items better than its logarithm."""
    lift = np.pad(lift, (0, len(catalog.facts) - len(lift)))
    vocabulary = Vocabulary.fit(telling_facts(catalog), catalog.rated, 2, 0, "lift", lift=lift)
    return replace(vocabulary, idf=np.sqrt(lift[vocabulary.features]) - 1)


def weighing(catalog: Catalog) -> Weighing:
    return Weighing(catalog.like_from, DISLIKE, count_power=0.5)


class Nearness(NamedTuple):
    """Each is rated items by candidates."""

    cosines: sparse.csr_array
    lifted: sparse.csr_array
    encoded: sparse.csr_array | None


@dataclass(frozen=True, eq=False)
class Neighbors:
    catalog: Catalog
    open: np.ndarray  # The rated items that may be neighbors.
    threads: int | None

    def of(self, candidates: np.ndarray, lifts: Vocabulary, encoded: bool) -> Nearness:
        return Nearness(
            self._by_facts(tfidf(self.catalog)[1], candidates, 3),
            self._by_facts(lifts.vectors(self.catalog.facts), candidates, 1),
            self._by_vectors(candidates) if encoded else None,
        )

    def _by_facts(self, vectors: sparse.csr_array, candidates: np.ndarray, power: int) -> sparse.csr_array:
        sources = kernels.scale_rows(vectors[: len(self.open)], self.open).T.tocsr()
        found = kernels.nearest_sparse(
            vectors[candidates], sources, _SOURCES, self.threads, first=_NOT_AMONG_THEM
        )
        return self._weights(found, power)

    def _by_vectors(self, candidates: np.ndarray) -> sparse.csr_array:
        units = self.catalog.unit_vectors
        sources = kernels.padded(units[: len(self.open)] * self.open[:, None])
        found = kernels.nearest_dense(
            kernels.padded(units[candidates]), _NOT_AMONG_THEM, sources, _SOURCES, self.threads
        )
        return self._weights(found._replace(scores=found.scores.clip(0)), 3)

    def _weights(self, found: Lists, power: int) -> sparse.csr_array:
        """A candidate that is like everything says less of each item."""
        scores = found.scores**power
        totals = kernels.row_sums(scores, found.offsets()) + 1e-30
        return found._replace(scores=scores * totals[found.rows()] ** -0.25).transposed(len(self.open))

    def popularity(self, near: Nearness) -> np.ndarray:
        """Return each candidate's likely popularity, around 1."""
        cubed = near.cosines if near.encoded is None else near.cosines + near.encoded
        logs = np.log1p(self.catalog.counts)
        return np.exp(((logs - logs[self.open].mean()) @ cubed) / (cubed.sum(axis=0) + 0.01))
