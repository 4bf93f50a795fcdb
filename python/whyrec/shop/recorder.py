"""Pages on their way into the store. A request only appends to a list, which is written in the background."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from whyrec.data.database import records
from whyrec.data.database.event_store import Store
from whyrec.data.database.records import Book, Exposure, Shelf
from whyrec.data.database.schema import ITEM_TOTALS, TOTALS
from whyrec.errors import InputError
from whyrec.shop.shown import DAY, Page, PageIds, Shown, encode, first_id
from whyrec.shop.slots import Slot

MOST_PENDING = 50_000  # This many pages may wait while the store takes no writes.
PAUSE = 0.03  # Events get the store's lock in these seconds between two transactions.
_BATCH = 1000  # One transaction takes this many pages, and events wait meanwhile.


class Recorder:
    def __init__(self, store: Store):
        self._store, self._ids, self._flushing = store, PageIds(), threading.Lock()
        self.pending: list[Page] = []  # A page leaves only once it is stored.
        self._designs: dict[str, Any] = {}  # Pages may name these experiments.
        self.dropped = 0

    def page(self, moment: float, user: str | None, lists: list[Shown]) -> Page:
        return Page(self._ids.at(moment), moment, user, lists)

    def record(self, page: Page, slots: Iterable[Slot]) -> None:
        """`slots` are those that filled it."""
        for slot in slots:
            if slot.design:
                self._designs[slot.experiment] = slot.design
        if len(self.pending) < MOST_PENDING:
            self.pending.append(page)
        else:
            self.dropped += 1

    def flush_for(self, lists: Iterable[str | None]) -> None:
        """Write the pages that wait, if these lists may be among them. A crash then can't cost an event its credit."""
        if (waiting := self.pending[:1]) and len(self.pending) <= _BATCH:  # No event waits for a backlog.
            oldest = first_id(waiting[0].time)
            if any(each and each >= oldest for each in lists):
                self.flush()

    def flush(self) -> None:
        """Store all that was recorded before this call. Raises StoreError, and then keeps the rest."""
        with self._flushing:
            for start in range(0, len(self.pending), _BATCH):
                time.sleep(PAUSE if start else 0)
                batch = self.pending[:_BATCH]
                try:
                    with records.opened(self._store) as book:
                        _write(book, self._as_of_now(book, batch), self._designs)
                except (
                    InputError
                ):  # The database's encoding lacks a letter. Trying again would hold up all others.
                    self.dropped += len(batch)
                del self.pending[: len(batch)]

    def _as_of_now(self, book: Book, pages: list[Page]) -> list[Page]:
        """Any worker may have merged or forgotten a page's person while the page waited."""
        if forgotten := book.forgotten_since(min(page.time for page in pages)):
            pages = [
                page
                for page in pages
                if page.user is None or forgotten.get(self._store.digest(page.user), 0) < page.time
            ]
        if accounts := book.accounts_of({page.user for page in pages}):
            pages = [page._replace(user=accounts.get(page.user, page.user)) for page in pages]
        return pages


def _write(book: Book, pages: Sequence[Page], designs: Mapping[str, Any]) -> None:
    # After a commit whose answer was lost, the start of a batch is there already.
    if pages and book.pages([pages[0].id]):
        stored = book.pages([page.id for page in pages])
        pages = [page for page in pages if page.id not in stored]
    book.add_pages([(page.id, page.user, encode(page.lists)) for page in pages])
    by_shelf: defaultdict[tuple[int, str, str, str], list[Shown]] = defaultdict(list)
    exposures: dict[tuple[str, str], Exposure] = {}
    for page in pages:
        for shown in page.lists:
            by_shelf[int(page.time // DAY), shown.placement, shown.experiment, shown.variant].append(shown)
            if shown.experiment and page.user is not None and (page.user, shown.experiment) not in exposures:
                exposures[page.user, shown.experiment] = Exposure(page.user, *shown[1:3], page.time)
    book.expose(exposures.values())
    book.put_designs(
        {name: designs[name] for name in {experiment for _, experiment in exposures}}, time.time()
    )
    _count(book, by_shelf)


def _count(book: Book, by_shelf: Mapping[tuple[int, str, str, str], list[Shown]]) -> None:
    totals = {}
    items: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for key, lists in by_shelf.items():
        totals[Shelf(*key, "")] = (sum(bool(shown.items) for shown in lists), 0, 0, 0, 0)
        for reason, count in Counter("".join([shown.reasons for shown in lists])).items():
            totals[Shelf(*key, reason)] = (0, count, 0, 0, 0)
        items[key[0]].update([item for shown in lists for item in shown.items])
    book.add(TOTALS, totals)
    book.add(
        ITEM_TOTALS, {(day, item): (n, 0, 0, 0) for day, own in items.items() for item, n in own.items()}
    )
