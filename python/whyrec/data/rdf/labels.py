"""The names of predicates and objects, in one language."""

from collections.abc import Iterable

from whyrec.data.rdf.graphs import Graph
from whyrec.data.rdf.terms import LABEL, Triple, iri_key, is_language_tag, is_literal, literal_parts
from whyrec.errors import InputError

LABELS = (  # The best comes first.
    LABEL,
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
)


def check_language(language: str) -> None:
    if not isinstance(language, str) or not is_language_tag(language):
        raise InputError(f"language is {language!r}. Give a language tag, such as en or pt-BR.")


def label_holder(iri: str) -> str:
    """Wikidata keeps the label of a property on the entity of the same number."""
    return iri.replace("http://www.wikidata.org/prop/direct/", "http://www.wikidata.org/entity/", 1)


def _distance(tag: str | None, language: str) -> int | None:
    """Tell how well a label's language serves: 0 is best, and None is not at all."""
    if tag == language:
        return 0
    if tag is None or tag == "mul":  # Wikidata tags a name that all languages share as "mul".
        return 2
    return 1 if tag.partition("-")[0] == language.partition("-")[0] else None


def best_labels(triples: Iterable[Triple], language: str) -> dict[str, str]:
    """Find the best label of each subject, by `iri_key`, whatever the order of the triples."""
    best: dict[str, tuple[int, int, str]] = {}
    for subject, predicate, value in triples:
        if is_literal(value):
            text, tag, _ = literal_parts(value)
            if text.strip() and (distance := _distance(tag, language.lower())) is not None:
                key, rank = iri_key(subject), (distance, LABELS.index(predicate), text.strip())
                best[key] = min(rank, best.get(key, rank))
    return {key: text for key, (_, _, text) in best.items()}


def find_labels(graph: Graph, terms: Iterable[str], language: str) -> dict[str, str]:
    """Return the label of each of the terms that has one."""
    keys = {term: (iri_key(term), iri_key(label_holder(term))) for term in terms if not is_literal(term)}
    best = best_labels(graph.select({key for pair in keys.values() for key in pair}, LABELS), language)
    return {term: label for term, (own, holder) in keys.items() if (label := best.get(own, best.get(holder)))}
