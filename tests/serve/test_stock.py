"""Whatever writes lists obeys the store, and takes the same rules as the library."""

import json

import pandas as pd
import pytest
from tests.data.logs import LOG, export, some
from tests.serve.rigs import client, ids, items, listed, project, send
from typer.testing import CliRunner

import whyrec
from whyrec.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def printed(*arguments):
    return [row["item"] for row in json.loads(run(*arguments, "--json"))]


def test_every_output_leaves_out_the_forgotten_and_the_unavailable(shop, shop_model, tmp_path):
    gone, disliked = shop_model.recommend("7", 2)["item"]
    like = shop_model.similar(gone)["item"][0]
    alike, along = (call(like)["item"][0] for call in (shop_model.similar, shop_model.together))
    with client(shop) as server:
        send(server, *({"item": each, "available": False} for each in {gone, alike, along}), route="items")
        send(server, {"user": "7", "item": disliked, "event": "dislike"}, {"user": "9", "item": "3"})
        for user in ("42", "8"):
            server.delete("/v1/users", params={"user": user})
        send(server, {"user": "8", "item": "3"})
        served = {user: ids(server, user=user) for user in ("7", "8", "9")}
    for name in ("lists.csv", "lists.parquet"):
        run("recommend", shop, "--all", "-o", path := tmp_path / name)
        lists = pd.read_csv(path, dtype=str) if name.endswith("csv") else pd.read_parquet(path)
        assert "42" not in set(lists["user"]) and not {gone, alike, along} & set(lists["item"])
        assert {user: lists[lists["user"] == user]["item"].tolist() for user in served} == served
    assert printed("recommend", shop, "--user", "7,42") == served["7"] and disliked not in served["7"]
    assert alike not in printed("similar", shop, "--item", like)
    assert along not in printed("together", shop, "--item", like)
    assert (
        json.loads(run("explain", shop, "--user", "7", "--item", gone, "--json"))["left_out"] == "unavailable"
    )
    run("recommend", shop, "--user", "7", "-o", page := tmp_path / "page.html")
    title = shop_model.recommend("7", 1)["title"][0]
    assert title not in page.read_text()
    run("recommend", shop, "--user", "7", "-o", page, "--database", "none")
    assert title in page.read_text()


def test_filters_see_a_new_price_category_and_title_at_once(orders, tmp_path):
    keys = orders["item"].unique()
    catalog = pd.DataFrame(
        {"item": keys, "title": keys + "x", "category": "Tea", "price": range(10, 10 + len(keys))}
    )
    whyrec.EASE().fit(orders, catalog).save(path := tmp_path / "shop.whyrec")
    with client(path) as server:
        first, second = ids(server, user="7")[:2]
        send(server, {"item": first, "facts": {"price": 2.5}, "title": "On sale"}, route="items")
        send(server, {"item": second, "facts": {"category": "Knives"}}, route="items")
        assert [(row["item"], row["title"]) for row in items(server, user="7", only="price < 3")] == [
            (first, "On sale")
        ]
        assert ids(server, user="7", exclude="category: Tea") == [second]
        assert ids(server, user="7", only=["Tea", "price < 3"]) == [first]
        assert items(server, user="7", boost="Knives", explain="short")[0]["reason"]
    assert printed("recommend", path, "--user", "7", "--only", "price < 3") == [first]


def test_a_model_without_histories_is_not_refitted_from_the_store_alone(shop_model, tmp_path):
    shop_model.save(path := tmp_path / "bare.whyrec", histories=False)
    with client(path) as server:
        send(server, {"user": "ann", "item": "3"})
    before = path.read_bytes()
    with pytest.raises(whyrec.InputError, match="Give your orders or ratings too"):
        run("refit", path)
    assert path.read_bytes() == before


