"""What a reader's table looks like once its own returns, removals and unlikes have taken effect."""

import numpy as np
import pandas as pd

from whyrec.domain import settling
from whyrec.domain.interactions import Interactions, Semantics

_SLOTS, _SPREAD = 2**21, np.int64(0x5851F42D4C957F2D)


def pairs_with(pairs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Find the rows of every pair that has a chosen row. Most have none, and need no settling."""
    if not chosen.any():
        return np.zeros(0, np.int64)
    # A table that fits the cache rules out most rows, several times faster than an exact search would.
    sieve, slots = np.zeros(_SLOTS, bool), (pairs * _SPREAD >> 32) & (_SLOTS - 1)
    sieve[slots[chosen]] = True
    near = np.flatnonzero(sieve[slots])
    return near[pd.Series(pairs[near], copy=False).isin(pairs[chosen])]


def quantities_left(interactions: Interactions, semantics: Semantics) -> np.ndarray:
    """Return what a model would keep of each row. Of an undoing, that is what found nothing to cancel."""
    people = int(interactions.rows.max(initial=0)) + 1
    times = settling.clock(interactions, semantics, people)
    settled = settling.settle(interactions, times, semantics, marked=np.ones(len(interactions), bool))
    left = np.zeros(len(interactions))
    left[settled.disputed] = settled.left
    return left


def superseded(pairs: np.ndarray, times: np.ndarray | None, ratings: np.ndarray | None) -> np.ndarray:
    """Find the rows of ratings whose pair has a later one. Without times, the order of the rows tells."""
    ordered = np.sort(pairs)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    if not len(repeated):
        return repeated
    rows = np.flatnonzero(pd.Series(pairs, copy=False).isin(repeated))
    own = as_pairs(pairs[rows], ratings=None if ratings is None else ratings[rows].astype(float))
    order = rows.astype(float) if times is None else times[rows].astype(float)
    return np.delete(rows, settling.settle(own, order, Semantics()).deciding)


def as_pairs(pairs: np.ndarray, **columns: np.ndarray | None) -> Interactions:
    """Each pair is settled alone, so one number for it can stand for both its person and its item."""
    return Interactions(pd.factorize(pairs)[0].astype(np.int32), np.zeros(len(pairs), np.int32), **columns)
