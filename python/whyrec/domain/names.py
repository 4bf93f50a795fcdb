"""Short names of IRIs and literals, and which predicate a caller means."""

import re
from functools import lru_cache
from urllib.parse import unquote

PATH = " / "  # It joins the predicates of a fact that lies several hops away.
WORDS = "words"  # A phrase from a name or a description has this predicate.
LINE = "line"  # A series, a brand or a range that was found from the titles has this predicate.

IRI = re.compile(r"[a-z][a-z0-9+.-]*://\S+|urn:\S+", re.IGNORECASE)
_LITERAL = re.compile(r'"(.*)"(@[\w-]+|\^\^<.*>)?', re.DOTALL)
_FREEBASE = re.compile(r"[a-z_]+(\.[a-z_]+){2,}")


def _local_name(iri: str) -> str:
    # A DBpedia resource may have a slash in its name, as Face/Off has.
    if "/resource/" in iri:
        return unquote(iri.split("/resource/", 1)[1])
    return unquote(re.split("[/#]" if "/" in iri else ":", iri.rstrip("/#"))[-1])


@lru_cache(maxsize=2**15)
def object_name(text: str) -> str:
    """Name an object: 'Ridley Scott' for his IRI, and 'Paris' for "Paris"@en. Plain text stays as it is."""
    if literal := _LITERAL.fullmatch(text):
        return re.sub(r'\\(["\\])', r"\1", literal[1])
    if IRI.fullmatch(text):
        return _local_name(text).removeprefix("Category:").replace("_", " ") or text
    return text


@lru_cache(maxsize=4096)
def predicate_name(text: str) -> str:
    """Name a predicate, as 'music composer' for dbo:musicComposer."""
    if PATH in text:
        return PATH.join(map(predicate_name, text.split(PATH)))
    if IRI.fullmatch(text):
        text = re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", _local_name(text)).lower()
    elif _FREEBASE.fullmatch(text):
        text = text.rsplit(".", 1)[1]
    return text.replace("_", " ")


_PREFIXES = {
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": "http://schema.org/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "wdtn": "http://www.wikidata.org/prop/direct-normalized/",
    "wikibase": "http://wikiba.se/ontology#",
}


def _in_full(predicate: str) -> str:
    prefix, _, rest = predicate.strip("<>").partition(":")
    return _PREFIXES[prefix] + rest if prefix in _PREFIXES else predicate.strip("<>")


def is_predicate(wanted: str, predicate: str, label: str = "") -> bool:
    """Tell whether `wanted`, an IRI, a prefixed name or a short name in any case, names the predicate.

    A prefix with a star, as in wikibase:*, names all of its predicates.
    """
    if wanted.endswith(":*"):
        return _in_full(predicate).startswith(_in_full(wanted[:-1]))
    names = (predicate.casefold(), predicate_name(predicate).casefold(), label.casefold() or None)
    return _in_full(wanted) == _in_full(predicate) or wanted.casefold() in names
