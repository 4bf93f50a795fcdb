"""Fetching from Oxigraph, directly and through a stand-in for the faults of DBpedia and Wikidata."""

import json
import re
import ssl
import threading
import time
import urllib.request
from contextlib import ExitStack
from email.utils import formatdate
from types import SimpleNamespace
from urllib.parse import parse_qs

import pandas as pd
import pytest
from tests.servers import free_port, oxigraph, serving

from whyrec.data import read_facts
from whyrec.data.sparql import client as sparql_client
from whyrec.data.sparql import fetch_facts, fetch_to_file
from whyrec.errors import InputError

DBR = "http://dbpedia.org/resource/"
DBO = "http://dbpedia.org/ontology/"
WD = "http://www.wikidata.org/entity/"
FILMS = 45
GRAPH = f"""
@prefix : <{DBR}> . @prefix dbo: <{DBO}> . @prefix wd: <{WD}> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Alien dbo:director :Scott ; dbo:tagline "In space"@en, "Im All"@de ; dbo:role [ dbo:actor :Weaver ] ;
    dbo:runtime 117 ; owl:sameAs wd:Q1 .
:Scott rdfs:label "Ridley Scott"@en, "Sir Ridley"@de .
dbo:director rdfs:label "film director"@en .
:Alien_1 dbo:wikiPageRedirects :Alien_one ; dbo:wikiPageID 5 . :Alien_one dbo:wikiPageRedirects :Alien .
:Ping dbo:wikiPageRedirects :Pong . :Pong dbo:wikiPageRedirects :Ping .
<{DBR}Léon_(film)> dbo:director :Besson . <{DBR}Am%C3%A9lie> dbo:director :Jeunet .
<{DBR}Où%3F> dbo:director :Coen .
wd:Q2 owl:sameAs wd:Q1 . wd:Q1 wdt:P57 wd:Q3 ; <http://www.wikidata.org/prop/P57> <{WD}statement/Q1-a> .
wd:P57 rdfs:label "director"@en . wd:Q3 rdfs:label "Ridley Scott"@mul .
:Film0 dbo:starring {", ".join(f":Extra{n}" for n in range(30))} .
""" + "".join(f":Film{n} dbo:director :Scott ; dbo:starring :Star{n} .\n" for n in range(FILMS))
LINKS = {str(n): f"{DBR}Film{n}" for n in range(FILMS)}


@pytest.fixture(scope="module")
def real():
    with oxigraph(GRAPH) as url:
        yield url


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    asked = []
    clock = SimpleNamespace(sleep=asked.append, monotonic=time.monotonic, time=time.time)
    monkeypatch.setattr(sparql_client, "time", clock)
    return asked


@pytest.fixture
def fetch(tmp_path):
    return lambda links, endpoint, **options: fetch_facts(links, endpoint, cache=tmp_path, **options)


@pytest.fixture(scope="module")
def whole(real, tmp_path_factory):
    return fetch_facts(LINKS, real, cache=tmp_path_factory.mktemp("cache"))


@pytest.fixture
def stand_in(real):
    """Starts a server that lets `fault(call)` replace Oxigraph's answers. Gives its URL and its calls."""

    def start(fault=lambda call: None):
        calls = []

        def respond(request):
            with urllib.request.urlopen(
                urllib.request.Request(real, request.body, request.headers)
            ) as answer:
                body = answer.read()
            query = parse_qs(request.body.decode())["query"][0]
            rows = json.loads(body)["results"]["bindings"]
            call = SimpleNamespace(
                number=len(calls), query=query, headers=request.headers, body=body, rows=rows
            )
            calls.append(call)
            return fault(call) or (200, {}, body)

        return stack.enter_context(serving(respond)), calls

    with ExitStack() as stack:
        yield start


def pairs(facts, item):
    own = facts[facts["item"] == item]
    return set(zip(own["predicate"], own["object"], strict=True))


def test_facts_come_with_labels_in_one_language(fetch, real):
    facts = fetch({"1": DBR + "Alien", "2": [DBR + "Alien", DBR + "Film1"], "3": DBR + "Unknown"}, real)
    assert pairs(facts, "1") == {
        (DBO + "director", DBR + "Scott"),
        (DBO + "runtime", '"117"^^<http://www.w3.org/2001/XMLSchema#integer>'),
        (DBO + "tagline", '"In space"@en'),
        ("http://www.w3.org/2002/07/owl#sameAs", WD + "Q1"),
    }
    assert pairs(facts, "2") == pairs(facts, "1") | {(DBO + "starring", DBR + "Star1")}
    assert facts.iloc[0, 3:].tolist() == ["film director", "Ridley Scott"]
    german = fetch({"1": DBR + "Alien"}, real, language="de")
    assert german["object_label"][0] == "Sir Ridley"
    assert (DBO + "tagline", '"Im All"@de') in pairs(german, "1")


