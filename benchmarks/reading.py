"""Read a generated order log with quoted text, beside pyarrow's CSV reader alone.

    python benchmarks/reading.py [--rows 10000000]

whyrec's time covers all of `read_events`: ids, times, guests and returns. Each reading runs in a process of
its own, so that the peak memory is its own. A tenth of the rows is read too, to show how both grow.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from whyrec.data import read_events

PART = 500_000  # This many rows are written at a time.


def write(path: Path, rows: int) -> None:
    """Write orders of ten lines. One line in fifty is a return, and one order in ten a guest's."""
    random = np.random.default_rng(0)
    names = pa.array([f'Mug, {n % 30}" wide, pattern {n}' for n in range(20_000)])
    with path.open("wb") as file:
        for start in range(0, rows, PART):
            orders = np.arange(start, min(start + PART, rows)) // 10
            items = (len(names) * random.random(len(orders)) ** 3).astype(int)
            part = {
                "order_id": orders,
                "customer_id": pa.array(orders * 7919 % (rows // 50), mask=orders % 10 == 0),
                "sku": items,
                "description": names.take(items),
                "quantity": np.where(random.random(len(orders)) < 0.02, -1, 1 + items % 5),
                "created_at": pa.array(pd.to_datetime(1_600_000_000 + 60 * orders, unit="s").as_unit("s")),
                "price": (1 + items % 400) / 4,
            }
            pa.csv.write_csv(pa.table(part), file, pa.csv.WriteOptions(include_header=not start))


def measure(name: str, path: Path) -> tuple[float, float, float]:
    """Return seconds on the clock, seconds of CPU, and the peak in MB."""
    start, cpu = time.perf_counter(), time.process_time()
    (read_events if name == "whyrec" else pa.csv.read_csv)(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, time.process_time() - cpu, peak / 1e6


def alone(name: str, path: Path) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, name, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    most = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        for rows in (most // 10, most):
            write(path := Path(folder, "orders.csv"), rows)
            # They take turns, so that a slow spell of the machine hits both alike.
            theirs, ours = np.min(
                [[alone(name, path) for name in ("pyarrow", "whyrec")] for _ in range(3)], 0
            )
            for name, (clock, cpu, peak) in (("pyarrow", theirs), ("whyrec", ours)):
                print(
                    f"{name:8}{rows:>11,} rows {clock:6.1f} s {cpu:6.1f} s of CPU {peak:6.0f} MB at the peak"
                )
            clock, cpu, _ = ours / theirs
            print(f"whyrec takes {clock:.1f} times as long, and {cpu:.1f} times the CPU.", flush=True)


if __name__ == "__main__":
    main()
