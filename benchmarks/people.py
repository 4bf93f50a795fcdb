"""Attributes on ml-1m, beside LightFM; context on grocery and online-retail; and vectors on online-retail.

    WHYREC_DATA=... python benchmarks/people.py [attributes online-retail grocery] [--vectors FILE] [--model auto]

Everyone whose id divides by 5 is kept out of the fit, and is a stranger. FILE is a table of each stock code's
vector, as the recipe in docs/vectors.md writes it.
"""

import argparse
import time
import warnings

import numpy as np
import orders
import pandas as pd
from common import split
from scipy import sparse

import whyrec
from whyrec.datasets import locate
from whyrec.evaluation import measure, measure_users


def is_new(rows: pd.DataFrame) -> pd.Series:
    return rows["user"].astype(int) % 5 == 0


def fitted(name: str, *data, **further) -> whyrec.Model:
    start = time.process_time()
    model = whyrec.models.named(name).fit(*data, **further)
    print(f"{model.summary()}\nThe fit took {time.process_time() - start:.0f} CPU seconds.", flush=True)
    return model


def lightfm_lists(likes: pd.DataFrame, users: pd.DataFrame, asked: np.ndarray) -> pd.DataFrame:
    """A user is only their attributes, which serves new users best. The epochs are chosen on a tenth of the others."""
    from lightfm import LightFM

    features = sparse.csr_matrix(
        pd.get_dummies(users.drop(columns="user")).assign(bias=1).to_numpy(np.float32)
    )
    columns, items = pd.factorize(likes["item"])
    rows = pd.Index(users["user"]).get_indexer(likes["user"])

    def matrix(kept: np.ndarray) -> sparse.coo_matrix:
        return sparse.coo_matrix((np.ones(kept.sum()), (rows[kept], columns[kept])), (len(users), len(items)))

    def lists(model: LightFM, people: np.ndarray) -> pd.DataFrame:
        own = features[pd.Index(users["user"]).get_indexer(people)] @ model.user_embeddings
        best = np.argsort(-(own @ model.item_embeddings.T + model.item_biases))[:, :10]
        return pd.DataFrame({"user": np.repeat(people, 10), "item": items[best.ravel()]})

    def fresh() -> LightFM:
        return LightFM(no_components=32, loss="warp", random_state=0)

    held, trial, gains = rows % 10 == 0, fresh(), []
    for _ in range(6):
        trial.fit_partial(matrix(~held), user_features=features)
        gains.append(measure(lists(trial, likes["user"][held].unique()), likes[held])["ndcg"])
    final = fresh().fit(matrix(rows >= 0), user_features=features, epochs=int(np.argmax(gains)) + 1)
    return lists(final, asked)


def attributes(name: str) -> None:
    """A new user's test is all their likes, and a known user's is the likes of the fixed test."""
    train, test, _ = split("ml-1m")
    users = pd.read_csv(locate("benchmarks/ml-1m/users.tsv.gz"), sep="\t", dtype=str)
    every = pd.concat([train, test])
    wanted, train = every[is_new(every) & (every["rating"] >= 4)], train[~is_new(train)]
    model, new, likes = fitted(name, train, users=users), wanted["user"].unique(), train[train["rating"] >= 4]
    nothing = dict.fromkeys(users.columns[1:])
    sources = {
        "most liked": whyrec.Popular().fit(likes).recommend(new),
        "without attributes": model.recommend(new, attributes=nothing),
        "with attributes": model.recommend(new),
        "LightFM": lightfm_lists(likes, users, new),
    }
    for label, lists in sources.items():
        print(f"New users, {label}: {measure(lists, wanted)['ndcg']:.4f}")
    wanted = test[~is_new(test) & (test["rating"] >= 4)]
    known = wanted["user"].unique()
    without, within = (
        measure(model.recommend(known, attributes=each), wanted)["ndcg"] for each in (nothing, None)
    )
    print(f"Known users: {without:.4f} without, and {within:.4f} with", flush=True)


def grocery() -> tuple[pd.DataFrame, str]:
    rows = pd.read_parquet(locate("grocery/transactions.parquet"))
    names = {"household_id": "user", "product_id": "item", "basket_id": "basket", "store_id": "store"}
    rows = rows[rows["quantity"] >= 1].rename(columns=names | {"transaction_timestamp": "timestamp"})
    return rows[["user", "item", "timestamp", "basket", "store"]], "2017-12-04"


def online_retail() -> tuple[pd.DataFrame, str]:
    rows = pd.read_csv(locate("online-retail/orders.csv.xz"), dtype={"InvoiceNo": str, "CustomerID": str})
    names = {"CustomerID": "user", "StockCode": "item", "InvoiceNo": "basket", "Country": "country"}
    rows = rows[rows["CustomerID"].notna() & (rows["Quantity"] >= 1)].rename(columns=names)
    rows["timestamp"] = pd.to_datetime(rows["InvoiceDate"])
    return rows[["user", "item", "timestamp", "basket", "country"]], "2011-11-01"


def context(name: str, rows: pd.DataFrame, cut: str) -> None:
    """The test is each person's first basket after the cut, asked for with its own context and time."""
    column, is_early = rows.columns[-1], rows["timestamp"] < cut
    train, later = rows[is_early & ~is_new(rows)], rows[~is_early].sort_values("timestamp")
    test = later[later["basket"] == later.groupby("user")["basket"].transform("first")]
    model, is_known = fitted(name, train, context=[column]), test["user"].isin(train["user"])
    tasks = [
        ("Strangers", ~is_known, "include"),
        ("Known people", is_known, "include"),
        ("First purchases", is_known, "exclude"),
    ]
    for label, chosen, seen in tasks:
        asked = test[chosen].groupby("user", as_index=False)[[column, "timestamp"]].first()
        wanted = test[chosen][["user", "item"]]
        if seen == "exclude":
            wanted = wanted[
                ~pd.MultiIndex.from_frame(wanted).isin(pd.MultiIndex.from_frame(train[["user", "item"]]))
            ]
        without, within = (
            measure_users(model.recommend(asked["user"], seen=seen, context=each), wanted)["ndcg"]
            for each in (None, asked)
        )
        margin = 1.96 * (within - without).sem()
        print(
            f"{label}, {len(within):,}: {without.mean():.4f} without, {within.mean():.4f} with, ± {margin:.4f}",
            flush=True,
        )


def vectors(name: str, path: str) -> None:
    """Every fifth stock code is held out of the whole log, and those are ranked among themselves."""
    _, _, catalog, events = orders.load()
    new = catalog.sort_values("StockCode")[::5]
    held = events["item"].isin(new["StockCode"])
    wanted = events[held & events["user"].isin(events["user"][~held])]
    plain = whyrec.models.named(name).fit(events[~held], catalog.drop(new.index))
    for label, model in (("without", plain), ("with", plain.refit(events[~held], vectors=path))):
        lists = model.add_items(new).recommend(wanted["user"].unique(), allow=new["StockCode"])
        print(f"New products, {label} vectors: {measure(lists, wanted)['ndcg']:.4f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=["attributes", "online-retail", "grocery"])
    parser.add_argument("--vectors", metavar="FILE")
    parser.add_argument("--model", default="auto")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for task in given.tasks:
        if task == "attributes":
            attributes(given.model)
        elif task != "vectors":
            context(given.model, *{"grocery": grocery, "online-retail": online_retail}[task]())
    if given.vectors:
        vectors(given.model, given.vectors)
