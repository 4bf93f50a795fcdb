"""Guess once, from a sample, what each column of ratings or events means."""

from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd

from whyrec.data.event_table import EventTable
from whyrec.data.plans import gaps, happenings, ids, items, measures, moments, outliers, people
from whyrec.data.plans.counting import continued
from whyrec.data.plans.draft import Draft, KnownIds
from whyrec.data.plans.leftovers import doubt_leftovers
from whyrec.data.plans.names import Fit, fit_of
from whyrec.data.plans.places import LAYOUTS, choose_by_place
from whyrec.data.plans.plan import PICKS, Answer, Doubt, Plan, pick
from whyrec.data.plans.rows import counting_rows
from whyrec.data.plans.sample import Sample
from whyrec.data.plans.unfolding import unfolded
from whyrec.data.tables import nested
from whyrec.data.tables.columns import RATING, is_known
from whyrec.data.tables.table import Table, listed, named
from whyrec.data.tables.values import are_empty, first_filled, tally, texts
from whyrec.data.tables.vendors import vendor_of
from whyrec.errors import InputError

TIDY = frozenset({*PICKS, "weight"}) - {"status", "row_id"}  # The readers give these columns.


@dataclass(frozen=True)
class Sniffed:
    table: Table  # It is unfolded already.
    plan: Plan
    doubts: list[Doubt]
    kinds: dict[str, int]  # It counts the rows of each of the log's own words, among those with an item.


def sniff(table: Table, given: Plan, known_items: KnownIds = tuple) -> Sniffed:
    """Fill the gaps of a plan. What it says already is never guessed again."""
    if table.frame.shape == (0, 0):
        table = replace(table, frame=pd.DataFrame(columns=["user", "item"]), headed=True)
    if not table.from_file and not given.used and _is_tidy(table):
        return _as_tidy(table, given)
    table, lists = unfolded(table, given)
    given = _resolved(table, given)
    draft = Draft(table, given, _with_vendors_word(table, given), Sample(table.frame), known_items)
    if len(table.names) < 2:
        advice = [Answer("To name the mark between them", {"separator": ...})] * bool(table.separator)
        draft.doubt("two columns are needed, for user and item.", *advice, stops=True)
    elif table.headed:
        _choose_ids(draft, lists)
    else:
        choose_by_place(draft)
    kinds: dict[str, int] = {}
    if not any(doubt.stops for doubt in draft.doubts):
        _require_ids(draft)
    if table.frame.empty:
        for role in filter(draft.is_open, ("timestamp", "quantity", "event", "rating")):
            draft.take(role, *[each.name for each in draft.candidates(role) if each.is_usual][:1])
    elif draft.plan.column("item"):
        kinds = _choose_the_rest(draft)
    roles = {role: draft.plan.roles.get(role, ()) for role in PICKS}
    is_log = (
        bool(draft.plan.column("basket") or draft.plan.column("event"))
        if draft.plan.events is None
        else draft.plan.events
    )
    plan = replace(draft.plan, roles=roles, events=is_log, columns=tuple(table.names))
    return Sniffed(table, plan, sorted(draft.doubts, key=lambda doubt: doubt.is_slight), kinds)


def _is_tidy(table: Table) -> bool:
    names = set(table.names)
    has_ids = "item" in names and bool(names & {"user", "basket"})
    return has_ids and (names <= TIDY or isinstance(table.frame, EventTable))


def _as_tidy(table: Table, given: Plan) -> Sniffed:
    """A table in memory with whyrec's own names needs no guess, and a request has no time for one."""
    roles = {role: (role,) * (role in table.names) for role in PICKS} | dict(given.roles)
    draft = Draft(table, given, replace(given, roles=roles), Sample(table.frame[:0]))
    if given.events is None:
        is_log = isinstance(table.frame, EventTable) or bool({"basket", "event"} & set(table.names))
        draft.change(events=is_log or _is_log(draft))
    _require_ids(draft)
    if not draft.plan.events and "rating" not in table.names and (counts := RATING.matches(table.names)):
        draft.take("rating", min(counts))
    return Sniffed(table, draft.plan, draft.doubts, {})


def _resolved(table: Table, given: Plan) -> Plan:
    """Use the table's own names for the columns that the caller gave by number, or in another spelling."""
    table.require([*chain(*given.roles.values()), *given.skip, *given.returns])
    roles = {role: tuple(map(table.pick, columns)) for role, columns in given.roles.items()}
    picked = [name for role, names in roles.items() for name in names if role not in ("price", "row_id")]
    if len(set(picked)) < len(picked):
        raise InputError(
            f"{table.name}: one column was picked twice. Pick each of {listed(table.names)} once."
        )
    return replace(
        given,
        roles=roles,
        skip={table.pick(name): values for name, values in given.skip.items()},
        returns={table.pick(name): values for name, values in given.returns.items()},
        ignore=tuple(name for column in given.ignore if (name := named(column, table.names))),
        context=table.pick_context(given.context),
    )