@pytest.mark.filterwarnings("ignore::whyrec.errors.InputWarning")
def test_an_endpoint_its_dump_and_the_fetched_file_give_the_same_facts(whole, real, tmp_path):
    (tmp_path / "dump.ttl").write_text(GRAPH, "utf-8")
    fetch_to_file(LINKS, real, tmp_path / "facts.nt.gz", cache=tmp_path)
    assert len(whole) == 2 * FILMS + 30
    for name in ("dump.ttl", "facts.nt.gz"):
        pd.testing.assert_frame_equal(read_facts(tmp_path / name, links=LINKS), whole, check_dtype=False)


def test_redirects_are_followed(fetch, real):
    facts = fetch({"old": DBR + "Alien_1", "new": DBR + "Alien", "loop": DBR + "Ping", "q": WD + "Q2"}, real)
    assert pairs(facts, "old") == pairs(facts, "new") != set()
    assert facts[facts["item"] == "q"].iloc[:, 2:].to_numpy().tolist() == [
        [WD + "Q3", "director", "Ridley Scott"]
    ]


def test_spellings_of_an_iri_match(fetch, real):
    links = {"1": f"<{DBR}L%C3%A9on_%28film%29>", "2": DBR + "Amélie", "3": DBR + "O%C3%B9%3F"}
    assert fetch(links, real)["object"].tolist() == [DBR + "Besson", DBR + "Jeunet", DBR + "Coen"]


@pytest.mark.parametrize(
    "name",
    [
        f"x> <{DBR}Alien",
        f"x%3E%20%3C{DBR}Alien",
        rf"x\u003E \u003C{DBR}Alien",
        "x> } ?s ?p ?o } #",
        'a "b"\n',
        "100%_[x]#a#b",
        "%E9%00",
    ],
)
def test_an_iri_cannot_change_or_fail_the_query(fetch, stand_in, name):
    url, calls = stand_in()
    facts = fetch({"odd": DBR + name, "plain": DBR + "Film1"}, url)
    assert set(facts["item"]) == {"plain"}
    assert {row["s"]["value"] for row in calls[0].rows} == {DBR + "Film1"}


def test_requests_are_batched_named_and_spaced(fetch, stand_in, waits):
    url, calls = stand_in()
    fetch(LINKS, url, contact="ops@example.org")
    assert sum("OFFSET" not in call.query for call in calls) == 4  # three of facts, one of labels
    assert re.fullmatch(r"whyrec/\d\S* \(.*; ops@example\.org\)", calls[0].headers["User-Agent"])
    assert len(waits) == len(calls)
    assert min(waits[1:]) > 0


def first_rows(call):
    return json.dumps({"head": {"vars": ["s", "p", "o"]}, "results": {"bindings": call.rows[:10]}}).encode()


CUTS = {
    "max rows": lambda call: (200, {"X-SPARQL-MaxRows": 10}, first_rows(call)),
    "anytime": lambda call: (200, {"X-SQL-State": "S1TAT"}, first_rows(call)),
    "partial content": lambda call: (206, {}, first_rows(call)),
    "silent": lambda call: (200, {}, first_rows(call)),
    "half-written": lambda call: (200, {}, call.body[:300] + b"java.util.concurrent.TimeoutException"),
    "hung up": lambda call: (200, {"Content-Length": len(call.body)}, call.body[:300]),
    "timeout": lambda call: (500, {}, b"java.util.concurrent.TimeoutException"),
    "qlever": lambda call: (429, {}, b'{"query": "...", "exception": "Operation timed out"}'),
    "fuseki": lambda call: (503, {}, b"Query timed out"),
    "graphdb": lambda call: (503, {}, b"Query evaluation took too long"),
    "gateway": lambda call: (504, {}, b""),
}


@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_answer_is_split_and_never_kept(fetch, stand_in, whole, cut):
    url, _ = stand_in(lambda call: len(call.rows) > 10 and CUTS[cut](call))
    pd.testing.assert_frame_equal(fetch(LINKS, url), whole)
    pd.testing.assert_frame_equal(fetch(LINKS, url), whole)  # from the cache


