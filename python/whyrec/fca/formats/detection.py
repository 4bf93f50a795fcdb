"""Telling the format of a context file from its content."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from whyrec.data.sources import open_text, suffix
from whyrec.data.tables import delimited
from whyrec.data.tables.table import Form
from whyrec.errors import InputError, spelled, unvoiced
from whyrec.fca.formats.cross_table import Line, has_name_column, is_mark, without_title
from whyrec.fca.formats.records import are_ratings, table_of
from whyrec.files import PathLike

_BURMEISTER = re.compile(r"\s*[Bb] *\n(?:.*\n)?\s*[0-9]+ *\n\s*[0-9]+\s")
_NUMBER = re.compile(r"[0-9]{1,18}")
_SAMPLE = 50_000  # The format is told from this many lines.
_DOCUMENT = re.compile(r'\s*(?:(?P<JSON>(?:\[\s*)*\{\s*")|(?P<XML><\?xml|<ConceptualSystem))')
_RECORDS = (".parquet", ".pq", ".xlsx", ".xlsm", ".jsonl", ".ndjson")  # Only `read_table` reads these.

BY_SUFFIX = {".cxt": "burmeister", ".ctx": "burmeister", ".fimi": "fimi"}


def lines_of(path: PathLike, encoding: str) -> Iterator[Line]:
    """Return the lines that aren't blank, split into cells."""
    with delimited.opened(path, Form(encoding)) as (_, blocks):
        for rows in blocks:
            yield from rows.listed().items()


def baskets_of(path: PathLike, encoding: str) -> list[Line]:
    """Split lines of any length into cells. If most hold one item, their separator is rare."""
    lines = list(lines_of(path, encoding))
    with delimited.opened(path, Form(encoding)) as (found, _):
        if found != " ":
            return lines
    texts = [(number, " ".join(cells)) for number, cells in lines]
    for separator in ";,":
        if any(separator in text for _, text in texts if not text.startswith("#")):
            return [(number, [cell.strip() for cell in text.split(separator)]) for number, text in texts]
    return lines


def transactions_in(lines: list[Line]) -> list[Line]:
    """Leave out the comments and the empty cells."""
    return [(number, list(filter(None, cells))) for number, cells in lines if not cells[0].startswith("#")]


def is_numeric(cells: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, cells))


def _mostly(facts: list[bool]) -> bool:
    """A few lines may differ, so that a damaged file reaches its reader, which names the line."""
    return sum(facts) > 0.7 * len(facts)


def refuse_documents(path: PathLike, format: str | None, encoding: str) -> None:
    """Refuse other tools' documents and binary tables, which would otherwise be cut up like delimited text."""
    by_record = format in ("pairs", "triples")
    if suffix(path) in _RECORDS:
        if by_record:
            return
        raise InputError(
            f"{path}: a {suffix(path)} file is read as 'pairs', 'triples' or 'ratings'; say which with "
            f"{spelled(format=...)}. Save a cross table as .csv, and scale any other "
            f"(fca.scale, {spelled(scales='auto')})."
        )
    with open_text(path, encoding) as file:
        document = _DOCUMENT.match(file.read(1000))
    if document and not (by_record and document["JSON"]):
        raise InputError(
            f"{path} holds {document.lastgroup}, and contexts in that form are not read. In the program that "
            "made it, save or export it as a Burmeister file (.cxt) or as a cross table (.csv)."
        )


def _holds_ratings(path: PathLike, encoding: str) -> bool:
    """What the reading says of the file is said when it is read for good."""
    try:
        with unvoiced():
            return are_ratings(table_of(path, encoding))
    except InputError:
        return False


def detect(path: PathLike, encoding: str) -> str:
    """Name a file's format, by its ending or else by its content."""
    if suffix(path) in BY_SUFFIX:
        return BY_SUFFIX[suffix(path)]
    if suffix(path) in (*_RECORDS, ".json") and _holds_ratings(path, encoding):
        return "ratings"
    refuse_documents(path, None, encoding)
    with open_text(path, encoding) as file:
        if _BURMEISTER.match(file.read(1000)):
            return "burmeister"
    lines = list(islice(lines_of(path, encoding), _SAMPLE))
    if not lines:
        raise InputError(f"{path} is empty. Give a file with rows.")
    if found := _by_cells(_Sample(lines), path):
        return found
    if _holds_ratings(path, encoding):
        return "ratings"
    raise InputError(
        f"Can't tell what {path} holds. If it is a many-valued table, of numbers or words, scale it "
        f"(fca.scale, {spelled(scales='auto')}), or give {spelled(logic=...)} for grades. Otherwise say with "
        f"{spelled(format=...)}: 'table' for a cross table, 'fimi' for an object's attributes on each line, "
        "'pairs', 'triples' or 'ratings'."
    )


class _Sample:
    """The first lines of a delimited file, and the formats that they look like."""

    def __init__(self, lines: list[Line]) -> None:
        self.rows = [cells for _, cells in without_title(lines)]
        self.first, self.below = self.rows[0], self.rows[1:]
        self.marks = [is_mark(cell) for cells in self.below or self.rows for cell in cells[1:]]
        self.filled = [cells for _, cells in transactions_in(lines)]
        self.numbers = [list(map(int, cells)) for cells in self.filled if is_numeric(cells)]

    def is_wide(self) -> bool:
        return any(any(cells[2:]) for cells in self.rows)

    def is_named_table(self) -> bool:
        return has_name_column(self.first) and (all(self.marks) or not self.first[0] or not self.below)

    def is_cross_table(self) -> bool:
        # Names may be in any one column.
        crossed = [sum(not is_mark(cell) for cell in cells) <= 1 for cells in self.below]
        return any(self.first[2:]) and (_mostly(self.marks) or _mostly(crossed))

    def could_be_transactions(self) -> bool:
        """Transactions are whole numbers, and none holds an item twice."""
        repeats = any(len(set(row)) < len(row) for row in self.numbers)
        return len(self.numbers) > 0.7 * len(self.filled) and not repeats

    def are_transactions(self) -> bool:
        not_pairs = sum(len(cells) != 2 for cells in self.filled)
        if not self.could_be_transactions() or not_pairs <= 0.01 * len(self.filled):
            return False
        # Lines of one length are more likely a table, such as one of ratings, unless they all rise.
        rising = all(a < b for row in self.numbers for a, b in pairwise(row))
        return rising or len(set(map(len, self.numbers))) > 2

    def are_pairs(self) -> bool:
        return _mostly([len(cells) > 1 and not any(cells[2:]) for cells in self.rows])

    def names_three_roles(self) -> bool:
        return [cell.casefold() for cell in self.first[:3]] == ["object", "attribute", "condition"]


def _by_cells(sample: _Sample, path: PathLike) -> str | None:
    if sample.is_named_table():
        return "table"
    if sample.are_transactions():
        return "fimi"
    if sample.is_cross_table():
        return "table"
    if not sample.is_wide() and sample.marks and all(sample.marks):
        raise _ambiguous(path, "pairs, or a cross table of one attribute", "table")
    if sample.are_pairs():
        is_table_file = suffix(path) in (".csv", ".tsv")
        if sample.could_be_transactions() and is_numeric(sample.first[:1]) and not is_table_file:
            raise _ambiguous(
                path, "pairs of an object and an attribute, or transactions of two items", "fimi"
            )
        return "pairs"
    return "triples" if sample.names_three_roles() else None


def _ambiguous(path: PathLike, readings: str, other: str) -> InputError:
    return InputError(
        f"{path} could hold {readings}. Say which, with {spelled(format='pairs')} or {spelled(format=other)}."
    )
