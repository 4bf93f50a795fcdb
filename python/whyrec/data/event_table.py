"""The frame that the readers of events give, and what its rows mean."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from whyrec.domain.ids import Ids
from whyrec.domain.interactions import (
    GUEST,
    NO_BASKET,
    Activity,
    Interactions,
    Semantics,
    are_dated,
    basket_codes,
    main_kind,
)
from whyrec.domain.kinds import DEFAULT_KINDS, OTHER, PURCHASE, UNKNOWN, KindChanges, Kinds
from whyrec.domain.population import Population
from whyrec.errors import as_keywords, counted, spelled, speller, warn


class EventTable(pd.DataFrame):  # type: ignore[misc]
    """A table of events that says what its columns can't.

    Without baskets or kinds, only its type tells it from ratings. And a kind that was given a weight of 0 has
    left no row, yet the model must go on ignoring it.
    """

    _metadata: ClassVar = ["kind_changes"]
    kind_changes: KindChanges | None = None

    @property
    def _constructor(self) -> type["EventTable"]:
        return EventTable


def kind_changes_of(table: Any) -> KindChanges | None:
    return table.kind_changes if isinstance(table, EventTable) else None


def as_event_table(
    frame: pd.DataFrame, changes: KindChanges | None, has_context: bool = False
) -> pd.DataFrame:
    """A plain frame stays one, where its columns say all."""
    if not changes and not has_context and is_events(pd.DataFrame(frame, copy=False)):
        return pd.DataFrame(frame, copy=False)
    table = EventTable(frame, copy=False)
    table.kind_changes = changes or None
    return table


class _Origin(NamedTuple):
    as_given: pd.DataFrame
    reported: Callable[[], pd.DataFrame]


def remembering(table: pd.DataFrame, reported: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Let a table in which returns have taken effect still give its rows as they were reported.

    No slice or copy inherits this, since it would be untrue of them.
    """
    vars(table)["_whyrec_origin"] = _Origin(table.copy(deep=False), reported)
    return table


def before_cancelling(table: Any) -> Any:
    """Return the rows as they were reported, if the caller has not changed the reader's table.

    A model needs them to tell a return that is sent again from a new one.
    """
    origin = vars(table).get("_whyrec_origin") if isinstance(table, pd.DataFrame) else None
    return origin.reported() if origin and table.equals(origin.as_given) else table


def is_events(table: pd.DataFrame) -> bool:
    """Tell whether a tidy table holds events, and not ratings."""
    return isinstance(table, EventTable) or any(
        name in table.columns for name in ("basket", "quantity", "event")
    )


def activity_of(table: pd.DataFrame, semantics: Semantics) -> Activity:
    """Convert a tidy table of ratings or events, as a model with these semantics takes it."""
    users, rows = _numbered_users(table["user"])
    items, item_numbers = Ids.of(table["item"])
    baskets = _baskets(table)
    kinds, weights = _kinds_and_weights(table, semantics.kinds)
    times = _numbers(table, "timestamp")
    places = _places(rows, baskets) if times is None and is_events(table) else None
    interactions = Interactions(
        rows,
        item_numbers,
        kinds,
        times,
        places,
        baskets,
        _numbers(table, "quantity"),
        _numbers(table, "rating"),
        weights,
    )
    return Activity(users, items, interactions, semantics)


def first_activity(table: pd.DataFrame, kinds: Kinds = DEFAULT_KINDS) -> Activity:
    """Convert the data of a fit, which decides the semantics. `kinds` is the table that a refit starts from."""
    kinds = kinds.changed(kind_changes_of(table))
    timed = "timestamp" in table
    if not is_events(table):
        return activity_of(table, Semantics(kinds, timed=timed, dated=timed))
    if "event" in table:
        kinds = kinds.changed(_stated_weights(table))
        kinds = kinds.changed(_main_unknown_kinds(table, kinds))
    found = activity_of(table, Semantics(kinds, is_log=True))
    rows = found.interactions
    if rows.kinds is not None:
        usual = main_kind(rows.rows, rows.kinds, rows.weights_in(kinds, rows.kinds))
    else:
        usual = PURCHASE if "basket" in table or "quantity" in table else OTHER
    dated = rows.times is not None and are_dated(rows.rows, rows.times)
    return Activity(found.users, found.items, rows, Semantics(kinds, True, True, dated, usual))


def table_of(activity: Activity) -> pd.DataFrame:
    """Return the tidy table of what stands, once duplicates and undoings have taken effect."""
    semantics, population = activity.semantics, Population.of(activity)
    histories, users = population.known.histories, population.known.users.values
    rows = histories.standing(semantics)
    if population.guests:
        guests = population.guests.standing(semantics)
        rows = rows.followed_by(replace(guests, rows=np.full(len(guests), GUEST, np.int32)))
    table = pd.DataFrame(
        {
            "user": pd.Series(users, dtype=object).reindex(rows.rows).array,
            "item": population.items.values[rows.items],
        }
    )
    if semantics.timed:
        times = rows.column("times")
        table["timestamp"] = np.where(np.isnan(times), rows.column("places"), times)
    if rows.ratings is not None:
        table["rating"] = rows.ratings
    if not semantics.is_log:
        return table
    kinds, baskets = rows.kinds_in(semantics), rows.column("baskets")
    table = table.assign(
        basket=pd.arrays.IntegerArray(baskets, baskets == NO_BASKET),
        quantity=rows.column("quantities"),
        event=np.array([kind.name for kind in semantics.kinds], object)[kinds],
        weight=rows.weights_in(semantics.kinds, kinds),
    )
    return as_event_table(
        table.sort_values("timestamp", kind="stable", ignore_index=True), semantics.kinds.changes()
    )


