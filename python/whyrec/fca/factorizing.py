"""One call for every kind of context and every method."""

import math
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from whyrec.errors import InputError, check_choice, spelled
from whyrec.fca.algorithms.cover import Cover, Goal
from whyrec.fca.algorithms.fewest import fewest
from whyrec.fca.algorithms.grecond import grecond
from whyrec.fca.algorithms.tolerant import tolerant
from whyrec.fca.algorithms.triadic import Sides
from whyrec.fca.context import Context
from whyrec.fca.factorization import (
    Factorization,
    GradedFactorization,
    TolerantFactorization,
    TriadicFactorization,
)
from whyrec.fca.graded import GradedContext
from whyrec.fca.grades import values_of
from whyrec.fca.listing import MAX_LISTED
from whyrec.fca.settings import bound
from whyrec.fca.triadic import TriadicContext, min_sides
from whyrec.resources import thread_count


def factorize(
    context: Context | GradedContext | TriadicContext | Any,
    coverage: float = 1.0,
    *,
    factors: int | None = None,
    method: str = "grecond",
    min_objects: int = 1,
    min_attributes: int = 1,
    min_conditions: int = 1,
    time_limit: float | None = None,
    threads: int | None = None,
) -> Factorization:
    """Cover a context with few factors. Only the method "tolerant" ever covers a blank.

    >>> [factor.intent for factor in factorize([[1, 1, 0], [1, 1, 1], [0, 0, 1]])]
    [(0, 1), (2,)]

    Args:
        context: A `Context` or a table that it takes, a `GradedContext`, or a `TriadicContext`.
        coverage: Stop once this share of the crosses, grades or triples is covered.
        factors: Stop at this many factors, if that comes first.
        method: "grecond" is greedy and quick. For a Boolean context, "fewest" searches for the Boolean rank,
            within a fixed amount of work, and "tolerant" allows for noise and chooses the number of factors.
            For triples, "listed" chooses among all their concepts.
        min_objects: The least extent of a factor.
        min_attributes: The least intent of a factor.
        min_conditions: The fewest conditions of a triadic factor. With any minimum, the coverage may stay
            below what was asked.
        time_limit: Seconds after which "fewest" stops improving on its first cover, or "tolerant" stops.
        threads: By default, every core. The result is the same on any number.
    """
    if not isinstance(coverage, Real) or not 0 <= float(coverage) <= 1:
        raise InputError(f"coverage is {coverage!r}. Give a share from 0 to 1, such as 0.8.")
    if time_limit is not None:
        if method not in ("fewest", "tolerant"):
            raise InputError(
                "time_limit is for the methods 'fewest' and 'tolerant'. Bound the others by coverage or factors."
            )
        if not isinstance(time_limit, Real) or not float(time_limit) > 0:
            raise InputError(f"time_limit is {time_limit!r}. Give a number of seconds above 0.")
    sides, threads = min_sides(min_objects, min_attributes, min_conditions), thread_count(threads)

    def goal(total: int) -> Goal:
        # As a decimal, 0.07 of 100 is 7. As a float it is a little more, and would round up to 8.
        cells = math.ceil(Fraction(float(coverage)).limit_denominator(10**12) * total)
        return Goal(cells, bound("factors", factors), sides[:2])

    if isinstance(context, TriadicContext):
        return _triadic(context, goal(len(context.triples.numbers)), sides, method)
    if min_conditions > 1:
        raise InputError(
            f"{spelled(min_conditions=min_conditions)} is for triples. "
            f"Leave it out, or read them with {spelled(format='triples')}."
        )
    if isinstance(context, GradedContext):
        return _graded(context, goal(context.table.levels.nnz), method, threads)
    context = context if isinstance(context, Context) else Context(context)
    seconds = math.inf if time_limit is None else float(time_limit)
    return _boolean(context, goal(context.relation.incidence.matrix.nnz), method, seconds, threads)


def factorization_of(context: Context | GradedContext, intents: sparse.csr_array) -> Factorization:
    """Return the factors with these intents, which hold ones or places on the scale of grades."""
    table = (GradedContext(context.matrix) if isinstance(context, Context) else context).table
    intents = intents.astype(np.uint8)
    extents = table.extents(intents).T.tocsr()
    gains, total = table.gains(extents, intents), table.levels.nnz
    if isinstance(context, Context):
        return Factorization(
            context, **_fields(Cover(extents.astype(bool), intents.astype(bool), gains), total, "grecond")
        )
    scale = np.array(context.grades)
    cover = Cover(values_of(extents, scale), values_of(intents, scale), gains)
    return GradedFactorization(context, **_fields(cover, total, "grecond"))


def _fields(cover: Cover, total: int, method: str) -> dict[str, Any]:
    return {
        "extents": cover.extents.T.tocsr(),
        "intents": cover.intents,
        "coverage": np.cumsum(cover.gains) / max(total, 1),
        "optimal": cover.optimal or (len(cover.gains) <= 1 and method != "tolerant"),
        "timed_out": cover.timed_out,
        "method": method,
    }


def _boolean(context: Context, goal: Goal, method: str, seconds: float, threads: int) -> Factorization:
    check_choice("method", method, ("grecond", "fewest", "tolerant"))
    table = context.relation.incidence
    crosses = table.matrix.nnz
    if method != "tolerant":
        cover = (
            grecond(table, goal, threads) if method == "grecond" else fewest(table, goal, seconds, threads)
        )
        return Factorization(context, **_fields(cover, crosses, method))
    if goal.cells < crosses:
        raise InputError(
            "The method 'tolerant' chooses its own coverage. Leave that out, or bound it by factors."
        )
    cover, overcovered, bits = tolerant(table, goal, seconds, threads)
    missed = crosses - int(cover.gains.sum())
    return TolerantFactorization(
        context, **_fields(cover, crosses, method), missed=missed, overcovered=overcovered, bits=bits
    )


def _graded(context: GradedContext, goal: Goal, method: str, threads: int) -> Factorization:
    check_choice("For grades, method", method, ("grecond",))
    if max(goal.min_size) > 1:
        raise InputError("Graded factors take no least size. Leave out min_objects and min_attributes.")
    cover, scale = context.table.grecond(goal, threads), np.array(context.grades)
    cover = Cover(values_of(cover.extents, scale), values_of(cover.intents, scale), cover.gains)
    return GradedFactorization(context, **_fields(cover, context.table.levels.nnz, method))


def _triadic(context: TriadicContext, goal: Goal, sides: Sides, method: str) -> Factorization:
    check_choice("For triples, method", method, ("grecond", "listed"))
    triples, listed = context.triples, method == "listed"
    if listed and triples.count(sides, MAX_LISTED + 1) > MAX_LISTED:
        raise InputError(
            f"There are over {MAX_LISTED:,} concepts, too many for the method 'listed'. "
            f"Use 'grecond', or raise {spelled(min_objects=...)}."
        )
    (extents, intents, conditions), gains = triples.factorize(goal.cells, goal.factors, sides, listed)
    fields = _fields(Cover(extents, intents, gains), len(triples.numbers), method)
    return TriadicFactorization(context, **fields, conditions=conditions)
