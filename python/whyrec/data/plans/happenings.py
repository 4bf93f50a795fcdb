"""Which columns say what happened, and whether it counts: kinds of event, statuses and flags."""

import pandas as pd

from whyrec.data.plans.counting import are_returns, is_void_flag, marked
from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.kinds import is_fine, is_void, meaning_of
from whyrec.data.plans.names import Fit, name_of, words
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.rivals import doubt_between
from whyrec.data.plans.rows import counting_rows
from whyrec.data.plans.sample import Cells
from whyrec.data.tables.table import listed, shown
from whyrec.data.tables.values import are_empty, tally
from whyrec.domain.kinds import DEFAULT_KINDS, UNKNOWN

_MOST_KINDS = 200  # A column of kinds has at most this many distinct words.
_MOST_NAMED = 30  # A message names this many of them.
_SAY_WHICH = "To say what each is, such as purchase, cart, view or return, or 0 to drop it"


def known_kinds(cells: Cells) -> list[bool]:
    """Tell which of its distinct values name a kind of event."""
    return [len(cells) <= _MOST_KINDS and meaning_of(text) is not None for text in cells.texts]


def choose_event(draft: Draft) -> None:
    named = draft.candidates("event")
    few = [each for each in named if len(each.cells) <= _MOST_KINDS or each.fit == Fit.EXACT]
    known = {each.name: _known_or_told(draft, each.cells) for each in few}
    found = [each for each in few if _could_be_kinds(draft, each, known[each.name])]
    if not found:
        return
    best, *others = sorted(found, key=lambda each: -sum(known[each.name]))
    draft.take("event", best.name)
    if rivals := [each for each in others if any(known[each.name]) and not best.cells.decides(each.cells)]:
        doubt_between(draft, "event", best, rivals)
    draft.explained.update(each.name for each in others if best.cells.decides(each.cells))


def _known_or_told(draft: Draft, cells: Cells) -> list[bool]:
    """Tell which of a column's words are usual kinds of event, or ones that the user has explained."""
    told = DEFAULT_KINDS.changed(draft.plan.kinds)
    return [
        is_known or (told.code(text) != UNKNOWN and told.name_of(text) != "other")
        for text, is_known in zip(cells.texts, known_kinds(cells), strict=True)
    ]


def _could_be_kinds(draft: Draft, candidate: Candidate, known: list[bool]) -> bool:
    share = candidate.cells.share(known)
    if candidate.fit == Fit.EXACT or (candidate.is_usual and share > 0.5):
        return True
    if candidate.cells.rows < len(draft.sample):
        return False
    if share > 0.5 or (share > 0 and candidate.fit == Fit.SURE):
        return True
    # A plain 'type' may be a product's.
    return sum(known) > 1 and not candidate.cells.describes(draft.cells("item"))


def name_kinds(draft: Draft, counts: dict[str, int]) -> None:
    """Say what the log's own words mean, where that is plain. `counts` has each word's rows with an item."""
    told = DEFAULT_KINDS.changed(draft.plan.kinds)
    unknown = [word for word in counts if told.name_of(word) not in told and (word or draft.table.from_file)]
    plain = {word: kind for word in unknown if (kind := meaning_of(word))}
    draft.change(kinds={**plain, **draft.plan.kinds})
    unknown = [word for word in unknown if word not in plain]
    if unknown and (len(counts) > 1 or draft.table.from_file):
        more = f" and {len(unknown) - _MOST_NAMED:,} more" if len(unknown) > _MOST_NAMED else ""
        draft.doubt(
            f"these kinds of event in {shown(draft.plan.column('event'))} are not known: "
            f"{_with_counts(unknown, counts)}{more}.",
            Answer(_SAY_WHICH, {"kinds": dict.fromkeys(unknown[:_MOST_NAMED], ...)}),
            *[Answer("If the column names something else", pick("event"))] * (len(unknown) == len(counts)),
            stops="" in unknown,
        )
    elif draft.table.from_file and not unknown:
        _doubt_meanings(draft, counts)


def _with_counts(words: list[str], counts: dict[str, int]) -> str:
    return ", ".join(f"{shown(word)} ({counts[word]:,})" for word in words[:_MOST_NAMED])


def _doubt_meanings(draft: Draft, counts: dict[str, int]) -> None:
    """Doubt known words whose usual meanings don't go together, as a library's 'checkout' and 'return' don't."""
    kinds = DEFAULT_KINDS.changed(draft.plan.kinds)
    meant = {word: kinds.name_of(word) for word in counts}
    unsaid = [word for word in counts if word not in draft.given.kinds]
    guessed = [meant[word] for word in unsaid]
    if "checkout" in guessed and not {"purchase", "cart", "view"} & set(meant.values()):
        fault = "a checkout counts half, as a step toward a purchase. A loan would be a purchase"
    elif guessed.count("purchase") > 1 and len({word.casefold() for word in unsaid}) == len(unsaid):
        unsaid = [word for word in unsaid if meant[word] == "purchase"]
        fault = "each counts as a purchase, though they may be steps of one"
    else:
        return
    draft.doubt(
        f"of {_with_counts(unsaid, counts)}, {fault}.",
        Answer(_SAY_WHICH, {"kinds": dict.fromkeys(unsaid, ...)}),
    )


