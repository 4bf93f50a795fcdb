"""Each doubt is voiced, and each of its answers, typed as the message spells it, gives the right rows and no doubt."""

import json
import re
import shlex
import warnings

import pandas as pd
import pytest
from tests.data.files import refused, saved
from tests.data.logs import LOG, PLAIN, SECONDS, SOME, export, pairs, some
from tests.data.test_advice import complaint
from tests.data.test_dataset import load

import whyrec
from whyrec.data import read_dataset

ALL, REST = pairs(LOG), pairs(LOG[~SOME])
OTHER_USERS = "k" + (LOG["order"] % 9).astype(str)
OTHER_ITEMS = "V" + (LOG.index % 11).astype(str)
GUESTS = pairs(LOG.assign(user=LOG["user"].mask(SOME, "")))
LISTS = LOG["item"].mask(SOME, LOG["item"] + "|P100")


def follow(path, cause, when, gaps=()):
    """The rows that come of one answer, with these values in its gaps."""
    said = complaint(path)
    assert cause in said, said
    advice = re.search(rf"{when}[^.]*?, give (--.*?)\.(?: [A-Z]|\n|$)", said)[1]
    for gap in gaps:
        advice = advice.replace("...", gap, 1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        events = load(path, *shlex.split(advice)).ratings
    assert [str(each.message) for each in caught if ", give --" in str(each.message)] == []
    return events


@pytest.mark.parametrize(
    ("columns", "cause", "answers"),
    [
        (
            {"member_id": OTHER_USERS},
            "user column could be",
            {"For 'customer_id'": ALL, "For 'member_id'": pairs(LOG.assign(user=OTHER_USERS))},
        ),
        (
            {"product_id": OTHER_ITEMS},
            "item column could be",
            {"For 'sku'": ALL, "For 'product_id'": pairs(LOG.assign(item=OTHER_ITEMS))},
        ),
        (
            {"customer_id": some("", LOG["user"]), "email": LOG["user"]},
            "they have 'email'",
            {"To know": ALL, "To leave": GUESTS},
        ),
        (
            {"customer_id": some("Walk-in", LOG["user"])},
            "looks like a missing one",
            {"If it is": GUESTS, "If it is one": pairs(LOG.assign(user=some("Walk-in", LOG["user"])))},
        ),
        (
            {"sku": some("", LOG["item"]), "product_name": "Mug " + LOG["item"]},
            "they have 'product_name'",
            {"If those": pairs(LOG.assign(item=some("Mug " + LOG["item"], LOG["item"]))), "If not": REST},
        ),
        ({"status": some("parked", "paid")}, "'parked' (24)", {"To skip": REST, "If all": ALL}),
        (
            {"remark": some("Cancelled", "ok")},
            "'Cancelled' in 'remark'",
            {"To skip": REST, "If it changes": ALL},
        ),
        (
            {"is_test": some("1", "0")},
            "20% of the rows have 'is_test'",
            {"To skip": REST, "If it changes": ALL},
        ),
        ({"qty_refunded": some("1", "0")}, "'qty_refunded'", {"To skip": REST}),
        ({"paid": some("", "yes")}, "its yes and its no count alike", {"To skip": REST}),
        (
            {"line_type": some("shipping", "goods")},
            "were read as items",
            {"If they are none": REST, "If they are,": ALL},
        ),
        ({"total": some("-4.50", "4.50")}, "negative 'total'", {"To skip": REST, "If they count": ALL}),
        ({"channel": some("test", "web")}, "'test' in 'channel'", {"To skip": REST}),
        ({"Type": some("Ledger", "Item")}, "were read as items", {"If they are none": REST}),
        ({"zz": some("Q", "R")}, "left out 'zz'", {"If all rows do count alike": ALL}),
        (
            {"sku": LISTS},
            "look like lists",
            {
                "If they are": sorted(ALL + [(user, "P100") for user in LOG["user"][SOME]]),
                "If not": pairs(LOG.assign(item=LISTS)),
            },
        ),
    ],
)
def test_each_answer_gives_its_rows(tmp_path, columns, cause, answers):
    for when, right in answers.items():
        assert (
            pairs(follow(export(tmp_path, columns), cause, when.rstrip(",") + "(?=,)" * when.endswith(",")))
            == right
        ), when


def test_an_answer_leaves_the_columns_role_alone(tmp_path):
    path = export(tmp_path, {"status": some("cancelled", pd.Series(["paid", "parked"] * 60))})
    assert pairs(follow(path, "'parked'", "If all")) == REST


def test_values_in_words_that_are_not_known(tmp_path):
    path = export(tmp_path, {"zz": some("Q", "R")})
    assert pairs(follow(path, "'zz'", "To skip", ["Q"])) == REST
    assert "give --event-column zz." in complaint(path)
    assert "--kind R=... --kind Q=..." in complaint(path, "--event-column", "zz")


@pytest.mark.parametrize(
    ("columns", "cause", "when", "gaps"),
    [
        ({"event": some("zapped", "purchase")}, "'zapped' (24)", "To say what each is", ["view"]),
        ({"event": "purchase", "step": some("viewed")}, "looks like kinds of event", "If it is", []),
        ({"step": some("viewed", "bought")}, "looks like kinds of event", "If it is", []),
        ({"behavior_type": some("1", "4")}, "looks like kinds of event", "If it is", ["view", "purchase"]),
    ],
)
def test_kinds_of_event(tmp_path, columns, cause, when, gaps):
    events = follow(export(tmp_path, columns), cause, when, gaps)
    assert events["event"].tolist() == some("view", "purchase").tolist()


def test_times_and_orders_that_were_left_out(tmp_path):
    later = export(
        tmp_path, {"date_sale": LOG["when"] + pd.Timedelta(days=9), "date_order": LOG["when"]}, ["created_at"]
    )
    assert (
        follow(later, "timestamp column could be", "For 'date_order'")["timestamp"].tolist()
        == SECONDS.tolist()
    )
    either = export(tmp_path, {"Dt Venda": some("01/02/2024", "03/02/2024")}, ["created_at"])
    assert follow(either, "looks like times", "If the day")["timestamp"].min() == 1706745600
    orders = export(tmp_path, {"Vorgang": LOG["order"]}, ["order_id"])
    assert follow(orders, "looks like orders", "If it is")["basket"].nunique() == 40


def test_a_header_that_is_missing_hides_no_other_order(tmp_path):
    LOG[["order", "user", "quantity"]].to_csv(path := tmp_path / "o.csv", header=False, index=False)
    assert "each user has one item" in complaint(path)


def test_a_table_in_memory_is_doubted_too():
    table = LOG.drop(columns="when").assign(zz=some("Q", "R"))
    with pytest.warns(whyrec.InputWarning, match=r"left out 'zz'.*read_events\(table"):
        whyrec.Popular().fit(table)
    assert pairs(whyrec.read_events(table, skip={"zz": "Q"})) == REST


def catalog(folder, ids):
    return saved(
        folder, "id,brand\n" + "".join(f"{each},B{at % 2}\n" for at, each in enumerate(ids)), "c.csv"
    )


def test_ids_that_mostly_dont_meet(tmp_path):
    path = export(tmp_path, {"ref": "R" + LOG["item"]})
    with pytest.warns(whyrec.InputWarning, match="Only 2 of the ratings' 15 items"):
        read_dataset(path, catalog(tmp_path, ["P100", "P101", *range(13)]))
    with refused("No item", "item_column='ref'"):
        read_dataset(path, theirs := catalog(tmp_path, "R" + LOG["item"].unique()))
    assert read_dataset(path, theirs, item_column="ref").facts["item"].nunique() == 15
    train, test = (
        LOG[~SOME][["user", "item"]].drop_duplicates(),
        LOG[SOME][["user", "item"]].drop_duplicates(),
    )
    with pytest.warns(whyrec.InputWarning) as said:
        whyrec.evaluation.measure(test.assign(item="sku:" + test["item"]), test, train=train)
    assert any("are in no row of the data" in str(each.message) for each in said)


@pytest.mark.parametrize("word", ["summerfest", "Gala 2025", "konzert"])
def test_a_lone_unknown_kind_is_a_doubt(tmp_path, word):
    path = export(tmp_path, {"event": word})
    events = follow(path, "are not known", "If the column names something else")
    assert pairs(events) == ALL and "event" not in events


def test_returns_that_cancel_most_purchases_are_a_doubt(tmp_path):
    loans = pd.DataFrame({"user": range(40), "item": [f"b{n % 7}" for n in range(40)], "timestamp": 1.7e9})
    rows = [loans.assign(event="checkout"), loans[5:].assign(event="Returned", timestamp=1.8e9)]
    pd.concat(rows).to_csv(path := tmp_path / "loans.csv", index=False)
    with pytest.warns(whyrec.InputWarning, match=r"cancel 35 of the 40.*kinds=\{'return': 'impression'\}"):
        whyrec.read_events(path, kinds={"checkout": "purchase"})
    assert len(whyrec.read_events(path, kinds={"checkout": "purchase", "return": "impression"})) == 40


def test_a_header_of_unknown_words_is_found_below_captions(tmp_path):
    body = "".join(f"{n},k{n % 5},v{n % 7},2,3,4\n" for n in range(30))
    (path := tmp_path / "till.csv").write_text(
        "Period,Mars 2024,,,,\nButik,Nord,,,,\nNr,Köpare,Vara,Aa,Bb,Cc\n" + body
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert set(whyrec.read_events(path, user_column="Köpare", item_column="Vara")["item"]) == {
            f"v{n}" for n in range(7)
        }


def test_lines_are_found_in_a_list_within_a_list(tmp_path):
    def action(n):
        return {"orderId": n, "items": 2, "lines": [{"itemSKU": f"S{n % 5}"}, {"itemSKU": f"T{n % 3}"}]}

    visits = [{"visitorId": f"v{n % 6}", "actions": [action(n)]} for n in range(30)]
    (path := tmp_path / "visits.json").write_text(json.dumps(visits))
    assert sorted(read_dataset(path).ratings["item"].unique()) == [
        "S0",
        "S1",
        "S2",
        "S3",
        "S4",
        "T0",
        "T1",
        "T2",
    ]


@pytest.mark.parametrize(
    ("word", "title"), [("site_reviews", "product_title"), ("0", "Item Name"), ("SHOP", "title")]
)
def test_a_common_id_without_a_title_is_a_doubt(tmp_path, word, title):
    [item] = [name for name, column in PLAIN.items() if list(column) == list(LOG["item"])]
    path = export(
        tmp_path, {item: LOG["item"].mask(SOME, word), title: ("The " + LOG["item"]).mask(SOME, "")}
    )
    assert pairs(follow(path, "may be no goods", "To skip")) == REST


@pytest.mark.parametrize("own", ["Eingang", "Written", "scan moment"])
def test_a_time_before_that_of_a_later_step_is_a_doubt(tmp_path, own):
    times = pd.to_datetime(1.7e9 + LOG.index * 9000, unit="s")
    table = LOG[["user", "item"]].assign(
        rating=4, **{"last modified": times + pd.Timedelta(hours=20), own: times}
    )
    table.to_csv(path := tmp_path / "reviews.csv", index=False)
    assert "the timestamp column could be" in complaint(path)


def test_an_id_on_the_first_line_of_each_order_is_its_basket(tmp_path):
    table = pd.DataFrame(
        {"ID": "INV-" + LOG["order"].astype(str), "Customer": LOG["user"], "Item": LOG["item"]}
    )
    table = table.assign(Date="2024-03-" + (10 + LOG["order"] % 18).astype(str)).sort_values(
        "ID", kind="stable"
    )
    table.loc[table["ID"].duplicated(), ["ID", "Customer", "Date"]] = ""
    table.to_csv(path := tmp_path / "invoices.csv", index=False)
    assert sorted(pairs(read_dataset(path).ratings)) == sorted(ALL)


@pytest.mark.parametrize("status", ["cancellation rejected", "Refund denied", "ready"])
def test_a_status_that_may_or_may_not_count_is_a_doubt(tmp_path, status):
    path = export(tmp_path, {"order_status": pd.Series("paid", LOG.index).mask(SOME, status)})
    assert pairs(follow(path, "were counted", "If all of them count")) == ALL


def test_kinds_may_be_numbered_below_zero(tmp_path):
    path = export(tmp_path, {"code": pd.Series("1", LOG.index).mask(SOME, "-1")})
    assert pairs(whyrec.read_events(path, event_column="code", kinds={"1": "purchase", "-1": 0})) == REST


def test_zero_apart_from_a_scale_of_100_is_a_doubt(tmp_path):
    scores = (40 + 5 * (LOG.index.to_series() % 12)).mask(SOME, 0)
    LOG[["user", "item"]].assign(score=scores).to_csv(path := tmp_path / "scores.csv", index=False)
    assert "--no-rating 0" in complaint(path)
