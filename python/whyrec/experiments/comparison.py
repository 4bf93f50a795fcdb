"""Models side by side on one split of the caller's data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec import evaluation
from whyrec.data import as_facts, as_interactions, check_shared_items, id_keys, is_events
from whyrec.domain.interactions import FIRST_DATE
from whyrec.errors import InputError, check_choice, check_count, warn
from whyrec.evaluation import Split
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
        metric: The one that models are ranked and tested by.
        controls: Fit each model that uses facts twice more: with none, and with shuffled ones.
        seed, threads: For the split, the shuffle, and the models that are given by name.
    """
    check_count("n", n, 1)
    check_count("seed", seed, 0)
    check_choice("metric", metric, ACCURACY)
    check_choice("convention", convention, CONVENTIONS)
    splits, method = _splits(ratings, test, split, test_share, folds, seed)
    if log := is_events(splits[0].train):
        splits = [Split(train, _of_customers(test, train)) for train, test in splits]
    protocol = replace(Protocol.of(splits[0], n, like_from, convention), new_items=split == "items")
    items = pd.concat([part["item"].drop_duplicates() for part in splits[0]])
    if facts is not None:
        facts = as_facts(facts).reset_index(drop=True)
        check_shared_items(items, facts["item"])
    elif protocol.new_items:
        raise InputError("Held-out items can only be recommended from their facts. Give facts (--facts).")
    entries = _entries(models, facts is not None, protocol.new_items, test is not None, seed, threads)
    wrong_facts = shuffled(facts, items, seed) if controls and facts is not None else None

    trials: dict[Key, Trial] = {}
    stand_ins: dict[str, str] = {}
    explanations: dict[str, list[tuple[str, Explanation]]] = {}
    with notices_once():
        for label, entry in track(entries.items(), "Comparing"):
            if not isinstance(entry, Model):
                trials[label, None] = protocol.scored(entry, splits[0])
                continue
            model = entry if entry.like_from is not None else replace(entry, like_from=like_from)
            try:
                fitted, trials[label, None] = _over_folds(protocol, model, splits, facts, titles)
            except InputError as error:
                if models is not None or not trials:
                    raise
                warn(f"Left out {label}. {error}")  # nobody asked for this one by name
                continue
            explanations[label] = list(_explained(protocol, fitted, splits[-1], seed))
            if wrong_facts is None or not method_of(model).uses_facts:
                continue
            bare = without_facts(fitted)
            del fitted
            if not protocol.new_items:
                trials[label, NO_FACTS] = _over_folds(protocol, bare, splits, None)[1]
                if type(bare) is not type(model):
                    stand_ins[label] = repr(replace(bare, threads=None))
            trials[label, SHUFFLED] = _over_folds(protocol, model, splits, wrong_facts)[1]
        rivals = [baselines(each.train) for each in splits] if log and not protocol.new_items else [{}]
        for label in sorted(rivals[0].keys() - entries.keys()):
            runs = zip(rivals, splits, strict=True)
            trials[label, None] = Trial.pooled(
                [protocol.of_log(each[label], split, {}) for each, split in runs]
            )
    method = f"{method}: {sizes(splits[0])}. {protocol.described(log)}"
    return Comparison(trials, metric, n, method, stand_ins, explanations)


def _of_customers(test: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    """The events of people whom training knows. Nothing personal can be said of the others."""
    known = pd.Series(id_keys(test["user"])).isin(id_keys(train["user"].dropna().unique())).to_numpy()
    if not known.any():
        raise InputError(
            "Nobody of the test has an earlier event. Hold out a smaller share, or use --split holdout."
        )
    return test[known].reset_index(drop=True)


def _splits(
    ratings: Any, test: Any, split: str, share: float, folds: int, seed: int
) -> tuple[list[Split], str]:
    check_choice("split", split, SPLITS)
    if test is not None:
        if split != "holdout":
            raise InputError("There are test rows, so nothing is left to split. Leave out split (--split).")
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


def _entries(
    models: Any, has_facts: bool, new_items: bool, has_test: bool, seed: int, threads: int | None
) -> dict[str, Any]:
    """A model or a table of lists for each label."""
    if models is None:
        models = [name for name in _DEFAULT_MODELS if has_facts or name != "kahfm"]
        models = (
            ["attributeknn", *(m for m in models if method_of(named(m)).uses_facts)] if new_items else models
        )
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str | Model) else list(models)
        if not all(isinstance(each, str | Model) for each in listed):
            raise InputError(
                "Give models such as 'ease' or whyrec.EASE(), or a mapping from labels to those."
            )
        models = {each if isinstance(each, str) else repr(each).removesuffix("()"): each for each in listed}
        if len(models) < len(listed):
            raise InputError("One model is given twice. Give each once.")
    if not models:
        raise InputError("There are no models to compare. Give some, or leave the option out.")
    entries = {
        str(label): named(each, seed=seed, threads=threads) if isinstance(each, str) else each
        for label, each in models.items()
    }
    for label, each in entries.items():
        if not isinstance(each, Model):
            if not has_test:
                raise InputError(
                    f"{label} is no model. Ready lists need the test rows that go with them (--test)."
                )
        elif new_items and not method_of(each).uses_facts:
            raise InputError(f"{label} uses no facts, so it can't recommend held-out items. Leave it out.")
    return entries


def _over_folds(
    protocol: Protocol, model: Model, splits: list[Split], facts: Any, titles: Any = None
) -> tuple[Model, Trial]:
    """The model as fitted on the last split, and how it did on all."""
    trials = []
    for split in splits:
        fitted, trial = protocol.run(model, split, facts, titles)
        trials.append(trial)
    return fitted, Trial.pooled(trials)


def _explained(
    protocol: Protocol, model: Model, split: Split, seed: int
) -> Iterator[tuple[str, Explanation]]:
    """The first item of a few users, who are drawn at random and are the same for every model."""
    known = sorted(
        set(id_keys(split.train["user"].dropna().unique())) & set(id_keys(split.test["user"].unique()))
    )
    if users := np.random.default_rng(seed).permutation(known)[:_EXPLAINED_USERS].tolist():
        lists = protocol.lists(model, split, users)
        for user, item in lists.loc[lists["rank"] == 1, ["user", "item"]].to_numpy(object):
            yield str(user), model.explain(user, item)
