"""Takes a docstring in Google's style apart."""

import inspect
import re
import textwrap
from typing import NamedTuple

from tools.reference.markup import prose

_SECTION = re.compile(r"^(Args|Attributes):\n((?: .*\n?)+)", re.MULTILINE)


class Docstring(NamedTuple):
    blocks: list[str]  # Markdown
    arguments: dict[str, str]  # by a name, or by several with commas between them
    attributes: dict[str, str]


def parse(value: object) -> Docstring:
    text = inspect.cleandoc(value.__doc__ or "")
    if inspect.isclass(value) and text.startswith(f"{value.__name__}("):
        text = ""  # A dataclass without a docstring gets its signature as one.
    sections = {title: _entries(body) for title, body in _SECTION.findall(text)}
    paragraphs = re.split(r"\n\s*\n", _SECTION.sub("", text).strip())
    blocks = [f"```pycon\n{each}\n```" if each.startswith(">>>") else prose(each) for each in paragraphs]
    return Docstring(blocks, sections.get("Args", {}), sections.get("Attributes", {}))


def _entries(section: str) -> dict[str, str]:
    """Of a model's own entry and one that it inherits, the first counts."""
    entries: dict[str, str] = {}
    for entry in re.split(r"\n(?=\S)", textwrap.dedent(section)):
        names, _, meaning = entry.partition(":")
        entries.setdefault(" ".join(names.split()), prose(meaning))
    return entries


def by_name(entries: dict[str, str]) -> dict[str, str]:
    return {name: meaning for names, meaning in entries.items() for name in names.split(", ")}
