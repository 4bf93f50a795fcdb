"""Rows that a context doesn't have, over its attributes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.errors import InputError, counted
from whyrec.fca.context import Context
from whyrec.fca.graded import GradedContext
from whyrec.fca.matrices import BLANKS, CROSSES, as_frame, is_table
from whyrec.fca.names import Names
from whyrec.fca.scaling import ScaledContext


def crosses(rows: Any, context: Context) -> sparse.csr_array:
    known = context.relation.attributes
    if isinstance(rows, str | list | tuple | set | frozenset):
        rows = _as_rows(rows)
        if any(map(_lists_names, rows)):
            return _from_names(rows, known)
    if is_table(rows):
        rows = _context_of(rows, context)
    if isinstance(rows, Context):
        return _by_name(rows.matrix, rows.attributes, known)
    return _by_position(Context(rows).matrix, known)


def _as_rows(given: Any) -> list[Any]:
    """One name, or one row, is a list of rows too."""
    if isinstance(given, str):
        return [[given]]
    return list(given) if all(map(_is_row, given)) else [given]


def _lists_names(row: Any) -> bool:
    return isinstance(row, set | frozenset) or not all(map(_is_mark, row))


def _from_names(rows: list[Any], known: Names) -> sparse.csr_array:
    pairs = [(at, name) for at, row in enumerate(rows) for name in row]
    columns, names = pd.factorize(pd.Series([name for _, name in pairs], dtype=object))
    cells = np.ones(len(pairs), dtype=bool), ([at for at, _ in pairs], columns)
    return _by_name(sparse.csr_array(cells, shape=(len(rows), len(names))), names, known)


def _context_of(table: Any, context: Context) -> Context:
    """Columns that aren't attributes of a scaled context are taken for the raw ones, and are scaled alike."""
    frame = as_frame(table)
    if isinstance(context, ScaledContext) and set(frame) - set(context.attributes):
        return context.scale(table)
    # New rows need no names, so a frame's index may repeat.
    return Context(frame.reset_index(drop=True))


def grades(rows: Any, context: GradedContext) -> sparse.csr_array:
    """Return the rows' places on the context's scale. A row may be a dict of attributes and grades."""
    if isinstance(rows, dict) and not any(map(_is_row, rows.values())):
        rows = [rows]
    if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
        rows = pd.DataFrame(rows)
    named = is_table(rows)
    new = GradedContext(as_frame(rows).reset_index(drop=True) if named else rows, context.grades)
    levels, known = new.table.levels, context.names[1]
    return _by_name(levels, new.attributes, known) if named else _by_position(levels, known)


def _is_row(row: object) -> bool:
    return isinstance(row, Iterable) and not isinstance(row, str | bytes)


def _is_mark(cell: object) -> bool:
    return pd.isna(cell) is True or (text := str(cell).strip().casefold()) in CROSSES or text in BLANKS


def _by_name(matrix: sparse.csr_array, names: Iterable[Any], known: Names) -> sparse.csr_array:
    cells = matrix.tocoo()
    columns = known.places(names)[cells.col]
    kept = columns >= 0
    shape = matrix.shape[0], len(known.index)
    return sparse.csr_array((cells.data[kept], (cells.row[kept], columns[kept])), shape=shape)


def _by_position(matrix: sparse.csr_array, known: Names) -> sparse.csr_array:
    if matrix.shape[1] != len(known.index):
        raise InputError(
            f"The rows have {counted(matrix.shape[1], 'column')}. Give one for each of the "
            f"{counted(len(known.index), 'attribute')}, a frame that names them, or each row's names as a set."
        )
    return matrix
