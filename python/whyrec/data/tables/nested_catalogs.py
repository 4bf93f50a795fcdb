"""A catalog whose items, or whose fields, lie within its records."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.columns import KEY, TITLE, Hints, folded
from whyrec.data.tables.table import Table
from whyrec.data.tables.values import text_of
from whyrec.errors import log

_ENVELOPES = ("attributes", "fields", "properties", "data", "source", "node")


def opened(table: Table, hints: Hints) -> Table:
    """Take the fields out of their envelope, and give each variant a row if the ids are the variants'."""
    for name in table.names if len(table.names) <= 5 else ():
        if folded(name) in _ENVELOPES and _holds(table.frame[name], dict):
            table = replace(table, frame=_with_fields(table.frame, name))
    lists = [name for name in table.names if _holds(table.frame[name], list | np.ndarray)]
    if not lists or not _lacks_the_ids(table, hints):
        return table
    for name in lists:
        rows = table.frame.explode(name)
        rows = rows[[isinstance(cell, dict) for cell in rows[name]]]
        if len(rows) and not _lacks_the_ids(
            variants := replace(table, frame=_as_variants(rows, name)), hints
        ):
            log.info(f"{table.name}: read each of a record's {name!r} as an item.")
            return variants
    return table


def _holds(column: pd.Series, kind: Any) -> bool:
    return column.dtype == object and any(isinstance(cell, kind) for cell in column.head(100))


def _lacks_the_ids(table: Table, hints: Hints) -> bool:
    """Tell whether no column is the one that was picked, or else has most of the rated ids."""
    if isinstance(hints.id_column, str) and not hints.id_column.isdecimal():
        return folded(hints.id_column) not in map(folded, table.names)
    rated = set(hints.rated)
    shared = (len(rated.intersection(text_of(table.frame[name]))) for name in table.names[:200])
    return (
        bool(rated)
        and hints.id_column is None
        and not any(2 * count >= min(len(rated), len(table.frame)) for count in shared)
    )


def _with_fields(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Put a record's fields in the place of its column, and of any others that have their names."""
    records = [cell if isinstance(cell, dict) else {} for cell in frame[name]]
    fields = pd.DataFrame(records, dtype=object).rename(columns=str)
    rest = frame.drop(columns=[name, *fields.columns], errors="ignore").reset_index(drop=True)
    return pd.concat([rest, fields], axis=1).set_axis(frame.index)


def _as_variants(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """Keep the product's title, and its id as what the variants share."""
    parents = KEY.matches(list(rows.columns))[:1]
    titles = {title: rows[title].array for title in TITLE.matches(list(rows.columns))[:1]}
    ids = rows[parents[0]].array if parents else rows.index
    return _with_fields(rows.drop(columns=parents), name).assign(**titles, **{"parent id": ids})
