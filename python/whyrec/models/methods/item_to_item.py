"""The settings of every model whose scores are one items-by-items matrix applied to a history."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.settings import setting
from whyrec.models.model import Model
from whyrec.scoring.linear import Factors, Linear, Split, Weighing, Weights
from whyrec.scoring.scorer import Scorer

WEIGHTS = {"weights": "matrix rated scored"}  # A weight is what a rated item adds to a candidate.


def neighbor_shares(nearest: kernels.Lists, sources: int, shrinkage: float = 0.0) -> sparse.csr_array:
    """Divide each neighbor's cosine by the sum over the candidate's neighbors. Rows are sources."""
    totals = kernels.row_sums(nearest.scores, nearest.offsets())
    if shrinkage and len(totals):
        totals = totals + shrinkage * totals[:sources].mean()
    return nearest._replace(scores=nearest.scores / totals[nearest.rows()]).transposed(sources)


@dataclass(kw_only=True, eq=False, repr=False)
class ItemToItem(Model):
    """
    Args:
        dislike_weight: How much a rating below a like counts.
        recency: With timestamps, an item counts 1 / (1 + later items / recency). Try 5 to 20. In a log of
            events, it is the half-life, in usual gaps between one person's baskets. Try 1 to 10.
        trend: In a log with dates, a candidate's score is multiplied by how well it sells now, against its
            past, to this power. Try 0.5.
        count_power: Where the ratings count plays or hours, an item counts by its number, over the person's
            usual one, to this power. Try 0.2.
    """

    dislike_weight: float = setting(1.0, least=0, most=1)
    recency: float | None = setting(None, least=0.01)
    trend: float = setting(0.0, least=0, most=3)
    count_power: float = setting(0.0, least=0, most=1)


class ItemToItemMethod(Method, of=ItemToItem):
    """A subclass's `learn` gives `weights`."""

    settings: ItemToItem

    FIELDS: ClassVar = WEIGHTS

    def _unfaded(self, catalog: Catalog) -> Weighing:
        counts = self.settings.count_power if catalog.like_from is None else 0.0
        return Weighing(catalog.like_from, self.settings.dislike_weight, rating_power=counts)

    def weighing(self, catalog: Catalog) -> Weighing:
        if (calendar := catalog.calendar) is None:
            return self._unfaded(catalog)._replace(length=self.settings.recency)
        length = self.settings.recency and self.settings.recency * calendar.gap
        return self._unfaded(catalog)._replace(
            count_power=0.5,
            fading="half-life",
            length=length if catalog.ordered else None,
            now=calendar.now or -np.inf,
            step=calendar.step,
        )

    def values(self, catalog: Catalog, histories: Histories) -> np.ndarray:
        """Tell how much each entry counts in training, whatever its age."""
        return self._unfaded(catalog).strengths(histories)

    def linear(
        self, weights: Weights, catalog: Catalog, kind: str = "item", split: Split | None = None
    ) -> Linear:
        scorer = Linear(
            weights,
            self.weighing(catalog),
            kind,
            split,
            self.threads,
            catalog.rated * isinstance(weights, Factors),
        )
        return (
            scorer.tilted(catalog.trend**self.settings.trend)
            if self.settings.trend and catalog.calendar
            else scorer
        )

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        return self.linear(learned["weights"], catalog)
