"""Silence needs evidence. Each model-written export here has a fault in words that whyrec doesn't know."""

import json
import warnings

import pandas as pd
import pytest
from tests.data.logs import LOG, PLAIN, SECONDS, SOME, export, json_lines, pairs, some
from tests.data.test_advice import complaint
from tests.data.test_doubts import ALL, GUESTS, REST, follow

from whyrec import InputWarning, read_events
from whyrec.data import read_dataset

ORDERS = LOG["order"].astype(str)
FIRSTS = SOME & ~LOG["order"].duplicated()


def said_of(path, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        read_dataset(path, **settings)
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    ("columns", "cause", "when", "gaps"),
    [
        ({"Peruttu": some(LOG["when"].astype(str))}, "set in 20% of the rows", "To skip", []),
        ({"Maksettu": some("", LOG["when"].astype(str))}, "set in 80% of the rows", "To skip", []),
        ({"Credit Note": some("CN" + ORDERS)}, "'Credit Note'", "To skip", ["*"]),
        ({"shipping_state": some("lost", "shipped")}, "'lost' 20%", "To skip", ["lost"]),
        ({"Refund Status": some("Completed")}, "'Completed' 20%", "To skip", ["Completed"]),
        ({"created_at": some("1900-01-01", LOG["when"].astype(str))}, "stand for no time", "To skip", []),
        ({"Status": some("", "paid")}, "'' (24)", "To skip", []),
        ({"Line Total": some("0", "4.50")}, "have 0 in 'Line Total'", "To skip", []),
        ({"order_id": some("Q-", "S-") + ORDERS}, "several series", "To skip", []),
        ({"ms_played": some("900", 200_000 + LOG.index)}, "at most 900", "To skip", ["30000"]),
        ({"user_agent": some("Findbot/2.1", "Mozilla/5.0")}, "a robot", "To skip", []),
        ({"created_at": some("", LOG["when"].astype(str))}, "the time is empty", "To skip", []),
    ],
)
def test_a_column_that_splits_the_rows_is_named(tmp_path, columns, cause, when, gaps):
    assert pairs(follow(export(tmp_path, columns), cause, when, gaps)) == REST


def test_a_column_with_evidence_is_not(tmp_path):
    columns = {
        "Billing Country": some("FI", "SE"),
        "Coupon Code": some("C" + ORDERS),
        "Osasto": "D" + (LOG["item"].str[1:].astype(int) % 5).astype(str),
        "Valuutta": "EUR",
    }
    assert said_of(export(tmp_path, columns)) == []


def test_rows_that_are_skipped_raise_no_doubt(tmp_path):
    columns = {"status": some("cancelled", "paid"), "payment_status": some("odd", "paid"), "Syy": some("X")}
    [said] = said_of(export(tmp_path, columns))
    assert "skipped 24 lines" in said and "'cancelled' in 'status'" in said


def test_doubts_come_in_one_warning_and_are_computed_again(tmp_path):
    path = export(tmp_path, {"status": some("parked", "paid"), "Laji": (LOG.index % 7 == 0) * 4})
    [said] = said_of(path)
    assert "\n1. rows with these statuses" in said and "\n2. " in said
    [said] = said_of(path, skip={"status": "parked"})
    assert "'Laji'" in said and "parked" not in said


@pytest.mark.parametrize(
    "columns",
    [
        {"sku": LOG["item"].mask(FIRSTS, "KULJ")},
        {"sku": LOG["item"].mask(FIRSTS, "P999"), "Nimi": ("Muki " + LOG["item"]).mask(FIRSTS, "Shipping")},
        {"sku": LOG["item"].mask(FIRSTS, "P999"), "Hinta": LOG["item"].str[1:].mask(FIRSTS, ORDERS)},
    ],
)
def test_an_item_unlike_the_others_is_a_doubt(tmp_path, columns):
    assert pairs(follow(export(tmp_path, columns), "may be no goods", "To skip")) == pairs(LOG[~FIRSTS])


@pytest.mark.parametrize("nobody", ["Käteisasiakas", "0"])
def test_a_user_unlike_the_others_is_a_doubt(tmp_path, nobody):
    path = export(tmp_path, {"customer_id": some(nobody, LOG["user"])})
    assert pairs(follow(path, "looks like a missing one", "If it is")) == GUESTS


