"""A first model for a shop that has a catalog and no events yet."""

import time

import numpy as np
import pandas as pd

from whyrec.data import as_events
from whyrec.domain.ids import Ids, id_keys
from whyrec.domain.people import People
from whyrec.errors import InputError, counted, log, unvoiced
from whyrec.models import AttributeKNN, Model
from whyrec.models.model import fitted_of, varied
from whyrec.project import Project

_SETTINGS = ("family", "private", "noun", "verb", "leave_out")


def starter(project: Project) -> Model:
    """It goes by the facts that items share, and knows nobody."""
    _, facts, titles = project.described()
    if facts is None or facts.empty:
        raise InputError("There are no events, and the catalog has no facts. Add a column such as category.")
    items = list(dict.fromkeys([*id_keys(facts["item"]), *(titles or ())]))
    # A fit takes its items from events. So each gets one, by a person of its own, who is then dropped.
    # That makes no item more popular than another, and no count that a reason could cite.
    rows = pd.DataFrame(
        {"user": range(len(items)), "item": items, "event": "purchase", "timestamp": time.time()}
    )
    settings = {name: value for name, value in project.settings().items() if name in _SETTINGS}
    with unvoiced():
        model = AttributeKNN(**settings).fit(
            as_events(rows, kinds=project.kind_changes), facts, titles=titles
        )
    fitted = fitted_of(model)
    assert fitted.known is not None
    nobody = np.zeros(0, np.int64)
    log.info(f"With no events yet, the model goes by the facts of {counted(len(fitted.catalog), 'item')}.")
    return varied(model, known=People.of(Ids([]), fitted.known.histories.take(nobody)))
