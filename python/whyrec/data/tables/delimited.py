"""Delimited text to rows of cells, each with the number of its line. Arrow splits it, block by block."""

import csv
import re
from collections import Counter, deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from whyrec import _core
from whyrec.data.sources import open_text
from whyrec.data.tables.table import Form
from whyrec.errors import InputError, spelled, warn
from whyrec.files import PathLike
from whyrec.resources import thread_count

MAX_LINE = 16_000_000  # It counts characters, also in a row whose quoted cells span lines.
MAX_COLUMNS = 10_000
BLOCK = 2_000_000  # This many characters are read at a time.
TEXT = pa.large_string()  # A pandas frame takes this type without a copy.
# A spreadsheet would run this. Apostrophes before it count, so that reading undoes just what writing adds.
FORMULA = re.compile(r"'*\s*(?:[=@]|[-+](?!(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\Z|\Z))")
SEPARATORS = ("\t", "::", ";", ",", "|")  # Where several fit, the first is the likeliest.

_STAND_IN = "\x01"  # Arrow splits at one byte, so this stands for '::', and for a space that parts no cells.


@dataclass(frozen=True)
class Rows:
    """Trimmed text, without blank rows."""

    table: pa.Table  # These rows have the usual width.
    places: np.ndarray  # These are their lines.
    odd: dict[int, list[str]]  # The other rows are here, by line.

    def listed(self, most: int | None = None) -> dict[int, list[str]]:
        usual = zip(*(column.to_pylist() for column in self.table[:most].columns), strict=True)
        rows = dict(zip(self.places[:most].tolist(), map(list, usual), strict=True)) | self.odd
        return {line: rows[line] for line in sorted(rows)[:most]}

    def after(self, line: int) -> "Rows":
        skipped = np.searchsorted(self.places, line, "right")
        return Rows(
            self.table[skipped:],
            self.places[skipped:],
            {at: row for at, row in self.odd.items() if at > line},
        )


@contextmanager
def opened(path: PathLike, form: Form) -> Iterator[tuple[str, Iterator[Rows]]]:
    """Give the separator and the rows of a text file.

    Where bad lines are skipped, a quote that is never closed is text.
    """
    with open_text(path, form.encoding, newline="") as file:
        runs = _blocks(file, str(path))
        text = next(runs, "")
        separator, width = _separator(text, form.separator)
        strict = separator in ",;" and not form.skip_bad_lines
        dialect = _Dialect(str(path), separator, width if width <= MAX_COLUMNS else 1, strict)
        with closing(dialect.rows(chain([text], runs))) as blocks:
            yield separator, (rows for rows in blocks if len(rows.places) or rows.odd)


def _blocks(file: TextIO, name: str) -> Iterator[str]:
    """Yield runs of whole lines. Where lines end in a line feed, a carriage return on its own is a space in a cell."""
    ending = ""
    while text := file.read(BLOCK):
        if not ending:
            has_only_returns = "\n" not in text and "\r" in text[:-1]
            ending = "\r" if has_only_returns or text.count("\r") > 2 * text.count("\n") + 1 else "\n"
        rest = [file.readline(MAX_LINE + 1)]
        while ending == "\n" and rest[-1].endswith("\r") and len(rest) < 1000:
            rest.append(file.readline(MAX_LINE + 1))
        text += "".join(rest)
        if "\0" in text:
            raise InputError(
                f"{name} has a null byte, so it is not plain text. "
                f"If it is UTF-16, give {spelled(encoding='utf-16')}; otherwise check its extension."
            )
        yield (
            text.replace("\r\n", "\n").replace("\r", " " if ending == "\n" else "\n")
            if "\r" in text
            else text
        )


