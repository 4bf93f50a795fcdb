"""What each kind of event does to a history and to a list."""

import numpy as np
import pandas as pd
import pytest
from tests.models.world import DAY, NEW_FACTS, START, shop

import whyrec
from whyrec import InputError, InputWarning
from whyrec.data import as_events
from whyrec.models.model import fitted_of

EVENTS, FACTS, TITLES = shop()
ORDERS = EVENTS.dropna(subset="user").assign(event="purchase")
NOW = START + 199 * DAY


def log(*rows, user="zed"):
    """Rows of an item, a kind and, if it isn't the next second, a time."""
    rows = [
        (user, item, kind, NOW + (time[0] if time else at)) for at, (item, kind, *time) in enumerate(rows)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "event", "timestamp"])


def listed(model, seen, user="zed"):
    return set(model.recommend(user, 100, seen=seen)["item"])


@pytest.fixture(scope="module")
def model():
    return whyrec.EASE().fit(ORDERS, FACTS, titles=TITLES)


@pytest.fixture(params=["fit", "update", "history"])
def taking(request, model):
    """Each gives the items listed for someone with these rows."""

    def lists(rows, seen):
        if request.param == "history":
            return set(model.recommend(history=rows.drop(columns="user"), n=100, seen=seen)["item"])
        if request.param == "update":
            return listed(model.update(rows), seen)
        return listed(whyrec.ItemKNN().fit(pd.concat([ORDERS, rows]), titles=TITLES), seen)

    return lists


def test_seen_tells_what_is_owned_from_what_was_looked_at(taking):
    rows = log(("i1", "Bought"), ("i2", "Add To Cart"), ("i3", "view"), ("i4", "watched"), ("i5", "wishlist"))
    everything = taking(rows, "include")
    assert taking(rows, "again") == {"i1", "i4"}
    assert taking(rows, "only") == {"i1", "i2", "i3", "i4", "i5"}
    assert everything - taking(rows, "not-owned") == {"i1", "i4"}
    assert everything - taking(rows, "exclude") == {"i1", "i2", "i3", "i4", "i5"}


@pytest.mark.parametrize(
    ("done", "undone"),
    [("like", "unlike"), ("Favourite", "unfavorite"), ("wishlist", "remove_from_wishlist")],
)
def test_what_is_taken_back_leaves_the_history_and_may_be_listed(taking, done, undone):
    rows = log(("i1", done), ("i1", undone), ("i2", undone), ("i2", done))
    assert taking(rows, "only") == {"i2"}
    assert "i1" in taking(rows, "exclude")


def test_a_dislike_hides_an_item_until_a_later_like(taking):
    rows = log(
        *[
            ("i1", "like"),
            ("i1", "thumbs down"),
            ("i2", "dislike"),
            ("i3", "purchase"),
            ("i3", "not_interested"),
        ],
        *[("i4", "dislike"), ("i4", "like"), ("i5", "purchase")],
    )
    for seen in ("exclude", "include", "only", "again", "not-owned"):
        assert not taking(rows, seen) & {"i1", "i2", "i3"}
    assert taking(rows, "again") == {"i4", "i5"}


def test_a_returned_purchase_is_not_owned_though_its_view_stays(taking):
    rows = log(("i1", "view"), ("i1", "purchase"), ("i1", "refund", 900), ("i2", "purchase"))
    assert (taking(rows, "again"), taking(rows, "only")) == ({"i2"}, {"i1", "i2"})


def test_scores_are_the_same_whatever_seen_leaves_out():
    auto = whyrec.Auto().fit(ORDERS).update(log(("i1", "purchase"), ("i2", "view"), ("i3", "dislike")))
    scores = auto.recommend("zed", 100, seen="include").set_index("item")["score"]
    for seen in ("again", "not-owned", "only", "exclude"):
        found = auto.recommend("zed", 100, seen=seen).set_index("item")["score"]
        assert list(found) == pytest.approx(list(scores[found.index]))


def test_a_return_with_the_date_of_its_purchase_cancels_it_whatever_the_baskets_are_called():
    bought = pd.DataFrame({"user": range(100), "item": "a", "basket": [str(1000 + n) for n in range(100)]})
    both = pd.concat([bought.assign(quantity=1), bought.assign(quantity=-1, basket="C" + bought["basket"])])
    kept = bought.assign(item="b", quantity=1)
    fitted = fitted_of(
        whyrec.Popular().fit(pd.concat([both, kept]).assign(timestamp=NOW).sample(frac=1, random_state=0))
    )
    assert fitted.catalog.items.keys == ["b"]


def test_many_carts_and_removals_leave_what_came_last(model):
    kinds = ["cart", "removal"] * 10_000 + ["cart"]
    histories = fitted_of(model.update(log(*(("i1", kind) for kind in kinds)))).known.histories
    assert histories.between(len(histories) - 1, len(histories)).events.times.tolist() == [NOW + 20_000]


