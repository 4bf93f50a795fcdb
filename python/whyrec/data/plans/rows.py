"""Obeying a plan: one column for each role, and only the rows that count. Nothing is guessed here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whyrec.data.plans.kinds import is_void
from whyrec.data.plans.plan import ANY_VALUE, NEGATIVE, PICKS, Plan, pick
from whyrec.data.tables import values
from whyrec.data.tables.shapes import members_of
from whyrec.data.tables.table import Table, listed, shown
from whyrec.data.tables.values import are_empty, are_set, first_filled, text_of
from whyrec.domain.kinds import DEFAULT_KINDS
from whyrec.errors import counted, log, spelled, warn

_ABOUT_AN_ITEM = ("purchase", "return", "cart", "like", "rate", "watch", "play", "listen", "read")
_COUNTED = re.compile(r"^(?P<before>\d+) ?[x\u00d7] (?P<name>.+)$|^(?P<other>.+) [x\u00d7] ?(?P<after>\d+)$")


@dataclass(frozen=True)
class Rows:
    table: Table
    plan: Plan
    columns: dict[str, str]  # Each role that has any column has one here.

    def leave_out(self, role: str) -> str:
        """Word a cure for a message."""
        return (
            f"leave the column out with {spelled(**pick(role))}"
            if self.table.from_file
            else "drop the column"
        )


def rows_by(table: Table, plan: Plan) -> Rows:
    frame = _without_markers(table.frame, plan)
    if table.from_file and (basket := plan.column("basket")):
        heading = [*plan.columns_of("user"), *plan.columns_of("timestamp"), *plan.columns_of("status")]
        frame = continued(frame, basket, heading, [*plan.skip, *map(str, plan.context)])
    columns = {role: names[0] for role in PICKS if (names := plan.columns_of(role)) and role != "status"}
    if plan.item_lists:
        frame = _stacked(frame, plan)
    rows = Rows(replace(table, frame=_one_column_each(frame, plan, list(columns))), plan, columns)
    for unwanted in (_without_an_item, _skipped, _void):
        if (dropped := unwanted(rows)) is not None and dropped.any():
            rows = replace(rows, table=replace(rows.table, frame=rows.table.frame[~dropped]))
    return _split(rows) if plan.item_lists else rows


def _without_markers(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Empty the cells whose word stands for no user, no item or no rating."""
    for name in plan.columns_of("user"):
        frame = _without(frame, name, plan.missing_user)
    for name in plan.columns_of("item"):
        frame = _without(frame, name, plan.no_item)
    if plan.no_rating is not None:
        for name in plan.columns_of("rating"):
            frame = _without(frame, name, [str(plan.no_rating)])
    return frame


def _one_column_each(frame: pd.DataFrame, plan: Plan, roles: list[str]) -> pd.DataFrame:
    """Join a role's several columns in its first. Lists of items and their quantities are stacked already."""
    stacked = ("item", "quantity") if plan.item_lists else ()
    joined = {
        names[0]: _JOINS.get(role, first_filled)(frame, names)
        for role in roles
        if role not in stacked and len(names := plan.columns_of(role)) > 1
    }
    return frame.assign(**joined) if joined else frame


def _without(frame: pd.DataFrame, name: str, markers: Sequence[str]) -> pd.DataFrame:
    """Empty the cells in which a column holds a sign for none."""
    if not markers:
        return frame
    marked = _among(frame[name], markers)
    if not marked.any():
        return frame
    column = frame[name] if frame[name].dtype.kind == "O" else frame[name].astype(object)
    return frame.assign(**{name: column.mask(marked, "").array})


def _among(column: pd.Series, wanted: Sequence[str]) -> np.ndarray:
    """Find these values whatever their letter case, and 0 for 0.0."""
    codes, cells = values.texts(column)
    found = cells.str.casefold().isin([each.casefold() for each in wanted]).to_numpy(bool)
    numbers = values.spelled_numbers(pd.Series(list(wanted), dtype=object), None)[0]
    # Long ids would not survive as floats.
    numbers = numbers[np.abs(numbers) < 2**53]
    if len(numbers) or NEGATIVE in wanted:
        own = values.amounts(cells, None)
        found = found | np.isin(own, numbers) | ((own < 0) & (NEGATIVE in wanted))
    return found[codes] | (are_set(column) if ANY_VALUE in wanted else False)


