"""Time and peak memory as the data grows. Each fit runs in a process of its own.

    WHYREC_DATA=... python benchmarks/scale.py [growth] [million] [sharing] [dask] [thin] [huge] [--plot FILE]

Peak memory is the whole process's, with the libraries and the caller's table of ratings.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil
from common import in_turn, machine, split
from scipy import sparse

import whyrec
from whyrec.models import named

TIMES = (1, 2, 5, 10)
GROWING = ("kahfm:epochs=10", "bmf")


def generated(users: int, items: int, likes: int, features: int = 1000) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw log-normal histories and a power law of popularity. Half of a user's likes are in one of 20 tastes."""
    random = np.random.default_rng(0)
    lengths = random.lognormal(0, 1, users)
    user = np.repeat(np.arange(users), np.ceil(lengths * 1.5 * likes / lengths.sum()).astype(int))
    fame = np.cumsum((np.arange(items) + items / 100) ** -1.0)
    item = fame.searchsorted(random.random(len(user)) * fame[-1])
    item = np.where(random.random(len(user)) < 0.5, item, np.minimum(item // 20 * 20 + user % 20, items - 1))
    pairs = random.permutation(pd.unique(user * items + item))[:likes]
    ratings = pd.DataFrame(
        {"user": (pairs // items).astype(np.int32), "item": (pairs % items).astype(np.int32)}
    )
    described = np.repeat(np.arange(items), 10)
    objects = (features / 20 * random.random(len(described)) ** 2).astype(int) * 20 + described % 20
    facts = pd.DataFrame(
        {"item": described, "predicate": "tag", "object": [f"tag {each}" for each in objects]}
    )
    return ratings, facts.drop_duplicates()


def measured(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def apart(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return the result, and the peak gigabytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, work, *arguments).result()


def fit_generated(spec: str, *shape: int) -> tuple[float, str]:
    ratings, facts = generated(*shape)
    start = time.perf_counter()
    model = named(spec).fit(ratings, facts)
    model.recommend(ratings["user"].unique()[:1000])
    return time.perf_counter() - start, " ".join(model.summary().splitlines())


def growth(plot: Path | None) -> None:
    rows = []
    for spec in GROWING:
        for times in TIMES:
            (seconds, summary), peak = apart(fit_generated, spec, 6040 * times, 3700, 1_000_000 * times)
            rows.append((summary.split("(")[0], times, seconds, peak))
            print(f"{times:3} times ml-1m: {seconds:6.1f} s, {peak:.2f} GB. {summary}", flush=True)
    if plot:
        draw(pd.DataFrame(rows, columns=["model", "times", "Seconds", "Peak GB"]), plot)


def draw(table: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3), layout="constrained")
    for axes, column in zip(figure.subplots(1, 2), ("Seconds", "Peak GB"), strict=True):
        for model, rows in table.groupby("model"):
            [line] = axes.plot(rows["times"], rows[column], "o-", label=model)
            axes.plot(rows["times"], rows[column].iloc[0] * rows["times"], ":", color=line.get_color())
        axes.set(xlabel="Users and ratings, in multiples of ml-1m", ylabel=column, xticks=TIMES, ylim=0)
        axes.spines[["top", "right"]].set_visible(False)
    axes.plot([], [], ":", color="gray", label="in proportion")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def thin() -> None:
    """Auto's work should follow the ratings, and not the square of the items."""
    (few, _), (many, _) = (fit_generated("auto", 500, items, 12_000) for items in (300, 3000))
    print(
        f"Auto on 12,000 ratings: {few:.1f} s over 300 items, and {many / few:.1f} times that over 3,000.",
        flush=True,
    )


def fit_huge() -> str:
    from implicit.cpu.als import AlternatingLeastSquares

    ratings, facts = generated(1_000_000, 300_000, 20_000_000, features=20_000)
    start = time.perf_counter()
    model = whyrec.Auto().fit(ratings, facts)
    seconds, users = time.perf_counter() - start, ratings["user"][:100].tolist()
    # What a request costs implicit doesn't depend on the values of its factors.
    als, matrix = AlternatingLeastSquares(64), sparse.csr_matrix(([1.0] * len(ratings), ratings.to_numpy().T))
    als.user_factors, als.item_factors = (
        np.random.default_rng(0).random((n, 64), np.float32) for n in matrix.shape
    )
    ours, theirs = in_turn(
        lambda: [model.rank(whyrec.Query(user)).items for user in users],
        lambda: [als.recommend(user, matrix[user]) for user in users],
        runs=5,
    )
    return f"{seconds:.0f} s. A request takes {10 * ours:.2f} ms, and implicit's {10 * theirs:.2f}.\n{model.summary()}"


def private_bytes(path: Path) -> int:
    before = psutil.Process().memory_full_info().uss
    model = whyrec.load(path, mapped=True)
    model.recommend(list(range(200)))
    return psutil.Process().memory_full_info().uss - before


def sharing() -> None:
    with TemporaryDirectory() as folder:
        whyrec.EASE(solver="dense").fit(*generated(20_000, 8000, 500_000)).save(
            path := Path(folder) / "m.whyrec"
        )
        start = time.perf_counter()
        mapped = whyrec.load(path, mapped=True)
        seconds, size = time.perf_counter() - start, path.stat().st_size / 1e6
        private = apart(private_bytes, path)[0] / 1e6
        print(
            f"A {size:.0f} MB {mapped!r} loads in {seconds:.2f} s. "
            f"A second process that serves it adds {private:.0f} MB."
        )


def dask() -> None:
    """Time ItemKNN on amazon-book in two worker processes, by their CPU time for each user."""
    from distributed import Client

    train = split("amazon-book")[0].sample(frac=1, random_state=0)
    some = train[train["user"].isin(train["user"].unique()[::20])]
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with TemporaryDirectory() as name, Client(**local) as client:
        folder, model = Path(name), whyrec.ItemKNN()
        (folder / "all").mkdir()
        for part in range(4):
            train.iloc[part::4].to_parquet(folder / f"all/{part}.parquet", index=False)
        some.to_parquet(folder / "some.parquet", index=False)
        # A first fit keeps the imports out of the timing.
        whyrec.cluster.fit(model, folder / "some.parquet", client=client)

        def timed(
            label: str, rows: pd.DataFrame, work: Callable[..., Any], *paths: str, **options: Any
        ) -> None:
            before = sum(client.run(time.process_time).values())
            work(model, *(folder / path for path in paths), client=client, **options)
            spent = sum(client.run(time.process_time).values()) - before
            print(f"Dask, {label}: {1e6 * spent / rows['user'].nunique():.0f} µs a user", flush=True)

        timed("fitting", train, whyrec.cluster.fit, "all")
        timed("top 10", train, whyrec.cluster.recommend, "all", "lists")
        timed("top 10 with reasons", some, whyrec.cluster.recommend, "some.parquet", "reasons", explain=True)
        alone, lists = whyrec.ItemKNN().fit(train).recommend(), pd.read_parquet(folder / "lists")
        same = len(alone.merge(lists, on=["user", "item", "rank"]))
        print(f"Dask: {same:,} of {len(alone):,} rows equal those of one machine.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["growth", "million", "sharing", "dask", "thin", "huge"])
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    print(machine(), flush=True)
    if "growth" in arguments.runs:
        growth(arguments.plot)
    if "million" in arguments.runs:
        (seconds, summary), peak = apart(fit_generated, "kahfm", 1_000_000, 50_000, 20_000_000)
        print(f"A million users: {seconds:.0f} s, {peak:.1f} GB. {summary}", flush=True)
    if "sharing" in arguments.runs:
        sharing()
    if "dask" in arguments.runs:
        dask()
    if "thin" in arguments.runs:
        thin()
    if "huge" in arguments.runs:
        told, peak = apart(fit_huge)
        print(f"Auto on 20 million events and 300,000 items: {peak:.1f} GB, {told}")
