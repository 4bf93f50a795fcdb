import pandas as pd
import pyarrow as pa
import pytest
import rdflib
from tests.data.files import refused, rows, saved, triples

from whyrec.data import as_facts, as_titles, read_facts, read_links, read_titles
from whyrec.errors import InputWarning

pytestmark = pytest.mark.filterwarnings("error::whyrec.errors.InputWarning")

EX = "http://example.org/"
FACTS = {("1", "director", "Ridley Scott"), ("1", "year", "1979"), ("007", "director", "NA")}
BODY = "1,director,Ridley Scott\n1,year,1979\n007,director,NA\n1,year,1979\n"


@pytest.mark.parametrize("header", ["", "item,predicate,object\n", "s,p,o\n", "Movie ID,Property,Value\n"])
def test_a_table_of_facts(tmp_path, header):
    facts = read_facts(saved(tmp_path, header + BODY))
    assert list(facts.columns) == ["item", "predicate", "object"]
    assert sorted(rows(facts)) == sorted(FACTS)


def test_quotes_in_a_tab_separated_file_may_be_text(tmp_path):
    cells = ['"Paris"@en', '"Weird Al', 'the 7"', '"1"^^<http://www.w3.org/2001/XMLSchema#int>', "<none>"]
    path = saved(tmp_path, "item\tpredicate\tobject\n" + "".join(f"1\tp\t{cell}\n" for cell in cells))
    assert read_facts(path)["object"].tolist() == cells


def test_text_that_looks_alike_is_one_fact_and_iris_keep_their_spelling():
    cells = ["Zo\u00eb S", "Zoe\u0308\u00a0S", f"<{EX}Zoe\u0308>"]
    facts = as_facts(pd.DataFrame({"item": 1, "predicate": "star", "object": cells}))
    assert facts["object"].tolist() == ["Zo\u00eb S", f"{EX}Zoe\u0308"]


def test_gaps_are_counted_or_named(tmp_path):
    with pytest.warns(InputWarning, match="1 line without an object"):
        assert triples(read_facts(saved(tmp_path, BODY + "2,year,\n"))) == FACTS
    with refused("line 5", "predicate"):
        read_facts(saved(tmp_path, BODY + "2,,1979\n"))


def test_several_tables_become_one():
    first = pd.DataFrame({"item": [1, 2], "predicate": "genre", "object": "Q1"})
    second = pa.table({"item": ["1"], "predicate": ["genre"], "object": ["Q1"], "object_label": ["Horror"]})
    facts = as_facts([first, second])
    assert rows(facts.fillna("")) == [("1", "genre", "Q1", "Horror"), (2, "genre", "Q1", "")]
    pd.testing.assert_frame_equal(as_facts(facts), facts)
    assert first["item"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "nothing", [[], pd.DataFrame(), pd.DataFrame(columns=["item", "predicate", "object"])]
)
def test_facts_may_be_empty(nothing):
    assert as_facts(nothing).to_dict("list") == {"item": [], "predicate": [], "object": []}


def test_an_rdflib_graph():
    graph = rdflib.Graph().parse(data=f'<{EX}a> <{EX}p> "Paris"@en .', format="nt")
    assert triples(as_facts(graph)) == {(f"{EX}a", f"{EX}p", '"Paris"@en')}


@pytest.mark.parametrize(
    "text",
    [
        f"film,director,directorLabel\n{EX}Am%C3%A9lie,{EX}Q1,Jeunet\n{EX}Other,{EX}Q2,Else\n",
        f'?film\t?director\t?directorLabel\n<{EX}Amélie>\t<{EX}Q1>\t"Jeunet"@en\n',
        f"s,p,o,oLabel\n{EX}Amélie,director,{EX}Q1,Jeunet\n",
    ],
)
def test_sparql_results_as_a_table(tmp_path, text):
    facts = read_facts(saved(tmp_path, text), links={"1": f"<{EX}Amélie>", "2": f"{EX}Amélie"})
    assert triples(facts) == {(item, "director", f"{EX}Q1") for item in "12"}
    assert set(facts["object_label"]) == {"Jeunet"}
    with refused(f"{EX}Heat", "lie"):
        read_facts(saved(tmp_path, text), links={"1": f"{EX}Heat"})


def test_one_column_says_what_is_missing(tmp_path):
    with refused("one column", "the predicate and the object are missing"):
        read_facts(saved(tmp_path, f'"uri"\n"{EX}a"\n"{EX}b"\n'))


def test_links_that_serve_nothing_are_reported(tmp_path):
    with pytest.warns(InputWarning, match="not used"):
        assert (
            triples(read_facts(saved(tmp_path, "item,predicate,object\n" + BODY), links={"9": "1"})) == FACTS
        )


def test_recbole(tmp_path):
    text = "head_id:token\trelation_id:token\ttail_id:token\nm.1\tdirector\tm.2\nm.2\tborn\tm.3\n"
    graph = saved(tmp_path, text, "x.kg")
    with refused("x.kg", ".link"):
        read_facts(graph)
    links = saved(tmp_path, "item_id:token\tentity_id:token\n7\tm.1\n", "x.link")
    for facts in (read_facts(graph), read_facts(graph, links=links), read_facts([links, graph])):
        assert triples(facts) == {("7", "director", "m.2")}
    assert ("7", "director / born", "m.3") in triples(read_facts(graph, hops=2))