def _separator(text: str, given: str | None) -> tuple[str, int]:
    """Find the separator that splits the most lines into the same number of cells, and that number; or else a space."""
    sample = re.sub(r'(?<![^\n\t:;,| ])"(?:[^"]|"")*"(?![^\n\t:;,| ])', "x", text[:100_000])
    lines = [line for line in sample.split("\n") if line.strip("\t;,| ") and line[:2] != "# "][:200]
    body = lines[len(lines) // 2 :]  # This half is clear of any title.
    best, best_fit = (given or " ", len(body[0].split()) if body else 1), (0, 0)
    for separator in SEPARATORS if given is None else {given} - {" "}:
        if 2 * sum(separator in line for line in body) > len(body):
            widths = Counter(line.count(separator) + 1 for line in lines if separator in line)
            width, agreeing = widths.most_common(1)[0]
            # Between commas and bars, either of which may be inside a cell, more columns decide.
            fit = (widths.total() + agreeing, width if separator in ",|" else MAX_LINE)
            if fit > best_fit:
                best, best_fit = (separator, width), fit
    return best[0], max(best[1], 1)


def _has_odd_ends(cells: pa.Array) -> bool:
    """Tell whether a cell may start or end with a space or an apostrophe. Looking costs a fraction of trimming."""
    _, offsets, text = cells.buffers()
    if not len(cells) or text is None or not text.size:
        return False
    raw = np.frombuffer(text, np.int8)  # In this type, all bytes but ASCII are negative.
    if raw.min() > ord("'"):
        return False
    starts = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    ends = np.concatenate([raw.take(starts, mode="clip"), raw.take(starts - 1, mode="clip")])
    return bool(((ends <= ord(" ")) | (ends == ord("'"))).any())


@dataclass(frozen=True)
class _Dialect:
    name: str
    separator: str
    width: int
    strict: bool  # Files with tabs, bars or '::' often hold quotes as mere text.

    @property
    def mark(self) -> str:
        return _STAND_IN if self.separator == "::" else self.separator

    def rows(self, runs: Iterator[str]) -> Generator[Rows, None, None]:
        line, rest, threads = 1, "", thread_count(None)
        with ThreadPoolExecutor(threads) as pool:
            pending: deque[Future[Rows]] = deque()
            for text in chain(runs, [""]):
                last = len(text) < BLOCK or len(rest) > MAX_LINE
                data, breaks, quoted = self._as_csv(f"\n{rest}{text}", line, last)
                if (long := np.diff(breaks) > MAX_LINE + 1).any():
                    raise InputError(
                        f"{self.name}, line {line + long.argmax()}: it is longer than {MAX_LINE:,} characters. "
                        "Give a table with one row on each line."
                    )
                ends = np.flatnonzero(~quoted)  # A row that is still open waits for the next block.
                cut, starts = breaks[ends[-1]] + 1, ends[:-1][np.diff(breaks[ends]) > 1]
                if 2 * cut < len(data):  # The first rows must come together, to show the header.
                    rest = data[1:].decode()
                    continue
                pending.append(pool.submit(self._parse, memoryview(data)[:cut], line + starts))
                line, rest = line + ends[-1], data[cut:].decode()
                while len(pending) > (threads if text else 0):
                    yield pending.popleft().result()

    def _as_csv(self, text: str, line: int, last: bool) -> tuple[bytes, np.ndarray, np.ndarray]:
        """Return standard CSV, the places of its line breaks, and which of those are inside quotes."""
        text = text if text.endswith("\n") else text + "\n"
        if self.separator == "::":
            text = text.replace("::", _STAND_IN)
        elif self.separator == " ":
            lines = pa.array([self._requoted(text.replace("\t", " "), line, last)])
            text = pc.replace_substring_regex(lines, " *(\n) *|( ) +", r"\1\2")[0].as_py()
        for mended in (self.separator == " ", True):
            breaks, quoted, has_stray_quotes = _core.lines(data := text.encode(), ord(self.mark))
            standard = not has_stray_quotes and not (last and quoted[-1])
            # A break in quotes counts unless the lines on both sides of it are whole rows.
            if standard and quoted.any():
                marks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(self.mark))
                whole = np.diff(np.searchsorted(marks, breaks)) == self.width - 1
                standard = not (quoted[1:-1] & whole[:-1] & whole[1:]).any()
            if standard or mended:
                break
            text = self._requoted(text, line, last)
        return data, breaks, quoted

    def _requoted(self, text: str, line: int, last: bool) -> str:
        r"""Spell the standard way what real files hold: `"Paris"@en`, `7" single`, `a, "b"` and `"a \"b\""`."""
        mark = re.escape(self.mark)
        doubled, escaped = r'[^"]*(?:""[^"]*)*', r'[^"\\]*(?:\\[\s\S][^"\\]*)*'
        slashed = bool(re.search(rf'(?<!\\)\\"[^{mark}\n"]|\\""[{mark}\n]', text))
        body, pad = f"{escaped}|{doubled}" if slashed else doubled, "" if self.mark == " " else " *"
        still_open = "" if last else rf'|{pad}"(?:{body})\Z()'
        cell = re.compile(
            rf'(?<=[{mark}\n])(?:{pad}"({body})"{pad}(?=[{mark}\n]){still_open}|[^{mark}\n"]*"[^{mark}\n]*)'
        )

        def standard(match: re.Match[str]) -> str:
            found, inner = match[0].lstrip(" "), match[1]
            if match.lastindex == 2:
                return found
            if inner is None:
                if self.strict and found[0] == '"' and found.count('"') == 1:
                    raise InputError(
                        f"{place(match)}: a quote opens a cell and is not closed at the cell's end. Close it, and "
                        f'double any quote inside (""), or give {spelled(skip_bad_lines=True)}.'
                    )
                return '"' + found.replace('"', '""') + '"'
            if "\n" in inner:
                spanned = text[text.rfind("\n", 0, match.start()) : text.find("\n", match.end())].split("\n")
                if all(each.count(self.mark) + 1 == self.width for each in spanned if each):
                    if not self.strict:
                        return self._requoted(re.sub(rf"^[^{mark}\n]*", literal, found) + "\n", line, True)[
                            :-1
                        ]
                    warn(
                        f"{place(match)}: a quoted cell holds whole rows. If its quotes are mere text, as in "
                        f'12", give {spelled(skip_bad_lines=True)}.'
                    )
            if slashed and re.fullmatch(escaped, inner):
                inner = re.sub(r'\\(["\\])', r"\1", inner).replace('"', '""')
            return '"' + (inner.replace(" ", _STAND_IN) if self.mark == " " else inner) + '"'

        def literal(match: re.Match[str]) -> str:
            return '"' + match[0].replace('"', '""') + '"'

        def place(match: re.Match[str]) -> str:
            return f"{self.name}, line {line + text.count(chr(10), 1, match.start())}"

        return cell.sub(standard, text) if '"' in text else text

    def _parse(self, data: memoryview, lines: np.ndarray) -> Rows:
        names, odd = [str(number) for number in range(self.width)], {}

        def set_aside(row: pa.csv.InvalidRow) -> str:
            plain = '"' not in row.text or len(row.text) > csv.field_size_limit()
            odd[row.number - 1] = (
                row.text.split(self.mark) if plain else next(csv.reader([row.text], delimiter=self.mark))
            )
            return "skip"

        table = pa.csv.read_csv(
            pa.py_buffer(data),
            pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            pa.csv.ParseOptions(delimiter=self.mark, newlines_in_values=True, invalid_row_handler=set_aside),
            pa.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT)),
        )
        columns = [self._cleaned(column.combine_chunks()) for column in table.columns]
        table, places = pa.table(columns, names), np.delete(lines, list(odd))
        if not pc.min(pc.binary_length(columns[0])).as_py():
            filled = np.any([np.asarray(pc.binary_length(column)) > 0 for column in columns], axis=0)
            table, places = table.filter(filled), places[filled]
        others = pa.array(odd.values(), pa.list_(TEXT))
        others = pa.ListArray.from_arrays(others.offsets, self._cleaned(others.values)).to_pylist()
        return Rows(
            table, places, {int(lines[at]): row for at, row in zip(odd, others, strict=True) if any(row)}
        )

    def _cleaned(self, cells: pa.Array) -> pa.Array:
        """Trim the cells, and drop the apostrophe that keeps a spreadsheet from taking text for a formula."""
        if self.separator in (" ", "::"):
            cells = pc.replace_substring(cells, _STAND_IN, self.separator)
        if not _has_odd_ends(cells):
            return cells
        cells = pc.utf8_trim_whitespace(cells)
        if not pc.any(marked := pc.starts_with(cells, "'")).as_py():
            return cells
        plain = [
            cell[1:].strip() if FORMULA.match(cell) else cell for cell in cells.filter(marked).to_pylist()
        ]
        return pc.replace_with_mask(cells, marked, pa.array(plain, TEXT))
