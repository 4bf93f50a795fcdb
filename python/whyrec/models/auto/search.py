"""Fits each of Auto's candidate submodels on the folds and tunes it, as far as the budget goes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from whyrec.models.auto.budget import Budget
from whyrec.models.auto.plan import Candidate
from whyrec.models.auto.tuning import AT_SCORING, CHEAP, Validated, tune
from whyrec.models.auto.validation import Fold, has_enough
from whyrec.models.model import Model
from whyrec.resources import format_bytes

_MOST_WORK = 400.0  # This is for one fit of one submodel.
_TRIALS = 2  # A setting takes about so many.


class Submodel(NamedTuple):
    candidate: Candidate
    trial: Validated  # Without folds, it has only the model.


def search(
    candidates: list[Candidate], folds: Sequence[Fold], budget: Budget
) -> tuple[list[Submodel], list[str]]:
    """Return the submodels, and a line for each that was left out."""
    submodels: list[Submodel] = []
    left_out = []
    for at, candidate in enumerate(candidates):
        budget.expect(_work_ahead(candidates[at:], len(folds), budget) + budget.reserved)
        if reason := _too_large(candidate, len(folds), budget):
            left_out.append(f"Left out {type(candidate.model).__name__}: {reason}.")
            continue
        budget.memory -= (len(folds) + 1) * candidate.size
        budget.reserved += candidate.final_work(len(folds))
        model = _starting_model(candidate, submodels)
        submodels.append(Submodel(candidate, _tuned(model, candidates[at:], folds, budget)))
        if not any(each.extends for each in candidates[at + 1 :]):
            for fold in folds:
                fold.data.forget()
    budget.expect(budget.reserved)
    return submodels, list(dict.fromkeys(left_out))


def _work_ahead(candidates: Sequence[Candidate], folds: int, budget: Budget) -> float:
    tuning = folds * sum(map(_tuning_work, candidates))
    return _fixed_work(candidates, folds) + min(budget.work, tuning)


def _fixed_work(candidates: Sequence[Candidate], folds: int) -> float:
    return sum(folds * each.work + each.final_work(folds) for each in candidates)


def _tuning_work(candidate: Candidate) -> float:
    """Return the work of a whole search on one fold."""
    return _TRIALS * sum(_trial_work(candidate, name) for grid in candidate.grids for name in grid)


def _trial_work(candidate: Candidate, setting: str) -> float:
    return candidate.scoring if setting in CHEAP else candidate.work


def _too_large(candidate: Candidate, copies: int, budget: Budget) -> str | None:
    """Say why the submodel must be left out, if it must."""
    if candidate.essential:
        return None
    if (size := (2 * copies + 1) * candidate.size + candidate.scratch) > budget.memory:
        return f"it needs {format_bytes(size)}, and {format_bytes(max(budget.memory, 0))} is left"
    if candidate.work > _MOST_WORK and budget.seconds is None:
        return "it would take too long on this much data; a generous time_limit lets it in"
    if not budget.in_time(copies * candidate.work + candidate.final_work(copies)):
        return "it would not end within the time limit"
    return None


def _starting_model(candidate: Candidate, submodels: list[Submodel]) -> Model:
    """A submodel starts from what the tuning of the first one has found."""
    if not submodels:
        return candidate.model
    first = submodels[0].trial.model
    return replace(candidate.model, **{name: getattr(first, name) for name in candidate.inherits})


def _tuned(model: Model, left: Sequence[Candidate], folds: Sequence[Fold], budget: Budget) -> Validated:
    """`left` is this submodel and those after it. It gets its share of the work, and passes on what it doesn't use.

    Settings that need a new fit are tuned on as many folds as that share allows, and the others on all.
    """
    candidate, to_come = left[0], _fixed_work(left[1:], len(folds))
    allowance = (
        budget.work * candidate.effort / sum(each.effort for each in left if each.grids or each is candidate)
    )
    kept_back = budget.work - allowance

    def may_try(count: int, name: str) -> bool:
        work = count * _trial_work(candidate, name)
        if work > budget.work - kept_back or not budget.in_time(work + to_come):
            return False
        budget.work -= work
        budget.count(work)
        return True

    few = folds[: max(1, int(allowance / (_tuning_work(candidate) + 1e-9)))]
    few = few if has_enough(few) else folds
    trial = Validated.of(model, few)
    budget.count(len(few) * candidate.work)
    for grid in candidate.grids if has_enough(few) else ():
        trial = tune(trial, grid, few, partial(may_try, len(few)))
    if len(few) == len(folds):
        return trial
    trial = trial.extended(folds)
    budget.count((len(folds) - len(few)) * candidate.work)
    at_scoring = {name: grid[name] for grid in candidate.grids for name in grid if name in AT_SCORING}
    return tune(trial, at_scoring, folds, lambda _: budget.in_time(len(folds) * candidate.scoring + to_come))
