"""A sheet of an Excel workbook, as rows of cells."""

import datetime
import operator
import warnings
import zipfile
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from whyrec.data.sources import check_growth, open_binary, seekable
from whyrec.data.tables.columns import is_known
from whyrec.data.tables.delimited import TEXT, Rows
from whyrec.data.tables.table import Form, listed, shown
from whyrec.domain.ids import id_key
from whyrec.errors import InputError, log, require, spelled
from whyrec.files import PathLike


def read(path: PathLike, form: Form) -> tuple[str, list[Rows]]:
    """Return the sheet's title, and its rows if it has any."""
    openpyxl = require("openpyxl", "excel")
    with open_binary(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It would warn about styles and extensions.
        try:
            parts = zipfile.ZipFile(source := seekable(file)).infolist()
            check_growth(
                path, sum(part.file_size for part in parts), sum(part.compress_size for part in parts)
            )
            book = openpyxl.load_workbook(source, read_only=True, data_only=True)
            sheets = {each.title: each for each in book}
            title = _chosen(sheets, form, str(path))
            cells = _cells(sheets[title], None)
        except InputError:
            raise
        except Exception as error:  # The package openpyxl lets out whatever its zip and XML parsers raise.
            raise InputError(
                f"{path} is not a whole Excel file ({error}). Save it again as .xlsx."
            ) from error
    if len(sheets) > 1:
        log.info(
            f"{path}: read the sheet {shown(title)}, of {listed(list(sheets))}. "
            f"{spelled(sheet=...)} picks another, or {spelled(catalog_sheet=...)} for a catalog."
        )
    if not cells:
        return title, []
    used = {column for row in cells.values() for column in row}
    columns = range(min(used), max(used) + 1) if max(used) < 1000 else sorted(used)
    table = {
        str(at): pa.array([row.get(column, "") for row in cells.values()], TEXT)
        for at, column in enumerate(columns)
    }
    return title, [Rows(pa.table(table), np.fromiter(cells, np.int64), {})]


def _chosen(sheets: dict[str, Any], form: Form, name: str) -> str:
    """Return the sheet that was asked for, or else the first visible one with a usual header, or else with a table."""

    def promise(title: str) -> tuple[bool, ...]:
        rows = [row.values() for row in _cells(sheets[title], 30).values()]
        headed = any(sum(is_known(cell) or cell in form.expected for cell in row) >= 2 for row in rows)
        visible = sheets[title].sheet_state == "visible"
        return visible, headed, sum(len(row) >= 2 for row in rows) >= 2, bool(rows)

    if form.sheet is None:
        return max(sheets, key=promise)
    asked = str(form.sheet).casefold()
    named = [title for title in sheets if title.casefold() == asked]
    named += [title for number, title in enumerate(sheets, 1) if str(number) == asked]
    if not named:
        raise InputError(f"{name} has no sheet {shown(form.sheet)}. Give one of {listed(list(sheets))}.")
    return named[0]


def _cells(sheet: Any, rows: int | None) -> dict[int, dict[int, str]]:
    """Return the text of the filled cells, by row and column."""
    from openpyxl.cell.read_only import EMPTY_CELL

    # One formatted cell far to the right pads a row with thousands.
    stored = partial(operator.is_not, EMPTY_CELL)
    sheet.reset_dimensions()  # Other programs often state them wrongly.
    texts = (
        {cell.column: _cell(cell) for cell in filter(stored, row) if cell.value is not None}
        for row in sheet.iter_rows(max_row=rows)
    )
    return {number: row for number, row in enumerate(texts, 1) if any(row.values())}


def _cell(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # It is an id that shows as 007.
    return id_key(value).strip()
