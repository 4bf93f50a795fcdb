"""Writing a file so that it is whole or absent."""

import importlib.resources
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from whyrec.errors import InputError

if sys.version_info >= (3, 11):
    import tomllib as tomllib
else:
    import tomli as tomllib

PathLike = str | os.PathLike[str]
PROJECT_FILE = "whyrec.toml"


def packaged_toml(package: str | None, name: str) -> dict[str, Any]:
    """Read a table of data that ships with whyrec."""
    return tomllib.loads(importlib.resources.files(str(package)).joinpath(name).read_text(encoding="utf-8"))


def store_beside(model: PathLike) -> Path:
    """Return where a model's events go, unless a database is named."""
    return Path(f"{model}.db")


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """Return a value that changes whenever the file does."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def check_writable(path: PathLike) -> None:
    """Refuse a bad output path, before the long work that would fill it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"Can't write {path}: there is no folder {target.parent}. Create it first.")


def check_not_input(output: Path, inputs: Iterable[Path | None]) -> None:
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is one of the inputs. Name another file to write.")


@contextmanager
def _tidy_on_signal(partial: Path) -> Iterator[None]:
    """A signal that would end the process at once still does, but removes the partial file first."""

    def end(number: int, _: object) -> None:
        partial.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
    main = threading.current_thread() is threading.main_thread()
    caught = [number for number in fatal if main and signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, end)
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a hidden file that takes the place of `path` once it is complete and on disk."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device must not be replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with _tidy_on_signal(partial), partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