def _with_vendors_word(table: Table, given: Plan) -> Plan:
    vendor = vendor_of(table)
    if not table.headed and given.used:
        return given
    roles = {role: (table.pick(name),) for role, name in vendor.roles.items() if named(name, table.names)}
    roles = {role: names for role, names in roles.items() if names[0] not in (*given.used, *given.ignore)}
    return replace(
        given,
        roles={**roles, **given.roles},
        ignore=(*given.ignore, *(table.pick(name) for name in vendor.ignore)),
        no_rating=vendor.no_rating if given.no_rating is None else given.no_rating,
    )


def _choose_ids(draft: Draft, lists: list[str]) -> None:
    for role, choose in (
        ("user", people.choose_user),
        ("item", items.choose_item),
        ("basket", people.choose_basket),
    ):
        if draft.is_open(role):
            choose(draft)
    has_kinds = any(each.fit <= Fit.SURE for each in draft.candidates("event")) or draft.plan.column("event")
    has_stars = draft.candidates("rating") or draft.plan.column("rating")
    if lists and draft.is_open("basket") and not has_kinds and not has_stars:
        people.choose_outer_id(draft, lists[-1])


def _require_ids(draft: Draft) -> None:
    table, plan = draft.table, draft.plan
    needs_user = not plan.column("basket") or plan.events is False
    needed = ("user", "item") if needs_user else ("item",)
    if lacking := [role for role in needed if not plan.column(role)]:
        _doubt_lacking(draft, lacking)
    elif draft.is_lacking("user") and table.from_file:
        names = [*table.names, *nested.paths_in_lists(table)]
        draft.doubt(
            f"can't tell the user column among {listed(names, 60)}, so each basket is a guest's and "
            "nobody has a history.",
            Answer("To pick it", pick("user", ...)),
            Answer("If there is none", pick("user")),
        )


def _doubt_lacking(draft: Draft, lacking: list[str]) -> None:
    table = draft.table
    text = f"can't tell the {' column or the '.join(lacking)} column among {listed(table.names, 60)}."
    if paths := nested.paths_in_lists(table):
        text += f" Its lists hold {listed(list(paths), 30)}, which can be picked too."
    unfamiliar = table.from_file and table.headed and not any(map(is_known, table.names))
    if unfamiliar:
        text += " If those are values and not names, add a header above them."
    answers = [Answer("To pick by name or by number", {PICKS[role]: ... for role in lacking})]
    if "user" in lacking and table.from_file and table.headed:
        others = {PICKS[role]: ... for role in lacking if role != "user"}
        answers.append(
            Answer("If there are no users, but orders", pick("user") | pick("basket", ...) | others)
        )
    if "user" in draft.given.roles and "user" in lacking:
        text, answers = (
            f"without users, it needs a column of orders, among {listed(table.names, 60)}.",
            answers[::-1],
        )
    if _may_be_a_matrix(draft):
        answers += LAYOUTS[-1:]
    draft.doubt(text, *answers, stops=True)


def _may_be_a_matrix(draft: Draft) -> bool:
    others = [draft.sample[name] for name in draft.table.names[1:50]]
    are_numbers = (each.are_numbers or not len(each) for each in others)
    return draft.table.from_file and len(others) > 3 and all(are_numbers)


def _choose_the_rest(draft: Draft) -> dict[str, int]:
    items.check_items(draft)
    _continue_orders(draft)
    everything = draft.sample
    _keep_rows_with_items(draft)
    choices = {
        "timestamp": moments.choose_time,
        "event": happenings.choose_event,
        "status": happenings.choose_status,
        "quantity": measures.choose_quantity,
        "rating": measures.choose_stars,
    }
    if draft.table.headed:
        for role, choose in choices.items():
            if draft.is_open(role):
                choose(draft)
    moments.settle_day_order(draft)
    if draft.plan.events is None:
        draft.change(events=_is_log(draft))
    kinds = _count_kinds(draft)
    if draft.plan.events:
        happenings.name_kinds(draft, kinds)
    else:
        if draft.is_open("rating") and draft.table.headed:
            measures.choose_count(draft)
        happenings.doubt_kinds_among_ratings(draft)
        if not draft.plan.column("user") and not any(doubt.stops for doubt in draft.doubts):
            _require_ids(draft)
    # While the users or the items are open, nothing can be said of the other columns.
    if not any(draft.has_asked(role, stops=True) for role in ("user", "item")):
        _doubt_what_counts(draft, everything)
    return kinds


