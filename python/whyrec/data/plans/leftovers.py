"""Columns that got no role, but whose values look as if they had one."""

import numpy as np

from whyrec.data.plans.draft import Draft
from whyrec.data.plans.happenings import known_kinds
from whyrec.data.plans.kinds import is_fine, is_void, meaning_of, nearest_kind
from whyrec.data.plans.measures import holds_times
from whyrec.data.plans.names import Fit, fit_of, name_of, words, words_of
from whyrec.data.plans.plan import ANY_VALUE, NEGATIVE, Answer, ignoring, pick
from whyrec.data.plans.sample import ENOUGH, NO, Cells
from whyrec.data.tables import times
from whyrec.data.tables.columns import is_attribute
from whyrec.data.tables.table import listed, shown
from whyrec.data.tables.values import are_set

_FEW = 12  # distinct values, of a column that may sort the rows into kinds
_SORTS = frozenset(
    {"type", "kind", "status", "state", "flag", "result", "outcome", "reason", "code", "class"}
)


def doubt_leftovers(draft: Draft) -> None:
    """Each column gets one doubt at most, so the surer signs come first."""
    for check in (_flags, _void_values, _kinds, _other_lines, _negative_amounts, _times):
        for name in draft.unexplained:
            if len(draft.sample[name]):
                check(draft, name, draft.sample[name])
    if not draft.has_evidence:
        return
    for check in (_scale, _baskets):
        for name in draft.unexplained:
            if len(draft.sample[name]) > 1:
                check(draft, name, draft.sample[name])
    _other_ids(draft)
    _labels(draft)


def _described(name: str, cells: Cells) -> str:
    return f"{shown(name)} ({cells.examples()})"


def _has_asked(draft: Draft, role: str) -> bool:
    return any(
        pick(role).keys() <= answer.settings.keys() for doubt in draft.doubts for answer in doubt.answers[:1]
    )


def _is_harmless(name: str) -> bool:
    said = name_of(name)
    if is_attribute(name) or said.all & (words("names", "foreign") | words("user", "device")):
        return True
    telling = said.all - words("names", "id", "name")
    if telling & {"status", "result", "outcome"} or (
        telling and telling <= words("event", "sure", "possible", "filler")
    ):
        return False
    return bool((telling or said.all) & words("leftovers", "harmless"))


def _is_a_property(draft: Draft, cells: Cells) -> bool:
    """Of the item, of the person, or of the kind of event."""
    occasion = draft.cells("basket") or draft.cells("timestamp")
    kinds = draft.cells("event")
    if kinds is not None and kinds.decides(cells):
        return True
    return cells.describes(draft.cells("item")) or cells.describes(draft.cells("user"), occasion)


def _flags(draft: Draft, name: str, cells: Cells) -> None:
    """Under a name such as 'is test', 'refunded amount' or 'paid'."""
    own = name_of(name).own
    is_named = own & (words("status", "void_flag", "odd_if_yes") | {"return"})
    if not is_named and not cells.are_flags:
        return
    marked = are_set(cells.column)
    if marked.all() or not marked.any() or name_of(name).all & {"tax", "shipping", "discount"}:
        return
    is_yes_or_no = cells.are_flags or cells.are_dates
    if own & (words("status", "void_flag") | {"return", "returned"}) or (
        own & words("status", "odd_if_yes") and is_yes_or_no
    ):
        answers = [Answer("To skip those rows", {"skip": {name: [ANY_VALUE]}})]
        if cells.are_flags and own & {"refund", "return"} and len(cells) == 2 and draft.is_lacking("event"):
            kinds = {text: "purchase" if text.lower() in NO else "return" for text in cells.texts}
            answers.insert(
                0, Answer("If those rows are the returns themselves", pick("event", name) | {"kinds": kinds})
            )
        share = f"{max(marked.mean(), 0.01):.0%}"
        draft.doubt(
            f"{share} of the rows have {_described(name, cells)}, and count like the rest.",
            *answers,
            ignoring(name),
            about=[name],
        )
    elif cells.are_flags and (
        own & words("status", "odd_if_no") or meaning_of(" ".join(sorted(own - {"is", "has", "flag"})))
    ):
        noes = [text for text in cells.texts if text.lower() in NO] + [""] * (cells.rows < len(marked))
        draft.doubt(
            f"{_described(name, cells)} was left out, so its yes and its no count alike.",
            Answer("To skip the rows with a no", {"skip": {name: noes}}),
            ignoring(name),
            about=[name],
        )


def _void_values(draft: Draft, name: str, cells: Cells) -> None:
    if (
        len(cells) > 60
        or fit_of("item", name) is not None
        or ("status" in draft.given.roles and fit_of("status", name) is not None)
    ):
        return
    void = [text for text in cells.texts if len(words_of(text)) <= 4 and is_void(text)]
    if (
        void
        and sum(known_kinds(cells)) < 2
        and not (draft.plan.column("event") and _is_a_property(draft, cells))
    ):
        draft.doubt(
            f"rows with {listed(void)} in {shown(name)} count like the rest.",
            Answer("If that is the order's status", pick("status", *draft.plan.columns_of("status"), name)),
            ignoring(name),
            about=[name],
        )


