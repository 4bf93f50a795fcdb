"""Which syntax a file is in, and its graph."""

import re
import sys
from os import PathLike as OsPathLike
from typing import Any

from whyrec.data import sources
from whyrec.data.rdf import nested, results
from whyrec.data.rdf.graphs import Graph, MemoryGraph
from whyrec.data.rdf.lines import LineGraph, share_of_triples
from whyrec.data.rdf.terms import Triple
from whyrec.errors import InputError, spelled
from whyrec.files import PathLike

# The value tells whether the lines are quads.
_LINES = {".nt": False, ".ntriples": False, ".nq": True, ".nquads": True}
_TEXT = {".ttl": "Turtle", ".turtle": "Turtle", ".n3": "N3", ".trig": "TriG"}
_XML = {".rdf", ".rdfs", ".owl", ".xml", ".srx"}
_JSON = {".jsonld", ".json-ld", ".srj", ".json"}
_SUFFIXES = {*_LINES, *_TEXT, *_XML, *_JSON}
_TOKEN = re.compile(  # It matches strings, IRIs and comments. Only a long string can hold a line's end.
    "|".join(rf"{q * 3}(?:[^{q}\\]|\\.|{q}(?!{q * 2}))*{q * 3}|{q}(?:[^{q}\\\r\n]|\\.)*{q}" for q in "\"'")
    + r"|<[^<>\s]*>|#[^\r\n]*"
)
_GRAPH_KEY = re.compile(rb'"@(?:context|graph|id)"\s*:|"(?:vars|bindings)"\s*:\s*\[')


def _is_rdflib_graph(source: object) -> bool:
    rdflib = sys.modules.get("rdflib")  # Whoever holds a Graph has imported it.
    return rdflib is not None and isinstance(source, rdflib.Graph)


def is_graph(source: object) -> bool:
    """Tell whether this is an rdflib.Graph, or the path of RDF or of SPARQL results in JSON or XML."""
    if not isinstance(source, str | OsPathLike):
        return _is_rdflib_graph(source)
    if sources.suffix(source) != ".json":
        return sources.suffix(source) in _SUFFIXES
    with sources.open_binary(source) as file:  # Tables are saved under this ending too.
        return _GRAPH_KEY.search(file.read(65_536)) is not None


def open_graph(source: Any, skip_bad_lines: bool) -> Graph:
    if _is_rdflib_graph(source):
        from whyrec.data.rdf.documents import triples_of

        return MemoryGraph(triples_of(source), "the rdflib.Graph")
    suffix = sources.suffix(source)
    if suffix in _LINES:
        return LineGraph(source, quads=_LINES[suffix], skip_bad_lines=skip_bad_lines)
    # DBpedia's dumps are N-Triples under the ending of Turtle.
    packed = not str(source).lower().endswith(".ttl")
    share = share_of_triples(source) if suffix == ".ttl" and (packed or skip_bad_lines) else 0
    if share > (0.8 if skip_bad_lines else 0.999):
        return LineGraph(source, quads=False, skip_bad_lines=skip_bad_lines)
    if suffix not in _SUFFIXES:
        raise InputError(
            f"The ending of {source} names no syntax of RDF. "
            "Use one of: .nt, .nq, .ttl, .n3, .trig, .rdf, .jsonld, .srj, .srx."
        )
    try:
        return MemoryGraph(_parse(source, suffix), str(source))
    except InputError as error:
        if share > 0.8:
            raise InputError(f"{error} Or skip broken lines with {spelled(skip_bad_lines=True)}.") from error
        raise


def _text(path: PathLike, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not UTF-8, the only encoding of this syntax. Save the file as UTF-8."
        ) from None


def _with_line_feeds(turtle: str) -> str:
    """rdflib ends lines only at a line feed. A carriage return in a long string is a part of it, and gets escaped."""
    if "\r" in turtle:
        turtle = _TOKEN.sub(lambda token: token[0].replace("\r", "\\r"), turtle)
    return turtle.replace("\r\n", "\n").replace("\r", "\n")


def _parse(path: PathLike, suffix: str) -> list[Triple]:
    with sources.open_binary(path) as file:
        content: Any = file.read()
    if suffix in _XML:
        if nested.check_xml(content, path) == results.XML_ROOT:
            return list(results.as_triples(results.from_xml(content, path), path))
        syntax = "RDF/XML"
    elif suffix in _JSON:
        content = nested.load_json(_text(path, content), path)
        if isinstance(content, dict) and "head" in content and "@context" not in content:
            return list(results.as_triples(results.from_json(content, path), path))
        nested.check_json_ld(content, path)
        syntax = "JSON-LD"
    else:
        content = _with_line_feeds(_text(path, content))
        nested.check_nesting(content, path)
        syntax = _TEXT[suffix]

    from whyrec.data.rdf.documents import parse

    return parse(content, syntax, path)
