"""One person's recommendations under their themes, as on a store's front page."""

from typing import Any

import numpy as np

from whyrec.explain.account import Account
from whyrec.kernels import Lists

_FEWEST = 2  # A shelf needs this many items.


def shelved(account: Account, lists: Lists, shelves: int, n: int) -> tuple[Lists, dict[str, list[Any]]]:
    """Return a list for each shelf, and the further columns. The shelf of the best item comes first."""
    shorts = account.shorts(again=1)
    under: dict[str, list[int]] = {}
    for place, short in enumerate(shorts):
        under.setdefault(account.heading(short.theme), []).append(place)
    rest = account.heading(None)
    # Full shelves before thin ones.
    named = sorted((each for each in under if each != rest), key=lambda each: len(under[each]) < min(n, 4))
    named = [each for each in named if len(under[each]) >= min(n, _FEWEST)][:shelves]
    rows = {each: under[each][:n] for each in under if each in named}
    if len(rows) < shelves and (left := sorted(p for each in under.keys() - rows for p in under[each])):
        rows[rest] = left[:n]
    places = [place for row in rows.values() for place in row]
    columns = {"shelf": [heading for heading, row in rows.items() for _ in row]}
    lengths = np.array([len(row) for row in rows.values()], np.int64)
    found = Lists(lengths, lists.indices[places], lists.scores[places])
    return found, columns | account.short_columns([shorts[place] for place in places])
