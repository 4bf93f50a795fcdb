"""A model's settings are the fields of a dataclass, checked when it is made."""

import inspect
import math
import re
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, get_args, get_origin

import numpy as np

from whyrec.domain.ids import id_key
from whyrec.errors import LARGEST, InputError, check_choice, check_number


def setting(default: Any, *, least: float = -LARGEST, most: float = LARGEST) -> Any:
    return field(default=default, metadata={"least": least, "most": most})


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """
    Args:
        min_rating: Only rows rated this or higher train and count in a history. All rows do by default.
        like_from: The lowest rating that is a like. By default it follows from the scale: 4 of 5, 7 of 10.
        leave_out: Items to fit without, such as postage.
        family: The catalog's column that the sizes and colors of one product share, such as "handle".
        private: Columns of the catalog that filters may use, and that no reason, heading or customer's answer shows.
        cite: Columns of the users' table that reasons may name although they are personal, such as "age".
        noun: What reasons call an item: "game", or "person/people". By default it follows from the catalog.
        verb: What people did, such as "played", where the rows are neither ratings nor events of a named kind.
        threads: Every core by default.
    """

    min_rating: float | None = setting(None)
    like_from: float | None = setting(None)
    leave_out: tuple[str, ...] = ()
    family: str | None = None
    private: tuple[str, ...] = ()
    cite: tuple[str, ...] = ()
    noun: str | None = None
    verb: str | None = None
    threads: int | None = setting(None, least=1, most=1024)

    def __post_init__(self) -> None:
        for each in fields(self):
            setattr(self, each.name, _checked(each, getattr(self, each.name)))


def _choices(annotation: Any) -> tuple[str, ...]:
    """Return the choices of a Literal, which may be optional."""
    literals = [each for each in (annotation, *get_args(annotation)) if get_origin(each) is Literal]
    return get_args(literals[0]) if literals else ()


def _checked(setting: Field, value: Any) -> Any:
    types = get_args(setting.type) or (setting.type,)
    if value is None and type(None) in types:
        return None
    if choices := _choices(setting.type):
        check_choice(setting.name, value, choices)
        return value
    if bool in types:
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{setting.name} is {value!r}. Give True or False.")
        return bool(value)
    if int in types or float in types:
        least, most = setting.metadata.get("least", -math.inf), setting.metadata.get("most", math.inf)
        return check_number(setting.name, value, least, most, whole=int in types)
    if setting.type == str | None:
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"{setting.name} is {value!r}. Give it as text, or leave it out.")
        return value.strip()
    if setting.name == "leave_out" and not isinstance(value, Iterable):
        value = [value]
    if not isinstance(value, Iterable):
        raise InputError(f"{setting.name} is {value!r}. Give a list of names.")
    return (value,) if isinstance(value, str) else tuple(map(id_key, value))


def inherit_args(model: type) -> None:
    """Add the bases' settings to the docstring, so that `help` shows them all."""
    docs = [inspect.cleandoc(each.__doc__ or "").partition("Args:\n") for each in model.__mro__]
    entries = [entry for _, _, args in docs if args for entry in re.split(r"\n(?=    \w)", args)]
    model.__doc__ = "\n".join([docs[0][0].rstrip(), "", "Args:", *dict.fromkeys(entries)])


def settings_of(model: Any) -> dict[str, Any]:
    return {each.name: getattr(model, each.name) for each in fields(model)}


def changed_settings(model: Any) -> dict[str, Any]:
    return {f.name: value for f in fields(model) if (value := getattr(model, f.name)) != f.default}
