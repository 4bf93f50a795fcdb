"""Columns that split the rows, and of which nothing is known.

Each is named, unless there is evidence that it is harmless. So a word that whyrec lacks costs a vaguer message, and
not a silent mistake.
"""

from whyrec.data.plans.bystanders import (
    are_alike,
    are_few,
    fits,
    is_about_undoing,
    is_harmless,
    tells_nothing_new,
    was_refused,
)
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.kinds import is_fine
from whyrec.data.plans.labels import as_kinds, returning, skipping, spread
from whyrec.data.plans.names import name_of, words
from whyrec.data.plans.plan import ANY_VALUE, Answer, ignoring, pick
from whyrec.data.plans.sample import Cells


def _splits_the_rows(draft: Draft, name: str, cells: Cells) -> bool:
    """Tell whether its values, or else its gaps, part the rows in a way that nothing accounts for."""
    are_words = are_few(cells) and not (fits(name, "basket", "item") and len(cells) > 3)
    if are_words and cells.filled.mean() > 0.5:
        if name in draft.explained or (
            cells.filled.all()
            and not cells.are_flags
            and cells.texts.map(is_fine).all()
            and not is_about_undoing(name)
        ):
            return False
    elif not are_words:
        is_plain = name_of(name).own <= words("leftovers", "vague") - words("names", "id")
        if is_plain or (~cells.are_set).sum() < max(2, 0.03 * len(cells.codes)):
            return False
        cells = cells.presence
    users = draft.cells("user")
    if users is not None and not users.filled.all() and (draft.sample[name].filled == users.filled).all():
        return False  # It says more of the people who are known.
    return len(cells.with_blanks) > 1 and not tells_nothing_new(draft, name, cells)


def _is_known_to_be_harmless(draft: Draft, name: str, cells: Cells) -> bool:
    if "state" in name_of(name).own and cells.are_labels and cells.texts.map(is_fine).any():
        return was_refused(draft, name)
    if draft.plan.column("rating") and fits(name, "rating"):  # That choice has had its own doubt.
        return True
    return is_harmless(name) or fits(name, "user") or was_refused(draft, name)


def doubt_the_rest(draft: Draft) -> None:
    """Name every other column that splits the rows, with all of its values."""
    settled = {*draft.doubted, *draft.plan.skip, *draft.plan.returns}
    columns = {name: draft.sample[name] for name in draft.free if name not in settled}
    found = [
        name
        for name, cells in columns.items()
        if len(cells)
        and not _is_known_to_be_harmless(draft, name, cells)
        and _splits_the_rows(draft, name, cells)
    ]
    if not found:
        return
    found = _without_copies({name: columns[name] for name in found})
    # A rare value is more often an exception than one of several that are as common.
    found.sort(key=lambda name: (not are_few(draft.sample[name]), -_prevalence(draft.sample[name])))
    first, cells = found[0], draft.sample[found[0]]
    column = first if len(found) == 1 else ...
    values = (
        [ANY_VALUE if cells.are_set.mean() < 0.5 else ""] if column == first and not are_few(cells) else [...]
    )
    answers = [skipping(column, values, "To skip the rows that don't count")]
    rarest = min(draft.sample[name].with_blanks.counts.min() for name in found)
    if draft.plan.events and rarest < len(draft.sample) / 4:
        answers += returning(draft, column, values, "If some are returns")
    if column != first:
        answers += [Answer("If one holds kinds of event", pick("event", ...))] * draft.is_lacking("event")
    elif are_few(cells):
        answers += as_kinds(draft, first, cells)
    said = ", ".join(spread(name, draft.sample[name]) for name in found)
    hint = " In a setting, '*' is any value that is set, and '' is none."
    has_gaps = not all(are_few(draft.sample[name]) for name in found)
    draft.doubt(
        f"left out {said}, so all rows count alike, whatever those values say of them.{hint * has_gaps}",
        *answers,
        ignoring(*found, when="If all rows do count alike"),
    )


def _without_copies(columns: dict[str, Cells]) -> list[str]:
    kept: list[str] = []
    for name, cells in columns.items():
        if not any(are_alike(cells, columns[each]) for each in kept):
            kept.append(name)
    return kept


def _prevalence(cells: Cells) -> float:
    return float(cells.with_blanks.counts.max() / len(cells.codes))
