"""The dashboard and the example shop, in Chromium."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect
from tests.serve.rigs import listening, opened, page, project, send

import whyrec
from whyrec.serve import create_app

EXAMPLE = Path(__file__).parents[2] / "examples/shop/run.py"
PROJECT = """
[catalog]
source = "products.csv"
image = "photo"
[placements.home]
n = 4
exclude = "price > 100"
pin = [{ item = "9", rank = 4 }]
[experiments.worth]
placement = "home"
variants = { best = { list = "popular" }, own = {} }
[results]
currency = "£"
"""
PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def served(sample, orders, tmp_path, monkeypatch):
    """The address of a server with keys, and a client that may write."""
    products = pd.DataFrame({"title": sample.titles | {"9": MARKUP}}).rename_axis("item").reset_index()
    products = products.assign(price=products["item"].astype(int) + 0.5, photo=PIXEL)
    products.loc[products["price"] > 140, "photo"] = "https://pictures.example/a.png"
    products.loc[products["price"] > 145, "photo"] = "https://other.example;script-src */a.png"
    products.to_csv(tmp_path / "products.csv", index=False)
    whyrec.EASE().fit(orders, products.drop(columns="photo")).save(model := tmp_path / "shop.whyrec")
    monkeypatch.setenv("WHYREC_READ_KEY", "reads")
    monkeypatch.setenv("WHYREC_WRITE_KEY", "writes")
    with (
        listening(create_app(model, project=project(model, PROJECT))) as url,
        httpx.Client(base_url=url, headers={"Authorization": "Bearer writes"}, trust_env=False) as server,
    ):
        yield url, server


def test_the_dashboard_needs_the_key_and_shows_what_was_earned(browser, served):
    url, server = served
    sales = []
    for user in range(1, 261):
        (found,) = page(server, "home", user=user)
        if user % (2 if found["variant"] == "own" else 9) == 0:
            sales.append(
                {"user": user, "item": found["items"][0]["item"], "list": found["list"], "price": 10}
            )
    send(server, *sales, *(each | {"event": "click"} for each in sales))
    for route in (
        "dashboard",
        "v1/results",
        "v1/placements",
        "v1/preview?placement=home",
        "v1/page?placements=home",
    ):
        assert server.get(f"/{route}", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert server.post("/v1/users/merge", headers={"Authorization": "Bearer reads"}).status_code == 403
    assert (
        "img-src data: https://pictures.example;"
        in server.get("/dashboard").headers["content-security-policy"]
    )

    with opened(browser, f"{url}/dashboard", 390) as shown:
        expect(shown.locator("#report")).to_be_hidden()
        for key, part, said in (
            ("wrong", "#fault", "That key is wrong."),
            ("reads", "#tiles", f"£{10 * len(sales):,}"),
        ):
            shown.locator("#key").fill(key)
            shown.keyboard.press("Enter")
            expect(shown.locator(part)).to_contain_text(said)
        expect(shown.locator(".verdict")).to_contain_text("“own” wins.")
        zero, interval = (
            shown.locator(f".experiment {name}").get_attribute("x1") for name in (".zero", ".range")
        )
        assert float(interval) > float(zero)
        expect(shown.locator("#items")).to_contain_text(MARKUP)

        expect(shown.locator(".card")).to_have_count(4)
        expect(shown.locator(".card").last).to_contain_text(f"Promoted{MARKUP}£9.50")
        expect(shown.locator(".card img").last).to_have_attribute("src", PIXEL)
        shown.locator(".card button").last.click()
        expect(shown.locator("#why")).to_contain_text("because it is pinned")
        shown.locator("#user").fill("")
        shown.locator("#missing").fill("120")
        shown.keyboard.press("Enter")
        expect(shown.locator("#why")).to_contain_text("exclude “price > 100”")
        assert shown.evaluate("document.documentElement.scrollWidth") == 390


def test_the_dashboard_of_a_server_without_placements_says_what_to_do(browser, films):
    with listening(create_app(films)) as url, opened(browser, f"{url}/dashboard") as shown:
        expect(shown.locator("#over-time")).to_contain_text("No list was shown")
        expect(shown.locator("#preview")).to_be_hidden()


@pytest.mark.slow
def test_the_example_shop_shows_the_whole_loop(browser):
    line = [sys.executable, EXAMPLE, "--people", "30", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while "Ctrl-C" not in said:
                more = process.stdout.readline()
                assert more, said
                said += more
            shop, dashboard = re.findall(r"http://\S+", said)

            def revenue():
                found = httpx.get(dashboard.replace("dashboard", "v1/results"), trust_env=False).json()
                assert found["note"].startswith("Simulated")
                return sum(row["revenue"] for row in found["placements"])

            before = revenue()
            with opened(browser, shop) as shown:
                shown.locator(".shelf a").first.click()
                price = float(shown.locator(".price").inner_text()[1:])
                for text in ("Add to cart", "Sign in", "Customer 1001", "Cart (1)", "Order for"):
                    shown.get_by_text(text).first.click()
                expect(shown.locator(".thanks")).to_be_visible()
            assert before > 0 and revenue() == pytest.approx(before + price)
        finally:
            process.terminate()
    assert process.returncode == 0
