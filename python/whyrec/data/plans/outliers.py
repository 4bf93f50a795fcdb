"""Users who stand for nobody, and items that are no goods. Each is told by how it differs from all the others."""

import re

import numpy as np
import pandas as pd

from whyrec.data.plans.bystanders import is_harmless
from whyrec.data.plans.counting import marked
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.names import fit_of, name_of, table_of_words, words
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.sample import ENOUGH, Cells
from whyrec.data.products import is_named_as_fee
from whyrec.data.tables import values
from whyrec.data.tables.table import listed, shown
from whyrec.errors import counted

_MOST = 0.15  # No more than this share of the users or items can be the odd ones.
_RUNS = re.compile(r"([^\W\d_]+)|(\d+)")

Signs = dict[str, np.ndarray]  # Each reason has a mark for each distinct id.


def _are_few(odd: np.ndarray) -> bool:
    return 0 < odd.sum() <= max(_MOST * len(odd), 1)


def _any_of_few(signs: list[pd.Series]) -> np.ndarray:
    marks = [sign.to_numpy(bool) for sign in signs]
    return np.any([odd & _are_few(odd) for odd in marks], axis=0)


def _of_another_shape(ids: Cells, strictly: bool) -> np.ndarray:
    """Mark the ids that lack what nearly all others have: a digit, an @ or, `strictly`, one pattern and length."""
    patterns = ids.texts.map(lambda text: _RUNS.sub(lambda run: "a" if run[1] else "9", text))
    signs = [~patterns.str.contains("9", regex=False), ~patterns.str.contains("@", regex=False)]
    if strictly and ids.texts.str.contains("@", regex=False).mean() < 0.5:  # Addresses have no one pattern.
        lengths = ids.texts.str.len()
        signs += [patterns != patterns.mode()[0], (lengths != lengths.mode()[0]) & (lengths.mode()[0] > 3)]
    return _any_of_few(signs)


def _on_other_paths(ids: Cells) -> np.ndarray:
    """Where most items are pages under one folder, mark the site's other pages."""
    folders = ids.texts.str.extract(r"^(?:https?://[^/]+)?(/[^/]+/(?=.)|/|$)")[0]
    if folders.isna().any() or (usual := folders.mode()[0]) == "/":
        return np.zeros(len(ids), bool)
    return (folders != usual).to_numpy(bool)


