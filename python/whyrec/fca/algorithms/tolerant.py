"""Factors that may cover blanks, as many as shorten the table's description.

They are refitted as in Belohlavek and Trnecka, "A new algorithm for Boolean matrix factorization which admits
overcovering" (2018). The length is after Miettinen and Vreeken, "MDL4BMF" (2014).
"""

from dataclasses import replace

from whyrec.fca.algorithms.cover import Cover, Goal, cover_of
from whyrec.fca.incidence import Incidence
from whyrec.progress import progress


def tolerant(table: Incidence, goal: Goal, seconds: float, threads: int) -> tuple[Cover, int, float]:
    """Return the factors, the blanks that they cover, and the length in bits."""
    table.check_bitsets(copies=12)
    with progress("Fitting factors") as advance:
        found, overcovered, bits, timed_out = table.core.tolerant(goal, seconds, threads, advance)
    return replace(cover_of(table, found), timed_out=timed_out), overcovered, bits
