from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.item_to_item import ItemToItem, ItemToItemMethod
from whyrec.scoring.linear import Weighing

_REACH = 12  # After this many stretches, the weight has fallen to a twentieth.


@dataclass(kw_only=True, eq=False, repr=False)
class Transitions(ItemToItem):
    """What people chose soon after an item. A submodel of Auto, where there are timestamps.

    Args:
        window: The number of choices over which a transition's weight falls by a factor of e.
        neighbors: How many candidates are kept for each item.
    """

    window: int = setting(16, least=1)
    neighbors: int = setting(200, least=1)


class TransitionsMethod(ItemToItemMethod, of=Transitions):
    settings: Transitions

    def _steps(self, catalog: Catalog, histories: Histories) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each step's entry, how many steps of its history are later, and its weight."""
        weights = self.values(catalog, histories)
        if (events := histories.events) is None:
            later, tied = histories.later_and_tied
            return np.arange(len(weights)), later + (tied - 1) // 2, weights  # Rows of one time are one step.
        # By the root, someone who goes from one item to another a thousand times still counts once.
        weights = (weights / np.sqrt(events.counts))[events.entries]
        return events.entries, histories.baskets.later[histories.baskets.of_events], weights

    def _sides(self, catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Histories are cut into short stretches. The sides hold the items of each, and those that follow it."""
        length = max(1, round(self.settings.window / 4))
        entries, later, weights = self._steps(catalog, histories)
        rows, from_end = histories.rows[entries], later // length
        counts = np.zeros(len(histories), np.int64)
        np.maximum.at(counts, rows, from_end + 1)
        stretch, shape = (counts.cumsum() - counts)[rows] + from_end, (counts.sum(), histories.width)
        held = sparse.csr_array((weights, (stretch, histories.items[entries])), shape)
        place = np.arange(shape[0]) - np.repeat(counts.cumsum() - counts, counts)
        gaps = range(min(_REACH, shape[0]))
        # Within a stretch the order is unknown, so half of the pairs count.
        decays = [
            (np.exp(-gap * length / self.settings.window) if gap else 0.5) * (place[gap:] >= gap)
            for gap in gaps
        ]
        if not decays:
            return held, held
        ahead = sparse.diags_array(
            decays, offsets=[-gap for gap in gaps], shape=(shape[0], shape[0]), dtype=np.float32
        )
        return held, ahead.tocsr() @ held

    def learn(self, data: Training) -> Learned:
        norms = np.sqrt(data.total(partial(self._sums, data.catalog)) + 1)
        product = data.product(partial(self._sides, data.catalog))
        nearest = kernels.nearest_sparse(
            *product, self.settings.neighbors, self.threads, norms=(norms, norms)
        )
        return {"weights": nearest.matrix(data.catalog.rated)}

    def _sums(self, catalog: Catalog, histories: Histories) -> np.ndarray:
        return histories.item_sums(self.values(catalog, histories))

    def weighing(self, catalog: Catalog) -> Weighing:
        weighing = super().weighing(catalog)
        return weighing if catalog.calendar else weighing._replace(fading="exponential")
