"""Rows of cells to a table: what is the title, what the header and what the body."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.data.tables.columns import KEY, USER, folded, is_attribute, is_known
from whyrec.data.tables.delimited import MAX_COLUMNS, TEXT, Rows
from whyrec.data.tables.table import Form, Table, distinct_names
from whyrec.data.tables.vendors import vendors
from whyrec.errors import InputError, counted, log, spelled, warn

_SAMPLE = 500  # The layout is told from this many rows.
_MAX_TITLE = 30  # A title takes at most this many rows.
_VALUE = re.compile(r"[-+]?[\d.,]+|<?\w+://.*")  # A number or an IRI is hardly the name of a column.
_DIGIT = re.compile(r"\d")
TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|gesamt|summe")


def lay_out(blocks: Iterator[Rows], name: str, form: Form) -> Table:
    """`form` has the separator of a text file, and none for a sheet."""
    if (first := next(blocks, None)) is None:
        raise InputError(f"{name} is empty. Give a file with rows.")
    top = _sniffed(first, form)
    if top.titles:
        log.info(f"{name}: skipped {counted(top.titles, 'line')} of title above the table.")
    form = replace(form, header=top.header is not None, layout=top.layout)
    body = chain([first.after(top.last_line)], blocks)
    unit = "line" if form.separator else "row"
    if top.layout in ("lists", "baskets"):
        lists = top.layout == "lists"
        log.info(f"{name}: read each {unit} as {'an id and then a list' if lists else 'a basket'}.")
        return Table(_pairs(body, name, top.layout), name, unit, not lists, form.separator, True, lists, form)
    if top.width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {top.width:,} columns, and the limit is {MAX_COLUMNS:,}. {form.uneven}".strip()
        )
    rows = _gathered(body, top, form)
    if top.heading:
        rows = _under_headings(rows, top.heading, name)
    _report(rows.odd, top.width, f"{name}, {unit}", form)
    rows = _without_total(_without_headers(rows, top.header), f"{name}, {unit}")
    return Table(
        _framed(rows, top.header), name, unit, top.header is not None, form.separator, True, form=form
    )


class _Top(NamedTuple):
    """What the first rows show of the table."""

    titles: int  # This many rows lie above the header.
    last_line: int  # The body starts after this line.
    header: list[str] | None
    layout: str
    width: int
    runs_on: bool  # The last cell may hold the separator, unquoted.
    heading: str | None  # A line of this pattern names the item of the rows below it.


def _sniffed(first: Rows, form: Form) -> _Top:
    lines, sample = map(list, zip(*first.listed(_SAMPLE).items(), strict=True))
    heading = _heading(sample)
    start, header = (0, None) if heading or form.header is False else _find_body(sample, form)
    body = sample[start:]
    layout = form.layout or ("lists" if header is None and not heading and _are_lists(body) else "rows")
    runs_on = header is None and form.separator == "," and _ends_in_text(body)
    width = (
        min(map(len, body))
        if runs_on
        else _width(header, [row for row in body if len(row) > 1 or not heading])
    )
    last_line = lines[start - 1] if start else 0
    return _Top(start - (header is not None), last_line, header, layout, width, runs_on, heading)


def _heading(sample: list[list[str]]) -> str | None:
    if not len(sample[0]) == 1 < _usual_width(sample):
        return None
    return next(
        (each.heading for each in vendors() if each.heading and re.fullmatch(each.heading, sample[0][0])),
        None,
    )


def _width(header: list[str] | None, body: list[list[str]]) -> int:
    usual = _usual_width(body)
    width = len(header) if header else usual
    # The header ends in a separator that the rows lack.
    while header and width > usual and not header[width - 1]:
        width -= 1
    return width


def _gathered(body: Iterable[Rows], top: _Top, form: Form) -> Rows:
    """Return all rows of the table's width, and the others. The first other row ends the reading, if it is a fault."""
    parts: list[Rows] = []
    for rows in body:
        parts.append(_fitted(rows, top.width, top.runs_on))
        if parts[-1].odd and not top.heading and not form.skip_bad_lines:
            break
    odd = {line: row for part in parts for line, row in part.odd.items()}
    return Rows(
        pa.concat_tables(part.table for part in parts), np.concatenate([part.places for part in parts]), odd
    )


