"""N-Triples and N-Quads, streamed.

Arrow checks a block of lines and finds their subjects. Python parses only the lines that are kept.
"""

import codecs
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.data import sources
from whyrec.data.rdf import limits
from whyrec.data.rdf.terms import BLANK_TOKEN, IRI_TOKEN, LITERAL_TOKEN, Triple, from_token, iri_key
from whyrec.errors import InputError, spelled
from whyrec.files import PathLike
from whyrec.progress import progress

_BLOCK = 2_000_000  # This many bytes are read at a time.
_NOT_UTF8 = b"\xff"  # It stands in for a line that is not UTF-8, and matches no statement.
_NODE = f"{IRI_TOKEN}|{BLANK_TOKEN}"


def _line_pattern(quads: bool) -> str:
    graph = rf"(?:(?:{_NODE})[ \t]*)?" if quads else ""
    statement = rf"({_NODE})[ \t]*({IRI_TOKEN})[ \t]*({_NODE}|{LITERAL_TOKEN})[ \t]*{graph}\.[ \t]*"
    return rf"^[ \t]*(?:{statement})?(?:#.*)?$"


def share_of_triples(path: PathLike) -> float:
    """Tell what share of a file's first statements are N-Triples. With a prefix or a continued line, none are."""
    with sources.open_binary(path) as file:
        start = file.read(_BLOCK)
    lines = _split(start.removeprefix(codecs.BOM_UTF8))[: None if len(start) < _BLOCK else -1]
    lines = lines.filter(pc.match_substring_regex(lines, r"^\s*[^#\s]"))
    if not pc.all(pc.match_substring_regex(lines, "^[<_]")).as_py():
        return 0
    return pc.mean(pc.match_substring_regex(lines, _line_pattern(quads=False))).as_py()


class LineGraph:
    """Each `select` is one pass over the file. The first also checks every line, kept or not."""

    def __init__(self, path: PathLike, *, quads: bool, skip_bad_lines: bool) -> None:
        self.name = str(path)
        self.bad_lines = 0
        self.first_bad_line = 0
        self._path = path
        self._syntax = "N-Quads" if quads else "N-Triples"
        self._line = re.compile(_line_pattern(quads))
        self._skip_bad_lines = skip_bad_lines
        self._checked = False

    def select(
        self, subjects: Collection[str] | None, predicates: Collection[str] | None = None
    ) -> Iterator[Triple]:
        check, self._checked = not self._checked, True
        for number, lines in self._blocks():
            if check:
                self._check(lines, number)
            if predicates is not None:
                lines = lines.filter(pc.match_substring_regex(lines, "|".join(map(re.escape, predicates))))
            if subjects is not None:
                lines = self._about(lines, subjects)
            for line in lines.to_numpy(zero_copy_only=False):
                triple = self._parse(line)
                if triple and (predicates is None or triple[1] in predicates):
                    yield triple

    def _blocks(self) -> Iterator[tuple[int, pa.Array]]:
        """Yield the number of a block's first line, and its lines as bytes."""
        number = 1
        with sources.open_binary(self._path) as file, _reading(self._path, file) as show_progress:
            while block := file.read(_BLOCK) + file.readline(limits.LINE_BYTES + 2):
                lines = _split(block.removeprefix(codecs.BOM_UTF8))
                unfinished = len(block) == _BLOCK + limits.LINE_BYTES + 2 and not block.endswith(b"\n")
                if unfinished or len(lines[-1].as_py()) > limits.LINE_BYTES:
                    raise InputError(
                        f"{self.name}, line {number + len(lines) - 1}: longer than "
                        f"{limits.LINE_BYTES // 10**6} MB. {self._syntax} has one statement on each line: "
                        "remove this one, or give the file the ending of its real syntax."
                    )
                yield number, lines
                number += len(lines)
                show_progress()

    def _check(self, lines: pa.Array, number: int) -> None:
        valid = pc.match_substring_regex(lines, self._line.pattern).to_numpy(zero_copy_only=False)
        bad = np.flatnonzero(~valid)
        if not len(bad):
            return
        self.bad_lines += len(bad)
        self.first_bad_line = self.first_bad_line or number + int(bad[0])
        if not self._skip_bad_lines:
            raise InputError(
                f"{self.name}, line {self.first_bad_line}: {self._fault(lines[int(bad[0])].as_py())}, "
                f"or skip such lines with {spelled(skip_bad_lines=True)}."
            )

    def _fault(self, line: bytes) -> str:
        if line == _NOT_UTF8 or b"\0" in line:
            return f"not UTF-8, the only encoding of {self._syntax}. Save the file as UTF-8"
        if line.lstrip().lower().startswith((b"@prefix", b"@base", b"prefix", b"base")):
            return f"this is Turtle, not {self._syntax}. Give the file the ending .ttl"
        if limits.RDF_1_2.search(line.decode()):
            return limits.NOT_1_1
        if sources.suffix(self._path) == ".ttl":
            return "not valid N-Triples, as the file began. End Turtle's name in .turtle. Otherwise mend the line"
        if re.match(_line_pattern(quads=True), line.decode()):
            return "this is N-Quads, not N-Triples. Give the file the ending .nq"
        shown = line.decode()
        return f"not valid {self._syntax}: {shown[:200]!r}{'...' * (len(shown) > 200)}. Mend the line"

    def _about(self, lines: pa.Array, subjects: Collection[str]) -> pa.Array:
        """Keep the lines with one of these subjects. Each distinct start of a line is looked up once."""
        starts = pc.list_element(pc.split_pattern(lines, ">", max_splits=1), 0).dictionary_encode()
        distinct = starts.dictionary.to_numpy(zero_copy_only=False)
        wanted = np.array([_subject_key(start) in subjects for start in distinct], dtype=bool)
        return lines.filter(pa.array(wanted[starts.indices.to_numpy()]))

    def _parse(self, line: bytes) -> Triple | None:
        match = line != _NOT_UTF8 and self._line.match(line.decode())
        if not match or match[1] is None:
            return None
        return from_token(match[1]), from_token(match[2]), from_token(match[3])


@contextmanager
def _reading(path: PathLike, file: BinaryIO) -> Iterator[Callable[[], None]]:
    """Show a bar over the bytes on disk, since the unpacked size is unknown."""
    label = f"Reading {Path(path).name}"
    try:
        descriptor = file.fileno()
        os.lseek(descriptor, 0, os.SEEK_CUR)
    except OSError:  # A member of a zip archive has no descriptor, nor has Arrow's zstd stream.
        descriptor = None
    with progress(label, None if descriptor is None else os.fstat(descriptor).st_size) as advance:
        yield lambda: advance(0 if descriptor is None else os.lseek(descriptor, 0, os.SEEK_CUR))


def _split(block: bytes) -> pa.Array:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = pc.split_pattern(pa.array([block], pa.binary()), "\n").values
    if block.endswith(b"\n"):
        lines = lines[:-1]
    try:
        lines.view(pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        whole = (
            line if line.decode(errors="ignore").encode() == line else _NOT_UTF8 for line in lines.tolist()
        )
        return pa.array(whole, pa.binary())
    return lines


def _subject_key(start: bytes) -> str:
    """Return the key of the subject of a line, from what stands before the line's first `>`."""
    text = start.decode(errors="replace").lstrip()
    if not text.startswith("<"):
        return iri_key(text.partition("<")[0])
    if "\\" in text and re.fullmatch(IRI_TOKEN, text + ">"):
        text = from_token(text + ">")
    return iri_key(text)
