"""Facts back to N-Triples."""

import bz2
import gzip
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from whyrec.data.rdf.terms import (
    HOP,
    LABEL,
    LITERAL_TOKEN,
    bare,
    bracketed,
    iri_key,
    is_absolute_iri,
    literal,
)
from whyrec.files import PathLike, replacing

_COMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, compresslevel=6, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}


def write_ntriples(facts: pd.DataFrame, links: pd.DataFrame | None, path: PathLike) -> None:
    """Write facts, and the labels that they carry, as N-Triples. `.gz`, `.bz2` or `.xz` compresses.

    An item's subject is its link, or else its id. An id or a predicate that is no IRI becomes one under
    `urn:whyrec:`, and such an object becomes a literal. A fact two hops away leads through a blank node.
    """
    statements = dict.fromkeys(_statements(facts, _subjects(links)))
    content = "".join(f"{s} {p} {o} .\n" for s, p, o in statements).encode()
    compress = _COMPRESS.get(Path(path).suffix.lower(), bytes)
    with replacing(path) as file:
        file.write(compress(content))


def _subjects(links: pd.DataFrame | None) -> dict[str, str]:
    """Pick each item's IRI that the fewest items share, so that its facts don't spread to others."""
    if links is None:
        return {}
    pairs = [(str(item), str(iri)) for item, iri in links[["item", "iri"]].dropna().itertuples(index=False)]
    sharing = Counter(iri_key(iri) for _, iri in pairs)
    pairs.sort(key=lambda pair: sharing[iri_key(pair[1])])
    return {item: bare(iri) for item, iri in reversed(pairs)}


def _iri(text: str, kind: str) -> str:
    return bracketed(text if is_absolute_iri(text) else f"urn:whyrec:{kind}:{quote(text, safe='')}")


def _object(text: str) -> str:
    if is_absolute_iri(text):
        return bracketed(text)
    return text if re.fullmatch(LITERAL_TOKEN, text) else literal(text)


def _statements(facts: pd.DataFrame, subjects: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    iri, as_object, label = cache(_iri), cache(_object), bracketed(LABEL)
    columns = ["item", "predicate", "object", "predicate_label", "object_label"]
    names: dict[str, str] = {}
    labelled = set()
    for row, (item, path, value, path_label, value_label) in enumerate(
        facts.reindex(columns=columns).itertuples(index=False)
    ):
        subject, end = iri(subjects.get(str(item), str(item)), "item"), as_object(str(value))
        steps = [iri(step, "predicate") for step in str(path).split(HOP, 1)]
        if len(steps) == 2:
            yield subject, steps[0], f"_:via{row}"
            subject = f"_:via{row}"
        yield subject, steps[-1], end
        if steps[-1] == label:
            labelled.add(subject)
        if pd.notna(path_label):
            names.update(zip(steps, str(path_label).split(HOP, len(steps) - 1), strict=False))
        if pd.notna(value_label) and end.startswith("<"):
            names[end] = str(value_label)
    yield from ((node, label, literal(name)) for node, name in names.items() if node not in labelled)
