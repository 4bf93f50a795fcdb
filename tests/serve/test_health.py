"""What a load balancer and an operator see."""

import pytest
import uvicorn
from tests.command import whyrec
from tests.serve.rigs import client, eventually, health, send

from whyrec.serve import live, running


def test_head_is_answered(shop):
    with client(shop) as server:
        for path in ("/health", "/metrics", "/"):
            assert server.head(path).status_code == 200


def test_a_connection_is_kept_longer_than_a_load_balancer_keeps_it(shop, monkeypatch):
    configs = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, _: configs.append(server.config))
    monkeypatch.setattr(running, "_app", lambda settings: running.create_app(**settings))
    running.run({"model": shop}, "127.0.0.1", 0)
    configs[0].app.state.live.close()
    assert configs[0].timeout_keep_alive > 600


def events(items):
    return [{"user": "ann", "item": item} for item in items]


OWN, FOREIGN = range(1, 21), [f"sku-{n}" for n in range(1000)]


def test_a_model_that_was_fitted_with_another_store_is_noticed(shop, database, tmp_path):
    own = shop.read_bytes()
    with client(shop, other := str(tmp_path / "other.db")) as server:
        send(server, *events(OWN))
    whyrec("refit", shop, "--database", other)
    foreign = shop.read_bytes()
    with client(shop, database) as server:
        assert health(server)["status"] == "degraded" and "another event store" in health(server)["model"]
        assert "whyrec_model_matches 0" in server.get("/metrics").text
        shop.write_bytes(own)
        eventually(lambda: health(server)["status"] == "ok")
        shop.write_bytes(foreign)
        eventually(lambda: "another shop's" in health(server)["model"])
        whyrec("refit", shop, "--database", database)
        eventually(lambda: health(server)["status"] == "ok")


def test_a_model_that_has_read_no_store_is_judged_by_its_items(shop, database, monkeypatch):
    monkeypatch.setattr(live, "_PROBE", 0)
    with client(shop, database) as server:
        send(server, *events(FOREIGN[:20]))
        eventually(lambda: "hardly any item" in health(server)["model"])
    with client(shop, database) as server:
        assert health(server)["status"] == "degraded"


@pytest.mark.parametrize(
    "batches",
    [[], [FOREIGN[:5]], [OWN, FOREIGN[:60]], [[*OWN] * 50, FOREIGN], [FOREIGN, [*OWN] * 50]],
    ids=["no events", "a few new items", "many new items", "an old model", "an old store"],
)
def test_a_first_model_raises_no_false_alarm(shop, batches):
    with client(shop) as server:
        for batch in batches:
            send(server, *events(batch))
    with client(shop) as server:
        assert health(server).items() >= {"status": "ok", "database": "ok", "model": "ok", "swaps": 0}.items()
