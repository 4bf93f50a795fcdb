"""The page, in Chromium."""

import os

import pytest
from playwright.sync_api import expect
from tests.serve.rigs import command, listening, opened

import whyrec
from whyrec.serve import create_app


def shows(page, lists):
    expect(page.locator(".card h3")).to_have_text(list(lists["title"]))


def test_by_keyboard_alone(browser, films, film_model):
    def tab_to(name, key="Tab"):
        for _ in range(100):
            page.keyboard.press(key)
            if name in page.evaluate(
                "(e => e.tagName == 'BUTTON' ? e.ariaLabel ?? e.innerText : '')(document.activeElement)"
            ):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab doesn't reach {name}")

    casino = film_model.find("Casino")
    with listening(create_app(films)) as url, opened(browser, url) as page:
        shows(page, popular := film_model.recommend(history=[], n=20))
        for _ in range(3):
            page.keyboard.press("Tab")
        page.keyboard.type("casino\n")
        shows(page, shelves := film_model.shelves(history=[casino], n=4))
        expect(page.locator("#shelves h2")).to_have_text(list(shelves["shelf"].unique()))

        tab_to("Why?")
        why = film_model.explain(history=[casino], item=shelves["item"][0])
        expect(page.get_by_role("dialog")).to_contain_text(f"add up to its score, {why.score:.4g}")
        expect(page.get_by_role("dialog")).to_contain_text(why.themes["text"][0])
        tab_to("Mute director")
        shows(page, muted := film_model.shelves(history=[casino], n=4, mute="director: Martin Scorsese"))
        assert list(muted["item"]) != list(shelves["item"])
        tab_to("Unmute", "Shift+Tab")
        shows(page, shelves)
        tab_to("Unlike Casino")
        shows(page, popular)


def test_a_user_s_list_on_a_phone(browser, films, film_model):
    with listening(create_app(films)) as url, opened(browser, url, width=360) as page:
        page.get_by_label("Or pick a user").fill("42")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="One list").click()
        shows(page, lists := film_model.recommend("42", n=20))
        page.locator(".card .like").first.click()
        shows(page, film_model.recommend("42", n=20, history=[lists["item"][0]]))
        page.get_by_role("button", name="Unlike Dunkirk").click()
        shows(
            page,
            film_model.recommend("42", n=20, history=[lists["item"][0]], mute=film_model.find("Dunkirk")),
        )
        page.locator(".reason").first.click()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert page.evaluate("[document.documentElement, why].every(e => e.scrollWidth <= e.clientWidth)")


def test_titles_stay_text_long_ids_stay_whole_and_a_key_is_asked_for(browser, sample, tmp_path, monkeypatch):
    ratings = sample.ratings.assign(item=sample.ratings["item"].astype(int) + 2**60)
    titles = {item: f"<img src=x onerror=alert(1)> {item % 1000}" for item in ratings["item"]}
    (model := whyrec.ItemKNN().fit(ratings, titles=titles)).save(path := tmp_path / "odd.whyrec")
    monkeypatch.setenv("WHYREC_READ_KEY", "r")
    monkeypatch.setenv("WHYREC_WRITE_KEY", "w")
    with listening(create_app(path)) as url, opened(browser, url) as page:
        page.get_by_label("needs its key").fill("r")
        page.keyboard.press("Enter")
        page.locator(".card .like").first.click()
        shows(page, model.shelves(history=model.recommend(history=[], n=1)["item"], n=4))
        page.locator(".reason").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("<img src=x")
        assert page.locator("img").count() == 0


def test_the_demo_opens_it(browser, tmp_path):
    (opener := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/url\n')
    opener.chmod(0o755)
    with command("demo", "--serve", "--model", "ease", env=os.environ | {"BROWSER": str(opener)}) as (
        _,
        server,
    ):
        with opened(browser, str(server.base_url)) as page:
            expect(page.locator(".card")).to_have_count(20)
        assert (tmp_path / "url").read_text().strip() == str(server.base_url)
