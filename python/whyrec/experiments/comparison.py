"""Models side by side on one split of the caller's data."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec import evaluation
from whyrec.data import as_facts, as_interactions, check_shared_items, id_keys, is_events
from whyrec.data.event_table import kind_changes_of
from whyrec.domain.interactions import FIRST_DATE
from whyrec.domain.kinds import DEFAULT_KINDS
from whyrec.errors import InputError, check_choice, check_count, spelled, warn
from whyrec.evaluation import Split
from whyrec.evaluation.goals import ANY, goal_among, kinds_in, refuse_goal_of_ratings
from whyrec.evaluation.metrics import ACCURACY, CONVENTIONS
from whyrec.experiments.comparison_report import Comparison, Key
from whyrec.experiments.controls import NO_FACTS, SHUFFLED, shuffled, without_facts
from whyrec.experiments.orders import baselines
from whyrec.experiments.trials import Protocol, Trial, given_split, notices_once, sizes
from whyrec.models import Explanation, Model, named
from whyrec.models.fitting.method import method_of
from whyrec.progress import track

SPLITS = ("holdout", "random", "kfold", "time", "items")

_DEFAULT_MODELS = ("popular", "itemknn", "ease", "kahfm", "auto")
_EXPLAINED_USERS = 2
_FEWEST_AT_THE_GOAL = 20  # With fewer people, a test of purchases alone says next to nothing.


def compare(
    ratings: Any,
    facts: Any = None,
    *,
    models: Any = None,
    titles: Any = None,
    test: Any = None,
    split: str = "holdout",
    test_share: float = 0.2,
    folds: int = 5,
    n: int = 10,
    metric: str = "ndcg",
    like_from: float | None = None,
    goal: str | None = None,
    convention: str = "default",
    controls: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> Comparison:
    """Fit each model on the same training rows, and measure it on the same test rows.

    >>> import whyrec
    >>> ratings = whyrec.datasets.load("sample").ratings
    >>> whyrec.experiments.compare(ratings, models=["popular", "ease"]).table["model"].tolist()
    ['ease', 'popular']

    Args:
        models: A list of models or of names such as "kahfm:epochs=10", or a mapping from labels to those.
            With `test`, a label may map to a table of lists that another tool made. The caller's models
            are not changed. By default: Popular, ItemKNN, EASE, KaHFM if there are facts, and Auto.
        test: Test rows, in place of a split. All of `ratings` then trains.
        split: "holdout" tests each user's latest rows, or random ones without timestamps, and cuts a dated
            log of events in time; "random" always tests random rows;
            "kfold" each of `folds` parts; "time" all rows after one moment; "items" all rows
            of some items, which are then recommended from their facts.
        n, like_from, convention: As in `whyrec.evaluation.measure`.
        goal: The kind of event that counts as a hit and that Auto learns toward, or "any". By default it is
            "purchase", in a log where enough people have purchases among other kinds.
        metric: The one that models are ranked and tested by.
        controls: Fit each model that uses facts twice more: with none, and with shuffled ones.
        seed, threads: For the split, the shuffle, and the models that are given by name.
    """
    check_count("n", n, 1)
    check_count("seed", seed, 0)
    check_choice("metric", metric, ACCURACY)
    check_choice("convention", convention, CONVENTIONS)
    splits, method = _splits(ratings, test, split, test_share, folds, seed)
    if is_log := is_events(splits[0].train):
        splits = [Split(train, _of_customers(test, train)) for train, test in splits]
    splits, tested = _toward(splits, goal)
    new_items = split == "items"
    protocol = replace(Protocol.of(splits[0], n, like_from, convention), new_items=new_items)
    items = pd.concat([side["item"].drop_duplicates() for side in splits[0]])
    facts = _checked_facts(facts, items, new_items)
    entries = _entries(_default_models(facts, new_items) if models is None else models, seed, threads, goal)
    _check_entries(entries, new_items, has_test=test is not None)
    wrong_facts = shuffled(facts, items, seed) if controls and facts is not None else None

    runs = _Runs(protocol, splits, facts, wrong_facts, titles, like_from, seed)
    with notices_once():
        for label, entry in track(entries.items(), "Comparing"):
            if isinstance(entry, Model):
                runs.add_model(label, entry, was_asked_for=models is not None)
            else:
                runs.add_lists(label, entry)
        if is_log and not new_items:
            runs.add_baselines(taken=entries.keys())
    method = f"{method}: {sizes(splits[0])}.{tested} {protocol.described(is_log)}"
    return Comparison(runs.trials, metric, n, method, runs.stand_ins, runs.explanations)


@dataclass
class _Runs:
    """The trials of one comparison, as they come in."""

    protocol: Protocol
    splits: list[Split]
    facts: pd.DataFrame | None
    wrong_facts: pd.DataFrame | None  # Without these, no control is run.
    titles: Any
    like_from: float | None
    seed: int
    trials: dict[Key, Trial] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)
    explanations: dict[str, list[tuple[str, Explanation]]] = field(default_factory=dict)

    def add_lists(self, label: str, lists: Any) -> None:
        self.trials[label, None] = self.protocol.scored(lists, self.splits[0])

    def add_model(self, label: str, model: Model, was_asked_for: bool) -> None:
        """A default model that can't be fitted is left out, unless it is the first."""
        if model.like_from is None:
            model = replace(model, like_from=self.like_from)
        try:
            fitted, self.trials[label, None] = self._over_folds(model, self.facts, self.titles)
        except InputError as error:
            if was_asked_for or not self.trials:
                raise
            warn(f"Left out {label}. {error}")
            return
        self.explanations[label] = list(_explained(self.protocol, fitted, self.splits[-1], self.seed))
        if self.wrong_facts is not None and method_of(model).uses_facts:
            bare = without_facts(fitted)
            del fitted  # The controls need its memory.
            self._add_controls(label, model, bare)

    def _add_controls(self, label: str, model: Model, bare: Model) -> None:
        if not self.protocol.new_items:
            self.trials[label, NO_FACTS] = self._over_folds(bare, None)[1]
            if type(bare) is not type(model):
                self.stand_ins[label] = repr(replace(bare, threads=None))
        self.trials[label, SHUFFLED] = self._over_folds(model, self.wrong_facts)[1]

    def add_baselines(self, taken: Set[str]) -> None:
        by_fold = [baselines(split.train) for split in self.splits]
        for label in sorted(by_fold[0].keys() - taken):
            folds = zip(by_fold, self.splits, strict=True)
            trials = [self.protocol.of_log(rivals[label], split, {}) for rivals, split in folds]
            self.trials[label, None] = Trial.pooled(trials)

    def _over_folds(self, model: Model, facts: Any, titles: Any = None) -> tuple[Model, Trial]:
        """Return the model as fitted on the last split, and how it did on all."""
        trials = []
        for split in self.splits:
            fitted, trial = self.protocol.run(model, split, facts, titles)
            trials.append(trial)
        return fitted, Trial.pooled(trials)


