"""The scores of a whole request: a model's own for those who have a history, and popularity for the others."""

from dataclasses import dataclass

import numpy as np

from whyrec.domain.histories import Histories
from whyrec.domain.request import Request
from whyrec.kernels import Lists, Sieve
from whyrec.scoring.blend import Blend
from whyrec.scoring.scorer import GroupParts, Parts


@dataclass(frozen=True, eq=False)
class RequestScorer:
    """A `Scorer` goes by histories alone, as it also serves in training. What else a request says comes in here."""

    blend: Blend
    popularity: np.ndarray

    def is_personal(self, request: Request) -> np.ndarray:
        """For each person, whether the model has anything to go by."""
        return request.histories.lengths > 0

    def can_rank(self, request: Request) -> bool:
        """Whether `best` can answer it, which needs no row of scores in Python."""
        return self.blend.is_native(request.seen)

    def best(self, request: Request, sieve: Sieve, n: int, explained: bool) -> tuple[Lists, np.ndarray]:
        """The lists and, if `explained`, what each item of the history adds to each of their items."""
        return self.blend.rank(request.histories, sieve, self.popularity, n, explained)

    def scores(self, request: Request) -> np.ndarray:
        """A new array of people by items."""
        scores = self.blend.scores(request.histories)
        scores[request.histories.lengths == 0] = self.popularity
        return scores

    def parts(
        self, request: Request, row: int, items: np.ndarray, amounts: np.ndarray | None = None
    ) -> tuple[Histories, Parts]:
        """One person's history, and what adds up to their scores for these items. `amounts` are from `best`."""
        history = request.histories.between(row, row + 1)
        if len(history.items):
            return history, self.blend.parts(history, items, amounts)
        return history, Parts.of(history, items, GroupParts("popularity", self.popularity[None, items]))
