"""Tunes one model on validation folds, a setting at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whyrec.kernels import Lists
from whyrec.models.auto.validation import Fold
from whyrec.models.fitting.method import Learned, method_of
from whyrec.models.model import Model
from whyrec.scoring.scorer import Scorer

Grid = Mapping[str, Sequence[Any]]  # It has each setting's values, in order.

AT_SCORING = ("recency", "trend", "appeal")  # A trial of these settings reuses all that was learned.
CHEAP = (*AT_SCORING, "popularity_damping")  # One of these solves nothing anew.
DEPTH = 30  # So many of each submodel's best items are candidates for the blend.
_MARGIN = 0.3  # A trial must win by this many standard errors.


def _lead(gains: np.ndarray, over: np.ndarray) -> float:
    """Measure the lead in standard errors, over the cases that `gains` has."""
    differences = gains - over[: len(gains)]
    return float(differences.sum() / (np.sqrt(differences @ differences) + 1e-12))


@dataclass(frozen=True)
class Validated:
    """A model that was fitted on each fold, with its lists for the fold's cases."""

    model: Model
    learned: list[Learned]
    scorers: list[Scorer]
    lists: list[Lists]
    gains: np.ndarray  # It has each case's nDCG.

    @property
    def ndcg(self) -> float:
        return float(self.gains.sum() / max(len(self.gains), 1))

    @classmethod
    def of(
        cls,
        model: Model,
        folds: Sequence[Fold],
        learned: Sequence[Learned] = (),
        rival: "Validated | None" = None,
    ) -> "Validated":
        """`learned` is for the first folds. The trial ends at the fold on which it clearly trails its rival."""
        trial, method = cls(model, [], [], [], np.zeros(0)), method_of(model)
        for at, fold in enumerate(folds):
            trial.learned.append(learned[at] if at < len(learned) else method.learn(fold.data))
            trial.scorers.append(method.build(trial.learned[at], fold.data.catalog))
            trial.lists.append(fold.first.top(trial.scorers[at], DEPTH, model.threads))
            trial = replace(trial, gains=np.r_[trial.gains, fold.first.ndcg(trial.lists[at])])
            if rival and _lead(trial.gains, rival.gains) < -1:
                break
        return trial

    def extended(self, folds: Sequence[Fold]) -> "Validated":
        """Extend it to all of these folds, of which it has the first."""
        more = Validated.of(self.model, folds[len(self.learned) :])
        each = self.learned + more.learned, self.scorers + more.scorers, self.lists + more.lists
        return Validated(self.model, *each, np.r_[self.gains, more.gains])


def tune(
    best: Validated, grid: Grid, folds: Sequence[Fold], may_try: Callable[[str], bool] = lambda _: True
) -> Validated:
    """Walk along each setting's values, from the present one, for as long as nDCG rises by more than noise."""
    for name, values in grid.items():
        present = getattr(best.model, name)
        for onward in _ways(values, present):
            before = best
            for value in onward:
                if not may_try(name):
                    break
                model = replace(best.model, **{name: value})
                trial = Validated.of(model, folds, best.learned * (name in AT_SCORING), best)
                if _lead(trial.gains, best.gains) <= _MARGIN:
                    break
                best = trial
            if best is not before:
                break
    return best


def _ways(values: Sequence[Any], present: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    """Return the values above the present one and those below it, each from the nearest on."""
    if present in values:
        at = values.index(present)
    elif present is None:
        at = len(values)
    else:
        at = int(np.nanargmin(np.abs(np.array(values, float) - present)))
    return values[at + 1 :], values[:at][::-1]
