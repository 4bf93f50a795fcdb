"""Histories that come with a call: a list of items, ratings by item, records, or a table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.data.event_table import activity_of, warn_of_unknown_kinds
from whyrec.data.events import as_reported
from whyrec.data.tables.columns import ITEM, KEY, RATING, USER, is_attribute, is_known
from whyrec.data.tables.table import as_table
from whyrec.domain.catalog import Catalog
from whyrec.domain.events import gathered
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids, listed
from whyrec.domain.interactions import GUEST, Activity, Interactions, Semantics
from whyrec.domain.kinds import Kind
from whyrec.errors import InputError, warn


class GivenHistory(NamedTuple):
    """Interactions from outside the model, with its numbers for the items."""

    users: Ids | None  # It is None for the rows of one person who isn't named.
    interactions: Interactions
    semantics: Semantics

    @classmethod
    def read(cls, catalog: Catalog, history: Any) -> "GivenHistory":
        if isinstance(history, GivenHistory):
            return history
        rows = _as_list_or_table(history)
        if not _is_table(rows):
            return cls._of_list(catalog, rows, catalog.ordered and not isinstance(history, set | frozenset))
        activity, named = _activity(catalog, rows)
        numbers = catalog.known(activity.items.values, "the history")
        given = activity.interactions.renumbered(items=numbers)
        if not named and catalog.ordered and given.times is None and given.places is None:
            given = replace(given, places=np.arange(len(given)) + 1.0)
        return cls(activity.users if named else None, given.where(given.items >= 0), catalog.semantics)

    @classmethod
    def _of_list(cls, catalog: Catalog, items: Any, ordered: bool) -> "GivenHistory":
        numbers = catalog.known(items, "the history").astype(np.int32)
        places = np.arange(len(numbers)) + 1.0 if ordered else None
        given = Interactions(np.zeros(len(numbers), np.int32), numbers, places=places)
        return cls(None, given.where(numbers >= 0), catalog.semantics)

    @property
    def people(self) -> int:
        return 1 if self.users is None else len(self.users)

    def alone(self, width: int) -> Histories:
        """Return one history for each of its people. They keep their times, even if the fit had none."""
        semantics = self.semantics
        if self.interactions.times is not None and not semantics.timed:
            semantics = replace(semantics, timed=True, dated=True)
        return Histories.empty(self.people, width).apply(self.interactions, semantics)

    def after(self, histories: Histories, people: np.ndarray) -> Histories:
        """Return `histories`, each followed by the rows of one of its people, or by nothing for -1."""
        order = np.argsort(self.interactions.rows, kind="stable")
        offsets = self.interactions.rows[order].searchsorted(np.arange(self.people + 1))
        offsets, which = gathered(offsets, people)
        rows = np.repeat(np.arange(len(people), dtype=np.int32), np.diff(offsets))
        return histories.apply(replace(self.interactions.take(order[which]), rows=rows), self.semantics)


def read_activity(catalog: Catalog, events: Any) -> Activity:
    """Read the events of `update`, which must name their users."""
    rows = _as_list_or_table(events)
    if not _is_table(rows) or not _names_users(rows):
        raise InputError("The events have no column of users. Give a table with user and item.")
    return _activity(catalog, rows)[0]


def warn_of_lost_degrees(given: Interactions, held: Histories, semantics: Semantics) -> None:
    """A model without ratings can't tell one star from five, and one without events a view from a like."""
    if given.ratings is not None and held.ratings is None and not np.isnan(given.ratings).all():
        warn("The model was fitted without ratings, so a row with a low rating counts as a like too.")
    if semantics.is_log or given.kinds is None:
        return
    warn_of_weak_kinds(semantics.kinds[code] for code in np.unique(given.kinds_in(semantics)).tolist())


def warn_of_weak_kinds(kinds: Iterable[Kind]) -> None:
    """These events came to a model that has no log."""
    if weak := [kind.name for kind in kinds if 0 < kind.weight < 1 and not kind.owns]:
        warn(
            f"The model was not fitted to a log of events, so {min(weak)!r} counts as much as a like. "
            "To weigh each kind, fit it to events."
        )


def _activity(catalog: Catalog, rows: Any) -> tuple[Activity, bool]:
    """Read a table without its guests, and tell whether it names its users."""
    if not (named := _names_users(rows)):
        rows = as_table(rows, "The history").frame.assign(user=0)
    table = as_reported(rows, catalog.kinds, as_log=catalog.semantics.is_log, allow_empty=True)
    warn_of_unknown_kinds(table, catalog.kinds)
    activity = activity_of(table, catalog.semantics)
    return activity.where(activity.interactions.rows != GUEST), named


def _is_table(rows: Any) -> bool:
    return hasattr(rows, "columns") or hasattr(rows, "tocoo")


def _as_list_or_table(history: Any) -> Any:
    if isinstance(history, pd.Series) and _holds_ratings(history):
        history = history.to_dict()
    if isinstance(history, Mapping):
        return pd.DataFrame(
            {"item": pd.Series(list(history), dtype=object), "rating": list(history.values())}
        )
    return history if _is_table(history) else _framed(listed(history))


def _framed(history: Any) -> Any:
    """Turn records into a table, and leave a list of items as it is."""
    if not any(isinstance(each, Mapping | list | np.ndarray) for each in history):
        return history
    if not all(isinstance(each, Mapping) for each in history):
        raise InputError(
            "Give the history as a list of items, a list of records such as {'item': 1}, or a table."
        )
    return pd.DataFrame(list(history), dtype=object).infer_objects()


def _holds_ratings(series: pd.Series) -> bool:
    """Tell whether it maps items to ratings, and is not a column of items."""
    if series.dtype.kind not in "iuf" or KEY.matches([str(series.name)]):
        return False
    by_item = KEY.matches([str(series.index.name)]) or (
        series.name is None and series.index.dtype.kind == "O"
    )
    if by_item or RATING.matches([str(series.name)]):
        return True
    if isinstance(series.name, str) or series.index.equals(pd.RangeIndex(len(series))):
        return False
    raise InputError(
        "The history is a Series of numbers, which could be ratings or items. "
        "Give series.to_dict() for ratings by item, or series.tolist() for items."
    )


def _names_users(history: Any) -> bool:
    if hasattr(history, "tocoo"):
        return True
    table = as_table(history, "The history")
    if not table.headed or USER.matches(table.names):
        return True
    # A column that may tell people apart must not be ignored, or their rows would be merged.
    for name in table.names if ITEM.matches(table.names) else ():
        if not (is_known(name) or is_attribute(name)) and table.frame[name].astype(str).nunique() > 1:
            raise InputError(
                f"The history has no column of users, unless that is {name!r}. "
                "Rename it to 'user' or, if the rows are one person's, drop it."
            )
    return False
