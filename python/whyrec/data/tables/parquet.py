"""Parquet files and folders of them."""

import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from whyrec.data.sources import open_binary, read_text, seekable
from whyrec.data.tables.table import Table, as_table, shown
from whyrec.data.tables.values import text_of
from whyrec.errors import InputError, warn
from whyrec.files import PathLike


def read(path: PathLike) -> Table:
    try:
        folder = Path(path).expanduser()
        table = as_table(_united(folder) if folder.is_dir() else _part(path), str(path))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not whole Parquet ({error}). Export it again.") from error
    return replace(table, frame=table.frame.set_axis(pd.RangeIndex(1, len(table.frame) + 1)), from_file=True)


def _part(path: PathLike) -> pa.Table:
    with open_binary(path) as file:
        return pq.ParquetFile(seekable(file), coerce_int96_timestamp_unit="us").read()


def files_under(folder: Path) -> list[Path]:
    """Return the files that hold a folder's rows, without writers' markers and unfinished files."""
    if (folder / "_delta_log").is_dir():
        return _delta_files(folder)
    if (folder / ".hoodie").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{folder} is an Iceberg or Hudi table, whose folder keeps deleted rows too. Export it as plain Parquet."
        )
    inner = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in inner if not any(part[0] in "._" for part in path.relative_to(folder).parts)]


def _delta_files(folder: Path) -> list[Path]:
    """Return the files that a Delta table's commits add, and don't remove again."""

    def refusal(why: str) -> InputError:
        return InputError(
            f"{folder} is a Delta table {why}, which whyrec can't follow. Export it as plain Parquet."
        )

    commits = sorted((folder / "_delta_log").glob("[0-9]" * 20 + ".json"))
    if not commits or [int(each.stem) for each in commits] != list(range(len(commits))):
        raise refusal("whose early commits are gone")
    live: dict[str, None] = {}
    for commit in commits:
        actions = [json.loads(line) for line in read_text(commit).splitlines() if line.strip()]
        for action in sorted(actions, key=lambda each: "add" in each):
            mapping = (
                action.get("metaData", {}).get("configuration", {}).get("delta.columnMapping.mode", "none")
            )
            if mapping != "none" or action.get("add", {}).get("deletionVector"):
                raise refusal("with mapped columns or deletion vectors")
            if "remove" in action:
                live.pop(unquote(action["remove"]["path"]), None)
            if "add" in action:
                live[unquote(action["add"]["path"])] = None
    if any(
        ":" in name.split("/")[0] or not (folder / name).resolve().is_relative_to(folder.resolve())
        for name in live
    ):
        raise refusal("with files outside its folder")
    return [folder / name for name in live]


def _united(folder: Path) -> pa.Table:
    """Read a folder with every column that any file has, and those that folders such as `day=1` name."""
    files = [_with_folder_columns(path, folder) for path in files_under(folder)]
    if not files:
        raise InputError(f"{folder} is empty. Give a folder with rows.")
    for name in dict.fromkeys(name for file in files for name in file.column_names):
        if lacking := sum(name not in file.column_names for file in files if len(file)):
            warn(
                f"{folder}: {lacking:,} of its {len(files):,} files lack the column {shown(name)}, which "
                "is empty there."
            )
        if _types_differ(files, name):  # A long id would not survive as a float.
            files = [_as_text(file, name) for file in files]
    return pa.concat_tables(files, promote_options="permissive")


def _with_folder_columns(path: Path, folder: Path) -> pa.Table:
    table = _part(path)
    for key, _, value in (name.partition("=") for name in path.relative_to(folder).parts[:-1]):
        if value and key not in table.column_names:
            cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            table = table.append_column(key, pa.repeat(pa.scalar(cell, pa.string()), len(table)))
    return table


def _types_differ(files: list[pa.Table], name: str) -> bool:
    """Arrow itself unites nested types, and timestamps of different units."""
    types = {file.schema.field(name).type for file in files if name in file.column_names} - {pa.null()}
    return (
        len(types) > 1
        and not all(map(pa.types.is_nested, types))
        and not all(map(pa.types.is_timestamp, types))
    )


def _as_text(part: pa.Table, name: str) -> pa.Table:
    if name not in part.column_names:
        return part
    cells = text_of(as_table(part.select([name]).replace_schema_metadata(), "").frame[name])
    return part.set_column(
        part.column_names.index(name), name, pa.array(cells, pa.string())
    ).replace_schema_metadata()
