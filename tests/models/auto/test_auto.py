import re
from contextlib import nullcontext
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from tests.models.world import score_of, shop, training, world

import whyrec
from whyrec.evaluation import holdout, measure
from whyrec.models.auto.low_rank import Embedding, LowPass
from whyrec.models.auto.selection import thinned
from whyrec.models.auto.validation import cut_folds
from whyrec.models.auto.weights import Shortlists
from whyrec.models.model import fitted_of, varied

RATINGS, FACTS, TITLES = world(users=300, items=60)
TRAIN, TEST = holdout(RATINGS)


@pytest.fixture(scope="module")
def model():
    return whyrec.Auto().fit(TRAIN, FACTS, titles=TITLES)


def ndcg(model):
    return measure(model.recommend(), TEST)["ndcg"]


def test_it_finds_the_tastes_and_tells_what_it_chose(model):
    assert ndcg(model) > 2 * ndcg(whyrec.Popular().fit(TRAIN))
    for words in (f"Fitted on {date.today()}", "+/-", "this model", "bestsellers", "EASE("):
        assert words in model.summary()
    assert "nothing beats" not in model.summary() and (fitted_of(model).learned["weights"] >= 0).all()


def test_facts_are_kept_and_their_gain_is_claimed_where_ratings_are_thin():
    random = np.random.default_rng(0)
    items = 20 * random.integers(20, size=(400, 1)) + random.integers(20, size=(400, 3))
    likes = pd.DataFrame({"user": np.arange(1200) // 3, "item": items.ravel()}).drop_duplicates()
    model = whyrec.Auto().fit(
        likes, pd.DataFrame({"item": range(400), "predicate": "by", "object": np.arange(400) // 20})
    )
    assert re.search(r"The facts add \d+\.\d% \+/- ", model.summary())


def test_a_refit_says_that_its_figures_are_old(model, tmp_path):
    model.refit(RATINGS).save(tmp_path / "refitted.whyrec")
    assert "figures below are old" in whyrec.load(tmp_path / "refitted.whyrec").summary()
    assert "are old" not in model.summary()


@pytest.mark.parametrize("seed", range(4))
def test_on_random_pairs_no_gain_is_claimed_and_no_fact_is_in_a_score(seed):
    random = np.random.default_rng(seed)
    pairs = pd.DataFrame({"user": random.integers(0, 300, 2400), "item": random.zipf(1.2, 2400) % 60})
    facts = pd.DataFrame(
        {"item": np.arange(180) % 60, "predicate": "tag", "object": random.integers(0, 20, 180)}
    )
    model = whyrec.Auto().fit(pairs.drop_duplicates(), facts)
    assert "nothing beats bestsellers" in model.summary() and "The facts add nothing" in model.summary()
    reasons = model.explain(0, model.recommend(0)["item"][0]).reasons
    assert "fact" not in set(reasons["kind"])


def test_an_item_with_one_fan_and_one_rare_fact_tops_few_lists():
    favorite = TRAIN["item"].value_counts().index[0]
    ratings = pd.concat([TRAIN, TRAIN[:1].assign(item="obscure")])
    facts = pd.concat(
        [FACTS, pd.DataFrame({"item": ["obscure", favorite], "predicate": "tag", "object": "rare"})]
    )

    def topped(model):
        return (model.fit(ratings, facts).recommend(n=1)["item"] == "obscure").sum()

    assert topped(whyrec.AttributeKNN()) > 20
    assert topped(whyrec.AttributeKNN(shrinkage=1)) <= 5 and topped(whyrec.Auto()) <= 1


def test_counts_of_plays_are_tried_as_weights():
    """People play their own genre a lot, and try as much of the others once."""
    random, rows = np.random.default_rng(0), []
    for user in range(400):
        own = random.choice(np.arange(user % 8, 160, 8), 5, replace=False)
        rows += [(user, item, 500 + item) for item in own] + [
            (user, item, 1) for item in random.choice(160, 5)
        ]
    plays = pd.DataFrame(rows, columns=["user", "item", "rating"]).drop_duplicates(["user", "item"])
    assert "count_power=" in whyrec.Auto().fit(plays).summary()
    why = whyrec.ItemKNN(count_power=0.5).fit(plays).explain(item=16, history={0: 900, 8: 1}).reasons
    parts = why.groupby("because_of")["contribution"].sum()
    assert parts[0] > 5 * parts[8]


def test_the_bar_moves_all_the_way_and_never_back(monkeypatch):
    shown = []
    monkeypatch.setattr("whyrec.models.auto.model.progress", lambda *_: nullcontext(shown.append))
    whyrec.Auto().fit(TRAIN, FACTS)
    assert shown == sorted(shown) and shown[-1] == pytest.approx(1) and np.diff(shown, prepend=0).max() < 0.2


def test_one_seed_gives_one_model(model):
    again = whyrec.Auto(threads=3).fit(TRAIN.sample(frac=1, random_state=0), FACTS, titles=TITLES)
    assert_frame_equal(again.recommend(), model.recommend(), check_exact=True)


def test_a_tuned_blend_is_explained_exactly(model):
    for row in model.recommend(["u0", "u1"], n=3).itertuples():
        assert model.explain(row.user, row.item).reasons["contribution"].sum() == pytest.approx(
            row.score, rel=1e-5
        )


def test_boosting_a_liked_item_raises_its_share(model):
    def share(**steering):
        why = model.explain(item="i6", history=["i0", "i3", "i9"], **steering)
        assert why.score == score_of(model, "i6", history=["i0", "i3", "i9"], **steering)
        return why.reasons.groupby("because_of")["contribution"].sum()["i0"] / why.score

    assert share(boost=["i0"]) > share()


def test_without_facts_ratings_or_times():
    model = whyrec.Auto().fit(TRAIN[["user", "item"]])
    assert "Transitions" not in model.summary() and "facts" not in model.summary()
    assert ndcg(model) > ndcg(whyrec.Popular().fit(TRAIN))


def test_the_callers_validation_is_tuned_on_and_never_fitted_on():
    model = whyrec.Auto().fit(TRAIN, FACTS, validation=TEST)
    assert "in 1 fold" in model.summary() and f"{len(TRAIN):,} ratings" in model.summary()
    assert ndcg(model) > 0  # its items can still be listed
    with pytest.raises(whyrec.InputError, match="No row of validation"):
        whyrec.Auto().fit(TRAIN, validation=TRAIN)


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"memory_limit": 0.001}, "Left out EASE: it needs"), ({"time_limit": 0.001}, "time limit cut")],
)
def test_limits_leave_parts_out_and_say_so(limit, words):
    model = whyrec.Auto(**limit).fit(*world(users=300, items=400)[:2])
    assert words in model.summary() and len(model.recommend("u0")) == 10


