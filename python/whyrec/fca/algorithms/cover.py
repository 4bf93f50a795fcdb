"""Factors in the core's numbers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import from_pattern


class Goal(NamedTuple):
    """Factors are added until they cover `cells` or number `factors`."""

    cells: int
    factors: int
    min_size: tuple[int, int]


@dataclass(frozen=True)
class Cover:
    extents: sparse.csr_array  # Both matrices have a row for each factor.
    intents: sparse.csr_array
    gains: np.ndarray  # Each factor is the first to cover this many cells.
    optimal: bool = False
    timed_out: bool = False


def cover_of(table: Incidence, found: tuple) -> Cover:
    extents, intents, gains = found
    objects, attributes = table.shape
    return Cover(from_pattern(extents, objects), from_pattern(intents, attributes), gains.astype(np.int64))
