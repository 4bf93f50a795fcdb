"""What an experiment found, as sections of text, tables and plots. `whyrec.report` lays them out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.errors import InputError, require
from whyrec.files import PathLike, check_writable
from whyrec.models import Explanation


@dataclass(frozen=True, eq=False)
class Lines:
    """A line for each column, over the index, whose name labels the axis."""

    title: str
    values: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Bars:
    """A bar for each row of the column value. The columns low, high and muted may add to it."""

    title: str
    values: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    title: str
    text: Sequence[str] = ()  # Each is a paragraph, with code in backticks.
    table: pd.DataFrame | None = None  # Programs get this table.
    shown: pd.DataFrame | None = None  # People get this one instead, if it is given.
    plots: Sequence[Lines | Bars] = ()
    explanations: Sequence[tuple[str, Explanation]] = ()
    brief: bool = True  # The terminal shows only the brief sections.

    def cells(self) -> pd.DataFrame | None:
        """Return the table for people, as text."""
        table = self.table if self.shown is None else self.shown
        if table is None or not len(table.columns):
            return None
        return table.astype(object).map(cell).rename(columns=str)


def cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"{value:,}" if type(value) is int else str(value)


def check_report_path(path: PathLike) -> None:
    """Refuse, before the long work, a report that could not be written."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".html", ".md", ".json"):
        raise InputError(f"Can't tell the format of {path}. End its name with .html, .md or .json.")
    check_writable(path)
    for module in {".html": ["jinja2", "matplotlib"], ".md": ["matplotlib"]}.get(suffix, []):
        require(module, "report")


class Report:
    """The results of an experiment. It displays itself in a notebook.

    Attributes:
        tables: Each table of figures, by name.
    """

    def __init__(self, title: str, sections: Sequence[Section]):
        self.title, self.sections = title, list(sections)
        self.tables = {each.name: each.table for each in sections if each.table is not None}

    def save(self, path: PathLike) -> None:
        """Write one self-contained .html page, the tables as .json, or .md with its plots in img/."""
        from whyrec.report.documents import save

        check_report_path(path)
        save(self, Path(path))

    def json(self) -> str:
        tables = self.tables.items()
        return json.dumps(
            {k: json.loads(v.to_json(orient="records", double_precision=15)) for k, v in tables}
        )

    def __repr__(self) -> str:
        from whyrec.report.documents import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from whyrec.report.documents import for_notebook

        return for_notebook(self)
