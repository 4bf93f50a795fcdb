"""Intervals and verdicts, against slow and obvious sums and against simulations."""

import numpy as np
import pytest

from whyrec.shop import statistics, verdicts
from whyrec.shop.lineup import dealt
from whyrec.shop.statistics import Moments, compare


def moments(y, x=None):
    x = np.zeros(len(y)) if x is None else x
    return Moments(len(y), np.count_nonzero(y), y.sum(), y @ y, x.sum(), x @ x, x @ y)


def spending(draw, people, lift=1.0):
    """Before and after. Most buy nothing, and a few buy much."""
    habit = draw.lognormal(3, 1, people)
    return (habit * draw.poisson(0.8, people) * lift, habit * draw.poisson(3, people))


def test_the_difference_is_that_of_a_regression_on_the_variant_and_the_past():
    draw = np.random.default_rng(0)
    (ya, xa), (yb, xb) = spending(draw, 3000), spending(draw, 2000, 1.3)
    design = np.c_[np.ones(5000), np.arange(5000) >= 3000, np.r_[xa, xb]]
    (found,), (plain,) = compare([moments(ya, xa), moments(yb, xb)]), compare([moments(ya), moments(yb)])
    assert found.difference.estimate == pytest.approx(
        np.linalg.lstsq(design, np.r_[ya, yb], rcond=None)[0][1]
    )
    assert np.ptp(found.difference) < 0.95 * np.ptp(plain.difference)
    assert found.lift.low < 0.3 < found.lift.high


def test_the_width_is_the_published_one():
    """With n times rho squared at 8, that is the root of 2 * 9 / 8 * ln(3 / alpha)."""
    assert statistics.width(5000, 0.05) == pytest.approx(3.0352, abs=1e-4)


@pytest.mark.parametrize("lift", [1.0, 1.5])
def test_intervals_hold_though_they_are_looked_at_thirty_times(lift):
    draw, missed, naive, won = np.random.default_rng(1), 0, 0, 0
    for _ in range(200):
        a, b = spending(draw, 3000), spending(draw, 3000, lift)
        looks = [
            compare([moments(*(c[:n] for c in each)) for each in (a, b)])[0] for n in range(100, 3001, 100)
        ]
        assert all((each.lift.low > 0) == (each.sign > 0) for each in looks if each.lift)
        missed += any(each.lift and not each.lift.low < lift - 1 < each.lift.high for each in looks)
        errors = [np.ptp(each.difference) / 2 / statistics.width(each.people, 0.05) for each in looks]
        naive += any(
            abs(each.difference.estimate) > 1.96 * error for each, error in zip(looks, errors, strict=True)
        )
        won += any(each.sign > 0 for each in looks)
    assert missed <= 10
    assert naive > 30 and won <= 10 if lift == 1 else won > 160


def test_more_variants_widen_the_intervals_and_few_people_give_none():
    draw = np.random.default_rng(2)
    a, b, c = (moments(*spending(draw, people)) for people in (500, 500, 99))
    (alone,), (among, few) = compare([a, b]), compare([a, b, c])
    assert few is None and np.ptp(among.difference) > np.ptp(alone.difference)
    assert compare([Moments(), Moments()]) == compare([Moments(500), Moments(500)]) == [None]


def test_the_people_needed_would_bring_the_interval_down_to_the_difference():
    draw = np.random.default_rng(3)
    pair = [moments(*spending(draw, 1000, lift)) for lift in (1, 1.1)]
    (found,) = compare(pair)
    times = 1 + verdicts.people_needed(found) / 2000
    (later,) = compare([Moments(*(times * each for each in own)) for own in pair])
    wanted = max(abs(found.difference.estimate), 0.05 * found.baseline)
    assert times > 2 and np.ptp(later.difference) / 2 == pytest.approx(wanted, rel=0.03)


def test_verdicts():
    def said(*means):
        control, *others = (moments(np.tile([0.0, 2 * mean], 5000)) for mean in means)
        compared = dict(zip("BC", compare([control, *others]), strict=False))
        return verdicts.winner("A", compared), verdicts.verdict("A", compared, "purchases")

    assert said(1, 1.2) == (
        "B",
        "“B” wins. “B” brings 20% more purchases per person than “A” (between 15% and 26%).",
    )
    assert said(1, 0.5, 0.6)[0] == "A" and "50% fewer purchases" in said(1, 0.5)[1]
    assert said(1, 1.2, 1.3)[1].startswith("“B” and “C” beat “A”.")
    assert said(1, 1.2, 1.01)[1].startswith("“B” beats “A”.")
    assert said(1, 0.5, 1.01)[0] is None and "No winner yet" in said(1, 1.01)[1]


def test_people_are_dealt_by_the_split_and_anew_in_each_experiment():
    shares = {"a": 0.2, "b": 0.8}
    one, other = (
        [dealt(name, str(user), shares) == "a" for user in range(20_000)] for name in ("one", "other")
    )
    assert statistics.fits_split([sum(one), 20_000 - sum(one)], [0.2, 0.8])
    assert not statistics.fits_split([4300, 15_700], [0.2, 0.8])
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03
