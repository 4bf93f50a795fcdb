"""A short reason tells of what the score really rests on, and never of what the person rated low."""

import pandas as pd
import pytest
from tests.models.world import world

import whyrec

RATINGS, FACTS, TITLES = world(users=140)


@pytest.mark.parametrize(("scale", "low"), [(1, 0.5), (1, 2), (2, 5), (20, 30)])
def test_a_low_rating_is_owned_up_to_and_is_no_reason(scale, low):
    model = whyrec.ItemKNN().fit(RATINGS.assign(rating=RATINGS["rating"] * scale), titles=TITLES)
    why = model.explain(item="i0", history={"i3": 5 * scale, "i6": low, "i9": low})
    items = dict(zip(why.themes["kind"] == "rated_low", why.themes["items"], strict=True))
    assert (items[False], sorted(items[True])) == (["i3"], ["i6", "i9"])
    assert why.themes["share"].sum() == pytest.approx(1)
    for way in ("short", True):
        reasons = model.recommend(history={"i6": low, "i9": low}, n=3, explain=way)["reason"]
        assert not reasons.str.contains(r"\d(?!\d*%)|Because").any()


def test_a_slight_part_is_not_given_as_the_reason():
    model = whyrec.ItemKNN().fit(RATINGS, titles=TITLES)
    why = model.explain(item="i0", history={"i3": 3})
    assert why.themes["items"][0] == ["i3"] and why.themes["share"][0] > 0.8
    assert why.short.startswith("Because you rated ")
    assert "rated" not in model.explain(item="i0", history={"i3": 3, "i6": 5}).short


@pytest.mark.parametrize("way", ["short", True])
@pytest.mark.parametrize("general", [{}, {"boost": {"i29": 0}}])
def test_a_candidate_that_the_history_speaks_against_is_not_praised(way, general):
    model = whyrec.EASE(ridge=1).fit(RATINGS, titles=TITLES)
    candidates = pd.DataFrame(
        [(f"u{user}", item) for user in range(9) for item in TITLES], columns=["user", "item"]
    )
    lists = model.recommend(candidates["user"].unique(), n=30, allow=candidates, explain=way, **general)
    unlike = lists["reason"] == "Something different from your usual choices."
    assert (lists["score"] < 0).sum() > 20 and unlike[lists["score"] < 0].all()
    assert not unlike[lists["rank"] == 1].any()


def test_a_few_fans_are_told_as_a_standing_among_like_items():
    rows = [(f"u{user}", item) for item in range(20) for user in range(12 if item in (0, 10) else 5)]
    catalog = pd.DataFrame({"item": range(20), "city": ["Lyon"] * 10 + ["Porto"] * 10})
    model = whyrec.Popular().fit(pd.DataFrame(rows, columns=["user", "item"]), catalog)
    assert model.recommend("nobody", n=3, explain="short")["reason"].tolist() == [
        "One of our most popular places in Lyon.",
        "One of our most popular places in Porto.",
        "5 people visited this.",
    ]
