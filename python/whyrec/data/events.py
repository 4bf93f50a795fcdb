"""Order and event logs: who did what with which item, repeats included."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.event_table import as_event_table, before_cancelling, kind_changes_of, remembering
from whyrec.data.plans.opening import rows_of, sniff_source
from whyrec.data.plans.plan import Plan, pick
from whyrec.data.plans.rows import Rows
from whyrec.data.plans.sniffing import Sniffed
from whyrec.data.ratings import as_ratings, context_cells, tidy_ratings
from whyrec.data.returns import as_pairs, pairs_with, quantities_left
from whyrec.data.tables import values
from whyrec.data.tables.columns import Column
from whyrec.data.tables.table import Table, as_table, shown
from whyrec.data.tables.times import times
from whyrec.domain.ids import id_keys
from whyrec.domain.interactions import NO_BASKET, Semantics
from whyrec.domain.kinds import DEFAULT_KINDS, Kind, KindChanges, Kinds
from whyrec.errors import InputError, counted, did_you_mean, log, spelled, warn
from whyrec.files import PathLike
from whyrec.resources import thread_count

_FEW_RETURNS = 20
_LARGE = 100_000  # A log of more rows than this is read on several threads.


@dataclass(frozen=True)
class EventOptions:
    """The keywords of `read_events` that say which rows are kept."""

    weights: Mapping[str, float] | None = None  # which the plan has too, and are only checked here
    unmatched: bool = False
    cancel: bool = True
    allow_empty: bool = False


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
            A name, or a number from 1, where the usual names don't tell. "none" leaves a column out. Of a
            list of columns, the first that a row fills counts.
        weights: By kind of event, such as {"view": 0.1}; 0 drops the kind. By default a purchase has 1, an
            addition to a cart 0.5, and a view 0.2.
        kinds: What the log's own words mean, such as {"sold": "purchase", "quote": {"weight": 0.6}}. A kind
            has a weight, owns, undoes, hides and a verb.
        cancel: False keeps every row as it is, and leaves the cancelling to the model. Use it for `update`.
        unmatched: Keep the returns and removals that cancel nothing in this file, as events of those kinds.
        day_first: Whether 01/02/2024 is in February. Needed only if no date in the file settles it.
        encoding: That of a text file.
        options: `price_column` and `context`, which add those columns; and the options of `read_ratings`.
    """
    given = Plan.of(
        events=True,
        user_column=user_column,
        item_column=item_column,
        time_column=time_column,
        basket_column=basket_column,
        quantity_column=quantity_column,
        event_column=event_column,
        rating_column=rating_column,
        weights=weights,
        kinds=kinds,
        day_first=day_first,
        encoding=encoding,
        **options,
    )
    return tidy(sniff_source(path, given, name="The events"), EventOptions(weights, unmatched, cancel))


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
    given = Plan.of(kinds=kind_changes_of(table.frame)).settled(
        {"events": True, "kinds": kinds, "weights": weights}
    )
    return tidy(sniff_source(table, given), EventOptions(weights, unmatched, cancel, allow_empty))


def as_interactions(table: Any, allow_empty: bool = False, merge: bool = True) -> pd.DataFrame:
    """`as_events` for an order or event log, and `as_ratings` for any other table."""
    if hasattr(table, "tocoo"):
        return as_ratings(table, allow_empty=allow_empty, merge=merge)
    return tidy(_sniff_table(table, {}, None), EventOptions(allow_empty=allow_empty), merge)


def as_reported(table: Any, kinds: Kinds, as_log: bool = False, allow_empty: bool = False) -> pd.DataFrame:
    """Ratings or events for a model that has these kinds. Nothing is cancelled, since its histories do that."""
    if hasattr(table, "tocoo"):
        return as_ratings(table, allow_empty=allow_empty)
    sniffed = _sniff_table(before_cancelling(table), kinds.changes(), as_log or None)
    return tidy(sniffed, EventOptions(cancel=False, allow_empty=allow_empty))


def _sniff_table(table: Any, kinds: KindChanges, events: bool | None) -> Sniffed:
    table = as_table(table, "The ratings")
    sniffed = sniff_source(
        table, Plan(events=events, kinds={**kinds, **(kind_changes_of(table.frame) or {})})
    )
    if sniffed.plan.events and not table.from_file:
        return replace(sniffed, table=replace(sniffed.table, name="The events"))
    return sniffed


