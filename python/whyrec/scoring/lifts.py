"""How much more than others the people with a trait choose each item, and what that does to a score.

A positive score is multiplied by a power of each of the person's lifts. That needs no unit, so it suits every model,
and the popularity that a stranger's list goes by.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.domain.traits import TraitKind, Traits
from whyrec.kernels import Pattern
from whyrec.scoring.scorer import GroupParts, Trait

# A history has the strength of the last of these lengths that it reaches.
LENGTHS = np.array([0, 1, 3, 10, 30])
_MOST_LOG = 30  # Hundreds of traits at once must not overflow.


@dataclass(frozen=True, eq=False)
class Lifts:
    kind: TraitKind
    traits: Traits
    counts: sparse.csr_array  # Traits by rated items: the people who chose the item.
    shares: np.ndarray  # Columns by rated items: the item's share of everyone's choices.
    shrinkage: float  # It is added to a count and to what was expected of it.
    weights: np.ndarray  # Each column's power. It is 0 where validation saw no gain.
    strengths: np.ndarray  # All powers are multiplied by one of these, for each of `LENGTHS`.
    # Among ratings, it counts who likes each item. Lifts are of likes, so a new person's list starts from these.
    likes: np.ndarray | None = None
    report: list[str] = field(default_factory=list)  # These are its lines of `summary()`.
    # These two follow from the model that uses the lifts, and are in no file.
    firsts: np.ndarray | None = None  # A family's choices are counted under its first item.
    allowed: tuple[str, ...] = ()  # These are the columns that reasons may name, however personal.

    @cached_property
    def _sizes(self) -> np.ndarray:
        return kernels.row_sums(self.counts.data, self.counts.indptr).astype(np.float32)

    @cached_property
    def _trait_weights(self) -> np.ndarray:
        return self.weights[self.traits.columns]

    @cached_property
    def is_used(self) -> bool:
        return bool(self.weights.any() and self.strengths.any())

    def powers(self, held: Pattern, lengths: np.ndarray) -> np.ndarray:
        """Return the power of each trait of some people, whose histories have these lengths."""
        offsets, traits = held
        strengths = self.strengths[LENGTHS.searchsorted(lengths, "right") - 1]
        return strengths.repeat(offsets[1:] - offsets[:-1]) * self._trait_weights[traits]

    def logs_at(self, traits: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return the logarithms of some lifts, by index arrays that broadcast. The items must be rated ones."""
        expected = self._sizes[traits] * self.shares[self.traits.columns[traits], items]
        return self._log(kernels.cells(self.counts, traits, items), expected)

    def part(self, trait: int, power: float, items: np.ndarray) -> GroupParts:
        """Its amounts are still exponents, which `split_gains` turns into parts of the scores."""
        traits, is_rated = np.array(trait), items < self.counts.shape[1]
        counted = items * is_rated if self.firsts is None else self.firsts[items * is_rated]
        logs = self.logs_at(traits, counted) * is_rated
        choosers = kernels.cells(self.counts, traits, counted) * is_rated
        name = self.traits.name(trait)
        about = Trait(
            self.traits.values[trait],
            int(self.traits.people[trait]),
            name in self.allowed,
            choosers,
            np.exp(logs),
        )
        return GroupParts(self.kind, power * logs[None], name, trait=about)

    def _logs_of(self, trait: int) -> np.ndarray:
        counts, own = np.zeros(self.counts.shape[1]), slice(*self.counts.indptr[trait : trait + 2])
        counts[self.counts.indices[own]] = self.counts.data[own]
        logs = self._log(counts, self._sizes[trait] * self.shares[self.traits.columns[trait]])
        return logs if self.firsts is None else logs[self.firsts]

    def _log(self, counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.log((counts + self.shrinkage) / (expected.astype(np.float64) + self.shrinkage))

    def add_exponents(self, held: Pattern, powers: np.ndarray, out: np.ndarray) -> None:
        """Add the logarithm of what scores are multiplied by to `out`, which is people by rated items."""
        offsets, traits = held
        rows = np.arange(len(out)).repeat(offsets[1:] - offsets[:-1])
        logs: dict[int, np.ndarray] = {}
        for row, trait, power in zip(rows.tolist(), traits.tolist(), powers.tolist(), strict=True):
            if power:
                if trait not in logs:
                    logs[trait] = self._logs_of(trait)
                out[row] += power * logs[trait]


def gains(scores: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """Return what lifts add to these scores."""
    return np.maximum(scores, 0) * (np.exp(exponents.clip(-_MOST_LOG, _MOST_LOG)) - 1)


def split_gains(scores: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """Deal the gain of each item to the traits, in proportion to their exponents."""
    total = exponents.sum(axis=0)
    per_unit = np.divide(gains(scores, total), total, out=np.maximum(scores, 0), where=abs(total) > 1e-9)
    return exponents * per_unit
