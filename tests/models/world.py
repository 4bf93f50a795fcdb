"""A small invented world, and every model in the forms that the shared tests run on."""

from dataclasses import fields

import numpy as np
import pandas as pd

from whyrec import models
from whyrec.models.fitting.method import method_of

# A model in `whyrec.models.__all__` is tested at its defaults without being named here.
SPECS = [model.__name__ for model in models.ALL] + [
    "kahfm:scoring=dot",
    "kahfm:concepts=true,weighting=paper,dislike_weight=0.5,recency=5",
    "bprfm:scoring=neighbors",
    "ease:solver=dense,dislike_weight=0.5",
    "ease:dislike_weight=0.3,recency=5,user_damping=0.5,item_damping=0.3,popularity_damping=0.2",
    "itemknn:similarity=pearson",
    "itemknn:min_rating=4",
    "userknn:similarity=pearson,center=true,ranking=rating",
    "bmf:filtering=true,threshold=3",
]


def make(spec, **settings):
    return models.named(spec, **settings)


def takes(model, setting):
    return setting in {field.name for field in fields(model)}


def world(users=40, items=30, seed=0):
    """Three tastes, each with its genre. Every item is a film, but the last two have no facts."""
    random = np.random.default_rng(seed)
    rows = []
    for user in range(users):
        chances = np.where(np.arange(items) % 3 == user % 3, 5.0, 1.0)
        chosen = random.choice(items, random.integers(4, 10), replace=False, p=chances / chances.sum())
        for at, item in enumerate(chosen):
            stars = random.integers(4, 6) if item % 3 == user % 3 else random.integers(1, 5)
            rows.append((f"u{user}", f"i{item}", float(stars), 1e9 + at // 2))
    facts = [
        (f"i{item}", predicate, name)
        for item in range(items - 2)
        for predicate, name in [
            ("genre", ["Horror", "Comedy", "Western"][item % 3]),
            ("director", f"Director {item % 6}"),
            ("starring", f"Actor {item % 7}"),
            ("type", "Film"),
        ]
    ]
    ratings = pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"])
    titles = {f"i{item}": f"Film {item} (1999)" for item in range(items)}
    return ratings, pd.DataFrame(facts, columns=["item", "predicate", "object"]), titles


DAY, START = 86_400, 1_700_000_000


def shop(users=120, items=30, seed=0):
    """An order log. People come back for their staples, i1 goes with i4, and the last few baskets are guests'."""
    random, rows = np.random.default_rng(seed), []
    for user in range(users + 8):
        chances = np.where(np.arange(items) % 3 == user % 3, 5.0, 1.0)
        staples = random.choice(items, 2, replace=False, p=chances / chances.sum())
        days = random.choice(200, random.integers(2, 7) if user < users else 1, replace=False)
        for day in np.sort(days):
            basket = {*staples[random.random(2) < 0.7], *random.choice(items, 2, p=chances / chances.sum())}
            basket |= {4} if 1 in basket else set()
            who, when = f"u{user}" if user < users else None, float(START + day * DAY + user * 60)
            lines = [f"i{item}" for item in sorted(basket)] + ["POST"] * (random.random() < 0.5)
            rows += [(who, item, when, f"b{user}-{day}", float(random.integers(1, 4))) for item in lines]
    events = pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket", "quantity"])
    _, facts, titles = world(users=1, items=items)
    return (
        events.sort_values("timestamp", kind="stable", ignore_index=True),
        facts,
        titles | {"POST": "POSTAGE"},
    )


def clicks(seed=0):
    """Views, carts and purchases, one at a time."""
    events, facts, titles = shop(seed=seed)
    events = events[events["user"].notna() & (events["item"] != "POST")].reset_index(drop=True)
    kinds = np.random.default_rng(seed).choice(["view", "cart", "purchase"], len(events), p=[0.4, 0.1, 0.5])
    return (
        events[["user", "item"]].assign(timestamp=events["timestamp"] + events.index, event=kinds),
        facts,
        titles,
    )


NEW_FACTS = pd.DataFrame(
    [
        ("new", "genre", "Horror"),
        ("new", "director", "Director 0"),
        ("new", "starring", "Actor 0"),
        ("odd", "genre", "Opera"),
    ],
    columns=["item", "predicate", "object"],
)


def training(table):
    return method_of(models.Auto()).reader.read(table, None, None)[0]


def score_of(model, item, **person):
    return model.recommend(**person, allow=[item])["score"].item()