def continued(frame: pd.DataFrame, basket: str, heading: list[str], others: list[str]) -> pd.DataFrame:
    """Shops write an order's customer, time and status on its first line only, and then maybe `others` too."""
    gaps = {name: empty for name in heading if (empty := are_empty(frame[name])).any()}
    if not gaps:
        return frame
    orders, unnamed = frame[basket].array, are_empty(frame[basket])
    follows = np.r_[False, np.asarray(pd.Series(orders[1:] == orders[:-1]).fillna(False), bool)] & ~unnamed
    if len(gaps) == len(heading) > 1 and not unnamed[0]:
        # A line that says nothing of its order at all belongs to the one above.
        gaps[basket] = unnamed & np.all(list(gaps.values()), axis=0)
        follows |= gaps[basket]
    filled = {name: empty & follows for name, empty in gaps.items()}
    filled = {name: blank for name, blank in filled.items() if (blank[1:] & ~gaps[name][:-1]).any()}
    if not filled:
        return frame
    for name in others:
        if name not in filled and (empty := are_empty(frame[name]))[follows].all() and not empty.all():
            filled[name] = follows
    above = {
        name: np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))
        for name, blank in filled.items()
    }
    return frame.assign(**{name: frame[name].array.take(rows) for name, rows in above.items()})


