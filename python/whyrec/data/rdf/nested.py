"""JSON, XML and Turtle are looked over before they are parsed.

That keeps a file from nesting without end, and from having a parser fetch anything.
"""

import json
import re
from typing import Any
from xml.parsers import expat

from whyrec.data.rdf import limits
from whyrec.errors import InputError
from whyrec.files import PathLike

# It matches brackets, and whatever may hold one that doesn't count. Every closing quote is optional, so that no
# stretch of the text is scanned twice.
_TOKEN = re.compile(
    r"(?P<open>[\[({])|(?P<close>[\])}])"
    r'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"{0,5}|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'{0,5}|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"
    r"|<[^<>\s]*|#[^\n]*|\\.",
    re.DOTALL,
)


def check_nesting(text: str, path: PathLike) -> None:
    """Refuse JSON, or a syntax of the Turtle family, that nests too deep."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup:
            depth += 1 if token.lastgroup == "open" else -1
            if depth > limits.NESTING:
                raise limits.too_deep(path, text.count("\n", 0, token.start()) + 1)


def load_json(text: str, path: PathLike) -> Any:
    check_nesting(text, path)
    try:
        return json.loads(text)
    except ValueError as error:
        fault = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        cause = getattr(error, "msg", error)
        raise InputError(f"{path}{fault}: not valid JSON ({cause}). Mend it, or export it again.") from None


def check_json_ld(node: Any, path: PathLike, in_context: bool = False) -> None:
    """Refuse JSON-LD whose meaning lies in another document, or of which rdflib would drop a part unseen."""
    if isinstance(node, dict):
        for key, value in node.items():
            if key in ("@id", "@language") and isinstance(value, str) and " " in value:
                cure = "Write it as %20" if key == "@id" else "Remove it"
                raise InputError(f"{path}: the {key} {value[:200]!r} holds a space. {cure}.")
            check_json_ld(value, path, key in ("@context", "@import"))
    elif isinstance(node, list):
        for value in node:
            check_json_ld(value, path, in_context)
    elif in_context and isinstance(node, str):
        short = ', or {"@vocab": "http://schema.org/"},' if "schema.org" in node else ""
        raise InputError(
            f"{path} refers to the JSON-LD context {node[:200]!r}, and reading a graph never fetches "
            f"another document. Put the context itself{short} in place of that address."
        )


def check_xml(content: bytes, path: PathLike) -> str:
    """Allow only the entities that ontologies use, short names for IRIs. Returns the root's tag."""
    parser = expat.ParserCreate(namespace_separator="}")
    open_tags: list[str] = []
    root = ""

    def refuse(what: str) -> InputError:
        return InputError(
            f"{path}, line {parser.CurrentLineNumber}: {what}. Write its text out in its place."
        )

    def start(tag: str, _: object) -> None:
        nonlocal root
        root = root or ("{" + tag if "}" in tag else tag)
        open_tags.append(tag)
        if len(open_tags) > limits.NESTING:
            raise limits.too_deep(path, parser.CurrentLineNumber)

    lengths = dict.fromkeys(["amp", "lt", "gt", "quot", "apos"], 1)

    def entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter:
            raise refuse(f"the entity {name!r} lies in another document or a DTD, which is never opened")
        used = re.findall(r"&([^#;&]+);", value)
        length = len(value) + sum(lengths.get(other, limits.ENTITY_LENGTH) for other in used)
        if lengths.setdefault(name, length) > limits.ENTITY_LENGTH:
            raise refuse(f"the entity {name!r} may grow past {limits.ENTITY_LENGTH:,} characters")

    def doctype(_name: str, system_id: str | None, *_: object) -> None:
        if system_id is not None:
            raise refuse(f"the DTD {system_id!r} is another document, which is never opened")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_tags.pop()
    parser.EntityDeclHandler = entity
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(content, True)
    except InputError:
        raise
    # The last two mean an encoding that expat lacks.
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        raise InputError(
            f"{path}, line {parser.CurrentLineNumber}: not valid XML ({cause}). Mend it, or export it again."
        ) from None
    return root
