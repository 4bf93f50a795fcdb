"""The evidence on which a column without a role is left out in silence."""

from functools import cache

import numpy as np

from whyrec.data.plans.counting import are_returns
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.names import Fit, fit_of, name_of, table_of_words, words, words_of
from whyrec.data.plans.sample import Cells
from whyrec.data.tables.columns import is_attribute

FEW = 20  # A column that sorts the rows into kinds has at most this many values, or else one that prevails.


def fits(name: str, *roles: str) -> bool:
    return any(fit_of(role, name) not in (None, Fit.LOOSE) for role in roles)


def is_about_undoing(name: str) -> bool:
    return bool(name_of(name).all & (words("status", "void_flag") | {"return"}))


def is_harmless(name: str) -> bool:
    """Tell whether its name speaks of the circumstances, and has no word that may speak of what happened."""
    said = name_of(name)
    if sorted(said.own) in map(sorted, map(str.split, table_of_words()["leftovers"]["harmless_names"])):
        return True
    if not said.all:
        return bool(words("leftovers", "harmless").intersection(words_of(name)))
    if said.all & words("leftovers", "telling") or said.own & words("status", "void_flag", "odd_if_yes"):
        return False
    if said.own & words("status", "sure"):  # A 'billing state' is a place, and a 'shipping status' is not.
        return "state" in said.own and bool(said.all & words("leftovers", "places"))
    is_a_sort = said.own & (words("leftovers", "sorts") - words("names", "id"))
    if is_a_sort and said.own & words("leftovers", "unsorted"):
        return False
    circumstances = (
        words("leftovers", "harmless", "money") | words("names", "foreign") | words("user", "device")
    )
    if said.own - circumstances - _neutral_words():
        return False
    # A plain 'name' or 'group' may be anything's, but a 'customer group' is known.
    owners = words("user", "sure", "possible") | words("item", "sure") - {"item", "lineitem"}
    return bool(said.all & circumstances or (said.own & words("leftovers", "vague") and said.all & owners))


@cache
def _neutral_words() -> frozenset[str]:
    return frozenset().union(
        words("names", "id", "name", "property"),
        words("leftovers", "vague", "neutral"),
        words("user", "sure", "possible"),
        words("item", "sure", "possible", "filler"),
        words("basket", "sure", "possible", "visit"),
        words("time", "sure"),
    )


def is_a_property(draft: Draft, name: str, cells: Cells) -> bool:
    """Tell whether it follows from the item, the person, the kind of event or the rating."""
    if any(follows_from(draft.cells(role), cells) for role in ("event", "rating")):
        return True
    items = draft.cells("item")
    if is_attribute(name) and items is not None and items.decides(cells.with_blanks, 0.1):
        return True
    # Two or three sorts of item or of person may be goods and fees, or customers and robots.
    if cells is draft.sample[name] and len(cells.with_blanks) <= 3 and not _is_a_persons(name):
        return False
    occasion = draft.cells("basket") or draft.cells("timestamp")
    return cells.with_blanks.describes(items) or cells.with_blanks.describes(draft.cells("user"), occasion)


def _is_a_persons(name: str) -> bool:
    return bool(name_of(name).own & (words("names", "name") | words("catalog", "personal")))


def follows_from(cause: Cells | None, cells: Cells) -> bool:
    """Tell whether each of a few values goes with one value of the cells, or with none."""
    if cause is None or not cause.are_labels:
        return False
    return cause.with_blanks.decides(cells.with_blanks)


def are_few(cells: Cells) -> bool:
    has_one_that_prevails = cells.counts.max(initial=0) > 0.3 * cells.rows and not cells.are_numbers
    are_words = cells.are_labels and not (cells.are_times or cells.are_clock_times or cells.are_records)
    if cells.are_numbers and len(cells) > 12:  # It is a measure.
        return False
    return are_words and (len(cells) <= FEW or has_one_that_prevails)


def are_alike(one: Cells, other: Cells) -> bool:
    return one.are_labels and follows_from(one, other) and follows_from(other, one)


def is_a_copy(draft: Draft, name: str) -> bool:
    """Tell whether it parts the rows just as a column does that is doubted, or settled, already."""
    cells = draft.sample[name]
    others = (
        draft.sample[str(each)]
        for each in (*draft.doubted, *draft.plan.ignore, *draft.plan.skip, *draft.plan.columns_of("status"))
    )
    return any(are_alike(cells, each) for each in others)


def tells_nothing_new(draft: Draft, name: str, cells: Cells) -> bool:
    """Tell whether it only repeats what the roles say, or what another doubt is about."""
    if is_a_property(draft, name, cells):
        return True
    known = [*draft.plan.columns_of("status"), *draft.plan.skip, *draft.plan.returns, *draft.doubted]
    if any(follows_from(draft.sample[each], cells) for each in known if each != name):
        return True
    either = cells.with_blanks
    return len(either) == 2 and only_tells_returns(draft, either.codes == 0)


def was_refused(draft: Draft, name: str) -> bool:
    """Tell whether the caller has said that the rows have no status, and this would be it."""
    is_refused = "status" in draft.given.roles and not draft.plan.column("status")
    return is_refused and bool(name_of(name).own & words("status", "sure", "void_flag"))


def only_tells_returns(draft: Draft, rows: np.ndarray) -> bool:
    """Tell whether these rows, or all the others, are returns that are known as such already."""
    known = are_returns(draft.sample.frame, draft.plan)
    return bool(known.any() and (known[rows].all() or known[~rows].all()))
