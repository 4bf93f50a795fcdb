"""The circumstances of events, such as the store or the device, apart from the events themselves."""

from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.events import EventOptions, tidy
from whyrec.data.plans.opening import sniff_source
from whyrec.data.plans.plan import Plan
from whyrec.data.tables.table import as_table, named
from whyrec.domain.interactions import FIRST_DATE
from whyrec.domain.traits import HOUR, HOURS, WEEKDAY, WEEKDAYS, hours_and_weekdays
from whyrec.errors import InputError, unvoiced

PLACING = ("user", "item", "timestamp", "basket")  # These columns say which event a row is.

_MIDNIGHTS = 0.9  # With this share of the times at one moment of the day, they are dates alone.


def split_context(events: Any, names: list[str], strict: bool = True) -> tuple[Any, pd.DataFrame | None]:
    """Return the events without these columns, so that none is taken for another role, and a table of their context.

    Unless `strict`, a column that the events lack is passed over.
    """
    if hasattr(events, "tocoo"):
        if strict:
            raise InputError("A matrix has no columns of context. Give a table of events.")
        return events, None
    table = as_table(events, "The events")
    picked = list(table.pick_context([name for name in names if strict or named(name, table.names)]))
    with unvoiced():  # The events' own reading says all that there is to say.
        sniffed = sniff_source(table, Plan(events=True, context=tuple(picked)))
        rows = pd.DataFrame(tidy(sniffed, EventOptions(cancel=False)))
    if "weight" in rows:  # What was only shown says nothing of anyone's choice.
        rows = rows[rows["weight"] > 0]
    rest = table.frame.drop(columns=picked) if picked else events
    return rest, rows[[*(name for name in PLACING if name in rows), *picked]]


def with_time(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the hour and the weekday, where the times tell them and no column does."""
    if "timestamp" not in rows:
        return rows
    seconds = rows["timestamp"].to_numpy(float, na_value=np.nan)
    if not (dated := (seconds > FIRST_DATE) & (seconds < 1e11)).any():
        return rows
    hours, weekdays = hours_and_weekdays(np.where(dated, seconds, 0))
    found = {WEEKDAY: _named(WEEKDAYS, weekdays, dated)}
    if pd.Series(seconds[dated] % 86_400).value_counts(normalize=True).iloc[0] < _MIDNIGHTS:
        found = {HOUR: _named(HOURS, hours, dated)} | found
    return rows.assign(**{name: each for name, each in found.items() if not named(name, list(rows.columns))})


def _named(names: tuple[str, ...], places: np.ndarray, known: np.ndarray) -> pd.Categorical:
    codes, distinct = pd.factorize(np.array(names, object))
    return pd.Categorical.from_codes(np.where(known, codes[places], -1), distinct)
