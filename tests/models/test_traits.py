"""Attributes and context."""

import pickle

import numpy as np
import pandas as pd
import pytest
from tests.town import START, kind, kinds, town

import whyrec
from whyrec.errors import InputError, InputWarning
from whyrec.models.model import fitted_of

ORDERS, USERS = town()
PLAIN = ORDERS.drop(columns=["store", "till"])
IS_STUDENT = USERS["occupation"] == "student"
ASKED = {"attributes": {"occupation": "nurse", "gender": "F"}, "context": {"store": "406", "hour": 19}}


@pytest.fixture(scope="module")
def model():
    return whyrec.ItemKNN().fit(ORDERS, users=USERS, context=["store", "till"])


def same(one, other):
    pd.testing.assert_frame_equal(one.drop(columns="user"), other.drop(columns="user"))


def test_attributes_carry_someone_new(model):
    for number, occupation in enumerate(["student", "Farmer", " nurse"]):
        lists = model.recommend(attributes={"Occupation": occupation}, n=5)
        assert kinds(lists) == {number} and lists["personal"].all()
    newcomer = USERS.iloc[-1]
    same(model.recommend(newcomer["customer_id"]), model.recommend(attributes=newcomer[1:].to_dict()))


def test_given_attributes_replace_a_persons_own_by_name(model):
    woman = USERS[240:].query("gender == 'F'").iloc[0]["customer_id"]
    as_farmer = model.recommend(attributes={"occupation": "farmer", "gender": "F"})
    same(model.recommend(woman, attributes={"occupation": "farmer"}), as_farmer)
    same(model.recommend(woman, attributes={"occupation": None}), model.recommend(attributes={"gender": "F"}))
    updated = model.update(users=pd.DataFrame({"user": [woman], "occupation": ["farmer"]}))
    same(updated.recommend(woman), as_farmer)


def test_a_table_gives_each_person_their_own(model):
    table = pd.DataFrame({"user": ["x", "y"], "occupation": ["farmer", "student"]})
    lists = model.recommend(attributes=table, n=3)
    assert lists.assign(kind=lists["item"].map(kind)).groupby("user")["kind"].agg(set).to_dict() == {
        "x": {1},
        "y": {0},
    }
    lists = model.recommend(["x", "y"], context={"x": {"store": 367}, "y": {"store": 406}}, n=3)
    assert list(map(kind, lists["item"])) == [3, 3, 3, 4, 4, 4]


def test_attributes_fade_as_a_history_grows(model):
    strengths = fitted_of(model).traits.by_attributes.strengths
    assert strengths[0] > 0 and (np.diff(strengths) <= 0).all() and strengths[-1] == 0
    long = [f"i{n}" for n in range(40, 75)]
    same(model.recommend(history=long, attributes={"occupation": "nurse"}), model.recommend(history=long))


def test_context_counts_for_strangers_and_for_known_people(model):
    assert kinds(model.recommend(context={"store": 367}, n=5)) == {3}
    for store, absent in (("367", 4), ("406", 3)):
        lists = model.recommend(ORDERS["user"].unique(), context={"store": store})
        assert (lists["item"].map(kind) == absent).mean() < 0.01
    assert (model.recommend()["item"].map(kind) == 4).mean() > 0.1


def test_the_hour_comes_from_the_time(model):
    evening = model.recommend(context={"hour": 19}, n=5)
    assert 5 in kinds(evening) and 5 not in kinds(model.recommend(context={"hour": 10}))
    for time in (
        "2027-01-31T18:30",
        "2027-01-31T20:30+02:00",
        START + 19 * 3600,
        pd.Timestamp("2027-01-31 20:00"),
    ):
        same(model.recommend(context={"time": time}, n=5), evening)
    with pytest.raises(InputError, match="time is 'soon'"):
        model.recommend(context={"time": "soon"})


def test_what_is_unseen_or_idle_counts_for_nothing(model):
    plain = whyrec.ItemKNN().fit(PLAIN)
    idle = {"attributes": {"occupation": "pilot", "sign": "Leo"}, "context": {"store": "9", "till": "a"}}
    same(model.recommend(**idle), plain.recommend("stranger"))
    same(model.recommend(history=["i3"], **idle), plain.recommend(history=["i3"]))
    summary = model.summary()
    assert "Attributes: uses gender and occupation. Validation saw no gain from age and sign." in summary
    assert "No 5 people share a value of email." in summary and "no gain from till and weekday" in summary
    with pytest.warns(InputWarning, match="'ocupation'.*Did you mean 'occupation'"):
        model.recommend(attributes={"ocupation": "nurse"})
    with pytest.warns(InputWarning, match="fitted without 'store'"):
        same(plain.recommend("u1", context={"store": "367"}), plain.recommend("u1"))


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_columns_are_not_used(seed):
    random = np.random.default_rng(seed)
    users = USERS.assign(customer_id=random.permutation(USERS["customer_id"]))
    stores = ORDERS["basket"].map({each: random.integers(4) for each in ORDERS["basket"].unique()})
    rows = ORDERS[["user", "item", "basket"]].assign(store=stores)
    model = whyrec.ItemKNN().fit(rows, users=users, context="store")
    assert "Attributes: not used." in model.summary() and "Context: not used." in model.summary()
    ranker = fitted_of(model).ranker
    assert ranker.scorer.can_rank(ranker.resolve(whyrec.Query("u1", context={"store": 1})))


