"""A shop's product export, in which a variant's row leaves out what its product's row says."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.tables.table import Table, named, shown
from whyrec.data.tables.values import text_of
from whyrec.data.tables.vendors import vendor_of
from whyrec.errors import log


def with_inherited(table: Table, item: str) -> Table:
    """Fill each variant's empty cells from its parent: the first row of its family, or the row that it names."""
    vendor, frame = vendor_of(table), table.frame
    if vendor.family is None or (by := named(vendor.family, table.names)) is None:
        return table
    keys = text_of(frame[by])
    if vendor.parent_keys:
        rows = {
            form.format(key): row
            for column, form in vendor.parent_keys.items()
            for row, key in enumerate(text_of(frame[named(column, table.names) or item]))
            if key
        }
        parents = np.array([rows.get(key, row) for row, key in enumerate(keys)], np.int64)
    else:
        codes = pd.factorize(keys)[0]
        parents = np.unique(codes, return_index=True)[1][codes]
    if (parents == np.arange(len(frame))).all():
        return table
    log.info(f"{table.name}: variants take what they lack from their product, by {shown(by)}.")
    filled = {
        name: frame[name].array.take(np.where(text_of(frame[name]) == "", parents, np.arange(len(frame))))
        for name in table.names
        if name != item
    }
    # Rows that only add an image are dropped.
    return replace(table, frame=frame.assign(**filled)[text_of(frame[item]) != ""])
