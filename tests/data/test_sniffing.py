"""Exports that say enough are read rightly, with no option and no warning."""

import json

import pandas as pd
import pytest
from tests.data.logs import LOG, PLAIN, SECONDS, SOME, export, json_lines, pairs, some

from whyrec import InputWarning, read_events, read_ratings
from whyrec.data import read_dataset

pytestmark = pytest.mark.filterwarnings("error::whyrec.InputWarning")

ORDERS = [lines for _, lines in LOG.groupby("order")]


def is_the_log(events):
    assert pairs(events) == pairs(LOG)
    assert events["timestamp"].tolist() == SECONDS.tolist()
    return events["basket"].astype(int).tolist() == LOG["order"].tolist()


@pytest.mark.parametrize(
    "header",
    [
        "id_customer,id_product,date_add,id_order",
        "Kundennummer,Artikelnummer,Bestelldatum,Bestellnummer",
        "SHOPPER_KEY,PROD_CODE,TXN_DT,RECEIPT_NO",
        "Order: Buyer ID,Line: SKU,Order: Placed At,Order: Number",
        "member,article,t_dat,invoice",
    ],
)
def test_names_match_by_their_words(tmp_path, header):
    assert is_the_log(
        read_events(export(tmp_path, dict(zip(header.split(","), PLAIN.values(), strict=True)), PLAIN))
    )


@pytest.mark.parametrize(
    ("columns", "without"),
    [
        ({"item_id": LOG.index + 1}, []),
        ({"Item No": LOG.index % 3 + 1}, []),
        ({"product_name": "Mug " + LOG["item"], "customer_name": "Ms " + LOG["user"]}, []),
        ({"shipped_at": LOG["when"] + pd.Timedelta(days=3), "birth_date": "1990-01-01"}, []),
        ({"seller_id": LOG["order"] % 3, "currency": "EUR", "payment_method": some("cash", "card")}, []),
        ({"status": some("shipped", "paid"), "cancelled_at": ""}, []),
        (
            {"Date": LOG["when"].dt.strftime("%d.%m.%Y"), "Time": LOG["when"].dt.strftime("%I:%M %p")},
            ["created_at"],
        ),
        ({"date": LOG["when"].dt.date, "event_micros": (SECONDS * 1e6).astype(int)}, ["created_at"]),
        (
            {part: getattr(LOG["when"].dt, part) for part in ("year", "month", "day", "hour", "minute")},
            ["created_at"],
        ),
        ({name: PLAIN[name].astype(str).mask(LOG.index % 3 > 0, "") for name in PLAIN if name != "sku"}, []),
    ],
)
def test_values_tell_the_columns_apart(tmp_path, columns, without):
    assert is_the_log(read_events(export(tmp_path, columns, without)))


def order_of(lines, /, **fields):
    first = lines.iloc[0]
    return {"id": int(first["order"]), "placed": first["when"], "buyer": {"id": first["user"]}, **fields}


@pytest.mark.parametrize(
    "lines_of",
    [
        lambda lines: {"lines": [{"id": at, "product": {"id": item}} for at, item in lines["item"].items()]},
        lambda lines: {"cart": {"edges": [{"node": {"sku": item}} for item in lines["item"]]}},
        lambda lines: {
            "parcels": [{"items": [{"sku": item}]} for item in lines["item"]],
            "tags": [{"x": 1}, {"x": 2}],
        },
        lambda lines: {"positions": json.dumps([{"sku": item} for item in lines["item"]])},
    ],
)
def test_lines_are_found_by_their_paths(tmp_path, lines_of):
    assert is_the_log(
        read_events(json_lines(tmp_path, [order_of(lines, **lines_of(lines)) for lines in ORDERS]))
    )


@pytest.mark.parametrize(("name", "mark"), [("skus", "|"), ("sku", " "), ("contents", ", ")])
def test_lists_in_a_cell(tmp_path, name, mark):
    table = (
        pd.DataFrame(PLAIN)
        .groupby("order_id")
        .agg({"customer_id": "first", "created_at": "first", "sku": mark.join})
    )
    table.rename(columns={"sku": name}).to_csv(path := tmp_path / "orders.csv")
    assert is_the_log(read_events(path, item_column=name))


def test_a_column_for_each_line(tmp_path):
    wide = LOG.assign(line=LOG.index % 3 + 1).pivot(index=["user", "order", "when"], columns="line")
    wide.columns = [f"{name} {line}" for name, line in wide.columns]
    wide.sort_index(level="order").to_csv(path := tmp_path / "orders.csv")
    assert is_the_log(events := read_events(path)) and events["quantity"].tolist() == LOG["quantity"].tolist()


