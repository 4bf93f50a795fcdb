"""Lists of records that an export spells as text in one cell, as 'sku: A, qty: 2 | sku: B, qty: 1'."""

import re
from collections import Counter

import pandas as pd

from whyrec.data.tables.table import stretches

_LABEL = re.compile(r"(?:^|[,|;\n])\s*([^\W\d][\w ]{0,40}?)\s*[:=](?!//)")


def labels_in(column: pd.Series) -> frozenset[str]:
    """Return the labels that nearly every cell has, if there are several. A rarer one is part of some value."""
    if column.dtype.kind != "O":
        return frozenset()
    cells = [cell[:2000] for cell in stretches(column, 20, 10) if isinstance(cell, str) and cell]
    counts = Counter(label for cell in cells if _LABEL.match(cell) for label in set(_LABEL.findall(cell)))
    usual = frozenset(label for label, count in counts.items() if count >= 0.9 * len(cells))
    return usual if len(usual) > 1 else frozenset()


def records_of(cell: object, labels: frozenset[str]) -> list[dict[str, str]]:
    """A label that comes again starts the next record."""
    if not isinstance(cell, str):
        return []
    marks = [mark for mark in _LABEL.finditer(cell) if mark[1] in labels]
    ends = [*(mark.start() for mark in marks[1:]), len(cell)]
    records: list[dict[str, str]] = []
    for mark, end in zip(marks, ends, strict=False):
        if not records or mark[1] in records[-1]:
            records.append({})
        records[-1][mark[1]] = cell[mark.end() : end].strip(" ,|;\r\n")
    return records