def test_the_server_weighs_kinds_as_the_fit_did(orders, tmp_path):
    shown = orders.head(5).assign(event="shown")
    pd.concat([orders, shown]).to_csv(file := tmp_path / "orders.csv", index=False)
    weights = [f"--weight={each}" for each in ("shown=0", "view=0", "wishlist=0.1")]
    run("fit", file, "-m", "itemknn", "-o", path := tmp_path / "shop.whyrec", *weights)
    with client(path) as server:
        send(
            server,
            {"user": "ann", "item": "3", "event": "Shown"},
            {"user": "ann", "item": "4", "event": "viewed"},
        )
        assert not items(server, user="ann")[0]["personal"]
        send(server, {"user": "ann", "item": "5", "event": "add_to_wishlist"}, {"user": "bob", "item": "5"})
        ann, bob = (items(server, user=user)[0]["score"] for user in ("ann", "bob"))
    assert ann == pytest.approx(0.1 * bob)


def test_rules_are_the_same_in_a_url_a_body_and_a_command(films, film_model):
    rules = {
        "only": [["genre: Comedy", "genre: Drama"]],
        "exclude": ["genre: Crime"],
        "boost": {"genre: Romance": 0.4},
        "pin": [
            {
                "item": film_model.recommend("7", 30, only="Comedy", exclude="Crime")["item"].iloc[-1],
                "rank": 3,
            }
        ],
        "apart": [["genre: War", "genre: Romance"]],
        "offset": 2,
    }
    typed = {
        "only": "genre: Comedy or genre: Drama",
        "exclude": "genre: Crime",
        "boost": "genre: Romance=0.4",
        "pin": f"{rules['pin'][0]['item']}=3 until 2999-01-31",
        "apart": "genre: War | genre: Romance",
        "offset": 2,
    }
    right = film_model.rank(whyrec.Query("7", **rules)).records()
    assert right[0]["promoted"] and right[0]["rank"] == 3
    with client(films) as server:
        assert items(server, user="7", **typed) == right
        assert server.post("/v1/recommend", json={"user": "7", **rules}).json()["items"] == right
        pair = server.post("/v1/recommend", json={"user": "7", "only": [["genre", "Comedy"]]}).json()["items"]
        assert pair == items(server, user="7", only="genre: Comedy")
        own = server.post(
            "/v1/recommend", json={"allow": {"7": ["3", "4"], "8": ["5"]}, "seen": "include"}
        ).json()
        assert {(row["user"], row["item"]) for row in own["items"]} == {("7", "3"), ("7", "4"), ("8", "5")}
        why = server.get(
            "/v1/explain", params={"user": "7", "item": right[1]["item"], "deny": right[1]["item"]}
        ).json()
        assert (why["rank"], why["left_out"]) == (None, "deny")
    flags = [f"--{name}={value}" for name, value in typed.items()]
    assert printed("recommend", films, "--user", "7", *flags) == [row["item"] for row in right]


def test_scores_and_audiences_know_the_latest_events(films, film_model, tmp_path):
    first, second, *others = film_model.audience("3", 6)["user"]
    pairs = [{"user": "ann", "item": "5"}, {"user": "7", "item": "nothing"}, {"user": "7", "item": "5"}]
    with client(films) as server:
        send(server, {"user": first, "item": "3", "rating": 5}, {"user": "ann", "item": "4", "rating": 5})
        server.delete("/v1/users", params={"user": second})
        people = items(server, "audience", item="3", n=4)
        scores = [row["score"] for row in server.post("/v1/score", json=pairs).json()["items"]]
        ann, seven = (
            items(server, user=user, allow="5", seen="include")[0]["score"] for user in ("ann", "7")
        )
    assert [row["user"] for row in people] == others and all(row["reason"] for row in people)
    assert scores == [pytest.approx(ann), None, pytest.approx(seven)]
    assert [
        row["user"] for row in json.loads(run("audience", films, "--item", "3", "-n", 4, "--json"))
    ] == others
    pd.DataFrame(pairs).drop(index=1).to_csv(file := tmp_path / "pairs.csv", index=False, sep=";")
    assert [row["score"] for row in json.loads(run("score", films, file, "--json"))] == pytest.approx(
        [ann, seven]
    )
    reranked = json.loads(run("recommend", films, "--candidates", file, "--seen", "include", "--json"))
    assert [(row["user"], row["score"]) for row in reranked] == [
        ("ann", pytest.approx(ann)),
        ("7", pytest.approx(seven)),
    ]


