"""How validation folds are cut from the training data. No cut divides a basket or a moment.

Each person counts once in every choice that is made here, so no single account can move a cut.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyrec.domain.histories import Baskets, Histories
from whyrec.models.fitting.training import Training
from whyrec.scoring.repeats import VISIT

CASES = 12_000  # One small fold overfits.
_FOLDS, _FOLDS_OF_A_LOG = 5, 3
_RANDOM_SHARE = 1 / 7
# A cut by time predicts the first share of a history, and each fold moves back by the second.
_HORIZON, _STEP = 0.2, 0.1
_SEASON = 0.13  # A fold of a dated log predicts this share of its baskets.
_LONGEST_VISIT = 10  # Where the usual history has no more clicks than this, a user is one visit.


class Cut(NamedTuple):
    """Masks over the events of a log, or over the entries of ratings."""

    trained: np.ndarray  # The submodels are fitted on these.
    shown: np.ndarray  # A person's history holds these when their list is made.
    held_out: np.ndarray


def _usual_share(flags: np.ndarray, owners: np.ndarray) -> float:
    """Return the mean over people of the share of their own flags that is set."""
    sizes = np.bincount(owners)
    return float((np.bincount(owners, flags)[sizes > 0] / sizes[sizes > 0]).mean()) if len(owners) else 0.0


def is_timed(data: Training) -> bool:
    """Tell whether the usual history has an order."""
    histories = data.histories
    if not data.catalog.ordered or histories.times is None:
        return False
    several = histories.lengths[histories.rows] > 1
    return _usual_share(histories.later_and_tied[0][several] > 0, histories.rows[several]) > 0.3


def basket_size(histories: Histories) -> float:
    """Return the size of the median person's baskets in a log."""
    baskets = histories.baskets
    counts = np.bincount(baskets.owners)
    return float(np.median(np.bincount(baskets.owners[baskets.of_events])[counts > 0] / counts[counts > 0]))


def has_visits(data: Training) -> bool:
    """Tell whether a dated log's baskets come in bursts, as clicks do."""
    if data.catalog.calendar is None or data.catalog.calendar.now is None:
        return False
    baskets = data.histories.baskets
    follows = baskets.owners[1:] == baskets.owners[:-1]
    return _usual_share(np.diff(baskets.times)[follows] < VISIT, baskets.owners[1:][follows]) > 0.2


