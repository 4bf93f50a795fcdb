"""A worker's placements: it fills their pages, and keeps the books in the background."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from whyrec.data.database.event_store import Event, StoreError
from whyrec.serve.background import repeat
from whyrec.serve.live import Live
from whyrec.serve.rulebook import ProjectFile, Rulebook
from whyrec.shop import ledger, results
from whyrec.shop.hits import HitRate
from whyrec.shop.lineup import Lineup
from whyrec.shop.pages import Ask, Filled, Source, fill
from whyrec.shop.recorder import Recorder
from whyrec.shop.shown import list_id
from whyrec.shop.slots import Slot
from whyrec.shop.visitors import Visitor, Visitors

PULSE = 0.5  # Records are written every so many seconds, which is what a crash can lose of them.
_TIDY = 600  # Old records are removed every so many seconds.
_PATIENCE = 3  # Results wait this many seconds for the latest events to be credited.


class Visit(NamedTuple):
    """All that a page takes from the store."""

    slots: list[Slot]
    sources: list[Source]
    visitor: Visitor | None

    @property
    def account(self) -> str | None:
        return None if self.visitor is None else self.visitor.account


class Storefront:
    def __init__(self, live: Live, file: ProjectFile | None, min_people: int):
        self.live, self._min_people = live, min_people
        self.rulebook, self.recorder = Rulebook(live, file), Recorder(live.store)
        self.visitors, self.hit_rate = (
            Visitors(live.store, self.recorder),
            HitRate(live.store, live.person_before),
        )
        self._closed, self._tidy_due = threading.Event(), 0.0
        live.listeners.append(self.visitors.drop)

    def start(self) -> None:
        """Follow the project file, and write the records, in the background."""
        for task in (self.rulebook.watch, self._keep_books):
            repeat(task, PULSE, self._closed)

    def close(self) -> None:
        self._closed.set()
        with suppress(StoreError):
            self.recorder.flush()
            ledger.settle(self.live.store, self.lineup, self.live.served.catalog.kinds, patience=1)
        self.rulebook.in_force.close()

    @property
    def lineup(self) -> Lineup:
        return self.rulebook.in_force.lineup

    def visit(
        self, names: Sequence[str], user: str | None, variant: str | None = None, with_store: bool = True
    ) -> Visit:
        """Look a visitor up, or raise StoreError.

        Without the store, it goes by what is at hand. A `variant` overrules theirs.
        """
        in_force = self.rulebook.in_force
        lineup, users = in_force.lineup, [] if user is None else [user]
        lineup.check_names(names)

        def source_of(live: Live) -> Source:
            served, people = live.look_up(users) if with_store else live.recall(users)
            return Source(served.fitted, next(iter(people), None), live.wording, self._min_people)

        own, visitor = source_of(self.live), None  # It comes first, since it brings the store's news.
        if user is not None and with_store:
            visitor = self.visitors.look_up(
                user, lineup.experiments_of(names), lineup.rest_days(names), time.time()
            )
        elif user is not None:
            visitor = self.visitors.recall(user)
        account, assigned = (visitor.account, visitor.variants) if visitor else (None, {})
        slots = [
            lineup.variant(name, variant) if variant else lineup.slot(name, account, assigned)
            for name in names
        ]
        sources = [source_of(in_force.live_of(slot)) if slot.placement.model else own for slot in slots]
        return Visit(slots, sources, visitor)

    def page(self, visit: Visit, ask: Ask) -> list[dict[str, Any]]:
        now, visitor = time.time(), visit.visitor
        filled = fill(visit.slots, visit.sources, ask, visitor, now)
        page = self.recorder.page(now, visit.account, [each.shown() for each in filled])
        self.recorder.record(page, visit.slots)
        if visitor and visitor.read_at is not None:
            visitor.saw(page.id, page.lists)
        return [_listed(each, list_id(page.id, place)) for place, each in enumerate(filled)]

    def note_orders(self, events: Sequence[Event]) -> None:
        self.hit_rate.note(events, self.lineup.accounting(self.live.served.catalog.kinds))

    def results(self, days: int | None) -> dict[str, Any]:
        with suppress(StoreError):  # A full disk doesn't keep the owner from what is there.
            self.recorder.flush()
            self.hit_rate.check()
        return results.current(self.live.store, self.lineup, self.live.served.catalog, days, _PATIENCE)

    def _keep_books(self) -> None:
        live, lineup = self.live, self.lineup
        if "reading" in live.faults or live.store.replaced:
            return
        with suppress(StoreError):  # The worker's own probe reports it, and the pages wait.
            self.recorder.flush()
            self.hit_rate.check()
            ledger.settle(live.store, lineup, live.served.catalog.kinds, patience=0)
            # A server without placements must not drop the records that others keep.
            if lineup.plain and time.monotonic() > self._tidy_due:
                self._tidy_due = time.monotonic() + _TIDY
                ledger.drop_old(live.store, lineup.project.results.keep_days, self.recorder.flush)


def _listed(filled: Filled, key: str) -> dict[str, Any]:
    slot = filled.slot
    return {"placement": slot.name, "list": key, "variant": slot.variant or None, "items": filled.rows}
