"""Scores of chosen pairs of a person and an item, and the people who score highest for one item."""

import numpy as np

from whyrec import kernels
from whyrec.domain.request import Filter, Request
from whyrec.ranking import patterns
from whyrec.ranking.candidates import Scored, Source, Unscored
from whyrec.ranking.ranker import Ranker


def pair_scores(ranker: Ranker, request: Request, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Score each pair. `rows` are people of the request. No filter applies, so that every pair has a score."""
    width, asked = len(ranker.catalog), rows.astype(np.int64) * len(ranker.catalog) + items
    candidates = patterns.of_cells(asked, request.size, width)
    longest = int(np.diff(candidates[0]).max(initial=1))
    scores = []
    for batch in ranker.batches(request._replace(candidates=candidates, n=longest, seen="include")):
        assert batch.candidates is not None
        lists = _source(ranker, batch, (batch.candidates, "only", None)).best(longest).lists
        scores.append(lists.scores[np.lexsort((lists.indices, lists.rows()))])
    return np.concatenate(scores)[patterns.cells(candidates, width).searchsorted(asked)]


def _source(ranker: Ranker, request: Request, sieve: kernels.Sieve) -> Source:
    if ranker.scorer.can_rank(request):
        return Unscored(ranker.scorer, request, sieve)
    return Scored(ranker.scorer.scores(request), sieve, ranker.scorer.blend.threads)


def audience_of(ranker: Ranker, request: Request, item: int, n: int) -> Request:
    """Narrow the request to this item, and to the `n` people with the highest scores for it.

    It leaves out those of whom nothing is known, and those who have seen or hidden the item.
    """
    only_it = request.rules._replace(filters=(), allowed=None, caps=())
    only_it = only_it.filtered(Filter("allow", np.arange(len(ranker.catalog)) == item))
    request = request._replace(rules=only_it, n=1)
    scores = []
    for batch in ranker.batches(request._replace(explain=False)):
        lists, own = ranker.rank(batch).lists, np.zeros(batch.size)
        own[lists.rows()] = lists.scores
        scores.append(np.where(ranker.scorer.is_personal(batch) & (lists.lengths > 0), own, -np.inf))
    return request.take(kernels.top_n(np.concatenate(scores)[None], n, None).indices.astype(np.int64))
