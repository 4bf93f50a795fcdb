"""The weights for items that a person has had before. Those for first choices are settled by then, and stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.models.auto.search import Submodel
from whyrec.models.auto.selection import Selection, components_on, weighted
from whyrec.models.auto.validation import FEWEST_CASES, Cases, Estimate, Fold, N
from whyrec.models.auto.weights import padded
from whyrec.scoring.blend import Blend, Component
from whyrec.scoring.linear import Prior
from whyrec.scoring.repeats import BY_ORDER, MEASURES, OF_A_KIND, Habits, Repeats
from whyrec.scoring.scorer import Scorer

_OWN, _OTHERS = 100, 30  # A case has so many candidates from its history, and so many from outside.
_RIDGE = 2.0  # It is in units of one case's log-likelihood.
_LEAST_SLOPE = 0.05  # First choices keep their order, however little it seems to tell.
_LEAST_SPREAD = 0.25
_STEPS = 25
_USUAL = {"chosen before": 1.0, "times": 4.0, "share of baskets": 8.0, "share of the last three baskets": 8.0}
_OWN_COUNT = {"chosen before": 1e3, "times": 1e6, "others choose it": 1.0}


class RepeatFindings(NamedTuple):
    """The nDCG of lists that may hold repeats."""

    model: Estimate
    own_count: Estimate
    bestsellers: Estimate
    counts_alone: bool  # The model is each person's own count, since no weights did better.


class RepeatWeights(NamedTuple):
    terms: np.ndarray
    measures: np.ndarray
    findings: RepeatFindings | None = None


def _usable(kinds: Sequence[str], ordered: bool) -> np.ndarray:
    return np.array([ordered or name not in BY_ORDER for name in (*MEASURES, *OF_A_KIND * len(kinds))])


def _named(weights: dict[str, float], kinds: Sequence[str], ordered: bool) -> np.ndarray:
    own = [weights.get(name, 0.0) for name in MEASURES]
    return np.pad(own, (0, len(OF_A_KIND) * len(kinds))) * _usable(kinds, ordered)


@dataclass(frozen=True, eq=False)
class Choices:
    """A row for each candidate of each case: the score for a first choice, or else every term and measure."""

    rows: np.ndarray
    relevant: np.ndarray
    sizes: np.ndarray  # Each case has so many rows, and at least one of them is relevant.
    users: np.ndarray

    @classmethod
    def of(
        cls, cases: Cases, first: Blend, terms: Sequence[Component], repeats: Repeats, threads: int | None
    ) -> "Choices":
        """The weights of `repeats` pick the candidates of a long history."""
        histories, measures = cases.histories, repeats.measures(cases.histories)
        order = np.lexsort((-measures @ repeats.weights, histories.rows))
        likeliest = np.arange(len(order)) - histories.offsets[histories.rows] < _OWN
        order = order[likeliest & ~np.isin(histories.items[order], cases.data.catalog.fees)]
        counts = np.bincount(histories.rows[order], minlength=len(histories))
        own, real = padded(kernels.Lists(counts, histories.items[order], order), counts.max(initial=1))
        others = cases.top(first, _OTHERS, threads, seen="exclude")

        owners = np.r_[histories.rows[order], others.rows()]
        relevant = kernels.cells(cases.relevant, owners, np.r_[histories.items[order], others.indices]) > 0
        rows = np.zeros((len(owners), 1 + len(terms) + measures.shape[1]), np.float32)
        rows[len(order) :, 0] = others.scores
        for at, term in enumerate(terms, 1):
            rows[: len(order), at] = Blend([term], threads=threads).sampled(histories, own)[real]
        rows[: len(order), 1 + len(terms) :] = measures[order]

        hopeful = np.bincount(owners, relevant, len(cases)) > 0
        kept = np.argsort(owners, kind="stable")
        kept = kept[hopeful[owners[kept]]]
        sizes = np.bincount(owners, minlength=len(cases))
        return cls(rows[kept], relevant[kept], sizes[hopeful], cases.users[hopeful])

    def half(self, number: int) -> "Choices":
        cases = self.users % 2 == number
        rows = cases.repeat(self.sizes)
        return Choices(self.rows[rows], self.relevant[rows], self.sizes[cases], self.users[cases])

    def logit(self, start: np.ndarray, lowest: np.ndarray) -> np.ndarray:
        """Fit a conditional logit, with a ridge toward `start`, by projected Newton steps.

        It is convex and solved to the end, so the rounding of a machine's BLAS can't change the result.
        """
        if not len(self.sizes):
            return start
        offsets = np.r_[0, self.sizes.cumsum()]
        # However much a person chose, their choices add up to one.
        wanted = self.relevant / np.add.reduceat(self.relevant.astype(float), offsets[:-1]).repeat(self.sizes)

        def loss_and_chances(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds = (self.rows @ weights.astype(np.float32)).astype(np.float64)
            odds -= np.maximum.reduceat(odds, offsets[:-1]).repeat(self.sizes)
            logs = odds - np.log(np.add.reduceat(np.exp(odds), offsets[:-1])).repeat(self.sizes)
            return _RIDGE / 2 * ((weights - start) ** 2).sum() - wanted @ logs, np.exp(logs)

        weights, (loss, chances) = start, loss_and_chances(start)
        for _ in range(_STEPS):
            slope = (chances - wanted).astype(np.float32) @ self.rows + _RIDGE * (weights - start)
            means = (
                sparse.csr_array((chances.astype(np.float32), np.arange(len(chances)), offsets)) @ self.rows
            )
            centered = (self.rows - means.repeat(self.sizes, axis=0)) * np.sqrt(chances, dtype=np.float32)[
                :, None
            ]
            curvature = centered.T @ centered + _RIDGE * np.eye(len(weights))
            free, step = (weights > lowest + 1e-6) | (slope < 0), np.zeros(len(weights))
            step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
            for length in 0.5 ** np.arange(12):
                tried = np.maximum(weights - length * step, lowest)
                if (found := loss_and_chances(tried))[0] < loss:
                    break
            if loss - found[0] < 1e-6 * loss:
                break
            weights, (loss, chances) = tried, found
        return weights


def _fitted(choices: Choices, terms: int, usual: np.ndarray) -> list[np.ndarray]:
    """Fit the log-odds that each column adds, for each half of the people. Terms may not count against an item."""
    rows = choices.rows
    spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows) / max(len(rows), 1)).astype(np.float64)
    # A measure that is small in most histories could take a weight that is absurd for the others.
    spreads = np.maximum(spreads, np.r_[np.full(1 + terms, 1e-3), np.full(len(usual), _LEAST_SPREAD)])
    rows /= spreads.astype(np.float32)
    start = np.r_[_LEAST_SLOPE, np.zeros(terms), 0.1 * (usual > 0)]
    lowest = np.r_[_LEAST_SLOPE, np.zeros(terms), np.full(len(usual), -np.inf)]
    return [choices.half(number).logit(start, lowest) / spreads for number in (0, 1)]


def with_repeats(
    components: Sequence[Component], first: np.ndarray, again: np.ndarray, repeats: Repeats
) -> list[Component]:
    """Return each term with its weights for a first choice and for a repeat, and then the measures."""
    terms = [
        component._replace(weights=new, repeat_weights=(old, old))
        for component, new, old in zip(components, first, again, strict=True)
        if new.any() or old
    ]
    return [*terms, Component(repeats, (0, 0), repeat_weights=(1, 1))]


def fit_repeats(
    submodels: Sequence[Submodel],
    selection: Selection,
    kinds: Sequence[str],
    ordered: bool,
    folds: Sequence[Fold],
    ends: np.ndarray,
) -> RepeatWeights:
    """`selection` has only the submodels that stay."""
    usual, own_count = (_named(each, kinds, ordered) for each in (_USUAL, _OWN_COUNT))
    every = [fold.every for fold in folds if fold.every is not None]
    if sum(map(len, every)) < FEWEST_CASES:
        return RepeatWeights(selection.weights.mean(axis=1), usual)
    threads, count = submodels[0].trial.model.threads, len(selection.terms)
    components = [components_on(fold, at, submodels, selection.terms) for at, fold in enumerate(folds)]
    habits = [
        Habits.of(fold.data.total(Habits.tally(fold.data.catalog, kinds)), fold.data.catalog, kinds)
        for fold in folds
    ]
    found = [
        Choices.of(
            cases,
            weighted(terms, selection.weights, ends),
            terms,
            Repeats(usual, own, cases.data.catalog),
            threads,
        )
        for cases, terms, own in zip(every, components, habits, strict=True)
    ]
    choices = Choices(*map(np.concatenate, zip(*(vars(each).values() for each in found), strict=True)))
    del found
    choices.rows[:, 1 + count :] *= _usable(kinds, ordered)
    halves = _fitted(choices, count, usual)

    def blend(fold: int, weights: np.ndarray) -> Blend:
        repeats = Repeats(weights[count:], habits[fold], folds[fold].data.catalog)
        return Blend(with_repeats(components[fold], selection.weights, weights[:count], repeats), ends)

    users = np.concatenate([cases.users for cases in every])

    def judged(halves: list[np.ndarray]) -> Estimate:
        gains = [
            cases.cross_ndcg([blend(at, each) for each in halves], threads) for at, cases in enumerate(every)
        ]
        return Estimate.of(np.concatenate(gains), users)

    model, mean = judged([half[1:] / half[0] for half in halves]), np.mean(halves, axis=0)
    counts = [Repeats(own_count, own, fold.data.catalog) for own, fold in zip(habits, folds, strict=True)]
    counted, bestsellers = _baselines(submodels, every, counts, users)
    weights = mean[1:] / mean[0]
    if counts_alone := counted.mean > model.mean:
        weights = np.r_[np.zeros(count), own_count]
        model = judged([weights, weights])
    return RepeatWeights(
        weights[:count], weights[count:], RepeatFindings(model, counted, bestsellers, counts_alone)
    )


def _baselines(
    submodels: Sequence[Submodel], every: Sequence[Cases], counts: Sequence[Repeats], users: np.ndarray
) -> tuple[Estimate, Estimate]:
    """Return each person's own count followed by bestsellers, and the best bestsellers alone."""

    def judged(scorers: Sequence[Scorer]) -> Estimate:
        threads = submodels[0].trial.model.threads
        gains = [
            cases.ndcg(cases.top(scorer, N, threads)) for cases, scorer in zip(every, scorers, strict=True)
        ]
        return Estimate.of(np.concatenate(gains), users)

    popular = [
        submodel.trial.scorers for submodel in submodels if isinstance(submodel.trial.scorers[0], Prior)
    ]
    figures = [judged(each) for each in popular]
    best = figures.index(max(figures))
    both = [
        Blend([Component(selling, repeat_weights=(0, 0)), Component(own, (0, 0), repeat_weights=(1e3, 1e3))])
        for selling, own in zip(popular[best], counts, strict=True)
    ]
    return judged(both), figures[best]
