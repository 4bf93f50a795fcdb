"""All that a fitted model holds, and the way of a request through it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.caching import Lazy, cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.ids import is_single
from whyrec.domain.people import People
from whyrec.errors import InputError
from whyrec.explain.evidence import Evidence
from whyrec.explain.explanation import Explanation, contrasted, edges, explained
from whyrec.explain.sentences import Account, Narrator
from whyrec.explain.shelves import shelved
from whyrec.explain.wording import Wording, english, read_wording
from whyrec.features.tfidf import Vocabulary
from whyrec.models.fitting import new_items
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.method import Learned, Method
from whyrec.ranking.query import Query, Ranked
from whyrec.ranking.ranker import Batch, Ranker
from whyrec.scoring.blend import Blend
from whyrec.scoring.linear import Linear, Prior, Weighing
from whyrec.scoring.scorer import ItemParts, Parts, Scorer

_SHELF_DEPTH = 4  # times the places on all shelves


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
        likeness = Lazy(partial(_likeness, catalog, self.evidence))
        vars(self).update(scorer=scorer, ranker=Ranker(blend, catalog, self.known, min_rating, likeness))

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
        narrator = self.narrator(query.wording) if query.explain else None
        for batch in self.ranker.batches(query):
            lists, reasons = batch.top(), _no_reasons(query)
            for listed in batch.each_list(lists) if narrator else ():
                assert narrator is not None
                for name, values in (
                    Account(narrator, *listed, batch.min_people).columns(len(reasons) > 1).items()
                ):
                    reasons[name] += values
            yield Ranked(
                lists, self.catalog, batch.audience.users, batch.audience.numbers, batch.personal, reasons
            )

    def rank(self, query: Query) -> Ranked:
        first, *more = self.batches(query)
        if not more:
            return first
        pieces = [first, *more]
        lists = kernels.Lists(*map(np.concatenate, zip(*(each.lists for each in pieces), strict=True)))
        people = map(np.concatenate, zip(*((each.numbers, each.personal) for each in pieces), strict=True))
        reasons = {name: [value for each in pieces for value in each.reasons[name]] for name in first.reasons}
        return Ranked(lists, self.catalog, first.users, next(people), next(people), reasons)

    def one_person(self, query: Query) -> Batch:
        if (query.user is None and query.history is None) or not is_single(query.user):
            raise InputError("Name one person, by user= or history=.")
        if (count := len((batch := self.ranker.batch(query)).personal)) != 1:
            raise InputError(f"The history has {count:,} users. Give the rows of one.")
        return batch

    def account(self, batch: Batch, items: np.ndarray) -> Account:
        parts, query = batch.parts(0, batch.counted, items), batch.query
        return Account(self.narrator(query.wording), batch.counted, items, parts, batch.min_people)

    def explain(self, query: Query, item: Any, versus: Any = None) -> Explanation:
        batch = self.one_person(query)
        if item is None:
            raise InputError("Name the item to explain, as item=.")
        items = np.array([self.catalog.number(each) for each in (item, versus) if each is not None], np.int32)
        account = self.account(batch, items)
        shorts = account.shorts(again=1)
        one, *other = (
            explained(account, at, batch.score(0, each), shorts[at].text) for at, each in enumerate(items)
        )
        if not other:
            return one
        return contrasted(
            one,
            other[0],
            Account(account.narrator, batch.counted, items, edges(account.parts), batch.min_people),
        )

    def shelves(self, query: Query, shelves: int) -> Ranked:
        batch = self.one_person(replace(query, n=_SHELF_DEPTH * shelves * query.n))
        lists, columns = shelved(self.account(batch, (lists := batch.top()).indices), lists, shelves, query.n)
        each = np.zeros(len(lists.lengths), np.int64)
        return Ranked(
            lists,
            self.catalog,
            batch.audience.users,
            batch.audience.numbers[each],
            batch.personal[each],
            columns,
        )

    def personal_scorer(self) -> Scorer:
        """Without what is the same for everyone, or is about an item itself."""
        if not isinstance(self.scorer, Blend):
            return self.scorer
        linear = [share for share in self.scorer.shares if isinstance(share.scorer, Linear)]
        return Blend(linear, self.scorer.ends, self.method.threads) if linear else Prior(self.catalog.counts)

    def about(self, query: Query, items: Histories, scores: np.ndarray, amounts: Any = None) -> Ranked:
        """The list for a few items that are nobody's history: those with a positive score."""
        lists = self.ranker.top_of(query, items, scores)
        if not query.explain:
            return Ranked(lists, self.catalog)
        each = amounts(lists.indices) if amounts else np.tile(lists.scores, (len(items.items), 1))
        parts = Parts.of(items, lists.indices, ItemParts("item", each))
        about = "basket" if amounts else "item"
        account = Account(self.narrator(query.wording), items, lists.indices, parts, query.min_people, about)
        return Ranked(lists, self.catalog, reasons=account.columns(query.explain == "short"))

    def similar(self, item: Any, query: Query) -> Ranked:
        number = self.catalog.number(item)
        own = Histories(np.array([0, 1]), np.array([number], np.int32), len(self.catalog))
        if (scores := self.feature_space.cosines(number)) is None:
            scores = self.personal_scorer().scores(own.within(self.catalog.rated))[0]
        return self.about(query, own, scores)

    def together(self, query: Query) -> Ranked:
        """What goes with the basket in `query.history`."""
        numbers = np.unique(self.catalog.known(query.history, "the basket"))
        numbers = numbers[(numbers >= 0) & ~np.isin(numbers, self.catalog.fees)].astype(np.int32)
        basket = Histories(np.array([0, len(numbers)]), numbers, len(self.catalog))
        rated, scorer = basket.within(self.catalog.rated), self._in_baskets

        def amounts(items: np.ndarray) -> np.ndarray:
            # Added items, which come last, count for nothing.
            return np.pad(scorer.parts(rated, items).amounts, ((0, len(numbers) - len(rated.items)), (0, 0)))

        return self.about(query, basket, scorer.scores(rated)[0], amounts)

    @cached_property
    def _in_baskets(self) -> Scorer:
        weights = self.evidence().association if self.catalog.calendar else None
        return self.personal_scorer() if weights is None else Linear(weights, Weighing())


def _no_reasons(query: Query) -> dict[str, list[Any]]:
    if query.explain == "short":
        return {"reason": [], "reason_items": [], "reason_facts": []}
    return {"reason": []} if query.explain else {}
