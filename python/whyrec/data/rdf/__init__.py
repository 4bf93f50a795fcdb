"""The facts of items, from RDF. rdflib is imported only for the syntaxes that need it."""

from typing import Any

import pandas as pd

from whyrec.data.rdf.facts import Reach, collect
from whyrec.data.rdf.graphs import Graph, MemoryGraph, UnionGraph
from whyrec.data.rdf.lines import LineGraph
from whyrec.data.rdf.syntaxes import is_graph, open_graph
from whyrec.data.rdf.terms import iri_key
from whyrec.data.rdf.write import write_ntriples
from whyrec.errors import counted, warn

__all__ = ["facts_of", "iri_key", "is_graph", "read_graph", "write_ntriples"]


def read_graph(
    source: Any,
    *,
    links: pd.DataFrame | None = None,
    language: str = "en",
    hops: int = 1,
    superclasses: bool = False,
    skip_bad_lines: bool = False,
) -> pd.DataFrame:
    """Read facts from a file of RDF or of SPARQL results, from an rdflib.Graph, or from a list of these.

    `links` has the columns item and iri. Without it, each subject's IRI is an item's id.
    The result has the columns item, predicate, object, predicate_label and object_label. IRIs are
    spelled as in the graph, without brackets, and literals as in N-Triples. Labels are in `language`,
    and are missing where the graph has none.

    `hops=2` adds what the graph says of each object, under both predicates joined by " / ".
    `superclasses` adds the classes above each type. `skip_bad_lines` skips and counts the broken lines
    of N-Triples and N-Quads, which are streamed.
    """
    reach = Reach(language, hops, superclasses)
    members = [
        open_graph(each, skip_bad_lines) for each in (source if isinstance(source, list) else [source])
    ]
    return _facts(members[0] if len(members) == 1 else UnionGraph(members), links, reach)


def facts_of(
    triples: pd.DataFrame,
    links: pd.DataFrame | None = None,
    *,
    language: str = "en",
    hops: int = 1,
    superclasses: bool = False,
) -> pd.DataFrame:
    """Do as `read_graph` does, with a table that has the columns subject, predicate and object."""
    table = triples[["subject", "predicate", "object"]].dropna().astype(str)
    graph = MemoryGraph(zip(*(column.tolist() for _, column in table.items()), strict=True), "the graph")
    return _facts(graph, links, Reach(language, hops, superclasses))


def _facts(graph: Graph, links: pd.DataFrame | None, reach: Reach) -> pd.DataFrame:
    facts, blanks = collect(graph, links, reach)
    skipped = []
    for member in graph.members if isinstance(graph, UnionGraph) else [graph]:
        if isinstance(member, LineGraph) and member.bad_lines:
            where = "" if member is graph else f" of {member.name}"
            skipped.append(
                f"{counted(member.bad_lines, 'broken line')} (from line {member.first_bad_line}{where})"
            )
    if blanks:
        cure = " (hops=2 reads through them)" if reach.hops == 1 else ""
        skipped.append(f"{counted(blanks, 'fact')} with a blank node as object{cure}")
    if skipped:
        warn(f"Skipped in {graph.name}: {' and '.join(skipped)}.")
    return facts
