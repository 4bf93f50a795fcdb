"""Whatever says which object has which attribute, as one kind of sparse matrix."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.errors import InputError

CROSSES = frozenset({"x", "1", "1.0", "1,0", "true", "yes", "y", "\u00d7", "\u2713", "\u2714"})
BLANKS = frozenset({"", ".", "0", "0.0", "0,0", "false", "no", "n", "-"})


def is_table(source: object) -> bool:
    return isinstance(source, pd.DataFrame | dict) or hasattr(source, "to_pandas")


def as_frame(table: Any) -> pd.DataFrame:
    """Return a pandas frame from a pandas, Polars or Arrow table, or from a dict of columns."""
    try:
        return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"Can't make a table of this {type(table).__name__}: {error}.") from error


def incidence_of(source: Any) -> sparse.csr_array:
    """Return a Boolean copy, with sorted indices and no stored zeros."""
    if isinstance(source, pd.DataFrame):
        columns = [np.flatnonzero(_crosses(source.iloc[:, at])) for at in range(source.shape[1])]
        return from_lists(columns, len(source)).T.tocsr()
    if not sparse.issparse(source):
        try:
            source = np.asarray(source)
        except ValueError as error:
            raise InputError(
                "The rows of a context differ in length. Give each a cell for every attribute."
            ) from error
    if source.ndim != 2:
        raise InputError(
            "A context takes a table or a matrix, with a row for each object. "
            "For a file use read_context, and for (object, attribute) pairs Context.from_pairs."
        )
    if source.dtype.kind not in "biuf":
        return incidence_of(pd.DataFrame(source.toarray() if sparse.issparse(source) else source))
    matrix = sparse.csr_array(source.astype(np.float32) if source.dtype == np.float16 else source, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if (wrong := matrix.data != 1).any():
        at = int(wrong.argmax())
        row = int(np.searchsorted(matrix.indptr, at, side="right")) - 1
        raise _not_boolean(row, int(matrix.indices[at]), matrix.data[at].item())
    return matrix.astype(bool)


def _crosses(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "b":
        return column.to_numpy()
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise _not_boolean(column.index[0], column.name, column.iloc[0]) from error
    marks = [str(value).strip().casefold() for value in values]
    for code, mark in enumerate(marks):
        if mark not in CROSSES and mark not in BLANKS:
            raise _not_boolean(column.index[(codes == code).argmax()], column.name, values[code])
    return np.array([*(mark in CROSSES for mark in marks), False])[codes]


def _not_boolean(row: object, column: object, value: object) -> InputError:
    return InputError(
        f"Row {row}, column {column} holds {str(value)[:80]!r}, but a context's cells are 0 or 1. "
        "Compare numbers with a threshold (table > 3), put the objects' names in the index, "
        "or use Context.from_pairs for a list of pairs."
    )


def pattern_of(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix as the core takes it."""
    return matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uint32)


def from_pattern(pattern: tuple[np.ndarray, np.ndarray], width: int) -> sparse.csr_array:
    starts, members = pattern
    kind = np.int32 if max(len(members), width) < 2**31 else np.int64
    pieces = (np.ones(len(members), dtype=bool), members.astype(kind), starts.astype(kind))
    return sparse.csr_array(pieces, shape=(len(starts) - 1, width))


def from_lists(rows: list[np.ndarray], width: int) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, rows)])
    return from_pattern((starts, np.concatenate([np.empty(0, dtype=int), *rows])), width)


def lists_of(pattern: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
    starts, members = pattern
    return [members[start:end] for start, end in pairwise(starts.tolist())]


def from_cells(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)


def members(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def containing(rows: sparse.csr_array, sets: sparse.csr_array, mostly: bool = False) -> sparse.csr_array:
    """Find the sets that lie within each row, or with `mostly` more than half so. No set may be empty."""
    sizes = np.diff(sets.indptr) // 2 + 1 if mostly else np.diff(sets.indptr)
    by_member = sets.T.tocsr().astype(np.int32)
    step = max(1, 2**22 // max(len(sizes), 1))  # It bounds the overlaps that are held at once.
    blocks = []
    for first in range(0, max(rows.shape[0], 1), step):
        overlaps = rows[first : first + step].astype(np.int32) @ by_member
        overlaps.data = overlaps.data >= sizes[overlaps.indices]
        overlaps.eliminate_zeros()
        blocks.append(overlaps.sorted_indices())
    return sparse.csr_array(sparse.vstack(blocks, format="csr"))
