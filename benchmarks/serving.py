"""The server's rate and 99th percentile on ml-1m, by wrk, beside two baselines on FastAPI and uvicorn.

    python benchmarks/serving.py [MODEL]              # about three minutes, and a fit if there is no MODEL
    python benchmarks/serving.py [MODEL] --memory 10  # instead, its memory over so many minutes of reads and writes

Each server has one worker and one thread. They take turns, so that a slow spell of the machine hits all alike.
"""

import argparse
import os
import pickle
import re
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
import psutil
from common import machine, split
from fastapi import FastAPI, Response
from pydantic_core import to_json
from scipy import sparse

import whyrec
from whyrec.data.database.event_store import Store

USERS = 6040
ALS, SHORT, MILLION = (
    "implicit ALS, recommend and explain",
    "whyrec, short reasons",
    "the same, a million events stored",
)
# Users come in turn. With WRITES, every tenth request is a click by a visitor who then asks for a list.
SCRIPT = """
local n, writes = 0, os.getenv("WRITES")
function request()
  n = n + 1
  if writes and n %% 10 == 0 then
    local event = string.format('[{"user": "v%%d", "item": "%%s"}]', n %% 20000, writes)
    return wrk.format("POST", "/v1/events", {}, event)
  end
  local user = writes and n %% 10 == 1 and "v" .. (n - 1) %% 20000 or (n * 7919) %% %d + 1
  return wrk.format("GET", wrk.path .. "&user=" .. user)
end
function done(summary, latency)
  local e = summary.errors
  print("result", summary.requests, summary.duration, latency:percentile(99), e.status + e.read + e.write + e.connect)
end
"""


def baselines() -> FastAPI:
    als, likes, users, items = pickle.loads(Path(os.environ["ALS"]).read_bytes())
    app = FastAPI()

    @app.get("/health")
    async def empty() -> Response:
        return Response(b"{}", media_type="application/json")

    @app.get("/als")
    async def explained(user: str, n: int) -> Response:
        row, rows, weights = users[user], [], None
        for item, score in zip(*als.recommend(row, likes[row], N=n), strict=True):
            # The user is factorized once for the whole list.
            _, parts, weights = als.explain(row, likes, item, weights, N=1)
            rows.append({"item": items[item], "score": float(score), "because_of": items[parts[0][0]]})
        return Response(to_json({"items": rows}), media_type="application/json")

    return app


def fit_als(train, path: Path) -> None:
    from implicit.cpu.als import AlternatingLeastSquares

    (rows, users), (columns, items) = train["user"].factorize(), train["item"].factorize()
    likes = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)))
    # More would serve no quicker.
    als = AlternatingLeastSquares(64, iterations=3, num_threads=1, random_state=0)
    als.fit(likes, show_progress=False)
    path.write_bytes(pickle.dumps((als, likes, {user: row for row, user in enumerate(users)}, list(items))))


def fill(database: Path, items: list[str]) -> None:
    """Store ten events each of 100,000 people, among whom are all who will ask. The model has seen none."""
    chosen, now = np.random.default_rng(0).choice(items, 10**6).tolist(), time.time()
    Store(str(database)).close()
    with closing(sqlite3.connect(database)) as store, store:  # Writing directly saves half a minute.
        rows = ((at, str((at - 1) % 100_000 + 1), item, now + at / 1e5) for at, item in enumerate(chosen, 1))
        store.execute("PRAGMA cache_size = -200000")
        store.executemany(
            "INSERT INTO whyrec_events (position, user, item, timestamp) VALUES (?, ?, ?, ?)", rows
        )
        store.execute("UPDATE whyrec_state SET position = ?", [len(chosen)])


def start(stack: ExitStack, *arguments: object, **variables: str) -> tuple[str, psutil.Process]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [sys.executable, "-m", *map(str, arguments), "--port", str(port)]
    clean = {name: value for name, value in os.environ.items() if name[:7] != "WHYREC_"}
    process = stack.enter_context(psutil.Popen(line, env=clean | variables | {"OPENBLAS_NUM_THREADS": "1"}))
    stack.callback(process.terminate)
    while process.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return f"http://127.0.0.1:{port}", process
        time.sleep(0.2)
    raise SystemExit("A server didn't start.")


