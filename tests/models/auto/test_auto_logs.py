"""Auto on logs of events: goals, visits, drift, order, and accounts that try to move it."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import optimize, special
from tests.models.world import DAY, START, shop, training, world

import whyrec
from whyrec.data import as_events
from whyrec.evaluation import measure
from whyrec.models.auto.repeat_weights import Choices
from whyrec.models.auto.validation import cut_folds
from whyrec.models.model import fitted_of


def funnel(users=500, seed=0):
    """Each day of shopping, a person browses one aisle. They cart a thing or two, and buy what they carted."""
    random, rows = np.random.default_rng(seed), []
    for user in range(users):
        for day in random.choice(100, 3, replace=False):
            aisle = 10 * random.integers(8) + random.permutation(10)
            steps = [(item, "view") for item in aisle[:5]] + [(aisle[1], "cart"), (aisle[5], "view")]
            steps += [(aisle[1], "purchase")] * (random.random() < 0.8)
            start = START + day * DAY + user
            rows += [(user, item, start + 60 * at, kind) for at, (item, kind) in enumerate(steps)]
    return pd.DataFrame(rows, columns=["user", "item", "timestamp", "event"])


FUNNEL = funnel()
NOW = FUNNEL["timestamp"].max()


def visit(*steps, days_ago=0):
    rows = [(item, NOW - days_ago * DAY + 60 * at, kind) for at, (item, kind) in enumerate(steps)]
    return pd.DataFrame(rows, columns=["item", "timestamp", "event"])


@pytest.fixture(scope="module")
def model():
    return whyrec.Auto().fit(FUNNEL)


def test_purchases_are_the_goal_and_a_cart_leads_to_them(model, tmp_path):
    assert "The goal is 'purchase'" in model.summary()
    model.save(tmp_path / "m")
    history = visit((1, "view"), (1, "view"), (2, "view"), (2, "cart"), (3, "view"), (4, "purchase"))
    lists = whyrec.load(tmp_path / "m").recommend(history=history, seen="not-owned")
    assert_frame_equal(lists, model.recommend(history=history, seen="not-owned"))
    assert lists["item"][0] == 2 and 4 not in set(lists["item"])
    reasons = model.explain(item=2, history=history).reasons
    assert reasons["contribution"].sum() == pytest.approx(lists["score"][0], rel=1e-5)
    assert reasons["contribution"][reasons["predicate"].str.startswith("cart", na=False)].sum() > 0


def test_what_a_kind_is_worth_is_learned_and_not_taken_from_its_usual_weight():
    swapped = FUNNEL.assign(event=FUNNEL["event"].replace({"view": "cart", "cart": "view"}))
    history = visit((1, "cart"), (2, "cart"), (2, "view"), (3, "cart"), (3, "cart"))
    assert whyrec.Auto().fit(swapped).recommend(history=history, seen="not-owned")["item"][0] == 2


def test_another_goal_or_none():
    few = FUNNEL[FUNNEL["user"] < 200]
    assert "The goal is 'cart'" in whyrec.Auto(goal="Add to Cart").fit(few).summary()
    rare = few[(few["event"] != "purchase") | (few["user"] < 5)]
    assert "Too few people reach the goal 'purchase'" in whyrec.Auto().fit(rare).summary()
    assert "goal '" not in whyrec.Auto(goal="any").fit(rare).summary()
    with pytest.raises(whyrec.InputError, match="Did you mean 'purchase'"):
        whyrec.Auto(goal="purchse").fit(few)
    with pytest.raises(whyrec.InputError, match="these are ratings"):
        whyrec.Auto(goal="purchase").fit(world()[0])


def test_a_fold_for_a_goal_shows_what_came_first_and_trains_on_none_of_it():
    data = training(FUNNEL)
    for fold in cut_folds(data, 0, 3, data.catalog.kinds.code("purchase")):
        shown, wanted = fold.every.histories, fold.every.relevant.toarray() > 0
        bought = (
            shown.where_events(shown.events.kinds == data.catalog.kinds.code("purchase")).matrix().toarray()
            > 0
        )
        assert (
            (wanted & (shown.matrix().toarray() > 0)).sum() > 0.4 * wanted.sum() > 4 * (wanted & bought).sum()
        )
        assert shown.times.max() > fold.data.histories.times.max()


def test_the_current_visit_outweighs_the_distant_past():
    model = whyrec.Auto().fit(FUNNEL[FUNNEL["event"] == "view"])
    past = visit(*[(item, "view") for item in (10, 11, 12, 13, 14, 10, 11)], days_ago=2)
    lists = model.recommend(history=pd.concat([past, visit((21, "view"))]), n=5)
    assert set(lists["item"] // 10) == {2}


def test_anonymous_visits_go_by_their_last_click():
    random = np.random.default_rng(0)
    walks = (random.integers(40, size=(1500, 1)) + random.choice([1, 1, 1, 7], (1500, 4)).cumsum(axis=1)) % 40
    clicks = pd.DataFrame(
        {"user": np.arange(6000) // 4, "item": walks.ravel(), "timestamp": np.arange(6000) % 4}
    )
    model = whyrec.Auto().fit(clicks.assign(event="view"))
    assert model.recommend(history=[3, 4, 5, 20], seen="include")["item"][0] == 21


def test_the_weights_for_repeats_are_the_one_optimum_of_their_logit():
    """So neither the order of sums nor a BLAS kernel can move them. SciPy's slow search must find the same."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 8, 3)).astype(np.float32)
    chosen = (rows @ [1.0, -2.0, -1.0] + random.gumbel(size=(300, 8))).argmax(axis=1)
    choices = Choices(
        rows.reshape(-1, 3), np.eye(8, dtype=bool)[chosen].ravel(), np.full(300, 8), np.arange(300)
    )

    def loss(weights):
        return weights @ weights - special.log_softmax(rows @ weights, axis=1)[np.arange(300), chosen].sum()

    expected = optimize.minimize(loss, np.zeros(3), bounds=[(0, None), (None, None), (0, None)]).x
    np.testing.assert_allclose(choices.logit(np.zeros(3), np.array([0, -np.inf, 0])), expected, atol=5e-3)
    assert expected[0] > 0.5 and expected[2] == 0