def tidy(sniffed: Sniffed, options: EventOptions, merge: bool = True) -> pd.DataFrame:
    """Events or ratings, as the plan says."""
    rows = rows_of(sniffed, options.allow_empty)
    return tidy_events(rows, options) if sniffed.plan.events else tidy_ratings(rows, merge)


def tidy_events(rows: Rows, options: EventOptions) -> pd.DataFrame:
    table, found, changes = rows.table, rows.columns, rows.plan.kinds
    known = DEFAULT_KINDS.changed(changes)
    kinds = _kinds(rows, known)
    events, owners, items, amounts = _read_columns(rows, options, kinds, known)
    _skip_strangers(table, owners < 0, amounts)
    codes = np.array([known.code(name) for name in kinds.categories], np.int8)[kinds.codes]
    undoing, hiding = known.undoing[codes], known.hides[codes]
    kept, reported = amounts > 0, amounts
    if (options.cancel or table.from_file) and (undoing & kept).any():
        pairs = np.where(kept, owners * (items.max(initial=0) + 1) + items, -1)
        disputed = pairs_with(pairs, undoing & kept)
        left = _left_after_cancelling(table, events, disputed, pairs, codes, amounts, known)
        if options.cancel:
            # A dislike stays, as it goes on hiding its item.
            amounts = np.where(hiding, amounts, left)
            kept = (amounts > 0) & (options.unmatched | ~undoing | hiding)
    if "quantity" in found:
        events["quantity"] = amounts
    if "event" in found or (undoing & kept).any():
        events["event"] = pd.Series(kinds.categories).array.take(kinds.codes)
    if "rating" in found:
        events["rating"] = values.numbers(
            table, found["rating"], "rating", rows.leave_out("rating"), gaps=True
        )
    if "event" in events:
        _check_weighed_kinds(options.weights, kinds, known)
        events["weight"] = weights = _weights(table, kinds, known, changes, kept)
        if options.cancel:
            kept &= (weights > 0) | undoing | hiding
    elif options.weights and table.from_file:
        raise InputError(
            f"{table.name} has no kinds of event to weigh. Pick them with {spelled(**pick('event', ...))}."
        )
    _add_circumstances(events, rows)
    if not kept.any() and not options.allow_empty:
        raise InputError(
            f"{table.name}: no event is left. Give some purchases, or a kind with a weight above 0."
        )
    has_context = bool(rows.plan.context)
    found_table = as_event_table(events if kept.all() else _only(events, kept), changes, has_context)
    if amounts is reported:
        return found_table
    return remembering(found_table, partial(_uncancelled, events, kinds, reported, changes, has_context))


def _uncancelled(
    events: pd.DataFrame, kinds: pd.Categorical, amounts: np.ndarray, changes: KindChanges, has_context: bool
) -> pd.DataFrame:
    events = events.assign(event=pd.Series(kinds.categories).array.take(kinds.codes))
    if "quantity" in events:
        events["quantity"] = amounts
    return as_event_table(_only(events, amounts > 0), changes, has_context)


def _skip_strangers(table: Table, strangers: np.ndarray, amounts: np.ndarray) -> None:
    """A row with an amount of 0 is dropped."""
    guests = f" If they are guests, and a column has their orders, give {spelled(**pick('basket', ...))}."
    for skipped, why, cure in (
        (strangers, "with neither a user nor a basket", guests * table.from_file),
        (amounts == 0, "with a quantity of 0", ""),
    ):
        if skipped.any():
            count, first = counted(int(skipped.sum()), table.unit), table.frame.index[skipped.argmax()]
            warn(f"{table.name}: skipped {count} {why}, such as {table.unit} {first}.{cure}")
    amounts[strangers] = 0


