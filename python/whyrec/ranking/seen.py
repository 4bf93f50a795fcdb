"""What a person's own history keeps out of their list, or keeps it to."""

from typing import NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.events import gathered
from whyrec.domain.histories import Histories
from whyrec.domain.request import Request, Seen
from whyrec.kernels import Sieve
from whyrec.ranking import patterns
from whyrec.ranking.patterns import NO_CELLS

_KEPT_TO_THE_HISTORY = ("only", "again")


class Exclusions(NamedTuple):
    """Cells, as in `patterns`."""

    hidden: np.ndarray
    seen: np.ndarray  # `seen` leaves these out.
    within: np.ndarray | None  # `seen` keeps the list to these, if it does.


def sieve_of(catalog: Catalog, request: Request) -> Sieve:
    """Tell which items each person's list may hold."""
    histories, allowed = request.users.histories, request.rules.allowed
    is_plain = histories.ledger is None and request.candidates is None and catalog.families is None
    if is_plain and request.seen in ("exclude", "include", "only"):
        return histories.pattern, request.seen, allowed
    hidden, seen, within = exclusions(catalog, histories, request.seen)
    shape, out = (len(histories), len(catalog)), np.concatenate([hidden, seen])
    if request.candidates is not None:
        own = patterns.cells(request.candidates, len(catalog))
        within = own if within is None else np.intersect1d(own, within)
    if within is None:
        return patterns.of_cells(out, *shape), "exclude", allowed
    return patterns.of_cells(np.setdiff1d(within, out) if len(out) else within, *shape), "only", allowed


def exclusions(catalog: Catalog, histories: Histories, seen: Seen) -> Exclusions:
    """Someone who has a shirt, or dislikes it, is not offered it in another size."""
    semantics, width = catalog.semantics, len(catalog)
    hidden, own = NO_CELLS, NO_CELLS
    if disliked := histories.hidden(semantics):
        hidden = _with_families(catalog, disliked.rows.astype(np.int64) * width + disliked.items)
    if seen != "include":
        own = patterns.cells(histories.pattern, width)
    if seen in ("again", "not-owned"):
        own = own[histories.owned(semantics)]
    if seen in _KEPT_TO_THE_HISTORY:
        return Exclusions(hidden, NO_CELLS, own)
    return Exclusions(hidden, _with_families(catalog, own), None)


def _with_families(catalog: Catalog, cells: np.ndarray) -> np.ndarray:
    if catalog.families is None:
        return cells
    items = cells % len(catalog)
    starts, members = catalog.family_members
    offsets, which = gathered(starts, catalog.families[items])
    return np.repeat(cells - items, np.diff(offsets)) + members[which]
