"""Random tables are read back as written, damaged ones give only InputError, and limits hold."""

import csv
import json
import random
import warnings
from contextlib import suppress
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.data.files import refused, rows, saved

from whyrec.data import read_facts, read_links, read_ratings, read_titles, write_table
from whyrec.data.tables import delimited
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.json_files import MAX_NESTING
from whyrec.data.tables.layout import MAX_COLUMNS
from whyrec.errors import InputError

IDS = st.sampled_from(["007", "1e3", "NA", "null", "1" * 19]) | st.text(
    "ab01é漢 ,;|:\"'\t\n\\#=-@", min_size=1, max_size=6
).filter(lambda text: text == text.strip())
RATINGS = st.lists(
    st.tuples(IDS, IDS, st.integers(-20, 20).map(lambda half: half / 2), st.integers(10**9, 2 * 10**9)),
    min_size=1,
    max_size=12,
    unique_by=lambda row: row[:2],
)
HEADER = ["user", "item", "rating", "timestamp"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "jsonl", "parquet"])
@given(table=RATINGS)
def test_what_whyrec_writes_it_reads_back(folder, extension, table):
    write_table(pd.DataFrame(table, columns=HEADER), path := folder / f"table.{extension}")
    assert rows(read_ratings(path)) == table


@pytest.mark.parametrize("separator", ",;\t|")
@given(
    table=RATINGS.filter(lambda table: not any(cell[0] == "'" for row in table for cell in row[:2])),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([150, delimited.BLOCK]),
)
def test_what_the_csv_module_writes_is_read_back_across_blocks(folder, separator, table, quoting, block):
    with (path := folder / "table.txt").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([HEADER, *table])
    with mock.patch.object(delimited, "BLOCK", block):
        assert rows(read_ratings(path)) == table


@given(table=RATINGS.filter(lambda table: not any(cell[0] == "=" for row in table for cell in row[:2])))
def test_excel_is_read_back(folder, table):
    pd.DataFrame(table, columns=HEADER).to_excel(path := folder / "table.xlsx", index=False)
    assert rows(read_ratings(path)) == table


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
@given(table=st.lists(st.tuples(IDS, IDS, IDS), min_size=1, max_size=12, unique=True))
def test_facts_are_read_back(folder, extension, table):
    write_table(
        pd.DataFrame(table, columns=["item", "predicate", "object"]), path := folder / f"f.{extension}"
    )
    assert rows(read_facts(path)) == table


def test_lines_are_counted_across_blocks(tmp_path):
    lines = [f'{number},"a\nb",4\n\n' if number % 7 == 0 else f"{number},b,4\n" for number in range(1, 100)]
    text = "user,item,rating\n" + "".join(lines)
    with mock.patch.object(delimited, "BLOCK", 100), refused(f"line {text.count(chr(10)) + 1}: the rating"):
        read_ratings(saved(tmp_path, text + "1,c,bad\n"))


def test_the_limit_on_a_line(tmp_path):
    with refused("line 2", f"{delimited.MAX_LINE:,}"):
        read_ratings(saved(tmp_path, "1,2\n1," + "x" * delimited.MAX_LINE + "\n1,3\n"))
    assert len(read_titles(saved(tmp_path, "id,title\n1," + "x" * 3_000_000))["1"]) == 3_000_000


def test_the_limit_on_columns(tmp_path):
    with refused(f"{MAX_COLUMNS:,}"):
        read_facts(saved(tmp_path, "1," * MAX_COLUMNS + "1\n"))


@pytest.mark.parametrize("depth", [MAX_NESTING, 100_000])
def test_the_limit_on_nesting(tmp_path, depth):
    def line(depth):
        return saved(tmp_path, '{"id": 1, "tags": ' + "[" * depth + '"a"' + "]" * depth + "}", "t.jsonl")

    assert rows(read_facts(line(MAX_NESTING - 1))) == [("1", "tags", "a")]
    with refused("line 1", f"nested more than {MAX_NESTING}"):
        read_facts(line(depth))


SEEDS = {
    "a.csv": 'Title\nuser,item,rating,date\n1,"a, b",4.5,31/01/2024\n2,c,3,2024-02-01\n',
    "b.csv": "1;2;4,5;1700000000\n1;3;2;1700000001\n",
    "c.csv": "id,title,genres,price,year\n1,A (1999),a|b,1.5,1999\n2,B (2001),\"['c']\",20,2001\n",
    "d.tsv": '?s\t?p\t?o\n<http://a/1>\t<http://a/p>\t"x"@en\n',
    "e.dat": "1::A (1999)::a|b\n2::B::c\n",
    "f.txt": "0 1 2 3\n1 2\n2 3 4\n",
    "g.tsv": "item\tiri\n1\thttp://a/1\n",
    "h.jsonl": json.dumps({"user": 1, "item": "a", "rating": 4, "date": "2024-01-31", "x": [{"a": 1}]})
    + "\n",
}
PIECES = [
    *",;\t|\"\n\n []{}#<>\\\0'-0",
    "::",
    '""',
    "1e999",
    "9" * 30,
    "null",
    "item",
    "title",
    "\u0663",
    "\ufeff",
]


def fuzz(folder, rounds):
    seeds = {name: text.encode() for name, text in SEEDS.items()}
    frame = pd.DataFrame({"user": [1, 2], "item": ["a", "b"], "rating": [4.5, 3], "tags": [["x"], []]})
    frame.to_parquet(folder / "i.parquet")
    frame.to_excel(folder / "j.xlsx")
    seeds |= {name: (folder / name).read_bytes() for name in ("i.parquet", "j.xlsx")}
    chance, read = random.Random(0), 0
    for _ in range(rounds):
        name = chance.choice(list(seeds))
        content = seeds[name]
        for _ in range(chance.randint(1, 4)):
            at, piece = chance.randrange(len(content) + 1), chance.choice(PIECES).encode()
            cut = chance.choice([0, 0, 1, 3, 12]) if name in SEEDS else len(piece)
            content = content[:at] + piece + content[at + cut :]
        path = saved(folder, content, name)
        for reader in (read_ratings, read_facts, read_titles, read_links):
            with suppress(InputError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                read += len(reader(path)) > 0
    return read


def test_damaged_files_give_only_input_errors(tmp_path):
    assert fuzz(tmp_path, 120) > 20


@pytest.mark.slow
def test_many_damaged_files_give_only_input_errors(tmp_path):
    assert fuzz(tmp_path, 3000) > 500


def test_a_header_may_lie_under_groups(tmp_path):
    table = read_table(saved(tmp_path, "Who,About,,\ncustomer_id,age,city,joined\n1,20,Bern,2019-03-14\n"))
    assert table.names == ["customer_id", "age", "city", "joined"]


def test_numbers_as_spreadsheets_and_wide_keyboards_write_them(tmp_path):
    path = saved(tmp_path, "user,item,rating,created_at\na,x,\uff14\uff0e\uff15,45360\nb,x,3,45361\n")
    assert rows(read_ratings(path)) == [("a", "x", 4.5, 1709942400), ("b", "x", 3, 1710028800)]
