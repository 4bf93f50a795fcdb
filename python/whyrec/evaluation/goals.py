"""Which events of a test count as hits. A shop wants purchases, and mostly has views."""

import pandas as pd

from whyrec.domain.kinds import Kinds
from whyrec.errors import InputError, did_you_mean

ANY = "any"


def refuse_goal_of_ratings(asked: str | None) -> None:
    if asked not in (None, ANY):
        raise InputError(
            f"goal is {asked!r}, but these are ratings, which have no kinds of event. Leave it out."
        )


def goal_among(present: list[str], asked: str | None, kinds: Kinds) -> str | None:
    """Name the goal, given the kinds that a log has. None means that every event counts."""
    name = kinds.name_of(asked or "purchase")
    if asked not in (None, ANY) and name not in present:
        cure = did_you_mean(name, present) or f" It has: {', '.join(present)}."
        raise InputError(f"goal is {asked!r}, but the log has no such event that counts.{cure}")
    return name if asked != ANY and name in present and len(present) > 1 else None


def kinds_in(events: pd.DataFrame, kinds: Kinds) -> list[str]:
    """Name the kinds that count in a tidy table."""
    names = sorted(events["event"].unique()) if "event" in events else []
    return [name for name in names if kinds[kinds.code(name)].weight]
