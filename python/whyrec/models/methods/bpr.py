"""The settings of the models whose vectors BPR trains, and the two ways to score with them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from whyrec import _core, kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.errors import InputError
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.item_to_item import ItemToItem, ItemToItemMethod, neighbor_shares
from whyrec.progress import progress
from whyrec.resources import check_memory, thread_count
from whyrec.scoring.dot import FoldedIn
from whyrec.scoring.scorer import Scorer
from whyrec.scoring.splits import ByTerms
from whyrec.store.schema import ensure

VECTOR_FIELDS = {"weights": "matrix rated scored?", "vectors": "f4 items width", "biases": "f4 rated"}

# These are for the user, the positive item and the negative item.
_REGULARIZATION = (0.0025, 0.0025, 0.00025)
_DIVERGED = 1e4  # Weights stay near 1 while training works.
_SEARCHED = 6000  # Neighbors are looked for among this many items.
_CELL = 400  # A cell has about this many items.


def training_bytes(users: int, items: int, factors: int) -> int:
    """Items count three times: in training, kept, and scaled to unit length."""
    return 4 * kernels.padded_width(factors) * (users + 3 * items)


def _nearest_in_cells(unit: np.ndarray, k: int, threads: int | None) -> kernels.Lists:
    """Find neighbors in near linear time: the items around one center look only in the cells nearest to it."""
    centers = unit[:: _CELL // 2][: len(unit) // _CELL].copy()
    for _ in range(3):
        cells = kernels.dots(unit, centers, threads).argmax(axis=1)
        members = sparse.csr_array(
            (np.ones(len(unit), np.float32), (cells, np.arange(len(unit)))), (len(centers), len(unit))
        )
        centers = kernels.unit_rows(kernels.padded(members @ unit))
    found = []
    for cell, closeness in enumerate(kernels.dots(centers, centers, threads)):
        closeness[cell], size = np.inf, np.diff(members.indptr)[cell]
        pool = members[np.argsort(-closeness, kind="stable")].indices
        for start in range(0, size, _SEARCHED // 2):
            own = pool[start : start + _SEARCHED]
            queries = unit[own[: min(size - start, _SEARCHED // 2)]]
            lists = kernels.nearest_dense(queries, 0, unit[own], k, threads)
            found.append((lists.scores, own[lists.rows()], own[lists.indices]))
    scores, rows, columns = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(rows, kind="stable")
    return kernels.Lists(np.bincount(rows, minlength=len(unit)), columns[order], scores[order])


@dataclass(kw_only=True, eq=False, repr=False)
class BPR(ItemToItem):
    """
    Args:
        epochs: Each one takes every (user, item) pair once.
        scoring: "neighbors" is the share of a candidate's nearest items, by cosine, that are in the history.
            "dot" is bias + user · item, with the user's vector trained on their history against fixed items.
        neighbors: How many nearest items there are.
        learning_rate, seed: One seed gives one model, on any number of threads.
    """

    epochs: int = setting(30, least=0, most=100_000)
    scoring: Literal["neighbors", "dot"] = "neighbors"
    neighbors: int = setting(80, least=1)
    learning_rate: float = setting(0.05, least=1e-9)
    seed: int = setting(0, least=0, most=2**64 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scoring == "dot" and (self.dislike_weight != 1 or self.recency is not None):
            raise InputError("dislike_weight and recency need scoring='neighbors'. Use min_rating instead.")


class BPRMethod(ItemToItemMethod, of=BPR):
    settings: BPR

    def start(self, data: Training) -> tuple[np.ndarray, np.ndarray, Learned]:
        """Return padded vectors of users and of items, and what else is learned.

        That may have `merged`: for each factor, the column that it is trained in.
        """
        raise NotImplementedError

    def check_memory(self, data: Training, factors: int, cure: str) -> None:
        size = training_bytes(len(data.histories), data.catalog.rated, factors)
        check_memory(size, f"{self.name} with {factors:,} factors", cure)

    def learn(self, data: Training) -> Learned:
        return next(self.stages(data, [self.settings.epochs]))

    def stages(
        self,
        data: Training,
        epochs: Iterable[int],
        start: tuple[np.ndarray, np.ndarray, Learned] | None = None,
    ) -> Iterator[Learned]:
        """Yield what is learned after each of these rising numbers of epochs, from one run."""
        (users, items, learned), stops = start or self.start(data), list(epochs)
        biases = np.zeros(len(items), np.float32)
        likes = data.histories.matrix()
        merged = learned.pop("merged", None)
        training = (self.settings.learning_rate, *_REGULARIZATION), self.settings.seed
        for span in zip([0, *stops], stops, strict=False):
            with progress("Training", (span[1] - span[0]) * likes.nnz) as advance:
                threads = thread_count(self.threads)
                _core.train_epochs(
                    kernels.raw(likes), users, items, biases, *training, span, threads, advance
                )
            if not (items.min() > -_DIVERGED and items.max() < _DIVERGED):
                raise InputError(
                    f"Training diverged with learning_rate={self.settings.learning_rate:g}. Lower it."
                )
            scales = 1 if merged is None else (np.bincount(merged)[merged] ** -0.5).astype(np.float32)
            vectors = kernels.padded(items if merged is None else items.take(merged, axis=1) * scales)
            weights = None
            if self.settings.scoring == "neighbors":
                weights = self.neighbor_weights(vectors, 0, len(items))
            yield learned | {"vectors": vectors, "biases": biases.copy(), "weights": weights}

    def neighbor_weights(self, vectors: np.ndarray, first: int, rated: int) -> sparse.csr_array:
        """Weigh the neighbors of the candidates from `first` up."""
        unit = kernels.unit_rows(vectors)
        if first == 0 and rated > _SEARCHED:
            return neighbor_shares(_nearest_in_cells(unit, self.settings.neighbors, self.threads), rated)
        return neighbor_shares(
            kernels.nearest_dense(unit[first:], first, unit[:rated], self.settings.neighbors, self.threads),
            rated,
        )

    def folded_in(self, learned: Learned) -> FoldedIn:
        width = learned["vectors"].shape[1]
        ensure(
            width == kernels.padded_width(len(learned.get("features", range(width)))),
            "its vectors have the wrong width",
        )
        rates = self.settings.learning_rate, *_REGULARIZATION
        return FoldedIn(
            learned["vectors"],
            learned["biases"],
            rates,
            self.settings.seed,
            self.settings.epochs,
            threads=self.threads,
        )

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        dot = self.folded_in(learned)
        if self.settings.scoring == "dot":
            return dot
        split = dot.starts and ByTerms(dot.starts[0], dot.vectors, dot.vectors)
        return self.linear(learned["weights"], catalog, "learned", split)

    def feature_space(self, learned: Learned, catalog: Catalog) -> FeatureSpace:
        dot = self.folded_in(learned)
        return FeatureSpace(catalog, dot.starts, dot.vectors, dot if dot.starts else None)
