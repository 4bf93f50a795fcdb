"""Comparing an experiment's variants, with intervals that hold however often they are looked at.

The intervals are asymptotic confidence sequences (Waudby-Smith and others, 2021, arXiv 2103.06476). What people
bought before they were exposed is taken out of the noise (CUPED: Deng and others, 2013).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy import special

ALPHA = 0.05  # This is the chance that any interval of an experiment's metric ever misses.
FEWEST_PEOPLE = 100  # With fewer in a variant, a mean is too far from normal for an interval.
FEWEST_ACTIVE = 10  # So many people in the two variants must have done anything.
# From a fifth of this many people to a thousand times it, the width changes by about a quarter.
_TIGHTEST_AT = 5000
_SPLIT_ALARM = 0.0001  # It is this low since the split is looked at as often as the results.


class Moments(NamedTuple):
    """Sums over one variant's people of a metric `y`, and of its value `x` before they were exposed."""

    people: int = 0
    nonzero: float = 0.0
    y: float = 0.0
    yy: float = 0.0
    x: float = 0.0
    xx: float = 0.0
    xy: float = 0.0

    @property
    def mean(self) -> float:
        return self.y / self.people if self.people else 0.0

    @property
    def scatter(self) -> tuple[float, float, float]:
        """The sums yy, xx and xy about the means."""
        n = max(self.people, 1)
        return self.yy - self.y**2 / n, self.xx - self.x**2 / n, self.xy - self.x * self.y / n


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Comparison(NamedTuple):
    """A variant against the control."""

    difference: Interval  # It is for each person.
    lift: Interval | None  # It is a share of the control's mean, unless that may be 0.
    baseline: float  # This is the control's mean.
    people: int  # The two variants have this many together.
    alpha: float

    @property
    def sign(self) -> int:
        """1 if the variant is better, -1 if it is worse, and 0 if that is still open."""
        return int(self.difference.low > 0) - int(self.difference.high < 0)

    def people_for(self, difference: float) -> int:
        """Tell how many people the two variants need in all, for an interval to reach no further than this from its
        middle.
        """
        unit = (self.difference.high - self.difference.estimate) / width(self.people, self.alpha)
        people = float(self.people)
        for _ in range(5):  # The width hardly depends on the people, so this settles at once.
            people = self.people * (unit * width(max(people, self.people), self.alpha) / difference) ** 2
        return math.ceil(people)


def width(people: float, alpha: float) -> float:
    """Return half an interval's width, in standard errors. A test that is looked at only once has 1.96."""
    spread = people * 8 / _TIGHTEST_AT
    return math.sqrt(2 * (spread + 1) / spread * math.log(math.sqrt(spread + 1) / alpha))


def compare(variants: Sequence[Moments]) -> list[Comparison | None]:
    """Compare each of the others with the first. A result is None where there are too few people to say anything."""
    control, *others = variants
    return [_compare(control, each, ALPHA / len(others)) for each in others]


def _compare(control: Moments, variant: Moments, alpha: float) -> Comparison | None:
    pair = (control, variant)
    if (
        min(control.people, variant.people) < FEWEST_PEOPLE
        or control.nonzero + variant.nonzero < FEWEST_ACTIVE
    ):
        return None
    people = control.people + variant.people
    _, xx, xy = (a + b for a, b in zip(control.scatter, variant.scatter, strict=True))
    slope, usual_x = xy / xx if xx > 1e-9 else 0.0, (control.x + variant.x) / people
    means = [each.mean - slope * (each.x / each.people - usual_x) for each in pair]
    left = [max(yy - 2 * slope * xy + slope**2 * xx, 0.0) for yy, xx, xy in (each.scatter for each in pair)]
    # A small variant has often not met its big spenders yet, so its own variance would be too low.
    pooled = sum(left) / (people - 3)
    variances = [
        max(own / (each.people - 1), pooled) / each.people for own, each in zip(left, pair, strict=True)
    ]
    reach = width(people, alpha)
    difference, margin = means[1] - means[0], reach * math.sqrt(sum(variances))
    interval = Interval(difference, difference - margin, difference + margin)
    return Comparison(interval, _lift(means, variances, reach), means[0], people, alpha)


def _lift(means: Sequence[float], variances: Sequence[float], reach: float) -> Interval | None:
    """Return Fieller's interval for the ratio of the means, less 1. It holds 0 exactly when the difference's does."""
    control, variant = means
    firm, other = (mean**2 - reach**2 * variance for mean, variance in zip(means, variances, strict=True))
    if firm <= 0 or control <= 0:
        return None
    root = math.sqrt(max((control * variant) ** 2 - firm * other, 0.0))
    low, high = ((control * variant + each) / firm for each in (-root, root))
    return Interval(variant / control - 1, max(low, 0.0) - 1, high - 1)


def fits_split(people: Sequence[int], shares: Sequence[float]) -> bool:
    """Tell whether chance could have dealt the people so. If not, some variant's people are being lost."""
    expected = [share * sum(people) for share in shares]
    if min(expected) < 5:
        return True
    distance = sum((count - due) ** 2 / due for count, due in zip(people, expected, strict=True))
    return bool(special.chdtrc(len(people) - 1, distance) >= _SPLIT_ALARM)
