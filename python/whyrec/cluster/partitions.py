"""Parquet files of ratings, as partitions that each hold all the rows of their users."""

import math
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from whyrec.cluster.workers import task
from whyrec.data import as_events, as_interactions, as_ratings, id_keys, is_events
from whyrec.data.context import split_context
from whyrec.data.returns import superseded
from whyrec.data.tables.columns import RATING, TIME
from whyrec.data.tables.table import Table, as_table, listed
from whyrec.errors import InputError, InputWarning, counted, warn
from whyrec.files import PathLike

Paths = PathLike | Sequence[PathLike]

_ROWS = 2_000_000  # A partition has about this many rows.
_IDS = ("user", "item", "basket")
_LEAST_PARTITIONS = 8
_FAN_OUT = 32  # A partition is split into at most this many pieces at a time.


class RowGroup(NamedTuple):
    path: str
    number: int
    start: int  # This is its first row's place in the file.
    rows: int


@dataclass(frozen=True)
class Files:
    groups: list[RowGroup]
    log: bool  # They hold events, and not ratings.
    context: tuple[str, ...] = ()  # These columns are read apart from the others.

    @classmethod
    def of(cls, histories: Paths, context: Sequence[str] = ()) -> "Files":
        """Read the footers, and the first rows."""
        groups: list[RowGroup] = []
        first = None
        for path in _paths(histories):
            try:
                footer = pq.read_metadata(path)
            except (pa.ArrowException, OSError) as error:
                raise _not_parquet(path, error) from error
            if not footer.num_rows:
                continue
            names = sorted(name for name in footer.schema.names if not name.startswith("__"))
            first = first or (path, names)
            if names != first[1]:
                raise InputError(
                    f"{path} has the columns {listed(names)}, but {first[0]} has {listed(first[1])}. "
                    "Give files with the same columns."
                )
            start = 0
            for number in range(footer.num_row_groups):
                if rows := footer.row_group(number).num_rows:
                    groups.append(RowGroup(str(path), number, start, rows))
                start += rows
        if first is None:
            raise InputError(f"There are no ratings in {histories}. Give Parquet files of users and items.")
        _check_folder_names(*first)
        with pq.ParquetFile(groups[0].path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)
            head = next(file.iter_batches(100_000)).to_pandas(integer_object_nulls=True)
            columns = as_table(head, groups[0].path).pick_context(context)
            return cls(groups, _is_log(head.drop(columns=list(columns))), columns)

    @property
    def rows(self) -> int:
        return sum(group.rows for group in self.groups)

    def partitions(self) -> list[Any]:
        """Return tasks that give tidy tables, with ids as text. A hash of the user's id picks a row's partition.

        Each round sorts by one digit of that number, which takes far fewer tasks than sending a piece from
        every partition to every other. Rows keep their order, so that the last of a repeated pair counts.
        """
        total = self.rows
        wanted = max(_LEAST_PARTITIONS, math.ceil(total / _ROWS))
        rounds = math.ceil(math.log(wanted, _FAN_OUT))
        base = math.ceil(wanted ** (1 / rounds))
        shares: list[list[RowGroup]] = [[] for _ in range(base**rounds)]
        before = 0
        for group in self.groups:
            shares[before * len(shares) // total].append(group)
            before += group.rows
        tables = [task(_read, replace(self, groups=share)) for share in shares]
        for place in (base**digit for digit in range(rounds)):
            pieces = [list(task(_split, table, place, base, nout=base)) for table in tables]
            digits = [at // place % base for at in range(len(tables))]
            tables = [
                task(stacked, *(pieces[at + (other - own) * place][own] for other in range(base)))
                for at, own in enumerate(digits)
            ]
        return [task(_merged, table, self.log) for table in tables]

    def context_rows(self, last_hash: np.uint64) -> list[Any]:
        """Return tasks that give the context of the users whose hashes go up to this one."""
        return [task(_read_context, group, self.context, last_hash) for group in self.groups]

    def count_merged(self, rows_left: int) -> None:
        if not self.log and (merged := self.rows - rows_left):
            warn(f"Merged {counted(merged, 'repeated pair')} of user and item. The latest of each counts.")


def _is_log(head: pd.DataFrame) -> bool:
    try:
        return is_events(as_interactions(head))
    except InputError:  # The worker that reads these rows names their file and line.
        return "basket" in head or "event" in head


def _paths(histories: Paths) -> Iterator[Path]:
    given = histories if isinstance(histories, list | tuple) else [histories]
    for each in given:
        if not isinstance(each, str | os.PathLike):
            raise InputError(
                f"On a cluster, histories are Parquet files or folders of them, not {type(each).__name__}."
            )
        if not (path := Path(each).absolute()).exists():
            raise InputError(
                f"There is no file or folder {each}. Give a path that every worker can read too."
            )
        yield from _files_under(path)


def _files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for inner in sorted(path.iterdir()):
        if not inner.name.startswith((".", "_")):  # Writers leave checksums, markers and unfinished files.
            yield from _files_under(inner)


def _check_folder_names(path: Path, columns: list[str]) -> None:
    keys = [part.partition("=")[0] for part in path.parent.parts if "=" in part]
    for role in (RATING, TIME):
        if (found := role.matches(keys)) and not role.matches(columns):
            warn(f"Left out {found[0]!r}, which is only in the names of folders. Keep it as a column too.")


def _not_parquet(path: PathLike, error: Exception) -> InputError:
    return InputError(f"{path} is not a whole Parquet file ({error}). A cluster reads only Parquet.")


def user_hashes(table: pd.DataFrame) -> np.ndarray:
    """Hash each row's user. Unlike Python's own hash, this one is the same in every process."""
    codes, users = pd.factorize(table["user"].fillna(table["basket"]) if "basket" in table else table["user"])
    return pd.util.hash_array(users.to_numpy(object), categorize=False)[codes]


def _read(files: Files) -> pd.DataFrame:
    return stacked(
        *(_read_file(path, list(own), files) for path, own in groupby(files.groups, lambda g: g.path))
    )


def _table_of(path: str, groups: list[RowGroup]) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            rows = file.read_row_groups([group.number for group in groups])
    except FileNotFoundError as error:
        raise InputError(f"A worker has no file {path}. Give a path that every worker can read.") from error
    except (pa.ArrowException, OSError) as error:
        raise _not_parquet(path, error) from error
    table = as_table(rows.to_pandas(integer_object_nulls=True), path)
    table.frame.index = pd.RangeIndex(len(rows)) + groups[0].start + 1
    return table


def _read_context(group: RowGroup, columns: tuple[str, ...], last_hash: np.uint64) -> pd.DataFrame:
    rows = split_context(_table_of(group.path, [group]), list(columns))[1]
    assert rows is not None
    rows = _with_text_ids(rows[rows["user"].notna()])
    return rows[user_hashes(rows) <= last_hash]


def _read_file(path: str, groups: list[RowGroup], files: Files) -> pd.DataFrame:
    table = _table_of(path, groups)
    table = replace(table, frame=table.frame.drop(columns=list(files.context)))
    # A return may be in another file than its purchase.
    return _with_text_ids(
        as_events(table, cancel=False, allow_empty=True) if files.log else as_ratings(table)
    )


def _with_text_ids(tidy: pd.DataFrame) -> pd.DataFrame:
    ids = {
        n: pd.Series(id_keys(tidy[n]), tidy.index, "string[pyarrow]").mask(tidy[n].isna())
        for n in tidy.filter(_IDS)
    }
    return tidy.assign(**ids)


def _split(table: pd.DataFrame, place: int, base: int) -> list[pd.DataFrame]:
    digits = user_hashes(table) // np.uint64(place) % np.uint64(base)
    return [table[digits == digit] for digit in range(base)]


def stacked(*tables: pd.DataFrame) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=["user", "item"])


def _merged(table: pd.DataFrame, log: bool) -> pd.DataFrame:
    if log:
        return as_events(table, cancel=False, allow_empty=True)
    pairs = table.groupby(["user", "item"], sort=False).ngroup().to_numpy()
    times, ratings = (
        table[name].to_numpy(float) if name in table else None for name in ("timestamp", "rating")
    )
    return table.drop(index=superseded(pairs, times, ratings)).reset_index(drop=True)
