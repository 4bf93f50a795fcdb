"""Chooses which terms Auto keeps, and with what weights. Each step must earn its place on people it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyrec.models.auto.search import Submodel
from whyrec.models.auto.terms import WHOLE, Term, scoped, terms_of
from whyrec.models.auto.tuning import DEPTH
from whyrec.models.auto.validation import LIKELY, Estimate, Fold
from whyrec.models.auto.weights import Shortlists, fit_scale, pooled
from whyrec.models.methods.popular import Popular
from whyrec.scoring.blend import Blend, Component
from whyrec.scoring.linear import Factors, Linear, Prior

_FOR_SPEED = 0.001  # This share of the nDCG is given up for fewer terms.
# This share of its standard error may be given up instead, so that thin evidence gives a simple model.
_OF_THE_NOISE = 0.2
_FOR_VARIETY = 0.01  # This share is given up for lists without plain popularity, which makes them all alike.
_AFTER_MANY_TRIALS = 3.0  # On pure noise, the best of some fifty trials often leads by two standard errors.
_SCOPED = 0.25  # A term for a stretch of the history starts with this much of its submodel's weight.
_LEAST_PERSONAL = 0.02  # A personal submodel keeps this weight in any case, so that boosts of items work.


@dataclass(frozen=True)
class Findings:
    """What validation says of a selection. Each figure is an nDCG, or a difference of two."""

    people: int
    model: Estimate
    best_submodel: int
    bestsellers: Estimate
    beats_bestsellers: bool
    alone: list[Estimate]  # It has one for each submodel.
    importance: np.ndarray  # These are the weights, in units in which each term's scores vary as much.
    sources: dict[str, Estimate | None]  # It has the share that each adds, or None for one that was dropped.


@dataclass(frozen=True)
class Selection:
    terms: list[Term]
    weights: np.ndarray  # It is terms by 2, for short histories and for long ones.
    findings: Findings | None = None

    def of_used_submodels(self) -> "Selection":
        """Keep every term of the used submodels, since one that has no weight yet may get one for repeats."""
        submodels = np.array([term.submodel for term in self.terms])
        kept = np.isin(submodels, submodels[self.weights.any(axis=1)])
        return Selection([self.terms[at] for at in np.flatnonzero(kept)], self.weights[kept])


class _Mix(NamedTuple):
    halves: np.ndarray  # It has the weights that were fitted to each half of the people.
    gains: np.ndarray  # It has each case's nDCG, by the weights of the other half.
    best_submodel: int


def untuned(submodels: Sequence[Submodel]) -> Selection:
    """Give every submodel its prior weight, for data that is too small to say more."""
    priors = np.array([submodel.candidate.prior for submodel in submodels]) * _current(
        submodels, np.ones(len(submodels), bool)
    )
    return Selection(
        [Term(at) for at in range(len(submodels))], np.repeat(priors[:, None] / priors.sum(), 2, axis=1)
    )


def _current(submodels: Sequence[Submodel], allowed: np.ndarray) -> np.ndarray:
    """Of the first submodel and the allowed ones that extend it, only the best stays, or else the last."""
    rivals = [0, *(at for at, submodel in enumerate(submodels) if submodel.candidate.extends and allowed[at])]
    best = max(rivals, key=lambda at: (submodels[at].trial.ndcg, at))
    return allowed & ~np.isin(np.arange(len(submodels)), [at for at in rivals if at != best])


def components_on(
    fold: Fold, number: int, submodels: Sequence[Submodel], terms: Sequence[Term]
) -> list[Component]:
    """Return each term's scorer on this fold, with its scale."""
    scorers = [
        scoped(submodels[submodel].trial.scorers[number], scope, fold.data.catalog)
        for submodel, scope in terms
    ]
    return [Component(scorer, scale=fit_scale(scorer, fold.data.histories)) for scorer in scorers]


def weighted(components: Sequence[Component], weights: np.ndarray, ends: np.ndarray) -> Blend:
    kept = [
        component._replace(weights=each)
        for component, each in zip(components, weights, strict=True)
        if each.any()
    ]
    return Blend(kept, ends)


