"""The weights for items that a person has had before. Those for first purchases are settled by then, and stay."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.models.auto.blend import Shortlists, fit_scale, padded, sampled
from whyrec.models.auto.search import Choice
from whyrec.models.auto.validation import Fold
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.training import Training
from whyrec.scoring.blend import Blend, Share
from whyrec.scoring.repeats import MEASURES, Repeats, habits

_OWN, _OTHERS = 100, 20  # candidates of a case, from its history and from outside
_FEWEST_REPEATS = 15  # in each half of the users
_USUAL = {"chosen before": 1.0, "times": 4.0, "share of baskets": 8.0, "share of the last three baskets": 8.0}


def learn_habits(data: Training) -> Learned:
    """Each item's usual interval and loyalty, drawn toward those of all items."""
    assert data.catalog.calendar is not None
    repeats, logs, returned, loyal = data.total(habits)
    usual = logs.sum() / repeats.sum() if repeats.any() else np.log(data.catalog.calendar.gap)
    intervals, share = (
        np.exp((logs + 5 * usual) / (repeats + 5)),
        loyal.sum() / max(1, returned.sum(), loyal.sum()),
    )
    return {"intervals": intervals, "loyalty": (loyal + 10 * share) / (np.maximum(returned, loyal) + 10)}


def repeats(learned: Learned, catalog: Catalog) -> Repeats:
    assert catalog.calendar is not None
    return Repeats(
        learned["repeats"], learned["intervals"], learned["loyalty"], catalog.calendar, catalog.like_from
    )


def _cases(
    fold: Fold, shares: list[Share], ends: np.ndarray, usual: np.ndarray, threads: int | None
) -> tuple:
    """Columns: the blend for first purchases, then for repeats each part and each measure."""
    histories, catalog, first = fold.histories, fold.data.catalog, Blend(shares, ends)
    measures = repeats(learn_habits(fold.data) | {"repeats": usual}, catalog).measures(histories)
    order = np.lexsort((-measures @ usual, histories.rows))
    order = order[
        (np.arange(len(order)) - histories.offsets[histories.rows] < _OWN)
        & ~np.isin(histories.items[order], catalog.fees)
    ]
    entries, real = padded(
        kernels.Lists(np.bincount(histories.rows[order], minlength=len(histories)), order, order)
    )
    entries, real = (np.pad(each, ((0, 0), (0, _OWN - each.shape[1]))) for each in (entries, real))
    lists = fold.top(first, _OTHERS, threads)
    others, listed = (np.pad(each, ((0, 0), (0, _OTHERS - each.shape[1]))) for each in padded(lists))
    scores = np.zeros((len(histories), _OWN + _OTHERS, 1 + len(shares) + len(MEASURES)), np.float32)
    scores[lists.rows(), _OWN + lists.ranks() - 1, 0] = lists.scores
    plain = [share._replace(weights=(1, 1)) for share in shares]
    own = np.concatenate([sampled(plain, fold, histories.items[entries], threads), measures[entries]], axis=2)
    scores[:, :_OWN, 1:] = own * real[:, :, None]
    chosen, real = np.hstack([histories.items[entries], others]), np.hstack([real, listed])
    relevant = (kernels.cells(fold.relevant, np.arange(len(chosen))[:, None], chosen) > 0) & real
    return scores, relevant, real, fold.ideal, np.ones((len(chosen), 1)), fold.users


def _weights(cases: Shortlists, free: np.ndarray) -> np.ndarray:
    """Odds put repeats and first purchases on one scale. From there, the weights climb the smoothed nDCG."""
    rows, wanted = cases.scores[cases.real], cases.relevant[cases.real]
    counts = np.repeat(1 / cases.ideal, cases.real.sum(axis=1)) / len(cases.ideal)
    spreads = np.sqrt((rows**2).mean(axis=0)) + 1e-6
    rows = np.c_[rows / spreads, np.ones(len(rows), np.float32)]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights.astype(np.float32)
        value = counts @ (np.logaddexp(0, odds) - wanted * odds)
        return value + 1e-3 * weights @ weights, (counts * (special.expit(odds) - wanted)).astype(
            np.float32
        ) @ rows + 2e-3 * weights

    bounds = [(0.05, None), *((None if each else 0, None) for each in free[1:]), (None, None)]
    start = np.zeros(rows.shape[1])
    start = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 100}).x[:-1]
    hopeful, per_case = cases.where(cases.relevant.sum(axis=1) > 0), 100 / len(cases.ideal)

    def ranking_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        (value, gradient), pull = hopeful.smooth_ndcg((weights / spreads)[:, None]), weights - start
        return per_case * (2 * pull @ pull - value), per_case * (4 * pull - gradient[:, 0] / spreads)

    return (
        optimize.minimize(ranking_loss, start, jac=True, bounds=bounds[:-1], options={"maxiter": 20}).x
        / spreads
    )


def fit(
    choice: Choice, folds: Sequence[Fold], ends: np.ndarray, seed: int, threads: int | None
) -> tuple[Learned, list[str]]:
    usual, found = np.array([_USUAL.get(name, 0.0) for name in MEASURES]), []
    for at, fold in enumerate(folds if choice.trials else ()):
        parts = zip((trial.scorers[at] for trial in choice.trials), choice.weights, strict=True)
        shares = [Share(scorer, weights, fit_scale(scorer, fold.histories)) for scorer, weights in parts]
        found.append(
            _cases(Fold.of(fold.data, fold.held_out, seed, repeats=True), shares, ends, usual, threads)
        )
    cases = Shortlists(*map(np.concatenate, zip(*found, strict=True))) if found else None
    repeated = (
        [] if cases is None else [cases.relevant[cases.users % 2 == half, :_OWN].sum() for half in (0, 1)]
    )
    if cases is None or min(repeated) < _FEWEST_REPEATS:
        return {"again": choice.weights.mean(axis=1), "repeats": usual}, [
            "Too few repeats to weigh, so their count and recency lead."
        ]
    free = np.arange(cases.scores.shape[2]) > len(choice.models)
    halves = [cases.where(cases.users % 2 == half) for half in (0, 1)]
    gains = [
        half.ndcg(_weights(other, free)[:, None]) for half, other in zip(halves, halves[::-1], strict=True)
    ]
    weights = _weights(cases, free)
    again, own = np.split(weights[1:] / weights[0], [len(choice.models)])
    note = f"With repeats (seen='include'), validation gives {np.concatenate(gains).mean():.4f}."
    return {"again": again, "repeats": own}, [note]