@pytest.mark.parametrize("timed", [True, False])
def test_folds_leak_nothing(timed):
    data = training(RATINGS if timed else RATINGS.drop(columns="timestamp"))
    folds = cut_folds(data, seed=0, most=3)
    assert len(folds) == 3
    for fold in folds:
        assert fold.first.relevant.multiply(fold.first.histories.matrix()).nnz == 0
        assert (
            fold.data.catalog.counts.sum()
            == len(fold.data.histories.items)
            <= len(RATINGS) - fold.first.relevant.nnz
        )


def test_folds_by_time_hold_out_the_latest_rows():
    ratings = pd.DataFrame(
        [(user, item, item) for user in range(9) for item in range(20)], columns=["user", "item", "timestamp"]
    )
    [fold] = cut_folds(training(ratings), seed=0, most=1)
    assert set(fold.first.histories.items) == set(range(16)) and set(fold.first.relevant.indices) == set(
        range(16, 20)
    )


def test_the_blends_gradient_and_optimum():
    random = np.random.default_rng(0)
    scores, long = random.normal(size=(300, 30, 3)).astype(np.float32), random.random(300)
    truth = scores[..., 0] + scores[..., 1]
    lists = Shortlists(
        scores,
        truth >= np.sort(truth)[:, [-2]],
        np.ones((300, 30), bool),
        np.full(300, 1.63),
        np.c_[1 - long, long],
        np.arange(300),
        np.arange(300),
    )
    weights, way = random.random((3, 2)), random.normal(size=(3, 2))
    slope = (lists.smooth_ndcg(weights + 1e-3 * way)[0] - lists.smooth_ndcg(weights - 1e-3 * way)[0]) / 2e-3
    assert (lists.smooth_ndcg(weights)[1] * way).sum() == pytest.approx(slope, rel=0.01)
    np.testing.assert_allclose(
        lists.best_weights(np.array([1, 0.1, 0.5])), [[0.5] * 2, [0.5] * 2, [0] * 2], atol=0.06
    )


