"""A Boolean table in numbers, as the algorithms take it."""

from typing import Any

import numpy as np
from scipy import sparse

from whyrec import _core
from whyrec.caching import cached_property
from whyrec.fca.matrices import pattern_of
from whyrec.resources import check_memory


class Incidence:
    """`matrix` is Boolean, with sorted indices and no stored zeros, and nobody changes it."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self.shape: tuple[int, int] = matrix.shape
        self.stabilities: dict[bytes, float] = {}  # It keeps those that were asked for, by intent.

    @cached_property
    def core(self) -> _core.Context:
        return _core.Context(pattern_of(self.matrix), self.shape[1])

    @cached_property
    def bitsets(self) -> _core.Context:
        """The core, for work that makes bitsets of the whole table."""
        self.check_bitsets(copies=4)
        return self.core

    def extent(self, attributes: np.ndarray) -> np.ndarray:
        return self.core.extent(attributes)

    def intent(self, objects: np.ndarray) -> np.ndarray:
        return self.core.intent(objects)

    def check_bitsets(self, copies: int) -> None:
        objects, attributes = self.shape
        check_memory(
            copies * (objects + 64) * (attributes + 64) / 8,
            f"Working with the concepts of {objects:,} objects and {attributes:,} attributes",
            "Leave out rare objects or attributes. GreConD needs far less.",
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrix,)
