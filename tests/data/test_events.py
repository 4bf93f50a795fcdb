import numpy as np
import pandas as pd
import pytest
from tests.data.logs import LOG, export, some

import whyrec
from whyrec import InputError, InputWarning
from whyrec.data import (
    WORDS,
    as_events,
    as_facts,
    as_interactions,
    as_ratings,
    is_events,
    likely_fees,
    read_dataset,
)
from whyrec.data.catalog import Hints
from whyrec.data.facts import facts_and_titles
from whyrec.data.matching import worded_like
from whyrec.data.tables import runs

ORDERS = """Invoice,SKU,Description,Qty,Order Date,Unit Price,Customer ID
1,100,RED JUMBO BAG,5,2024-01-01,2,ann
1,POST,Postage,1,2024-01-01,9,ann
2,100,RED JUMBO BAG,2,2024-01-02,3,ann
3,200,"MUG, BLUE",1,2024-01-03,4,
C4,100,damaged,-3,2024-01-04,7,ann
C5,200,"MUG, BLUE",-1,2024-01-05,4,bo
"""


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    return tmp_path / "orders.csv"


def test_a_return_cancels_the_latest_purchases_and_a_guest_stays(orders):
    events = whyrec.read_events(orders)
    assert list(events) == ["user", "item", "timestamp", "basket", "quantity"]
    assert events.drop(columns="timestamp").fillna("?").to_numpy().tolist() == [
        ["ann", "100", "1", 4],
        ["ann", "POST", "1", 1],
        ["?", "200", "3", 1],
    ]
    pd.testing.assert_frame_equal(as_interactions(events), events)
    assert len(as_events(pd.concat([events, events[1:]]))) == 5
    assert as_ratings(events)["item"].tolist() == ["100", "POST"]


def test_an_unmatched_return_is_kept_on_request(orders):
    events = whyrec.read_events(orders, unmatched=True)
    assert events.iloc[-1][["user", "item", "quantity", "event"]].tolist() == ["bo", "200", 1, "return"]
    pd.testing.assert_frame_equal(as_events(events, unmatched=True), events)
    assert len(as_events(events)) == 3


def test_netting_is_that_of_a_stack():
    random = np.random.default_rng(0)
    pairs, amounts = random.integers(20, size=400), random.integers(-4, 6, 400).astype(float)
    left = amounts.copy()
    for row in np.flatnonzero(amounts < 0):
        for earlier in reversed(range(row)):
            if pairs[earlier] == pairs[row] and left[earlier] > 0:
                taken = min(left[earlier], -left[row])
                left[earlier] -= taken
                left[row] += taken
    log = pd.DataFrame({"user": pairs, "item": 1, "basket": np.arange(400), "quantity": amounts})[
        amounts != 0
    ]
    kept = as_events(log, unmatched=True)
    assert dict(zip(kept["basket"], kept["quantity"], strict=True)) == {
        at: abs(left[at]) for at in left.nonzero()[0]
    }


def test_kinds_are_named_alike_and_weighed():
    kinds = ["View", "add_to_cart", "remove_from_cart", "AddToCart", "transaction", "Watch", "view"]
    log = pd.DataFrame({"user": [1, 1, 1, 1, 1, 1, None], "item": 7, "action": kinds})
    with pytest.warns(InputWarning, match="1 row with neither a user nor a basket"):
        events = as_events(log, weights={"view": 0.1})
    assert events["event"].tolist() == ["view", "cart", "purchase", "watch"]
    assert as_events(events)["weight"].tolist() == [0.1, 0.5, 1, 1]
    assert as_events(events, weights={"cart": 0})["weight"].tolist() == [0.1, 1, 1]
    with pytest.raises(InputError, match="Did you mean 'view'"):
        as_events(events, weights={"veiw": 1})


def test_a_row_that_is_no_event_is_named(orders):
    orders.write_text(ORDERS.replace(",2,2024", ",two,2024"))
    with pytest.raises(InputError, match="line 4: the quantity 'two' is not a number"):
        whyrec.read_events(orders)


def test_logs_are_told_from_ratings():
    once = pd.DataFrame({"user": range(30), "item": 1})
    twice = pd.concat([once, once])
    assert is_events(as_interactions(twice))
    assert is_events(as_interactions(once.assign(order_id=range(30))))
    assert is_events(as_interactions(as_events(once)[:5]))
    for table in (
        once,
        once.assign(quantity=2),
        once.assign(rating=3, session_id=1),
        once.assign(type="film"),
    ):
        assert not is_events(as_interactions(table))
    with pytest.warns(InputWarning, match="merged 30"):
        assert not is_events(as_interactions(twice.assign(plays=4)))


def test_a_log_describes_its_items(orders):
    events, facts, titles = read_dataset(orders)
    assert (
        titles
        == whyrec.read_titles(orders)
        == {"100": "RED JUMBO BAG", "POST": "Postage", "200": "MUG, BLUE"}
    )
    pd.testing.assert_frame_equal(facts, whyrec.read_facts(orders))
    assert facts[facts["item"] == "100"]["value"].dropna().tolist() == [3]
    assert likely_fees(events, titles) == ["POST"]
    assert likely_fees(events, {"100": "Carriage clock", "POST": "Post box", "200": "Next day delivery"}) == [
        "200"
    ]


def test_phrases_skip_stop_words_numbers_and_punctuation():
    catalog = {"id": [1, 2], "description": ["Set of 3 Jumbo Bags, <b>Größe</b> 1.5L (1999)", "红茶"]}
    facts = as_facts(catalog)
    assert list(facts) == ["item", "predicate", "object"] and set(facts["predicate"]) == {WORDS}
    assert facts["object"].tolist() == [
        "set",
        "jumbo",
        "bags",
        "jumbo bags",
        "größe",
        "1.5l",
        "红",
        "茶",
        "红茶",
    ]
    films = {"id": [1], "title": ["Heat"], "genre": ["Crime"]}
    assert as_facts(films)["object"].tolist() == ["Crime"]
    assert as_facts(films, text=["title"])["object"].tolist() == ["Crime", "heat"]
    assert as_facts(films | {"plot": ["A heist"]}, text=[])["object"].tolist() == ["Crime"]


def test_exact_numbers_and_words_reach_a_model_with_a_new_item():
    facts = as_facts(
        {"id": [1, 2], "price": ["$4.50", "$12"], "added": ["2020-01-02", "1970-01-02"], "brand": "X"}
    )
    assert facts["value"].fillna(-1).tolist() == [4.5, 12, 1577923200, 86400, -1, -1]
    pd.testing.assert_frame_equal(as_facts(facts), facts)
    known = {"price": ["4 to 5"], WORDS: ["mug"], "brand": ["X"]}
    new = facts_and_titles(
        {"id": [3], "name": ["Red Mug"], "price": [4.25], "brand": ["X"]}, Hints(predicates=known)
    )
    worded = worded_like(new[0], known)
    assert worded["object"].tolist() == ["4 to 5", "X", "red", "mug", "red mug"]
    assert worded["value"][0] == 4.25


def test_a_long_log_is_read_by_runs_as_a_short_one_is_by_rows(tmp_path, monkeypatch):
    path = export(tmp_path, {"customer_id": some("", LOG["user"])})
    by_rows = whyrec.read_events(path)
    monkeypatch.setattr(runs, "_LONG", 100)
    pd.testing.assert_frame_equal(whyrec.read_events(path), by_rows)
