from dataclasses import dataclass
from typing import ClassVar

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.item_to_item import WEIGHTS, ItemToItem, ItemToItemMethod, neighbor_shares
from whyrec.models.methods.with_features import FEATURE_FIELDS, WithFeatures, WithFeaturesMethod
from whyrec.scoring.scorer import Scorer
from whyrec.scoring.splits import ByTerms


@dataclass(kw_only=True, eq=False, repr=False)
class AttributeKNN(ItemToItem, WithFeatures):
    """The share of a candidate's nearest items that are in the history, by the cosine of TF-IDF vectors.

    It is KaHFM before training.

    Args:
        neighbors: How many nearest items there are.
        shrinkage: This multiple of the usual sum of an item's cosines is added to each candidate's, so that
            one with few neighbors gets little from them. Try 1.
        appeal: A candidate's score is multiplied by its number of ratings, plus one, to this power.
    """

    neighbors: int = setting(80, least=1)
    shrinkage: float = setting(0.0, least=0)
    appeal: float = setting(0.0, least=0, most=1)


class AttributeKNNMethod(ItemToItemMethod, WithFeaturesMethod, of=AttributeKNN):
    settings: AttributeKNN
    scores_by_facts = True

    FIELDS: ClassVar = WEIGHTS | FEATURE_FIELDS

    def learn(self, data: Training) -> Learned:
        return self.grow(self.features(data), data.catalog)

    def grow(self, learned: Learned, catalog: Catalog) -> Learned:
        learned = super().grow(learned, catalog)
        unit = kernels.unit_rows(learned["tfidf_vectors"])
        nearest = kernels.nearest_sparse(
            unit, unit[: catalog.rated].T.tocsr(), self.settings.neighbors, self.threads
        )
        return learned | {"weights": neighbor_shares(nearest, catalog.rated, self.settings.shrinkage)}

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        split = ByTerms(self.vocabulary(learned), learned["tfidf_vectors"], learned["tfidf_vectors"])
        scorer = self.linear(learned["weights"], catalog, "learned", split)
        return (
            scorer.tilted((catalog.counts + 1.0) ** self.settings.appeal) if self.settings.appeal else scorer
        )

    @property
    def grows(self) -> bool:
        return True
