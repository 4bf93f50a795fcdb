"""Which column holds the items, and whether a row holds several."""

import re

from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.names import Fit, name_of, table_of_words, words
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.rivals import are_nested, doubt_between, is_tie, with_parts
from whyrec.data.plans.sample import ENOUGH, Cells
from whyrec.data.tables import cells as cell_lists
from whyrec.data.tables.columns import ITEMS, folded
from whyrec.data.tables.shapes import members_of
from whyrec.data.tables.table import shown
from whyrec.data.tables.values import text_of

_JOINT = re.compile(r"\s*[,;|\n]\s*| \+ ")
_COUNT = re.compile(r"^\d+ ?[x\u00d7] | [x\u00d7] ?\d+$")
_NUMBERED = re.compile(r"(?<!\d)\d{1,3}(?!\d)")


def choose_item(draft: Draft) -> None:
    found = _item_candidates(draft)
    if not found:
        return
    best, *others = found
    if len(numbered := _numbered_alike(best, others)) > 1:
        draft.take("item", *numbered)
        draft.change(item_lists=True)
        return
    best, names, rivals = _weighed(draft, found)
    draft.take("item", *names)
    if rivals:
        stops = is_tie(draft, best, rivals) or _are_in_one_group(draft, best, rivals)
        doubt_between(draft, "item", best, rivals, stops=stops)
    elif _numbers_the_lines(best):
        draft.doubt(
            f"{shown(best.name)} seems to number each order's lines.",
            Answer("For the items", pick("item", ...)),
        )
    else:
        _doubt_gaps(draft, [each for each in others if each.name not in names])
    draft.explained.update(each.name for each in others if each.fit < Fit.LOOSE)


def _preference(candidate: Candidate) -> tuple[object, ...]:
    return _suspicion(candidate), candidate.rank, not _is_surely_an_item(candidate)


def _is_surely_an_item(candidate: Candidate) -> bool:
    """Tell whether its name can only mean an item, as a track's does. An album only may be one."""
    return bool(name_of(candidate.name).own & words("item", "sure"))


def _item_candidates(draft: Draft) -> list[Candidate]:
    """List them by name, the best first. Where no name fits well, the catalog's ids may show the column."""
    found = sorted(draft.candidates("item") or _by_plural_name(draft), key=_preference)
    found = [each for each in found if each.is_usual or _suspicion(each) < 2]
    if (users := draft.cells("user")) is not None and len(users) >= ENOUGH:  # Some only spell the person.
        vague = [each for each in found if not (each.is_usual or _is_surely_an_item(each))]
        spellings = {each.name for each in vague if users.accounts_for(each.cells, 0)}
        found = [each for each in found if each.name not in spellings] or found
    if found and found[0].fit != Fit.LOOSE:
        return found
    return _by_known_ids(draft) or _by_plural_name(draft) or found


def _weighed(draft: Draft, found: list[Candidate]) -> tuple[Candidate, list[str], list[Candidate]]:
    """Return the best candidate, the columns that go with it, and its rivals. Known ids settle a rivalry."""
    best, *others = found
    names = with_parts(best, others, by_values=True)
    spellings = [
        each for each in others if any(_is_a_spelling(draft.sample[name], each.cells) for name in names[1:])
    ]
    rivals = [
        each for each in others if each.name not in names and each not in spellings and _is_rival(best, each)
    ]
    if rivals and (known := _with_known_ids(draft, [best, *rivals])):
        best, *rivals = known
        names = with_parts(best, [each for each in found if each is not best], by_values=True)
        rivals = [each for each in rivals if not best.cells.is_like(each.cells)]
    if draft.has_evidence:  # Two spellings of one id give the same lists.
        rivals = [each for each in rivals if not _is_a_spelling(best.cells, each.cells)]
    return best, names, rivals


def _is_a_spelling(ids: Cells, other: Cells) -> bool:
    return ids.is_like(other) and not ids.are_unique and not (other.filled & ~ids.filled).any()


def _numbers_the_lines(candidate: Candidate) -> bool:
    is_named_so = "#" in candidate.name or bool(name_of(candidate.name).own & {"line", "order"})
    return candidate.cells.number_lines and is_named_so


