"""Columns that got no role, but whose values look as if they had one."""

import numpy as np

from whyrec.data.plans import labels
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.labels import SORTS, as_kinds, described, is_a_property, is_harmless
from whyrec.data.plans.measures import holds_times
from whyrec.data.plans.names import Fit, fit_of, name_of, words
from whyrec.data.plans.plan import Answer, ignoring, pick
from whyrec.data.plans.sample import ENOUGH, Cells
from whyrec.data.tables import times
from whyrec.data.tables.table import shown


def doubt_leftovers(draft: Draft) -> None:
    """Give each column one doubt at most, by the surest sign that it shows."""
    checks = [*labels.CHECKS, _times, *((_scale, _quantities, _baskets) if draft.has_evidence else ())]
    for check in checks:
        for name in draft.unexplained:
            if len(draft.sample[name]):
                check(draft, name, draft.sample[name])
    if draft.has_evidence:
        for role in ("item", "user") if draft.table.headed else ():
            _other_ids(draft, role)
        labels.doubt_the_rest(draft)


def _is_wanted(draft: Draft, role: str) -> bool:
    """Tell whether the role has no column, and no doubt has offered one yet."""
    return draft.is_lacking(role) and not _has_asked(draft, role)


def _has_asked(draft: Draft, role: str) -> bool:
    firsts = (doubt.answers[0] for doubt in draft.doubts if doubt.answers)
    return any(pick(role).keys() <= answer.settings.keys() for answer in firsts)


def _times(draft: Draft, name: str, cells: Cells) -> None:
    fit = fit_of("timestamp", name)
    if fit is None or len(cells) < 2 or not _is_wanted(draft, "timestamp"):
        return
    is_named = bool(name_of(name).own & (words("time", "sure") - {"on", "at"}))
    has_digits = cells.texts.str.contains(r"\d").all()
    # Dates in a form or a language that whyrec can't read still have a year, or a time of day.
    is_dated = cells.texts.str.contains(r"\b(?:19|20)\d\d\D+\d|\d\D+(?:19|20)\d\d\b|\d:\d\d").all()
    if not (holds_times(name, cells) or (is_named and (is_dated or (has_digits and fit <= Fit.SURE)))):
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
    if len(cells) < 2 or (cells.number_lines and draft.plan.column("basket")):
        return False
    if fit_of("rating", name) is not None or own & words("rating", "possible"):
        return cells.are_numbers
    is_something_else = is_harmless(name) or fit_of("item", name) is not None or own & SORTS
    return cells.are_scale and not is_something_else


def _scale(draft: Draft, name: str, cells: Cells) -> None:
    if not _is_wanted(draft, "rating") or not _looks_like_ratings(draft, name, cells):
        return
    has_enough = cells.rows >= 50 or draft.plan.column("basket")
    if has_enough and cells.describes(draft.cells("item"), draft.cells("user")):
        return
    answers = [Answer("If it is one", pick("rating", name))]
    if draft.is_lacking("quantity"):
        answers.append(Answer("If it is a quantity", pick("quantity", name)))
    draft.doubt(
        f"{described(name, cells)} looks like a rating, but was left out, so every row is a like.",
        *answers,
        *as_kinds(draft, name, cells),
        ignoring(name),
        about=[name],
    )


def _quantities(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt small whole numbers, of which the negative ones would be returns."""
    if not _is_wanted(draft, "quantity") or draft.plan.column("rating"):
        return
    if fit_of("quantity", name) == Fit.SURE or _looks_like_quantities(draft, name, cells):
        draft.doubt(
            f"{described(name, cells)} looks like quantities, but was left out.",
            Answer("If it is", pick("quantity", name)),
            ignoring(name),
            about=[name],
        )


def _looks_like_quantities(draft: Draft, name: str, cells: Cells) -> bool:
    if not cells.are_numbers or len(cells) < 2 or cells.are_flags or cells.number_lines:
        return False
    own = name_of(name).own
    if own & (words("names", "id") | SORTS) or (is_harmless(name) and fit_of("quantity", name) is None):
        return False
    numbers = cells.numbers[cells.codes[cells.filled]]
    return (
        (numbers % 1 == 0).mean() > 0.9 and 0 < np.nanmedian(numbers) <= 6 and not is_a_property(draft, cells)
    )


def _is_an_id(name: str, cells: Cells) -> bool:
    """Tell whether it repeats as ids do, and is no measure."""
    if not 3 <= len(cells) <= 0.9 * cells.rows or holds_times(name, cells) or cells.are_clock_times:
        return False
    if cells.are_numbers and (cells.texts.str.contains(r"[.,$€£%]").any() or cells.number_lines):
        return False
    telling = name_of(name).all - words("names", "id", "name")
    others = words("leftovers", "harmless", "money") | words("names", "foreign", "property")
    return not telling & others


def _baskets(draft: Draft, name: str, cells: Cells) -> None:
    users = draft.cells("user")
    if users is None or not _is_wanted(draft, "basket") or draft.plan.column("rating"):
        return
    is_named = bool(name_of(name).own & words("basket", "sure", "visit"))
    if not _is_an_id(name, cells) or (
        draft.plan.column("event") and not (is_named or draft.plan.column("quantity"))
    ):
        return
    if len(users) < len(cells) < 0.8 * cells.rows and cells.decides(users, 0.02):
        draft.doubt(
            f"{described(name, cells)} looks like orders or visits, but was left out.",
            Answer("If it is", pick("basket", name)),
            Answer("If not", pick("basket")),
            about=[name],
        )


def _could_be(draft: Draft, role: str, other: Cells) -> bool:
    """Tell whether a column of ids could hold the users or the items, by how it goes with the others."""
    users, items, baskets = map(draft.cells, ("user", "item", "basket"))
    if any(owner is not None and owner.decides(other, 0.05) for owner in (users, items)):
        return False
    if baskets is not None and baskets.decides(other, 0.05) != (role == "user"):
        return False  # An order has one user, and several items.
    return users is None or not other.decides(users, 0.05)


def _other_ids(draft: Draft, role: str) -> None:
    """Where the name of the users' or the items' column is only likely, offer other columns of ids."""
    name, cells = draft.plan.column(role), draft.cells(role)
    if name is None or cells is None or role in draft.given.roles or _has_asked(draft, role):
        return
    fit = fit_of(role, name) or Fit.EXACT
    # Beside a sure name, only a column with far more values is a sign: a shop's clerks are its 'users'.
    if fit == Fit.EXACT or (fit == Fit.SURE and len(cells) >= ENOUGH):
        return
    fewest = len(cells) * (3 if fit == Fit.SURE else 0.5)
    ids = [each for each in draft.unexplained if _is_an_id(each, draft.sample[each])]
    rivals = [
        each
        for each in ids
        if len(draft.sample[each]) > fewest and _could_be(draft, role, draft.sample[each])
    ]
    if rivals or fit == Fit.LOOSE:
        draft.doubt(
            f"took {described(name, cells)} for the {role}, though its name may mean something else.",
            *(Answer(f"If it is {shown(each)}", pick(role, each)) for each in rivals[:3]),
            Answer("If that is right", pick(role, *draft.plan.columns_of(role))),
        )
