"""The concepts directly above or below one, as in Lindig, "Fast concept analysis" (2000)."""

import numpy as np

from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import lists_of


def upper(table: Incidence, intent: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Return the intent and the support of each concept directly above."""
    intents, supports = table.bitsets.upper_neighbors(intent)
    return list(zip(lists_of(intents), supports, strict=True))


def lower(table: Incidence, intent: np.ndarray) -> list[tuple[np.ndarray, int]]:
    added, supports = table.bitsets.lower_neighbors(intent)
    return list(zip((np.union1d(intent, more) for more in lists_of(added)), supports, strict=True))
