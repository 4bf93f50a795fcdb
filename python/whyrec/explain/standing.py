"""Among which of the catalog's items each one is popular, as in "one of our most popular places in Bandung"."""

import numpy as np
from scipy import sparse

_FEWEST_ITEMS = 10  # Among fewer, to be among the most popular says nothing.
_TOP = 0.2


def popular_among(holds: sparse.csr_array, worth: np.ndarray, fans: np.ndarray) -> np.ndarray:
    """Return each item's worthiest fact of whose items at most a fifth have as many fans, or else -1."""
    items, facts = holds.nonzero()
    own = np.pad(fans, (0, holds.shape[0] - len(fans))).astype(np.int64)[items]
    # One key orders the cells by fact, and then by fans, the most first.
    span = int(own.max(initial=0)) + 1
    keys = facts.astype(np.int64) * span + (span - 1 - own)
    ordered, sizes = np.sort(keys), np.bincount(facts, minlength=holds.shape[1])
    as_popular = ordered.searchsorted(keys, "right") - (sizes.cumsum() - sizes)[facts]
    leading = np.flatnonzero((sizes[facts] >= _FEWEST_ITEMS) & (as_popular <= _TOP * sizes[facts]))
    leading = leading[np.argsort(-worth[facts[leading]], kind="stable")]
    found, firsts = np.unique(items[leading], return_index=True)
    among = np.full(holds.shape[0], -1, np.int32)
    among[found] = facts[leading[firsts]]
    return among