def test_candidates_beyond_the_length_of_a_list_are_not_dropped_in_silence(films, tmp_path, caplog):
    pd.DataFrame({"user": "7", "item": range(1, 13)}).to_csv(file := tmp_path / "pairs.csv", index=False)
    asked = "recommend", films, "--candidates", file, "--seen", "include", "--json"
    with caplog.at_level("INFO", "whyrec"):
        assert len(json.loads(run(*asked))) == 10
    assert "For all, give -n 12." in caplog.text
    assert len(json.loads(run(*asked, "-n", 12))) == 12


def test_unstamped_events_of_one_request_are_not_copies(shop):
    with client(shop) as server:
        send(
            server,
            *({"user": "ann", "item": "3", "event": kind} for kind in ("purchase", "purchase", "return")),
        )
        assert ids(server, user="ann", seen="again") == ["3"]


def stocked(tmp_path, **columns):
    catalog = pd.DataFrame({"item": sorted(set(LOG["item"])), **columns})
    model = whyrec.EASE(family="style" if "style" in columns else None)
    model.fit(LOG[["user", "item"]].drop_duplicates(), catalog).save(path := tmp_path / "shop.whyrec")
    return path


@pytest.mark.parametrize(("odd", "passes"), [("1,49", True), ("$1.49", True), ("on request", False)])
def test_one_posted_price_leaves_the_others_as_they_are(tmp_path, odd, passes):
    with client(path := stocked(tmp_path, price=range(10, 25))) as server:
        prices = {"P100": 1.11, "P101": 2.22, "P102": odd}
        send(
            server, *({"item": key, "facts": {"price": each}} for key, each in prices.items()), route="items"
        )
        cheap = set(ids(server, user="new", only="price < 5"))
    assert cheap == {"P100", "P101"} | ({"P102"} if passes else set())
    assert set(printed("recommend", path, "--user", "new", "--only", "price < 5")) == cheap


@pytest.mark.parametrize("many", [">100", "100+", ">= 100"])
def test_a_posted_number_joins_a_column_of_numbers_and_open_ranges(tmp_path, many):
    with client(stocked(tmp_path, stock=["0", "35", many] * 5)) as server:
        assert len(ids(server, user="new", n=20, only="stock > 0")) == 10
        send(server, {"item": "P100", "facts": {"stock": 4}}, route="items")
        assert len(ids(server, user="new", n=20, only="stock > 0")) == 11
        assert len(ids(server, user="new", n=20, only="stock > 50")) == 5


@pytest.mark.parametrize("facts", [{"price": 2}, {"stock": None}, {"stock": []}])
def test_a_fact_that_is_no_longer_sent_is_the_catalogs_again(tmp_path, facts):
    with client(stocked(tmp_path, stock=range(10, 25), price=range(30, 45))) as server:
        send(server, *({"item": each, "facts": {"stock": 0}} for each in ("P100", "P101")), route="items")
        assert set(ids(server, user="new", only="stock < 1")) == {"P100", "P101"}
        send(server, {"item": "P100", "facts": facts}, route="items")
        assert ids(server, user="new", only="stock < 1") == ["P101"]


