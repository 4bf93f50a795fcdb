"""The search for the Boolean rank: reduction and local search in the core, then an exact set cover.

The essential cells are those of Belohlavek and Trnecka, "From-below approximations in Boolean matrix
factorization" (2015). The forced concepts follow Ene and others, "Fast exact and heuristic methods for role
minimization problems" (2008).
"""

import math
import threading
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import _core
from whyrec.fca.algorithms import close_by_one
from whyrec.fca.algorithms.cover import Cover, Goal, cover_of
from whyrec.fca.algorithms.grecond import grecond
from whyrec.fca.incidence import Incidence
from whyrec.fca.matrices import from_lists, from_pattern, pattern_of
from whyrec.fca.settings import UNBOUNDED
from whyrec.progress import progress

# These bound the set cover that is tried, and the nodes of branch and bound that it gets.
_MAX_CONCEPTS = 20_000
_MAX_ENTRIES = 50_000
_MAX_NODES = 200


def fewest(table: Incidence, goal: Goal, seconds: float, threads: int) -> Cover:
    """Return the smallest cover found, cut down to the goal; or GreConD's, where that serves the goal better."""
    deadline = time.monotonic() + seconds
    core = table.bitsets
    everything = Goal(table.matrix.nnz, UNBOUNDED, (1, 1))
    greedy = grecond(table, everything, threads)
    intents, bound, timed_out = _smallest_cover(table, greedy, deadline, threads)
    covers = [cover_of(table, core.select(pattern_of(intents), goal, threads))]
    if goal != everything:
        greedy = grecond(table, goal, threads)
        pool = sparse.vstack([intents, greedy.intents], format="csr")
        covers += [cover_of(table, core.select(pattern_of(pool), goal, threads)), greedy]
    best = min(covers, key=lambda cover: (-min(cover.gains.sum(), goal.cells), len(cover.gains)))
    optimal = best.gains.sum() == everything.cells and len(best.gains) <= bound
    return replace(best, optimal=bool(optimal), timed_out=timed_out)


def _smallest_cover(
    table: Incidence, known: Cover, deadline: float, threads: int
) -> tuple[sparse.csr_array, int, bool]:
    """Return the intents of an exact cover, a lower bound on the rank, and whether time ran out."""
    with progress("Searching for fewer factors", _core.FEWEST_WORK) as advance:
        *patterns, bound, timed_out = table.bitsets.fewest(
            pattern_of(known.intents), deadline - time.monotonic(), threads, advance
        )
    forced, cells, rest = (from_pattern(pattern, table.shape[1]) for pattern in patterns)
    if rest.shape[0] > bound and not timed_out and (problem := _set_cover(table, cells, threads)):
        intents, covers = problem
        with progress("Solving a set cover"):
            result = _solve(covers, max(deadline - time.monotonic(), 0))
        if result.x is not None and (chosen := result.x > 0.5).sum() < rest.shape[0]:
            rest = intents[chosen]
        if result.mip_dual_bound is not None and math.isfinite(result.mip_dual_bound):
            bound = max(bound, math.ceil(result.mip_dual_bound - 1e-4))
        timed_out = not result.success and time.monotonic() >= deadline
    return sparse.vstack([forced, rest], format="csr"), forced.shape[0] + bound, timed_out


def _set_cover(
    table: Incidence, cells: sparse.csr_array, threads: int
) -> tuple[sparse.csr_array, sparse.csr_array] | None:
    """Return every concept that could help, and the cells (rows) that each (column) covers; None if too many."""
    objects, attributes = (np.unique(side) for side in cells.nonzero())
    subcontext = Incidence(table.matrix[objects][:, attributes].sorted_indices())
    cells = cells[objects][:, attributes]
    if (
        cells.nnz > _MAX_ENTRIES
        or close_by_one.count(subcontext, (1, 1), _MAX_CONCEPTS + 1, threads) > _MAX_CONCEPTS
    ):
        return None
    (starts, members), _ = subcontext.bitsets.concepts((1, 1)).take(_MAX_CONCEPTS)
    covered, entries = [], 0
    numbers = sparse.csr_array((np.arange(cells.nnz), cells.indices, cells.indptr), shape=cells.shape)
    for intent in np.split(members, starts[1:-1].astype(int)):
        rows = numbers[subcontext.extent(intent)]
        covered.append(rows.data[np.isin(rows.indices, intent)])
        if (entries := entries + len(covered[-1])) > _MAX_ENTRIES:
            return None
    return from_pattern((starts, attributes[members]), table.shape[1]), from_lists(covered, cells.nnz).T


def _solve(covers: sparse.csr_array, seconds: float) -> Any:
    from scipy.optimize import Bounds, LinearConstraint, milp

    ones = np.ones(covers.shape[1])
    options = {"node_limit": _MAX_NODES, "time_limit": seconds, "mip_rel_gap": 0}
    constraints = LinearConstraint(covers.astype(float), lb=1)
    result: Future = Future()

    def solve() -> None:
        try:
            result.set_result(
                milp(ones, integrality=ones, bounds=Bounds(0, 1), constraints=constraints, options=options)
            )
        except Exception as error:
            result.set_exception(error)

    # The solver doesn't look for Ctrl-C, but a thread that waits for it does.
    threading.Thread(target=solve, daemon=True).start()
    return result.result()
