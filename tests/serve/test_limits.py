"""Who may ask, how much, and what bad input gets."""

import asyncio
import logging
import socket

import httpx
import pytest
import schemathesis
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from tests.serve.rigs import client, listening, project

from whyrec import InputError
from whyrec.serve import create_app, limits
from whyrec.serve.running import run

CLICK = [{"user": "u", "item": "3"}]


def test_without_keys_other_sites_are_refused(films):
    with client(films) as server:
        for headers in (
            {"Host": "rebound.example"},
            {"Host": "localhost.example:8000"},
            {"Origin": "https://site.example"},
            {"Origin": "http://localhost:3000"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert server.post("/v1/events", json=CLICK, headers=headers).status_code == 403
            assert server.get("/v1/recommend", headers=headers).status_code == 403
        own = {"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}
        assert server.get("/v1/users?user=u", headers=own).json() == {"items": []}
        assert TestClient(server.app, "http://localhost", client=("192.0.2.1", 1)).get("/").status_code == 403


def test_one_key_reads_and_the_other_writes(films, monkeypatch):
    with pytest.raises(InputError, match="WHYREC_READ_KEY"):
        run({"model": films}, "0.0.0.0", 0)
    monkeypatch.setenv("WHYREC_READ_KEY", "r")
    with pytest.raises(InputError, match="both"):
        create_app(films)
    monkeypatch.setenv("WHYREC_WRITE_KEY", "w")
    site = FastAPI()
    site.mount("/recs", app := create_app(films))
    asked = [("GET", "/health", None), ("GET", "/metrics", None), ("POST", "/v1/recommend", {})]
    asked += [("POST", "/v1/events", CLICK), ("POST", "/v1/items", []), ("DELETE", "/v1/users?user=u", None)]
    wanted = {"é": [200] + [401] * 5, "r": [200] * 3 + [403] * 3, "w": [200] * 6}
    with TestClient(app, "http://recs.example") as alone:
        for server, root in ((alone, ""), (TestClient(site), "/recs")):
            for key, statuses in wanted.items():
                own = {"Authorization": f"Bearer {key}".encode()}
                assert [
                    server.request(m, root + p, json=b, headers=own).status_code for m, p, b in asked
                ] == statuses


def test_a_refusal_names_its_cause(films):
    cases = [
        ("recommend", {"n": 501}, "n: Input should be less than or equal to 500"),
        ("recommend", {"n": 300, "user": [1, 2]}, "600 items in all, and the limit is 500"),
        ("recommend", {"history": ["3"] * 1001}, "history: List should have at most 1000"),
        ("recommend", {"wording": "words.toml"}, "wording: there is no such field"),
        ("recommend", {"only": "colour: red"}, "no predicate 'colour'"),
        ("similar", {"item": "zz"}, "no item 'zz'"),
        ("events", CLICK * 1001, "at most 1000"),
        ("events", [*CLICK, {"user": "u"}], "[1].item: Field required"),
        ("events", [{"item": "3"}], "needs a user"),
        ("events", [CLICK[0] | {"timestamp": "2999-01-01"}], "future"),
        ("events", [{"user": "a\0", "item": "3"}], "[0].user"),
        ("events", CLICK[0], "valid list"),
    ]
    with client(films) as server:
        for route, body, cause in cases:
            response = server.post(f"/v1/{route}", json=body)
            assert response.status_code == 422 and cause in response.json()["detail"]
        for text in (
            "{",
            "[" * 100_000,
            '[{"user":"u","item":"3","rating":NaN}]',
            '[{"user":"\\ud800","item":1}]',
            b"\xff",
        ):
            for route in ("events", "recommend"):
                assert server.post(f"/v1/{route}", content=text).status_code in (400, 422)
        for body in (b" " * 2**20 + b"[]", iter([b" " * 2**19] * 3)):
            assert "1,048,576 bytes" in server.post("/v1/events", content=body).json()["detail"]
        assert "limit is 1,000" in server.get("/v1/recommend?history=" + "3," * 1001).json()["detail"]
        assert server.get("/v1/users?user=u").json() == {"items": []}


def test_a_body_that_never_comes_is_given_up(films, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.1)
    with (
        listening(create_app(films)) as url,
        socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as line,
    ):
        line.sendall(b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n[")
        assert line.recv(100).startswith(b"HTTP/1.1 408")


def test_overload_gives_503_and_passes(films, monkeypatch):
    monkeypatch.setattr(limits, "MOST_WAITING", 8)

    async def burst(app, size):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as own:
            return [
                each.status_code for each in await asyncio.gather(*map(own.get, ["/v1/recommend"] * size))
            ]

    with client(films) as server:
        assert sorted(asyncio.run(burst(server.app, 30))) == [200] * 8 + [503] * 22
        assert asyncio.run(burst(server.app, 8)) == [200] * 8


def test_the_log_has_no_text_of_a_request(films, caplog):
    with client(films) as server, caplog.at_level(logging.INFO, "whyrec.serve.requests"):
        server.get("/v1/recommend", params={"user": "ann\n\x1b[2J"})
        server.get("/ann%0A")
    lines = [each.getMessage().rsplit(" ", 2)[0] for each in caplog.records if each.name.startswith("whyrec")]
    assert lines == ["GET /v1/recommend 200", "GET other 404"]


PLACEMENTS = "placements = { home = { rest_after = 2 }, cart = { list = 'together' } }"


@pytest.mark.parametrize("examples", [2, pytest.param(100, marks=pytest.mark.slow)])
def test_schemathesis_finds_no_fault(shop, database, examples):
    wanted = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]
    with listening(create_app(shop, database, project=project(shop, PLACEMENTS))) as url:
        operations = [
            each.ok() for each in schemathesis.openapi.from_url(f"{url}/openapi.json").get_all_operations()
        ]
        assert len(operations) >= 25
        for operation in operations:
            for mode in GenerationMode if operation.body or operation.query else [GenerationMode.POSITIVE]:
                # The store sees only what is valid and written, so the rest isn't tried twice.
                stored = (
                    operation.path in ("/v1/events", "/v1/items", "/v1/users", "/v1/users/merge")
                    and mode.is_positive
                )
                if "://" in database and not stored:
                    continue

                @given(operation.as_strategy(mode))
                @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
                def check(case):
                    for fields in (
                        case.query,
                        case.body,
                    ):  # A name that is drawn would never be a placement's.
                        for key, name in (("placements", ["home", "cart"]), ("placement", "home")):
                            if isinstance(fields, dict) and key in fields:
                                fields[key] = name
                    case.call_and_validate(checks=wanted)

                check()
        assert httpx.get(f"{url}/health", trust_env=False).json()["status"] == "ok"
