"""Lists for everyone, from Parquet to Parquet."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from whyrec.cluster.partitions import Files, Paths
from whyrec.cluster.workers import Shared, connected, reduced, task
from whyrec.data import write_table
from whyrec.errors import InputError, counted, log, warn
from whyrec.files import PathLike
from whyrec.models import Model, Query
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.method import method_of
from whyrec.models.model import fitted_of
from whyrec.ranking.filters import is_by_person


def recommend(
    model: Model,
    histories: Paths,
    output: PathLike,
    *,
    client: Any = None,
    scheduler: str | None = None,
    n: int = 10,
    explain: bool | str = False,
    **recommend_options: Any,
) -> None:
    """Write what `model.recommend(history=...)` gives for every user of `histories`, on Dask.

    Args:
        model: A fitted model. Only the rows of `histories` count, not what the model knows of a user.
        histories: A folder of Parquet files of ratings, one file, or a list. Every worker must see it there.
        output: A new or empty folder, which gets its Parquet files all at once, when they are complete.
        client, scheduler: A `distributed.Client`, or else the address of a scheduler.
        n, explain, recommend_options: As for `Model.recommend`.
    """
    query, files = Query.of(n=n, explain=explain, **recommend_options), Files.of(histories)
    if query.user is not None or query.history is not None:
        raise InputError("On a cluster, lists are for everyone in the files. Leave out user= and history=.")
    fitted = fitted_of(model)
    if is_by_person(query.allow):
        raise InputError("On a cluster, allow is the same for everyone. Give a list of items.")
    fitted.ranker.rules(query)  # Its errors and warnings come here, and at once.
    if explain:
        query = replace(query, wording=fitted.narrator(query.wording).wording)
    # It gets one thread unless it has a number of its own, as Dask runs a task on each core.
    method = method_of(model, threads=model.threads or 1)
    known = fitted.known if method.needs_histories else None
    job = _Job(replace(fitted, method=method, known=known), query)
    with (
        _new_folder(output) as folder,
        connected(client, scheduler) as workers,
        workers.sharing(job) as shared,
    ):
        tasks = [
            task(partial(_write_lists, shared, folder / f"part-{number:05}.parquet"), table)
            for number, table in enumerate(files.partitions())
        ]
        tally = workers.result(reduced(_Tally.joined, tasks), "Recommending")
        if len(list(folder.glob("part-*"))) != tally.files:
            raise InputError(
                f"Not all that the workers wrote is in {output}. Give a path that all can reach."
            )
    files.count_merged(tally.rows)
    if tally.unknown:
        unknown = counted(len(tally.unknown), "unknown item")
        warn(f"Skipped {unknown} in the histories, such as {min(tally.unknown)!r}.")
    log.info(f"Made lists for {counted(tally.users, 'user')}, in {counted(tally.files, 'file')}.")


class _Job(NamedTuple):
    fitted: Fitted
    query: Query


class _Tally(NamedTuple):
    files: int
    users: int
    rows: int
    unknown: set[str]

    @classmethod
    def joined(cls, *pieces: "_Tally") -> "_Tally":
        files, users, rows, unknown = zip(*pieces, strict=True)
        return cls(sum(files), sum(users), sum(rows), set().union(*unknown))


def _write_lists(job: Shared, path: Path, table: pd.DataFrame) -> _Tally:
    if table.empty:
        return _Tally(0, 0, 0, set())
    fitted, query = job.get()
    write_table((each.frame() for each in fitted.batches(replace(query, history=table))), path)
    items = table["item"].drop_duplicates()
    unknown = items[fitted.catalog.items.numbers(items) < 0]
    return _Tally(1, table["user"].nunique(), len(table), set(unknown))


@contextmanager
def _new_folder(path: PathLike) -> Iterator[Path]:
    """Yield a hidden folder that takes the name `path` once it is complete."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} exists already. Name a new folder for the lists, or remove that first.")
    if not target.parent.is_dir():
        raise InputError(f"Can't write {path}: there is no folder {target.parent}. Create it first.")
    hidden = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    hidden.mkdir()
    try:
        yield hidden
        for left in hidden.glob(".*"):  # A worker that died while writing left these.
            left.unlink(missing_ok=True)
        if target.exists():
            target.rmdir()
        hidden.rename(target)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)
