"""Segments as a table and as a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.data import check_table_path, write_table
from whyrec.errors import counted, require
from whyrec.fca.display import html_table, label, some, text_table
from whyrec.files import PathLike, check_writable


@dataclass(frozen=True, eq=False)
class Segment:
    name: str
    facts: tuple[str, ...]
    when: tuple[str, ...]
    users: np.ndarray
    items: np.ndarray  # The most typical come first: many of its people chose them, and few others.
    density: float  # This share of its cells are likes.


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """Groups of people and items. A person or an item may be in several, or in none."""

    groups: list[Segment]
    likes: sparse.csr_array  # It has a row for each user and a column for each item.
    users: np.ndarray
    items: np.ndarray
    titles: np.ndarray
    coverage: float

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def summary(self) -> str:
        """How many segments there are, and how much they hold."""
        if not self.groups:
            return "No segment stands out. Lower min_objects or min_attributes, or try the method 'grecond'."
        people = len(np.unique(np.concatenate([each.users for each in self.groups])))
        return (
            f"{counted(len(self), 'segment')}, with {people:,} of {counted(len(self.users), 'person', 'people')} "
            f"and {self.coverage:.1%} of all choices."
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each: segment, name, [when], people, density, facts, titles, items and users."""
        rows = [
            (
                number,
                each.name,
                each.when,
                len(each.users),
                each.density,
                each.facts,
                *(tuple(names[each.items].tolist()) for names in (self.titles, self.items)),
                tuple(self.users[each.users].tolist()),
            )
            for number, each in enumerate(self.groups, 1)
        ]
        columns = ["segment", "name", "when", "people", "density", "facts", "titles", "items", "users"]
        table = pd.DataFrame(rows, columns=columns)
        return table if any(each.when for each in self.groups) else table.drop(columns="when")

    def save(self, path: PathLike) -> None:
        """Write one self-contained .html page, or the table as .csv, .tsv, .jsonl or .parquet."""
        from whyrec.report.segments import write_segments

        check_segments_path(path)
        if is_page(path):
            write_segments(self, path)
        else:
            write_lists(self.to_frame(), path)

    def brief(self, names: int = 3) -> pd.DataFrame:
        """Return the table with only the first titles of each segment, as text."""
        table = self.to_frame()
        return table.filter(["segment", "name", "when", "people"]).assign(
            name=[label(name, 80) for name in table["name"]],
            **({"when": table["when"].map(", ".join)} if "when" in table else {}),
            items=[some(titles, names) for titles in table["titles"]],
        )

    def _shown(self, names: int) -> tuple[str, list[str], list[Any]]:
        table = self.brief(names).head(30).astype(str)
        return self.summary, list(table.columns), table.to_numpy().tolist()

    def __repr__(self) -> str:
        return text_table(*self._shown(2))

    def _repr_html_(self) -> str:
        return html_table(*self._shown(6))


def is_page(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".html"


def check_segments_path(path: PathLike) -> None:
    """Refuse, before the work, a file that could not be written."""
    if not is_page(path):
        check_table_path(path)
        return
    check_writable(path)
    for module in ("jinja2", "matplotlib"):
        require(module, "report")


def write_lists(table: pd.DataFrame, path: PathLike) -> None:
    """In delimited text, a cell's names have '|' between them, and a grade is in brackets after its name."""

    def cell(value: Any) -> Any:
        if isinstance(value, dict):
            value = tuple(f"{name} ({grade:g})" for name, grade in value.items())
        if not isinstance(value, tuple):
            return value
        return "|".join(map(str, value)) if delimited else list(map(str, value))

    delimited = check_table_path(path).startswith((".csv", ".tsv"))
    write_table(table.map(cell), path)