def _numbers(table: pd.DataFrame, name: str) -> np.ndarray | None:
    return np.ascontiguousarray(table[name].to_numpy(np.float64, na_value=np.nan)) if name in table else None


def _numbered_users(column: pd.Series) -> tuple[Ids, np.ndarray]:
    if (named := column.notna().to_numpy(bool)).all():
        return Ids.of(column)
    users, numbers = Ids.of(column[named])
    rows = np.full(len(column), GUEST, np.int32)
    rows[named] = numbers
    return users, rows


def _baskets(table: pd.DataFrame) -> np.ndarray | None:
    if "basket" not in table:
        return None
    codes, ids = pd.factorize(table["basket"])
    return np.append(basket_codes(ids), NO_BASKET)[codes]


def _places(rows: np.ndarray, baskets: np.ndarray | None) -> np.ndarray:
    """Without times, a person's baskets are in the order in which they first appear. A row without one is its own."""
    own = np.arange(len(rows)) + 1
    groups = own if baskets is None else np.where(baskets == NO_BASKET, own, baskets)
    first = pd.DataFrame({"row": rows, "group": groups}).groupby(["row", "group"], sort=False).ngroup()
    return first.groupby(rows).rank(method="dense").to_numpy(float)


def _kinds_and_weights(table: pd.DataFrame, kinds: Kinds) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A row has a weight of its own where its reader was given one. A default leaves the model's in force."""
    if "event" not in table:
        return None, None
    numbers, words = pd.factorize(table["event"])
    codes = np.array([kinds.code(word) for word in words], np.int8)[numbers]
    stated = _numbers(table, "weight")
    if stated is None:
        return codes, None
    changed = {DEFAULT_KINDS.name_of(str(word)) for word in kind_changes_of(table) or ()}
    defaults = [
        np.nan if word in changed else DEFAULT_KINDS[DEFAULT_KINDS.code(word)].weight for word in words
    ]
    own = (stated != np.array(defaults, float)[numbers]) & (stated != kinds.weights[codes])
    return codes, np.where(own, stated, np.nan) if own.any() else None


def _stated_weights(table: pd.DataFrame) -> dict[str, float]:
    """Return the weights that all rows of a kind share and that are no defaults, as after a trip through a file."""
    if "weight" not in table:
        return {}
    ranges = table.groupby("event", observed=True)["weight"].agg(["min", "max"])
    return {
        str(word): float(low)
        for word, low, high in ranges.itertuples()
        if low == high != DEFAULT_KINDS[DEFAULT_KINDS.code(word)].weight
    }


def _weighing(kind: str, weight: float) -> str:
    """Word the advice. In Python the keyword is a reader's, and `fit` doesn't take it."""
    setting = spelled(weights={kind: weight})
    if speller() is as_keywords:
        return f"give it a weight as you read the events: whyrec.data.as_events(table, {setting})"
    return f"give it a weight: {setting}"


def _main_unknown_kinds(table: pd.DataFrame, kinds: Kinds) -> dict[str, float]:
    """Where no known kind counts in full, the commonest unknown one is what the log is about."""
    counts = table["event"].value_counts()
    codes = {word: kinds.code(word) for word in counts.index[counts > 0]}
    unknown = [word for word, code in codes.items() if code == UNKNOWN]
    if not unknown or any(kinds[code].weight >= 1 for code in codes.values()):
        return {}
    if len(codes) > 1:
        warn(
            f"The kind of event {unknown[0]!r} is not known, and no other counts in full, so it does. "
            f"To say otherwise, {_weighing(unknown[0], 0.2)}."
        )
    return {unknown[0]: 1.0}


def warn_of_unknown_kinds(table: pd.DataFrame, kinds: Kinds) -> None:
    """A row that states its own weight is no guess."""
    if "event" not in table:
        return
    words = table["event"]
    if "weight" in table:
        words = words[table["weight"] == DEFAULT_KINDS[UNKNOWN].weight]
    counts = words.value_counts()
    told = {DEFAULT_KINDS.name_of(str(word)) for word in kind_changes_of(table) or ()}
    unknown = [
        word for word in counts.index[counts > 0] if kinds.name_of(word) not in kinds and word not in told
    ]
    if unknown:
        warn(
            f"{counted(int(counts[unknown].sum()), 'event is', 'events are')} of an unknown kind, such as "
            f"{unknown[0]!r}, so each weighs {kinds[UNKNOWN].weight:g}, where a purchase weighs 1. "
            f"To say otherwise, {_weighing(unknown[0], 1)}."
        )
