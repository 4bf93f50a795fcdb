"""Burmeister's format: 'B', a name, two counts, the objects, the attributes, and rows of 'X' and '.'."""

import re

import numpy as np

from whyrec.data.tables.table import shown
from whyrec.errors import InputError, counted, spelled
from whyrec.fca.context import Context
from whyrec.fca.matrices import from_lists, members
from whyrec.fca.names import told_apart

_COUNT = re.compile(r"[0-9]{1,12}")
_NO_MARK = re.compile(r"[^Xx1.0]")


def parse(text: str, name: str) -> Context:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or lines[0][1].upper() != "B":
        raise InputError(
            f"{name}, line {lines[0][0] if lines else 1}: a Burmeister file starts with 'B'. "
            f"Add that line, or name another format with {spelled(format=...)}."
        )
    end = lines[-1][0]
    body = lines[2:] if _has_title([line for _, line in lines[1:]]) else lines[1:]
    for at, kind in enumerate(("objects", "attributes")):
        number, line = body[at] if at < len(body) else (end + 1, "")
        if not _COUNT.fullmatch(line):
            raise InputError(f"{name}, line {number}: found {shown(line)}. Give the number of {kind} there.")
    height, width = int(body[0][1]), int(body[1][1])
    sizes = f"{counted(height, 'object')} and {counted(width, 'attribute')}"
    needed = _lines_for(height, width)
    if len(body) < needed:
        raise InputError(
            f"{name}, line {end}: the file ends {counted(needed - len(body), 'line')} too soon for {sizes}. "
            f"Add the missing names or rows, or correct the counts on line {body[0][0]}."
        )
    objects, attributes = body[2 : 2 + height], body[2 + height : 2 + height + width]
    rows = [_row(line, width, f"{name}, line {number}") for number, line in body[2 + height + width : needed]]
    if len(body) > needed:
        raise InputError(
            f"{name}, line {body[needed][0]}: there is more after the last row of {sizes}. "
            f"Remove it, or correct the counts on line {body[0][0]}."
        )
    matrix = from_lists(rows if width else [np.empty(0, dtype=int)] * height, width)
    return Context(matrix, told_apart(objects, "object", name), told_apart(attributes, "attribute", name))


def _lines_for(height: int, width: int) -> int:
    """Count the lines that such a context needs, from the first count on and without blank ones."""
    return 2 + height + width + (height if width else 0)


def _has_title(lines: list[str]) -> bool:
    """The context's name is optional, and may itself be a number."""

    def fits(body: list[str]) -> bool:
        counts = [int(line) for line in body[:2] if _COUNT.fullmatch(line)]
        return len(counts) == 2 and _lines_for(*counts) == len(body)

    return bool(lines) and not fits(lines) and (fits(lines[1:]) or not _COUNT.fullmatch(lines[0]))


def _row(line: str, width: int, where: str) -> np.ndarray:
    marks = "".join(line.split())
    if wrong := _NO_MARK.search(marks):
        raise InputError(
            f"{where}: {shown(wrong[0])} in the row {shown(line)}. Mark cells with 'X' or '.', "
            "and check the two counts at the top."
        )
    if len(marks) != width:
        raise InputError(
            f"{where}: {counted(len(marks), 'mark')} for {counted(width, 'attribute')}. Give one for each."
        )
    return np.flatnonzero(np.isin(np.frombuffer(marks.encode(), dtype=np.uint8), list(b"Xx1")))


def header(context: Context) -> bytes:
    names = [str(name) for name in (*context.objects, *context.attributes)]
    for name in names:
        if not name or name != name.strip() or "\n" in name or "\r" in name:
            raise InputError(
                f"A Burmeister file can't hold the name {shown(name)}. "
                "Give names of one line, with no space at either end."
            )
    return "\n".join(["B", "", *map(str, context.shape), "", *names, ""]).encode()


def row(context: Context, number: int) -> bytes:
    marks = np.full(context.shape[1], ord("."), dtype=np.uint8)
    marks[members(context.relation.incidence.matrix, number)] = ord("X")
    return marks.tobytes() + b"\n"
