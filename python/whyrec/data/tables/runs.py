"""An order's lines repeat its id, customer and time. Work on such a column is done once for each run."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_LONG = 100_000  # A shorter column gains too little.
_LOOKED_AT = 10_000


def runs_of(column: pd.Series) -> tuple[pd.Series, np.ndarray] | None:
    """Return the first cell and the length of each run of equal text, if that at least halves the work."""
    if len(column) < _LONG or getattr(column.dtype, "storage", None) != "pyarrow" or column.dtype.kind != "O":
        return None
    cells = pa.chunked_array(pa.array(column.array))
    if not pa.types.is_large_string(cells.type) or cells.null_count:
        return None
    if 2 * len(pc.run_end_encode(cells[:_LOOKED_AT].combine_chunks()).values) > _LOOKED_AT:
        return None
    parts = [pc.run_end_encode(chunk) for chunk in cells.chunks]
    firsts = pd.Series(pa.concat_arrays([part.values for part in parts]), dtype=column.dtype)
    return firsts, np.concatenate([np.diff(part.run_ends, prepend=0) for part in parts])
