"""Tunes one model on validation folds, a setting at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whyrec.models.auto.validation import Fold
from whyrec.models.fitting.method import Learned, method_of
from whyrec.models.methods.bpr import BPR
from whyrec.models.model import Model
from whyrec.scoring.scorer import Scorer

Grid = Mapping[str, Sequence[Any]]  # each setting's values, in order

AFTERWARD = ("recency", "trend", "popularity_damping")  # settings whose trials solve nothing anew
_EPOCHS = (2, 5, 10, 20, 30)
_SURE = 0.3  # standard errors by which a trial must win


def lead(gains: np.ndarray, over: np.ndarray) -> float:
    """In standard errors, over the cases that `gains` has."""
    differences = gains - over[: len(gains)]
    return float(differences.sum() / (np.sqrt(differences @ differences) + 1e-12))


@dataclass(frozen=True)
class Trial:
    model: Model
    learned: list[Learned]  # on each fold
    scorers: list[Scorer]
    gains: np.ndarray  # each case's nDCG

    @property
    def ndcg(self) -> float:
        return float(self.gains.mean())

    @classmethod
    def of(
        cls,
        model: Model,
        folds: Sequence[Fold],
        learned: Sequence[Learned] = (),
        rival: "Trial | None" = None,
    ) -> "Trial":
        """`learned` is for the first folds. The trial ends at the fold on which it clearly trails its rival."""
        trial = cls(model, [], [], np.zeros(0))
        for at, fold in enumerate(folds):
            trial.learned.append(learned[at] if at < len(learned) else method_of(model).learn(fold.data))
            trial.scorers.append(method_of(model).build(trial.learned[at], fold.data.catalog))
            trial = replace(trial, gains=np.r_[trial.gains, fold.ndcg(trial.scorers[at], model.threads)])
            if rival and lead(trial.gains, rival.gains) < -1:
                break
        return trial


def tune(
    best: Trial, grid: Grid, folds: Sequence[Fold], may_try: Callable[[str], bool] = lambda _: True
) -> Trial:
    """Walks along each setting's values, from the present one, for as long as nDCG rises by more than noise."""
    for name, values in grid.items():
        present = getattr(best.model, name)
        start = (
            values.index(present) if present in values else int(np.abs(np.subtract(values, present)).argmin())
        )
        for onward in (values[start + 1 :], values[:start][::-1]):
            before = best
            for value in onward:
                if not may_try(name):
                    break
                # Recency and trend weigh histories and candidates, and need no new fit.
                trial = Trial.of(
                    replace(best.model, **{name: value}), folds, best.learned * (name in AFTERWARD[:2]), best
                )
                if lead(trial.gains, best.gains) <= _SURE:
                    break
                best = trial
            if best is not before:
                break
    return best


def stop_early(model: BPR, folds: Sequence[Fold], may_go_on: Callable[[], bool] = lambda: True) -> Trial:
    """Trains on the first fold until nDCG stops rising, and then as long on the others."""
    best = None
    for epochs, learned in zip(_EPOCHS, method_of(model).stages(folds[0].data, _EPOCHS), strict=True):
        trial = Trial.of(replace(model, epochs=epochs), folds[:1], [learned])
        if best is not None and trial.ndcg <= best.ndcg:
            break
        best = trial
        if not may_go_on():
            break
    assert best is not None
    return Trial.of(best.model, folds, best.learned)
