"""From the store or a query to a model, and from a model to a table."""

import json

import pandas as pd
import pytest
import sqlalchemy as sa
from tests.serve.rigs import client, eventually, ids, items, send
from typer.testing import CliRunner

import whyrec
from whyrec.cli import app
from whyrec.data.database.sql import address
from whyrec.models.model import fitted_of


def run(*arguments):
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def engine(database):
    return sa.create_engine(address(database), poolclass=sa.NullPool)


def refit(server, *arguments):
    swaps = server.get("/health").json()["swaps"]
    run("refit", *arguments)
    eventually(lambda: server.get("/health").json()["swaps"] > swaps)


def counts(server, user):
    return {row["item"]: row["count"] for row in items(server, "users", user=user)}


def same_lists(one, other):
    a, b = (each.recommend(["7", "42"]) for each in (one, other))
    assert list(a["item"].astype(str)) == list(b["item"])
    assert list(a["score"]) == pytest.approx(list(b["score"]), rel=1e-4)


@pytest.mark.parametrize("with_file", [False, True])
def test_a_refit_counts_no_event_twice_and_misses_none(shop, database, orders, tmp_path, with_file):
    orders.to_csv(file := tmp_path / "orders.csv", index=False)
    again = [shop, "--database", database, *[file] * with_file]
    with client(shop, database) as server:
        held = counts(server, "42")
        send(server, {"user": "ann", "item": "3", "quantity": 1, "timestamp": 1.76e9})
        send(server, {"user": "ann", "item": "3", "quantity": 1}, {"user": "ann", "item": "unheard of"})
        send(server, {"user": "ann", "item": "3", "event": "return"})
        send(server, *orders.query("user == '42'").to_dict("records"))
        assert counts(server, "ann") == {"3": 1}
        refit(server, *again)
        assert counts(server, "ann") == {"3": 1, "unheard of": 1}
        send(server, {"user": "ann", "item": "3"})
        assert counts(server, "ann") == {"3": 2, "unheard of": 1}
        refit(server, *again)
        assert counts(server, "ann") == {"3": 2, "unheard of": 1}
        assert counts(server, "42") == held
    assert len(whyrec.load(shop).recommend("ann", seen="only")) == 2


def test_a_refit_with_nothing_new_gives_the_same_model(either):
    before = whyrec.load(either)
    with client(either) as server:
        refit(server, either)
    same_lists(whyrec.load(either), before)


def test_after_a_refit_a_click_is_still_no_rating(films):
    with client(films) as server:
        send(server, {"user": "ann", "item": "3"}, {"user": "ann", "item": "5", "rating": 2})
        for _ in range(2):
            refit(server, films)
            assert {row["item"]: row["rating"] for row in items(server, "users", user="ann")} == {
                "3": None,
                "5": 2,
            }


def test_the_forgotten_stay_out_of_later_fits(films, sample, tmp_path):
    sample.ratings.to_csv(file := tmp_path / "ratings.csv", index=False)
    with client(films) as server:
        server.delete("/v1/users?user=42")
        for arguments in (
            ["refit", films],
            ["update", films, file],
            ["fit", file, "-m", "ease", "-o", films],
        ):
            run(*arguments)
            assert fitted_of(whyrec.load(films)).known.users.number("42") < 0
        send(server, {"user": "42", "item": "3"})
        refit(server, films, file)
        refit(server, films)
        assert ids(server, "users", user="42") == ["3"]


def test_a_fit_from_the_store_alone(shop, database, orders, sample, tmp_path):
    rows = orders[orders["user"].astype(int) < 60]
    catalog = sample.facts.query("predicate == 'director'").groupby("item")["object"].agg(list)
    with client(shop, database) as server:
        for start in range(0, len(rows), 1000):
            send(server, *rows[start : start + 1000].to_dict("records"))
        stock = [
            {"item": i, "title": f"Film {i}", "facts": {"director": each}} for i, each in catalog.items()
        ]
        send(server, *stock, route="items")
    run("fit", "--database", database, "-m", "ease", "-o", path := tmp_path / "new.whyrec")
    same_lists(
        model := whyrec.load(path), whyrec.EASE().fit(rows, sample.facts.query("predicate == 'director'"))
    )
    assert model.find("Film 3") == "3"


