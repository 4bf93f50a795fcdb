from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from whyrec.domain.calendar import sales
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.model import Model
from whyrec.scoring.linear import Prior
from whyrec.scoring.scorer import Scorer


@dataclass(kw_only=True, eq=False, repr=False)
class Bestsellers(Model):
    """What sells now. A part of Auto, in a log with dates.

    Args:
        half_life: Of a sale, in usual gaps between one person's baskets.
    """

    half_life: float = setting(0.25, least=1e-3)


class BestsellersMethod(Method, of=Bestsellers):
    settings: Bestsellers

    FIELDS: ClassVar = {"sales": "f8 rated"}

    def learn(self, data: Training) -> Learned:
        if (calendar := data.catalog.calendar) is None or calendar.now is None:
            return {"sales": data.catalog.counts.astype(np.float64)}
        return {
            "sales": data.total(
                partial(sales, now=calendar.now, half_life=self.settings.half_life * calendar.gap)
            )
        }

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        return Prior(learned["sales"], "recent bestsellers")
