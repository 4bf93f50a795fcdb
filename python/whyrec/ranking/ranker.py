"""A scorer's scores, with all that a request lays over them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.people import People
from whyrec.kernels import Lists
from whyrec.progress import track
from whyrec.ranking.audience import Audience
from whyrec.ranking.query import Query
from whyrec.ranking.steering import DEPTH, Steering
from whyrec.ranking.variety import chosen
from whyrec.scoring.blend import Blend
from whyrec.scoring.scorer import GroupParts, Parts

_CELLS = 2**22  # of scores held at a time
_MOST_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class Ranker:
    blend: Blend
    catalog: Catalog
    known: People | None = None
    min_rating: float | None = None
    likeness: Callable[[], sparse.csr_array] | None = (
        None  # unit vectors, by which two items are much the same
    )

    def counted(self, histories: Histories) -> Histories:
        """What a scorer gets to see: rated items only, and no rating below `min_rating`."""
        return histories.liked(self.min_rating).within(self.catalog.rated)

    def batch(self, query: Query) -> "Batch":
        """Everyone whom the query asks for, with its ids and facts looked up."""
        audience = Audience.asked(self.known, self.catalog, query.user, query.history)
        steering = Steering.asked(self.catalog, query)
        if steering.muted or steering.boosted:
            steering.check(audience.histories, self.catalog, self.blend.weighs_items)
        return Batch(self, query, audience, steering)

    def batches(self, query: Query) -> Iterator["Batch"]:
        """The same, in pieces of bounded memory."""
        whole = self.batch(query)
        if (users := len(whole.personal)) > 1:
            cells = min(query.n, len(self.catalog)) * (
                1 + bool(query.explain) * len(whole.counted.items) // users
            )
            size = max(
                1, min(_MOST_ROWS, _CELLS // (cells if whole.is_plain else max(1024, len(self.catalog))))
            )
        if users <= 1 or users <= size:
            yield whole
            return
        for start in track(range(0, users, size), "Recommending"):
            yield Batch(self, query, whole.audience.between(start, start + size), whole.steering)

    def varied(self, query: Query, steering: Steering, best: Callable[[int], Lists]) -> Lists:
        """Lists within the caps and as diverse as asked, from `best`, which gives the best so many."""
        n = min(query.n, len(self.catalog))
        if not steering.caps and not query.diversity:
            return best(n)
        vectors = self.likeness() if query.diversity and self.likeness else None
        lists = best(depth := max(DEPTH, 4 * n))
        picks: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        while len(rows := set(range(len(lists.lengths))) - picks.keys()):
            ends = lists.offsets()
            for row in rows:
                items, scores = (each[ends[row] : ends[row + 1]] for each in lists[1:])
                places = chosen(items, scores, n, steering.caps, query.diversity, vectors)
                if len(places) == n or len(items) < depth:
                    picks[row] = items[places], scores[places]
            if len(picks) < len(lists.lengths):
                lists = best(depth := 8 * depth)
        if not picks:
            return lists
        items, scores = zip(*(picks[row] for row in range(len(picks))), strict=True)
        return Lists(np.array(list(map(len, items))), np.concatenate(items), np.concatenate(scores))

    def top_of(self, query: Query, own: Histories, scores: np.ndarray) -> Lists:
        """One list of the items with a positive score among these, but for `own`."""
        steering = Steering.asked(self.catalog, query)
        scores = np.pad(
            np.where(scores > 0, scores, -np.inf),
            (0, len(self.catalog) - len(scores)),
            constant_values=-np.inf,
        )
        return self.varied(
            query,
            steering,
            lambda n: kernels.top_n(scores[None], n, None, own.pattern, allowed=steering.allowed),
        )


class Batch:
    def __init__(self, ranker: Ranker, query: Query, audience: Audience, steering: Steering):
        self.ranker, self.query, self.audience, self.steering = ranker, query, audience, steering
        self.counted = steering.applied(ranker.counted(audience.histories))
        self.personal = self.counted.lengths > 0
        # Reasons can't see that a muted item is the user's own, whose count then includes them.
        self.min_people = query.min_people + bool(steering.muted)
        self._native = ranker.blend.is_native(query.seen) and not steering.pushes
        self.is_plain = self._native and not steering.caps and not query.diversity
        self._amounts: np.ndarray | None = None

    @cached_property
    def _pushed(self) -> tuple[np.ndarray, np.ndarray]:
        """Every score, and each user's gap by which facts were steered."""
        ranker = self.ranker
        scores, gaps = ranker.blend.scores(self.counted), np.zeros(len(self.personal))
        scores[~self.personal] = ranker.catalog.popularity
        if self.steering.pushes:
            best = kernels.top_n(
                scores, DEPTH, ranker.blend.threads, self.audience.histories.pattern, self._mode
            )
            ends, scored = best.offsets(), np.append(best.scores, 0)
            # A little more, so that a muted item falls below those that it would tie with.
            gaps = np.abs(scored[ends[:-1]] - scored[ends[1:] - 1]) * (best.lengths > 0) * 1.01 + 1e-9
            self.steering.push(scores, gaps)
        return scores, gaps

    @property
    def _mode(self) -> str:
        return "exclude" if self.query.seen == "exclude" else "include"

    def score(self, row: int, item: int) -> float:
        return float(self._pushed[0][row, item])

    def _best(self, n: int) -> Lists:
        ranker, sieve = self.ranker, (self.audience.histories.pattern, self.query.seen, self.steering.allowed)
        if not self._native:
            return kernels.top_n(self._pushed[0], n, ranker.blend.threads, *sieve)
        explained = self.is_plain and bool(self.query.explain)
        lists, amounts = ranker.blend.rank(self.counted, sieve, ranker.catalog.popularity, n, explained)
        self._amounts = amounts if explained else None
        return lists

    def top(self) -> Lists:
        return self.ranker.varied(self.query, self.steering, self._best)

    def parts(
        self, row: int, history: Histories, items: np.ndarray, amounts: np.ndarray | None = None
    ) -> Parts:
        if self.personal[row]:
            parts = self.ranker.blend.parts(history, items, amounts)
        else:
            parts = Parts.of(
                history, items, GroupParts("popularity", self.ranker.catalog.popularity[None, items])
            )
        if self.steering.pushes:
            parts.groups.extend(self.steering.parts(self._pushed[1][row], items))
        return parts

    def each_list(self, lists: Lists) -> Iterator[tuple[Histories, np.ndarray, Parts]]:
        """For each of the lists that `top` gave: the history, the items, and their parts."""
        start = cell = 0
        for row, length in enumerate(lists.lengths.tolist()):
            history, items = self.counted.between(row, row + 1), lists.indices[start : start + length]
            start, cell, first = start + length, cell + length * len(history.items), cell
            amounts = None if self._amounts is None else self._amounts[first:cell]
            if length:
                yield history, items, self.parts(row, history, items, amounts)