def load(url: str, process: psutil.Process, script: Path, seconds: int, connections: int, **variables: str):
    """Return requests a second, the 99th percentile in ms, and the server's CPU time for a request in ms."""
    line = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", script, url]
    before = sum(process.cpu_times()[:2])
    said = subprocess.run(line, capture_output=True, text=True, check=True, env=os.environ | variables).stdout
    requests, micros, slow, failed = map(float, re.search(r"result(.*)", said)[1].split())
    if failed:
        raise SystemExit(f"{failed:g} requests failed:\n{said}")
    return 1e6 * requests / micros, slow / 1e3, 1e3 * (sum(process.cpu_times()[:2]) - before) / requests


def meet(url: str, people: int) -> None:
    for first in range(1, people + 1, 500):
        users = "".join(f"&user={each}" for each in range(first, first + 500))
        urllib.request.urlopen(f"{url.partition('?')[0]}?n=1{users}").close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", help="Auto, fitted on ml-1m")
    parser.add_argument("--memory", type=int, metavar="MINUTES")
    parser.add_argument("--connections", type=int, default=8)
    asked = parser.parse_args()
    if not shutil.which("wrk"):
        raise SystemExit("This needs wrk.")
    print(f"{machine()}; load {os.getloadavg()[0]:.1f}; {asked.connections} connections", flush=True)
    with ExitStack() as stack:
        folder, (train, _, facts) = Path(stack.enter_context(tempfile.TemporaryDirectory())), split("ml-1m")
        model, script, items = folder / "ml-1m.whyrec", folder / "users.lua", list(train["item"].unique())
        shutil.copy(asked.model, model) if asked.model else whyrec.Auto().fit(train, facts).save(model)
        script.write_text(SCRIPT % USERS)
        fill(folder / "million.db", items)
        serve, route = ("whyrec", "serve", model, "--no-request-log"), "/v1/recommend?n=10"
        url, full = start(stack, *serve, "--database", folder / "million.db")
        million = f"{url}{route}&explain=short", full
        if asked.memory:
            print(f"at the start: {full.memory_info().rss / 1e6:.1f} MB")
            meet(million[0], 30_000)  # That is more than the server keeps at hand.
            for minute in range(1, asked.memory + 1):
                rate = load(*million, script, 60, asked.connections, WRITES=items[minute])[0]
                print(
                    f"minute {minute:2}: {full.memory_info().rss / 1e6:6.1f} MB, {rate:.0f} a second",
                    flush=True,
                )
            return
        fit_als(train, folder / "als")
        own = ("--factory", "serving:baselines", "--app-dir", Path(__file__).parent, "--log-level", "warning")
        (theirs, peer), (url, ours) = (
            start(stack, "uvicorn", *own, ALS=str(folder / "als")),
            start(stack, *serve),
        )
        targets = {
            "an empty route": (f"{theirs}/health?", peer),
            ALS: (f"{theirs}/als?n=10", peer),
            "whyrec, no reasons": (url + route, ours),
            SHORT: (f"{url}{route}&explain=short", ours),
            MILLION: million,
        }
        # A worker reads a person's events once, and again after their next. So the first request costs more.
        first = {
            f"{name}, first request": [load(*targets[name], script, 3, asked.connections)]
            for name in (SHORT, MILLION)
        }
        for url, _ in (targets[SHORT], million):
            meet(url, USERS)
        rounds = [[load(*each, script, 3, asked.connections) for each in targets.values()] for _ in range(7)]
    found = dict(zip(targets, zip(*rounds, strict=True), strict=True)) | first
    medians = {name: list(map(statistics.median, zip(*runs, strict=True))) for name, runs in found.items()}
    print(f"{'':<50}{'a second':>9}{'99%, ms':>9}{'CPU, ms':>9}{'times ALS':>11}{'by CPU':>8}")
    for name, (rate, slow, cpu) in medians.items():
        print(
            f"{name:<50}{rate:9.0f}{slow:9.1f}{cpu:9.2f}{rate / medians[ALS][0]:11.1f}{medians[ALS][2] / cpu:8.1f}"
        )


if __name__ == "__main__":
    main()
