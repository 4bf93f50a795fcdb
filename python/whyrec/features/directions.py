"""An item's place in an embedding, as its facts predict it: the sum of one direction for each fact."""

import numpy as np
from scipy import sparse

from whyrec import kernels

RIDGE = 0.3
_ROUNDS = 25


def directions(holds: sparse.csr_array, basis: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Regress the items' vectors on their features, by ridge and conjugate gradients. `trust` weighs the items."""
    holds, trust = holds[: len(basis)], trust[: len(basis)] * basis.any(axis=1)
    back = kernels.scale_rows(holds, trust / (trust[trust > 0].mean() if trust.any() else 1)).T.tocsr()
    found = np.zeros((holds.shape[1], basis.shape[1]), np.float32)
    rest = step = (back @ basis).astype(np.float32)
    for _ in range(_ROUNDS):
        applied, before = back @ (holds @ step) + RIDGE * step, (rest**2).sum(axis=0) + 1e-20
        length = before / ((step * applied).sum(axis=0) + 1e-20)
        found, rest = found + length * step, rest - length * applied
        step = rest + (rest**2).sum(axis=0) / before * step
    return found.astype(np.float32)


def dense_directions(vectors: np.ndarray, basis: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Find the directions of an encoder's vectors, which have few enough numbers to solve for at once."""
    vectors, trust = vectors[: len(basis)], trust[: len(basis)] * basis.any(axis=1)
    back = vectors.T * (trust / (trust[trust > 0].mean() if trust.any() else 1)).astype(np.float32)
    gram = (back @ vectors).astype(np.float64) + RIDGE * np.eye(len(back))
    return np.linalg.solve(gram, back @ basis).astype(np.float32)


def places(holds: kernels.Matrix, directions: np.ndarray) -> np.ndarray:
    """A short vector is an unsure one, and stays somewhat short."""
    summed = holds @ directions
    return summed * kernels.reciprocal(kernels.row_norms(summed) ** 0.5)[:, None]
