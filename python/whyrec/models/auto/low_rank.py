"""Auto's submodels for large catalogs, whose weight from one item to another is the dot product of two vectors."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.features.embedding import MOST_ITEMS, embed
from whyrec.models.fitting import ridge
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.item_to_item import ItemToItem, ItemToItemMethod
from whyrec.resources import one_blas_thread
from whyrec.scoring.linear import Factors
from whyrec.scoring.scorer import Scorer

_ROUNDS = 3


def _appeals(catalog: Catalog, basis: np.ndarray, power: float) -> np.ndarray:
    """Return a column with the popularity of the items that have a vector."""
    return ((catalog.counts[: len(basis), None] + 1.0) ** power).astype(np.float32)


@dataclass(kw_only=True, eq=False, repr=False)
class LowPass(ItemToItem):
    """The far-reaching structure of a large, sparse set: the likes' leading singular vectors (Shen and others, 2021).

    Args:
        factors: How many vectors there are.
        appeal: The power of an item's popularity that its weights are divided by, and a candidate's multiplied by.
    """

    factors: int = setting(256, least=1)
    appeal: float = setting(0.35, least=0, most=1)


class LowPassMethod(ItemToItemMethod, of=LowPass):
    settings: LowPass

    FIELDS: ClassVar = {"basis": "f4 leading width"}

    def _sides(self, catalog: Catalog, histories: Histories) -> ridge.Product:
        weights = self.values(catalog, histories) / np.sqrt(
            histories.lengths[histories.rows] * (catalog.counts[histories.items] + 1.0)
        )
        return (histories.matrix(weights)[:, :MOST_ITEMS],) * 2

    @one_blas_thread()
    def _basis(self, data: Training) -> np.ndarray:
        """Find a basis by subspace iteration from a random start."""
        left, right = data.product(partial(self._sides, data.catalog))
        size = min(self.settings.factors + 64, right.shape[1])
        basis = np.random.default_rng(0).standard_normal((right.shape[1], size), np.float32)

        def applied(vectors: np.ndarray) -> np.ndarray:
            bands = (np.ascontiguousarray(vectors[:, at : at + 64]) for at in range(0, size, 64))
            halves = (kernels.product(right, band, self.threads).astype(np.float32) for band in bands)
            return np.hstack(
                [kernels.product(left, half, self.threads).astype(np.float32) for half in halves]
            )

        for _ in range(_ROUNDS):
            basis = applied(applied(basis))
            values, rotation = np.linalg.eigh((basis.T @ basis).astype(np.float64))
            basis = basis @ (rotation / np.sqrt(np.maximum(values, 1e-7 * values[-1] + 1e-30))).astype(
                np.float32
            )
        return basis @ np.linalg.eigh(basis.T @ applied(basis))[1][:, ::-1]

    def learn(self, data: Training) -> Learned:
        basis = data.reused(
            "spectrum", (self.settings.factors, self.settings.dislike_weight), partial(self._basis, data)
        )
        return {"basis": kernels.padded(basis[:, : self.settings.factors])}

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        scales = _appeals(catalog, learned["basis"], self.settings.appeal)
        return self.linear(Factors(learned["basis"] / scales, learned["basis"] * scales), catalog)


@dataclass(kw_only=True, eq=False, repr=False)
class Embedding(ItemToItem):
    """Vectors that are trained to rank. Unlike the singular vectors, they give rare items as much room as popular ones.

    Args:
        members: How many short vectors an item has.
        appeal: The power of a candidate's popularity that its weights are multiplied by.
        seed: Of the starting vectors and the draws.
    """

    members: int = setting(4, least=1)
    appeal: float = setting(0.18, least=0, most=1)
    seed: int = setting(0, least=0, most=2**64 - 1)


class EmbeddingMethod(ItemToItemMethod, of=Embedding):
    settings: Embedding

    FIELDS: ClassVar = {"basis": "f4 leading width"}

    def learn(self, data: Training) -> Learned:
        weigh = partial(self.values, data.catalog)
        return {
            "basis": embed(data.histories, weigh, self.settings.members, self.settings.seed, self.threads)
        }

    def embedding(self, learned: Learned) -> np.ndarray | None:
        return learned["basis"]

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        scales = _appeals(catalog, learned["basis"], self.settings.appeal)
        return self.linear(Factors(learned["basis"], learned["basis"] * scales), catalog)
