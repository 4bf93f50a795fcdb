from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from whyrec.domain.histories import Histories
from whyrec.errors import InputError
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.training import Training
from whyrec.models.methods.user_based import UserBased, UserBasedMethod
from whyrec.scoring.user_neighbors import rating_values


@dataclass(kw_only=True, eq=False, repr=False)
class UserKNN(UserBased):
    """Compares users by their whole rows of ratings.

    Args:
        similarity: "cosine" of the ratings, or "pearson": that of the ratings less each user's mean.
    """

    similarity: Literal["cosine", "pearson"] = "cosine"


class UserKNNMethod(UserBasedMethod, of=UserKNN):
    settings: UserKNN

    def learn(self, data: Training) -> Learned:
        if self.settings.similarity == "pearson" and data.histories.ratings is None:
            raise InputError("similarity='pearson' needs a column of ratings. Use 'cosine'.")
        return {}

    def profiles(
        self, learned: Learned, like_from: float | None, histories: Histories, for_list: bool = False
    ) -> Any:
        values = rating_values(histories, like_from)
        if self.settings.similarity == "pearson":
            values = values - (histories.sums(values) / np.maximum(histories.lengths, 1))[histories.rows]
        if for_list:
            # Equal ratings, as in a plain list of likes, correlate with nobody's. They count as above the mean.
            values = np.where((histories.sums(abs(values)) < 1e-6)[histories.rows], 1, values)
        return histories.matrix(values)
