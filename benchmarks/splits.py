"""Every data set of the accuracy benchmark: what is trained on, and which lists are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import split as fixed_split

import whyrec
from whyrec.data import as_events, as_interactions
from whyrec.datasets import locate
from whyrec.evaluation import holdout, measure_users, time_cut


@dataclass(frozen=True)
class Task:
    """Lists of `n` for the users of `wanted`. Visitors whom training has not met come with a `history`."""

    wanted: pd.DataFrame
    n: int = 10
    seen: str = "exclude"
    history: pd.DataFrame | None = None

    @property
    def users(self) -> np.ndarray:
        return np.asarray(self.wanted["user"].unique())

    def sample(self, size: int) -> "Task":
        """Return with a fixed choice of at most so many users."""
        users = np.random.default_rng(0).permutation(np.sort(self.users))[:size]
        history = None if self.history is None else self.history[self.history["user"].isin(users)]
        return replace(self, wanted=self.wanted[self.wanted["user"].isin(users)], history=history)

    def measure(self, model: Any) -> pd.DataFrame:
        """Return each user's metrics."""
        users = self.users if self.history is None else None
        lists = model.recommend(users, self.n, history=self.history, seen=self.seen)
        return measure_users(lists, self.wanted, self.n)


@dataclass(frozen=True)
class Split:
    train: pd.DataFrame
    tasks: dict[str, Task]
    # Cuts a table as the test was cut from the whole.
    cut: Callable[[pd.DataFrame], tuple[pd.DataFrame, dict[str, Task]]]
    facts: Any = None

    def inner(self) -> "Split":
        """Return a split of the training rows alone, for tuning and for trying a change."""
        train, tasks = self.cut(self.train)
        return replace(self, train=train, tasks=tasks)


def _without_pairs(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    pairs, had = (pd.MultiIndex.from_frame(each[["user", "item"]]) for each in (rows, known))
    return rows[~pairs.isin(had)]


def _wanted(test: pd.DataFrame) -> pd.DataFrame:
    """Stars tell likes from dislikes. With counts of plays or hours, every row is a like."""
    starred = "rating" in test and test["rating"].max() <= 10
    return test[["user", "item", "rating"]] if starred else test[["user", "item"]].drop_duplicates()


def _cut_fifth(rows: pd.DataFrame, n: int = 10) -> tuple[pd.DataFrame, dict[str, Task]]:
    """Hold out each user's latest fifth or, without times, a random one."""
    train, test = holdout(rows, by_time="timestamp" in rows)
    return train, {"": Task(_wanted(test), n)}


def _cut_last_item(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Task]]:
    last = rows["timestamp"] == rows.groupby("user")["timestamp"].transform("max")
    return rows[~last], {"": Task(_wanted(rows[last]))}


def _cut_one_purchase(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Task]]:
    bought = rows[rows["event"] == "purchase"].sample(frac=1, random_state=0).drop_duplicates("user")
    return rows.drop(bought.index), {"": Task(_wanted(bought), seen="not-owned")}


def _next_clicks(histories: list[list[str]], items: list[str]) -> dict[str, Task]:
    clicks = [(f"case {case}", item, at) for case, own in enumerate(histories) for at, item in enumerate(own)]
    history = pd.DataFrame(clicks, columns=["user", "item", "timestamp"]).assign(event="view")
    wanted = pd.DataFrame({"user": [f"case {case}" for case in range(len(items))], "item": items})
    return {"": Task(wanted, 20, "include", history)}


def _cut_visits(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Task]]:
    """Hold out the last twelfth of the visits. Each click but a visit's first is a case."""
    numbers = rows["user"].astype(int)
    late = numbers > numbers.quantile(11 / 12)
    train = rows[~late]
    visits = rows[late & rows["item"].isin(train["item"])].groupby("user")["item"].agg(list)
    cases = [(visit[:at], visit[at]) for visit in visits for at in range(1, len(visit))]
    return train, _next_clicks(*map(list, zip(*cases, strict=True)))


def _cut_orders(rows: pd.DataFrame, days: int, next_basket: bool) -> tuple[pd.DataFrame, dict[str, Task]]:
    return _orders(rows, rows["timestamp"].max() - days * 86_400, next_basket)


def _orders(rows: pd.DataFrame, at: Any, next_basket: bool) -> tuple[pd.DataFrame, dict[str, Task]]:
    train, test = time_cut(rows, at=at)
    test = test[test["user"].isin(train["user"])].sort_values("timestamp", kind="stable")
    if next_basket:
        test = test[test["basket"] == test.groupby("user")["basket"].transform("first")]
    wanted = _wanted(test)
    return train, {"all": Task(wanted, seen="include"), "first": Task(_without_pairs(wanted, train))}


def _table(name: str, part: str) -> pd.DataFrame:
    path = locate(f"benchmarks/{name}/{part}.tsv.gz")
    return pd.read_csv(path, sep="\t", dtype={"user": str, "item": str})


