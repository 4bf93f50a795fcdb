"""The tables that a project file names."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from whyrec.data import rdf
from whyrec.data.tables import nested_catalogs
from whyrec.data.tables.columns import PREDICATE, Hints
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import MissingColumnError, Table, named
from whyrec.data.tables.values import text_of
from whyrec.data.titles import keyed
from whyrec.errors import InputError, require, unvoiced
from whyrec.project.sources import Catalog, Source, Users

PASSWORD = "WHYREC_DATABASE_PASSWORD"

_NEXT_ADDRESS = re.compile(r"\s*[,;|]\s*(?=https?://)")


def queried(query: str, database: str | None, name: str) -> Table:
    if database in (None, "none"):
        raise InputError(f'{name} needs a database. Name it beside the query, as in database = "shop.db".')
    require("sqlalchemy", "serve")
    from whyrec.data.database.sql import read_query

    return read_query(str(database), query, name)


def storable(database: str) -> str:
    """Return a database's URL as a project file may hold it. Such files get shared, and committed."""
    from whyrec.data.database.sql import without_password

    return without_password(database, PASSWORD)


def table_of(source: Any, section: Source, name: str) -> Table:
    form = {"sheet": section.sheet, "skip_bad_lines": bool(section.skip_bad_lines)}
    return table_from(source, name, section.encoding or "utf-8", **form)


def lost_columns(sources: Iterable[Any], section: Catalog | Users) -> dict[str, str]:
    """Word the columns that a section names and none of its tables has, by the first table's name."""
    sources = list(sources)
    if not sources or any(map(rdf.is_graph, sources)):
        return {}
    try:
        with unvoiced():
            first, *others = tables = [_with_paths(source, section) for source in sources]
        # In a table of facts, a name may be a predicate's.
        if not any(PREDICATE.matches(table.names) or not table.headed for table in tables):
            elsewhere = [name for table in others for name in table.names]
            first.require([pick for pick in _picks(section) if named(pick, elsewhere) is None])
    except MissingColumnError as error:
        return {error.table: str(error)}
    except InputError:  # That fault has its turn when the table is read.
        pass
    return {}


def _with_paths(source: Any, section: Catalog | Users) -> Table:
    table = table_of(source, section, "The query")
    return (
        nested_catalogs.opened(table, Hints(id_column=section.item))
        if isinstance(section, Catalog)
        else table
    )


def _picks(section: Catalog | Users) -> list[str]:
    if isinstance(section, Users):
        picks = [section.user, *section.cite]
    else:
        picks = [section.item, section.family, section.image, *section.private, *(section.text or ())]
        picks += [section.title] * (section.titles is None)
    return [pick for pick in picks if pick and pick != "none"]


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