def test_the_table_of_kinds_is_kept_and_obeyed_by_later_events(tmp_path):
    kinds = {"banner": "impression", "sold": "purchase", "quote": {"weight": 0.6, "verb": "asked about"}}
    rows = pd.concat([ORDERS, log(("i1", "banner"), ("i2", "quote"), ("i3", "view"), user="ann")])
    whyrec.ItemKNN().fit(as_events(rows, kinds=kinds, weights={"view": 0}), titles=TITLES).save(
        tmp_path / "m"
    )
    later = log(("i1", "Banner"), ("i2", "quote"), ("i3", "view"), ("i4", "SOLD"))
    model = whyrec.load(tmp_path / "m")
    for each in (model.update(later), model.refit(pd.concat([ORDERS, later]))):
        assert (listed(each, "only"), listed(each, "again")) == ({"i2", "i4"}, {"i4"})
        history = fitted_of(each).one_person(whyrec.Query("zed")).histories
        assert sorted(history.events.weights) == [0.6, 1]
        assert each.explain("zed", "i2", seen="only").short.startswith("You asked about")


def test_an_unknown_kind_weighs_little_and_says_so(model):
    with pytest.warns(InputWarning, match="unknown kind, such as 'hovered', so each weighs 0.2"):
        updated = model.update(log(("i1", "hovered")))
    assert (listed(updated, "only"), listed(updated, "again")) == ({"i1"}, set())


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ({"sold": "purchse"}, "Did you mean 'purchase'"),
        ({"quote": {"verb": "quoted"}}, "has no weight"),
        ({"quote": {"weight": 1, "own": True}}, "A kind has a weight"),
        ({"click": "view", "view": "impression"}, "Give one of them a weight"),
        ({"return": 1}, "takes events back"),
    ],
)
def test_a_bad_table_of_kinds(kinds, message):
    with pytest.raises(InputError, match=message):
        as_events(ORDERS, kinds=kinds)


def test_events_of_an_unknown_item_count_once_it_is_added(model, tmp_path):
    with pytest.warns(InputWarning, match="lacks 1 item"):
        model.update(log(("new", "purchase"), ("i1", "purchase"))).save(tmp_path / "m")
    added = whyrec.load(tmp_path / "m").add_items(NEW_FACTS[NEW_FACTS["item"] == "new"])
    assert listed(added, "again") == {"new", "i1"}


def test_a_refit_with_facts_keeps_added_items(model):
    added = model.add_items(NEW_FACTS[NEW_FACTS["item"] == "new"])
    assert "new" in set(added.refit(ORDERS, FACTS).recommend("u1", 100, only="Horror")["item"])
    restated = pd.concat([FACTS, pd.DataFrame([("new", "genre", "Comedy")], columns=FACTS.columns)])
    assert "new" not in set(added.refit(ORDERS, restated).recommend("u1", 100, only="Horror")["item"])


def test_one_account_moves_neither_the_calendar_nor_the_bestsellers():
    times = NOW + np.r_[np.arange(3000) * 7200.0 - 100 * DAY]
    bot = pd.DataFrame(
        {"user": "bot", "item": "i29", "timestamp": times, "basket": [f"x{n}" for n in range(3000)]}
    )
    with pytest.warns(InputWarning, match="all but ends"):
        after = fitted_of(
            whyrec.Popular().fit(pd.concat([ORDERS, bot.assign(quantity=9, event="purchase")]))
        ).catalog
    before = fitted_of(whyrec.Popular().fit(ORDERS)).catalog
    assert after.calendar.gap == pytest.approx(before.calendar.gap, rel=0.03)
    assert after.calendar.now == pytest.approx(before.calendar.now, abs=DAY)
    sold, sells = (each.popularity[each.items.number("i29")] for each in (before, after))
    assert sold < sells <= 1.1 * sold + 1


@pytest.mark.parametrize("unmatched", [False, True])
def test_a_readers_own_cancelling_hides_no_row_from_the_model(unmatched):
    rows = log(
        ("i1", "purchase", 0),
        ("i1", "return", 100),
        ("i2", "purchase", 0),
        ("i2", "return", 100),
        ("i3", "return", 100),
    )
    rows["quantity"] = [2, 1, 1, 1, 1]
    table = as_events(pd.concat([ORDERS, rows]), unmatched=unmatched)
    model = whyrec.Popular().fit(table)
    for again in (rows[1:2], rows[2:3], log(("i3", "purchase", 0)), as_events(rows, unmatched=unmatched)):
        assert listed(model.update(again), "again") == {"i1"}
    table.drop(index=table.index[table["user"] == "zed"], inplace=True)
    assert fitted_of(whyrec.Popular().fit(table)).known.users.number("zed") < 0


def test_what_was_bought_and_disliked_steers_no_list(model):
    liked = model.update(log(("i2", "purchase")))
    both = liked.update(log(("i1", "purchase"), ("i1", "dislike")))
    pd.testing.assert_frame_equal(
        both.recommend("zed", explain="short"), liked.recommend("zed", deny="i1", explain="short")
    )


def test_a_refit_tells_of_updates_that_its_data_lacks(model):
    with pytest.warns(InputWarning, match="had 1 event later than all of this data"):
        model.update(log(("i1", "purchase", 9 * DAY))).refit(ORDERS)
