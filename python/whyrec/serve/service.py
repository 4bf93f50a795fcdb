"""Where each piece of work runs, so that a slow one holds up no other."""

import asyncio
import contextvars
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pydantic import BaseModel

from whyrec.data.database.event_store import StoreError
from whyrec.domain.request import UserBatch
from whyrec.errors import warn
from whyrec.serve import answers, limits
from whyrec.serve.live import Live
from whyrec.serve.served import ServedModel

T = TypeVar("T")
Call = Callable[[ServedModel, list[UserBatch], answers.Options], answers.Answer]


def _in(pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
    return asyncio.get_running_loop().run_in_executor(pool, contextvars.copy_context().run, work, *arguments)


class Service:
    def __init__(self, live: Live, min_people: int):
        self.live, self._min_people = live, min_people
        # The store takes one writer at a time anyway.
        self._readers, self._writer, self._workers = map(ThreadPoolExecutor, (4, 1, 4))

    async def aside(self, work: Callable[..., T], *arguments: Any) -> T:
        return await _in(self._workers, work, *arguments)

    async def read(self, work: Callable[..., T], *arguments: Any, quick: bool = True) -> T | None:
        """Run what needs the database, or return None while that is down. It is the watcher that tries again."""
        live = self.live
        if "reading" not in live.faults:
            try:
                if live.store.is_local and quick:  # This is quicker than handing it to a thread.
                    return work(*arguments)
                patience = None if live.store.is_local else limits.READ_SECONDS
                return await asyncio.wait_for(_in(self._readers, work, *arguments), patience)
            except (StoreError, asyncio.TimeoutError) as error:
                live.fail("reading", str(error) or "the database doesn't answer")
        return None

    async def reach(self, users: Sequence[str]) -> tuple[ServedModel, list[UserBatch]] | None:
        return await self.read(self.live.look_up, users, quick=len(users) < 2)

    async def look_up(self, users: Sequence[str]) -> tuple[ServedModel, list[UserBatch]]:
        if found := await self.reach(users):
            return found
        warn("The database is down, so the latest events may not count.")
        return self.live.recall(users)

    async def ask(self, call: Call, request: BaseModel, in_url: bool) -> answers.Answer:
        options = answers.options_of(request, self.live.served.catalog, in_url)
        options |= {"wording": self.live.wording, "min_people": max(options["min_people"], self._min_people)}
        served, people = await self.look_up(answers.users_of(options))
        if answers.is_long(options, people):
            return await self.aside(call, served, people, options)
        return call(served, people, options)

    async def write(self, work: Callable[..., T], *arguments: Any) -> T:
        """Write to the store, and raise StoreError unless the change is known to be durable."""
        with self.live.trying("writing"):
            try:
                return await asyncio.wait_for(_in(self._writer, work, *arguments), limits.WRITE_SECONDS)
            except asyncio.TimeoutError:
                raise StoreError("the database doesn't answer") from None