def test_a_number_finds_its_range():
    ages = np.where(USERS["occupation"] == "student", 20, 60) + np.arange(len(USERS)) % 10
    model = whyrec.Popular().fit(PLAIN, users=USERS[["customer_id"]].assign(age=ages))
    assert kinds(model.recommend(attributes={"age": 23.5}, n=5)) == {0}
    same(model.recommend(attributes={"age": "27"}), model.recommend(attributes={"age": "20 to 30"}))
    users = USERS[["customer_id"]].assign(
        age=np.where(IS_STUDENT, "25 to 34", "35 to 44"),
        born=pd.to_datetime((np.where(IS_STUDENT, 1990, 1960) + USERS.index % 10).astype(str)),
    )
    for column, value in (("age", 34), ("born", "1994-05-06")):
        model = whyrec.Popular().fit(PLAIN, users=users[["customer_id", column]])
        assert kinds(model.recommend(attributes={column: value}, n=5)) == {0}


@pytest.mark.parametrize("name", ["Popular", "EASE", "UserKNN", "BPRFM", "Auto"])
def test_each_is_a_named_part_of_any_models_score(name):
    model = getattr(whyrec, name)().fit(ORDERS, users=USERS, context=["store"])
    for who in ({}, {"history": ["i21"]}, {"user": "u2"}):
        for row in model.recommend(n=3, **who, **ASKED).itertuples():
            why = model.explain(item=row.item, **who, **ASKED)
            assert why.score == pytest.approx(row.score) == why.reasons["contribution"].sum()
    parts = model.explain(item="i21", **ASKED).reasons
    named = set(zip(parts["kind"], parts["predicate"], parts["object"], strict=True))
    assert {("attribute", "occupation", "nurse"), ("context", "store", "406")} <= named


def test_alone_in_a_batch_and_by_pairs_scores_are_the_same(model):
    users, context = ["u1", "u250", "nobody"], ASKED["context"]
    together = model.recommend(users, context=context)
    same(pd.concat([model.recommend(each, context=context) for each in users], ignore_index=True), together)
    assert model.score(together, context=context)["score"].tolist() == pytest.approx(
        together["score"].tolist()
    )


def test_a_file_keeps_them_and_no_rare_value(model, tmp_path):
    model.save(path := tmp_path / "m.whyrec")
    for loaded in (whyrec.load(path), pickle.loads(pickle.dumps(model))):
        assert loaded.summary() == model.summary()
        same(*(each.recommend(["u1", "u250"], context=ASKED["context"]) for each in (loaded, model)))
    assert b"example.com" not in path.read_bytes() and b"u250" in path.read_bytes()
    model.save(path, histories=False)
    assert b"u250" not in path.read_bytes()
    same(whyrec.load(path).recommend(**ASKED), model.recommend(**ASKED))


def test_a_refit_goes_on_with_them(model):
    same(model.refit(ORDERS).recommend(**ASKED), model.recommend(**ASKED))
    swapped = model.refit(ORDERS.assign(store=ORDERS["store"].map({"367": "406", "406": "367"})))
    assert kinds(swapped.recommend(context={"store": 367}, n=5)) == {4}
    # Tonight's export lacks the stores, and some items.
    bare = model.refit(PLAIN[PLAIN["item"].map(kind) != 0])
    assert kinds(bare.recommend(context={"store": 367}, n=5)) == {3}
    assert kinds(bare.recommend("u251", attributes={"gender": None}, n=5)) == {251 % 3}


def test_ratings_start_a_described_stranger_from_likes():
    ratings = PLAIN[["user", "item"]].drop_duplicates()
    ratings = ratings.assign(rating=np.where(ratings["item"].map(kind).isin([3, 4]), 1, 5))
    model = whyrec.ItemKNN().fit(ratings, users=USERS)
    assert kinds(model.recommend("stranger")) & {3, 4}
    assert not kinds(model.recommend(attributes={"gender": "M"})) & {3, 4}


def test_the_overview_groups_people_by_their_attributes(model):
    groups = model.overview(sample=20).tables["groups"]
    assert set(groups.query("by == 'occupation'")["group"]) == {"student", "farmer", "nurse"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"users": USERS.assign(customer_id="x" + USERS["customer_id"])},
            "ids such as 'u0', and it has 'xu0'",
        ),
        ({"users": USERS[["customer_id"]]}, "has no attributes"),
        ({"context": ["stor"]}, "no column 'stor'. Did you mean 'store'"),
        ({"facts": USERS}, "users="),
    ],
)
def test_bad_input_names_its_cure(given, message):
    with pytest.raises(InputError, match=message):
        whyrec.ItemKNN().fit(ORDERS if "context" in given else PLAIN, **given)


