from dataclasses import dataclass
from typing import ClassVar

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.training import Training
from whyrec.models.methods.with_features import FEATURE_FIELDS, WithFeatures, WithFeaturesMethod
from whyrec.scoring.dot import Cosine
from whyrec.scoring.scorer import Scorer


@dataclass(kw_only=True, eq=False, repr=False)
class VSM(WithFeatures):
    """The vector space model: the cosine of a user's TF-IDF vector and an item's."""


class VSMMethod(WithFeaturesMethod, of=VSM):
    settings: VSM
    scores_by_facts = True

    FIELDS: ClassVar = FEATURE_FIELDS

    def learn(self, data: Training) -> Learned:
        return self.features(data)

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        return Cosine(self.vocabulary(learned), learned["tfidf_vectors"], self.threads)

    @property
    def grows(self) -> bool:
        return True