def test_a_tracker_with_page_views_and_visitors_who_sign_in(tmp_path):
    calls = []
    for lines in ORDERS:
        user, items = lines["user"].iloc[0], lines["item"].tolist()
        call = {"device_id": f"d-{user}", "time": lines["when"].iloc[0]}
        calls += [call | {"action": "session_start"}, call | {"action": "page_view"}] * 3
        calls.append(call | {"action": "search_results_viewed", "data": {"items": [{"sku": "P999"}]}})
        calls.append(call | {"action": "Added To Bag", "data": {"sku": items[0]}})
        calls.append(
            call | {"action": "orders", "user_id": user, "data": {"items": [{"sku": each} for each in items]}}
        )
    events = read_events(json_lines(tmp_path, calls))
    assert events["event"].value_counts().to_dict() == {"purchase": 120, "cart": 40}
    assert set(events["user"]) == set(LOG["user"])


@pytest.mark.parametrize(
    "columns", [{"state": some("CANCELLED", "DONE")}, {"Bestellstatus": some("storniert", "versendet")}]
)
def test_cancelled_orders_are_skipped_and_counted(tmp_path, columns):
    with pytest.warns(InputWarning, match="skipped 24 lines of cancelled"):
        assert pairs(read_events(path := export(tmp_path, columns))) == pairs(LOG[~SOME])
    assert len(read_events(path, status_column="none")) == 120


@pytest.mark.parametrize("columns", [{"cancelled_at": some("2024-05-01")}, {"Void?": some("true", "false")}])
def test_a_flag_voids_its_row(tmp_path, columns):
    with pytest.warns(InputWarning, match="skipped 24 lines.*with a value in"):
        assert pairs(read_events(path := export(tmp_path, columns))) == pairs(LOG[~SOME])
    assert len(read_events(path, status_column="none")) == 120


def test_a_refunds_own_row_still_cancels(tmp_path):
    (path := tmp_path / "o.csv").write_text("user,item,qty,status\na,x,1,paid\na,y,1,paid\na,x,-1,refunded\n")
    assert pairs(read_events(path)) == [("a", "y")]


def test_some_rows_of_a_log_have_ratings(tmp_path):
    path = export(tmp_path, {"action": some("rate", "watch"), "stars": some(LOG.index % 5 + 1)}, ["order_id"])
    assert read_dataset(path).ratings["rating"].notna().tolist() == SOME.tolist()
    with pytest.warns(InputWarning) as said:
        assert set(pairs(read_ratings(path))) == set(pairs(LOG[SOME]))
    assert "96 lines without a rating" in str(said[0].message)


def test_the_catalog_says_which_column_holds_the_items(tmp_path):
    (catalog := tmp_path / "c.csv").write_text(
        "id,brand\n" + "".join(f"P{100 + n},B{n % 2}\n" for n in range(15))
    )
    for columns, without in (({"product_id": LOG.index % 7}, []), ({"what": LOG["item"]}, ["sku"])):
        assert is_the_log(read_dataset(export(tmp_path, columns, without), catalog).ratings)


def test_prices_and_context_on_request(tmp_path):
    path = export(tmp_path, {"Unit Price": "$1,200.50", "store": some("north")})
    events = read_events(path, price_column="unit price", context="store")
    assert set(events["price"]) == {1200.5} and events["store"].notna().tolist() == SOME.tolist()


def test_namesakes_stay_apart(tmp_path):
    columns = {"Buyer Name": "Jo " + LOG["user"].str[:2], "Buyer Login": LOG["user"]}
    assert is_the_log(read_events(export(tmp_path, columns, ["customer_id"])))


@pytest.mark.parametrize("stars", ["4/5", "4 stars", "4.0 out of 5 stars", "FOUR", "★★★★☆"])
def test_ratings_in_words(tmp_path, stars):
    (path := tmp_path / "r.csv").write_text(f"user,item,rating\na,b,{stars}\n", encoding="utf-8")
    assert read_ratings(path)["rating"].tolist() == [4]


def test_a_customer_in_a_list_of_one(tmp_path):
    orders = [order_of(lines, items=[{"sku": item} for item in lines["item"]]) for lines in ORDERS]
    for order in orders:
        order["customers"] = {"elements": [order.pop("buyer")]}
    assert is_the_log(read_events(json_lines(tmp_path, orders)))
