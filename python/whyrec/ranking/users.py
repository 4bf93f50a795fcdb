"""Whom a request is for: known users, new histories, or both."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.requests import pairs_in, users_in
from whyrec.data.tables.table import as_table
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids, id_keys, is_single, listed
from whyrec.domain.people import People
from whyrec.domain.request import UserBatch
from whyrec.errors import InputError, counted, spelled, warn
from whyrec.ranking.history import GivenHistory, warn_of_lost_degrees

_NOBODY = Ids([None])


def resolve_users(known: People | None, catalog: Catalog, user: Any, history: Any) -> UserBatch:
    """`known` is None for a model that has no histories. A `history` that is a batch is taken as it is."""
    if isinstance(history, UserBatch):
        return history
    given = None if history is None else GivenHistory.read(catalog, history)
    if given and known:
        warn_of_lost_degrees(given.interactions, known.histories, catalog.semantics)
    if user is None and given:
        return _new_users(given, known, len(catalog))
    if known is None:
        if given is None:
            raise InputError(
                f"This model holds no users' histories. Give the items that someone liked as {spelled(history=...)}."
            )
        known = People(Ids([]), Histories.empty(0, len(catalog)))
    if user is None:
        return UserBatch(known.users, np.arange(len(known.users)), known.histories)
    if not given and is_single(user) and (row := known.users.number(user)) >= 0:
        return UserBatch(known.users, np.array([row]), known.histories.between(row, row + 1))
    return _named_users(_distinct(ids_of_users(user)), known, given)


def ids_of_users(users: Any) -> Any:
    """Read one id, many, or a table of people. A mask is refused, or those whom it leaves out would be taken."""
    if hasattr(users, "columns"):
        return users_in(as_table(users, "The users"))
    ids = listed(users)
    first = next(iter(users.values() if isinstance(users, Mapping) else ids), None)
    if isinstance(first, bool | np.bool_):
        raise InputError("Give the users as a list or a column of the ids that count, not as true and false.")
    return ids


def anonymous(histories: Histories) -> UserBatch:
    """Make one history that is nobody's, such as a basket."""
    return UserBatch(_NOBODY, np.zeros(1, np.int64), histories)


def _distinct(users: Any) -> Any:
    first = list({key: at for at, key in reversed(list(enumerate(id_keys(users))))}.values())
    return users if len(first) == len(users) else np.array(list(users), dtype=object)[sorted(first)].tolist()


def _named_users(wanted: Any, known: People, given: GivenHistory | None) -> UserBatch:
    rows = known.users.numbers(wanted)
    histories = known.histories.take(rows)
    if given:
        people = np.zeros(len(rows), np.int64) if given.users is None else given.users.numbers(wanted)
        if given.users is not None and (unused := len(given.users) - int((people >= 0).sum())):
            warn(f"Skipped the history's rows of {counted(unused, 'user')} whom user= doesn't name.")
        histories = given.after(histories, people)
    if (rows >= 0).all():
        return UserBatch(known.users, rows, histories)
    spelled = [known.users.values[row] if row >= 0 else each for each, row in zip(wanted, rows, strict=True)]
    return UserBatch(Ids(spelled), np.arange(len(rows)), histories)


def _new_users(given: GivenHistory, known: People | None, width: int) -> UserBatch:
    histories = given.alone(width)
    if given.users is None:
        return anonymous(histories)
    if known is not None:
        # Someone with a known user's id and all of their items is that user, and so no neighbor.
        owners = known.users.numbers(given.users.values)
        theirs = known.histories.take(owners)
        shared = theirs.matrix().multiply(histories.matrix()).sum(axis=1)
        histories = replace(histories, owners=np.where(shared == theirs.lengths, owners, -1))
    return UserBatch(given.users, np.arange(len(given.users)), histories)


def as_pairs(pairs: Any) -> pd.DataFrame:
    """Return the user and item of every row, repeats included."""
    if isinstance(pairs, list | tuple | np.ndarray):
        if any(is_single(pair) or len(pair) < 2 for pair in pairs):
            raise InputError("Give a list of (user, item) pairs, or a table with those columns.")
        pairs = pd.DataFrame([pair[:2] for pair in pairs], columns=["user", "item"], dtype=object)
    return pairs_in(as_table(pairs, "The pairs"))
