"""Telling the format of a context file from its content."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from whyrec.data.sources import open_text, suffix
from whyrec.data.tables import delimited
from whyrec.data.tables.table import Form
from whyrec.errors import InputError, unvoiced
from whyrec.fca.formats.cross_table import Line, has_name_column, is_mark, without_title
from whyrec.fca.formats.records import are_ratings, table_of
from whyrec.files import PathLike

_BURMEISTER = re.compile(r"\s*[Bb] *\n(?:.*\n)?\s*[0-9]+ *\n\s*[0-9]+\s")
_NUMBER = re.compile(r"[0-9]{1,18}")
_SAMPLE = 50_000  # lines
_DOCUMENT = re.compile(r'\s*(?:(?P<JSON>(?:\[\s*)*\{\s*")|(?P<XML><\?xml|<ConceptualSystem))')
_RECORDS = (".parquet", ".pq", ".xlsx", ".xlsm", ".jsonl", ".ndjson")  # which only `read_table` reads

BY_SUFFIX = {".cxt": "burmeister", ".ctx": "burmeister", ".fimi": "fimi"}


def lines_of(path: PathLike, encoding: str) -> Iterator[Line]:
    """The lines that aren't blank, split into cells."""
    with delimited.opened(path, Form(encoding)) as (_, blocks):
        for rows in blocks:
            yield from rows.listed().items()


def baskets_of(path: PathLike, encoding: str) -> list[Line]:
    """As `lines_of`, for lines of any length: if most hold one item, their separator is rare."""
    lines = list(lines_of(path, encoding))
    with delimited.opened(path, Form(encoding)) as (found, _):
        if found != " ":
            return lines
    texts = [(number, " ".join(cells)) for number, cells in lines]
    for separator in ";,":
        if any(separator in text for _, text in texts if not text.startswith("#")):
            return [(number, [cell.strip() for cell in text.split(separator)]) for number, text in texts]
    return lines


def is_numeric(cells: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, cells))


def _mostly(facts: list[bool]) -> bool:
    """A few lines may differ, so that a damaged file reaches its reader, which names the line."""
    return sum(facts) > 0.7 * len(facts)


def refuse_documents(path: PathLike, format: str | None, encoding: str) -> None:
    """Other tools' documents and binary tables, which would otherwise be cut up as if they were delimited text."""
    by_record = format in ("pairs", "triples")
    if suffix(path) in _RECORDS:
        if by_record:
            return
        raise InputError(
            f"{path}: a {suffix(path)} file is read as 'pairs', 'triples' or 'ratings'; say which with format= "
            "(--format). For a cross table or any other table, use fca.scale (--scale auto), or save it as .csv."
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
    rows = [cells for _, cells in without_title(lines)]
    marks = [is_mark(cell) for cells in rows[1:] or rows for cell in cells[1:]]
    if has_name_column(rows[0]) and (all(marks) or not rows[0][0] or len(rows) == 1):
        return "table"

    filled = [[cell for cell in cells if cell] for _, cells in lines if not cells[0].startswith("#")]
    numbers = [list(map(int, cells)) for cells in filled if is_numeric(cells)]
    numeric = len(numbers) > 0.7 * len(filled)
    repeats = any(len(set(row)) < len(row) for row in numbers)  # no transaction holds an item twice
    odd = sum(len(cells) != 2 for cells in filled)
    if numeric and not repeats and odd > 0.01 * len(filled):
        # Lines of one length are more likely a table, such as one of ratings, unless they all rise.
        rising = all(a < b for row in numbers for a, b in pairwise(row))
        if rising or len(set(map(len, numbers))) > 2:
            return "fimi"
    wide = sum(any(cells[2:]) for cells in rows)
    # Names may be in any one column.
    crossed = [sum(not is_mark(cell) for cell in cells) <= 1 for cells in rows[1:]]
    if wide and (_mostly(marks) or _mostly(crossed)) and any(rows[0][2:]):
        return "table"
    if not wide and marks and all(marks):
        raise _ambiguous(path, "pairs, or a cross table of one attribute", "table")
    if _mostly([len(cells) > 1 and not any(cells[2:]) for cells in rows]):
        if not numeric or repeats or not is_numeric(rows[0][:1]) or suffix(path) in (".csv", ".tsv"):
            return "pairs"
        raise _ambiguous(path, "pairs of an object and an attribute, or transactions of two items", "fimi")
    if [cell.casefold() for cell in rows[0][:3]] == ["object", "attribute", "condition"]:
        return "triples"
    if _holds_ratings(path, encoding):
        return "ratings"
    raise InputError(
        f"Can't tell what {path} holds. If it is a many-valued table, of numbers or words, use fca.scale "
        "(--scale auto), or logic= (--logic) for grades. Otherwise say with format= (--format): 'table' for a cross "
        "table, 'fimi' for an object's attributes on each line, 'pairs', 'triples' or 'ratings'."
    )


def _ambiguous(path: PathLike, readings: str, other: str) -> InputError:
    return InputError(
        f"{path} could hold {readings}. Say which, with format='pairs' or format='{other}' (--format)."
    )
