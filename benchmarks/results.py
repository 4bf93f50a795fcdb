"""How long `whyrec results` takes on a store of ten million recorded lists.

    python benchmarks/results.py [--lists N] [--database URL]  # about ten minutes, and 3 GB of disk

The pages and events are generated, and go through the server's own recording and crediting: three lists of eight to a
page, over 28 days, for a tenth as many people as lists, all of whom are in an experiment. One page in ten gets a click,
and a third of the clicks a purchase. A database that is named must be an empty one.
"""

import argparse
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

from common import best, machine

import whyrec
from whyrec.data.database.event_store import Detail, Event, Store
from whyrec.models.model import fitted_of
from whyrec.project import parse_project
from whyrec.shop import ledger, recorder, results
from whyrec.shop.lineup import Lineup
from whyrec.shop.shown import DAY, Shown, list_id

PROJECT = """
placements = { home = {}, product = {}, cart = {} }
experiments.worth = { placement = "home", variants = { a = {}, b = {}, c = {} } }
"""
ITEMS = [str(number) for number in range(10_000, 20_000)]
CHUNK = 1000  # This many pages are recorded at a time.


def fill(store: Store, lineup: Lineup, kinds, lists: int) -> tuple[float, float, int]:
    """Return the CPU seconds of recording and of crediting, and the number of events."""
    draw, pages, start = random.Random(0), lists // 3, time.time() - 28 * DAY
    shelves = [[ITEMS[int(len(ITEMS) * draw.random() ** 4)] for _ in range(8)] for _ in range(10_000)]
    records, seconds, count = recorder.Recorder(store), [0.0, 0.0], 0
    for first in range(0, pages, CHUNK):
        events, details = [], []
        for number in range(first, min(first + CHUNK, pages)):
            moment, user = start + 28 * DAY * number / pages, str(draw.randrange(lists // 10))
            slots = [lineup.slot(name, user, {}) for name in lineup.plain]
            shown = [Shown(s.name, s.experiment, s.variant, draw.choice(shelves), "ffffiiig") for s in slots]
            records.record(page := records.page(moment, user, shown), slots)
            if draw.random() < 0.1:
                item = draw.choice(shown[place := draw.randrange(3)].items)
                events.append(Event(user, item, moment + 1, event="click"))
                details.append(Detail(list_id(page.id, place)))
                if draw.random() < 1 / 3:
                    events.append(Event(user, item, moment + 60, event="purchase"))
                    details.append(Detail(price=10))
        before = time.process_time()
        records.flush()
        seconds[0] += time.process_time() - before
        count += store.add_events(events, details=details)
        before = time.process_time()
        ledger.settle(store, lineup, kinds, patience=600)
        seconds[1] += time.process_time() - before
    return *seconds, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lists", type=int, default=10_000_000)
    parser.add_argument("--database")
    asked = parser.parse_args()
    ledger.PAUSE = 0  # Nobody else writes.
    print(machine(), flush=True)
    catalog = fitted_of(whyrec.Popular().fit(whyrec.datasets.load("sample").ratings)).catalog
    lineup = Lineup(parse_project(PROJECT))
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Store(asked.database or f"{folder}/events.db")) as store,
    ):
        recording, crediting, events = fill(store, lineup, catalog.kinds, asked.lists)
        print(
            f"recording: {1e6 * recording / asked.lists:.0f} µs a list; {events:,} events: {crediting:.0f} s"
        )
        if size := sum(file.stat().st_size for file in Path(folder).iterdir()):
            print(f"the store: {size / asked.lists:.0f} bytes a list")
        before = time.process_time()
        seconds, found = best(lambda: results.current(store, lineup, catalog, None, 60), runs=3)
        cpu = (time.process_time() - before) / 3
        lists = sum(row["lists"] for row in found["placements"])
        people = sum(row["people"] for row in found["experiments"][0]["variants"])
        print(f"results of {lists:,} lists and {people:,} people: {seconds:.2f} s ({cpu:.2f} of CPU here)")


if __name__ == "__main__":
    main()
