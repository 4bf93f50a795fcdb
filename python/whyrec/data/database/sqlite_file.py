"""The files of an SQLite store, which may be removed or replaced while they are open.

SQLite would not notice. It would go on writing to files that have no name any more, or mix the pages of its
write-ahead log, the `-wal` file, with those of a backup that was copied over the database.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

WAIT = 5  # A lock or a connection is awaited for this many seconds.
_SETTINGS = ("PRAGMA synchronous = FULL", "PRAGMA fullfsync = ON", "PRAGMA secure_delete = ON")
# These seconds pass between two tries, and a checkpoint keeps writers waiting no longer for a reader.
_STEP = 0.05
# Writers wait while a file is rewritten, which takes a second or two at this many bytes.
_MOST_REWRITTEN = 2**27
_STATE = "SELECT name, position, schema_version FROM whyrec_state, pragma_schema_version"
_SEARCH = """import mmap, sys
with open(sys.argv[1], "rb") as file:
    print(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ).find(sys.stdin.buffer.read()))"""


class _State(NamedTuple):
    name: str
    position: int
    layout: int  # SQLite's count of changes to the tables. A backup's differs from that of its source.


class _Stamp(NamedTuple):
    size: int
    changed: int


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


class SQLiteFile:
    """Every fault is raised as an `sqlite3.Error`."""

    def __init__(self, path: str):
        self._path = Path(path).absolute()
        self._wal, self._shm = (Path(f"{self._path.resolve()}-{ending}") for ending in ("wal", "shm"))
        self._idle: deque[sqlite3.Connection] = deque()
        self._lock = threading.RLock()  # It guards the witness.
        # It keeps the watched files open, also without a name.
        self._witness: sqlite3.Connection | None = None
        self._identities: dict[Path, tuple[int, int] | None] = {}
        self._stamp = _Stamp(0, 0)
        self._on_disk: _State | None = None
        self._closed = self._overwritten = self.replaced = False

    def connect(self) -> sqlite3.Connection:
        self.check()  # It would otherwise pair a new database with the old one's log.
        connection = sqlite3.connect(self._path, timeout=WAIT, isolation_level=None, check_same_thread=False)
        for setting in _SETTINGS:
            connection.execute(setting)
        return connection

    def read(self, query: str, values: Mapping[str, Any]) -> Sequence[Any]:
        """Read what every request asks. The driver alone answers in a tenth of SQLAlchemy's time."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self.connect()
        try:
            return connection.execute(query, values).fetchall()
        finally:
            self._idle.append(connection)
            if self._closed:
                self._close_idle()

    def log_ahead(self) -> None:
        """Switch to a write-ahead log, so that readers never wait. The switch fails at once if another is making it."""
        deadline = time.monotonic() + WAIT
        while True:
            try:
                self.read("PRAGMA journal_mode = WAL", {})
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
            time.sleep(_STEP)

    def watch(self) -> None:
        """From now on, `check` holds the files against what they are now."""
        self._witness = self.connect()
        self._witness.execute(f"PRAGMA busy_timeout = {_STEP * 1000:.0f}")
        self.checkpoint()
        self._identities = {path: _identity(path) for path in (self._path, self._wal, self._shm)}
        self.check()

    def check(self) -> None:
        """Raise unless the paths still lead to the store that was opened. Once they don't, it stays refused."""
        with self._lock:
            if self._identities and not (self.replaced or self._closed):
                moved = any(_identity(path) != was for path, was in self._identities.items())
                self._overwritten = not moved and self._was_overwritten()
                self.replaced = moved or self._overwritten
        if self.replaced:
            raise sqlite3.OperationalError("its files were removed or replaced. Restart the server.")
        if self._closed:
            raise sqlite3.OperationalError("it is closed")

    def _was_overwritten(self) -> bool:
        """Checkpoints change the file too, but they only bring it nearer to what the witness sees."""
        stamp, before = self._read_stamp(), self._on_disk
        if stamp == self._stamp:
            self._live_state()  # The witness then remembers the latest state, should the file be overwritten next.
            return False
        found = self._state_on_disk()
        if found is None or stamp != self._read_stamp():  # A checkpoint or a copy is under way.
            if stamp.size < self._stamp.size:
                raise sqlite3.OperationalError("its file was cut short")
            return False
        self._stamp, self._on_disk = stamp, found
        live = self._live_state()
        if before is None or found == live:
            return False
        same_store = found.name == before.name and found.position >= before.position
        return not (same_store and live is not None and before.layout <= found.layout <= live.layout)

    def _read_stamp(self) -> _Stamp:
        try:
            found = self._path.stat()
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from error
        return _Stamp(found.st_size, found.st_ctime_ns)

    def _live_state(self) -> _State | None:
        assert self._witness is not None
        try:
            rows = self._witness.execute(_STATE).fetchall()
        except sqlite3.OperationalError:  # It may be a lock, which says nothing of the file.
            raise
        except sqlite3.DatabaseError:
            return None
        return _State(*rows[0]) if rows else None

    def _state_on_disk(self) -> _State | None:
        """Return what the database file holds without its log. Between two checkpoints, that may make no sense."""
        try:
            with closing(sqlite3.connect(f"{self._path.as_uri()}?immutable=1", uri=True)) as alone:
                rows = alone.execute(_STATE).fetchall()
        except sqlite3.Error:
            return None
        if len(rows) == 1 and isinstance(rows[0][0], str) and isinstance(rows[0][1], int):
            return _State(*rows[0])
        return None

    def checkpoint(self, patience: float = 0) -> bool:
        """Move the log into the database and empty it. False if readers kept that from happening for so long."""
        deadline = time.monotonic() + patience
        while True:
            with self._lock:
                if self._witness is None:
                    return False
                busy, _, _ = self._witness.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not busy or time.monotonic() > deadline:
                return not busy
            time.sleep(_STEP)

    def erase(self, text: str) -> bool:
        """Clear the files of a text whose rows were deleted. Return False if they may still hold it.

        SQLite zeroes a deleted row, but not the copies that it left behind when it moved the row between pages.
        """
        if self.checkpoint(patience=1) and not self._holds(text):
            return True
        if self._read_stamp().size > _MOST_REWRITTEN:
            return False
        with closing(self.connect()) as connection:
            connection.execute("VACUUM")
        return self.checkpoint(patience=1)

    def _holds(self, text: str) -> bool:
        """Another process has to look: closing the file in this one would drop all of SQLite's locks on it."""
        line = [sys.executable, "-I", "-S", "-c", _SEARCH, str(self._path)]
        try:
            return int(subprocess.run(line, input=text.encode(), capture_output=True).stdout) >= 0
        except (OSError, ValueError):
            return True

    def rescue(self) -> Path | None:
        """Save what the open files hold once they are replaced, and keep their log from harming the new ones.

        Returns the copy, or None if there is nothing to save.
        """
        with self._lock:
            if self._witness is None:
                return None
            try:
                if self._overwritten and not self._is_whole():
                    self._set_log_aside()
                    return None
                with suppress(sqlite3.Error):
                    self.checkpoint(patience=1)
                return self._copy()
            except OSError as error:
                raise sqlite3.OperationalError(error.strerror) from error
            finally:
                self.close()

    def _is_whole(self) -> bool:
        assert self._witness is not None
        try:
            self._witness.execute("PRAGMA shrink_memory")  # It must read the file, and not its cache.
            return self._witness.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        except sqlite3.Error:
            return False

    def _set_log_aside(self) -> None:
        """The log is emptied too, since whoever has it open would write it into the new database on closing."""
        with suppress(FileNotFoundError):  # Another worker was first.
            shutil.copyfile(self._wal, f"{self._path}.rescued-log")
            os.truncate(self._wal, 0)
            self._wal.unlink()
            self._shm.unlink()

    def _copy(self) -> Path:
        assert self._witness is not None
        _, position, _ = self._witness.execute(_STATE).fetchone()
        copy = Path(f"{self._path}.rescued-{position}")  # Workers that hold the same events make one copy.
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            self._witness.execute("VACUUM INTO ?", [unfinished := f"{copy}.{os.getpid()}"])
            Path(unfinished).replace(copy)
        return copy

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._close_idle()
            if self._witness is not None:
                self._witness.close()
                self._witness = None

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
