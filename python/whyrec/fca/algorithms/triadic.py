"""Concepts and factors of triples.

The concepts are listed as in Jäschke and others, "TRIAS: an algorithm for mining iceberg tri-lattices" (2006).
The factors are those of Belohlavek, Glodeanu and Vychodil, "Optimal factorization of three-way binary data
using triadic concepts" (2013).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import _core
from whyrec.caching import cached_property
from whyrec.fca.algorithms.batches import in_batches
from whyrec.fca.matrices import from_pattern, lists_of
from whyrec.progress import progress
from whyrec.resources import check_memory

Sides = tuple[int, int, int]  # The sides are the objects, the attributes and the conditions.


class Triples:
    """`numbers` has a row for each distinct triple, and nobody changes it."""

    def __init__(self, numbers: np.ndarray, shape: Sides) -> None:
        self.numbers, self.shape = numbers, shape

    @cached_property
    def _kernel(self) -> _core.TriadicContext:
        return _core.TriadicContext(np.ascontiguousarray(self.numbers, dtype=np.uint32), self.shape)

    def _check_bitsets(self) -> None:
        pairs = min(len(self.numbers), self.shape[1] * self.shape[2])
        check_memory(
            self.shape[0] * pairs / 4,
            "Listing these triadic concepts",
            "Leave out rare objects or attributes.",
        )

    def count(self, min_size: Sides, limit: int) -> int:
        self._check_bitsets()
        with progress("Counting concepts") as advance:
            return self._kernel.count_concepts(min_size, limit, advance)

    def concepts(self, min_size: Sides) -> Iterator[tuple[np.ndarray, ...]]:
        self._check_bitsets()
        walk = self._kernel.concepts(min_size)
        yield from in_batches(lambda count: list(zip(*map(lists_of, walk.take(count)), strict=True)))

    def factorize(
        self, triples: int, factors: int, min_size: Sides, listed: bool
    ) -> tuple[list[sparse.csr_array], np.ndarray]:
        """Return each side as a matrix with a row for each factor, and the triples that each is the first to cover."""
        with progress("Factorizing", triples) as advance:
            sides, gains = self._kernel.factorize((triples, factors, min_size), listed, advance)
        return list(map(from_pattern, sides, self.shape)), gains.astype(np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.numbers, self.shape)
