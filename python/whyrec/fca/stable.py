"""Stability for a whole table of concepts."""

import pandas as pd

from whyrec.errors import log
from whyrec.fca.algorithms.stability import MAX_EXACT
from whyrec.fca.context import Context
from whyrec.progress import track


def with_stability(table: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Add the column stability or, in a large lattice, stability_low and stability_high."""
    concepts = [context.concept(attributes=intent) for intent in table["intent"]]
    if context.count_concepts(limit=MAX_EXACT + 1) <= MAX_EXACT:
        added = pd.DataFrame({"stability": [concept.stability for concept in concepts]})
    else:
        log.info(f"The lattice has over {MAX_EXACT:,} concepts, so their stability is given by its bounds.")
        bounds = [concept.stability_bounds for concept in track(concepts, "Bounding stability")]
        added = pd.DataFrame(bounds, columns=["stability_low", "stability_high"])
    return pd.concat([table[["support"]], added, table.drop(columns="support")], axis=1)
