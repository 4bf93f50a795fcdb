"""Obeying a plan: one column for each role, and only the rows that count. Nothing is guessed here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whyrec.data.plans.counting import (
    among,
    are_superseded,
    are_void,
    continued,
    is_void_flag,
    marked,
    void_in,
)
from whyrec.data.plans.plan import ANY_VALUE, PICKS, Plan, pick
from whyrec.data.tables import values
from whyrec.data.tables.shapes import members_of
from whyrec.data.tables.table import Table, listed, shown
from whyrec.data.tables.times import times
from whyrec.data.tables.values import are_empty, first_filled, text_of
from whyrec.domain.kinds import DEFAULT_KINDS
from whyrec.errors import counted, log, spelled, unvoiced, warn

_ABOUT_AN_ITEM = ("purchase", "return", "cart", "like", "rate", "watch", "play", "listen", "read")
_COUNTED = re.compile(r"^(?P<before>\d+) ?[x\u00d7] (?P<name>.+)$|^(?P<other>.+) [x\u00d7] ?(?P<after>\d+)$")


@dataclass(frozen=True)
class Rows:
    table: Table
    plan: Plan
    columns: dict[str, str]  # Each role that has any column has one here.
    # It has the user, basket and item of each order line that a status or a setting took out.
    voided: pd.DataFrame | None = None

    def leave_out(self, role: str) -> str:
        """Word a cure for a message."""
        return (
            f"leave the column out with {spelled(**pick(role))}"
            if self.table.from_file
            else "drop the column"
        )


def rows_by(table: Table, plan: Plan) -> Rows:
    rows, voided = _in_columns(table, plan), []
    for unwanted in (_superseded, _skipped, _void, _without_an_item):
        if (dropped := unwanted(rows)) is not None and dropped.any():
            if unwanted in (_skipped, _void) and "basket" in rows.columns:
                voided.append(_order_lines(rows, dropped))
            rows = replace(rows, table=replace(rows.table, frame=rows.table.frame[~dropped]))
    rows = _with_returns(_split(rows) if plan.item_lists else rows)
    return replace(rows, voided=pd.concat(voided, ignore_index=True)) if voided else rows


def _order_lines(rows: Rows, wanted: np.ndarray) -> pd.DataFrame:
    names = {role: rows.columns[role] for role in ("user", "basket", "item") if role in rows.columns}
    lines = replace(rows, table=replace(rows.table, frame=rows.table.frame.loc[wanted, list(names.values())]))
    if rows.plan.item_lists:
        with unvoiced():
            lines = _split(lines)
    cells = {role: text_of(lines.table.frame[name]) for role, name in names.items()}
    return pd.DataFrame({"user": "", **cells})


def counting_rows(table: Table, plan: Plan) -> pd.DataFrame:
    """Return the rows that no status and no setting takes out, without a word. They may yet lack an item."""
    frame = _in_columns(table, plan).table.frame
    if plan.column("row_id"):
        frame = frame[~are_superseded(frame, plan, None)]
    frame = frame[~marked(frame, plan.skip)]
    return frame[~are_void(frame, plan)]


def _in_columns(table: Table, plan: Plan) -> Rows:
    frame = table.frame
    if table.from_file and (basket := plan.column("basket")):
        heading = [*plan.columns_of("user"), *plan.columns_of("timestamp")]
        others = [*plan.columns_of("status"), *plan.skip, *plan.returns, *map(str, plan.context)]
        frame = continued(frame, basket, heading, others)
    frame = _without_markers(frame, plan)
    named = (role for role in PICKS if role not in ("status", "row_id"))
    columns = {role: names[0] for role in named if (names := plan.columns_of(role))}
    if plan.item_lists:
        frame = _stacked(frame, plan)
    return Rows(replace(table, frame=_one_column_each(frame, plan, list(columns))), plan, columns)


def _with_returns(rows: Rows) -> Rows:
    """Give a negative quantity to the rows that the caller has marked as returns."""
    table = rows.table
    if not (returned := marked(table.frame, rows.plan.returns)).any():
        return rows
    name, amounts = rows.columns.get("quantity"), np.ones(len(returned))
    if name is not None:
        amounts = values.numbers(table, name, "quantity", rows.leave_out("quantity"), gaps=True)
    signed = np.where(returned, -np.abs(np.nan_to_num(amounts, nan=1.0)), amounts)
    name = name or "signed quantity"
    frame = table.frame.assign(**{name: signed})
    return Rows(replace(table, frame=frame), rows.plan, rows.columns | {"quantity": name})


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
    found = among(frame[name], markers)
    if not found.any():
        return frame
    column = frame[name] if frame[name].dtype.kind == "O" else frame[name].astype(object)
    return frame.assign(**{name: column.mask(found, "").array})


def are_devices(users: np.ndarray, devices: np.ndarray) -> np.ndarray:
    """Until a person signs in, some logs write their device's id as the user, maybe behind a prefix."""
    # Short ids are equal by chance.
    pairs = zip(users, devices, strict=True)
    return np.fromiter(
        (len(device) > 5 and user.endswith(device) for user, device in pairs), bool, len(users)
    )


