"""Whether a column holds kinds of event. What each kind means is in domain/kinds.py."""

import pandas as pd

from whyrec.data.tables.values import texts
from whyrec.domain.kinds import DEFAULT_KINDS, OTHER, UNKNOWN


def are_kinds(column: pd.Series) -> bool:
    """Whether most of a column names what people do."""
    codes, cells = texts(column.head(10_000))
    if not 0 < len(cells) <= 50:
        return False
    return (~cells.map(DEFAULT_KINDS.code).isin([OTHER, UNKNOWN])).to_numpy()[codes].mean() > 0.5
