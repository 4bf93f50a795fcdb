"""A blend of models, tuned on the training data alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from whyrec import kernels
from whyrec.data import as_interactions
from whyrec.data.event_table import activity_of
from whyrec.domain.catalog import Catalog
from whyrec.domain.events import KIND_BITS
from whyrec.domain.families import pool
from whyrec.domain.histories import Histories
from whyrec.domain.people import People
from whyrec.errors import InputError, counted
from whyrec.models.auto import plan, report
from whyrec.models.auto.budget import Budget, tuning_work
from whyrec.models.auto.goals import goal_of
from whyrec.models.auto.repeat_weights import fit_repeats, with_repeats
from whyrec.models.auto.sampling import tuning_sample
from whyrec.models.auto.search import Submodel, search
from whyrec.models.auto.selection import Selection, Selector, untuned
from whyrec.models.auto.terms import Term, common_kinds, scoped, scopes_of
from whyrec.models.auto.tuning import Validated
from whyrec.models.auto.validation import FEWEST_CASES, Fold, cut_folds, has_enough
from whyrec.models.auto.weights import fit_scale, length_range
from whyrec.models.fitting import lifecycle
from whyrec.models.fitting.inputs import Further
from whyrec.models.fitting.method import Learned, method_of
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.attribute_knn import AttributeKNN
from whyrec.models.methods.item_knn import ItemKNN
from whyrec.models.methods.kahfm import KaHFM
from whyrec.models.methods.with_features import WithFacts, WithFactsMethod
from whyrec.models.model import attach
from whyrec.progress import progress
from whyrec.resources import memory_limit, one_blas_thread
from whyrec.scoring.blend import Blend, Component
from whyrec.scoring.repeats import MEASURES, OF_A_KIND, Habits, Repeats
from whyrec.scoring.scorer import Scorer
from whyrec.store.schema import ensure

_MEASURES_OF_FORMAT_2 = 10

Self = TypeVar("Self", bound="Auto")


@dataclass(kw_only=True, eq=False, repr=False)
class Auto(WithFacts):
    """Tunes several models and blends them. Each score is still a sum of named parts.

    It needs no settings, and works without facts, ratings or timestamps. `summary()` tells what it chose.

    Args:
        goal: The kind of event that lists should lead to, or "any". By default it is "purchase", in a log that
            has purchases among other kinds.
        time_limit: Seconds. By default it counts work instead, so that one seed gives one model.
        memory_limit: Gigabytes for the submodels; by default half of the machine's. One that doesn't fit is left out.
        seed: Of the folds, and of the submodels that are trained.
    """

    goal: str | None = None
    time_limit: float | None = setting(None, least=0.001)
    memory_limit: float | None = setting(None, least=0.001)
    seed: int = setting(0, least=0, most=2**64 - 1)

    def fit(
        self: Self,
        ratings: Any,
        facts: Any = None,
        *,
        titles: Any = None,
        users: Any = None,
        context: Any = None,
        vectors: Any = None,
        validation: Any = None,
    ) -> Self:
        """Fit as every model does.

        `validation`, a table of ratings, is tuned on in place of folds, and never fitted on.
        """
        method = method_of(self)

        def learn(data: Training, known: People) -> Learned:
            if validation is None:
                return method.learn(data)
            held_out, families = (
                _held_out(as_interactions(validation), known, data.catalog),
                data.catalog.families,
            )
            return method.learn(data, held_out if families is None else pool(held_out, families).histories)

        further = Further(users, context, vectors)
        return attach(self, lifecycle.fit(method, ratings, facts, titles, further, learn))


class _Folds(NamedTuple):
    first: list[Fold]  # These tune the lists of items that are new to a person.
    repeats: list[Fold]
    goal: int | None
    said: list[str]


class AutoMethod(WithFactsMethod, of=Auto):
    settings: Auto

    FIELDS: ClassVar = {
        # Each term of the sum has a submodel and a scope. Before format 3, each submodel was one term.
        "term_parts": "i8<parts terms?",
        "scopes": "text terms?",
        "weights": "f8 terms two",
        "scales": "f8 terms two",
        "ends": "f8 two",
        "report": "text lines",
        "fitted_on": "word?",
        "refitted_on": "word?",
        # Only a log has these: the terms' weights for an item of the history, and all that `Repeats` needs.
        "again": "f8 terms?",
        "repeats": "f8 measures?",
        "intervals": "f8 rated?",
        "loyalty": "f8 rated?",
        "kinds": "text kinds?",
        "people_by_kind": "f8 kinds rated?",
    }

    @property
    def goal(self) -> str | None:
        return self.settings.goal

    @one_blas_thread()
    def learn(self, data: Training, held_out: Histories | None = None) -> Learned:
        memory = 1e9 * self.settings.memory_limit if self.settings.memory_limit else memory_limit() / 2
        sample = data.histories if held_out is not None else tuning_sample(data.histories, self.settings.seed)
        with progress("Fitting", 1) as show:
            budget = Budget(self.settings.time_limit, memory, tuning_work(len(sample.items)), show)
            learned, work = self._choices(data.of(sample), held_out, budget)
            budget.expect(sum(work))
            learned = self._final_fit(data, learned, lambda at: budget.count(work[at]))
        if len(sample) < len(data.histories):
            learned["report"].append(f"It was tuned on a random {counted(len(sample), 'user')}.")
        if budget.timed_out:
            learned["report"].append("The time limit cut the search short.")
        return learned | {"fitted_on": date.today().isoformat()}

    def _folds(self, data: Training, held_out: Histories | None, budget: Budget) -> _Folds:
        seed = self.settings.seed
        most = plan.fold_count(plan.candidates(data, seed, self.threads), budget)

        def toward(goal: int | None) -> list[Fold]:
            if held_out is None:
                folds = cut_folds(data, seed, most, goal)
            else:
                folds = [Fold.of(data, data.histories, held_out, goal, seed)]
            return [fold for fold in folds if fold.size]

        if (goal := goal_of(data, self.settings.goal)) is None:
            return _Folds(folds := toward(None), folds, None, [])
        name, folds = data.catalog.kinds[goal].name, toward(goal)
        if has_enough(folds):
            said = f"The goal is {name!r}: validation counts only events of that kind."
            return _Folds(folds, folds, goal, [said])
        # People mostly look before they buy, so few reach the goal with an item that is new to them.
        if sum(fold.size for fold in folds) >= FEWEST_CASES:
            said = f"The goal is {name!r}. Too few reach it with a new item, so for those every kind counts."
            return _Folds(toward(None), folds, goal, [said])
        said = f"Too few people reach the goal {name!r}, so validation counts every kind."
        return _Folds(folds := toward(None), folds, None, [said])

    def _choices(
        self, data: Training, held_out: Histories | None, budget: Budget
    ) -> tuple[Learned, list[float]]:
        """Return all that validation decides, and the work of fitting each submodel that stays."""
        folds, repeat_folds, goal, lines = self._folds(data, held_out, budget)
        kinds, ends = common_kinds(data, goal), length_range(data.histories)
        name = None if goal is None else data.catalog.kinds[goal].name
        candidates = plan.candidates(data, self.settings.seed, self.threads, name)
        enough = sum(fold.size for fold in folds) >= FEWEST_CASES
        submodels, left_out = search(candidates, folds if enough else [], budget)
        if has_enough(folds):
            selection = Selector(submodels, scopes_of(data, kinds), folds, ends).select()
        else:
            selection = untuned(submodels)
        budget.count(2 * len(folds) * sum(submodel.candidate.scoring for submodel in submodels))
        lines += report.first_choices(submodels, selection, folds)
        table, selection = report.each_submodel(submodels, selection), selection.of_used_submodels()
        learned: Learned = {"ends": ends}
        used = selection.weights.sum(axis=1) > 0
        if data.catalog.calendar:
            if repeat_folds is not folds:
                submodels = [
                    each._replace(trial=Validated.of(each.trial.model, repeat_folds)) for each in submodels
                ]
            found = fit_repeats(submodels, selection, kinds, data.catalog.ordered, repeat_folds, ends)
            used |= found.terms > 0
            learned |= {"again": found.terms[used], "repeats": found.measures, "kinds": kinds}
            lines += report.repeats(found.findings)
        kept, terms = _numbered(submodels, selection, used)
        learned |= terms | {
            "parts": [(submodel.trial.model, None) for submodel in kept],
            "report": lines + table + left_out,
        }
        return learned, [submodel.candidate.work for submodel in kept]

    @one_blas_thread()
    def relearn(self, data: Training, learned: Learned) -> Learned:
        if (data.catalog.calendar is None) != (learned.get("repeats") is None):
            raise InputError(
                "One fit is of ratings and the other of events, so the choices don't carry over. Use fit."
            )
        with progress("Refitting", len(learned["parts"])) as show:
            learned = self._final_fit(data, learned, lambda at: show(at + 1))
        return learned | {"refitted_on": date.today().isoformat()}

    def _final_fit(self, data: Training, learned: Learned, fitted: Callable[[int], None]) -> Learned:
        """`fitted` is told each submodel's number as it is done."""
        submodels, catalog = [], data.catalog
        for at, (model, _) in enumerate(learned["parts"]):
            # Format 1 has submodels with concepts, which add too little to be mined again.
            model = replace(model, concepts=False) if isinstance(model, KaHFM) else model
            if isinstance(model, KaHFM | AttributeKNN) and not catalog.facts.learnable.any():
                model = ItemKNN(threads=self.threads)
            submodels.append((model, method_of(model).learn(data)))
            data.forget()
            fitted(at)
        learned = learned | {"parts": submodels}
        learned["scales"] = np.array(
            [fit_scale(each, data.histories) for each in self._terms(learned, catalog)]
        )
        if catalog.calendar:
            kinds = learned.get("kinds") or []
            habits = Habits.of(data.total(Habits.tally(catalog, kinds)), catalog, kinds)
            learned |= {"intervals": habits.intervals, "loyalty": habits.loyalty}
            learned["people_by_kind"] = habits.people if kinds else None
        return learned

    def _terms(self, learned: Learned, catalog: Catalog) -> list[Scorer]:
        scorers = [
            method_of(model, threads=self.threads).build(own, catalog) for model, own in learned["parts"]
        ]
        if learned.get("term_parts") is None:
            return scorers
        terms = zip(learned["term_parts"], learned["scopes"], strict=True)
        return [scoped(scorers[submodel], scope, catalog) for submodel, scope in terms]

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Blend:
        ends, scales, weights = learned["ends"], learned["scales"], learned["weights"]
        ensure(len(scales) and ends[0] < ends[1] and (np.abs(scales) < 50).all(), "its blend is impossible")
        ensure(
            not any(method_of(model).needs_histories for model, _ in learned["parts"]),
            "it has a submodel that can't be blended",
        )
        scorers = self._terms(learned, catalog.of_rated())
        components = [Component(*each) for each in zip(scorers, weights, scales, strict=True)]
        if catalog.calendar:
            components = with_repeats(components, weights, learned["again"], _repeats(learned, catalog))
        return Blend(components, ends, self.threads)

    def notes(self, learned: Learned) -> list[str]:
        return report.dated(learned["report"], learned.get("fitted_on"), learned.get("refitted_on"))


