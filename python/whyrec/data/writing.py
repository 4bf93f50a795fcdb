"""Writing tables, whole or not at all."""

import csv
import gzip
import json
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from whyrec.data.tables.delimited import FORMULA
from whyrec.errors import InputError
from whyrec.files import PathLike, check_writable, replacing

_FORMATS = (".csv", ".tsv", ".jsonl", ".parquet", ".csv.gz", ".tsv.gz", ".jsonl.gz")


def check_table_path(path: PathLike) -> str:
    """Refuse a path that `write_table` would refuse, before the work that fills it. Returns the extension."""
    check_writable(path)
    extension = next((each for each in _FORMATS if Path(path).name.lower().endswith(each)), None)
    if extension is None:
        raise InputError(f"Can't tell the format of {path}. End its name with {', '.join(_FORMATS)}.")
    return extension


def write_table(chunks: pd.DataFrame | Iterable[pd.DataFrame], path: PathLike) -> None:
    """Write a table, or a stream of tables with the same columns, in the format that the extension names.

    In CSV and TSV, text that a spreadsheet would take for a formula gets an apostrophe before it.
    """
    extension = check_table_path(path)
    tables = iter([chunks] if isinstance(chunks, pd.DataFrame) else chunks)
    with replacing(path) as raw:
        if extension == ".parquet":
            _parquet(tables, raw)
            return
        zipped = extension.endswith(".gz")
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if zipped else nullcontext(raw) as file:
            for number, table in enumerate(tables):
                file.write(_text(table, extension, header=number == 0).encode())


def _text(table: pd.DataFrame, extension: str, header: bool) -> str:
    if extension.startswith(".jsonl"):
        options = {"double_precision": 15, "date_format": "iso", "force_ascii": False}
        return table.to_json(orient="records", lines=True, **options) if len(table) else ""
    safe = pd.DataFrame({number: _as_text(column) for number, (_, column) in enumerate(table.items())})
    returns = any(
        column.dtype == object and column.astype(str).str.contains("\r").any() for _, column in safe.items()
    )
    return safe.to_csv(
        sep="," if extension.startswith(".csv") else "\t",
        header=header and [_guarded(str(name)) for name in table.columns],
        index=False,
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if returns else csv.QUOTE_MINIMAL,  # Older Pythons leave '\r' bare.
    )


def _guarded(cell: object) -> object:
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufmM":
        return column.reset_index(drop=True)
    return pd.Series(np.fromiter(map(_guarded, column.tolist()), dtype=object), dtype=object)


def _parquet(tables: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    first = pd.DataFrame()
    for first in tables:  # An empty table doesn't show its columns' types.
        if len(first):
            break
    fields = _arrow(first).schema
    schema = pa.schema(
        (field.name, pa.string() if field.type == pa.null() else field.type) for field in fields
    )
    with pq.ParquetWriter(file, schema) as writer:
        for table in chain([first], tables):
            if len(table):
                writer.write_table(_arrow(table).cast(schema))


def _arrow(table: pd.DataFrame) -> pa.Table:
    columns = []
    for _, column in table.items():
        try:
            columns.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # The ids are of several types.
            columns.append(pa.array([None if pd.isna(cell) else str(cell) for cell in column], pa.string()))
    found = dict(zip(map(str, table.columns), columns, strict=True))
    # Reasons that cite nothing don't show what their lists would hold.
    for name, kind in (
        ("reason_items", found.get("item", pa.nulls(0)).type),
        ("reason_facts", pa.list_(pa.string())),
    ):
        if name in found and found[name].type == pa.list_(pa.null()):
            columns[list(found).index(name)] = pa.array([[]] * len(table), pa.list_(kind))
    return pa.table(columns, names=list(map(str, table.columns)))
