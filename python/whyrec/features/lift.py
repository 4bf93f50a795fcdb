"""Lift: whether two items that hold a fact are chosen by one person more often than their popularity explains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.features.chance import discoveries, p_values

_PRIOR = 0.4  # This many expected pairs draw a lift toward its prior.
_FEW = 10  # A fact of fewer items leans on its predicate.
_FEWEST_PEOPLE = 3
_FALSE_SHARE = 0.02  # This share of the facts with a sure lift may have it by chance.
_ENTRIES = 2**19  # This many likes are multiplied at a time.


def tally(likes: sparse.csr_array, holds: sparse.csr_array) -> np.ndarray:
    """Sum over users, end to end: each fact's observed pairs and their people, each item's likes,
    and the likes beyond the first.

    `likes` is users by items, and `holds` items by facts. Both hold ones.
    """
    lengths, (observed, people) = np.diff(likes.indptr), np.zeros((2, holds.shape[1]))
    step = max(1, _ENTRIES * len(lengths) // max(1, likes.nnz))
    for start in range(0, len(lengths), step):
        held = likes[start : start + step] @ holds
        users = np.repeat(lengths[start : start + step], np.diff(held.indptr))
        observed += np.bincount(held.indices, held.data * (held.data - 1.0) / users, len(observed))
        people += np.bincount(held.indices, held.data > 1, len(people))
    counts = np.bincount(likes.indices, minlength=likes.shape[1])
    return np.r_[observed, people, counts, np.maximum(lengths - 1, 0).sum()]


def _observed_and_expected(tallied: np.ndarray, holds: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    counts = tallied[2 * holds.shape[1] : -1]
    shares = counts / max(1, counts.sum())
    return tallied[: holds.shape[1]], np.maximum((shares @ holds) ** 2 - shares**2 @ holds, 0) * tallied[-1]


def lift(tallied: np.ndarray, holds: sparse.csr_array, predicates: Sequence[str] | None = None) -> np.ndarray:
    """Compute each fact's lift from the sum of `tally`. With `predicates`, a rare fact is drawn toward its kind's."""
    observed, expected = _observed_and_expected(tallied, holds)
    prior = np.ones(len(observed))
    if predicates is not None and len(prior):
        kinds, few = pd.factorize(np.array(predicates, dtype=object))[0], holds.sum(axis=0) < _FEW
        pooled = [np.bincount(kinds, each * few) + 10 * _PRIOR for each in (observed, expected)]
        prior[few] = (pooled[0] / pooled[1])[kinds[few]]
    return (observed + _PRIOR * prior) / (expected + _PRIOR)


def sure_lift(tallied: np.ndarray, holds: sparse.csr_array, predicates: Sequence[str]) -> np.ndarray:
    """Return the lift, but 1 where chance or a few people could explain it.

    A fact of few items leans on its predicate.
    """
    observed, expected = _observed_and_expected(tallied, holds)
    people, sizes = tallied[len(observed) : 2 * len(observed)], holds.sum(axis=0)
    kinds, few = pd.factorize(np.array(predicates, dtype=object))[0], (sizes > 1) & (sizes < _FEW)
    pooled = [np.bincount(kinds, each * few) for each in (people, observed, expected)]
    is_sure = _are_sure(people, observed, expected) | (few & _are_sure(*pooled)[kinds])
    return np.where(is_sure, lift(tallied, holds, predicates), 1.0)


def _are_sure(people: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    chances = p_values(people * (people >= _FEWEST_PEOPLE), observed / np.maximum(expected, 1e-12))
    return discoveries(chances, (expected > 0).sum(), _FALSE_SHARE) & (chances < 1)
