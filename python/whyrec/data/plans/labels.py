"""Known signs, in a column without a role, that some rows are of another kind or don't count."""

from types import EllipsisType

import numpy as np

from whyrec.data.plans.bystanders import (
    FEW,
    are_few,
    fits,
    follows_from,
    is_a_property,
    is_about_undoing,
    is_harmless,
    only_tells_returns,
    tells_nothing_new,
    was_refused,
)
from whyrec.data.plans.counting import are_returns
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.happenings import known_kinds
from whyrec.data.plans.kinds import is_fine, is_void, meaning_of
from whyrec.data.plans.names import Fit, fit_of, name_of, words, words_of
from whyrec.data.plans.plan import ANY_VALUE, NEGATIVE, Answer, ignoring, pick
from whyrec.data.plans.sample import ENOUGH, NO, Cells, percent
from whyrec.data.tables.table import listed, shown

# One of these is enough for a doubt, since its rows would count for the opposite of what they say.
_NO_LIKES = ("return", "removal", "dislike", "unlike", "skip", "impression")


def described(name: str, cells: Cells) -> str:
    return f"{shown(name)} ({cells.examples()})"


def spread(name: str, cells: Cells) -> str:
    """Describe a column by all of its values, if they are few, or else by how many rows have one."""
    if are_few(cells):
        return f"{shown(name)} ({cells.shares(FEW)})"
    return f"{shown(name)} (set in {percent(cells.are_set.mean())} of the rows, as {cells.example_set})"


def skipping(name: str | EllipsisType, values: list, when: str = "To skip those rows") -> Answer:
    return Answer(when, {"skip": {name: values}})


def returning(
    draft: Draft, name: str | EllipsisType, values: list, when: str = "If they are the returns"
) -> list[Answer]:
    return [] if draft.plan.column("rating") else [Answer(when, {"returns": {name: values}})]


def as_kinds(draft: Draft, name: str, cells: Cells) -> list[Answer]:
    """Return the answer that makes it the column of events, if there is none."""
    if not draft.is_lacking("event") or len(cells) > ENOUGH:
        return []
    return [Answer("If it holds kinds of event", pick("event", name))]


def _unknown_kinds(cells: Cells, blank: bool = True) -> dict[str, dict]:
    texts = [*cells.texts[:FEW], *[""] * (blank and not cells.filled.all())]
    unknown = {text: ... for text in texts if meaning_of(text) is None}
    return {"kinds": unknown} if unknown else {}


