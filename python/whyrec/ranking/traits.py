"""The attributes and the context of a request, in a model's numbers."""

import re
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.columns import folded
from whyrec.data.tables.table import Table, as_table
from whyrec.data.traits import column_named, key_of_people, named_key, statements_in, texts_in, traits_named
from whyrec.domain.ids import Ids, id_key
from whyrec.domain.request import UserBatch
from whyrec.domain.traits import HOUR, HOURS, WEEKDAY, WEEKDAYS, Attributes, Traits, hours_and_weekdays
from whyrec.errors import InputError, did_you_mean, warn
from whyrec.kernels import Pattern
from whyrec.scoring.lifts import Lifts

Said = Mapping[str, Any]  # One person's values, by the names of their columns.
Replacement = tuple[set[int], list[int]]  # The columns that are spoken of, and the traits that they now have.

_TIME = ("time", "timestamp")
_CLOCK = re.compile(r"([01]?\d|2[0-3])([.:]\d+)*", re.ASCII)
_NO_TRAITS = Traits([], np.zeros(0, np.int64), [], np.zeros(0, np.int64))


def is_for_all(given: Any) -> bool:
    """Tell whether it is one mapping of values, and not a table or a mapping with a row for each person."""
    return isinstance(given, Mapping) and not (
        given and all(isinstance(each, Mapping) for each in given.values())
    )


def _check_form(given: Any) -> None:
    if not (isinstance(given, Mapping) or hasattr(given, "columns")):
        raise InputError(
            "Give attributes and context as mappings, such as {'country': 'France'}, "
            "or as a table with a row for each user."
        )
    if not isinstance(given, Mapping) and named_key(as_table(given, "The table of users")) is None:
        raise InputError("The table of attributes or context has no column of users. Name it 'user'.")


def people_in(given: Any) -> Any:
    """Return the ids in a table or mapping with a row for each person."""
    _check_form(given)
    if isinstance(given, Mapping):
        return list(given)
    table = as_table(given, "The table of users")
    return table.ids(key_of_people(table), "user")[0]


def by_person(given: Any, option: str) -> dict[str, dict[str, list[str]]]:
    _check_form(given)
    people: dict[str, dict[str, list[str]]] = {}
    for user, name, value in statements_in(given, f"The {option}").itertuples(index=False):
        people.setdefault(user, {}).setdefault(name, []).append(value)
    return people


def _refuse_two_contexts(table: Table, traits: Traits) -> None:
    key = key_of_people(table)
    read = [name for name in table.names if column_named(traits, name) is not None or folded(name) in _TIME]
    users = table.frame[[key, *read]].astype(str).drop_duplicates()[key]
    if (again := users[users.duplicated()]).size:
        raise InputError(
            f"The context has different rows for the user {again.iloc[0]!r}. "
            "A person has one context in a call, so make a call for each."
        )


def known_attributes(table: Attributes | None, users: UserBatch) -> Pattern | None:
    if users.attributes is not None or table is None:
        return users.attributes
    ids = users.ids.plain
    rows = [-1 if ids[each] is None else table.users.number(ids[each]) for each in users.numbers.tolist()]
    return table.of(np.array(rows, np.int64))


def with_given(
    held: Pattern | None, lifts: Lifts | None, users: UserBatch, given: Any, option: str
) -> Pattern | None:
    """What the option gives for a column replaces what is `held` for it."""
    if given is None:
        return held if lifts and lifts.is_used else None
    traits = lifts.traits if lifts else _NO_TRAITS
    everyone = is_for_all(given)
    people: Mapping[str, Said] = {"": given} if everyone else by_person(given, option)
    check_names(traits, {str(name) for said in people.values() for name in said}, option)
    if option == "context":
        if not isinstance(given, Mapping):
            _refuse_two_contexts(as_table(given, "The context"), traits)
        people = {user: _with_time(said, traits) for user, said in people.items()}
    if not (lifts and lifts.is_used):
        return None
    keys = [""] * len(users.numbers) if everyone else _keys(users.ids, users.numbers)
    changes = {key: replacement(traits, people[key]) for key in people.keys() & keys}
    return replaced(held, traits, [changes.get(key) for key in keys])


def _keys(ids: Ids, numbers: np.ndarray) -> list[str]:
    return [ids.keys[number] for number in numbers.tolist()]


def replacement(traits: Traits, said: Said) -> Replacement:
    columns, found = set(), []
    for name, value in said.items():
        if (column := column_named(traits, str(name))) is not None:
            columns.add(column)
            found += traits_named(traits, column, texts_in(value))
    return columns, found


def replaced(held: Pattern | None, traits: Traits, changes: list[Replacement | None]) -> Pattern:
    rows = []
    for row, change in enumerate(changes):
        own = [] if held is None else held[1][held[0][row] : held[0][row + 1]].tolist()
        if change is not None:
            columns, new = change
            own = sorted({*new, *(each for each in own if traits.columns[each] not in columns)})
        rows.append(own)
    offsets = np.array([0, *map(len, rows)], np.int64).cumsum()
    return offsets, np.array([each for row in rows for each in row], np.int32)


def check_names(traits: Traits, names: set[str], option: str) -> None:
    """An unseen value counts for nothing in silence, but an unseen name is likely a slip."""
    for name in sorted(names):
        is_time = option == "context" and folded(name) in (*_TIME, HOUR, WEEKDAY)
        if column_named(traits, name) is None and not (is_time and traits.names):
            known = f" It has: {', '.join(traits.names[:20])}." if traits.names else ""
            cure = did_you_mean(name, traits.names) or known
            warn(
                f"The model was fitted without {name!r} among the {option}, so that counts for nothing.{cure}"
            )


def _with_time(said: Said, traits: Traits) -> Said:
    """A time gives the hour and the weekday, and an hour its part of the day."""
    texts = {folded(str(name)): texts_in(value) for name, value in said.items()}
    found = {name: value for name, value in said.items() if folded(str(name)) != HOUR}
    hours = texts.get(HOUR, [])
    if times := [text for name in _TIME for text in texts.get(name, [])]:
        hour, weekday = hours_and_weekdays(np.array(_seconds(times[0])))
        hours = hours or [str(hour)]
        found |= {} if WEEKDAY in texts else {WEEKDAY: WEEKDAYS[weekday]}
    # A column of the events that is called hour has values of its own.
    own = {} if (column := column_named(traits, HOUR)) is None else traits.by_column[column]
    return found | {HOUR: [text if text.casefold() in own else _part_of_the_day(text) for text in hours]}


def _part_of_the_day(text: str) -> str:
    if text in HOURS:
        return text
    if not (clock := _CLOCK.fullmatch(text)):
        raise InputError(
            f"The context's hour is {text[:40]!r}. Give a number from 0 to 23, or a time such as '20:10'."
        )
    return HOURS[int(clock[1])]


def _seconds(text: str) -> float:
    if text == "now":
        return time.time()
    try:
        if text.replace(".", "", 1).isdecimal() and len(id_key(float(text) // 1)) in (9, 10):
            return float(text)
        return float(pd.to_datetime(text, format="ISO8601", utc=True).timestamp())
    except (ValueError, OverflowError):
        raise InputError(
            f"The context's time is {text[:40]!r}. Give 'now', Unix seconds, or a time such as '2027-01-31T18:30'."
        ) from None