def _under_headings(rows: Rows, heading: str, name: str) -> Rows:
    matches = {line: re.fullmatch(heading, "".join(row)) for line, row in rows.odd.items()}
    items = {line: match[1] for line, match in matches.items() if match}
    under = pa.array(items.values(), TEXT).take(np.searchsorted(list(items), rows.places) - 1)
    log.info(
        f"{name}: each line such as '{rows.odd[min(items)][0]}' names the item of the rows below it, as column 2."
    )
    odd = {line: row for line, row in rows.odd.items() if line not in items}
    return Rows(rows.table.add_column(1, "item", under), rows.places, odd)


def _without_headers(rows: Rows, header: list[str] | None) -> Rows:
    """The header comes again where exports were joined."""
    if not header or not pc.any(pc.equal(rows.table[0], header[0])).as_py():
        return rows
    differs = [pc.not_equal(column, cell) for column, cell in zip(rows.table.columns, header, strict=False)]
    kept = np.any(differs, axis=0)
    return Rows(rows.table.filter(kept), rows.places[kept], {})


def _without_total(rows: Rows, where: str) -> Rows:
    last = _filled([column[-1].as_py() for column in rows.table.columns]) if len(rows.table) > 2 else []
    if (
        last
        and TOTAL.fullmatch(last[0])
        and all(TOTAL.fullmatch(cell) or _DIGIT.search(cell) for cell in last)
    ):
        log.info(f"{where} {rows.places[-1]}: skipped the total.")
        return Rows(rows.table[:-1], rows.places[:-1], {})
    return rows


def _framed(rows: Rows, header: list[str] | None) -> pd.DataFrame:
    table, places = rows.table, rows.places
    names = distinct_names((header or [""] * table.num_columns)[: table.num_columns])
    # Spreadsheets add empty columns. Without a header, those inside keep the others' numbers.
    used = [bool(header and header[number]) or _holds_text(table[number]) for number in range(len(names))]
    wanted = np.flatnonzero(used if header else np.maximum.accumulate(used[::-1])[::-1])
    frame = table.rename_columns(names).select(wanted.tolist()).to_pandas()
    counting = len(places) and places[-1] - places[0] + 1 == len(places)  # A range takes no memory.
    return frame.set_axis(pd.RangeIndex(places[0], places[-1] + 1) if counting else pd.Index(places))


def _holds_text(column: pa.ChunkedArray) -> bool:
    return any(pc.max(pc.binary_length(chunk)).as_py() for chunk in column.chunks)


def _fitted(rows: Rows, width: int, runs_on: bool) -> Rows:
    """Return the rows that have this width but for empty cells at their end, and the other rows."""
    names, table, places, odd = list(map(str, range(width))), rows.table, rows.places, rows.odd
    if table.num_columns < width or any(map(_holds_text, table.columns[width:])):
        table, places, odd = pa.table([pa.array([], TEXT)] * width, names), places[:0], rows.listed()
    table = table.select(range(width)).rename_columns(names)
    if runs_on:
        rests = {
            line: re.sub(r"(\d), (\d{3})", r"\1,\2", ", ".join(row[width - 1 :])) for line, row in odd.items()
        }
        odd = {
            line: [*row[: width - 1], rests[line]] if len(row) > width else row for line, row in odd.items()
        }
    if fitting := {line: row for line, row in odd.items() if len(row) >= width and not any(row[width:])}:
        more = pa.table([pa.array([row[at] for row in fitting.values()], TEXT) for at in range(width)], names)
        order = np.argsort(places := np.r_[places, list(fitting)])
        table, places = pa.concat_tables([table, more]).take(order), places[order]
    return Rows(table, places, {line: row for line, row in odd.items() if line not in fitting})