def choose_status(draft: Draft) -> None:
    found = [each for each in draft.candidates("status") if each.is_usual or _could_be_statuses(draft, each)]
    flags = [name for name in draft.free if is_void_flag(name) and _is_mostly_no(draft.sample[name])]
    draft.take("status", *(each.name for each in found), *flags)


def _is_mostly_no(cells: Cells) -> bool:
    return (cells.are_flags or cells.are_dates or not len(cells)) and cells.are_set.mean() < 0.9


def _could_be_statuses(draft: Draft, candidate: Candidate) -> bool:
    cells = candidate.cells
    if candidate.fit == Fit.LOOSE or not 0 < len(cells) <= 60 or cells.are_dates:
        return False
    if cells.texts.str.fullmatch("[A-Z]{2}").all():  # OK is also Oklahoma.
        return False
    void, fine = cells.texts.map(is_void), cells.texts.map(is_fine)
    if cells.share(void) * cells.rows > 0.9 * len(draft.sample) or cells.describes(
        draft.cells("item"), draft.cells("user")
    ):
        return False
    return bool(void.any() or fine.any())


def doubt_statuses(draft: Draft) -> None:
    """Name every status that counts, unless all of them are known to."""
    names = [name for name in draft.plan.columns_of("status") if name not in draft.plan.skip]
    names = [
        name for name in names if not is_void_flag(name) and _unknown_statuses(draft, name, draft.table.frame)
    ]
    if not names:
        return
    frame = counting_rows(draft.table, draft.plan)
    frame = frame[~are_empty(frame[draft.plan.column("item")]) & ~are_returns(frame, draft.plan)]
    for name in names:
        if unknown := _unknown_statuses(draft, name, frame):
            counts = tally(frame[name])
            others = [word for word in counts if word not in unknown]
            # Of several, some will count, and a setting that is ready to paste must not drop those.
            suspects = unknown if len(unknown) == 1 and others else [...]
            draft.doubt(
                f"rows with these statuses in {shown(name)} were counted: {_with_counts(unknown, counts)}"
                + (f", like those with {listed(others, _MOST_NAMED)}." if others else "."),
                Answer("To skip those that don't count", {"skip": {name: suspects}}),
                Answer("If all of them count", {"skip": {name: []}}),
            )


def counted_statuses(draft: Draft) -> tuple[str, ...]:
    """Return the statuses that count and are not known to, so that a later export's new ones show."""
    frame, skip = draft.table.frame, draft.plan.skip
    found = {
        word
        for name in draft.plan.columns_of("status")
        if not is_void_flag(name)
        for word in tally(frame[name][~marked(frame, skip)] if skip else frame[name])
        if _is_unknown_status(word)
    }
    return tuple(sorted(found)[:_MOST_KINDS])


def _is_unknown_status(word: str) -> bool:
    return bool(word) and not is_void(word) and not is_fine(word)


def _unknown_statuses(draft: Draft, name: str, frame: pd.DataFrame) -> list[str]:
    counts = tally(frame[name])
    unknown = [word for word in counts if _is_unknown_status(word)]
    # Beside 'paid', nothing may mean unpaid. Beside 'shipped' or 'refunded', it is harmless.
    is_sole = len(draft.plan.columns_of("status")) == 1 and not name_of(name).all & words("names", "foreign")
    if "" in counts and is_sole and not draft.plan.column("event") and any(map(is_fine, counts)):
        unknown.append("")
    # Tonight's small file may have only one status, which the first file lacked.
    return unknown if len(counts) > 1 or "status" in draft.given.roles else []


def doubt_kinds_among_ratings(draft: Draft) -> None:
    """Read as ratings, a return or an impression would be a like."""
    name, cells = draft.plan.column("event"), draft.cells("event")
    if name is None or cells is None or draft.plan.column("rating") or name in draft.plan.skip:
        return
    idle = [
        text
        for text in cells.texts
        if (kind := meaning_of(text)) and not DEFAULT_KINDS[DEFAULT_KINDS.code(kind)].weight
    ]
    if idle:
        draft.doubt(
            f"read as ratings, so even {listed(idle)} in {shown(name)} counts as a like. Read it as events instead.",
            Answer("To skip those rows", {"skip": {name: idle}}),
            Answer("To keep them", pick("event") | {"ignore_columns": [name]}),
        )
