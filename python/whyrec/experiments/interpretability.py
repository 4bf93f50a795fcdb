"""The kaHFM paper's two measures of whether trained factors keep their meaning."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.errors import InputError, check_choice, check_count
from whyrec.features.profiles import starting_users
from whyrec.models import KaHFM
from whyrec.models.fitting.method import method_of
from whyrec.models.fitting.training import Training
from whyrec.models.model import fitted_of

MULTIPLES = (1, 2, 3, 4, 5)
PROFILES = ("kept", "rebuilt")


def semantic_accuracy(model: KaHFM, m: int | None = None) -> pd.Series:
    """Measure SA@nM for n from 1 to 5: the share of an item's own features among its n·M strongest.

    It is a mean over the items that have a feature.

    Args:
        model: A fitted KaHFM.
        m: One M for all items. By default M is each item's own number of features.
    """
    own = _own_features(model, m)
    return _found(fitted_of(model).learned["vectors"], own, m or np.diff(own.indptr)).rename(
        "semantic_accuracy"
    )


def robustness(model: KaHFM, m: int | None = None, *, profiles: str = "kept") -> pd.Series:
    """Measure 1-Rob@nM for n from 1 to 5: how often a feature that was taken away returns to the n·M strongest.

    Every item loses its strongest own feature, and a copy of the model is trained again.

    Args:
        model: A fitted KaHFM.
        m: One M for all items. By default M is each item's own number of features.
        profiles: "kept" zeroes the feature in the item's starting vector only, as in the paper.
            "rebuilt" takes it out of users' starting vectors too, as if the graph lacked the fact.
    """
    check_choice("profiles", profiles, PROFILES)
    own = _own_features(model, m)
    if (known := (fitted := fitted_of(model)).known) is None:
        raise InputError("Robustness trains again, and this model was saved without histories. Fit it anew.")
    removed = _strongest(fitted.learned["vectors"], own)
    data = Training(fitted.catalog, fitted.ranker.counted(known.histories))
    for_users, items = (
        (_without(model, removed),) * 2 if profiles == "rebuilt" else (own, own - own.multiply(removed))
    )
    method_of(model).check_memory(data, items.shape[1], "Raise min_items.")
    # Equal columns are not merged, since they may no longer be equal. Dot scoring spares the search for neighbors.
    start: Any = starting_users(data.histories, for_users, model.threads), kernels.padded(items), {}
    [again] = method_of(model, scoring="dot", dislike_weight=1, recency=None).stages(
        data, [model.epochs], start
    )
    return _found(again["vectors"], removed, m or np.diff(own.indptr)).rename("robustness")


def _own_features(model: KaHFM, m: int | None) -> sparse.csr_array:
    if not isinstance(model, KaHFM):
        raise InputError(f"This measures a KaHFM's named factors, and {type(model).__name__} has none.")
    if m is not None:
        check_count("m", m, 1)
    rated = fitted_of(model).catalog.rated
    if not (own := fitted_of(model).learned["tfidf_vectors"][:rated]).nnz:
        raise InputError("The model has no features to measure. Lower min_items.")
    return own


def _strongest(vectors: np.ndarray, own: sparse.csr_array) -> sparse.csr_array:
    """Mark each item's own feature of the highest weight with a 1."""
    rows, columns = own.nonzero()
    order = np.lexsort((-vectors[rows, columns], rows))
    first = order[own.indptr[:-1][np.diff(own.indptr) > 0]]
    return sparse.csr_array((np.ones(len(first), np.float32), (rows[first], columns[first])), own.shape)


def _without(model: KaHFM, removed: sparse.csr_array) -> sparse.csr_array:
    """Make starting vectors from a graph that lacks these facts. The factors and their IDF stay."""
    facts, (rows, columns) = fitted_of(model).catalog.facts, removed.nonzero()
    lost = sparse.csr_array(
        (removed.data, (rows, fitted_of(model).learned["features"][columns])), facts.holds.shape
    )
    return (
        method_of(model)
        .vocabulary(fitted_of(model).learned)
        .vectors(replace(facts, holds=facts.holds - lost))[: removed.shape[0]]
    )


def _found(vectors: np.ndarray, sought: sparse.csr_array, m: int | np.ndarray) -> pd.Series:
    """Return the mean share of an item's sought features that are among its strongest. A tie counts against."""
    sizes, shares = np.broadcast_to(m, sought.shape[0]), []
    for item in np.flatnonzero(np.diff(sought.indptr)):
        weights = vectors[item, : sought.shape[1]]
        columns = sought.indices[sought.indptr[item] : sought.indptr[item + 1]]
        ours, others = np.sort(weights[columns])[::-1], np.sort(np.delete(weights, columns))
        places = np.arange(len(ours)) + len(others) - others.searchsorted(ours)
        shares.append([(places < n * sizes[item]).mean() for n in MULTIPLES])
    return pd.Series(np.mean(shares, axis=0), pd.Index(MULTIPLES, name="n"))
