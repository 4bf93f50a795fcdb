"""How much each way of being alike counts. A quarter of the rated items are hidden, and stand in for new ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.evaluation.gains import is_gain, ndcg
from whyrec.features.directions import dense_directions, directions, places
from whyrec.models.fitting.new_items.likeness import Neighbors, by_lift, weighing
from whyrec.models.fitting.training import Training

_USERS, _HIDDEN = 3000, 4000  # These are the most that are used.
_FEWEST_USERS = 100
_WEIGHTS = (0.0, 0.1, 0.3, 1.0, 3.0)
_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)


class Recipe(NamedTuple):
    cosine: float = 1.0
    lift: float = 1.0
    place: float = 1.0
    power: float = 0.5  # This is of the likely popularity, which multiplies the sum of the others.
    vector_cosine: float = 0.0
    vector_place: float = 0.0

    @property
    def uses_vectors(self) -> bool:
        return bool(self.vector_cosine or self.vector_place)

    @property
    def weights(self) -> np.ndarray:
        return np.array([self.cosine, self.lift, self.place, self.vector_cosine, self.vector_place])


WITHOUT_HISTORIES = Recipe(lift=0.1, place=0)

_OF_FACTS = {"power": _POWERS, "place": _WEIGHTS, "lift": _WEIGHTS, "cosine": _WEIGHTS[1:]}
_OF_BOTH = {"vector_place": _WEIGHTS, "vector_cosine": _WEIGHTS} | _OF_FACTS


class Verdict(NamedTuple):
    """What validation found of the vectors."""

    are_telling: bool  # They rank the hidden items better than chance does.
    line: str


@dataclass(frozen=True, eq=False)
class _Trial:
    scores: np.ndarray  # Ways by people by hidden items, each with a spread of 1.
    spreads: np.ndarray
    popularity: dict[bool, np.ndarray]  # It depends on whether vectors are used.
    wanted: sparse.csr_array

    def quality(self, recipe: Recipe) -> np.ndarray:
        """Return the quality of each person's list."""
        mixed = np.tensordot(recipe.weights[: len(self.scores)].astype(np.float32), self.scores, 1)
        return ndcg(mixed * self.popularity[recipe.uses_vectors] ** recipe.power, self.wanted)

    def best(self, start: Recipe, choices: dict[str, tuple[float, ...]]) -> Recipe:
        """Search one setting at a time, twice over."""
        means: dict[Recipe, float] = {}
        for name in [*choices] * 2:
            tried = [start, *(start._replace(**{name: each}) for each in choices[name])]
            means |= {each: self.quality(each).mean() for each in tried if each not in means}
            start = max(tried, key=means.__getitem__)
        return start

    def unscaled(self, recipe: Recipe) -> Recipe:
        """Convert it for the ways as they come, with their own spreads."""
        spreads = np.pad(self.spreads, (0, len(recipe.weights) - len(self.spreads)))
        varies = spreads > 1e-9
        weights = recipe.weights * np.divide(
            spreads[varies.argmax()], spreads, np.ones(len(spreads)), where=varies
        )
        cosine, lift, place, *by_vectors = weights.clip(0, 1e6).tolist()
        return Recipe(cosine, lift, place, recipe.power, *by_vectors)


def _trial(
    catalog: Catalog, histories: Histories, basis: np.ndarray, holds: sparse.csr_array, threads: int | None
) -> _Trial:
    random, rated = np.random.default_rng(0), catalog.rated
    hidden = np.sort(random.permutation(rated)[: min(_HIDDEN, rated // 4)])
    is_open = ~np.isin(np.arange(rated), hidden)
    rest, wanted = (
        histories.where(is_open[histories.items]),
        histories.liked(catalog.like_from).matrix()[:, hidden],
    )
    usable = np.flatnonzero((rest.lengths > 0) & (np.diff(wanted.indptr) > 0))
    users = np.sort(random.permutation(usable)[:_USERS])
    cases = rest.take(users if len(users) else np.arange(len(rest)))
    strengths = cases.matrix(weighing(catalog).strengths(cases))
    tastes, trust = strengths[:, : len(basis)] @ basis, np.log1p(catalog.counts) * is_open

    neighbors = Neighbors(catalog, is_open, threads)
    near = neighbors.of(hidden, by_lift(catalog, Training(catalog, rest).lift()), catalog.vectors is not None)
    ways = [kernels.product(strengths, each, threads) for each in (near.cosines, near.lifted)]
    ways.append(tastes @ places(holds[hidden], directions(holds, basis, trust)).T)
    if near.encoded is not None:
        units = catalog.unit_vectors
        ways.append(kernels.product(strengths, near.encoded, threads))
        ways.append(tastes @ places(units[hidden], dense_directions(units, basis, trust)).T)
    scores = np.array(ways, np.float32)
    spreads = np.array([each.std(axis=1).mean() if each.size else 0 for each in scores], float) + 1e-12
    scores /= spreads.astype(np.float32)[:, None, None]
    popularity = {False: neighbors.popularity(near._replace(encoded=None)), True: neighbors.popularity(near)}
    return _Trial(scores, spreads, popularity, wanted[users])


def choose_recipe(
    catalog: Catalog, histories: Histories, basis: np.ndarray, holds: sparse.csr_array, threads: int | None
) -> tuple[Recipe, Verdict | None]:
    """`holds` has the facts that get a direction in the embedding, whose vectors are `basis`."""
    trial = _trial(catalog, histories, basis, holds, threads)
    can_judge = trial.wanted.shape[0] >= _FEWEST_USERS
    by_facts = trial.best(Recipe(), _OF_FACTS) if can_judge else Recipe()
    if catalog.vectors is None:
        return trial.unscaled(by_facts), None
    by_both = by_facts._replace(vector_cosine=1.0, vector_place=1.0)
    if not can_judge:
        return trial.unscaled(by_both), Verdict(
            True, "Vectors: used, though too few people could validate them."
        )
    recipe, verdict = _judged(trial, by_facts, trial.best(by_both, _OF_BOTH))
    return trial.unscaled(recipe), verdict


def _judged(trial: _Trial, by_facts: Recipe, by_both: Recipe) -> tuple[Recipe, Verdict]:
    if not _are_telling(trial):
        return by_facts, Verdict(False, "Vectors: not used. Validation saw that people don't choose by them.")
    without, within = trial.quality(by_facts), trial.quality(by_both)
    if trial.spreads[0] < 1e-9:  # There are no facts to do better than.
        both = by_both if by_both.uses_vectors else by_both._replace(vector_cosine=1.0)
        return both, Verdict(
            True, f"Vectors: used. Among new items, nDCG@20 is {trial.quality(both).mean():.3f}."
        )
    if not (by_both.uses_vectors and is_gain(within - without)):
        line = "Vectors: used for similar items and diversity. For new items, validation saw no gain over the facts."
        return by_facts, Verdict(True, line)
    line = f"Vectors: used. Among new items, nDCG@20 is {without.mean():.3f} without and {within.mean():.3f} with."
    return by_both, Verdict(True, line)


def _are_telling(trial: _Trial) -> bool:
    """Tell whether an item's people are nearer to it than others are.

    Items are the cases, as luck with a few would pass.
    """
    cosines = trial.scores[3].astype(np.float64)
    cosines = (cosines - cosines.mean(axis=1, keepdims=True)) / (cosines.std(axis=1, keepdims=True) + 1e-9)
    people = trial.wanted.sum(axis=0)
    theirs = trial.wanted.multiply(cosines - cosines.mean(axis=0)).sum(axis=0)
    return is_gain(theirs[people > 0] / people[people > 0])
