"""score, audience, overview and scikit-learn's calls, for each kind of scorer."""

import numpy as np
import pandas as pd
import pytest
import sklearn.base
from tests.models.world import NEW_FACTS, clicks, make, shop, world

import whyrec
from whyrec import InputError, InputWarning
from whyrec.evaluation import holdout, measure_users
from whyrec.ranking import ranker

pytestmark = pytest.mark.filterwarnings("ignore:No fact links", "ignore:The model has no history")

RATINGS, FACTS, TITLES = world()


@pytest.fixture(scope="module", params=["ease", "userknn", "kahfm:scoring=dot,epochs=3", "popular", "orders"])
def model(request):
    if request.param == "orders":
        events, facts, titles = shop(users=60)
        return whyrec.Auto().fit(events, facts, titles=titles)
    fitted = make(request.param).fit(RATINGS, FACTS, titles=TITLES)
    return fitted.add_items(NEW_FACTS) if request.param == "ease" else fitted


def test_scores_are_those_of_the_lists(model, monkeypatch):
    lists = model.recommend(["u3", "stranger", "u0", "u7"], 100, seen="include")
    asked = pd.concat([lists, lists.head(5)]).sample(frac=1, random_state=0, ignore_index=True)
    monkeypatch.setattr(ranker, "_MOST_ROWS", 3)
    found = model.score(asked[["user", "item"]])
    assert found[["user", "item"]].to_numpy().tolist() == asked[["user", "item"]].to_numpy().tolist()
    assert list(found["score"]) == pytest.approx(list(asked["score"]))


def test_an_unknown_item_has_no_score(model):
    with pytest.warns(InputWarning, match="1 unknown item in the pairs"):
        found = model.score([("u0", "nothing"), ("u0", "i3")])
    assert found["score"].isna().tolist() == [True, False]
    assert model.score(pd.DataFrame({"user": [], "item": []})).empty


@pytest.mark.parametrize("seen", ["exclude", "again"])
def test_an_audience_is_the_people_whose_lists_score_the_item_highest(model, seen):
    everyone = model.recommend(n=1, allow=["i5"], seen=seen, explain="short").query("personal")
    right = everyone.sort_values("score", ascending=False, kind="stable").head(7)
    found = model.audience("i5", 7, seen=seen)
    assert len(found) and found["rank"].tolist() == list(range(1, len(right) + 1))
    for column in ("user", "reason"):
        assert found[column].tolist() == right[column].tolist()
    some = [*right["user"][1::2], "stranger"]
    assert model.audience("i5", users=some, seen=seen)["user"].tolist() == some[:-1]
    assert model.audience("i5", users=["stranger"]).empty


def test_an_overview_adds_up(model, tmp_path):
    report = model.overview(5, sample=15, groups={f"u{n}": ["<b>odd", "even"][n % 2] for n in range(200)})
    tables, lists = report.tables, model.recommend(n=5)
    assert tables["parts"]["share"].sum() == pytest.approx(1, abs=0.1)
    assert tables["items"].set_index("item")["share"].to_dict() == pytest.approx(
        (lists["item"].value_counts() / lists["user"].nunique()).to_dict()
    )
    assert set(tables["groups"]["group"]) == {"<b>odd", "even"} and tables["history"]["people"].sum() > 20
    assert "How much of the catalog" in repr(report)