def _suspicion(candidate: Candidate) -> int:
    """Tell how much its values speak against it."""
    cells, own = candidate.cells, name_of(candidate.name).own
    if not len(cells):
        return 3
    if (cells.are_dates and cells.rows > 1) or cells.number_lines:
        return 2
    if candidate.fit == Fit.EXACT:
        return 0
    if cells.is_constant or (cells.are_flags and not cells.are_numbers):
        return 2
    if not candidate.is_usual and (
        cells.are_records or (cells.are_amounts and not own & words("names", "id"))
    ):
        return 2
    if cells.are_numbers and not candidate.is_usual and not own & words("names", "id") and cells.are_scale:
        return 2  # It counts the items.
    may_be_a_lines_id = not own - words("names", "id") - words("item", "filler") - {"item"}
    return int(cells.are_unique and (may_be_a_lines_id or (cells.rows >= 100 and not candidate.is_usual)))


def _by_plural_name(draft: Draft) -> list[Candidate]:
    return [Candidate(name, Fit.LIKELY, 9, draft.sample[name]) for name in ITEMS.matches(draft.free)[:1]]


def _by_known_ids(draft: Draft) -> list[Candidate]:
    """Plain numbers would match by chance."""
    texts = [
        name for name in draft.free if len(draft.sample[name]) > 1 and not draft.sample[name].are_numbers
    ]
    return _with_known_ids(draft, [Candidate(name, Fit.SURE, None, draft.sample[name]) for name in texts])[:1]


def _with_known_ids(draft: Draft, candidates: list[Candidate]) -> list[Candidate]:
    known = set(draft.known_items()) if candidates else set()
    return [each for each in candidates if each.cells.overlap(known) > 0.5]


def _numbered_alike(best: Candidate, others: list[Candidate]) -> list[str]:
    """Find columns such as 'item 1', 'item 2' and 'item 3', which hold the same ids."""
    stem = _NUMBERED.sub("", best.name)
    alike = [each for each in others if _NUMBERED.sub("", each.name) == stem != best.name]
    share_ids = any(each.cells.overlap(set(best.cells.texts)) > 0.3 for each in alike)
    return [best.name, *(each.name for each in alike)] if share_ids else []


def _is_rival(best: Candidate, other: Candidate) -> bool:
    if _suspicion(other) > _suspicion(best):
        return False
    if len(other.cells) <= 3 and len(best.cells) >= 2 * ENOUGH:
        return False  # It is the shop's own app, or the like.
    if _preference(other) == _preference(best) or _was_as_usual(best, other):
        return True
    if best.fit <= Fit.SURE and other.fit == Fit.LOOSE:
        return False
    # A product's name, or a track's album, only describes it.
    return not best.cells.decides(other.cells, 0.3 if other.fit == Fit.BY_NAME else 0.01)


def _was_as_usual(best: Candidate, other: Candidate) -> bool:
    return other.place is not None and (best.place is None or other.place <= best.place)


def _are_in_one_group(draft: Draft, best: Candidate, rivals: list[Candidate]) -> bool:
    return any(
        each.is_usual and each.place == best.place and not are_nested(draft, best, each) for each in rivals
    )


def _doubt_gaps(draft: Draft, others: list[Candidate]) -> None:
    """Doubt rows that have no id, and yet name an item."""
    chosen = draft.cells("item")
    assert chosen is not None
    if "" in draft.plan.skip.get(str(draft.plan.column("item")), ()):
        return
    for other in others:
        gained = int((other.cells.filled & ~chosen.filled).sum())
        if other.fit <= Fit.BY_NAME and not _suspicion(other) and gained > 0.1 * len(draft.sample):
            names = draft.plan.columns_of("item")
            draft.doubt(
                f"{gained / len(draft.sample):.0%} of the rows have nothing in {shown(names[0])}, and are skipped, "
                f"but they have {shown(other.name)}.",
                Answer("If those are items too", pick("item", *names, other.name)),
                Answer("If not", {"skip": {names[0]: [""]}}),
            )
            return


