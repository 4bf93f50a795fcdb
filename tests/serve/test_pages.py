"""Placements: their rules, the project file as it changes, previews, and lists for everyone."""

import json
import shutil
import time
from collections import Counter

import pandas as pd
import pytest
from tests.serve.rigs import client, earned, eventually, health, ids, items, listed, page, project, send
from typer.testing import CliRunner

import whyrec
from whyrec.cli import app
from whyrec.serve import create_app, storefront
from whyrec.serve.rulebook import ProjectFile

ALL = """
[placements.home]
n = 6
[placements.again]
list = "again"
n = 3
[placements.best]
list = "popular"
[placements.like]
list = "similar"
[placements.cart]
list = "together"
"""


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(storefront, "PULSE", 0.05)


def site(model, text):
    return client(model, project=project(model, text))


def having(sample, predicate, name):
    facts = sample.facts
    return set(facts["item"][(facts["predicate"] == predicate) & (facts["object"] == name)])


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def why(server, item, placement="home", **query):
    response = server.get("/v1/preview", params={"placement": placement, "why": item, **query})
    assert response.status_code == 200, response.text
    return response.json()["why"]


def test_each_kind_of_list_is_that_of_its_call(shop, shop_model):
    usual = {"explain": "short", "at_most": {"line": 2}}
    history = {"deny": shop_model.recommend("7", n=500, seen="only")["item"]}
    with site(shop, ALL) as server:
        for name, wanted in {
            "home": shop_model.recommend("7", 6, deny=["3"], **usual),
            "again": shop_model.recommend("7", 3, seen="again", deny=["3"], **usual),
            "best": shop_model.recommend(history=[], deny=["3", *history["deny"]], **usual),
            "like": shop_model.similar("3", **usual),
            "cart": shop_model.together(["3"], **usual),
        }.items():
            (found,) = page(server, name, user="7", items="3")
            assert [(row["item"], row["reason"]) for row in found["items"]] == list(
                zip(wanted["item"], wanted["reason"], strict=True)
            )
            assert found["placement"] == name and found["variant"] is None and len(wanted)


def test_no_item_is_on_a_page_twice_or_after_it_was_hidden_or_sold_out(shop):
    with site(shop, ALL) as server:
        names = ["cart", "best", "like", "home", "again"]
        lists = page(server, *names, user="7", items="3,5")
        shown = [row["item"] for each in lists for row in each["items"]]
        assert len(shown) == len(set(shown) - {"3", "5"}) > 30 and len({each["list"] for each in lists}) == 5
        body = {"placements": names, "user": 7, "items": [3, "5"]}
        assert [each["items"] for each in server.post("/v1/page", json=body).json()["lists"]] == [
            each["items"] for each in lists
        ]
        send(server, *({"user": "7", "item": each["items"][0]["item"], "event": "dislike"} for each in lists))
        send(
            server, *({"item": each["items"][1]["item"], "available": False} for each in lists), route="items"
        )
        later = {row["item"] for each in page(server, *names, user="7", items="3,5") for row in each["items"]}
        assert not later & {row["item"] for each in lists for row in each["items"][:2]}


def test_a_list_has_two_of_a_line_unless_it_says_otherwise(shop, orders, sample):
    lines = pd.DataFrame({"item": list(sample.titles), "predicate": "line"})
    whyrec.EASE().fit(orders, lines.assign(object=lines["item"].str[-1].isin(["0", "1"]).map(str))).save(shop)
    with site(shop, "[placements.home]\n[placements.fans]\nat_most = { line = 3 }") as server:
        assert [len(listed(server, name, user="7")) for name in ("home", "fans")] == [4, 6]