def _checked_facts(facts: Any, items: pd.Series, new_items: bool) -> pd.DataFrame | None:
    if facts is not None:
        facts = as_facts(facts).reset_index(drop=True)
        check_shared_items(items, facts["item"])
    elif new_items:
        raise InputError(
            f"Held-out items can only be recommended from their facts. Give {spelled(facts=...)}."
        )
    return facts


def _of_customers(test: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    """Return the events of people whom training knows. Nothing personal can be said of the others."""
    known = pd.Series(id_keys(test["user"])).isin(id_keys(train["user"].dropna().unique())).to_numpy()
    if not known.any():
        raise InputError(
            f"Nobody of the test has an earlier event. Hold out a smaller share, or use {spelled(split='holdout')}."
        )
    return test[known].reset_index(drop=True)


def _toward(splits: list[Split], asked: str | None) -> tuple[list[Split], str]:
    """Keep the goal's events in each test, and say so in a sentence with a space before it."""
    train, test = splits[0]
    if not is_events(train):
        refuse_goal_of_ratings(asked)
    kinds = DEFAULT_KINDS.changed(kind_changes_of(train))
    present = sorted({*kinds_in(train, kinds), *kinds_in(test, kinds)})
    if "event" not in test or (goal := goal_among(present, asked, kinds)) is None:
        return splits, ""
    kept = [Split(train, test[test["event"] == goal].reset_index(drop=True)) for train, test in splits]
    people = min(each.test["user"].nunique() for each in kept)
    if asked is None and people < _FEWEST_AT_THE_GOAL:
        return splits, f" Too few people reach the goal {goal!r}, so every kind of event is tested."
    if not people:
        raise InputError(f"The test has no event of the goal's kind, {goal!r}. Give {spelled(goal=ANY)}.")
    return kept, f" Only events of the kind {goal!r} are tested."


def _splits(
    ratings: Any, test: Any, split: str, share: float, folds: int, seed: int
) -> tuple[list[Split], str]:
    check_choice("split", split, SPLITS)
    if test is not None:
        if split != "holdout":
            raise InputError(
                f"There are test rows, so nothing is left to split. Leave out {spelled(split=split)}."
            )
        return [given_split(ratings, test)], "The given split"
    if split == "kfold":
        return evaluation.kfold(ratings, folds, seed=seed), f"Means over {folds} folds, each of about"
    if split == "time":
        return [evaluation.time_cut(ratings, share)], "One cut in time"
    if split == "items":
        return [evaluation.holdout_items(ratings, share, seed=seed)], f"{share:.0%} of the items held out"
    if (
        split == "holdout"
        and is_events(ratings := as_interactions(ratings, merge=False))
        and _is_dated(ratings)
    ):
        # A shop's question is what comes next for all, and one person's later orders tell what sold to others.
        return [evaluation.time_cut(ratings, share)], "One cut in time"
    made = evaluation.holdout(ratings, share, by_time=split == "holdout", seed=seed)
    which = "The latest" if split == "holdout" and {"timestamp", "basket"} & set(made.train) else "A random"
    return [made], f"{which} {share:.0%} of each user's rows held out"


def _is_dated(events: pd.DataFrame) -> bool:
    return "timestamp" in events and events["timestamp"].median() > FIRST_DATE


def _default_models(facts: pd.DataFrame | None, new_items: bool) -> list[str]:
    if new_items:
        return ["attributeknn", *(name for name in _DEFAULT_MODELS if method_of(named(name)).uses_facts)]
    return [name for name in _DEFAULT_MODELS if facts is not None or name != "kahfm"]


def _entries(models: Any, seed: int, threads: int | None, goal: str | None) -> dict[str, Any]:
    """Map each label to a model, or to a table of lists."""
    if not isinstance(models, Mapping):
        models = _labelled(models)
    if not models:
        raise InputError("There are no models to compare. Give some, or leave the option out.")
    return {
        str(label): named(each, seed=seed, threads=threads, goal=goal) if isinstance(each, str) else each
        for label, each in models.items()
    }


def _labelled(models: Any) -> dict[str, str | Model]:
    listed = [models] if isinstance(models, str | Model) else list(models)
    if not all(isinstance(each, str | Model) for each in listed):
        raise InputError("Give models such as 'ease' or whyrec.EASE(), or a mapping from labels to those.")
    labelled = {each if isinstance(each, str) else repr(each).removesuffix("()"): each for each in listed}
    if len(labelled) < len(listed):
        raise InputError("One model is given twice. Give each once.")
    return labelled


def _check_entries(entries: dict[str, Any], new_items: bool, has_test: bool) -> None:
    for label, entry in entries.items():
        is_model = isinstance(entry, Model)
        if not is_model and not has_test:
            raise InputError(
                f"{label} is no model. Ready lists need the test rows that go with them: give {spelled(test=...)}."
            )
        if is_model and new_items and not method_of(entry).uses_facts:
            raise InputError(f"{label} uses no facts, so it can't recommend held-out items. Leave it out.")


def _explained(
    protocol: Protocol, model: Model, split: Split, seed: int
) -> Iterator[tuple[str, Explanation]]:
    """Return the first item of a few users, who are drawn at random and are the same for every model."""
    known = sorted(
        set(id_keys(split.train["user"].dropna().unique())) & set(id_keys(split.test["user"].unique()))
    )
    if users := np.random.default_rng(seed).permutation(known)[:_EXPLAINED_USERS].tolist():
        lists = protocol.lists(model, split, users)
        for user, item in lists.loc[lists["rank"] == 1, ["user", "item"]].to_numpy(object):
            yield str(user), model.explain(user, item)
