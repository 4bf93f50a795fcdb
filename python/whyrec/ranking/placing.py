"""Why not: where one item stands in one person's list, or what keeps it out."""

from typing import NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.request import Request, Rules
from whyrec.kernels import Raw
from whyrec.ranking.candidates import Scored
from whyrec.ranking.ranker import Ranker
from whyrec.ranking.seen import exclusions

_SEEN = {
    "exclude": "seen: the history has it or one of its family",
    "not-owned": "seen: the person owns it or one of its family",
    "only": "seen: it is not in the history",
    "again": "seen: the person doesn't own it",
}


class Placing(NamedTuple):
    rank: int | None = None
    left_out: str | None = None  # It starts with the name of the option or the cause.
    is_pinned: bool = False


def placing(ranker: Ranker, request: Request, source: Scored, item: int) -> Placing:
    """`request` is for one person, and `source` has their scores."""
    if cause := _filtered_by(ranker.catalog, request, item):
        return Placing(left_out=cause)
    rules, scores = request.rules, source.scores[0]
    if np.isnan(scores[item]):
        return Placing(left_out="score: the model's weights give it none")
    pins = [pin.rank for pin in rules.pins if pin.item == item]
    reach = max(int((scores >= scores[item]).sum()), *pins, 1) + len(rules.pins)
    listed = ranker.choose(
        request._replace(n=max(reach, rules.pool), offset=0, explain=False), source
    ).lists.indices
    if len(places := np.flatnonzero(listed == item)):
        return Placing(int(places[0]) + 1, is_pinned=bool(pins))
    return Placing(left_out=_crowded_out_by(rules, listed, item))


def _filtered_by(catalog: Catalog, request: Request, item: int) -> str | None:
    hidden, seen, within = exclusions(catalog, request.users.histories, request.seen)
    if item in hidden:
        return "hidden: the person asked not to see it"
    if item in seen or (within is not None and item not in within):
        return _SEEN[request.seen]
    if request.candidates is not None and item not in request.candidates[1]:
        return "allow"
    return next((each.name for each in request.rules.filters if not each.passing[item]), None)


def _crowded_out_by(rules: Rules, listed: np.ndarray, item: int) -> str:
    for cap in rules.caps:
        taken = np.concatenate([_row(cap.groups, each) for each in listed.tolist()])
        if any(np.count_nonzero(taken == group) >= cap.most for group in _row(cap.groups, item)):
            return cap.name
    assert rules.apart is not None
    met = int(rules.apart.shuns[item] & np.bitwise_or.reduce(rules.apart.has[listed]))
    return f"apart: {rules.apart.names[met.bit_length() - 1]}"


def _row(matrix: Raw, row: int) -> np.ndarray:
    offsets, indices, _, _ = matrix
    return indices[offsets[row] : offsets[row + 1]]
