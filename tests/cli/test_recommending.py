"""The main job, as a user runs it."""

import json

import pandas as pd
import pytest
from tests.command import whyrec

import whyrec as library


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    ratings, facts, titles = library.datasets.load("sample")
    ratings.to_csv(folder / "ratings.csv", index=False)
    facts.to_csv(folder / "facts.csv", index=False)
    titles = {**titles, "150": "=Evil, The \x1b[31m(1999)"}
    pd.DataFrame({"item": list(titles), "title": list(titles.values())}).to_csv(
        folder / "titles.csv", index=False
    )
    done = whyrec(
        "fit",
        "ratings.csv",
        "--facts",
        "facts.csv",
        "--titles",
        "titles.csv",
        "--model",
        "kahfm:epochs=5",
        "-o",
        "m.whyrec",
        cwd=folder,
    )
    assert (
        done.stdout == ""
        and "A like is 4 or more" in done.stderr
        and "features, each on at least 2" in done.stderr
    )
    return folder


def ask(folder, command, *arguments, **options):
    return whyrec(command, "m.whyrec", *arguments, cwd=folder, **options)


def test_demo():
    done = whyrec("demo")
    assert "You liked" in done.stdout and "directed by" in done.stdout
    assert "model-written" in done.stderr and "simulated" in done.stderr and "Auto()" in done.stderr


