"""The rules between neighboring concepts: Luxenburger, "Implications partielles dans un contexte" (1991)."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from whyrec.fca.algorithms import close_by_one
from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import from_lists, lists_of, pattern_of

# A rule is its premise, its conclusion, and the numbers of objects that have both and that have the premise.
Numbered = tuple[np.ndarray, np.ndarray, int, int]


def unpacked(rules: tuple) -> list[Numbered]:
    premises, conclusions, supports, premise_supports = rules
    return list(zip(lists_of(premises), lists_of(conclusions), supports, premise_supports, strict=True))


def rules(table: Incidence, min_support: int, min_confidence: float) -> Iterator[Numbered]:
    concepts = close_by_one.intents(table, (min_support + 1, 0))
    while min_confidence < 1 and (intents := [intent for intent, _ in islice(concepts, 1024)]):
        premises = pattern_of(from_lists(intents, table.shape[1]))
        yield from unpacked(table.bitsets.rules(premises, min_support, min_confidence))
