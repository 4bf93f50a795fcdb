"""A blend of models, tuned on the training data alone."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from whyrec import kernels
from whyrec.data import as_interactions
from whyrec.data.event_table import activity_of
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.interactions import Semantics
from whyrec.domain.people import People
from whyrec.errors import InputError, counted
from whyrec.models.auto import again, blend, plan
from whyrec.models.auto.budget import Budget, tuning_work
from whyrec.models.auto.search import search
from whyrec.models.auto.validation import Fold, cut_folds
from whyrec.models.fitting.lifecycle import assemble
from whyrec.models.fitting.method import Learned, method_of
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.item_knn import ItemKNN
from whyrec.models.methods.kahfm import KaHFM
from whyrec.models.methods.with_features import WithFacts, WithFactsMethod
from whyrec.models.model import attach
from whyrec.resources import memory_limit, one_blas_thread
from whyrec.scoring.blend import Blend, Share
from whyrec.scoring.repeats import MEASURES
from whyrec.store.schema import ensure

MOST_TUNING_USERS = 100_000

Self = TypeVar("Self", bound="Auto")


@dataclass(kw_only=True, eq=False, repr=False)
class Auto(WithFacts):
    """Tunes several models and blends them. Each score is still a sum of named parts.

    It needs no settings, and works without facts, ratings or timestamps. `summary()` tells what it chose.

    Args:
        time_limit: Seconds. By default it counts work instead, so that one seed gives one model.
        memory_limit: Gigabytes for the parts; by default half of the machine's. A part that doesn't fit is left out.
        seed: Of the folds, and of the parts that are trained.
    """

    time_limit: float | None = setting(None, least=0.001)
    memory_limit: float | None = setting(None, least=0.001)
    seed: int = setting(0, least=0, most=2**64 - 1)

    def fit(
        self: Self, ratings: Any, facts: Any = None, *, titles: Any = None, validation: Any = None
    ) -> Self:
        """As for every model. `validation`, a table of ratings, is tuned on in place of folds, and never fitted on."""
        method = method_of(self)
        data, known = method.intake.read(ratings, facts, titles)
        held_out = None if validation is None else _held_out(as_interactions(validation), known, data.catalog)
        return attach(self, assemble(method, data, known, method.learn(data, held_out)))


class AutoMethod(WithFactsMethod, of=Auto):
    settings: Auto

    FIELDS: ClassVar = {
        "weights": "f8 parts two",
        "scales": "f8 parts two",
        "ends": "f8 two",
        "report": "text lines",
        # Of a log: the parts' weights for an item of the history, and those of `Repeats`.
        "again": "f8 parts?",
        "repeats": "f8 measures?",
        "intervals": "f8 rated?",
        "loyalty": "f8 rated?",
    }

    @one_blas_thread()
    def learn(self, data: Training, held_out: Histories | None = None) -> Learned:
        memory = 1e9 * self.settings.memory_limit if self.settings.memory_limit else memory_limit() / 2
        sample, notes, users = data.histories, [], len(data.histories)
        if held_out is None and users > MOST_TUNING_USERS:
            sample = sample.take(
                np.sort(np.random.default_rng(self.settings.seed).permutation(users)[:MOST_TUNING_USERS])
            )
            notes.append(f"It was tuned on a random {counted(MOST_TUNING_USERS, 'user')}.")
        budget, tuned = (
            Budget(self.settings.time_limit, memory, tuning_work(len(sample.items))),
            data.of(sample),
        )
        candidates = plan.candidates(tuned, self.settings.seed, self.threads)
        if held_out is None:
            folds = cut_folds(tuned, self.settings.seed, budget.folds(candidates[0].work, candidates[0].size))
        else:
            folds = [Fold.of(tuned, held_out, self.settings.seed)]
        ends = blend.length_range(data.histories)
        choice = search(candidates, folds, ends, budget)
        learned, told = (
            again.fit(choice, folds, ends, self.settings.seed, self.threads)
            if data.catalog.calendar
            else ({}, [])
        )
        notes += ["The time limit cut the search short."] if budget.timed_out else []
        learned |= {"weights": choice.weights, "ends": ends, "report": choice.notes + told + notes}
        learned["parts"] = [(model, None) for model in choice.models]
        del folds, choice
        return self.relearn(data, learned)

    @one_blas_thread()
    def relearn(self, data: Training, learned: Learned) -> Learned:
        if (data.catalog.calendar is None) != (learned.get("repeats") is None):
            raise InputError(
                "One fit is of ratings and the other of events, so the choices don't carry over. Use fit."
            )
        parts = []
        for model, _ in learned["parts"]:
            # Format 1 has parts with concepts, which add too little to be mined again.
            model = replace(model, concepts=False) if isinstance(model, KaHFM) else model
            if isinstance(model, KaHFM) and not data.catalog.facts.learnable.any():
                model = ItemKNN(threads=self.threads)
            parts.append((model, method_of(model).learn(data)))
            data.forget()
        scales = np.array(
            [
                blend.fit_scale(method_of(model).build(own, data.catalog), data.histories)
                for model, own in parts
            ]
        )
        habits = again.learn_habits(data) if data.catalog.calendar else {}
        return learned | habits | {"parts": parts, "scales": scales}

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Blend:
        ends, scales, rated = learned["ends"], learned["scales"], catalog.of_rated()
        ensure(len(scales) and ends[0] < ends[1] and (np.abs(scales) < 50).all(), "its blend is impossible")
        ensure(
            not any(method_of(model).needs_histories for model, _ in learned["parts"]),
            "it has a part that can't be blended",
        )
        scorers = [
            method_of(model, threads=self.threads).build(own, rated) for model, own in learned["parts"]
        ]
        shares = [Share(*each) for each in zip(scorers, learned["weights"], scales, strict=True)]
        if catalog.calendar:
            ensure(
                len(learned["repeats"]) == len(MEASURES) and learned["intervals"].min() > 0,
                "its repeats are amiss",
            )
            ensure(learned["loyalty"] is not None, "its repeats are amiss")
            shares = [
                share._replace(again=(each, each))
                for share, each in zip(shares, learned["again"], strict=True)
            ]
            shares.append(Share(again.repeats(learned, catalog), (0, 0), again=(1, 1)))
        return Blend(shares, ends, self.threads)

    def notes(self, learned: Learned) -> list[str]:
        return learned["report"]


def _held_out(table: Any, known: People, catalog: Catalog) -> Histories:
    rows, items = known.users.numbers(table["user"]), catalog.items.numbers(table["item"])
    usable = (rows >= 0) & (items >= 0)
    if catalog.calendar is None:
        usable[usable] = kernels.cells(known.histories.matrix(), rows[usable], items[usable]) == 0
    if not usable.any():
        raise InputError(
            "No row of validation has a user and an item of the ratings, in a pair that they lack. Leave it out."
        )
    timed = "timestamp" in table
    activity = activity_of(table[usable], Semantics(catalog.kinds, timed=timed, dated=timed))
    numbers = known.users.numbers(activity.users.values), catalog.items.numbers(activity.items.values)
    empty = Histories.empty(len(known.users), catalog.rated)
    return empty.apply(activity.interactions.renumbered(*numbers), activity.semantics)