def _numbered(
    submodels: list[Submodel], selection: Selection, used: np.ndarray
) -> tuple[list[Submodel], Learned]:
    """Return the submodels that the used terms read, and those terms as the model file has them."""
    terms: list[Term] = [term for term, kept in zip(selection.terms, used, strict=True) if kept]
    numbers, places = np.unique([term.submodel for term in terms], return_inverse=True)
    fields = {"term_parts": places.astype(np.int64), "scopes": [term.scope for term in terms]}
    return [submodels[number] for number in numbers], fields | {"weights": selection.weights[used]}


def _repeats(learned: Learned, catalog: Catalog) -> Repeats:
    weights, kinds = learned["repeats"], learned.get("kinds") or []
    if len(weights) == _MEASURES_OF_FORMAT_2:
        weights = np.pad(weights, (0, len(MEASURES) - len(weights)))
    people = learned["people_by_kind"] if kinds else np.zeros((0, catalog.rated))
    sound = len(weights) == len(MEASURES) + len(OF_A_KIND) * len(kinds) and (people >= 0).all()
    ensure(
        sound and learned["intervals"].min() > 0 and learned["loyalty"] is not None, "its repeats are amiss"
    )
    return Repeats(weights, Habits(learned["intervals"], learned["loyalty"], kinds, people), catalog)


