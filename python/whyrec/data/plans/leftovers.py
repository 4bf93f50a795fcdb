"""Columns that got no role, but whose values look as if they had one."""

from collections.abc import Callable

import numpy as np

from whyrec.data.plans import gaps, ids, labels, outliers
from whyrec.data.plans.bystanders import is_a_copy, is_a_property, is_harmless
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.labels import as_kinds, described, skipping
from whyrec.data.plans.moments import holds_times
from whyrec.data.plans.names import Fit, fit_of, name_of, words
from whyrec.data.plans.plan import Answer, ignoring, pick
from whyrec.data.plans.sample import Cells
from whyrec.data.plans.unexplained import doubt_the_rest
from whyrec.data.tables import times
from whyrec.data.tables.table import shown


def doubt_leftovers(draft: Draft) -> None:
    """Give each column one doubt at most, by the surest sign that it shows."""
    if draft.has_evidence:
        draft.explained.update(name for name in draft.unexplained if is_a_copy(draft, name))
    if draft.has_evidence and draft.table.headed:
        ids.doubt_user_column(draft)
        gaps.doubt_guests(draft)
        ids.doubt_item_column(draft)
        for role in ("user", "item"):
            ids.doubt_namesakes(draft, role)
    if draft.has_evidence:
        ids.doubt_basket_column(draft)
        ids.doubt_series(draft)
    checks = [_times, *labels.CHECKS, *((_scale, _quantities) if draft.has_evidence else ())]
    for check in checks:
        for name in draft.unexplained:
            if len(draft.sample[name]) and not draft.sample[name].are_records and name not in draft.explained:
                _apply(check, draft, name)
    if draft.has_evidence:
        if draft.table.from_file:
            outliers.doubt_items(draft)
        doubt_the_rest(draft)


def _apply(check: Callable[[Draft, str, Cells], None], draft: Draft, name: str) -> None:
    """A column that only spells another, as a status's name does its code, shares that one's doubt."""
    check(draft, name, draft.sample[name])
    if name in draft.doubted and draft.has_evidence:
        draft.explained.update(each for each in draft.unexplained if is_a_copy(draft, each))


def _is_wanted(draft: Draft, role: str) -> bool:
    """Tell whether the role has no column, and no doubt has offered one yet."""
    return draft.is_lacking(role) and not draft.has_asked(role)


def _vary_as_times_do(draft: Draft, cells: Cells) -> bool:
    """Tell whether nearly every row has a date, which follows neither from its person nor from its item."""
    if not draft.has_evidence or not cells.are_dates or cells.filled.mean() < 0.9:
        return False
    owners = filter(None, map(draft.cells, ("user", "item")))
    return not any(owner.accounts_for(cells) for owner in owners)


def _times(draft: Draft, name: str, cells: Cells) -> None:
    fit = fit_of("timestamp", name)
    if fit is None and _vary_as_times_do(draft, cells):  # A review is 'published', though a book is too.
        fit = Fit.LOOSE
    if fit is None or len(cells) < 2 or not _is_wanted(draft, "timestamp"):
        return
    is_named = bool(name_of(name).own & (words("time", "sure") - {"on", "at"}))
    has_digits = cells.texts.str.contains(r"\d").all()
    # Dates in a form or a language that whyrec can't read still have a year, or a time of day.
    is_dated = cells.texts.str.contains(r"\b(?:19|20)\d\d\D+\d|\d\D+(?:19|20)\d\d\b|\d:\d\d").all()
    if not (holds_times(name, cells) or is_dated or (is_named and has_digits and fit <= Fit.SURE)):
        return
    if fit > Fit.SURE and cells.describes(draft.cells("item")):
        return
    answers = [Answer("If it holds the times", pick("timestamp", name))]
    if draft.plan.day_first is None and times.day_orders(cells.column)[1]:
        answers = [
            Answer(
                f"If the {first} comes first in it", pick("timestamp", name) | {"day_first": first == "day"}
            )
            for first in ("day", "month")
        ]
    draft.doubt(
        f"{described(name, cells)} looks like times, but was left out, so the rows have no order.",
        *answers,
        Answer("If not", pick("timestamp")),
        about=[name],
    )


