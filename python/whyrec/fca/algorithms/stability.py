"""How little a concept depends on single objects.

Kuznetsov, "On stability of a formal concept" (2007). The bounds are those of Buzmakov, Kuznetsov and Napoli,
"Scalable estimates of concept stability" (2014).
"""

import numpy as np

from whyrec.errors import InputError
from whyrec.fca.algorithms import close_by_one
from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import from_lists, pattern_of
from whyrec.progress import progress

MAX_EXACT = 100_000  # The work grows with the square of the concepts below one.


def exact(table: Incidence, intent: np.ndarray) -> float:
    if intent.tobytes() not in table.stabilities:
        subcontext = Incidence(table.matrix[table.extent(intent)])
        if close_by_one.count(subcontext, (0, 0), MAX_EXACT + 1) > MAX_EXACT:
            raise InputError(
                f"Over {MAX_EXACT:,} concepts lie below this one, too many for its exact stability. "
                "Take its stability_bounds."
            )
        below = [each for each, _ in close_by_one.intents(subcontext, (0, 0))]
        with progress("Measuring stability", len(below)) as advance:
            shares = subcontext.bitsets.stabilities(pattern_of(from_lists(below, table.shape[1])), advance)
        table.stabilities.update(zip((each.tobytes() for each in below), shares, strict=True))
    return table.stabilities[intent.tobytes()]


def bounds(table: Incidence, intent: np.ndarray, support: int) -> tuple[float, float]:
    risks = [2.0 ** (lower - support) for lower in table.bitsets.lower_neighbors(intent)[1]]
    return max(1.0 - sum(risks), 0.0), 1.0 - max(risks, default=0)
