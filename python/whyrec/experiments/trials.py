"""One model fitted on training rows and measured on test rows."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import as_interactions, id_keys, is_events, like_threshold
from whyrec.errors import InputError, counted, log, warn
from whyrec.evaluation import Split, rating_errors
from whyrec.evaluation.metrics import apart, merged, spread, user_values, warn_of_leaks
from whyrec.evaluation.tables import as_lists, met, pairs
from whyrec.experiments.orders import Baseline, diversity
from whyrec.models import Model


@dataclass(frozen=True, eq=False)
class Trial:
    users: pd.DataFrame  # Each row is one user's accuracy.
    overall: dict[str, float]  # These figures, such as coverage, have no value for one user.

    @classmethod
    def pooled(cls, trials: list["Trial"]) -> "Trial":
        """A user's folds are averaged, since they are not independent cases for a t-test."""
        users = pd.concat([trial.users for trial in trials]).groupby(level=0, sort=False).mean()
        return cls(users, pd.DataFrame([trial.overall for trial in trials]).mean().to_dict())


@dataclass(frozen=True)
class Protocol:
    """How lists are scored. It is settled once, so that every fold and model is scored alike."""

    n: int
    like_from: float | None  # With None, every row is a like.
    convention: str
    new_items: bool = False  # Only items that training lacks are listed.

    @classmethod
    def of(cls, split: Split, n: int, like_from: float | None, convention: str) -> "Protocol":
        if like_from is None and "rating" in split.test:
            like_from = like_threshold(pd.concat([each["rating"] for each in split if "rating" in each]))
        return cls(n, like_from, convention)

    def users(self, recommendations: Any, test: pd.DataFrame) -> pd.DataFrame:
        return self._users(as_lists(recommendations, self.n), test)

    def _users(self, lists: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
        test = merged(test) if is_events(test) else test
        test = test[["user", "item"]] if self.like_from is None else test
        return user_values(lists, test, self.n, self.like_from, self.convention)

    def scored(self, recommendations: Any, split: Split) -> Trial:
        """Measure the lists that another tool made."""
        lists = met(as_lists(recommendations, self.n), split.test, split.train)
        if is_events(split.train):
            return self._trial(lists, split, self._apart(lists, lists, split))
        warn_of_leaks(lists, *split)
        return self._trial(lists, split, {})

    def _apart(self, new: pd.DataFrame, old: pd.DataFrame, split: Split) -> dict[str, float]:
        return apart(new, old, merged(split.train), merged(split.test), self.n, self.like_from)

    def of_log(self, source: Model | Baseline, split: Split, more: dict[str, float]) -> Trial:
        """Measure all purchases by lists that may repeat, and first purchases and repeats each by lists of their
        own.
        """
        users = split.test["user"].unique()
        both, new, old = (
            as_lists(source.recommend(users, self.n, seen=seen), self.n)
            for seen in ("include", "exclude", "only")
        )
        return self._trial(both, split, more | self._apart(new, old, split))

    def _trial(self, lists: pd.DataFrame, split: Split, more: dict[str, float]) -> Trial:
        train = merged(split.train) if is_events(split.train) else split.train
        more |= {"diversity": diversity(lists, train)} if is_events(split.train) else {}
        return Trial(self._users(lists, split.test), spread(lists, train) | more)

    def run(self, model: Model, split: Split, facts: Any, titles: Any = None) -> tuple[Model, Trial]:
        """Return a fitted copy of the model, and how it did."""
        train, test = split
        start = time.perf_counter()
        model = replace(model).fit(train, facts, titles=titles)
        if self.new_items:
            new = pd.Series(id_keys(facts["item"])).isin(id_keys(test["item"].unique())).to_numpy()
            if not new.any():
                raise InputError(
                    "No held-out item has facts, so none can be listed. Hold out a larger share."
                )
            model = model.add_items(facts[new], titles=titles)
        fitted = time.perf_counter()
        if is_events(train) and not self.new_items:
            return model, self.of_log(
                model, split, {"fit_seconds": fitted - start, "recommend_seconds": np.nan}
            )
        lists = self.lists(model, split, test["user"].unique())
        more = {"fit_seconds": fitted - start, "recommend_seconds": time.perf_counter() - fitted}
        if hasattr(model, "predict") and "rating" in train and "rating" in test:
            more |= rating_errors(model.predict(test), test)
        return model, self._trial(as_lists(lists, self.n), split, more)

    def lists(self, model: Model, split: Split, users: Any) -> pd.DataFrame:
        return model.recommend(users, self.n, deny=split.train["item"].unique() if self.new_items else None)

    def described(self, log: bool = False) -> str:
        likes = (
            "Every test row is a like" if self.like_from is None else f"A like is {self.like_from:g} or more"
        )
        users = "all test users" if self.convention == "kahfm" else "the users with a like in the test"
        items = "items, repeats included" if log else "unrated items"
        if self.new_items:
            items = "held-out items"
        graded = ", and nDCG is graded" if self.convention == "kahfm" else ""
        return f"Lists hold {self.n} of all {items}. {likes}{graded}. Means are over {users}."


def given_split(ratings: Any, test: Any) -> Split:
    """Return the caller's own split, less the test rows that leak."""
    train, test = as_interactions(ratings), as_interactions(test)
    if is_events(train):  # In a log, a pair may well recur.
        return Split(train, test)
    test = merged(test)
    trained, tested = pairs(train, test)
    leaks = pd.Series(tested).isin(trained).to_numpy()
    if leaks.all():
        raise InputError(
            "Every pair of the test is in the ratings too. Give the training rows alone as ratings."
        )
    if leaks.any():
        warn(f"Left out {counted(int(leaks.sum()), 'pair')} of the test that the ratings hold too.")
    return Split(train, test[~leaks].reset_index(drop=True))


def sizes(split: Split) -> str:
    return f"{len(split.train):,} training and {len(split.test):,} test rows"


@contextmanager
def notices_once() -> Iterator[None]:
    """Give each notice once. Many fits on one data set would repeat them."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
