"""Gathers the evidence for reasons, for `similar` and for `together`. Every model has the same.

No account can set any of it. A person's lines with an item are divided by the root of their number, so that
a pair gets at most 1 from each person, however often they order it.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.explain.evidence import Evidence, links_among, pair_counts
from whyrec.features.chance import discoveries, discoveries_by_row, p_values
from whyrec.models.fitting import ridge
from whyrec.models.fitting.training import Groups, Training
from whyrec.ranking.query import MIN_PEOPLE
from whyrec.resources import one_blas_thread

_HALF_LIFE = 2  # A basket's weight halves in this many usual gaps between one person's baskets.
_LARGE_BASKET = 20  # From this many items, a basket's pairs count less and less.
# Baskets tell what goes together only if this share of the usual person's lines are in one with others.
_IN_BASKETS = 0.3
_LARGE_GROUP = 50  # A basket or a history of this many items counts half.
_DAMPING = 0.4
_LEAST_LIFT = 1.5
_LEAST_LIFT_IN_BASKETS = 1.25  # What is in many baskets can't be in many more.
_FALSE_SHARE = 0.1  # This share of the pairs that count as related may be so by chance.
_FEWEST_GROUPS = 100  # Below this, nothing could be told from chance, so every pair counts as related.
_SHRINKAGE = 3  # A pair of this many people counts half.
_DOUBTFUL = 0.1  # A pair that may be chance counts this much toward likeness.


def _counting(catalog: Catalog, histories: Histories) -> np.ndarray:
    """Mark the entries that are likes or, in a log, have an event of its main kind."""
    likes = histories.likes(catalog.like_from)
    if catalog.calendar is None or (events := histories.events) is None:
        return likes
    return likes & (np.bincount(events.entries, events.kinds == catalog.calendar.kind, len(likes)) > 0)


def _fans(catalog: Catalog, histories: Histories) -> np.ndarray:
    return histories.item_sums(_counting(catalog, histories))


def _people(catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, np.ndarray]:
    return histories.where(_counting(catalog, histories)).matrix(), np.arange(len(histories))


def _baskets(catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, np.ndarray]:
    events = histories.events
    assert catalog.calendar is not None and events is not None
    baskets, main = histories.baskets, events.kinds == catalog.calendar.kind
    entries, size = events.entries[main], len(histories.items)
    lines = np.unique(baskets.of_events[main] * size + entries)
    rows, entries = np.divmod(lines, max(size, 1))
    weights = np.bincount(entries)[entries].astype(np.float32) ** -0.5
    cells = weights, (rows, histories.items[entries])
    return sparse.csr_array(cells, (len(baskets.owners), histories.width)), baskets.owners


def _sharing(catalog: Catalog, histories: Histories) -> np.ndarray:
    """Return the sum of people's shares of lines that are in baskets of several items, and the number of people."""
    baskets, owners = _baskets(catalog, histories)
    sizes = np.diff(baskets.indptr)
    lines, shared = (np.bincount(owners, each) for each in (sizes, sizes * (sizes > 1)))
    return np.array([(shared * kernels.reciprocal(lines)).sum(), (lines > 0).sum()])


def _votes(matrix: sparse.csr_array) -> np.ndarray:
    """Return what each group's cells are multiplied by. A large one says little of any pair."""
    sizes = np.diff(matrix.indptr)
    return (sizes > 0) / np.sqrt(1 + sizes / _LARGE_GROUP)


def _damped(groups: Groups, histories: Histories) -> tuple[sparse.csr_array, np.ndarray]:
    matrix, owners = groups(histories)
    return kernels.scale_rows(matrix, _votes(matrix)), owners


def _margins(groups: Groups, histories: Histories) -> np.ndarray:
    """Return the fields of `_Margins`, end to end."""
    matrix = groups(histories)[0].astype(np.float64)
    votes, squares = _votes(matrix), matrix.multiply(matrix)
    pairs = votes**2 @ (matrix.sum(axis=1) ** 2 - squares.sum(axis=1))
    by_item = votes @ matrix, votes**2 @ squares, squares.sum(axis=0)
    return np.concatenate([*by_item, [(votes > 0).sum(), votes.sum(), votes @ votes, pairs]])


