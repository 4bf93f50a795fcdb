"""Filters on numbers and dates, such as "price < 5" and "released >= 2020-01-31"."""

import operator
import re

import numpy as np
import pandas as pd

from whyrec.domain.facts import Facts, bounds
from whyrec.errors import InputError

_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_OPERATORS |= {"!=": operator.ne, "==": operator.eq, "=": operator.eq}
_COMPARISON = re.compile(f"([^<>=!]+)({'|'.join(_OPERATORS)})([^<>=!]+)")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ].*)?)?")
_OPEN_RANGE = re.compile(r"(?P<sign>[<>]=?) ?(?P<after>\d+(\.\d+)?)|(?P<before>\d+)\+")
_UNITS = {4: "Y", 7: "M", 10: "D"}  # The length of a date tells its unit.


def _seconds(text: str) -> float:
    moment = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    return np.nan if pd.isna(moment) else moment.timestamp()


def _floored(seconds: np.ndarray, unit: str) -> np.ndarray:
    """Round times down, so that a year, a month or a day is compared as a whole."""
    return (seconds.astype("M8[s]").astype(f"M8[{unit}]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _ends(facts: Facts, features: list[int]) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return the lowest and highest that each item's value can be, and whether the values are times."""
    names = [facts.names(feature)[1] for feature in features]
    exact = facts.measures.get(facts.predicates[features[0]])
    # A date's fact is its decade or year, and its measure is in seconds.
    are_years = all(re.fullmatch(r"\d{3}0s|\d{4}", name) for name in names)
    if exact is not None and are_years:
        return exact, exact, bool(np.nanmax(np.abs(exact)) > 1e4)
    low, high = np.full((2, facts.holds.shape[0]), np.nan)
    for feature, name in zip(features, names, strict=True):
        if ends := _ends_of_name(name, has_measures=exact is not None):
            low[facts.items_with(feature)], high[facts.items_with(feature)] = ends
    if exact is None:
        return low, high, any(map(_DATE.fullmatch, names))
    return np.where(np.isnan(exact), low, exact), np.where(np.isnan(exact), high, exact), False


def _ends_of_name(name: str, has_measures: bool) -> tuple[float, float] | None:
    """Read a date, a number, a range, or an open range such as a stock of '>100' or '100+'."""
    if _DATE.fullmatch(name):
        return None if has_measures else (_seconds(name), _seconds(name))
    if not (found := _OPEN_RANGE.fullmatch(name)):
        return bounds(name)
    sign, end = found["sign"] or ">=", float(found["after"] or found["before"])
    if sign.startswith(">"):
        return (end if sign == ">=" else np.nextafter(end, np.inf)), np.inf
    return -np.inf, (end if sign == "<=" else np.nextafter(end, -np.inf))


def compared(facts: Facts, text: str) -> np.ndarray | None:
    """Return the items that surely pass, or None if the text is no comparison. An item without a value fails."""
    if not (match := _COMPARISON.fullmatch(text)):
        return None
    predicate, sign, wanted = (piece.strip() for piece in match.groups())
    if not facts.has_predicate(predicate) and (":" in predicate or not bounds(wanted)):
        return None  # It may be a fact's own name.
    low, high, timed = _ends(facts, facts.with_predicate(predicate))
    if np.isnan(low).all():
        cure = "To leave those out, exclude" if sign == "!=" else "Write"
        raise InputError(
            f"{predicate!r} holds no numbers or dates to compare. {cure} '{predicate}: {wanted}'."
        )
    if timed:
        limit = _seconds(wanted) if re.fullmatch(rf"\d{{4}}|{_DATE.pattern}", wanted) else np.nan
        low, high = (_floored(each, _UNITS.get(len(wanted), "s")) for each in (low, high))
    else:
        limit = float(wanted) if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", wanted) else np.nan
    if np.isnan(limit):
        example = "a date such as 2024-01-31, or a year" if timed else "a plain number, such as 4.5"
        raise InputError(f"Can't compare {predicate!r} with {wanted!r}. Give {example}.")
    return _OPERATORS[sign](low, limit) & _OPERATORS[sign](high, limit) & ~np.isnan(low)
