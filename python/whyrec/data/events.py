"""Order and event logs: who did what with which item, repeats included."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.event_table import EventTable, as_event_table, kind_changes_of
from whyrec.data.ratings import as_ratings
from whyrec.data.returns import as_pairs, pairs_with, quantities_left
from whyrec.data.tables import values
from whyrec.data.tables.columns import (
    BASKET,
    EVENT,
    ITEM,
    QUANTITY,
    RATING,
    STARS,
    STATUS,
    TIME,
    USER,
    Column,
    Role,
)
from whyrec.data.tables.roles import Choices, find_roles, leave_out, open_rows, report, without_marker
from whyrec.data.tables.shapes import continued
from whyrec.data.tables.table import Table, as_table, shown
from whyrec.domain.ids import id_keys
from whyrec.domain.interactions import NO_BASKET, Semantics
from whyrec.domain.kinds import DEFAULT_KINDS, KindChanges, Kinds
from whyrec.errors import InputError, counted, did_you_mean, log, warn
from whyrec.files import PathLike
from whyrec.resources import thread_count

ROLES = (USER, ITEM, TIME, BASKET, QUANTITY, EVENT, STARS, STATUS)
_LARGE = 100_000  # rows
_VOID = r"(?i)(?:wc-)?(?:cancell?ed|refunded|failed|voided)"  # of an order's status


@dataclass(frozen=True)
class EventOptions:
    """The keywords of `read_events` that say what its rows mean, and which of them are kept."""

    weights: Mapping[str, float] | None = None
    kinds: KindChanges | None = None
    unmatched: bool = False
    cancel: bool = True
    allow_empty: bool = False

    @property
    def changes(self) -> KindChanges:
        """To the table of kinds: those of `kinds`, and then the weights."""
        for name, given in (("kinds", self.kinds), ("weights", self.weights)):
            if not isinstance(given or {}, Mapping):
                raise InputError(f"{name} is {given!r}. Give a value for each kind, as in {{'view': 0.1}}.")
        changes = dict(self.kinds or {})
        table = DEFAULT_KINDS.changed(changes)
        for word, weight in (self.weights or {}).items():
            name = table.name_of(str(word))
            fields = changes.pop(name) if isinstance(changes.get(name), Mapping) else {}
            changes.pop(name, None)
            changes[name] = {**fields, "weight": weight}  # type: ignore[dict-item]
        return changes


def read_events(
    path: PathLike,
    *,
    user_column: Column | None = None,
    item_column: Column | None = None,
    time_column: Column | None = None,
    basket_column: Column | None = None,
    quantity_column: Column | None = None,
    event_column: Column | None = None,
    rating_column: Column | None = None,
    weights: Mapping[str, float] | None = None,
    kinds: KindChanges | None = None,
    unmatched: bool = False,
    cancel: bool = True,
    day_first: bool | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> pd.DataFrame:
    """Read a log of orders, clicks or plays, with its repeats, in the order of the file.

    The columns are user and item, and then those that the file has of timestamp (Unix seconds), basket,
    quantity, event and rating. With event comes weight. A guest's user is missing. A return cancels the
    latest earlier purchases of that person and item, a removal its cart or wishlist, and an unlike its like.

    Args:
        path: The file, which may be compressed.
        user_column, item_column, time_column, basket_column, quantity_column, event_column, rating_column:
            A name, or a number from 1, where the usual names don't tell. "none" leaves a column out.
        weights: By kind of event, such as {"view": 0.1}; 0 drops the kind. By default a purchase has 1, an
            addition to a cart 0.5, and a view 0.2.
        kinds: What the log's own words mean, such as {"sold": "purchase", "quote": {"weight": 0.6}}. A kind
            has a weight, owns, undoes, hides and a verb.
        cancel: False keeps every row as it is, and leaves the cancelling to the model. Use it for `update`.
        unmatched: Keep the returns and removals that cancel nothing in this file, as events of those kinds.
        day_first: Whether 01/02/2024 is in February. Needed only if no date in the file settles it.
        encoding: That of a text file.
        options: `status_column`, and those of `read_ratings`.
    """
    picks: dict[str, Any] = {
        "user_column": user_column,
        "item_column": item_column,
        "time_column": time_column,
        "rating_column": rating_column,
    }
    picks |= {
        "basket_column": basket_column,
        "quantity_column": quantity_column,
        "event_column": event_column,
    }
    table, choices = open_rows(path, encoding, day_first=day_first, **picks, **options)
    return tidy_events(table, choices, EventOptions(weights, kinds, unmatched, cancel))


def as_events(
    table: Any,
    *,
    weights: Mapping[str, float] | None = None,
    kinds: KindChanges | None = None,
    unmatched: bool = False,
    cancel: bool = True,
    allow_empty: bool = False,
) -> pd.DataFrame:
    """Check and tidy a pandas, Polars or Arrow table as `read_events` does a file. Ids keep their type."""
    table = as_table(table, "The events")
    if earlier := kind_changes_of(table.frame):
        kinds = {**earlier, **(kinds or {})}
    return tidy_events(table, Choices(), EventOptions(weights, kinds, unmatched, cancel, allow_empty))


def as_interactions(table: Any, allow_empty: bool = False, merge: bool = True) -> pd.DataFrame:
    """`as_events` for an order or event log, and `as_ratings` for any other table."""
    table = table if hasattr(table, "tocoo") else as_table(table, "The ratings")
    if isinstance(table, Table) and _holds_events(table):
        return as_events(replace(table, name="The events"), allow_empty=allow_empty)
    return as_ratings(table, allow_empty=allow_empty, merge=merge)


def as_reported(table: Any, kinds: Kinds, as_log: bool = False, allow_empty: bool = False) -> pd.DataFrame:
    """Ratings or events for a model that has these kinds. Nothing is cancelled, since its histories do that."""
    table = table if hasattr(table, "tocoo") else as_table(table, "The ratings")
    if isinstance(table, Table) and (as_log or _holds_events(table)):
        changes = {**kinds.changes(), **(kind_changes_of(table.frame) or {})}
        return as_events(
            replace(table, name="The events"), kinds=changes, cancel=False, allow_empty=allow_empty
        )
    return as_ratings(table, allow_empty=allow_empty)


def _holds_events(table: Table) -> bool:
    return isinstance(table.frame, EventTable) or is_log(table, Choices())


def is_log(table: Table, choices: Choices) -> bool:
    """Whether it has baskets, kinds of event or returns, or else many repeats; and no ratings."""
    if {"basket", "event"} & set(table.names) and "item" in table.names:
        return True
    try:
        found = find_roles(table, ROLES, choices)
    except InputError:
        return bool(BASKET.matches(table.names)) and not STARS.matches(table.names)
    left = [name for name in table.names if name not in found.values()]
    if STARS in found or table.lists:
        return False
    if BASKET in found or EVENT in found:
        return True
    if RATING.matches(left) and choices.picks.get(STARS.option) != "none":  # such as play counts
        return False
    if QUANTITY in found and values.texts(table.frame[found[QUANTITY]])[1].str.startswith("-").any():
        return True
    users, items = (values.texts(table.frame[found[role]])[0] for role in (USER, ITEM))
    repeats = len(users) - len(pd.unique(users * (items.max(initial=0) + 1) + items))
    return repeats >= max(10, 0.1 * len(users))


def tidy_events(table: Table, choices: Choices, options: EventOptions) -> pd.DataFrame:
    if table.frame.empty and not options.allow_empty:
        raise InputError(f"{table.name}: there are no events. Give rows that hold a user and an item.")
    if table.frame.shape == (0, 0):
        table = replace(table, frame=pd.DataFrame(columns=["user", "item"]))
    found = find_roles(table, ROLES, choices)
    report(table, found, choices, "read as events; ")
    table = without_marker(
        without_marker(table, found.get(USER), choices.missing_user), found.get(STARS), choices.no_rating
    )
    if table.from_file and BASKET in found:
        table = continued(
            table, found[BASKET], [found[role] for role in (USER, TIME, STATUS) if role in found]
        )
    known = DEFAULT_KINDS.changed(changes := options.changes)
    kinds = _kinds(table, found.get(EVENT), known)
    works: dict[Role, Callable[[str], Any]] = {
        USER: partial(table.ids, role="user", as_text=table.from_file, gaps=True),
        ITEM: partial(table.ids, role="item", as_text=table.from_file),
        BASKET: partial(table.ids, role="basket", as_text=table.from_file, gaps=True),
    }
    # Arrow numbers a column on one thread, so the columns of a large log take a thread each.
    with ThreadPoolExecutor(thread_count(None)) as pool:
        roles = [role for role in works if role in found]
        ids = (pool.map if len(table.frame) > _LARGE else map)(lambda role: works[role](found[role]), roles)
        times = (
            values.times(table, found[TIME], choices.day_first, leave_out(table, TIME))
            if TIME in found
            else None
        )
        amounts = _amounts(table, found.get(QUANTITY), kinds, known)
        events, owners, items = _who_and_what(table, found, dict(zip(roles, ids, strict=True)), options)
    if times is not None:
        events.insert(2, "timestamp", times)
    strangers = owners < 0
    for skipped, why in (
        (strangers, "with neither a user nor a basket"),
        (amounts == 0, "with a quantity of 0"),
    ):
        if skipped.any():
            first = f"{table.unit} {table.frame.index[skipped.argmax()]}"
            warn(f"{table.name}: skipped {counted(int(skipped.sum()), table.unit)} {why}, such as {first}.")
    amounts[strangers] = 0
    if STATUS in found:
        codes, cells = values.texts(table.frame[found[STATUS]])
        void = cells.str.fullmatch(_VOID).to_numpy(bool)[codes]
        amounts[void] = 0
        if void.any():
            warn(
                f"{table.name}: skipped {counted(int(void.sum()), table.unit)} of cancelled or failed orders. "
                f"To keep them, {leave_out(table, STATUS)}."
            )
    codes = np.array([known.code(name) for name in kinds.categories], np.int8)[kinds.codes]
    undoing = known.undoing[codes]
    kept = amounts > 0
    if options.cancel or table.from_file:
        pairs = np.where(kept, owners * (items.max(initial=0) + 1) + items, -1)
        left = _left_after_cancelling(
            table, events, pairs_with(pairs, undoing & kept), pairs, codes, amounts, known
        )
    if options.cancel:
        # A dislike stays, as it goes on hiding its item.
        amounts = np.where(known.hides[codes], amounts, left)
        kept = (amounts > 0) & (options.unmatched | ~undoing | known.hides[codes])
    if QUANTITY in found:
        events["quantity"] = amounts
    if EVENT in found or (undoing & kept).any():
        events["event"] = pd.Series(kinds.categories).array.take(kinds.codes)
    if STARS in found:
        events["rating"] = values.numbers(table, found[STARS], "rating", leave_out(table, STARS), gaps=True)
    if "event" in events:
        _check_weighed_kinds(options.weights, kinds, DEFAULT_KINDS.changed(options.kinds))
        events["weight"] = weights = _weights(table, kinds, known, changes, kept)
        if options.cancel:
            kept &= (weights > 0) | undoing | known.hides[codes]
    elif options.weights and table.from_file:
        raise InputError(
            f"{table.name} has no kinds of event to weigh. Pick them with event_column= (--event-column)."
        )
    if not kept.any() and not options.allow_empty:
        raise InputError(
            f"{table.name}: no event is left. Give some purchases, or a kind with a weight above 0."
        )
    if not kept.all():  # by columns, as Arrow filters much faster than it takes
        with ThreadPoolExecutor(thread_count(None)) as pool:
            columns = pool.map(
                lambda each: pd.Series(each.array[kept], dtype=each.dtype), dict(events.items()).values()
            )
            events = pd.DataFrame(dict(zip(events, columns, strict=True)), copy=False)
    return as_event_table(events, changes)


def _who_and_what(
    table: Table, found: dict[Role, str], ids: dict[Role, Any], options: EventOptions
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The ids, and numbers for each row's owner and item. A guest's owner is the basket, or else -1."""
    users, owners = ids.get(USER) or (
        pd.Series(None, table.frame.index, object),
        np.full(len(table.frame), -1),
    )
    items, item_codes = ids[ITEM]
    columns = {"user": users, "item": items}
    if BASKET in found:
        baskets, codes = ids[BASKET]
        both = (owners >= 0) & (codes >= 0)
        owner_of = np.zeros(codes.max(initial=0) + 2, owners.dtype)
        owner_of[codes] = owners
        # A model tells baskets apart by their person anyway, and needs the ids as the server gets them.
        if options.cancel and (both & (owner_of[codes] != owners)).sum() > 0.3 * both.sum():
            log.info(
                f"{table.name}: people share the ids in {shown(found[BASKET])}, so each has their own basket."
            )
            baskets = baskets.astype(object).mask(both, id_keys(users) + "/" + id_keys(baskets))
        columns["basket"] = baskets
        if (guests := (owners < 0) & (codes >= 0)).any() and table.from_file:
            log.info(
                f"{table.name}: {counted(int(guests.sum()), table.unit)} without a user, in "
                f"{counted(len(pd.unique(codes[guests])), 'basket')} of guests, count only for what goes together."
            )
        owners = np.where(guests, len(owners) + codes, owners)
    frame = pd.DataFrame({name: ids.reset_index(drop=True) for name, ids in columns.items()}, copy=False)
    return frame, owners, item_codes


