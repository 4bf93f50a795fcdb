from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting import ridge
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.ridge import Product
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.item_to_item import WEIGHTS, ItemToItem, ItemToItemMethod
from whyrec.models.methods.with_features import FEATURE_FIELDS, WithFeatures, WithFeaturesMethod
from whyrec.resources import check_memory, memory_limit, one_blas_thread
from whyrec.scoring.scorer import Scorer
from whyrec.scoring.splits import ByRegression

_COMMON = 500  # A fact of more items than this doesn't make them neighbors.


def default_ridge(counts: np.ndarray) -> float:
    return 20 + 2 * float(counts.mean())


def dense_bytes(items: int) -> int:
    return 4 * 5 * items**2


def _popularity(catalog: Catalog, power: float) -> np.ndarray:
    counts = catalog.counts + 5
    return (counts / counts.mean()) ** power


def _beside(product: Product, facts: sparse.csr_array) -> Product:
    """Add each fact as one more user."""
    if not facts.count_nonzero():
        return product
    return sparse.hstack([product[0], facts], "csr"), sparse.vstack([product[1], facts.T], "csr")


@dataclass(kw_only=True, eq=False, repr=False)
class EASE(ItemToItem, WithFeatures):
    """A ridge regression of each item on all the others, in which a fact counts like a user who has its items.

    Every feature of two or more items is used by default.

    Args:
        ridge: The regularization. By default, twice the mean number of ratings of an item, plus 20.
        fact_weight: The weight of the facts, as a multiple of the ridge.
        user_damping: A user counts 1 / their number of ratings to this power. Try 0.5.
        item_damping: An item's ridge and the weight of its facts grow as its number of ratings to this power.
        popularity_damping: A candidate's score is divided by its number of ratings to this power.
        solver: "auto" and "sparse" keep each item's largest weights, and solve a large catalog in blocks of
            similar items. "dense" keeps every weight, in memory that grows as the square of the items.
    """

    ridge: float | None = setting(None, least=1e-3)
    fact_weight: float = setting(0.2, least=0, most=1000)
    user_damping: float = setting(0.0, least=0, most=1)
    item_damping: float = setting(0.0, least=0, most=1)
    popularity_damping: float = setting(0.0, least=-1, most=1)
    solver: Literal["auto", "dense", "sparse"] = "auto"


class EASEMethod(ItemToItemMethod, WithFeaturesMethod, of=EASE):
    settings: EASE

    # Format 1 lacks `with_facts`: its facts were in the regression only where it has an inverse.
    FIELDS: ClassVar = (
        WEIGHTS
        | FEATURE_FIELDS
        | {"inverse": "f4 rated rated?", "used_ridge": "number", "with_facts": "number?"}
    )

    @one_blas_thread()
    def learn(self, data: Training) -> Learned:
        learned = self.features(data, most=2**31, needed=False)
        learned["used_ridge"] = self.settings.ridge or default_ridge(data.catalog.counts)
        learned["with_facts"] = int(self.settings.fact_weight > 0 and len(learned["features"]) > 0)
        # These three settings need no new solution.
        key = repr(replace(self.settings, recency=None, trend=0, popularity_damping=0))
        weights, inverse = data.reused("regression", key, partial(self._solve, data, learned))
        scales = _popularity(data.catalog, -self.settings.popularity_damping).astype(np.float32)
        if isinstance(weights, np.ndarray):
            return learned | {
                "weights": weights * scales,
                "inverse": inverse if learned["with_facts"] else None,
            }
        return learned | {
            "weights": kernels.csr(
                weights.data * scales[weights.indices], weights.indices, weights.indptr, len(scales)
            )
        }

    def _sides(self, catalog: Catalog, balance: float, power: int, histories: Histories) -> Product:
        weights = self.values(catalog, histories)
        users = balance * np.maximum(histories.lengths, 1) ** -self.settings.user_damping
        return histories.matrix(weights * users[histories.rows]), histories.matrix(weights**power)

    def _products(self, data: Training) -> list[Product]:
        """Return XᵀX, and XᵀY if the targets differ.

        They count a dislike less again, since likes are what we predict.
        """
        damping = self.settings.user_damping
        damped = data.total(lambda h: (h.lengths ** (1.0 - damping) * (h.lengths > 0)).sum())
        balance = data.catalog.counts.sum() / max(damped, 1)
        powers = [1] if self.settings.dislike_weight in (0, 1) or data.catalog.like_from is None else [1, 2]
        return [data.product(partial(self._sides, data.catalog, balance, power)) for power in powers]

    def _rows(self, learned: Learned, catalog: Catalog) -> tuple[np.ndarray, sparse.csr_array]:
        """Return each item's ridge, and the items' features weighted as they enter the regression."""
        ridges = learned["used_ridge"] * _popularity(catalog, self.settings.item_damping)
        return ridges, kernels.scale_rows(
            learned["tfidf_vectors"][: catalog.rated], np.sqrt(self.settings.fact_weight * ridges)
        )

    def _solve(self, data: Training, learned: Learned) -> tuple[kernels.Matrix, np.ndarray | None]:
        (ridges, facts), items = self._rows(learned, data.catalog), data.catalog.rated
        counts = data.catalog.counts
        weighted = self.settings.dislike_weight, self.settings.count_power, self.settings.user_damping
        if self.settings.solver == "dense":
            check_memory(dense_bytes(items), f"A dense EASE of {items:,} items", "Use solver='sparse'.")
        elif items > ridge.WHOLE or dense_bytes(items) > memory_limit() / 2:
            products = data.reused("products", weighted, partial(self._products, data))
            telling = facts[:, np.bincount(facts.indices, minlength=facts.shape[1]) <= _COMMON]
            plan = data.reused(
                "blocks", bool(facts.nnz), lambda: ridge.blocks(_beside(products[0], telling), self.threads)
            )
            gram, *cross = (_beside(product, facts) for product in products)
            solved = ridge.solve_in_blocks(gram, next(iter(cross), None), ridges, plan, self.threads)
            return ridge.pruned(solved, counts, self.threads), None
        counted = data.reused(
            "gram", weighted, lambda: [ridge.dense_product(p, self.threads) for p in self._products(data)]
        )
        shared = ridge.dense_product((facts, facts.T.tocsr()), self.threads) if learned["with_facts"] else 0
        whole, *crossed = (each + shared for each in counted)
        weights, inverse = ridge.solve(whole, next(iter(crossed), None), ridges, self.threads)
        if self.settings.solver == "dense":
            return weights, inverse
        return ridge.pruned(weights, counts, self.threads), None

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        split, weights, inverse = None, learned["weights"], learned.get("inverse")
        if learned["with_facts"] or inverse is not None:
            ridges, facts = self._rows(learned, catalog)
            scales = _popularity(catalog, -self.settings.popularity_damping)
            split = ByRegression(self.vocabulary(learned), facts, ridges, scales, weights, inverse)
        return self.linear(weights, catalog, "item", split)

    def feature_space(self, learned: Learned, catalog: Catalog) -> FeatureSpace:
        return replace(super().feature_space(learned, catalog), compared=None)

    def notes(self, learned: Learned) -> list[str]:
        with_facts = learned["with_facts"] or learned.get("inverse") is not None
        return [f"The ridge is {learned['used_ridge']:.4g}.", *(super().notes(learned) if with_facts else [])]
