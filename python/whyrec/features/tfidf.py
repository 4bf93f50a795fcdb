"""The features that become factors, and their weights: by TF-IDF, or by lift."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.facts import Facts

_LEAST_LIFT = 1.05


def least_items(items: int, max_missing: float) -> int:
    """Return the `min_items` that the paper's threshold, a share of items that may lack a feature, stands for."""
    return max(1, math.ceil(round(items * (1 - max_missing), 9)))


def lowest_min_items(counts: np.ndarray, most_features: int) -> int:
    """Return the lowest `min_items` from 2 up that leaves at most `most_features`."""
    if len(counts) <= most_features:
        return 2
    return max(2, int(np.sort(counts)[-most_features - 1]) + 1)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    features: np.ndarray  # They are in rising order.
    idf: np.ndarray  # With the weighting "lift", it holds the logarithms of the lifts.
    min_items: int
    weighting: str

    @classmethod
    def fit(
        cls,
        facts: Facts,
        items: int,
        min_items: int | None,
        most_features: int,
        weighting: str = "unit",
        concepts: bool = False,
        lift: np.ndarray | None = None,
    ) -> "Vocabulary":
        """Choose features by the first `items` items. One that they all have weighs nothing, and is left out."""
        counts = np.bincount(facts.holds.indices[: facts.holds.indptr[items]], minlength=len(facts))
        counts[(counts == items) | ~facts.learnable | ((facts.people > 0) & (not concepts))] = 0
        if lift is not None:
            counts[lift < _LEAST_LIFT] = 0
        least = min_items or lowest_min_items(counts, most_features)
        features = np.flatnonzero(counts >= least).astype(np.int64)
        weights = np.log(items / counts[features] if lift is None else lift[features])
        return cls(features, weights, least, weighting)

    def __len__(self) -> int:
        return len(self.features)

    def columns(self, features: np.ndarray) -> np.ndarray:
        """Return each feature's column, or -1 where it has none."""
        if not len(self):
            return np.full(len(features), -1)
        at = np.minimum(self.features.searchsorted(features), len(self) - 1)
        return np.where(self.features[at] == features, at, -1)

    def cells(self, vectors: kernels.Matrix, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Look up these rows and features, with 0 for a feature that has no column."""
        columns = self.columns(features)
        found = np.zeros((len(rows), len(features)))
        found[:, columns >= 0] = kernels.cells(vectors, rows[:, None], columns[columns >= 0])
        return found

    def vectors(self, facts: Facts) -> sparse.csr_array:
        """Return items by columns. An item without features has a zero row."""
        vectors = facts.holds[:, self.features]
        vectors.sort_indices()
        weights = self.idf[vectors.indices]
        rows = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
        squares = np.bincount(rows, None if self.weighting == "paper" else weights**2)
        if self.weighting == "lift":  # An item with only weak facts stays short.
            squares = 1 + np.sqrt(squares)
        vectors.data = (weights / np.sqrt(squares[rows])).astype(np.float32)
        return vectors
