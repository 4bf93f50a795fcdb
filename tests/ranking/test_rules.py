"""Filters, boosts, pins, caps and pages, against lists that are worked out by hand from the scores."""

from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

import whyrec
from whyrec import InputError, InputWarning

ITEMS = [f"p{n}" for n in range(150)]
CATALOG = pd.DataFrame(
    {
        "item": ITEMS,
        "category": [["Toys", "Knives", "Books", "Truth or Dare", "Tea"][n % 5] for n in range(150)],
        "margin": [n * 37 % 100 for n in range(150)],
        "handle": [f"h{n // 3}" for n in range(150)],
    }
)
CATEGORY, MARGIN = (CATALOG.set_index("item")[name] for name in ("category", "margin"))
TODAY = datetime.now(timezone.utc).date()


def likes():
    random, rows = np.random.default_rng(0), []
    for user in range(200):
        odds = 1 + 6 * (np.arange(150) % 5 == user % 5)
        rows += [
            (f"u{user}", str(item)) for item in random.choice(ITEMS, 15, replace=False, p=odds / odds.sum())
        ]
    return pd.DataFrame(rows, columns=["user", "item"])


@pytest.fixture(scope="module", params=[whyrec.EASE, whyrec.UserKNN])
def model(request):
    return request.param().fit(likes(), CATALOG.drop(columns="handle"))


def ids(model, user="u0", n=10, **options):
    return model.recommend(user, n, **options)["item"].tolist()


@pytest.fixture(scope="module")
def ranking(model):
    return ids(model, n=1000)


@pytest.mark.parametrize(
    "only",
    [[["category: Books", "Tea"]], "Books or category: Tea", [[("category", "Books"), ("category", "Tea")]]],
)
def test_an_inner_list_is_any_of(model, ranking, only):
    assert ids(model, only=only) == [each for each in ranking if CATEGORY[each] in ("Books", "Tea")][:10]


def test_a_name_may_hold_the_word_or(model):
    assert set(CATEGORY[ids(model, only="Truth or Dare")]) == {"Truth or Dare"}


def test_facts_that_no_item_has_together_are_warned_of(model):
    with pytest.warns(InputWarning, match="For any of them, write 'Books or Tea'"):
        assert ids(model, only=["Books", "Tea"]) == []


def test_exclude(model, ranking):
    kept = [each for each in ranking if CATEGORY[each] != "Toys" and MARGIN[each] <= 50]
    assert ids(model, exclude=["category: Toys", "margin > 50"]) == kept[:10]


@pytest.mark.parametrize(
    "rules", [{}, {"diversity": 0.5}, {"at_most": {"category": 5}}, {"pin": {"p7": 9}, "boost": {"Tea": 0.3}}]
)
def test_pages_join_up(model, rules):
    pages = [
        model.recommend(["u0", "u1"], 7, offset=offset, explain="short", **rules) for offset in (0, 7, 14)
    ]
    joined = pd.concat(pages).sort_values(["user", "rank"], ignore_index=True)
    whole = model.recommend(["u0", "u1"], 21, **rules)
    pd.testing.assert_frame_equal(joined[whole.columns], whole)


def test_each_person_has_their_own_candidates(model, ranking):
    seen = likes().query("user == 'u0'")["item"].iloc[0]
    allow = {"u0": [*ranking[30:20:-1], seen], "u1": ["p3"], "stranger": ["p5", "p6"], "u2": []}
    found = model.recommend(allow=allow, n=20, explain="short")
    assert found.query("user == 'u0'")["item"].tolist() == ranking[21:31]
    assert set(found.query("user == 'stranger'")["item"]) == {"p5", "p6"} and "u2" not in set(found["user"])
    pairs = pd.DataFrame([(user, item) for user in allow for item in allow[user]], columns=["user", "item"])
    pd.testing.assert_frame_equal(model.recommend(allow=pairs, n=20, explain="short"), found)
    assert seen in ids(model, n=20, allow=allow, seen="include")
    with pytest.raises(InputError, match="no candidates for the user 'u9'"):
        model.recommend(["u0", "u9"], allow=allow)
    assert set(ids(model, allow={"p5": "a title", "p6": 3}, seen="include")) == {"p5", "p6"}


def test_a_boost_with_a_strength_is_a_named_part_and_no_reason(model):
    plain = model.recommend("u0", 1000).set_index("item")["score"]
    found = model.recommend("u0", boost={"margin > 50": 0.3}, explain="short").set_index("item")
    lifted = 0.3 * 1.01 * (plain.iloc[0] - plain.iloc[99]) * (MARGIN[plain.index] > 50)
    assert list(found["score"]) == pytest.approx(list((plain + lifted).nlargest(10)))
    assert list(found["promoted"]) == list(MARGIN[found.index] > 50) and found["promoted"].any()
    assert not found["reason"].str.contains("asked|margin >").any()
    item = found.index[found["promoted"]][0]
    why = model.explain("u0", item, boost={"margin > 50": 0.3})
    [part] = why.reasons.query("kind == 'rule'").itertuples()
    assert (part.predicate, part.contribution) == ("margin > 50", pytest.approx(lifted[item]))
    assert why.reasons["contribution"].sum() == pytest.approx(why.score, rel=1e-4)
    buried = model.recommend("u0", boost={"Toys": -2})
    assert "Toys" not in set(CATEGORY[buried["item"]]) and "promoted" not in buried


