import json

import pandas as pd
import pytest
import rdflib
import typer
from typer.testing import CliRunner

from whyrec.cli.suggest import suggest_facts
from whyrec.errors import InputError

EX = "http://example.org/"


def run(*arguments):
    app = typer.Typer()
    app.command()(suggest_facts)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def graph(tmp_path):
    """Film 3 lacks its land."""
    pairs = [(i, p) for i in range(40) for p in ("maker", "land") if (i, p) != (3, "land")]
    lines = [f"<{EX}film{i}> <{EX}{p}> <{EX}{p}_{i % 4}> .\n" for i, p in pairs]
    (tmp_path / "graph.nt").write_text("".join(lines))
    (tmp_path / "links.csv").write_text("item,iri\n" + "".join(f"{i},{EX}film{i}\n" for i in range(40)))
    return "--facts", tmp_path / "graph.nt", "--links", tmp_path / "links.csv", "-n", 1


def test_a_table_has_names_and_json_has_iris(graph):
    assert run(*graph).splitlines()[-1].split()[:4] == ["3", "land", "land", "3"]
    [row] = json.loads(run(*graph, "--json"))
    assert (row["item"], row["predicate"], row["object"]) == ("3", f"{EX}land", f"{EX}land_3")


def test_files(graph, tmp_path):
    run(*graph, "-o", tmp_path / "new.nt")
    [triple] = rdflib.Graph().parse(tmp_path / "new.nt")
    assert list(map(str, triple)) == [f"{EX}film3", f"{EX}land", f"{EX}land_3"]
    run(*graph, "-o", tmp_path / "new.csv")
    assert pd.read_csv(tmp_path / "new.csv")["object"].tolist() == [f"{EX}land_3"]


def test_a_data_set():
    rows = json.loads(run("--dataset", "sample", "-n", 3, "--json"))
    assert len(rows) == 3 and all(row["title"] for row in rows)


def test_refusals(graph, tmp_path):
    with pytest.raises(InputError, match="one of the inputs"):
        run(*graph, "-o", tmp_path / "graph.nt")
    with pytest.raises(InputError, match=r"Give .*facts"):
        run()
