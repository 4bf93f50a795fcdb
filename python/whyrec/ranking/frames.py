"""A small frame, made quickly. pandas' own constructor takes longer than all the rest of a request."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # Only pandas 3 has it.
    create_dataframe_from_blocks = None

_TEXT = pd.Series(["text"]).dtype  # It depends on the version of pandas.


def column(values: list[Any], dtype: Any = None) -> Any:
    """Make a column, by default of text or of lists."""
    if dtype is None:
        dtype = np.dtype(object) if values and isinstance(values[0], list) else _TEXT
    if isinstance(dtype, np.dtype):
        return np.fromiter(values, dtype, len(values))
    if isinstance(dtype, pd.StringDtype):
        return dtype.__from_arrow__(pa.array(values, pa.large_string(), from_pandas=True))
    return pd.array(values, dtype)


@lru_cache(maxsize=64)
def _names(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def frame(columns: dict[str, Any]) -> pd.DataFrame:
    arrays = [column(each) if isinstance(each, list) else each for each in columns.values()]
    if create_dataframe_from_blocks is None:
        return pd.DataFrame(dict(zip(columns, arrays, strict=True)), copy=False)
    blocks = [
        (each[None] if isinstance(each, np.ndarray) else each, np.array([at]))
        for at, each in enumerate(arrays)
    ]
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(arrays[0])), _names(tuple(columns)).view())
