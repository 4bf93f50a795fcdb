"""Ridge regressions of each item on the others, with no item predicting itself.

A threaded BLAS rounds differently on each number of threads, and can't be interrupted. So the work is cut
into fixed bands, and our own threads each give one to a BLAS that the caller has set to a single thread.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from whyrec import kernels
from whyrec.errors import InputError
from whyrec.progress import progress, track
from whyrec.resources import thread_count

Product = tuple[sparse.csr_array, sparse.csr_array]
Map = Callable[..., Iterator]

_SINGULAR = "The regression is singular. Raise ridge."
_BAND = 256
_NEIGHBORS = 200  # An item's block is made up from this many of its neighbors.
_TARGETS, _INPUTS = 160, 1024  # A block solves for the first number of items, from the second.
_KEPT = 280  # An item keeps this many weights.
WHOLE = 4096  # Up to this many items, one block of all costs no more than many small ones.


@contextmanager
def _pool(threads: int | None) -> Iterator[Map]:
    pool = ThreadPoolExecutor(thread_count(threads))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _bands(size: int) -> list[slice]:
    return [slice(start, min(size, start + _BAND)) for start in range(0, size, _BAND)]


def _dense(product: Product, each: Map = map, out: np.ndarray | None = None) -> np.ndarray:
    left, right = product
    total = np.zeros((left.shape[0], right.shape[1]), np.float32) if out is None else out

    def add(band: slice) -> None:
        total[band] += kernels.product(left[band], right, threads=1)

    list(each(add, _bands(len(total))))
    return total


def _inverse(gram: np.ndarray, ridges: np.ndarray, each: Map) -> np.ndarray:
    """Invert in place, by the sweep operator on the upper triangle, which ends with minus the inverse."""
    gram[np.diag_indices_from(gram)] += ridges
    bands = _bands(len(gram))

    def update(half: np.ndarray, band: slice) -> None:
        gram[band, band.start :] -= half[:, band].T @ half[:, band.start :]

    for pivot in track(bands, "Solving"):
        panel = np.hstack([gram[: pivot.start, pivot].T, gram[pivot, pivot.start :]])
        try:
            root = np.linalg.inv(np.linalg.cholesky(panel[:, pivot].T.astype(np.float64))).astype(np.float32)
        except np.linalg.LinAlgError:
            raise InputError(_SINGULAR) from None
        half = root @ panel
        list(each(partial(update, half), [band for band in bands if band != pivot]))
        solved = root.T @ half
        solved[:, pivot] = -root.T @ root
        gram[: pivot.start, pivot], gram[pivot, pivot.start :] = (
            solved[:, : pivot.start].T,
            solved[:, pivot.start :],
        )
    for band in bands:
        gram[band, band.start :] *= -1
        gram[band, : band.start] = gram[: band.start, band].T
    return gram


def _weights(inverse: np.ndarray, cross: np.ndarray | None, each: Map) -> np.ndarray:
    """`cross` is XᵀY, which this overwrites, or None if Y is X."""
    diagonal, targets = inverse.diagonal(), len(inverse)
    weights = inverse / -diagonal if cross is None else cross

    def solve(band: slice) -> None:
        free = inverse @ weights[:, band]
        weights[:, band] = free - inverse[:, band] * (free[band].diagonal() / diagonal[band])

    list(each(solve, [] if cross is None else _bands(targets)))
    weights[np.diag_indices(targets)] = 0
    return weights


def _block_weights(
    gram: np.ndarray, cross: np.ndarray | None, ridges: np.ndarray, targets: int
) -> np.ndarray:
    """Solve as `_weights` does. A block needs only its targets' columns of the inverse, which cost a quarter of it.

    SciPy's LAPACK holds the GIL, so only the rest of a block's work is spread over threads.
    """
    gram[np.diag_indices_from(gram)] += ridges
    factor, failed = lapack.spotrf(gram.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise InputError(_SINGULAR)
    inverse = lapack.spotrs(factor, np.eye(len(gram), targets, dtype=np.float32), lower=True)[0]
    if cross is None:
        weights = inverse / -inverse.diagonal()
    else:
        free = lapack.spotrs(factor, cross, lower=True)[0]
        weights = free - inverse * (free.diagonal() / inverse.diagonal())
    weights[np.diag_indices(targets)] = 0
    return weights


def dense_product(product: Product, threads: int | None) -> np.ndarray:
    with _pool(threads) as each:
        return _dense(product, each)


def solve(
    gram: np.ndarray, cross: np.ndarray | None, ridges: np.ndarray, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return all weights, and the inverse. Both products are overwritten."""
    with _pool(threads) as each:
        inverse = _inverse(gram, ridges, each)
        return _weights(inverse, cross, each), inverse


