"""A table's own grades, such as stars or quarters, and their places on an evenly spaced scale."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.errors import InputError, check_number, spelled
from whyrec.fca.display import some

MAX_STEPS = 100
_CLOSE = 1e-7  # A value within this share of the top grade from a grade is that grade.

Where = Callable[[int, int], str]  # It names a row and a column in a message.


def numbers_of(table: Any, where: Where) -> sparse.csr_array:
    """Copy the table's numbers, with sorted indices and no stored zeros. An empty cell is 0."""
    is_numeric = isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind in "biu"
    if not is_numeric and not sparse.issparse(table):
        if not isinstance(table, pd.DataFrame) and np.asarray(table, dtype=object).ndim != 2:
            raise InputError(
                "A graded context takes a table or a matrix, with rows of one length. For a file use read_context."
            )
        cells = pd.DataFrame(table)
        table = cells.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        for row, column in np.argwhere(np.isnan(table) & cells.notna().to_numpy(dtype=bool)).tolist():
            if text := str(cells.iat[row, column]).strip():
                raise InputError(
                    f"{where(row, column)}: {text[:80]!r} is no grade. Give numbers, with the objects' names in "
                    f"the index or a file's first column, or scale the table (fca.scale, {spelled(scales='auto')})."
                )
        table = np.where(np.isnan(table), 0, table)
    matrix = sparse.csr_array(table, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def scale_for(values: np.ndarray, grades: Any) -> np.ndarray:
    """Return the grades from 0 up. By default they are the fewest even steps that hold most of the values."""
    distinct, counts = np.unique(values[np.isfinite(values) & (values > 0)], return_counts=True)
    top = distinct.max(initial=1)
    if isinstance(grades, Integral):
        steps = check_number("grades", grades, 1, MAX_STEPS)
        return np.linspace(0, 1 if (distinct < 1).any() and top == 1 else steps, steps + 1)
    if grades is None:
        scales = [np.linspace(0, top, steps + 1) for steps in range(1, MAX_STEPS + 1)]
        return max(scales, key=lambda scale: counts[_places(distinct, scale) > 0].sum()).round(12)
    try:
        scale = np.array([0, *(grade for grade in grades if grade != 0)], dtype=float)
    except (TypeError, ValueError):
        scale = np.zeros(0)
    if not 1 < len(scale) <= MAX_STEPS + 1 or not (np.diff(scale) > 0).all() or np.isinf(scale[-1]):
        raise InputError(
            f"grades is {grades!r}. Give up to {MAX_STEPS} rising numbers above 0, or how many there are."
        )
    return scale


def _nearest(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.searchsorted((scale[1:] + scale[:-1]) / 2, values)


def _places(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return each value's place on the scale, or 0 for one that is not on it."""
    nearest = _nearest(values, scale)
    return np.where(np.abs(scale[nearest] - values) <= _CLOSE * scale[-1], nearest, 0)


def places_of(matrix: sparse.csr_array, scale: np.ndarray) -> sparse.csr_array:
    """Return the place of each cell's nearest grade."""
    places = _nearest(matrix.data, scale).astype(np.uint8)
    return sparse.csr_array((places, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)


def levels_of(matrix: sparse.csr_array, scale: np.ndarray, where: Where) -> sparse.csr_array:
    """Return each cell's place on the scale."""
    places = _places(matrix.data, scale)
    if not places.all():
        at = int(places.argmin())
        row = int(np.searchsorted(matrix.indptr, at, side="right")) - 1
        raise InputError(
            f"{where(row, int(matrix.indices[at]))}: the grade {matrix.data[at]:g} is not on the scale "
            f"{some([f'{grade:g}' for grade in scale], 11)}. Correct or round it, list the scale with "
            f"{spelled(grades=...)}, or cut the columns into ranges (fca.scale, {spelled(scales='auto')})."
        )
    return places_of(matrix, scale)


def values_of(levels: sparse.csr_array, scale: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(
        (scale[levels.data], levels.indices, levels.indptr), shape=levels.shape, copy=True
    )