def test_values_show_a_rival_that_no_name_does(tmp_path):
    clerks = export(tmp_path, {"customer_id": "k" + (LOG["order"] % 3).astype(str), "Asiakas": LOG["user"]})
    assert pairs(follow(clerks, "'Asiakas'", "If it is 'Asiakas'")) == ALL
    copies = {"item_id": LOG["item"] + "-" + (LOG.index % 2).astype(str), "bib_id": LOG["item"]}
    assert pairs(follow(export(tmp_path, copies, ["sku"]), "'bib_id'", "If it is 'bib_id'")) == ALL
    loans = export(tmp_path, copies | {"order_id": LOG.index}, ["sku"])  # No basket has a second row.
    assert pairs(follow(loans, "'bib_id'", "If it is 'bib_id'")) == ALL
    assert "lie days apart" in complaint(export(tmp_path, {"order_id": LOG["user"].str[1:]}))


def test_a_negative_amount_may_be_a_return(tmp_path):
    sold = pd.DataFrame(PLAIN).assign(Summa="$4.50")
    back = sold[SOME].assign(Summa="($4.50)", created_at=LOG["when"] + pd.Timedelta(minutes=1), order_id=1)
    pd.concat([sold, back.assign(order_id=LOG["order"] + 900)]).to_csv(
        path := tmp_path / "o.csv", index=False
    )
    assert pairs(follow(path, "negative 'Summa'", "If they are refunds")) == REST


def test_only_the_latest_version_of_a_row_counts(tmp_path):
    placed = pd.DataFrame(PLAIN).assign(status="paid")
    pd.concat([placed, placed[SOME].assign(status="cancelled")]).to_csv(
        path := tmp_path / "o.csv", index=False
    )
    assert pairs(follow(path, "as versions of one row do", "To keep only")) == REST


def test_an_empty_kind_is_a_word_too(tmp_path):
    events = follow(
        export(tmp_path, {"event": some("", "purchase")}), "'' (24)", "To say what each is", ["view"]
    )
    assert events["event"].tolist() == some("view", "purchase").tolist()


def test_a_list_that_stays_folded_gives_its_last_status(tmp_path):
    orders = [
        {
            "id": order,
            "customer": own["user"].iloc[0],
            "lines": [{"sku": item} for item in own["item"]],
            "history": [{"status": "placed"}, {"status": "shipped" if order % 5 else "cancelled"}],
        }
        for order, own in LOG.groupby("order")
    ]
    (path := tmp_path / "orders.json").write_text(json.dumps(orders))
    with pytest.warns(InputWarning, match="'cancelled' in 'history.last.status'"):
        assert pairs(read_events(path)) == REST


@pytest.mark.parametrize(
    "form", ["%Y年%m月%d日 %H:%M", "%d. März %Y, %H:%M", "%d de marzo de %Y %H:%M", "%d %b %Y, %I:%M%p"]
)
def test_dates_in_other_languages_and_clocks(tmp_path, form):
    march = LOG["when"].dt.month == 3
    pd.DataFrame(PLAIN).assign(created_at=LOG["when"].dt.strftime(form).str.replace("AM", "am"))[
        march
    ].to_csv(tmp_path / "o.csv", index=False)
    assert read_events(tmp_path / "o.csv")["timestamp"].tolist() == SECONDS[march].tolist()


@pytest.mark.parametrize("joint", [" + ", "\n", ", 2 x "])
def test_cells_that_hold_other_cells_may_be_lists(tmp_path, joint):
    path = export(
        tmp_path, {"sku": ("Tea " + LOG["item"]).mask(SOME, "Tea " + LOG["item"] + joint + "Tea P100")}
    )
    events = follow(path, "look like lists", "If they are")
    assert (len(events), events["item"].nunique()) == (144, 15)


def test_ratings_in_words_become_kinds(tmp_path):
    path = export(tmp_path, {"rating": some("Meh", "Super")}, ["order_id"])
    events = follow(path, "are words", "To say which", ["0", "like"])
    assert pairs(events) == REST