def test_a_fit_from_queries_and_lists_into_a_table(database, orders, sample, tmp_path):
    own = orders.rename(columns={"user": "customer_id", "item": "product_id", "basket": "order_id"})
    own = own.astype({"customer_id": int}).assign(timestamp=pd.to_datetime(own["timestamp"], unit="s"))
    own.to_sql("orders", engine(database), index=False, dtype={"customer_id": sa.Numeric(9, 2)})
    sample.facts.to_sql("facts", engine(database), index=False)
    path, query = tmp_path / "new.whyrec", "SELECT * FROM orders WHERE event NOT LIKE '%:x%'"
    source = ["--database", database, "-m", "ease", "-o", path]
    run("fit", *source, "--query", query, "--facts-query", "SELECT * FROM facts")
    same_lists(model := whyrec.load(path), whyrec.EASE().fit(orders, sample.facts))
    for query, cause in (("SELECT * FROM absent", "absent"), ("DROP TABLE orders", "")):
        with pytest.raises(whyrec.InputError, match=cause or None):
            run("fit", *source, "--query", query)

    lists = ["recommend", path, "--all", "--short", "--database", database, "--table"]
    for n in (2, 1):
        run(*lists, 'my "lists"', "-n", n)
    found, wanted = pd.read_sql_table('my "lists"', engine(database)), model.recommend(n=1, explain="short")
    found["reason_items"] = found["reason_items"].map(json.loads)
    names = ["user", "item", "rank", "score", "reason", "reason_items"]
    found = found.set_index("user").loc[wanted["user"]].reset_index()  # A table has no order.
    assert len(found) == len(wanted) and found[names].to_dict("records") == wanted[names].to_dict("records")
    with pytest.raises(whyrec.InputError, match="Name another table"):
        run(*lists, "orders")
    assert len(pd.read_sql_table("orders", engine(database))) == len(orders)
    assert not sa.inspect(engine(database)).has_table("whyrec_state")


def test_whole_number_ids_stay_so(sample, tmp_path):
    whyrec.EASE().fit(sample.ratings.astype({"user": int, "item": int})).save(path := tmp_path / "m.whyrec")
    with client(path) as server:
        send(server, {"user": 9999, "item": "3"})
        refit(server, path)
        assert ids(server, "users", user="9999") == [3]


def test_stored_events_continue_a_log_of_order_numbers(orders, tmp_path):
    numbered = orders.assign(timestamp=orders.groupby("user")["timestamp"].rank(method="dense"))
    whyrec.ItemKNN(recency=2).fit(numbered).save(path := tmp_path / "grocer.whyrec")
    with client(path) as server:
        send(server, *({"user": "42", "item": item, "basket": "next"} for item in "12"))
        refit(server, path)
    place = numbered["timestamp"][numbered["user"] == "42"].max() + 1
    order = pd.DataFrame({"user": "42", "item": list("12"), "basket": "next", "timestamp": place})
    exported = pd.concat([numbered, order.assign(event="purchase", quantity=1.0)])
    same_lists(whyrec.load(path), whyrec.ItemKNN(recency=2).fit(exported))


def test_a_stored_fact_replaces_only_its_own_predicate(films):
    def facts(server):
        return {(each["predicate"], each["object"]) for each in items(server, "items", item="3")[0]["facts"]}

    with client(films) as server:
        others = {each for each in facts(server) if each[0] != "director"}
        send(server, {"item": "3", "facts": {"director": "Billy Wilder"}}, route="items")
        refit(server, films)
        assert facts(server) == others | {("director", "Billy Wilder")} and len(others) > 2


def test_a_title_is_enough_for_a_model_of_words(orders, tmp_path):
    names = {
        "item": (known := orders["item"].unique()),
        "title": [f"{int(i) % 5}x TEA CUP {i}" for i in known],
    }
    whyrec.AttributeKNN().fit(orders, pd.DataFrame(names)).save(path := tmp_path / "words.whyrec")
    with client(path) as server:
        send(server, {"item": "new", "title": "2x TEA CUP"}, route="items")
        assert ids(server, user="42", allow="new") == ["new"]
        assert (
            "'purchse' is no kind"
            in send(server, {"user": "a", "item": "3", "event": "purchse"})["warnings"][0]
        )


def test_a_table_of_lists_lacks_the_unavailable_and_the_forgotten(films):
    with client(films) as server:
        send(server, {"item": (best := ids(server, user="42")[0]), "available": False}, route="items")
        server.delete("/v1/users", params={"user": "7"})
    run("recommend", films, "--user", "7,42", "--table", "lists")
    lists = pd.read_sql_table("lists", engine(f"{films}.db"))
    assert list(lists["user"]) == ["42"] * 10 and best not in list(lists["item"])
