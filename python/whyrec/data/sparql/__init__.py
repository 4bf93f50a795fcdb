"""The facts of linked items, from a SPARQL endpoint."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import pandas as pd

from whyrec.data import read_links, sources
from whyrec.data.rdf import write_ntriples
from whyrec.data.rdf.facts import Fact, table_of
from whyrec.data.rdf.labels import LABELS, best_labels, check_language, label_holder
from whyrec.data.rdf.terms import bare, bracketed, iri_key, is_absolute_iri, is_literal
from whyrec.data.sparql.cache import Cache
from whyrec.data.sparql.client import RESUME, CutAnswer, Endpoint
from whyrec.errors import InputError, counted, log, spelled
from whyrec.files import PathLike, check_writable
from whyrec.progress import progress

__all__ = ["fetch_facts"]

_WIKIDATA = "http://www.wikidata.org/entity/"
_REDIRECTS = "http://dbpedia.org/ontology/wikiPageRedirects"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_FACTS_BATCH = 20  # A film has some 300 triples on DBpedia, which cuts at 10,000.
_LABELS_BATCH = 200
_HASHES = range(256)  # The facts of one IRI are split by the first byte of their MD5.

Answers = dict[str, set[Fact]]


def fetch_facts(
    links: Any,
    endpoint: str,
    *,
    language: str = "en",
    contact: str | None = None,
    cache: PathLike | None = None,
    refresh: bool = False,
) -> pd.DataFrame:
    """Fetch the facts of linked items, with their labels, as the table that `read_facts` gives for RDF.

    Args:
        links: A table of items and their IRIs, or its file.
        endpoint: "dbpedia", "wikidata", or the URL of a SPARQL 1.1 endpoint.
        language: That of labels and texts. Texts in other languages are left out.
        contact: An email address or a URL, sent in the User-Agent. Wikidata asks for one.
        cache: The folder where answers are kept, by default in the user's cache. A fetch that was
            stopped resumes from there.
        refresh: Ask again for what is cached.
    """
    check_language(language)
    pairs = _pairs(links)
    fetcher = _Fetcher(Endpoint(endpoint, contact), language, cache, refresh)
    about = fetcher.facts(iri for _, iri in pairs)
    facts: Answers = {}
    for item, iri in pairs:
        facts.setdefault(item, set()).update(about[iri])
    if not any(facts.values()):
        raise InputError(
            f"{fetcher.endpoint.url} knows no IRI of the links, such as {pairs[0][1]}. Check the endpoint, "
            f"and http or https in the IRIs. If its data has changed, use {spelled(refresh=True)}."
        )
    if unknown := [iri for iri, own in about.items() if not own]:
        log.info(f"The endpoint says nothing of {counted(len(unknown), 'IRI')}, such as {unknown[0]}.")
    terms = {term for own in facts.values() for fact in own for term in fact if not is_literal(term)}
    return table_of(facts, fetcher.labels(terms))


def fetch_to_file(links: PathLike, endpoint: str, path: PathLike, **options: Any) -> pd.DataFrame:
    """Write N-Triples about the linked IRIs, which the same links join to the items again."""
    check_writable(path)
    if sources.suffix(path) != ".nt" or str(path).lower().endswith((".zip", ".zst")):
        raise InputError(f"The facts are written as N-Triples. Give {path} the ending .nt or .nt.gz.")
    iris = list(dict.fromkeys(iri for _, iri in _pairs(links)))
    facts = fetch_facts(pd.DataFrame({"item": iris, "iri": iris}), endpoint, **options)
    write_ntriples(facts, None, path)
    return facts


def _pairs(links: Any) -> list[tuple[Any, str]]:
    pairs = [(item, bare(iri)) for item, iri in read_links(links).itertuples(index=False)]
    for item, iri in pairs:
        if not is_absolute_iri(iri):
            raise InputError(
                f"Item {item} is linked to {iri!r}, which is no full IRI. "
                "Write it out, as in http://dbpedia.org/resource/Alien_(film)."
            )
    return pairs


@dataclass(frozen=True)
class _Fetcher:
    endpoint: Endpoint
    language: str
    folder: PathLike | None
    refresh: bool

    def facts(self, iris: Iterable[str]) -> Answers:
        """Return the facts of each IRI or, where it redirects, of its target."""
        # Wikidata's statement nodes are each an item's own, like blank nodes.
        node = f"isIRI(?o) && !STRSTARTS(STR(?o), '{_WIKIDATA}statement/')"
        pattern = f"?s ?p ?o FILTER({node} || {self._readable()})"
        linked = pending = list(dict.fromkeys(iris))
        about: Answers = {}
        while pending:
            about |= self._ask(pending, pattern, _FACTS_BATCH, "facts")
            pending = sorted({_redirect(iri, about[iri]) or iri for iri in pending} - about.keys())
        return {iri: about[_final(iri, about)] for iri in linked}

    def labels(self, terms: set[str]) -> dict[str, str]:
        pattern = f"VALUES ?p {{ {' '.join(map(bracketed, LABELS))} }} ?s ?p ?o FILTER({self._readable()})"
        holders = sorted({label_holder(term) for term in terms if is_absolute_iri(term)})
        about = self._ask(holders, pattern, _LABELS_BATCH, "labels")
        best = best_labels(((iri, *fact) for iri, own in about.items() for fact in own), self.language)
        return {term: label for term in terms if (label := best.get(iri_key(label_holder(term))))}

    def _readable(self) -> str:
        primary = self.language.partition("-")[0]
        return f"isLiteral(?o) && (LANG(?o) = '' || LANG(?o) = 'mul' || LANGMATCHES(LANG(?o), '{primary}'))"

    def _ask(self, iris: Sequence[str], pattern: str, batch: int, what: str) -> Answers:
        cache = Cache(self.folder, self.endpoint.url, pattern)
        about = cache.get([] if self.refresh else iris)
        if about:
            log.info(f"The {what} of {len(about):,} of {counted(len(iris), 'IRI')} are from the cache.")
        missing = [iri for iri in iris if iri not in about]
        size = batch  # It halves after a cut answer, and creeps back after whole ones.
        with progress(f"Fetching {what}", len(iris)) as advance:
            while missing:
                try:
                    answers = self._answer(missing[:size], pattern)
                except CutAnswer:
                    size = min(size, len(missing)) // 2
                    continue
                cache.put(answers)
                about |= answers
                missing, size = missing[size:], min(size + 1, batch)
                advance(len(about))
        return about

    def _answer(self, iris: Sequence[str], pattern: str) -> Answers:
        spellings = {iri: _spellings(iri) for iri in iris}
        values = " ".join(f"<{spelling}>" for own in spellings.values() for spelling in own)
        where = f"VALUES ?s {{ {values} }} {pattern}"
        rows = self._select(where) if len(iris) > 1 else self._by_hash(iris[0], where, _HASHES)
        found: Answers = {}
        for row in rows:
            found.setdefault(iri_key(row["s"]), set()).add((row["p"], row["o"]))
        return {
            iri: {fact for spelling in own for fact in found.get(iri_key(spelling), ())}
            for iri, own in spellings.items()
        }

    def _select(self, where: str) -> list[dict[str, str]]:
        return self.endpoint.select(f"SELECT ?s ?p ?o WHERE {{ {where} }}")

    def _by_hash(self, iri: str, where: str, hashes: range) -> Iterator[dict[str, str]]:
        """Split the facts of one IRI by their hash: paging would need a sort, which Virtuoso limits too."""
        byte = "SUBSTR(MD5(CONCAT(STR(?p), STR(?o))), 1, 2)"
        within = f" FILTER({byte} >= '{hashes[0]:02x}' && {byte} <= '{hashes[-1]:02x}')"
        try:
            yield from self._select(where if hashes == _HASHES else where + within)
        except CutAnswer as cut:
            if len(hashes) == 1:
                raise InputError(
                    f"{self.endpoint.url} gives no whole answer about {iri} ({cut}). {RESUME}"
                ) from None
            yield from self._by_hash(iri, where, hashes[: len(hashes) // 2])
            yield from self._by_hash(iri, where, hashes[len(hashes) // 2 :])


def _spellings(iri: str) -> list[str]:
    """Spell an IRI as it is given, decoded as DBpedia has it, and percent-encoded. Each is safe in a query."""
    key = iri_key(iri)
    encoded = quote(key, safe="/:#@!$&'()*+,;=", errors="surrogateescape")
    decoded = key.replace("%", "%25") if key.isprintable() else encoded
    forms = [iri, encoded, decoded, decoded.replace("?", "%3F")]
    return list(dict.fromkeys(map(_valid, forms)))


def _valid(iri: str) -> str:
    """Encode what a strict server refuses in an IRI, because one such IRI would fail its batch."""
    start, mark, fragment = bracketed(iri)[1:-1].partition("#")
    refused = r"%(?![0-9a-fA-F]{2})|[\[\]\x7f-\x9f\ue000-\uf8ff\ufff0-\uffff]"
    return re.sub(refused, lambda match: quote(match[0]), start + mark + fragment.replace("#", "%23"))


def _redirect(iri: str, facts: set[Fact]) -> str | None:
    """Elsewhere owl:sameAs links two graphs. Between two entities of Wikidata it is a redirect."""
    targets = (
        value
        for predicate, value in facts
        if (predicate == _REDIRECTS and is_absolute_iri(value))
        or (predicate == _SAME_AS and iri.startswith(_WIKIDATA) and value.startswith(_WIKIDATA))
    )
    return min(targets, default=None)


def _final(iri: str, about: Answers) -> str:
    seen = {iri}
    while (target := _redirect(iri, about[iri])) and target not in seen:
        seen.add(iri := target)
    return iri
