from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.model import Model
from whyrec.scoring.linear import Prior
from whyrec.scoring.scorer import Scorer


def _ages(catalog: Catalog, histories: Histories) -> np.ndarray:
    """Return each entry's age: in usual gaps between baskets where there are dates, or else in later baskets or
    ratings.
    """
    calendar, events = catalog.calendar, histories.events
    if calendar is None or events is None:
        return histories.later_and_tied[0]
    if calendar.now is None or histories.times is None:
        return histories.baskets.later[histories.baskets.of_events[events.offsets[1:] - 1]]
    return np.maximum(calendar.now - histories.times, 0) / calendar.gap


@dataclass(kw_only=True, eq=False, repr=False)
class Bestsellers(Model):
    """What sells now. It is a submodel of Auto. Each person counts once for an item, and less as that ages.

    Args:
        half_life: Of a sale, in usual gaps between one person's baskets. Without dates, it is in later baskets.
        kind: The only kind of event that counts.
    """

    half_life: float | None = setting(0.25, least=1e-3)
    kind: str | None = None


class BestsellersMethod(Method, of=Bestsellers):
    settings: Bestsellers

    FIELDS: ClassVar = {"sales": "f8 rated"}

    def learn(self, data: Training) -> Learned:
        return {"sales": data.total(partial(self._sales, data.catalog)).astype(np.float64)}

    def _sales(self, catalog: Catalog, histories: Histories) -> np.ndarray:
        if self.settings.kind and histories.events is not None:
            histories = histories.where_events(
                histories.events.kinds == catalog.kinds.code(self.settings.kind)
            )
        if not len(histories.items):
            return np.zeros(histories.width)
        worth = histories.likes(catalog.like_from) * (
            1.0 if histories.events is None else histories.events.strongest
        )
        if self.settings.half_life and catalog.ordered:
            worth = worth * np.exp2(-_ages(catalog, histories) / self.settings.half_life)
        return histories.item_sums(worth)

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        dated = catalog.calendar is not None and catalog.calendar.now is not None
        return Prior(learned["sales"], "recent bestsellers" if dated and self.settings.half_life else None)
