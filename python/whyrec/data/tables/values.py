"""Cells and numbers, as people and spreadsheets spell them."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.data.tables.table import Table, shown
from whyrec.domain.ids import id_key
from whyrec.errors import counted, spelled, warn

_NULLS = ("", "NULL", "null", "\\N")  # Databases write a missing value so.
_UNSET = r"(?i)|false|no|n|f|nein|non|falsch|null|\\N|none|nan|n/a|-|\[\]|\{\}|0000-00-00.*"
# Such a number needs no reading of its marks.
_UNMARKED = re.compile(r"(?a)-?\d+(?:\.(?!\d{3}$)\d+)?|[A-Za-z_ ]*")
_STARS = re.compile(r"(?i)(\d+(?:[.,]\d)?) ?(?:(?:/|out of|of) ?(?:5|10)(?: stars)?|stars?)")
_UNIT = r"(?<=\d) ?[^\W\d]{1,6}\.?$"  # as in '3 pcs'
_FULL_WIDTH = {ord(mark) + 0xFEE0: mark for mark in "0123456789.,+-"}  # as East Asian keyboards type them
_COUNTED = ("one", "two", "three", "four", "five")
_GROUP_MARKS = "[ '\u2019\u00a0\u202f]"
_CURRENCY = (
    "[$\u20ac\u00a3\u00a5\u20b9]|USD|EUR|GBP|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|JPY|CNY|INR|BRL|MXN|ZAR"
)
_AMOUNT = rf"^([-(]?)(?:R\$|{_CURRENCY})\s?|\s?(?:{_CURRENCY}|%|kr\.?|z\u0142|K\u010d)(\)?)$"


def texts(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return each row's place among the distinct cells, and those as text, which is empty where they are missing."""
    try:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # The cells are lists or records.
        codes, distinct = np.arange(len(column)), column
    cells = [
        cell.strip() if type(cell) is str else "" if pd.isna(cell) is True else id_key(cell)
        for cell in distinct.tolist()
    ]
    return codes, pd.Series(cells, dtype=object)


def text_of(column: pd.Series) -> np.ndarray:
    codes, cells = texts(column)
    return cells.to_numpy()[codes]


def tally(column: pd.Series) -> dict[str, int]:
    """Count the rows of each value, the commonest first."""
    codes, cells = texts(column)
    counts = pd.Series(np.bincount(codes, minlength=len(cells)), cells).groupby(level=0).sum()
    return counts.sort_values(ascending=False, kind="stable").to_dict()


def are_empty(column: pd.Series) -> np.ndarray:
    if column.dtype == object:
        return (
            np.fromiter((type(cell) is str and not cell for cell in column), bool, len(column))
            | column.isna().to_numpy()
        )
    empty = column.isna()
    return (empty | (column == "") if column.dtype.kind == "O" else empty).to_numpy(bool, copy=True)


def say_no(cells: pd.Series) -> np.ndarray:
    """Tell which of these texts are a word for nothing or for no."""
    return cells.str.fullmatch(_UNSET).to_numpy(bool)


def are_set(column: pd.Series) -> np.ndarray:
    """Mark the cells that hold anything but nothing, a zero or a no."""
    codes, cells = texts(column)
    return ~(say_no(cells) | (amounts(cells, None) == 0))[codes]


