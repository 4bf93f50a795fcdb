"""All that a fitted model holds, and the way of a request through it."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.caching import Lazy, cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.families import pool, pooled_catalog
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids, is_single
from whyrec.domain.people import People
from whyrec.domain.request import Request, Rules
from whyrec.errors import InputError
from whyrec.explain.breakdown import Breakdown
from whyrec.explain.evidence import Evidence
from whyrec.explain.explanation import Explanation
from whyrec.explain.narrator import Narrator, Narrators
from whyrec.explain.shelves import shelved
from whyrec.features.tfidf import Vocabulary
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.item_lists import AsInEarlierFiles, ByLikeness, list_about
from whyrec.models.fitting.likeness import Likeness
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.new_items import scoring as new_items
from whyrec.models.fitting.reasons import Reasons
from whyrec.models.fitting.traits.stage import FittedTraits
from whyrec.ranking.query import Query
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.ranker import Chosen, Ranker, without
from whyrec.ranking.stock import Stock
from whyrec.scoring.blend import Blend
from whyrec.scoring.pooled import Pooled
from whyrec.scoring.request_scorer import RequestScorer
from whyrec.scoring.scorer import Scorer

_SHELF_DEPTH = 4  # This many times the places on all shelves are ranked.


def _raw_likeness(catalog: Catalog, evidence: Lazy[Evidence]) -> kernels.Raw:
    return kernels.raw(_likeness(catalog, evidence).sorted_indices())


def _likeness(catalog: Catalog, evidence: Lazy[Evidence]) -> sparse.csr_array:
    """An encoder's vectors count as much as all else."""
    own = _likeness_without_vectors(catalog, evidence)
    if not (catalog.vectors and catalog.vectors.are_telling):
        return own
    return kernels.unit_rows(sparse.hstack([own, sparse.csr_array(catalog.unit_vectors)], "csr"))


def _likeness_without_vectors(catalog: Catalog, evidence: Lazy[Evidence]) -> sparse.csr_array:
    """Compare items by facts and words, or else by what was chosen with each."""
    if len(vocabulary := Vocabulary.fit(catalog.facts, len(catalog), min_items=2, most_features=0)):
        return vocabulary.vectors(catalog.facts)
    if (pairs := evidence().company) is None:
        pairs = evidence().together @ sparse.diags_array((evidence().fans + 1) ** -0.5)
    vectors = kernels.unit_rows(pairs)
    return sparse.vstack([vectors, sparse.csr_array((len(catalog) - catalog.rated, catalog.rated))], "csr")


def _scorer(method: Method, learned: Learned, catalog: Catalog, others: Histories | None) -> Scorer:
    if catalog.families is None:
        return method.build(learned, catalog, others)
    others = others and pool(others, catalog.families).histories
    return Pooled(method.build(learned, pooled_catalog(catalog), others), catalog.families)


class _Shared:
    """All that follows from one catalog and its evidence. Each part is built when it is first needed."""

    def __init__(self, catalog: Catalog, evidence: Lazy[Evidence]):
        self.catalog, self.evidence, self.narrators = catalog, evidence, Narrators(catalog, evidence)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return _Shared, (self.catalog, self.evidence)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.catalog, self.evidence())