def test_an_overview_names_the_fact_that_carries_and_measures_against_a_test(tmp_path):
    train, test = holdout(RATINGS)
    model = whyrec.AttributeKNN().fit(train, FACTS[FACTS["predicate"] == "genre"])
    users = train["user"].unique()
    groups = pd.DataFrame({"user": users, "team": ["<b>x", "y"] * (len(users) // 2), "name": users})
    report = model.overview(sample=15, test=test, groups=groups)
    assert report.tables["parts"]["kind"][0] == "fact" and set(report.tables["facts"]["predicate"]) == {
        "genre"
    }
    right = measure_users(model.recommend(), test, like_from=4)["ndcg"]
    [row] = report.tables["groups"].query("group == 'y'").itertuples()
    assert (
        row.ndcg == pytest.approx(right[right.index.isin(users[1::2])].mean())
        and row.low < row.ndcg < row.high
    )
    assert "name" not in set(report.tables["groups"]["by"])
    report.save(tmp_path / "overview.html")
    assert "&lt;b&gt;x" in (page := (tmp_path / "overview.html").read_text()) and "<b>x" not in page
    with pytest.raises(InputError, match="No tested user is in groups"):
        model.overview(sample=1, test=test, groups={"nobody": 1})


@pytest.mark.parametrize("kind", whyrec.models.ALL)
def test_scikit_learn_clones_a_model(kind):
    model = kind(leave_out=["i1"], like_from=3)
    copy = sklearn.base.clone(model)
    assert type(copy) is kind and copy is not model and copy.get_params() == model.get_params()
    assert kind(**model.get_params()).leave_out == ("i1",)


def test_new_settings_are_checked_and_wait_for_the_next_fit():
    model = whyrec.ItemKNN().fit(RATINGS)
    before = model.recommend("u0")
    with pytest.raises(InputError, match="not fitted"):
        sklearn.base.clone(model).recommend("u0")
    with pytest.raises(InputError, match="Did you mean 'neighbors'"):
        model.set_params(neighbours=2)
    with pytest.raises(InputError, match="Choose one of: cosine, pearson"):
        model.set_params(neighbors=2, similarity="jaccard")
    assert model.neighbors == 100 and model.set_params(neighbors=np.int64(2)) is model
    assert model.recommend("u0").equals(before) and model.summary().startswith("ItemKNN():")
    assert model.fit(RATINGS).recommend("u0").equals(whyrec.ItemKNN(neighbors=2).fit(RATINGS).recommend("u0"))


def test_users_come_as_ids_or_a_table_and_never_as_a_mask():
    model, people = whyrec.EASE().fit(RATINGS), pd.DataFrame({"age": [30, 70], "user_id": ["u1", "u2"]})
    assert model.recommend(people).equals(model.recommend(["u1", "u2"]))
    for mask in (people["age"] > 60, {"u1": False, "u2": True}, [False, True]):
        with pytest.raises(InputError, match="not as true and false"):
            model.audience("i3", users=mask)
        with pytest.raises(InputError, match="not as true and false"):
            model.recommend(mask)
    with pytest.warns(InputWarning, match="no history of 1 user, such as 'M2'"):
        model.audience("i3", users=["u1", "M2"])


def test_rows_that_say_more_than_a_model_keeps_are_warned_of():
    row = pd.DataFrame({"user": ["new"], "item": ["i3"]})
    with pytest.warns(InputWarning, match="fitted without ratings"):
        whyrec.EASE().fit(RATINGS[["user", "item"]]).update(row.assign(rating=1))
    model = whyrec.EASE().fit(RATINGS)
    with pytest.warns(InputWarning, match="'view' counts as much as a like"):
        model.update(row.assign(event="view"))
    with pytest.warns(InputWarning, match="'cart' counts as much as a like"):
        model.recommend(history=row.assign(event="Add To Cart"))


def measured(model, **options):
    return model.overview(sample=2, **options).tables["history"]


def test_an_overview_and_a_comparison_measure_the_goal():
    train, test = holdout(clicks()[0])
    carts, purchases = (test[test["event"] == kind] for kind in ("cart", "purchase"))
    model = whyrec.Auto(goal="cart").fit(train)
    assert measured(model, test=test, seen="include").equals(measured(model, test=carts, seen="include"))

    def compared(test, **options):
        return whyrec.experiments.compare(train, test=test, models=["ease"], **options).table["ndcg"].tolist()

    assert compared(test) == compared(purchases) != compared(test, goal="any")
    assert compared(test, goal="cart") == compared(carts)
    with pytest.raises(InputError, match="Did you mean 'cart'"):
        compared(test, goal="carts")
    with pytest.raises(InputError, match="The test has no event of the goal's kind"):
        compared(carts, goal="purchase")
    rare = test.drop(purchases.index[3:])
    assert compared(rare) == compared(rare, goal="any")


def test_an_overview_holds_no_miss_against_a_list_that_may_not_have_the_item():
    train, test = holdout(clicks()[0])
    model, owned = whyrec.EASE().fit(train), train[train["event"] == "purchase"]
    more = pd.concat([test, owned.assign(timestamp=test["timestamp"].max())])
    assert measured(model, test=more, seen="not-owned").equals(measured(model, test=test, seen="not-owned"))
