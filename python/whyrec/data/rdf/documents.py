"""The syntaxes that rdflib parses whole: Turtle, N3, TriG, RDF/XML and JSON-LD."""

import io
import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rdflib
from rdflib.parser import InputSource, PythonInputSource, StringInputSource
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.store import Store

from whyrec.data.rdf import limits
from whyrec.data.rdf.terms import Triple, literal, whole_characters
from whyrec.errors import InputError
from whyrec.files import PathLike

_FORMATS = {"Turtle": "turtle", "N3": "n3", "TriG": "trig", "RDF/XML": "xml", "JSON-LD": "json-ld"}
# Without a base of its own a file's relative IRIs stay relative, wherever the file lies.
_NO_BASE = "http://no-base.invalid/"
_settings = threading.Lock()


class _Collector(Store):
    """Takes the triples of all named graphs as they are parsed, and builds no index."""

    context_aware = formula_aware = graph_aware = True

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Triple] = []

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        if not quoted:  # What an N3 formula holds is not asserted.
            self.found.extend(_as_text([triple]))

    def add_graph(self, graph: Any) -> None:
        pass


def _term(node: Any) -> str:
    if isinstance(node, rdflib.Literal):
        datatype = node.datatype and str(node.datatype).removeprefix(_NO_BASE)
        return whole_characters(literal(str(node), node.language, datatype))
    if isinstance(node, rdflib.URIRef):
        return whole_characters(str(node).removeprefix(_NO_BASE))
    return f"_:{node}"


def _as_text(triples: Any) -> Iterator[Triple]:
    return ((_term(s), _term(p), _term(o)) for s, p, o in triples if not isinstance(s, rdflib.Literal))


def triples_of(graph: rdflib.Graph) -> Iterator[Triple]:
    """Return the triples of a graph in memory; of a Dataset, those of all its graphs."""
    if isinstance(graph, rdflib.ConjunctiveGraph):
        return _as_text(quad[:3] for quad in graph.quads((None, None, None, None)))
    return _as_text(graph)


@contextmanager
def _as_written() -> Iterator[None]:
    """Keep rdflib from respelling literals ("01" as "1"), and from logging those it can't evaluate."""
    logger = logging.getLogger("rdflib.term")
    with _settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdflib")
        before = rdflib.NORMALIZE_LITERALS, logger.disabled
        rdflib.NORMALIZE_LITERALS, logger.disabled = False, True
        try:
            yield
        finally:
            rdflib.NORMALIZE_LITERALS, logger.disabled = before


def _source(content: Any, syntax: str) -> InputSource:
    if syntax == "JSON-LD":
        return PythonInputSource(content)
    if syntax != "RDF/XML":
        return StringInputSource(content)
    source = InputSource()
    source.setByteStream(io.BytesIO(content))  # XML declares its own encoding.
    return source


def parse(content: Any, syntax: str, path: PathLike) -> list[Triple]:
    """Parse what `nested` has looked over: text, bytes of XML, or loaded JSON."""
    store = _Collector()
    with _as_written():
        try:
            rdflib.Graph(store).parse(_source(content, syntax), format=_FORMATS[syntax], publicID=_NO_BASE)
        except MemoryError:
            raise
        except Exception as error:  # On broken input rdflib raises nearly every kind.
            line, cause = _fault(error, content)
            near = content.split("\n", line)[line - 1] if line and isinstance(content, str) else ""
            if limits.RDF_1_2.search(near):
                raise InputError(f"{path}, line {line}: {limits.NOT_1_1}.") from error
            place = f"{path}, line {line}" if line else path
            raise InputError(
                f"{place}: not valid {syntax} ({cause}). Mend it, or export it again."
            ) from error
    return store.found


def _fault(error: Exception, content: Any) -> tuple[int | None, str]:
    if isinstance(error, BadSyntax):
        # rdflib's own count of lines runs ahead wherever its parser has backtracked.
        offset = error._i if error._i >= 0 else len(content.rstrip())
        return content.count("\n", 0, offset) + 1, error._why[:200]
    if isinstance(error, IndexError) and isinstance(content, str):
        return content.rstrip().count("\n") + 1, "it ends in the middle of a statement"
    if isinstance(error, UnicodeError):
        return None, "an escape stands for half of a character"
    if located := re.match(r"\S*:(\d+):\d+: (.*)", str(error)):
        return int(located[1]), located[2][:200]
    return None, str(error).partition("\n")[0][:200] or type(error).__name__
