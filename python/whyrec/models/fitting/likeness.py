"""How alike two items are, which `similar` lists by, and what goes with a basket. Every model has the same."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.data.words import phrases
from whyrec.domain.catalog import Catalog
from whyrec.domain.names import WORDS
from whyrec.explain.evidence import Evidence

# It gives one item's likeness to every item, from 0 up.
Source = Callable[[int], np.ndarray]

_MOST_LIFT = 9
_SHRINKAGE = 1.0  # An item whose facts weigh as much as one that only it has is half like its twin.
_DESCRIBED = 15  # With this many words and pairs, the usual item has a description, and not only a name.
_OF_FACTS = 2.0  # Stated facts count this much, where words and people count 1.
_OF_A_NAME = 0.005  # The words of a work's title say less of it than those of a product's name.
_LIKES = 10  # The items that stand in for one that has no partners of its own.
_WELL_KNOWN = 20  # An item with this many fans and no partners borrows none.
_LEAST_LIKENESS = 0.05
_GUESSED = 1e-4  # A guess must come after whatever goes with the rest of a basket.
_BORROWED = 0.5  # A partner of a similar item counts this much, beside one of the item's own.


@dataclass(frozen=True, eq=False)
class _Cosine:
    vectors: sparse.csr_array
    transposed: sparse.csr_array

    @classmethod
    def of(cls, holds: sparse.csr_array, factors: np.ndarray | float, weight: float = 1) -> "_Cosine":
        """Compare by TF-IDF vectors. One broad fact, such as a range of prices, makes no two items much alike."""
        items = holds.shape[0]
        idf = np.log((items + 1) / (holds.sum(axis=0) + 1)) * factors
        vectors = sparse.csr_array(holds.multiply(idf))
        squares = kernels.row_norms(vectors) ** 2 + _SHRINKAGE * np.log(items + 1) ** 2
        vectors = kernels.scale_rows(vectors, np.sqrt(weight / squares))
        vectors.eliminate_zeros()
        return cls(vectors.sorted_indices(), vectors.T.tocsr())

    def __call__(self, item: int) -> np.ndarray:
        own = slice(*self.vectors.indptr[item : item + 2])
        return self.vectors.data[own].astype(np.float64) @ self.transposed[self.vectors.indices[own]]


def _words_of_titles(titles: list[str]) -> sparse.csr_array:
    found = phrases(pd.Series(titles, dtype=object))
    columns, names = pd.factorize(found)
    cells = np.ones(len(found), np.float32), (found.index.to_numpy(), columns)
    return sparse.csr_array(cells, (len(titles), len(names)))


@dataclass(frozen=True, eq=False)
class Likeness:
    """Popularity has no part in it. Only who chose an item needs it to have been rated."""

    catalog: Catalog
    evidence: Evidence

    @cached_property
    def _by_content(self) -> list[Source]:
        """Stated facts and words are compared apart, or a long description would drown a category."""
        catalog, facts = self.catalog, self.catalog.facts
        lift = np.pad(self.evidence.lift, (0, len(facts) - len(self.evidence.lift)))
        acted_on = np.sqrt(lift.clip(1, _MOST_LIFT))
        usable, words = facts.public & ~facts.under(facts.family) & (facts.people == 0), facts.under(WORDS)
        sources: list[Source] = [_Cosine.of(facts.unified, acted_on * (usable & ~words), _OF_FACTS)]
        if (usable & words).any():
            describe = catalog.noun == "product" or facts.counts[words].sum() > _DESCRIBED * len(catalog)
            sources.append(
                _Cosine.of(facts.unified, acted_on * (usable & words), 1 if describe else _OF_A_NAME)
            )
        elif catalog.titles and catalog.noun == "product":
            sources.append(_Cosine.of(_words_of_titles(catalog.titles), 1))
        if catalog.vectors and catalog.vectors.are_telling:
            sources.append(self._by_vectors)
        return sources

    def _by_vectors(self, item: int) -> np.ndarray:
        """Half of all items have some cosine above 0, so its cube keeps only those that are near."""
        units = self.catalog.unit_vectors
        return np.einsum("ij,j->i", units, units[item]).clip(0).astype(np.float64) ** 3

    def by_content(self, item: int) -> np.ndarray:
        return sum((source(item) for source in self._by_content), np.zeros(len(self.catalog)))

    def _row(self, matrix: sparse.csr_array | None, item: int) -> np.ndarray:
        """Return what evidence that is kept under each family's first item says of every item."""
        families, row = self.catalog.families, np.zeros(len(self.catalog))
        first = item if families is None else families[item]
        if matrix is not None and first < self.catalog.rated:
            own = slice(*matrix.indptr[first : first + 2])
            row[matrix.indices[own]] = matrix.data[own]
        return row if families is None else row[families]

    def similar(self, item: int) -> np.ndarray:
        return self.by_content(item) + self._row(self.evidence.company, item)

    def partners(self, basket: np.ndarray) -> sparse.csr_array:
        """Return what each of the basket's items adds to every other item's place in it."""
        rows = [self._partners(item) for item in basket.tolist()]
        offsets = np.cumsum([0, *(len(items) for items, _ in rows)])
        items, values = (np.concatenate([np.zeros(0), *(row[side] for row in rows)]) for side in (0, 1))
        return kernels.csr(values, items, offsets, len(self.catalog))

    def _partners(self, item: int) -> tuple[np.ndarray, np.ndarray]:
        if (row := self._row(self.evidence.association, item)).max() <= 0:
            row = self._borrowed(item) if self._is_little_known(item) else self._of_its_people(item)
        return (items := np.flatnonzero(row)), row[items]

    def _of_its_people(self, item: int) -> np.ndarray:
        """Where no basket shows a partner, its people may still clearly take some items at other times."""
        company = self._row(self.evidence.company, item)
        return _GUESSED * company * (company >= _LEAST_LIKENESS)

    def _is_little_known(self, item: int) -> bool:
        first = item if self.catalog.families is None else self.catalog.families[item]
        return first >= self.catalog.rated or self.evidence.fans[first] < _WELL_KNOWN

    def _borrowed(self, item: int) -> np.ndarray:
        """An item that goes with nothing yet goes with what its like do or, failing that, with its like."""
        likeness = self.by_content(item)
        likeness[item] = 0
        likeness *= likeness >= max(_LEAST_LIKENESS, likeness.max() / 2)
        likes = kernels.top_n(likeness[None], _LIKES, 1, allowed=likeness > 0)
        borrowed = np.zeros(len(self.catalog))
        for like, weight in zip(likes.indices.tolist(), likes.scores / likes.scores.sum(), strict=True):
            borrowed += _BORROWED * weight * self._row(self.evidence.association, like).clip(0)
        borrowed[item] = 0
        if borrowed.max() > 0:
            return borrowed
        return _GUESSED * likeness
