"""The calls that start from pairs or from an item, and not from a person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.requests import users_in
from whyrec.data.tables.table import as_table
from whyrec.domain.request import UserBatch
from whyrec.errors import InputError
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.pairs import audience_of, pair_scores
from whyrec.ranking.query import Query
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.users import as_pairs


def score(fitted: Fitted, pairs: Any, query: Query) -> pd.DataFrame:
    table = as_pairs(pairs)
    codes, users = pd.factorize(table["user"])
    numbers, items = pd.factorize(table["item"])
    items = fitted.catalog.known(items, "the pairs")[numbers]
    scores, known = np.full(len(table), np.nan), items >= 0
    if known.any():
        request = fitted.ranker.resolve(replace(query, user=users))
        rows = pd.Index(request.users.numbers).get_indexer(request.users.ids.numbers(users))[codes]
        scores[known] = pair_scores(fitted.ranker, request, rows[known], items[known])
    return table.assign(score=scores)


def scores_by_person(
    fitted: Fitted, people: Mapping[str, UserBatch], users: Sequence[str], items: np.ndarray
) -> np.ndarray:
    """Score pairs for a caller who has each person's history at hand. An unknown item is -1."""
    scores, known = np.full(len(items), np.nan), np.flatnonzero(items >= 0)
    for user, at in pd.Series(known).groupby(np.array(users, object)[known]):
        request = fitted.ranker.resolve(Query(history=people[user]))
        scores[at] = pair_scores(fitted.ranker, request, np.zeros(len(at), np.int64), items[at])
    return scores


def audience(fitted: Fitted, item: Any, query: Query) -> pd.DataFrame:
    number = fitted.catalog.number(item)
    if fitted.known is None and query.history is None:
        raise InputError("This model holds no users' histories. Give a table of them as history=.")
    if hasattr(query.user, "columns"):
        query = replace(query, user=users_in(as_table(query.user, "The users")))
    if (available := fitted.ranker.stock.available) is not None and not available[number]:
        raise InputError(
            f"{fitted.catalog.title(number)!r} is marked as unavailable, so nobody is told of it."
        )
    chosen = audience_of(fitted.ranker, fitted.request_of(query), number, query.n)
    found = Ranked.joined(
        [fitted.answer(batch, query.wording) for batch in fitted.ranker.batches(chosen)]
    ).frame()
    return found.drop(columns="personal").assign(rank=np.arange(1, len(found) + 1))
