"""What a model is fitted on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from whyrec import fca
from whyrec.domain.calendar import Calendar
from whyrec.domain.catalog import Catalog
from whyrec.domain.families import pool, pooled_catalog
from whyrec.domain.histories import Histories
from whyrec.explain.evidence import pair_counts
from whyrec.features import lift

Sides = Callable[[Histories], tuple[sparse.csr_array, sparse.csr_array]]
# It gives groups of items, and their owners' rows.
Groups = Callable[[Histories], tuple[sparse.csr_array, np.ndarray]]
T = TypeVar("T")

LONGEST = 2500  # In a history of up to this many items, all pairs are counted.


def _lift_tally(like_from: float | None, holds: sparse.csr_array, histories: Histories) -> np.ndarray:
    return lift.tally(histories.liked(like_from).matrix(), holds)


@dataclass(frozen=True, eq=False)
class Training:
    """A model that reads ratings only by `total` and `product` can be fitted on a cluster too."""

    catalog: Catalog
    histories: Histories
    # It has a row for each basket without a user.
    guests: Histories | None = field(default=None, kw_only=True)
    unpooled: Catalog | None = field(default=None, kw_only=True)  # The catalog as it was before `pooled`.
    _memo: dict[str, tuple[Hashable, Any]] = field(default_factory=dict, init=False)

    def total(self, statistic: Callable[[Histories], Any], guests: bool = False) -> Any:
        """Sum a statistic over all users."""
        found = statistic(self.histories)
        return found + statistic(self.guests) if guests and self.guests else found

    def product(self, sides: Sides, guests: bool = False) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return two matrices whose product is `left.T @ right`, summed over users, where `sides` gives those two."""
        left, right = sides(self.histories)
        if guests and self.guests:
            left, right = (
                sparse.vstack(each, "csr") for each in zip((left, right), sides(self.guests), strict=True)
            )
        return left.T.tocsr(), right

    def pairs(
        self, groups: Groups, guests: bool, threads: int | None
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return the `pair_counts` of everyone's groups."""
        matrix, owners = groups(self.histories)
        if guests and self.guests:
            more, strangers = groups(self.guests)
            matrix, owners = (
                sparse.vstack([matrix, more], "csr"),
                np.r_[owners, strangers + len(self.histories)],
            )
        return pair_counts(matrix, owners, threads)

    def pooled(self) -> "Training":
        """Make each family one item, where the catalog declares families."""
        if (families := self.catalog.families) is None:
            return self
        histories, guests = pool(self.histories, families).histories, self.guests
        guests = guests and pool(guests, families).histories
        catalog = pooled_catalog(self.catalog)
        return replace(self, catalog=catalog, histories=histories, guests=guests, unpooled=self.catalog)

    def reused(self, name: str, key: Hashable, work: Callable[[], T]) -> T:
        """Return the last result under this name, if it was for the same key. Trials of a search share much."""
        if name not in self._memo or self._memo[name][0] != key:
            self._memo.pop(name, None)
            self._memo[name] = key, work()
        return self._memo[name][1]

    def forget(self) -> None:
        self._memo.clear()

    def lift(self, unified: bool = False) -> np.ndarray:
        """Return each feature's lift. `unified` joins the spellings of a fact, and keeps only a lift that is sure."""
        facts = self.catalog.facts
        holds = (facts.unified if unified else facts.holds)[: self.catalog.rated]

        def work() -> np.ndarray:
            tally = self.total(partial(_lift_tally, self.catalog.like_from, holds))
            return lift.sure_lift(tally, holds, facts.predicates) if unified else lift.lift(tally, holds)

        return self.reused("lift", unified, work) if len(facts) else np.zeros(0)

    def of(self, histories: Histories) -> "Training":
        """Return the same items and facts, with other ratings."""
        calendar = self.catalog.calendar and (
            Calendar.of(histories) if len(histories.items) else self.catalog.calendar
        )
        return Training(replace(self.catalog, counts=histories.item_sums(), calendar=calendar), histories)

    def with_concepts(self, threads: int | None, again: bool = False) -> "Training":
        """Add the larger factors of a Boolean factorization of the likes to the features.

        `again` replaces concepts that are there already, as a fold must: they know its held-out rows.
        """
        if self.catalog.facts.people.any() and not again:
            return self
        context = fca.Context(self.histories.liked(self.catalog.like_from).matrix())
        factors = fca.factorize(context, factors=300, min_objects=5, min_attributes=3, threads=threads)
        intents = sparse.csr_array(factors.intents)
        names = [
            self.catalog.list_titles(np.sort(items))
            for items in np.split(intents.indices, intents.indptr[1:-1])
        ]
        people = np.asarray(factors.extents.sum(axis=0)).ravel()
        facts = self.catalog.facts.without_concepts().with_concepts(intents, people, names[: len(factors)])
        return replace(self, catalog=replace(self.catalog, facts=facts))