class Selector:
    def __init__(
        self, submodels: Sequence[Submodel], scopes: Sequence[str], folds: Sequence[Fold], ends: np.ndarray
    ):
        self.submodels, self.folds, self.ends, self.threads = (
            submodels,
            folds,
            ends,
            submodels[0].trial.model.threads,
        )
        self.terms = terms_of([submodel.trial.scorers[0] for submodel in submodels], scopes)
        self.components = [components_on(fold, at, submodels, self.terms) for at, fold in enumerate(folds)]
        self.users = np.concatenate([fold.first.users for fold in folds])
        self.alone = [Estimate.of(submodel.trial.gains, self.users) for submodel in submodels]
        self._owners = np.array([term.submodel for term in self.terms])
        self._popular = np.array([isinstance(submodel.trial.scorers[0], Prior) for submodel in submodels])
        # A submodel that ranks badly alone starts with less weight.
        scores = np.array([each.mean for each in self.alone]) + 1e-9
        self._priors = (
            np.array([min(submodel.candidate.prior, 0.5) for submodel in submodels]) * scores / scores.max()
        )
        found = [self._shortlists(at, scopes) for at in range(len(folds))]
        lists = Shortlists.joined(found, [len(fold.first) for fold in folds])
        self._spreads = lists.spreads()
        np.divide(lists.scores, self._spreads.astype(np.float32), out=lists.scores)
        self._halves = [lists.where(lists.users % 2 == half) for half in (0, 1)]

    def _shortlists(self, number: int, scopes: Sequence[str]) -> Shortlists:
        cases, components = self.folds[number].first, self.components[number]
        lists, priors = [submodel.trial.lists[number] for submodel in self.submodels], list(self._priors)
        for scope in scopes:
            # Vectors are left out here, since ranking by them reads the whole catalog.
            quick = [
                component
                for component, term in zip(components, self.terms, strict=True)
                if term.scope == scope and isinstance(component.scorer, Linear)
                if not isinstance(component.scorer.weights, Factors)
            ]
            lists.append(cases.top(Blend(quick), DEPTH, self.threads))
            priors.append(_SCOPED)
        candidates = pooled(lists, priors, cases.data.catalog.rated)
        return Shortlists.of(cases, candidates, components, self.ends, self.threads)

    def select(self) -> Selection:
        allowed = np.ones(len(self.submodels), bool)
        sources: dict[str, Estimate | None] = {}
        mix = self._mix(allowed)
        selling = self.submodels[bestsellers := self._best(self._popular)].trial.gains
        for source in dict.fromkeys(
            submodel.candidate.source for submodel in self.submodels if submodel.candidate.source
        ):
            others = allowed & np.array([submodel.candidate.source != source for submodel in self.submodels])
            without = self._mix(others)
            gain, base = (
                self._gain(mix.gains, without.gains),
                Estimate.of(without.gains, self.users).mean + 1e-9,
            )
            sources[source] = Estimate(gain.mean / base, gain.error / base)
            # Where nothing is personal, a gain is luck.
            if gain.lead < LIKELY or self._gain(mix.gains, selling).lead < _AFTER_MANY_TRIALS:
                mix, allowed, sources[source] = without, others, None
        halves, gains = self._judged(mix, allowed)
        importance = halves.mean(axis=0)
        findings = Findings(
            people=len(np.unique(self.users)),
            model=Estimate.of(gains, self.users),
            best_submodel=mix.best_submodel,
            bestsellers=self.alone[bestsellers],
            beats_bestsellers=self._gain(gains, selling).lead >= _AFTER_MANY_TRIALS,
            alone=self.alone,
            importance=importance,
            sources=sources,
        )
        return Selection(self.terms, self._unscaled(importance), findings)

    def _gain(self, gains: np.ndarray, over: np.ndarray) -> Estimate:
        return Estimate.of(gains - over, self.users)

    def _best(self, among: np.ndarray) -> int:
        return max(np.flatnonzero(among).tolist(), key=lambda at: self.alone[at].mean)

    def _only(self, submodel: int) -> np.ndarray:
        """Return weights for both halves that keep just this submodel."""
        halves = np.zeros((2, len(self.terms), 2))
        halves[:, self.terms.index(Term(submodel))] = 1
        return halves

    def _unscaled(self, importance: np.ndarray) -> np.ndarray:
        weights = importance / self._spreads[:, None]
        return weights / weights.sum(axis=0).mean()

    def _on_shortlists(self, halves: np.ndarray) -> np.ndarray:
        gains = np.zeros(len(self.users))
        for half, weights in zip(self._halves, halves[::-1], strict=True):
            gains[half.places] = half.ndcg(weights)
        return gains

    def _mix(self, allowed: np.ndarray) -> _Mix:
        """Return the blend of these submodels, drawn toward the best of them as far as its lead may be noise."""
        allowed = _current(self.submodels, allowed)
        best, priors = self._best(allowed), self._priors * allowed
        priors[best] = 1
        priors = np.array(
            [priors[submodel] * (1 if scope == WHOLE else _SCOPED) for submodel, scope in self.terms]
        )
        halves, alone = np.array([half.best_weights(priors) for half in self._halves]), self._only(best)
        lead = self._gain(self._on_shortlists(halves), self._on_shortlists(alone)).lead
        trust = 1 - (LIKELY / max(lead, LIKELY)) ** 2  # This is the James-Stein rule.
        halves = trust * halves + (1 - trust) * alone
        return _Mix(halves, self._on_shortlists(halves), best)

    def _judged(self, mix: _Mix, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the final weights and their gains. Weights that suit the shortlists may put other items first."""
        simplest, gains = self._simplest(allowed)
        halves = self._thinned(mix)
        if (halves.any(axis=(0, 2)) & ~self._popular[self._owners]).any() and (
            halves != self._only(mix.best_submodel)
        ).any():
            blended = self._on_catalog(halves)
            best = max(gains, self.submodels[mix.best_submodel].trial.gains, key=np.mean)
            if self._gain(blended, best).lead >= LIKELY:
                return halves, blended
        return simplest, gains

    def _simplest(self, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pick the best personal submodel. It gives way to bestsellers as far as its lead over them may be luck."""
        personal, popular = (
            self._best(_current(self.submodels, allowed) & ~self._popular),
            self._best(self._popular),
        )
        gains = self.submodels[personal].trial.gains
        trust = self._gain(gains, self.submodels[popular].trial.gains).lead / _AFTER_MANY_TRIALS
        if trust >= 1:
            return self._only(personal), gains
        trust = max(max(trust, 0) ** 2, _LEAST_PERSONAL)
        halves = trust * self._only(personal) + (1 - trust) * self._only(popular)
        return halves, self._on_catalog(halves)

    def _on_catalog(self, halves: np.ndarray) -> np.ndarray:
        gains = [
            fold.first.cross_ndcg(
                [weighted(components, self._unscaled(each), self.ends) for each in halves], self.threads
            )
            for fold, components in zip(self.folds, self.components, strict=True)
        ]
        return np.concatenate(gains)

    def _thinned(self, mix: _Mix) -> np.ndarray:
        """Drop the submodels, and then the terms, that the others make up for. Each one slows every request."""
        best = self.submodels[mix.best_submodel].trial
        noise = self._gain(mix.gains, best.gains).error / (best.ndcg + 1e-9)
        loss = max(_FOR_SPEED, _OF_THE_NOISE * noise)
        plain = np.array([type(submodel.trial.model) is Popular for submodel in self.submodels])[self._owners]
        submodels = [self._owners == submodel for submodel in range(len(self.submodels))]
        terms = list(np.eye(len(self.terms), dtype=bool))
        halves = thinned(mix.halves, [plain], self._on_shortlists, _FOR_VARIETY)
        return thinned(
            thinned(halves, submodels, self._on_shortlists, loss), terms, self._on_shortlists, loss
        )


def thinned(
    halves: np.ndarray, groups: list[np.ndarray], gains: Callable[[np.ndarray], np.ndarray], loss: float
) -> np.ndarray:
    """Drop the lightest groups of terms, for as long as that costs no more than this share of the nDCG."""
    enough = (1 - loss) * gains(halves).mean()
    for group in sorted(groups, key=lambda group: halves[:, group].sum()):
        rest = halves * ~group[:, None]
        if halves[:, group].any() and rest.sum(axis=1).all():
            rest /= rest.sum(axis=1, keepdims=True)
            halves = rest if gains(rest).mean() >= enough else halves
    return halves
