"""One column of a catalog to values that items can share: members of lists, and named ranges."""

import ast
import json
import re
import warnings
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.json_files import MAX_NESTING, nesting
from whyrec.data.tables.times import SERIAL_1970, are_dates, are_serial_days, day_seconds, parsed
from whyrec.data.tables.values import amounts, composed, texts
from whyrec.domain.ids import id_key

# These edges don't depend on the data, so that a new item's number gets the same name as an old item's.
_EDGES = tuple(map(Decimal, ("1", "1.5", "2", "3", "4", "5", "6", "7", "8", "9", "10")))
_MISSING = frozenset(
    {
        "",
        "-",
        "\u2013",
        "\\n",
        "n/a",
        "#n/a",
        "nan",
        "null",
        "(no genres listed)",
        "#div/0!",
        "#value!",
        "#ref!",
    }
)
_TRUE, _FALSE = {"1", "1.0", "true", "yes"}, {"0", "0.0", "false", "no"}
LIST_MARKS = ("|", "::", ";", ",")
_MOSTLY = 0.75
_MAX_LIST = 100_000  # A list that is written as code has at most this many characters.
_YEAR = re.compile(r"(?<!\d)(1\d{3}|20\d\d)(?!\d)")


def members(column: pd.Series, spaced: bool, named_as_list: bool) -> tuple[pd.Series, str | None]:
    """Return the text of each value, indexed by its row's position, and the mark that split the cells, if any."""
    cells = column.tolist()
    plain = [cell for cell in cells if isinstance(cell, str) and cell[:1] not in "[{"]
    mark = " " if spaced else list_mark(plain, named_as_list)
    rows, parts = [], []
    for row, cell in enumerate(cells):
        for part in _parts(cell, mark):
            if part.casefold() not in _MISSING:
                rows.append(row)
                parts.append(part)
    return pd.Series(parts, index=np.array(rows, dtype=np.int64), dtype=object), mark


def _parts(cell: Any, mark: str | None) -> list[str]:
    if isinstance(cell, str):
        cell = cell.strip()
        if not cell.startswith(("[", "{")) or (listed := _as_list(cell)) is None:
            parts = re.split(rf"(?<!\\){re.escape(mark)}", cell) if mark else [cell]
            return [part.replace(f"\\{mark or ','}", mark or ",").strip() for part in parts]
        cell = listed
    if isinstance(cell, dict):  # TMDB writes {"id": 16, "name": "Animation"}.
        if "name" in cell:
            return _parts(cell["name"], None)
        return [f"{key}: {part}" for key, value in cell.items() for part in _parts(value, None)]
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [part for inner in cell for part in _parts(inner, None)]
    return [] if pd.isna(cell) else [id_key(cell)]


def _as_list(text: str) -> Any:
    """Read a list or a record, as JSON or as pandas writes it."""
    if not text.endswith(("]", "}")) or len(text) > _MAX_LIST:
        return None
    if nesting(text) > MAX_NESTING:
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # It would warn about backslashes.
                listed = parse(re.sub(r"'\s+'", "', '", text) if "," not in text else text)
            str(listed).encode()
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return listed if isinstance(listed, list | dict | set) else None
    return None


def list_mark(cells: list[str], named_as_list: bool) -> str | None:
    filled = [cell for cell in cells if cell]
    for mark in LIST_MARKS:
        split = [cell for cell in filled if mark in cell]
        if split and (named_as_list or mark in ("|", "::") or _is_list_mark(filled, split, mark)):
            return mark
    return None


def _is_list_mark(cells: list[str], split: list[str], mark: str) -> bool:
    """The members of lists turn up in several places. The parts of 'Scott, Ridley' or '4,5' don't."""
    if len(split) < 0.02 * len(cells) or all(re.fullmatch(r"\D?[-\d.,\s]+\D?", cell) for cell in split):
        return False
    if mark == ";" and not any("&" in cell for cell in split):  # It may be the end of '&amp;'.
        return True
    places = defaultdict(set)
    for cell in set(cells):
        for place, part in enumerate(cell.split(mark)):
            places[part.strip()].add(min(place, 1))
    parts = Counter(part.strip() for cell in split for part in cell.split(mark))
    return sum(count for part, count in parts.items() if len(places[part]) > 1) >= 0.2 * parts.total()


def levels(values: pd.Series) -> pd.Series | None:
    """Give each path of categories those above it too, as 'Home' and 'Home > Decor'. Return None for other columns."""
    if (
        not any(" > " in value and len(value) < 200 for value in values.to_numpy()[:1000])
        or max(map(len, values)) > 500
    ):
        return None
    return values.map(lambda path: list(accumulate(path.split(" > "), "{} > {}".format))).explode()


def caseless(text: str) -> str:
    """Return what the spellings of one value have in common."""
    return composed(text).casefold()


def spelled_alike(values: pd.Series) -> pd.Series:
    """Where values differ only in letter case, use the commonest spelling of each."""
    counts = Counter(values)
    usual: dict[str, str] = {}
    spellings = {
        value: usual.setdefault(caseless(value), composed(value))
        for value in sorted(counts, key=lambda value: (-counts[value], value))
    }
    return values.map(spellings)


