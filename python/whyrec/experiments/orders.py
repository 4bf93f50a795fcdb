"""What a model must beat on an order log, and how varied its lists are."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.evaluation.tables import numbered
from whyrec.models import Popular, Query
from whyrec.models.model import fitted_of
from whyrec.ranking.ranker import Ranker
from whyrec.scoring.blend import Blend
from whyrec.scoring.request_scorer import RequestScorer
from whyrec.scoring.scorer import Parts

_LISTS = 1000  # Diversity is the mean over this many lists.


@dataclass(frozen=True, eq=False)
class _OwnCount:
    """How often a person had each item, and then what sells."""

    selling: np.ndarray
    own: float

    @property
    def width(self) -> int:
        return len(self.selling)

    def scores(self, histories: Histories) -> np.ndarray:
        scores = np.tile(self.selling / (self.selling.max() + 1), (len(histories), 1))
        scores[histories.rows, histories.items] += self.own * (
            histories.events.counts if histories.events else 1
        )
        return scores

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        raise NotImplementedError("A baseline is only measured.")


@dataclass(frozen=True, eq=False)
class Baseline:
    ranker: Ranker

    def recommend(self, users: Any, n: int, seen: Any) -> pd.DataFrame:
        batches = self.ranker.batches(self.ranker.resolve(Query(users, n, seen=seen)))
        ranked = (self.ranker.ranked(self.ranker.rank(each), {}) for each in batches)
        return pd.concat([each.frame() for each in ranked], ignore_index=True)


def baselines(events: pd.DataFrame) -> dict[str, Baseline]:
    ranker = fitted_of(Popular().fit(events)).ranker
    catalog = ranker.catalog
    scorers = {
        "own count": _OwnCount(catalog.popularity, 1),
        "recent bestsellers": _OwnCount(catalog.popularity, 0),
    }
    return {
        name: Baseline(replace(ranker, scorer=RequestScorer(Blend.of(scorer), catalog.popularity)))
        for name, scorer in scorers.items()
    }


def diversity(lists: pd.DataFrame, train: pd.DataFrame) -> float:
    """Return one less the mean cosine, by who chose them, of two items of one list."""
    lists = lists[lists["user"].isin(lists["user"].drop_duplicates()[:_LISTS])]
    (items, listed), size = numbered(train["item"], lists["item"])
    users, rows = pd.factorize(train["user"])[0], pd.factorize(lists["user"])[0]
    vectors = kernels.unit_rows(
        sparse.csr_array((np.ones(len(items)), (items, users)), (size, users.max() + 1))
    )
    members = sparse.csr_array((np.ones(len(rows)), (rows, listed)), (rows.max(initial=0) + 1, size))
    lengths, own = members.sum(axis=1), members @ kernels.row_norms(vectors) ** 2
    cosines = (kernels.row_norms(members @ vectors) ** 2 - own)[lengths > 1] / (lengths * (lengths - 1))[
        lengths > 1
    ]
    return float(1 - cosines.mean()) if len(cosines) else np.nan