def _kinds(draft: Draft, name: str, cells: Cells) -> None:
    if not 1 < len(cells) <= 60 or ("event" in draft.given.roles and not draft.plan.column("event")):
        return
    known = known_kinds(cells)
    is_named = fit_of("event", name) == Fit.SURE and not draft.plan.column("event") and not cells.are_scale
    if not (is_named or sum(known) > 1 or cells.share(known) > 0.5) or cells.texts.map(is_fine).all():
        return
    if not _is_a_property(draft, cells) or (is_named and not draft.plan.column("event")):
        unknown = {
            text: nearest_kind(text) or ...
            for text, ok in zip(cells.texts[:_FEW], known, strict=False)
            if not ok
        }
        draft.doubt(
            f"{_described(name, cells)} looks like kinds of event, but was left out, so they all count alike.",
            Answer("If it is", pick("event", name) | ({"kinds": unknown} if unknown else {})),
            ignoring(name),
            about=[name],
        )


def _other_lines(draft: Draft, name: str, cells: Cells) -> None:
    """An order's lines for its shipping, tax or discount."""
    if not 1 < len(cells) <= _FEW or not name_of(name).own & {"type", "kind", "class", "typ"}:
        return
    if name_of(name).all & (words("status", "not_goods") | {"order", "fulfillment", "dining"}) - {"order"}:
        return
    others = [text for text in cells.texts if set(words_of(text)) & words("status", "not_goods")]
    if others and len(others) < len(cells):
        draft.doubt(
            f"rows with {listed(others)} in {shown(name)} were read as items.",
            Answer("If they are none", {"skip": {name: others}}),
            ignoring(name, when="If they are"),
            about=[name],
        )


def _negative_amounts(draft: Draft, name: str, cells: Cells) -> None:
    said = name_of(name)
    if not said.own & words("leftovers", "money") or said.all & (
        words("names", "foreign") | {"fee", "profit", "margin"}
    ):
        return
    negative = np.append(cells.numbers < 0, False)[cells.codes]
    if (quantities := draft.cells("quantity")) is not None:
        negative &= ~np.append(quantities.numbers < 0, False)[quantities.codes]
    if (kinds := draft.cells("event")) is not None:
        told = {str(word) for word in draft.plan.kinds}
        negative &= ~np.array(
            [*(meaning_of(text) == "return" or text in told for text in kinds.texts), False]
        )[kinds.codes]
    has_asked = any(NEGATIVE in str(answer.settings) for doubt in draft.doubts for answer in doubt.answers)
    is_settled = any(NEGATIVE in values for values in draft.plan.skip.values())
    if 0 < negative.mean() < 0.5 and not has_asked and not is_settled:
        amounts = [each for each in draft.free if name_of(each).own & words("leftovers", "money")]
        draft.doubt(
            f"{max(negative.mean(), 0.01):.0%} of the rows have a negative {shown(name)}, as refunds do, "
            "and count as purchases.",
            Answer("To skip them", {"skip": {name: [NEGATIVE]}}),
            ignoring(*amounts, when="If they count"),
            about=[name],
        )


def _times(draft: Draft, name: str, cells: Cells) -> None:
    if not draft.is_lacking("timestamp") or _has_asked(draft, "timestamp") or len(cells) < 2:
        return
    fit = fit_of("timestamp", name)
    is_named = (
        fit is not None and fit <= Fit.SURE and bool(name_of(name).own & words("time", "sure") - {"on", "at"})
    )
    if fit is None or not (holds_times(name, cells) or (is_named and cells.texts.str.contains(r"\d").all())):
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
        f"{_described(name, cells)} looks like times, but was left out, so the rows have no order.",
        *answers,
        Answer("If not", pick("timestamp")),
        about=[name],
    )


def _scale(draft: Draft, name: str, cells: Cells) -> None:
    if not draft.is_lacking("rating") or _has_asked(draft, "rating"):
        return
    own = name_of(name).own
    is_named = fit_of("rating", name) is not None or own <= words("rating", "possible", "filler") | {
        "like",
        "vote",
    }
    if not (cells.are_scale or (own and is_named and cells.are_numbers)) or (
        cells.number_lines and draft.plan.column("basket")
    ):
        return
    if (_is_harmless(name) or fit_of("item", name) is not None or own & _SORTS) and not (own and is_named):
        return
    if cells.describes(draft.cells("item"), draft.cells("user")) and (
        cells.rows >= 50 or draft.plan.column("basket")
    ):
        return
    answers = [Answer("If it is one", pick("rating", name))]
    if draft.is_lacking("quantity"):
        answers.append(Answer("If it is a quantity", pick("quantity", name)))
    if draft.is_lacking("event"):
        answers.append(
            Answer(
                "If it holds kinds of event", pick("event", name) | {"kinds": dict.fromkeys(cells.texts, ...)}
            )
        )
    draft.doubt(
        f"{_described(name, cells)} looks like a rating, but was left out, so every row is a like.",
        *answers,
        ignoring(name),
        about=[name],
    )


