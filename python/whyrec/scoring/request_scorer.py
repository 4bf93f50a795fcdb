"""The scores of a whole request: a model's own for those who have a history, and popularity for the others.

Attributes and context then lift or lower them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.domain.histories import Histories
from whyrec.domain.request import Request
from whyrec.kernels import Lists, Pattern, Sieve
from whyrec.scoring.blend import Blend
from whyrec.scoring.lifts import Lifts, gains, split_gains
from whyrec.scoring.scorer import GroupParts, Parts


class _Acting(NamedTuple):
    lifts: Lifts
    held: Pattern
    powers: np.ndarray


@dataclass(frozen=True, eq=False)
class RequestScorer:
    """A `Scorer` goes by histories alone, as it also serves in training. What else a request says comes in here."""

    blend: Blend
    popularity: np.ndarray
    by_attributes: Lifts | None = None
    by_context: Lifts | None = None

    def _acting(self, request: Request) -> list[_Acting]:
        """Return the lifts that bear on anyone's scores."""
        found = []
        for lifts, held in ((self.by_attributes, request.attributes), (self.by_context, request.context)):
            if lifts and held and (powers := lifts.powers(held, request.histories.lengths)).any():
                found.append(_Acting(lifts, held, powers))
        return found

    def is_personal(self, request: Request) -> np.ndarray:
        """Tell for each person whether the model has anything to go by."""
        personal = request.histories.lengths > 0
        return personal if request.attributes is None else personal | self._is_described(request)

    def _is_described(self, request: Request) -> np.ndarray:
        """Tell for each person whether an attribute of theirs counts."""
        if not (self.by_attributes and (held := request.attributes)):
            return np.zeros(request.size, bool)
        return kernels.row_sums(self.by_attributes.powers(held, request.histories.lengths), held[0]) > 0

    @cached_property
    def _popularity_if_described(self) -> np.ndarray:
        lifts = self.by_attributes
        if lifts is None or lifts.likes is None:
            return self.popularity
        likes = lifts.likes if lifts.firsts is None else lifts.likes[lifts.firsts]
        return np.pad(likes, (0, len(self.popularity) - len(likes)))

    def can_rank(self, request: Request) -> bool:
        """Tell whether `best` can answer it, which needs no row of scores in Python."""
        has_traits = request.attributes is not None or request.context is not None
        return self.blend.is_native(request.seen) and not (has_traits and self._acting(request))

    def best(self, request: Request, sieve: Sieve, n: int, explained: bool) -> tuple[Lists, np.ndarray]:
        """Return the lists and, if `explained`, what each item of the history adds to each of their items."""
        return self.blend.rank(request.histories, sieve, self.popularity, n, explained)

    def scores(self, request: Request) -> np.ndarray:
        """Return a new array of people by items."""
        scores = self.blend.scores(request.histories)
        scores[request.histories.lengths == 0] = self.popularity
        if acting := self._acting(request):
            scores[(request.histories.lengths == 0) & self._is_described(request)] = (
                self._popularity_if_described
            )
            exponents = np.zeros((request.size, acting[0].lifts.counts.shape[1]))
            for lifts, held, powers in acting:
                lifts.add_exponents(held, powers, exponents)
            rated = scores[:, : exponents.shape[1]]
            rated += gains(rated, exponents)
        return scores

    def parts(
        self, request: Request, row: int, items: np.ndarray, amounts: np.ndarray | None = None
    ) -> tuple[Histories, Parts]:
        """Return one person's history, and what adds up to their scores for these items. `amounts` are from `best`."""
        history = request.histories.between(row, row + 1)
        if request.attributes is None and request.context is None:
            return history, self._unlifted(history, items, amounts, self.popularity)
        own = request.between(row, row + 1)
        popularity = self._popularity_if_described if self._is_described(own)[0] else self.popularity
        parts = self._unlifted(history, items, amounts, popularity)
        parts.groups.extend(_trait_parts(self._acting(own), parts, items))
        return history, parts

    def _unlifted(
        self, history: Histories, items: np.ndarray, amounts: np.ndarray | None, popularity: np.ndarray
    ) -> Parts:
        if len(history.items):
            return self.blend.parts(history, items, amounts)
        return Parts.of(history, items, GroupParts("popularity", popularity[None, items]))


def _trait_parts(acting: list[_Acting], parts: Parts, items: np.ndarray) -> list[GroupParts]:
    """Return a part for each trait of one person. `parts` add up to their scores before any lift."""
    groups = [
        lifts.part(trait, power, items)
        for lifts, (_, traits), powers in acting
        for trait, power in zip(traits.tolist(), powers.tolist(), strict=True)
        if power
    ]
    if not groups:
        return []
    scores = sum((group.amounts.sum(axis=0) for group in parts.groups), parts.amounts.sum(axis=0))
    amounts = split_gains(scores, np.vstack([group.amounts for group in groups]))
    return [group._replace(amounts=own[None]) for group, own in zip(groups, amounts, strict=True)]