def test_pins_hold_their_ranks_while_their_dates_do(model, ranking):
    seen, day = likes().query("user == 'u0'")["item"].iloc[0], timedelta(days=2)
    pins = [
        {"item": ranking[50], "rank": 1, "until": TODAY + day},
        {"item": ranking[0], "rank": 4, "from": str(TODAY - day)},
        {"item": ranking[60], "rank": 2, "until": date(2020, 1, 1)},
        {"item": ranking[61], "rank": 2, "from": f"{TODAY + day}T10:00Z"},
        {"item": ranking[62], "rank": 3},
        {"item": seen, "rank": 5},
    ]
    found = model.recommend("u0", 6, pin=pins, deny=[ranking[62]], explain="short")
    assert found["item"].tolist() == [ranking[place] for place in (50, 1, 2, 0, 3, 4)]
    assert found["promoted"].tolist() == [True, False, False, True, False, False]
    why = model.explain("u0", ranking[50], pin=pins)
    assert (why.rank, why.score) == (1, pytest.approx(found["score"][0])) and "pinned" in str(why)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"pin": [{"item": "p1", "untill": "2027-01-01"}]}, "Did you mean 'until'"),
        ({"pin": [{"item": "p1", "until": "31/01/2027"}]}, "Give one such as"),
        ({"pin": [{"item": "p1", "from": "2027-02-01", "until": "2027-01-01"}]}, "ends before"),
        ({"pin": {"p1": 0}}, "rank is 0"),
        ({"boost": {"Tea": 500}}, "from -10 to 10"),
        ({"apart": [["Tea"]]}, "two or more"),
        ({"only": [[]]}, "can't be empty"),
        ({"offset": -1}, "offset is -1"),
        ({"deny": {"u0": ["p1"]}}, "same for everyone"),
    ],
)
def test_bad_rules(model, rules, message):
    with pytest.raises(InputError, match=message):
        model.recommend("u0", **rules)


def test_facts_are_kept_apart_in_a_list_and_from_its_product(model, ranking):
    first = next(CATEGORY[each] for each in ranking if CATEGORY[each] in ("Toys", "Knives"))
    other = ({"Toys", "Knives"} - {first}).pop()
    assert (
        ids(model, n=60, apart=[["Toys", "Knives"]])
        == [each for each in ranking if CATEGORY[each] != other][:60]
    )
    for call in (model.similar, model.together):
        assert "Knives" in set(CATEGORY[call("p0", 100, pin=["p1"])["item"]])
        assert "Knives" not in set(CATEGORY[call("p0", 100, pin=["p1"], apart=["Toys", "Knives"])["item"]])


def test_similar_and_together_take_boosts(model):
    for call in (model.similar, model.together):
        related = call("p0", 100)["item"]
        found = call("p0", 100, boost={"margin > 50": 3}, explain="short")
        assert set(found["item"]) == set(related) and len(found)
        assert found["promoted"].tolist() == sorted(MARGIN[related] > 50, reverse=True)
        assert not found["reason"].str.contains("asked").any()


def test_a_batch_is_each_person_alone(model):
    rules = {"at_most": {"category": 2}, "pin": {"p7": 3}, "apart": [["Toys", "Tea"]], "explain": "short"}
    users = [f"u{n}" for n in range(12)]
    alone = pd.concat([model.recommend(user, 7, **rules) for user in users], ignore_index=True)
    pd.testing.assert_frame_equal(model.recommend(users, 7, **rules), alone)
    assert len(alone) == 7 * len(users)


@pytest.mark.parametrize(
    "rules",
    [{}, {"exclude": "Tea", "at_most": {"category": 9}}, {"apart": ["Toys", "Books"], "boost": {"Tea": 0.2}}],
)
def test_an_explanation_has_the_rank_or_the_cause(model, rules):
    places = {item: rank for rank, item in enumerate(ids(model, n=1000, **rules), 1)}
    causes = set()
    for item in ITEMS[::4]:
        why = model.explain("u0", item, **rules)
        assert why.rank == places.get(item) and (why.left_out is None) == (item in places)
        causes |= {why.left_out.split(":")[0]} if why.left_out else set()
    assert causes == {"seen", *rules} - {"boost"}


def test_the_rank_follows_diversity(model):
    listed = ids(model, diversity=0.7)
    assert [model.explain("u0", item, diversity=0.7).rank for item in listed[::3]] == [1, 4, 7, 10]


def test_a_list_has_one_of_a_family_and_none_of_one_that_the_person_has():
    model, handle = whyrec.EASE(family="handle").fit(likes(), CATALOG), CATALOG.set_index("item")["handle"]
    had = set(handle[likes().query("user == 'u0'")["item"]])
    listed = handle[ids(model, n=1000)]
    assert listed.is_unique and set(listed) == set(handle) - had
    best = ids(model)[0]
    stand_in = next(each for each in ids(model, n=1000, deny=[best]) if handle[each] == handle[best])
    assert model.explain("u0", stand_in).left_out.startswith("family")
    assert handle["p0"] not in set(handle[model.similar("p0", 100)["item"]])


def test_lines_may_be_capped_where_none_was_found(model, ranking):
    assert ids(model, at_most={"line": 2}) == ranking[:10]


@pytest.mark.parametrize("at_most", [None, {"category": 22}])
def test_diverse_pages_hold_no_item_twice_and_agree_with_the_ranks(model, at_most):
    rules = {"diversity": 0.6, "at_most": at_most}
    listed = [item for offset in range(0, 150, 10) for item in ids(model, offset=offset, **rules)]
    assert len(set(listed)) == len(listed) > 100
    for item in ITEMS[::9]:
        assert model.explain("u0", item, **rules).rank == (listed.index(item) + 1 if item in listed else None)