def check_items(draft: Draft) -> None:
    """Whoever chose the column, its cells may hold lists, dates, or a word for nothing."""
    name, cells = str(draft.plan.column("item")), draft.cells("item")
    assert cells is not None
    if draft.table.from_file and "item" not in draft.given.roles and cells.are_dates and draft.has_evidence:
        draft.doubt(
            f"{shown(name)} would be the item, but it holds dates.",
            Answer("For the items", pick("item", ...)),
            stops=True,
        )
        return
    if not draft.plan.item_lists and draft.given.form.layout != "rows" and not draft.table.lists:
        _find_lists(draft, name, cells)
    if draft.plan.item_lists:
        _doubt_members(draft, name, cells)
    _find_word_for_nothing(draft, name)


def _find_word_for_nothing(draft: Draft, name: str) -> None:
    """An analytics export writes a word such as "(not set)" in the rows that are about no item."""
    texts = text_of(draft.sample.frame[name]).tolist()
    nothing = [word for word in table_of_words()["leftovers"]["no_item"] if texts.count(word) >= 3]
    if not nothing or not draft.table.from_file or name in draft.plan.skip:
        return
    if len(draft.table.names) > 4 or draft.candidates("event") or draft.plan.column("event"):
        draft.change(no_item=tuple(nothing))
    elif draft.has_evidence:
        draft.doubt(
            f"{shown(nothing[0])} in {shown(name)} was read as an item.",
            Answer("If it stands for none", {"skip": {name: nothing}}),
            Answer("If it is one", {"skip": {name: []}}),
        )


def _find_lists(draft: Draft, name: str, cells: Cells) -> None:
    is_plural = bool(ITEMS.matches([name.rpartition(".")[2]])) or folded(name).endswith("ids")
    marked = cell_lists.list_mark(cells.texts.tolist(), named_as_list=False) is not None
    has_parts = _hold_other_cells(cells)
    if not (cells.are_lists or marked or is_plural or has_parts):
        return
    members = members_of(cells.texts[:2000])
    if len(members) <= min(len(cells), 2000) and not cells.texts.str.startswith("[").any():
        return
    recur = len(members) >= 1.5 * members.nunique() and len(members) >= 1.5 * min(len(cells), 2000)
    if (
        is_plural
        or cells.texts.str.fullmatch(r"\[.*\]").mean() > 0.9
        or (cells.are_lists and recur and cells.rows >= 5)
    ):
        draft.change(item_lists=True)
    elif has_parts or (len(members) >= 1.2 * min(len(cells), 2000) and members.nunique() < len(cells)):
        example = max(cells.texts[:50], key=len)
        draft.doubt(
            f"cells of {shown(name)} look like lists, such as {shown(example)}, and each was read as one item.",
            Answer("If they are lists", pick("item", name) | {"item_lists": True}),
            Answer("If not", {"layout": "rows"}),
        )


def _hold_other_cells(cells: Cells) -> bool:
    """Tell whether many cells are made of what other cells hold alone, as '2 x Mug, Tea' is."""
    if not cells.texts[:2000].str.contains(_JOINT).mean() > 0.1:
        return False
    parts = [[_COUNT.sub("", part) for part in _JOINT.split(text)] for text in cells.texts[:2000]]
    alone = {own[0] for own in parts if len(own) == 1}
    return sum(len(own) > 1 and alone.issuperset(own) for own in parts) >= max(3, 0.05 * len(parts))


def _doubt_members(draft: Draft, name: str, cells: Cells) -> None:
    """Doubt lists whose members hold a price or a quantity too, which would give an item for each."""
    members = members_of(cells.texts[:500]).drop_duplicates()
    packed = members[
        members.str.contains(r"[;|=]|: ?\S|[$€£] ?\d|^\d+\.\d\d$") & ~members.str.contains(r"^\w+:\w+:|://")
    ]
    if len(packed) > 0.3 * len(members) or members.str.fullmatch(r"\d+\.\d\d").any():
        draft.doubt(
            f"the lists in {shown(name)} seem to hold more than items, such as {shown(packed.iloc[0])}. "
            "If so, export a row for each item."
        )
