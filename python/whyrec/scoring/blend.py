"""A weighted sum of scorers of any kind. Where all are linear or priors, a whole request is one call into Rust."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whyrec import _core
from whyrec.domain.histories import Histories
from whyrec.kernels import Lists, Pattern
from whyrec.scoring.linear import Linear, Prior, threads_for
from whyrec.scoring.pooled import Pooled
from whyrec.scoring.repeats import Repeats
from whyrec.scoring.scorer import GroupParts, ItemParts, Parts, Scorer

Pair = Sequence[float] | np.ndarray


class Component(NamedTuple):
    """A scorer's place in a blend. Its scores are divided by exp(scale[0]) * (the history's strength)^scale[1]."""

    scorer: Scorer
    weights: Pair = (1.0, 1.0)  # The first is for short histories, and the second for long ones.
    scale: Pair = (0.0, 0.0)
    repeat_weights: Pair | None = None  # These are for a candidate that is in the history.


@dataclass(frozen=True, eq=False)
class Blend:
    components: Sequence[Component]
    ends: Pair = (0.0, 1.0)  # These are the logarithms of a short history's length and a long one's.
    threads: int | None = None
    width: int = field(init=False)
    _foreign: list[Component] = field(init=False)
    _native: _core.Blend = field(init=False)

    def __post_init__(self) -> None:
        scorers = [component.scorer for component in self.components]
        terms = tuple(each.term if isinstance(each, Linear | Prior) else None for each in scorers)
        weights = [[first, first if again is None else again] for _, first, _, again in self.components]
        width = max(each.width for each in scorers)
        scales = [each.scale for each in self.components]
        foreign = [component for component, term in zip(self.components, terms, strict=True) if term is None]
        native = _core.Blend(terms, scales, weights, self.ends, width)
        vars(self).update(width=width, _foreign=foreign, _native=native)

    def is_native(self, seen: str) -> bool:
        """Tell whether `rank` can make such a list.

        A scorer that weighs only items of the history may not bear on it.
        """
        others = [component for component in self._foreign if not isinstance(component.scorer, Repeats)]
        return not others or (seen == "exclude" and not any(any(component.weights) for component in others))

    @classmethod
    def of(cls, scorer: Scorer, *more: Component, threads: int | None = None) -> "Blend":
        if isinstance(scorer, Blend):
            return cls([*scorer.components, *more], scorer.ends, threads)
        return cls([Component(scorer), *more], threads=threads)

    @property
    def weighs_items(self) -> bool:
        """Whether one item of a history can be made to count more."""
        if isinstance(first := self.components[0].scorer, Pooled):
            return Blend.of(first.scorer).weighs_items
        return any(
            isinstance(each.scorer, Linear) and each.scorer.width <= self.components[0].scorer.width
            for each in self.components
        )

    def _multipliers(self, histories: Histories) -> np.ndarray:
        """Return two multipliers for each user and component: for a candidate outside the history, and for one in
        it.
        """
        return self._native.multipliers(histories.native).reshape(len(histories), len(self.components), 2)

    def scores(self, histories: Histories) -> np.ndarray:
        out = np.zeros((len(histories), self.width))
        self._native.scores(histories.native, out, threads_for(histories, self.width, self.threads))
        for at, (scorer, *_) in enumerate(self.components):
            if not isinstance(scorer, Linear | Prior):
                first, again = self._multipliers(histories)[:, at].T
                scores, own = scorer.scores(histories), (histories.rows, histories.items)
                repeated = scores[own] * again[histories.rows]
                scores *= first[:, None]
                scores[own] = repeated
                out[:, : scorer.width] += scores
        return out

    def sampled(self, histories: Histories, candidates: np.ndarray) -> np.ndarray:
        """Score each row's own candidates. The blend must be native."""
        threads = threads_for(histories, self.width, self.threads)
        return self._native.sampled(histories.native, candidates, threads).reshape(candidates.shape)

    def rank(
        self,
        histories: Histories,
        sieve: tuple[Pattern, str, np.ndarray | None],
        fallback: np.ndarray,
        n: int,
        explained: bool,
    ) -> tuple[Lists, np.ndarray]:
        """Return a native blend's lists and, if `explained`, each one's `Parts.amounts`, flat and end to end."""
        threads = threads_for(histories, self.width, self.threads)
        (_, barred), mode, _ = sieve
        repeats = None if mode == "exclude" and barred is histories.items else self._repeats(histories)
        lists, amounts = self._native.rank(histories.native, sieve, fallback, n, explained, threads, repeats)
        return Lists(*lists), amounts

    def _repeats(self, histories: Histories) -> np.ndarray | None:
        """Return what each entry adds to its own item."""
        found = [
            self._multipliers(histories)[histories.rows, at, 1] * scorer.own_scores(histories)
            for at, (scorer, *_) in enumerate(self.components)
            if isinstance(scorer, Repeats)
        ]
        return np.sum(found, axis=0) if found else None

    def amounts_of_lists(self, histories: Histories, lists: Lists, amounts: np.ndarray | None) -> np.ndarray:
        """Return each list's `Parts.amounts` in a native blend, flat and end to end.

        `rank` may have found `amounts`.
        """
        if amounts is None:
            listed = enumerate(np.split(lists.indices, lists.offsets()[1:-1])[: len(histories)])
            each = (self._native.amounts(histories.between(row, row + 1).native, own) for row, own in listed)
            amounts = np.concatenate([np.zeros(0), *each])
        if not self._foreign or not len(histories.items):
            return amounts
        # An item that is listed for someone who has it gets what their own events with it add.
        rows = lists.rows()
        had, listed_pairs = (
            histories.rows * np.int64(self.width) + histories.items,
            rows * self.width + lists.indices,
        )
        entries = np.minimum(had.searchsorted(listed_pairs), len(had) - 1)
        if (is_own := had[entries] == listed_pairs).any() and (
            repeats := self._repeats(histories)
        ) is not None:
            sizes = histories.lengths * lists.lengths
            places = entries - histories.offsets[rows]
            cells = (sizes.cumsum() - sizes)[rows] + places * lists.lengths[rows] + lists.ranks() - 1
            amounts = amounts.copy()
            amounts[cells[is_own]] += repeats[entries[is_own]]
        return amounts

    def parts(self, history: Histories, items: np.ndarray, amounts: np.ndarray | None = None) -> Parts:
        """`amounts` are those that `rank` found."""
        amounts = self._native.amounts(history.native, items) if amounts is None else amounts
        amounts = amounts.reshape(len(history.items), len(items))

        def factors(at: int) -> np.ndarray:
            first, again = self._multipliers(history)[0, at]
            inside = items < self.components[at].scorer.width
            return inside * (
                first if first == again else np.where(np.isin(items, history.items), again, first)
            )

        def of_component(at: int) -> Parts:
            scorer = self.components[at].scorer
            return scorer.parts(history, np.minimum(items, scorer.width - 1))

        def itemized() -> list[ItemParts]:
            every = range(len(self.components))
            return [part.scaled(factors(at)) for at in every for part in of_component(at).itemized()]

        groups: list[GroupParts] = []
        for at, (scorer, *_) in enumerate(self.components):
            if isinstance(scorer, Prior):
                groups.append(scorer.group(items).scaled(factors(at)))
            elif not isinstance(scorer, Linear) and (scales := factors(at)).any():
                parts = of_component(at)
                amounts = amounts + scales * parts.amounts
                groups += [group.scaled(scales) for group in parts.groups]
        return Parts(amounts, groups, itemized)
