"""From a source and what the caller says of it, to its rows: open, sniff, voice the doubts, and obey."""

from dataclasses import replace
from itertools import chain
from typing import Any

from whyrec.data.plans.draft import KnownIds
from whyrec.data.plans.places import LAYOUTS
from whyrec.data.plans.plan import PICKS, Doubt, Plan, voice
from whyrec.data.plans.rows import Rows, rows_by
from whyrec.data.plans.sniffing import Sniffed, sniff
from whyrec.data.sources import is_path
from whyrec.data.tables.formats import read_in
from whyrec.data.tables.table import Table, as_table, listed, shown, stretches
from whyrec.data.tables.values import check_rounded
from whyrec.errors import InputError, log, spelled

_IN_MEMORY = " For a table in memory, whyrec.read_events(table, ...) and read_ratings take these."


def open_table(source: Any, plan: Plan, name: str = "The ratings") -> Table:
    if not is_path(source):
        return as_table(source, name)
    expected = [column for column in plan.used if not column.isdecimal()]
    return read_in(source, replace(plan.form, expected=expected, uneven=str(Doubt("", LAYOUTS)).strip()))


def sniff_source(
    source: Any, given: Plan, known_items: KnownIds = tuple, name: str = "The ratings"
) -> Sniffed:
    return sniff(open_table(source, given, name), given, known_items)


def rows_of(sniffed: Sniffed, allow_empty: bool = False) -> Rows:
    table, plan = sniffed.table, sniffed.plan
    if table.frame.empty and not allow_empty:
        rows = "events" if plan.events else "ratings"
        raise InputError(f"{table.name}: there are no {rows}. Give rows that hold a user and an item.")
    voice(sniffed.doubts, table.name, "" if table.from_file else _IN_MEMORY)
    if plan.columns:  # A tidy table's plan lacks them.
        _report(table, plan)
        _report_settings(table, plan)
    if table.from_file and len(table.frame) >= 10:
        for name in (*plan.columns_of("user"), *plan.columns_of("item")):
            check_rounded(table, name, stretches(table.frame[name]))
    return rows_by(table, plan)


def _roles_read(plan: Plan) -> list[str]:
    unread = () if plan.events else ("basket", "quantity", "event")
    return [role for role in PICKS if plan.column(role) and role not in unread]


def _report(table: Table, plan: Plan) -> None:
    """Say which column is which, unless the header says it all."""
    roles = {role: plan.columns_of(role) for role in _roles_read(plan)}
    taken = {
        *chain(*roles.values()),
        *plan.skip,
        *plan.returns,
        *plan.context,
        "weight" if plan.events else "",
    }
    left = [name for name in table.names if name not in taken]
    is_plain = not left and all(names == [role] for role, names in roles.items())
    if table.lists or (is_plain and not (plan.events and table.from_file)):
        return
    parts = ["read as events"] * bool(plan.events) + ["no header"] * (not table.headed)
    parts.append(", ".join(f"{role} from {' and '.join(map(shown, names))}" for role, names in roles.items()))
    parts += [f"left out {listed(left)}"] * bool(left)
    log.info(f"{table.name}: {'; '.join(parts)}.")


def _report_settings(table: Table, plan: Plan) -> None:
    """Name the setting that changes each guess, for `whyrec inspect`."""
    if table.from_file:
        guesses = (
            f"{listed(plan.columns_of(role))} ({spelled(**{PICKS[role]: ...})})" for role in _roles_read(plan)
        )
        rows = "events" if plan.events else "ratings"
        log.debug(f"{table.name}: {rows} ({spelled(events=not plan.events)}) from {', '.join(guesses)}.")