def test_elliot(tmp_path):
    mapping = saved(tmp_path, "7\t0\t1\t2\n8\t1\n", "map.tsv")
    text = f"0\t<{EX}p><{EX}a>\n1\t<{EX}q><{EX}b>\n2\t<{EX}p><{EX}a><{EX}q><{EX}c>\n"
    features = saved(tmp_path, text, "features.tsv")
    properties = saved(tmp_path, f"#{EX}q\n{EX}p", "properties.conf")
    chosen = {("7", f"{EX}p", f"{EX}a"), ("7", f"{EX}p / {EX}q", f"{EX}c")}
    assert triples(read_facts([properties, features, mapping])) == triples(read_facts(tmp_path)) == chosen
    assert triples(read_facts([mapping, features])) == chosen | {(item, f"{EX}q", f"{EX}b") for item in "78"}
    with refused("features.tsv", "Elliot"):
        read_facts(features)
    with refused("map.tsv, line 2", "'9'"):
        read_facts([saved(tmp_path, "7\t0\n8\t9\n", "map.tsv"), features])


def test_of_an_items_repeated_lists_the_last_counts(tmp_path):
    lines = [f"{item}\t" + "\t".join(map(str, range(item))) for item in range(1, 21)]
    with pytest.warns(InputWarning, match="1 item has several lines"):
        facts = read_facts(saved(tmp_path, "\n".join([*lines, "3\t99"])))
    assert triples(facts[facts["item"].isin(["2", "3"])]) == {
        ("2", "feature", "0"),
        ("2", "feature", "1"),
        ("3", "feature", "99"),
    }


@pytest.mark.parametrize(
    "text",
    [
        f"item,iri\n007,{EX}a\n",
        f"007\t<{EX}a>\n",
        f"{EX}a;007\n",
        f"title,dbpedia,movieId\nAlien,{EX}a,007\n",
        f"007::Alien::{EX}a\n",
    ],
)
def test_links(tmp_path, text):
    assert rows(read_links(saved(tmp_path, text))) == [("007", f"{EX}a")]


def test_links_from_memory():
    with pytest.warns(InputWarning, match="1 row without an IRI"):
        links = read_links({1: [f"{EX}a", f"{EX}b"], 2: None})
    assert rows(links) == rows(read_links(links)) == [(1, f"{EX}a"), (1, f"{EX}b")]


@pytest.mark.parametrize(
    "text",
    [
        'item,title\n1,"Shining, The"\n007,=1+1\n',
        "name\tcode\nShining, The\t1\n=1+1\t007\n",
        'genres,Movie Title,movieId\nHorror,"Shining, The",1\nDrama,=1+1,007\nDrama,,8\n',
        "1|Shining, The\n007|=1+1\n",
    ],
)
def test_titles(tmp_path, text):
    assert read_titles(saved(tmp_path, text)) == {"1": "Shining, The", "007": "=1+1"}


def test_titles_from_memory():
    frame = pd.DataFrame({"movieId": [1, 2, 3], "title": ["Alien", 1917, None]})
    series = frame.set_index("movieId")["title"]
    for titles in (frame, series, series.to_dict()):
        assert as_titles(titles) == {"1": "Alien", "2": "1917"}


def test_titles_that_are_unclear(tmp_path):
    with refused("'id', 'a', 'b'", "title_column="):
        read_titles(saved(tmp_path, "id,a,b\n1,x,y\n"))
    with pytest.warns(InputWarning, match="several titles"):
        assert read_titles(saved(tmp_path, "id,title\n1,x\n1,y\n")) == {"1": "x"}


def test_real_files(data):
    elliot = read_facts(
        [data / "formats/elliot" / name for name in ("features.tsv", "map.tsv", "properties.conf")]
    )
    assert rows(elliot)[0] == (
        "0",
        "http://purl.org/dc/terms/subject",
        "http://dbpedia.org/resource/Category:Interscope_Communications_films",
    )
    results = data / "formats/rdf/dbpedia_sparql_movie_subject.csv"
    taxi = read_facts(results, links={"23": "http://dbpedia.org/resource/Taxi_Driver"})
    assert ("23", "subject", "http://dbpedia.org/resource/Category:1976_films") in triples(taxi)
    for name in ("qald_dbpedia_kubrick", "qald_wikidata_kubrick"):
        with refused("missing"):
            read_facts(data / f"formats/rdf/{name}.srj.json")
    titles = read_titles(data / "ml-100k/u.item", encoding="latin-1")
    assert (len(titles), titles["543"]) == (1682, "Misérables, Les (1995)")


def test_a_list_holds_several_objects():
    facts = as_facts(pd.DataFrame({"item": [1], "predicate": "genre", "object": [["a", "b"]]}))
    assert rows(facts) == [(1, "genre", "a"), (1, "genre", "b")]
