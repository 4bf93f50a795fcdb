"""The accuracy of lists over all unrated items, their spread over the catalog, and errors of ratings."""

from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import as_interactions, as_ratings, is_events, like_threshold
from whyrec.data.tables.table import shown
from whyrec.errors import InputError, check_choice, check_count, counted, spelled, warn
from whyrec.evaluation.tables import aligned_predictions, as_lists, met, numbered, pairs

ACCURACY = ("precision", "recall", "f1", "ndcg", "graded_ndcg", "map", "mrr", "hit_rate")
CONVENTIONS = ("default", "kahfm")


def measure(
    recommendations: Any,
    test: Any,
    n: int = 10,
    *,
    train: Any = None,
    like_from: float | None = None,
    convention: str = "default",
) -> dict[str, float]:
    """Score the first `n` items of each list against the likes in `test`.

    The keys are precision, recall, f1, ndcg, graded_ndcg, map, mrr and hit_rate. Each is a mean over
    the test users with a like. One who has no list scores zero.

    Args:
        recommendations: A table of user and item, ordered by a column rank, or else score, or else as is.
        test: A table of user, item and, optionally, rating.
        train: The training rows. They add coverage, novelty and gini, and a check for leaks. If they are
            events, they add ndcg_first and ndcg_repeats instead of that check: see `apart`.
        like_from: The lowest rating that is a like. By default it follows from the scale: 4 of 5.
        convention: "kahfm" is that paper's: ndcg is graded, and means are over all test users.
    """
    check_count("n", n, 1)
    test, train = merged(test), None if train is None else as_interactions(train)
    lists = met(as_lists(recommendations, n), test, train)
    result = user_values(lists, test, n, like_from, convention).mean().to_dict()
    if train is None:
        return result
    if is_events(train):
        return result | spread(lists, train := merged(train)) | apart(lists, lists, train, test, n, like_from)
    warn_of_leaks(lists, train, test)
    return result | spread(lists, train)


def merged(table: Any) -> pd.DataFrame:
    """Return ratings, or events as one row for each user and item."""
    return as_ratings(table) if is_events(table := as_interactions(table)) else table


def apart(
    new: pd.DataFrame,
    old: pd.DataFrame,
    train: pd.DataFrame,
    test: pd.DataFrame,
    n: int,
    like_from: float | None,
) -> dict[str, float]:
    """Return the nDCG of the lists `new` on the pairs of the test that training lacks, and of `old` on those that
    it has.
    """
    trained, tested = pairs(train, test)
    again = pd.Series(tested).isin(trained).to_numpy()
    sides = {"ndcg_first": (new, test[~again]), "ndcg_repeats": (old, test[again])}
    return {
        name: float(user_values(lists, rows, n, like_from, "default")["ndcg"].mean()) if len(rows) else np.nan
        for name, (lists, rows) in sides.items()
    }


def measure_users(
    recommendations: Any,
    test: Any,
    n: int = 10,
    *,
    like_from: float | None = None,
    convention: str = "default",
) -> pd.DataFrame:
    """Return the values that `measure` takes the means of: a column for each metric, indexed by user."""
    check_count("n", n, 1)
    return user_values(as_lists(recommendations, n), merged(test), n, like_from, convention)


def rating_errors(predictions: Any, test: Any) -> dict[str, float]:
    """Return the mae and rmse of predicted ratings, over all rows of `test`.

    Args:
        predictions: One number for each row of `test`, or a table of user, item and prediction.
    """
    test = as_ratings(test)
    if "rating" not in test:
        raise InputError("The test has no column of ratings, so predictions have no error. Score lists.")
    errors = aligned_predictions(predictions, test) - test["rating"].to_numpy(np.float64)
    return {"mae": float(np.abs(errors).mean()), "rmse": float(np.sqrt(np.square(errors).mean()))}


