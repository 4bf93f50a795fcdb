import pytest
import typer
from tests.data.files import refused, rows, saved, triples
from typer.testing import CliRunner

from whyrec.cli.inputs import Inputs, with_inputs
from whyrec.data import read_dataset


@pytest.fixture
def ratings(tmp_path):
    return saved(tmp_path, "user,item\nann,1\nann,2\n", "ratings.csv")


def load(*arguments):
    """What a command gets from these arguments."""
    app, got = typer.Typer(), []

    @app.command()
    @with_inputs
    def command(inputs: Inputs, own: int = 0):
        got.append((inputs.load(), own))

    result = CliRunner().invoke(app, [*map(str, arguments), "--own", "3"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert got[0][1] == 3
    return got[0][0]


def test_a_catalog_gives_titles_unless_others_are_given(tmp_path, ratings):
    catalog = saved(tmp_path, "id,title,genres\n1,Alien,Horror\n")
    _, facts, titles = read_dataset(ratings, catalog)
    assert (triples(facts), titles) == ({("1", "genres", "Horror")}, {"1": "Alien"})
    assert read_dataset(ratings, catalog, titles=saved(tmp_path, "2,Heat\n", "t.csv")).titles == {"2": "Heat"}
    assert list(read_dataset(ratings))[1:] == [None, None]


def test_facts_about_other_items_show_an_id_from_each_side(tmp_path, ratings):
    good, other = saved(tmp_path, "id,genre\n1,Horror\n"), saved(tmp_path, "id,genre\ntt01,Horror\n", "b.csv")
    with refused("b.csv", "'1'", "'tt01'"):
        read_dataset(ratings, [good, other])
    with refused("b.csv", "'1'", "'tt01'"):
        read_dataset(ratings, titles=other)
    with refused("'1'", "'http://a.example/1'", "links="):
        read_dataset(ratings, saved(tmp_path, '<http://a.example/1> <http://a.example/p> "x" .\n', "g.nt"))


def test_options_reach_the_readers(tmp_path):
    path = saved(tmp_path, "a;b;c;d\nZoë;7;4,5;01/02/2024\n", encoding="cp1252")
    picks = ["--user-column", "a", "--item-column", "2", "--rating-column", "c", "--time-column", "d"]
    assert rows(load(path, *picks, "--day-first", "--encoding", "cp1252").ratings) == [
        ("Zoë", "7", 4.5, 1706745600)
    ]


def test_a_data_set_takes_the_place_of_a_file(ratings):
    assert load("--dataset", "sample").titles
    with refused("--dataset"):
        load()
    with refused("only one"):
        load(ratings, "--dataset", "sample")
    for option in (["--user-column", "a"], ["--item-lists"], ["--month-first"]):
        with refused("not for a data set"):
            load("--dataset", "sample", *option)
    with refused("--facts"):
        load(ratings, "--links", ratings)


def test_movielens_through_its_catalog(data):
    folder = data / "ml-latest-small"
    ratings, facts, titles = load(
        folder / "ratings.csv", "--facts", folder / "movies.csv", "--facts", folder / "tags.csv"
    )
    assert (len(ratings), len(titles), titles["1"]) == (100_836, 9742, "Toy Story (1995)")
    assert set(facts["predicate"]) == {"genres", "decade", "tag"}
    assert {("1", "genres", "Animation"), ("1", "decade", "1990s"), ("1", "tag", "fun")} <= triples(facts)


def test_movielens_through_recbole(data):
    stem = data / "ml-100k-recbole/ml-100k"
    _, facts, titles = load(f"{stem}.inter", "--facts", f"{stem}.kg", "--facts", f"{stem}.item")
    assert titles["1"] == "Toy Story"
    assert {("476", "film.film.actor", "m.01j7z7"), ("1", "class", "Children's")} <= triples(facts)
