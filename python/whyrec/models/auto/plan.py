"""The parts that Auto tries, the settings that it tunes, and what each part costs."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from whyrec.features import embedding
from whyrec.features.tfidf import lowest_min_items
from whyrec.models.auto.bestsellers import Bestsellers
from whyrec.models.auto.budget import Budget, tuning_work
from whyrec.models.auto.low_rank import Embedding, LowPass
from whyrec.models.auto.transitions import Transitions
from whyrec.models.auto.tuning import AFTERWARD, Grid
from whyrec.models.auto.validation import CASES, is_timed
from whyrec.models.fitting import ridge
from whyrec.models.fitting.method import method_of
from whyrec.models.fitting.training import LONGEST, Training
from whyrec.models.methods.attribute_knn import AttributeKNN
from whyrec.models.methods.bpr import training_bytes
from whyrec.models.methods.ease import EASE, default_ridge, dense_bytes
from whyrec.models.methods.item_knn import ItemKNN
from whyrec.models.methods.kahfm import KaHFM
from whyrec.models.methods.popular import Popular
from whyrec.models.methods.rp3beta import RP3Beta
from whyrec.models.model import Model

_KAHFM_FEATURES = 2000
_NEIGHBORS = [25, 50, 100, 200, 400]


@dataclass(frozen=True)
class Candidate:
    model: Model
    prior: float  # its weight in the blend, until validation says otherwise
    work: float  # of one fit and one scoring; a unit takes two cores about a second
    scoring: float  # of the scoring alone
    size: float  # bytes that a fitted one keeps
    scratch: float = 0  # and bytes that fitting needs for a while
    grid: Grid = field(default_factory=dict)
    uses_facts: bool = False


def history_grid(data: Training) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    if data.catalog.calendar:
        grid["recency"] = [0.5, 1.0, 2.0, 4.0, 10.0, None]
        if data.catalog.calendar.now is not None:
            grid["trend"] = [0.0, 0.5, 1.0, 1.5]
    elif is_timed(data.histories):
        grid["recency"] = [0.4, 1.0, 2.5, 5.0, 10.0, 20.0, 50.0, 150.0, None]
    if not data.histories.likes(data.catalog.like_from).all():
        grid["dislike_weight"] = [0.0, 0.15, 0.3, 0.5, 0.75, 1.0]
    return grid


def candidates(data: Training, seed: int, threads: int | None) -> list[Candidate]:
    """The likeliest to help come first."""
    plan = _Plan(data, threads)
    found = [plan.ease(), plan.transitions(), plan.item_knn(), plan.attribute_knn(), plan.rp3beta()]
    return list(
        filter(None, [*found, plan.low_pass(), plan.embedding(seed), plan.kahfm(seed), *plan.popular()])
    )


def peak_bytes(data: Training, memory: float) -> float:
    """Each part is kept for every fold, and the first one twice while it is tuned."""
    parts = candidates(data, 0, None)
    folds = Budget(None, memory, tuning_work(len(data.histories.items))).folds(parts[0].work, parts[0].size)
    return folds * (parts[0].size + sum(part.size for part in parts)) + max(part.scratch for part in parts)


class _Plan:
    """Work is estimated from the data's shape, in nanoseconds that were measured once."""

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
        starts = {"recency": 4.0 if data.catalog.calendar else 10.0, "trend": 1.0, "dislike_weight": 0.5}
        self.start: dict[str, Any] = {"threads": threads, **{name: starts[name] for name in self.history}}
        self.cheap = {name: values for name, values in self.history.items() if name in AFTERWARD}

    def _sparse(self, model: Model, prior: float, products: float, grid: Grid) -> Candidate:
        work = (products + 5e4 * self.items + 60 * self.rows) / 1e9 + self.scoring
        return Candidate(
            model,
            prior,
            work,
            self.scoring,
            3200 * self.items,
            40 * self.rows,
            grid,
            method_of(model).uses_facts,
        )

    def ease(self) -> Candidate:
        items = self.items
        values = [
            float(f"{default_ridge(self.data.catalog.counts) * 1.8**power:.2g}") for power in range(-5, 7)
        ]
        # A large catalog leaves room for few trials, so the start matters. Lift tells most where ratings are few.
        thin = self.rows < 40 * items
        model = EASE(ridge=values[5], user_damping=0.5, weighting="lift" if thin else "unit", **self.start)
        model = replace(model, ridge=values[4], fact_weight=0.07, item_damping=0.3) if thin else model
        grid: dict[str, list[Any]] = {**self.cheap, "ridge": values}
        if self.has_facts:
            # Never none, so that there is a fact to name where the graph neither helps nor harms.
            grid |= {"fact_weight": [0.02, 0.07, 0.2, 0.5, 1.0, 2.0, 4.0], "weighting": ["lift", "unit"]}
        grid |= self.history | {"item_damping": [0.0, 0.3, 0.6], "user_damping": [0.0, 0.25, 0.5, 0.75]}
        if items > ridge.WHOLE:
            work, scratch = 3e5 * items + self.pairs * 4, 1e8 + 60 * self.rows + 10_000 * items
        else:
            work, scratch = (
                self.pairs / 2 + self.fact_pairs + 0.02 * items**3 + 50 * items**2,
                2 * dense_bytes(items),
            )
        return Candidate(
            model, 1.0, work / 1e9 + self.scoring, self.scoring, 4000 * items, scratch, grid, self.has_facts
        )

    def transitions(self) -> Candidate | None:
        if not self.cheap or (
            self.data.catalog.calendar and self.rows > 3 * len(self.data.histories.baskets.times)
        ):
            return None
        grid: Grid = {**self.cheap, "recency": self.cheap["recency"][:-1], "window": [2, 4, 8, 16, 32, 64]}
        model = Transitions(**self.start | {"recency": self.start["recency"] / 2})
        return self._sparse(model, 0.5, 300 * self.rows, grid)

    def item_knn(self) -> Candidate:
        """With no recency, it carries a user's lasting taste."""
        grid: Grid = {"neighbors": _NEIGHBORS, "shrinkage": [0.0, 3.0, 10.0, 30.0, 100.0]}
        return self._sparse(replace(ItemKNN(**self.start), recency=None), 0.15, self.pairs, grid)

    def attribute_knn(self) -> Candidate | None:
        model, grid = (
            AttributeKNN(min_items=2, **self.start),
            {**self.cheap, "weighting": ["lift", "unit"], "neighbors": [20, 40, 80, 160, 320]},
        )
        return self._sparse(model, 0.15, self.fact_pairs, grid) if self.has_facts else None

    def rp3beta(self) -> Candidate:
        grid: Grid = {**self.cheap, "beta": [0.0, 0.15, 0.3, 0.45, 0.6, 0.8], "alpha": [0.3, 0.5, 0.7, 1.0]}
        return self._sparse(RP3Beta(**self.start), 0.15, self.pairs, {**grid, "neighbors": _NEIGHBORS})

    def low_pass(self) -> Candidate | None:
        """What blocks lose."""
        if self.items <= ridge.WHOLE:
            return None
        items = min(self.items, embedding.MOST_ITEMS)
        # More factors rank better where there is data for them, but a request reads them all.
        factors = 256 * int(np.clip(self.rows / 200_000, 1, 3)) if items == self.items else 128
        scoring = self.cases * items * factors / 5e10
        work = factors * (12 * self.rows + 400 * items) / 1e9 + scoring
        model, scratch = LowPass(factors=factors, **self.start), 800 * len(self.data.histories)
        return Candidate(model, 0.5, work, scoring, 12 * factors * items, scratch, self.cheap)

    def embedding(self, seed: int) -> Candidate | None:
        if self.items <= ridge.WHOLE:
            return None
        items = min(self.items, embedding.MOST_ITEMS)
        model = Embedding(members=4 if items == self.items else 2, seed=seed, **self.start)
        width, length = model.members * embedding.WIDTH, min(self.pairs / self.rows, embedding.LONGEST)
        scoring = self.cases * items * width / 5e10
        work = model.members * embedding.draws(self.rows, items) * (2000 + 100 * length) / 1e9 + scoring
        return Candidate(model, 0.5, work, scoring, 12 * width * items, 40 * self.rows, self.cheap)

    def kahfm(self, seed: int) -> Candidate | None:
        """Only where it is cheap: on a large catalog, lift and the low-rank parts do its work."""
        facts, items = self.data.catalog.facts, self.items
        least = lowest_min_items(facts.counts, _KAHFM_FEATURES)
        factors = int((facts.counts >= least).sum())
        model = KaHFM(min_items=least, epochs=10, seed=seed, **self.start)
        work = (20 * self.rows * (0.12 * factors + 20) + 3 * 0.02 * factors * items**2) / 1e9
        if (
            not self.has_facts
            or items > ridge.WHOLE
            or self.data.catalog.calendar
            or work > tuning_work(self.rows) / 10
        ):
            return None
        scratch = training_bytes(len(self.data.histories), items, factors)
        return Candidate(model, 0.15, work, self.scoring, 4 * items * factors, scratch, {}, True)

    def popular(self) -> list[Candidate]:
        calendar, threads = self.data.catalog.calendar, self.start["threads"]
        selling = [
            Bestsellers(half_life=each, threads=threads) for each in (0.15, 1.0) if calendar and calendar.now
        ]
        return [
            Candidate(model, 0.02 if type(model) is Popular else 0.3, 0, 0, 0)
            for model in (*selling, Popular(threads=threads))
        ]
