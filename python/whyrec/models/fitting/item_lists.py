"""The lists that are about items and for nobody in particular: `similar` and `together`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.request import Request
from whyrec.explain.breakdown import Breakdown
from whyrec.explain.evidence import Evidence
from whyrec.explain.narrator import Narrator, Question
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.likeness import Likeness
from whyrec.ranking.boosts import boost_parts
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.ranker import Ranker
from whyrec.scoring.blend import Blend
from whyrec.scoring.linear import Linear, Prior, Weighing
from whyrec.scoring.scorer import ItemParts, Parts, Scorer


class ItemScores(NamedTuple):
    scores: np.ndarray
    # It tells what each of the given items adds to some candidates.
    amounts: Callable[[np.ndarray], np.ndarray]
    about: str  # It is "item" or "basket".


def _of_one(scores: np.ndarray, width: int) -> ItemScores:
    scores = np.pad(scores.astype(np.float64), (0, width - len(scores)))
    return ItemScores(scores, lambda items: scores[None, items], "item")


class ByLikeness(NamedTuple):
    likeness: Likeness

    def similar(self, own: Histories) -> ItemScores:
        return _of_one(self.likeness.similar(own.items.item(0)), own.width)

    def together(self, basket: Histories) -> ItemScores:
        rows = self.likeness.partners(basket.items)
        places = np.arange(len(basket.items))[:, None]
        scores = np.bincount(rows.indices, rows.data, basket.width)
        return ItemScores(scores, lambda items: kernels.cells(rows, places, items), "basket")


class AsInEarlierFiles(NamedTuple):
    """A file of format 1 or 2 keeps its lists until it is refitted."""

    features: FeatureSpace
    personal: Scorer
    in_baskets: Scorer

    @classmethod
    def of(
        cls, catalog: Catalog, scorer: Scorer, features: FeatureSpace, evidence: Evidence
    ) -> "AsInEarlierFiles":
        if isinstance(scorer, Blend):
            # What is the same for everyone, or is about an item itself, is left out.
            linear = [each for each in scorer.components if isinstance(each.scorer, Linear)]
            scorer = Blend(linear, scorer.ends, scorer.threads) if linear else Prior(catalog.counts)
        weights: sparse.csr_array | None = evidence.association if catalog.calendar else None
        return cls(features, scorer, scorer if weights is None else Linear(weights, Weighing()))

    def similar(self, own: Histories) -> ItemScores:
        if (scores := self.features.cosines(own.items.item(0))) is None:
            scores = self.personal.scores(own.within(self.features.catalog.rated))[0]
        return _of_one(scores, own.width)

    def together(self, basket: Histories) -> ItemScores:
        rated, scorer = basket.within(self.features.catalog.rated), self.in_baskets

        def amounts(items: np.ndarray) -> np.ndarray:
            # Added items, which come last, count for nothing.
            found = scorer.parts(rated, np.minimum(items, scorer.width - 1)).amounts * (items < scorer.width)
            return np.pad(found, ((0, len(basket.items) - len(rated.items)), (0, 0)))

        return ItemScores(scorer.scores(rated)[0], amounts, "basket")


def list_about(ranker: Ranker, request: Request, found: ItemScores, narrator: Narrator | None) -> Ranked:
    """List the items with a positive score. With a narrator, they get reasons."""
    chosen, own, rules = ranker.rank_about(request, found.scores), request.histories, request.rules
    if narrator is None:
        return ranker.ranked(chosen, {}, personal=False)
    items = chosen.lists.indices
    boosts = [] if chosen.gaps is None else boost_parts(rules, chosen.gaps[0], items)
    parts = Parts.of(own, items, ItemParts("item", found.amounts(items)), *boosts)
    # What two items share can be said of them whether or not people act on it.
    question = Question(request.min_people, found.about, True, tuple(pin.item for pin in rules.pins))
    columns = Breakdown(narrator, own, items, parts, question).columns(request.explain == "short")
    return ranker.ranked(chosen, columns, personal=False)
