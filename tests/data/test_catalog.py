import logging

import pandas as pd
import polars as pl
import pytest
from tests.data.files import refused, saved, triples

from whyrec.data import as_facts, read_facts

pytestmark = pytest.mark.filterwarnings("error")


def objects(name, cells):
    """What a column gives for each item."""
    facts = as_facts(pd.DataFrame({"id": range(len(cells)), name: cells, "kept": "x"}))
    facts = facts[facts["predicate"] != "kept"]
    return [facts["object"][facts["item"] == item].tolist() for item in range(len(cells))]


@pytest.mark.parametrize(
    "cells",
    [
        ["Action|Comedy", "Comedy", ""],
        ["Action; Comedy", "Comedy", None],
        ["Action, Comedy", "Comedy", "N/A"],
        ["['Action', 'Comedy']", "['Comedy']", "[]"],
        ["['Action' 'Comedy']", "['Comedy']", "[]"],
        ['[{"id": 1, "name": "Action"}, {"id": 2, "name": "Comedy"}]', '["Comedy"]', "(no genres listed)"],
        [["Action", "Comedy"], ("Comedy",), []],
        ["Action|Comedy", "comedy", "\\N"],
    ],
)
def test_lists_are_split(cells):
    assert objects("mood", cells) == [["Action", "Comedy"], ["Comedy"], []]


def test_commas_in_names_split_nothing():
    names = ["Scott, Ridley", "Scott, Tony", "Mann, Michael", "[REC]"]
    assert objects("director", names) == [[name] for name in names]


@pytest.mark.parametrize(
    ("name", "cells", "named"),
    [
        ("minutes", [89, 90, 99.9, 100], ["80 to 90", "90 to 100", "90 to 100", "100 to 150"]),
        ("price", ["$0.30", "$1,250.00", "-12.5", "0"], ["0.3 to 0.4", "1,000 to 1,500", "-15 to -10", "0"]),
        ("price", ["12,50 €", "9,99 €"], ["10 to 15", "9 to 10"]),
        ("seasons", [2, 3, 12], ["2", "3", "10 to 15"]),
        ("year", [1979.0, 1995.0], ["1970s", "1990s"]),
        ("released", ["1995-12-15", "01/02/2003", "01-Jan-97"], ["1990s", "2000s", "1990s"]),
        ("released", pd.to_datetime(["1995-12-15", "2003-01-02"]), ["1990s", "2000s"]),
        ("release date", [35048, 37623], ["1990s", "2000s"]),
        ("brand_id", [120, 121], ["120", "121"]),
        ("category", [120, 121], ["120", "121"]),
        ("area", ["02134", "10001"], ["02134", "10001"]),
    ],
)
def test_numbers_and_dates_fall_into_named_ranges(name, cells, named):
    assert objects(name, cells) == [[each] for each in named]


def test_a_new_item_gets_the_ranges_of_the_old_ones():
    assert objects("price", [37.5]) == objects("price", [37.5, 2.0, 900.0])[:1]


@pytest.mark.parametrize("cells", [[True, False], ["Yes", "no"], [1, 0]])
def test_only_a_yes_is_a_fact(cells):
    assert objects("organic", cells) == [["yes"], []]


def test_ids_and_free_text_are_left_out_with_a_notice(caplog):
    items = range(30)
    catalog = pl.DataFrame(
        {
            "row": items,
            "sku": [f"s{item}" for item in items],
            "imdbId": [7 * item for item in items],
            "slug": [f"thing-{item}" for item in items],
            "blurb": ["A long sentence, which goes on and on about the thing that it describes."] * 30,
            "brand": ["Acme", "Zed"] * 15,
        }
    )
    with caplog.at_level(logging.INFO, "whyrec"):
        assert triples(as_facts(catalog, text=[])) == {
            (f"s{n}", "brand", ("Acme", "Zed")[n % 2]) for n in items
        }
    assert "left out as ids 'row', 'imdbId'" in caplog.text
    assert "left out as ids or names 'slug'; left out as free text 'blurb'" in caplog.text


def test_the_ids_of_other_things_are_not_the_items(tmp_path):
    path = saved(tmp_path, "code,artist_id,mood\nt1,9,calm\nt2,9,loud\n")
    assert set(read_facts(path)["item"]) == {"t1", "t2"}


def test_a_header_of_words_above_words(tmp_path):
    assert triples(read_facts(saved(tmp_path, "fruit,colour\napple,red\n"))) == {("apple", "colour", "red")}


def test_who_tagged_and_when_is_no_fact(tmp_path):
    path = saved(tmp_path, "userId,movieId,tag,timestamp\n1,7,funny,1445714994\n2,7,funny,1445714995\n")
    assert triples(read_facts(path)) == {("7", "tag", "funny")}


def test_a_table_without_facts_says_what_it_is_good_for(tmp_path):
    with refused("no facts", "titles="):
        read_facts(saved(tmp_path, "item,title\n1,Alien\n"), text=[])
    with refused("no facts", "ratings"):
        read_facts(saved(tmp_path, "user,item,rating\n1,2,3\n"))


def test_the_latin_1_catalog(data):
    path = data / "formats/ml-1m-movies.dat"
    with refused("encoding="):
        read_facts(path)
    facts = read_facts(path, encoding="latin-1")
    assert facts["item"].nunique() == 3883
    assert triples(facts[facts["item"] == "73"]) == {
        ("73", "genres", "Drama"),
        ("73", "genres", "Musical"),
        ("73", "decade", "1990s"),
    }


def test_a_real_catalog_gives_the_facts_of_the_graph_that_was_made_from_it(data):
    catalog = read_facts(data / "ml-100k-dbpedia/enriched.csv", text=[])
    graph = read_facts(data / "benchmarks/ml-100k/features.tsv.gz")
    assert triples(catalog) == triples(graph.assign(predicate=graph["predicate"].str.split("/").str[-1]))


def test_an_index_of_text_holds_the_items():
    catalog = pd.DataFrame({"genre": ["x"], "brand": "y"}, index=["s1"])
    assert triples(as_facts(catalog)) == {("s1", "genre", "x"), ("s1", "brand", "y")}


def test_a_songs_key_is_no_predicate():
    catalog = pd.DataFrame({"id": [1], "genre": "x", "key": "C", "value": "v"})
    assert set(as_facts(catalog)["predicate"]) == {"genre", "key", "value"}


def test_three_columns_without_a_header(tmp_path):
    assert ("2", "director", "Mann") in triples(
        read_facts(saved(tmp_path, "1,genre,Crime\n2,director,Mann\n"))
    )
    catalog = "1,Crime,Nolan\n2,Crime,Mann\n3,Crime,Mann\n4,Drama,Mann\n"
    assert ("2", "column 2", "Crime") in triples(read_facts(saved(tmp_path, catalog)))


def test_a_long_cell_that_is_nearly_a_number():
    assert objects("x", ["1" * 100_000 + "x"]) == [["1" * 100_000 + "x"]]
