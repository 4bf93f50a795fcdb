"""Writes the stores in released/, each with a model file and with what the server then answered.

Run it with a release's own whyrec, as `python -m tests.serve.write_released FOLDER`. Those files are never replaced.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tests.serve import rigs

import whyrec

USERS = ["1", "2", "3", "ann", "zoë", "gone", "back"]
START = 1_760_000_000


def answers(server):
    return {
        user: {
            "history": rigs.items(server, "users", user=user),
            "list": [[row["item"], row["score"]] for row in rigs.items(server, user=user, n=5)],
        }
        for user in USERS
    }


def fit(orders):
    sample = whyrec.datasets.load("sample")
    rows = sample.ratings[
        (sample.ratings["user"].astype(int) <= 60) & (sample.ratings["item"].astype(int) <= 30)
    ]
    facts = sample.facts[sample.facts["item"].astype(int) <= 30]
    if orders:
        rows = rows.assign(event=np.where(rows["rating"] >= 3, "purchase", "view")).drop(columns="rating")
    return whyrec.EASE().fit(rows, facts, titles=sample.titles)


def write(model, database, orders):
    def send(server, day, *pairs):
        for at, (user, item) in enumerate(pairs):
            when = START + day * 86_400 + at * 3600
            deed = {"basket": f"{user}-{day}", "quantity": 2} if orders else {"rating": 5 - at % 2}
            rigs.send(server, {"id": f"{day}.{at}", "user": user, "item": item, "timestamp": when} | deed)

    fit(orders).save(model)
    with rigs.client(model, database) as server:
        send(server, 0, ("ann", "3"), ("ann", "5"), ("1", "7"), ("gone", "2"), ("back", "2"))
        rigs.send(server, {"basket": "guest", "item": "4", "timestamp": START})
    subprocess.run([*rigs.WHYREC, "refit", model, "--database", database], check=True)
    with rigs.client(model, database) as server:
        for user in ("2", "gone", "back"):
            server.delete("/v1/users", params={"user": user})
        send(server, 1, ("ann", "9"), ("zoë", "1"), ("zoë", "12"), ("back", "6"), ("3", "20"))
        late = {"user": "zoë", "timestamp": START + 2 * 86_400}
        rigs.send(server, late | {"item": "12", "event": "return"}, late | {"item": "8", "event": "view"})
        new = {"item": "new", "title": "Silence", "facts": {"director": ["Martin Scorsese"]}}
        rigs.send(server, new, {"item": rigs.ids(server, user="ann")[0], "available": False}, route="items")
        model.with_suffix(".json").write_text(json.dumps(answers(server)) + "\n")


def main(folder):
    folder.mkdir(parents=True)
    (cluster := rigs.PostgreSQL()).start()
    try:
        for name, orders in (("orders", True), ("ratings", False)):
            with tempfile.TemporaryDirectory() as scratch:
                write(folder / f"{name}-sqlite.whyrec", path := f"{scratch}/store.db", orders)
                rigs.sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
                shutil.copy(path, folder / f"{name}-sqlite.db")
            write(folder / f"{name}-postgresql.whyrec", url := cluster.database(), orders)
            dump = [
                "pg_dump",
                "--no-owner",
                "--table",
                "whyrec_*",
                "--file",
                folder / f"{name}-postgresql.sql",
            ]
            subprocess.run([*dump, url], check=True)
    finally:
        cluster.stop()
        shutil.rmtree(cluster.folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
