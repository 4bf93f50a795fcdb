"""What every model must do. A new model inherits all of this by being exported."""

import html
import multiprocessing
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from tests.models.world import NEW_FACTS, SPECS, make, score_of, world

import whyrec
from whyrec import InputError, InputWarning
from whyrec.models.fitting.method import method_of
from whyrec.ranking import ranker

RATINGS, FACTS, TITLES = world()
ITEMS = set(RATINGS["item"])
KINDS = {"fact", "learned", "item", "concept", "neighbors", "popularity"}


@pytest.fixture(scope="module", params=SPECS)
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def model(spec):
    return make(spec).fit(RATINGS, FACTS, titles=TITLES)


def same(first, second):
    assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True), check_exact=True)


def seen(user):
    return set(RATINGS["item"][RATINGS["user"] == user])


def check_sum(why, score):
    assert why.score == score
    scale = why.reasons["contribution"].abs().sum()
    assert why.reasons["contribution"].sum() == pytest.approx(score, abs=1e-5 * scale + 1e-12)


def test_everyone_gets_ten_unseen_items_in_order(model):
    lists = model.recommend()
    assert list(lists.columns) == ["user", "item", "rank", "score", "personal", "title"]
    assert set(lists["user"]) == set(RATINGS["user"])
    for user, rows in lists.groupby("user"):
        assert rows["rank"].tolist() == list(range(1, 11))
        assert rows["score"].is_monotonic_decreasing
        assert rows["item"].is_unique and not seen(user) & set(rows["item"])


def test_a_list_is_short_when_little_is_left(model):
    denied = sorted(ITEMS - seen("u0"))[:3]
    lists = model.recommend("u0", n=10**12, deny=denied)
    assert sorted(lists["item"]) == sorted(ITEMS - seen("u0") - set(denied))
    assert model.recommend("u0", allow=[]).empty
    assert model.recommend([]).empty


def test_allow_keeps_the_order_and_scores(model):
    whole = model.recommend("u1", n=100)
    kept = whole.iloc[[1, 4, 7]]
    same(model.recommend("u1", allow=set(kept["item"]) | seen("u1")), kept.assign(rank=[1, 2, 3]))


def test_a_user_who_has_rated_everything_gets_an_empty_list(spec):
    glutton = pd.DataFrame({"user": "all", "item": sorted(ITEMS), "rating": 5.0, "timestamp": 1e9})
    fitted = make(spec).fit(pd.concat([RATINGS, glutton]), FACTS)
    assert fitted.recommend("all").empty
    assert len(fitted.recommend("u0")) == 10


def test_equal_scores_go_by_ratings_and_then_id(model):
    counts = RATINGS["item"].value_counts()
    for _, rows in model.recommend(n=100).groupby("user"):
        keys = [(-row.score, -counts[row.item], len(row.item), row.item) for row in rows.itertuples()]
        assert keys == sorted(keys)


def test_the_order_of_rows_and_the_threads_change_nothing(spec, model):
    ratings, facts = RATINGS.sample(frac=1, random_state=1), FACTS.sample(frac=1, random_state=1)
    other = make(spec, threads=3).fit(ratings, facts, titles=TITLES)
    same(other.recommend(explain=True), model.recommend(explain=True))


def test_items_without_facts_and_a_fact_of_every_item(spec):
    everywhere = pd.DataFrame({"item": sorted(ITEMS), "predicate": "kind", "object": "thing"})
    fitted = make(spec).fit(RATINGS, pd.concat([FACTS, everywhere]))
    lists = fitted.recommend(history=["i28", "i29"], n=100, explain=True)
    assert len(lists) == len(ITEMS) - 2 and np.isfinite(lists["score"]).all()
    assert {"i28", "i29"} <= set(fitted.recommend(history=["i0"], n=100)["item"])


@pytest.mark.filterwarnings("ignore:No fact is on")
@pytest.mark.parametrize("rows", [1, 3])
def test_tiny_data(spec, rows):
    ratings = pd.DataFrame({"user": [1, 1, 2], "item": ["i0", "i3", "i3"], "rating": [5, 4, 5]}).head(rows)
    lists = make(spec).fit(ratings, FACTS).recommend(explain=True)
    assert lists[["user", "item"]].to_numpy().tolist() == ([] if rows == 1 else [[2, "i0"]])