def test_a_slow_answer_is_split(fetch, stand_in, whole, monkeypatch):
    monkeypatch.setattr(sparql_client, "_TIMEOUT", 0.5)
    done = threading.Event()
    url, _ = stand_in(lambda call: call.number == 0 and done.wait() and (None, {}, b""))
    try:
        pd.testing.assert_frame_equal(fetch(LINKS, url), whole)
    finally:
        done.set()


def test_an_endpoint_that_always_cuts_is_given_up_soon(fetch, stand_in):
    url, calls = stand_in(CUTS["anytime"])
    with pytest.raises(InputError, match=r"no whole answer about \S+Film0 \(X-SQL-State: S1TAT\)"):
        fetch(LINKS, url)
    assert len(calls) < 15


def test_the_last_error_quotes_the_server(fetch, stand_in):
    with pytest.raises(InputError, match="HTTP 429: 'Operation timed out'"):
        fetch(LINKS, stand_in(CUTS["qlever"])[0])


def test_a_bad_certificate_is_named(fetch, monkeypatch):
    def expired(*_, **__):
        raise urllib.error.URLError(ssl.SSLCertVerificationError(1, "certificate has expired"))

    monkeypatch.setattr(urllib.request.OpenerDirector, "open", expired)
    with pytest.raises(InputError, match=r"can't be trusted.*has expired"):
        fetch(LINKS, "https://127.0.0.1/sparql")


@pytest.mark.parametrize(
    ("status", "retry_after", "wait"),
    [(429, "7", 7), (429, "in 90 s", 90), (429, None, 60), (503, None, 2), (None, None, 2)],
)
def test_a_busy_endpoint_is_given_time(fetch, stand_in, whole, waits, status, retry_after, wait):
    if retry_after == "in 90 s":
        retry_after = formatdate(time.time() + 90, usegmt=True)
    headers = {"Retry-After": retry_after} if retry_after else {}
    url, calls = stand_in(lambda call: call.number == 2 and (status, headers, b""))
    pd.testing.assert_frame_equal(fetch(LINKS, url), whole)
    assert calls[3].query == calls[2].query
    assert max(waits) == pytest.approx(wait, rel=0.1)


def test_a_stopped_fetch_resumes_and_a_finished_one_asks_nothing(fetch, stand_in, whole):
    down = [True]
    url, calls = stand_in(lambda call: down and "Film20>" in call.query and (503, {}, b""))
    with pytest.raises(InputError, match="resumes"):
        fetch(LINKS, url)
    down.clear()
    calls.clear()
    pd.testing.assert_frame_equal(fetch(LINKS, url), whole)
    assert not any("Film19>" in call.query for call in calls)
    calls.clear()
    fetch(LINKS, url)
    assert calls == []
    fetch(LINKS, url, refresh=True)
    assert "Film0>" in calls[0].query


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, {}, b""), "contact="),
        ((404, {}, b"No such page"), "HTTP 404: 'No such page'"),
        ((200, {}, b"<html>\nWelcome"), "but with '<html> Welcome'"),
        ((301, {"Location": "/new"}, b""), "moved to /new"),
        ((429, {"Retry-After": 86_400}, b""), "Run it again later"),
    ],
)
def test_a_refusal_is_explained_and_not_repeated(fetch, stand_in, answer, message):
    url, calls = stand_in(lambda call: answer)
    with pytest.raises(InputError, match=message):
        fetch(LINKS, url)
    assert len(calls) == 1


def test_bad_input_is_named(fetch, real, tmp_path):
    for links, endpoint, options, message in [
        (LINKS, "dbpeda", {}, "Give dbpedia, wikidata"),
        (LINKS, tmp_path.as_uri(), {}, "http"),
        (LINKS, f"http://127.0.0.1:{free_port()}/", {}, "Can't reach"),
        (LINKS, real, {"contact": "a\r\nX: y"}, "contact"),
        (LINKS, real, {"language": "en')"}, "language"),
        ({"1": "dbr:Alien"}, real, {}, "Item 1 is linked to 'dbr:Alien'"),
        ({"1": "https://dbpedia.org/resource/Alien"}, real, {}, "knows no IRI of the links, such as https:"),
    ]:
        with pytest.raises(InputError, match=message):
            fetch(links, endpoint, **options)


def test_a_damaged_cache_is_named(fetch, real, tmp_path):
    fetch(LINKS, real)
    for path in tmp_path.iterdir():
        path.write_bytes(b"damaged" * 1000)
    with pytest.raises(InputError, match="Delete it"):
        fetch(LINKS, real)
