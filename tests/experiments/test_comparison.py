import pandas as pd
import pytest
from tests.experiments import worlds

import whyrec
from whyrec import InputError, InputWarning
from whyrec.evaluation import holdout, kfold, measure, measure_users, rating_errors
from whyrec.experiments import compare
from whyrec.experiments.controls import shuffled

RATINGS, FACTS = worlds.ratings(), worlds.facts()
TRAIN, TEST = holdout(RATINGS)


def test_the_table_is_what_a_loop_would_give():
    own = whyrec.UserKNN(neighbors=5)
    table = compare(RATINGS, models=["popular", own]).table
    assert table["model"].tolist() == ["UserKNN(neighbors=5)", "popular"]
    assert table["against"][1] == "UserKNN(neighbors=5)"
    with pytest.raises(InputError, match="not fitted"):
        own.recommend()
    own.fit(TRAIN)
    expected = measure(own.recommend(), TEST, train=TRAIN) | rating_errors(own.predict(TEST), TEST)
    assert table.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    assert table["low"][0] < table["ndcg"][0] < table["high"][0]


def test_a_users_folds_count_as_one_case():
    users = compare(RATINGS, models="ease", split="kfold", folds=3).users.set_index("user")["ndcg"]
    folds = [measure_users(whyrec.EASE().fit(train).recommend(), test) for train, test in kfold(RATINGS, 3)]
    assert users.to_dict() == pytest.approx(pd.concat(folds)["ndcg"].groupby("user").mean().to_dict())


def test_the_controls_tell_true_facts_from_noise():
    many = worlds.ratings(300, 3)
    assert "they help" in repr(compare(many, FACTS, models="attributeknn", like_from=1))
    noise = shuffled(FACTS, FACTS["item"], seed=5)
    assert "they help" not in repr(compare(many, noise, models="attributeknn", like_from=1))


def test_each_control_is_the_model_that_it_says():
    comparison = compare(RATINGS, FACTS, models=["ease", "kahfm:epochs=2", "popular"])
    ndcg = comparison.table.dropna(subset="control").set_index(["model", "control"])["ndcg"]
    stand_in = whyrec.BPRFM(epochs=2, scoring="neighbors", factors=48)
    assert repr(stand_in) in repr(comparison).replace("\n", " ")
    for label, model in (("ease", whyrec.EASE()), ("kahfm:epochs=2", stand_in)):
        assert ndcg[label, "no facts"] == pytest.approx(measure(model.fit(TRAIN).recommend(), TEST)["ndcg"])
    assert len(ndcg) == 4
    assert len(compare(RATINGS, FACTS, models="ease", controls=False).table) == 1


def test_a_shuffle_moves_whole_descriptions_among_the_rated_items():
    facts = pd.DataFrame({"item": [1, 1, 2, 3, 4], "predicate": "p", "object": list("abcde")})
    moved = shuffled(facts, pd.Series(["1", "2", "3"]), seed=0).groupby("item")["object"].agg("".join)
    assert sorted(moved) == ["ab", "c", "d"]
    assert not (moved.to_numpy(object) == ["ab", "c", "d"]).any()


def test_held_out_items_are_found_by_their_facts():
    table = compare(RATINGS, FACTS, models="attributeknn", split="items", n=4).table
    assert table["control"].tolist()[1:] == ["shuffled facts"]
    assert table["recall"][0] > 2 * table["recall"][1]


def test_users_who_are_new_after_a_time_cut_count():
    comparison = compare(
        RATINGS.assign(timestamp=range(len(RATINGS))), models="ease", split="time", like_from=1
    )
    assert len(comparison.users) == 16


def test_another_tools_lists():
    lists = whyrec.EASE().fit(TRAIN).recommend()
    table = compare(TRAIN, test=TEST, models={"theirs": lists, "ours": "ease"}).table
    assert table["ndcg"][0] == table["ndcg"][1] > 0
    assert table["p"][1] == 1


def test_test_rows_that_leak_are_left_out():
    with pytest.warns(InputWarning, match="Left out 5 pairs"):
        leaky = compare(TRAIN, test=pd.concat([TEST, TRAIN[:5]]), models="ease")
    assert leaky.users.equals(compare(TRAIN, test=TEST, models="ease").users)


def test_the_default_models():
    table = compare(worlds.ratings(30), controls=False).table
    assert set(table["model"]) == {"popular", "itemknn", "ease", "auto"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "no models"),
        ({"models": ["ease", "ease"]}, "twice"),
        ({"models": [whyrec.EASE]}, "whyrec.EASE()"),
        ({"models": {"theirs": TEST}}, "give test="),
        ({"models": ["popular", "kahfm"]}, "needs facts"),
        ({"split": "items"}, "Give facts="),
        ({"split": "items", "facts": FACTS, "models": "popular"}, "uses no facts"),
        ({"split": "kfold", "test": TEST}, "nothing is left to split"),
        ({"test": TEST}, "training rows alone"),
        ({"metric": "auc"}, "hit_rate"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        compare(RATINGS, **options)