class Block(NamedTuple):
    inputs: np.ndarray
    targets: int  # The first so many of the inputs are the targets.


def _largest(weights: np.ndarray, block: Block, kept: int) -> tuple[np.ndarray, ...]:
    """Return the values, sources and candidates of each target's `kept` weights that are farthest from zero."""
    rows = np.ascontiguousarray(weights.T)
    sizes = np.abs(rows)
    floors = np.partition(sizes, -kept, axis=1)[:, -kept, None] if kept < len(weights) else 0
    targets, sources = ((sizes >= floors) & (sizes > 0)).nonzero()
    return rows[targets, sources], block.inputs[sources], block.inputs[targets]


def blocks(gram: Product, threads: int | None) -> list[Block]:
    """Items with much the same neighbors are solved together, from those neighbors alone (after Steck, 2019)."""
    left, right = gram
    items = left.shape[0]
    norms = np.sqrt(left.multiply(right.T).sum(axis=1) + 1e-3)
    near = kernels.nearest_sparse(left, right, _NEIGHBORS, threads, norms=(norms**0, norms**0.6)).matrix(
        items
    )
    near = kernels.unit_rows(near)
    near_to, waiting = near.T.tocsr(), np.ones(items, bool)
    found: list[Block] = []
    seeds = (item for item in range(items) if waiting[item])
    while True:
        targets: list[int] = []
        # A block takes the first item that is left, and those whose neighbors are most like its own.
        while len(targets) < _TARGETS and (seed := next(seeds, None)) is not None:
            waiting[seed], likeness = False, near[[seed]] @ near_to
            alike = likeness.indices[np.argsort(-likeness.data, kind="stable")]
            targets += [seed, *alike[waiting[alike]][: _TARGETS - len(targets) - 1].tolist()]
            waiting[targets] = False
        if not targets:
            return found
        rows = near[targets]
        others, places = np.unique(rows.indices, return_inverse=True)
        pull = np.bincount(places, rows.data) * ~np.isin(others, targets)
        others = others[
            np.argsort(-pull, kind="stable")[: min(_INPUTS - len(targets), np.count_nonzero(pull))]
        ]
        found.append(Block(np.r_[targets, others].astype(np.int32), len(targets)))


def solve_in_blocks(
    gram: Product, cross: Product | None, ridges: np.ndarray, plan: list[Block], threads: int | None
) -> sparse.csr_array:
    """Return each target's largest weights. The two products have the same left side."""
    left, by_item, cross_by_item = gram[0], gram[1].T.tocsr(), cross and cross[1].T.tocsr()

    def solve_block(block: Block) -> tuple[np.ndarray, ...]:
        inputs, targets = block
        rows = left[inputs]
        own = _dense((rows, by_item[inputs].T.tocsr()))
        wanted = None if cross_by_item is None else _dense((rows, cross_by_item[inputs[:targets]].T.tocsr()))
        return _largest(_block_weights(own, wanted, ridges[inputs], targets), block, _KEPT)

    found = []
    with _pool(threads) as each, progress("Solving blocks", len(plan)) as advance:
        for block in each(solve_block, plan):
            found.append(block)
            advance(len(found))
    values, sources, candidates = map(np.concatenate, zip(*found, strict=True))
    return sparse.csr_array((values, (sources, candidates)), (len(ridges),) * 2)


def pruned(weights: kernels.Matrix, counts: np.ndarray, threads: int | None) -> sparse.csr_array:
    """Keep each source's weights that matter most, which bounds a request's work. A popular candidate's matter more."""
    items, appeal = len(counts), np.sqrt(counts + 1.0)
    if isinstance(weights, np.ndarray):
        bands = [kernels.top_n(np.abs(weights[band]) * appeal, _KEPT, 1) for band in _bands(items)]
        kept = kernels.Lists(*map(np.concatenate, zip(*bands, strict=True))).matrix(items)
    else:
        same, norms = sparse.eye_array(items, format="csr"), (np.ones(items), 1 / appeal)
        kept = kernels.nearest_sparse(same, abs(weights), _KEPT, threads, norms=norms).matrix(items)
    kept.data[:] = kernels.cells(weights, np.repeat(np.arange(items), np.diff(kept.indptr)), kept.indices)
    kept.eliminate_zeros()
    return kept
