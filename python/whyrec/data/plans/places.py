"""Roles in a table without a header, by the columns' places and values."""

import numpy as np

from whyrec.data.plans.draft import Draft
from whyrec.data.plans.happenings import known_kinds
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.sample import Cells
from whyrec.data.tables.table import shown
from whyrec.data.tables.values import are_row_numbers

LAYOUTS = (
    Answer("If each line holds a user and then their items", {"item_lists": True}),
    Answer("If it is a basket without an id", {"layout": "baskets"}),
    Answer("If there is a column for each item", {"layout": "matrix"}),
)
_MOST = 4  # Their order can tell this many columns apart.


def choose_by_place(draft: Draft) -> None:
    """The order is user, item, and then rating and time, which their values tell apart."""
    if len(draft.free) > 2 and not draft.plan.picked and _has_no_order(draft, draft.free):
        return
    free = _without_an_index(draft)
    if len(free) + len(draft.plan.picked) <= _MOST:
        _take_in_order(draft, free)
        if draft.has_evidence and not draft.given.picked:
            _check(draft)
    elif draft.is_open("user") or draft.is_open("item"):
        draft.doubt(
            f"it has {len(draft.table.names)} columns and no header. Its first row is {_first_row(draft)}.",
            Answer("To pick them by number", pick("user", ...) | pick("item", ...)),
            *LAYOUTS,
            stops=True,
        )


def _without_an_index(draft: Draft) -> list[str]:
    """Return the free columns. Once the ids are picked, row numbers in the first are no rating."""
    free = draft.free
    has_ids = draft.plan.column("user") and draft.plan.column("item")
    is_index = (
        has_ids and len(free) > 1 and free[0] == "column 1" and are_row_numbers(draft.table.frame[free[0]])
    )
    return free[1:] if is_index else free


def _take_in_order(draft: Draft, free: list[str]) -> None:
    for role in ("user", "item"):
        if draft.is_open(role) and free:
            draft.take(role, free.pop(0))
    for name in free:
        fitting = _role_of(draft, draft.sample[name], bool(draft.given.picked))
        if fitting and draft.is_open(fitting):
            draft.take(fitting, name)


def _first_row(draft: Draft) -> str:
    return ", ".join(shown(cell) for cell in draft.table.frame.iloc[:1, :12].to_numpy(object).ravel())


def _role_of(draft: Draft, cells: Cells, picked: bool) -> str | None:
    has_numbers = cells.share(np.isfinite(cells.numbers)) > 0
    if _are_times(cells) or (has_numbers and not draft.is_open("rating") and draft.plan.column("rating")):
        return "timestamp"
    if cells.share(known_kinds(cells)) > 0.5:
        return "event"
    return "rating" if has_numbers or not picked else None


def _are_times(cells: Cells) -> bool:
    return cells.are_dates or cells.share(cells.texts.str.fullmatch(r"\d{8,}(?:\.\d*)?")) > 0.5


def _has_no_order(draft: Draft, free: list[str]) -> bool:
    first, second, third = (draft.sample[name] for name in free[:3])
    is_index = draft.has_evidence and are_row_numbers(first.column) and not second.are_unique
    if is_index and not (third.are_scale or _are_times(third) or len(third) < 3):
        draft.doubt(
            "it has no header, and column 1 counts the rows, as a saved index does.",
            Answer("If so", pick("user", 2) | pick("item", 3)),
            Answer("If it holds the users", pick("user", 1)),
            stops=True,
        )
        return True
    shared = set(first.texts) & set(second.texts) & set(third.texts)
    if 2 * len(shared) > len(third) and not third.texts.str.match(r"\d").any():
        draft.doubt("it has no header, and the same names in every column.", *LAYOUTS, stops=True)
        return True
    return False


def _check(draft: Draft) -> None:
    """Doubt values that speak against the usual order."""
    users, items, ratings, moments = map(draft.cells, ("user", "item", "rating", "timestamp"))
    if users is None or items is None:
        return
    signs = [
        ("each user has one item, again and again", users.decides(items) and len(users) < 0.7 * users.rows),
        ("the users are dates", users.are_dates),
        (
            "the ratings look like ids",
            ratings is not None and ratings.are_numbers and ratings.numbers.min() >= 100,
        ),
        (
            "the ratings look like prices",
            ratings is not None and len(ratings) > 5 and ratings.describes(items),
        ),
        ("the times are only a few numbers", moments is not None and moments.are_scale),
    ]
    for sign in [sign for sign, is_seen in signs if is_seen][:1]:
        draft.doubt(
            f"it has no header, so its columns were read as user, item, rating and time, but then {sign}. "
            f"Its first row is {_first_row(draft)}.",
            Answer("To pick them by number", pick("user", ...) | pick("item", ...) | pick("rating", ...)),
        )
