from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import LONGEST, Training
from whyrec.models.methods.item_to_item import ItemToItem, ItemToItemMethod


@dataclass(kw_only=True, eq=False, repr=False)
class RP3Beta(ItemToItem):
    """The chance of a random walk from an item, through a user, to a candidate, less the candidate's fame.

    Args:
        neighbors: How many candidates are kept for each item.
        alpha: The power of each step's probability.
        beta: The power of the candidate's popularity that the chance is divided by.
    """

    neighbors: int = setting(200, least=1)
    alpha: float = setting(0.7, least=0, most=3)
    beta: float = setting(0.3, least=0, most=3)


class RP3BetaMethod(ItemToItemMethod, of=RP3Beta):
    settings: RP3Beta

    def learn(self, data: Training) -> Learned:
        catalog = data.catalog

        def sides(histories: Histories) -> tuple[sparse.csr_array, sparse.csr_array]:
            weights = self.values(catalog, histories := histories.cut(LONGEST))
            onward = (
                weights * kernels.reciprocal(histories.sums(weights) ** self.settings.alpha)[histories.rows]
            )
            return histories.matrix(weights), histories.matrix(onward)

        degrees = np.maximum(data.total(lambda h: h.item_sums(self.values(catalog, h))), 1e-3)
        norms = degrees**self.settings.alpha, degrees**self.settings.beta
        nearest = kernels.nearest_sparse(
            *data.product(sides), self.settings.neighbors, self.threads, norms=norms
        )
        return {"weights": nearest.matrix(catalog.rated)}