def _marks(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt a value under a name such as 'is test' or 'refunded amount'."""
    said = name_of(name)
    is_odd = said.own & words("status", "odd_if_yes") and (cells.are_flags or cells.are_dates)
    is_void_flag = said.own & (words("status", "void_flag") | {"return", "returned"})
    if not (is_odd or is_void_flag) or said.all & {"tax", "shipping", "discount"}:
        return
    marked = cells.are_set
    if (
        marked.mean() > 0.6
        or not marked.any()
        or was_refused(draft, name)
        or only_tells_returns(draft, marked)
    ):
        return
    if are_few(cells) and not (cells.are_flags or cells.are_numbers):
        return  # Its words say which rows are meant.
    may_be_returns = cells.are_flags and said.own & {"refund", "return"}
    draft.doubt(
        f"{percent(marked.mean())} of the rows have {described(name, cells)}, and count like the rest.",
        *(returning(draft, name, [ANY_VALUE], "If those rows are the returns") if may_be_returns else ()),
        skipping(name, [ANY_VALUE]),
        ignoring(name),
        about=[name],
    )


def _conditions(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt a no under a name such as 'paid' or 'clicked'."""
    own = name_of(name).own - {"is", "has", "flag"}
    is_a_deed = meaning_of(" ".join(sorted(own))) and not draft.plan.column("rating")
    if not cells.are_flags or not (own & words("status", "odd_if_no") or is_a_deed):
        return
    noes = [text for text in cells.texts if text.lower() in NO] + [""] * (not cells.filled.all())
    if noes and cells.are_set.any():
        draft.doubt(
            f"{described(name, cells)} was left out, so its yes and its no count alike.",
            skipping(name, noes, "To skip the rows with a no"),
            ignoring(name),
            about=[name],
        )


def _void_values(draft: Draft, name: str, cells: Cells) -> None:
    if len(cells) > 60 or fit_of("item", name) is not None or was_refused(draft, name):
        return
    void = [text for text in cells.texts if len(words_of(text)) <= 4 and is_void(text)]
    if is_about_undoing(name):  # A return that was rejected leaves its sale standing.
        void = [text for text in void if is_about_undoing(text)]
    is_a_kind = fit_of("event", name) == Fit.SURE or sum(known_kinds(cells)) > 1
    if not void or is_a_kind or follows_from(draft.cells("event"), cells):
        return
    if not only_tells_returns(draft, cells.rows_with(void)):
        draft.doubt(
            f"rows with {listed(void)} in {spread(name, cells)} count like the rest.",
            skipping(name, void, "To skip them, and any others that you add"),
            *returning(draft, name, void, "If they are returns, with rows of their own"),
            ignoring(name),
            about=[name],
        )


def _kinds(draft: Draft, name: str, cells: Cells) -> None:
    if len(cells.with_blanks) < 2 or len(cells) > 60 or cells.texts.map(is_fine).all():
        return
    is_named = fit_of("event", name) == Fit.SURE and draft.is_lacking("event") and not cells.are_scale
    if not ((is_named and are_few(cells)) or _has_words_of_kinds(cells)) or was_refused(draft, name):
        return
    if tells_nothing_new(draft, name, cells) and not (is_named and len(cells) < ENOUGH):
        return
    if draft.is_lacking("event") or draft.plan.column("event"):
        beside = [] if cells.filled.all() else draft.plan.columns_of("event")  # It may only refine that one.
        draft.doubt(
            f"{spread(name, cells)} looks like kinds of event, but was left out, so they all count alike.",
            Answer("If it is", pick("event", name, *beside) | _unknown_kinds(cells, blank=not beside)),
            skipping(name, [...], "To skip some"),
            ignoring(name),
            about=[name],
        )


def _has_words_of_kinds(cells: Cells) -> bool:
    known = known_kinds(cells)
    has_no_likes = any(meaning_of(text) in _NO_LIKES for text in cells.texts)
    return has_no_likes or sum(known) > 1 or cells.share(known) > 0.5


def _other_lines(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt an order's lines for its shipping, tax or discount."""
    said = name_of(name)
    if not 1 < len(cells) <= FEW or not said.own & {"type", "kind", "class", "typ"}:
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
            f"rows with {listed(others)} in {spread(name, cells)} were read as items.",
            skipping(name, others, "If they are none"),
            ignoring(name, when="If they are"),
            about=[name],
        )


def _unsure_values(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt a value such as 'test' or 'draft', under a name that says nothing of it."""
    if not 1 < len(cells.with_blanks) <= FEW or fits(name, "user", "item") or was_refused(draft, name):
        return
    short = [text for text in cells.texts if len(words_of(text)) <= 3]
    unsure = [text for text in short if words("status", "unsure").intersection(words_of(text))]
    unsure += [text for text in cells.texts if text not in short and words_of(text)[:1] == ("test",)]
    unsure += [text for text in short if text.lower() in words("status", "unsure_alone")]
    if not unsure or cells.describes(draft.cells("item")) or follows_from(draft.cells("event"), cells):
        return
    if not only_tells_returns(draft, cells.rows_with(unsure)):
        draft.doubt(
            f"rows with {listed(unsure)} in {spread(name, cells)} count like the rest.",
            skipping(name, unsure, "To skip them, and any others that you add"),
            ignoring(name),
            about=[name],
        )


def _negative_amounts(draft: Draft, name: str, cells: Cells) -> None:
    said = name_of(name)
    may_be_money = said.own & words("leftovers", "money") or not is_harmless(name)
    if not may_be_money or said.all & (words("names", "foreign") | {"fee", "profit", "margin"}):
        return
    if not cells.are_numbers or (cells.are_scale and not said.own & words("leftovers", "money")):
        return
    negative = np.append(cells.numbers < 0, False)[cells.codes]
    if negative.any() and cells.share(cells.numbers > 0) > 0.5:
        negative &= ~are_returns(draft.sample.frame, draft.plan)
        amounts = [each for each in draft.free if (draft.sample[each].numbers < 0).any()]
        draft.explained.update(amounts)
        draft.doubted.extend(amounts)
        if negative.any():
            # A return of one unit takes back a whole purchase, unless the quantities are known.
            counts = [each for each in amounts if _may_count_units(draft, draft.sample[each])]
            draft.doubt(
                f"{percent(negative.mean())} of the rows have a negative {shown(name)}, and count like the rest.",
                *(Answer(f"If {shown(each)} is the quantity", pick("quantity", each)) for each in counts[:2]),
                *returning(draft, name, [NEGATIVE], "If they are refunds"),
                skipping(name, [NEGATIVE], "To skip them"),
                ignoring(*amounts, when="If they count"),
            )


def _may_count_units(draft: Draft, cells: Cells) -> bool:
    if not draft.is_lacking("quantity") or draft.plan.column("rating") or cells.are_amounts:
        return False
    return bool(np.nanmedian(cells.numbers[cells.codes[cells.filled]]) <= 6)


def _brief_uses(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt plays that were broken off at once, and lessons that were never begun."""
    if (
        not name_of(name).own & (words("leftovers", "extent") | {"second", "sec", "ms"})
        or not cells.are_numbers
        or cells.are_flags
    ):
        return
    if name_of(name).all & (words("names", "foreign") | words("leftovers", "money")) or cells.are_times:
        return
    extents = cells.numbers[cells.codes[cells.filled]]
    brief = extents <= 0.1 * np.nanquantile(extents, 0.75)
    if 0.02 < brief.mean() < 1 and not is_a_property(draft, name, cells) and not draft.plan.column("rating"):
        draft.doubt(
            f"{percent(brief.mean())} of the rows have at most {extents[brief].max():g} in {shown(name)}, where "
            f"others have up to {np.nanmax(extents):g}, and count like those.",
            skipping(name, ["<..."], "To skip the rows below some number"),
            ignoring(name),
            about=[name],
            is_slight=True,
        )


def _free_lines(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt lines that cost nothing, as samples, replacements and the parts of a bundle do."""
    said = name_of(name)
    is_a_price = said.own & words("leftovers", "money") and said.all <= words(
        "leftovers", "money", "of_a_line"
    )
    if not is_a_price or not cells.are_numbers or draft.plan.column("event") or not draft.plan.events:
        return
    free = np.append(cells.numbers == 0, False)[cells.codes] & ~are_returns(draft.sample.frame, draft.plan)
    if 0.03 < free.mean() < 0.5:
        alike = [
            each
            for each in draft.free
            if draft.sample[each].are_numbers and (draft.sample[each].are_set == cells.are_set).all()
        ]
        draft.doubt(
            f"{percent(free.mean())} of the rows have 0 in {shown(name)}, as gifts do, and count like the rest.",
            skipping(name, ["0"], "To skip them"),
            ignoring(*alike, when="If they count"),
            about=alike,
            is_slight=True,
        )


def _robots(draft: Draft, name: str, cells: Cells) -> None:
    if name_of(name).own & {"agent", "ua", "browser"}:
        said = [
            word for word in ("bot", "spider", "crawler") if cells.texts.str.contains(f"(?i){word}\\b").any()
        ]
        if said:
            draft.doubt(
                f"rows whose {shown(name)} names a robot count like people's.",
                skipping(name, [f"*{word}*" for word in said], "To skip them"),
                ignoring(name),
                about=[name],
            )


CHECKS = (
    *(_marks, _conditions, _void_values, _kinds, _other_lines),
    *(_unsure_values, _negative_amounts, _free_lines, _brief_uses, _robots),
)
