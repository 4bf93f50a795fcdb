"""The first step of ranking: each person's best items, among those that the filters allow."""

from typing import NamedTuple

import numpy as np

from whyrec import kernels
from whyrec.domain.request import Request, taken
from whyrec.kernels import Lists, Sieve
from whyrec.scoring.request_scorer import RequestScorer


class Candidates(NamedTuple):
    lists: Lists
    # Each item of a history adds this to each candidate, if that was found on the way.
    amounts: np.ndarray | None = None


class Unscored(NamedTuple):
    """The core scores, filters and picks in one call, and no row of scores is kept."""

    scorer: RequestScorer
    request: Request
    sieve: Sieve

    def best(self, n: int, explained: bool = False) -> Candidates:
        lists, amounts = self.scorer.best(self.request, self.sieve, n, explained)
        return Candidates(lists, amounts if explained else None)

    def among(self, items: list[int]) -> Lists:
        sieve = _narrowed(self.sieve, items, self.scorer.blend.width)
        return self.scorer.best(self.request, sieve, len(items), False)[0]

    def take(self, rows: np.ndarray) -> "Unscored":
        return Unscored(self.scorer, self.request.take(rows), _of_rows(self.sieve, rows))


class Scored(NamedTuple):
    """Every score is at hand, as boosts and some scorers need."""

    scores: np.ndarray  # It has a row for each person and a column for each item.
    sieve: Sieve
    threads: int | None
    worthy: np.ndarray | None = None  # If it is set, only these items are listed unless they are pinned.

    def best(self, n: int, explained: bool = False) -> Candidates:
        pattern, mode, allowed = self.sieve
        if self.worthy is not None:
            allowed = self.worthy if allowed is None else allowed & self.worthy
        return Candidates(kernels.top_n(self.scores, n, self.threads, pattern, mode, allowed))

    def among(self, items: list[int]) -> Lists:
        sieve = _narrowed(self.sieve, items, self.scores.shape[1])
        return kernels.top_n(self.scores, len(items), self.threads, *sieve)

    def take(self, rows: np.ndarray) -> "Scored":
        return self._replace(scores=self.scores[rows], sieve=_of_rows(self.sieve, rows))


Source = Unscored | Scored


def _narrowed(sieve: Sieve, items: list[int], width: int) -> Sieve:
    pattern, mode, allowed = sieve
    mask = np.zeros(width, bool)
    mask[items] = True if allowed is None else allowed[items]
    return pattern, mode, mask


def _of_rows(sieve: Sieve, rows: np.ndarray) -> Sieve:
    return taken(sieve[0], rows), sieve[1], sieve[2]