def _people(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """A device that only one person ever signed in on is that person, also before they did."""
    users = pd.Series(text_of(frame[names[0]]), dtype=object)
    for name in names[1:]:
        others = pd.Series(text_of(frame[name]), dtype=object)
        both = pd.DataFrame({"user": users, "other": others})[
            (users != "") & (others != "")
        ].drop_duplicates()
        owners = both.drop_duplicates("other", keep=False).set_index("other")["user"]
        # Device 5 is not customer 5.
        if len(both) and (both["user"] != both["other"]).all():
            taken = others.isin(users) & (others != "") & others.str.isdecimal()
            spelled_apart = others.mask(taken, f"{name} " + others)
        else:
            spelled_apart = others
        users = users.where(users != "", others.map(owners).astype(object).fillna(spelled_apart))
    return users.set_axis(frame.index)


def _moments(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """Read a date and a time of day; or a year, a month, a day and so on; or the first column that is filled."""
    parts = [pd.Series(text_of(frame[name]), frame.index, dtype=object) for name in names]
    if len(parts) > 2 and parts[0].head(100).str.fullmatch(r"\d{4}").all():
        year, month, day, hour, minute, second = [part.str.zfill(2) for part in parts[:6]] + ["00"] * (
            6 - len(parts)
        )
        return year + "-" + month + "-" + day + " " + hour + ":" + minute + ":" + second
    if parts[1].head(1000).str.match(r"\d{1,2}:\d\d").any():
        return (parts[0].str.replace(r"[ T]00:00(:00)?$", "", regex=True) + " " + parts[1]).str.strip()
    return first_filled(frame, names)


_JOINS = {"user": _people, "timestamp": _moments}


def _stacked(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Make a row for each of a row's columns of items, with the quantity that goes with it."""
    items, quantities = plan.columns_of("item"), plan.columns_of("quantity")
    if len(items) < 2:
        return frame
    parts = []
    for at, name in enumerate(items):
        own = {items[0]: frame[name].array}
        if len(quantities) == len(items):
            own[quantities[0]] = frame[quantities[at]].array
        parts.append(frame.assign(**own)[~are_empty(frame[name])])
    return pd.concat(parts).sort_index(kind="stable")


def _split(rows: Rows) -> Rows:
    """Make a row for each member of a cell's list. '2 x Mug' is two of 'Mug'."""
    table, name = rows.table, rows.columns["item"]
    members = members_of(table.frame[name])
    if len(members) > len(table.frame):
        log.info(f"{table.name}: read each cell of {shown(name)} as a list of items.")
    own, columns = {name: members.to_numpy()}, rows.columns
    if members.head(1000).str.match(_COUNTED).mean() > 0.1:
        parts = members.str.extract(_COUNTED)
        own[name] = parts["name"].fillna(parts["other"]).fillna(members).to_numpy()
        own[f"{name} count"] = parts["before"].fillna(parts["after"]).fillna("1").to_numpy()
        columns = columns | {"quantity": f"{name} count"}
    return Rows(replace(table, frame=table.frame.iloc[members.index].assign(**own)), rows.plan, columns)


def _without_an_item(rows: Rows) -> np.ndarray | None:
    """A kind that never has an item, such as a page view, is only counted. Any other such row is a warning."""
    table = rows.table
    if not (table.from_file or rows.plan.events):
        return None
    empty = are_empty(table.frame[rows.columns["item"]])
    if not empty.any():
        return None
    if empty.all():
        raise table.error(
            0, f"no {table.unit} has an item. Pick their column with {spelled(**pick('item', ...))}."
        )
    lost = empty
    if "event" in rows.columns:
        codes, words = values.texts(table.frame[rows.columns["event"]])
        kinds = DEFAULT_KINDS.changed(rows.plan.kinds)
        matters = np.array([kinds.name_of(word) in _ABOUT_AN_ITEM for word in words])
        has_items = np.bincount(codes[~empty], minlength=len(words)) > np.bincount(
            codes[empty], minlength=len(words)
        )
        lost = empty & (matters | has_items)[codes]
        if (idle := empty & ~lost).any():
            said = listed(words[np.unique(codes[idle])].tolist(), 8)
            log.info(
                f"{table.name}: skipped {counted(int(idle.sum()), table.unit)} about no item, of the kinds {said}."
            )
    if lost.any():
        first = int(lost.argmax())
        kind = f", a {shown(words[codes[first]])}" if "event" in rows.columns else ""
        warn(
            f"{table.name}: skipped {counted(int(lost.sum()), table.unit)} without an item, such as {table.unit} "
            f"{table.frame.index[first]}{kind}. If they have it in another column, give both: "
            f"{spelled(**pick('item', *rows.plan.columns_of('item'), ...))}."
        )
    return empty


def _skipped(rows: Rows) -> np.ndarray | None:
    table = rows.table
    dropped = np.zeros(len(table.frame), bool) if rows.plan.skip else None
    for name, unwanted in rows.plan.skip.items():
        if unwanted and (own := _among(table.frame[name], unwanted) & ~dropped).any():  # type: ignore[operator]
            which = "a value" if unwanted == (ANY_VALUE,) else listed(list(unwanted))
            log.info(
                f"{table.name}: skipped {counted(int(own.sum()), table.unit)} with {which} in {shown(name)}."
            )
            dropped |= own
    return dropped


def _void(rows: Rows) -> np.ndarray | None:
    table, names = rows.table, rows.plan.columns_of("status")
    if not names:
        return None
    void = np.zeros(len(table.frame), bool)
    for name in names:
        codes, cells = values.texts(table.frame[name])
        void |= cells.map(is_void).to_numpy(bool)[codes]
    if void.any():
        void[np.flatnonzero(void)[_are_the_refunds(rows, table.frame[void])]] = False
    if void.any():
        warn(
            f"{table.name}: skipped {counted(int(void.sum()), table.unit)} of cancelled or failed orders, by "
            f"{listed(names)}. To keep them, {rows.leave_out('status')}."
        )
    return void


def _are_the_refunds(rows: Rows, void: pd.DataFrame) -> np.ndarray:
    """A return's own row may say 'refunded'. It stays, unless its purchase says so too and goes anyway."""
    columns, undoing = rows.columns, np.zeros(len(void), bool)
    if "quantity" in columns:
        undoing |= _among(void[columns["quantity"]], [NEGATIVE])
    if "event" in columns:
        kinds = DEFAULT_KINDS.changed(rows.plan.kinds)
        undoing |= kinds.undoing[[kinds.code(word) for word in text_of(void[columns["event"]])]]
    statuses = zip(*(text_of(void[name]) for name in rows.plan.columns_of("status")), strict=True)
    undoing &= np.array(
        [not re.search("(?i)fail|declin|reject|denied|void", " ".join(each)) for each in statuses]
    )
    pairs = pd.MultiIndex.from_arrays(
        [text_of(void[columns[role]]) for role in ("user", "item") if role in columns]
    )
    return undoing & ~pairs.isin(pairs[~undoing])
