"""How many users tuning needs, where there are too many to take them all."""

import numpy as np

from whyrec.domain.histories import Histories

_USERS = 100_000
_ROWS = 1_500_000
# With fewer, the submodels learn little of a large catalog, and seem no better than bestsellers.
_ROWS_PER_ITEM = 30
_NEARLY_ALL = 0.9  # A sample of this share of the users would save too little.


def sample_size(users: int, rows: int, items: int) -> int:
    """A row is a pair of a user and an item."""
    wanted_rows = max(_ROWS, _ROWS_PER_ITEM * items)
    return min(users, max(_USERS, users * wanted_rows // max(rows, 1)))


def tuning_sample(histories: Histories, seed: int) -> Histories:
    size = sample_size(len(histories), len(histories.items), histories.width)
    if size >= _NEARLY_ALL * len(histories):
        return histories
    return histories.take(np.sort(np.random.default_rng(seed).permutation(len(histories))[:size]))
