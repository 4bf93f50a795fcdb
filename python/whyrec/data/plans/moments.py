"""Which column holds the time."""

import numpy as np

from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.names import Fit, name_of, words
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.rivals import doubt_between
from whyrec.data.plans.sample import Cells
from whyrec.data.tables import times
from whyrec.data.tables.table import Table, listed, shown
from whyrec.data.tables.values import are_empty
from whyrec.errors import InputError, unvoiced

_HOUR, _DAY = 3600, 86_400
_NO_DATE = r"^(?:0001|1753|1900|1970)-01-01|^1899-12-3|^0?1[./]0?1[./](?:0001|1753|1900|1970)"
_PARTS_OF_A_DATE = ("year", "month", "day", "hour", "minute", "second")

_Seconds = dict[str, np.ndarray | None]  # Each column of times has its sample's, or None if it is unreadable.


def holds_times(name: str, cells: Cells) -> bool:
    """Numbers are times only under a name that allows it, as a long id may look the same."""
    if cells.are_dates:
        return True
    own = name_of(name).own
    if not cells.are_numbers or own & (
        words("names", "id") | words("leftovers", "money") | {"phone", "session"}
    ):
        return False
    is_dated = bool(own & {"date", "datum"}) and times.are_serial_days(
        cells.numbers[np.isfinite(cells.numbers)]
    )
    return cells.are_times or is_dated or times.are_serial_times(cells.numbers[np.isfinite(cells.numbers)])


def choose_time(draft: Draft) -> None:
    named = draft.candidates("timestamp")
    found = [each for each in named if holds_times(each.name, each.cells) and _is_about_the_row(draft, each)]
    seconds = {each.name: _seconds(draft, each.name) for each in found}
    readable = [each for each in found if seconds[each.name] is not None]
    best = _best_time(named, readable, seconds)
    if best is None:
        _take_parts_of_a_date(draft)
        return
    same, different = _split_by_moment(best, readable, seconds)
    best = _finest(best, same, seconds)
    draft.take("timestamp", best.name, *_clock_beside(draft, best))
    rivals = [
        each for each in different if each.fit <= max(best.fit, Fit.SURE) and not each.cells.is_constant
    ]
    lag = _HOUR if best.fit == Fit.STAND_IN else _DAY
    rivals += [each for each in readable if each not in rivals and _precedes(each, best, seconds, lag)]
    if rivals and best.fit != Fit.EXACT:
        doubt_between(draft, "timestamp", best, rivals)
    elif best.fit == Fit.STAND_IN:
        _doubt_unreadable(draft, [each for each in found if each.fit < best.fit])


def _precedes(candidate: Candidate, later_step: Candidate, seconds: _Seconds, lag: int) -> bool:
    """Tell whether it may be the event's own time, under a name that whyrec doesn't know."""
    ours, theirs = seconds[candidate.name], seconds.get(later_step.name)
    if candidate.fit == Fit.STAND_IN or ours is None or theirs is None:
        return False
    return bool((ours <= theirs).mean() > 0.95 and (ours < theirs - lag).mean() > 0.1)


def _best_time(named: list[Candidate], readable: list[Candidate], seconds: _Seconds) -> Candidate | None:
    """Prefer a usual name, even over plain numbers, which still give an order. Of equals, take the earliest."""
    usual = [each for each in named if each.is_usual and not (seconds and each.cells.are_clock_times)]
    if usual and not (readable and _is_unfit(usual[0], seconds)):
        return usual[0]
    return min(readable, key=lambda each: (each.rank, np.nanmedian(seconds[each.name])), default=None)  # type: ignore[arg-type]


def _split_by_moment(
    best: Candidate, readable: list[Candidate], seconds: _Seconds
) -> tuple[list[Candidate], list[Candidate]]:
    """Part the other columns into those that tell of the same moment as the best, and those that don't."""
    others = [each for each in readable if each is not best]
    same = [each for each in others if _are_one_moment(seconds.get(best.name), seconds[each.name])]
    return same, [each for each in others if each not in same]


def _finest(best: Candidate, same: list[Candidate], seconds: _Seconds) -> Candidate:
    """Of columns for one moment, one that has the time of day beats one with dates alone."""
    finer = [each for each in same if each.fit != Fit.STAND_IN and _has_clock(seconds[each.name])]
    return finer[0] if finer and not _has_clock(seconds[best.name]) else best


def _is_about_the_row(draft: Draft, candidate: Candidate) -> bool:
    """Tell whether a time is the row's own, and not a birthday or a release date."""
    if candidate.is_usual:
        return True
    if candidate.cells.is_constant and candidate.fit > Fit.SURE:
        return False
    baskets = draft.cells("basket")
    is_the_users = (baskets is not None or candidate.fit > Fit.SURE) and candidate.cells.describes(
        draft.cells("user"), baskets
    )
    return not is_the_users and not candidate.cells.describes(draft.cells("item"))


def _seconds(draft: Draft, name: str) -> np.ndarray | None:
    """Return the sample's times, or None if reading the column would stop."""
    column = draft.table.frame[name]
    if len(draft.sample) < len(column) and not draft.plan.column("basket") and are_empty(column).any():
        return None
    try:
        with unvoiced():
            return times.times(Table(draft.sample.frame, ""), name, _day_first(draft, name), "")
    except InputError:
        return None


