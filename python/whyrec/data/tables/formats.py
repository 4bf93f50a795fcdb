"""The one reader of table files: delimited text, Parquet, Excel and JSON."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from whyrec.data.sources import is_path, open_text, suffix
from whyrec.data.tables import delimited, json_files, workbooks
from whyrec.data.tables.layout import lay_out
from whyrec.data.tables.table import Form, Table, as_table
from whyrec.errors import InputError
from whyrec.files import PathLike
from whyrec.progress import progress


def read_table(path: PathLike, encoding: str = "utf-8", **options: Any) -> Table:
    """Read a file in the format that its extension names, or else as delimited text. `options` are a `Form`'s."""
    return read_in(path, Form(encoding, **options))


def read_in(path: PathLike, form: Form) -> Table:
    name, extension = str(path), suffix(path)
    if extension in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{name}: {extension} files can't be read. Save it as .xlsx or .csv.")
    with progress(f"Reading {Path(path).name!r}"):
        if extension in (".parquet", ".pq") or any(Path(path).expanduser().glob("**/*.parquet")):
            from whyrec.data.tables import parquet

            return replace(parquet.read(path), form=form)
        if extension in (".xlsx", ".xlsm"):
            sheet, cells = workbooks.read(path, form)
            return lay_out(iter(cells), name, replace(form, sheet=sheet, separator=None))
        if extension in (".jsonl", ".ndjson", ".json"):
            with open_text(path, form.encoding) as file:
                return replace(json_files.read(file, name), form=form)
        with delimited.opened(path, form) as (separator, rows):
            return lay_out(rows, name, replace(form, separator=separator))


def first_line(path: PathLike, form: Form) -> list[str]:
    """Return the cells of a text file's first line, or nothing for another format."""
    if (
        suffix(path) in (".parquet", ".pq", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".json")
        or Path(path).is_dir()
    ):
        return []
    with delimited.opened(path, form) as (_, rows):
        return next((row for block in islice(rows, 1) for row in block.listed(1).values()), [])


def table_from(source: Any, name: str, encoding: str, **options: Any) -> Table:
    """Read a file, or take a table in memory, which messages then call `name`."""
    return read_table(source, encoding, **options) if is_path(source) else as_table(source, name)
