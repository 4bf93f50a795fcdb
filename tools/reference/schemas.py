"""JSON Schema in words, for the routes and the project file."""

import json
from collections.abc import Callable
from typing import Any

from tools.reference.markup import code

Schema = dict[str, Any]

_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
_FORMATS = {"path": "file", "date": "date", "date-time": "time"}
_NO_REAL_LIMIT = 10**6


def name_of(schema: Schema) -> str:
    """The name of the definition that a schema refers to."""
    return schema["$ref"].rpartition("/")[2]


def type_of(schema: Schema, link: Callable[[str], str], nested: bool = False) -> str:
    """Such as "list of text". `link` gives the Markdown for the name of a definition.

    What a list within a list holds is left to the field's description.
    """
    if "$ref" in schema:
        return link(name_of(schema))
    if "anyOf" in schema:
        forms = [type_of(each, link, nested) for each in schema["anyOf"] if each.get("type") != "null"]
        return (" or " if nested else "; or ").join(_without_numbers_for_text(forms))
    if "enum" in schema or "const" in schema:
        return ", ".join(code(json.dumps(each)) for each in schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        return "list" if nested else f"list of {type_of(schema.get('items', {}), link, True)}"
    if schema.get("type") == "object":
        values = [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
        typed = [each for each in values if isinstance(each, dict) and each]
        return f"mapping to {type_of(typed[0], link, True)}" if typed and not nested else "mapping"
    name = _FORMATS.get(schema.get("format", "")) or _TYPES.get(schema.get("type", ""), "any")
    return name + _range(schema)


def _without_numbers_for_text(forms: list[str]) -> list[str]:
    """An id may always be a whole number too, which the page says once."""
    return [each for each in dict.fromkeys(forms) if each != "whole number" or "text" not in forms]


def _range(schema: Schema) -> str:
    least, most = schema.get("minimum"), schema.get("maximum", _NO_REAL_LIMIT)
    if least is None or least <= -_NO_REAL_LIMIT:
        return ""
    return f" from {least:g} to {most:g}" if most < _NO_REAL_LIMIT else f" from {least:g}"


def default_of(schema: Schema, required: bool) -> str:
    if required:
        return "required"
    default = schema.get("default")
    return "" if default in (None, "", []) or isinstance(default, dict) else code(json.dumps(default))
