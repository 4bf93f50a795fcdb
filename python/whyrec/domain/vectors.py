"""Vectors that some encoder made of the items' texts or pictures."""

from dataclasses import dataclass, replace

import numpy as np

from whyrec import kernels
from whyrec.domain.ids import Ids
from whyrec.errors import InputError


@dataclass(frozen=True, eq=False)
class ItemVectors:
    """They may be of items that a catalog lacks, for when those are added."""

    items: Ids
    units: np.ndarray  # They are centered, since an encoder's vectors all point much the same way.
    center: np.ndarray
    are_telling: bool = True  # It is false where validation saw that people don't choose by them.
    verdict: str = ""  # This is their line of `summary()`.

    @classmethod
    def of(cls, items: Ids, given: np.ndarray) -> "ItemVectors":
        center = kernels.unit_rows(given).mean(axis=0)
        return cls(items, _centered(given, center), center)

    def including(self, items: Ids, given: np.ndarray) -> "ItemVectors":
        """Put these in the place of the same items' old ones."""
        if given.shape[1] != len(self.center):
            raise InputError(
                f"The vectors have {given.shape[1]:,} numbers each, and the model's have {len(self.center):,}. "
                "Use the encoder that it was fitted with, or fit it again."
            )
        every = self.items.including(items)
        units = np.pad(self.units, ((0, len(every) - len(self.items)), (0, 0)))
        units[every.numbers(items.values)] = _centered(given, self.center)
        return replace(self, items=every, units=units)

    def among(self, items: Ids) -> np.ndarray:
        """Return a row for each of these, which is zero for one without a vector."""
        rows = self.items.numbers(items.values)
        return self.units[rows] * (rows >= 0)[:, None]


def _centered(given: np.ndarray, center: np.ndarray) -> np.ndarray:
    """A zero vector stands for none, and stays zero."""
    offsets = kernels.unit_rows(given) - center
    return kernels.unit_rows(offsets * (given.any(axis=1) & (kernels.row_norms(offsets) > 1e-5))[:, None])