class _Margins(NamedTuple):
    # The first three are for each item.
    sums: np.ndarray
    squares: np.ndarray
    people: np.ndarray
    groups: float
    votes: float
    squared_votes: float
    pairs: float  # This is the sum of the products of all pairs.


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Each item's closest others, in people's histories or in their baskets. The vectors follow the cells."""

    products: sparse.csr_array
    people: sparse.csr_array
    margins: _Margins

    @classmethod
    def count(cls, data: Training, groups: Groups, guests: bool, threads: int | None) -> "_Pairs":
        sums = data.total(partial(_margins, groups), guests)
        margins = _Margins(*sums[:-4].reshape(3, -1), *sums[-4:])
        return cls(*data.pairs(partial(_damped, groups), guests, threads), margins)

    def of_both(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values.repeat(np.diff(self.people.indptr)), values[self.people.indices]

    @cached_property
    def by_chance(self) -> np.ndarray:
        """Where some groups are much larger than others, any two items meet more often. That fades as one is in all."""
        margins = self.margins
        if not self.people.nnz:
            return np.zeros(0)
        first, second = self.of_both(margins.sums / margins.votes)
        # Two items in shares p and q of equal groups meet in p * q of them. Uneven sizes multiply that.
        unevenness = margins.pairs / margins.squared_votes * (margins.votes / margins.sums.sum()) ** 2
        either = first + second - first * second
        return margins.squared_votes * first * second * unevenness / (1 + either * (unevenness - 1))

    @cached_property
    def lift(self) -> np.ndarray:
        return self.products.data / self.by_chance

    @cached_property
    def related(self) -> np.ndarray:
        if self.margins.groups < _FEWEST_GROUPS:
            return self.lift > 1
        tests = float((self.margins.people > 1.5).sum()) ** 2
        return discoveries(p_values(self.people.data, self.lift), tests, _FALSE_SHARE) & (
            self.lift >= _LEAST_LIFT
        )

    @cached_property
    def partners(self) -> np.ndarray:
        """Each item's list is tested by itself. That is enough where a regression must also find the pair."""
        if self.margins.groups < _FEWEST_GROUPS:
            return self.related
        chances, tests = p_values(self.people.data, self.lift), float((self.margins.people > 1.5).sum())
        are_sure = discoveries_by_row(chances, self.people.indptr, tests, _FALSE_SHARE)
        return self.related | (are_sure & (self.lift >= _LEAST_LIFT_IN_BASKETS))

    @cached_property
    def excess(self) -> np.ndarray:
        """The people beyond chance, and less where they are few."""
        people = self.people.data
        return np.maximum(self.products.data - self.by_chance, 0) * people / (people + _SHRINKAGE)

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        cells = self.people.indices.copy(), self.people.indptr.copy(), self.people.shape[1]
        matrix = kernels.csr(values, *cells)
        matrix.eliminate_zeros()
        return matrix

    def links(self, by_order: bool) -> sparse.csr_array:
        return links_among(self.people, self.lift, self.margins.people, by_order)

    def company(self) -> sparse.csr_array:
        """Return a cosine, less what the two items' popularity explains."""
        first, second = self.of_both(self.margins.squares)
        return self.matrix(self.excess / np.sqrt(first * second) * np.where(self.related, 1, _DOUBTFUL))

    def association(self) -> sparse.csr_array:
        """Return the share of an item's people who took the other as well, with some damping of bestsellers."""
        first, second = self.of_both(self.margins.squares)
        return self.matrix(self.related * self.excess / first / second**_DAMPING)


def _weighted(catalog: Catalog, histories: Histories) -> tuple[sparse.csr_array, sparse.csr_array]:
    calendar = catalog.calendar
    assert calendar is not None
    baskets = _baskets(catalog, histories)[0]
    ages = 0 if calendar.now is None else np.maximum(calendar.now - histories.baskets.times, 0) / calendar.gap
    weights = (0.05 + np.exp2(-ages / _HALF_LIFE)) / (1 + np.diff(baskets.indptr) / _LARGE_BASKET)
    return kernels.scale_rows(baskets, weights), baskets


@one_blas_thread()
def _regression(data: Training, pairs: _Pairs, threads: int | None) -> sparse.csr_array:
    """Regress each item on the others of its baskets, so that an item that is everywhere explains nothing."""
    catalog = data.catalog
    gram, items = data.product(partial(_weighted, catalog), guests=True), catalog.rated
    ridges = np.full(items, 10 + gram[0].multiply(gram[1].T).sum() / items / 4)
    if items > ridge.WHOLE:
        weights = ridge.solve_in_blocks(gram, None, ridges, ridge.blocks(gram, threads), threads)
    else:
        weights = ridge.solve(ridge.dense_product(gram, threads), None, ridges, threads)[0]
    weights = ridge.pruned(weights, catalog.popularity[:items], threads)
    related = pairs.matrix(pairs.partners)
    return sparse.csr_array(weights.multiply(related.maximum(related.T))).sorted_indices()


def count_evidence(data: Training, threads: int | None) -> Evidence:
    catalog = data.catalog
    sharing, everyone = data.total(partial(_sharing, catalog), guests=True) if catalog.calendar else (0, 1)
    has_baskets = sharing > _IN_BASKETS * everyone
    by_order = bool(has_baskets and catalog.has_orders)
    # A guest is no fan, so guests count only where no sentence compares a pair's people with an item's fans.
    told = people = _Pairs.count(data, partial(_people, catalog), by_order, threads)
    if has_baskets:
        baskets = _Pairs.count(data, partial(_baskets, catalog), True, threads)
        told, association = baskets if by_order else people, _regression(data, baskets, threads)
    else:
        association = people.association()
    lift, fans = data.lift(unified=True), data.total(partial(_fans, catalog))
    if people.margins.groups < _FEWEST_GROUPS:  # Too few people to tell, so the catalog is taken at its word.
        lift = np.maximum(lift, _LEAST_LIFT)
    return Evidence(lift, fans, told.links(by_order), by_order, association, people.company())


def count_for_format_1(data: Training, threads: int | None) -> Evidence:
    """Such a file holds histories and no evidence. Its lists must stay as they were."""
    catalog, histories = data.catalog, data.histories
    pairs = pair_counts(*_people(catalog, histories), threads, least=MIN_PEOPLE)
    lift, fans = data.lift(unified=True), _fans(catalog, histories)
    return Evidence.of_earlier_file(catalog, lift, fans, pairs, len(histories))
