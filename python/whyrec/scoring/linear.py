"""Scores that are one item-to-item matrix applied to a history, or the same for everyone. Both run in Rust."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from whyrec import _core, kernels
from whyrec.domain.histories import Histories
from whyrec.scoring.scorer import GroupParts, ItemParts, Parts


class Factors(NamedTuple):
    """Weights that are dot products of padded vectors."""

    sources: np.ndarray
    candidates: np.ndarray
    first: int = 0  # The candidates before this one get nothing.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), self.first + len(self.candidates)


Weights: TypeAlias = kernels.Matrix | Factors  # Its rows are sources, and its columns candidates.
# It takes sources, one candidate, their weights and the candidate's features, and gives sources by features.
Split = Callable[[np.ndarray, int, np.ndarray, np.ndarray], np.ndarray]


class Weighing(NamedTuple):
    """How much each item of a history counts."""

    like_from: float | None = None
    dislike: float = 1.0
    count_power: float = 0.0  # An item counts as its number of events to this power.
    # It is "hyperbolic" or "exponential", by the number of later items, or "half-life", by age.
    fading: str = "hyperbolic"
    length: float | None = None  # The fading has this length, if there is one.
    now: float = -np.inf
    step: float = 1.0  # This much time lies between the items of a plain list.
    # Where ratings count plays or hours, each counts against the history's usual one to this power.
    rating_power: float = 0.0
    kinds: int = 0  # If any of these `kind_bits` is set, only items with such an event count.

    def strengths(self, histories: Histories) -> np.ndarray:
        return _core.strengths(histories.native, self)


def threads_for(histories: Histories, width: int, threads: int | None) -> int:
    return kernels.threads_for(threads, 500 * len(histories.items) + len(histories) * width)


def _tilted_split(
    split: Split,
    scales: np.ndarray,
    sources: np.ndarray,
    item: int,
    weights: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    return scales[item] * split(sources, item, weights / scales[item], features)


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Weights
    weighing: Weighing
    kind: str = "item"  # This is the kind of whatever `split` doesn't give to a fact.
    split: Split | None = None
    threads: int | None = None
    width: int = 0  # It is set if there are more candidates than have weights.
    term: _core.Term = field(init=False)
    _alone: _core.Blend = field(init=False)

    def __post_init__(self) -> None:
        weights: Any = self.weights
        width = max(self.width, weights.shape[1])
        if width < max(1, weights.shape[0]):
            raise ValueError("its weights are for too few items")
        term = _core.Term(kernels.raw(weights) if hasattr(weights, "indptr") else weights, self.weighing)
        alone = _core.Blend((term,), [[0, 0]], [[[1, 1], [1, 1]]], [0, 1], width)
        vars(self).update(term=term, width=width, _alone=alone)

    def tilted(self, scales: np.ndarray) -> "Linear":
        """Return a copy with each of the first candidates' weights multiplied by its scale."""
        weights: Any = self.weights
        scales = np.pad(
            scales[: self.width], (0, max(0, self.width - len(scales))), constant_values=1
        ).astype(np.float32)
        if isinstance(weights, Factors):
            weights = weights._replace(
                candidates=weights.candidates * scales[weights.first : weights.shape[1], None]
            )
        elif isinstance(weights, np.ndarray):
            weights = weights * scales
        else:
            weights = kernels.csr(
                weights.data * scales[weights.indices], weights.indices, weights.indptr, self.width
            )
        return replace(self, weights=weights, split=self.split and partial(_tilted_split, self.split, scales))

    def scores(self, histories: Histories) -> np.ndarray:
        out = np.zeros((len(histories), self.width))
        self._alone.scores(histories.native, out, threads_for(histories, self.width, self.threads))
        return out

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        amounts = self._alone.amounts(history.native, items).reshape(len(history.items), len(items))

        def through_facts(column: int, features: np.ndarray) -> np.ndarray:
            assert self.split is not None
            found, rows = np.zeros((len(amounts), len(features))), np.flatnonzero(amounts[:, column])
            if len(rows):
                strengths = self.weighing.strengths(history)[rows]
                weights = amounts[rows, column] / strengths
                found[rows] = strengths[:, None] * self.split(
                    history.items[rows], items[column], weights, features
                )
            return found

        return Parts(amounts, [], lambda: [ItemParts(self.kind, amounts, self.split and through_facts)])


@dataclass(frozen=True, eq=False)
class Prior:
    values: np.ndarray
    name: str | None = None
    term: _core.Term = field(init=False)

    def __post_init__(self) -> None:
        vars(self).update(term=_core.Term(self.values.astype(np.float64), None))

    @property
    def width(self) -> int:
        return len(self.values)

    def scores(self, histories: Histories) -> np.ndarray:
        return np.tile(self.values.astype(np.float64), (len(histories), 1))

    def group(self, items: np.ndarray) -> GroupParts:
        values = self.values.take(items, mode="clip") * (items < self.width)
        return GroupParts("popularity", values[None].astype(np.float64), self.name)

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        return Parts.of(history, items, self.group(items))
