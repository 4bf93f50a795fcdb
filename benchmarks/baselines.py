"""The models that Auto is measured against. Each is tuned on a split of the training rows, and never sees facts."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from splits import Split, Task

import whyrec
from whyrec.data import is_events

TUNING_USERS = 5_000
TEST_USERS = 20_000

Settings = dict[str, Any]
# For each task: the settings, and the nDCG on the inner split and the test.
Results = dict[str, dict[str, Any]]
Grid = dict[str, tuple[list[Any], Any]]  # It has each setting's values in order, and the one to start from.


class Peer:
    """A model that is not whyrec's. A subclass scores rows of counts, and this makes lists of them."""

    def fit(self, train: pd.DataFrame) -> "Peer":
        self.users, self.items = pd.Index(train["user"].unique()), pd.Index(train["item"].unique())
        self.counts = self._counts(train, self.users)
        owning = train[train["event"] == "purchase"] if "event" in train else train
        self.owned = self._counts(owning, self.users)
        self.learn(train)
        return self

    def learn(self, train: pd.DataFrame) -> None:
        raise NotImplementedError

    def scores(self, counts: sparse.csr_matrix, rows: np.ndarray | None) -> np.ndarray:
        """`rows` are those of known users."""
        raise NotImplementedError

    def _counts(self, table: pd.DataFrame, users: pd.Index) -> sparse.csr_matrix:
        cells = users.get_indexer(table["user"]), self.items.get_indexer(table["item"])
        return sparse.csr_matrix((np.ones(len(table), np.float32), cells), (len(users), len(self.items)))

    def recommend(self, users: Any, n: int, history: pd.DataFrame | None, seen: str) -> pd.DataFrame:
        if history is None:
            users = pd.Index(users).intersection(self.users)
            known, counts = self.users.get_indexer(users), self.counts
        else:
            users = pd.Index(history["user"].unique())
            known, counts = np.arange(len(users)), self._counts(history, users)
        barred, lists = {"exclude": counts, "not-owned": self.owned, "include": None}[seen], []
        for rows in np.array_split(known, 1 + len(known) // 500):
            scores = self.scores(counts[rows], rows if history is None else None)
            if barred is not None:
                scores[barred[rows].nonzero()] = -np.inf
            best = np.argpartition(scores, -n, axis=1)[:, -n:]
            lists.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1))
        return pd.DataFrame({"user": users.repeat(n), "item": self.items[np.concatenate(lists).ravel()]})


class Bestsellers(Peer):
    """What most people chose, in the latest share of the rows if there are times."""

    def __init__(self, latest: float = 1.0):
        self.latest = latest

    def learn(self, train: pd.DataFrame) -> None:
        if self.latest < 1:
            train = train[train["timestamp"] >= train["timestamp"].quantile(1 - self.latest)]
        if "rating" in train and train["rating"].max() <= 10:
            train = train[train["rating"] > 0.65 * train["rating"].max()]
        if "event" in train and (train["event"] == "purchase").any():
            train = train[train["event"] == "purchase"]
        people = self._counts(train, self.users).getnnz(axis=0)
        self.selling = (people / (people.max() + 1)).astype(np.float32)

    def scores(self, counts: sparse.csr_matrix, rows: np.ndarray | None) -> np.ndarray:
        return np.tile(self.selling, (counts.shape[0], 1))


class OwnCount(Bestsellers):
    """How often the person had each item, and then what sells."""

    def scores(self, counts: sparse.csr_matrix, rows: np.ndarray | None) -> np.ndarray:
        return counts.toarray() + self.selling


class ALS(Peer):
    """This is ALS as the package implicit has it."""

    def __init__(self, **settings: Any):
        from implicit.cpu.als import AlternatingLeastSquares

        self.model = AlternatingLeastSquares(**settings, iterations=10, random_state=0, num_threads=1)

    def learn(self, train: pd.DataFrame) -> None:
        self.model.fit(self.counts.sqrt(), show_progress=False)

    def scores(self, counts: sparse.csr_matrix, rows: np.ndarray | None) -> np.ndarray:
        if rows is None:
            users = self.model.recalculate_user(np.arange(counts.shape[0]), counts.sqrt())
        else:
            users = self.model.user_factors[rows]
        return users @ self.model.item_factors.T