def _people(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """A device that only one person ever signed in on is that person, also before they did."""
    users = pd.Series(text_of(frame[names[0]]), dtype=object)
    for name in names[1:]:
        others = pd.Series(text_of(frame[name]), dtype=object)
        are_known = (users != "") & ~are_devices(users.to_numpy(), others.to_numpy())
        both = pd.DataFrame({"user": users, "other": others})[are_known & (others != "")].drop_duplicates()
        owners = both.drop_duplicates("other", keep=False).set_index("other")["user"]
        # Device 5 is not customer 5.
        if len(both) and (both["user"] != both["other"]).all():
            taken = others.isin(users) & (others != "") & others.str.isdecimal()
            spelled_apart = others.mask(taken, f"{name} " + others)
        else:
            spelled_apart = others
        unowned = users.where(users != "", spelled_apart)
        users = users.where(are_known, others.map(owners).astype(object).fillna(unowned))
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
    if not (table.from_file or rows.plan.events) or table.frame.empty:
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
            f"{spelled(**pick('item', *rows.plan.columns_of('item'), ...))}. "
            f"If they are about none, give {spelled(skip={rows.columns['item']: ['']})}."
        )
    return empty


def _skipped(rows: Rows) -> np.ndarray | None:
    table = rows.table
    dropped = np.zeros(len(table.frame), bool) if rows.plan.skip else None
    for name, unwanted in rows.plan.skip.items():
        if unwanted and (own := among(table.frame[name], unwanted) & ~dropped).any():  # type: ignore[operator]
            which = "a value" if unwanted == (ANY_VALUE,) else listed(list(unwanted))
            log.info(
                f"{table.name}: skipped {counted(int(own.sum()), table.unit)} with {which} in {shown(name)}."
            )
            dropped |= own
    return dropped


def _superseded(rows: Rows) -> np.ndarray | None:
    table, plan = rows.table, rows.plan
    if not plan.column("row_id"):
        return None
    name = rows.columns.get("timestamp")
    is_timed = name is not None and not are_empty(table.frame[name]).any()
    seconds = times(table, str(name), plan.day_first, rows.leave_out("timestamp")) if is_timed else None
    dropped = are_superseded(table.frame, plan, seconds)
    log.info(f"{table.name}: skipped {counted(int(dropped.sum()), table.unit)} for a later version.")
    return dropped


def _void(rows: Rows) -> np.ndarray | None:
    table, names = rows.table, rows.plan.columns_of("status")
    if not names or not (void := are_void(table.frame, rows.plan)).any():
        return None
    causes, left = [], table.frame[void]
    for name in names:
        if (own := void_in(name, left[name])).any():
            which = "a value" if is_void_flag(name) else listed(list(values.tally(left[name][own])))
            causes.append(f"{which} in {shown(name)}")
            left = left[~own]
    warn(
        f"{table.name}: skipped {counted(int(void.sum()), table.unit)} of cancelled or failed orders, with "
        f"{' or '.join(causes)}. To keep them, {rows.leave_out('status')}."
    )
    return void
