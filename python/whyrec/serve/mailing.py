"""Placements for many people, without HTTP: the same lists that a server would give each of them now."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.data.database.event_store import Store
from whyrec.errors import warn, warned
from whyrec.progress import track
from whyrec.ranking.query import MIN_PEOPLE
from whyrec.serve.live import Live
from whyrec.serve.rulebook import ProjectFile
from whyrec.serve.storefront import Storefront
from whyrec.shop.pages import Ask, fill
from whyrec.shop.recorder import MOST_PENDING
from whyrec.shop.shown import Page, list_id
from whyrec.shop.slots import Slot

_CHUNK = 2000  # One table holds this many people.
_TYPES = {
    **dict.fromkeys(("user", "placement", "variant", "list", "item"), "string"),
    "rank": "int64",
    "score": "float64",
    "title": "string",
    "promoted": "bool",
    "reason": "string",
}


class Mailing:
    def __init__(self, model: Path, database: str, project: Path):
        self._live = live = Live(model, partial(Store, database), None)
        try:
            self._shop = Storefront(live, ProjectFile(project), MIN_PEOPLE)
        except BaseException:
            live.close()
            raise
        self.catalog = live.served.catalog
        self._pages: list[tuple[Page, list[Slot]]] = []

    def close(self) -> None:
        self._shop.close()
        self._live.close()

    def everyone(self) -> list[str]:
        """List all whom the model or the store knows, but for the forgotten, and for visitors who have signed in."""
        live, served = self._live, self._live.served
        known = [
            user
            for user in (served.known.users.keys if served.known else ())
            if not live.is_forgotten(served, user)
        ]
        accounts = live.store.merges()
        people = (accounts.get(user, user) for user in (*known, *live.store.newcomers(served.position)))
        return list(dict.fromkeys(people))

    def tables(
        self, names: Sequence[str], users: Sequence[str | None], items: Sequence[str], with_ids: bool
    ) -> Iterator[pd.DataFrame]:
        """Yield tables with a row for each item. Lists with ids count as shown once `record` is called."""
        self._shop.lineup.check_names(names)
        said: dict[str, None] = {}
        for start in track(range(0, max(len(users), 1), _CHUNK), "Filling"):
            token = warned.set(warnings := list[str]())
            try:
                rows = [
                    row
                    for user in users[start : start + _CHUNK]
                    for row in self._rows(names, user, items, with_ids)
                ]
            finally:
                warned.reset(token)
            said |= dict.fromkeys(warnings)
            yield pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
        for message in said:
            warn(message)

    def _rows(
        self, names: Sequence[str], user: str | None, items: Sequence[str], with_ids: bool
    ) -> Iterator[Any]:
        visit = self._shop.visit(names, user)
        lists = fill(visit.slots, visit.sources, Ask(items), visit.visitor, now := time.time())
        page = self._shop.recorder.page(now, visit.account, [each.shown() for each in lists])
        if with_ids:
            self._pages.append((page, visit.slots))
        for place, (slot, rows, keys) in enumerate(lists):
            about = user, slot.name, slot.variant or None, list_id(page.id, place) if with_ids else None
            for row, key in zip(rows, keys, strict=True):
                title, promoted = row.get("title", key), row.get("promoted", False)
                yield *about, key, row["rank"], row["score"], title, promoted, row.get("reason")

    def record(self) -> None:
        """Call it once the lists are safely written, so that a run which failed counts for nothing."""
        recorder = self._shop.recorder
        for start in range(0, len(self._pages), MOST_PENDING):
            for page, slots in self._pages[start : start + MOST_PENDING]:
                recorder.record(page, slots)
            recorder.flush()
        self._pages = []
