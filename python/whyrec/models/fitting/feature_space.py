"""Items and people as weights on named features: what `describe`, `profile` and `similar` look through."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.errors import check_count
from whyrec.features.tfidf import Vocabulary
from whyrec.scoring.dot import FoldedIn


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    catalog: Catalog
    # These are the model's features, and the items' starting vectors.
    own: tuple[Vocabulary, sparse.csr_array] | None = None
    # The cosine of these vectors tells similar items, if the model has any.
    compared: kernels.Matrix | None = None
    trained: FoldedIn | None = None  # It is given where training has changed the weights of the features.

    @cached_property
    def _tfidf(self) -> tuple[Vocabulary, sparse.csr_array]:
        if self.own is not None:
            return self.own
        vocabulary = Vocabulary.fit(self.catalog.facts, self.catalog.rated, min_items=1, most_features=0)
        return vocabulary, vocabulary.vectors(self.catalog.facts)

    def cosines(self, item: int) -> np.ndarray | None:
        """Return an item's cosine with every item, or None for a rated item of a model without vectors."""
        if (vectors := self._tfidf[1] if item >= self.catalog.rated else self.compared) is None:
            return None
        own, inverse = vectors[[item]], kernels.reciprocal(kernels.row_norms(vectors))
        dots = (
            kernels.dots(own, vectors, None)[0] if isinstance(own, np.ndarray) else vectors @ own.toarray()[0]
        )
        return dots * inverse * inverse[item]

    def describe(self, item: int, n: int) -> pd.DataFrame:
        start = self._tfidf[1][[item]].toarray().ravel()
        return self._strongest(start if self.trained is None else self.trained.vectors[item], start, n)

    def profile(self, history: Histories, n: int) -> pd.DataFrame:
        """Untrained, it is the mean of the liked items, in which a fact that recurs stands out."""
        if self.trained is not None:
            return self._strongest(self.trained.users(history)[0][0], self.trained.start(history)[0], n)
        likes = history.likes(self.catalog.like_from)
        mean = kernels.product(
            history.matrix(likes / max(1, likes.sum())), self._tfidf[1][: history.width], 1
        )[0]
        return self._strongest(mean, mean, n)

    def _strongest(self, weights: np.ndarray, start: np.ndarray, n: int) -> pd.DataFrame:
        weights = weights[: len(self._tfidf[0])]
        order = np.argsort(-weights, kind="stable")[: min(check_count("n", n, 1), (weights > 0).sum())]
        table = self.catalog.facts.table(self._tfidf[0].features[order])
        return table.assign(weight=weights[order].astype(np.float64), tfidf=start[order].astype(np.float64))
