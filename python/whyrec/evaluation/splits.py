"""Ratings or events into training and test rows.

A split by time cuts first and merges repeats afterward, and never divides a basket or a moment. A random one keeps
each pair of user and item on one side.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.data import as_interactions, as_ratings, id_keys, is_events
from whyrec.errors import InputError, check_count, check_share

_SLACK = 1e-9  # In floats, 0.29 * 100 is a little under 29.


class Split(NamedTuple):
    """Two tables. A pair of user and item is in both only if it recurs after a cut in time."""

    train: pd.DataFrame
    test: pd.DataFrame


def holdout(ratings: Any, test_share: float = 0.2, *, by_time: bool = True, seed: int = 0) -> Split:
    """Hold out a share of each user's rows: the latest if there are timestamps, or else random ones.

    The share is rounded down, but a user with two rows or more gives at least one. By time, the cut moves to
    the nearest end of a basket or moment. A user with only one of those stays in training, and so does a guest.
    """
    check_share("test_share", test_share)
    check_count("seed", seed, 0)
    table = as_interactions(ratings, merge=False)
    if by_time and (moments := _moments(table)) is not None:
        users = _numbers(table["user"])
        sizes = pd.Series(1, pd.MultiIndex.from_arrays([users, moments])).groupby(level=[0, 1]).sum()
        earlier, counts = sizes.groupby(level=0).cumsum() - sizes, sizes.groupby(level=0).transform("sum")
        misses = (earlier - counts + _held(counts, test_share)).abs()[(earlier > 0).to_numpy()]
        cuts = np.full(users.max() + 2, np.inf)
        for user, moment in misses[::-1].groupby(level=0).idxmin():
            cuts[user] = moment
        cuts[-1] = np.inf
        if (tested := moments >= cuts[users]).any():
            return _split(table, tested, "")
    table, users, places, rows = _shuffled(table, seed)
    counts = np.bincount(users)
    tested = np.append(places >= (counts - _held(counts, test_share))[users], False)
    return _split(table, tested[rows], "No user has two ratings")


def _held(counts: Any, share: float) -> Any:
    return np.minimum(np.maximum((counts * share + _SLACK).astype(np.int64), 1), counts - 1)


def kfold(ratings: Any, folds: int = 5, *, seed: int = 0) -> list[Split]:
    """Deal each user's rows at random into folds, and test on each fold in turn.

    A user with one row stays in training.
    """
    check_count("folds", folds, 2)
    table, users, places, rows = _shuffled(as_interactions(ratings, merge=False), seed)
    counts = np.bincount(users)
    counts[counts == 1] = 0
    # Each user's deal goes on from the last one's, which keeps the folds equal in size.
    fold = np.where(counts[users] > 0, ((counts.cumsum() - counts)[users] + places) % folds, -1)
    return [
        _split(table, np.append(fold, -1)[rows] == each, f"Too few ratings for {folds} folds")
        for each in range(folds)
    ]


def time_cut(ratings: Any, test_share: float = 0.2, *, at: Any = None) -> Split:
    """Train on everything before one moment, and test on the rest. Equal timestamps stay together.

    Args:
        test_share: About this share of the rows is tested, unless `at` is given.
        at: The first moment of the test, as a date or Unix seconds.
    """
    check_share("test_share", test_share)
    table = as_interactions(ratings, merge=False)
    if "timestamp" not in table:
        raise InputError("A cut in time needs timestamps, and the ratings have none. Use a holdout.")
    times = _moments(table)
    assert times is not None
    if at is None:
        moments, counts = np.unique(times, return_counts=True)
        misses = np.abs(counts.cumsum() - (1 - test_share) * len(times))[:-1]
        if not len(misses):
            raise InputError("All the ratings have one timestamp, so time can't split them. Use a holdout.")
        cut = moments[misses.argmin() + 1]
    else:
        cut = _seconds(at)
    return _split(table, times >= cut, f"All the ratings are on one side of {at}")


def holdout_items(ratings: Any, test_share: float = 0.2, *, seed: int = 0) -> Split:
    """Hold out every row of a random share of the items, which only their facts can then recommend."""
    check_share("test_share", test_share)
    table = as_interactions(ratings)
    items = _numbers(table["item"])
    count = items.max() + 1
    held = _generator(seed).permutation(count) < max(1, int(count * test_share + _SLACK))
    return _split(table, held[items], "There is only one item")


def _seconds(moment: Any) -> float:
    if isinstance(moment, int | float | np.number):
        return float(moment)
    try:
        return pd.to_datetime(moment, format="ISO8601", utc=True).timestamp()
    except (ValueError, TypeError) as error:
        raise InputError(f"at is {moment!r}. Give a date such as '2024-03-31', or Unix seconds.") from error


def _generator(seed: int) -> np.random.Generator:
    check_count("seed", seed, 0)
    return np.random.default_rng(seed)


def _numbers(ids: pd.Series) -> np.ndarray:
    """Number the ids in a way that owes nothing to the order of the rows or to their type. A missing id gets -1."""
    codes, distinct = pd.factorize(ids)
    return np.append(id_keys(distinct).argsort().argsort(), -1)[codes]


def _moments(table: pd.DataFrame) -> np.ndarray | None:
    """Return each row's time, or that of its basket's first row.

    Without times, baskets are in the order of the rows.
    """
    if "timestamp" not in table and "basket" not in table:
        return None
    times = pd.Series(
        table["timestamp"].to_numpy() if "timestamp" in table else np.arange(len(table), dtype=float)
    )
    if "basket" in table:
        times = times.groupby(table["basket"].to_numpy()).transform("min").fillna(times)
    return times.to_numpy()


def _shuffled(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """Return the table, each pair's user and random place among that user's, and each row's pair (-1 for a guest)."""
    table = table if is_events(table) else as_ratings(table)
    users, items = _numbers(table["user"]), _numbers(table["item"])
    rows = np.full(len(table), -1)
    pairs, rows[users >= 0] = np.unique((users * (items.max() + 1) + items)[users >= 0], return_inverse=True)
    users, order = pairs // (items.max() + 1), _generator(seed).permutation(len(pairs))
    order, counts = order[np.argsort(users[order], kind="stable")], np.bincount(users)
    places = np.empty(len(pairs), np.int64)
    places[order] = np.arange(len(pairs)) - np.repeat(counts.cumsum() - counts, counts)
    return table, users, places, rows


def _split(table: pd.DataFrame, tested: np.ndarray, cause: str) -> Split:
    if tested.all() or not tested.any():
        raise InputError(
            f"{cause}, so one side of the split is empty. Give more ratings, or split otherwise."
        )
    sides = (table[rows].reset_index(drop=True) for rows in (~tested, tested))
    return Split(*(sides if is_events(table) else map(as_ratings, sides)))
