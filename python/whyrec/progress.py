"""Progress of long work: a bar on a terminal, and silence elsewhere."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_display: "Progress | None" = None


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        speed_estimate_period=24 * 3600,  # One step of a fit can take minutes, so the pace is that of all.
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the units done so far. Bars nest."""
    global _display
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not on_terminal or threading.current_thread() is not threading.main_thread():
        yield lambda done: None
        return
    outer = _display
    with ExitStack() as stack:
        display = _display = outer or stack.enter_context(_new_display())
        task = display.add_task(label, total=total)
        try:
            yield lambda done: display.update(task, completed=done)
        finally:
            display.remove_task(task)
            _display = outer


def track(steps: Iterable[T], label: str) -> Iterator[T]:
    """Iterate under a bar."""
    with progress(label, len(steps) if isinstance(steps, Sized) else None) as advance:
        for done, step in enumerate(steps, 1):
            yield step
            advance(done)
