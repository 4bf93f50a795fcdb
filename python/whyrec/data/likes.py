"""What counts as a like, on whichever scale the ratings are."""

import re

import numpy as np

from whyrec.errors import counted, warn

_ENOUGH = 20  # Fewer ratings don't show the shape of their distribution.
_STRAYS = 20  # Values above a scale are slips if its top has this many times as many rows.
_USUAL_LIKES = {1: 0.7, 5: 4.0, 10: 7.0}  # The keys are the tops of scales.


def is_named_as_count(name: str) -> bool:
    return bool(re.search("(?i)count|plays|clicks|views|quantity|qty", name))


def like_threshold(ratings: np.ndarray) -> float | None:
    """Return the lowest rating that counts as a like by default, or None if every row is one.

    It is 4 of 5, 7 of 10, 70 of 100, and 1 of 0 and 1. On a scale around zero it is half of the top.
    Play counts, purchases and constant values give None.
    """
    return _threshold(*_tally(ratings))


def _tally(ratings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(np.asarray(ratings, dtype=np.float64), return_counts=True)


def _threshold(values: np.ndarray, counts: np.ndarray) -> float | None:
    if (top := _top_below_strays(values, counts)) is not None:
        values, counts = values[values <= top], counts[values <= top]
    if len(values) < 2:
        return None
    low, high = values[0], values[-1]
    whole = bool((values == values.round()).all())
    if whole and high == 1:  # These are thumbs, up and down.
        return 1.0
    if _is_around_zero(low, high):
        return float(np.ceil(high / 2)) if high > 1 else 0.5
    if high <= 0 or high > 100 or (whole and _are_counts(values, counts)):
        return None
    if high <= 10:
        return _of_stars(low, high, may_be_short=whole and counts.sum() >= _ENOUGH)
    return _of_percentages(values, counts)


def _is_around_zero(low: float, high: float) -> bool:
    return low < 0 < high <= 100 and high <= -3 * low


def _of_stars(low: float, high: float, may_be_short: bool) -> float:
    """A scale that ends below the usual threshold, such as 1 to 3 or 1 to 6, gets one of its own."""
    usual = next(like for top, like in _USUAL_LIKES.items() if high <= top)
    if may_be_short and high < usual:
        return float(np.ceil(low + 0.7 * (high - low)))
    return usual


def _of_percentages(values: np.ndarray, counts: np.ndarray) -> float | None:
    """Values up to 100 are marks only if they are spread like marks. Counts are mostly low."""
    median = values[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
    return 70.0 if values[-1] >= 70 and median >= 30 else None


def chosen_like(ratings: np.ndarray, like_from: float | None) -> float | None:
    """Return the caller's threshold or else the default, with a warning where the ratings don't fit it."""
    if like_from is not None:
        if (highest := ratings.max()) < like_from:
            warn(f"No row is a like: like_from is {like_from:g}, and the highest rating is {highest:g}.")
        return like_from
    values, counts = _tally(ratings)
    least, top = _threshold(values, counts), _top_below_strays(values, counts)
    if least is not None and top is not None:
        strays = counted(int(counts[values > top].sum()), "rating is", "ratings are")
        warn(f"The scale seems to end at {top}, but {strays} above that, such as {values[-1]:g}.")
    return least


def marker_among(ratings: np.ndarray) -> float | None:
    """Find a value that many sites write for no rating: 0, -1 or 99, beside a scale that needs no such end."""
    values, counts = _tally(ratings)
    if len(values) < 2 or counts.sum() < _ENOUGH:
        return None
    if values[-1] in (99, 999) and values[-2] <= 10:
        return float(values[-1])
    if values[0] not in (0, -1) or not 1 < values[-1] <= 100 or counts[0] < 0.01 * counts.sum():
        return None
    # Few people rate what they use, and those who do may give only the best marks.
    is_the_usual = counts[0] > counts.sum() / 2 and _threshold(values, counts) is not None
    if is_the_usual or (len(values) < 4 and values[-1] > 3):
        return float(values[0])
    if values[-1] <= 3:
        return None
    is_scale = like_threshold(ratings[ratings > values[0]]) is not None
    # On a fine scale that does start at 0, about as few give it as give the next mark.
    is_a_tail = len(values) > 21 and values[1] - values[0] <= 1 and counts[0] <= 3 * counts[1]
    return float(values[0]) if is_scale and not is_a_tail else None


def _top_below_strays(values: np.ndarray, counts: np.ndarray) -> int | None:
    """Find the top of a usual scale, if the few values above it look like slips, such as 45 for 4.5."""
    tops = (top for top in (5, 10) if 0 < _STRAYS * counts[values > top].sum() <= counts[values == top].sum())
    return next(tops, None)


def _are_counts(values: np.ndarray, counts: np.ndarray) -> bool:
    """Counts are mostly 1 and then thin out. Stars are not, even from harsh critics, who give many 5s."""
    ones, twos, threes = (counts[values == value].sum() for value in (1, 2, 3))
    total = counts[values > 0].sum()
    thinning = ones > twos >= max(threes, counts[-1]) or (values[-1] <= 3 and ones > total / 2)
    return bool(thinning and ones >= 0.4 * total and (total >= _ENOUGH or values[-1] > 5))