def _with_graph(name: str, n: int = 10, cut: Any = None) -> Split:
    train, test, facts = fixed_split(name)
    return Split(train, {"": Task(_wanted(test), n)}, cut or partial(_cut_fifth, n=n), facts)


def _with_catalog(name: str) -> Split:
    train, test = (_table(name, part).rename(columns={"hours": "plays"}) for part in ("train", "test"))
    tasks = {"": Task(_wanted(as_interactions(test)))}
    return Split(as_interactions(train), tasks, _cut_fifth, _table(name, "catalog"))


def _latest_small() -> Split:
    train, tasks = _cut_fifth(whyrec.read_ratings(locate("ml-latest-small/ratings.csv")))
    return Split(train, tasks, _cut_fifth, pd.read_csv(locate("ml-latest-small/movies.csv")))


def _taobao() -> Split:
    tasks = {"": Task(_table("taobao", "test"), seen="not-owned")}
    return Split(_table("taobao", "train"), tasks, _cut_one_purchase)


def _diginetica() -> Split:
    test = _table("diginetica", "test")
    tasks = _next_clicks(test["history"].str.split().tolist(), test["item"].tolist())
    return Split(_table("diginetica", "train"), tasks, _cut_visits)


def _online_retail() -> Split:
    rows = pd.read_csv(locate("online-retail/orders.csv.xz"), dtype={"InvoiceNo": str, "CustomerID": str})
    rows = rows[rows["CustomerID"].notna() & (rows["Quantity"] >= 1)]
    # Postage and the like have no number. They are easy to predict, and nothing to recommend.
    rows = rows[rows["StockCode"].str[0].str.isdigit()]
    catalog = rows.groupby("StockCode", as_index=False)["Description"].first()
    train, tasks = _orders(as_events(rows), "2011-11-01", next_basket=False)
    return Split(train, tasks, partial(_cut_orders, days=39, next_basket=False), catalog)


def _grocery_lines() -> pd.DataFrame:
    names = {"household_id": "user", "product_id": "item", "basket_id": "basket"}
    rows = pd.read_parquet(locate("grocery/transactions.parquet"))
    rows = rows[rows["quantity"] >= 1].rename(columns=names | {"transaction_timestamp": "timestamp"})
    return as_events(rows[["user", "item", "basket", "quantity", "timestamp"]])


def _cut_last_basket(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Task]]:
    last = rows["basket"] == rows.groupby("user")["basket"].transform("last")
    train = rows[~last]
    wanted = _wanted(rows[last & rows["user"].isin(train["user"])])
    return train, {"all": Task(wanted, seen="include"), "first": Task(_without_pairs(wanted, train))}


def _grocery_undated() -> Split:
    """Take the first six weeks, with each household's baskets in order but no dates."""
    rows = _grocery_lines().sort_values("timestamp", kind="stable")
    rows = rows[rows["timestamp"] < rows["timestamp"].min() + 42 * 86_400].drop(columns="timestamp")
    return Split(*_cut_last_basket(rows), _cut_last_basket)


def _thin_books() -> Split:
    """Take six likes of each of 8,000 readers, among the 3,000 books that were liked most."""
    rows, _, facts = fixed_split("amazon-book")
    rows = rows[rows["item"].isin(rows["item"].value_counts().index[:3000])].sample(frac=1, random_state=0)
    rows = rows[rows.groupby("user")["item"].transform("size") >= 6].groupby("user").head(6)
    rows = rows[rows["user"].isin(rows["user"].unique()[:8000])]
    return Split(*_cut_fifth(rows), _cut_fifth, facts[facts["item"].isin(rows["item"])])


def _grocery() -> Split:
    train, tasks = _orders(_grocery_lines(), "2017-12-04", next_basket=True)
    catalog = pd.read_parquet(locate("grocery/products.parquet"))
    return Split(train, tasks, partial(_cut_orders, days=28, next_basket=True), catalog)


# The quickest come first.
SPLITS: dict[str, Callable[[], Split]] = {
    "places-id": partial(_with_catalog, "places-id"),
    "ml-100k": partial(_with_graph, "ml-100k"),
    "yahoo-leaderboard": partial(_with_graph, "yahoo-leaderboard"),
    "yahoo-paper": partial(_with_graph, "yahoo-paper"),
    "steam": partial(_with_catalog, "steam"),
    "lastfm-tags": partial(_with_graph, "lastfm-tags"),
    "anime": partial(_with_catalog, "anime"),
    "ml-latest-small": _latest_small,
    "thin-books": _thin_books,
    "grocery-undated": _grocery_undated,
    "online-retail": _online_retail,
    "ml-1m": partial(_with_graph, "ml-1m"),
    "beauty": partial(_with_graph, "beauty", cut=_cut_last_item),
    "toys": partial(_with_graph, "toys", cut=_cut_last_item),
    "taobao": _taobao,
    "diginetica": _diginetica,
    "amazon-book": partial(_with_graph, "amazon-book", 20),
    "gowalla": partial(_with_graph, "gowalla", 20),
    "grocery": _grocery,
}
