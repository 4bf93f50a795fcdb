"""The kind of event that Auto learns toward."""

import numpy as np

from whyrec.errors import InputError
from whyrec.evaluation.goals import ANY, goal_among
from whyrec.models.fitting.training import Training


def goal_of(data: Training, asked: str | None) -> int | None:
    """Return the kind's code, or None where every event counts, as it does in a log of one kind."""
    events = data.histories.events
    if asked == ANY or (asked is None and events is None):
        return None
    if events is None:
        raise InputError(
            f"goal is {asked!r}, but these are ratings, which have no kinds of event. Leave it out."
        )
    kinds = data.catalog.kinds
    present = {kinds[code].name: code for code in np.unique(events.kinds).tolist()}
    name = goal_among(list(present), asked, kinds)
    return None if name is None else present[name]
