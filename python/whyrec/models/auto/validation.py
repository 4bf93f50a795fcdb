"""Folds cut from the training data alone, and nDCG@10 on them. No fold divides a basket, or a moment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.models.fitting.training import Training
from whyrec.scoring.blend import Blend
from whyrec.scoring.scorer import Scorer

N = 10
DISCOUNTS = 1 / np.log2(np.arange(2, N + 2))

CASES = 12_000  # one small fold overfits
_RANDOM_SHARE = 1 / 7
_HORIZON, _STEP = 0.2, 0.1  # by time: the share of a history to predict, and how far back each fold moves
_SEASON = 0.13  # of a dated log's baskets, that a fold predicts


def is_timed(histories: Histories) -> bool:
    """Whether times put most rows in an order."""
    return histories.times is not None and bool((histories.later_and_tied[0] > 0).mean() > 0.3)


@dataclass(frozen=True, eq=False)
class Fold:
    data: Training
    # One row for each case, which is a user who has a history and a held-out like.
    users: np.ndarray
    histories: Histories
    relevant: sparse.csr_array
    ideal: np.ndarray  # the best DCG that there can be
    held_out: Histories  # of all users

    @classmethod
    def of(cls, data: Training, held_out: Histories, seed: int, repeats: bool = False) -> "Fold":
        """Items that a user has already are relevant only with `repeats`."""
        likes = held_out.liked(data.catalog.like_from)
        likes = likes.where(~np.isin(likes.items, data.catalog.fees))
        if not repeats:
            likes = likes.where(kernels.cells(data.histories.matrix(), likes.rows, likes.items) == 0)
        users = np.flatnonzero((likes.lengths > 0) & (data.histories.lengths > 0))
        users = np.sort(np.random.default_rng(seed).permutation(users)[:CASES])
        likes = likes.take(users)
        ideal = DISCOUNTS.cumsum()[np.minimum(likes.lengths, N) - 1]
        return cls(data, users, data.histories.take(users), likes.matrix(), ideal, held_out)

    def top(self, scorer: Scorer, n: int, threads: int | None) -> kernels.Lists:
        catalog, blend = self.data.catalog, Blend.of(scorer, threads=threads)
        sieve = self.histories.pattern, "exclude", catalog.merchandise
        return blend.rank(self.histories, sieve, catalog.popularity, n, False)[0]

    def ndcg(self, scorer: Scorer, threads: int | None) -> np.ndarray:
        """Of each case."""
        lists = self.top(scorer, N, threads)
        hits = kernels.cells(self.relevant, lists.rows(), lists.indices)
        return kernels.row_sums(hits * DISCOUNTS[lists.ranks() - 1], lists.offsets()) / self.ideal


def _cuts_of_log(data: Training) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A stretch of everyone's time where there are dates, and otherwise each person's last basket."""
    assert data.catalog.calendar is not None
    baskets = data.histories.baskets
    for number in range(3):
        if data.catalog.calendar.now is None:
            kept, held_out = baskets.later > number, baskets.later == number
            kept |= np.bincount(baskets.owners)[baskets.owners] <= number + 1
        else:
            start, end = np.quantile(baskets.times, 1 - _SEASON * np.array([number + 1, number]))
            kept, held_out = baskets.times <= start, baskets.times <= end
        yield kept[baskets.of_events], (held_out & ~kept)[baskets.of_events]


def _cuts_of_ratings(histories: Histories, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each user's latest rows where there is time, and otherwise random ones."""
    random, lengths = np.random.default_rng(seed), histories.lengths[histories.rows]
    # A random offset for each user gives a short history its fair chance of a held-out row.
    offsets, (later, tied) = random.random(len(histories))[histories.rows], histories.later_and_tied
    if is_timed(histories):
        place = (lengths - later - (tied + 1) / 2 + offsets) / lengths
        for cut in 1 - _HORIZON - _STEP * np.arange(5):
            kept = (place < cut) | (later + tied == lengths)
            yield kept, ~kept & (place < cut + _HORIZON)
        return
    rank = np.empty(len(lengths))
    rank[np.lexsort((random.random(len(rank)), histories.rows))] = (
        np.arange(len(rank)) - histories.offsets[histories.rows]
    )
    for number in range(5):
        held_out = ((rank + offsets) / lengths // _RANDOM_SHARE == number) & (lengths > 1)
        yield ~held_out, held_out


def cut_folds(data: Training, seed: int, most: int) -> list[Fold]:
    histories, folds = data.histories, []
    for kept, held_out in _cuts_of_log(data) if data.catalog.calendar else _cuts_of_ratings(histories, seed):
        if kept.any() and held_out.any():
            folds.append(
                Fold.of(data.of(histories.where_events(kept)), histories.where_events(held_out), seed)
            )
        if len(folds) == most or sum(len(fold.users) for fold in folds) >= 0.9 * CASES:
            break
    return folds