def test_json_has_the_columns_and_values_of_python(folder):
    found = pd.DataFrame(json.loads(ask(folder, "recommend", "--user", "42", "--explain", "--json").stdout))
    expected = library.load(folder / "m.whyrec").recommend("42", explain=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_everyone_to_a_file(folder):
    ask(
        folder,
        "recommend",
        "--all",
        "--explain",
        "-n",
        "3",
        "--allow",
        "150,1,2,3,4,5,6,7,8,9",
        "-o",
        "lists.csv",
    )
    lists = pd.read_csv(folder / "lists.csv")
    assert lists["user"].nunique() > 590 and lists["reason"].notna().all()
    assert set(lists["title"][lists["item"] == 150].str[:2]) == {"'="}


def test_items_by_title_even_with_commas(folder):
    done = ask(
        folder,
        "recommend",
        "--liked",
        "casino, =evil, the \x1b[31m,1,Godfater",
        "--only",
        "director: Martin Scorsese",
        "--explain",
    )
    assert "Skipped 1 of the items" in done.stderr and "Did you mean 'The Godfather" in done.stderr
    assert "Casino" in done.stdout and "Martin Scorsese" in done.stdout


def test_a_title_cant_drive_the_terminal(folder):
    out = ask(folder, "recommend", "--user", "nobody", "--allow", "150").stdout
    assert "\x1b" not in out and "\\x1b[31m" in out and "False" in out


def test_explain(folder):
    found = json.loads(ask(folder, "explain", "--liked", "Casino", "--item", "goodfellas", "--json").stdout)
    assert sum(row["contribution"] for row in found["reasons"]) == pytest.approx(found["score"])
    assert "You liked Casino, another film with Joe Pesci." in found["text"]
    out = ask(
        folder, "explain", "--liked", "Casino", "--item", "goodfellas", "--versus", "Toy Story", "--parts"
    ).stdout
    assert "above Toy Story" in out and "contribution" in out


def test_similar_and_steering(folder):
    assert "Toy Story 2" in ask(folder, "similar", "--item", "toy story").stdout
    out = ask(
        folder, "recommend", "--liked", "Toy Story", "--mute", "studio: Pixar", "--at-most", "director=1"
    ).stdout
    assert "Toy Story 2" not in out and len(out.splitlines()) == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "m.whyrec"], "Say whom"),
        (["recommend", "ratings.csv", "--all"], "not a whyrec model"),
        (["recommend", "m.whyrec", "--all", "--at-most", "director", "-o", "out.csv"], "director=2"),
        (["recommend", "m.whyrec", "--all", "--only", "opera", "-o", "out.csv"], "No fact matches"),
        (["explain", "m.whyrec", "--user", "1", "--item", "Goodfelas"], "Did you mean 'Goodfellas"),
        (["fit", "ratings.csv", "-o", "ratings.csv"], "one of the inputs"),
        (["fit", "ratings.csv", "-o", "no/out.csv"], "no folder"),
        (["fit", "ratings.csv", "--model", "kahfm", "-o", "out.csv"], "needs facts"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(folder, arguments, message):
    done = whyrec(*arguments, cwd=folder, code=2)
    assert message in done.stderr and done.stderr.count("Error") == 1 and done.stdout == ""
    assert not list(folder.glob("*out*")) and not list(folder.glob(".*"))


def test_the_main_job_on_movielens(data, tmp_path):
    graph = ["--facts", data / "ml-100k-dbpedia/graph.nt.gz", "--links", data / "ml-100k-dbpedia/links.tsv"]
    whyrec(
        "fit", data / "ml-100k/u.data", *graph, "--model", "kahfm:epochs=3", "-o", "m.whyrec", cwd=tmp_path
    )
    ask(tmp_path, "recommend", "--all", "--explain", "-o", "lists.parquet")
    lists = pd.read_parquet(tmp_path / "lists.parquet")
    assert len(lists) == 9430 and lists["reason"].str.match("You |Because you ").mean() > 0.9
    assert lists.merge(library.read_ratings(data / "ml-100k/u.data")).empty
    found = json.loads(whyrec("inspect", data / "ml-100k/u.data", *graph, "--json").stdout)
    assert (found["users"], found["items"], len(found["shared_iris"])) == (943, 1682, 17)


@pytest.mark.parametrize(
    ("files", "item", "fact"),
    [
        (
            [
                "ml-latest-small/ratings.csv",
                "--facts",
                "ml-latest-small/movies.csv",
                "--facts",
                "ml-latest-small/tags.csv",
            ],
            "Toy Story",
            "Animation",
        ),
        (
            [
                "ml-100k-recbole/ml-100k.inter",
                "--facts",
                "ml-100k-recbole/ml-100k.kg",
                "--links",
                "ml-100k-recbole/ml-100k.link",
            ],
            "1",
            "m.",
        ),
    ],
)
def test_users_own_files_reach_a_model_in_one_command(data, tmp_path, files, item, fact):
    whyrec("fit", *files, "--model", "vsm", "-o", tmp_path / "m.whyrec", cwd=data)
    model = library.load(tmp_path / "m.whyrec")
    assert model.describe(model.find(item), n=99)["feature"].str.contains(fact, regex=False).any()


def test_inspect(tmp_path):
    (tmp_path / "r.csv").write_text("user,item,rating\n1,a,5\n1,a,4\n2,a,2\n2,b,4\n2,c,4\n")
    (tmp_path / "c.csv").write_text("item,title,genres\na,Heat,Crime|Drama\nb,Heat,Crime\nz,Unrated,Drama\n")
    out = whyrec("inspect", "r.csv", "--facts", "c.csv", cwd=tmp_path).stdout
    for words in (
        "4 rows",
        "about 2 of the 3 items",
        "genres: 3 facts on 2 items",
        "merged 1 repeated pair",
        "1 fact about items that nobody rated",
        "Heat: a, b",
        "Memory",
    ):
        assert words in out


def test_unrated_items_several_users_and_an_unknown_denial(tmp_path):
    (tmp_path / "r.csv").write_text("user,item\n1,a\n2,b\n2,a\n3,c\n")
    (tmp_path / "c.csv").write_text("item,title,genres\na,A,Crime\nb,B,Crime\nz,Unrated,Crime\n")
    fit = ["fit", "r.csv", "--facts", "c.csv", "--model", "vsm", "-o", "m.whyrec"]
    assert "Left out 1 item that no row has" in whyrec(*fit, cwd=tmp_path).stderr
    whyrec(*fit, "--unrated", cwd=tmp_path)
    done = ask(tmp_path, "recommend", "--user", "1,2", "--deny", "nosuch", "--json")
    assert [row["user"] for row in json.loads(done.stdout) if row["title"] == "Unrated"] == ["1", "2"]
    assert "nosuch" in done.stderr


def test_a_report_never_replaces_its_input(tmp_path):
    (tmp_path / "r.json").write_text('{"user": 1, "item": 2}')
    assert "one of the inputs" in whyrec("evaluate", "r.json", "-o", "r.json", cwd=tmp_path, code=2).stderr


def test_json_and_a_file_exclude_each_other(folder):
    assert "lists.jsonl" in ask(folder, "recommend", "--all", "--json", "-o", "x.csv", code=2).stderr
