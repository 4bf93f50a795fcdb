"""Which column holds the people, and which the baskets."""

import numpy as np

from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.names import Fit, name_of, words
from whyrec.data.plans.outliers import are_words_for_nobody, look_like_nobody
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.rivals import doubt_between, is_tie, with_parts
from whyrec.data.plans.rows import are_devices
from whyrec.data.plans.sample import ENOUGH, Cells
from whyrec.data.tables.table import shown
from whyrec.data.tables.values import text_of


def choose_user(draft: Draft) -> None:
    found = _user_candidates(draft)
    if not found:
        return
    best, *others = found
    names = with_parts(best, others)
    others = [each for each in others if each.name not in names]
    draft.take("user", *names)
    if rivals := [each for each in others if _is_rival(draft, best, each)]:
        doubt_between(draft, "user", best, rivals, stops=is_tie(draft, best, rivals))
    _fill_gaps(draft, [each for each in others if each.fit < Fit.LOOSE])
    draft.explained.update(each.name for each in others)


def _user_candidates(draft: Draft) -> list[Candidate]:
    """List the best column first, and then those whose values speak little more against them."""
    found = sorted(draft.candidates("user"), key=_suspicion)
    found = [each for each in found if each.is_usual or _suspicion(each) < 2]
    if not found:
        return []
    best = next((each for each in found if _tells_namesakes_apart(each, found[0])), found[0])
    return [
        best,
        *(each for each in found if each is not best and _suspicion(each) <= max(_suspicion(best), 1)),
    ]


def _tells_namesakes_apart(candidate: Candidate, best: Candidate) -> bool:
    """Tell whether it is an address, a login or an id, and the best column only has people's names."""
    if candidate.fit > Fit.BY_NAME or _suspicion(candidate) or candidate.cells.rows < best.cells.rows:
        return False
    if best.fit == Fit.EXACT or not name_of(candidate.name).own & (
        words("names", "id") | {"email", "username", "login", "mbox", "nickname"}
    ):
        return False
    are_names = best.fit == Fit.BY_NAME or not name_of(best.name).own & words("names", "id")
    is_finer = len(candidate.cells) > len(best.cells) and candidate.cells.decides(best.cells)
    is_tie = candidate.rank == best.rank and candidate.cells.is_like(best.cells)
    return (
        are_names
        and not best.cells.texts.str.contains("@").any()
        and (is_finer or is_tie)
        and best.cells.texts.str.contains(" ").any()
    )


def _suspicion(candidate: Candidate) -> int:
    cells = candidate.cells
    if not len(cells):
        return 3
    if candidate.fit == Fit.EXACT:
        return 0
    if cells.are_dates or cells.is_constant or (cells.are_flags and cells.rows >= ENOUGH):
        return 2
    if candidate.is_usual or candidate.fit != Fit.LOOSE:
        return 0
    if cells.are_numbers and cells.numbers.max() <= 12 and not name_of(candidate.name).own & {"id", "key"}:
        return 2  # It counts people, as a table's number of guests does.
    return int(len(cells) < 5)


def _is_rival(draft: Draft, best: Candidate, other: Candidate) -> bool:
    if other.rank == best.rank and not draft.has_evidence:
        return True
    if not (best.cells.filled & other.cells.filled).any() or best.cells.is_like(other.cells):
        return False
    if other.fit == Fit.STAND_IN or (
        other.cells.are_unique and not other.is_usual and not best.cells.are_unique
    ):
        return False
    if other.fit == Fit.BY_NAME or (other.fit == Fit.LOOSE and best.fit <= Fit.LIKELY):
        # Namesakes are no cause for doubt, nor is an unknown column that says less.
        return len(other.cells) > len(best.cells) and not best.cells.decides(other.cells, 0.3)
    return True


