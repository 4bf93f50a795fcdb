import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from tests.models.world import score_of, shop, training, world

import whyrec
from whyrec.evaluation import holdout, measure
from whyrec.models.auto.blend import Shortlists
from whyrec.models.auto.low_rank import Embedding, LowPass
from whyrec.models.auto.search import _thinned
from whyrec.models.auto.validation import cut_folds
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
    for words in ("Validation nDCG@10", "EASE(", "Transitions(", "the blend", "the graph adds +"):
        assert words in model.summary()
    assert (fitted_of(model).learned["weights"] >= 0).all()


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
    assert "Transitions" not in model.summary() and "graph" not in model.summary()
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
        assert fold.relevant.multiply(fold.histories.matrix()).nnz == 0
        assert (
            fold.data.catalog.counts.sum()
            == len(fold.data.histories.items)
            <= len(RATINGS) - fold.relevant.nnz
        )


def test_folds_by_time_hold_out_the_latest_rows():
    ratings = pd.DataFrame(
        [(user, item, item) for user in range(9) for item in range(20)], columns=["user", "item", "timestamp"]
    )
    [fold] = cut_folds(training(ratings), seed=0, most=1)
    assert set(fold.histories.items) == set(range(16)) and set(fold.relevant.indices) == set(range(16, 20))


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
    )
    weights, way = random.random((3, 2)), random.normal(size=(3, 2))
    slope = (lists.smooth_ndcg(weights + 1e-3 * way)[0] - lists.smooth_ndcg(weights - 1e-3 * way)[0]) / 2e-3
    assert (lists.smooth_ndcg(weights)[1] * way).sum() == pytest.approx(slope, rel=0.01)
    np.testing.assert_allclose(
        lists.best_weights(np.array([1, 0.1, 0.5])), [[0.5] * 2, [0.5] * 2, [0] * 2], atol=0.06
    )


def test_a_part_is_dropped_only_if_it_is_spare_and_the_others_make_up_for_it():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 500, 30)).astype(np.float32)
    relevant = first + second > 2
    scores, shares = np.stack([first, first, second], axis=2), np.full((500, 2), 0.5)
    shortlists = Shortlists(scores, relevant, np.ones((500, 30), bool), np.ones(500), shares, np.arange(500))
    weights = np.array([[0.49] * 2, [0.01] * 2, [0.5] * 2])
    assert _thinned(shortlists, weights, [0, 1, 2]).any(axis=1).tolist() == [True, False, True]
    assert _thinned(shortlists, weights, [2]).all()


def test_a_fact_of_the_blend_is_the_weighted_sum_of_that_fact_in_its_parts(model):
    def by_fact(each):
        reasons = each.explain(item="i6", history=["i0", "i3", "i12"]).reasons
        return reasons[reasons["kind"] == "fact"].groupby("object")["contribution"].sum()

    # A blend of one share has that share's multiplier.
    fitted, parts = fitted_of(model), []
    for at, part in enumerate(fitted.learned["parts"]):
        one = {"parts": [part], **{name: fitted.learned[name][[at]] for name in ("weights", "scales")}}
        parts.append(by_fact(varied(model, learned=fitted.learned | one)))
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
    assert type(part).__name__ in whyrec.Auto().fit(table).summary()
    part.fit(table).save(tmp_path / "part.whyrec")
    lists = whyrec.load(tmp_path / "part.whyrec").recommend("u0", n=30, seen="include", explain="short")
    assert len(lists) == 30 and (lists["score"] != 0).sum() in (19, 20)
