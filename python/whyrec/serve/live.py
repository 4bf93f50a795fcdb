"""A worker's view of the model file and of the store, both of which change under it."""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from whyrec.data.database.event_store import Item, Store, StoreError
from whyrec.domain.ids import Ids
from whyrec.domain.request import UserBatch
from whyrec.errors import InputError, warned
from whyrec.files import stamp_of
from whyrec.models import Model, load
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.sources import with_items
from whyrec.models.model import fitted_of
from whyrec.serve.background import log, repeat
from whyrec.serve.limits import MOST_STORED
from whyrec.serve.mismatch import mismatch
from whyrec.serve.served import ServedModel
from whyrec.text import plain

_PULSE = 0.25  # The file and the store are looked at every so many seconds.
_PROBE = 10  # A trial write every so many seconds tells each worker of a full disk.
_AMPLE = 2**20  # This many bytes must fit before the store counts as writable again.
_MOST_CHANGES = 10_000  # Beyond this many changes, it is quicker to let go of everyone.


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # It was removed just after it was read.
        return time.time()


def _is_news(item: Item, before: Item | None) -> bool:
    """Tell whether it has a title, facts or a vector that it didn't have before."""
    is_same = before is not None and before._replace(available=item.available) == item
    return bool(item.facts or item.title or item.vector) and not is_same


def _withdraws(item: Item, before: Item | None) -> bool:
    """Tell whether it lacks a fact that was sent before, for which the model's own counts again."""
    return before is not None and bool(_stated(before) - _stated(item))


def _stated(item: Item) -> set[str]:
    return {name for name, value in (item.facts or {}).items() if value not in (None, "", [])}