def test_rules_hold_and_the_customer_is_told_nothing_of_them(shop, shop_model, sample):
    last = shop_model.recommend("7", n=500, only="genre: Drama", exclude="genre: Crime")["item"].tolist()[-3:]
    rules = f"""
        [placements.first]
        list = "popular"
        n = 150
        [placements.home]
        only = [["genre: Drama", "genre: Comedy"]]
        exclude = "genre: Crime"
        boost = {{ "genre: Comedy" = 2 }}
        mute = "genre: War"
        apart = [["genre: Horror", "genre: Romance"]]
        pin = [
            {{ item = {last[0]}, rank = 2, until = 2999-01-31 }},
            {{ item = "{last[1]}", until = 2020-01-31 }},
            {{ item = "{last[2]}", from = 2999-01-01T09:00:00 }},
        ]
    """
    with site(shop, rules) as server:
        rows = page(server, "home", user="7")[0]["items"]
        shown, comedies = [row["item"] for row in rows], having(sample, "genre", "Comedy")
        assert set(shown) <= (having(sample, "genre", "Drama") | comedies) - having(sample, "genre", "Crime")
        assert shown[1] == last[0] and not set(last[1:]) & set(shown) and len(comedies & set(shown)) > 5
        assert [row["promoted"] for row in rows] == [item in comedies | {last[0]} for item in shown]
        assert not any("asked" in row["reason"] for row in rows)
        assert listed(server, user="7", n=4, offset=4) == shown[4:8]
        assert set(listed(server, user="7", only="decade: 1990s", deny=shown[0])) <= having(
            sample, "decade", "1990s"
        ) - {shown[0]}
        assert last[0] in [row["item"] for row in page(server, "first", "home", user="7")[1]["items"]]
        assert why(server, last[0], user="7")["text"] == "It is number 2, because it is pinned."
        assert "“genre: Comedy” moves it up" in why(server, min(comedies & set(shown)), user="7")["lines"][0]


def test_what_was_shown_and_ignored_rests_and_comes_back(shop, database, monkeypatch):
    file = project(
        shop, "[placements.home]\nlist = 'popular'\nseen = 'include'\nn = 3\nrest_after = 2\nrest_days = 1"
    )
    with client(shop, database, project=file) as server:
        first = listed(server, user="ann")
        time.sleep(0.002)
        send(
            server,
            {"user": "ann", "item": first[0], "event": "click"},
            {"user": "ann", "item": first[1], "event": "impression"},
        )
        assert listed(server, user="ann") == first == listed(server, user="bob")
        assert "not clicked" in why(server, first[1], user="ann")["text"]
        assert set(listed(server, user="ann")) & set(first) == {first[0]}
    with client(shop, database, project=file) as server:
        assert not set(listed(server, user="ann")) & set(first)
        tomorrow = time.time() + 86_401
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        assert listed(server, user="ann") == first


def test_an_edit_is_taken_up_and_a_bad_one_changes_nothing(shop, caplog):
    with site(shop, "[placements.home]\nn = 2") as server:
        for text, said in (
            (
                "[placements.home]\nn = 3\nexclud = 'x'",
                "line 4: [placements.home] has no key 'exclud'. Did you mean 'exclude'?",
            ),
            (
                "[placements.home]\nn = 3\nexclude = ['genre: Dramma']",
                "line 4: exclude: No fact matches 'genre: Dramma'. Did you mean 'Drama'?",
            ),
            ("[placements.home]\nmodel = 'absent.whyrec'", "absent.whyrec"),
            ("[placements.home", "is not TOML"),
        ):
            project(shop, text)
            eventually(lambda said=said: said in (server.get("/v1/placements").json()["fault"] or ""))
            assert len(listed(server)) == 2 and said in caplog.text
            assert (
                health(server)["status"] == "degraded"
                and "earlier placements" in health(server)["placements"]
            )
        project(shop, "[placements.home]\nn = 4")
        eventually(lambda: len(listed(server)) == 4 and health(server)["status"] == "ok")


def test_a_worker_that_is_started_anew_has_the_last_good_rules(shop, tmp_path):
    path = project(shop, "[placements.home]\nn = 2")
    file = ProjectFile(path, shutil.copy(path, tmp_path / "last-good.toml"))
    with client(shop, project=file) as server:
        project(shop, "[placements.home]\nn = 3")
        eventually(lambda: "n = 3" in file.last_good.read_text())
    project(shop, "[placements.home")
    with client(shop, project=file) as server:
        eventually(lambda: health(server)["status"] == "degraded")
        assert len(listed(server)) == 3