def _read_columns(
    rows: Rows, options: EventOptions, kinds: pd.Categorical, known: Kinds
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """Return the table of ids and times, and each row's owner, item and quantity as numbers."""
    table, found = rows.table, rows.columns
    # Arrow numbers a column on one thread, so the columns of a large log take a thread each.
    with ThreadPoolExecutor(thread_count(None)) as pool:
        roles = [role for role in ("user", "item", "basket") if role in found]
        ids = (pool.map if len(table.frame) > _LARGE else map)(
            lambda role: table.ids(found[role], role, as_text=table.from_file, gaps=role != "item"), roles
        )
        seconds = None
        if "timestamp" in found:
            seconds = times(table, found["timestamp"], rows.plan.day_first, rows.leave_out("timestamp"))
        amounts = _amounts(rows, kinds, known)
        events, owners, items = _who_and_what(table, found, dict(zip(roles, ids, strict=True)), options)
    if seconds is not None:
        events.insert(2, "timestamp", seconds)
    return events, owners, items, amounts


def _add_circumstances(events: pd.DataFrame, rows: Rows) -> None:
    """The price and the context, where the plan asks for them. An empty cell is missing."""
    frame = rows.table.frame
    if "price" in rows.columns:
        codes, cells = values.texts(frame[rows.columns["price"]])
        events["price"] = values.amounts(cells, rows.table.separator)[codes]
    for name, cells in context_cells(rows.table, rows.plan, list(events.columns)).items():
        events[name] = cells


def _only(events: pd.DataFrame, kept: np.ndarray) -> pd.DataFrame:
    """By columns, as Arrow filters much faster than it takes."""
    with ThreadPoolExecutor(thread_count(None)) as pool:
        columns = pool.map(
            lambda each: pd.Series(each.array[kept], dtype=each.dtype), dict(events.items()).values()
        )
        return pd.DataFrame(dict(zip(events, columns, strict=True)), copy=False)


def _who_and_what(
    table: Table, found: dict[str, str], ids: dict[str, Any], options: EventOptions
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The ids, and numbers for each row's owner and item. A guest's owner is the basket, or else -1."""
    users, owners = ids.get("user") or (
        pd.Series(None, table.frame.index, object),
        np.full(len(table.frame), -1),
    )
    items, item_codes = ids["item"]
    columns = {"user": users, "item": items}
    if "basket" in found:
        baskets, codes = ids["basket"]
        both = (owners >= 0) & (codes >= 0)
        owner_of = np.zeros(codes.max(initial=0) + 2, owners.dtype)
        owner_of[codes] = owners
        # A model tells baskets apart by their person anyway, and needs the ids as the server gets them.
        if options.cancel and (both & (owner_of[codes] != owners)).sum() > 0.3 * both.sum():
            log.info(
                f"{table.name}: people share the ids in {shown(found['basket'])}, so each has their own basket."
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


def _kinds(rows: Rows, known: Kinds) -> pd.Categorical:
    table, name = rows.table, rows.columns.get("event")
    codes, cells = np.zeros(len(table.frame), np.int8), pd.Series(["purchase"])
    if name is not None:
        codes, cells = values.texts(table.frame[name])
    # A cell is empty where tables with and without kinds were joined.
    named = [known.name_of(cell) if cell or "" in rows.plan.kinds else "purchase" for cell in cells]
    negated = [known.signed(each, -1)[0] for each in named]
    return pd.Categorical(named, sorted({*named, *negated}))[codes]


def _amounts(rows: Rows, kinds: pd.Categorical, known: Kinds) -> np.ndarray:
    """The quantities, without their signs. A negative purchase becomes a return among the `kinds`."""
    if "quantity" not in rows.columns:
        return np.ones(len(kinds))
    amounts = values.numbers(
        rows.table, rows.columns["quantity"], "quantity", rows.leave_out("quantity"), gaps=True
    )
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
        _doubt_many_returns(table, undoing, int((undone & (after == 0)).sum()), codes, known)
    return left


def _doubt_many_returns(table: Table, undoing: Kind, cancelled: int, codes: np.ndarray, known: Kinds) -> None:
    """At a library or a rental, nearly all is returned, and that takes nothing back."""
    if not table.from_file or "purchase" not in undoing.undoes or cancelled < _FEW_RETURNS:
        return
    purchases = sum(np.count_nonzero(codes == known.code(name)) for name in undoing.undoes)
    if cancelled > purchases / 3 and undoing.name not in known.words:
        warn(
            f"{table.name}: returns cancel {cancelled:,} of the {purchases:,} purchases. If a return only ends a "
            f"loan or a rental, give {spelled(kinds={undoing.name: 'impression'})}. "
            f"If that is right, give {spelled(kinds={undoing.name: undoing.name})}."
        )


def _check_weighed_kinds(weights: Mapping[str, float] | None, kinds: pd.Categorical, known: Kinds) -> None:
    """A weight for a kind that the log lacks may be a slip of the pen, or be meant for the server's events."""
    names = list(kinds.categories)
    for word in weights or ():
        if (name := known.name_of(str(word))) in names or name in DEFAULT_KINDS:
            continue
        if near := did_you_mean(name, names):
            raise InputError(f"No event is of the kind {word!r}.{near} There are: {', '.join(names[:20])}.")
        warn(f"No event here is of the kind {word!r}. Its weight is kept for events that come later.")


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
        log.info(f"{table.name}: events: {said}. {spelled(weights={'view': 0.1})} changes one; 0 drops it.")
    return weights
