"""Chooses Auto's parts, their settings and their weights, on validation folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from whyrec.errors import counted
from whyrec.models.auto.blend import Shortlists
from whyrec.models.auto.budget import Budget
from whyrec.models.auto.low_rank import Embedding, LowPass
from whyrec.models.auto.plan import Candidate
from whyrec.models.auto.tuning import AFTERWARD, Trial, lead, stop_early, tune
from whyrec.models.auto.validation import Fold, is_timed
from whyrec.models.fitting.settings import changed_settings
from whyrec.models.methods.attribute_knn import AttributeKNN
from whyrec.models.methods.ease import EASE
from whyrec.models.methods.kahfm import KaHFM
from whyrec.models.methods.popular import Popular
from whyrec.models.model import Model
from whyrec.progress import track
from whyrec.resources import format_bytes

_UNTOLD = ("threads", "seed", "min_items")
_DAMPINGS = [-0.4, -0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]
_FEWEST_CASES = 100
_GIVEN_BACK = 0.1  # of what the graph adds on validation
_FOR_SPEED = 0.001  # of the nDCG on validation, given up for fewer parts
_FOR_VARIETY = 0.01  # the same, for lists without plain popularity
_FOR_REACH = 0.01  # the same, for the low-rank parts where the folds are random
_MOST_WORK = 400.0  # for one fit of one part
_ESSENTIAL = ("ItemKNN", "Popular")  # cheap, and enough for a list


@dataclass
class Choice:
    models: list[Model]
    weights: np.ndarray
    notes: list[str] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)  # of the models, if there was enough to try them on


def _name(model: Model) -> str:
    settings = {name: value for name, value in changed_settings(model).items() if name not in _UNTOLD}
    return f"{type(model).__name__}({', '.join(f'{name}={value!r}' for name, value in settings.items())})"


def _too_large(candidate: Candidate, copies: int, budget: Budget) -> str | None:
    """Why the part must be left out, or None after taking its memory from the budget."""
    if type(candidate.model).__name__ not in _ESSENTIAL:
        if (size := (2 * copies + 1) * candidate.size + candidate.scratch) > budget.memory:
            return f"it needs {format_bytes(size)}, and {format_bytes(max(budget.memory, 0))} is left"
        if candidate.work > _MOST_WORK and budget.seconds is None:
            return "it would take too long on this much data; a generous time_limit lets it in"
        if not budget.in_time((copies + 1.5) * candidate.work):
            return "it would not end within the time limit"
    budget.memory -= (copies + 1) * candidate.size
    budget.reserved += 1.5 * candidate.work
    budget.count(copies * candidate.work)
    return None


def _first_trial(candidate: Candidate, folds: Sequence[Fold], budget: Budget) -> Trial:
    if isinstance(candidate.model, KaHFM):
        return stop_early(candidate.model, folds, partial(budget.in_time, len(folds) * candidate.work))
    return Trial.of(candidate.model, folds)


def search(candidates: list[Candidate], folds: Sequence[Fold], ends: np.ndarray, budget: Budget) -> Choice:
    cases = sum(len(fold.users) for fold in folds)
    folds = folds if cases >= _FEWEST_CASES else []
    parts, trials, left_out = [], [], []
    for candidate in track(candidates, "Trying parts"):
        if reason := _too_large(candidate, len(folds), budget):
            left_out.append(f"Left out {type(candidate.model).__name__}: {reason}.")
        else:
            parts.append(candidate)
            trials += [_first_trial(candidate, folds, budget)] if folds else []
    if folds:
        _tune_each(parts, trials, folds, budget)
        choice = _blended(parts, trials, folds, ends, budget)
        scope = f"{counted(cases, 'case')} in {counted(len(folds), 'fold')}"
        heading = f"Validation nDCG@10 over {scope}, and each part's weight for short and long histories:"
    else:
        priors = np.array([[part.prior] * 2 for part in parts])
        choice = Choice([part.model for part in parts], priors / priors.sum(axis=0))
        names = ", ".join(type(model).__name__ for model in choice.models)
        heading = (
            f"{counted(cases, 'validation case')} can't tune anything, so it blends {names} as they are."
        )
    return replace(choice, notes=[heading, *choice.notes, *left_out])


def _tune_each(parts: list[Candidate], trials: list[Trial], folds: Sequence[Fold], budget: Budget) -> None:
    """The first part matters most, but may not starve the others. Even on large data it gets a few trials."""

    def may_try(part: Candidate, name: str) -> bool:
        return budget.spend(len(folds) * (part.scoring if name in AFTERWARD else part.work))

    for at in track(range(len(parts)), "Tuning parts"):
        grid, kept_back = parts[at].grid, budget.work * (1 - 1.5 / (len(parts) - at) if at else 0.3)
        budget.work -= max(kept_back, 0)
        trials[at] = tune(trials[at], grid, folds, partial(may_try, parts[at]))
        if "ridge" in grid:  # the best ridge moves with the other settings
            trials[at] = tune(trials[at], {"ridge": grid["ridge"]}, folds, partial(may_try, parts[at]))
            trials[at] = tune(
                trials[at], {"popularity_damping": _DAMPINGS}, folds, lambda _: budget.in_time(parts[0].work)
            )
        budget.work += max(kept_back, 0)
        for fold in folds if at == 0 else ():
            fold.data.forget()


def _without_idle_popularity(shortlists: Shortlists, priors: np.ndarray, trials: list[Trial]) -> np.ndarray:
    """The parts that stay. For a trifle of nDCG, plain popularity can make everyone's list the same."""
    others = np.ones(len(priors))
    others[[at for at, trial in enumerate(trials) if type(trial.model) is Popular]] = 0
    both = [shortlists.ndcg(shortlists.best_weights(each)).mean() for each in (priors, priors * others)]
    return others if both[0] < (1 + _FOR_VARIETY) * both[1] else np.ones(len(priors))