def sampled_seconds(draft: Draft) -> np.ndarray | None:
    """Return the sample's times, if they are dates and can be read."""
    name = draft.plan.column("timestamp")
    return _seconds(draft, name) if name and holds_times(name, draft.sample[name]) else None


def _day_first(draft: Draft, name: str) -> bool | None:
    if draft.plan.day_first is not None:
        return draft.plan.day_first
    orders, unsure = times.day_orders(draft.sample.frame[name])
    if unsure:
        orders, unsure = times.day_orders(draft.table.frame[name])
    return orders[0] if orders and not unsure else None


def _is_unfit(usual: Candidate, seconds: _Seconds) -> bool:
    """Tell whether a usual name misleads, as a 'time' of 35 seconds does beside a column of dates."""
    return usual.fit != Fit.EXACT and usual.name not in seconds


def _are_one_moment(ours: np.ndarray | None, theirs: np.ndarray | None) -> bool:
    return ours is not None and theirs is not None and (np.abs(ours - theirs) < 1.6 * _DAY).mean() > 0.95


def _has_clock(seconds: np.ndarray | None) -> bool:
    return seconds is not None and bool((seconds % _DAY).any())


def _clock_beside(draft: Draft, date: Candidate) -> list[str]:
    """Find the column that has the time of day, where the dates lack it."""
    if not date.cells.are_dates or date.cells.texts.str.contains(r"\d:\d\d(?<!00:00)").any():
        return []
    of_date = name_of(date.name).own - words("time", "sure")
    clocks = [each for each in draft.candidates("timestamp") if _are_times_of_day(each.cells, date.cells)]
    named = [each for each in clocks if name_of(each.name).own - words("time", "sure") - {"local"} <= of_date]
    at = draft.table.names.index(date.name)
    beside = [each for each in clocks if each.name in draft.table.names[at + 1 : at + 2]]
    alone = [each for each in clocks if len(clocks) == 1 and each.fit != Fit.STAND_IN]
    return [each.name for each in [*named, *beside, *alone][:1]]


def _are_times_of_day(cells: Cells, dates: Cells) -> bool:
    """A track's length looks the same, but may go beyond 23 before its colon."""
    is_a_length = cells.texts.str.match(r"2[4-9]|[3-9]\d").any()
    return cells.are_clock_times and not is_a_length and not (cells.filled & ~dates.filled).any()


def _take_parts_of_a_date(draft: Draft) -> None:
    names: list[str] = []
    for part in _PARTS_OF_A_DATE:
        found = [
            name
            for name in draft.free
            if name_of(name).own - words("time", "own") - {"date"} in ({part}, set())
        ]
        found = [name for name in found if part in name_of(name).own and draft.sample[name].are_numbers]
        if not found or draft.sample[found[0]].rows < len(draft.sample):
            break
        names.append(found[0])
    if len(names) >= 3 and draft.sample[names[0]].numbers.min() > 1900:
        draft.take("timestamp", *names)


def _doubt_unreadable(draft: Draft, better: list[Candidate]) -> None:
    for each in better[:1]:
        draft.doubt(
            f"took the times from {shown(draft.plan.column('timestamp'))}, as not all of "
            f"{shown(each.name)} can be read.",
            Answer("To be told why", pick("timestamp", each.name)),
            Answer("If that is right", pick("timestamp", *draft.plan.columns_of("timestamp"))),
        )


def settle_day_order(draft: Draft) -> None:
    """The plan keeps it, as tonight's few dates may fit both orders."""
    name = draft.plan.column("timestamp")
    if name is None or draft.plan.day_first is not None:
        return
    orders, unsure = times.day_orders(draft.table.frame[name])
    if unsure:
        row = int((draft.table.frame[name] == unsure).to_numpy(bool).argmax())
        draft.doubt(
            f"the date {shown(unsure)} in {draft.table.unit} {draft.table.frame.index[row]} fits more than one order "
            "of day and month, and no other date settles it.",
            Answer("If the day comes first", {"day_first": True}),
            Answer("If the month does", {"day_first": False}),
            stops=True,
        )
    elif len(orders) == 1 or (orders and orders[0] is not None and (not orders[0]) not in orders):
        draft.change(day_first=orders[0])


def doubt_placeholder(draft: Draft) -> None:
    """Databases write the first day that they know for something that has not happened yet."""
    name = draft.plan.column("timestamp")
    if name is None or not (cells := draft.sample[name]).are_dates:
        return
    found = cells.texts[cells.texts.str.contains(_NO_DATE)].tolist()
    if 0 < len(found) <= 2 < len(cells) and name not in draft.plan.skip:
        draft.doubt(
            f"{listed(found)} in {shown(name)} may stand for no time, as in an order that was never placed.",
            Answer("To skip those rows", {"skip": {name: found}}),
            Answer("To take the times from another column", pick("timestamp", ...)),
            Answer("If they count", {"skip": {name: []}}),
        )
