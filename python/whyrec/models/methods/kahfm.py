from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.features.profiles import starting_users
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.training import Training
from whyrec.models.methods.bpr import BPR, VECTOR_FIELDS, BPRMethod, training_bytes
from whyrec.models.methods.with_features import (
    FEATURE_FIELDS,
    MOST_FEATURES,
    WithFeatures,
    WithFeaturesMethod,
)
from whyrec.resources import memory_limit
from whyrec.scoring.dot import FoldedIn


@dataclass(kw_only=True, eq=False, repr=False)
class KaHFM(BPR, WithFeatures):
    """A factorization machine with one factor for each fact, started from TF-IDF and trained by BPR.

    >>> import whyrec
    >>> ratings, facts, titles = whyrec.datasets.load("sample")
    >>> model = whyrec.KaHFM(seed=0).fit(ratings, facts, titles=titles)
    >>> len(model.recommend("1"))
    10

    Args:
        concepts: Add the larger factors of a Boolean factorization of the likes as features.
    """

    concepts: bool = False


class KaHFMMethod(BPRMethod, WithFeaturesMethod, of=KaHFM):
    settings: KaHFM
    scores_by_facts = True

    FIELDS: ClassVar = VECTOR_FIELDS | FEATURE_FIELDS

    def prepare(self, data: Training) -> Training:
        return data.with_concepts(self.threads) if self.settings.concepts else data

    def start(self, data: Training) -> tuple[np.ndarray, np.ndarray, Learned]:
        per_factor = training_bytes(len(data.histories), data.catalog.rated, 16) / 16
        learned = self.features(
            data, int(min(MOST_FEATURES, memory_limit() / 2 / per_factor)), self.settings.concepts
        )
        self.check_memory(data, len(learned["features"]), "Raise min_items.")
        # Features of the same items stay equal throughout, so they train as one column.
        groups: dict[bytes, int] = {}
        holders = (data.catalog.facts.items_with(feature).tobytes() for feature in learned["features"])
        merged = np.array([groups.setdefault(key, len(groups)) for key in holders], dtype=np.int64)
        vectors = learned["tfidf_vectors"][:, np.unique(merged, return_index=True)[1]]
        vectors.data *= np.sqrt(np.bincount(merged)[vectors.indices]).astype(np.float32)
        users = starting_users(data.histories, vectors, self.threads)
        return users, kernels.padded(vectors), learned | {"merged": merged}

    def folded_in(self, learned: Learned) -> FoldedIn:
        return replace(
            super().folded_in(learned), starts=(self.vocabulary(learned), learned["tfidf_vectors"])
        )

    def grow(self, learned: Learned, catalog: Catalog) -> Learned:
        learned, old = super().grow(learned, catalog), len(learned["vectors"])
        learned["vectors"] = kernels.padded(
            np.vstack([learned["vectors"], kernels.padded(learned["tfidf_vectors"][old:])])
        )
        if self.settings.scoring == "neighbors":
            added = self.neighbor_weights(learned["vectors"], old, catalog.rated)
            learned["weights"] = sparse.hstack([learned["weights"], added], format="csr")
        return learned

    @property
    def grows(self) -> bool:
        return self.settings.scoring == "neighbors"
