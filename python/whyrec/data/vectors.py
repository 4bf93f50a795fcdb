"""Reading a vector for each item: from a mapping, a table or a file."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.columns import KEY, Hints
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import Table, listed, shown
from whyrec.data.titles import keyed
from whyrec.domain.ids import Ids, id_keys
from whyrec.errors import InputError

_LARGEST = 1e18  # Its square must fit in single precision.
_FORMS = "Give a mapping from items to arrays, or a table with the items and a column of arrays."


def read_vectors(source: Any) -> tuple[Ids, np.ndarray]:
    """Return the items in the order of their ids, and a row for each."""
    if isinstance(source, np.ndarray | list | tuple):
        raise InputError("The vectors don't say which item each is of. Give dict(zip(items, vectors)).")
    if isinstance(source, pd.Series):
        items, cells = pd.Series(source.index), source.tolist()
    elif isinstance(source, Mapping):
        items, cells = pd.Series(list(source), dtype=object), list(source.values())
    else:
        items, cells = _of_table(table_from(source, "The vectors", "utf-8"))
    if not len(items):
        raise InputError(f"There are no vectors. {_FORMS}")
    keys = id_keys(items)
    if (twice := pd.Series(keys).duplicated()).any():
        raise InputError(f"The item {shown(keys[twice.argmax()])} has two vectors. Give one for each item.")
    ids, rows = Ids.of(items)
    return ids, _matrix(keys, cells)[rows.argsort()]


def _of_table(table: Table) -> tuple[pd.Series, Any]:
    """One column holds arrays, or else each of the others holds one number of them."""
    frame = table.frame
    arrays = [
        name
        for name in table.names
        if len(frame) and _is_array(frame[name].iloc[frame[name].notna().argmax()])
    ]
    if len(arrays) > 1:
        raise InputError(f"{table.name}: {listed(arrays)} all hold arrays. Keep one column, or join them.")
    if _is_keyed_by_index(table, arrays):
        return pd.Series(frame.index), frame[arrays[0]].tolist() if arrays else frame.to_numpy()
    if all(name in arrays or frame[name].dtype.kind == "f" for name in table.names) and not KEY.matches(
        table.names
    ):
        raise InputError(f"{table.name} has no column of items. {_FORMS}")
    table, key = keyed(replace(table, frame=frame.drop(columns=arrays)), Hints())
    items = table.ids(key, "item", as_text=table.from_file)[0].reset_index(drop=True)
    if arrays:
        return items, frame[arrays[0]].tolist()
    return items, table.frame.drop(columns=key).to_numpy()


def _is_keyed_by_index(table: Table, arrays: list[str]) -> bool:
    if table.from_file or isinstance(table.frame.index, pd.RangeIndex) or KEY.matches(table.names):
        return False
    return all(name in arrays or table.frame[name].dtype.kind == "f" for name in table.names)


def _is_array(cell: Any) -> bool:
    return isinstance(cell, list | tuple | np.ndarray) or (isinstance(cell, str) and cell.startswith("["))


def _matrix(keys: np.ndarray, cells: Any) -> np.ndarray:
    vectors = [_vector(key, cell) for key, cell in zip(keys, cells, strict=True)]
    lengths = np.array([len(each) for each in vectors])
    if (odd := lengths != (usual := np.bincount(lengths).argmax())).any():
        raise InputError(
            f"The vector of {shown(keys[odd.argmax()])} has {lengths[odd][0]:,} numbers, and most have {usual:,}. "
            "Make them all with one encoder."
        )
    return np.array(vectors, np.float32)


def _vector(key: str, cell: Any) -> np.ndarray:
    which = f"The vector of {shown(key)}"
    if cell is None or pd.isna(cell) is True:
        raise InputError(f"{which} is missing. Fill it in, or leave that item out of the vectors.")
    try:
        vector = np.asarray(json.loads(cell) if isinstance(cell, str) else cell, np.float64)
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            f"{which} is not a list of numbers, such as [0.12, -0.5]: it is {shown(cell)}."
        ) from None
    if vector.ndim != 1 or len(vector) < 2:
        raise InputError(
            f"{which} has the shape {vector.shape}. Give one row of two or more numbers for each item."
        )
    if not (np.abs(vector) < _LARGEST).all():
        raise InputError(
            f"{which} holds NaN or infinity, or a huge number. Encode that item again, or leave it out of the vectors."
        )
    return vector.astype(np.float32)
