"""New items' facts in the words of earlier ones. A few rows alone can't show what kind a column is."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from whyrec.data.links import holds_iris
from whyrec.data.tables.cells import LIST_MARKS, caseless, readings
from whyrec.data.tables.columns import folded
from whyrec.data.tables.values import amounts
from whyrec.domain.facts import bounds
from whyrec.domain.ids import id_key
from whyrec.domain.names import WORDS

_NUMBER = re.compile(r"\D?[-\d.,]+\D?")  # A number's commas part no list.
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)


def worded_like(facts: pd.DataFrame, known: Mapping[str, Collection[str]]) -> pd.DataFrame:
    """Return the facts, with each object under the name that the `known` objects of its predicate give it."""
    names = {folded(name): name for name in known}
    spellings = {
        name: name if name in known else names.get(folded(name), name) for name in facts["predicate"].unique()
    }
    facts = facts.assign(predicate=facts["predicate"].map(spellings))
    pieces = [
        _worded(rows, str(predicate), known[str(predicate)])
        if predicate in known and predicate != WORDS
        else rows
        for predicate, rows in facts.groupby("predicate", sort=False)
    ]
    return pd.concat(pieces, ignore_index=True) if pieces else facts


def _worded(rows: pd.DataFrame, predicate: str, known: Collection[str]) -> pd.DataFrame:
    if holds_iris(rows["object"]):
        return rows
    spellings, exact = {caseless(name): name for name in known}, set(known)
    marks = [mark for mark in LIST_MARKS if not any(mark in name for name in known)]

    def members(text: str) -> list[str]:
        splits = ([piece.strip() for piece in text.split(mark) if piece.strip()] for mark in marks)
        if _NUMBER.fullmatch(text):
            return [text]
        return next(
            (s for s in splits if len(s) > 1 and any(caseless(piece) in spellings for piece in s)), [text]
        )

    rows = rows.assign(object=rows["object"].astype(object).map(members)).explode("object", ignore_index=True)
    if _are_amounts(known):
        rows = _with_amounts(rows)
    values = rows["object"].astype(object)
    named = values.where(values.isin(exact))
    for reading in readings(values, folded(predicate)):
        named = named.where(named.notna(), reading.map(lambda text: spellings.get(caseless(text))))
    return rows.assign(object=named.where(named.notna(), values))


def _are_amounts(known: Collection[str]) -> bool:
    """Tell whether most of a predicate's objects are ranges of numbers."""
    return 2 * sum(" to " in name and bounds(name) is not None for name in known) > len(known)


def _with_amounts(rows: pd.DataFrame) -> pd.DataFrame:
    """Read each cell alone that has no number yet. One item's '1,49' or 'on request' must not spoil the others'."""
    exact = rows["value"] if "value" in rows else pd.Series(np.nan, rows.index)
    unread = rows["object"][exact.isna()].astype(object)
    numbers = unread.map({text: _amount(text) for text in unread.unique()}).dropna()
    objects = numbers.map(id_key).astype(object).reindex(rows.index).fillna(rows["object"])
    return rows.assign(object=objects, value=exact.fillna(numbers))


def _amount(text: str) -> float:
    if _PLAIN_NUMBER.fullmatch(text):  # A thousand posted prices would otherwise take seconds.
        return float(text)
    return float(amounts(pd.Series([text], dtype=object), None)[0])
