"""Whole answers, kept for each IRI, so that a fetch resumes and no IRI is asked about twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from whyrec.data.rdf.facts import Fact
from whyrec.errors import InputError, spelled
from whyrec.files import PathLike


class Cache:
    """The answers of one endpoint to one question."""

    def __init__(self, folder: PathLike | None, endpoint: str, question: str) -> None:
        if folder is None:
            import pooch

            folder = pooch.os_cache("whyrec") / "sparql"
        name = hashlib.sha256(f"{endpoint} {question}".encode()).hexdigest()[:16]
        self._path = Path(folder).expanduser() / f"{name}.sqlite"

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (iri TEXT PRIMARY KEY, facts TEXT)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Can't use the cache {self._path}: {error}. "
                f"Delete it, or name another folder with {spelled(cache=...)}."
            ) from error

    def get(self, iris: Iterable[str]) -> dict[str, set[Fact]]:
        with self._transaction() as database:
            return {
                iri: {(predicate, value) for predicate, value in json.loads(facts)}
                for iri in iris
                for (facts,) in database.execute("SELECT facts FROM answers WHERE iri = ?", [iri])
            }

    def put(self, answers: Mapping[str, set[Fact]]) -> None:
        with self._transaction() as database:
            rows = ((iri, json.dumps(sorted(facts))) for iri, facts in answers.items())
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)
