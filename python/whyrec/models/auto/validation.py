"""Validation folds, nDCG@10 on them, and whether a difference is more than noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.models.auto.cuts import CASES, cuts
from whyrec.models.fitting.training import Training
from whyrec.scoring.blend import Blend
from whyrec.scoring.scorer import Scorer

N = 10
DISCOUNTS = 1 / np.log2(np.arange(2, N + 2))
FEWEST_CASES = 100  # Fewer can't tune anything.

# Leads are measured in standard errors.
LIKELY = 1.0  # What is kept must lead by this many standard errors.
SURE = 1.96  # What is claimed must lead by this many.


class Estimate(NamedTuple):
    mean: float
    error: float

    @classmethod
    def of(cls, values: np.ndarray, users: np.ndarray) -> "Estimate":
        """Estimate the mean from a value for each case. A person who is a case in several folds counts once."""
        people = np.unique(users, return_inverse=True)[1]
        each = np.bincount(people, values) / np.bincount(people)
        return cls(float(each.mean()), float(each.std() / np.sqrt(max(len(each) - 1, 1))))

    @property
    def lead(self) -> float:
        """The lead over zero, in standard errors."""
        return self.mean / (self.error + 1e-12)


@dataclass(frozen=True, eq=False)
class Cases:
    """One row for each person who has a history and a held-out like."""

    data: Training
    users: np.ndarray
    histories: Histories
    relevant: sparse.csr_array
    seen: str  # It says whether items of the history may be listed.

    @classmethod
    def of(cls, data: Training, shown: Histories, likes: Histories, seen: str, seed: int) -> "Cases":
        users = np.flatnonzero((likes.lengths > 0) & (shown.lengths > 0))
        users = np.sort(np.random.default_rng(seed).permutation(users)[:CASES])
        return cls(data, users, shown.take(users), likes.take(users).matrix(), seen)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def ideal(self) -> np.ndarray:
        """The best DCG that each case can have."""
        return DISCOUNTS.cumsum()[np.minimum(np.diff(self.relevant.indptr), N) - 1]

    def half(self, number: int) -> "Cases":
        """Return half 0 or half 1. A person is in the same half of every fold."""
        rows = np.flatnonzero(self.users % 2 == number)
        return Cases(self.data, self.users[rows], self.histories.take(rows), self.relevant[rows], self.seen)

    def top(self, scorer: Scorer, n: int, threads: int | None, seen: str | None = None) -> kernels.Lists:
        """Rank the whole catalog."""
        catalog, blend = self.data.catalog, Blend.of(scorer, threads=threads)
        sieve = self.histories.pattern, seen or self.seen, catalog.merchandise
        return blend.rank(self.histories, sieve, catalog.popularity, n, False)[0]

    def ndcg(self, lists: kernels.Lists) -> np.ndarray:
        """Return the nDCG of each case."""
        hits = kernels.cells(self.relevant, lists.rows(), lists.indices)
        discounts = np.append(DISCOUNTS, 0)[np.minimum(lists.ranks() - 1, N)]
        return kernels.row_sums(hits * discounts, lists.offsets()) / self.ideal

    def cross_ndcg(self, scorers: list[Scorer], threads: int | None) -> np.ndarray:
        """`scorers` has one whose weights were fitted to each half. Each half is judged by the other's."""
        gains = np.zeros(len(self))
        for number, scorer in enumerate(scorers[::-1]):
            half = self.half(number)
            gains[self.users % 2 == number] = half.ndcg(half.top(scorer, N, threads))
        return gains


@dataclass(frozen=True, eq=False)
class Fold:
    data: Training
    first: Cases  # These ask for items that are new to the person.
    every: Cases | None  # In a log, these ask for repeats too.

    @classmethod
    def of(cls, data: Training, shown: Histories, held_out: Histories, goal: int | None, seed: int) -> "Fold":
        if goal is not None and held_out.events is not None:
            held_out = held_out.where_events(held_out.events.kinds == goal)
        likes = held_out.liked(data.catalog.like_from)
        likes = likes.where(~np.isin(likes.items, data.catalog.fees))
        new = likes.where(kernels.cells(shown.matrix(), likes.rows, likes.items) == 0)
        every = Cases.of(data, shown, likes, "include", seed) if data.catalog.calendar else None
        return cls(data, Cases.of(data, shown, new, "exclude", seed), every)

    @property
    def size(self) -> int:
        return max(len(self.first), len(self.every or ()))


def has_enough(folds: Sequence[Fold]) -> bool:
    """Tell whether they have the cases to tune lists of new items."""
    return sum(len(fold.first) for fold in folds) >= FEWEST_CASES


def cut_folds(data: Training, seed: int, most: int, goal: int | None = None) -> list[Fold]:
    histories, folds = data.histories, []
    for cut in cuts(data, goal, seed):
        if cut.trained.any() and cut.held_out.any():
            trained = histories.where_events(cut.trained)
            shown = trained if cut.shown is cut.trained else histories.where_events(cut.shown)
            folds.append(Fold.of(data.of(trained), shown, histories.where_events(cut.held_out), goal, seed))
        if len(folds) == most or sum(fold.size for fold in folds) >= 0.9 * CASES:
            break
    return folds
