"""Whether experiments name false winners, and whether their intervals hold, on online-retail's real spending.

    python benchmarks/experiments.py  # about a minute

The customers of the log's last 60 days are dealt at random, 1,000 times. Each is exposed at their first order in those
days, and the results are looked at after every day. A lift is planted by multiplying what one variant's people spend.
"""

import numpy as np
import pandas as pd

from whyrec.datasets import locate
from whyrec.shop.statistics import Moments, compare

DAYS, RUNS = 60, 1000


def spending() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tell for each day whether a customer is exposed, and what they have spent since. Also return their past."""
    orders = pd.read_csv(locate("online-retail/orders.csv.xz"), parse_dates=["InvoiceDate"]).dropna(
        subset="CustomerID"
    )
    dates = orders["InvoiceDate"].dt.normalize()
    orders = orders.assign(
        day=(dates - dates.max()).dt.days + DAYS - 1, spent=orders["Quantity"] * orders["UnitPrice"]
    )
    later, earlier = orders[orders["day"] >= 0], orders[orders["day"] < 0]
    by_day = later.pivot_table("spent", "day", "CustomerID", ["sum", "max"]).reindex(range(DAYS)).fillna(0)
    since = by_day["sum"].cumsum().clip(lower=0)  # Their returns are taken off.
    before = earlier.groupby("CustomerID")["spent"].sum().clip(lower=0).reindex(since.columns, fill_value=0)
    return by_day["max"].cummax().to_numpy() > 0, since.to_numpy(), before.to_numpy()


def run(shares: list[float], lift: float, with_past: bool, data: tuple[np.ndarray, ...]) -> dict[str, float]:
    exposed, y, x = data
    x = x * exposed * with_past
    # They are in the order of `Moments`.
    terms = np.stack([exposed, y > 0, y, y * y, x, x * x, x * y], dtype=float)
    scale = np.array([1, 1, 1 + lift, (1 + lift) ** 2, 1, 1, 1 + lift])[:, None]
    draw, found = np.random.default_rng(0), []
    for _ in range(RUNS):
        variant = draw.choice(len(shares), y.shape[1], p=shares)
        sums = [terms @ (variant == each) * (scale if each else 1) for each in range(len(shares))]
        days = [[Moments(*own[:, day].tolist()) for own in sums] for day in range(DAYS)]
        looks = [(day, each) for day, moments in enumerate(days) for each in compare(moments) if each]
        truth = lift * y.sum(axis=1) / exposed.sum(axis=1).clip(1)
        last = looks[-1][1].difference
        found.append(
            {
                "named a winner": any(each.sign for _, each in looks),
                "a daily t-test did": any(t_test(own[0], each) for own in days for each in own[1:]),
                "difference always inside": all(
                    e.difference.low <= truth[d] <= e.difference.high for d, e in looks
                ),
                "lift always inside": all(e.lift.low <= lift <= e.lift.high for _, e in looks if e.lift),
                "last half-width": (last.high - last.low) / 2 / y[-1].mean(),
            }
        )
    return pd.DataFrame(found).mean().to_dict()


def t_test(a: Moments, b: Moments) -> bool:
    if min(a.people, b.people) < 2:
        return False
    variance = sum(each.scatter[0] / (each.people - 1) / each.people for each in (a, b))
    return abs(a.mean - b.mean) > 1.96 * variance**0.5


def main() -> None:
    data = spending()
    print(
        f"{data[0][-1].sum():,} customers, {DAYS} daily looks, {RUNS:,} runs; the half-width is a share of the mean"
    )
    cases = {
        "no lift, 50:50": ([0.5, 0.5], 0, True),
        "no lift, without the past": ([0.5, 0.5], 0, False),
        "no lift, 90:10": ([0.9, 0.1], 0, True),
        "no lift, three variants": ([1 / 3] * 3, 0, True),
        "lift of 10%": ([0.5, 0.5], 0.1, True),
        "lift of 50%": ([0.5, 0.5], 0.5, True),
        "lift of 50%, without the past": ([0.5, 0.5], 0.5, False),
        "lift of -30%": ([0.5, 0.5], -0.3, True),
    }
    table = pd.DataFrame({name: run(*case, data) for name, case in cases.items()}).T
    print(table.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
