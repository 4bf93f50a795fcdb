"""The kind of event that Auto learns toward."""

import numpy as np

from whyrec.evaluation.goals import goal_among, refuse_goal_of_ratings
from whyrec.models.fitting.training import Training


def goal_of(data: Training, asked: str | None) -> int | None:
    """Return the kind's code, or None where every event counts, as it does in a log of one kind."""
    events = data.histories.events
    if events is None:
        refuse_goal_of_ratings(asked)
        return None
    kinds = data.catalog.kinds
    present = {kinds[code].name: code for code in np.unique(events.kinds).tolist()}
    name = goal_among(list(present), asked, kinds)
    return None if name is None else present[name]