def _is_an_id(name: str, cells: Cells) -> bool:
    """Whether it repeats as ids do, and is no measure."""
    if len(cells) < 3 or len(cells) > 0.9 * cells.rows or holds_times(name, cells) or cells.are_clock_times:
        return False
    if cells.are_numbers and (cells.texts.str.contains(r"[.,$€£%]").any() or cells.number_lines):
        return False
    said = name_of(name)
    telling = said.all - words("names", "id", "name")
    return not telling & (
        words("leftovers", "harmless", "money") | words("names", "foreign", "property") - {"text"}
    )


def _baskets(draft: Draft, name: str, cells: Cells) -> None:
    users, moments = draft.cells("user"), draft.cells("timestamp")
    if (
        not draft.is_lacking("basket")
        or _has_asked(draft, "basket")
        or users is None
        or not _is_an_id(name, cells)
    ):
        return
    if draft.plan.column("rating") or draft.plan.column("event"):
        return
    is_finer = len(cells) > len(users) or (
        len(cells) == len(users) and moments is not None and cells.is_like(moments)
    )
    if is_finer and cells.decides(users, 0.02) and len(cells) < 0.8 * cells.rows:
        draft.doubt(
            f"{_described(name, cells)} looks like orders or visits, but was left out.",
            Answer("If it is", pick("basket", name)),
            Answer("If not", pick("basket")),
            about=[name],
        )


def _other_ids(draft: Draft) -> None:
    """Where the name of the users' or the items' column is only likely, another column of ids may be the one."""
    ids = [name for name in draft.unexplained if _is_an_id(name, draft.sample[name])]
    for role, other in (("item", "user"), ("user", "item")):
        name, cells = draft.plan.column(role), draft.cells(role)
        if (
            role in draft.given.roles
            or name is None
            or cells is None
            or not draft.table.headed
            or _has_asked(draft, role)
        ):
            continue
        fit = fit_of(role, name) or Fit.EXACT
        owners = [each for each in (cells, draft.cells(other)) if each is not None]
        rivals = [
            each for each in ids if not any(owner.decides(draft.sample[each], 0.05) for owner in owners)
        ]
        # Beside a sure name, only a column with far more values is a sign: a shop's clerks are its 'users'.
        rivals = [
            each for each in rivals if len(draft.sample[each]) > len(cells) * (0.5 if fit > Fit.SURE else 3)
        ]
        baskets = draft.cells("basket")
        if role == "user" or baskets is not None:
            is_the_orders = {
                each: baskets is not None and baskets.decides(draft.sample[each], 0.05) for each in rivals
            }
            rivals = [each for each in rivals if is_the_orders[each] == (role == "user") or baskets is None]
        rivals = [
            each
            for each in rivals
            if not any(draft.sample[each].decides(owner, 0.05) for owner in owners[role == "item" :])
        ]
        if fit == Fit.LOOSE or (rivals and fit > Fit.EXACT and (fit > Fit.SURE or len(cells) < ENOUGH)):
            draft.doubt(
                f"took {_described(name, cells)} for the {role}, by a part of its name or a name that may mean more.",
                *(Answer(f"If it is {shown(each)}", pick(role, each)) for each in rivals[:3]),
                Answer("If that is right", pick(role, *draft.plan.columns_of(role))),
            )


def _labels(draft: Draft) -> None:
    """The last net: a few values that come again and again may say what happened, in words that whyrec lacks."""
    found = []
    for name in draft.unexplained:
        cells, own = draft.sample[name], name_of(name).own
        sorts_rows = len(cells) > 1 or cells.rows < len(draft.sample)
        if (
            not (cells.are_labels and len(cells) <= _FEW and sorts_rows)
            or cells.are_dates
            or cells.are_clock_times
        ):
            continue
        if cells.are_numbers and not cells.are_flags and not own & _SORTS and fit_of("event", name) is None:
            continue
        if any(fit_of(role, name) not in (None, Fit.LOOSE) for role in ("user", "item", "basket")):
            continue
        if _is_harmless(name) or (cells.texts.map(is_fine).all() and not cells.are_flags):
            continue
        is_named = fit_of("status", name) is not None and bool(own - {"state"})
        if any(
            fit_of(role, name) is not None and role in draft.given.roles and not draft.plan.column(role)
            for role in ("status", "event")
        ):
            continue
        if is_named or not (_is_a_property(draft, cells) or draft.plan.column("rating")):
            found.append(name)
    if not found:
        return
    which = found[0] if len(found) == 1 else ...
    answers = [Answer("To skip the rows that don't count", {"skip": {which: [...]}})]
    if draft.is_lacking("event"):
        kinds = dict.fromkeys(draft.sample[found[0]].texts if len(found) == 1 else [...], ...)
        answers.append(Answer("For kinds of event", pick("event", which) | {"kinds": kinds}))
    described = ", ".join(_described(name, draft.sample[name]) for name in found[:8])
    draft.doubt(
        f"left out {described}, so all rows count alike, whatever those values say of them.",
        *answers,
        ignoring(*found, when="If that is right"),
    )
