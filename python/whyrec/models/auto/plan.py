"""The submodels that Auto tries, the settings that it tunes, and what each submodel costs."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from whyrec.features import embedding
from whyrec.models.auto.bestsellers import Bestsellers
from whyrec.models.auto.budget import Budget, tuning_work
from whyrec.models.auto.cuts import CASES, basket_size, is_timed
from whyrec.models.auto.low_rank import Embedding, LowPass
from whyrec.models.auto.transitions import Transitions
from whyrec.models.auto.tuning import CHEAP, Grid
from whyrec.models.fitting import ridge
from whyrec.models.fitting.training import LONGEST, Training
from whyrec.models.methods.attribute_knn import AttributeKNN
from whyrec.models.methods.ease import EASE, default_ridge, dense_bytes
from whyrec.models.methods.item_knn import ItemKNN
from whyrec.models.methods.popular import Popular
from whyrec.models.methods.rp3beta import RP3Beta
from whyrec.models.model import Model

_NEIGHBORS = [25, 50, 100, 200, 400]
_DAMPINGS = [-0.4, -0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]


FACTS = "facts"


@dataclass(frozen=True)
class Candidate:
    """To add a submodel to Auto, write its model as any other, and list it in `candidates`."""

    model: Model
    prior: float  # It has this weight in the blend, until validation says otherwise.
    work: float  # One fit and one scoring take this much. A unit takes one core about a second.
    scoring: float  # The scoring alone takes this much work.
    size: float  # A fitted one keeps this many bytes.
    scratch: float = 0  # Fitting needs this many bytes for a while.
    grids: tuple[Grid, ...] = ()  # They are walked in turn.
    effort: float = 1.0  # This is its claim on the work of tuning.
    inherits: tuple[str, ...] = ()  # It starts with the tuned first submodel's values of these settings.
    extends: bool = False  # It is the first submodel with more to go on, so only one of the two stays.
    essential: bool = False  # It is cheap and enough for a list, so no limit leaves it out.
    # It reads this beside people's choices, named as a plural. Those of a source stay only if validation says so.
    source: str | None = None

    def final_work(self, folds: int) -> float:
        """Return the work of judging it in the blend, and of its fit on all the data."""
        return (0 if self.extends else self.work - self.scoring) + 2 * folds * self.scoring


def history_grid(data: Training) -> dict[str, list[Any]]:
    """Return the settings that say how much each item of a history counts."""
    grid: dict[str, list[Any]] = {}
    catalog, ratings = data.catalog, data.histories.ratings
    if catalog.calendar and catalog.ordered:
        grid["recency"] = [0.5, 1.0, 2.0, 4.0, 10.0, None]
        if catalog.calendar.now is not None:
            grid["trend"] = [0.0, 0.5, 1.0, 1.5]
    elif is_timed(data):
        grid["recency"] = [0.4, 1.0, 2.5, 5.0, 10.0, 20.0, 50.0, 150.0, None]
    if not data.histories.likes(catalog.like_from).all():
        grid["dislike_weight"] = [0.0, 0.15, 0.3, 0.5, 0.75, 1.0]
    if catalog.like_from is None and ratings is not None and len(np.unique(ratings)) > 2:
        grid["count_power"] = [0.0, 0.1, 0.2, 0.35, 0.5]
    return grid


def candidates(data: Training, seed: int, threads: int | None, goal: str | None = None) -> list[Candidate]:
    """The likeliest to help come first."""
    plan = _Plan(data, threads)
    found = [plan.ease(), plan.ease_with_facts(), plan.transitions(), plan.item_knn(), plan.attribute_knn()]
    found += [plan.rp3beta(), plan.low_pass(), plan.embedding(seed), *plan.popular(goal)]
    return [each for each in found if each]


def fold_count(submodels: list[Candidate], budget: Budget) -> int:
    return budget.folds(1.5 * sum(submodel.work for submodel in submodels), 8 * submodels[0].size)


def peak_bytes(data: Training, memory: float) -> float:
    """Each submodel is kept for every fold, and the first one twice while it is tuned."""
    submodels = candidates(data, 0, None)
    folds = fold_count(submodels, Budget(None, memory, tuning_work(len(data.histories.items))))
    return folds * (submodels[0].size + sum(submodel.size for submodel in submodels)) + max(
        submodel.scratch for submodel in submodels
    )


class _Plan:
    """Work is estimated from the data's shape, in nanoseconds of one core that were measured once."""

    def __init__(self, data: Training, threads: int | None):
        self.data, self.history, facts = data, history_grid(data), data.catalog.facts
        self.items, self.rows, lengths = data.catalog.rated, len(data.histories.items), data.histories.lengths
        self.pairs = float((lengths * np.minimum(lengths, float(LONGEST))).sum())
        self.cases = min(CASES, len(lengths))
        self.scoring = (
            600 * self.rows * self.cases / len(lengths) + self.cases * min(self.items, 20_000) / 2
        ) / 1e9
        counts = facts.counts[(facts.people == 0) & facts.learnable].astype(np.float64)
        self.has_facts = bool(((counts > 1) & (counts < self.items)).any())
        self.fact_pairs = float((counts**2).sum())
        starts = {"recency": 4.0 if data.catalog.calendar else 10.0, "trend": 1.0}
        starts |= {"dislike_weight": 0.5, "count_power": 0.0}
        self.thin = self.rows < 40 * self.items
        self.start: dict[str, Any] = {"threads": threads, **{name: starts[name] for name in self.history}}
        self.cheap = {name: values for name, values in self.history.items() if name in CHEAP}

    def _sparse(self, model: Model, prior: float, products: float, grid: Grid) -> Candidate:
        work = (products + 1e4 * self.items + 60 * self.rows) / 1e9 + self.scoring
        sizes = 3200 * self.items, 40 * self.rows
        return Candidate(model, prior, work, self.scoring, *sizes, (grid,), inherits=tuple(self.history))

    def _ridges(self) -> list[float]:
        return [
            float(f"{default_ridge(self.data.catalog.counts) * 1.8**power:.2g}") for power in range(-5, 7)
        ]

    def ease(self) -> Candidate:
        items, ridges = self.items, self._ridges()
        # A large catalog leaves room for few trials, so the start matters.
        model = EASE(ridge=ridges[5], fact_weight=0, user_damping=0.5, **self.start)
        model = replace(model, ridge=ridges[4], item_damping=0.3) if self.thin else model
        grid = {**self.cheap, "ridge": ridges, **self.history}
        grid |= {"item_damping": [0.0, 0.3, 0.6], "user_damping": [0.0, 0.25, 0.5, 0.75]}
        # The best ridge moves with the other settings.
        grids = grid, {"ridge": ridges, "popularity_damping": _DAMPINGS}
        if items > ridge.WHOLE:
            work, scratch = 1.8e5 * items + self.pairs * 4, 1e8 + 60 * self.rows + 10_000 * items
        else:
            work, scratch = self.pairs / 2 + 0.02 * items**3 + 50 * items**2, 2 * dense_bytes(items)
        return Candidate(
            model, 1.0, work / 1e9 + self.scoring, self.scoring, 4000 * items, scratch, grids, effort=8
        )

    def ease_with_facts(self) -> Candidate | None:
        """Lift tells most where ratings are few."""
        if not self.has_facts:
            return None
        plain = self.ease()
        own: dict[str, Any] = (
            {"fact_weight": 0.07, "weighting": "lift"}
            if self.thin
            else {"fact_weight": 0.2, "weighting": "unit"}
        )
        grid: Grid = {
            "fact_weight": [0.02, 0.07, 0.2, 0.5, 1.0, 2.0, 4.0],
            "weighting": ["lift", "unit"],
            "ridge": self._ridges(),
            "popularity_damping": _DAMPINGS,
        }
        return replace(
            plain,
            model=replace(plain.model, **own),
            work=plain.work + self.fact_pairs / 1e9 * (self.items <= ridge.WHOLE),
            grids=(grid,),
            effort=4,
            inherits=tuple(each.name for each in fields(EASE) if each.name not in own),
            extends=True,
            source=FACTS,
        )

    def transitions(self) -> Candidate | None:
        if not self.cheap or (self.data.catalog.calendar and basket_size(self.data.histories) > 3):
            return None
        grid: Grid = {**self.cheap, "recency": self.cheap["recency"][:-1], "window": [1, 2, 4, 8, 16, 32, 64]}
        window = 4 if self.data.catalog.calendar else 16
        model = Transitions(window=window, **self.start | {"recency": self.start["recency"] / 2})
        return self._unfaded(self._sparse(model, 0.5, 300 * self.rows, grid))

    def _unfaded(self, candidate: Candidate) -> Candidate:
        """Let a submodel keep its own recency, in place of the one that the first submodel was tuned to."""
        return replace(candidate, inherits=tuple(name for name in candidate.inherits if name != "recency"))

    def item_knn(self) -> Candidate:
        """With no recency, it carries a user's lasting taste."""
        grid: Grid = {"neighbors": _NEIGHBORS, "shrinkage": [0.0, 3.0, 10.0, 30.0, 100.0]}
        grid = {**grid, **{name: self.history[name] for name in self.history.keys() & {"count_power"}}}
        model = replace(ItemKNN(**self.start), recency=None)
        return replace(self._unfaded(self._sparse(model, 0.15, self.pairs, grid)), essential=True)

    def attribute_knn(self) -> Candidate | None:
        """The shrinkage is not tuned away: without it, an item with one rare fact can top many lists."""
        if not self.has_facts:
            return None
        grid: Grid = {
            **self.cheap,
            "weighting": ["lift", "unit"],
            "neighbors": [20, 40, 80, 160, 320],
            "appeal": [0.0, 0.15, 0.3, 0.5],
        }
        model = AttributeKNN(min_items=2, shrinkage=1.0, appeal=0.15, **self.start)
        return replace(self._sparse(model, 0.15, self.fact_pairs, grid), source=FACTS)

    def rp3beta(self) -> Candidate:
        grid: Grid = {**self.cheap, "beta": [0.0, 0.15, 0.3, 0.45, 0.6, 0.8], "alpha": [0.3, 0.5, 0.7, 1.0]}
        return self._sparse(RP3Beta(**self.start), 0.15, self.pairs, {**grid, "neighbors": _NEIGHBORS})

    def low_pass(self) -> Candidate | None:
        """A low-pass filter restores the broad patterns that EASE loses when it is solved in blocks."""
        if self.items <= ridge.WHOLE:
            return None
        items = min(self.items, embedding.MOST_ITEMS)
        # More factors rank better where there is data for them, but a request reads them all.
        factors = 256 * int(np.clip(self.rows / 200_000, 1, 2)) if items == self.items else 128
        scoring = self.cases * items * factors / 5e10
        work = factors * (8 * self.rows + 400 * items) / 1e9 + scoring
        model, scratch = LowPass(factors=factors, **self.start), 800 * len(self.data.histories)
        return Candidate(
            model, 0.5, work, scoring, 12 * factors * items, scratch, inherits=tuple(self.history)
        )

    def embedding(self, seed: int) -> Candidate | None:
        if self.items <= ridge.WHOLE:
            return None
        items = min(self.items, embedding.MOST_ITEMS)
        model = Embedding(members=4 if items == self.items else 2, seed=seed, **self.start)
        width, length = model.members * embedding.WIDTH, min(self.pairs / self.rows, embedding.LONGEST)
        scoring = self.cases * items * width / 5e10
        work = model.members * embedding.draws(self.rows, items) * (5000 + 100 * length) / 1e9 + scoring
        return Candidate(
            model, 0.5, work, scoring, 12 * width * items, 40 * self.rows, inherits=tuple(self.history)
        )

    def popular(self, goal: str | None) -> list[Candidate]:
        """Popularity drifts, so it is also taken as of the latest baskets."""
        catalog, threads = self.data.catalog, self.start["threads"]
        lives: list[float | None] = []
        if catalog.calendar and catalog.calendar.now is not None:
            lives = [0.15, 1.0]
        elif "recency" in self.history:
            lives = [0.5, 3.0]
        selling = [
            Bestsellers(half_life=each, kind=goal, threads=threads) for each in lives + [None] * bool(goal)
        ]
        found = [
            Candidate(model, 0.3 if catalog.calendar else 0.05, 0, 0, 0, essential=True) for model in selling
        ]
        return [*found, Candidate(Popular(threads=threads), 0.02, 0, 0, 0, essential=True)]
