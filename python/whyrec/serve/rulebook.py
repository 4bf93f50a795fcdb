"""A worker's view of the project file, which changes under it, and of the other models that it names."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from whyrec.data.database import records
from whyrec.data.database.event_store import StoreError
from whyrec.data.sources import read_text
from whyrec.errors import InputError
from whyrec.files import replacing, stamp_of
from whyrec.project import Project, parse_project
from whyrec.project.file import error_at
from whyrec.serve.background import log
from whyrec.serve.live import Live
from whyrec.shop.lineup import Lineup
from whyrec.shop.slots import Slot
from whyrec.text import plain


class ProjectFile(NamedTuple):
    path: Path
    # Workers share a copy of the last text that had no error. One that is started anew goes by it.
    last_good: Path | None = None


class InForce(NamedTuple):
    """One reading of the file. It is replaced whole, so that a request never mixes two."""

    text: str
    lineup: Lineup
    own: Live
    others: dict[Path, Live]

    def live_of(self, slot: Slot) -> Live:
        return self.others[slot.placement.model] if slot.placement.model else self.own

    def faults(self, path: Path) -> Iterator[InputError]:
        """Return an error for each rule that names what its model lacks."""
        for slot in self.lineup.slots:
            for key, cause in slot.resolved(self.live_of(slot).served.fitted.ranker).faults:
                yield error_at(self.text, path, self.lineup.keys_of(slot, key), f"{key}: {cause}")

    def close(self, but: "InForce | None" = None) -> None:
        for path, other in self.others.items():
            if but is None or path not in but.others:
                other.close()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Rulebook:
    def __init__(self, live: Live, file: ProjectFile | None):
        self._live, self._path = live, None if file is None else file.path
        self._last_good = None if file is None else file.last_good
        self.in_force = InForce("", Lineup(Project()), live, {})
        self._read: object = None  # The file had this stamp when it was last read.
        self._noticed: object = None
        if file is not None:
            text = read_text(file.last_good or file.path)
            # Rules that held for an earlier model must not keep a server from starting after a nightly refit.
            has_held = file.last_good is not None or records.accepted_rules(live.store) == _digest(text)
            self._take_up(file.path, text, strict=not has_held)
            self._report_lapses(file.path)

    def watch(self) -> None:
        if (path := self._path) is None:
            return
        # It is read once it has been the same twice, since an editor may write it in steps.
        stamp = stamp_of(path) or "missing"
        is_steady, self._noticed = stamp == self._noticed, stamp
        if is_steady and stamp != self._read:
            self._read = stamp
            self._reload(path)
        self._report_lapses(path)

    def _reload(self, path: Path) -> None:
        try:
            if (text := read_text(path)) != self.in_force.text:
                self._take_up(path, text, strict=True)
                log.info("Took up the new %s.", plain(path))
        except (InputError, OSError) as error:
            self._live.fail("project", f"{error} The earlier placements stay in force.", again=True)
        else:
            self._live.mend("project")

    def _report_lapses(self, path: Path) -> None:
        if lapsed := next(self.in_force.faults(path), None):
            self._live.fail("rules", f"{lapsed} With this model the rule matches no item.")
        else:
            self._live.mend("rules")

    def _take_up(self, path: Path, text: str, strict: bool) -> None:
        """Take up a project file, or raise InputError and change nothing."""
        old, new = self.in_force, InForce(text, Lineup(parse_project(text, path)), self._live, {})
        try:
            for model in new.lineup.models:
                new.others[model] = old.others.get(model) or self._live.beside(model)
            if strict and (fault := next(new.faults(path), None)):
                raise fault
        except BaseException:
            new.close(but=old)
            raise
        self.in_force = new
        old.close(but=new)
        if strict and self._last_good:
            with suppress(OSError), replacing(self._last_good) as copy:
                copy.write(text.encode())
        if strict:
            with suppress(StoreError), records.opened(self._live.store) as book:
                book.accept_rules(_digest(text))