def _doubt_what_counts(draft: Draft, everything: Sample) -> None:
    """Judge the plan by the rows that it keeps, so that no doubt is about rows that are skipped anyway."""
    from_file, plan = draft.table.from_file, draft.plan
    if from_file:
        ids.doubt_versions(draft)
    happenings.doubt_statuses(draft)
    draft.change(statuses=happenings.counted_statuses(draft))
    if plan.skip or plan.column("status") or plan.column("row_id"):
        kept = counting_rows(replace(draft.table, frame=everything.frame.reset_index(drop=True)), plan)
        everything = draft.sample = Sample(everything.frame.iloc[kept.index.unique()])
        _keep_rows_with_items(draft)
    if not len(draft.sample):
        return
    if from_file:
        gaps.doubt_rows_without_items(draft, everything)
        outliers.doubt_users(draft)
        outliers.doubt_spellings(draft)
        moments.doubt_placeholder(draft)
        measures.doubt_ratings(draft)
        measures.doubt_signs(draft)
        gaps.doubt_gaps(draft)
    if not draft.table.lists:
        doubt_leftovers(draft)


def _continue_orders(draft: Draft) -> None:
    if (basket := draft.plan.column("basket")) and draft.table.from_file:
        timed = (name for name in draft.free if fit_of("timestamp", name) in (Fit.EXACT, Fit.SURE))
        dated = [name for name in timed if draft.sample[name].are_dates]
        heading = [*draft.plan.columns_of("user"), *(draft.plan.columns_of("timestamp") or dated[:1])]
        others = [*draft.free, *draft.plan.columns_of("status")]
        if (frame := continued(draft.sample.frame, basket, heading, others)) is not draft.sample.frame:
            draft.sample = Sample(frame)


def _keep_rows_with_items(draft: Draft) -> None:
    """Page views and the like say nothing of what the other columns mean."""
    cells = draft.cells("item")
    assert cells is not None
    if cells.filled.any() and not cells.filled.all():
        draft.sample = Sample(draft.sample.frame[cells.filled])


def _count_kinds(draft: Draft) -> dict[str, int]:
    if not (names := draft.plan.columns_of("event")):
        return {}
    plan, frame = draft.plan, draft.table.frame
    if plan.skip or plan.column("status"):
        frame = counting_rows(draft.table, plan)
    found = first_filled(frame, draft.plan.columns_of("item"))
    has_item = (
        ~are_empty(found) & ~found.isin(draft.plan.no_item).to_numpy(bool)
        if draft.plan.no_item
        else ~are_empty(found)
    )
    return tally(first_filled(frame, names)[has_item])


def _is_log(draft: Draft) -> bool:
    """Tell whether it has baskets, kinds of event or returns, or else many repeats; and no rating in every row."""
    plan, frame = draft.plan, draft.table.frame
    if plan.returns or any(draft.given.column(role) for role in ("basket", "quantity", "event")):
        return True
    if draft.table.lists:
        return False
    has_columns_of_a_log = bool(plan.column("basket") or plan.column("event"))
    if rating := plan.column("rating"):
        return _has_several_kinds(draft) or (has_columns_of_a_log and bool(are_empty(frame[rating]).any()))
    if has_columns_of_a_log:
        return True
    if _has_counts(draft) and "rating" not in draft.given.roles:
        return False
    return _has_returns(draft) or _has_many_repeats(draft)


def _has_several_kinds(draft: Draft) -> bool:
    kinds = draft.cells("event")
    return kinds is not None and sum(happenings.known_kinds(kinds)) > 1


def _has_counts(draft: Draft) -> bool:
    """A column such as one of plays counts the repeats already, unless it is all zeros."""
    columns = (draft.sample[name] for name in RATING.matches(draft.free))
    return any(not cells.is_constant or cells.numbers[0] for cells in columns)


def _has_returns(draft: Draft) -> bool:
    quantity = draft.plan.column("quantity")
    return bool(quantity and texts(draft.table.frame[quantity])[1].str.startswith("-").any())


def _has_many_repeats(draft: Draft) -> bool:
    plan = draft.plan
    if not plan.column("user") or not plan.column("item") or plan.item_lists:
        return False
    users, items = (texts(draft.table.frame[str(plan.column(role))])[0] for role in ("user", "item"))
    repeats = len(users) - len(pd.unique(users * (items.max(initial=0) + 1) + items))
    return repeats >= max(10, 0.1 * len(users))
