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
from whyrec.domain.ids import Ids, is_single
from whyrec.domain.people import People
from whyrec.domain.request import Request, Rules
from whyrec.errors import InputError
from whyrec.explain.evidence import Evidence
from whyrec.explain.explanation import Explanation, contrasted, edges, explained, placed
from whyrec.explain.sentences import Account, Narrator
from whyrec.explain.shelves import shelved
from whyrec.explain.wording import Wording, english, read_wording
from whyrec.features.tfidf import Vocabulary
from whyrec.models.fitting import new_items
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.method import Learned, Method
from whyrec.ranking.boosts import boost_parts
from whyrec.ranking.placing import placing
from whyrec.ranking.query import Query
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.ranker import Chosen, Ranker, without
from whyrec.ranking.stock import Stock
from whyrec.scoring.blend import Blend
from whyrec.scoring.linear import Linear, Prior, Weighing
from whyrec.scoring.request_scorer import RequestScorer
from whyrec.scoring.scorer import ItemParts, Parts, Scorer

_SHORT_COLUMNS = ("reason", "reason_items", "reason_facts")
_SHELF_DEPTH = 4  # times the places on all shelves


def _raw_likeness(catalog: Catalog, evidence: Lazy[Evidence]) -> kernels.Raw:
    return kernels.raw(_likeness(catalog, evidence).sorted_indices())