def test_popularity_drifts_in_a_log_without_dates():
    """Nothing is personal but each person's two staples, and the last baskets hold other things than the first."""
    random, rows = np.random.default_rng(0), []
    for user in range(300):
        staples = 100 + random.choice(200, 2, replace=False)
        for week in range(8):
            others = random.integers(0, 60, 3) if week < 5 else random.integers(60, 100, 1)
            rows += [(user, item, f"{user}-{week}", week) for item in {*staples, *others}]
    log = pd.DataFrame(rows, columns=["user", "item", "basket", "week"])
    model = whyrec.Auto().fit(log[log["week"] < 7].drop(columns="week"))
    assert model.recommend()["item"].between(60, 99).mean() > 0.9
    assert (model.recommend(n=2, seen="include")["item"] >= 100).all()
    assert measure(model.recommend(seen="include"), log[log["week"] == 7][["user", "item"]])["recall"] > 0.7


def test_a_log_without_times_or_baskets_has_no_order():
    rows = FUNNEL[FUNNEL["user"] < 200].drop(columns="timestamp")
    one, other = (whyrec.Auto().fit(each) for each in (rows, rows.sample(frac=1, random_state=0)))
    assert_frame_equal(one.recommend(seen="include"), other.recommend(seen="include"), atol=1e-4)
    assert "events in no order" in one.summary() and "recency" not in one.summary()
    assert_frame_equal(*(one.recommend(history=each) for each in ([1, 12, 23], [23, 12, 1])))


def flood(events, baskets):
    """One account that orders the same thing all through the last night."""
    times = events["timestamp"].max() - 10.0 * np.arange(baskets)
    rows = {
        "user": "zz",
        "item": "i1",
        "timestamp": times,
        "basket": [f"z{n}" for n in range(baskets)],
        "quantity": 1,
    }
    return as_events(pd.concat([events, pd.DataFrame(rows)]))


def test_one_account_moves_neither_the_folds_nor_an_items_habits():
    events = shop()[0]
    few, many = (flood(events, baskets) for baskets in (3, 3000))
    folds = [cut_folds(training(each), 0, 3) for each in (few, many)]
    assert [len(fold.first) for fold in folds[0]] == [len(fold.first) for fold in folds[1]]
    assert len(folds[0]) == 3
    one, other = (fitted_of(whyrec.Auto().fit(each)).learned for each in (few, many))
    for name in ("intervals", "loyalty"):
        np.testing.assert_allclose(one[name], other[name])


def test_items_that_are_counted_from_one_are_no_fees():
    clicks = pd.DataFrame({"item": [*range(1, 2001), *[7] * 50]})
    assert whyrec.data.likely_fees(clicks) == []
    assert whyrec.data.likely_fees(clicks.astype(str).replace("7", "DOT")) == ["DOT"]


def test_where_everyone_looks_before_buying_new_items_are_tuned_on_every_kind():
    first_days = FUNNEL[FUNNEL.groupby("user")["timestamp"].transform("min") + DAY / 2 > FUNNEL["timestamp"]]
    model = whyrec.Auto().fit(first_days.drop(columns="timestamp"))
    assert "for those every kind counts" in model.summary() and "can't tune" not in model.summary()
    history = visit((1, "view"), (2, "view"), (2, "cart"), (3, "view")).drop(columns="timestamp")
    assert model.recommend(history=history, seen="not-owned")["item"][0] == 2


@pytest.mark.parametrize("dropped", [[], ["timestamp"]])
def test_a_log_is_not_validated_on_its_own_events(dropped):
    early = FUNNEL["timestamp"] < START + 60 * DAY
    train, later = (FUNNEL[each].drop(columns=dropped) for each in (early, ~early))
    with pytest.raises(whyrec.InputError, match="Every event of validation"):
        whyrec.Auto().fit(train, validation=train)
    summary = whyrec.Auto().fit(train, validation=later).summary()
    assert "in 1 fold" in summary and "The goal is 'purchase':" in summary
