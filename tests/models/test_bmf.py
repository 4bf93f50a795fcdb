import numpy as np
import pandas as pd
import pytest
from tests.fca.test_graded import derive, random_grades

import whyrec
from whyrec.errors import InputError
from whyrec.evaluation import rating_errors

STARS = random_grades(30, 12, 5, 0.5, 0)
RATINGS = pd.DataFrame(np.argwhere(STARS), columns=["user", "item"]).assign(rating=STARS[STARS > 0])
GAPS = np.argwhere(STARS == 0).tolist()


def predictions(profiles, k, overall=False, zero=False):
    unit = profiles / np.linalg.norm(profiles, axis=1, keepdims=True)
    for user, item in GAPS:
        cosines = unit @ unit[user]
        nearest = [other for other in np.argsort(-cosines) if other != user and cosines[other] > 0]
        raters = [other for other in nearest[: k if overall else None] if STARS[other, item]][:k]
        fallback = 0 if zero else STARS[user][STARS[user] > 0].mean()
        yield np.average(STARS[raters, item], weights=cosines[raters]) if raters else fallback


@pytest.mark.parametrize("neighborhood", ["raters", "overall"])
@pytest.mark.parametrize("fallback", ["mean", "zero"])
def test_both_readings_of_the_neighbors(neighborhood, fallback):
    model = whyrec.UserKNN(neighbors=2, neighborhood=neighborhood, fallback=fallback, ranking="rating").fit(
        RATINGS
    )
    expected = list(predictions(STARS, 2, neighborhood == "overall", fallback == "zero"))
    assert model.predict(GAPS) == pytest.approx(expected, abs=1e-5)
    assert (model.predict([(0, "unknown")]) == 0) == (fallback == "zero")
    best = model.recommend(0).iloc[0]
    assert best["score"] == pytest.approx(expected[GAPS.index([0, best["item"]])], abs=1e-5)


@pytest.mark.parametrize("logic", ["lukasiewicz", "goedel"])
def test_graded_bmf_compares_grades_in_the_factors(logic, tmp_path):
    whyrec.BMF(logic=logic, neighbors=30).fit(RATINGS).save(tmp_path / "model.whyrec")
    model = whyrec.load(tmp_path / "model.whyrec")
    intents = [[each.intent.get(item, 0) for item in range(12)] for each in model.factorization]
    profiles = np.array([derive(STARS.T, intent, 5, logic) for intent in intents]).T
    assert model.predict(GAPS) == pytest.approx(list(predictions(profiles, 30)), abs=1e-5)
    best = model.recommend(history=[0, 1]).iloc[0]
    why = model.explain(item=best["item"], history=[0, 1])
    assert why.reasons["contribution"].sum() == pytest.approx(best["score"], rel=1e-4)


@pytest.mark.parametrize("settings", [{}, {"threshold": 3}, {"logic": "lukasiewicz"}, {"logic": "goedel"}])
def test_a_fitted_bmf_shows_its_factorization(settings):
    shown = whyrec.BMF(**settings).fit(RATINGS).factorization
    again = whyrec.fca.factorize(shown.context, 0.8)
    assert shown.to_frame().equals(again.to_frame())
    table = shown.context.to_frame().sort_index().sort_index(axis=1)
    assert (table == (STARS if "logic" in settings else settings.get("threshold", 0) < STARS)).all(axis=None)


def test_what_grades_cannot_do_is_refused():
    with pytest.raises(InputError, match="filtering"):
        whyrec.BMF(logic="goedel", filtering=True)
    with pytest.raises(InputError, match="even scale"):
        whyrec.BMF(logic="goedel").fit(RATINGS.assign(rating=RATINGS["rating"] - 3))


@pytest.mark.parametrize(
    ("model", "mae"),
    [
        (whyrec.BMF(logic="lukasiewicz", coverage=0.6, neighbors=30), 0.8200),
        (whyrec.BMF(logic="goedel", neighbors=30), 0.8184),
        (whyrec.UserKNN(neighborhood="overall", fallback="zero", neighbors=5), 1.2981),
        (whyrec.BMF(neighborhood="overall", neighbors=30), 0.8551),
    ],
    ids=repr,
)
def test_predictions_on_u1(data, model, mae):
    train, test = (whyrec.read_ratings(data / f"ml-100k/u1.{part}") for part in ("base", "test"))
    assert rating_errors(model.fit(train).predict(test), test)["mae"] == pytest.approx(mae, abs=0.001)
