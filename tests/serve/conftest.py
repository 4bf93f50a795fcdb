import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from tests.serve import rigs

import whyrec

expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("WHYREC_DATABASE", "WHYREC_READ_KEY", "WHYREC_WRITE_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def postgresql():
    cluster = rigs.PostgreSQL()
    cluster.start()
    yield cluster
    cluster.stop()
    shutil.rmtree(cluster.folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    local = request.param == "sqlite"
    return str(tmp_path / "store.db") if local else request.getfixturevalue("postgresql").database()


@pytest.fixture(scope="session")
def sample():
    return whyrec.datasets.load("sample")


@pytest.fixture(scope="session")
def orders(sample):
    """The sample as a shop's log: each viewer's orders of three, and views of what they rated low."""
    rows = sample.ratings.sort_values(["user", "timestamp"], ignore_index=True)
    rows["basket"] = rows["user"] + "-" + (rows.groupby("user").cumcount() // 3).astype(str)
    rows["timestamp"] = rows.groupby("basket")["timestamp"].transform("first")
    rows["event"] = np.where(rows.pop("rating") >= 3, "purchase", "view")
    return pd.DataFrame(rows).assign(quantity=1.0)


@pytest.fixture(scope="session")
def film_model(sample):
    return whyrec.EASE().fit(sample.ratings, sample.facts, titles=sample.titles)


@pytest.fixture(scope="session")
def shop_model(sample, orders):
    return whyrec.EASE().fit(orders, sample.facts, titles=sample.titles)


@pytest.fixture
def films(film_model, tmp_path):
    film_model.save(path := tmp_path / "films.whyrec")
    return path


@pytest.fixture
def shop(shop_model, tmp_path):
    shop_model.save(path := tmp_path / "shop.whyrec")
    return path


@pytest.fixture(params=["films", "shop"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() if program else rigs.lacking("Chromium") as playwright:
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=program, args=offline)