@dataclass(frozen=True, eq=False)
class Fitted:
    method: Method
    catalog: Catalog
    known: People | None  # It is None for a model that holds no histories.
    learned: Learned
    evidence: Lazy[Evidence]
    new_items: Learned | None = None  # It scores added items, where the method itself can't.
    stored: tuple[str, int] | None = None  # It names an event store, and how far into it the fit read.
    plan: dict[str, Any] | None = None  # It says how the data was read: see `reading.py`.
    # `new_items` needs this for any items. It is learned by the time that a file is written.
    new_item_choices: Lazy[Learned] | None = None
    traits: FittedTraits = field(default_factory=FittedTraits)
    # These two are what an event store says now. A model file has neither.
    stock: Stock | None = None
    forgotten: Callable[[Ids], np.ndarray] | None = None  # It marks the users for whom no list is written.
    # What is built from the catalog and the evidence alone is handed on to a copy with other histories.
    shared: _Shared | None = None
    scorer: Scorer = field(init=False)
    ranker: Ranker = field(init=False)

    def __post_init__(self) -> None:
        method, catalog, others = self.method, self.catalog, None
        min_rating = method.settings.min_rating
        if self.known and method.needs_histories:
            others = self.known.histories.liked(min_rating).within(catalog.rated)
        scorer = _scorer(method, self.learned, catalog, others)
        shared = self.shared
        if not (shared and shared.catalog is catalog and shared.evidence is self.evidence):
            vars(self).update(shared=_Shared(catalog, self.evidence))
        added = (
            new_items.components(self.new_items, catalog, scorer, method.threads) if self.new_items else []
        )
        blend = Blend.of(scorer, *added, threads=method.threads)
        likeness = Lazy[kernels.Raw](partial(_raw_likeness, catalog, self.evidence))
        stock, traits = self.stock or Stock(catalog), self.traits
        whole = RequestScorer(blend, catalog.popularity, *traits.lifts_for(catalog, method.settings.cite))
        ranker = Ranker(whole, catalog, stock, self.known, min_rating, likeness, traits.used_attributes)
        vars(self).update(scorer=scorer, ranker=ranker)

    def stocked(self, stock: Stock) -> "Fitted":
        """Return a copy with these items available, and these facts for its rules. Nothing is built again."""
        fitted = copy.copy(self)
        vars(fitted).update(stock=stock, ranker=replace(self.ranker, stock=stock))
        return fitted

    def with_choices(self, choices: Lazy[Learned]) -> "Fitted":
        fitted = copy.copy(self)
        vars(fitted).update(new_item_choices=choices)
        return fitted

    @property
    def can_add_items(self) -> bool:
        has_vectors = self.catalog.vectors is not None and self.catalog.vectors.are_telling
        return has_vectors or (self.method.uses_facts and bool(self.catalog.facts.learnable.any()))

    @property
    def feature_space(self) -> FeatureSpace:
        return self.method.feature_space(self.learned, self.catalog)

    def __getstate__(self) -> dict[str, Any]:
        choices = self.new_item_choices  # A pickle doesn't wait for them, as they can be made again.
        return vars(self) | {
            "new_item_choices": choices if choices and choices.is_known else None,
        }

    def position_in(self, store: str) -> int:
        """Return the position up to which the events of the store with this name are in the model."""
        return self.stored[1] if self.stored and self.stored[0] == store else 0

    def narrator(self, wording: Any = None) -> Narrator:
        assert self.shared is not None
        return self.shared.narrators.of(wording)

    def _reasons(self, wording: Any) -> Reasons:
        return Reasons(self.ranker, self.narrator(wording), self.method.scores_by_facts)

    def batches(self, query: Query) -> Iterator[Ranked]:
        """Yield the answer, in pieces of bounded memory."""
        for batch in self.ranker.batches(self.request_of(query)):
            yield self.answer(batch, query.wording)

    def rank(self, query: Query) -> Ranked:
        if (request := self.request_of(query)).size == 1:
            return self.answer(request, query.wording)
        return Ranked.joined([self.answer(batch, query.wording) for batch in self.ranker.batches(request)])

    def request_of(self, query: Query) -> Request:
        request = self.ranker.resolve(query)
        return without(request, self.forgotten) if self.forgotten else request

    def answer(self, request: Request, wording: Any = None) -> Ranked:
        chosen = self.ranker.rank(request)
        return self.ranker.ranked(chosen, self._reasons(wording).columns(chosen) if request.explain else {})

    def one_person(self, query: Query) -> Request:
        is_named = any(
            each is not None for each in (query.user, query.history, query.attributes, query.context)
        )
        if not is_named or not is_single(query.user):
            raise InputError("Name one person, by user= or history=.")
        if (request := self.ranker.resolve(query)).size != 1:
            raise InputError(f"The history has {request.size:,} users. Give the rows of one.")
        return request

    def breakdown(self, chosen: Chosen, wording: Any) -> Breakdown:
        """Return the reasons for one person's list."""
        return self._reasons(wording).breakdown(chosen)

    def explain(self, query: Query, item: Any, versus: Any = None) -> Explanation:
        request = self.one_person(query)
        if item is None:
            raise InputError("Name the item to explain, as item=.")
        items = np.array([self.catalog.number(each) for each in (item, versus) if each is not None], np.int32)
        return self.explanation(request, items, query.wording)

    def explanation(self, request: Request, items: np.ndarray, wording: Any = None) -> Explanation:
        """Explain one item, or its lead over a second."""
        return self._reasons(wording).explanation(request, items)

    def shelves(self, query: Query, shelves: int) -> Ranked:
        if query.pin is not None or query.offset:
            raise InputError(
                "Shelves have no one order, so they take neither pin nor offset. Leave those out."
            )
        request = self.one_person(replace(query, n=_SHELF_DEPTH * shelves * query.n))
        chosen = self.ranker.rank(request)
        lists, columns = shelved(self.breakdown(chosen, query.wording), chosen.lists, shelves, query.n)
        each_shelf = request.take(np.zeros(len(lists.lengths), np.int64))
        return self.ranker.ranked(Chosen(each_shelf, lists), columns)

    @cached_property
    def _item_scorer(self) -> ByLikeness | AsInEarlierFiles:
        if (evidence := self.evidence()).company is None:
            return AsInEarlierFiles.of(self.catalog, self.scorer, self.feature_space, evidence)
        assert self.shared is not None
        return ByLikeness(self.shared.likeness)

    def similar(self, item: Any, query: Query, rules: Rules | None = None) -> Ranked:
        """`rules` are those of the query, from a caller who keeps them."""
        number = self.catalog.number(item)
        request = self.ranker.request_about(
            query, rules or self.ranker.rules_about_items(query), np.array([number])
        )
        narrator = self.narrator(query.wording) if query.explain else None
        return list_about(self.ranker, request, self._item_scorer.similar(request.histories), narrator)

    def together(self, query: Query, rules: Rules | None = None) -> Ranked:
        """List what goes with the basket in `query.history`."""
        numbers = np.unique(self.catalog.known(query.history, "the basket"))
        numbers = numbers[(numbers >= 0) & ~np.isin(numbers, self.catalog.fees)]
        request = self.ranker.request_about(query, rules or self.ranker.rules_about_items(query), numbers)
        narrator = self.narrator(query.wording) if query.explain else None
        return list_about(self.ranker, request, self._item_scorer.together(request.histories), narrator)