def user_values(
    lists: pd.DataFrame, test: pd.DataFrame, n: int, like_from: float | None, convention: str
) -> pd.DataFrame:
    check_choice("convention", convention, CONVENTIONS)
    (users, listed_users), _ = numbered(test["user"], lists["user"])
    count = users.max() + 1  # The test's users are numbered first.
    if len(lists) and listed_users.min() >= count:
        warn(
            f"No test user has a list: the test has ids such as {shown(test['user'].iloc[0])}, and the "
            f"recommendations have {shown(lists['user'].iloc[0])}."
        )
    gains = _gains(test, users, like_from)
    likes = np.flatnonzero(gains > 0)
    tested, recommended = pairs(test, lists)
    matches = pd.Index(recommended).get_indexer(tested[likes])
    hits, places = likes[matches >= 0], lists["place"].to_numpy()[matches[matches >= 0]]
    order = np.lexsort((places, users[hits]))
    hits, places = hits[order], places[order]
    ideal = likes[np.lexsort((-gains[likes], users[likes]))]

    def total(rows: np.ndarray, weights: Any = None) -> np.ndarray:
        return np.bincount(users[rows], weights, count)

    def ndcg(gain: np.ndarray) -> np.ndarray:
        best = _earlier(users[ideal])
        most = total(ideal, gain[ideal] * (best < n) / np.log2(best + 2))
        return total(hits, gain[hits] / np.log2(places + 2)) / np.where(most > 0, most, 1)

    found, liked, earlier_hits = total(hits), total(likes), _earlier(users[hits])
    columns = {
        "precision": found / n,
        "recall": found / np.maximum(liked, 1),
        "f1": 2 * found / (n + liked),
        "ndcg": ndcg(gains if convention == "kahfm" else np.ones(len(test))),
        "graded_ndcg": ndcg(gains),
        "map": total(hits, (earlier_hits + 1) / (places + 1)) / np.maximum(liked, 1),
        "mrr": total(hits, (earlier_hits == 0) / (places + 1)),
        "hit_rate": found > 0,
    }
    table = pd.DataFrame(columns, pd.Index(test["user"].drop_duplicates(), name="user"), dtype=np.float64)
    return table if convention == "kahfm" else table[liked > 0]


def _earlier(groups: np.ndarray) -> np.ndarray:
    """Count how many equal values come before each of these sorted ones."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _gains(test: pd.DataFrame, users: np.ndarray, like_from: float | None) -> np.ndarray:
    """Give a like the gain 2^(rating - like_from + 1) - 1, on a scale of each user's own that can't overflow."""
    if "rating" not in test:
        if like_from is not None:
            raise InputError("like_from is set, but the test has no column of ratings. Leave it out.")
        return np.ones(len(test))
    ratings = test["rating"].to_numpy(np.float64)
    if like_from is None and (like_from := like_threshold(ratings)) is None:
        return np.ones(len(test))
    if not (likes := ratings >= like_from).any():
        raise InputError(
            f"No test row is rated {like_from:g} or more, so none is a like. Lower {spelled(like_from=...)}."
        )
    top = np.maximum(pd.Series(ratings).groupby(users).transform("max").to_numpy(), like_from)
    gains = np.exp2(ratings - top) - np.exp2(like_from - 1 - top)
    return np.where(likes, np.maximum(gains, np.finfo(float).tiny), 0)


def spread(lists: pd.DataFrame, train: pd.DataFrame) -> dict[str, float]:
    """Measure how the lists use the catalog, which is the items of the training rows and of the lists."""
    (rated, listed), size = numbered(train["item"], lists["item"])
    if not len(listed):
        return {"coverage": 0.0, "novelty": 0.0, "gini": 0.0}
    shown_times = np.sort(np.bincount(listed, minlength=size))
    raters = np.maximum(np.bincount(rated, minlength=size), 1)
    ranks = 2 * np.arange(1, size + 1) - size - 1
    return {
        "coverage": float((shown_times > 0).mean()),
        "novelty": float(np.log2(train["user"].nunique() / raters[listed]).mean()),
        "gini": float((ranks * shown_times).sum() / (max(size - 1, 1) * len(listed))),
    }


def warn_of_leaks(lists: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame) -> None:
    recommended, trained, tested = pairs(lists, train, test)
    if shared := int(pd.Series(tested).isin(trained).sum()):
        warn(f"The training rows hold {counted(shared, 'pair')} of the test too. Split them anew.")
    if seen := int(pd.Series(recommended).isin(trained).sum()):
        warn(f"The lists hold {counted(seen, 'item')} that their users rated in training. Leave those out.")
