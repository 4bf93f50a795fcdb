"""Auto with no settings on every data set, as a ratio to the best of the tuned baselines.

    WHYREC_DATA=... python benchmarks/accuracy.py [NAME ...] [--inner] [--no-facts] [--als] [--seed 1]

Judge a change by its worst ratio and its mean, with --inner. That measures on a split of the training rows,
so that no test file shapes the product. The baselines are measured once, and kept in --cache.
--als also times one fit of implicit's ALS with 128 factors and 15 rounds. All times are of one thread.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import TEST_USERS, TUNING_USERS, baselines
from common import machine
from common import split as fixed_split
from scipy import sparse
from splits import SPLITS
from threadpoolctl import threadpool_limits

import whyrec
from whyrec.evaluation import measure_users

# The test of the first differs in kind from its training rows, and the ratings of the second look random.
ASIDE = ("yahoo-paper", "places-id")


def als_seconds(train: pd.DataFrame) -> float:
    from implicit.cpu.als import AlternatingLeastSquares

    cells = [1.0] * len(train), (pd.factorize(train["user"])[0], pd.factorize(train["item"])[0])
    als = AlternatingLeastSquares(128, iterations=15, random_state=0, num_threads=1)
    matrix, start = sparse.csr_matrix(cells, dtype="f4"), time.process_time()
    als.fit(matrix, show_progress=False)
    return time.process_time() - start


def new_books() -> None:
    """Every book whose id divides by 5 is held out, added by its facts, and ranked among the other new ones.

    A new item's score owes nothing to the model's own but its scale, so a quick model stands in for Auto.
    """
    *parts, facts = fixed_split("amazon-book")
    rows = pd.concat(parts)
    held, new = (table["item"].astype(int) % 5 == 0 for table in (rows, facts))
    model = whyrec.Auto(time_limit=1).fit(rows[~held], facts[~new]).add_items(facts[new])
    lists = model.recommend(rows["user"][held].unique(), 20, allow=facts["item"][new].unique())
    recall, ndcg = measure_users(lists, rows[held], 20)[["recall", "ndcg"]].mean()
    print(f"\nnew-books\n  recall@20 {recall:.4f}, nDCG@20 {ndcg:.4f}", flush=True)


def ratios(name: str, arguments: argparse.Namespace) -> list[float]:
    """Return a ratio for each of the set's tasks."""
    whole = SPLITS[name]()
    split, part, users = (
        (whole.inner(), "inner", TUNING_USERS) if arguments.inner else (whole, "test", TEST_USERS)
    )
    start = time.process_time()
    model = whyrec.Auto(seed=arguments.seed, threads=1).fit(
        split.train, split.facts if arguments.facts else None
    )
    seconds = time.process_time() - start
    print(f"\n{name}\n{model.summary()}\n  The fit took {seconds:.0f} CPU seconds.", flush=True)
    if arguments.als:
        print(f"  That is {seconds / als_seconds(split.train):.1f} fits of implicit's ALS.")
    ours = {}
    for label, task in split.tasks.items():
        each = task.sample(users).measure(model)
        ours[label], error = each["ndcg"].mean(), 1.96 * each["ndcg"].sem()
        others = ", ".join(f"{metric} {each[metric].mean():.4f}" for metric in ("recall", "hit_rate", "mrr"))
        print(f"  {name} {label}: nDCG@{task.n} {ours[label]:.4f} +/- {error:.4f}, {others}", flush=True)
    peers, found = baselines(name, whole, arguments.cache), []
    for label, ndcg in ours.items():
        theirs = {peer: results[label][part] for peer, results in peers.items()}
        found.append(ndcg / theirs[best := max(theirs, key=theirs.__getitem__)])
        print(f"  {name} {label}: {found[-1]:.3f} times {best}'s {theirs[best]:.4f}", flush=True)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=[*SPLITS, "new-books"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/whyrec/baselines")
    for flag, default in (("--inner", False), ("--facts", True), ("--als", False)):
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, default=default)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine())
    counted = []
    with threadpool_limits(1):
        for name in arguments.names:
            if name == "new-books":
                new_books()
            else:
                counted += ratios(name, arguments) * (name not in ASIDE)
    if counted:
        print(f"\nThe worst ratio is {min(counted):.3f}, and the mean {np.mean(counted):.3f}.")
        print(f"That leaves out {' and '.join(ASIDE)}.")