def _held_out(table: Any, known: People, catalog: Catalog) -> Histories:
    rows, items = known.users.numbers(table["user"]), catalog.items.numbers(table["item"])
    usable = (rows >= 0) & (items >= 0)
    if catalog.calendar is None:
        usable[usable] = kernels.cells(known.histories.matrix(), rows[usable], items[usable]) == 0
    if not usable.any():
        raise InputError(
            "No row of validation has a user and an item of the ratings, in a pair that they lack. Leave it out."
        )
    activity = activity_of(table[usable], catalog.semantics)
    numbers = known.users.numbers(activity.users.values), catalog.items.numbers(activity.items.values)
    empty = Histories.empty(len(known.users), catalog.rated)
    held_out = empty.apply(activity.interactions.renumbered(*numbers), activity.semantics)
    return held_out if catalog.calendar is None else _unseen(held_out, known.histories, "timestamp" in table)


def _unseen(held_out: Histories, trained: Histories, timed: bool) -> Histories:
    """Keep the events that training can't have seen. A log's pairs recur, so times and kinds have to tell."""
    assert held_out.events is not None and trained.events is not None and trained.times is not None
    pairs, wanted = (each.rows.astype(np.int64) * trained.width + each.items for each in (trained, held_out))
    wanted = wanted[held_out.events.entries]
    at = pairs.searchsorted(wanted).clip(max=len(pairs) - 1)
    known = pairs[at] == wanted
    if timed:
        unseen = ~known | (held_out.events.times > trained.times[at])
    else:
        # Without times, a repeat looks like a copy. Only a table of nothing but those is surely a mistake.
        copies = known & (trained.events.kind_bits[at] & KIND_BITS[held_out.events.kinds] > 0)
        unseen = np.full(len(wanted), not copies.all())
    if not unseen.any():
        raise InputError("Every event of validation is in the training data, or earlier. Give later ones.")
    return held_out.where_events(unseen)
