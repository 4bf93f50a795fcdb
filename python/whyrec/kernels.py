"""NumPy and SciPy arrays into the Rust core, and back."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from whyrec import _core
from whyrec.progress import progress
from whyrec.resources import thread_count

Matrix: TypeAlias = np.ndarray | sparse.csr_array
# It has int64 offsets, and int32 indices that rise within a row.
Pattern: TypeAlias = tuple[np.ndarray, np.ndarray]
# The core takes a sparse matrix in this form.
Raw: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray, int]
# It has each row's own items, whether its list must "exclude", may "include" or has "only" those, and the allowed
# items.
Sieve: TypeAlias = tuple[Pattern, str, np.ndarray | None]

_LANES = 16
_SHORT = 5e6  # Below this many multiply-adds, starting threads takes longer than they save.


class Lists(NamedTuple):
    """One list per row, best first, end to end."""

    lengths: np.ndarray
    indices: np.ndarray
    scores: np.ndarray

    @classmethod
    def joined(cls, pieces: "list[Lists]") -> "Lists":
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def offsets(self) -> np.ndarray:
        return np.concatenate([[0], self.lengths.cumsum()])

    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def ranks(self) -> np.ndarray:
        return np.arange(1, len(self.indices) + 1) - np.repeat(self.offsets()[:-1], self.lengths)

    def page(self, start: int, stop: int) -> "Lists":
        """Cut each list down to the places from `start` up to `stop`."""
        if not start and self.lengths.max(initial=0) <= stop:
            return self
        ranks = self.ranks()
        kept = (ranks > start) & (ranks <= stop)
        return Lists(self.lengths.clip(start, stop) - start, self.indices[kept], self.scores[kept])

    def replacing(self, rows: np.ndarray, others: "Lists") -> "Lists":
        """Put these other lists in the place of some rows."""
        if len(rows) == len(self.lengths):
            return others
        lengths = self.lengths.copy()
        lengths[rows] = others.lengths
        kept = ~np.isin(self.rows(), rows)
        order = np.argsort(np.concatenate([self.rows()[kept], rows[others.rows()]]), kind="stable")
        indices, scores = (
            np.concatenate([own[kept], new])[order] for own, new in zip(self[1:], others[1:], strict=True)
        )
        return Lists(lengths, indices, scores)

    def matrix(self, columns: int) -> sparse.csr_array:
        # Two counting sorts are quicker than sorting each row.
        return self.transposed(columns).T.tocsr()

    def transposed(self, columns: int) -> sparse.csr_array:
        return csr(self.scores, self.indices, self.offsets(), columns).T.tocsr()


def csr(values: np.ndarray, indices: np.ndarray, offsets: np.ndarray, columns: int) -> sparse.csr_array:
    # SciPy would widen the indices to the type of the offsets.
    offsets = offsets.astype(np.int32 if len(indices) < 2**31 else np.int64, copy=False)
    cells = values.astype(np.float32, copy=False), indices.astype(np.int32, copy=False), offsets
    return sparse.csr_array(cells, shape=(len(offsets) - 1, columns))


def raw(matrix: sparse.csr_array) -> Raw:
    return (
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.ascontiguousarray(matrix.indices, np.int32),
        np.ascontiguousarray(matrix.data, np.float32),
        matrix.shape[1],
    )


def threads_for(threads: int | None, work: float) -> int:
    return thread_count(threads) if work > _SHORT else 0


def padded_width(columns: int) -> int:
    return max(1, -(-columns // _LANES)) * _LANES


def zero_vectors(rows: int, columns: int) -> np.ndarray:
    """Make rows of zeros that are padded to whole cache lines, and aligned to them."""
    size = rows * padded_width(columns)
    memory = np.zeros(size + _LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(rows, padded_width(columns))


def padded(vectors: Matrix) -> np.ndarray:
    out = zero_vectors(*vectors.shape)
    if isinstance(vectors, np.ndarray):
        out[:, : vectors.shape[1]] = vectors
    else:
        cells = vectors.tocoo()
        out[cells.row, cells.col] = cells.data
    return out


def reciprocal(values: np.ndarray) -> np.ndarray:
    """Return 1 / values, and 0 for 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def row_norms(vectors: Matrix) -> np.ndarray:
    if isinstance(vectors, np.ndarray):
        return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return np.sqrt(row_sums(vectors.data.astype(np.float64) ** 2, vectors.indptr))