def _looks_like_ratings(draft: Draft, name: str, cells: Cells) -> bool:
    own = name_of(name).own
    if len(cells) < 2 or (cells.number_lines and (draft.plan.column("basket") or draft.has_asked("basket"))):
        return False
    if fit_of("rating", name) is not None or own & words("rating", "possible"):
        return cells.are_numbers
    is_a_code = bool(own & words("leftovers", "sorts"))
    is_something_else = is_harmless(name) or fit_of("item", name) is not None or is_a_code
    if not draft.plan.events and cells.are_scale and cells.numbers.max() in (5, 10):
        # Outside a log, stars outweigh a name: a French 'note' is a rating, and no remark.
        is_something_else = is_a_code or bool(own & (words("names", "id") | {"price", "cost"}))
    # Of several orders' lines, no two would get one rating.
    baskets = draft.cells("basket")
    is_the_orders = baskets is not None and cells.describes(baskets)
    is_a_mark = cells.are_scale or (not draft.plan.events and _are_percentages(cells))
    return is_a_mark and not is_something_else and not is_the_orders


def _are_percentages(cells: Cells) -> bool:
    return (
        cells.are_numbers and len(cells) >= 3 and cells.numbers.min() >= 0 and 10 < cells.numbers.max() <= 100
    )


def _scale(draft: Draft, name: str, cells: Cells) -> None:
    if not _is_wanted(draft, "rating") or not _looks_like_ratings(draft, name, cells):
        return
    has_enough = cells.rows >= 50 or draft.plan.column("basket")
    if has_enough and cells.describes(draft.cells("item"), draft.cells("user")):
        return
    answers = [Answer("If it is one", pick("rating", name))]
    text = "looks like a rating, but was left out, so every row is a like"
    if draft.is_lacking("quantity"):
        answers.append(Answer("If it is a quantity", pick("quantity", name)))
    if draft.plan.events and fit_of("rating", name) is None:
        text = "may be a rating, a quantity or a code, but was left out"
        answers[0] = Answer("If it is a rating", pick("rating", name))
        answers.reverse()
    draft.doubt(
        f"{shown(name)} ({cells.shares(21) if cells.are_scale else cells.examples()}) {text}.",
        *answers,
        skipping(name, [...], "If it tells which rows don't count"),
        *as_kinds(draft, name, cells),
        ignoring(name),
        about=[name],
    )


def _quantities(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt small whole numbers, of which the negative ones would be returns."""
    if (
        not _is_wanted(draft, "quantity")
        or draft.plan.column("rating")
        or cells.texts.str.startswith("[").any()
    ):
        return
    if fit_of("quantity", name) == Fit.SURE or _looks_like_quantities(draft, name, cells):
        draft.doubt(
            f"{described(name, cells)} looks like quantities, but was left out.",
            Answer("If it is", pick("quantity", name)),
            *[Answer("If it is a rating", pick("rating", name))] * cells.are_scale,
            skipping(name, [...], "If it tells which rows don't count"),
            ignoring(name),
            about=[name],
        )


def _looks_like_quantities(draft: Draft, name: str, cells: Cells) -> bool:
    if not cells.are_numbers or len(cells) < 2 or cells.are_flags or cells.number_lines:
        return False
    own = name_of(name).own
    may_count = "amount" in own or fit_of("quantity", name) is not None
    if own & (words("names", "id") | words("leftovers", "sorts")) or (is_harmless(name) and not may_count):
        return False
    if cells.describes(draft.cells("basket")):
        return False
    numbers = cells.numbers[cells.codes[cells.filled]]
    return (
        (numbers % 1 == 0).mean() > 0.9
        and 0 < np.nanmedian(numbers) <= 6
        and not is_a_property(draft, name, cells)
    )