def _fill_gaps(draft: Draft, others: list[Candidate]) -> None:
    """A device stands in for someone who has not signed in. Any other column that knows them is a doubt."""
    users = draft.cells("user")
    assert users is not None
    unknown = ~users.filled | np.append(look_like_nobody(users), False)[users.codes]
    names = draft.plan.columns_of("user")
    for other in sorted(others, key=lambda each: (each.fit != Fit.STAND_IN, -each.cells.rows)):
        gained = unknown & other.cells.filled
        if other.fit == Fit.STAND_IN:
            is_device = are_devices(text_of(users.column), text_of(other.cells.column))
            gained |= is_device & ~is_device.all()
        strangers = other.cells.texts[np.unique(other.cells.codes[gained])]
        if not len(strangers) or are_words_for_nobody(strangers).all():
            continue
        is_a_device = other.fit == Fit.STAND_IN or "distinct" in name_of(other.name).own
        if is_a_device and not _are_shared(other.cells, users, unknown):
            draft.take("user", *names, other.name)
        else:
            draft.doubt(
                f"{gained.mean():.0%} of the rows have no user in {shown(names[0])}, but they have "
                f"{shown(other.name)}{', which many people seem to share' * is_a_device}.",
                Answer("To know those people by it", pick("user", *names, other.name)),
                Answer("To leave them unknown", pick("user", *names)),
            )
        return


def _are_shared(devices: Cells, users: Cells, unknown: np.ndarray) -> bool:
    """Tell whether many people use each, as they do a till or a kiosk."""
    known = devices.filled & ~unknown
    pairs = np.unique([devices.codes[known], users.codes[known]], axis=1)
    has_many_owners = pairs.shape[1] > 3 * len(np.unique(pairs[0]))
    strangers = devices.codes[devices.filled & unknown]
    rows_of_a_user = (~unknown).sum() / max(len(users), 1)
    are_too_busy = len(users) >= ENOUGH and len(strangers) > 5 * rows_of_a_user * len(np.unique(strangers))
    return has_many_owners or are_too_busy


def choose_basket(draft: Draft) -> None:
    users = draft.cells("user")
    found = [each for each in draft.candidates("basket") if each.is_usual or _could_be_baskets(each, users)]
    # Where one column groups the rows, another that doesn't only numbers them.
    found.sort(key=lambda each: (not len(each.cells), each.fit >= Fit.STAND_IN, each.cells.are_unique))
    if not found:
        _choose_heading_id(draft, users)
        return
    best, *others = found
    names = with_parts(best, others)
    draft.take("basket", *names)
    rivals = [each for each in others if each.name not in names and _parts_rows_otherwise(best, each, users)]
    if rivals:
        doubt_between(draft, "basket", best, rivals)
    draft.explained.update(each.name for each in others)


def _choose_heading_id(draft: Draft, users: Cells | None) -> None:
    """A plain id that stands only on the lines that name a person heads an order, whose other lines follow it."""
    if users is None or users.filled.all() or not users.filled[:1].all():
        return
    for name in draft.free:
        own, cells = name_of(name).all, draft.sample[name]
        if own and own <= words("names", "id") and cells.are_unique and (cells.filled == users.filled).all():
            draft.take("basket", name)
            return


def _could_be_baskets(candidate: Candidate, users: Cells | None) -> bool:
    cells = candidate.cells
    if not len(cells) or cells.are_dates or cells.is_constant or (cells.are_flags and cells.rows >= ENOUGH):
        return False
    if cells.number_lines or (cells.are_numbers and cells.texts.str.contains(r"[.,]\d\d?$").mean() > 0.5):
        return False
    if candidate.fit == Fit.LOOSE and cells.are_unique:
        return False
    if users is not None and len(users) < users.rows and cells.is_like(users) and not cells.are_numbers:
        return False  # It spells the person, as a name on a bill does.
    return users is None or cells.decides(users, 0.05)


def _parts_rows_otherwise(best: Candidate, other: Candidate, users: Cells | None) -> bool:
    if other.fit > max(best.fit, Fit.SURE) or other.cells.are_unique or best.cells.is_like(other.cells):
        return False
    return bool((best.cells.filled & other.cells.filled).any()) and _could_be_baskets(other, users)


def choose_outer_id(draft: Draft, lines: str) -> None:
    """A record that holds a list of lines is a basket, and its own id is the basket's."""
    users, steps = draft.cells("user"), lines.split(".")
    for depth in reversed(range(len(steps))):
        for name in draft.free:
            *parents, last = name.split(".")
            own = name_of(last).own
            if parents != steps[:depth] or not own or not own <= words("names", "id"):
                continue
            if draft.sample[name].rows and (users is None or draft.sample[name].decides(users)):
                draft.take("basket", name)
                return
