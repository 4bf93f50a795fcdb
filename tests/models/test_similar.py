"""What one might take instead, and what one takes as well."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import whyrec
from whyrec.features.chance import discoveries, discoveries_by_row

KINDS = ["Teacup", "Lantern", "Doormat", "Notebook", "Apron", "Candle"]
LOOKS = ["Rose", "Daisy", "Tulip", "Poppy", "Iris", "Lily", "Fern", "Ivy", "Moss", "Sage"]


def orders(kind="purchase"):
    """Six groups of customers, each with ten products of its own. Half of all orders also have a bag."""
    random, rows = np.random.default_rng(0), []
    for user in range(300):
        for order in range(4):
            when = 1_700_000_000 + int(random.integers(180)) * 86_400
            items = [f"P{user % 6}{n}" for n in random.choice(10, random.integers(2, 5), replace=False)]
            rows += [
                (f"c{user}", item, when, f"o{user}-{order}", kind) for item in items + ["bag"] * (order % 2)
            ]
    return pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket", "event"])


ORDERS = orders()
CATALOG = pd.DataFrame(
    [(f"P{k}{n}", f"{look} {kind}", kind) for k, kind in enumerate(KINDS) for n, look in enumerate(LOOKS)],
    columns=["item", "title", "category"],
)


def group(lists):
    return {item[:2] for item in lists["item"]}


@pytest.mark.parametrize("kind", [whyrec.Popular, whyrec.EASE, whyrec.SVD])
def test_a_bestseller_is_neither_similar_nor_a_partner(kind):
    model = kind().fit(ORDERS)
    assert group(model.similar("P00", n=9)) == {"P0"}
    assert group(model.together(["P00"], n=30)) == {"P0"}
    assert (
        not model.similar("P00", n=30, explain="short")["reason"]
        .str.contains("Popular now|people [a-z]+ this|most popular")
        .any()
    )


def test_a_new_product_is_among_its_like_and_goes_with_what_they_do(tmp_path):
    new = pd.DataFrame({"item": ["new"], "title": ["Violet Teacup"], "category": ["Teacup"]})
    whyrec.EASE().fit(ORDERS, CATALOG).add_items(new).save(tmp_path / "model")
    model = whyrec.load(tmp_path / "model")
    assert "new" in set(model.similar("P00", n=10)["item"]) and group(model.similar("new")) == {"P0"}
    partners = model.together(["new"], n=30, explain="short")
    assert group(partners) == {"P0"} and not partners["reason"].str.contains("bought").any()
    assert model.together(["new", "P10"], n=30)["item"].str[:2].nunique() == 2


def account(baskets, kind="purchase"):
    end = ORDERS["timestamp"].max()
    rows = [("one", item, end - n * 3600, f"s{n}", kind) for n, items in enumerate(baskets) for item in items]
    return pd.DataFrame(rows, columns=ORDERS.columns)


@pytest.mark.parametrize(
    "baskets",
    [[["P00", "P55"]] * 300, [["P00", "P55", "P55", "P44"]] * 50, [["P00", "P09"]] * 300, [["P00"]] * 5000],
    ids=["a stranger", "repeated lines", "a partner", "single lines"],
)
def test_one_account_sets_nothing(baskets):
    before, after = (whyrec.ItemKNN().fit(log) for log in (ORDERS, pd.concat([ORDERS, account(baskets)])))
    for call in (lambda model: model.together(["P00"], n=30), lambda model: model.similar("P00", n=9)):
        old, new = (call(model).set_index("item")["score"] for model in (before, after))
        assert set(new.index) == set(old.index) and np.allclose(new[old.index], old, atol=0.25 * old.max())
    assert after.together(["P00"], explain="short")["reason"].str.startswith("Often bought").any()


@pytest.mark.parametrize(
    ("kind", "verb", "kinds"),
    [
        ("watch", "watched", None),
        ("listen", "listened to", None),
        ("view", "viewed", None),
        ("borrow", "borrowed", {"borrow": {"weight": 1, "verb": "borrowed"}}),
    ],
)
def test_only_purchases_are_ordered_together(kind, verb, kinds):
    model = whyrec.ItemKNN().fit(whyrec.read_events(orders(kind), kinds=kinds))
    personal = model.recommend(n=3, explain="short")["reason"]
    texts = pd.concat([personal, model.together(["P00"], explain="short")["reason"]])
    assert (
        personal.str.contains(f"(?:ou|who) {verb} ").all()
        and not texts.str.contains("order|bought|buyer").any()
    )


def test_each_row_is_tested_as_if_it_were_alone():
    chances, offsets = np.random.default_rng(0).random(60) ** 6, np.array([0, 0, 25, 26, 60])
    alone = [discoveries(chances[start:end], 50, 0.1) for start, end in pairwise(offsets)]
    found = discoveries_by_row(chances, offsets, 50, 0.1)
    assert found.tolist() == np.concatenate(alone).tolist() and 0 < found.sum() < 60