def _kinds(table: Table, name: str | None, known: Kinds) -> pd.Categorical:
    codes, cells = np.zeros(len(table.frame), np.int8), pd.Series(["purchase"])
    if name is not None:
        codes, cells = values.texts(table.frame[name])
    if table.from_file and (cells == "").any():
        row = int((cells == "").to_numpy()[codes].argmax())
        raise table.error(row, f"the kind of event is missing. Fill it in, or {leave_out(table, EVENT)}.")
    # A cell is empty where tables with and without kinds were joined.
    named = [known.name_of(cell) if cell else "purchase" for cell in cells]
    negated = [known.signed(each, -1)[0] for each in named]
    return pd.Categorical(named, sorted({*named, *negated}))[codes]


def _amounts(table: Table, name: str | None, kinds: pd.Categorical, known: Kinds) -> np.ndarray:
    """The quantities, without their signs. A negative purchase becomes a return among the `kinds`."""
    if name is None:
        return np.ones(len(kinds))
    amounts = values.numbers(table, name, "quantity", leave_out(table, QUANTITY), gaps=True)
    amounts = np.where(np.isnan(amounts), 1.0, amounts)
    odd = np.flatnonzero(amounts <= 0)
    for (kind, amount), at in (
        pd.Series(odd).groupby([kinds[odd], amounts[odd]], observed=True).indices.items()
    ):
        kinds[odd[at]], amounts[odd[at]] = known.signed(kind, amount)
    return amounts


