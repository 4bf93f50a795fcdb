"""Dates and times, as Unix seconds. Arrow and pandas parse them; this says which reading is meant."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from whyrec.data.tables.runs import runs_of
from whyrec.data.tables.table import Table, shown
from whyrec.data.tables.values import plain_numbers, refuse_gaps, spelled_numbers, texts
from whyrec.errors import counted, spelled, warn

SERIAL_1970 = 25_569
CLOCK = r"(?i)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?[A-Z]{3,4}| ?[-+]\d\d:?\d\d|Z)?"

_DAY_AND_MONTH = r"^(\d{1,2})[-/. ] ?(\d{1,2})[-/. ] ?(\d{4}|\d{2})(?!\d),?(.*)$"
_YEAR_FIRST = r"^\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)|^\d{8}T\d{4}"
_MONTH = r"(?i:(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}(?![a-z]))"
_WITH_MONTH_NAME = rf"^(?=.*{_MONTH})(?:(?=.*\d{{4}})|\d{{1,2}}[- /]\w+[- /]\d\d|\w{{3}}-\d\d-\d\d)"
_IN_CHARACTERS = r"^(\d{4}) ?[\u5e74\ub144.] ?(\d{1,2}) ?[\u6708\uc6d4.] ?(\d{1,2}) ?[\u65e5\uc77c.]"
# These begin the months' names in German, French, Spanish, Italian, Portuguese, Dutch and the Nordic languages.
_MONTH_STEMS = (
    *("jan|jän|ene|gen", "f[eé][bv]", "m[aä]r|maa|mrt", "a[pvb]r", "ma[iyjg]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|ao[uû]", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)
_DAY_THEN_NAME = re.compile(
    rf"(?i)^(\d{{1,2}})\.?(?: de)?[- /](?:{'|'.join(f'({stem})' for stem in _MONTH_STEMS)})[^\W\d]*\.?"
    r"(?: de)?[- /](\d{4})(?:,| (?:um|à|às|a las|alle|om|kl\.?)(?= ))?"
)
_DATE = re.compile(f"{_YEAR_FIRST}|{_DAY_AND_MONTH}|{_WITH_MONTH_NAME}|{_IN_CHARACTERS}")
# The format "mixed" reads these too, but slowly.
_TWELVE_HOURS = ("%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p")
_DIGITS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # The number of digits tells the format.
_LATEST = 1e11  # This is the year 5138 in Unix seconds. A larger number counts milliseconds or less.
_EARLIEST = 6e8  # This is 1989 in Unix seconds.
_TICKS_1970 = 621_355_968e9  # .NET counts tenths of a microsecond from the year 1.

# These are the hours from UTC of the names that mean the same everywhere. CST and IST don't.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
_ZONE_NAME = r"(?<=[\dMm]) (?!UTC|GMT)([A-Z]{2,3}T|[A-Z][a-z]+/[\w/]+)(?=$| \d{4}$)"
# What follows an offset says no more. And dateutil would reverse the sign in 'GMT-0800', as POSIX does.
_BESIDE_OFFSET = r"(?:GMT|UTC)(?=[-+]\d)| \([^()]*\)$|\[[\w/+-]+\]$|(?<=[-+]\d{4}) [-+\w]{3,5}(?: m=.*)?$"

# The values are the places of year, month and day.
_ORDERS = {True: (2, 1, 0), False: (2, 0, 1), None: (0, 1, 2)}


def are_dates(cells: pd.Series) -> np.ndarray:
    """Tell which of these texts have the shape of a date."""
    found = (len(cell) < 90 and (_DATE.match(cell) or _DAY_THEN_NAME.match(cell)) for cell in cells)
    return np.fromiter(map(bool, found), bool, len(cells))


def are_serial_days(numbers: np.ndarray) -> bool:
    """Tell whether these could be dates from 1908 to 2099, in the days by which spreadsheets count."""
    return len(numbers) > 0 and bool(numbers.min() >= 3_000 and numbers.max() <= 73_050)


def are_serial_times(numbers: np.ndarray, maybe_whole: bool = False) -> bool:
    """Tell whether these are such days from 2000 to 2049, with the time of day as their fraction."""
    is_recent = len(numbers) > 0 and numbers.min() >= 36_526 and numbers.max() < 54_789
    return bool(is_recent and (maybe_whole or (numbers.round(2) != numbers).mean() > 0.5))


def are_recent(numbers: np.ndarray) -> bool:
    """Tell whether these could be times from 1995 to 2040, in one of the ways that numbers spell them."""
    spans = [(8e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
    spans += [(19950101 * unit, 20401231 * unit) for unit in (1, 1e4, 1e6)] + [(6.29e17, 6.44e17)]
    return len(numbers) > 0 and any(
        ((low <= numbers) & (numbers <= high)).mean() > 0.9 for low, high in spans
    )


def _seconds(times: pd.Series) -> np.ndarray:
    """Times without a zone count as UTC."""
    naive = pd.to_datetime(times, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return (naive - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _offset(zone: re.Match[str]) -> str:
    return f" {_ZONES[zone[1]]:+03d}00" if zone[1] in _ZONES else ""


def parsed(cells: pd.Series, *formats: str) -> np.ndarray:
    """Return Unix seconds by the first format that fits each cell, or NaN."""
    cells = cells.str.replace(_BESIDE_OFFSET, "", regex=True).str.replace(_ZONE_NAME, _offset, regex=True)
    seconds = np.full(len(cells), np.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It would warn of what it then gives as missing.
        for form in formats:
            if not (left := np.isnan(seconds) & (cells != "").to_numpy(bool)).any():
                break
            for tried in _quicker(cells[left].iloc[0]) if form == "mixed" else [form]:
                left &= np.isnan(seconds)
                seconds[left] = _seconds(pd.to_datetime(cells[left], format=tried, utc=True, errors="coerce"))
    return seconds


def _quicker(cell: str) -> list[str]:
    """The format of one cell is tried on all, before each is parsed on its own."""
    guessed = guess_datetime_format(cell) if re.search(_MONTH, cell) else None
    # It may take 'am' for mere text, and 12:35am would then be noon.
    lacks_the_half = re.search(r"(?i)\d ?[ap]\.?m\b", cell) and "%I" not in (guessed or "")
    return [guessed, "mixed"] if guessed and not lacks_the_half else ["mixed"]


def _in_order(parts: pd.DataFrame, year: int, month: int, day: int) -> np.ndarray:
    years = parts[year].map(lambda text: text if len(text) == 4 else ("19" if text >= "69" else "20") + text)
    fits = parts[month].map(int).between(1, 12) & parts[day].map(int).between(1, 31) & (years.str.len() == 4)
    iso = years + "-" + parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2) + parts[3]
    return parsed(iso.where(fits, ""), "ISO8601", *_TWELVE_HOURS, "mixed")


def _translated(dates: pd.Series) -> pd.Series:
    """Spell the dates of other languages by their numbers, as pandas knows only English. Others become empty."""

    def numbered(date: re.Match[str]) -> str:
        day, *months, year = date.groups()
        return f"{year}-{[bool(each) for each in months].index(True) + 1}-{day}"

    spelled = dates.str.replace(_DAY_THEN_NAME, numbered, regex=True)
    spelled = spelled.str.replace(re.compile(_IN_CHARACTERS), r"\1-\2-\3", regex=True)
    return spelled.where(spelled != dates, "").str.replace(r" (?:Uhr|hs?\.?)$", "", regex=True)


def day_seconds(dates: pd.Series, day_first: bool | None) -> np.ndarray:
    """With None for `day_first`, 24/01/31 starts with its year."""
    parts = dates.str.extract(_DAY_AND_MONTH).dropna()
    short = dates.index.isin(parts.index)
    seconds = parsed(dates.mask(short | ~are_dates(dates), ""), "ISO8601", "mixed")
    if len(parts):
        seconds[short] = _in_order(parts, *_ORDERS[day_first])
    if (left := np.isnan(seconds)).any():
        seconds[left] = parsed(_translated(dates[left]), "ISO8601", *_TWELVE_HOURS)
    return seconds


def day_orders(column: pd.Series) -> tuple[list[bool | None], str]:
    """Return the values of `day_first` that fit most dates such as 01/02/2024; and a date that they read
    differently.
    """
    if column.dtype.kind != "O" or not texts(column.head(1000))[1].str.match(_DAY_AND_MONTH).any():
        return [], ""
    cells = texts(column)[1]
    days = cells.str.extract(_DAY_AND_MONTH).dropna().drop_duplicates([0, 1, 2]).assign(clock="")
    days = days.drop(columns=3).rename(columns={"clock": 3})
    readings = {order: _in_order(days, *places) for order, places in _ORDERS.items()}
    fewest = min(np.isnan(read).sum() for read in readings.values())
    orders = [order for order, read in readings.items() if np.isnan(read).sum() == fewest]
    differ = np.any([readings[order] != readings[orders[0]] for order in orders], axis=0)
    return orders, cells[days.index[differ.argmax()]] if differ.any() and not fewest else ""


def _dates(table: Table, name: str, day_first: bool | None) -> np.ndarray:
    codes, cells = texts(table.frame[name])
    if day_first is None:
        orders, unsure = day_orders(cells)
        if unsure:
            raise table.error(
                int((cells == unsure).to_numpy()[codes].argmax()),
                f"the date {shown(unsure)} fits more than one order of day and month, and no other date "
                f"settles it. Give {spelled(day_first=True)} or {spelled(day_first=False)}.",
            )
        day_first = orders[0] if orders else True
    seconds = day_seconds(cells, day_first)
    zones = cells.head(1000).str.replace(_BESIDE_OFFSET, "", regex=True).str.extract(_ZONE_NAME)[0].dropna()
    if unknown := set(zones) - set(_ZONES):
        warn(f"{table.name}: the times in the zone {min(unknown)} are read as UTC. An offset would be exact.")
    return seconds[codes]


def _numbers(column: pd.Series) -> np.ndarray:
    """Read numbers, also with a decimal comma or as .NET writes milliseconds: /Date(1700000000000)/."""
    if (plain := plain_numbers(column)) is not None:
        return plain
    codes, cells = texts(column)
    return spelled_numbers(cells.str.replace(r"^/Date\((-?\d+).*", r"\1", regex=True), None)[0][codes]


def _iso_seconds(column: pd.Series) -> np.ndarray | None:
    """Parse the dates that programs write, the quick way."""
    if runs := runs_of(column):
        return None if (firsts := _iso_seconds(runs[0])) is None else firsts.repeat(runs[1])
    try:
        cells = pa.array(column)
        if cells[0].as_py().endswith(" UTC"):
            cells = pc.replace_substring(cells, " UTC", "Z")
        zoned = re.search(r":.*[-+Z]", cells[0].as_py())
        return np.asarray(cells.cast(pa.timestamp("us", "UTC" if zoned else None)).cast(pa.int64())) / 1e6
    except (pa.ArrowException, AttributeError, IndexError, OverflowError, TypeError):
        return None


def times(table: Table, name: str, day_first: bool | None, cure: str) -> np.ndarray:
    """Read a column of dates, or of numbers that stand for them, as Unix seconds."""
    column = table.frame[name]
    dated = column.dtype.kind == "M" or are_dates(texts(column.head(100))[1]).any()
    if not dated:
        values = _numbers(column)
    elif column.dtype.kind == "M":
        values = _seconds(column)
    elif (quick := _iso_seconds(column)) is not None:
        values = quick
    else:
        values = _dates(table, name, day_first)
    refuse_gaps(table, name, values, "time", "a date or a number of seconds", cure)
    return values if dated or not len(values) else _counted_times(table, name, values)


def _run_together(column: pd.Series, values: np.ndarray) -> np.ndarray | None:
    """Read dates such as 240131 or 31012024, if only one order fits them all."""
    if not 100_000 <= values.min() <= values.max() < 31_130_000:
        return None
    codes, cells = texts(column)
    forms = ("%y%m%d",) if values.max() < 1_000_000 else ("%d%m%Y", "%m%d%Y")
    readings = (parsed(cells.str.zfill(6 if len(forms) == 1 else 8), form) for form in forms)
    fitting = [days for days in readings if (days > _EARLIEST).all()]
    return fitting[0][codes] if len(fitting) == 1 else None


def _are_a_spreadsheets(name: str, values: np.ndarray) -> bool:
    """The less a name says that it holds dates, the more its numbers must."""
    if re.search("date|datum", name.lower()):
        return are_serial_days(values)
    is_a_moment = bool(re.search(r"(?:[ _](?i:at|on)|[a-z]At)$", name))
    return are_serial_times(values, maybe_whole=is_a_moment)


def _counted_times(table: Table, name: str, values: np.ndarray) -> np.ndarray:
    column, least, most = table.frame[name], values.min(), values.max()
    for digits, form in _DIGITS.items():
        if (
            column.dtype.kind != "f"
            and 1900 <= least / 10 ** (digits - 4) <= most / 10 ** (digits - 4) < 2101
        ):
            codes, cells = texts(column)
            if not np.isnan(days := parsed(cells, form)).any():
                return days[codes]
    if re.search("date|datum", name.lower()) and (dates := _run_together(column, values)) is not None:
        return dates
    if _are_a_spreadsheets(name, values):
        return ((values - SERIAL_1970) * 86_400).round(3)
    if most <= _LATEST:
        return values
    if 6.29e17 <= least <= most <= 6.44e17:
        return (values - _TICKS_1970) / 1e7
    units = 1000.0 ** np.searchsorted(_LATEST * 1000.0 ** np.arange(3), values)
    usual = np.quantile(units, 0.5, method="higher")
    units[(units < usual) & (values / units < _EARLIEST)] = usual  # That is an early time, and no other unit.
    if (strays := units != usual).any():
        warn(
            f"{table.name}, {table.unit} {column.index[strays.argmax()]}: the time {column.iloc[strays.argmax()]} "
            "has another unit than the rest, such as milliseconds among seconds. "
            f"Converted {counted(int(strays.sum()), 'such time')}."
        )
    return values / units
