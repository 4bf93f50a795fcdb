"""The settings of the models that score by similar users' ratings. They differ in the profiles that they compare."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.errors import InputError
from whyrec.kernels import Matrix
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.settings import setting
from whyrec.models.model import Model, fitted_of
from whyrec.ranking.query import Query
from whyrec.ranking.users import as_pairs
from whyrec.scoring.pooled import Pooled
from whyrec.scoring.user_neighbors import UserNeighbors, rating_values


def rating_matrix(histories: Histories, like_from: float | None) -> Any:
    return histories.matrix(rating_values(histories, like_from))


@dataclass(kw_only=True, eq=False, repr=False)
class UserBased(Model):
    """
    Args:
        neighbors: How many similar users count.
        center: In a predicted rating, take each neighbor's ratings as distances from their own mean.
        ranking: "sum" ranks by the summed similarity of the neighbors who rated an item, with a dislike as a
            quarter. "rating" ranks by predicted rating, which favors items that one neighbor loved.
        neighborhood: Whose ratings a predicted rating takes: those of the nearest "raters" of the item, or of
            whoever rated it among the nearest users "overall".
        fallback: The prediction where none of them rated the item: the user's "mean", or "zero".
    """

    neighbors: int = setting(50, least=1)
    center: bool = False
    ranking: Literal["sum", "rating"] = "sum"
    neighborhood: Literal["raters", "overall"] = "raters"
    fallback: Literal["mean", "zero"] = "mean"

    def predict(self, pairs: Any, *, history: Any = None) -> np.ndarray:
        """Predict one rating for each row of a table of user and item.

        By default it is the similarity-weighted mean rating of the most similar users who rated the item, or
        else the user's own mean, or else everyone's. `history`, a table of ratings, brings users that the model
        lacks.
        """
        fitted, table = fitted_of(self), as_pairs(pairs)
        if isinstance(scorer := fitted.scorer, Pooled):
            raise InputError(
                "This model takes each family as one item, so it predicts no ratings. Leave out family."
            )
        assert isinstance(scorer, UserNeighbors)
        if (ratings := scorer.others.ratings) is None:
            raise InputError("The model was fitted without a column of ratings, so it can't predict any.")
        codes, users = pd.factorize(table["user"])
        request = fitted.ranker.resolve(Query(users, history=history))
        rows = pd.Index(request.users.numbers).get_indexer(request.users.ids.numbers(users))[codes]
        predictions = scorer.predict(request.histories, rows, fitted.catalog.items.numbers(table["item"]))
        clipped = predictions.clip(np.nanmin(ratings), np.nanmax(ratings))
        return np.where(predictions == 0, 0, clipped) if scorer.zero else clipped


class UserBasedMethod(Method, of=UserBased):
    settings: UserBased

    needs_histories: ClassVar = True

    def profiles(
        self, learned: Learned, like_from: float | None, histories: Histories, for_list: bool = False
    ) -> Matrix:
        """Return each history's profile, as sparse rows or as padded dense ones."""
        raise NotImplementedError

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> UserNeighbors:
        assert others is not None
        profiles = partial(self.profiles, learned, catalog.like_from)
        voting = self.settings.neighbors, self.settings.center, self.settings.ranking == "rating"
        return UserNeighbors(
            others,
            catalog.like_from,
            profiles,
            partial(profiles, for_list=True),
            *voting,
            threads=self.threads,
            overall=self.settings.neighborhood == "overall",
            zero=self.settings.fallback == "zero",
        )
