"""Graphs as their publishers ship them."""

import bz2

import pandas as pd
import pytest
from tests.data.files import refused, saved, triples

from whyrec import InputWarning, read_facts
from whyrec.features.selection import select_facts

X = "http://x.example/"
LINKS = {"1": X + "a"}
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def test_files_given_together_are_one_graph_with_their_own_blank_nodes(tmp_path):
    first = saved(tmp_path, f'<{X}a> <{X}by> <{X}b> .\n<{X}a> <{X}at> _:n .\n_:n <{X}in> "Rome" .\n', "1.nt")
    second = saved(
        tmp_path, f'<{X}b> {LABEL} "Bo" .\n<{X}b> <{X}in> "Oslo" .\n_:n <{X}in> "Lima" .\n', "2.nt"
    )
    facts = read_facts([first, second], links=LINKS, hops=2)
    assert set(facts["object"]) == {X + "b", '"Rome"', '"Oslo"'}
    assert facts["object_label"].dropna().tolist() == ["Bo"]


@pytest.mark.parametrize("name", ["dump.ttl.bz2", "dump.ttl.bzip2"])
def test_n_triples_under_the_ending_of_turtle_are_streamed(tmp_path, name):
    text = "# started\n" + "".join(f'<{X}a> <{X}p> "{n}" .\n' for n in range(9)) + f"<{X}a> <{X}p> <a\\b .\n"
    path = saved(tmp_path, bz2.compress(text.encode()), name)
    with refused("skip_bad_lines=True"):
        read_facts(path)
    with pytest.warns(InputWarning, match="1 broken line"):
        assert len(read_facts(path, skip_bad_lines=True)) == 9
    turtle = saved(tmp_path, bz2.compress(f"<{X}a> <{X}p> 1 ;\n  <{X}q> 2 .\n".encode()), name)
    assert len(read_facts(turtle, skip_bad_lines=True)) == 2


def test_wikidatas_counters_are_noise_and_its_instances_are_typed():
    wd = "http://www.wikidata.org/prop/"
    names = [
        "http://wikiba.se/ontology#sitelinks",
        wd + "direct-normalized/P214",
        wd + "direct/P31",
        wd + "direct/P57",
    ]
    facts = pd.DataFrame({"item": 1, "predicate": names, "object": "x"})
    assert select_facts(facts)["predicate"].tolist() == names[2:]
    assert select_facts(facts, "ontological")["predicate"].tolist() == [names[2]]
    assert select_facts(facts, "factual")["predicate"].tolist() == [names[3]]


def test_escapes_in_results_as_tsv(tmp_path):
    text = f'?film\t?city\t?by\t?byLabel\n<{X}\\u00e9>\t"Malm\\u00f6"\t<{X}b>\t"Zo\\u00eb \\"Z\\""@en\n'
    facts = read_facts(saved(tmp_path, text, "results.tsv"), links={"1": X + "é"})
    assert triples(facts) == {("1", "city", "Malmö"), ("1", "by", X + "b")}
    assert facts["object_label"].dropna().tolist() == ['Zoë "Z"']


def test_a_carriage_return_in_a_long_string_stays(tmp_path):
    text = f'# it\'s """\r<{X}a> <{X}p> """a\rb\r\nc""" .\r\n'
    assert read_facts(saved(tmp_path, text, "g.ttl"))["object"].tolist() == ['"a\\rb\\r\\nc"']


@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
@pytest.mark.parametrize("term", [f"<<( <{X}a> <{X}p> <{X}b> )>>", '"a"@ar--rtl'])
def test_rdf_1_2_is_named(tmp_path, name, term):
    with refused("line 1", "RDF 1.2"):
        read_facts(saved(tmp_path, f"<{X}a> <{X}p> {term} .\n", name))
