"""How much of a linear weight goes through each fact of the candidate."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import _core, kernels
from whyrec.caching import cached_property
from whyrec.features.tfidf import Vocabulary
from whyrec.kernels import Matrix
from whyrec.scoring.linear import Factors


@dataclass(frozen=True, eq=False)
class ByTerms:
    """Splits weights that are multiples of dot products, in which a feature has its own term."""

    vocabulary: Vocabulary
    sources: Matrix
    candidates: Matrix

    def __call__(
        self, sources: np.ndarray, item: int, weights: np.ndarray, features: np.ndarray
    ) -> np.ndarray:
        own = self.candidates[[item]]
        dots = self.sources[sources] @ (own if isinstance(own, np.ndarray) else own.toarray())[0].astype(
            float
        )
        terms = self.vocabulary.cells(self.sources, sources, features)
        terms *= self.vocabulary.cells(own, np.zeros(1, np.int64), features)
        return terms * (weights * kernels.reciprocal(dots))[:, None]


@dataclass(frozen=True, eq=False)
class ByDirections:
    """Splits the weights of a candidate whose vector is a multiple of the sum of its features' directions."""

    vocabulary: Vocabulary
    holds: sparse.csr_array  # It tells how much of each direction each item has.
    directions: np.ndarray
    factors: Factors

    def __call__(
        self, sources: np.ndarray, item: int, weights: np.ndarray, features: np.ndarray
    ) -> np.ndarray:
        own, vector = self.holds[[item]], self.factors.candidates[item - self.factors.first]
        scale = np.linalg.norm(vector) / (np.linalg.norm(own.data @ self.directions[own.indices]) + 1e-30)
        directions = self.directions[np.maximum(self.vocabulary.columns(features), 0)]
        held = self.vocabulary.cells(own, np.zeros(1, np.int64), features)
        return scale * held * (self.factors.sources[sources] @ directions.T)


@dataclass(frozen=True, eq=False)
class ByRegression:
    """Splits the weights of a ridge regression in which each fact is a row, like a user who has its items."""

    vocabulary: Vocabulary
    facts: sparse.csr_array  # This is V: the items' features, weighted as they enter the regression.
    ridges: np.ndarray
    scales: np.ndarray  # Each candidate's weights were multiplied by its scale afterward.
    weights: Matrix
    inverse: np.ndarray | None

    @cached_property
    def _rows(self) -> sparse.csr_array:
        return self.facts.T.tocsr()

    def __call__(
        self, sources: np.ndarray, item: int, weights: np.ndarray, features: np.ndarray
    ) -> np.ndarray:
        columns = np.maximum(self.vocabulary.columns(features), 0)
        own = self.vocabulary.cells(self.facts, np.array([item]), features) * self.scales[item]
        if self.inverse is None:
            # A ridge weight is the sum, over the source's rows, of what the regression leaves of each row.
            rows = self._rows[columns]
            fitted = kernels.row_sums(
                rows.data * kernels.cells(self.weights, rows.indices, np.array(item)), rows.indptr
            )
            held = self.vocabulary.cells(self.facts, sources, features)
            return held * (own - fitted) / self.ridges[sources, None]
        # With P the inverse, fact f adds (QV)[:, f] V[j, f], where Q = P - P[:, j] P[j] / P[j, j] leaves j out.
        pairs = (each.ravel().astype(np.int64) for each in np.meshgrid(np.append(sources, item), columns))
        through = (
            _core.sampled_dots(self.inverse, kernels.raw(self._rows), *pairs).reshape(len(columns), -1).T
        )
        return own * (
            through[:-1] - np.outer(self.inverse[sources, item] / self.inverse[item, item], through[-1])
        )
