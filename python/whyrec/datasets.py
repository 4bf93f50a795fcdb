"""Ready data sets: the bundled sample, and public ones from WHYREC_DATA or a checksummed download."""

import os
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from whyrec.data import Dataset, read_facts, read_links, read_ratings, read_titles, write_table
from whyrec.data.rdf import write_ntriples
from whyrec.data.sample import load_sample
from whyrec.errors import InputError, check_choice, log
from whyrec.files import replacing
from whyrec.progress import progress

__all__ = ["NAMES", "Dataset", "load"]

_SAMPLE_TERMS = "The sample's films are real, their facts are model-written, and its viewers are simulated."
_MOVIELENS_TERMS = (
    "MovieLens is from GroupLens Research (Harper and Konstan, 2015). It is for research: credit it, "
    "imply no endorsement, and ask GroupLens before any commercial use or redistribution."
)
_DBPEDIA_TERMS = "The facts are from DBpedia (CC BY-SA), as linked by AKSW/frankgraphbench."
_YAHOO_TERMS = "Yahoo! Movies is from sisinflab/LinkedDatasets, which states no license."


@dataclass(frozen=True)
class _Download:
    url: str
    checksum: str
    terms: str


def _movielens(name: str, md5: str) -> _Download:
    url = f"https://files.grouplens.org/datasets/movielens/{name}.zip"
    return _Download(url, f"md5:{md5}", _MOVIELENS_TERMS)


def _dbpedia(name: str, sha256: str) -> _Download:
    commit = "https://raw.githubusercontent.com/AKSW/frankgraphbench/47f116f3812ed1ceb4e8cfbe22bb9cb58b3dab4d"
    return _Download(f"{commit}/datasets/ml-100k/processed/{name}", f"sha256:{sha256}", _DBPEDIA_TERMS)


def _yahoo(name: str, sha256: str) -> _Download:
    commit = (
        "https://raw.githubusercontent.com/sisinflab/LinkedDatasets/bdfc9fa4c60312734efba2cbdf3695e6c38b0a49"
    )
    return _Download(f"{commit}/yahoo_23MB/{name}", f"sha256:{sha256}", _YAHOO_TERMS)


# The keys are places under WHYREC_DATA. A zip archive stands for the folder that it holds.
_DOWNLOADS = {
    "ml-100k": _movielens("ml-100k", "0e33842e24a9c977be4e0107933c0723"),
    "ml-1m": _movielens("ml-1m", "c4d9eecfca2ab87c1945afe126590906"),
    "ml-latest-small": _movielens("ml-latest-small", "31a303aabbc519bd33d025e44d6c2570"),
    "ml-100k-dbpedia/map.csv": _dbpedia(
        "map.csv", "bd4fbfafd2c182c529ecdd773c204fe8e4f195f0a77ee28a0c845a34dd5ffec6"
    ),
    "ml-100k-dbpedia/enriched.csv": _dbpedia(
        "enriched.csv", "3d6e52ca18babe5feb34038a921e09da6880cda8cdb05b4d869d114fc637e4d3"
    ),
    "yahoo-movies/trainingset.tsv": _yahoo(
        "trainingset.tsv", "f2d7d81ce8a2b285d7bb6750fcaac3a97dc45fba02319dbc02c6b179a56556e8"
    ),
    "yahoo-movies/testset.tsv": _yahoo(
        "testset.tsv", "90e761d34459b12b8b0de4f037dcd5485d6116e518e0e33d7fbee50b32498191"
    ),
    "yahoo-movies/mappingLinkedData.tsv": _yahoo(
        "mappingLinkedData.tsv", "33ddcc56312d04ee3f4dc87f7aaa4635722fab0368461fafddccb7ebe75e6fd6"
    ),
    "yahoo-movies/MAPS/map.tsv": _yahoo(
        "MAPS/map.tsv", "017d01e1c7695a19fb91004c64f58fe2eacd414c31d0362eb5502ece22fce0f8"
    ),
}


