"""Links from items to the IRIs by which a graph knows them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.rdf.terms import iri_key, is_absolute_iri
from whyrec.data.tables.columns import IRI, KEY, folded
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import Table, listed, shown
from whyrec.data.tables.values import composed, texts
from whyrec.errors import InputError, counted, log, warn


def read_links(source: Any, *, encoding: str = "utf-8") -> pd.DataFrame:
    """Read the columns item and iri from a file, a table, or a mapping of items to one IRI or several."""
    if isinstance(source, Mapping | pd.Series) and not {"item", "iri"} <= set(source.keys()):
        source = pd.DataFrame(list(source.items()), columns=["item", "iri"]).explode("iri")
    table = table_from(source, "The links", encoding)
    item, iri = _columns(table)
    items, _ = table.ids(item, "item", as_text=table.from_file)
    links = pd.DataFrame({"item": items.array, "iri": terms(table.frame[iri])})
    linked = links["iri"] != ""
    if not linked.any():
        raise InputError(f"{table.name}: there are no links. Give an item and its IRI in each row.")
    if not linked.all():
        warn(f"{table.name}: skipped {counted(int((~linked).sum()), table.unit)} without an IRI.")
    return links[linked].drop_duplicates(ignore_index=True)


def _columns(table: Table) -> tuple[str, str]:
    if len(table.names) < 2:
        raise InputError(f"{table.name} has no two columns. Give an item and its IRI in each row.")
    iri = _iri_column(table)
    item = _item_column(table, [name for name in table.names if name != iri])
    if iri is None and len(table.names) == 2:
        iri = next(name for name in table.names if name != item)
    if iri is None:
        raise table.lacks(IRI)
    if item is None:
        raise table.lacks(KEY)
    are_named_otherwise = table.headed and (folded(item), folded(iri)) != ("item", "iri")
    if len(table.names) > 2 or are_named_otherwise:
        log.info(f"{table.name}: item and IRI from {listed([item, iri])}.")
    return item, iri


def _iri_column(table: Table) -> str | None:
    """The cells decide where only one column holds IRIs, and the header otherwise."""
    with_iris = [name for name in table.names if holds_iris(table.frame[name])]
    return with_iris[0] if len(with_iris) == 1 else table.find(IRI)


def _item_column(table: Table, others: list[str]) -> str | None:
    if len(others) > 1 and (named := table.find(KEY, others)) is not None:
        return named
    if len(table.names) == 2 or not table.headed:
        return others[0]
    return None


def terms(column: pd.Series) -> np.ndarray:
    """Return the cells as text: IRIs without their brackets, RDF's literals as they are, and other text composed."""
    codes, cells = texts(column)
    return np.array([_term(cell) for cell in cells], dtype=object)[codes]


def _term(cell: str) -> str:
    if cell[:1] == "<" and cell[-1] == ">" and is_absolute_iri(cell[1:]):
        return cell[1:-1]
    return cell if cell.isascii() or cell[0] == '"' or is_absolute_iri(cell) else composed(cell)


def holds_iris(column: pd.Series) -> bool:
    cells = column.to_numpy(object) if len(column) <= 1000 else column.dropna().head(1000).to_numpy(object)
    texts = [text for cell in cells[pd.notna(cells)] if (text := str(cell).strip())]
    return 2 * sum(is_absolute_iri(text.removeprefix("<")) for text in texts) > len(texts)


def apply_links(table: pd.DataFrame, links: pd.DataFrame, name: str) -> pd.DataFrame:
    """Give the rows whose item is an IRI to the items that are linked to it."""
    keys = pd.DataFrame({"linked": links["item"], "key": links["iri"].map(iri_key)})
    joined = table.assign(key=table["item"].map(iri_key)).merge(keys, on="key")
    if joined.empty and not table.empty:
        raise InputError(
            f"No IRI of the links is in {name}. The links have {shown(links['iri'].iloc[0])}, and {name} has "
            f"{shown(table['item'].iloc[0])}. Link the items to IRIs as it spells them."
        )
    return joined.assign(item=joined["linked"])[list(table.columns)]