def test_a_family_rests_together(tmp_path):
    path = stocked(tmp_path, style=[f"s{at // 3}" for at in range(15)], price=range(10, 25))
    with client(path, project=project(path, "[placements.home]\nn = 2\nrest_after = 1")) as server:
        shown = listed(server, user="ann") + listed(server, user="ann")
    assert len({(int(item[1:]) - 100) // 3 for item in shown}) == 4
    sibling = f"P{100 + (number := int(shown[0][1:]) - 100) // 3 * 3 + (number + 1) % 3}"
    rules = f"[placements.home]\nn = 2\nrest_after = 1\npin = [{{item = '{sibling}', rank = 1}}]"
    with client(path, project=project(path, rules)) as server:
        assert listed(server, user="ann")[0] == sibling


def test_a_broad_filter_keeps_the_cap_on_a_large_line(tmp_path):
    path = stocked(tmp_path, line=["Ava"] * 11 + ["Bo", "Cy"] * 2, price=range(10, 25))
    with client(path, project=project(path, "[placements.home]\nonly = ['price > 0']")) as server:
        assert len(listed(server, user="ann")) == 6


def test_a_page_of_one_line_is_not_cut_to_two(tmp_path):
    path = stocked(tmp_path, line=["Ava", "Bo", "Cy"] * 5, brand=["Acme", "Birch", "Birch"] * 5)
    rules = "[placements.home]\n[placements.few]\nat_most = {line = 2}"
    with client(path, project=project(path, rules)) as server:
        assert len(listed(server, user="ann", only="brand: Acme")) == 5
        assert len(listed(server, user="ann", only="brand: Birch")) == 4
        assert len(listed(server, "few", user="ann", only="brand: Acme")) == 2


@pytest.mark.filterwarnings("ignore::whyrec.InputWarning")
@pytest.mark.parametrize(("status", "flags"), [("cancelled", []), ("held", ["--skip", "status=held"])])
def test_a_posted_order_that_the_export_cancels_leaves_at_the_refit(tmp_path, status, flags):
    file, path = export(tmp_path, {"status": some(status, "paid")}), tmp_path / "shop.whyrec"
    run("fit", file, "-m", "ease", "-o", path, *flags)
    with client(path) as server:
        orders = {"1": "P100", "2": "P101", "3": "P102"}
        send(server, *({"user": "ann", "item": item, "basket": basket} for basket, item in orders.items()))
    with file.open("a") as rows:
        for basket, said in (("1", status), ("2", status), ("2", "paid")):
            rows.write(f"ann,{orders[basket]},2024-04-07 10:00:00,{basket},{said}\n")
    run("refit", path, file)
    assert set(whyrec.load(path).recommend("ann", seen="only")["item"]) == {"P101", "P102"}


@pytest.mark.filterwarnings("ignore::whyrec.InputWarning")
def test_a_cancelled_order_with_a_list_of_items_leaves_too(tmp_path):
    file, path = export(tmp_path, {"status": "paid"}), tmp_path / "shop.whyrec"
    run("fit", file, "-m", "ease", "-o", path, "--item-column", "sku", "--item-lists")
    with client(path) as server:
        orders = {"P100": "1", "P101": "1", "P102": "2"}
        send(server, *({"user": "ann", "item": item, "basket": basket} for item, basket in orders.items()))
    file.write_text(file.read_text() + "ann,P100|P101,2024-04-07 10:00:00,1,cancelled\n")
    run("refit", path, file)
    assert whyrec.load(path).recommend("ann", seen="only")["item"].tolist() == ["P102"]


@pytest.mark.filterwarnings("ignore::whyrec.InputWarning")
def test_an_item_that_the_export_skips_stays_out_though_it_is_posted(tmp_path):
    file, path = export(tmp_path, {}), tmp_path / "shop.whyrec"
    run("fit", file, "-m", "ease", "-o", path, "--skip", "sku=P100")
    with client(path) as server:
        send(server, *({"user": "ann", "item": item, "basket": "1"} for item in ("P100", "P101")))
    run("refit", path, file)
    assert whyrec.load(path).recommend("ann", seen="only")["item"].tolist() == ["P101"]
