from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import svds

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.errors import counted
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.user_based import UserBased, UserBasedMethod, rating_matrix
from whyrec.resources import check_memory, one_blas_thread

_MOST_DENSE_ITEMS = 8000


def spectrum(ratings: sparse.csr_array, factors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared singular values, largest first, and the right singular vectors as columns."""
    ratings, items = ratings.astype(np.float64), ratings.shape[1]
    if factors is not None and items > _MOST_DENSE_ITEMS and factors < min(ratings.shape):
        _, values, vectors = svds(ratings, factors, v0=np.ones(min(ratings.shape)))
        return values[::-1] ** 2, vectors[::-1].T
    check_memory(32 * items**2, f"A full SVD of {items:,} items", "Give factors instead of coverage.")
    squares, vectors = linalg.eigh((ratings.T @ ratings).toarray(), driver="evd", overwrite_a=True)
    rank = int((squares > squares[-1] * 1e-12).sum())
    return squares[::-1][:rank], vectors[:, ::-1][:, :rank]


def factors_covering(squares: np.ndarray, coverage: float) -> int:
    return (
        len(squares)
        if coverage >= 1
        else int(np.searchsorted(squares.cumsum(), coverage * squares.sum())) + 1
    )


@dataclass(kw_only=True, eq=False, repr=False)
class SVD(UserBased):
    """Compares users by their rows of UΣ in a truncated singular value decomposition of the ratings.

    Args:
        coverage: The share of the sum of squared singular values to keep.
        factors: The number of singular values to keep, in place of `coverage`.
    """

    coverage: float = setting(0.8, least=1e-9, most=1)
    factors: int | None = setting(None, least=1)


class SVDMethod(UserBasedMethod, of=SVD):
    settings: SVD

    FIELDS: ClassVar = {"basis": "f4 rated factors"}

    def learn(self, data: Training) -> Learned:
        with one_blas_thread():
            squares, vectors = spectrum(
                rating_matrix(data.histories, data.catalog.like_from), self.settings.factors
            )
        kept = self.settings.factors or factors_covering(squares, self.settings.coverage)
        return {"basis": np.ascontiguousarray(vectors[:, :kept], np.float32)}

    def profiles(
        self, learned: Learned, like_from: float | None, histories: Histories, for_list: bool = False
    ) -> Any:
        return kernels.padded(
            kernels.product(rating_matrix(histories, like_from), learned["basis"], self.threads)
        )

    def notes(self, learned: Learned) -> list[str]:
        return [f"{counted(learned['basis'].shape[1], 'factor')}."]
