"""What the training data says for a reason: which facts people act on, and what they chose together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec import _core, kernels
from whyrec.domain.catalog import Catalog
from whyrec.features.chance import p_values
from whyrec.progress import progress
from whyrec.resources import thread_count

PAIRS = 150  # At most this many are kept for each item.
FEWEST_OF_A_PAIR = 2  # A pair that one person had is that person's own affair.

# A reason tells of a link between two items only if it passes all of these.
_FEWEST_OF_A_LINK = 10  # A link needs this many people.
_LEAST_LIFT, _LEAST_LIFT_IN_ORDERS = 2.0, 3.0
_LEAST_SHARE = 0.2  # A link needs this share of the people who had the cited item.


def pair_counts(
    groups: sparse.csr_array,
    owners: np.ndarray,
    threads: int | None,
    least: int = FEWEST_OF_A_PAIR,
    k: int = PAIRS,
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the products of the items' columns, and how many owners had both. One owner's groups are adjacent."""
    sides = kernels.raw(groups), kernels.raw(groups.T.tocsr())
    with progress("Counting pairs", groups.shape[1]) as advance:
        found, people = _core.cooccurrences(
            *sides, owners.astype(np.int32), least, k, thread_count(threads), advance
        )
    lists = kernels.Lists(*found)
    cells = lists.indices, lists.offsets(), groups.shape[1]
    return kernels.csr(lists.scores, *cells), kernels.csr(people, *cells)


def links_among(
    people: sparse.csr_array, lift: np.ndarray, reach: np.ndarray, by_order: bool
) -> sparse.csr_array:
    """Keep the counts of `people` that are worth telling.

    `lift` is for each of its cells, and `reach` for each item.
    """
    is_sure = p_values(people.data, lift) < 1 / people.shape[0] ** 2
    is_strong = (
        (people.data >= _FEWEST_OF_A_LINK)
        & (lift >= (_LEAST_LIFT_IN_ORDERS if by_order else _LEAST_LIFT))
        & is_sure
    )
    strong = kernels.csr(people.data * is_strong, people.indices, people.indptr, people.shape[1])
    links = strong.maximum(strong.T).tocsr()
    links.data *= links.data >= _LEAST_SHARE * reach.repeat(np.diff(links.indptr))
    links.eliminate_zeros()
    return links.sorted_indices()


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each person counts once in all of it. A family's people are counted under its first item."""

    # Each fact that the fit knew has one, with its other spellings. It is 1 where chance could explain it.
    lift: np.ndarray
    # It counts the people who liked each rated item or, in a log, had an event of its main kind.
    fans: np.ndarray
    # It counts the people who had both a cited item (row) and a candidate, where that is well beyond chance.
    links: sparse.csr_array
    by_order: bool = False  # Those people had both in one order.
    # It tells what each item adds to another's place in a basket.
    association: sparse.csr_array | None = None
    # It tells how far the same people chose two items. A file of format 1 or 2 has none.
    company: sparse.csr_array | None = None
    # Only such a file has the plain counts of pairs, by which it varies its lists.
    together: sparse.csr_array | None = None

    @classmethod
    def of_earlier_file(
        cls,
        catalog: Catalog,
        lift: np.ndarray,
        fans: np.ndarray,
        pairs: tuple[sparse.csr_array, sparse.csr_array],
        users: int,
        association: sparse.csr_array | None = None,
    ) -> "Evidence":
        """Convert an earlier file's `pair_counts`.

        Without histories it knows no `users`, and chance is taken to explain much.
        """
        together, people = pairs
        crowd = max(users, 2 * fans.max(initial=1))
        sources = np.maximum(fans, 1).repeat(np.diff(people.indptr))
        by_chance = sources * np.maximum(fans, 1)[people.indices] / crowd
        # Its counts of visits could be told neither as orders nor as counts of fans.
        are_visits = association is not None and not catalog.has_orders
        links = links_among(people, people.data / by_chance * (not are_visits), fans, association is not None)
        return cls(lift, fans, links, association is not None, association, together=together)

    @classmethod
    def none(cls, catalog: Catalog) -> "Evidence":
        """Stand in for a file of format 1 without histories. A rare fact is taken to tell something."""
        counts, nothing = catalog.facts.counts, sparse.csr_array((catalog.rated,) * 2, dtype=np.float32)
        lift = np.where(counts <= max(10, 0.03 * len(catalog)), 1.5, 1.0)
        return cls(lift, catalog.counts * float(catalog.like_from is None), nothing, together=nothing)