def test_alone_and_in_batches_of_any_size(model, monkeypatch):
    everyone = model.recommend(explain=True)
    for user in ("u0", "u7"):
        same(model.recommend(user, explain=True), everyone[everyone["user"] == user])
    monkeypatch.setattr(ranker, "_CELLS", 130)
    same(model.recommend(explain=True), everyone)


def test_own_ratings_as_a_history_give_the_same_list(model):
    same(model.recommend(history=RATINGS), model.recommend())
    own = RATINGS[RATINGS["user"] == "u3"].drop(columns="user")
    same(model.recommend(history=own).drop(columns="user"), model.recommend("u3").drop(columns="user"))


def test_a_history_adds_to_a_known_user(model):
    best = model.recommend("u3")["item"][0]
    row = pd.DataFrame({"user": ["u3"], "item": [best], "rating": [5.0], "timestamp": [2e9]})
    both = pd.concat([RATINGS[RATINGS["user"] == "u3"], row])
    same(model.recommend("u3", history=row), model.recommend(history=both))
    assert not (seen("u3") | {best}) & set(model.recommend("u3", n=100, history=[best])["item"])


def test_records_are_a_history(model):
    records = [{"item": "i0", "rating": 5}, {"item": "i4", "rating": 1}]
    same(model.recommend(history=records), model.recommend(history={"i0": 5, "i4": 1}))
    same(model.recommend(history=[{"item": "i0"}]), model.recommend(history=["i0"]))
    with pytest.raises(InputError, match="list of records"):
        model.recommend(history=[{"item": "i0"}, "i1"])


def test_seen_items_on_request(model):
    whole = model.recommend("u0", n=100, seen="include")
    assert set(whole["item"]) == ITEMS
    own = whole["item"].isin(seen("u0"))
    for mode, rows in {"only": own, "exclude": ~own}.items():
        same(model.recommend("u0", n=100, seen=mode)[["item", "score"]], whole[rows][["item", "score"]])
    for row in whole[own].head(2).itertuples():
        check_sum(model.explain("u0", row.item), row.score)


def test_update_and_refit(model):
    rows = pd.DataFrame({"user": ["u3", "new"], "item": ["i5", "i0"], "rating": 5.0, "timestamp": 2e9})
    before, updated = model.recommend(), model.update(rows)
    assert updated.recommend("new")["personal"].all() and "i5" not in set(
        updated.recommend("u3", n=99)["item"]
    )
    if not method_of(model).needs_histories:
        same(updated.recommend(), model.recommend([*before["user"].unique(), "new"], history=rows))
    same(model.refit(RATINGS).recommend(explain="short"), model.recommend(explain="short"))
    same(model.recommend(), before)


def test_unknown_users_get_popular_items(model):
    lists = model.recommend(["stranger", "u0"], n=3)
    assert lists["personal"].tolist() == [False] * 3 + [True] * 3
    rows = RATINGS if model.min_rating is None else RATINGS[RATINGS["rating"] >= model.min_rating]
    assert lists["score"][:3].tolist() == rows["item"].value_counts()[:3].tolist()
    why = model.explain("stranger", lists["item"][0])
    assert why.reasons["kind"].tolist() == ["popularity"]
    check_sum(why, lists["score"][0])


def test_unknown_items_are_skipped_and_counted(model):
    with pytest.warns(InputWarning, match="2 unknown items in the history"):
        lists = model.recommend(history=["i0", "x", "y"])
    same(lists, model.recommend(history=["i0"]))
    with pytest.warns(InputWarning, match="1 unknown item in deny"):
        same(model.recommend("u0", deny=["x"]), model.recommend("u0"))


def test_an_unknown_item_to_explain_is_named(model):
    for call in (
        lambda: model.explain("u0", "zzz"),
        lambda: model.similar("zzz"),
        lambda: model.describe("zzz"),
    ):
        with pytest.raises(InputError, match="zzz"):
            call()


def test_fitting_again_starts_afresh_and_leaves_the_frames_alone(spec, model):
    ratings, facts = RATINGS.copy(), FACTS.copy()
    other = make(spec).fit(*world(users=12, items=12, seed=1)[:2])
    other.recommend(explain=True)
    assert other.fit(ratings, facts, titles=TITLES) is other
    same(other.recommend(), model.recommend())
    same(ratings, RATINGS)
    same(facts, FACTS)


