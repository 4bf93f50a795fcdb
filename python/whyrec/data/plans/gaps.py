"""Rows that lack their item, user, time or rating."""

import numpy as np
import pandas as pd

from whyrec.data.plans.draft import Draft
from whyrec.data.plans.plan import PICKS, Answer, pick
from whyrec.data.plans.rows import counting_rows
from whyrec.data.plans.sample import Cells, Sample, percent
from whyrec.data.tables.shapes import members_of
from whyrec.data.tables.table import shown
from whyrec.data.tables.values import are_empty
from whyrec.errors import counted

_NOUNS = {"timestamp": "time is empty", "user": "user is missing", "rating": "rating is empty"}


def doubt_rows_without_items(draft: Draft, everything: Sample) -> None:
    """Such rows are skipped, which is a doubt if another column has known items in them."""
    names = draft.plan.columns_of("item")
    items = everything.joined(tuple(names))
    if items.filled.all() or draft.has_asked("item") or "" in draft.plan.skip.get(names[0], ()):
        return
    known = set(items.texts)
    for name in draft.free:
        cells = Cells(everything.frame[name][~items.filled])
        if len(cells) < 3 or (cells.are_numbers and cells.are_scale):
            continue
        members = members_of(cells.texts[:500]) if cells.are_lists else cells.texts
        if members.isin(known).mean() > 0.7:
            draft.doubt(
                f"{percent(cells.rows / len(everything))} of the rows have nothing in {shown(names[0])}, and are "
                f"skipped, but {shown(name)} names items in them.",
                Answer(
                    "To read both",
                    pick("item", *names, name) | ({"item_lists": True} if cells.are_lists else {}),
                ),
                Answer("If those rows don't count", {"skip": {names[0]: [""]}}),
                about=[name],
            )
            return


def doubt_guests(draft: Draft) -> None:
    """Doubt rows without a user, if a column that tells the known users apart has something in them too."""
    users, names = draft.cells("user"), draft.plan.columns_of("user")
    if users is None or users.filled.all() or "user" in draft.given.roles:
        return
    if any(_adds_a_column(answer) for doubt in draft.doubts for answer in doubt.answers):
        return
    for name in sorted(draft.unexplained, key=lambda each: -draft.sample[each].rows):
        cells = draft.sample[name]
        gained = cells.filled & ~users.filled
        if len(np.unique(cells.codes[gained])) >= 3 and _knows_people(draft, cells, users):
            draft.doubt(
                f"{percent(gained.mean())} of the rows have no user in {shown(names[0])}, but they have {shown(name)}.",
                Answer("To know those people by it", pick("user", *names, name)),
                Answer("To leave them unknown", pick("user", *names)),
                about=[name],
            )
            return


def _adds_a_column(answer: Answer) -> bool:
    return isinstance(answer.settings.get(PICKS["user"]), list)


def _knows_people(draft: Draft, cells: Cells, users: Cells) -> bool:
    """Tell whether each of its values is one person's, and lasts beyond an order, as an address or a device does."""
    baskets = draft.cells("basket")
    if len(users) < 10 or (baskets is not None and cells.accounts_for(baskets)):
        return False
    owned = len(np.unique(cells.codes[cells.filled & users.filled]))
    return cells.is_like(users) or (cells.accounts_for(users) and len(users) / 2 < owned < 2 * len(users))


def doubt_gaps(draft: Draft) -> None:
    """Reading would stop at such a row. Say so here, with the setting that skips it."""
    plan, table = draft.plan, draft.table
    needed = {
        "timestamp": True,
        "user": not (plan.events or plan.missing_user or plan.column("basket")),
        "rating": not (plan.events or plan.no_rating is not None or plan.column("event")),
    }
    roles = [role for role in needed if needed[role] and plan.column(role)]
    if not (roles := [role for role in roles if _gaps(draft, role, table.frame).any()]):
        return
    frame = counting_rows(table, plan)
    frame = frame[~are_empty(frame[plan.column("item")])]
    for role in ("user", "rating"):  # Among ratings, such rows are skipped before their times are read.
        if plan.column(role) and not plan.events and not needed[role]:
            frame = frame[~_gaps(draft, role, frame)]
    for role in roles:
        name = str(plan.column(role))
        if (gaps := _gaps(draft, role, frame)).any():
            draft.doubt(
                f"{table.unit} {frame.index[gaps.argmax()]}: the {_NOUNS[role]} "
                f"({counted(int(gaps.sum()), table.unit)} in all).",
                *[Answer("If they are guests, and a column has their orders", pick("basket", ...))]
                * (role == "user"),
                Answer("To skip such rows", {"skip": {name: [""]}}),
                Answer("To take it from another column there", pick(role, *plan.columns_of(role), ...)),
                *[Answer("To do without it", pick(role))] * (role != "user"),
                stops=True,
            )


def _gaps(draft: Draft, role: str, frame: pd.DataFrame) -> np.ndarray:
    return np.all([are_empty(frame[name]) for name in draft.plan.columns_of(role)], axis=0)
