"""The tables that a project file names."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from whyrec.data import rdf
from whyrec.data.tables.columns import Hints
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import Table, named
from whyrec.data.tables.values import text_of
from whyrec.data.titles import keyed
from whyrec.errors import InputError, require, unvoiced
from whyrec.project.sources import Catalog, Source

_NEXT_ADDRESS = re.compile(r"\s*[,;|]\s*(?=https?://)")


def queried(query: str, database: str | None, name: str) -> Table:
    if database in (None, "none"):
        raise InputError(f'{name} needs a database. Name it beside the query, as in database = "shop.db".')
    require("sqlalchemy", "serve")
    from whyrec.data.database.sql import read_query

    return read_query(str(database), query, name)


def table_of(source: Any, section: Source, name: str) -> Table:
    form = {"sheet": section.sheet, "skip_bad_lines": bool(section.skip_bad_lines)}
    return table_from(source, name, section.encoding or "utf-8", **form)


def pictures_in(sources: Iterable[Any], catalog: Catalog) -> dict[str, str]:
    """Return the address of each item's first picture."""
    found: dict[str, str] = {}
    for source in sources:
        if catalog.image is None or rdf.is_graph(source):
            continue
        with unvoiced():  # The fit has said all that there is to say of it.
            table = table_of(source, catalog, "The catalog")
            if (column := named(catalog.image, table.names)) is None:
                continue
            table, item = keyed(table, Hints(id_column=catalog.item and named(catalog.item, table.names)))
        for key, cell in zip(text_of(table.frame[item]), table.frame[column], strict=True):
            first = cell[0] if isinstance(cell, list | np.ndarray) and len(cell) else cell
            if isinstance(first, str) and first:
                found.setdefault(key, _NEXT_ADDRESS.split(first)[0])
    return found
