"""Which rows count: those that no status, no later version and no setting of the caller's takes out."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from whyrec.data.plans.kinds import is_void
from whyrec.data.plans.names import name_of, words
from whyrec.data.plans.plan import ANY_VALUE, NEGATIVE, Plan
from whyrec.data.tables import values
from whyrec.data.tables.values import are_empty, are_set, text_of
from whyrec.domain.kinds import DEFAULT_KINDS

_BOUND = re.compile(r"([<>])(-?\d+(?:\.\d+)?)")
_LOOKED_AT = 2000  # This many rows show whether orders have a heading line.


def among(column: pd.Series, wanted: Sequence[str]) -> np.ndarray:
    """Find these values whatever their letter case, and 0 for 0.0. '<5', '>5' and 'R-*' stand for many."""
    codes, cells = values.texts(column)
    found = cells.str.casefold().isin([each.casefold() for each in wanted]).to_numpy(bool)
    numbers = values.spelled_numbers(pd.Series(list(wanted), dtype=object), None)[0]
    # Long ids would not survive as floats.
    numbers = numbers[np.abs(numbers) < 2**53]
    bounds = {match[1]: float(match[2]) for each in wanted if (match := _BOUND.fullmatch(each))}
    if len(numbers) or bounds:
        own = values.amounts(cells, None)
        found = (
            found | np.isin(own, numbers) | (own < bounds.get("<", -np.inf)) | (own > bounds.get(">", np.inf))
        )
    for pattern in (each for each in wanted if ANY_VALUE in each and each != ANY_VALUE):
        found = found | cells.str.fullmatch(
            ".*".join(map(re.escape, pattern.split("*"))), case=False
        ).to_numpy(bool)
    return found[codes] | (are_set(column) if ANY_VALUE in wanted else False)


def marked(frame: pd.DataFrame, marks: Mapping[str, Sequence[str]]) -> np.ndarray:
    """Find the rows that have one of these values in its column."""
    found = np.zeros(len(frame), bool)
    for name, wanted in marks.items():
        if wanted:
            found |= among(frame[name], wanted)
    return found


def is_void_flag(name: str) -> bool:
    """Tell whether any yes or date under this name, such as 'cancelled at', says that the row is void."""
    said = name_of(name)
    is_the_refund = "refund" in said.own  # 'is refund' marks the refund, and not what was refunded.
    is_named_so = bool(said.own & words("status", "void_flag")) and not is_the_refund
    return is_named_so and said.all <= words("status", "void_flag", "beside_flag")


def void_in(name: str, column: pd.Series) -> np.ndarray:
    if is_void_flag(name):
        return are_set(column)
    codes, cells = values.texts(column)
    return cells.map(is_void).to_numpy(bool)[codes]


def are_void(frame: pd.DataFrame, plan: Plan) -> np.ndarray:
    """Mark the rows of orders that were cancelled, failed or refunded."""
    void = np.zeros(len(frame), bool)
    for name in plan.columns_of("status"):
        void |= void_in(name, frame[name])
    if void.any():
        void[np.flatnonzero(void)[_are_the_refunds(frame[void], plan)]] = False
    return void


def are_returns(frame: pd.DataFrame, plan: Plan) -> np.ndarray:
    """Mark the rows that undo others, by their quantity, their kind or the caller's word."""
    found = marked(frame, plan.returns)
    if quantity := plan.column("quantity"):
        found |= among(frame[quantity], [NEGATIVE])
    if event := plan.column("event"):
        kinds, (codes, said) = DEFAULT_KINDS.changed(plan.kinds), values.texts(frame[event])
        found |= kinds.undoing[[kinds.code(word) for word in said]][codes]
    return found


def _are_the_refunds(void: pd.DataFrame, plan: Plan) -> np.ndarray:
    """A return's own row may say 'refunded'. It stays, unless its purchase says so too and goes anyway."""
    statuses = zip(*(text_of(void[name]) for name in plan.columns_of("status")), strict=True)
    went_through = [not re.search("(?i)fail|declin|reject|denied|void", " ".join(each)) for each in statuses]
    undoing = are_returns(void, plan) & np.array(went_through)
    ids = filter(None, map(plan.column, ("user", "item")))
    pairs = pd.MultiIndex.from_arrays([text_of(void[name]) for name in ids])
    return undoing & ~pairs.isin(pairs[~undoing])


def are_superseded(frame: pd.DataFrame, plan: Plan, seconds: np.ndarray | None) -> np.ndarray:
    """Mark the rows whose id and item come again later: in time, or else in the file."""
    ids = plan.columns_of("row_id")
    keys = pd.DataFrame({name: values.texts(frame[name])[0] for name in [*ids, str(plan.column("item"))]})
    if seconds is not None:
        keys = keys.iloc[np.argsort(seconds, kind="stable")]
    return keys.duplicated(keep="last").sort_index().to_numpy() & ~are_empty(frame[ids[0]])


def continued(frame: pd.DataFrame, basket: str, heading: list[str], others: list[str]) -> pd.DataFrame:
    """Shops write an order's customer and time on its first line only, and maybe `others` such as its status."""
    gaps = {name: empty for name in (*heading, *others) if (empty := are_empty(frame[name])).any()}
    if not gaps:
        return frame
    follows, filled = _follow(frame[basket]), {}
    if len(gaps) > 1 and heading and gaps.keys() >= set(heading):
        # A line that says nothing of its order at all belongs to the one above.
        filled[basket] = _are_unnamed_lines(frame[basket], [gaps[name] for name in heading])
        follows |= filled[basket]
    for name in gaps.keys() & heading:
        if ((blank := gaps[name] & follows)[1:] & ~gaps[name][:-1]).any():
            filled[name] = blank
    if follows.any() and (filled.keys() & heading or _has_heading_lines(frame, follows)):
        filled |= {name: follows for name in others if name in gaps and gaps[name][follows].all()}
    above = {
        name: np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))
        for name, blank in filled.items()
        if blank.any()
    }
    return frame.assign(**{name: frame[name].array.take(rows) for name, rows in above.items()})


def _follow(orders: pd.Series) -> np.ndarray:
    same = pd.Series(orders.array[1:] == orders.array[:-1]).fillna(False)
    return np.r_[False, np.asarray(same, bool)] & ~are_empty(orders)


def _are_unnamed_lines(orders: pd.Series, gaps: list[np.ndarray]) -> np.ndarray:
    unnamed = are_empty(orders)
    found = unnamed & np.all(gaps, axis=0)
    # A user alone may be lacking for other reasons, unless just the same rows lack the order.
    is_sure = len(gaps) > 1 or (unnamed == gaps[0]).all()
    return found & bool(is_sure and not unnamed[0])


def _has_heading_lines(frame: pd.DataFrame, follows: np.ndarray) -> bool:
    """Tell whether any column is filled on nearly all orders' first lines, and on none of their others."""
    follows = follows[:_LOOKED_AT]
    gaps = (are_empty(column) for _, column in frame[:_LOOKED_AT].items())
    return bool(follows.any()) and any(
        empty[follows].all() and empty[~follows].mean() < 0.2 for empty in gaps
    )
