"""Ids, folders and catalogs from databases and warehouses."""

import json
import sqlite3
import uuid
from contextlib import closing
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tests.data.files import refused, rows, saved, triples

from whyrec import InputWarning, read_events, read_facts
from whyrec.data import as_events, id_keys, read_dataset
from whyrec.data.database.sql import read_query

LONG = {"user": [1234567890123456789, 1234567890123456790, None], "item": ["a"] * 3, "basket": [1, 2, 3]}


def queried(folder, table):
    with closing(sqlite3.connect(path := folder / "shop.db")) as database, database:
        database.execute(f"CREATE TABLE t ({', '.join(table)})")
        database.executemany("INSERT INTO t VALUES (?, ?, ?)", zip(*table.values(), strict=True))
    return read_query(str(path), "SELECT * FROM t")


def test_long_ids_beside_a_missing_one_stay_exact(tmp_path):
    pq.write_table(pa.table(LONG), path := tmp_path / "t.parquet")
    for events in (
        *map(as_events, (pa.table(LONG), pl.DataFrame(LONG), LONG)),
        read_events(path),
        read_events(queried(tmp_path, LONG)),
    ):
        assert id_keys(events["user"][:2]).tolist() == ["1234567890123456789", "1234567890123456790"]


def test_an_id_has_one_spelling(tmp_path):
    one = uuid.UUID(int=7)
    assert (
        id_keys([Decimal("70.00"), Decimal("7E+1"), 70.0, one.bytes, one]).tolist()
        == ["70"] * 3 + [str(one)] * 2
    )
    table = {
        "user": pa.array([one.bytes], pa.binary(16)),
        "item": pa.array([Decimal("70.00")]),
        "basket": ["A1   "],
    }
    pq.write_table(pa.table(table), path := tmp_path / "t.parquet")
    assert rows(read_events(path)) == [(str(one), "70", "A1")]
    assert rows(read_events(queried(tmp_path, {"user": ["ann  "], "item": ["7 "], "basket": [1]}))) == [
        ("ann", "7", "1")
    ]


def test_a_folder_has_the_columns_of_all_its_files(tmp_path):
    pq.write_table(pa.table({"user": [1, 1], "item": [7, 8]}), tmp_path / "0.parquet")
    pq.write_table(pa.table({"user": ["1"], "item": [7], "quantity": [-1]}), tmp_path / "1.parquet")
    with pytest.warns(InputWarning, match="lack the column 'quantity'"):
        assert rows(read_events(tmp_path)) == [("1", "8", 1)]


def test_a_delta_table_has_only_the_files_that_its_commits_keep(tmp_path):
    (commits := tmp_path / "_delta_log").mkdir()
    for item in (0, 1):
        pq.write_table(pa.table({"user": [1], "item": [item]}), tmp_path / f"{item}.parquet")
        actions = [{"add": {"path": f"{item}.parquet"}}, *[{"remove": {"path": "0.parquet"}}] * item]
        (commits / f"{item:020}.json").write_text("\n".join(map(json.dumps, actions)))
    assert rows(read_events(tmp_path)) == [("1", "1")]
    (commits / f"{0:020}.json").unlink()
    with refused("Delta", "plain Parquet"):
        read_events(tmp_path)


@pytest.mark.parametrize("header", ["userID,age,city", "id,Age,city", "customer_no,segment,city"])
def test_a_table_of_people_is_no_catalog(tmp_path, header):
    ratings = saved(
        tmp_path,
        "user,item\n" + "".join(f"{n},{(n + step) % 9}\n" for n in range(6) for step in (0, 3)),
        "r.csv",
    )
    people = saved(tmp_path, header + "\n" + "".join(f"{n},{20 + n},Rome\n" for n in range(6)))
    with refused("about people", "users=", "id_column="):
        read_dataset(ratings, people)
    assert len(read_dataset(ratings, people, id_column=1).facts) == 12


def test_a_spreadsheets_day_numbers_are_dates(tmp_path):
    facts = read_facts(saved(tmp_path, "id,release date,launched\n1,45322,36526\n"))
    assert triples(facts) == {("1", "release date", "2020s"), ("1", "launched", "2000s")}
    assert facts["value"].tolist() == [1706659200, 946684800]


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        ("film,cast,billing", {"cast"}),
        ("film,keyword,tfidf", {"keyword"}),
        ("film,size,price", {"size", "price"}),
    ],
)
def test_a_number_beside_each_of_an_items_values_is_about_that_row(tmp_path, header, kept):
    text = header + "\n" + "".join(f"{n // 3},v{n % 5},{n % 3 + 1}\n" for n in range(12))
    assert set(read_facts(saved(tmp_path, text))["predicate"]) == kept
