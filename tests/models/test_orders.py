"""Order logs, from a fit to lists."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from tests.models.world import DAY, SPECS, START, clicks, make, shop, training, world

import whyrec
from whyrec import InputError
from whyrec.evaluation import holdout, measure, time_cut
from whyrec.models.auto.cuts import cuts
from whyrec.models.auto.validation import cut_folds
from whyrec.models.model import fitted_of

EVENTS, FACTS, TITLES = shop()
NOW = EVENTS["timestamp"].max()
CUSTOMERS = EVENTS.dropna(subset="user")
LOGS = {
    "dated": EVENTS,
    "numbered": CUSTOMERS.assign(timestamp=CUSTOMERS.groupby("user")["timestamp"].rank(method="dense")),
    "baskets only": EVENTS.drop(columns="timestamp"),
    "times only": CUSTOMERS[["user", "item", "timestamp"]],
    "rows only": CUSTOMERS[["user", "item"]],
    "clicks": clicks()[0],
}


@pytest.fixture(scope="module")
def model():
    return whyrec.Auto().fit(EVENTS, FACTS, titles=TITLES)


def bought(user, events=EVENTS):
    return events["item"][(events["user"] == user) & (events["item"] != "POST")].value_counts()


def order(user, items, quantity=1, basket="later", days=1):
    return pd.DataFrame(
        {"user": user, "item": items, "timestamp": NOW + days * DAY, "basket": basket, "quantity": quantity}
    )


def scores(model, *user, **options):
    lists = model.recommend(*user, **{"n": 99, "seen": "include"} | options)
    return dict(zip(lists["item"], lists["score"], strict=True))


def check_lists(model, events, tmp_path):
    whole = model.recommend("u1", n=99, seen="include", explain="short")
    assert set(whole["item"]) == set(events["item"]) - {"POST"}
    own = whole["item"].isin(bought("u1", events).index)
    for seen, rows in {"only": whole[own], "exclude": whole[~own]}.items():
        lists = model.recommend("u1", n=99, seen=seen)
        assert lists["item"].tolist() == rows["item"].tolist() and lists["score"].tolist() == pytest.approx(
            rows["score"].tolist()
        )
        parts = model.explain("u1", lists["item"][0]).reasons["contribution"]
        assert parts.sum() == pytest.approx(lists["score"][0], abs=1e-5 * parts.abs().sum())
    rows = events[events["user"] == "u1"]
    assert scores(model, history=whyrec.data.as_events(rows)) == pytest.approx(scores(model, "u1"))
    model.save(tmp_path / "m")
    loaded = whyrec.load(tmp_path / "m")
    assert loaded.summary() == model.summary()
    for ask in (
        lambda m: m.recommend(["u1", "nobody"], seen="include", explain="short"),
        lambda m: m.together("i1", explain=True),
    ):
        assert_frame_equal(ask(loaded), ask(model), check_exact=True)


@pytest.mark.parametrize(
    "spec", [spec for spec in SPECS if "pearson" not in spec and "min_rating" not in spec]
)
def test_every_model_takes_a_log(spec, tmp_path):
    check_lists(make(spec).fit(EVENTS, FACTS, titles=TITLES), EVENTS, tmp_path)


@pytest.mark.parametrize("name", list(LOGS)[1:])
def test_logs_without_dates_times_or_baskets(name, tmp_path):
    model = whyrec.Auto().fit(events := LOGS[name], FACTS, titles=TITLES)
    check_lists(model, events, tmp_path)
    assert (fitted_of(model).catalog.calendar.now is None) == (name not in ("times only", "clicks"))
    firsts = model.recommend(n=1, seen="include")
    assert np.mean([row.item in bought(row.user, events) for row in firsts.itertuples()]) > 0.7


@pytest.mark.parametrize("name", LOGS)
def test_updates_give_the_histories_of_the_whole_log(name):
    events = whyrec.data.as_events(LOGS[name])
    cuts = (
        events.index.to_series().groupby(events.get("basket", events.index)).transform("min")
        * 10
        // len(events)
    )
    whole, model = whyrec.ItemKNN(recency=2).fit(events), whyrec.ItemKNN(recency=2).fit(events[cuts < 8])
    updated = model.update(events[cuts == 8]).update(events[cuts == 9])
    assert updated.summary() == whole.summary()
    for user in ("u1", "u2", "u3"):
        assert scores(updated, user) == pytest.approx(scores(model, history=events[events["user"] == user]))


def test_the_same_event_in_two_updates_without_times_is_a_repeat():
    model, again = whyrec.Popular().fit(LOGS["rows only"]), pd.DataFrame({"user": ["new"], "item": ["i0"]})
    histories = fitted_of(model.update(again).update(again)).known.histories
    assert histories.events.counts[-1] == 2


def test_dated_events_come_after_those_of_a_log_without_times():
    model, item = whyrec.ItemKNN(recency=1).fit(LOGS["baskets only"]), bought("u1").index[0]
    for rows in (order("u1", ["i29"]), order("u1", [item], -99)):
        assert scores(model.update(rows), "u1") == scores(model.update(rows.drop(columns="timestamp")), "u1")
    assert item not in scores(model.update(rows), "u1", seen="only")


def test_the_order_of_a_dated_logs_rows_changes_nothing(model):
    other = whyrec.Auto(threads=3).fit(EVENTS.sample(frac=1, random_state=0), FACTS, titles=TITLES)
    assert_frame_equal(*(each.recommend(seen="include", explain="short") for each in (other, model)))


def test_repeats_beat_first_purchases_and_are_named_parts(model):
    assert "can't tune" not in model.summary()
    train, test = time_cut(EVENTS)
    fitted = whyrec.Auto().fit(train, FACTS, titles=TITLES)
    again, new = (measure(fitted.recommend(seen=seen), test, train=train) for seen in ("include", "exclude"))
    assert again["ndcg"] > 1.5 * new["ndcg"] and again["ndcg_repeats"] > new["ndcg_repeats"] == 0
    why = model.explain("u1", staple := bought("u1").index[0])
    repeats = why.reasons[why.reasons["kind"] == "repeat"]
    assert (
        repeats["contribution"].sum() > 0
        and set(repeats["because_of"]) == {staple}
        and repeats["predicate"].is_unique
    )
    assert "repeat" in set(why.themes["kind"])


def test_someone_unknown_gets_what_sells_now():
    rows = [(n, "old", START, n) for n in range(30)] + [
        (n, "new", START + 300 * DAY, 99 + n) for n in range(6)
    ]
    model = whyrec.Auto().fit(pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket"]))
    lists = model.recommend("nobody", explain="short")
    assert lists["item"].tolist() == ["new", "old"] and lists["reason"][0] == "6 people bought this."
    assert model.recommend("nobody", seen="only").empty


def test_together_finds_the_pair(model):
    best = whyrec.Popular().fit(EVENTS, titles=TITLES).together(["i1", "POST"], explain="short").iloc[0]
    assert (best["item"], best["reason_items"]) == ("i4", ["i1"])
    assert best["reason"] == "Often bought with Film 1."
    lists = model.together(["i1", "i2"], n=99, deny="i4", only="genre: Comedy")
    assert list(lists.columns) == ["item", "rank", "score", "title"] and set(lists["item"]) <= {
        f"i{n}" for n in range(7, 28, 3)
    }
    assert model.together([], explain="short").empty
    with pytest.warns(whyrec.InputWarning, match="1 unknown item in the basket"):
        assert model.together(["i1", "x"]).equals(model.together("i1"))
    with pytest.raises(InputError, match="about a person"):
        model.together("i1", seen="only")


def test_guests_tell_what_goes_together_and_are_no_users():
    guests = pd.concat(order(None, ["i0", "i29"], basket=f"g{n}") for n in range(40))
    model = whyrec.ItemKNN().fit(pd.concat([EVENTS, guests]), titles=TITLES)
    assert model.together("i0")["item"][0] == "i29"
    assert set(model.recommend(n=1)["user"]) == set(CUSTOMERS["user"])
    assert model.update(guests).summary() == model.summary()
    assert whyrec.Auto().fit(EVENTS.drop(columns="user"), titles=TITLES).together("i1")["item"][0] == "i4"


def test_fees_are_listed_only_on_request_and_can_be_left_out(model):
    for lists in (
        model.recommend([*CUSTOMERS["user"].unique(), "nobody"], n=99, seen="include"),
        model.similar("i0", n=99),
        model.together("i0", n=99),
    ):
        assert "POST" not in set(lists["item"])
    assert model.recommend("nobody", allow=["POST"])["item"].tolist() == ["POST"]
    without = whyrec.ItemKNN(leave_out=["POST", "i5"]).fit(EVENTS)
    assert_frame_equal(
        without.recommend(), whyrec.ItemKNN().fit(EVENTS[~EVENTS["item"].isin(["POST", "i5"])]).recommend()
    )
    assert without.refit(EVENTS).summary() == without.summary()
    with pytest.warns(whyrec.InputWarning, match="'POSTT'"):
        whyrec.Popular(leave_out="POSTT").fit(EVENTS)
    with pytest.raises(InputError, match="every item"):
        whyrec.Popular(leave_out=set(EVENTS["item"])).fit(EVENTS)


def test_an_update_counts_at_once_and_changes_nothing_else(model):
    item, before = model.recommend("u1")["item"][9], scores(model, "u1")
    updated = model.update(pd.concat([order("u1", [item]), order("new", ["i1"], basket="first")]))
    assert item in set(updated.recommend("u1", n=99, seen="only")["item"])
    assert (
        scores(updated, "u1")
        == scores(model, "u1", history=order("u1", [item]))
        != before
        == scores(model, "u1")
    )
    assert scores(updated, "u2") == scores(model, "u2") and updated.recommend("new")["personal"].all()
    with pytest.raises(InputError, match="no column of users"):
        model.update(pd.DataFrame({"item": ["i0"]}))


@pytest.mark.parametrize("by", ["update", "history"])
def test_a_return_cancels_its_purchase(model, by):
    def after(rows, **options):
        return (
            model.update(rows).recommend("u1", n=99, **options)
            if by == "update"
            else model.recommend("u1", n=99, history=rows, **options)
        )

    own = EVENTS[EVENTS["user"] == "u1"]
    item = bought("u1").index[0]
    amount = own["quantity"][own["item"] == item].sum()
    assert item in set(after(order("u1", [item], 1 - amount), seen="only")["item"])
    lists = after(order("u1", [item], -amount), explain="short")
    assert item in set(lists["item"]) and not any(item in cited for cited in lists["reason_items"])
    assert lists["score"].tolist() == pytest.approx(
        model.recommend(history=own[own["item"] != item], n=99)["score"].tolist()
    )
    never = model.recommend("u1")["item"][0]
    assert after(order("u1", [never], -1)).equals(model.recommend("u1", n=99))
    everything = order("u1", own["item"].unique(), -99)
    assert not after(everything)["personal"].any()


def test_rows_that_name_no_kind_are_of_the_logs_main_kind(model):
    plain = model.recommend(history=["i1"], seen="include", explain="short")
    assert_frame_equal(model.recommend(history=[{"item": "i1"}], seen="include", explain="short"), plain)
    rows = pd.DataFrame({"user": ["new"], "item": ["i1"], "timestamp": NOW})
    assert model.update(rows).update(order("new", ["i1"], -1)).recommend("new", seen="only").empty


def test_a_refit_keeps_the_choices_and_makes_no_search(model, monkeypatch):
    monkeypatch.setattr("whyrec.models.auto.model.search", None)
    assert_frame_equal(
        *(each.recommend(seen="include", explain="short") for each in (model.refit(EVENTS), model))
    )
    more = pd.concat([EVENTS, *(order(f"u{n}", ["fresh"], basket=f"later{n}") for n in range(20))])
    refitted = model.refit(more)
    assert refitted.recommend("nobody")["item"][0] == "fresh" and "fresh" not in scores(model, "nobody")
    assert (fitted_of(refitted).learned["weights"] == fitted_of(model).learned["weights"]).all()
    with pytest.raises(InputError, match="Use fit"):
        model.refit(world()[0])


@pytest.mark.parametrize("log", ["dated", "numbered", "baskets only", "ratings"])
def test_the_last_item_of_a_list_counts_most(log):
    model = whyrec.ItemKNN(recency=0.1).fit(LOGS[log] if log in LOGS else world()[0])
    first, last = (
        model.explain(item="i4", history=history).reasons.groupby("because_of")["contribution"].sum()
        for history in (["i1", "i7"], ["i7", "i1"])
    )
    assert first["i1"] < last["i1"] and first["i7"] > last["i7"]
    assert scores(model, history=pd.DataFrame({"item": ["i7", "i1"]})) == pytest.approx(
        scores(model, history=["i7", "i1"])
    )


def test_diversity_reorders_and_keeps_the_scores(model):
    genre, exact = (
        FACTS[FACTS["predicate"] == "genre"].set_index("item")["object"],
        scores(model, "u1", seen="exclude"),
    )
    plain, varied = (model.recommend(n=5, diversity=each, explain="short") for each in (0, 0.7))
    assert (
        varied["item"].map(genre).groupby(varied["user"]).nunique().mean()
        > plain["item"].map(genre).groupby(plain["user"]).nunique().mean()
    )
    own = varied[varied["user"] == "u1"]
    assert own["score"].tolist() == [exact[item] for item in own["item"]] and own["score"].iloc[0] == max(
        exact.values()
    )
    assert scores(model, "u1", seen="exclude", diversity=1) == exact
    bare = whyrec.ItemKNN().fit(EVENTS)
    assert not bare.recommend(n=5, diversity=0.7)["item"].equals(bare.recommend(n=5)["item"])
    for bad in (-0.1, 2, "much"):
        with pytest.raises(InputError, match="diversity"):
            model.recommend("u1", diversity=bad)


CATALOG = pd.DataFrame(
    {
        "item": [f"i{n}" for n in range(29)],
        "price": 0.35 * np.arange(29) + 0.1,
        "released": pd.date_range("2019-11-20", periods=29, freq="7D").strftime("%Y-%m-%d"),
    }
).round(2)


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    """The values must outlast added items, a refit and a file."""
    model = whyrec.EASE().fit(EVENTS[EVENTS["item"] != "i28"], CATALOG.head(28), titles=TITLES)
    model.add_items(CATALOG.tail(1)).refit(EVENTS[EVENTS["item"] != "i28"]).save(
        path := tmp_path_factory.mktemp("priced") / "m"
    )
    return whyrec.load(path)


@pytest.mark.parametrize(
    ("only", "rows"),
    [
        ("price < 5", "price < 5"),
        ("price<=5", "price <= 5"),
        ("Price = 5", "price == 5"),
        ("price != 5", "price != 5"),
        (["price > 2.2", "price >= 9"], "price >= 9"),
        ("released >= 2020-01-08", "released >= '2020-01-08'"),
        ("released < 2020", "released < '2020'"),
        ("released = 2020-01-08", "released == '2020-01-08'"),
        ("released <= 2020-01", "released < '2020-02'"),
        ("released > 2020-01", "released >= '2020-02'"),
    ],
)
def test_filters_on_numbers_and_dates(priced, only, rows):
    assert set(scores(priced, "u1", only=only)) == set(CATALOG.query(rows)["item"]) != set()


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ("price < cheap", "plain number"),
        ("released > 2020-13-45", "a date"),
        ("cost < 5", "predicate 'cost'"),
    ],
)
def test_a_comparison_that_cant_work(priced, only, message):
    with pytest.raises(InputError, match=message):
        priced.recommend("u1", only=only)


def spread_out(events):
    """Each line of a basket has a time of its own, and baskets overlap."""
    return events.assign(
        timestamp=events["timestamp"] + np.random.default_rng(0).integers(0, 5 * DAY, len(events))
    )


@pytest.mark.parametrize(
    "events", [spread_out(EVENTS), LOGS["numbered"], LOGS["baskets only"]], ids=["dated", "numbered", "bare"]
)
def test_no_split_or_fold_divides_a_basket(events):
    for split in [holdout, time_cut][: 1 + ("timestamp" in events)]:
        train, test = split(events)
        assert len(train) + len(test) == len(events) and not set(train["basket"]) & set(test["basket"])
    data = training(events)
    found = list(cuts(data, None, seed=0))
    assert len(found) == 3
    for cut in found:
        kept, held = (data.histories.where_events(each) for each in (cut.trained, cut.held_out))
        assert not set(kept.events.baskets) & set(held.events.baskets)
        latest = np.full(len(kept), -np.inf)
        np.maximum.at(latest, kept.baskets.owners, kept.baskets.times)
        assert (held.baskets.times > latest[held.baskets.owners]).all()
    for fold in cut_folds(data, seed=0, most=3):
        assert fold.first.relevant.multiply(fold.first.histories.matrix()).nnz == 0


def test_a_later_repeat_leaves_the_first_purchase_in_training():
    rows = pd.DataFrame({"user": 1, "item": ["a", "b", "c", "a"], "timestamp": [1, 2, 3, 4]})
    for train, test in (time_cut(rows, at=4), holdout(rows, 0.25)):
        assert (train["item"].tolist(), test["item"].tolist()) == (["a", "b", "c"], ["a"])


def test_a_comparison_reports_repeats_apart_and_beside_the_baselines():
    comparison = whyrec.experiments.compare(EVENTS, models=["ease"], titles=TITLES)
    table = comparison.table.set_index("model")
    assert set(table.index) == {"ease", "own count", "recent bestsellers"}
    assert (
        table[["ndcg", "ndcg_first", "ndcg_repeats", "coverage", "diversity"]].stack().between(0.01, 1).all()
    )
    train, test = time_cut(EVENTS)
    test = test[test["user"].isin(train["user"].dropna())]
    lists = whyrec.EASE().fit(train, titles=TITLES).recommend(seen="include")
    assert table["ndcg"]["ease"] == pytest.approx(measure(lists, test)["ndcg"])
    assert table["ndcg"]["own count"] > table["ndcg"]["recent bestsellers"] and "own count" in str(comparison)


@pytest.mark.parametrize("days", [90, 3650])
def test_a_stray_date_does_not_make_the_log_ancient(model, days):
    with pytest.warns(whyrec.InputWarning, match="all but ends on .* Later: 1 row"):
        later = model.refit(pd.concat([EVENTS, order("u1", ["typo"], days=days)]))
    for user in ("u0", "stranger"):
        before, after = (each.recommend(user, n=5) for each in (model.refit(EVENTS), later))
        assert "typo" not in list(after["item"])
        assert list(after["score"]) == pytest.approx(list(before["score"]), rel=0.1)


def test_buy_again_says_so_and_together_cites_the_basket(model):
    again = model.recommend(CUSTOMERS["user"].unique(), n=4, seen="only", explain="short")
    assert again["reason"].str.match("You bought this").all()
    assert model.together(["i1"], n=1, explain="short")["reason_items"][0] == ["i1"]


def test_an_added_product_may_have_the_logs_own_columns():
    facts = pd.DataFrame(
        {"item": [f"i{n}" for n in range(30)], "title": "TEA CUP", "price": np.arange(30) + 0.5}
    )
    new = pd.DataFrame({"StockCode": ["new"], "Description": ["RED TEA CUP"], "UnitPrice": [3.75]})
    model = whyrec.AttributeKNN().fit(CUSTOMERS, facts).add_items(new)
    assert list(model.recommend("u0", allow=["new"], only="price < 5")["item"]) == ["new"]


def test_the_summary_takes_no_click_for_a_basket():
    orders = pd.DataFrame(
        {"user": [1, 1, 2], "item": ["a", "b", "a"], "basket": [7, 7, 8], "event": "purchase"}
    )
    looks = pd.DataFrame({"user": [1, 2], "item": ["b", "b"], "event": "click"})
    log = pd.concat([orders, looks]).assign(timestamp=START + DAY * np.array([0, 0, 1, 2, 3]))
    assert "3 events in 2 baskets," in whyrec.Popular().fit(log[:3]).summary()
    assert "5 events (3 of the kind 'purchase', in 2 baskets)," in whyrec.Popular().fit(log).summary()


def test_a_fee_that_the_catalog_lacks_is_known_by_its_id():
    events, _, titles = shop()
    del titles["POST"]
    model = whyrec.ItemKNN().fit(events.replace({"item": {"POST": "VERSAND"}}), titles=titles)
    assert "VERSAND" not in set(model.recommend(seen="include")["item"])
