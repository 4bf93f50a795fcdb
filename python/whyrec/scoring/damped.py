"""New items as files of format 1 score them, which those files must go on doing."""

from dataclasses import dataclass

import numpy as np

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.scoring.linear import Linear
from whyrec.scoring.scorer import GroupParts, Parts, Scorer

_DAMPING = 0.15


def lowest_of_best(scores: np.ndarray, histories: Histories, n: int) -> np.ndarray:
    """Find the lowest positive one of each row's best `n` unseen scores, or else give 1."""
    best = kernels.top_n(scores, n, None, histories.pattern)
    lowest = np.full(len(scores), np.inf)
    np.minimum.at(lowest, best.rows()[best.scores > 0], best.scores[best.scores > 0])
    return np.where(np.isfinite(lowest), lowest, 1)


@dataclass(frozen=True, eq=False)
class Damped:
    """A new item that suits a user as well, by its facts, as the second best rated one ties with their tenth.

    Its lead or lag is damped. What the damping adds or takes is a part of its own.
    """

    rated: Scorer
    by_facts: Linear  # It scores all items.

    @property
    def width(self) -> int:
        return self.by_facts.width

    def _scaled(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        scores, old = self.by_facts.scores(histories), self.rated.width
        listed = lowest_of_best(self.rated.scores(histories), histories, 10)[:, None]
        matched = lowest_of_best(scores[:, :old], histories, 2)[:, None]
        scores[:, :old] = 0
        return listed * (scores / matched) ** _DAMPING, listed / matched

    def scores(self, histories: Histories) -> np.ndarray:
        return self._scaled(histories)[0]

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        scores, scale = self._scaled(history)
        [terms] = self.by_facts.parts(history, items).itemized()
        terms = terms.scaled(scale[0] * (items >= self.rated.width))
        rest = GroupParts("learned", scores[:, items] - terms.amounts.sum(axis=0), "damping of new items")
        return Parts.of(history, items, terms, rest)
