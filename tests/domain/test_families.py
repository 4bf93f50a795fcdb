"""Sizes and colors of one product, and editions that share a title."""

import pandas as pd
import pytest

import whyrec
from whyrec.models.model import fitted_of


def groups(catalog, firsts):
    members = pd.Series(catalog.items.keys).groupby(firsts).agg(lambda keys: "".join(sorted(keys)))
    return sorted(members)


def test_families_and_editions():
    ratings = pd.DataFrame({"user": 1, "item": list("abcdefg")})
    facts = pd.DataFrame({"item": list("abcd"), "predicate": "handle", "object": ["x", "x", "y", "y"]})
    titles = {"a": "Shirt S", "b": "Shirt M", "d": "Mug", "e": "MUG "}
    catalog = fitted_of(whyrec.Popular(family="handle").fit(ratings, facts, titles=titles)).catalog
    assert groups(catalog, catalog.families) == ["ab", "cd", "e", "f", "g"]
    assert groups(catalog, catalog.editions) == ["ab", "cde", "f", "g"]
    plain = fitted_of(whyrec.Popular().fit(ratings, facts)).catalog
    assert plain.families is None and plain.editions is None


def sized_orders():
    """Sixty people buy a shirt and jeans, in ten sizes. Twenty buy a mug and a hat, and four a shirt and a hat."""
    pairs = (
        [(f"shirt{n % 10}", f"jeans{n % 9}") for n in range(60)]
        + [("mug", "hat")] * 20
        + [("shirt9", "hat")] * 4
    )
    pairs += [("pen", f"ink{n % 8}") for n in range(40)] + [
        (f"cap{n % 7}", f"sock{n % 6}") for n in range(21)
    ]
    rows = [(f"u{n}", item, 1.7e9 + n, f"o{n}") for n, pair in enumerate(pairs) for item in pair]
    orders = pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket"])
    items = orders["item"].unique()
    handles = [item.rstrip("0123456789") if item[0] in "sj" else item for item in items]
    return orders, pd.DataFrame({"item": items, "predicate": "handle", "object": handles})


@pytest.mark.parametrize("kind", [whyrec.Auto, whyrec.EASE, whyrec.UserKNN, whyrec.BMF])
def test_evidence_is_pooled_across_a_family(kind, tmp_path):
    orders, facts = sized_orders()
    kind(family="handle").fit(orders, facts).refit(orders).save(tmp_path / "model")
    model = whyrec.load(tmp_path / "model")
    assert model.recommend("nobody", n=3)["item"].tolist() == ["shirt9", "jeans0", "pen"]
    assert model.recommend("nobody", n=1, deny=["shirt9"])["item"].tolist() == ["shirt0"]
    lists = model.recommend(history=["shirt9"], n=2, explain="short")
    assert lists["item"][0] == "jeans0" and not lists["item"].str.startswith("shirt").any()
    assert model.together(["shirt3"], explain="short")["reason"][0] == "Often bought with shirt3."
    for item in ("jeans4", "shirt1", "shirt2"):
        why = model.explain(item=item, history=["shirt1", "shirt5", "mug"], seen="include")
        assert why.reasons["contribution"].sum() == pytest.approx(why.score, abs=1e-5)


def test_without_a_family_the_sizes_split_their_people():
    orders, facts = sized_orders()
    assert whyrec.EASE().fit(orders, facts[:0]).recommend("nobody", n=1)["item"].tolist() == ["pen"]


def test_a_reason_names_a_family_without_its_size_and_bars_it_whole(tmp_path):
    orders, facts = sized_orders()
    titles = {item: f"Linen {item[:-1]}, Size {item[-1]}" for item in facts["item"]}
    model = whyrec.ItemKNN(family="handle").fit(orders, facts, titles=titles)
    for item in ("jeans0", "jeans4"):
        assert "Linen shirt," in model.explain(item=item, history=["shirt3"]).short
        assert "Size" not in model.explain(item=item, history=["shirt3"]).short
    (tmp_path / "words.toml").write_text('[never]\nitems = ["shirt1"]')
    short = model.explain(item="jeans0", history=["shirt3"], wording=tmp_path / "words.toml").short
    assert short == "Based on the products in your history."
