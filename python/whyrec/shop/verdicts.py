"""An experiment's comparisons, in words."""

import math
from collections.abc import Mapping

from whyrec.shop.statistics import FEWEST_ACTIVE, FEWEST_PEOPLE, Comparison
from whyrec.text import listing

VOID = "No verdict. The variants' people can't be compared."

_WORTH_KNOWING = 0.05  # People are reckoned for no smaller lift than this.
_MORE = {"revenue": ("more", "less"), "purchases": ("more", "fewer"), "clicks": ("more", "fewer")}


def people_needed(comparison: Comparison | None) -> int | None:
    """Tell how many more people the two variants need, if the difference stays as it is and is worth knowing."""
    if comparison is None or comparison.sign:
        return None
    difference = max(abs(comparison.difference.estimate), _WORTH_KNOWING * comparison.baseline)
    more = comparison.people_for(difference) - comparison.people if difference > 0 else 0
    return max(FEWEST_PEOPLE, round(more, 1 - math.floor(math.log10(more)))) if more > 0 else 0


def percent(share: float, sign: str = "") -> str:
    return format(share, f"{sign}.0%" if abs(share) >= 0.0995 else f"{sign}.1%")


def winner(control: str, comparisons: Mapping[str, Comparison | None]) -> str | None:
    """Pick the best of the variants that beat the control, or else the control if it beats them all."""
    better = {name: each.difference.estimate for name, each in comparisons.items() if each and each.sign > 0}
    if better:
        return max(better, key=better.__getitem__)
    return control if all(each and each.sign < 0 for each in comparisons.values()) else None


def verdict(control: str, comparisons: Mapping[str, Comparison | None], metric: str) -> str:
    if not any(comparisons.values()):
        return (
            f"Too early to tell. Each variant needs {FEWEST_PEOPLE} people, and {FEWEST_ACTIVE} people must have "
            f"brought {metric}."
        )
    better = [name for name, each in comparisons.items() if each and each.sign > 0]
    sentences = [_sentence(name, control, each, metric) for name, each in comparisons.items()]
    if len(better) > 1:
        sentences.append("To choose between them, try one against another.")
    if better and len(comparisons) > 1:  # They are compared with the control, and not with each other.
        lead = f"{listing([f'“{name}”' for name in better])} {'beat' if better[1:] else 'beats'} “{control}”."
    elif best := winner(control, comparisons):
        lead = f"“{best}” wins."
    else:
        lead = "No winner yet."
    return " ".join([lead, *sentences])


def _sentence(name: str, control: str, comparison: Comparison | None, metric: str) -> str:
    if comparison is None:
        return f"“{name}” has too few people to tell."
    more, less = _MORE[metric]
    if comparison.lift:
        estimate, low, high = (percent(abs(each)) for each in comparison.lift)
    else:
        estimate, low, high = (f"{abs(each):,.2f}" for each in comparison.difference)
    against = f"{metric} per person than “{control}”"
    if comparison.sign > 0:
        return f"“{name}” brings {estimate} {more} {against} (between {low} and {high})."
    if comparison.sign < 0:
        return f"“{name}” brings {estimate} {less} {against} (between {high} and {low})."
    needed = people_needed(comparison)
    outlook = (
        f"Telling may take about {needed:,} more people in the two." if needed else "Any difference is small."
    )
    return f"“{name}” brings anything from {low} {less} to {high} {more} {against}. {outlook}"