def test_attributes_are_a_mapping_and_about_a_person(model):
    with pytest.raises(InputError, match="as mappings"):
        model.recommend(attributes="nurse")
    with pytest.raises(InputError, match="about a person"):
        model.similar("i1", context={"store": "367"})


def said(model, **asked):
    return set(model.recommend(n=20, explain="short", **asked)["reason"])


def test_a_reason_names_a_harmless_trait(model):
    assert "Popular with students." in said(model, attributes={"occupation": "student"})
    assert "Popular in this store." in said(model, context={"store": 367})
    assert "Popular at this time of day." in said(model, context={"hour": 19})
    assert "Beliebt in dieser Filiale." in said(model, context={"store": 367}, wording="de")
    themes = model.explain(item="i1", attributes={"occupation": "student"}).themes
    assert ["attribute", "occupation", "student"] in themes[
        ["kind", "predicate", "object"]
    ].to_numpy().tolist()
    assert "Popular with students" in set(model.shelves(attributes={"occupation": "student"})["shelf"])


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("gender", "F"),
        ("Diagnose", "Asthma"),
        ("q17", "yes"),
        ("interest", "diabetes"),
        ("job", "unemployed"),
    ],
)
def test_a_personal_trait_is_named_only_if_allowed(column, value):
    users = pd.DataFrame({"user": USERS["customer_id"], column: np.where(IS_STUDENT, value, "x")})
    discreet, allowed = (whyrec.Popular(cite=cite).fit(PLAIN, users=users) for cite in ([], [column.upper()]))
    asked = {"attributes": {column: value}}
    why = discreet.explain(item="i1", **asked)
    shown = f"{why} {why.short} {why.themes.to_dict()} {discreet.recommend(explain=True, **asked)['reason'].sum()}"
    assert (
        "Popular with people like you." in shown
        and column.lower() not in shown.lower()
        and f"“{value}”" not in shown
    )
    assert f"Popular with people whose {column.lower()} is “{value}”." in said(allowed, **asked)


def test_a_small_group_is_never_spoken_of():
    is_few = (USERS["occupation"] == "nurse") & (USERS.index < 55)
    model = whyrec.Popular(cite="occupation").fit(
        PLAIN, users=USERS.assign(occupation=USERS["occupation"].mask(is_few, "baker"))
    )
    assert 2 in kinds(model.recommend(attributes={"occupation": "baker"}, n=3))
    assert not any("with" in each for each in said(model, attributes={"occupation": "baker"}))
    assert "Popular with nurses." in said(model, attributes={"occupation": "nurse"})
    assert "Popular with nurses." not in said(model, attributes={"occupation": "nurse"}, min_people=70)


def test_a_family_has_one_lift():
    catalog = pd.DataFrame(
        {"item": [f"i{n}" for n in range(80)], "handle": [f"h{n // 2}" for n in range(80)]}
    )
    model = whyrec.ItemKNN(family="handle").fit(ORDERS, catalog, users=USERS, context="store")
    assert kinds(model.recommend(attributes={"occupation": "farmer"}, n=3)) == {1}
    one, other = (model.explain(item=item, **ASKED) for item in ("i40", "i41"))
    assert one.score == other.score == pytest.approx(other.reasons["contribution"].sum())


def test_natural_spellings_count_and_slips_are_named(model):
    for given in ({"Hour": 19}, {"hour": "19:10"}, {"HOUR": 20.5}):
        same(model.recommend(context=given), model.recommend(context={"hour": 19}))
    with pytest.raises(InputError, match="hour is '25'"):
        model.recommend(context={"hour": 25})
    with pytest.raises(InputError, match="no column of users"):
        model.recommend(attributes=pd.DataFrame({"occupation": ["nurse"], "gender": ["F"]}))
    with pytest.raises(InputError, match="holds events"):
        whyrec.Popular().fit(PLAIN, users=PLAIN)
    with pytest.warns(InputWarning, match="Did you mean 'occupation'"):
        model.update(users={"z": {"ocupation": "nurse"}})
    flagged = whyrec.Popular().fit(
        PLAIN, users=USERS[["customer_id"]].assign(works=np.where(IS_STUDENT, "no", "yes"))
    )
    assert kinds(flagged.recommend(attributes={"works": False}, n=5)) == {0}


def test_a_context_for_each_pair_is_not_lost_in_silence(model):
    pairs = ORDERS.loc[ORDERS.index[[0, 0]], ["user", "item"]].assign(hour=[7, 19])
    with pytest.raises(InputError, match="different rows for the user"):
        model.score(pairs[["user", "item"]], context=pairs[["user", "hour"]])
    with pytest.warns(InputWarning, match="column 'hour' is not read"):
        model.score(pairs)
    long = pd.DataFrame({"user": pairs["user"], "attribute": ["store", "hour"], "value": ["406", "19"]})
    same(model.score(pairs, context=long), model.score(pairs, context=ASKED["context"]))
