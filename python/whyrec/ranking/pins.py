"""Items that a shop puts at a rank of its own choice, for a time."""

import math
from collections.abc import Mapping
from datetime import date, datetime, timezone
from typing import Any

import pandas as pd

from whyrec.domain.calendar import DAY
from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import listed
from whyrec.domain.request import Pin
from whyrec.errors import InputError, check_number, did_you_mean

_KEYS = ("item", "rank", "from", "until")


def pins_of(catalog: Catalog, pin: Any) -> tuple[Pin, ...]:
    """Read records with an item, a rank and dates; or ranks by item; or items, which take the first ranks in turn."""
    if isinstance(pin, Mapping):
        pin = [pin] if "item" in pin else [{"item": item, "rank": rank} for item, rank in pin.items()]
    records = [each if isinstance(each, Mapping) else {"item": each} for each in listed(pin)]
    for record in records:
        _check_keys(record)
    numbers = catalog.known([record["item"] for record in records], "pin").tolist()
    pins = [
        _pin(number, record, place)
        for place, (number, record) in enumerate(zip(numbers, records, strict=True))
    ]
    return tuple(sorted((each for each in pins if each.item >= 0), key=lambda each: each.rank))


def _check_keys(record: Mapping[str, Any]) -> None:
    for key in record.keys() - _KEYS:
        raise InputError(
            f"A pin has no key {key!r}.{did_you_mean(str(key), _KEYS)} It has: {', '.join(_KEYS)}."
        )
    if "item" not in record:
        raise InputError("A pin names no item. Write it as {'item': '22423', 'rank': 1}.")


def _pin(item: int, record: Mapping[str, Any], place: int) -> Pin:
    rank = check_number("A pin's rank", place + 1 if record.get("rank") is None else record["rank"], 1)
    start = -math.inf if pd.isna(record.get("from")) else _span(record["from"])[0]
    end = math.inf if pd.isna(record.get("until")) else _span(record["until"])[1]
    if end <= start:
        raise InputError(f"The pin of {record['item']!r} ends before it starts. Swap its dates.")
    return Pin(item, rank, start, end)


def _span(when: Any) -> tuple[float, float]:
    """Return the Unix seconds at which a day or a moment starts and ends. Without a zone, it is in UTC."""
    if isinstance(when, str):
        when = _parsed(when)
    if isinstance(when, datetime):
        moment = (when if when.tzinfo else when.replace(tzinfo=timezone.utc)).timestamp()
        return moment, moment
    if not isinstance(when, date):
        raise InputError(f"A pin has the date {when!r}. Give one such as '2027-01-31' or '2027-01-31T18:00'.")
    start = datetime(when.year, when.month, when.day, tzinfo=timezone.utc).timestamp()
    return start, start + DAY


def _parsed(text: str) -> date | str:
    """What is no date stays text."""
    try:
        is_day = len(text) == len("2027-01-31")
        return date.fromisoformat(text) if is_day else datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return text
