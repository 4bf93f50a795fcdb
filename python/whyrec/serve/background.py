"""Tasks that a worker repeats for as long as it runs."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger("whyrec.serve")


def repeat(task: Callable[[], None], every: float, closed: threading.Event) -> None:
    """Repeat a task in a thread of its own, so that one which hangs holds up no other."""

    def run() -> None:
        while not closed.wait(every):
            try:
                task()
            except Exception:
                log.exception("A task in the background failed, and will be tried again.")

    threading.Thread(target=run, daemon=True).start()
