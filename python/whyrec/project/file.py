"""Reading a project file, with errors that name the line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from whyrec.data.sources import read_text
from whyrec.errors import InputError, did_you_mean
from whyrec.files import PROJECT_FILE, PathLike, tomllib
from whyrec.project.placements import misplaced
from whyrec.project.project import Project

Keys = Sequence[str | int]  # They lead to a value, as ("placements", "home", "pin", 0) does.

_EXPECTED = {
    "string_type": "Give text in quotes.",
    "path_type": "Give a file's name in quotes.",
    "model_type": "Give a section with keys.",
    "dict_type": "Give a section with keys.",
    "bool_type": "Give true or false.",
    "bool_parsing": "Give true or false.",
}


def read_project(path: PathLike = PROJECT_FILE) -> Project:
    """Read and check a project file. The files that it names are found from its folder."""
    return parse_project(read_text(path), path)


def parse_project(text: str, path: PathLike = PROJECT_FILE) -> Project:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cure = "Put text in quotes, and a path with backslashes in single ones."
        if "\u00a0" in text:
            cure += " It also has no-break spaces, as text from a web page does. Type those anew."
        raise InputError(f"{path} is not TOML: {error}. {cure}") from None
    try:
        project = Project.model_validate(document, context={"folder": Path(path).expanduser().parent})
    except ValidationError as error:
        # A value that may have several forms has a fault for each. The deepest is about the form that was meant.
        faults = [(_keys_in(document, fault["loc"]), fault) for fault in error.errors()]
        keys, fault = max(faults, key=lambda each: (each[1]["type"] == "extra_forbidden", len(each[0])))
        raise error_at(text, path, keys, _cause(keys, fault)) from None
    for place, message in misplaced(project.placements, project.experiments):
        raise error_at(text, path, place, message)
    return project


def error_at(text: str, path: PathLike, keys: Keys, message: str) -> InputError:
    """Make an error that names the line on which these keys' value is written."""
    line = _line_of(text, keys) if keys else None
    return InputError(f"{path}{f', line {line}' if line else ''}: {message}")


def _cause(keys: Keys, fault: Any) -> str:
    name = ".".join(key for key in keys if isinstance(key, str))
    if fault["type"] == "extra_forbidden":
        return _unknown(keys)
    if fault["type"] == "missing":
        return f"{name} lacks the key {fault['loc'][-1]!r}."
    if fault["type"] == "value_error":
        return f"{name}: {fault['ctx']['error']}" if name else str(fault["ctx"]["error"])
    expected = _EXPECTED.get(fault["type"]) or re.sub("^Input", "It", fault["msg"]) + "."
    return f"{name} is {fault['input']!r}. {expected}"


def _unknown(keys: Keys) -> str:
    *above, key = keys
    known = _known_keys(above)
    section = ".".join(each for each in above if isinstance(each, str))
    homes = [name for name in Project.model_fields if key in _known_keys([name]) and name != "kinds"]
    if above and key in Project.model_fields:
        hint = " It belongs at the top, above every section."
    elif near := did_you_mean(str(key), known):
        hint = near
    elif homes:
        hint = f" It belongs under [{homes[0]}]."
    else:
        hint = f" There are: {', '.join(known)}."
    return f"{f'[{section}] has' if section else 'there is'} no key {key!r}.{hint}"


def _sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if inner := get_args(annotation):
        for each in inner:
            yield from _sections_in(each)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _known_keys(keys: Keys) -> list[str]:
    """Return the keys of the section that these lead to. A key that is no field is a name, such as a placement's."""
    section: type[BaseModel] | None = Project
    for key in keys:
        if section is not None and key in section.model_fields:
            section = next(_sections_in(section.model_fields[str(key)].annotation), None)
    return [field.alias or name for name, field in section.model_fields.items()] if section else []


def _keys_in(document: Any, keys: Keys) -> list[str | int]:
    """Keep the keys that lead somewhere, without the names that pydantic gives to a value's forms."""
    found: list[str | int] = []
    for key in keys:
        is_place = isinstance(document, list) and isinstance(key, int) and key < len(document)
        if is_place or (isinstance(document, dict) and key in document):
            document = document[key]
            found.append(key)
    return found


def _line_of(text: str, keys: Keys) -> int | None:
    """TOML's parsers keep no lines, so this finds the shortest start of the file that has the keys."""
    lines, whole = text.split("\n"), 0
    name = next(key for key in reversed(keys) if isinstance(key, str))
    for end in range(1, len(lines) + 1):
        try:
            start = tomllib.loads("\n".join([*lines[:end], ""]))
        except tomllib.TOMLDecodeError:  # The cut fell within a value of several lines.
            continue
        if len(_keys_in(start, keys)) == len(keys):
            return next((at + 1 for at in range(whole, end) if name in lines[at]), end)
        whole = end
    return None
