"""Which columns help, and up to what length of history. Each case is judged by lifts from other people.

The columns' powers are fitted by likelihood, which is smooth. Whether lifts are used at all is decided by lists of the
whole catalog. The model has seen the cases' items, so what lifts add to it is understated, if anything.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.evaluation.gains import FEWEST_CASES, is_gain, ndcg
from whyrec.models.fitting.traits.choices import Cases, Choices
from whyrec.scoring.lifts import LENGTHS, Lifts, gains
from whyrec.scoring.scorer import Scorer

_FOLDS = 5
_MOST_CASES, _MOST_CELLS, _BLOCK = 4000, 2**26, 2**21
_SHRINKAGES = (5.0, 20.0, 80.0)
_STRENGTHS = (0.0, 0.2, 0.4, 0.75, 1.25)
_DRAWS, _MOST_WANTED = 200, 20  # The items of one case in the likelihood.
_MOST_POWER = 2
_CUT_TO = (0, 2, 5, 17, 2**31)  # The length at which each of `LENGTHS` is tried.


class Finding(NamedTuple):
    """What validation found for histories from one of `LENGTHS` up."""

    cases: int
    strength: float
    without: float  # These two are mean nDCG.
    within: float


class _Fold(NamedTuple):
    people: np.ndarray
    lifts: Lifts  # These come from everyone else.
    popularity: np.ndarray  # This too comes from everyone else.


@dataclass(frozen=True, eq=False)
class Validation:
    choices: Choices
    cases: Cases
    histories: Histories
    scorer: Scorer
    catalog: Catalog

    def run(self) -> tuple[Lifts, list[Finding]]:
        """Without findings, there were too few cases."""
        lifts, folds = self.choices.lifts(), self._folds()
        if not folds:
            return replace(lifts, weights=0 * lifts.weights, strengths=0 * lifts.strengths), []
        shrinkage, weights = self._powers(folds)
        folds = [
            each._replace(lifts=replace(each.lifts, shrinkage=shrinkage, weights=weights)) for each in folds
        ]
        findings: list[Finding] = []
        most = _STRENGTHS[-1] if weights.any() else 0.0
        for step in range(len(LENGTHS)):
            findings.append(self._finding(folds, step, most))
            if self.choices.kind == "attribute":  # A longer history never needs them more.
                most = findings[-1].strength
        strengths = np.array([each.strength for each in findings])
        return replace(
            lifts, shrinkage=shrinkage, weights=weights * strengths.any(), strengths=strengths
        ), findings

    def _folds(self) -> list[_Fold]:
        cases, people = self.cases, len(self.histories)
        usable = np.flatnonzero((np.diff(cases.traits.indptr) > 0) & (np.diff(cases.wanted.indptr) > 0))
        if len(usable) < FEWEST_CASES:
            return []
        most = min(_MOST_CASES, max(1000, _MOST_CELLS // self.histories.width))
        folds, liked = [], self.histories.liked(self.catalog.like_from)
        for own in np.array_split(np.random.default_rng(0).permutation(usable)[:most], _FOLDS):
            held = np.isin(np.arange(people), own)
            popularity = liked.item_sums(~held[liked.rows])
            folds.append(_Fold(np.sort(own), self.choices.lifts(held), popularity))
        return folds

    # These are the columns' powers.

    def _powers(self, folds: list[_Fold]) -> tuple[float, np.ndarray]:
        """Return the best shrinkage, and the powers of the columns that the others can't stand in for."""
        drawn = [self._drawn(fold) for fold in folds]
        shares = np.concatenate([each for _, each in drawn])
        fits = []
        for shrinkage in _SHRINKAGES:
            logs = [
                self._logs(replace(fold.lifts, shrinkage=shrinkage), fold.people, items)
                for fold, (items, _) in zip(folds, drawn, strict=True)
            ]
            fits.append((shrinkage, _Likelihood(np.concatenate(logs, axis=1), shares).pruned()))
        shrinkage, (weights, _) = max(fits, key=lambda fit: fit[1][1])
        # Likelihood cares for the whole catalog and a list for its head, so only their ratios are kept.
        return shrinkage, (weights / max(weights.max(), 1e-9)).round(2)

    def _drawn(self, fold: _Fold) -> tuple[np.ndarray, np.ndarray]:
        """Return each case's wanted items and then items drawn by popularity; and the share of each wanted one."""
        random, wanted = np.random.default_rng(1), self.cases.wanted[fold.people]
        sizes = np.diff(wanted.indptr)[:, None]
        # These are spread evenly over a long row, and a short row has them all.
        places = np.arange(_MOST_WANTED) * np.maximum(sizes, _MOST_WANTED) // _MOST_WANTED
        places += random.integers(np.maximum(sizes // _MOST_WANTED, 1))
        own = wanted.indices[wanted.indptr[:-1, None] + np.minimum(places, sizes - 1)]
        chances = fold.popularity + 1e-3
        others = random.choice(len(chances), (len(sizes), _DRAWS), p=chances / chances.sum())
        return np.hstack([own, others]), (places < sizes) / np.minimum(sizes, _MOST_WANTED)

    def _logs(self, lifts: Lifts, people: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return the logarithms of the lifts, by column, case and item."""
        rows, traits = self.cases.traits[people].nonzero()
        found = np.zeros((len(lifts.weights), *items.shape), np.float32)
        np.add.at(found, (lifts.traits.columns[traits], rows), lifts.logs_at(traits[:, None], items[rows]))
        return found

    # The strength for each length of history.

    def _finding(self, folds: list[_Fold], step: int, most: float) -> Finding:
        strengths = [each for each in _STRENGTHS if each <= most]
        blocks = [] if len(strengths) == 1 else list(self._blocks(folds, step))
        if (count := sum(len(people) for _, people in blocks)) < FEWEST_CASES:
            return Finding(count, 0.0, 0.0, 0.0)
        found = np.hstack([self._judged(fold, people, step, strengths) for fold, people in blocks])
        means = found.mean(axis=1)
        best = int(means.argmax())
        # The likelihood has already shown that strangers differ by these columns, so their lists need less proof.
        best *= is_gain(found[best] - found[0], errors=2 if step else 1)
        return Finding(count, strengths[best], means[0], means[best])

    def _blocks(self, folds: list[_Fold], step: int) -> Iterator[tuple[_Fold, np.ndarray]]:
        size = max(1, _BLOCK // self.histories.width)
        for fold in folds:
            people = fold.people[self.cases.before.lengths[fold.people] >= LENGTHS[step]]
            yield from ((fold, people[start : start + size]) for start in range(0, len(people), size))

    def _judged(self, fold: _Fold, people: np.ndarray, step: int, strengths: list[float]) -> np.ndarray:
        """Judge each strength on each case."""
        histories, width = _cut(self.cases.before.take(people), _CUT_TO[step]), self.histories.width
        scores = (
            self.scorer.scores(histories)[:, :width] if step else np.tile(fold.popularity, (len(people), 1))
        )
        held, exponents = kernels.pattern(self.cases.traits[people]), np.zeros(scores.shape, np.float32)
        fold.lifts.add_exponents(held, fold.lifts.powers(held, histories.lengths), exponents)
        wanted = self.cases.wanted[people]
        tasks = [("exclude", sparse.csr_array(wanted > histories.matrix()).astype(np.float32))]
        if self.catalog.calendar and step:  # A shop lists first purchases, and also repeats.
            tasks.append(("include", wanted))

        def quality(strength: float) -> np.ndarray:
            lifted = scores + gains(scores, strength * exponents) if strength else scores
            return np.mean([ndcg(lifted, each, histories.pattern, seen) for seen, each in tasks], axis=0)

        return np.array([quality(each) for each in strengths])


def _cut(histories: Histories, length: int) -> Histories:
    """Keep at most this many items of each: the latest or, without times, random ones."""
    chance = np.random.default_rng(2).random(len(histories.items))
    ages = chance if histories.times is None else -histories.times
    order = np.lexsort((chance, ages, histories.rows))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - histories.offsets[histories.rows]
    return histories.where(places < length)


@dataclass(frozen=True, eq=False)
class _Likelihood:
    """The likelihood of strangers' choices. The other items were drawn by popularity, which therefore cancels."""

    logs: np.ndarray  # Columns by cases by items, with the wanted items first.
    shares: np.ndarray

    def _by_case(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each case's log likelihood, and the gradient of their mean."""
        exponents = np.tensordot(weights.astype(np.float32), self.logs, 1)
        own, others = exponents[:, :_MOST_WANTED], exponents[:, _MOST_WANTED:]
        top = others.max(axis=1, keepdims=True)
        odds = np.exp(others - top)
        totals = odds.sum(axis=1, keepdims=True, dtype=np.float64)
        pulls = np.hstack([self.shares, -odds / totals]).astype(np.float32)
        likelihoods = (own * self.shares).sum(axis=1) - (np.log(totals) + top)[:, 0]
        return likelihoods, np.tensordot(self.logs, pulls).astype(np.float64) / len(pulls)

    def _fit(self, used: np.ndarray) -> np.ndarray:
        from scipy.optimize import minimize

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            likelihoods, gradient = self._by_case(weights)
            return -100 * likelihoods.mean(), -100 * gradient

        bounds = [(0, _MOST_POWER * each) for each in used.tolist()]
        return minimize(loss, 0.5 * used, jac=True, bounds=bounds, options={"maxiter": 20, "ftol": 1e-7}).x

    def pruned(self) -> tuple[np.ndarray, float]:
        """Return the powers and their mean likelihood. A column joins while it adds to those that have."""
        count = len(self.logs)
        weights, best = np.zeros(count), self._by_case(np.zeros(count))[0]
        for column in np.argsort(-self._by_case(weights)[1] / self._spreads(), kind="stable"):
            tried = self._fit((weights > 0) | (np.arange(count) == column))
            if is_gain((likelihoods := self._by_case(tried)[0]) - best):
                weights, best = tried, likelihoods
        return weights.round(2), float(best.mean())

    def _spreads(self) -> np.ndarray:
        return np.array([each.std() for each in self.logs]) + 1e-9
