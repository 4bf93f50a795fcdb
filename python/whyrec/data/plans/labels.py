"""Columns that got no role, but may say that some rows are of another kind, or don't count."""

import numpy as np

from whyrec.data.plans.draft import Draft
from whyrec.data.plans.happenings import known_kinds
from whyrec.data.plans.kinds import is_fine, is_void, meaning_of, nearest_kind
from whyrec.data.plans.names import Fit, fit_of, name_of, words, words_of
from whyrec.data.plans.plan import ANY_VALUE, NEGATIVE, Answer, ignoring, pick
from whyrec.data.plans.sample import NO, Cells
from whyrec.data.tables.columns import is_attribute
from whyrec.data.tables.table import listed, shown
from whyrec.data.tables.values import are_set

SORTS = frozenset({"type", "kind", "status", "state", "flag", "result", "outcome", "reason", "code", "class"})
_FEW = 20  # A column that may sort the rows into kinds has at most this many distinct values.


def described(name: str, cells: Cells) -> str:
    return f"{shown(name)} ({cells.examples()})"


def is_harmless(name: str) -> bool:
    """Tell whether its name speaks of the circumstances, and not of what happened."""
    said = name_of(name)
    if is_attribute(name) or said.all & (words("names", "foreign") | words("user", "device")):
        return True
    telling = said.all - words("names", "id", "name")
    if _fits(name, "status") or telling & {"status", "result", "outcome"}:
        return False
    if telling and telling <= words("event", "sure", "possible", "filler"):
        return False
    return bool((telling or said.all) & words("leftovers", "harmless"))


def is_a_property(draft: Draft, cells: Cells) -> bool:
    """Tell whether it follows from the item, the person or the kind of event."""
    occasion = draft.cells("basket") or draft.cells("timestamp")
    kinds = draft.cells("event")
    if kinds is not None and kinds.decides(cells) and _is_filled_by_kind(kinds, cells):
        return True
    return cells.describes(draft.cells("item")) or cells.describes(draft.cells("user"), occasion)


def _is_filled_by_kind(kinds: Cells, cells: Cells) -> bool:
    """Tell whether no kind has rows with a value and rows without one."""
    return not set(kinds.codes[cells.filled].tolist()) & set(kinds.codes[~cells.filled].tolist())


def as_kinds(draft: Draft, name: str, cells: Cells) -> list[Answer]:
    """Return the answer that makes it the column of events, if there is none."""
    if not draft.is_lacking("event") or len(cells) > _FEW:
        return []
    kinds = {text: nearest_kind(text) or ... for text in cells.texts if meaning_of(text) is None}
    return [Answer("If it holds kinds of event", pick("event", name) | ({"kinds": kinds} if kinds else {}))]


def _fits(name: str, *roles: str) -> bool:
    return any(fit_of(role, name) not in (None, Fit.LOOSE) for role in roles)


def _was_refused(draft: Draft, name: str) -> bool:
    """Tell whether the caller has said that the rows have no status, or no kind, and this would be it."""
    refused = (
        role for role in ("status", "event") if role in draft.given.roles and not draft.plan.column(role)
    )
    return any(fit_of(role, name) is not None for role in refused)


def _share(rows: np.ndarray) -> str:
    return f"{max(rows.mean(), 0.01):.0%}"


