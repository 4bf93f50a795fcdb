"""Short reasons drawn at random for a reader to judge, and how alike the items of `similar` are.

    WHYREC_DATA=... python benchmarks/reasons.py draw SET FILE [--seed 0] [--model auto]
    WHYREC_DATA=... python benchmarks/reasons.py similar SET [--model auto]

`draw` writes 100 rows, a third each from recommend, similar and together, with only what a customer would see.
`similar` hides grocery's product types or beauty's categories from the fit, and counts who shares them.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import whyrec
from whyrec import models
from whyrec.datasets import locate

EMPTY = r"You may like this|Based on the \w+ in your history|Because you're looking at this \w+\.$"


def load(name: str) -> tuple[pd.DataFrame, pd.DataFrame, Any]:
    """Return the training rows, the facts or the catalog, and the titles if they come apart."""
    if name == "online-retail":
        rows = pd.read_csv(locate("online-retail/orders.csv.xz"), dtype={"InvoiceNo": str, "CustomerID": str})
        names = rows.dropna(subset="Description").groupby("StockCode", as_index=False)["Description"]
        return rows.drop(columns=["Description", "Country"]), names.agg(lambda each: each.mode()[0]), None
    if name == "grocery":
        rows, products = (
            pd.read_parquet(locate(f"grocery/{each}.parquet")) for each in ("transactions", "products")
        )
        names = {
            "household_id": "user",
            "product_id": "item",
            "basket_id": "basket",
            "transaction_timestamp": "timestamp",
        }
        rows = rows[rows["quantity"] >= 1].rename(columns=names)[list(names.values())]
        facts = (
            products.rename(columns=names).melt("item", var_name="predicate", value_name="object").dropna()
        )
        return rows, facts.astype({"object": str}), None
    if name == "ml-latest-small":
        ratings, movies, tags = (locate(f"{name}/{each}.csv") for each in ("ratings", "movies", "tags"))
        facts = pd.concat([whyrec.read_facts(movies), whyrec.read_facts(tags)])
        return whyrec.read_ratings(ratings), facts, whyrec.read_titles(movies)
    train = whyrec.read_ratings(locate(f"benchmarks/{name}/train.tsv.gz"))
    if name in ("anime", "steam", "places-id"):
        return train, pd.read_csv(locate(f"benchmarks/{name}/catalog.tsv.gz"), sep="\t"), None
    facts = whyrec.read_facts(locate(f"benchmarks/{name}/features.tsv.gz"))
    if name == "ml-100k":
        return train, facts, whyrec.datasets.load(name).titles
    return train, facts, whyrec.read_titles(locate(f"benchmarks/{name}/titles.tsv.gz"))


def visited(model: whyrec.Model, count: int, random: np.random.Generator) -> list[Any]:
    """Draw items by the root of their popularity, which lies between drawing pages and drawing visits to them."""
    everything = model.recommend(history=[], n=10**6)
    chances = everything["score"].clip(0) ** 0.5
    return random.choice(everything["item"].to_numpy(object), count, p=chances / chances.sum()).tolist()


def draw(model: whyrec.Model, users: list[Any], path: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    items = visited(model, 150, random)
    lists = {
        "recommend": model.recommend(
            random.permutation(np.array(users, object))[:150].tolist(), explain="short"
        ),
        "similar": pd.concat(model.similar(item, explain="short") for item in items),
        "together": pd.concat(model.together([item], explain="short") for item in items),
    }
    drawn = []
    for (call, rows), count in zip(lists.items(), (34, 33, 33), strict=True):
        named, empty = (rows["reason_facts"].str.len() > 0).mean(), rows["reason"].str.match(EMPTY).mean()
        print(
            f"{call}: of {len(rows):,} reasons, {named:.0%} name a fact or a line, and {empty:.1%} are empty"
        )
        drawn.append(rows.sample(min(count, len(rows)), random_state=random).assign(list=call))
    pd.concat(drawn)[["list", "title", "reason"]].to_csv(path, sep="\t", index=False)


def alike(name: str, spec: str) -> None:
    train, facts, titles = load(name)
    is_hidden = facts["predicate"].str.contains("product_type" if name == "grocery" else "attribute")
    hidden = facts[is_hidden & facts["item"].isin(train["item"])]
    # The attributes of beauty are numbered categories and brands alike. An item's kind is its narrowest
    # attribute of at least 100 items, which few brands reach.
    sizes = hidden["object"].map(hidden["object"].value_counts())
    kinds = (
        hidden.assign(size=sizes)[sizes >= (100 if name == "beauty" else 2)]
        .sort_values(["size", "object"])
        .groupby("item")["object"]
        .first()
    )
    model = models.named(spec).fit(train, None if is_hidden.all() else facts[~is_hidden], titles=titles)
    counts = train["item"].value_counts()
    random, chances = np.random.default_rng(0), counts[kinds.index] ** 0.5
    asked = random.choice(kinds.index, 500, p=chances / chances.sum())
    lists = pd.concat(model.similar(item).assign(kind=kinds[item]) for item in asked)
    shared = (lists["item"].map(kinds) == lists["kind"]).sum() / (10 * len(asked))
    selling = lists["item"].isin(counts.index[: len(counts) // 100]).mean()
    print(
        f"{name}: {shared:.1%} of the top ten share the hidden kind; {selling:.1%} are among the 1% most chosen"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["draw", "similar"])
    parser.add_argument("set")
    parser.add_argument("file", nargs="?", type=Path, default=Path("reasons.tsv"))
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.task == "similar":
        alike(options.set, options.model)
    else:
        train, facts, titles = load(options.set)
        fitted = models.named(options.model).fit(train, facts, titles=titles)
        draw(fitted, fitted.recommend(n=1)["user"].tolist(), options.file, options.seed)
