"""What a page needs to know of a person beside their history: their variants, and what they have passed over."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable

from whyrec.data.database import records
from whyrec.data.database.event_store import Store
from whyrec.shop.recorder import Recorder
from whyrec.shop.shown import DAY, Page, Shown, decode, first_id, time_of

MOST_PAGES = 200  # So many of a person's latest pages count toward rest.
_MOST_EVENTS = 1000
_LATE = 5  # Another worker's page may reach the store this many seconds late.
_ROOM = 20_000  # This many people and their pages are kept at hand, in under about 60 MB.
_NO_INTEREST = ("impression", "skip")


class Visitor:
    def __init__(self, account: str):
        self.account = account  # It is the id that was asked for, unless that has been merged.
        self.variants: dict[str, str] = {}  # They are by experiment, as far as the store has them.
        self.pages: set[str] = set()
        self.read_at: float | None = None  # The store was last asked for their pages at this time.
        self.engaged: dict[str, float] = {}  # It has the time of their latest event with each item.
        self._showings: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)

    def saw(self, page: str, lists: Iterable[Shown]) -> None:
        if page in self.pages:
            return
        self.pages.add(page)
        moment = time_of(page)
        for shown in lists:
            showings = self._showings[shown.placement]
            for item in shown.items:
                if self.engaged.get(item, 0) < moment:
                    showings.setdefault(item, []).append(moment)

    def resting(self, placement: str, after: int, since: float) -> list[str]:
        """Return the items that a placement has shown them so often since a time, and since they last touched the
        item.
        """
        showings = list(self._showings[placement].items())  # Another thread may add to it.
        return [item for item, times in showings if len(times) >= after and sorted(times)[-after] > since]


class Visitors:
    """The people at hand in one worker."""

    def __init__(self, store: Store, recorder: Recorder):
        self._store, self._recorder, self._lock = store, recorder, threading.Lock()
        self._kept: OrderedDict[str, Visitor] = OrderedDict()  # The latest to be asked for comes last.
        self._weights: dict[str, int] = {}
        self._size = self._changes = 0

    def drop(self, users: Collection[str | None] | None) -> None:
        """Let go of those of whom the store has news, or of everyone."""
        with self._lock:
            self._changes += 1
            for user in list(self._kept) if users is None else users:
                self._remove(user)

    def _remove(self, user: str | None) -> None:
        if user is not None and user in self._kept:
            del self._kept[user]
            self._size -= self._weights.pop(user)

    def recall(self, user: str) -> Visitor:
        """Return what is known without the store."""
        return self._kept.get(user) or Visitor(user)

    def look_up(self, user: str, experiments: Collection[str], rest_days: float, now: float) -> Visitor:
        """Read a person's variants in these experiments and their pages of so many days. It may raise StoreError."""
        changes, visitor = self._changes, self._kept.get(user)
        if visitor is None or len(visitor.pages) > 2 * MOST_PAGES:
            visitor = Visitor(self._store.identity(user)[0])
        if any(name not in visitor.variants for name in experiments):
            visitor.variants = records.variants_of(self._store, visitor.account)
        if rest_days:
            self._read_pages(visitor, now - rest_days * DAY, now)
        with self._lock:
            # News of an account doesn't name its visitors, so those are never kept.
            if visitor.account == user and changes == self._changes:
                self._keep(visitor)
        return visitor

    def _keep(self, visitor: Visitor) -> None:
        self._remove(visitor.account)
        self._kept[visitor.account], self._weights[visitor.account] = visitor, 1 + len(visitor.pages)
        self._size += self._weights[visitor.account]
        while self._size > _ROOM:
            self._remove(next(iter(self._kept)))

    def _read_pages(self, visitor: Visitor, oldest: float, now: float) -> None:
        waiting: list[Page] = []
        if visitor.read_at is None:
            waiting = [page for page in self._recorder.pending[:] if page.user == visitor.account]
            for event in self._store.events_of(visitor.account, int(oldest * 1e6), _MOST_EVENTS):
                if event.event not in _NO_INTEREST:
                    visitor.engaged[event.item] = max(event.timestamp, visitor.engaged.get(event.item, 0))
        since = oldest if visitor.read_at is None else visitor.read_at - _LATE
        stored = records.pages_of(self._store, visitor.account, first_id(since), MOST_PAGES)
        with self._lock:
            for page in waiting:
                visitor.saw(page.id, page.lists)
            for key, lists in stored:
                if key not in visitor.pages:
                    visitor.saw(key, decode(lists))
            visitor.read_at = now
