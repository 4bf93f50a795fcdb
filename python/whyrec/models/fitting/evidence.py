"""Gathers the evidence for reasons, and what goes together in a basket. Every model has the same."""

from functools import partial

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.explain.evidence import Evidence
from whyrec.models.fitting import ridge
from whyrec.models.fitting.training import Training
from whyrec.resources import one_blas_thread

_HALF_LIFE = 2  # of a basket's weight, in usual gaps between one person's baskets
_LARGE_BASKET = 20  # items, from which a basket's pairs count less and less


def _counting(catalog: Catalog, histories: Histories) -> np.ndarray:
    """Which entries are likes or, in a log, have an event of its main kind."""
    likes = histories.likes(catalog.like_from)
    if catalog.calendar is None or (events := histories.events) is None:
        return likes
    return likes & (np.bincount(events.entries, events.kinds == catalog.calendar.kind, len(likes)) > 0)


def _fans(catalog: Catalog, histories: Histories) -> np.ndarray:
    return histories.item_sums(_counting(catalog, histories))


def _people(catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, np.ndarray]:
    return histories.where(_counting(catalog, histories)).matrix(), np.arange(len(histories))


def _baskets(catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, np.ndarray]:
    events = histories.events
    assert catalog.calendar is not None and events is not None
    baskets, main = histories.baskets, events.kinds == catalog.calendar.kind
    cells = np.ones(main.sum(), np.float32), (baskets.of_events[main], histories.items[events.entries[main]])
    return sparse.csr_array(cells, (len(baskets.owners), histories.width)), baskets.owners


def _sizes(catalog: Catalog, histories: Histories) -> np.ndarray:
    """The lines in baskets of several items, and all lines."""
    sizes = np.diff(_baskets(catalog, histories)[0].indptr)
    return np.array([sizes[sizes > 1].sum(), sizes.sum()])


def _weighted(catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, sparse.csr_array]:
    calendar = catalog.calendar
    assert calendar is not None
    baskets = _baskets(catalog, histories)[0]
    ages = 0 if calendar.now is None else np.maximum(calendar.now - histories.baskets.times, 0) / calendar.gap
    weights = (0.05 + np.exp2(-ages / _HALF_LIFE)) / (1 + np.diff(baskets.indptr) / _LARGE_BASKET)
    return kernels.scale_rows(baskets, weights), baskets


@one_blas_thread()
def _association(data: Training, catalog: Catalog, threads: int | None) -> sparse.csr_array:
    """Each item's regression on the others of its baskets, in which an item that is everywhere explains nothing."""
    gram, items = data.product(partial(_weighted, catalog), guests=True), catalog.rated
    ridges = np.full(items, 10 + 2 * gram[0].multiply(gram[1].T).sum() / items)
    if items > ridge.WHOLE:
        weights = ridge.solve_in_blocks(gram, None, ridges, ridge.blocks(gram, threads), threads)
    else:
        weights = ridge.solve(ridge.dense_product(gram, threads), None, ridges, threads)[0]
    return ridge.pruned(weights, catalog.popularity[:items], threads)


def count_evidence(data: Training, threads: int | None) -> Evidence:
    catalog = data.catalog
    shared, lines = data.total(partial(_sizes, catalog), guests=True) if catalog.calendar else (0, 1)
    by_basket = shared > 0.3 * lines
    pairs = data.pairs(partial(_baskets if by_basket else _people, catalog), by_basket, threads)
    association = _association(data, catalog, threads) if by_basket else None
    return Evidence(data.lift(unified=True), data.total(partial(_fans, catalog)), *pairs, association)