class Live:
    def __init__(self, path: Path, open_store: Callable[[], Store], wording: Any):
        self.path, self.wording = path, wording
        # The keys are "reading", "writing", "model", "items", "match", "project" and "rules".
        self.faults: dict[str, str] = {}
        self.swaps, self._open_store = 0, open_store
        # Each is told the people of whom the store has news, or None for everyone.
        self.listeners: list[Callable[[Collection[str | None] | None], None]] = []
        self._stamp, self._model = stamp_of(self.path), self._load()
        self.written, self.store = _written(self.path), open_store()
        self._position, self._items, self._forgotten = -1, dict[str, Item](), dict[str, int]()
        self._lock = threading.Lock()  # It guards those three, and the served model's people and stock.
        self._building, self._stale = threading.Lock(), False
        self._probed, self._closed = time.monotonic(), threading.Event()
        self.served = ServedModel(
            fitted_of(self._model), fitted_of(self._model).position_in(self.store.name), wording
        )
        self.catch_up()
        self.take_items()
        self._compare()
        # It runs apart, so that a database that hangs doesn't keep a new model out.
        for task in (self._watch_file, self._watch_store):
            repeat(task, _PULSE, self._closed)

    def close(self) -> None:
        self._closed.set()
        self.store.close()

    def beside(self, path: Path) -> "Live":
        """Serve another model file with the same store."""
        return Live(path, self._open_store, self.wording)

    def items(self) -> list[Item]:
        """Return the items that were sent to the server."""
        return list(self._items.values())

    def fail(self, part: str, error: object, again: bool = False) -> None:
        """A fault that lasts is logged once, unless it is to be said `again`."""
        if again or part not in self.faults:
            log.error("Fault in %s: %s", part, plain(error))
        self.faults[part] = str(error)

    def mend(self, part: str) -> None:
        if self.faults.pop(part, None) is not None:
            log.info("No more fault in %s.", part)

    @contextmanager
    def trying(self, part: str) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.fail(part, error)
            raise

    def catch_up(self) -> None:
        """Take in every change that any server has acknowledged so far."""
        if self.store.position() == self._position:
            return
        with self._lock:
            if (position := self.store.position()) == self._position:
                return
            # A lower position means a restore.
            after, served = self._position * (0 < self._position < position), self.served
            items, forgotten = self.store.items(after), self.store.forgotten(after)
            users = self.store.users(after, _MOST_CHANGES) if after else []
            everyone = forgotten or not after or len(users) == _MOST_CHANGES
            if not everyone:
                users += [each for merged in self.store.merges(after).items() for each in merged]
                users += self.store.people(after) if served.uses_attributes else []
            served.drop(list(served.people) if everyone else users)
            for listener in self.listeners:
                listener(None if everyone else users)
            if items:
                self._take_in(items)
            self._forgotten |= forgotten
            self._position = position

    def _take_in(self, items: Sequence[Item]) -> None:
        """An item that the model lacks waits for `take_items`."""
        described = [each for each in items if _is_news(each, self._items.get(each.item))]
        has_withdrawn = any(_withdraws(each, self._items.get(each.item)) for each in items)
        self._items |= {each.item: each for each in items}
        if has_withdrawn:
            self._mark_all(self.served)
        else:
            self.served.mark(items, described)
        known = fitted_of(self._model).catalog.items
        self._stale |= any(known.number(each.item) < 0 for each in described)

    def _mark_all(self, served: ServedModel) -> None:
        items = list(self._items.values())
        served.mark(items, [each for each in items if _is_news(each, None)], anew=True)

    def is_forgotten(self, served: ServedModel, user: str) -> bool:
        """Tell whether the model's history of them must not be used."""
        return bool(self._forgotten) and self._forgotten.get(self.store.digest(user), 0) > served.position

    def look_up(self, users: Sequence[str]) -> tuple[ServedModel, list[UserBatch]]:
        """Return a person as of now, or raise StoreError."""
        self.catch_up()
        served = self.served
        return served, [self._at_hand(served, user) or self._fetch(served, user) for user in users]

    def recall(self, users: Sequence[str]) -> tuple[ServedModel, list[UserBatch]]:
        """Return what is known without the store."""
        served = self.served
        return served, [
            self._at_hand(served, user) or served.person(user, [], self.is_forgotten(served, user))
            for user in users
        ]

    def _at_hand(self, served: ServedModel, user: str) -> UserBatch | None:
        if (person := served.people.get(user)) is not None:
            with suppress(KeyError):  # Another thread has just dropped them.
                served.people.move_to_end(user)
        return person

    def _fetch(self, served: ServedModel, user: str) -> UserBatch:
        with self._lock:  # A change could otherwise come between reading and keeping them.
            account, person = self._read(served, user)
            if account == user:  # News of an account doesn't name its visitors.
                served.keep(user, person)
        return person

    def person_before(self, user: str, moment: float) -> tuple[Fitted, UserBatch]:
        """Return a person without their stored events from that moment on."""
        served = self.served
        return served.fitted, self._read(served, user, moment)[1]

    def _read(self, served: ServedModel, user: str, before: float = math.inf) -> tuple[str, UserBatch]:
        """Return the account that an id stands for, with what the model holds of the visitors who were merged into
        it.
        """
        account, visitors = self.store.identity(user)
        events = self.store.events_of(account, served.position, MOST_STORED)
        events = [each for each in events if each.timestamp < before]
        person = served.person(account, events, self.is_forgotten(served, account))
        semantics = served.catalog.semantics
        earlier = [served.person(visitor, [], self.is_forgotten(served, visitor)) for visitor in visitors]
        for visitor in earlier:
            if len(theirs := visitor.histories.interactions(semantics)):
                person = person._replace(histories=person.histories.apply(theirs, semantics))
        if served.uses_attributes:
            person = served.described(person, earlier, self.store.attributes_of(account))
        if account != user:  # An answer names them as they were asked for.
            person = person._replace(ids=Ids([user]), numbers=np.zeros(1, np.int64))
        return account, person

    def _load(self) -> Model:
        # It is not mapped, or copying over the file would end the process. Workers, not threads, use the cores.
        return load(self.path, threads=1, mapped=False)

    def _publish(self, model: Model) -> None:
        self._stale, position = False, fitted_of(model).position_in(self.store.name)
        token = warned.set(said := list[str]())
        try:
            served = ServedModel(
                with_items(fitted_of(model), list(self._items.values())), position, self.wording
            )
            self.mend("items")
        except Exception as error:  # No item may keep a model from serving.
            self.fail("items", error)
            served = ServedModel(fitted_of(model), position, self.wording)
        finally:
            warned.reset(token)
        for message in said:
            log.warning("%s", plain(message))
        with self._lock:
            self._mark_all(served)
            self._model, self.served = model, served

    def take_items(self) -> None:
        with self._building:
            if self._stale:
                self._publish(self._model)

    def _watch_file(self) -> None:
        if (stamp := stamp_of(self.path)) != self._stamp:
            self._stamp = stamp
            try:
                model = self._load()
                with self._building:
                    self._publish(model)
            except (InputError, MemoryError) as error:
                self.fail("model", error)
            else:
                self.mend("model")
                if "reading" not in self.faults:
                    with suppress(StoreError):
                        self._compare()
                self.written, self.swaps = _written(self.path), self.swaps + 1
                log.info("Took up the new %s.", plain(self.path))
        self.take_items()

    def _compare(self) -> None:
        """Check that the model and the store belong together."""
        model = self._model
        cause = mismatch(model, self.store)
        if model is not self._model:  # It was swapped meanwhile.
            return
        if cause:
            self.fail("match", f"the model may be another shop's: {cause}")
        else:
            self.mend("match")

    def _rescue(self) -> None:
        try:
            if copy := self.store.rescue():
                log.error("What the store held before is saved in %s.", plain(copy))
        except StoreError as error:
            log.error("What the store held before could not be saved. %s", plain(error))

    def _watch_store(self) -> None:
        self._rescue()
        with suppress(StoreError):
            with self.trying("reading"):
                self.store.check()
                self.catch_up()
            self.mend("reading")
            failing = "writing" in self.faults
            if time.monotonic() - self._probed > (1 if failing else _PROBE):
                self._probed = time.monotonic()
                self._compare()
                with self.trying("writing"):
                    self.store.probe(_AMPLE if failing else 1)
                if failing:
                    self.mend("writing")