def _report(misfits: dict[int, list[str]], width: int, where: str, form: Form) -> None:
    if not misfits:
        return
    cells = len(misfits[line := min(misfits)])
    fault = f"{where} {line}: {counted(cells, 'cell')}, where the table has {counted(width, 'column')}."
    if not form.skip_bad_lines:
        cure = "Add what is missing" if cells < width else "Quote a cell that holds the separator"
        raise InputError(
            f"{fault} {cure}, or skip such lines with {spelled(skip_bad_lines=True)}. {form.uneven}".strip()
        )
    warn(f"{fault} Skipped {counted(len(misfits), 'such line')}.")


def _ends_in_text(rows: list[list[str]]) -> bool:
    """Tell whether a few numbers and then a title fill each row, so that any further comma is the title's own."""
    last = min(map(len, rows), default=0) - 1
    numbers = all(_DIGIT.match(cell) or cell in ("", "NULL") for row in rows for cell in row[:last])
    titles = [
        row[-1] for row in rows if len(row) == last + 1 and _shape(row[-1]) == "word" and " " in row[-1]
    ]
    return last > 0 and numbers and 2 * len(titles) > len(rows) and all(row[-1] for row in rows)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _find_body(sample: list[list[str]], form: Form) -> tuple[int, list[str] | None]:
    """Return the position of the first row of data, and the header if there is one."""
    asked = set(map(folded, form.expected))
    width = _usual_width(sample[len(sample) // 2 :])
    top = 0
    while top < min(len(sample) - 1, _MAX_TITLE) and _is_title(sample[top], width):
        top += 1
    top += _captions(sample[top:_MAX_TITLE], width)
    if form.layout == "matrix" or _heads_a_matrix(sample[top], width):
        return top + 1, sample[top]
    for number, row in enumerate(sample[top:_MAX_TITLE], top):
        if _has_familiar_names(_filled(row), asked, is_top=number == top):
            return number + 1, row
        if number == top + 1 and _lies_under_groups(row, sample[top], width):
            return number + 1, row
        if _is_whole_data(_filled(row), width, is_top=number == top):
            break  # No header comes after a whole row of data.
    if form.header or _heads(sample[top], sample[top + 1 :], asked):
        return top + 1, sample[top]
    return top, None


def _captions(rows: list[list[str]], width: int) -> int:
    """Count the rows such as 'Period, March' that lie above a whole row of words."""
    for number, row in enumerate(rows):
        cells = _filled(row)
        if 3 * len(cells) > width or _shape(cells[0]) != "word":
            is_header = len(set(cells)) == width and all(_shape(cell) == "word" for cell in cells)
            return number if is_header else 0
    return 0


def _lies_under_groups(row: list[str], above: list[str], width: int) -> bool:
    """Tell whether it is a whole row of names, under one whose few words each span several columns."""
    cells, groups = _filled(row), _filled(above)
    are_names = len(set(cells)) == width and all(_shape(cell) == "word" for cell in (*cells, *groups))
    return are_names and len(groups) < width and any(map(is_known, cells)) and not any(map(is_known, groups))


def _heads_a_matrix(row: list[str], width: int) -> bool:
    return len(row) == width > 4 and bool(USER.matches(row[:1])) and all(row)


def _has_familiar_names(cells: list[str], asked: set[str], is_top: bool) -> bool:
    """Two familiar names make a header. Below the top row, one of them must name the items."""
    known = [cell for cell in cells if is_known(cell) or folded(cell) in asked]
    names_items = bool(KEY.matches(known) or asked.intersection(map(folded, known)))
    return len(known) >= 2 and _shape(cells[0]) != "value" and (names_items or is_top)


def _is_whole_data(cells: list[str], width: int, is_top: bool) -> bool:
    shape = _shape(cells[0])
    is_prose = shape != "value" and (cells[0].endswith(":") or any(" " in cell for cell in cells))
    may_be_header = is_top and shape == "word"
    return len(cells) >= width and not is_prose and not may_be_header


def _shape(cell: str) -> str:
    if _VALUE.fullmatch(cell):
        return "value"
    return "code" if _DIGIT.search(cell) else "word"


def _is_title(row: list[str], width: int) -> bool:
    cells = _filled(row)
    if cells[0].startswith(("# ", "sep=")):
        return True
    alone = len(cells) == 1 < width and _shape(cells[0].split()[0]) == "word"
    return alone or (cells[0].startswith("#") and len(row) != width)


def _heads(row: list[str], below: list[list[str]], asked: set[str]) -> bool:
    """Tell whether a row with at most one familiar name is a header all the same."""
    cells = _filled(row)
    if KEY.matches(cells[:1]) or all(cell.startswith("?") for cell in cells):
        return True
    if "value" in map(_shape, cells):
        return False
    unlike, is_like_codes, over_values = False, False, 0
    for number, cell in enumerate(row[:_SAMPLE]):
        column = _filled([other[number] for other in below if number < len(other)])
        shapes = set(map(_shape, column))
        if cell in column:
            return False
        is_like_codes |= shapes == {_shape(cell)} == {"code"}
        over_values += bool(cell) and shapes == {"value"}
        is_over_values = shapes == {"value"} or (number < 2 and _is_word_over_codes(cell, column))
        unlike |= bool(cell) and (is_over_values or _is_familiar(row, number) or folded(cell) in asked)
    # A name such as Z35_ID looks like the codes below it, but no row of data has words over several columns of numbers.
    return unlike and (over_values > 1 or not is_like_codes)


def _is_word_over_codes(cell: str, column: list[str]) -> bool:
    return len(column) >= 3 and _shape(cell) == "word" and "word" not in map(_shape, column)


def _is_familiar(row: list[str], number: int) -> bool:
    """The middle one of three cells could be a predicate in a row of data."""
    return (is_known(row[number]) or is_attribute(row[number])) and (number, len(row)) != (1, 3)


def _are_lists(rows: list[list[str]]) -> bool:
    """Lists have many lengths and no gaps, unlike a table with a few broken rows or with empty cells."""
    lengths = Counter(len(_filled(row)) for row in rows)
    gapless = all(all(row[: len(_filled(row))]) for row in rows)
    owners = {row[0] for row in rows}
    varied = len(lengths) >= 3 and max(lengths.values()) < 0.8 * len(rows)
    return varied and gapless and len(owners) > 0.9 * len(rows) and not any(" " in row[-1] for row in rows)


def _pairs(body: Iterable[Rows], name: str, layout: str) -> pd.DataFrame:
    """Return each member of a line's list, beside the line's first cell or, in a basket, its number."""
    parts, alone = [], 0
    for rows in body:
        listed, first = rows.listed(), int(layout == "lists")
        members = pa.array([_filled(row[first:]) for row in listed.values()], pa.list_(TEXT))
        owners = pa.array([row[0] if first else str(line) for line, row in listed.items()], TEXT)
        within = np.asarray(pc.list_parent_indices(members))
        pairs = pa.table([owners.take(within), members.flatten()], ["column 1", "column 2"]).to_pandas()
        parts.append(pairs.set_axis(np.fromiter(listed, np.int64)[within]))
        alone += len(listed) - len(np.unique(within))
    if alone:
        log.info(f"{name}: {counted(alone, 'id has', 'ids have')} an empty list.")
    pairs = pd.concat(parts)
    return (
        pairs
        if layout == "lists"
        else pairs.set_axis(["user", "item"], axis=1).assign(basket=pairs["column 1"].array)
    )
