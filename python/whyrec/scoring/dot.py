"""Scores that are dot products of a user's vector, made from their history, with each item's."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import _core, kernels
from whyrec.domain.histories import Histories
from whyrec.features.profiles import starting_shares, starting_users
from whyrec.features.tfidf import Vocabulary
from whyrec.kernels import Matrix
from whyrec.scoring.scorer import FactAmounts, GroupParts, ItemParts, Parts


def _terms(vocabulary: Vocabulary, shares: Matrix, vectors: Matrix) -> FactAmounts:
    def through_facts(column: int, features: np.ndarray) -> np.ndarray:
        own = vocabulary.cells(vectors, np.array([column]), features)
        return own * vocabulary.cells(shares, np.arange(shares.shape[0]), features)

    return through_facts


@dataclass(frozen=True, eq=False)
class FoldedIn:
    """bias + user · item, where BPR trains the user's vector on their history, against fixed items.

    Known users go the same way as new ones, so that each step can be traced to an item.
    """

    vectors: np.ndarray
    biases: np.ndarray
    rates: tuple[float, float, float, float]
    seed: int
    epochs: int
    starts: tuple[Vocabulary, sparse.csr_array] | None = None  # It is given where the factors are facts.
    threads: int | None = None

    @property
    def width(self) -> int:
        return len(self.biases)

    def start(self, histories: Histories) -> np.ndarray:
        if self.starts is None:
            return kernels.zero_vectors(len(histories), self.vectors.shape[1])
        return starting_users(histories, self.starts[1][: self.width], self.threads)

    def users(self, histories: Histories, traced: bool = False) -> tuple[np.ndarray, list]:
        users, items = self.start(histories), self.vectors[: self.width]
        threads = kernels.threads_for(self.threads, len(histories.items) * self.epochs * items.shape[1] / 4)
        training = self.biases, self.rates, self.seed, self.epochs
        return users, _core.fold_in(kernels.raw(histories.matrix()), users, items, *training, traced, threads)

    def scores(self, histories: Histories) -> np.ndarray:
        dots = kernels.dots(self.users(histories)[0], self.vectors[: self.width], self.threads)
        return dots.astype(np.float64) + self.biases

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        [(kept, positives, negatives, weights)] = self.users(history, traced=True)[1]
        rows = np.tile(history.items.searchsorted(positives), 2)
        cells = np.r_[weights, -weights], (rows, np.r_[positives, negatives])
        steps = sparse.csr_array(cells, (len(history.items), self.width))
        shares = np.zeros((len(history.items), self.vectors.shape[1]))
        if self.starts is not None:
            shares += kept * kernels.padded(starting_shares(history, self.starts[1])).astype(np.float64)
        kernels.product(steps, self.vectors[: self.width], self.threads, out=shares)
        own = self.vectors[items]
        amounts = np.einsum("ik,jk->ij", shares, own.astype(np.float64))
        learned = ItemParts("learned", amounts, self.starts and _terms(self.starts[0], shares, own))
        return Parts.of(
            history, items, learned, GroupParts("popularity", self.biases[None, items].astype(float))
        )


@dataclass(frozen=True, eq=False)
class Cosine:
    """Scores by the cosine of a user's starting vector and an item's."""

    vocabulary: Vocabulary
    vectors: sparse.csr_array
    threads: int | None = None

    @property
    def width(self) -> int:
        return self.vectors.shape[0]

    def _users(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        users = starting_users(histories, self.vectors[: histories.width], self.threads)
        return users[:, : len(self.vocabulary)], kernels.reciprocal(kernels.row_norms(users))

    def scores(self, histories: Histories) -> np.ndarray:
        users, scales = self._users(histories)
        dots = (self.vectors.astype(np.float64) @ users.T.astype(np.float64)).T
        return np.ascontiguousarray(
            dots * scales[:, None] * kernels.reciprocal(kernels.row_norms(self.vectors))
        )

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        shares, own = starting_shares(history, self.vectors), self.vectors[items]
        dots = ItemParts(
            "learned",
            kernels.product(shares, own.T.tocsr(), self.threads),
            _terms(self.vocabulary, shares, own),
        )
        scales = self._users(history)[1] * kernels.reciprocal(kernels.row_norms(own))
        return Parts.of(history, items, dots.scaled(scales))
