import numpy as np
import pandas as pd
import pytest
from tests.browser import in_browser

import whyrec
from whyrec.errors import InputError

MONDAY, DAY = 1_704_110_400, 86_400  # noon on 1 January 2024


def shop(seed=0):
    """Thirty people buy teas on Mondays, thirty buy jams on Saturdays, and everyone buys some of the rest."""
    generator = np.random.default_rng(seed)
    rows = [
        (f"u{user}", item, MONDAY + DAY * (0 if item < 5 else 5 if item < 10 else 1 + item % 4))
        for user in range(90)
        for item in range(30)
        if generator.random() < (0.85 if item < 10 and item // 5 == user // 30 else 0.05)
    ]
    kinds = ["tea"] * 5 + ["<b>jam"] * 5 + [f"other{n % 7}" for n in range(20)]
    facts = pd.DataFrame(
        [(n, "kind", kind) for n, kind in enumerate(kinds)] + [(n, "shelf", "low") for n in range(30)],
        columns=["item", "predicate", "object"],
    )
    return (
        pd.DataFrame(rows, columns=["user", "item", "timestamp"]),
        facts,
        {n: f"=Thing {n}" for n in range(30)},
    )


def test_planted_groups_are_found_and_named_in_any_order_of_rows():
    ratings, facts, titles = shop()
    table = whyrec.find_segments(ratings, facts, titles).to_frame()
    by_name = table.set_index("name")
    assert {name: sorted(items) for name, items in by_name["items"].items()} == {
        "tea": [0, 1, 2, 3, 4],
        "<b>jam": [5, 6, 7, 8, 9],
    }
    assert by_name["facts"]["tea"] == ("kind: tea (5 of 5)",)
    teas = ratings[ratings["user"].isin(by_name["users"]["tea"]) & (ratings["item"] < 5)]
    assert by_name["density"]["tea"] == pytest.approx(len(teas) / 5 / by_name["people"]["tea"])
    assert whyrec.find_segments(ratings[::-1], facts, titles).to_frame().equals(table)


def test_only_likes_count():
    ratings = shop()[0].assign(rating=lambda rows: np.where(rows["item"] < 5, 2, 5))
    assert len(whyrec.find_segments(ratings)) == 1
    assert len(whyrec.find_segments(ratings, like_from=1)) == 2


def test_segments_say_when():
    ratings, facts, _ = shop()
    table = whyrec.find_segments(ratings, facts, when="weekday", factors=4).to_frame()
    assert set(zip(table["name"].str.split(",").str[0], table["when"], strict=True)) == {
        ("tea", ("Mon",)),
        ("<b>jam", ("Sat",)),
    }
    with pytest.raises(InputError, match="needs dates"):
        whyrec.find_segments(ratings[["user", "item"]], when="season")
    with pytest.raises(InputError, match="weekday, month"):
        whyrec.find_segments(ratings, when="tag")


def test_the_table_and_the_page_keep_text_as_text(tmp_path):
    segments = whyrec.find_segments(*shop())
    segments.save(tmp_path / "segments.csv")
    assert pd.read_csv(tmp_path / "segments.csv")["titles"].str.fullmatch(r"'=Thing \d(\|=Thing \d){4}").all()
    segments.save(tmp_path / "segments.html")
    text, width = in_browser(
        tmp_path / "segments.html", "[document.body.innerText, document.images[0].naturalWidth]"
    )
    assert "kind: <b>jam (5 of 5)" in text and width > 100


def test_noise_has_no_segment(tmp_path):
    users, items = np.nonzero(np.random.default_rng(0).random((60, 40)) < 0.1)
    segments = whyrec.find_segments({"user": users, "item": items})
    segments.save(tmp_path / "none.html")
    assert "No segment stands out" in repr(segments)
    assert "No segment stands out" in (tmp_path / "none.html").read_text()
