"""Unit vectors for items, trained so that half of a history points at its other half (a sampled softmax of cosines)."""

from collections.abc import Callable

import numpy as np

from whyrec import _core, kernels
from whyrec.domain.histories import Histories
from whyrec.progress import progress
from whyrec.resources import thread_count

# Only the most popular get one. A vector for every item would slow each request of a large catalog.
MOST_ITEMS = 50_000
LONGEST = 100  # One step trains on at most this many items of a history.
WIDTH = _core.EMBEDDING_WIDTH  # This is the length of one member's vectors.


def draws(ratings: int, items: int) -> int:
    """Tell how many histories a member trains on."""
    return min(ratings, 20 * items) + 10_000


def embed(
    histories: Histories,
    weigh: Callable[[Histories], np.ndarray],
    members: int,
    seed: int,
    threads: int | None,
) -> np.ndarray:
    """Train several short vectors for each item, and join them.

    They rank as well as one long one, and train side by side.
    """
    histories = histories.within(min(histories.width, MOST_ITEMS)).cut(LONGEST)
    likes = histories.matrix(weigh(histories))
    seeds, each = [(seed + at) % 2**64 for at in range(members)], draws(likes.nnz, histories.width)
    with progress("Training vectors", members * each) as advance:
        vectors = _core.embed(kernels.raw(likes), seeds, each, thread_count(threads), advance)
    return kernels.padded(np.hstack(list(vectors.reshape(members, -1, WIDTH))))