def first_filled(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """Take the first of these columns that each row fills."""
    column = frame[names[0]]
    for name in names[1:]:
        cells = np.where(are_empty(column), frame[name].to_numpy(object), column.to_numpy(object))
        column = pd.Series(cells, frame.index, object)
    return column


def check_rounded(table: Table, name: str, ids: pd.Series) -> None:
    cells = texts(ids)[1]
    if len(rounded := cells[cells.str.fullmatch(r"\d(?:[.,]\d+)?E\+\d\d")]):
        warn(
            f"{table.name}: a spreadsheet rounded ids in {shown(name)} to such as {rounded.iloc[0]}, so different ones "
            "may count as one. Their digits are lost: export the data again, with that column as text."
        )


def composed(text: str) -> str:
    """Give text that looks alike one spelling, with composed accents and plain spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def plain_numbers(column: pd.Series) -> np.ndarray | None:
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        return np.asarray(pc.cast(pa.array(column), pa.float64()))
    except (pa.ArrowException, OverflowError):
        return None


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+"


def spelled_numbers(cells: pd.Series, separator: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the number in each cell or NaN, and the cells whose mark may be decimal or group the thousands."""
    if all(map(_UNMARKED.fullmatch, listed := cells.tolist())):
        plain = [float(cell) if cell[-1:].isdigit() else np.nan for cell in listed]
        return np.array(plain, float), np.zeros(len(cells), bool)
    cells = (
        cells.str.translate(_FULL_WIDTH)
        .str.replace("\u2212", "-")
        .str.replace(rf"(?<=\d){_GROUP_MARKS}(?=\d{{3}}\b)", "", regex=True)
    )
    # Accountants write negative numbers so.
    cells = cells.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    unsure = {
        mark: cells.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}").to_numpy(bool) for mark in ".,"
    }

    def reading(point: str, group: str) -> np.ndarray:
        grouped = cells.str.fullmatch(rf"{_grouped(f'[{group}]')}(?:[{point}]\d*)?")
        plain = (
            cells.mask(grouped, cells.str.replace(group, "")).str.replace(group, "?").str.replace(point, ".")
        )
        return plain.where(
            plain.str.fullmatch(r"(?a)[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
        ).to_numpy(float)

    points, commas = reading(".", ","), reading(",", ".")
    lead = np.isnan(commas).sum() - np.isnan(points).sum()
    if lead == 0:
        # A point is decimal unless semicolons show that the file comes from a land of decimal commas.
        return points, unsure[","] | (unsure["."] & (separator == ";"))
    return points if lead > 0 else commas, np.zeros(len(cells), bool)


def amounts(cells: pd.Series, separator: str | None) -> np.ndarray:
    return spelled_numbers(cells.str.replace(_AMOUNT, r"\1\2", regex=True), separator)[0]


def _stars(cell: str) -> str:
    """Return the number in a rating such as '4/5', '4 stars', 'FOUR' or a row of stars."""
    if match := _STARS.fullmatch(cell):
        return match[1]
    if cell.lower() in _COUNTED:
        return str(_COUNTED.index(cell.lower()) + 1)
    return str(cell.count("\u2605")) if re.fullmatch("\u2605+\u2606*", cell) else cell


def are_stars(cells: pd.Series) -> np.ndarray:
    """Tell which of these texts would be read as a rating."""
    return np.isfinite(spelled_numbers(cells.map(_stars).astype(object), None)[0])


def numbers(table: Table, name: str, role: str, cure: str, gaps: bool = False) -> np.ndarray:
    """Return a column as finite float64, or with NaN for its empty cells if it may have `gaps`."""
    column = table.frame[name]
    values = None if table.separator == ";" else plain_numbers(column)
    if values is None:
        codes, cells = texts(column)
        cells = cells.map(_stars).astype(object) if role == "rating" else cells
        cells = cells.str.replace(_UNIT, "", regex=True) if role == "quantity" else cells
        said = cells.str.lower().map({"true": "1", "false": "0", "yes": "1", "no": "0", "": ""})
        distinct, unsure = spelled_numbers(
            said.astype(object) if said.notna().all() else cells, table.separator
        )
        if unsure.any():
            row = int(unsure[codes].argmax())
            raise table.error(
                row,
                f"the mark in the {role} {shown(column.iloc[row])} may be decimal or group the thousands. "
                "Save the numbers without grouping, or with other than three decimals.",
            )
        values = distinct[codes]
    excused = gaps and np.isnan(values).any() and np.isin(text_of(column), _NULLS)
    refuse_gaps(
        table, name, np.where(excused, 0, values) if np.any(excused) else values, role, "a number", cure
    )
    return values


def refuse_gaps(table: Table, name: str, values: np.ndarray, role: str, kind: str, cure: str) -> None:
    if (bad := ~np.isfinite(values)).any():
        row = int(bad.argmax())
        cell = table.frame[name].iloc[row]
        fault = "is empty" if cell is None or str(cell) == "" else f"{shown(cell)} is not {kind}"
        others = f" ({counted(int(bad.sum()), table.unit)} in all)" if bad.sum() > 1 else ""
        skip = f"skip it with {spelled(skip={name: [text_of(table.frame[name].iloc[[row]])[0]]})}"
        removal = skip if table.from_file and bad.mean() < 0.5 else "remove it"
        raise table.error(row, f"the {role} {fault}{others}. Correct the {table.unit}, {removal}, or {cure}.")


def are_row_numbers(column: pd.Series) -> bool:
    """Tell whether it counts upward from near zero, with any gaps that a filter left."""
    numbers = pd.to_numeric(pd.Series(text_of(column.head(1000)), dtype=object), errors="coerce")
    return bool(
        len(numbers) and 0 <= numbers[0] < 20 and (numbers.diff()[1:] > 0).all() and (numbers % 1 == 0).all()
    )
