"""From ratings or events to segments."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import fca
from whyrec.data import as_facts, as_interactions, as_titles, check_shared_items, id_keys
from whyrec.domain.facts import Facts
from whyrec.errors import InputError, log, spelled
from whyrec.fca.formats.records import likes as liked_rows
from whyrec.fca.matrices import members
from whyrec.features.selection import select_facts
from whyrec.segments.naming import Namer, name_of
from whyrec.segments.occasions import occasions
from whyrec.segments.result import Segment, Segments

_SEGMENTS = 20
# A segment needs this share of everyone, so that a few people who choose everything make none.
_PEOPLE = 0.01


def find_segments(
    ratings: Any,
    facts: Any = None,
    titles: Any = None,
    *,
    when: str | None = None,
    like_from: float | None = None,
    **options: Any,
) -> Segments:
    """Find groups of people who choose the same items, and name each by its telling facts.

    >>> import whyrec
    >>> segments = whyrec.find_segments(*whyrec.datasets.load("sample"))
    >>> list(segments.to_frame())
    ['segment', 'name', 'people', 'density', 'facts', 'titles', 'items', 'users']

    Args:
        ratings: Ratings or events. Of ratings only the likes count.
        facts, titles: As for a model's `fit`. Without facts, a segment is named by its items.
        when: "weekday", "month", "season", "daytime" or "event". Then each person of a segment chose each of
            its items on each of its occasions.
        like_from: The lowest rating that is a like. By default it follows from the scale.
        options: Those of `fca.factorize`. By default there are up to 20 tolerant factors, each with at least
            1% of the people and 3 items; or, with `when`, exact ones with at least 2 items.
            With `coverage` the defaults are those of `fca.factorize`.
    """
    rows = liked_rows(as_interactions(ratings), like_from)
    if rows.empty:
        raise InputError(
            f"No row is a like by a known person. Lower {spelled(like_from=...)}, or give their ids."
        )
    # The ids are sorted, so that the order of the rows plays no part.
    (user, users), (item, items) = (_numbered(rows[name]) for name in ("user", "item"))
    likes = sparse.csr_array((np.ones(len(rows), np.float32), (user, item)), (len(users), len(items))).sign()
    usual: dict[str, Any] = {"factors": _SEGMENTS, "min_objects": max(2, math.ceil(_PEOPLE * len(users)))}
    usual |= {"method": "tolerant", "min_attributes": 3} if when is None else {"min_attributes": 2}
    if when is None:
        context: Any = fca.Context(likes)
    else:
        context = fca.TriadicContext.from_triples(
            {"user": user, "item": item, "when": occasions(rows, when).array}
        )
    if "coverage" not in options:
        options = usual | options
        log.info(
            "Segments: up to {factors}, each with at least {min_objects} people and {min_attributes} items.".format(
                **options
            )
        )
    factors = fca.factorize(context, **options)

    named = {} if titles is None else as_titles(titles)
    shown = np.array([named.get(key, key) for key in id_keys(items)], dtype=object)
    namer, extents = Namer(_facts_of(items, facts), likes), factors.extents.T.tocsr()
    groups: list[Segment] = []
    fans = likes.sum(axis=0)
    for at in range(len(factors)):
        people, things = members(extents, at), members(factors.intents, at)
        chosen = likes[people][:, things].sum(axis=0)
        things = things[np.argsort(-(chosen**2) / fans[things], kind="stable")]
        telling = namer.telling(things)
        name = name_of(telling, shown[things].tolist(), [each.name for each in groups])
        conditions = () if when is None else factors[at].conditions
        density = float(chosen.sum()) / (len(people) * len(things))
        groups.append(
            Segment(name, tuple(each.evidence for each in telling), conditions, people, things, density)
        )
    return Segments(groups, likes, users, items, shown, float(factors.coverage[-1]) if len(factors) else 0.0)


def _numbered(ids: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    _, first, numbers = np.unique(id_keys(ids).astype(str), return_index=True, return_inverse=True)
    return numbers, ids.to_numpy()[first]


def _facts_of(items: np.ndarray, facts: Any) -> Facts:
    none = Facts.none(len(items))
    if facts is None:
        return none
    table = select_facts(as_facts(facts))
    check_shared_items(items, table["item"])
    rows = pd.Index(id_keys(items)).get_indexer(id_keys(table["item"]))
    return none.stating(table[rows >= 0], rows[rows >= 0], len(items))
