"""Two controls that tell whether a graph helps: no facts, and facts dealt to the wrong items."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from whyrec.data import id_keys
from whyrec.models import BPRFM, VSM, AttributeKNN, KaHFM, Model, Popular
from whyrec.models.fitting.settings import settings_of
from whyrec.models.model import fitted_of

NO_FACTS, SHUFFLED = "no facts", "shuffled facts"


def shuffled(facts: pd.DataFrame, items: pd.Series, seed: int) -> pd.DataFrame:
    """Return the facts of these items, each item's whole description moved to another.

    The number of items with each feature stays, and so does which features go together.
    """
    keys = pd.Series(id_keys(facts["item"]), facts.index, dtype=object)
    keys = keys[keys.isin(id_keys(items.drop_duplicates())).to_numpy()]
    ring = np.random.default_rng(seed).permutation(np.sort(keys.unique()))
    return facts.loc[keys.index].assign(item=keys.map(dict(zip(ring, np.roll(ring, 1), strict=True))))


def without_facts(fitted: Model) -> Model:
    """Return the model itself or, if it can't be fitted without facts, what is left of it then."""
    settings = settings_of(fitted)
    if isinstance(fitted, KaHFM) and not fitted.concepts:
        shared = {each.name: settings[each.name] for each in fields(BPRFM) if each.name in settings}
        return BPRFM(**shared, factors=max(1, len(fitted_of(fitted).learned["features"])))
    if isinstance(fitted, AttributeKNN | VSM):  # Every score is zero, and ties go by popularity.
        return Popular(min_rating=fitted.min_rating, threads=fitted.threads)
    return replace(fitted)
