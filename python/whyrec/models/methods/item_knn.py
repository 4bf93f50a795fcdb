from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.errors import InputError
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import LONGEST, Training
from whyrec.models.methods.item_to_item import ItemToItem, ItemToItemMethod
from whyrec.scoring.user_neighbors import rating_values


@dataclass(kw_only=True, eq=False, repr=False)
class ItemKNN(ItemToItem):
    """The summed similarity, by who rated both, of those of a candidate's nearest items that are in the history.

    Args:
        neighbors: How many nearest items each has.
        similarity: "cosine" of who rated them, or "pearson": that of the ratings, less each item's mean.
        shrinkage: Added to the cosine's denominator, so that a few co-ratings count for little.
    """

    neighbors: int = setting(100, least=1)
    similarity: Literal["cosine", "pearson"] = "cosine"
    shrinkage: float = setting(10.0, least=0)


class ItemKNNMethod(ItemToItemMethod, of=ItemKNN):
    settings: ItemKNN

    def learn(self, data: Training) -> Learned:
        means, catalog = None, data.catalog
        if self.settings.similarity == "pearson":
            if data.histories.ratings is None:
                raise InputError("similarity='pearson' needs a column of ratings. Use 'cosine'.")
            means = data.total(lambda h: h.item_sums(rating_values(h, catalog.like_from))) / np.maximum(
                data.catalog.counts, 1
            )

        def values(histories: Histories) -> np.ndarray:
            return (
                self.values(catalog, histories)
                if means is None
                else rating_values(histories, catalog.like_from) - means[histories.items]
            )

        def sides(histories: Histories) -> tuple[sparse.csr_array, sparse.csr_array]:
            return ((cut := histories.cut(LONGEST)).matrix(values(cut)),) * 2

        norms = np.sqrt(data.total(lambda h: h.item_sums(values(h) ** 2)))
        nearest = kernels.nearest_sparse(
            *data.product(sides),
            self.settings.neighbors,
            self.threads,
            norms=(norms, norms),
            shrinkage=self.settings.shrinkage,
        )
        return {"weights": nearest.transposed(catalog.rated)}
