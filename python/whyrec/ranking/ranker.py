"""The way from a `Query` to lists: resolve it, find candidates, and choose among them by the rules."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.domain.people import People
from whyrec.domain.request import Request, Rules, UserBatch
from whyrec.domain.traits import Attributes
from whyrec.errors import InputError, warn
from whyrec.kernels import Lists, Raw, Sieve
from whyrec.progress import track
from whyrec.ranking import boosts, filters, selection, traits
from whyrec.ranking.candidates import Candidates, Scored, Source, Unscored
from whyrec.ranking.query import Query
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.rules import beside, rules_of
from whyrec.ranking.seen import sieve_of
from whyrec.ranking.stock import Stock
from whyrec.ranking.users import anonymous, resolve_users
from whyrec.scoring.request_scorer import RequestScorer
from whyrec.scoring.scorer import Parts

_CELLS = 2**22  # of scores held at a time
_MOST_ROWS = 2**14
_DEEPER = 8  # times the candidates, for a list that the rules left short


class Chosen(NamedTuple):
    """The lists of a request, with what it takes to find the parts of their scores."""

    request: Request
    lists: Lists
    gaps: np.ndarray | None = None  # Each person's unit of boosts.
    amounts: np.ndarray | None = None  # As in `Candidates`.


@dataclass(frozen=True, eq=False)
class Ranker:
    scorer: RequestScorer
    catalog: Catalog  # This is what the scores and reasons rest on,
    stock: Stock  # and this is what the rules go by.
    known: People | None = None
    min_rating: float | None = None
    likeness: Callable[[], Raw] | None = None  # It gives the unit vectors by which diversity compares items.
    attributes: Attributes | None = None

    # From a query to a request.

    def resolve(self, query: Query) -> Request:
        if not filters.is_by_person(query.allow):
            return self.request(query, self.rules(query), self._users(query))
        named, pairs = filters.candidate_pairs(query.allow)
        user = named.values if query.user is None and query.history is None else query.user
        users = resolve_users(self.known, self.catalog, user, query.history)
        candidates = filters.own_candidates(self.catalog, named, pairs, users)
        return self.request(query, self.rules(query), users)._replace(candidates=candidates)

    def _users(self, query: Query) -> UserBatch:
        """Attributes or context alone stand for someone new, and a table of them for its people."""
        given = query.context if query.attributes is None else query.attributes
        if given is None or query.user is not None or query.history is not None:
            return resolve_users(self.known, self.catalog, query.user, query.history)
        if traits.is_for_all(given):
            return anonymous(Histories.empty(1, len(self.catalog)))
        nobody = People(Ids([]), Histories.empty(0, len(self.catalog)))
        return resolve_users(self.known or nobody, self.catalog, traits.people_in(given), None)

    def rules(self, query: Query) -> Rules:
        """They hold for as long as the stock does, so a caller with many requests may keep them."""
        return rules_of(self.stock, query, len(self.catalog.facts))

    def request(self, query: Query, rules: Rules, users: UserBatch) -> Request:
        """Of the query, this reads only what the rules and the users don't stand for."""
        histories = self.counted(users.histories)
        if rules.muted or rules.favored:
            histories = self._steered(histories, rules, users.histories)
        if rules.pins:
            rules = rules.at(time.time())
        # Reasons can't see that a muted item is the user's own, whose count then includes them.
        min_people = query.min_people + bool(rules.muted)
        width = self.scorer.blend.width
        n, offset = min(query.n, width), min(query.offset, width)
        request = Request(users, histories, rules, n, offset, query.seen, query.explain, min_people)
        if self.attributes or users.attributes or query.attributes is not None or query.context is not None:
            return self._with_traits(request, query)
        return request

    def _with_traits(self, request: Request, query: Query) -> Request:
        users, scorer = request.users, self.scorer
        held = traits.known_attributes(self.attributes, users)
        return request._replace(
            attributes=traits.with_given(held, scorer.by_attributes, users, query.attributes, "attributes"),
            context=traits.with_given(None, scorer.by_context, users, query.context, "context"),
        )

    def rules_about_items(self, query: Query) -> Rules:
        """No customer is asking here, so every boost is the shop's."""
        if filters.is_by_person(query.allow):
            raise InputError("This list is for nobody in particular, so give allow as a list of items.")
        rules = rules_of(self.stock, query, citable=0)
        if rules.favored:
            item = self.catalog.items.keys[rules.favored[0]]
            raise InputError(
                f"To promote an item here, give it a strength, as in {{{item!r}: 0.5}}, or pin it."
            )
        return rules

    def request_about(self, query: Query, rules: Rules, items: np.ndarray) -> Request:
        """For a list about a product or a basket. The items must rise."""
        own = Histories(np.array([0, len(items)]), items.astype(np.int32), len(self.catalog))
        request = self.request(query, beside(rules, self.stock, items), anonymous(own))
        return request._replace(histories=own)

    def counted(self, histories: Histories) -> Histories:
        """What a scorer gets to see: rated items only, nothing hidden, and no rating below `min_rating`."""
        if histories.ledger is not None:
            histories = histories.without_hidden(self.catalog.semantics)
        return histories.liked(self.min_rating).within(self.catalog.rated)

    def _steered(self, histories: Histories, rules: Rules, whole: Histories) -> Histories:
        if rules.favored and not self.scorer.blend.weighs_items:
            raise InputError("This model can't weigh one item of a history more. Boost a fact, or fit Auto.")
        if len(absent := np.setdiff1d(rules.muted + rules.favored, whole.items)):
            warn(
                f"Muting or boosting {self.catalog.title(absent[0])!r} changes nothing: it is not in the history. "
                "To keep an item out of a list, use deny. To promote one, give it a strength."
            )
        if rules.muted:
            histories = histories.where(~np.isin(histories.items, rules.muted))
        return (
            replace(histories, boosted=np.isin(histories.items, rules.favored))
            if rules.favored
            else histories
        )

    def batches(self, request: Request) -> Iterator[Request]:
        """The same request, in pieces of bounded memory."""
        if request.size <= 1 or request.size <= (size := self._batch_size(request)):
            yield request
            return
        for start in track(range(0, request.size, size), "Recommending"):
            yield request.between(start, start + size)

    def _batch_size(self, request: Request) -> int:
        cells = max(1024, len(self.catalog))
        if self._is_native(request) and not request.rules.selects:
            per_item = 1 + bool(request.explain) * len(request.histories.items) // request.size
            cells = (request.n + request.offset) * per_item
        return max(1, min(_MOST_ROWS, _CELLS // cells))

    # From a request to lists.

    def _is_native(self, request: Request) -> bool:
        return request.rules.lift is None and self.scorer.can_rank(request)

    def rank(self, request: Request) -> Chosen:
        if self._is_native(request):
            return self.choose(request, Unscored(self.scorer, request, sieve_of(self.catalog, request)))
        return self.choose(request, *self.scored(request))

    def scored(self, request: Request) -> tuple[Scored, np.ndarray | None]:
        """Every score, boosts included; and each person's unit of boosts."""
        scores = self.scorer.scores(request)
        source = Scored(scores, sieve_of(self.catalog, request), self.scorer.blend.threads)
        mode = "exclude" if request.seen == "exclude" else "include"
        return source, _boost(source, request.rules, (request.users.histories.pattern, mode, None))

    def rank_about(self, request: Request, scores: np.ndarray) -> Chosen:
        """One list by these scores, without the request's own items. Only a pin lists what has no positive score."""
        scores = np.pad(scores.astype(np.float64), (0, len(self.catalog) - len(scores)))
        own, worthy = request.histories.pattern, scores > 0
        source = Scored(scores[None], (own, "exclude", request.rules.allowed), None, worthy)
        return self.choose(request, source, _boost(source, request.rules, (own, "exclude", worthy)))

    def choose(self, request: Request, source: Source, gaps: np.ndarray | None = None) -> Chosen:
        rules, end = request.rules, request.n + request.offset
        explained = bool(request.explain) and not request.offset
        if not rules.selects:
            lists, amounts = source.best(end, explained)
            return Chosen(
                request, lists.page(request.offset, end) if request.offset else lists, gaps, amounts
            )
        depth = selection.depth_for(rules, request.n, request.offset)
        candidates = source.best(depth, explained and depth == end)
        # A list that is full with room for every pin has all that belongs before its end.
        lists = self._selected(source, candidates, depth, rules, end + len(rules.pins))
        is_unchanged = np.array_equal(lists.indices, candidates.lists.indices)
        return Chosen(
            request, lists.page(request.offset, end), gaps, candidates.amounts if is_unchanged else None
        )

    def _selected(self, source: Source, candidates: Candidates, depth: int, rules: Rules, n: int) -> Lists:
        pinned = source.among([pin.item for pin in rules.pins]) if rules.pins else None
        likeness = self.likeness() if rules.diversity and self.likeness else None
        lists = selection.selected(candidates.lists, pinned, rules, likeness, n, self.scorer.blend.threads)
        if not len(rows := selection.unfinished(candidates.lists, depth, lists, n)):
            return lists
        source, depth = source.take(rows), depth * _DEEPER
        return lists.replacing(rows, self._selected(source, source.best(depth), depth, rules, n))

    # From lists to the parts of their scores, and to an answer.

    def parts(
        self, chosen: Chosen, row: int, items: np.ndarray, amounts: np.ndarray | None = None
    ) -> tuple[Histories, Parts]:
        """One person's history, and all that adds up to their scores for these items."""
        history, parts = self.scorer.parts(chosen.request, row, items, amounts)
        if chosen.gaps is not None:
            parts.groups.extend(boosts.boost_parts(chosen.request.rules, chosen.gaps[row], items))
        return history, parts

    def each_list(self, chosen: Chosen) -> Iterator[tuple[Histories, np.ndarray, Parts]]:
        """For each list that has items: the history, the items, and their parts."""
        lists, start, cell = chosen.lists, 0, 0
        sizes = zip(lists.lengths.tolist(), chosen.request.histories.lengths.tolist(), strict=True)
        for row, (length, sources) in enumerate(sizes):
            items = lists.indices[start : start + length]
            amounts = None if chosen.amounts is None else chosen.amounts[cell : cell + length * sources]
            start, cell = start + length, cell + length * sources
            if length:
                history, parts = self.parts(chosen, row, items, amounts)
                yield history, items, parts

    def ranked(self, chosen: Chosen, reasons: dict[str, list], personal: bool = True) -> Ranked:
        """Without `personal`, the list is about items and has no user."""
        request, lists = chosen.request, chosen.lists
        promoted = boosts.promoted(request.rules, lists.indices) if request.rules.promotes else None
        who: tuple[Ids | None, np.ndarray | None, np.ndarray | None] = (None, None, None)
        if personal:
            who = request.users.ids, request.users.numbers, self.scorer.is_personal(request)
        return Ranked(lists, self.stock.catalog, *who, reasons, request.offset, promoted)


def _boost(source: Scored, rules: Rules, yardstick: Sieve) -> np.ndarray | None:
    """Add the boosts to the scores. Their unit comes from what `yardstick` passes, so no filter changes it."""
    if rules.lift is None:
        return None
    gaps = boosts.gaps_of(kernels.top_n(source.scores, boosts.DEPTH, source.threads, *yardstick))
    np.add(source.scores, gaps[:, None] * rules.lift, out=source.scores)
    return gaps


def without(request: Request, forgotten: Callable[[Ids], np.ndarray]) -> Request:
    """For all but the users that this function marks."""
    users = request.users
    gone = forgotten(Ids(users.ids.values.take(users.numbers)))
    return request.take(np.flatnonzero(~gone)) if gone.any() else request