def _marks(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt a value under a name such as 'is test' or 'refunded amount'."""
    said = name_of(name)
    is_odd = said.own & words("status", "odd_if_yes") and (cells.are_flags or cells.are_dates)
    is_void_flag = said.own & (words("status", "void_flag") | {"return", "returned"})
    if not (is_odd or is_void_flag) or said.all & {"tax", "shipping", "discount"}:
        return
    marked = are_set(cells.column)
    if marked.all() or not marked.any():
        return
    answers = [Answer("To skip those rows", {"skip": {name: [ANY_VALUE]}}), ignoring(name)]
    if cells.are_flags and len(cells) == 2 and said.own & {"refund", "return"} and draft.is_lacking("event"):
        kinds = {text: "purchase" if text.lower() in NO else "return" for text in cells.texts}
        answers.insert(
            0, Answer("If those rows are the returns themselves", pick("event", name) | {"kinds": kinds})
        )
    draft.doubt(
        f"{_share(marked)} of the rows have {described(name, cells)}, and count like the rest.",
        *answers,
        about=[name],
    )


def _conditions(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt a no under a name such as 'paid' or 'clicked'."""
    own = name_of(name).own - {"is", "has", "flag"}
    if not cells.are_flags or not (own & words("status", "odd_if_no") or meaning_of(" ".join(sorted(own)))):
        return
    noes = [text for text in cells.texts if text.lower() in NO] + [""] * (not cells.filled.all())
    if noes and are_set(cells.column).any():
        draft.doubt(
            f"{described(name, cells)} was left out, so its yes and its no count alike.",
            Answer("To skip the rows with a no", {"skip": {name: noes}}),
            ignoring(name),
            about=[name],
        )


def _void_values(draft: Draft, name: str, cells: Cells) -> None:
    if len(cells) > 60 or fit_of("item", name) is not None or _was_refused(draft, name):
        return
    void = [text for text in cells.texts if len(words_of(text)) <= 4 and is_void(text)]
    is_a_kind = (
        fit_of("event", name) == Fit.SURE
        or sum(known_kinds(cells)) > 1
        or (draft.plan.column("event") and is_a_property(draft, cells))
    )
    if void and not is_a_kind:
        # A row that says 'refund' is the refund, and not the purchase that it takes back.
        are_returns = any(meaning_of(text) == "return" and not text.lower().endswith("ed") for text in void)
        draft.doubt(
            f"rows with {listed(void)} in {shown(name)} count like the rest.",
            *(as_kinds(draft, name, cells) if are_returns else ()),
            Answer("If that is the order's status", pick("status", *draft.plan.columns_of("status"), name)),
            ignoring(name),
            about=[name],
        )


def _kinds(draft: Draft, name: str, cells: Cells) -> None:
    is_constant = len(cells) == 1 and cells.filled.all()
    if is_constant or len(cells) > 60 or ("event" in draft.given.roles and not draft.plan.column("event")):
        return
    is_named = fit_of("event", name) == Fit.SURE and not draft.plan.column("event") and not cells.are_scale
    if not (is_named or _has_words_of_kinds(cells)) or cells.texts.map(is_fine).all():
        return
    if is_named or not is_a_property(draft, cells):
        _doubt_kinds(draft, name, cells)


def _has_words_of_kinds(cells: Cells) -> bool:
    known = known_kinds(cells)
    has_returns = any(meaning_of(text) == "return" for text in cells.texts)
    return has_returns or sum(known) > 1 or cells.share(known) > 0.5


def _doubt_kinds(draft: Draft, name: str, cells: Cells) -> None:
    beside = [] if cells.filled.all() else draft.plan.columns_of("event")  # It may only refine that one.
    unknown = {text: nearest_kind(text) or ... for text in cells.texts[:_FEW] if meaning_of(text) is None}
    draft.doubt(
        f"{described(name, cells)} looks like kinds of event, but was left out, so they all count alike.",
        Answer("If it is", pick("event", name, *beside) | ({"kinds": unknown} if unknown else {})),
        ignoring(name),
        about=[name],
    )


def _other_lines(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt an order's lines for its shipping, tax or discount."""
    said = name_of(name)
    if not 1 < len(cells) <= _FEW or not said.own & {"type", "kind", "class", "typ"}:
        return
    if said.all & (words("status", "not_goods") | {"fulfillment", "dining", "tender", "card", "customer"}):
        return
    others = [text for text in cells.texts if words("status", "not_goods").intersection(words_of(text))]
    goods = [
        text for text in cells.texts if set(words_of(text)) - {"line"} in ({"item"}, {"product"}, {"artikel"})
    ]
    others = [text for text in cells.texts if text not in goods] if goods else others
    if others and len(others) < len(cells):
        draft.doubt(
            f"rows with {listed(others)} in {shown(name)} were read as items.",
            Answer("If they are none", {"skip": {name: others}}),
            ignoring(name, when="If they are"),
            about=[name],
        )


def _unsure_values(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt a value such as 'test' or 'draft', under a name that says nothing of it."""
    if not 1 < len(cells) <= _FEW or _fits(name, "user", "item") or _was_refused(draft, name):
        return
    short = [text for text in cells.texts if len(words_of(text)) <= 3]
    unsure = [text for text in short if words("status", "unsure").intersection(words_of(text))]
    if unsure and not is_a_property(draft, cells):
        draft.doubt(
            f"rows with {listed(unsure)} in {shown(name)} count like the rest.",
            Answer("To skip them", {"skip": {name: unsure}}),
            ignoring(name),
            about=[name],
        )


def _are_returns(draft: Draft) -> np.ndarray:
    """Mark the rows of the sample that a quantity or a kind already explains."""
    found = np.zeros(len(draft.sample), bool)
    if (quantities := draft.cells("quantity")) is not None:
        found |= np.append(quantities.numbers < 0, False)[quantities.codes]
    if (kinds := draft.cells("event")) is not None:
        is_told = [meaning_of(text) == "return" or text in draft.plan.kinds for text in kinds.texts]
        found |= np.append(np.array(is_told, bool), False)[kinds.codes]
    return found


def _negative_amounts(draft: Draft, name: str, cells: Cells) -> None:
    said = name_of(name)
    may_be_money = said.own & words("leftovers", "money") or (
        draft.plan.column("quantity") and not is_harmless(name)
    )
    if not may_be_money or said.all & (words("names", "foreign") | {"fee", "profit", "margin"}):
        return
    negative = np.append(cells.numbers < 0, False)[cells.codes] & ~_are_returns(draft)
    is_settled = any(NEGATIVE in values for values in draft.plan.skip.values())
    if negative.any() and cells.share(cells.numbers > 0) > 0.5 and not is_settled:
        amounts = [each for each in draft.free if (draft.sample[each].numbers < 0).any()]
        draft.doubt(
            f"{_share(negative)} of the rows have a negative {shown(name)}, as refunds do, and count as purchases.",
            Answer("To skip them", {"skip": {name: [NEGATIVE]}}),
            ignoring(*amounts, when="If they count"),
            about=amounts,
        )


CHECKS = (_marks, _conditions, _void_values, _kinds, _other_lines, _unsure_values, _negative_amounts)


def _sorts_the_rows(name: str, cells: Cells) -> bool:
    """Tell whether it has a few values that come again and again, and that are neither measures nor plainly fine."""
    if not cells.are_labels or len(cells) > _FEW or (len(cells) == 1 and cells.filled.all()):
        return False
    if cells.are_dates or cells.are_clock_times:
        return False
    if cells.are_flags:
        return True
    if cells.are_numbers:
        return bool(name_of(name).own & SORTS) or fit_of("event", name) is not None
    return not cells.texts.map(is_fine).all()


def _may_matter(draft: Draft, name: str, cells: Cells) -> bool:
    if is_harmless(name) or _fits(name, "user", "item", "basket") or _was_refused(draft, name):
        return False
    if fit_of("status", name) is not None and name_of(name).own != {"state"}:
        return True
    has_stars = fit_of("rating", draft.plan.column("rating") or "") is not None
    if has_stars and fit_of("event", name) is None and not cells.are_flags:
        return False  # Stars say for themselves what a row means.
    return not is_a_property(draft, cells)


def doubt_the_rest(draft: Draft) -> None:
    """Doubt any other few values, which may say what happened in words that whyrec lacks."""
    columns = {name: draft.sample[name] for name in draft.unexplained}
    found = [
        name
        for name, cells in columns.items()
        if _sorts_the_rows(name, cells) and _may_matter(draft, name, cells)
    ]
    if not found:
        return
    if len(found) == 1:
        answers = [Answer("To skip the rows that don't count", {"skip": {found[0]: [...]}})]
        answers += as_kinds(draft, found[0], columns[found[0]])
    else:
        answers = [Answer("To skip the rows that don't count", {"skip": {...: [...]}})]
        answers += [Answer("If one holds kinds of event", pick("event", ...))] * draft.is_lacking("event")
    said = ", ".join(described(name, columns[name]) for name in found[:8])
    draft.doubt(
        f"left out {said}, so all rows count alike, whatever those values say of them.",
        *answers,
        ignoring(*found, when="If that is right"),
    )
