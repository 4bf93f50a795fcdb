"""The terms of Auto's sum. A submodel gives one for the whole history, and may give more for stretches of it.

So the weights, and no rule, say what a cart is worth against a view, or this visit against last year.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.events import KIND_BITS
from whyrec.models.auto.cuts import has_visits, is_timed
from whyrec.models.fitting.training import Training
from whyrec.scoring.linear import Linear
from whyrec.scoring.repeats import VISIT
from whyrec.scoring.scorer import Scorer

# A model file holds these names.
WHOLE, LATEST, THIS_VISIT, KIND = "", "the latest choice", "this visit", "kind: "
_MOST_KINDS = 4


class Term(NamedTuple):
    submodel: int
    scope: str = WHOLE  # It reads this much of the history.


def common_kinds(data: Training, goal: int | None) -> list[str]:
    """Return the goal and the kinds that most people have, if the log has several."""
    histories = data.histories
    if (events := histories.events) is None:
        return []
    owners = histories.rows[events.entries]
    people = {code: len(np.unique(owners[events.kinds == code])) for code in np.unique(events.kinds).tolist()}
    codes = sorted(people, key=lambda code: (code != goal, -people[code]))[:_MOST_KINDS]
    return [data.catalog.kinds[code].name for code in codes] if len(codes) > 1 else []


def scopes_of(data: Training, kinds: Sequence[str]) -> list[str]:
    """Return the scopes that this data can tell apart, beside the whole history."""
    return [LATEST] * is_timed(data) + [THIS_VISIT] * has_visits(data) + [KIND + name for name in kinds]


def terms_of(scorers: Sequence[Scorer], scopes: Sequence[str]) -> list[Term]:
    return [
        Term(submodel, scope)
        for submodel, scorer in enumerate(scorers)
        for scope in (WHOLE, *(scopes if isinstance(scorer, Linear) else ()))
    ]


def scoped(scorer: Scorer, scope: str, catalog: Catalog) -> Scorer:
    """Return the submodel's scorer, made to read only that much of a history."""
    if scope == WHOLE or not isinstance(scorer, Linear):
        return scorer
    weighing = scorer.weighing
    if scope == LATEST:
        weighing = weighing._replace(fading="exponential", length=0.1, count_power=0.0)
    elif scope == THIS_VISIT:
        weighing = weighing._replace(fading="half-life", length=VISIT, count_power=0.0)
    elif scope.startswith(KIND):
        weighing = weighing._replace(kinds=int(KIND_BITS[catalog.kinds.code(scope.removeprefix(KIND))]))
    else:
        raise ValueError("its blend reads an unknown stretch of a history")
    return replace(scorer, weighing=weighing)
