"""What Auto may still spend, and how far it has come. Work is counted, not timed, unless there is a time limit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

MOST_FOLDS = 5


def tuning_work(ratings: int) -> float:
    """A search is worth as much as there is evidence for it to go by."""
    return min(4 + ratings / 2500, 25)


@dataclass
class Budget:
    seconds: float | None
    memory: float
    work: float  # This much may still go into tuning.
    show: Callable[[float], None] = lambda share: None  # It is told the share of the whole fit that is done.
    reserved: float = 0  # This much is still to come, whatever else is tried.
    timed_out: bool = False
    _ahead: float = 0  # This much is expected to come.
    _share: float = 0
    _done: float = 0
    _start: float = field(default_factory=time.monotonic)

    def folds(self, work: float, size: float) -> int:
        """Tell how many folds there is room for, where each takes this much work and memory."""
        room = self.work if self.seconds is None else min(self.work, self.seconds / 2)
        return max(1, int(min(MOST_FOLDS, room / work, self.memory / size)))

    def in_time(self, work: float) -> bool:
        """Tell whether this much more, and the reserve, would end within the limit at the pace so far."""
        if self.seconds is None:
            return True
        elapsed = time.monotonic() - self._start
        pace = (elapsed + 0.5) / (self._done + 0.5)
        fits = elapsed + pace * (work + self.reserved) <= self.seconds
        self.timed_out |= not fits
        return fits

    def expect(self, work: float) -> None:
        """Say how much work is left. The share that is shown never falls: it moves faster or slower from here on."""
        self._ahead = work

    def count(self, work: float) -> None:
        """Record work that has been done."""
        self._done += work
        self._share += (1 - self._share) * work / max(self._ahead, work, 1e-9)
        self._ahead -= work
        self.show(self._share)
