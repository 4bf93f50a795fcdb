"""A worker's placements: the project file as it changes, the models that it names, and the records of its pages."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from whyrec.data.database import records
from whyrec.data.database.event_store import Event, StoreError
from whyrec.data.database.schema import HITS
from whyrec.data.sources import read_text
from whyrec.domain.request import UserBatch
from whyrec.errors import InputError
from whyrec.files import stamp_of
from whyrec.project import Project, parse_project
from whyrec.project.file import error_at
from whyrec.serve.live import Live, log
from whyrec.serve.served import ServedModel
from whyrec.shop import hits, ledger, results
from whyrec.shop.attribution import Accounting, Role
from whyrec.shop.lineup import Lineup
from whyrec.shop.pages import Ask, Filled, Source, fill
from whyrec.shop.recorder import Recorder
from whyrec.shop.shown import DAY, first_id, list_id
from whyrec.shop.slots import Slot
from whyrec.shop.visitors import Visitor, Visitors
from whyrec.text import plain

PULSE = 0.5  # seconds between two writes of the records, which is what a crash can lose of them
_TIDY = 600  # seconds between two removals of old records
_HIT_RATE = 10  # seconds for which the running hit rate is kept
_ORDERS = 10  # checked for the hit rate in a pulse. More are left out of it.
_PATIENCE = 3  # seconds that results wait for the latest events to be credited


class ProjectFile(NamedTuple):
    path: Path
    text: str | None = None  # A worker starts with what its parent checked, since the file may be bad by now.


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
        self.live, self.file, self.min_people = live, file, min_people
        self.recorder = Recorder(live.store)
        self.visitors = Visitors(live.store, self.recorder)
        self.hit_rate: dict[str, Any] | None = None
        self.lineup, self.text = Lineup(Project()), ""
        self._others: dict[Path, Live] = {}
        self._orders: deque[hits.Order] = deque(maxlen=4 * _ORDERS)
        self._due = dict.fromkeys(("tidy", "hit rate"), 0.0)
        self._stamp = self._pending_stamp = stamp_of(file.path) if file and file.text is None else object()
        self._closed = threading.Event()
        if file:
            self._take_up(read_text(file.path) if file.text is None else file.text, strict=file.text is None)
        live.listeners.append(self.visitors.drop)

    def start(self) -> None:
        """Follow the project file, and write the records, in the background."""
        for task in (self._watch_file, self._keep_books):
            threading.Thread(target=self._repeat, args=[task], daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        with suppress(StoreError):
            self.recorder.flush()
        for other in self._others.values():
            other.close()

    @property
    def accounting(self) -> Accounting:
        return self.lineup.accounting(self.live.served.catalog.kinds)

    # Pages

    def visit(self, names: Sequence[str], user: str | None, with_store: bool = True) -> Visit:
        """Raises StoreError. Without the store, it goes by what is at hand."""
        lineup, users, visitor = self.lineup, [] if user is None else [user], None
        lineup.check_names(names)
        own = self.live.look_up(users) if with_store else self.live.recall(users)
        if user is not None and with_store:
            visitor = self.visitors.look_up(
                user, lineup.experiments_of(names), lineup.rest_days(names), time.time()
            )
        elif user is not None:
            visitor = self.visitors.recall(user)
        account, assigned = (visitor.account, visitor.variants) if visitor else (None, {})
        slots = [lineup.slot(name, account, assigned) for name in names]
        source = self._source(*own)
        sources = [self.source(slot, users, with_store) if slot.placement.model else source for slot in slots]
        return Visit(slots, sources, visitor)

    def source(self, slot: Slot, users: Sequence[str], with_store: bool = True) -> Source:
        live = self._live_of(slot, self._others)
        return self._source(*(live.look_up(users) if with_store else live.recall(users)))

    def _source(self, served: ServedModel, people: Sequence[UserBatch]) -> Source:
        return Source(served.fitted, next(iter(people), None), self.live.wording, self.min_people)

    def _live_of(self, slot: Slot, others: dict[Path, Live]) -> Live:
        return others.get(slot.placement.model or Path(), self.live)

    def page(self, visit: Visit, ask: Ask) -> list[dict[str, Any]]:
        now, visitor = time.time(), visit.visitor
        filled = fill(visit.slots, visit.sources, ask, visitor, now)
        page = self.recorder.page(now, visit.account, [each.shown() for each in filled])
        self.recorder.record(page)
        if visitor and visitor.read_at is not None:
            visitor.saw(page.id, page.lists)
        return [_listed(each, list_id(page.id, place)) for place, each in enumerate(filled)]

    # Events and results

    def flush_for(self, lists: Iterable[str | None]) -> None:
        """Write the pages that wait, if these lists may be among them. A crash then can't cost an event its credit."""
        with suppress(IndexError):
            oldest = first_id(self.recorder.pending[0].time)
            if any(each and each >= oldest for each in lists):
                self.recorder.flush()

    def note_orders(self, events: Sequence[Event]) -> None:
        """The purchases among new events are checked for the hit rate, unless they are old."""
        accounting, oldest = self.accounting, time.time() - DAY
        bought: defaultdict[str, list[Event]] = defaultdict(list)
        for each in events:
            if (
                each.user
                and each.timestamp > oldest
                and accounting.role(each.event, each.rating) is Role.PURCHASE
            ):
                bought[each.user].append(each)
        for user, own in bought.items():
            first = min(each.timestamp for each in own)
            self._orders.append(hits.Order(user, first, frozenset(each.item for each in own)))

    def results(self, days: int | None) -> dict[str, Any]:
        lineup = self.lineup
        with suppress(StoreError):  # A full disk doesn't keep the owner from what is there.
            self.recorder.flush()
            self._check_orders(len(self._orders))
        return results.current(self.live.store, lineup, self.live.served.catalog, days, _PATIENCE)

    def _check_orders(self, most: int) -> None:
        counts: dict[tuple[int], list[int]] = {}
        with suppress(IndexError):
            for _ in range(most):
                order = self._orders.popleft()
                served, before = self.live.person_before(order.user, order.time - hits.VISIT)
                found = hits.hits(served.fitted, before, order.items)
                day = (int(order.time // DAY),)
                counts[day] = [a + b for a, b in zip(counts.get(day, (0, 0, 0)), found, strict=True)]
        if counts:
            with records.opened(self.live.store) as book:
                book.add(HITS, counts)
        if counts or self._is_due("hit rate", _HIT_RATE):
            self.hit_rate = results.hit_rate(self.live.store)

    # The background

    def _repeat(self, task: Callable[[], None]) -> None:
        while not self._closed.wait(PULSE):
            try:
                task()
            except Exception:
                log.exception("A task in the background failed, and will be tried again.")

    def _is_due(self, task: str, every: float) -> bool:
        if (now := time.monotonic()) < self._due[task]:
            return False
        self._due[task] = now + every
        return True

    def _keep_books(self) -> None:
        live, lineup = self.live, self.lineup
        if "reading" in live.faults or live.store.replaced:
            return
        with suppress(StoreError):  # The worker's own probe reports it, and the pages wait.
            self.recorder.flush()
            self._check_orders(_ORDERS)
            # A server without the project file must not credit by other settings, or drop what others keep.
            if lineup.plain:
                ledger.settle(live.store, self.accounting, lineup.designs, patience=0)
                if self._is_due("tidy", _TIDY):
                    ledger.drop_old(live.store, lineup.project.results.keep_days, self.recorder.flush)

    def _watch_file(self) -> None:
        if self.file is None:
            return
        # It is read once it has been the same twice, since an editor may write it in steps.
        stamp, before = stamp_of(self.file.path), self._pending_stamp
        self._pending_stamp = stamp
        if stamp != self._stamp and stamp == before:
            self._stamp = stamp
            try:
                self._take_up(read_text(self.file.path), strict=True)
            except (InputError, OSError) as error:
                self.live.faults.pop("project", None)  # Each bad edit is logged.
                self.live.fail("project", f"{error} The earlier placements stay in force.")
            else:
                self.live.mend("project")
        if lapsed := next(self._faults(self.lineup, self._others, self.text), None):
            self.live.fail("rules", f"{lapsed} With this model the rule matches no item.")
        else:
            self.live.mend("rules")

    def _faults(self, lineup: Lineup, others: dict[Path, Live], text: str) -> Iterator[InputError]:
        """An error for each rule that names what its model lacks."""
        for slot in lineup.slots:
            for key, cause in slot.resolved(self._live_of(slot, others).served.fitted.ranker).faults:
                assert self.file is not None
                yield error_at(text, self.file.path, lineup.keys_of(slot, key), f"{key}: {cause}")

    def _take_up(self, text: str, strict: bool) -> None:
        """Raises InputError, and then changes nothing."""
        assert self.file is not None
        if text == self.text:
            return
        lineup, earlier = Lineup(parse_project(text, self.file.path)), self._others
        others: dict[Path, Live] = {}
        try:
            for path in lineup.models:
                others[path] = earlier.get(path) or self.live.beside(path)
            for fault in self._faults(lineup, others, text) if strict else ():
                raise fault
        except BaseException:
            _close(others, but=earlier)
            raise
        self.recorder.designs = self.recorder.designs | lineup.designs
        self._others, self.lineup = others, lineup
        if self.text:
            log.info("Took up the new %s.", plain(self.file.path))
        self.text = text
        self.visitors.drop(None)
        _close(earlier, but=others)


def _close(lives: dict[Path, Live], but: dict[Path, Live]) -> None:
    for path in lives.keys() - but.keys():
        lives[path].close()


def _listed(filled: Filled, key: str) -> dict[str, Any]:
    slot = filled.slot
    return {"placement": slot.name, "list": key, "variant": slot.variant or None, "items": filled.rows}
