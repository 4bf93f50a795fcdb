"""The events behind each item of a history: when, in which basket, how many, and of what kind."""

from dataclasses import dataclass

import numpy as np

from whyrec import _core
from whyrec.caching import cached_property

# A history keeps a place in an order as this number plus the place, so that it sorts after every real time.
LISTED = _core.LISTED

COLUMNS = ("times", "weights", "baskets", "quantities", "kinds")

# Each kind has a bit in a set of kinds. The few kinds from the 64th on share the last.
KIND_BITS = np.uint64(1) << np.minimum(np.arange(128), 63).astype(np.uint64)


def gathered(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets of these compressed rows alone, and where their entries lie. Row -1 is empty."""
    starts = offsets[np.maximum(rows, 0)]
    lengths = offsets[rows + 1] - starts
    taken = np.concatenate([[0], lengths.cumsum()])
    return taken, np.arange(taken[-1]) + np.repeat(starts - taken[:-1], lengths)


def changes(*keys: np.ndarray) -> np.ndarray:
    """Mark where sorted keys differ from those before them."""
    new = np.arange(len(keys[0])) == 0
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return new


@dataclass(frozen=True, eq=False)
class Events:
    """The events that stand: none is a duplicate, or was taken back."""

    offsets: np.ndarray  # Each entry of the histories has at least one event, and its times rise.
    times: np.ndarray
    weights: np.ndarray
    baskets: np.ndarray  # Where none was named, the bits of the time stand for one.
    quantities: np.ndarray
    kinds: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def entries(self) -> np.ndarray:
        """The entry of each event."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def strongest(self) -> np.ndarray:
        """Each entry's highest weight."""
        return np.maximum.reduceat(self.weights, self.offsets[:-1])

    @cached_property
    def kind_bits(self) -> np.ndarray:
        """Each entry's kinds of event, as a set."""
        return np.bitwise_or.reduceat(KIND_BITS[self.kinds], self.offsets[:-1])

    def take(self, entries: np.ndarray | slice) -> "Events":
        which: np.ndarray | slice
        if isinstance(entries, slice):
            offsets = self.offsets[entries.start : entries.stop + 1]
            offsets, which = offsets - offsets[0], slice(offsets[0], offsets[-1])
        else:
            offsets, which = gathered(self.offsets, entries)
        return self._at(offsets, which)

    def where(self, kept: np.ndarray) -> tuple["Events", np.ndarray]:
        """Keep these events alone, and mark the entries that still have one."""
        counts = np.bincount(self.entries[kept], minlength=len(self.counts))
        return self._at(np.concatenate([[0], counts[counts > 0].cumsum()]), kept), counts > 0

    def _at(self, offsets: np.ndarray, which: np.ndarray | slice) -> "Events":
        return Events(offsets, *(getattr(self, name)[which] for name in COLUMNS))