def test_a_blend_that_wins_only_on_its_shortlists_is_not_kept(monkeypatch):
    """Here the weights are told that the worst part is the best, as a shortlist that lacks its favorites would."""
    monkeypatch.setattr(Shortlists, "best_weights", lambda _, priors: np.eye(len(priors))[[-1, -1]].T + 1e-3)
    monkeypatch.setattr(Shortlists, "ndcg", lambda self, weights: np.full(len(self.users), weights[-1, 0]))
    model = whyrec.Auto().fit(TRAIN)
    assert len(fitted_of(model).learned["parts"]) == 1
    assert ndcg(model) > 2 * ndcg(whyrec.Popular().fit(TRAIN))


def test_a_part_is_dropped_only_if_it_is_spare_and_the_others_make_up_for_it():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 500, 30)).astype(np.float32)
    relevant = first + second > 2
    scores, shares = np.stack([first, first, second], axis=2), np.full((500, 2), 0.5)
    shortlists = Shortlists(
        scores, relevant, np.ones((500, 30), bool), np.ones(500), shares, *[np.arange(500)] * 2
    )
    halves, groups = np.array([[[0.49] * 2, [0.01] * 2, [0.5] * 2]] * 2), list(np.eye(3, dtype=bool))

    def gains(halves):
        return shortlists.ndcg(halves[0])

    assert thinned(halves, groups, gains, 0.001).any(axis=(0, 2)).tolist() == [True, False, True]
    assert thinned(halves, groups[2:], gains, 0.001).all()


def test_a_fact_of_the_blend_is_the_weighted_sum_of_that_fact_in_its_parts():
    model = whyrec.Auto().fit(*world(users=15)[:2])  # It is too small to drop any part.

    def by_fact(each):
        reasons = each.explain(item="i6", history=["i0", "i3", "i12"]).reasons
        return reasons[reasons["kind"] == "fact"].groupby("object")["contribution"].sum()

    # A blend of one term has that term's multiplier.
    learned = fitted_of(model).learned
    parts = []
    for at, scope in enumerate(learned["scopes"]):
        one = {name: learned[name][[at]] for name in ("term_parts", "weights", "scales")} | {
            "scopes": [scope]
        }
        parts.append(by_fact(varied(model, learned=learned | one)))
    expected = pd.concat(parts).groupby(level=0).sum()
    assert len(expected) > 1
    assert by_fact(model).to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize("part", [LowPass(factors=8, trend=1), Embedding(members=1, trend=1)])
@pytest.mark.parametrize("make", [world, shop])
def test_a_catalog_that_is_wider_than_a_low_rank_part(make, part, monkeypatch, tmp_path):
    monkeypatch.setattr("whyrec.models.fitting.ridge.WHOLE", 10)
    monkeypatch.setattr("whyrec.models.auto.low_rank.MOST_ITEMS", 20)
    monkeypatch.setattr("whyrec.features.embedding.MOST_ITEMS", 20)
    table = make(users=200)[0].drop(columns=["timestamp"] * (make is world))
    assert re.search(rf"0\.\d+ .*% +{type(part).__name__}\(", whyrec.Auto().fit(table).summary())
    part.fit(table).save(tmp_path / "part.whyrec")
    lists = whyrec.load(tmp_path / "part.whyrec").recommend("u0", n=30, seen="include", explain="short")
    assert len(lists) == 30 and (lists["score"] != 0).sum() in (19, 20)


@pytest.mark.parametrize(
    ("name", "floor"),
    [("yahoo-leaderboard", 0.29), pytest.param("lastfm-tags", 0.25, marks=pytest.mark.slow)],
)
def test_it_keeps_its_accuracy_on_real_data(data, name, floor):
    """The floors lie above every tuned baseline. They guard against a fault, and are nothing to tune for."""
    folder = data / "benchmarks" / name
    train, test = (whyrec.read_ratings(folder / f"{part}.tsv.gz") for part in ("train", "test"))
    model = whyrec.Auto().fit(train, whyrec.read_facts(folder / "features.tsv.gz"))
    assert measure(model.recommend(test["user"].unique()), test[["user", "item"]])["ndcg"] > floor
