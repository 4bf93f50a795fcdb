"""RDF terms as text: an IRI bare, a literal as in N-Triples, a blank node as `_:name`."""

import re
import unicodedata
from urllib.parse import quote, unquote

Triple = tuple[str, str, str]

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
LABEL = RDFS + "label"
HOP = " / "  # It joins the predicates of a fact two hops away. No IRI holds a space.

_XSD_STRING = "http://www.w3.org/2001/XMLSchema#string"
_LANGUAGE = r"[a-zA-Z]+(?:-[a-zA-Z0-9]+)*"

# This is the grammar of N-Triples, in patterns that mean the same to `re` and to Arrow's RE2. Like most
# parsers it lets relative IRIs and the characters {}|^` pass, which published dumps hold.
_HEX = "[0-9a-fA-F]"
_NOT_SURROGATE = f"(?:[0-9a-cefA-CEF]{_HEX}|[dD][0-7]){_HEX}{{2}}"
_CODE_POINT = (
    rf"\\u{_NOT_SURROGATE}|\\u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
    rf"|\\U0000{_NOT_SURROGATE}|\\U00(?:0[1-9a-fA-F]|10){_HEX}{{4}}"
)
_IN_IRI = r'[^\x00-\x20<>"\\]*'
_IN_STRING = r'[^"\\\n\r]*'
IRI_TOKEN = rf"<{_IN_IRI}(?:(?:{_CODE_POINT}){_IN_IRI})*>"
BLANK_TOKEN = r'_:[^\x00-\x20<>".#]+(?:\.+[^\x00-\x20<>".#]+)*'
LITERAL_TOKEN = (
    rf'"{_IN_STRING}(?:(?:\\[tbnrf"\'\\]|{_CODE_POINT}){_IN_STRING})*"(?:@{_LANGUAGE}|\^\^{IRI_TOKEN})?'
)

_ESCAPE = re.compile(r"\\(?:u(.{4})|U(.{8})|(.))")
_UNESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://|(?:urn|tag|mailto|info|doi|tel|file):")


def bare(iri: str) -> str:
    return iri.strip().removeprefix("<").removesuffix(">")


def iri_key(iri: str) -> str:
    """Return the spelling by which IRIs match: without angle brackets or percent-encoding."""
    iri = bare(iri)
    if "%" in iri:
        iri = unquote(iri, errors="surrogateescape")
    return iri if iri.isascii() else unicodedata.normalize("NFC", iri)


def is_literal(term: str) -> bool:
    return term.startswith('"')


def is_blank(term: str) -> bool:
    return term.startswith("_:")


def is_absolute_iri(text: str) -> bool:
    return _SCHEME.match(text) is not None


def is_language_tag(text: str) -> bool:
    return re.fullmatch(_LANGUAGE, text) is not None


def whole_characters(text: str) -> str:
    """Join the surrogate pairs that Java's writers escape. A lone surrogate is a UnicodeError."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2]
        return chr(int(code, 16)) if code else _UNESCAPED.get(match[3], match[3])

    return whole_characters(_ESCAPE.sub(character, text)) if "\\" in text else text


def literal(text: str, language: str | None = None, datatype: str | None = None) -> str:
    """Return the one spelling of a literal, whichever syntax it came from."""
    quoted = f'"{text.translate(_ESCAPED)}"'
    if language:
        return f"{quoted}@{language.lower()}"
    return f"{quoted}^^{bracketed(datatype)}" if datatype and datatype != _XSD_STRING else quoted


def literal_parts(term: str) -> tuple[str, str | None, str | None]:
    """Return the text, language and datatype of a literal."""
    text, _, rest = term[1:].rpartition('"')
    language = rest[1:] if rest.startswith("@") else None
    return _unescape(text), language, _unescape(rest[3:-1]) if rest.startswith("^^") else None


def from_token(token: str) -> str:
    """Return the term that a valid token of N-Triples stands for."""
    if token.startswith("<"):
        return _unescape(token[1:-1])
    return literal(*literal_parts(token)) if is_literal(token) else token


def bracketed(iri: str) -> str:
    """Write an IRI as one token of N-Triples or SPARQL, whatever it holds."""
    return f"<{_NOT_IN_IRI.sub(lambda match: quote(match[0]), iri)}>"
