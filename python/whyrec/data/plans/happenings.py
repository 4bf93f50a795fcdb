"""Which columns say what happened, and whether it counts: kinds of event, statuses and flags."""

from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.kinds import is_fine, is_void, meaning_of, nearest_kind
from whyrec.data.plans.names import Fit, name_of, words
from whyrec.data.plans.plan import ANY_VALUE, Answer, pick
from whyrec.data.plans.rivals import doubt_between
from whyrec.data.plans.sample import Cells
from whyrec.data.tables.table import listed, shown
from whyrec.data.tables.values import are_set, tally
from whyrec.domain.kinds import DEFAULT_KINDS, UNKNOWN

_MOST_KINDS = 200  # A column of kinds has at most this many distinct words.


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
    unknown = [word for word in counts if word and told.name_of(word) not in told]
    plain = {word: kind for word in unknown if (kind := meaning_of(word))}
    draft.change(kinds={**plain, **draft.plan.kinds})
    unknown = [word for word in unknown if word not in plain]
    if unknown and (len(counts) > 1 or draft.table.from_file):
        described = ", ".join(f"{shown(word)} ({counts[word]:,})" for word in unknown[:12])
        more = f" and {len(unknown) - 12:,} more" if len(unknown) > 12 else ""
        guesses = {word: nearest_kind(word) or ... for word in unknown[:12]}
        draft.doubt(
            f"these kinds of event in {shown(draft.plan.column('event'))} are not known: {described}{more}.",
            Answer(
                "To say what each is, such as purchase, cart, view or return, or 0 to drop it",
                {"kinds": guesses},
            ),
            *[Answer("If the column names something else", pick("event"))] * (len(unknown) == len(counts)),
        )


def choose_status(draft: Draft) -> None:
    found = [each for each in draft.candidates("status") if each.is_usual or _could_be_statuses(draft, each)]
    draft.take("status", *(each.name for each in found))


def _could_be_statuses(draft: Draft, candidate: Candidate) -> bool:
    cells = candidate.cells
    if candidate.fit == Fit.LOOSE or not 0 < len(cells) <= 60 or cells.are_dates:
        return False
    void, fine = cells.texts.map(is_void), cells.texts.map(is_fine)
    if cells.share(void) * cells.rows > 0.9 * len(draft.sample) or cells.describes(
        draft.cells("item"), draft.cells("user")
    ):
        return False
    return bool(void.any() or fine.any())


def check_statuses(draft: Draft) -> None:
    for name in draft.plan.columns_of("status"):
        counts = tally(draft.table.frame[name])
        unknown = [word for word in counts if word and not is_void(word) and not is_fine(word)]
        # Tonight's small file may have only one status, which the first file lacked.
        may_matter = len(counts) > 1 or "status" in draft.given.roles
        if unknown and may_matter and name not in draft.plan.skip:
            described = ", ".join(f"{shown(word)} ({counts[word]:,})" for word in unknown[:12])
            draft.doubt(
                f"rows with these statuses in {shown(name)} were counted: {described}.",
                Answer("To skip them, or some of them", {"skip": {name: unknown[:12]}}),
                Answer("If all of them count", {"skip": {name: []}}),
            )


def choose_void_flags(draft: Draft) -> None:
    """A yes or a date under a name such as 'cancelled at' says all that there is to say."""
    if "status" in draft.given.roles and not draft.plan.column("status"):  # Cancelled orders are to be kept.
        flags = [name for name in draft.free if name_of(name).own & words("status", "void_flag")]
        draft.change(ignore=(*draft.plan.ignore, *flags, *(each.name for each in draft.candidates("status"))))
    for name in draft.free:
        said, cells = name_of(name), draft.sample[name]
        if not said.own & words("status", "void_flag") or said.all - words(
            "status", "void_flag", "beside_flag"
        ):
            continue
        is_refund_row = "refund" in said.own  # 'is refund' marks the refund, and not what was refunded.
        is_yes_or_no = cells.are_flags or cells.are_dates or not len(cells)
        if is_yes_or_no and not is_refund_row and are_set(cells.column).mean() < 0.9:
            draft.change(skip={name: (ANY_VALUE,), **draft.plan.skip})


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
