"""Counting and listing concepts.

Kuznetsov, "A fast algorithm for computing all intersections of objects in a finite semi-lattice" (1993), with
the inherited failures of Outrata and Vychodil, "Fast algorithm for computing fixpoints of Galois connections
induced by object-attribute relational data" (2012).
"""

from collections.abc import Iterator

import numpy as np

from whyrec.fca.algorithms.batches import in_batches
from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import lists_of
from whyrec.fca.settings import UNBOUNDED
from whyrec.progress import progress
from whyrec.resources import thread_count


def count(
    table: Incidence, min_size: tuple[int, int], limit: int = UNBOUNDED, threads: int | None = None
) -> int:
    """Return the number of concepts, or `limit` if that is less."""
    threads = thread_count(threads)
    table.check_bitsets(copies=1 + threads)
    with progress("Counting concepts") as advance:
        return table.core.count_concepts(min_size, limit, threads, advance)


def intents(table: Incidence, min_size: tuple[int, int]) -> Iterator[tuple[np.ndarray, int]]:
    """Yield each concept's intent and support, lazily."""
    walk = table.bitsets.concepts(min_size)

    def take(count: int) -> list[tuple[np.ndarray, int]]:
        found, supports = walk.take(count)
        return list(zip(lists_of(found), supports, strict=True))

    yield from in_batches(take)
