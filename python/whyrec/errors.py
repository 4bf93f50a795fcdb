"""What whyrec raises, warns of and logs."""

import difflib
import importlib
import logging
import math
import numbers
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

LARGEST = 2**31 - 1

# Choices made for the user go here at level INFO. The command line shows them.
log = logging.getLogger("whyrec")

# Where it is set, warnings go into this list. A server needs them by request, which `warnings` can't do.
warned: ContextVar[list[str] | None] = ContextVar("warned", default=None)


Speller = Callable[[Mapping[str, Any]], str]


def as_keywords(settings: Mapping[str, Any]) -> str:
    spelled = (f"{name}={'' if value is ... else repr(value)}" for name, value in settings.items())
    return ", ".join(spelled).replace("Ellipsis", "...")


_speller: ContextVar[Speller] = ContextVar("speller", default=as_keywords)


def spelled(**settings: Any) -> str:
    """Spell settings for a message as this user would give them: as keywords, flags or keys. `...` is any value."""
    return _speller.get()(settings)


def speller() -> Speller:
    return _speller.get()


@contextmanager
def spelling(speller: Speller) -> Iterator[None]:
    """Let a front end spell the settings that messages name."""
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)


class InputError(ValueError):
    """Bad input. The message names the cause and the cure, and the file and line where there are any."""


class InputWarning(UserWarning):
    """Part of the input was dropped or merged."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def warn(message: str) -> None:
    """Warn on behalf of the caller's own line, however deep in whyrec the cause was found."""
    if (kept := warned.get()) is not None:
        kept.append(message)
        return
    package = str(Path(__file__).parent)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Keep the warnings in a list, in place of raising them."""
    kept: list[str] = []
    token = warned.set(kept)
    try:
        yield kept
    finally:
        warned.reset(token)


@contextmanager
def unvoiced() -> Iterator[None]:
    """Drop warnings and notices, of a trial whose real run will give them."""
    quiet = _Quiet()
    log.filters.insert(0, quiet)  # It must come before any filter that collects.
    try:
        with collected():
            yield
    finally:
        log.removeFilter(quiet)


class _Quiet(logging.Filter):
    """Drops the records of the thread that made it, and no others."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()

    def filter(self, record: logging.LogRecord) -> bool:
        return record.thread != self.thread


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, from whyrec's extra '{extra}'. "
            f"In a clone of whyrec, run: pip install '.[{extra}]'"
        ) from error


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"{name} is {value!r}. Choose one of: {', '.join(allowed)}.")


def check_number(name: str, value: Any, least: float, most: float = LARGEST, whole: bool = True) -> Any:
    """Return the value as a plain int or float."""
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if is_number and least <= value <= most:
        return int(value) if whole else float(value)
    low = f" from {least:g}" if least > -LARGEST else ""
    high = f" to {most:,}" if most < LARGEST or (is_number and value > most) else " up" if low else ""
    raise InputError(f"{name} is {value!r}. Give a {'whole ' * whole}number{low}{high}.")


def check_count(name: str, value: Any, least: int) -> int:
    """Return the value if it is a whole number from `least` up, however large."""
    return check_number(name, value, least, math.inf)


def check_share(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} is {value!r}. Give a number above 0 and below 1.")


def did_you_mean(text: str, names: Iterable[str]) -> str:
    """Offer the nearest names in a sentence with a space before it. Without any, return nothing."""
    by_folded = {name.casefold(): name for name in names}
    near = difflib.get_close_matches(text.casefold(), by_folded, n=3)
    return f" Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?" if near else ""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number with its noun, as in '1 row' and '1,200 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
