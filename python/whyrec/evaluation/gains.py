"""Whether something that a fit tries makes held-out lists better."""

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.kernels import Pattern

FEWEST_CASES = 50

_DISCOUNTS = 1 / np.log2(np.arange(2, 22))


def ndcg(
    scores: np.ndarray, wanted: sparse.csr_array, seen: Pattern | None = None, mode: str = "exclude"
) -> np.ndarray:
    """Return each row's nDCG at 20. One that wants nothing has 0."""
    lists = kernels.top_n(scores, len(_DISCOUNTS), 1, seen, mode)
    hits = kernels.cells(wanted, lists.rows(), lists.indices)
    ideal = _DISCOUNTS.cumsum()[np.diff(wanted.indptr).clip(1, len(_DISCOUNTS)) - 1]
    return kernels.row_sums(hits * _DISCOUNTS[lists.ranks() - 1], lists.offsets()) / ideal


def is_gain(differences: np.ndarray, errors: float = 2) -> bool:
    """Whether these paired differences are above 0 by more than this many standard errors."""
    return bool(differences.mean() > errors * differences.std() / np.sqrt(len(differences)) + 1e-6)
