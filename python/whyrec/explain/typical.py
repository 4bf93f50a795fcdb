"""Which of its facts are central to an item, judged by its company: the items that the same people chose."""

import re
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.names import LINE

_RARITY = 0.2  # A rare label needs a little less support than a common one.
_SEQUEL = re.compile(r"\W*$|\s*[:(]|\s[-\u2013]|\s(\d|[ivx]+\b)")  # It matches what follows a series' name.


class Bar(NamedTuple):
    most: int  # So many of an item's labels may be named.
    part: float  # Each needs this part of the support that the best one has.


OF_TAGS, OF_SUBJECTS = Bar(2, 0.7), Bar(6, 0.15)


def typical(
    holds: sparse.csr_array, is_loose: np.ndarray, bar: Bar, company: sparse.csr_array
) -> sparse.csr_array:
    """Return these items by facts, with only the loose labels that an item's company shares most.

    A well-known item has been given every tag by someone.
    """
    if not is_loose.any():
        return holds
    labels, rated = sparse.csr_array(holds.multiply(is_loose)), company.shape[0]
    labels.eliminate_zeros()
    # Each of the company has one vote, which is split among its labels.
    votes = kernels.scale_rows(labels, np.maximum(np.diff(labels.indptr), 1) ** -0.5)[:rated]
    rarity = np.maximum(labels.sum(axis=0), 1) ** -_RARITY
    support = sparse.csr_array((company.multiply(company) @ votes).multiply(labels[:rated]).multiply(rarity))
    rows, columns = support.nonzero()
    values = kernels.cells(support.sorted_indices(), rows, columns)
    order, first = np.lexsort((-values, rows)), rows.searchsorted(rows)
    is_kept = (np.arange(len(rows)) - first < bar.most) & (values[order] >= bar.part * values[order][first])
    kept = order[is_kept]
    central = sparse.csr_array((np.ones(len(kept), np.float32), (rows[kept], columns[kept])), holds.shape)
    has_few = np.diff(labels.indptr) <= bar.most
    return sparse.csr_array(holds - labels + kernels.scale_rows(labels, has_few).maximum(central))


def without_strays(
    holds: sparse.csr_array, catalog: Catalog, names: list[str], company: sparse.csr_array
) -> sparse.csr_array:
    """Take a work out of a series if only its first word says that it belongs, as with "Frozen River"."""
    facts, strays = catalog.facts, sparse.dok_array(holds.shape, dtype=np.float32)
    for feature in np.flatnonzero(facts.under(LINE) & facts.found_lines).tolist():
        if not (word := facts.objects[feature]).isalpha():
            continue
        members = set(facts.items_with(feature).tolist())
        for item in (each for each in members if each < catalog.rated):
            own = company.indices[company.indptr[item] : company.indptr[item + 1]].tolist()
            if members.isdisjoint(own) and not _SEQUEL.match(names[item].lower().partition(word.lower())[2]):
                strays[item, feature] = 1
    return sparse.csr_array(holds - holds.multiply(strays.tocsr()))