def load(name: str) -> Dataset:
    """Return the ratings, facts and titles of a data set.

    "sample" is bundled. "ml-100k", "ml-1m", "ml-latest-small" and "yahoo-movies" are read from the
    folder that the environment variable WHYREC_DATA names, or else downloaded once. Their terms are
    shown before a download, and logged on each load.
    """
    check_choice("The data set", name, NAMES)
    loader, terms = _DATASETS[name]
    log.info(terms)
    return loader()


def locate(relative_path: str) -> Path:
    """Find a file by its place under WHYREC_DATA. One that isn't there is downloaded or made, into the cache."""
    import pooch

    folder = os.environ.get("WHYREC_DATA")
    if folder and not Path(folder).expanduser().is_dir():
        raise InputError(f"WHYREC_DATA is {folder}, which is no folder. Correct it, or unset it to download.")
    if folder and (own := Path(folder).expanduser() / relative_path).is_file():
        return own
    cache = pooch.os_cache("whyrec") / "datasets"
    cached, archive = cache / relative_path, relative_path.partition("/")[0]
    if cached.is_file():
        return cached
    if relative_path in _DOWNLOADS:
        return _download(_DOWNLOADS[relative_path], cached, relative_path)
    if archive in _DOWNLOADS:
        _unpack(
            _download(_DOWNLOADS[archive], cache / f"{archive}.zip", relative_path), relative_path, cached
        )
    elif relative_path in _RECIPES:
        cached.parent.mkdir(parents=True, exist_ok=True)
        _RECIPES[relative_path](cached)
    else:
        raise InputError(f"{relative_path} has no public source to download it from. {_put(relative_path)}")
    return cached


def _put(relative_path: str) -> str:
    if folder := os.environ.get("WHYREC_DATA"):
        return f"Put it at {Path(folder) / relative_path}."
    return f"Put it at FOLDER/{relative_path}, and set the environment variable WHYREC_DATA to FOLDER."


