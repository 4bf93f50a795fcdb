"""A model from text such as "kahfm:epochs=10,scoring=dot"."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from whyrec.errors import InputError, did_you_mean
from whyrec.models.model import Model


def _value(text: str) -> Any:
    try:
        return json.loads({"none": "null"}.get(text.lower(), text.lower()))
    except ValueError:
        return text.split("+") if "+" in text else text


def make(models: Iterable[type[Model]], spec: str, **defaults: Any) -> Model:
    name, _, rest = spec.partition(":")
    by_name = {model.__name__.lower(): model for model in models}
    if (model := by_name.get(re.sub("[-_ ]", "", name.lower()))) is None:
        raise InputError(f"There is no model {name!r}. Choose one of: {', '.join(sorted(by_name))}.")
    known = [each.name for each in fields(model)]
    settings = {key: value for key, value in defaults.items() if key in known and value is not None}
    for pair in filter(None, rest.split(",")):
        key, equals, value = (piece.strip() for piece in pair.partition("="))
        if not equals:
            raise InputError(f"{pair!r} has no value. Write settings as in 'kahfm:epochs=10,scoring=dot'.")
        if (key := key.replace("-", "_")) not in known:
            near = did_you_mean(key, known) or f" It has: {', '.join(known)}."
            raise InputError(f"{model.__name__} has no setting {key!r}.{near}")
        settings[key] = _value(value)
    return model(**settings)