class Tuner:
    """Fits a kind of model once for each choice of settings, and measures it on every task of a split."""

    def __init__(self, make: Callable[..., Any], split: Split, users: int):
        self.make, self.train = make, split.train
        self.tasks: dict[str, Task] = {name: task.sample(users) for name, task in split.tasks.items()}
        self.found: dict[str, dict[str, float]] = {}

    def ndcg(self, settings: Settings, task: str) -> float:
        if (key := repr(sorted(settings.items()))) not in self.found:
            model = self.make(**settings).fit(self.train)
            self.found[key] = {name: each.measure(model)["ndcg"].mean() for name, each in self.tasks.items()}
        return self.found[key][task]

    def walk(self, grid: Grid, fixed: Settings, task: str) -> Settings:
        """Try one setting at a time, up its values or else down them, for as long as nDCG rises."""
        best = fixed | {name: start for name, (_, start) in grid.items()}
        for name, (values, start) in grid.items():
            at = values.index(start)
            for onward in (values[at + 1 :], values[:at][::-1]):
                for value in onward:
                    if self.ndcg(best | {name: value}, task) <= self.ndcg(best, task):
                        break
                    best = best | {name: value}
                if best[name] != start:
                    break
        return best


def _history_grid(train: pd.DataFrame) -> Grid:
    grid: Grid = {}
    if "timestamp" in train:
        grid["recency"] = ([0.5, 1.5, 4.0, 15.0, 50.0, None], 4.0)
    if "rating" in train and train["rating"].max() <= 10:
        grid["dislike_weight"] = ([0.0, 0.5, 1.0], 0.5)
    return grid


def _grids(train: pd.DataFrame) -> dict[str, tuple[Callable[..., Any], Grid]]:
    dated = "timestamp" in train and train["timestamp"].max() > 1e8
    latest: Grid = {"latest": ([0.03, 0.1, 0.3, 1.0], 0.3)} if dated else {}
    walks = {"beta": ([0.0, 0.15, 0.3, 0.5, 0.7], 0.3), "alpha": ([0.4, 0.7, 1.0], 0.7)}
    nearest = {"neighbors": ([25, 100, 400], 100), "shrinkage": ([0.0, 10.0, 50.0, 200.0], 10.0)}
    factors = {"alpha": ([1.0, 3.0, 10.0, 30.0], 10.0), "factors": ([16, 32, 64, 128], 64)}
    own_count = {"own count": (OwnCount, latest)} if is_events(train) else {}
    return own_count | {
        "bestsellers": (Bestsellers, latest),
        "RP3Beta": (whyrec.RP3Beta, _history_grid(train) | walks),
        "ItemKNN": (whyrec.ItemKNN, nearest),
        "EASE": (whyrec.EASE, {"ridge": ([5.0, 15.0, 40.0, 100.0, 250.0, 600.0, 1500.0, 4000.0], 100.0)}),
        "ALS": (ALS, factors | {"regularization": ([10.0, 50.0], 10.0)}),
    }


def _measured(name: str, split: Split, inner: Split, walks: Results | None) -> Results:
    """How a history is weighed is tuned once, on the quickest model, whose results are `walks`."""
    make, grid = _grids(split.train)[name]
    tuner, tester, found = Tuner(make, inner, TUNING_USERS), Tuner(make, split, TEST_USERS), {}
    for task in split.tasks:
        shared = _history_grid(split.train) if walks and name in ("ItemKNN", "EASE") else {}
        settings = tuner.walk(grid, {each: walks[task]["settings"][each] for each in shared}, task)
        found[task] = {
            "settings": settings,
            "inner": tuner.ndcg(settings, task),
            "test": tester.ndcg(settings, task),
        }
    return found


def baselines(name: str, split: Split, cache: Path) -> dict[str, Results]:
    """Measure each baseline, and cache it at once."""
    path, inner = cache / f"{name}.json", split.inner()
    found = json.loads(path.read_text()) if path.exists() else {}
    for baseline in _grids(split.train):
        if baseline not in found:
            found[baseline] = _measured(baseline, split, inner, found.get("RP3Beta"))
            cache.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(found, indent=1))
    return found
