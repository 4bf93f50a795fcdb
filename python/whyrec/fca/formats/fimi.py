"""Transactions, as in the FIMI repository: an object's attributes on each line."""

import numpy as np

from whyrec.errors import InputError, counted, log, warn
from whyrec.fca.context import Context
from whyrec.fca.formats.cross_table import Line
from whyrec.fca.formats.detection import is_numeric, transactions_in
from whyrec.fca.matrices import from_cells


def parse(lines: list[Line], name: str) -> Context:
    rows = transactions_in(lines)
    are_numbers = _are_numbers(rows, name)
    if blank := _blank_lines(lines, rows):
        log.info(f"{name}: read {counted(len(blank), 'blank line')} as objects without attributes.")
        rows = sorted(rows + blank)
    items = [cell for _, cells in rows for cell in cells]
    attributes = list(dict.fromkeys(items))
    if are_numbers:
        attributes.sort(key=int)
    places = {item: place for place, item in enumerate(attributes)}
    columns = np.array([places[item] for item in items], dtype=int)
    owners = np.repeat(np.arange(len(rows)), [len(cells) for _, cells in rows])
    matrix = from_cells(owners, columns, (len(rows), len(attributes)))
    if repeats := len(columns) - matrix.nnz:
        warn(f"{name}: merged {counted(repeats, 'item')} that a line repeats.")
    return Context(matrix, [str(number) for number in range(1, len(rows) + 1)], attributes)


def _are_numbers(rows: list[Line], name: str) -> bool:
    """A few lines of text among many of numbers are taken for damage."""
    numeric = [is_numeric(cells) for _, cells in rows]
    if sum(numeric) > 0.7 * len(rows) and not all(numeric):
        raise InputError(
            f"{name}, line {rows[numeric.index(False)][0]}: it holds more than whole numbers, unlike the "
            "other lines. Correct it, or start it with '#' to skip it."
        )
    return all(numeric)


def _blank_lines(lines: list[Line], rows: list[Line]) -> list[Line]:
    """In FIMI a blank line between two transactions is an empty one."""
    if not rows:
        return []
    filled = {number for number, _ in lines}
    return [(number, []) for number in range(rows[0][0], rows[-1][0]) if number not in filled]
