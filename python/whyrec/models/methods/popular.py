from dataclasses import dataclass

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.model import Model
from whyrec.scoring.linear import Prior
from whyrec.scoring.scorer import Scorer


@dataclass(kw_only=True, eq=False, repr=False)
class Popular(Model):
    """The items with the most ratings. The score is their number."""


class PopularMethod(Method, of=Popular):
    settings: Popular

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        return Prior(catalog.counts)
