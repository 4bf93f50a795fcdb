"""The table of what single products' exports need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import pandas as pd

from whyrec.data.tables.columns import folded
from whyrec.data.tables.table import Table
from whyrec.data.tables.values import text_of
from whyrec.files import packaged_toml


@dataclass(frozen=True)
class Vendor:
    """A row of vendors.toml. The first four fields tell the export, and the others say how it is read."""

    name: str = ""
    columns: Sequence[str] = ()
    separator: str | None = None
    width: int | None = None
    cells: Mapping[str, str] = field(default_factory=dict)

    heading: str | None = None
    header: Sequence[str] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    no_rating: str | None = None
    family: str | None = None
    parent_keys: Mapping[str, str] = field(default_factory=dict)

    def fits(self, table: Table) -> bool:
        if not (self.columns or self.cells) or table.headed != bool(self.columns):
            return False
        if self.width and (self.separator, self.width) != (table.separator, len(table.names)):
            return False
        names = {folded(name): name for name in table.names}
        if not all(folded(name) in names for name in (*self.columns, *self.cells)):
            return False
        return all(_mostly(table.frame[names[folded(name)]], form) for name, form in self.cells.items())


def _mostly(column: pd.Series, pattern: str) -> bool:
    return pd.Series(text_of(column.head(1000)), dtype=object).str.fullmatch(pattern).mean() > 0.8


@cache
def vendors() -> list[Vendor]:
    return [Vendor(**row) for row in packaged_toml(__package__, "vendors.toml")["vendor"]]


def vendor_of(table: Table) -> Vendor:
    """Return the first row that fits, or one that says nothing."""
    return next((each for each in vendors() if each.fits(table)), Vendor())


def with_published_header(table: Table) -> Table:
    """Some catalogs name their columns only in a README, and reasons need the names."""
    if table.headed or not (header := vendor_of(table).header):
        return table
    return replace(table, frame=table.frame.set_axis(list(header), axis="columns"), headed=True)
