"""One person's recommendations under their themes, as on a store's front page."""

from typing import Any

import numpy as np

from whyrec.explain.breakdown import Breakdown
from whyrec.kernels import Lists

_FEWEST = 2  # A shelf needs this many items.


def shelved(breakdown: Breakdown, lists: Lists, shelves: int, n: int) -> tuple[Lists, dict[str, list[Any]]]:
    """Return a list for each shelf, and the further columns. The shelf of the best item comes first."""
    shorts = breakdown.shorts(again=1)
    under: dict[str, list[int]] = {}
    for place, short in enumerate(shorts):
        under.setdefault(breakdown.heading(short.theme), []).append(place)
    rows = _chosen(under, breakdown.heading(None), shelves, n)
    places = [place for row in rows.values() for place in row]
    columns = {"shelf": [heading for heading, row in rows.items() for _ in row]}
    lengths = np.array([len(row) for row in rows.values()], np.int64)
    found = Lists(lengths, lists.indices[places], lists.scores[places])
    return found, columns | breakdown.short_columns([shorts[place] for place in places])


def _chosen(under: dict[str, list[int]], rest: str, shelves: int, n: int) -> dict[str, list[int]]:
    """Pick the shelves, full ones before thin ones. If there is room, the other items go under `rest`."""
    named = [heading for heading in under if heading != rest and len(under[heading]) >= min(n, _FEWEST)]
    named.sort(key=lambda heading: len(under[heading]) < min(n, 4))
    rows = {heading: places[:n] for heading, places in under.items() if heading in named[:shelves]}
    left = sorted(place for heading in under.keys() - rows for place in under[heading])
    if left and len(rows) < shelves:
        rows[rest] = left[:n]
    return rows
