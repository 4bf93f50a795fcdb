"""A user's starting vector: for each feature, the mean over those of their items that have it."""

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.histories import Histories

_CELLS = 2**22


def starting_users(histories: Histories, vectors: sparse.csr_array, threads: int | None) -> np.ndarray:
    """Return the users' starting vectors, padded. `vectors` has a row for each rated item."""
    columns = vectors.shape[1]
    users = kernels.zero_vectors(len(histories), columns)
    holds = kernels.csr(np.ones(vectors.nnz), vectors.indices, vectors.indptr, columns)
    size = max(1, _CELLS // max(1, columns))
    for start in range(0, len(histories), size):
        block = histories.between(start, start + size).matrix()
        holders = np.maximum(kernels.product(block, holds, threads), 1)
        users[start : start + size, :columns] = kernels.product(block, vectors, threads) / holders
    return users


def starting_shares(history: Histories, vectors: sparse.csr_array) -> sparse.csr_array:
    """Return each item's part of one user's starting vector."""
    shares = vectors[history.items]
    shares.data = shares.data / np.bincount(shares.indices)[shares.indices].astype(np.float32)
    return shares