def _values_of(ids: Cells, cells: Cells) -> np.ndarray:
    """Count the distinct values that each id has in another column."""
    both = ids.filled & cells.filled
    pairs = np.unique(ids.codes[both] * (len(cells) + 1) + cells.codes[both])
    return np.bincount(pairs // (len(cells) + 1), minlength=len(ids))


def _unlike_in(ids: Cells, name: str, cells: Cells) -> Signs:
    """Where a column has one value for nearly every id, mark those with none, and those with many."""
    found = _values_of(ids, cells)
    usual = np.append(found == 1, False)[ids.codes]
    if not _are_few(found != 1) or usual.sum() < ids.rows / 2 or cells.filled[usual].mean() < 0.9:
        return {}
    signs = {f"nothing in {shown(name)}": found == 0}
    if len(cells) >= ENOUGH:
        signs[f"many values in {shown(name)}"] = found >= np.maximum(3, 0.3 * ids.counts)
    return signs


def _occasions(draft: Draft, ids: Cells) -> np.ndarray:
    """Count each id's baskets, or else its rows."""
    baskets = draft.cells("basket")
    return _values_of(ids, baskets) if baskets is not None and baskets.filled.mean() > 0.9 else ids.counts


def _far_ahead(counts: np.ndarray, times: float, share: float) -> np.ndarray:
    second = np.sort(counts)[-2]
    return (counts > times * second) & (counts > share * counts.sum()) & (counts >= 8)


def are_words_for_nobody(texts: pd.Series) -> np.ndarray:
    return texts.str.lower().str.fullmatch(table_of_words()["leftovers"]["nobody"]).to_numpy(bool)


def look_like_nobody(users: Cells) -> np.ndarray:
    """Mark the distinct users who are a word for nobody, a number that stands apart, or far busier than all others."""
    found = are_words_for_nobody(users.texts) & (users.counts >= 2)
    if len(users) < 2:
        return found
    top, second = np.sort(users.counts)[[-1, -2]]
    for at in np.flatnonzero(users.texts.isin(["0", "-1", "0.0"])):
        rest = np.delete(users.numbers, at)
        starts_a_count = users.texts[at] != "-1" and bool((rest < 20).any())
        is_busiest = users.counts[at] == top > max(2 * second, 4)
        found[at] = is_busiest or (not starts_a_count and users.counts[at] >= 2 and users.rows < 10_000)
    return found | (_far_ahead(users.counts, 5, 0.15) & (len(users) >= ENOUGH))


def _odd_users(draft: Draft, users: Cells) -> np.ndarray:
    if len(users) < ENOUGH or len(draft.plan.columns_of("user")) > 1:
        return np.zeros(len(users), bool)
    occasions = _occasions(draft, users)
    has_baskets = draft.plan.column("basket") is not None
    # Where users are counted from 1, a short number is one like any other.
    odd = _of_another_shape(users, strictly=has_baskets or not users.are_numbers)
    odd |= users.texts.isin(["0", "-1"]).to_numpy(bool) & has_baskets
    for name in draft.free:
        cells = draft.sample[name]
        if len(cells) >= ENOUGH:
            odd |= np.any([odd, *_unlike_in(users, name, cells).values()], axis=0)
            if len(cells) <= len(users):  # The id is a number like any other, and its name gives it away.
                named = np.append(are_words_for_nobody(cells.texts), False)[cells.codes] & users.filled
                is_nobody = np.bincount(users.codes[named], minlength=len(users)) == users.counts
                odd |= is_nobody & _are_few(is_nobody)
    is_busy = occasions >= max(3, 2 * np.median(occasions), 0.02 * occasions.sum())
    # A keen rater may be far ahead of the rest, but hardly one customer of many.
    return (odd & is_busy) | (_far_ahead(occasions, 1.6, 0.06) & has_baskets)


def doubt_users(draft: Draft) -> None:
    """One id for everyone who is not known would join strangers into one person."""
    name = draft.plan.column("user")
    if name is None or draft.plan.missing_user or not draft.has_evidence:
        return
    codes, texts = values.texts(draft.sample.frame[name])
    users, counts = draft.sample[name], pd.Series(np.bincount(codes), texts)
    blank_words = counts[~counts.index.isin([*users.texts, ""]) & (counts >= 2)]
    nobody = [*blank_words.index, *users.texts[look_like_nobody(users) | _odd_users(draft, users)]]
    if nobody:
        rows = int(np.isin(values.text_of(draft.table.frame[name]), nobody).sum())
        draft.doubt(
            f"the user {' or '.join(map(shown, nobody))}, in {rows:,} of "
            f"{counted(len(draft.table.frame), draft.table.unit)}, "
            "looks like a missing one, which joins strangers into one person.",
            Answer("If it is", {"missing_user": nobody if len(nobody) > 1 else nobody[0]}),
            Answer("To go by another column, such as one of sessions", pick("user", ...)),
            Answer("If it is one person", {"missing_user": ""}),
        )


def doubt_spellings(draft: Draft) -> None:
    name = draft.plan.column("user")
    if name is None or "user" in draft.given.roles:
        return
    addresses = draft.sample[name].texts[lambda texts: texts.str.contains("@", regex=False)]
    if len(twice := addresses[addresses.str.lower().duplicated()]):
        draft.doubt(
            f"addresses in {shown(name)} that differ only in letter case, as {shown(twice.iloc[0])} does from another, "
            "count as different people. To join them, export the column in lower case.",
            Answer("To go by another column", pick("user", ...)),
            Answer("If that is right", pick("user", *draft.plan.columns_of("user"))),
        )


def _having(items: Cells, cells: Cells, which: np.ndarray) -> np.ndarray:
    """Mark the items of which nearly all rows have one of these distinct values."""
    rows = np.append(which, False)[cells.codes] & items.filled
    return np.bincount(items.codes[rows], minlength=len(items)) > 0.8 * items.counts


def _is_no_good(name: str) -> bool:
    return is_named_as_fee(name) or bool(re.fullmatch(table_of_words()["leftovers"]["no_good"], name.lower()))


def _are_common(cells: Cells) -> np.ndarray:
    return cells.counts >= max(3, 0.01 * cells.rows)


def _are_no_goods(names: Cells) -> np.ndarray:
    found = _are_common(names)
    found[found] = [_is_no_good(name) for name in names.texts[found]]
    return found


def _signs_in(items: Cells, name: str, cells: Cells) -> Signs:
    signs = _unlike_in(items, name, cells)
    if cells.are_amounts and name_of(name).own & words("leftovers", "money") - {"total"}:
        signs[f"no positive {shown(name)}"] = _having(items, cells, cells.numbers <= 0)
    if not items.decides(cells, 0.05):
        return signs
    if len(cells) > len(items) / 2 and not cells.are_numbers:
        signs["by its name"] = _having(items, cells, _are_no_goods(cells))
    elif len(cells) < ENOUGH and not is_harmless(name) and fit_of("rating", name) is None:
        kinds_of_item = _values_of(cells, items)
        signs[f"a rare {shown(name)}"] = _having(items, cells, kinds_of_item < kinds_of_item.max())
    return signs


def _odd_items(draft: Draft, items: Cells) -> Signs:
    signs = {"by its name": _are_no_goods(items)}
    for name in draft.free:
        if len(cells := draft.sample[name]):
            for reason, odd in _signs_in(items, name, cells).items():
                signs[reason] = signs.get(reason, False) | odd
    are_codes = items.share(items.texts.str.fullmatch(r"\S*\d\S*")) > 0.5
    signs["an id unlike the others"] = _of_another_shape(
        items, strictly=are_codes and bool(draft.plan.events)
    )
    if draft.plan.column("basket"):
        signs["far more rows than any other"] = _far_ahead(items.counts, 2.5, 0.1)
    return {reason: odd for reason, odd in signs.items() if _are_few(odd)} | {
        "another page": _on_other_paths(items)
    }


def doubt_items(draft: Draft) -> None:
    """Postage, a discount, an amount that was typed in, or the shop itself would be among the commonest items."""
    name = str(draft.plan.column("item"))
    items = draft.sample[name]
    if draft.plan.skip.get(name, ("",)) != ("",) or len(items) < ENOUGH or draft.has_asked("item"):
        return
    is_common = _are_common(items)
    if not is_common.any():
        return
    named = {name: wanted for doubt in draft.doubts for name, wanted in doubt.skips.items()}
    is_common &= (
        np.bincount(items.codes[items.filled & ~marked(draft.sample.frame, named)], minlength=len(items)) > 0
    )
    found, reasons = np.zeros(len(items), bool), []
    for reason, odd in _odd_items(draft, items).items():
        if (new := odd & is_common & ~found).any():
            reasons.append(f"{listed(items.texts[new].tolist())} ({reason})")
            found |= new
    if found.any():
        draft.doubt(
            f"{' and '.join(reasons)} in {shown(name)} may be no goods, and count like the other items.",
            Answer("To skip them, or some of them", {"skip": {name: items.texts[found].tolist()}}),
            Answer("If they are items", {"skip": {name: []}}),
        )
