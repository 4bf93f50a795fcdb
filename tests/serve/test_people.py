"""Attributes, context and vectors, from a project file through the server to the next refit."""

import json

import pandas as pd
import pytest
from tests.command import whyrec as run
from tests.serve.rigs import client, ids, items, listed, send
from tests.town import START, kinds, town, vectors

import whyrec
from whyrec.models.model import fitted_of

ORDERS, USERS = town()
PROJECT = """
model = "shop.whyrec"
[events]
source = "orders.csv"
context = ["store"]
ignore = ["till"]
[catalog]
vectors = "vectors.parquet"
[users]
source = "users.csv"
[fit]
method = "itemknn"
[placements.home]
list = "recommend"
n = 5
"""


@pytest.fixture(scope="module")
def fitted_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    ORDERS.to_csv(folder / "orders.csv", index=False)
    USERS.to_csv(folder / "users.csv", index=False)
    own = list(vectors().items())[:80]
    pd.DataFrame(own, columns=["item", "vector"]).to_parquet(folder / "vectors.parquet")
    (folder / "whyrec.toml").write_text(PROJECT)
    run("fit", cwd=folder)
    return folder


@pytest.fixture
def folder(fitted_folder, tmp_path):
    for each in fitted_folder.iterdir():
        (tmp_path / each.name).write_bytes(each.read_bytes())
    return tmp_path


def by_command(folder, *arguments):
    return [row["item"] for row in json.loads(run("recommend", *arguments, "--json", cwd=folder).stdout)]


def test_every_route_gives_the_list_that_python_does(folder):
    model = whyrec.ItemKNN().fit(ORDERS.drop(columns="till"), users=USERS, context=["store"])
    asked = {"attributes": {"occupation": "nurse"}, "context": {"store": 406, "hour": 19}}
    expected = model.recommend(n=5, **asked)["item"].tolist()
    typed = {"attributes": "occupation=nurse", "context": ["store: 406", "hour=19"]}
    flags = ["--attribute", "occupation=nurse", "--context", "store=406", "--context", "hour=19"]
    assert by_command(folder, *flags, "-n", 5) == expected
    assert (
        whyrec.read_project(folder / "whyrec.toml").fitted().recommend(n=5, **asked)["item"].tolist()
        == expected
    )
    with client(folder / "shop.whyrec", project=folder / "whyrec.toml") as server:
        assert ids(server, n=5, **typed) == listed(server, **typed) == expected
        assert [
            row["item"] for row in server.post("/v1/recommend", json=asked | {"n": 5}).json()["items"]
        ] == expected
        (home,) = server.post("/v1/page", json=asked | {"placements": ["home"]}).json()["lists"]
        assert [row["item"] for row in home["items"]] == expected
        parts = server.post("/v1/explain", json=asked | {"item": expected[0]}).json()["reasons"]
        assert {"attribute", "context", "popularity"} == {each["kind"] for each in parts}
        assert listed(server) in [ids(server, n=5, context=f"hour={hour}") for hour in range(0, 24, 3)]
        assert server.get("/v1/recommend", params={"context": "store"}).status_code == 422


def test_posted_attributes_count_at_once_follow_a_merge_and_are_forgotten(folder, database):
    with client(folder / "shop.whyrec", database) as server:
        stranger = ids(server, user="new", n=5)
        assert send(server, {"user": "new", "attributes": {"occupation": "farmer"}}, route="users") == {
            "stored": 1
        }
        assert kinds(ids(server, user="new", n=5)) == {1} and items(server, user="new")[0]["personal"]
        server.post("/v1/users", json={"user": "u252", "attributes": {"occupation": "nurse", "gender": None}})
        assert kinds(ids(server, user="u252", n=5)) == {2}
        send(server, {"user": "u252", "attributes": {"Occupation": None}}, route="users")
        assert ids(server, user="u252", n=5) == stranger
        send(server, {"user": "u252", "attributes": {"occupation": "nurse"}}, route="users")
        for visitor, account in (("new", "account"), ("u255", "other")):
            before = ids(server, user=visitor, n=5)
            server.post("/v1/users/merge", json={"from": visitor, "into": account})
            assert ids(server, user=account, n=5) == before != stranger
        assert by_command(folder, "--user", "other", "-n", 5, "--database", database) == before
        for user in ("account", "other", "u252", "u253"):
            server.delete("/v1/users", params={"user": user})
            assert ids(server, user=user, n=5) == stranger
    run("refit", "--database", database, cwd=folder)
    kept = set(fitted_of(whyrec.load(folder / "shop.whyrec")).traits.attributes.users.keys)
    assert "u254" in kept and not kept & {"new", "account", "other", "u252", "u253", "u255"}


@pytest.mark.slow
def test_a_refit_learns_from_what_was_posted_alone(tmp_path):
    whyrec.ItemKNN().fit(ORDERS[["user", "item", "timestamp", "basket"]].head(15)).save(tmp_path / "m.whyrec")
    rows = ORDERS.drop(columns="till").to_dict("records")
    events = [{"context": {"store": row.pop("store")}} | row for row in rows]
    people = [{"user": row.customer_id, "attributes": {"job": row.occupation}} for row in USERS.itertuples()]
    with client(tmp_path / "m.whyrec") as server:
        send(server, *people, route="users")
        for start in range(0, len(events), 1000):
            send(server, *events[start : start + 1000])
    for _ in range(2):
        run("refit", "m.whyrec", cwd=tmp_path)
        model = whyrec.load(tmp_path / "m.whyrec")
        assert kinds(model.recommend("u250", n=5)) == {250 % 3}
        assert kinds(model.recommend(context={"store": 367, "time": START}, n=5)) == {3}


def test_an_item_is_posted_with_its_vector(folder, database):
    new = [{"item": item, "vector": vectors()[item].tolist()} for item in ("n5", "n15", "n25")]
    with client(folder / "shop.whyrec", database) as server:
        assert send(server, *new, route="items") == {"stored": 3}
        assert ids(server, history="i10,i11", allow="n5,n15,n25", n=1) == ["n15"]
        refused = server.post("/v1/items", json=[{"item": "n1", "vector": [1, 2]}])
        assert refused.status_code == 422 and "2 numbers, and the model's have 24" in refused.text
    run("refit", "--database", database, cwd=folder)
    assert by_command(
        folder, "--liked", "i10,i11", "--allow", "n5,n15,n25", "-n", 1, "--database", database
    ) == ["n15"]


@pytest.mark.slow
def test_flags_do_what_the_project_file_does(folder):
    flags = [
        "--users",
        "users.csv",
        "--context",
        "store",
        "--vectors",
        "vectors.parquet",
        "--ignore-column",
        "till",
    ]
    run("fit", "orders.csv", *flags, "-m", "itemknn", "-o", "m.whyrec", cwd=folder)
    assert whyrec.load(folder / "m.whyrec").summary() == whyrec.load(folder / "shop.whyrec").summary()
    run("refit", "m.whyrec", "orders.csv", cwd=folder)
    (folder / "more.csv").write_text("id,occupation\nnew,nurse\n")
    run("update", "m.whyrec", "--users", "more.csv", cwd=folder)
    model = whyrec.load(folder / "m.whyrec")
    assert kinds(model.recommend("new", n=5)) == {2} and kinds(
        model.recommend(context={"store": 406}, n=5)
    ) == {4}
