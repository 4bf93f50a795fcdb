"""Sets of items, one for each person. A cell is a row's number times the number of items, plus an item."""

import numpy as np

from whyrec.kernels import Pattern

NO_CELLS = np.zeros(0, np.int64)


def cells(pattern: Pattern, width: int) -> np.ndarray:
    offsets, items = pattern
    return np.repeat(np.arange(len(offsets) - 1) * width, np.diff(offsets)) + items


def of_cells(found: np.ndarray, rows: int, width: int) -> Pattern:
    found = np.unique(found)
    return found.searchsorted(np.arange(rows + 1) * width).astype(np.int64), (found % width).astype(np.int32)
