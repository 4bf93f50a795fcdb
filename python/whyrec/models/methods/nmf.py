import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from whyrec import fca, kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.errors import InputError, counted, require
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.user_based import UserBased, UserBasedMethod, rating_matrix
from whyrec.resources import check_memory, one_blas_thread
from whyrec.scoring.user_neighbors import UserNeighbors

_FIT_ROUNDS, _FOLD_IN_ROUNDS = 60, 30


@dataclass(kw_only=True, eq=False, repr=False)
class NMF(UserBased):
    """Compares users by their weights in a non-negative factorization of the ratings. Needs the extra `nmf`.

    Args:
        coverage: The rank is the number of Boolean factors that cover this share of the ratings.
        factors: The rank itself, in place of `coverage`.
        seed: Of the random start.
    """

    coverage: float = setting(0.8, least=1e-9, most=1)
    factors: int | None = setting(None, least=1)
    seed: int = setting(0, least=0, most=2**32 - 1)


class NMFMethod(UserBasedMethod, of=NMF):
    settings: NMF

    FIELDS: ClassVar = {"basis": "f4 rated factors"}

    def learn(self, data: Training) -> Learned:
        decomposition = require("sklearn.decomposition", "nmf")
        ratings = rating_matrix(data.histories, data.catalog.like_from)
        if ratings.data.min() < 0 or not ratings.data.any():
            raise InputError(
                "NMF needs ratings that are positive or zero, and not all zero. Shift them, or use SVD."
            )
        rank = self.settings.factors or len(
            fca.factorize(fca.Context(data.histories.matrix()), self.settings.coverage, threads=self.threads)
        )
        check_memory(
            24 * rank * (sum(ratings.shape) + rank),
            f"NMF with {rank:,} factors",
            "Lower coverage or factors.",
        )
        solver = decomposition.NMF(rank, init="random", max_iter=_FIT_ROUNDS, random_state=self.settings.seed)
        with one_blas_thread(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Maximum number of iterations")
            # An exact fit upsets an error that is never used.
            warnings.filterwarnings("ignore", "invalid value")
            basis = solver.fit(ratings).components_
        # With factors of unit length, users' weights on them are comparable.
        return {
            "basis": np.ascontiguousarray(basis.T * kernels.reciprocal(kernels.row_norms(basis)), np.float32)
        }

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> UserNeighbors:
        basis = kernels.padded(learned["basis"].T)
        return super().build(
            learned | {"overlaps": kernels.padded(kernels.dots(basis, basis, self.threads))}, catalog, others
        )

    def profiles(
        self, learned: Learned, like_from: float | None, histories: Histories, for_list: bool = False
    ) -> Any:
        """Run multiplicative updates against the fixed basis, so that a row doesn't depend on its batch."""
        targets = kernels.product(rating_matrix(histories, like_from), learned["basis"], self.threads).clip(0)
        profiles = kernels.padded(targets)
        weights = profiles[:, : targets.shape[1]]
        for _ in range(_FOLD_IN_ROUNDS):
            weights *= targets / (kernels.dots(profiles, learned["overlaps"], self.threads) + 1e-12)
            weights[weights < 1e-12] = 0
        return profiles

    def notes(self, learned: Learned) -> list[str]:
        return [f"{counted(learned['basis'].shape[1], 'factor')}."]