def _random_cuts(owners: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> Iterator[Cut]:
    """Each fold holds out another seventh of each person's wanted rows."""
    own = owners[wanted]
    sizes, ranks = np.bincount(own), np.empty(len(own))
    ranks[np.lexsort((random.random(len(own)), own))] = np.arange(len(own)) - own.searchsorted(own)
    # A random offset for each person gives a short history its fair chance of a held-out row.
    sevenths = np.full(len(owners), -1.0)
    sevenths[wanted] = (ranks + random.random(len(sizes))[own]) / sizes[own] // _RANDOM_SHARE
    for number in range(_FOLDS):
        held_out = (sevenths == number) & (np.bincount(owners)[owners] > 1)
        yield Cut(~held_out, ~held_out, held_out)


def _latest_ratings(histories: Histories, random: np.random.Generator) -> Iterator[Cut]:
    lengths, (later, tied) = histories.lengths[histories.rows], histories.later_and_tied
    place = (lengths - later - (tied + 1) / 2 + random.random(len(histories))[histories.rows]) / lengths
    for start in 1 - _HORIZON - _STEP * np.arange(_FOLDS):
        kept = (place < start) | (later + tied == lengths)
        yield Cut(kept, kept, ~kept & (place < start + _HORIZON))


def _highest(baskets: Baskets, values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Give each basket the highest value among those of its owner, or minus infinity."""
    highest = np.full(baskets.owners.max() + 1, -np.inf)
    np.maximum.at(highest, baskets.owners[among], values[among])
    return highest[baskets.owners]


def _moments(baskets: Baskets, among: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Give each basket the time of one random basket of its owner that has another before it, or minus infinity."""
    first = -_highest(baskets, -baskets.times, np.ones(len(among), bool))
    among, draws = among & (baskets.times > first), random.random(len(among))
    return _highest(baskets, baskets.times, among & (draws == _highest(baskets, draws, among)))


def _seasons(baskets: Baskets) -> Iterator[tuple[float, float]]:
    """Cut everyone's time into stretches, the latest first."""
    order = np.argsort(baskets.times, kind="stable")
    passed = (1 / np.bincount(baskets.owners)[baskets.owners[order]]).cumsum()
    shares = 1 - _SEASON * np.arange(1, _FOLDS_OF_A_LOG + 1)
    bounds = [np.inf, *baskets.times[order[passed.searchsorted(shares * passed[-1])]]]
    return zip(bounds[1:], bounds[:-1], strict=True)


def _whole_seasons(baskets: Baskets) -> Iterator[Cut]:
    for start, end in _seasons(baskets):
        kept = baskets.times <= start
        yield Cut(kept, kept, ~kept & (baskets.times <= end))


def _moments_of_seasons(
    baskets: Baskets, wanted: np.ndarray, horizon: float, random: np.random.Generator
) -> Iterator[Cut]:
    """Cut as a server would: the model is from before the season, and a history holds all that came before the
    request.
    """
    times = baskets.times
    for start, end in _seasons(baskets):
        inside = (times > start) & (times <= end)
        moments = _moments(baskets, inside & (times <= _highest(baskets, times, inside & wanted)), random)
        asked = np.isfinite(moments)
        soon = times - np.where(asked, moments, 0) <= horizon
        yield Cut(times <= start, times < moments, asked & inside & (times >= moments) & soon)


def _unknown_visits(baskets: Baskets, random: np.random.Generator) -> Iterator[Cut]:
    """Hold out a visit's next click, where the models have seen nothing of that visit."""
    moments = _moments(baskets, np.ones(len(baskets.times), bool), random)
    people = baskets.owners.max() + 1
    groups = random.permutation(people)[baskets.owners] // min(CASES, max(1, int(people * _RANDOM_SHARE)))
    for number in range(_FOLDS):
        asked = (groups == number) & np.isfinite(moments)
        yield Cut(~asked, asked & (baskets.times < moments), asked & (baskets.times == moments))


def _last_baskets(
    baskets: Baskets, wanted: np.ndarray, clicks: bool, random: np.random.Generator
) -> Iterator[Cut]:
    """Hold out each person's last wanted basket, and then the one before.

    One click tells little, so a few are held out.
    """
    sizes = np.bincount(baskets.owners)
    widths = 1 + (random.random(len(sizes)) * sizes * _HORIZON * clicks).astype(int)[baskets.owners]
    places, left = sizes[baskets.owners] - 1 - baskets.later, wanted
    for _ in range(_FOLDS_OF_A_LOG):
        last = _highest(baskets, places, left)
        asked = last > 0
        kept = ~asked | (places <= np.maximum(last - widths, 0))
        yield Cut(kept, kept, ~kept & (places <= last))
        left = left & kept & asked


def _of_few_people(cut: Cut, owners: np.ndarray, random: np.random.Generator) -> Cut:
    """Only as many histories are cut as there are cases, so that a large fold is nearly all of the data."""
    asked = np.isin(owners, random.permutation(np.unique(owners[cut.held_out]))[:CASES])
    return Cut(cut.trained | ~asked, cut.shown, cut.held_out & asked)


def cuts(data: Training, goal: int | None, seed: int) -> Iterator[Cut]:
    """`goal` is the kind of event that is to be predicted, or None for all."""
    histories, random = data.histories, np.random.default_rng(seed)
    if (events := histories.events) is None:
        owners = histories.rows
        everything = np.ones(len(owners), bool)
        found = (
            _latest_ratings(histories, random) if is_timed(data) else _random_cuts(owners, everything, random)
        )
        return (_of_few_people(cut, owners, random) for cut in found)
    wanted = np.ones(len(events.kinds), bool) if goal is None else events.kinds == goal
    if not data.catalog.ordered:
        owners = histories.rows[events.entries]
        return (_of_few_people(cut, owners, random) for cut in _random_cuts(owners, wanted, random))
    baskets = histories.baskets
    wanted = np.bincount(baskets.of_events, wanted) > 0
    found = _cuts_of_baskets(data, wanted, goal is not None, random)
    return (Cut(*(mask[baskets.of_events] for mask in cut)) for cut in found)


def _cuts_of_baskets(
    data: Training, wanted: np.ndarray, has_goal: bool, random: np.random.Generator
) -> Iterator[Cut]:
    baskets, calendar = data.histories.baskets, data.catalog.calendar
    if calendar and calendar.now is not None:
        if has_goal or has_visits(data):
            return _moments_of_seasons(baskets, wanted, np.inf if has_goal else VISIT, random)
        return _whole_seasons(baskets)
    clicks = basket_size(data.histories) < 1.5
    if clicks and not has_goal and np.median(np.bincount(baskets.owners)) <= _LONGEST_VISIT:
        return _unknown_visits(baskets, random)
    return (
        _of_few_people(cut, baskets.owners, random) for cut in _last_baskets(baskets, wanted, clicks, random)
    )
