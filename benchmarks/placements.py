"""A page of three placements with rules and recording, against three bare requests, on online-retail, by wrk.

    python benchmarks/placements.py [MODEL]  # about three minutes, and a fit if there is no MODEL

Each server has one worker, and they take turns. The CPU time is all of the server's, its background threads included.
A bare request is /v1/recommend for eight items.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from common import machine
from serving import load, start

import whyrec
from whyrec.datasets import locate
from whyrec.serve import create_app

RULES = """
exclude = ["christmas"]
boost = { "price > 5" = 0.2 }
pin = [{ item = "22423", rank = 3, until = 2999-01-31 }]
apart = [["garden", "candle"]]
rest_after = 3
"""
PROJECT = """
[placements.home{0}]
n = 8
explain = {1}
{2}
[placements.again{0}]
list = "again"
n = 8
explain = {1}
exclude = ["christmas"]
[placements.cart{0}]
list = "together"
n = 8
explain = {1}
only = ["price < 10"]
[experiments.trial{0}]
placement = "home{0}"
variants = {{ a = {{}}, b = {{ boost = {{ "price > 5" = 0.4 }} }} }}
[placements.one{0}]
n = 8
explain = {1}
"""
SCRIPT = """
local n, users = 0, {%s}
function request()
  n = n + 1
  return wrk.format("GET", wrk.path .. "&user=" .. users[n %% #users + 1])
end
function done(summary, latency)
  local e = summary.errors
  print("result", summary.requests, summary.duration, latency:percentile(99), e.status + e.read + e.write + e.connect)
end
"""


def unrecorded():
    app = create_app(
        os.environ["MODEL"], os.environ["STORE"], project=os.environ["PROJECT"], request_log=False
    )
    app.state.shop.recorder.record = lambda page, slots: None
    return app


def fit(path: Path) -> None:
    source = locate("online-retail/orders.csv.xz")
    lines = pd.read_csv(source, dtype={"StockCode": str}).dropna(subset="Description").groupby("StockCode")
    catalog = pd.DataFrame({"title": lines["Description"].first(), "price": lines["UnitPrice"].median()})
    whyrec.Auto().fit(whyrec.read_events(source), catalog.rename_axis("item").reset_index()).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "model", nargs="?", type=Path, help="Auto on online-retail, with prices. It is fitted if it is absent"
    )
    parser.add_argument("--rounds", type=int, default=7)
    asked = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model, project, script = (
            asked.model or folder / "shop.whyrec",
            folder / "whyrec.toml",
            folder / "users.lua",
        )
        if not model.exists():
            fit(model)
        print(f"{machine()}; load {os.getloadavg()[0]:.1f}", flush=True)
        script.write_text(
            SCRIPT % ",".join(f'"{user}"' for user in whyrec.load(model).recommend(n=1)["user"][:2000])
        )
        project.write_text(PROJECT.format("", "false", RULES) + PROJECT.format("-why", "true", RULES))
        serve = (
            "whyrec",
            "serve",
            model,
            "--config",
            project,
            "--database",
            folder / "a.db",
            "--no-request-log",
        )
        own = (
            "--factory",
            "placements:unrecorded",
            "--app-dir",
            Path(__file__).parent,
            "--log-level",
            "warning",
        )
        paths = {"MODEL": str(model), "STORE": str(folder / "b.db"), "PROJECT": str(project)}
        (url, ours), (other, peer) = start(stack, *serve), start(stack, "uvicorn", *own, **paths)
        targets = {}
        for kind, end, explain in (("no reasons", "", "false"), ("short reasons", "-why", "short")):
            three = f"/v1/page?placements=home{end},again{end},cart{end}&items=85123A,22720"
            targets[kind, "bare"] = f"{url}/v1/recommend?n=8&explain={explain}", ours
            targets[kind, "page"] = url + three, ours
            targets[kind, "one"] = f"{url}/v1/page?placements=one{end}", ours
            targets[kind, "one, unrecorded"] = f"{other}/v1/page?placements=one{end}", peer

        def cpu(address: str, process) -> float:
            found = load(address, process, script, 3, 8)
            time.sleep(1)  # Its last records must not count toward the next.
            return found[2]

        rounds = [{key: cpu(*target) for key, target in targets.items()} for _ in range(asked.rounds + 1)][1:]
    for kind in ("no reasons", "short reasons"):
        bare, page, one, without = (
            statistics.median(each[key] for each in rounds) for key in targets if key[0] == kind
        )
        print(
            f"{kind}: a bare request {bare:.2f} ms; the page {page:.2f} ms, {page / (3 * bare):.2f} times three"
        )
        print(
            f"  one plain placement {one:.2f} ms; unrecorded {without:.2f}; {1 - without / one:.0%} of the rate"
        )


if __name__ == "__main__":
    main()
