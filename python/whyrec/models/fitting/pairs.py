"""The calls that start from pairs or from an item, and not from a person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.table import as_table
from whyrec.data.traits import column_named
from whyrec.domain.ids import id_keys
from whyrec.domain.request import UserBatch
from whyrec.errors import InputError, counted, warn
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.pairs import audience_of, pair_scores
from whyrec.ranking.query import Query
from whyrec.ranking.ranked import Ranked
from whyrec.ranking.users import as_pairs, ids_of_users


def score(fitted: Fitted, pairs: Any, query: Query) -> pd.DataFrame:
    table = as_pairs(pairs)
    if query.context is None and hasattr(pairs, "columns"):
        _warn_of_unread_context(fitted, as_table(pairs, "The pairs").names)
    codes, users = pd.factorize(table["user"])
    numbers, items = pd.factorize(table["item"])
    items = fitted.catalog.known(items, "the pairs")[numbers]
    scores, known = np.full(len(table), np.nan), items >= 0
    if known.any():
        request = fitted.ranker.resolve(replace(query, user=users))
        rows = pd.Index(request.users.numbers).get_indexer(request.users.ids.numbers(users))[codes]
        scores[known] = pair_scores(fitted.ranker, request, rows[known], items[known])
    return table.assign(score=scores)


def _warn_of_unread_context(fitted: Fitted, columns: list[str]) -> None:
    if (lifts := fitted.traits.by_context) is None or not lifts.is_used:
        return
    if unread := [name for name in columns if column_named(lifts.traits, name) is not None]:
        warn(
            f"The pairs' column {unread[0]!r} is not read. Give the context apart, with one row for each user."
        )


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
    if query.user is not None:
        query = replace(query, user=ids_of_users(query.user))
        if fitted.known is not None and query.history is None:
            _warn_of_strangers(id_keys(query.user)[fitted.known.users.numbers(query.user) < 0])
    if (available := fitted.ranker.stock.available) is not None and not available[number]:
        raise InputError(
            f"{fitted.catalog.title(number)!r} is marked as unavailable, so nobody is told of it."
        )
    chosen = audience_of(fitted.ranker, fitted.request_of(query), number, query.n)
    found = Ranked.joined(
        [fitted.answer(batch, query.wording) for batch in fitted.ranker.batches(chosen)]
    ).frame()
    return found.drop(columns="personal").assign(rank=np.arange(1, len(found) + 1))


def _warn_of_strangers(unknown: np.ndarray) -> None:
    if len(unknown):
        warn(f"The model has no history of {counted(len(unknown), 'user')}, such as {unknown[0]!r}.")