def row_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    rows = len(offsets) - 1
    return np.bincount(np.repeat(np.arange(rows), np.diff(offsets)), values, rows).astype(np.float64)


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr(values, matrix.indices, matrix.indptr, matrix.shape[1])


def unit_rows(vectors: Matrix) -> Any:
    """Scale each row to unit length. Dense rows stay dense, and sparse ones sparse."""
    scales = reciprocal(row_norms(vectors))
    if isinstance(vectors, np.ndarray):
        return np.multiply(
            vectors, scales.astype(np.float32)[:, None], out=np.empty_like(vectors, np.float32)
        )
    return scale_rows(vectors, scales)


def product(
    left: sparse.csr_array, right: Matrix, threads: int | None, out: np.ndarray | None = None
) -> np.ndarray:
    """Add `left @ right` to `out`, in double precision. A row has the same bits alone and in a batch."""
    out = np.zeros((left.shape[0], right.shape[1])) if out is None else out
    work = left.nnz * right.size / max(1, right.shape[0])
    operand = right if isinstance(right, np.ndarray) else raw(right)
    _core.add_product(raw(left), operand, out, threads_for(threads, work))
    return out


def dots(left: np.ndarray, right: np.ndarray, threads: int | None) -> np.ndarray:
    """Compute `left @ right.T` for padded vectors."""
    flat = _core.dots(left, right, threads_for(threads, len(left) * right.size / _LANES))
    return flat.reshape(len(left), len(right))


def cells(matrix: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Look up `matrix[rows, columns]` for index arrays that broadcast."""
    if isinstance(matrix, np.ndarray):
        return matrix[rows, columns].astype(np.float64)
    rows, columns = np.broadcast_arrays(rows, columns)
    found = _core.cells(raw(matrix), rows.astype(np.int64).ravel(), columns.astype(np.int64).ravel())
    return found.reshape(rows.shape)


def pattern(matrix: sparse.csr_array) -> Pattern:
    return raw(matrix)[:2]


def top_n(
    scores: np.ndarray,
    n: int,
    threads: int | None,
    seen: Pattern | None = None,
    mode: str = "exclude",
    allowed: np.ndarray | None = None,
) -> Lists:
    """Find the best of each row. `mode` tells what becomes of the row's `seen` columns."""
    scores = np.ascontiguousarray(scores, np.float64)
    sieve = seen or (np.zeros(len(scores) + 1, np.int64), np.zeros(0, np.int32)), mode, allowed
    return Lists(*_core.top_n(scores, sieve, n, threads_for(threads, scores.size * 4)))


def nearest_dense(queries: np.ndarray, first: int, vectors: np.ndarray, k: int, threads: int | None) -> Lists:
    """Find neighbors by dot product. The queries are items `first` and up, and none is its own neighbor."""
    with progress("Finding neighbors", len(queries)) as advance:
        return Lists(*_core.nearest_dense(queries, first, vectors, k, thread_count(threads), advance))


def nearest_sparse(
    left: sparse.csr_array,
    right: sparse.csr_array,
    k: int,
    threads: int | None,
    *,
    first: int = 0,
    norms: tuple[np.ndarray, np.ndarray] | None = None,
    shrinkage: float = 0,
) -> Lists:
    """Find the largest cells in each row of `left @ right / (norms[0][:, None] * norms[1] + shrinkage)`."""
    rows, columns = norms or (np.ones(left.shape[0]), np.ones(right.shape[1]))
    scaling = rows.astype(np.float32), columns.astype(np.float32), shrinkage
    with progress("Finding neighbors", left.shape[0]) as advance:
        count = thread_count(threads)
        return Lists(*_core.nearest_sparse(raw(left), first, raw(right), scaling, k, count, advance))
