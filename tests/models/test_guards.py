"""Settings, sizes and requests that can't work get a message that names the cure."""

import re
import threading
import tracemalloc
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tests.models.world import make, world

import whyrec
from whyrec import InputError
from whyrec.cli import naming
from whyrec.models.fitting.method import Method
from whyrec.models.model import fitted_of
from whyrec.scoring.linear import Prior

RATINGS, FACTS, TITLES = world()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("kahfm:epochs=-1", "epochs is -1. Give a whole number from 0"),
        ("kahfm:epochs=1.5", "epochs is 1.5"),
        ("kahfm:scoring=cosine", "Choose one of: neighbors, dot"),
        ("kahfm:min_items=2,max_missing=0.9", "Give one of them"),
        ("kahfm:epocs=3", "Did you mean 'epochs'"),
        ("kahfm:epochs", "has no value"),
        ("bmf:coverage=80", "to 1"),
        ("bmf:filtering=3", "True or False"),
        ("ease:ridge=nan", "ridge is"),
        ("popular:threads=0", "threads is 0"),
        ("magic", "no model 'magic'"),
    ],
)
def test_bad_settings(spec, message):
    with pytest.raises(InputError, match=message):
        make(spec)


@pytest.mark.parametrize(
    ("spec", "ratings", "facts", "message"),
    [
        ("kahfm:learning_rate=50", RATINGS, FACTS, "diverged with learning_rate=50"),
        ("bprfm:learning_rate=1000", RATINGS, None, "diverged"),
        ("bprfm:factors=2000000000", RATINGS, None, r"needs [\d,.]+ GB of memory.*Lower factors"),
        ("kahfm", RATINGS, None, "needs facts"),
        ("kahfm", RATINGS, FACTS.assign(item="x" + FACTS["item"]), "No item of the ratings.*'i.*'xi"),
        ("popular:min_rating=6", RATINGS, None, "Lower min_rating"),
        ("popular:min_rating=4", RATINGS[["user", "item"]], None, "no column of ratings"),
        ("bmf:threshold=5", RATINGS, None, "threshold=5"),
    ],
)
def test_fits_that_cant_work(spec, ratings, facts, message):
    with pytest.raises(InputError, match=message):
        make(spec).fit(ratings, facts)


def test_users_times_items_beyond_32_bits():
    size = 70_000
    users = np.repeat(np.arange(size), 2)
    ratings = pd.DataFrame({"user": users, "item": (users + np.tile([0, 1], size)) % size})
    lists = whyrec.ItemKNN().fit(ratings).recommend(n=2)
    assert (np.sort((lists["item"] - lists["user"]).to_numpy().reshape(-1, 2) % size) == [2, size - 1]).all()
    assert len(whyrec.BPRFM(factors=4, epochs=1).fit(ratings).recommend(size - 1)) == 10


def test_a_dense_ease_that_cant_fit_is_refused_and_the_default_goes_sparse(monkeypatch):
    for module in ("whyrec.resources", "whyrec.models.methods.ease"):
        monkeypatch.setattr(f"{module}.memory_limit", lambda: 10_000)
    with pytest.raises(InputError, match="solver='sparse'"):
        whyrec.EASE(solver="dense").fit(RATINGS)
    assert sparse.issparse(fitted_of(whyrec.EASE().fit(RATINGS)).learned["weights"])


def test_kahfm_takes_fewer_features_where_memory_is_short(monkeypatch):
    monkeypatch.setattr("whyrec.models.methods.kahfm.memory_limit", lambda: 2 * 4 * (40 + 3 * 30) * 5)
    assert "4 features, each on at least 6 items" in whyrec.KaHFM().fit(RATINGS, FACTS).summary()


