"""From the triples of a graph to the facts of items."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from whyrec.data.rdf.graphs import Graph, some_subject
from whyrec.data.rdf.labels import LABELS, check_language, find_labels
from whyrec.data.rdf.terms import HOP, RDF, RDFS, Triple, iri_key, is_blank, is_literal
from whyrec.errors import InputError, counted, log
from whyrec.resources import check_memory

Fact = tuple[str, str]  # A fact is a predicate and an object.

_TYPES = (RDF + "type", "http://www.wikidata.org/prop/direct/P31")
_SUBCLASS_OF = (RDFS + "subClassOf", "http://www.wikidata.org/prop/direct/P279")
_BYTES_PER_FACT = 500


@dataclass(frozen=True)
class Reach:
    """Which facts to take, and the language that names them."""

    language: str
    hops: int
    superclasses: bool

    def __post_init__(self) -> None:
        check_language(self.language)
        if self.hops not in (1, 2):
            raise InputError(f"hops is {self.hops!r}. Choose 1 or 2.")


def collect(graph: Graph, links: pd.DataFrame | None, reach: Reach) -> tuple[pd.DataFrame, int]:
    """Return the table of facts, and the number of statements that were skipped for their blank node."""
    facts = _stated(graph, links)
    if not any(facts.values()):
        raise _no_match(graph, links)
    if unmatched := sum(not own for own in facts.values()):
        log.info(f"{graph.name} says nothing of {unmatched:,} of {counted(len(facts), 'linked item')}.")

    followed = _add_second_hop(graph, facts.values()) if reach.hops == 2 else set()
    skipped = _drop_blank_nodes(facts.values(), followed)
    if reach.superclasses:
        _add_superclasses(graph, facts.values())

    terms = {term for own in facts.values() for path, value in own for term in (*path.split(HOP), value)}
    return table_of(facts, find_labels(graph, terms, reach.language)), skipped


def _stated(graph: Graph, links: pd.DataFrame | None) -> dict[str, set[Fact]]:
    """Gather what the graph says of each item. Without links, each subject that has an IRI is an item."""
    if links is None:
        about = _described(graph.select(None), by_key=False)
        return {subject: about[subject] for subject in sorted(about) if not is_blank(subject)}
    subjects = subjects_of_items(links)
    about = _described(graph.select({key for keys in subjects.values() for key in keys}))
    return {item: {fact for key in keys for fact in about.get(key, ())} for item, keys in subjects.items()}


def _drop_blank_nodes(facts: Collection[set[Fact]], followed: set[str]) -> int:
    """Remove the facts whose object is a blank node, and count those that no second hop read through."""
    skipped = 0
    for own in facts:
        blank = {fact for fact in own if is_blank(fact[1])}
        skipped += sum(HOP not in predicate and node not in followed for predicate, node in blank)
        own -= blank
    return skipped


def subjects_of_items(links: pd.DataFrame) -> dict[str, list[str]]:
    subjects = defaultdict(list)
    for item, iri in links[["item", "iri"]].dropna().itertuples(index=False):
        subjects[item].append(iri_key(str(iri)))
    return subjects


def table_of(facts: Mapping[str, Collection[Fact]], labels: Mapping[str, str]) -> pd.DataFrame:
    rows = [(item, *fact) for item, own in facts.items() for fact in sorted(own)]
    table = pd.DataFrame(rows, columns=["item", "predicate", "object"])
    paths = {path: _path_label(path, labels) for path in table["predicate"].unique()}
    # Text even where every label is missing, so that the columns' types don't depend on the graph.
    text = table["object"].dtype
    return table.assign(
        predicate_label=pd.Series([paths[path] for _, path, _ in rows], dtype=text),
        object_label=pd.Series([labels.get(value) for _, _, value in rows], dtype=text),
    )


def _path_label(path: str, labels: Mapping[str, str]) -> str | None:
    """Where only one of two predicates has a label, the end of its IRI names the other."""
    steps = path.split(HOP)
    if not any(step in labels for step in steps):
        return None
    return HOP.join(labels.get(step) or step.replace("#", "/").rpartition("/")[2] for step in steps)


def _described(triples: Iterable[Triple], by_key: bool = True) -> dict[str, set[Fact]]:
    about = defaultdict(set)
    shared: dict[str, str] = {}  # This keeps one copy of each predicate in memory.
    for subject, predicate, value in triples:
        about[iri_key(subject) if by_key else subject].add((shared.setdefault(predicate, predicate), value))
    return about


def _no_match(graph: Graph, links: pd.DataFrame | None) -> InputError:
    subject = some_subject(graph)
    if subject is None or links is None:
        return InputError(f"{graph.name} has no triple whose subject is an IRI. Check that it is the graph.")
    if links["iri"].isna().all():
        return InputError("The links hold no IRI. Give a table with an item and its IRI in each row.")
    return InputError(
        f"No IRI of the links is a subject in {graph.name}. The links have {links['iri'].dropna().iloc[0]}, "
        f"and the graph has {subject}. Link the items to IRIs as this graph spells them."
    )


def _add_second_hop(graph: Graph, facts: Collection[set[Fact]]) -> set[str]:
    """Add what the graph says of each object, but for its names. Returns the nodes that led somewhere."""
    keys = {value: iri_key(value) for own in facts for _, value in own if not is_literal(value)}
    about = _described(triple for triple in graph.select(set(keys.values())) if triple[1] not in LABELS)
    onward = {value: about[key] for value, key in keys.items() if key in about}
    count = sum(len(onward.get(value, ())) for own in facts for _, value in own)
    check_memory(count * _BYTES_PER_FACT, f"Keeping {counted(count, 'fact')} two hops away", "Use hops=1.")
    for own in facts:
        own |= {(first + HOP + second, end) for first, value in own for second, end in onward.get(value, ())}
    return set(onward)


def _add_superclasses(graph: Graph, facts: Collection[set[Fact]]) -> None:
    """Give whatever has a type each class above that type too."""
    parents = _described(graph.select(None, _SUBCLASS_OF))
    above: dict[str, set[str]] = {}
    for own in facts:
        for predicate, kind in [fact for fact in own if fact[0].rpartition(HOP)[2] in _TYPES]:
            if kind not in above:
                above[kind] = _ancestors(kind, parents)
            own.update((predicate, ancestor) for ancestor in above[kind])


def _ancestors(kind: str, parents: Mapping[str, set[Fact]]) -> set[str]:
    found: set[str] = set()
    pending = [kind]
    while pending:
        new = {parent for _, parent in parents.get(iri_key(pending.pop()), ())} - found
        found |= new
        pending.extend(new)
    return {ancestor for ancestor in found if not is_blank(ancestor)}