def _left_after_cancelling(
    table: Table,
    events: pd.DataFrame,
    rows: np.ndarray,
    pairs: np.ndarray,
    codes: np.ndarray,
    amounts: np.ndarray,
    known: Kinds,
) -> np.ndarray:
    """What is left of each amount, once the pairs of these rows are settled."""
    if not len(rows):
        return amounts
    own = events.iloc[rows]
    columns = {"times": own["timestamp"].to_numpy(float)} if "timestamp" in own else {"places": rows + 1.0}
    if "basket" in own:
        columns["baskets"] = pd.factorize(own["basket"])[0].astype(np.int64) + NO_BASKET + 1
    before, kinds = amounts[rows], codes[rows]
    settled = as_pairs(pairs[rows], kinds=kinds, quantities=before, **columns)
    left = amounts.copy()
    left[rows] = after = quantities_left(settled, Semantics(known, is_log=True, timed=True, dated=True))
    for code in np.unique(kinds[known.undoing[kinds]]).tolist():
        undoing = known[code]
        undone = np.isin(kinds, [known.code(name) for name in undoing.undoes])
        noun = "purchase" if "purchase" in undoing.undoes else "event"
        said = f"{counted(int((kinds == code).sum()), undoing.name)} cancelled "
        said += counted(int((undone & (after == 0)).sum()), noun)
        if part := int((undone & (after > 0) & (after < before)).sum()):
            said += f" wholly and {part:,} in part"
        if idle := int(((kinds == code) & (after > 0)).sum()):
            said += f"; {idle:,} found too little to cancel"
        log.info(f"{table.name}: {said}.")
    return left


