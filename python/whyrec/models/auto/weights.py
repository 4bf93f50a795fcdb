"""Puts the terms' scores on one scale, and finds their non-negative weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, sparse, special

from whyrec import kernels
from whyrec.domain.histories import Histories
from whyrec.models.auto.validation import DISCOUNTS, Cases, N
from whyrec.scoring.blend import Blend, Component
from whyrec.scoring.linear import Linear
from whyrec.scoring.scorer import Scorer

_CELLS = 2**23
_CANDIDATES = 80
_SCALE_USERS = 1000
_USUAL_SLOPE = 0.7  # It holds where the histories are too alike to tell.
_LISTED = 2 * N  # The places just below a list count too, which makes the weights less noisy.
_SOFTNESS = 0.1  # It is in standard deviations of a person's candidates' scores.
_PULL = 6.0  # This draws toward the prior weights, in units of one case's nDCG.


def fit_scale(submodel: Scorer, histories: Histories) -> np.ndarray:
    """Return (a, b) such that a user's scores spread about as exp(a) times their history's strength to the b."""
    if not len(users := np.flatnonzero(histories.lengths)):
        return np.zeros(2)
    histories = histories.take(users[:: -(-len(users) // min(_SCALE_USERS, _CELLS // histories.width + 50))])
    scores = submodel.scores(histories)
    scores[histories.rows, histories.items] = 0
    linear = isinstance(submodel, Linear)
    totals = (
        histories.sums(submodel.weighing.strengths(histories))
        if isinstance(submodel, Linear)
        else histories.lengths
    )
    spread, strength = scores.std(axis=1), np.log(totals + 0.1)
    # A history that has all but faded says nothing of the scale.
    if not (scored := (spread > 1e-9 * spread.max()) & (totals > min(0.1, totals.max() / 2))).any():
        return np.zeros(2)
    x, y = strength[scored], np.log(spread[scored])
    # The line goes through the medians of the weaker and the stronger half, so no one history can move it.
    weak, strong = x <= np.median(x), x >= np.median(x)
    rise, run = (np.median(each[strong]) - np.median(each[weak]) for each in (y, x))
    slope = np.clip(rise / run, 0, 1) if run > 0.05 else _USUAL_SLOPE * linear
    return np.array([np.median(y - slope * x), slope])


def length_range(histories: Histories) -> np.ndarray:
    """Return the logarithms of a short history's length and a long one's."""
    short, long = np.quantile(np.log(histories.lengths[histories.lengths > 0]), [0.05, 0.95])
    return np.array([short, max(long, short + 1)])


def length_shares(histories: Histories, ends: np.ndarray) -> np.ndarray:
    """Tell how much each user takes of the weights for short histories, and of those for long ones."""
    long = ((np.log(np.maximum(histories.lengths, 1)) - ends[0]) / (ends[1] - ends[0])).clip(0, 1)
    return np.stack([1 - long, long], axis=1)


def padded(lists: kernels.Lists, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a row of candidates for each list, and which of them are real."""
    chosen, real = np.zeros((2, len(lists.lengths), width), np.int32)
    chosen[lists.rows(), lists.ranks() - 1], real[lists.rows(), lists.ranks() - 1] = lists.indices, 1
    return chosen, real > 0


def pooled(lists: Sequence[kernels.Lists], priors: Sequence[float], items: int) -> kernels.Lists:
    """Pool each case's candidates by reciprocal rank fusion. So a weight sees what its submodel puts first."""
    votes = sum(
        each._replace(scores=(prior + 0.2) / (each.ranks() + 2.0)).matrix(items)
        for each, prior in zip(lists, priors, strict=True)
    )
    cases = sparse.eye_array(len(lists[0].lengths), format="csr")
    return kernels.nearest_sparse(
        cases, votes, _CANDIDATES, 1, norms=(np.ones(cases.shape[0]), np.ones(items))
    )


def smooth_ndcg(
    scores: np.ndarray, relevant: np.ndarray, real: np.ndarray, ideal: np.ndarray
) -> tuple[float, np.ndarray]:
    """Sum nDCG with each rank as a sum of sigmoids, and return its gradient too. `scores` is cases by candidates."""
    cases, places = relevant.nonzero()
    above = special.expit(scores[cases] - scores[cases, places][:, None]) * real[cases]
    rank = 0.5 + above.sum(axis=1, dtype=np.float64)
    listed, discount = special.expit((_LISTED + 0.5 - rank) / 3), 1 / np.log2(1 + rank)
    gains = listed * discount / ideal[cases]
    by_rank = -gains * ((1 - listed) / 3 + discount / (1 + rank) / np.log(2))
    by_pair = above * (1 - above) * by_rank.astype(np.float32)[:, None]
    by_pair[np.arange(len(cases)), places] -= by_pair.sum(axis=1)
    owners = sparse.csr_array(
        (np.ones(len(cases), np.float32), (cases, np.arange(len(cases)))), (len(scores), len(cases))
    )
    return float(gains.sum()), owners @ by_pair