def _cross_fitted(shortlists: Shortlists, priors: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights, and their nDCG on users that they were not fitted to.

    They are drawn toward `best`, the best single part, for as long as the blend doesn't surely beat that.
    """
    halves = [shortlists.where(shortlists.users % 2 == half) for half in (0, 1)]
    fitted = [half.best_weights(priors) for half in halves]

    def gains(share: float) -> np.ndarray:
        pairs = zip(halves, fitted[::-1], strict=True)
        return np.concatenate([half.ndcg(share * weights + (1 - share) * best) for half, weights in pairs])

    alone, tried = gains(0), {share: gains(share) for share in (1, 0.7, 0.4)}
    share = max(tried, key=lambda share: tried[share].mean() * (1 + 0.002 * share))
    if lead(tried[share], alone) < 0.5:
        return best, float(alone.mean())
    return share * shortlists.best_weights(priors) + (1 - share) * best, float(tried[share].mean())


def _blended(
    parts: list[Candidate], trials: list[Trial], folds: Sequence[Fold], ends: np.ndarray, budget: Budget
) -> Choice:
    # A part that ranks badly alone starts with less weight.
    scores, factless = (
        np.array([trial.ndcg for trial in trials]) + 1e-9,
        _without_facts(parts, trials, folds, budget),
    )
    priors = np.array([min(part.prior, 0.5) for part in parts]) * scores / scores.max()
    priors[scores.argmax()], scorers = 1, [trial.scorers for trial in trials + factless]
    shortlists = Shortlists.of(
        folds, scorers, np.r_[priors, [0.2] * len(factless)], ends, trials[0].model.threads
    )
    best = np.zeros((len(scorers), 2))
    best[scores.argmax()] = 1
    priors *= _without_idle_popularity(shortlists, np.r_[priors, [0] * len(factless)], trials)[: len(priors)]
    weights, blended = _cross_fitted(shortlists, np.r_[priors, [0] * len(factless)], best)
    plain = np.r_[priors * [not part.uses_facts for part in parts], [1.0] * len(factless)]
    gain, kinds = None, np.array([type(trial.model) for trial in trials + factless])
    by_facts, smooth = kinds == AttributeKNN, (kinds == LowPass) | (kinds == Embedding)
    if any(part.uses_facts for part in parts) and (factless or not parts[0].uses_facts):
        without, own = (shortlists.ndcg(each).mean() for each in (shortlists.best_weights(plain), weights))
        gain = round(own / max(without, 1e-9) - 1, 3) + 0.0
        # Folds have the popularity of the training data, which drifts, so they undervalue facts, which don't.
        if own > without:
            weights = _leaning(shortlists, weights, by_facts, own - _GIVEN_BACK * (own - without))
    weights = _thinned(shortlists, weights, np.flatnonzero(~by_facts[: len(trials)]).tolist())
    # A random fold holds out neighbors of what it keeps. Later choices lie farther off.
    if not is_timed(folds[0].data.histories):
        weights = _leaning(shortlists, weights, smooth, (1 - _FOR_REACH) * shortlists.ndcg(weights).mean())

    notes = [
        f"  {trial.ndcg:.4f}  {short:4.0%} {long:4.0%}  {_name(trial.model)}"
        for trial, (short, long) in zip(trials, weights, strict=False)
    ]
    notes.append(f"  {blended:.4f}             the blend, on users that its weights were not fitted to")
    notes += [] if gain is None else [f"Against the best blend without facts, the graph adds {gain:+.1%}."]
    used = [trials[at] for at in np.flatnonzero(weights.any(axis=1))]
    return Choice([trial.model for trial in used], weights[weights.any(axis=1)], notes, used)


def _thinned(shortlists: Shortlists, weights: np.ndarray, spare: list[int]) -> np.ndarray:
    """Without those of the spare parts that the others make up for. Each part slows every request."""
    enough = (1 - _FOR_SPEED) * shortlists.smooth_ndcg(weights)[0]
    for at in sorted(spare, key=lambda at: weights[at].sum()):
        rest = weights * (np.arange(len(weights)) != at)[:, None]
        if weights[at].any() and rest.sum(axis=0).all():
            rest /= rest.sum(axis=0)
            weights = rest if shortlists.smooth_ndcg(rest)[0] >= enough else weights
    return weights


def _leaning(shortlists: Shortlists, weights: np.ndarray, toward: np.ndarray, least: float) -> np.ndarray:
    """Of the blends that keep this nDCG, the one that rests most on these parts."""
    chosen = weights
    for share in np.arange(0.025, 0.5, 0.025) if toward.any() else ():
        mixed = (1 - share) * weights + share * toward[:, None] / toward.sum()
        if shortlists.ndcg(mixed).mean() >= least:
            chosen = mixed
    return chosen


def _without_facts(
    parts: list[Candidate], trials: list[Trial], folds: Sequence[Fold], budget: Budget
) -> list[Trial]:
    """EASE again, with no facts, to tell how much the graph helps."""
    first = trials[0].model
    if not (isinstance(first, EASE) and parts[0].uses_facts and budget.in_time(len(folds) * parts[0].work)):
        return []
    # The facts' own diagonal acted as a ridge too.
    return [
        Trial.of(replace(first, fact_weight=0, ridge=(first.ridge or 1) * (1 + first.fact_weight / 2)), folds)
    ]