def _check_weighed_kinds(weights: Mapping[str, float] | None, kinds: pd.Categorical, known: Kinds) -> None:
    """A weight for a kind that neither the log nor the table has is a slip of the pen."""
    names = list(kinds.categories)
    for word in weights or ():
        if (name := known.name_of(str(word))) not in names and name not in known:
            raise InputError(
                f"No event is of the kind {word!r}.{did_you_mean(name, names)} There are: {', '.join(names[:20])}."
            )


def _weights(
    table: Table, kinds: pd.Categorical, known: Kinds, changes: KindChanges, kept: np.ndarray
) -> np.ndarray:
    names = list(kinds.categories)
    meanings = [known[known.code(name)] for name in names]
    weights = np.array([kind.weight for kind in meanings])[kinds.codes]
    if {"event", "weight"} <= set(table.names):  # The table is from an earlier reading.
        earlier = kind_changes_of(table.frame) or {}
        changed = {
            known.name_of(str(word)) for word, change in changes.items() if earlier.get(word) != change
        }
        own = values.numbers(table, "weight", "weight", "drop the column", gaps=True)
        return np.where(np.isnan(own) | np.isin(names, list(changed))[kinds.codes], weights, own)
    counts = np.bincount(kinds.codes[kept], minlength=len(names))
    present = [at for at in np.argsort(-counts).tolist() if counts[at] and not meanings[at].undoes]
    if table.from_file or not all(meanings[at].weight for at in present):
        said = ", ".join(
            f"{counts[at]:,} {names[at]} (weight {meanings[at].weight:g})" for at in present[:12]
        )
        log.info(f"{table.name}: events: {said}. weights= (--weight view=0.1) changes one; 0 drops it.")
    return weights
