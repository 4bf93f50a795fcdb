"""Auto on the fixed benchmarks, with no settings: recall and nDCG on each test file.

    WHYREC_DATA=... python benchmarks/accuracy.py [NAME ...] [--seeds 3] [--baselines] [--no-facts] [--als]

The baselines are tuned as Auto tunes its parts: on the same folds of the training file, by the same search,
with the same weights on histories. p is that of a paired t-test against Auto, with Holm's correction.
--als also times one fit of implicit's ALS with 128 factors and 15 rounds.
"""

import argparse
import time
import warnings
from dataclasses import replace

import pandas as pd
from common import best, machine, split
from scipy import sparse
from threadpoolctl import threadpool_limits

import whyrec
from whyrec.evaluation import measure_users, paired_tests
from whyrec.models.auto import plan
from whyrec.models.auto.tuning import Trial, stop_early, tune
from whyrec.models.auto.validation import cut_folds
from whyrec.models.fitting.method import method_of

# Each with the length of its lists.
NAMES = {"yahoo-leaderboard": 10, "ml-100k": 10, "ml-1m": 10, "yahoo-paper": 10}
NAMES |= {"amazon-book": 20, "new-books": 20, "gowalla": 20, "beauty": 10, "toys": 10}


def tuned_baselines(train: pd.DataFrame, facts: pd.DataFrame | None) -> list[whyrec.Model]:
    data, _ = method_of(whyrec.Auto()).intake.read(train, facts, None)
    folds, history, found = cut_folds(data, 0, 5), plan.history_grid(data), []
    for part in plan.candidates(data, seed=0, threads=None):
        model, grid = part.model, {**part.grid, **history}
        if isinstance(model, whyrec.EASE):
            model, grid = (
                replace(model, fact_weight=0),
                {k: v for k, v in grid.items() if k not in ("fact_weight", "weighting")},
            )
        if isinstance(model, whyrec.KaHFM):
            found.append(stop_early(model, folds).model)
        elif isinstance(model, whyrec.Popular):
            found.append(model)
        elif type(model).__name__ in whyrec.__all__:
            found.append(tune(Trial.of(model, folds), grid, folds).model)
    return found


def als_seconds(train: pd.DataFrame) -> float:
    from implicit.cpu.als import AlternatingLeastSquares

    cells = [1.0] * len(train), (pd.factorize(train["user"])[0], pd.factorize(train["item"])[0])
    with threadpool_limits(1, "blas"):
        als, matrix = (
            AlternatingLeastSquares(128, iterations=15, random_state=0),
            sparse.csr_matrix(cells, dtype="f4"),
        )
        return best(lambda: als.fit(matrix, show_progress=False), 1)[0]


def new_books() -> None:
    """Every book whose id divides by 5 is held out, added by its facts, and ranked among the other new ones.

    A new item's score owes nothing to the model's own but its scale, so a quick model stands in for Auto.
    """
    *parts, facts = split("amazon-book")
    rows = pd.concat(parts)
    held, new = (table["item"].astype(int) % 5 == 0 for table in (rows, facts))
    model = whyrec.Auto(time_limit=1).fit(rows[~held], facts[~new]).add_items(facts[new])
    lists = model.recommend(rows["user"][held].unique(), 20, allow=facts["item"][new].unique())
    recall, ndcg = measure_users(lists, rows[held], 20)[["recall", "ndcg"]].mean()
    print(f"\nnew-books\n  recall@20 {recall:.4f}, nDCG@20 {ndcg:.4f}", flush=True)


def run(name: str, arguments: argparse.Namespace) -> None:
    (train, test, facts), n = split(name), NAMES[name]
    facts = facts if arguments.facts else None

    def measured(model: whyrec.Model) -> pd.DataFrame:
        return measure_users(model.recommend(test["user"].unique(), n), test, n)

    runs, seconds = [], []
    for seed in range(arguments.seeds):
        start = time.perf_counter()
        model = whyrec.Auto(seed=seed).fit(train, facts)
        seconds.append(time.perf_counter() - start)
        runs.append(measured(model))
    mean, each = sum(runs) / len(runs), ", ".join(f"{run['ndcg'].mean():.4f}" for run in runs)
    print(
        f"\n{name}\n{model.summary()}\n  Auto: recall@{n} {mean['recall'].mean():.4f}, "
        f"nDCG@{n} {mean['ndcg'].mean():.4f} ({each}; slowest fit {max(seconds):.0f} s)",
        flush=True,
    )
    if arguments.als:
        print(
            f"  The fit takes as long as {max(seconds) / als_seconds(train):.1f} of implicit's ALS.",
            flush=True,
        )
    if arguments.baselines:
        values = {"Auto": mean["ndcg"]}
        values |= {
            type(m).__name__: measured(m.fit(train, facts))["ndcg"] for m in tuned_baselines(train, facts)
        }
        for row in paired_tests(values, against="Auto").itertuples():
            print(
                f"  {row.model:<14}{values[row.model].mean():.4f}  {row.difference:+.4f}, p = {row.p:.2g}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(NAMES))
    parser.add_argument("--seeds", type=int, default=1)
    for flag, default in (("--baselines", False), ("--facts", True), ("--als", False)):
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, default=default)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine())
    for each in arguments.names:
        new_books() if each == "new-books" else run(each, arguments)
