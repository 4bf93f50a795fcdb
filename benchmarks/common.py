"""What the benchmarks share."""

import os
import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import whyrec
from whyrec import _core
from whyrec.datasets import locate


def split(name: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
    """Return training rows, test rows and facts of a fixed benchmark."""
    if name == "amazon-book":
        train, test = (
            whyrec.read_ratings(locate(f"{name}/{part}.txt.gz"), item_lists=True)
            for part in ("train", "test")
        )
        return train, test, whyrec.read_facts(locate(f"{name}/features.tsv.gz"))
    train, test = (
        whyrec.read_ratings(locate(f"benchmarks/{name}/{part}.tsv.gz")) for part in ("train", "test")
    )
    facts = None if name == "gowalla" else whyrec.read_facts(locate(f"benchmarks/{name}/features.tsv.gz"))
    return train, test, facts


def best(work: Callable[[], Any], runs: int = 5) -> tuple[float, Any]:
    """Return the least time of a few runs, and the result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_turn(*works: Callable[[], Any], runs: int) -> list[float]:
    """Return the least time of each. They take turns, so that a slow spell of the machine hits all alike."""
    rounds = [[best(work, 1)[0] for work in works] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    names = (
        [line.split(":")[1].strip() for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores, SIMD path {_core.simd()}"


def report(task: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{task:<46}{1e3 * ours:8.3f} ms   {peer:<16}{1e3 * theirs:8.3f} ms {theirs / ours:6.1f} times as fast",
        flush=True,
    )
