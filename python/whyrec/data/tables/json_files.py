"""JSON and JSON Lines, as a row for each record."""

import json
import re
from dataclasses import replace
from itertools import accumulate, chain, islice
from typing import Any, TextIO

import pandas as pd

from whyrec.data.tables.columns import is_known
from whyrec.data.tables.delimited import MAX_COLUMNS, MAX_LINE
from whyrec.data.tables.table import Table, as_table
from whyrec.errors import InputError

MAX_NESTING = 20  # Lists and objects may nest this deep.


def read(file: TextIO, name: str) -> Table:
    """Read an object on each line, or one array of objects, which may lie under keys such as 'data'."""
    unit, records = _numbered_records(file, name)
    if not any(records.values()):
        raise InputError(f"{name} is empty. Give a file with rows.")
    if at := next((at for at, record in records.items() if not isinstance(record, dict)), 0):
        raise InputError(
            f"{name}, {unit} {at}: not a JSON object. Give an array of objects, or one on each line."
        )
    if len(keys := {key for record in records.values() for key in record}) > MAX_COLUMNS:
        raise InputError(
            f"{name} has {len(keys):,} keys, and the limit is {MAX_COLUMNS:,}. Give an object for each row."
        )
    # They stay objects, so that a long id doesn't become a float beside a missing one.
    frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return replace(as_table(frame, name), unit=unit, from_file=True)


def _numbered_records(file: TextIO, name: str) -> tuple[str, dict[int, Any]]:
    """Return the records by their numbers, and whether those count lines or records."""
    lines = (each for each in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1) if each[1].strip())
    head = list(islice(lines, 2))
    texts = [text for _, text in head]
    if len(texts) == 2 and _are_json_lines(*texts):
        return "line", {at: loaded(text, name, at) for at, text in chain(head, lines) if text != "{}\n"}
    first_line = head[0][0] if head else 1
    document = loaded("".join(texts) + file.read() or "[]", name, first_line)
    return "record", dict(enumerate(_records(document), 1))


def _are_json_lines(first: str, second: str) -> bool:
    first = first.strip()
    return first.startswith("{") and (first.endswith("}") or second.startswith("{"))


def _records(document: Any) -> list[Any]:
    """Return the records that a document holds, without the envelope that a web interface puts around them."""
    if isinstance(document, list):
        return _without_edges(document)
    if not isinstance(document, dict):
        return [document]
    if rows := _rows_under_names(document) or _records_by_id(document):
        return rows
    inner = list(filter(_holds_records, document.values()))
    if len(inner) == 1 and not _is_record(document):
        return _records(inner[0])
    return [document]


def _without_edges(records: list[Any]) -> list[Any]:
    """GraphQL wraps each record as the node of an edge."""
    are_edges = all(isinstance(each, dict) and "node" in each and len(each) <= 2 for each in records)
    return [each["node"] for each in records] if are_edges else records


def _records_by_id(document: dict[str, Any]) -> list[dict[str, Any]]:
    values = list(document.values())
    if len(values) > 2 and all(isinstance(value, dict) for value in values) and _are_alike(values):
        return [{"id": key} | record for key, record in document.items()]
    return []


def _is_record(document: dict[str, Any]) -> bool:
    return any(
        is_known(key) and not isinstance(value, list) for key, value in document.items() if key != "count"
    )


def _holds_records(part: Any) -> bool:
    if isinstance(part, dict):
        return any(map(_holds_records, part.values()))
    return isinstance(part, list) and bool(part) and isinstance(part[0], dict)


def _are_alike(parts: list[dict[str, Any]]) -> bool:
    return len(set.intersection(*map(set, parts[:100]))) >= 2


def _rows_under_names(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Read a list of the columns' names beside a list of rows, as databases answer."""
    names = document.get("columns")
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return []
    tables = (part for part in document.values() if isinstance(part, list) and part is not names)
    fitting = (
        rows for rows in tables if all(isinstance(row, list) and len(row) == len(names) for row in rows)
    )
    return [dict(zip(names, row, strict=True)) for row in max(fitting, key=len, default=[])]


def nesting(text: str) -> int:
    return max(accumulate(1 if mark in "[{(" else -1 for mark in re.findall(r"[][{}()]", text)), default=0)


def loaded(text: str, name: str, line: int) -> Any:
    if (
        text.count("{") + text.count("[") > MAX_NESTING
        and nesting(re.sub(r'"[^"\\]*(?:\\.[^"\\]*)*"?', "", text)) > MAX_NESTING
    ):
        raise InputError(
            f"{name}, line {line}: it is nested more than {MAX_NESTING} deep. Give flat records."
        )
    try:
        loaded = json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(loaded, ensure_ascii=False).encode()  # Half of a surrogate pair is not text.
    except ValueError as error:
        line += min(getattr(error, "lineno", 1) - 1, text.rstrip().count("\n"))
        cause = (
            f"longer than {MAX_LINE:,} characters"
            if len(text) == MAX_LINE + 1
            else getattr(error, "msg", error)
        )
        raise InputError(
            f"{name}, line {line}: not JSON ({cause}). Give an array of objects, or one on each line."
        ) from error
    return loaded