def flags(values: pd.Series) -> pd.Series | None:
    """Keep the rows of a yes/no column that say yes, since lacking a thing is no fact to share."""
    lowered = [value.lower() for value in values.to_numpy()]
    if not set(lowered) <= _TRUE | _FALSE:
        return None
    return pd.Series(
        "yes", index=values.index[np.array([value in _TRUE for value in lowered], bool)], dtype=object
    )


def decade(year: int) -> str:
    return f"{year // 10 * 10}s"


def ranges(values: pd.Series, name: str, separator: str | None) -> pd.Series | None:
    """Turn dates and years into decades, and other numbers into ranges. Return None for a column of other things."""
    codes, distinct = pd.factorize(values)
    cells = pd.Series(distinct, dtype=object)
    named = cells.copy()
    if (dates := are_dates(cells))[codes].mean() >= _MOSTLY:
        named[dates] = [_decade_of_date(cell) for cell in cells[dates]]
        return pd.Series(named.to_numpy()[codes], index=values.index, dtype=object)
    numbers = amounts(cells, separator)
    known = np.isfinite(numbers)
    if known[codes].mean() < _MOSTLY or cells.str.match(r"0\d").any():  # It is a code, such as 02134.
        return None
    named[known] = _names_of_numbers(numbers[known], name)
    return pd.Series(named.to_numpy()[codes], index=values.index, dtype=object)


def _names_of_numbers(numbers: np.ndarray, name: str) -> list[str]:
    """Numbers that stand for days or years get their decade, and any others their range."""
    whole = bool((numbers == numbers.round()).all())
    if _are_day_numbers(numbers, name):
        days = (numbers - SERIAL_1970).astype("datetime64[D]")
        return [decade(day.year) for day in days.tolist()]
    if whole and numbers.min() >= 18500101 and numbers.max() <= 21001231 and "date" in name:
        return [decade(int(number) // 10_000) for number in numbers]
    earliest = 0 if re.search("year|date", name) else 1850
    if whole and numbers.min() >= earliest and numbers.max() <= 2100:
        return [decade(int(number)) if number >= 1000 else _range(number, whole) for number in numbers]
    return [_range(number, whole) for number in numbers]


def _are_day_numbers(numbers: np.ndarray, name: str) -> bool:
    """Tell whether these are a spreadsheet's dates. A name that only may be a date's needs days from 1982 to 2036."""
    if re.search("date|released|datum|fecha", name):
        return are_serial_days(numbers)
    named = re.search(
        r"release|publish|launch|created|added|updated|modified|since|premier|aired|listed|from$|day$", name
    )
    return bool(named and len(numbers) and numbers.min() >= 30_000 and numbers.max() <= 50_000)


def exact(values: pd.Series, name: str, separator: str | None) -> np.ndarray:
    """Return the number that each value of a column of ranges stands for, or NaN. A full date is Unix seconds."""
    codes, cells = texts(values)
    numbers = amounts(cells, separator)
    known = numbers[np.isfinite(numbers)]
    if (dates := are_dates(cells)).any():
        # Where either order of day and month fits, the day is not known.
        early, late = (day_seconds(cells[dates], day_first) for day_first in (True, False))
        lead = np.isnan(late).sum() - np.isnan(early).sum()
        numbers[:] = np.nan
        numbers[dates] = early if lead > 0 else late if lead < 0 else np.where(early == late, early, np.nan)
    elif _are_day_numbers(known, name):
        numbers = (numbers - SERIAL_1970) * 86_400
    elif "date" in name and len(known) and known.min() >= 18500101 and known.max() <= 21001231:
        numbers = parsed(cells, "%Y%m%d")
    return np.where(np.isfinite(numbers), numbers, np.nan)[codes]


def readings(values: pd.Series, name: str) -> list[pd.Series]:
    """Return the names that each value could have got, depending on the rest of its column."""
    numbers = pd.Series(amounts(values, None), values.index)
    numbers, true = numbers[np.isfinite(numbers)], values.index[values.str.lower().isin(_TRUE)]
    found = [
        values,
        ranges(values, name, None),
        numbers.map(lambda number: _range(number, number.is_integer())),
        numbers.map(lambda number: _range(number, False)),
        *(pd.Series(word, true) for word in ("yes", "1")),
    ]
    return [each.astype(object) for each in found if each is not None and len(each)]


def _decade_of_date(text: str) -> str:
    """The year needs no order of day and month."""
    if year := _YEAR.search(text):
        return decade(int(year[1]))
    short = re.match(r"\d{1,2}\W+\w+\W+(\d\d)\b", text)
    return decade(int(short[1]) + (1900 if short[1] >= "69" else 2000)) if short else text


def _range(number: float, whole: bool) -> str:
    """'90 to 100' holds 90 but not 100. Small whole numbers stand for themselves."""
    if number == 0 or (whole and abs(number) < 10):
        return str(int(number))
    size = Decimal(repr(abs(float(number))))
    power = size.adjusted()
    step = sum(edge.scaleb(power) <= size for edge in _EDGES)
    low, high = (edge.scaleb(power).normalize() for edge in _EDGES[step - 1 : step + 1])
    form = ",f" if abs(power) < 15 else "g"
    return f"{low:{form}} to {high:{form}}" if number > 0 else f"-{high:{form}} to -{low:{form}}"