def test_a_new_model_that_lacks_a_rules_fact_still_fills_the_placement(shop, orders, sample):
    rules = "[placements.home]\nexclude = ['genre: Horror', 'genre: Drama']\n[placements.scary]\nonly = 'genre: Horror'"
    with site(shop, rules) as server:
        whyrec.EASE().fit(orders, sample.facts.query("object != 'Horror'")).save(shop)
        eventually(lambda: "lacks" in health(server)["placements"])
        assert len(set(listed(server, user="7")) - having(sample, "genre", "Drama")) == 10
        assert listed(server, "scary") == []
    with site(shop, rules) as server:  # These rules have held before, so they keep no server from starting.
        assert "lacks" in health(server)["placements"]


def test_a_variant_may_be_silent_or_come_from_another_model(shop, orders, sample):
    (other := whyrec.ItemKNN().fit(orders.assign(item=orders["item"].astype(int)))).save(
        shop.with_name("other.whyrec")
    )
    trial = "[experiments.x]\nplacement = 'home'\nsplit = { now = 3, quiet = 1 }\n"
    trial += "variants = { now = {}, quiet = { explain = false, model = 'other.whyrec' } }"
    with site(shop, ALL + trial) as server:
        pages = {user: page(server, "home", "best", user=user) for user in map(str, range(1, 81))}
        assert 10 < Counter(home["variant"] for home, _ in pages.values())["quiet"] < 30
        for user, (home, best) in pages.items():
            shown = [row["item"] for row in home["items"]]
            assert not set(map(str, shown)) & {row["item"] for row in best["items"]}
            assert ("reason" in home["items"][0]) == (home["variant"] == "now")
            if home["variant"] == "quiet":
                assert shown == other.recommend(user, 6)["item"].tolist()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[placements.home]\nlist = 'best'", "line 3: placements.home.list is 'best'"),
        ("[placements.home]\nn = 501", "line 3: placements.home.n is 501"),
        ("[placements.'a,b']", "A name has up to 60 letters"),
        (
            "[placements.home]\nboost = { 'margin > 5' = 1 }",
            "line 3: boost: No fact has the predicate 'margin'",
        ),
        (
            "[placements.home]\npin = [{ item = 1, from = 2030-01-02, until = 2030-01-01 }]",
            "line 3: pin: .* ends before",
        ),
        ("[placements.home]\npin = [{ item = 1, till = 2030-01-02 }]", "Did you mean 'until'"),
        ("[placements.home]\nwording = 'absent.toml'", "absent.toml"),
        (
            "[placements.home]\n[experiments.x]\nplacement = 'hom'\nvariants = { a = {}, b = {} }",
            "line 4: .*Did you mean 'home'",
        ),
        (
            "[placements.home]\n[experiments.x]\nplacement = 'home'\nvariants = { a = {} }",
            "from 2 to 10 variants",
        ),
        (
            "[placements.home]\n[experiments.x]\nplacement = 'home'\nvariants = { a = {}, b = { only = 'Nope' } }",
            "line 5: only",
        ),
    ],
)
def test_a_bad_project_file_is_refused_at_the_start(shop, text, said):
    with pytest.raises(whyrec.InputError, match=said):
        create_app(shop, project=project(shop, text))


def test_a_bad_request_is_refused_and_a_missing_product_empties_only_its_list(shop):
    with site(shop, ALL) as server:
        for query, said in {
            "placements=hom": "Did you mean 'home'?",
            "placements=home,home": "named twice",
            "placements=": "at least 1",
            "placements=home,best&n=300": "the limit is 500",
            "placements=home&only=Nope": "No fact matches",
            "placements=home&usr=7": "no such field",
        }.items():
            response = server.get(f"/v1/page?{query}")
            assert response.status_code == 422 and said in response.text
        answer = server.get("/v1/page?placements=like,home&items=no-such").json()
        assert [len(each["items"]) for each in answer["lists"]] == [0, 6] and "no-such" in answer["warnings"][
            0
        ]
        assert earned(server)[0] == 1
    with client(shop) as server:
        assert "no placements" in server.get("/v1/page?placements=home").text


