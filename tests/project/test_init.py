"""`whyrec init` drafts a file that the other commands, and Python, then go by."""

import json
import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from tests.command import whyrec as run
from tests.data.files import refused, triples
from tests.data.logs import LOG, PLAIN, SOME, export, pairs, some

import whyrec
from whyrec.data import read_dataset
from whyrec.data.database.sql import address
from whyrec.data.plans.plan import Plan
from whyrec.models.model import fitted_of
from whyrec.project.drafting import find_out
from whyrec.project.loading import storable
from whyrec.project.writing import written

pytestmark = pytest.mark.filterwarnings("error::whyrec.InputWarning")

PRODUCTS = pd.DataFrame(
    {
        "sku": [f"P{100 + n}" for n in range(15)],
        "name": [f"Thing {n}" for n in range(15)],
        "item_group_id": [f"G{n // 2}" for n in range(15)],
        "brand": [f"B{n % 3}" for n in range(15)],
        "unit_cost": range(15),
        "photo": [f"https://shop.example/{n // 2}.png, https://shop.example/back.png" for n in range(15)],
    }
)
CUSTOMERS = pd.DataFrame({"customer_id": [f"c{n}" for n in range(12)], "age": range(20, 32)})


def drafted(folder, events, *others, ask=None):
    text = written(find_out(events, others, {}, ask), folder / "whyrec.toml", {})
    (folder / "whyrec.toml").write_text(text, encoding="utf-8")
    return text


def project_in(folder):
    return whyrec.read_project(folder / "whyrec.toml")


def test_a_draft_names_every_role(tmp_path):
    PRODUCTS.to_csv(tmp_path / "products.csv", index=False)
    CUSTOMERS.to_csv(tmp_path / "customers.csv", index=False)
    columns = {
        "UnitPrice": 4.5,
        "Country": some("FR", "DE"),
        "action": some("Added To Bag", "Order Completed"),
    }
    text = drafted(tmp_path, export(tmp_path, columns), tmp_path / "customers.csv", tmp_path / "products.csv")
    project = project_in(tmp_path)
    assert "DOUBT" not in text and "96 rows" in text
    assert (project.events.price, project.events.context, project.events.goal) == (
        ("UnitPrice",),
        ("Country",),
        "purchase",
    )
    assert project.kinds == {"Order Completed": "purchase", "Added To Bag": "cart"}
    catalog = project.catalog
    assert (catalog.item, catalog.title, catalog.family, catalog.private) == (
        "sku",
        "name",
        "item_group_id",
        ("unit_cost",),
    )
    assert project.images()["P103"] == "https://shop.example/1.png"
    assert list(project.users_table()) == ["user", "age"]
    events, facts, _ = project.load()
    assert pairs(events) == pairs(LOG) and {"price", "Country"} <= set(events)
    assert set(facts["predicate"]) >= {"item_group_id", "unit_cost"} and "photo" not in set(
        facts["predicate"]
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"status": some("parked", "paid")},
        {'Is "test"\n#': some("1", "0")},
        {"member_id": LOG.index % 7},
        {"customer_id": some("guest", LOG["user"])},
        {"customer_id": some("", LOG["user"]), "email": LOG["user"]},
        {"Line Total": some("0", "4.50")},
    ],
)
def test_a_doubt_is_voiced_until_any_of_its_answers_is_taken(tmp_path, columns):
    text = drafted(tmp_path, export(tmp_path, columns))
    with pytest.raises((whyrec.InputWarning, whyrec.InputError), match=r"under \[(events|kinds)\]"):
        project_in(tmp_path).load()
    answers = [each for each in re.findall(r"(?m)(?:^#   .*\n)+", text) if "..." not in each]
    assert "DOUBT" in text and answers
    for answer in answers:
        (tmp_path / "whyrec.toml").write_text(
            text.replace(answer, answer.replace("#   ", "")), encoding="utf-8"
        )
        assert len(project_in(tmp_path).load().ratings) in (96, 120)


def test_answers_are_written_down(tmp_path):
    path = export(tmp_path, {"status": some("parked", "paid"), "member_id": LOG.index % 7})
    assert "DOUBT" not in drafted(tmp_path, path, ask=lambda doubt: doubt.answers[0].settings)
    assert pairs(project_in(tmp_path).load().ratings) == pairs(LOG[~SOME])


def test_a_wrong_answer_is_asked_again(tmp_path):
    typed, seen = iter(["whom", "who"]), []

    def ask(doubt):
        seen.append(doubt.text)
        return {"user_column": next(typed)}

    drafted(tmp_path, export(tmp_path, {"who": LOG["user"]}, ["customer_id"]), ask=ask)
    assert "no column 'whom'" in seen[1] and project_in(tmp_path).events.user == ("who",)


def test_a_gap_must_be_filled_in(tmp_path):
    text = drafted(tmp_path, export(tmp_path, {"zz": some("Q", "R")}))
    (tmp_path / "whyrec.toml").write_text(text.replace('#   skip.zz = ["', 'skip.zz = ["'), encoding="utf-8")
    with refused('still has "..."'):
        project_in(tmp_path).load()


def test_a_catalog_of_records_with_variants(tmp_path):
    def product(n):
        variants = [{"id": 9000 + at, "sku": f"P{100 + at}", "title": "S"} for at in range(3 * n, 3 * n + 3)]
        return {"id": n, "attributes": {"title": f"Mug {n}", "brand": f"B{n % 2}", "variants": variants}}

    records = [product(n) for n in range(5)]
    (path := tmp_path / "products.json").write_text(json.dumps({"data": records}))
    drafted(tmp_path, export(tmp_path, {}), path)
    project = project_in(tmp_path)
    assert (project.catalog.item, project.catalog.family) == ("sku", "parent id")
    _, facts, titles = project.load()
    assert titles["P104"] == "Mug 1" and {("P104", "brand", "B1"), ("P104", "parent id", "1")} <= triples(
        facts
    )


