import json

import pytest
import typer
from tests.fca.contexts import PAPER, contranominal
from tests.segments.test_segments import shop
from typer.testing import CliRunner

from whyrec.cli.concepts import concepts, factorize, rules
from whyrec.errors import InputError
from whyrec.fca import write_context

app = typer.Typer()
app.command()(concepts)
app.command()(factorize)
app.command()(rules)


@pytest.fixture
def file(tmp_path):
    write_context(PAPER, tmp_path / "paper.cxt")
    return tmp_path / "paper.cxt"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_concepts_are_listed_and_counted(file):
    assert "3 d, e v, w, x" in " ".join(run("concepts", file).split())
    assert run("concepts", file, "--count") == "7\n"
    assert json.loads(run("concepts", file, "--count", "--json", "--min-objects", 3)) == {"concepts": 3}
    listed = json.loads(run("concepts", file, "--json", "--min-objects", 2, "--min-attributes", 3))
    assert listed == [{"support": 2, "intent": ["a", "b", "c"], "extent": ["u", "v"]}]
    assert json.loads(run("concepts", file, "--json", "--min-objects", 9)) == []


def test_concepts_and_rules_are_written_to_files(file, tmp_path):
    for command in ("concepts", "rules"):
        listed = json.loads(run(command, file, "--json"))
        lines, table = tmp_path / f"{command}.jsonl", tmp_path / f"{command}.csv"
        assert run(command, file, "-o", lines, "-o", table) == ""
        assert listed and [json.loads(line) for line in lines.read_text().splitlines()] == listed
        assert len(table.read_text().splitlines()) == 1 + len(listed)
        with pytest.raises(InputError, match="input"):
            run(command, file, "-o", file)
    assert "2,a|b|c,u|v" in (tmp_path / "concepts.csv").read_text()
    with pytest.raises(InputError, match="Leave out --count"):
        run("concepts", file, "--count", "-o", tmp_path / "count.csv")


def test_diagram(file, tmp_path):
    run("concepts", file, "--diagram", tmp_path / "lattice.svg")
    assert (tmp_path / "lattice.svg").read_text().count("<circle") == 7


def test_millions_of_concepts_are_refused_with_the_cure(tmp_path):
    write_context(contranominal(40), tmp_path / "huge.csv")
    for options in ([], ["--diagram", tmp_path / "lattice.svg"]):
        with pytest.raises(InputError, match=r"Raise .*min.objects"):
            run("concepts", tmp_path / "huge.csv", *options)
    assert not (tmp_path / "lattice.svg").exists()


def test_factorize(file):
    assert "3 1 3 f, g x, y, z" in " ".join(run("factorize", file, "--method", "fewest").split())
    first, second = json.loads(run("factorize", file, "--coverage", 0.5, "--json"))
    assert (first["intent"], second["coverage"]) == (["a", "b", "c"], pytest.approx(2 / 3))
    assert len(json.loads(run("factorize", file, "--factors", 1, "--json"))) == 1
    assert json.loads(run("factorize", file, "--min-attributes", 9, "--json")) == []


def test_rules_and_stability(file):
    assert {"premise": ["d"], "conclusion": ["e"], "support": 3, "confidence": 1} in json.loads(
        run("rules", file, "--json")
    )
    found = json.loads(run("rules", file, "--json", "--min-confidence", 0.5, "--min-objects", 3))
    assert [rule["confidence"] for rule in found] == [1, 1, 1, 1, 0.5, 0.5]
    assert len(json.loads(run("rules", file, "--json", "--limit", 2))) == 2
    listed = json.loads(
        run("concepts", file, "--stability", "--json", "--min-objects", 2, "--min-attributes", 3)
    )
    assert [each["stability"] for each in listed] == [0.5]


def test_a_large_lattice_gets_bounds_of_stability(tmp_path):
    write_context(contranominal(20), tmp_path / "large.csv")
    [top] = json.loads(run("concepts", tmp_path / "large.csv", "--stability", "--json", "--min-objects", 20))
    assert (top["stability_low"], top["stability_high"]) == (0, 0.5)


def test_grades_scales_and_triples(tmp_path):
    (table := tmp_path / "table.csv").write_text("name,a,b\nann,1,0.5\nbo,0.5,0\n")
    [factor] = json.loads(run("factorize", table, "--logic", "lukasiewicz", "--json"))
    assert (factor["extent"], factor["intent"]) == ({"ann": 1, "bo": 0.5}, {"a": 1, "b": 0.5})
    assert run("concepts", table, "--scale", "auto", "--count") == "4\n"
    run("factorize", table, "--scale", "a=ordinal", "--scale", "b=none", "-o", tmp_path / "factors.csv")
    assert (tmp_path / "factors.csv").read_text().splitlines()[1] == "1,1.0,1,a >= 1,ann"
    (triples := tmp_path / "triples.csv").write_text("ann,tea,Mon\nann,tea,Tue\nbo,tea,Mon\n")
    [concept] = json.loads(run("concepts", triples, "--format", "triples", "--min-conditions", 2, "--json"))
    assert concept == {"support": 1, "intent": ["tea"], "conditions": ["Mon", "Tue"], "extent": ["ann"]}
    with pytest.raises(InputError, match="yes and no"):
        run("concepts", table, "--logic", "goedel", "--stability")


def test_ratings_give_segments(tmp_path):
    ratings, facts, _ = shop()
    ratings.to_csv(log := tmp_path / "log.csv", index=False)
    facts.to_csv(tmp_path / "facts.csv", index=False)
    found = json.loads(
        run("factorize", log, "--facts", tmp_path / "facts.csv", "--json", "-o", tmp_path / "s.html")
    )
    assert {each["name"] for each in found} == {"tea", "<b>jam"}
    assert "kind: tea" in (tmp_path / "s.html").read_text()
    assert "Sat" in run("factorize", log, "--when", "weekday")
    assert int(run("concepts", log, "--count")) > 90
    with pytest.raises(InputError, match="one of the inputs"):
        run("factorize", log, "-o", log)
