"""When an event happened, as the condition of a triple."""

import numpy as np
import pandas as pd

from whyrec.domain.interactions import FIRST_DATE
from whyrec.errors import InputError, spelled

# Each has the field of a time that counts, the names in order, and the place of each of its values among them.
_OCCASIONS = {
    "weekday": ("day_of_week", "Mon Tue Wed Thu Fri Sat Sun", np.arange(7)),
    "month": ("month", "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", np.arange(-1, 12)),
    "season": ("month", "Dec-Feb Mar-May Jun-Aug Sep-Nov", np.arange(13) % 12 // 3),
    "daytime": ("hour", "night morning afternoon evening", np.arange(24) // 6),
}


def occasions(rows: pd.DataFrame, when: str) -> pd.Series:
    """Return the occasion of each row of tidy ratings or events."""
    if when == "event" and "event" in rows:
        return rows["event"]
    if when not in _OCCASIONS:
        raise InputError(
            f"when is {when!r}. Choose one of: {', '.join(_OCCASIONS)}; or event, for a log with kinds of event. "
            f"For a column of your own, such as tags, read triples with {spelled(format='triples')}."
        )
    if "timestamp" not in rows or rows["timestamp"].median() < FIRST_DATE:
        raise InputError(f"{spelled(when=when)} needs dates, and the rows have none. Give a column of them.")
    part, names, places = _OCCASIONS[when]
    times = pd.Series(rows["timestamp"].to_numpy().astype("datetime64[s]"))
    codes = places[getattr(times.dt, part).to_numpy()]
    return pd.Series(pd.Categorical.from_codes(codes, names.split(), ordered=True), rows.index)
