"""Stream a generated N-Triples dump, beside rdflib.Graph.parse on a slice of it.

    python benchmarks/streaming.py [--triples 10000000] [--gzip]

One subject in a hundred is linked. Each reader runs in a process of its own, so that the peak memory is
its own. whyrec's time covers both of its passes: it checks every line, and then finds the labels.
"""

import argparse
import gzip
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

RESOURCE = "http://dbpedia.org/resource/"
ONTOLOGY = "http://dbpedia.org/ontology/"
XSD = "http://www.w3.org/2001/XMLSchema#"
PER_SUBJECT = 20
SLICE = 100_000


def subject(number: int) -> str:
    return f"{RESOURCE}{'Café' if number % 7 == 0 else 'Entity'}_number_{number}"


def dump(triples: int) -> Iterator[str]:
    """Write lines like DBpedia's: a label, a date, a sentence, and links to other subjects."""
    chance, subjects = random.Random(0), triples // PER_SUBJECT
    for number in range(subjects):
        start = f"<{subject(number)}>"
        yield f'{start} <http://www.w3.org/2000/01/rdf-schema#label> "Entity {number}"@en .\n'
        yield f'{start} <{ONTOLOGY}date> "{1900 + number % 120}-01-01"^^<{XSD}date> .\n'
        yield f'{start} <{ONTOLOGY}abstract> "Entity {number} is \\"a thing\\"{", and more" * 20}."@en .\n'
        for predicate in range(PER_SUBJECT - 3):
            yield f"{start} <{ONTOLOGY}property{predicate}> <{subject(chance.randrange(subjects))}> .\n"


def write(path: Path, triples: int) -> None:
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        file.writelines(line.encode() for line in dump(triples))


def with_whyrec(path: Path, triples: int) -> Callable[[], int]:
    import pandas as pd

    from whyrec.data import read_facts

    linked = range(0, triples // PER_SUBJECT, 100)
    links = pd.DataFrame({"item": map(str, linked), "iri": map(subject, linked)})
    return lambda: len(read_facts(path, links=links))


def with_rdflib(path: Path, triples: int) -> Callable[[], int]:
    import rdflib

    return lambda: len(rdflib.Graph().parse(path, format="nt"))


def measure(reader: Callable[[Path, int], Callable[[], int]], path: Path, triples: int) -> float:
    read = reader(path, triples)
    start = time.process_time()
    kept = read()
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{reader.__name__.removeprefix('with_'):7}{triples:>11,} triples {seconds:6.1f} s of CPU "
        f"{triples / seconds:>10,.0f} a second {peak / 1e6:5.0f} MB at the peak {kept:>8,} kept",
        flush=True,
    )
    return triples / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--triples", type=int, default=10_000_000)
    parser.add_argument("--gzip", action="store_true", help="compress whyrec's dump")
    options = parser.parse_args()
    runs = [
        (with_rdflib, "slice.nt", min(SLICE, options.triples)),
        (with_whyrec, "dump.nt.gz" if options.gzip else "dump.nt", options.triples),
    ]
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        for reader, name, triples in runs:
            write(Path(folder, name), triples)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                rates.append(process.submit(measure, reader, Path(folder, name), triples).result())
    print(f"whyrec streams {rates[1] / rates[0]:.1f} times as fast as rdflib parses.")


if __name__ == "__main__":
    main()