def test_a_device_that_is_written_as_the_user_is_that_person(tmp_path):
    devices = "device-" + LOG["user"]
    path = export(tmp_path, {"customer_id": some("$anon:" + devices, LOG["user"]), "device_id": devices})
    known = LOG["user"].isin(LOG["user"][~SOME])
    assert read_events(path)["user"][known].tolist() == LOG["user"][known].tolist()


@pytest.mark.parametrize(
    ("name", "marks", "unrated"),
    [("rating", [4, 5], 0), ("My Rating", [5], 0), ("stars", [1, 2, 3], 0), ("score", [8, 10], -1)],
)
def test_a_few_marks_among_rows_that_have_none(tmp_path, name, marks, unrated):
    rows = pd.DataFrame(
        {"user": [f"u{n // 10}" for n in range(100)], "item": [f"i{n % 17}" for n in range(100)]}
    )
    rows[name] = [marks[n // 8 % len(marks)] if n % 8 == 0 else unrated for n in range(100)]
    rows.to_csv(path := tmp_path / "plays.csv", index=False)
    assert unrated not in set(follow(path, "may mean unrated", "If so")["rating"])
    kept = follow(path, "may mean unrated", "To keep those rows")
    assert len(kept) == 100 and kept["rating"].count() == 13


@pytest.mark.parametrize(
    ("column", "usual", "other"),
    [("count_type", "stream", "skip"), ("page type", "A", "B"), ("source", "radio", "thumbs_down")],
)
def test_a_harmless_word_in_a_name_does_not_vouch_for_the_values(tmp_path, column, usual, other):
    path = export(tmp_path, {column: some(other, usual)})
    assert pairs(follow(path, repr(column), "To skip", [other])) == REST


@pytest.mark.parametrize(
    ("role", "plain", "names", "ids"),
    [("user", "customer_id", "user", "user_id"), ("item", "sku", "Product Name", "Page ID")],
)
def test_names_that_hide_namesakes(tmp_path, role, plain, names, ids):
    first, second = LOG[role].unique()[:2]
    path = export(tmp_path, {names: "The " + LOG[role].replace(first, second), ids: LOG[role]}, [plain])
    assert pairs(follow(path, repr(ids), f"(?:If it is|For) '{ids}'")) == ALL


@pytest.mark.parametrize(
    ("line", "joint"),
    [
        ("Product SKU: {}, Product Name: Mug, blue, Product Qty: 1", "|"),
        ("name:Mug|product_id:{}|quantity:1", ";"),
        ("sku={}; url=https://example.com/a", "\n"),
    ],
)
def test_lines_that_are_spelled_with_labels(tmp_path, line, joint):
    lines = pd.DataFrame(PLAIN).assign(Details=LOG["item"].map(line.format))
    orders = lines.groupby(["order_id", "customer_id", "created_at"], as_index=False)["Details"].agg(
        joint.join
    )
    orders.to_csv(path := tmp_path / "orders.csv", index=False)
    assert pairs(read_events(path)) == ALL
    assert set(read_events(path, item_column="Details", layout="rows")["item"]) == set(orders["Details"])


@pytest.mark.parametrize("is_on_all_rows", [True, False])
def test_a_device_that_many_share_is_nobody(tmp_path, is_on_all_rows):
    walk_ins = LOG["order"] % 5 < 3
    tills = ("till" + (LOG["order"] % (1 + is_on_all_rows)).astype(str)).where(walk_ins | is_on_all_rows, "")
    users = ("c" + (LOG["order"] // 2).astype(str)).mask(walk_ins, "")
    path = export(tmp_path, {"customer_id": users, "device_id": tills.mask(LOG.index == 0, "spare")})
    assert pairs(follow(path, "seem to share", "To leave them")) == pairs(LOG.assign(user=users))


def test_stars_with_gaps_beside_a_count(tmp_path):
    rows = pd.DataFrame({"user": LOG["user"], "item": LOG["item"], "play_count": LOG["quantity"]})
    rows = rows.assign(given_stars=(LOG.index % 5 + 1).where(~SOME)).drop_duplicates(["user", "item"])
    rows.to_csv(path := tmp_path / "plays.csv", index=False)
    assert "For 'given_stars', give --rating-column given_stars" in complaint(path)


def test_a_user_within_a_list_is_offered(tmp_path):
    orders = [
        {
            "order_id": order,
            "parties": [{"party": rows["user"].iloc[0]}],
            "lines": [{"sku": each} for each in rows["item"]],
        }
        for order, rows in LOG.groupby("order")
    ]
    path = json_lines(tmp_path, orders)
    assert "'parties.party'" in complaint(path)
    assert pairs(read_events(path, user_column="parties.party")) == ALL


@pytest.mark.parametrize("name", ["published", "first_seen", "released"])
def test_dates_that_vary_by_row_are_times_whatever_their_name(tmp_path, name):
    path = export(tmp_path, {name: LOG["when"]}, ["created_at"])
    assert follow(path, repr(name), "If it holds the times")["timestamp"].tolist() == SECONDS.tolist()


def test_a_device_under_any_name_may_know_the_guests(tmp_path):
    people = "c" + (LOG["order"] % 20).astype(str)
    handsets = people.str.replace("c", "h") + (LOG["order"] % 40 == 21).map({True: "b", False: ""})
    path = export(tmp_path, {"customer_id": people.mask(SOME, ""), "luuri": handsets})
    assert follow(path, "they have 'luuri'", "To know those")["user"].nunique() == 20


def test_confirming_a_date_keeps_its_time_of_day(tmp_path):
    day, clock = LOG["when"].dt.strftime("%Y-%m-%d"), LOG["when"].dt.strftime("%H:%M:%S")
    later = (LOG["when"] + pd.to_timedelta(LOG["order"] % 9, "D")).dt.strftime("%Y-%m-%d")
    path = export(tmp_path, {"order_date": day, "order_time": clock, "sale_date": later}, ["created_at"])
    assert follow(path, "'sale_date'", "For 'order_date'")["timestamp"].tolist() == SECONDS.tolist()


def test_a_header_of_names_with_digits(tmp_path):
    columns = {"T1_A": LOG["user"], "T1_B": LOG["item"], "T1_C": LOG["order"], "T1_D": LOG["quantity"]}
    pd.DataFrame(columns).to_csv(path := tmp_path / "rows.csv", index=False)
    settings = {"user_column": "T1_A", "item_column": "T1_B", "basket_column": 3, "quantity_column": 4}
    assert pairs(read_events(path, **settings)) == ALL
    assert "among 'T1_A', 'T1_B'" in complaint(path)


@pytest.mark.parametrize("name", ["note", "productValuation", "quality"])
def test_stars_under_a_name_that_says_something_else(tmp_path, name):
    rows = LOG.assign(**{name: LOG.index % 5 + 1}).drop_duplicates(["user", "item"])[["user", "item", name]]
    rows.to_csv(path := tmp_path / "avis.csv", index=False)
    assert follow(path, "looks like a rating", "If it is one")["rating"].tolist() == rows[name].tolist()


def test_a_basket_s_id_that_people_share_for_weeks(tmp_path):
    path = export(tmp_path, {"session_id": LOG["order"] % 3}, ["order_id"])
    assert "basket" not in follow(path, "lie days apart", "If there is none")


def test_people_who_each_viewed_one_product(tmp_path):
    records = [
        {"event": kind, "userId": f"c{n}", "properties": properties}
        for n in range(12)
        for kind, properties in [
            ("view", {"product_id": f"P{n}"}),
            ("cart", {"product_id": f"P{n}"}),
            ("purchase", {"products": [{"product_id": f"P{n}"}, {"product_id": f"P{n + 1}"}]}),
        ]
    ]
    kinds = read_events(json_lines(tmp_path, records))["event"].value_counts().to_dict()
    assert kinds == {"purchase": 24, "view": 12, "cart": 12}


def test_negative_numbers_may_be_quantities_of_which_some_came_back(tmp_path):
    sold = pd.DataFrame(PLAIN).assign(Kpl=2)
    back = sold[SOME].assign(Kpl=-1, created_at=lambda rows: rows["created_at"] + pd.Timedelta(minutes=5))
    pd.concat([sold, back]).to_csv(path := tmp_path / "till.csv", index=False)
    events = follow(path, "negative 'Kpl'", "If 'Kpl' is the quantity")
    assert pairs(events) == ALL and events["quantity"].sum() == 2 * len(LOG) - SOME.sum()
