"""whyrec beside implicit and Cornac, in one process, on the same data and the same number of threads.

    WHYREC_DATA=... python benchmarks/speed.py [bpr] [limit] [knn] [latency] [--threads 2] [--model auto.whyrec]

Each time is the best of a few runs, taken in turn. An epoch's time is the difference between two fits of
different lengths, so that set-up counts for nobody.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import best, in_turn, machine, report, split
from scipy import sparse
from threadpoolctl import threadpool_limits

import whyrec
from whyrec import _core, kernels

FACTORS = {64: 10, 750: 4, 3000: 2}  # Each number of factors has its number of epochs to time.
RATES = (0.05, 0.0025, 0.0025, 0.00025)


def numbered(ratings: pd.DataFrame) -> tuple[pd.DataFrame, sparse.csr_matrix]:
    pairs = pd.DataFrame({name: pd.factorize(ratings[name])[0] for name in ("user", "item")})
    return pairs, sparse.csr_matrix((np.ones(len(pairs), np.float32), (pairs["user"], pairs["item"])))


def per_epoch(fits: dict[Callable[[int], object], int]) -> list[float]:
    """Time one epoch of each fit, from a run of that many epochs more than one."""
    times = in_turn(*(partial(fit, n) for fit, epochs in fits.items() for n in (1 + epochs, 1)), runs=3)
    return list((np.array(times[::2]) - times[1::2]) / list(fits.values()))


def race_bpr(threads: int) -> None:
    import cornac
    import implicit

    pairs, matrix = numbered(split("ml-1m")[0])
    rows = cornac.data.Dataset.from_uir([(user, item, 1.0) for user, item in pairs.to_numpy().tolist()])

    def ours(factors: int, epochs: int) -> None:
        whyrec.BPRFM(factors=factors, epochs=epochs, threads=threads).fit(pairs)

    def implicits(factors: int, epochs: int) -> None:
        model = implicit.cpu.bpr.BayesianPersonalizedRanking(
            factors, 0.05, 0.0025, iterations=epochs, num_threads=threads
        )
        model.fit(matrix, show_progress=False)

    def cornacs(factors: int, epochs: int) -> None:
        model = cornac.models.BPR(k=factors, max_iter=epochs, learning_rate=0.05, lambda_reg=0.0025)
        model.num_threads = threads
        model.fit(rows)

    for factors, epochs in FACTORS.items():
        lengths = {ours: 4 * epochs, implicits: epochs, cornacs: epochs}
        own, *peers = per_epoch({partial(fit, factors): n for fit, n in lengths.items()})
        theirs, faster = min(zip(peers, ("implicit", "Cornac"), strict=True))
        report(f"BPR epoch, ml-1m, {factors} factors", own, faster, theirs)


def step_time(likes: sparse.csr_matrix, factors: int, threads: int, steps: float) -> float:
    """Measure the nanoseconds that one thread takes for a step, sampling included."""
    random, epochs = np.random.default_rng(0), max(1, int(steps / likes.nnz))
    users, items = (
        kernels.padded(random.normal(0, 0.3 / factors**0.5, (rows, factors))) for rows in likes.shape
    )
    train = partial(
        _core.train_epochs, kernels.raw(likes), users, items, np.zeros(len(items), np.float32), RATES, 0
    )
    return 1e9 * threads * best(partial(train, (0, epochs), threads, None), 3)[0] / (epochs * likes.nnz)


def cache_limit(threads: int) -> None:
    """Compare with a problem so small that all its rows stay in a core's second-level cache."""
    matrix = numbered(split("ml-1m")[0])[1]
    for factors in FACTORS:
        side = min(100, 60_000 // factors)
        tiny = sparse.csr_matrix(np.add.outer(range(side), range(side)) % 2)
        real, cached = (
            step_time(matrix, factors, threads, 1e9 / factors),
            step_time(tiny, factors, 1, 3e8 / factors),
        )
        print(
            f"{_core.simd():<9}{factors:5} factors: {real:6.0f} ns a step on ml-1m, "
            f"{cached:6.0f} ns in cache: {cached / real:.0%} of the limit",
            flush=True,
        )


def race_knn(threads: int, k: int = 100) -> None:
    from implicit.nearest_neighbours import CosineRecommender

    pairs, matrix = numbered(split("amazon-book")[0])

    def theirs() -> None:
        model = CosineRecommender(K=k, num_threads=threads)
        model.fit(matrix, show_progress=False)
        model.recommend(np.arange(matrix.shape[0]), matrix, N=10)

    def ours() -> None:
        whyrec.ItemKNN(neighbors=k, threads=threads).fit(pairs).recommend()

    own, peer = in_turn(ours, theirs, runs=5)
    report(f"ItemKNN fit and all lists, amazon-book, K={k}", own, "implicit", peer)


def race_latency(threads: int, path: Path | None) -> None:
    from implicit.cpu.als import AlternatingLeastSquares

    train, _, facts = split("ml-1m")
    matrix, names = numbered(train)[1], train["user"].unique().tolist()
    als = AlternatingLeastSquares(64, num_threads=threads, random_state=0)
    als.fit(matrix, show_progress=False)
    users = np.random.default_rng(0).permutation(len(names))[:200]

    def theirs(user: int) -> None:
        weights = None  # The user's factorization is reused for their other items.
        for item in als.recommend(user, matrix[user], N=10)[0]:
            weights = als.explain(user, matrix, item, user_weights=weights, N=3)[2]

    with TemporaryDirectory() as folder:
        if path is None:
            whyrec.Auto(threads=threads).fit(train, facts).save(path := Path(folder) / "auto.whyrec")
        model = whyrec.load(path, threads=threads)
    ways = {
        "themes": lambda user: model.recommend(names[user], explain=True),
        "short": lambda user: model.recommend(names[user], explain="short"),
        "bare": lambda user: model.rank(whyrec.Query(names[user])).items,
        "explained": theirs,
        "plain": lambda user: als.recommend(user, matrix[user], N=10),
    }
    times = in_turn(*(partial(way, user) for way in ways.values() for user in users), runs=7)
    mean = dict(zip(ways, np.reshape(times, (len(ways), -1)).mean(axis=1), strict=True))
    report("One top 10 with themes, Auto, ml-1m", mean["themes"], "implicit's ALS", mean["explained"])
    report("The same with short reasons", mean["short"], "implicit's ALS", mean["explained"])
    report("The same without reasons or a frame", mean["bare"], "its recommend", mean["plain"])


def race_reasons(threads: int, path: Path | None) -> None:
    """Time everyone's lists with short reasons, beside the same lists without."""
    if path is None:
        train, _, facts = split("amazon-book")
        model = whyrec.Auto(threads=threads).fit(train, facts)
    else:
        model = whyrec.load(path, threads=threads)
    plain, short = in_turn(model.recommend, partial(model.recommend, explain="short"), runs=2)
    print(
        f"Everyone's lists: {plain:.2f} s; with short reasons {short:.2f} s, {short / plain:.1f} times as long"
    )


def help_time() -> None:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "whyrec", "--help"], check=True, capture_output=True)
    print(f"whyrec --help: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "races", nargs="*", default=["bpr", "limit", "paths", "knn", "latency", "reasons", "help"]
    )
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--model", type=Path, help="A model that was fitted on the race's data.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine(), flush=True)
    for race in arguments.races:
        if race == "paths":
            for simd in _core.simd_paths()[1:]:
                command = [sys.executable, __file__, "limit", "--threads", str(arguments.threads)]
                subprocess.run(command, env={**os.environ, "WHYREC_SIMD": simd}, check=True)
        elif race == "help":
            help_time()
        else:
            races = {
                "bpr": race_bpr,
                "limit": cache_limit,
                "knn": race_knn,
                "latency": partial(race_latency, path=arguments.model),
                "reasons": partial(race_reasons, path=arguments.model),
            }
            # The package implicit asks for this. Our own limit is set by whyrec.
            with threadpool_limits(1, "blas"):
                races[race](arguments.threads)
