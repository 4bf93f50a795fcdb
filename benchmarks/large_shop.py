"""Auto with a goal, attributes and vectors on a generated shop: how it grows, and the same fit on Dask.

    python benchmarks/large_shop.py [tenth] [whole] [dask]

The whole shop has 20 million events, a million people and 300,000 items. Each fit runs in a process of its own, and
its peak memory includes the caller's tables. On Dask, a hundredth of the shop is fitted by two worker processes, one of
which is killed on the way.
"""

import argparse
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
from common import machine
from scale import apart, generated

import whyrec

TASTES, DIMENSIONS, YEAR = 20, 32, 365 * 86_400
SHARES = {"tenth": 0.1, "whole": 1.0}


class Shop(NamedTuple):
    events: pd.DataFrame
    facts: pd.DataFrame
    users: pd.DataFrame
    vectors: dict[int, np.ndarray]


def shop(share: float) -> Shop:
    """Of the viewed pairs, a fifth go into a cart and a tenth are bought. Attributes and vectors hint at tastes."""
    people, items, random = int(1_000_000 * share), int(300_000 * share), np.random.default_rng(1)
    views, facts = generated(
        people, items, int(20_000_000 * share / 1.3), features=max(1000, int(20_000 * share))
    )
    views["timestamp"], luck = 1.7e9 + YEAR * random.random(len(views)), random.random(len(views))
    steps = [(views, "view", 0), (views[luck < 0.2], "cart", 60), (views[luck < 0.1], "purchase", 600)]
    kinds = pd.CategoricalDtype([kind for _, kind, _ in steps])
    events = pd.concat(
        [
            rows.assign(timestamp=rows["timestamp"] + delay, event=kind).astype({"event": kinds})
            for rows, kind, delay in steps
        ],
        ignore_index=True,
    )
    hints = (
        np.where(random.random(people) < 0.5, np.arange(people), random.integers(0, TASTES, people)) % TASTES
    )
    users = pd.DataFrame(
        {"user": np.arange(people), "segment": pd.Categorical([f"s{n}" for n in range(TASTES)])[hints]}
    )
    centers = random.normal(size=(TASTES, DIMENSIONS))
    vectors = (centers[np.arange(items) % TASTES] + random.normal(size=(items, DIMENSIONS))).astype(
        np.float32
    )
    return Shop(events, facts, users, dict(enumerate(vectors)))


def fit(share: float) -> str:
    events, facts, users, vectors = shop(share)
    start, spent = time.perf_counter(), time.process_time()
    model = whyrec.Auto(goal="purchase").fit(events, facts, users=users, vectors=vectors)
    model.recommend(list(range(1000)), seen="not-owned")
    return f"{time.perf_counter() - start:.0f} s, {time.process_time() - spent:.0f} CPU s.\n{model.summary()}"


def kill_a_worker(client: Any, killed: list[int]) -> None:
    """It waits until a worker holds results, so that some are lost."""
    ids = client.run(lambda: psutil.Process().pid)
    while not killed:
        time.sleep(0.05)
        if holders := [address for address, keys in client.has_what().items() if len(keys) > 2]:
            psutil.Process(ids[holders[0]]).kill()
            killed.append(ids[holders[0]])


def on_dask(share: float = 0.01) -> None:
    from distributed import Client

    events, facts, users, vectors = shop(share)
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with TemporaryDirectory() as folder, Client(**local) as client:
        for part in range(4):
            events.iloc[part::4].to_parquet(Path(folder, f"{part}.parquet"), index=False)
        threading.Thread(target=kill_a_worker, args=[client, killed := []], daemon=True).start()
        spread = whyrec.Auto(goal="purchase")
        whyrec.cluster.fit(spread, folder, facts, users=users, vectors=vectors, client=client)
    alone = whyrec.Auto(goal="purchase").fit(events, facts, users=users, vectors=vectors)
    # They ask as strangers, since only the model of one machine keeps its users' attributes.
    asked = events[events["user"] < 2000].assign(user=lambda rows: -1 - rows["user"])
    ours, theirs = (
        each.recommend(history=asked, seen="not-owned").astype({"user": str, "item": str})
        for each in (spread, alone)
    )
    same, ranked = (len(ours.merge(theirs, on=["user", "item", *more])) for more in ([], ["rank"]))
    print(
        f"Dask, {len(events):,} events, {len(killed)} worker killed: of one machine's {len(theirs):,} rows, "
        f"{same:,} are in its lists, and {ranked:,} at the same rank.",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=[*SHARES, "dask"])
    print(machine(), flush=True)
    for run in parser.parse_args().runs:
        if run == "dask":
            on_dask()
        else:
            told, peak = apart(fit, SHARES[run])
            print(f"The {run} shop: {peak:.1f} GB, {told}", flush=True)