def test_bad_requests():
    model = whyrec.VSM().fit(RATINGS, FACTS, titles=TITLES)
    for call, message in [
        (lambda: model.recommend("u0", n=0), "n is 0"),
        (lambda: model.recommend("u0", seen="all"), "exclude, include, only"),
        (lambda: model.recommend("u0", explain="long"), "or 'short'"),
        (lambda: model.recommend("u0", explain="short", wording=5), "wording is 5"),
        (lambda: model.similar("i0", alow=["i1"]), "Did you mean 'allow'"),
        (lambda: whyrec.user_page(model, "u0", explain=True), "always explains"),
        (lambda: model.recommend("u0", only="genre: Opera"), "No fact matches"),
        (lambda: model.recommend("u0", at_most={"composer": 1}), "The model has: director"),
        (lambda: model.recommend("u0", at_most=2), "for each predicate"),
        (lambda: model.recommend(history=["i0"], boost=["i0"]), "Boost a fact"),
        (lambda: model.explain(["u0", "u1"], "i0"), "one person"),
        (lambda: model.explain(item="i0", history=RATINGS), "40 users"),
        (lambda: model.explain("u0"), "Name the item"),
        (lambda: model.explain("u0", "Flim 12"), r"Did you mean 'Film 12 \(1999\)' \(id i12\)"),
        (lambda: model.profile("stranger"), "no user 'stranger'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_finding_titles():
    titles = {"i0": "Godfather, The (1972)", "i1": "Amélie (2001)", "i2": "Heat (1995)", "i3": "Heat (1972)"}
    model = whyrec.Popular().fit(RATINGS, titles=titles)
    assert [model.find(text) for text in ("the godfather", "AMELIE", "heat (1995)", "i3")] == [
        "i0",
        "i1",
        "i2",
        "i3",
    ]
    with pytest.raises(InputError, match="fits several items"):
        model.find("Heat")
    with pytest.raises(InputError, match="Did you mean 'Godfather, The"):
        model.find("godfater")


def test_other_shapes_of_request():
    model = whyrec.UserKNN().fit(RATINGS, FACTS)
    rated = {"i0": 5, "i1": 1}
    assert model.recommend(history=pd.Series(rated)).equals(model.recommend(history=rated))
    both = ("genre: Horror", "director: Director 0")
    assert model.recommend("u1", only=both).equals(model.recommend("u1", only=list(both)))
    with pytest.warns(whyrec.InputWarning, match="rows of 39 users"):
        model.recommend("u0", history=RATINGS)
    with pytest.warns(whyrec.InputWarning, match="fitted without ratings"):
        whyrec.Popular().fit(RATINGS[["user", "item"]]).recommend(history=rated)
    for call, message in [
        (lambda: model.recommend("u0", allow=FACTS), "not as a table"),
        (lambda: model.recommend("u0", deny=FACTS["item"] == "i0"), "or a mask"),
        (lambda: model.recommend("u0", mute="mood: Horror"), "Try just 'Horror'"),
        (lambda: model.predict(("u0", "i0")), "list of"),
        (lambda: model.fit(RATINGS.assign(rating=1e39)), "too large"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_subclass_cant_pass_for_a_built_in_model(tmp_path):
    class Popular(whyrec.Popular):
        pass

    with pytest.raises(InputError, match="Rename yours"):
        Popular().fit(RATINGS).save(tmp_path / "m")


def test_unknown_users_get_popular_items_without_dense_scores():
    size = 20_000
    model = whyrec.ItemKNN().fit(
        pd.DataFrame({"user": np.arange(size + 1) // 2, "item": np.arange(size + 1) % size})
    )
    users = [0, *range(-200, 0)]
    model.recommend(users)
    tracemalloc.start()
    lists = model.recommend(users)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(users) * size and lists["score"].iloc[-10:].tolist() == [2] + [1] * 9


def test_one_request_doesnt_wait_for_another():
    entered, release, answered = threading.Event(), threading.Event(), []

    class Waiting:
        width = RATINGS["item"].nunique()

        def scores(self, histories):
            entered.set()
            answered.append(release.wait(60))
            return Prior(np.ones(self.width)).scores(histories)

    class Slow(whyrec.Popular):
        pass

    class SlowMethod(Method, of=Slow):
        def build(self, learned, catalog, others=None):
            return Waiting()

    thread = threading.Thread(target=Slow().fit(RATINGS).recommend)
    thread.start()
    entered.wait(60)
    whyrec.Popular().fit(RATINGS).recommend()
    release.set()
    thread.join()
    assert answered == [True]


def test_a_history_is_not_merged_over_a_column_that_may_be_its_users():
    model = whyrec.ItemKNN().fit(RATINGS)
    history = pd.DataFrame({"session": [1, 1, 2], "item": ["i0", "i3", "i1"], "genre": list("aab")})
    with pytest.raises(InputError, match="unless that is 'session'"):
        model.recommend(history=history)
    assert (
        len(model.recommend(history=history.head(2)))
        == len(model.recommend(history=history.drop(columns="session")))
        == 10
    )


def test_a_series_is_read_as_ratings_or_items_only_where_that_is_clear():
    model = whyrec.ItemKNN(dislike_weight=0.5).fit(RATINGS.assign(item=RATINGS["item"].str[1:].astype(int)))
    stars = pd.Series({1: 5, 9: 2})
    with pytest.raises(InputError, match="to_dict"):
        model.recommend(history=stars)
    for clear in (stars.rename("rating"), stars.rename_axis("movieId")):
        assert model.recommend(history=clear).equals(model.recommend(history={1: 5, 9: 2}))
    for clear in (stars.rename("item"), stars.reset_index(drop=True)):
        assert model.recommend(history=clear).equals(model.recommend(history=[5, 2]))


def test_a_title_that_is_also_an_id():
    model = whyrec.Popular().fit(
        pd.DataFrame({"user": 1, "item": [300, 7]}), titles={300: "Heat", 7: "300 (2007)"}
    )
    assert (model.find("300"), model.find("7")) == (7, 7)
    with pytest.warns(whyrec.InputWarning, match=r"id of 'Heat', and not as '300 \(2007\)' \(id 7\)"):
        assert naming.items(fitted_of(model).catalog, ["300"]) == [300]


def test_a_huge_sparse_matrix_costs_only_its_cells():
    shape = (10**9, 10**9)
    matrix = sparse.coo_array(([1.0, 2.0, 1.0], ([5, 5, 10**9 - 1], [7, 10**9 - 1, 7])), shape)
    tracemalloc.start()
    lists = whyrec.ItemKNN().fit(matrix).recommend(10**9 - 1)
    with pytest.raises(InputError, match="no ratings"):
        whyrec.ItemKNN().fit(sparse.coo_array(shape))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lists["item"].tolist() == [10**9 - 1] and peak < 1e8


@pytest.mark.parametrize("spec", ["userknn", "userknn:ranking=rating", "svd", "nmf", "bmf"])
def test_nobody_is_their_own_neighbor(spec):
    own = pd.DataFrame({"user": "u0", "item": ["private"], "rating": 5.0, "timestamp": 1e9})
    model = make(spec, neighbors=99).fit(pd.concat([RATINGS, own]))
    for request in ({"mute": ["private"]}, {"history": [model.recommend("u0")["item"][0]]}):
        why = model.explain("u0", "private", **request)
        assert why.score < 5 if "rating" in spec else why.score == 0


def test_titles_are_typed_without_a_search_for_near_ones(monkeypatch):
    titles = TITLES | {"i0": "Good, the Bad and the Ugly, The (1966)", "i1": "Long" + " " * 200_000 + "pause"}
    model = whyrec.Popular().fit(RATINGS, titles=titles)
    with pytest.raises(InputError, match="no item"):
        model.find("x" + " " * 200_000 + "y")
    monkeypatch.delattr("whyrec.domain.titles.Index.near")
    typed = ["film 2,i3,The Good, the Bad and the Ugly,long pause"]
    assert naming.items(fitted_of(model).catalog, typed) == ["i2", "i3", "i0", "i1"]
    assert naming.items_or_facts(fitted_of(model).catalog, ["genre: Horror", "film 2"]) == [
        "genre: Horror",
        "i2",
    ]


def test_help_lists_every_setting():
    for model in whyrec.models.ALL:
        listed = ", ".join(re.findall(r"^    (\w[\w, ]*):", model.__doc__, re.MULTILINE)).split(", ")
        assert {each.name for each in fields(model)} <= set(listed), model


def test_titles_as_people_type_them():
    titles = {1: "Heat (1995)", 2: "Heat, The (2013)", 3: "Amélie (Fabuleux destin, Le) (2001)"}
    model = whyrec.Popular().fit(pd.DataFrame({"user": 1, "item": [1, 2, 3]}), titles=titles)
    assert [model.find(text) for text in ("heat", "The Heat", "Amelie")] == [1, 2, 3]
    with pytest.raises(InputError, match=r"is a title.*model\.find"):
        model.explain(1, "Heat")