def test_a_failed_fit_leaves_the_model_as_it_was(model, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    before = model.recommend("u0", explain=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(method_of(model)), "build", fail)  # the last step, when all else is learned
        model.fit(*world(users=12, items=12, seed=1)[:2])
    same(model.recommend("u0", explain=True), before)


def test_use_before_fit(spec, tmp_path):
    fresh = make(spec)
    for call in (
        fresh.recommend,
        fresh.summary,
        lambda: fresh.explain(1, 2),
        lambda: fresh.save(tmp_path / "m"),
    ):
        with pytest.raises(InputError, match="not fitted"):
            call()


def test_ids_keep_their_type(spec):
    ratings = RATINGS.assign(
        user=RATINGS["user"].str[1:].astype(int), item=RATINGS["item"].str[1:].astype(int)
    )
    facts = FACTS.assign(item=FACTS["item"].str[1:])
    fitted = make(spec).fit(pl.from_pandas(ratings), pa.Table.from_pandas(facts))
    lists = fitted.recommend("7")
    assert lists["user"].dtype == lists["item"].dtype == np.int64
    same(lists, fitted.recommend(7))
    assert all(
        type(each) is int for each in fitted.explain(7, lists["item"][0]).reasons["because_of"].dropna()
    )


def test_reasons_are_complete_and_true(model):
    stated = set(FACTS.itertuples(index=False, name=None))
    for row in model.recommend(["u0", "u1", "u2"], n=4, explain=True).itertuples():
        why = model.explain(row.user, row.item)
        check_sum(why, row.score)
        assert all(text in row.reason and text in str(why) for text in why.themes["text"])
        assert set(why.reasons["kind"]) <= KINDS
        assert set(why.reasons["because_of"].dropna()) <= seen(row.user)
        for part in why.reasons[why.reasons["kind"] == "fact"].itertuples():
            assert (row.item, part.predicate, part.object) in stated
            assert part.shared == ((part.because_of, part.predicate, part.object) in stated)


def test_why_this_one_and_not_that_one(model):
    first, *_, last = model.recommend("u0").itertuples()
    why = model.explain("u0", first.item, versus=last.item)
    check_sum(why, first.score - last.score)
    assert TITLES[first.item] in str(why) and TITLES[last.item] in str(why)


def test_similar_describe_and_profile(model):
    similar = model.similar("i0", n=5)
    assert 0 < len(similar) <= 5 and "i0" not in set(similar["item"])
    assert similar["score"].is_monotonic_decreasing
    for table in (model.describe("i0"), model.profile("u0"), model.profile(history=["i0"])):
        assert list(table.columns) == ["feature", "predicate", "object", "weight", "tfidf"]
        assert len(table) and table["weight"].is_monotonic_decreasing


def test_a_notebook_shows_the_summary_as_text(spec, model):
    assert model.summary() in html.unescape(model._repr_html_())
    shown = make(spec, leave_out=["<script>"])._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown


def test_filters_and_caps_by_fact(model):
    of = FACTS.pivot(index="item", columns="predicate", values="object")
    whole = model.recommend("u0", n=100)
    comedies = whole[whole["item"].map(of["genre"]) == "Comedy"]
    assert model.recommend("u0", n=100, only="genre: comedy")["item"].tolist() == comedies["item"].tolist()
    directors = whole["item"].map(of["director"])
    first_of_each = whole[directors.isna() | ~directors.duplicated()]
    assert (
        model.recommend("u0", n=5, at_most={"director": 1})["item"].tolist()
        == first_of_each["item"][:5].tolist()
    )


def test_muting_and_boosting_a_fact(model):
    horror = set(FACTS["item"][FACTS["object"] == "Horror"])

    def share(**steering):
        return model.recommend(n=5, **steering)["item"].isin(horror).mean()

    assert share(mute="horror") <= share() / 2
    assert share(boost=[("genre", "Horror")]) > share()
    for steering in ({"mute": "horror"}, {"boost": "horror"}):
        item = min(horror - seen("u0"))
        check_sum(model.explain("u0", item, **steering), score_of(model, item, user="u0", **steering))


def test_a_muted_item_counts_for_nothing_and_stays_unlisted(model):
    muted = model.recommend(history=["i0", "i1", "i4"], mute=["i0"])
    same(muted, model.recommend(history=["i1", "i4"], deny=["i0"]))


def test_new_items(model, tmp_path):
    if not method_of(model).uses_facts:
        with pytest.raises(InputError, match="uses no facts"):
            model.add_items(NEW_FACTS)
        return
    before = model.recommend(n=100)
    with pytest.warns(whyrec.InputWarning, match="nothing speaks for odd"):
        grown = model.add_items(NEW_FACTS.head(3), titles={"new": "Newcomer"}).add_items(NEW_FACTS.tail(1))
    same(model.recommend(n=100), before)
    after = grown.recommend(n=100, explain=True)
    kept = after[after["item"].isin(ITEMS)]
    same(kept[["user", "item", "score"]], before[["user", "item", "score"]])
    assert "Newcomer" in set(grown.recommend()["title"])
    fan = {"history": ["i0", "i6", "i21"]}
    why = grown.explain(item="new", **fan)
    check_sum(why, score_of(grown, "new", **fan))
    assert why.score > score_of(grown, "odd", **fan) and "Director 0" in set(why.reasons["object"])
    assert grown.similar("new")["item"][0] == "i0"
    assert len(grown.recommend(history=["new"])) == 10
    grown.save(tmp_path / "grown.whyrec")
    same(whyrec.load(tmp_path / "grown.whyrec").recommend(n=100, explain=True), after)


def test_saved_and_loaded(model, tmp_path):
    model.save(tmp_path / "m.whyrec")
    loaded = whyrec.load(tmp_path / "m.whyrec")
    assert type(loaded) is type(model) and loaded.summary() == model.summary()
    same(loaded.recommend(explain=True), model.recommend(explain=True))
    item = model.recommend("u0")["item"][0]
    same(loaded.explain("u0", item).reasons, model.explain("u0", item).reasons)
    same(loaded.profile("u0"), model.profile("u0"))
    loaded.save(tmp_path / "m.whyrec")
    same(pickle.loads(pickle.dumps(loaded)).recommend("u0"), model.recommend("u0"))


def test_saved_without_histories(model, tmp_path):
    if method_of(model).needs_histories:
        with pytest.raises(InputError, match="can't be saved without"):
            model.save(tmp_path / "m.whyrec", histories=False)
        return
    model.save(tmp_path / "m.whyrec", histories=False)
    assert b'"u17"' not in (tmp_path / "m.whyrec").read_bytes()
    loaded = whyrec.load(tmp_path / "m.whyrec")
    same(loaded.recommend(history=RATINGS), model.recommend())
    with pytest.raises(InputError, match="no users' histories"):
        loaded.recommend("u0")


def test_many_threads_on_one_model(model):
    users = sorted(set(RATINGS["user"]))[:12]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda user: model.recommend(user, explain=True), users))
    same(pd.concat(found), model.recommend(users, explain=True))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_fork_after_a_fit(spec, model):
    def child():
        refitted = make(spec, threads=2).fit(RATINGS, FACTS, titles=TITLES)
        same(refitted.recommend(), model.recommend())

    process = multiprocessing.get_context("fork").Process(target=child)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        process.start()
    process.join(60)
    process.kill()
    assert process.exitcode == 0


def test_another_process_gives_the_same_scores_and_reasons(tmp_path):
    expected = []
    for number, spec in enumerate(SPECS):
        fitted = make(spec).fit(RATINGS, FACTS)
        fitted.save(tmp_path / f"{number}.whyrec")
        expected.append(fitted.recommend(explain=True).to_csv(float_format="%a".__mod__))
    code = (
        "import sys, whyrec\n"
        f"for number in range({len(SPECS)}):\n"
        "    lists = whyrec.load(f'{number}.whyrec').recommend(explain=True)\n"
        "    open(f'{number}.csv', 'w', encoding='utf-8', newline='').write(lists.to_csv(float_format='%a'.__mod__))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert [(tmp_path / f"{n}.csv").read_bytes().decode() for n in range(len(SPECS))] == expected
