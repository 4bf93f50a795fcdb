"""Results that come one at a time, because there may be too many to keep."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import pandas as pd

from whyrec.errors import InputError, spelled
from whyrec.fca.settings import bound
from whyrec.progress import progress
from whyrec.resources import check_memory

T = TypeVar("T")

MAX_LISTED = 1_000_000


def narrowing() -> str:
    """Say how to get fewer concepts."""
    return f"Raise {spelled(min_objects=...)} or {spelled(min_attributes=...)}"


class Listing(Iterator[T]):
    """A lazy iterator. It can run through any number of results, but won't become a table of millions."""

    def __init__(
        self,
        stream: Iterator[T],
        noun: str,
        columns: Sequence[str],
        order: Callable[[T], Any],
        count: Callable[[int], int] | None = None,
        names: Callable[[T], int] = lambda _: 0,
    ) -> None:
        """`count` counts all results up to a limit, without making them. `names` counts a row's names."""
        self._stream = stream
        self._noun = noun
        self._columns = columns
        self._order = order
        self._count = count
        self._names = names
        self._taken = 0

    def __next__(self) -> T:
        result = next(self._stream)
        self._taken += 1
        return result

    def __length_hint__(self) -> int:
        """`list` and `sorted` ask for this before they start to fill memory, and a loop does not."""
        if self._count is None:
            return 0
        return self._checked(self._count(self._taken + MAX_LISTED + 1) - self._taken)

    def _checked(self, number: int) -> int:
        if number <= MAX_LISTED:
            return number
        if self._noun == "concepts":
            cure = f"{narrowing()}, or only count them."
        else:
            cure = f"Raise {spelled(min_objects=...)}, or take the first, with {spelled(limit=...)}."
        raise InputError(
            f"There are over {MAX_LISTED:,} {self._noun}, too many for a list. {cure} "
            "A Python loop can take them one by one."
        )

    def largest_first(self, limit: int | None = None) -> list[T]:
        """Return the remaining results, or the next `limit` of them, by falling support."""
        most, found = bound("limit", limit), list[T]()
        total = self.__length_hint__() if most > MAX_LISTED else most
        with progress(f"Listing {self._noun}", total or None) as advance:
            for result in islice(self, most):
                found.append(result)
                if len(found) % 64 == 1:
                    advance(self._checked(len(found)))
        return sorted(found, key=self._order)

    def to_frame(self, limit: int | None = None) -> pd.DataFrame:
        """Return the remaining results, or the next `limit` of them, as a table by falling support."""
        found = self.largest_first(limit)
        size = 16 * sum(map(self._names, found))
        check_memory(size, f"A table of {len(found):,} {self._noun}", f"{narrowing()}.")
        rows = [[getattr(result, name) for name in self._columns] for result in found]
        return pd.DataFrame(rows, columns=list(self._columns))

    def __repr__(self) -> str:
        return f"<lazy iterator of {self._noun}: loop over it, or call to_frame()>"
