"""The kind of event that Auto learns toward."""

import numpy as np

from whyrec.errors import InputError, did_you_mean
from whyrec.models.fitting.training import Training

ANY = "any"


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
    name = kinds.name_of(asked or "purchase")
    if asked is not None and name not in present:
        cure = did_you_mean(name, present) or f" It has: {', '.join(present)}."
        raise InputError(f"goal is {asked!r}, but the log has no such event that counts.{cure}")
    return present.get(name) if len(present) > 1 else None
