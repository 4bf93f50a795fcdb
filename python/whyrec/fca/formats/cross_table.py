"""Cross tables in delimited text: a row for each object and a column for each attribute."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.data.tables.table import listed, shown
from whyrec.errors import InputError, counted, log, spelled, warn
from whyrec.fca.context import Context
from whyrec.fca.matrices import BLANKS, CROSSES, from_lists
from whyrec.fca.names import told_apart

Line = tuple[int, list[str]]  # A line has its number and its cells.

_NAME_COLUMNS = frozenset({"", "object", "objects", "name", "id"})


def is_mark(cell: str) -> bool:
    return cell.casefold() in CROSSES or cell.casefold() in BLANKS


def without_title(lines: list[Line]) -> list[Line]:
    """Lines that hold only a first cell, above a header, are a title."""
    starts = (at for at, (_, cells) in enumerate(lines) if any(cells[1:]) and not cells[0].startswith("# "))
    return lines[next(starts, 0) :]


def has_name_column(header: list[str]) -> bool:
    return header[0].casefold() in _NAME_COLUMNS


def parse(lines: list[Line], name: str) -> Context:
    """The header and the column of names may each be missing. What has no names is numbered from 1."""
    table = without_title(lines)
    if not table:
        raise InputError(f"{name} is empty. Give a file with rows.")
    (top, header), body = table[0], table[1:]
    lacks_header = _is_data(header, body)
    _tell_of_title(lines[: len(lines) - len(table)], name, may_be_objects=lacks_header)
    if lacks_header:
        width = max(len(_trimmed(cells)) for _, cells in table)
        named = _start_with_names(table)
        header, body = [""] * named + [str(number) for number in range(1, width + 1 - named)], table
        log.info(f"{name}: line {top} is no header, so the attributes are numbered.")
    elif _lacks_corner(header, body):
        header, named = ["", *header], True
    else:
        header, body = _names_first(header, body)
        named = has_name_column(header) or _start_with_names(body)
    header = _trimmed(header) or [""]
    attributes = header[named:]
    if "" in attributes:
        raise InputError(
            f"{name}, line {top}: column {attributes.index('') + 1 + named} has no name. Give it one."
        )
    rows = [_row(cells, header, named, f"{name}, line {number}") for number, cells in body]
    objects = [(line, cells[0] if named else str(at)) for at, (line, cells) in enumerate(body, 1)]
    return Context(
        from_lists(rows, len(attributes)),
        told_apart(objects, "object", name),
        told_apart([(top, text) for text in attributes], "attribute", name),
    )


def _tell_of_title(lines: list[Line], name: str, may_be_objects: bool) -> None:
    if not lines:
        return
    title = [cells[0] for _, cells in lines]
    said = f"{name}: skipped {counted(len(title), 'line')} above the table as its title: {listed(title)}."
    if may_be_objects:
        warn(f"{said} If they are objects, mark each of their cells, or put a header above them.")
    else:
        log.info(said)


def _start_with_names(lines: list[Line]) -> bool:
    return not all(is_mark(cells[0]) for _, cells in lines)


def _is_data(first: list[str], below: list[Line]) -> bool:
    """Attributes may be called 'x' and 'y', or '0' and '1', but no two have one name."""
    cells = _trimmed(first)
    if has_name_column(first) and len(set(cells[1:])) == len(cells[1:]) and "" not in cells[1:]:
        return False
    if not all(map(is_mark, first[1:])):
        return False
    used = {cell for _, row in below for cell in row[1:]}
    return len(set(cells)) < len(cells) or used.issuperset(cells[1:]) or set(cells[1:]) <= {"0", "1"}


def _lacks_corner(header: list[str], body: list[Line]) -> bool:
    """R writes no cell above the row names."""
    longer = all(len(cells) == len(header) + 1 for _, cells in body)
    return bool(header[0]) and longer and any(cells[-1] for _, cells in body)


def _names_first(header: list[str], body: list[Line]) -> tuple[list[str], list[Line]]:
    """Drop the empty columns, and move the objects' names to the first if they are in another."""
    if not body or any(len(cells) != len(header) for _, cells in body):
        return header, body
    columns = [column for column in zip(header, *(cells for _, cells in body), strict=True) if any(column)]
    texts = [column for column in columns if not any(map(is_mark, column[1:]))]
    if len(texts) == 1 and all(map(is_mark, columns[0][1:])):
        columns.sort(key=lambda column: column is not texts[0])
    first, *rows = map(list, zip(*columns, strict=True))
    return first, [(number, cells) for (number, _), cells in zip(body, rows, strict=True)]


def _trimmed(cells: list[str]) -> list[str]:
    """Drop the empty columns that spreadsheets add."""
    return cells[: max((at for at, cell in enumerate(cells, 1) if cell), default=0)]


def _row(cells: list[str], header: list[str], named: bool, where: str) -> np.ndarray:
    if len(cells) < len(header) or any(cells[len(header) :]):
        raise InputError(
            f"{where}: {counted(len(cells), 'cell')}, where the table has {counted(len(header), 'column')}. "
            "Give one for each, and quote a name that holds the separator."
        )
    if named and not cells[0]:
        raise InputError(f"{where}: the object has no name. Give it one.")
    marks = [cell.casefold() for cell in cells[named : len(header)]]
    if wrong := set(marks) - CROSSES - BLANKS:
        at = min(map(marks.index, wrong)) + named
        raise InputError(
            f"{where}: {shown(cells[at])} under {shown(header[at])}. Mark a cell with X or 1, or leave it "
            f"empty or 0. Scale a table of numbers or words (fca.scale, {spelled(scales='auto')}). For grades give "
            f"{spelled(logic=...)}, and for another kind of file {spelled(format=...)}."
        )
    return np.flatnonzero([mark in CROSSES for mark in marks])


def frames(context: Context) -> Iterator[pd.DataFrame]:
    step = max(1, 2**22 // max(context.shape[1], 1))
    for first in range(0, max(context.shape[0], 1), step):
        names = np.array([str(name) for name in context.objects[first : first + step]], dtype=object)
        marks = np.where(context.relation.incidence.matrix[first : first + step].toarray(), "X", "")
        yield pd.DataFrame(np.column_stack([names, marks]), columns=["object", *map(str, context.attributes)])
