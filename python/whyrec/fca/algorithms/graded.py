"""Concepts and factors of a table of grades.

The factors are those of Belohlavek and Vychodil, "Factor analysis of incidence data via novel decomposition of
matrices" (2009). The concepts are those of a Boolean table, by Belohlavek, "Reduction and a simple proof of
characterization of fuzzy concept lattices" (2001).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import _core
from whyrec.caching import cached_property
from whyrec.fca.algorithms import close_by_one
from whyrec.fca.algorithms.cover import Cover, Goal
from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import from_pattern, pattern_of
from whyrec.progress import progress
from whyrec.resources import check_memory

LOGICS = ("lukasiewicz", "goedel")
_CURE = "Leave out rare objects or attributes."


class GradedTable:
    """`levels` holds whole grades from 1 to `top`, with sorted indices, and nobody changes it."""

    def __init__(self, levels: sparse.csr_array, top: int, logic: str) -> None:
        self.levels, self.top, self.logic = levels, top, logic

    @cached_property
    def _kernel(self) -> _core.GradedContext:
        return _core.GradedContext(
            _packed(self.levels), self.levels.shape[1], self.top, self.logic == "goedel"
        )

    @cached_property
    def _boolean(self) -> Incidence:
        """Row (i, a) has column (j, b) where a and b together are no more than cell (i, j)."""
        (height, width), top = self.levels.shape, self.top
        check_memory(32 * height * width * top**2, "Working with these graded concepts", _CURE)
        a, b = np.ogrid[1 : top + 1, 1 : top + 1]
        crosses = self._both(a, b)[None, :, None, :] <= self.levels.toarray()[:, None, :, None]
        return Incidence(sparse.csr_array(crosses.reshape(height * top, width * top)))

    def _both(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.minimum(a, b) if self.logic == "goedel" else a + b - self.top

    def _scaled(self, min_size: tuple[int, int]) -> tuple[int, int]:
        return min(min_size[0], 2**32) * self.top, min(min_size[1], 2**32) * self.top

    def count(self, min_size: tuple[int, int], limit: int, threads: int | None = None) -> int:
        return close_by_one.count(self._boolean, self._scaled(min_size), limit, threads)

    def concepts(self, min_size: tuple[int, int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each concept's grade for every object, and for every attribute."""
        (height, width), table = self.levels.shape, self._boolean
        for intent, _ in close_by_one.intents(table, self._scaled(min_size)):
            extent = table.extent(intent)
            yield (
                np.bincount(extent // self.top, minlength=height),
                np.bincount(intent // self.top, minlength=width),
            )

    def extents(self, intents: sparse.csr_array) -> sparse.csr_array:
        """Tell how far each row has each of these intents."""
        threads = 0 if self.levels.shape[0] < 100 else 1
        return _unpacked(self._kernel.extents(_packed(intents), threads), self.levels.shape[0]).T.tocsr()

    def gains(self, extents: sparse.csr_array, intents: sparse.csr_array) -> np.ndarray:
        """Count the cells that each factor is the first to cover. Both matrices have a row for each factor."""
        levels = self.levels
        numbers = sparse.csr_array((np.arange(levels.nnz), levels.indices, levels.indptr), shape=levels.shape)
        is_open, gains = np.ones(levels.nnz, dtype=bool), np.zeros(extents.shape[0], dtype=np.int64)
        for at in range(len(gains)):
            extent, intent = extents[at : at + 1], intents[at : at + 1].toarray()[0]
            cells = numbers[extent.indices].tocoo()
            reached = (
                self._both(extent.data[cells.row].astype(int), intent[cells.col]) == levels.data[cells.data]
            )
            gains[at] = is_open[cells.data[reached]].sum()
            is_open[cells.data[reached]] = False
        return gains

    def grecond(self, goal: Goal, threads: int) -> Cover:
        height, width = self.levels.shape
        check_memory(
            1.25 * height * width + 40 * self.levels.nnz, "A graded factorization of this table", _CURE
        )
        with progress("Factorizing", goal.cells) as advance:
            extents, intents, gains = self._kernel.grecond((goal.cells, goal.factors), threads, advance)
        return Cover(_unpacked(extents, height), _unpacked(intents, width), gains.astype(np.int64))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.levels, self.top, self.logic)


def _packed(levels: sparse.csr_array) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    return pattern_of(levels), levels.data.astype(np.uint8)


def _unpacked(sets: tuple, width: int) -> sparse.csr_array:
    matrix = from_pattern(sets[0], width)
    matrix.data = sets[1]
    return matrix