def _likeness(catalog: Catalog, evidence: Lazy[Evidence]) -> sparse.csr_array:
    """By facts and words, or else by what was chosen with each item."""
    if len(vocabulary := Vocabulary.fit(catalog.facts, len(catalog), min_items=2, most_features=0)):
        return vocabulary.vectors(catalog.facts)
    pairs = evidence().together
    vectors = kernels.unit_rows(pairs @ sparse.diags_array((evidence().fans + 1) ** -0.5))
    return sparse.vstack([vectors, sparse.csr_array((len(catalog) - catalog.rated, catalog.rated))], "csr")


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
    # These two are what an event store says now. A model file has neither.
    stock: Stock | None = None
    forgotten: Callable[[Ids], np.ndarray] | None = None  # It marks the users for whom no list is written.
    scorer: Scorer = field(init=False)
    ranker: Ranker = field(init=False)
    _narrators: dict[Wording, Narrator] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        method, catalog, others = self.method, self.catalog, None
        min_rating = method.settings.min_rating
        if self.known and method.needs_histories:
            others = self.known.histories.liked(min_rating).within(catalog.rated)
        scorer = method.build(self.learned, catalog, others)
        added = new_items.shares(self.new_items, catalog, scorer, method.threads) if self.new_items else []
        blend = Blend.of(scorer, *added, threads=method.threads)
        likeness = Lazy[kernels.Raw](partial(_raw_likeness, catalog, self.evidence))
        stock, whole = self.stock or Stock(catalog), RequestScorer(blend, catalog.popularity)
        vars(self).update(
            scorer=scorer, ranker=Ranker(whole, catalog, stock, self.known, min_rating, likeness)
        )

    def stocked(self, stock: Stock) -> "Fitted":
        """With these items available, and these facts for its rules. Nothing is built again."""
        fitted = copy.copy(self)
        vars(fitted).update(stock=stock, ranker=replace(self.ranker, stock=stock), _narrators=self._narrators)
        return fitted

    @property
    def can_add_items(self) -> bool:
        return self.method.uses_facts and bool(self.catalog.facts.learnable.any())

    @property
    def feature_space(self) -> FeatureSpace:
        return self.method.feature_space(self.learned, self.catalog)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_narrators": {}}

    def position_in(self, store: str) -> int:
        """Up to here, the events of the store with this name are in the model."""
        return self.stored[1] if self.stored and self.stored[0] == store else 0

    def narrator(self, wording: Any = None) -> Narrator:
        if not isinstance(wording, Wording):
            wording = english() if wording is None else read_wording(wording)
        if (narrator := self._narrators.get(wording)) is None:
            if len(self._narrators) > 16:
                self._narrators.clear()
            narrator = self._narrators[wording] = Narrator(self.catalog, self.evidence(), wording)
        return narrator

    def batches(self, query: Query) -> Iterator[Ranked]:
        """The answer, in pieces of bounded memory."""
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
        return self.ranker.ranked(chosen, self._reasons(chosen, wording) if request.explain else {})

    def _reasons(self, chosen: Chosen, wording: Any) -> dict[str, list[Any]]:
        narrator, request = self.narrator(wording), chosen.request
        is_short = request.explain == "short"
        reasons: dict[str, list[Any]] = {name: [] for name in (_SHORT_COLUMNS if is_short else ["reason"])}
        for listed in self.ranker.each_list(chosen):
            for name, values in Account(narrator, *listed, request.min_people).columns(is_short).items():
                reasons[name] += values
        return reasons

    def one_person(self, query: Query) -> Request:
        if (query.user is None and query.history is None) or not is_single(query.user):
            raise InputError("Name one person, by user= or history=.")
        if (request := self.ranker.resolve(query)).size != 1:
            raise InputError(f"The history has {request.size:,} users. Give the rows of one.")
        return request

    def account(self, chosen: Chosen, wording: Any) -> Account:
        """The reasons for one person's list."""
        history, parts = self.ranker.parts(chosen, 0, items := chosen.lists.indices)
        return Account(self.narrator(wording), history, items, parts, chosen.request.min_people)

    def explain(self, query: Query, item: Any, versus: Any = None) -> Explanation:
        request = self.one_person(query)
        if item is None:
            raise InputError("Name the item to explain, as item=.")
        items = np.array([self.catalog.number(each) for each in (item, versus) if each is not None], np.int32)
        return self.explanation(request, items, query.wording)

    def explanation(self, request: Request, items: np.ndarray, wording: Any = None) -> Explanation:
        """Of one item, or of its lead over a second."""
        source, gaps = self.ranker.scored(request)
        scores = source.scores[0, items]
        account = self.account(
            Chosen(request, kernels.Lists(np.array([len(items)]), items, scores), gaps), wording
        )
        shorts = account.shorts(again=1)
        one, *other = (explained(account, at, scores.item(at), shorts[at].text) for at in range(len(items)))
        if other:
            favoring = Account(
                account.narrator, account.history, items, edges(account.parts), request.min_people
            )
            one = contrasted(one, other[0], favoring)
        return placed(one, placing(self.ranker, request, source, items.item(0)))

    def shelves(self, query: Query, shelves: int) -> Ranked:
        if query.pin is not None or query.offset:
            raise InputError(
                "Shelves have no one order, so they take neither pin nor offset. Leave those out."
            )
        request = self.one_person(replace(query, n=_SHELF_DEPTH * shelves * query.n))
        chosen = self.ranker.rank(request)
        lists, columns = shelved(self.account(chosen, query.wording), chosen.lists, shelves, query.n)
        each_shelf = request.take(np.zeros(len(lists.lengths), np.int64))
        return self.ranker.ranked(Chosen(each_shelf, lists), columns)

    def personal_scorer(self) -> Scorer:
        """Without what is the same for everyone, or is about an item itself."""
        if not isinstance(self.scorer, Blend):
            return self.scorer
        linear = [share for share in self.scorer.components if isinstance(share.scorer, Linear)]
        return Blend(linear, self.scorer.ends, self.method.threads) if linear else Prior(self.catalog.counts)

    def about(self, request: Request, wording: Any, scores: np.ndarray, amounts: Any = None) -> Ranked:
        """The list for a few items that are nobody's history: those with a positive score."""
        chosen, own = self.ranker.rank_about(request, scores), request.histories
        if not request.explain:
            return self.ranker.ranked(chosen, {}, personal=False)
        items = chosen.lists.indices
        each = (
            amounts(items)
            if amounts
            else np.pad(scores, (0, own.width - len(scores)))[None, items].astype(float)
        )
        boosts = [] if chosen.gaps is None else boost_parts(request.rules, chosen.gaps[0], items)
        parts = Parts.of(own, items, ItemParts("item", each), *boosts)
        about = "basket" if amounts else "item"
        account = Account(self.narrator(wording), own, items, parts, request.min_people, about)
        return self.ranker.ranked(chosen, account.columns(request.explain == "short"), personal=False)

    def similar(self, item: Any, query: Query, rules: Rules | None = None) -> Ranked:
        """`rules` are those of the query, from a caller who keeps them."""
        number = self.catalog.number(item)
        request = self.ranker.request_about(
            query, rules or self.ranker.rules_about_items(query), np.array([number])
        )
        if (scores := self.feature_space.cosines(number)) is None:
            scores = self.personal_scorer().scores(request.histories.within(self.catalog.rated))[0]
        return self.about(request, query.wording, scores)

    def together(self, query: Query, rules: Rules | None = None) -> Ranked:
        """What goes with the basket in `query.history`."""
        numbers = np.unique(self.catalog.known(query.history, "the basket"))
        numbers = numbers[(numbers >= 0) & ~np.isin(numbers, self.catalog.fees)]
        request = self.ranker.request_about(query, rules or self.ranker.rules_about_items(query), numbers)
        rated, scorer = request.histories.within(self.catalog.rated), self._in_baskets

        def amounts(items: np.ndarray) -> np.ndarray:
            # Added items, which come last, count for nothing.
            found = scorer.parts(rated, np.minimum(items, scorer.width - 1)).amounts * (items < scorer.width)
            return np.pad(found, ((0, len(numbers) - len(rated.items)), (0, 0)))

        return self.about(request, query.wording, scorer.scores(rated)[0], amounts)

    @cached_property
    def _in_baskets(self) -> Scorer:
        weights = self.evidence().association if self.catalog.calendar else None
        return self.personal_scorer() if weights is None else Linear(weights, Weighing())
