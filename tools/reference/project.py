"""The reference of the project file, from the schema that checks it."""

import json
import re
from collections.abc import Iterator

from tools.reference.markup import code, prose, table
from tools.reference.schemas import Schema, default_of, type_of
from whyrec.project import Project


def page() -> Iterator[str]:
    schema = Project.model_json_schema()
    definitions = schema["$defs"]
    headings = _headings(schema, definitions)

    def link(name: str) -> str:
        anchor = re.sub(r"[^\w -]", "", headings[name].lower()).replace(" ", "-")
        return f"[{headings[name]}](#{anchor})"

    def keys(section: Schema) -> str:
        rows = [
            (
                code(key),
                type_of(field, link),
                default_of(field, key in section.get("required", ())),
                prose(field.get("description", "")),
            )
            for key, field in section["properties"].items()
        ]
        return table(["Key", "Type", "Default", "Meaning"], rows)

    yield "# Project file keys"
    yield (
        "Every key of `whyrec.toml`. A file's name is taken from the folder of the project file. "
        "An unknown key is refused, with its line and the nearest known one."
    )
    yield "## At the top"
    yield keys(schema)
    for name, heading in headings.items():
        yield f"## {heading}"
        yield prose(definitions[name].get("description", ""))
        yield keys(definitions[name])


def _headings(schema: Schema, definitions: dict[str, Schema]) -> dict[str, str]:
    """Each definition's heading: its table in the file, or its own name if it is only ever nested."""
    headings = {}
    for key, field in schema["properties"].items():
        for name in re.findall(r'#/\$defs/(\w+)"', json.dumps(field)):
            headings[name] = code(f"[{key}.NAME]" if field.get("type") == "object" else f"[{key}]")
    return headings | {name: name for name in definitions if name not in headings}