def test_commands_go_by_the_file(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        pd.DataFrame(PLAIN).to_sql("orders", database, index=False)
        PRODUCTS.to_sql("products", database, index=False)
    queries = [
        "--database",
        "shop.db",
        "--query",
        "SELECT * FROM orders",
        "--facts-query",
        "SELECT * FROM products",
    ]
    run("init", *queries, cwd=tmp_path)
    assert "--force" in run("init", *queries, cwd=tmp_path, code=2).stderr
    run("fit", "-m", "ease", "--config", tmp_path / "whyrec.toml")
    export(tmp_path, {"customer_id": "new"}).rename(tmp_path / "today.csv")
    run("update", "today.csv", cwd=tmp_path)
    assert "Thing" in run("recommend", "--user", "new", "--seen", "again", cwd=tmp_path).stdout
    model = whyrec.load(tmp_path / "model.whyrec")
    assert (model.family, model.private) == ("item_group_id", ("unit_cost",))
    assert fitted_of(project_in(tmp_path).fitted(like=model)).plan["events"]["roles"]["item"] == ("sku",)


def test_tonights_export_is_read_as_the_first_was(tmp_path):
    columns = {"date": LOG["when"].dt.strftime("%d/%m/%Y"), "who": LOG["user"], "zz": some("Q", "R")}
    first = read_dataset(export(tmp_path, columns, ["created_at"]), user_column="who", skip={"zz": "Q"})
    plan = Plan.from_dict(first.plan.to_dict())
    tonight = columns | {"date": "01/04/2024", "customer_id": "all the same"}
    events = read_dataset(export(tmp_path, tonight, ["created_at"]), like=plan).ratings
    assert pairs(events) == pairs(LOG[~SOME]) and set(events["timestamp"]) == {1711929600}

    renamed = export(tmp_path, tonight | {"product_code": LOG["item"]}, ["created_at", "sku"])
    with pytest.warns(
        whyrec.InputWarning, match="lacks 'sku', and adds 'product_code'. Now the item is 'product_code'"
    ):
        assert pairs(read_dataset(renamed, like=plan).ratings) == pairs(LOG[~SOME])
    with refused("lacks 'sku', and adds 'what'", "item_column="):
        read_dataset(export(tmp_path, tonight | {"what": LOG["item"]}, ["created_at", "sku"]), like=plan)


@pytest.mark.parametrize(
    "header",
    ["sku,name,category,margin", "Artikelnummer;Bezeichnung;Marke;Preis", "id\ttitle\tclient\tmargin"],
)
def test_a_lone_catalog_is_drafted_as_a_new_shop(tmp_path, header):
    mark = re.search(r"[,;\t]", header)[0]
    rows = [mark.join([f"A{n}", f"Rose cup {n}", f"kind {n % 2}", str(n)]) for n in range(6)]
    (path := tmp_path / "products.csv").write_text("\n".join([header, *rows]))
    text = written(find_out(path, [], {}), tmp_path / "whyrec.toml", {})
    (tmp_path / "whyrec.toml").write_text(text)
    assert "[events]" not in text and "DOUBT" not in text
    assert whyrec.read_project(tmp_path / "whyrec.toml").described().titles["A3"] == "Rose cup 3"


def test_every_catalog_has_its_private_columns_marked(tmp_path):
    items = sorted(set(LOG["item"]))
    pd.DataFrame({"sku": items, "name": items, "brand": "Acme"}).to_csv(
        first := tmp_path / "products.csv", index=False
    )
    pd.DataFrame({"sku": items, "supplier": "Bolt", "margin": 3}).to_csv(
        second := tmp_path / "costs.csv", index=False
    )
    drafted(tmp_path, export(tmp_path, {}), first, second)
    assert set(project_in(tmp_path).settings()["private"]) == {"supplier", "margin"}


def test_the_catalog_may_be_named_first(tmp_path):
    PRODUCTS.to_csv(products := tmp_path / "products.csv", index=False)
    assert drafted(tmp_path, products, export(tmp_path, {})) == drafted(
        tmp_path, export(tmp_path, {}), products
    )


def test_all_changed_columns_are_named_at_once(tmp_path):
    PRODUCTS.to_csv(products := tmp_path / "products.csv", index=False)
    drafted(tmp_path, export(tmp_path, {}), products)
    export(tmp_path, {"buyer": LOG["user"], "article": LOG["item"]}, ["customer_id", "sku"])
    PRODUCTS.rename(columns={"photo": "picture", "unit_cost": "cogs"}).to_csv(products, index=False)
    with refused("no columns 'customer_id', 'sku'", "'buyer', 'article'", "no columns 'photo', 'unit_cost'"):
        project_in(tmp_path).load()


@pytest.mark.parametrize(
    "url", ["postgresql://shop:p@ss/w%25@db:5433/shop", "postgresql://shop@db/shop?password=p%40ss"]
)
def test_a_password_is_left_to_the_environment(monkeypatch, url):
    stored = storable(url)
    assert "ss" not in stored.replace("password", "") and "${WHYREC_DATABASE_PASSWORD}" in stored
    with refused("Set that environment variable"):
        address(stored)
    monkeypatch.setenv("WHYREC_DATABASE_PASSWORD", address(url).password or "p@ss")
    assert address(stored) == address(url) and storable(stored) == stored