def test_a_preview_is_the_page_and_counts_for_nothing(shop):
    with site(shop, ALL + "exclude = 'genre: Drama'") as server:
        shown = [row["item"] for row in items(server, "preview", placement="home", user="7")]
        ninth, own = ids(server, user="7", at_most="line=2")[8], ids(server, "users", user="7")[0]
        assert why(server, shown[2], user="7").items() >= {"rank": 3, "shown": True}.items()
        assert (
            why(server, ninth, user="7")["text"]
            == "It is not shown: it is number 9, and the list has places 1 to 6."
        )
        assert "the history has it" in why(server, own, user="7")["text"]
        assert "exclude “genre: Drama”" in why(server, "2", "cart", items="3")["text"]
        assert (
            why(server, ids(server, "similar", item="3", n=12, at_most="line=2")[11], "like", items="3")[
                "rank"
            ]
            == 12
        )
        assert earned(server)[0] == 0 and listed(server, user="7") == shown


def test_a_placement_is_written_for_everyone_as_the_server_would_fill_it(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with site(shop, "[placements.mail]\nn = 2\nexplain = false") as server:
        send(server, {"user": "new", "item": "3"}, {"user": "visitor", "item": "4"})
        server.post("/v1/users/merge", json={"from": "visitor", "into": "7"})
        server.delete("/v1/users?user=8")
        send(server, {"item": ids(server, user="9")[0], "available": False}, route="items")
        assert json.loads(run("page", "mail", "--user", "9", "--json"))[0]["list"] is None
        run("page", "mail", "--all", "--record", "-o", "mail.csv")
        rows = pd.read_csv("mail.csv", dtype=str).set_index("user")
        assert set(rows.index) == {"new", *map(str, range(1, 601))} - {"8"}
        send(
            server,
            {
                "user": "new",
                "item": rows.loc["new", "item"].iloc[1],
                "list": rows.loc["new", "list"].iloc[1],
                "price": 3,
            },
        )
        assert earned(server) == (600, 0, 1, 3)
        assert all(
            rows.loc[user, "item"].tolist() == listed(server, "mail", user=user) for user in ("7", "9")
        )
    assert json.loads(run("results", "--json"))["placements"][0]["lists"] == 602
    assert run("results", shop).splitlines()[2].split() == ["mail", "602", "0", "0", "1", "3.00"]


def test_a_new_shop_starts_with_its_catalog_and_goes_on_to_a_fit(sample, orders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    directors = sample.facts.query("predicate == 'director'").groupby("item")["object"].first()
    pd.DataFrame({"title": sample.titles, "director": directors, "margin": 1}).rename_axis("sku").to_csv(
        "films.csv"
    )
    text = "[catalog]\nsource = 'films.csv'\nprivate = ['margin']\n[fit]\nmethod = 'ease'\n[kinds]\nsold = 'purchase'\n"
    file = project(model := tmp_path / "new.whyrec", text + ALL)
    run("fit")
    with client(model, project=file) as server:
        assert [len(each["items"]) for each in page(server, "home", "again", "best", user="ann")] == [
            6,
            0,
            10,
        ]
        assert not any(char.isdigit() for row in page(server, "best")[0]["items"] for char in row["reason"])
        assert "warnings" not in send(server, {"user": "ann", "item": "3", "event": "sold"})
        for name in ("home", "like", "cart"):
            first = page(server, name, user="ann", items="3")[0]["items"][0]
            assert directors[first["item"]] == directors["3"], name
        assert listed(server, "again", user="ann") == ["3"]
        send(server, *orders[orders["item"] < "5"][:900].to_dict("records"))
        for swaps, command in enumerate(("refit", "fit"), 1):
            run(command)
            eventually(lambda swaps=swaps: health(server)["swaps"] == swaps)
            assert len(ids(server, user="7", n=500, seen="include")) == len(sample.titles)
            assert health(server)["status"] == "ok" and listed(server, "again", user="ann") == ["3"]


def test_a_request_that_would_take_half_a_minute_is_refused(shop):
    users = list(map(str, range(1, 501)))
    with client(shop) as server:
        for options in ({"history": users[:100]}, {"offset": 3}):
            refused = server.post("/v1/recommend", json={"user": users, "n": 1, **options})
            assert refused.status_code == 422 and "fewer users" in refused.text
            assert server.post("/v1/recommend", json={"user": users[:9], "n": 1, **options}).is_success