@dataclass(frozen=True, eq=False)
class Shortlists:
    """The likeliest items of each case that has a relevant one among them, with every term's score."""

    scores: np.ndarray  # It is cases by candidates by terms.
    relevant: np.ndarray
    real: np.ndarray  # It is false where a case has too few candidates.
    ideal: np.ndarray
    shares: np.ndarray  # These are the `length_shares`.
    users: np.ndarray
    places: np.ndarray  # Each case has this place among all, those without hope included.

    @classmethod
    def of(
        cls,
        cases: Cases,
        lists: kernels.Lists,
        terms: Sequence[Component],
        ends: np.ndarray,
        threads: int | None,
    ) -> "Shortlists":
        chosen, real = padded(lists, _CANDIDATES)
        relevant = (kernels.cells(cases.relevant, np.arange(len(chosen))[:, None], chosen) > 0) & real
        places = np.flatnonzero(relevant.any(axis=1))
        histories, real = cases.histories.take(places), real[places]
        scores = np.empty((*real.shape, len(terms)), np.float32)
        for at, term in enumerate(terms):
            own = Blend([term], threads=threads).sampled(histories, chosen[places]) * real
            scores[:, :, at] = (own - own.sum(axis=1, keepdims=True) / real.sum(axis=1, keepdims=True)) * real
        shares = length_shares(histories, ends)
        return cls(scores, relevant[places], real, cases.ideal[places], shares, cases.users[places], places)

    @classmethod
    def joined(cls, folds: Sequence["Shortlists"], sizes: Sequence[int]) -> "Shortlists":
        starts = np.cumsum([0, *sizes[:-1]])
        moved = [replace(fold, places=fold.places + start) for fold, start in zip(folds, starts, strict=True)]
        return cls(*map(np.concatenate, zip(*(vars(fold).values() for fold in moved), strict=True)))

    def where(self, cases: np.ndarray) -> "Shortlists":
        return Shortlists(*(each[cases] for each in vars(self).values()))

    def spreads(self) -> np.ndarray:
        """Tell how much each term's scores vary within the usual shortlist."""
        within = np.sqrt(np.einsum("ijk,ijk->ik", self.scores, self.scores) / self.scores.shape[1])
        spreads = within.sum(axis=0, dtype=np.float64) / np.maximum((within > 1e-6).sum(axis=0), 1)
        return np.where(spreads > 1e-6, spreads, 1)

    def _mixed(self, weights: np.ndarray) -> np.ndarray:
        return (self.scores @ (self.shares @ weights.T).astype(np.float32)[:, :, None])[:, :, 0]

    def ndcg(self, weights: np.ndarray) -> np.ndarray:
        """Return the nDCG of each case. `weights` is terms by 2."""
        order = np.argsort(np.where(self.real, -self._mixed(weights), np.inf), axis=1, kind="stable")[:, :N]
        hits = np.take_along_axis(self.relevant, order, axis=1)
        return hits @ DISCOUNTS[: hits.shape[1]] / self.ideal

    def smooth_ndcg(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return smooth nDCG and its gradient.

        A softmax loss cares for calibration, and often ranks below the best submodel.
        """
        mixed = self._mixed(weights)
        spread = mixed.std(axis=1, keepdims=True) + 1e-6
        scores = (mixed - mixed.mean(axis=1, keepdims=True)) / spread
        value, by_score = smooth_ndcg(scores / _SOFTNESS, self.relevant, self.real, self.ideal)
        by_mixed = (by_score - scores * (by_score * scores).mean(axis=1, keepdims=True)) / (
            spread * _SOFTNESS
        )
        return value, (by_mixed[:, None] @ self.scores)[:, 0].T @ self.shares

    def best_weights(self, priors: np.ndarray) -> np.ndarray:
        """Return two weights for each term, with each column summing to 1. A term with no prior gets no weight."""
        start = np.repeat(priors[:, None] / priors.sum(), 2, axis=1)
        if not len(self.users):
            return start

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights, per_case = flat.reshape(start.shape), 10 / len(self.users)
            (value, gradient), pull = self.smooth_ndcg(weights), weights - start
            return per_case * (_PULL * (pull**2).sum() - value), per_case * (
                2 * _PULL * pull - gradient
            ).ravel()

        bounds = [(0, None if weight else 0) for weight in start.ravel()]
        options = {"maxiter": 25, "maxfun": 35, "ftol": 1e-5}
        weights = optimize.minimize(loss, start.ravel(), jac=True, bounds=bounds, options=options).x
        weights = weights.reshape(start.shape)
        return weights / weights.sum(axis=0) if weights.sum(axis=0).all() else start