def _download(source: _Download, target: Path, wanted: str) -> Path:
    import pooch

    if not target.is_file():
        log.warning(f"{source.terms} Downloading {source.url}")  # Unlike log.info, this shows in Python too.
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with progress(f"Downloading {target.name}"):
            downloader = pooch.HTTPDownloader(timeout=60, chunk_size=65_536)
            pooch.retrieve(source.url, source.checksum, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        fault = "its checksum is not the published one" if not isinstance(error, OSError) else _cause(error)
        unpack = " and unpack it" if target.suffix == ".zip" else ""
        raise InputError(
            f"Couldn't download {source.url}: {fault}. Try again, or fetch it yourself{unpack} "
            f"for {Path(wanted).name}. {_put(wanted)}"
        ) from error
    finally:
        logger.disabled = was_disabled
    return target


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return (
        f"{error.filename}: {error.strerror}" if error.filename else error.strerror or "the connection failed"
    )


def _unpack(archive: Path, member: str, target: Path) -> None:
    with zipfile.ZipFile(archive) as members:
        if member not in members.namelist():
            raise InputError(f"{archive} holds no {member}. {_put(member)}")
        target.parent.mkdir(parents=True, exist_ok=True)
        with members.open(member) as packed, replacing(target) as file:
            shutil.copyfileobj(packed, file)


def _make_ml_100k_links(target: Path) -> None:
    links = pd.read_csv(locate("ml-100k-dbpedia/map.csv"), dtype=str, header=0, names=["item", "iri"])
    write_table(links.dropna(), target)


def _make_ml_100k_graph(target: Path) -> None:
    wide = pd.read_csv(locate("ml-100k-dbpedia/enriched.csv"), dtype=str)
    wide = wide.rename(columns=lambda name: name.partition("::")[0]).drop(columns="abstract")
    facts = wide.rename(columns={"item_id": "item"}).melt("item", var_name="predicate", value_name="object")
    facts = facts.dropna().assign(object=lambda facts: facts["object"].str.split("::")).explode("object")
    facts["predicate"] = ("http://dbpedia.org/ontology/" + facts["predicate"]).replace(
        "http://dbpedia.org/ontology/subject", "http://purl.org/dc/terms/subject"
    )
    write_ntriples(facts, read_links(locate("ml-100k-dbpedia/links.tsv")), target)


def _make_yahoo_split(name: str, target: Path) -> None:
    path = locate(f"yahoo-movies/{name}")
    write_table(pd.read_csv(path, sep="\t", dtype=str, names=["user", "item", "rating"]), target)


def _make_yahoo_features(target: Path) -> None:
    lines = map(str.split, locate("yahoo-movies/MAPS/map.tsv").read_text(encoding="utf-8").splitlines())
    numbers = {item: own for item, *own in lines}  # Of an item's repeated lines, the last counts.
    rated = set(_yahoo_ratings()["item"])
    rows = [
        (item, "feature", n) for item, own in numbers.items() if item in rated for n in dict.fromkeys(own)
    ]
    write_table(pd.DataFrame(rows, columns=["item", "predicate", "object"]), target)


_RECIPES: dict[str, Callable[[Path], None]] = {
    "ml-100k-dbpedia/links.tsv": _make_ml_100k_links,
    "ml-100k-dbpedia/graph.nt.gz": _make_ml_100k_graph,
    "benchmarks/yahoo-paper/train.tsv.gz": partial(_make_yahoo_split, "trainingset.tsv"),
    "benchmarks/yahoo-paper/test.tsv.gz": partial(_make_yahoo_split, "testset.tsv"),
    "benchmarks/yahoo-paper/features.tsv.gz": _make_yahoo_features,
}


def _ml_100k() -> Dataset:
    return Dataset(
        read_ratings(locate("ml-100k/u.data")),
        read_facts(locate("ml-100k-dbpedia/graph.nt.gz"), links=locate("ml-100k-dbpedia/links.tsv")),
        read_titles(locate("ml-100k/u.item"), encoding="latin-1"),
    )


def _with_catalog(ratings: str, catalog: str, encoding: str) -> Dataset:
    path = locate(catalog)
    return Dataset(
        read_ratings(locate(ratings)),
        read_facts(path, encoding=encoding, text=[]),
        read_titles(path, encoding=encoding),
    )


def _yahoo_ratings() -> pd.DataFrame:
    pieces = [read_ratings(locate(f"yahoo-movies/{name}")) for name in ("trainingset.tsv", "testset.tsv")]
    return pd.concat(pieces, ignore_index=True)


def _yahoo_movies() -> Dataset:
    links = read_links(locate("yahoo-movies/mappingLinkedData.tsv"))
    names = (unquote(iri.partition("/resource/")[2]).replace("_", " ") for iri in links["iri"])
    facts = read_facts(locate("benchmarks/yahoo-paper/features.tsv.gz"))
    return Dataset(_yahoo_ratings(), facts, dict(zip(links["item"], names, strict=True)))


_DATASETS: dict[str, tuple[Callable[[], Dataset], str]] = {
    "sample": (load_sample, _SAMPLE_TERMS),
    "ml-100k": (_ml_100k, f"{_MOVIELENS_TERMS} {_DBPEDIA_TERMS}"),
    "ml-1m": (partial(_with_catalog, "ml-1m/ratings.dat", "ml-1m/movies.dat", "latin-1"), _MOVIELENS_TERMS),
    "ml-latest-small": (
        partial(_with_catalog, "ml-latest-small/ratings.csv", "ml-latest-small/movies.csv", "utf-8"),
        _MOVIELENS_TERMS,
    ),
    "yahoo-movies": (_yahoo_movies, _YAHOO_TERMS),
}
NAMES = tuple(_DATASETS)
