"""What the values of a table's columns look like, from a sample of its rows."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from whyrec.caching import cached_property
from whyrec.data.plans.names import table_of_words
from whyrec.data.tables import times, values
from whyrec.data.tables.table import shown, stretches

ENOUGH = 10  # It takes this many rows for values to be evidence.
YES = frozenset({"true", "yes", "y", "t", "1", "1.0", "ja", "oui", "si", "wahr", "x"})
NO = frozenset({"false", "no", "n", "f", "0", "0.0", "nein", "non", "falsch"})

_SLACK = 0.05  # This share of the values may deviate: names change, and two things may share one.
_LOOKED_AT = 200  # This many distinct cells tell a column's shape.
_AMOUNT = re.compile(r"(?:\W{0,3}|[A-Z]{3} ?)[\d.,' ]*\d(?:[eE][-+]?\d+)?\D{0,4}")
_LIST = re.compile(
    r"\[.*\]|\{[^:]*\}|[^\s,;|]*\d[^\s,;|]*(?:(?: |[,;|] ?)[^\s,;|]*\d[^\s,;|]*)+|[^|]+(?:\|[^|]+)+", re.S
)


def _briefly(text: str) -> str:
    return shown(text if len(text) <= 28 else f"{text[:25]}...")


def percent(share: float) -> str:
    return f"{max(share, 0.01):.0%}"


class Cells:
    """One column of a sample."""

    def __init__(self, column: pd.Series, missing: Collection[str] = ()):
        self.column = column
        codes, texts = values.texts(column)
        blank, distinct = {"", *table_of_words()["leftovers"]["blank"]}, dict[str, int]()
        numbers = [
            -1 if text.lower() in blank or text in missing else distinct.setdefault(text, len(distinct))
            for text in texts.tolist()
        ]
        self.codes: np.ndarray = np.array(numbers, np.int64)[codes]  # A blank cell has -1.
        self.texts = pd.Series(list(distinct), dtype=object)
        self.filled: np.ndarray = self.codes >= 0
        self.counts = np.bincount(self.codes[self.filled], minlength=len(distinct))

    def __len__(self) -> int:
        """Return the number of distinct values."""
        return len(self.texts)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    def share(self, which: Any) -> float:
        """Return the share of the filled rows whose distinct value is among `which`."""
        return float(self.counts[np.asarray(which, bool)].sum() / max(self.rows, 1))

    def examples(self, most: int = 3) -> str:
        commonest = self.texts.to_numpy()[np.argsort(-self.counts, kind="stable")[:most]]
        return ", ".join(map(_briefly, commonest)) + ", ..." * (len(self) > most)

    def shares(self, most: int) -> str:
        """Spell the commonest values, each with its share of the rows."""
        cells = self.with_blanks
        commonest = np.argsort(-cells.counts, kind="stable")[:most]
        said = (f"{shown(cells.texts[at])} {percent(cells.counts[at] / cells.rows)}" for at in commonest)
        return ", ".join(said) + ", ..." * (len(cells) > most)

    def rows_with(self, texts: Collection[str]) -> np.ndarray:
        return np.append(self.texts.isin(texts), False)[self.codes]

    @cached_property
    def with_blanks(self) -> "Cells":
        """The same, where a blank cell is one more value."""
        if self.filled.all():
            return self
        cells = Cells(self.column[:0])
        cells.column, cells.codes = self.column, np.where(self.filled, self.codes, len(self))
        cells.texts, cells.filled = pd.Series([*self.texts, ""], dtype=object), np.ones(len(self.codes), bool)
        cells.counts = np.bincount(cells.codes)
        return cells

    @cached_property
    def are_set(self) -> np.ndarray:
        """Mark the rows that hold anything but nothing, a zero or a no."""
        return np.append(~values.say_no(self.texts) & (self.numbers != 0), False)[self.codes]

    @property
    def example_set(self) -> str:
        return _briefly(self.texts[self.codes[self.are_set.argmax()]])

    @cached_property
    def presence(self) -> "Cells":
        """Only whether each row has a value."""
        return Cells(pd.Series(np.where(self.are_set, "set", "unset")))

    @cached_property
    def _head(self) -> pd.Series:
        return self.texts[:_LOOKED_AT]

    @cached_property
    def numbers(self) -> np.ndarray:
        """The number of each distinct value, or NaN."""
        if (plain := values.plain_numbers(self.texts)) is not None:
            return np.where(np.isfinite(plain), plain, np.nan)
        if sum(bool(_AMOUNT.fullmatch(text)) for text in self._head) <= 0.3 * len(self._head):
            return np.full(len(self), np.nan)
        return values.amounts(self.texts, None)

    @cached_property
    def are_numbers(self) -> bool:
        return self.share(np.isfinite(self.numbers)) > 0.9

    @cached_property
    def are_flags(self) -> bool:
        return 0 < len(self) <= 4 and set(self.texts.str.lower()) <= YES | NO

    @cached_property
    def are_dates(self) -> bool:
        return len(self) > 0 and (self.column.dtype.kind == "M" or times.are_dates(self._head).mean() > 0.8)

    @cached_property
    def are_times(self) -> bool:
        """Dates, or numbers that would be dates of our time."""
        return self.are_dates or (
            self.are_numbers and times.are_recent(self.numbers[np.isfinite(self.numbers)])
        )

    @cached_property
    def are_clock_times(self) -> bool:
        return len(self) > 0 and bool(self._head.str.fullmatch(times.CLOCK).all())

    @cached_property
    def are_scale(self) -> bool:
        """Such as stars."""
        numbers = self.numbers
        return len(self) >= 3 and bool(((numbers >= -1) & (numbers <= 10) & (numbers * 2 % 1 == 0)).all())

    @cached_property
    def are_records(self) -> bool:
        return len(self) > 0 and bool(self._head.str.match(r"\[?\{['\"]").all())

    @cached_property
    def are_amounts(self) -> bool:
        """Numbers with decimals, which no id has."""
        return self.are_numbers and bool((self.numbers[np.isfinite(self.numbers)] % 1 != 0).mean() > 0.2)

    @cached_property
    def are_lists(self) -> bool:
        """Real lists, or text that holds several ids."""
        if self.column.dtype == object and any(
            isinstance(cell, list | np.ndarray) for cell in self.column[:1000]
        ):
            return True
        if not len(self) or self.are_dates:
            return False
        return bool(
            self._head.map(lambda text: len(text) < 100_000 and bool(_LIST.fullmatch(text))).mean() > 0.1
        )

    @cached_property
    def are_labels(self) -> bool:
        """A few values that come again and again."""
        return 0 < len(self) <= 60 and (self.rows >= 2 * len(self) or self.rows < ENOUGH)

    @cached_property
    def number_lines(self) -> bool:
        """1, 2, 3, 1, 2, 1..."""
        if self.rows < ENOUGH or not self.are_numbers:
            return False
        numbers = self.numbers[self.codes[self.filled]]
        starts = numbers == numbers.min()
        following = np.diff(numbers, prepend=np.nan) == 1
        return bool(
            numbers.min() in (0, 1)
            and starts.sum() > 2
            and following.any()
            and (starts | following).mean() > 0.97
        )

    @property
    def are_unique(self) -> bool:
        return self.rows >= ENOUGH and len(self) == self.rows

    @property
    def is_constant(self) -> bool:
        return self.rows >= ENOUGH and len(self) == 1

    def decides(self, other: "Cells", slack: float = 0.0) -> bool:
        """Tell whether each of its values goes with one of the other's, in the rows that fill both."""
        both = self.filled & other.filled
        keys = len(np.unique(self.codes[both]))
        pairs = len(np.unique(self.codes[both] * (len(other) + 1) + other.codes[both]))
        return pairs <= keys * (1 + slack)

    def accounts_for(self, other: "Cells", slack: float = 0.05) -> bool:
        """Tell whether it decides the other by evidence. A column whose values hardly repeat would decide any."""
        both = self.filled & other.filled
        return both.sum() >= 1.2 * len(np.unique(self.codes[both])) and self.decides(other, slack)

    def overlap(self, ids: Collection[str]) -> float:
        """Return the share of its distinct values that are among these."""
        return sum(text in ids for text in self.texts) / max(len(self), 1)

    def is_like(self, other: "Cells") -> bool:
        """Tell whether both part the rows in the same way, as an id and a name do."""
        shared = int((self.filled & other.filled).sum())
        return (
            shared >= min(ENOUGH, self.rows, other.rows)
            and self.decides(other, _SLACK)
            and other.decides(self, _SLACK)
        )

    def describes(self, owner: "Cells | None", occasion: "Cells | None" = None) -> bool:
        """Tell whether the rows show it to be a property of the owner: one value for each, on several occasions."""
        if owner is None or len(self) < 2:
            return False
        moments = np.arange(len(self.codes)) if occasion is None else occasion.codes
        rows = pd.DataFrame({"owner": owner.codes, "value": self.codes, "moment": moments})
        rows = rows[owner.filled & self.filled].drop_duplicates()
        if len(rows.drop_duplicates(["owner", "value"])) > rows["owner"].nunique():
            return False
        # The commonest value goes with most owners by chance.
        return int(rows[rows["value"] != self.counts.argmax()].duplicated("owner").sum()) >= 3


class Sample:
    """Stretches of rows from all through a table."""

    def __init__(self, frame: pd.DataFrame):
        self.frame = stretches(frame)
        self._cells: dict[tuple[tuple[str, ...], ...], Cells] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, name: str) -> Cells:
        return self.joined((name,))

    def joined(self, names: tuple[str, ...], missing: tuple[str, ...] = ()) -> Cells:
        """Return the first of these columns that each row fills. The `missing` values are blank."""
        if (names, missing) not in self._cells:
            self._cells[names, missing] = Cells(values.first_filled(self.frame, list(names)), missing)
        return self._cells[names, missing]
