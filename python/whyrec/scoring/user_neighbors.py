"""Scores from the ratings of similar users."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import _core, kernels
from whyrec.caching import cached_property
from whyrec.domain.histories import Histories
from whyrec.kernels import Matrix
from whyrec.scoring.scorer import GroupParts, Intent, Parts

Profiles = Callable[[Histories], Matrix]  # It gives sparse rows, or padded dense ones.

_CELLS = 2**22
_DISLIKE_VOTE = 0.25


def rating_values(histories: Histories, like_from: float | None) -> np.ndarray:
    """Return the ratings, or 1 where there are none. An item that was just listed gets the lowest that is a like."""
    if histories.ratings is None:
        return np.full(len(histories.items), like_from or 1.0)
    return np.where(np.isnan(histories.ratings), like_from or 1.0, histories.ratings)


@dataclass(frozen=True, eq=False)
class UserNeighbors:
    others: Histories
    like_from: float | None
    profiles: Profiles
    list_profiles: Profiles  # It gives the profile of someone who asks for a list.
    neighbors: int
    center: bool
    by_rating: bool
    intents: sparse.csr_array | None = None  # It is given where each column of the profiles is a concept.
    threads: int | None = None
    overall: bool = False  # A prediction asks the nearest of all users, and not the nearest of the raters.
    zero: bool = False  # A prediction is 0 where none of them rated the item, and not the user's mean.

    @property
    def width(self) -> int:
        return self.others.width

    @cached_property
    def _other_profiles(self) -> Matrix:
        """The others' profiles, of unit length. Sparse ones have a column for each user."""
        profiles = _unit(self.profiles(self.others))
        return profiles if isinstance(profiles, np.ndarray) else profiles.T.tocsr()

    @cached_property
    def _votes(self) -> sparse.csr_array:
        return self.others.matrix(np.where(self.others.likes(self.like_from), 1, _DISLIKE_VOTE))

    @cached_property
    def _raters(self) -> sparse.csr_array:
        values = rating_values(self.others, self.like_from)
        values = values - self._means(self.others)[self.others.rows] if self.center else values
        return self.others.matrix(values).T.tocsr()

    @cached_property
    def _marks(self) -> tuple[np.ndarray, np.ndarray]:
        """A random whole number for each item, and each user's sum of them, which tells their set of items."""
        marks = np.random.default_rng(0).integers(2**36, size=self.width).astype(np.float64)
        return marks, self.others.sums(marks[self.others.items])

    def _means(self, histories: Histories) -> np.ndarray:
        """Return each user's mean rating, or for an empty history everyone's."""
        sums = histories.sums(rating_values(histories, self.like_from))
        if histories.lengths.all():
            return sums / histories.lengths
        overall = rating_values(self.others, self.like_from).mean()
        return np.where(histories.lengths > 0, sums / np.maximum(histories.lengths, 1), overall)

    def _cosines(self, histories: Histories, profiles: Profiles) -> np.ndarray:
        """Nobody is their own neighbor."""
        own = _unit(profiles(histories))
        multiply = kernels.dots if isinstance(own, np.ndarray) else kernels.product
        cosines = multiply(own, self._other_profiles, self.threads).astype(np.float32, copy=False)
        if (owners := histories.owners) is not None:
            known = np.flatnonzero((owners >= 0) & (owners < len(self.others)))
            cosines[known, owners[known]] = 0
        return cosines

    def _cosines_for_lists(self, histories: Histories) -> np.ndarray:
        """A user with just the same items has nothing to recommend."""
        cosines, (marks, sums) = self._cosines(histories, self.list_profiles), self._marks
        cosines[histories.sums(marks[histories.items])[:, None] == sums] = 0
        return cosines

    def _nearest(self, histories: Histories) -> sparse.csr_array:
        return self._highest(self._cosines_for_lists(histories))

    def _highest(self, cosines: np.ndarray) -> sparse.csr_array:
        nearest = kernels.top_n(np.where(cosines > 0, cosines, -np.inf), self.neighbors, self.threads)
        return nearest.matrix(len(self.others))

    def _asked(self, cosines: np.ndarray) -> np.ndarray:
        """Keep the users among whom a prediction looks for raters."""
        return self._highest(cosines).toarray().astype(np.float32) if self.overall else cosines

    def predicted(
        self, histories: Histories, cosines: np.ndarray, rows: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        """Predict a rating for each pair, given the similarity of each history to each of the others."""
        cosines, threads = self._asked(cosines), kernels.threads_for(self.threads, len(rows) * 1000)
        pairs = rows.astype(np.int64), np.maximum(items, 0).astype(np.int64)
        means = _core.neighbor_means(cosines, kernels.raw(self._raters), *pairs, self.neighbors, threads)
        own = self._means(histories)[rows]
        return np.where(
            np.isnan(means) | (items < 0), 0 if self.zero else own, own + means if self.center else means
        )

    def _blocks(self, histories: Histories) -> list[tuple[int, Histories]]:
        size = max(1, _CELLS // len(self.others))
        return [(start, histories.between(start, start + size)) for start in range(0, len(histories), size)]

    def predict(self, histories: Histories, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Predict a rating for each pair. An item of -1 has no raters."""
        predictions, order = np.empty(len(rows)), np.argsort(rows, kind="stable")
        for start, block in self._blocks(histories):
            at = order[slice(*rows[order].searchsorted([start, start + len(block)]))]
            cosines = self._cosines(block, self.profiles)
            predictions[at] = self.predicted(block, cosines, rows[at] - start, items[at])
        return predictions

    def scores(self, histories: Histories) -> np.ndarray:
        scores = np.zeros((len(histories), self.width))
        for start, block in self._blocks(histories):
            out = scores[start : start + len(block)]
            if self.by_rating:
                pairs = np.indices(out.shape).reshape(2, -1)
                out.flat[:] = self.predicted(block, self._cosines_for_lists(block), *pairs)
            else:
                kernels.product(self._nearest(block), self._votes, self.threads, out=out)
        return scores

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        if self.by_rating:
            cosines = self._asked(self._cosines_for_lists(history))
            order = np.argsort(-cosines[0], kind="stable")[: (cosines > 0).sum()]
            votes = kernels.cells(self._votes, order[:, None], items)
            votes[(votes > 0).cumsum(axis=0) > self.neighbors] = 0
            amounts = self.predicted(history, cosines, np.zeros(len(items), np.int64), items)
        else:
            nearest = self._nearest(history)
            votes = kernels.cells(self._votes, nearest.indices[:, None], items)
            amounts = nearest.data @ votes
            if self.intents is not None:
                return Parts.of(
                    history, items, self._by_concept(history, nearest.indices, votes, self.intents)
                )
        return Parts.of(
            history, items, GroupParts("neighbors", amounts[None], people=(votes == 1).sum(axis=0))
        )

    def _by_concept(
        self, history: Histories, nearest: np.ndarray, votes: np.ndarray, intents: sparse.csr_array
    ) -> GroupParts:
        """A concept's part is what it adds to the cosines of the neighbors who share it."""
        shares = kernels.unit_rows(self.list_profiles(history))
        terms = kernels.cells(self._other_profiles, shares.indices[:, None], nearest)
        starts, others = intents.indptr, partial(self._others_with, history)
        concepts = [Intent(intents.indices[starts[at] : starts[at + 1]], others) for at in shares.indices]
        return GroupParts("concept", shares.data[:, None] * (terms @ votes), concepts=concepts)

    def _others_with(self, history: Histories, items: np.ndarray) -> int:
        """Count how many people have all these items. One who has nothing beyond the history may be the user."""
        users = np.flatnonzero(np.bincount(self._raters[items].indices) == len(items))
        theirs = self.others.take(users)
        alike = theirs.sums(~np.isin(theirs.items, history.items)) == 0
        return len(users) - int(alike.any() or (history.owners is not None and history.owners[0] in users))


def _unit(profiles: Matrix) -> Any:
    if isinstance(profiles, np.ndarray):
        return (profiles * kernels.reciprocal(kernels.row_norms(profiles))[:, None]).astype(np.float32)
    return kernels.unit_rows(profiles)
