"""What a model answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import Id, Ids
from whyrec.kernels import Lists
from whyrec.ranking import frames


class Record(TypedDict, total=False):
    """One row of a list. It has the keys that `Model.recommend` would give as columns."""

    user: Id
    item: Id
    rank: int
    score: float
    personal: bool
    title: str
    promoted: bool
    shelf: str
    reason: str
    reason_items: list[Id]
    reason_facts: list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Ranked:
    """The lists that answer a `Query`, end to end, each with its best item first."""

    lists: Lists = field(repr=False)
    catalog: Catalog = field(repr=False)
    # Each list has its user's place among `users`, and whether the model had a history to go by.
    users: Ids | None = field(default=None, repr=False)
    numbers: Any = field(default=None, repr=False)
    personal: Any = field(default=None, repr=False)
    # These are further columns.
    reasons: Mapping[str, Sequence[object]] = field(default_factory=dict, repr=False)
    offset: int = field(default=0, repr=False)  # It is the number of places before each list's first.
    promoted: Any = field(default=None, repr=False)  # It is set only where a rule may promote.

    @classmethod
    def joined(cls, pieces: "list[Ranked]") -> "Ranked":
        """Join the answers for several batches of one request."""
        first = pieces[0]
        numbers = np.concatenate([each.numbers for each in pieces])
        personal = np.concatenate([each.personal for each in pieces])
        reasons = {name: [value for each in pieces for value in each.reasons[name]] for name in first.reasons}
        lists = Lists.joined([each.lists for each in pieces])
        promoted = None if first.promoted is None else np.concatenate([each.promoted for each in pieces])
        return cls(lists, first.catalog, first.users, numbers, personal, reasons, first.offset, promoted)

    @property
    def items(self) -> list[Id]:
        ids = self.catalog.items.plain
        return [ids[number] for number in self.lists.indices.tolist()]

    @property
    def scores(self) -> np.ndarray:
        return self.lists.scores

    def _columns(self, plain: bool) -> dict[str, Any]:
        lists, catalog = self.lists, self.catalog
        alone = len(lists.lengths) == 1
        rows = np.zeros(len(lists.indices), np.int64) if alone else lists.rows()
        columns = {} if self.users is None else {"user": _ids(self.users, self.numbers[rows], plain)}
        columns["item"] = _ids(catalog.items, lists.indices, plain)
        columns["rank"] = (
            np.arange(self.offset + 1, self.offset + len(rows) + 1) if alone else lists.ranks() + self.offset
        )
        columns["score"] = lists.scores
        if self.users is not None:
            columns["personal"] = self.personal[rows]
        if catalog.titles is not None:
            columns["title"] = [catalog.title(number) for number in lists.indices.tolist()]
        if self.promoted is not None:
            columns["promoted"] = self.promoted
        return columns | dict(self.reasons)

    def records(self) -> list[Record]:
        """Return the rows of `frame`, as plain values."""
        columns = self._columns(plain=True)
        values = [each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values()]
        return cast(
            "list[Record]", [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
        )

    def frame(self) -> pd.DataFrame:
        """Return what `Model.recommend` returns."""
        return frames.frame(self._columns(plain=False))


def _ids(ids: Ids, numbers: np.ndarray, plain: bool) -> Any:
    """Return ids as a list of plain values, or else as an array of their own type."""
    if not plain and (len(numbers) > 100 or ids.values.dtype.kind in "mM"):
        taken = ids.values.take(numbers)
        return taken.to_numpy(copy=True) if isinstance(taken.dtype, np.dtype) else taken.array
    values = [ids.plain[number] for number in numbers.tolist()]
    return values if plain else frames.column(values, ids.values.dtype)
