import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tests.town import kinds, town, vectors

import whyrec
from whyrec.data.vectors import read_vectors
from whyrec.errors import InputError
from whyrec.models.fitting import saving
from whyrec.models.fitting.new_items import scoring

ORDERS = town()[0].drop(columns=["store", "till"])
VECTORS = vectors()
OLD = {item: each for item, each in VECTORS.items() if item[0] == "i"}
NEW = {item: each for item, each in VECTORS.items() if item[0] == "n"}
COLORS = pd.DataFrame({"item": list(VECTORS), "color": np.resize(["red", "green", "blue"], len(VECTORS))})


@pytest.fixture(scope="module")
def model():
    return whyrec.ItemKNN().fit(ORDERS, vectors=OLD)


def test_new_items_go_by_vectors_and_each_part_is_an_item_of_the_history(model):
    grown, liked = model.add_items(vectors=NEW), ["i10", "i11", "i12"]
    best = grown.recommend(history=liked, allow=list(NEW), n=5)
    assert kinds(best) == {1}
    parts = grown.explain(item=best["item"][0], history=liked).reasons
    assert set(parts["kind"]) == {"vector"} and set(parts["because_of"]) == set(liked)
    assert parts["contribution"].sum() == pytest.approx(best["score"][0])
    pd.testing.assert_frame_equal(grown.recommend("u1", allow=list(OLD)), model.recommend("u1"))


def test_vectors_that_the_fit_was_given_wait_for_their_items():
    model = whyrec.EASE().fit(ORDERS, COLORS[:80], vectors=VECTORS)
    assert "Vectors: used. Among new items" in model.summary()
    grown = model.add_items(COLORS[80:])
    assert kinds(grown.recommend(history=["i20", "i21"], allow=list(NEW), n=5)) == {2}


def test_random_vectors_are_not_used():
    noise = dict(zip(VECTORS, np.random.default_rng(0).normal(size=(len(VECTORS), 24)), strict=True))
    plain, noisy = (whyrec.EASE().fit(ORDERS, COLORS[:80], vectors=each) for each in (None, noise))
    assert "Vectors: not used" in noisy.summary()
    for call in (lambda m: m.add_items(COLORS[80:]).recommend("u1", 160), lambda m: m.similar("i1")):
        pd.testing.assert_frame_equal(call(noisy), call(plain))


def test_a_file_and_a_refit_keep_them(model, tmp_path):
    grown = model.add_items(vectors=NEW)
    expected = grown.recommend("u1", 160)
    for each in (model, grown):
        each.save(tmp_path / "m.whyrec")
        loaded = whyrec.load(tmp_path / "m.whyrec")
        assert loaded.summary() == each.summary()
        pd.testing.assert_frame_equal(loaded.add_items(vectors=NEW).recommend("u1", 160), expected)
    again = grown.refit(ORDERS).recommend("u1", 160)
    pd.testing.assert_frame_equal(again, expected, rtol=1e-4)


def test_a_large_models_file_leaves_nothing_to_train(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_LARGE", 1000)
    (model := whyrec.EASE().fit(ORDERS, COLORS[:80])).save(tmp_path / "m.whyrec")
    monkeypatch.setattr(scoring, "choose", None)
    lists = [
        each.add_items(COLORS[80:]).recommend("u1", 160)
        for each in (model, whyrec.load(tmp_path / "m.whyrec"))
    ]
    pd.testing.assert_frame_equal(*lists)


def test_every_form_reads_alike(tmp_path):
    items, matrix = list(OLD), np.array(list(OLD.values()))
    column = pd.DataFrame({"sku": items, "embedding": matrix.tolist()})
    wide = pd.DataFrame(matrix, pd.Index(items, name="item")).add_prefix("x")
    column.to_parquet(tmp_path / "v.parquet")
    column.to_csv(tmp_path / "v.csv", index=False)
    column.to_json(tmp_path / "v.jsonl", orient="records", lines=True)
    wide.to_csv(tmp_path / "wide.csv")
    wide.to_csv(tmp_path / "bare.csv", header=False)
    forms = [
        column[::-1],
        pa.table(column),
        pd.Series(OLD),
        wide,
        wide.rename_axis(None),
        pd.DataFrame(matrix, items),
    ]
    for form in (*forms, *tmp_path.iterdir()):
        ids, found = read_vectors(form)
        assert ids.keys == items, form
        np.testing.assert_allclose(found, matrix, rtol=1e-6)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (OLD | {"i7": np.full(24, np.nan)}, "'i7' holds NaN"),
        (OLD | {"i7": [np.inf] * 24}, "'i7' holds NaN or infinity"),
        (OLD | {"i7": np.ones(23)}, "'i7' has 23 numbers, and most have 24"),
        (OLD | {"i7": np.ones((1, 24))}, r"'i7' has the shape \(1, 24\)"),
        (OLD | {"i7": None}, "'i7' is missing"),
        (OLD | {"i7": "a mug"}, "not a list of numbers"),
        (np.ones((80, 24)), "which item each is of"),
        ({}, "no vectors"),
        (NEW, "No item of the ratings is in the vectors"),
        (pd.DataFrame({"item": ["i1", "i1"], "vector": [[1, 2], [3, 4]]}), "'i1' has two vectors"),
    ],
)
def test_bad_vectors_name_their_item(given, message):
    with pytest.raises(InputError, match=message):
        whyrec.ItemKNN().fit(ORDERS, vectors=given)


def test_added_vectors_must_be_of_the_models_encoder(model):
    with pytest.raises(InputError, match="3 numbers each, and the model's have 24"):
        model.add_items(vectors={"n1": [1, 2, 3]})
    with pytest.raises(InputError, match="fitted without vectors"):
        whyrec.EASE().fit(ORDERS, COLORS).add_items(vectors=NEW)


def test_similar_and_diversity_go_by_them(model):
    grown = model.add_items(vectors=NEW)
    assert kinds(grown.similar("n71", 15)) == {7} and kinds(grown.similar("i71", allow=list(NEW))) == {7}
    plain, spread = (
        grown.recommend(history=["i10", "i11"], allow=list(NEW), n=4, diversity=each) for each in (0, 1)
    )
    assert len(kinds(plain)) == 1 and len(kinds(spread)) > 2
