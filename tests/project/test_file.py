"""A project file is checked whole, and a fault is named with its line."""

from pathlib import Path

import pytest
from tests.data.files import refused, saved

import whyrec

TEXT = """model = "shop.whyrec"

[events]
source = "orders.csv"
user = ["CustomerID", 3]
context = "Country"
skip = { test = true, state = ["draft", 9] }

[kinds]
"Order Completed" = "purchase"
seen = 0.1
quote = { weight = 0.6, verb = "asked about" }

[catalog]
source = "/data/products.csv"
private = [
    "margin",
]
"""


def test_files_are_found_from_the_project_files_folder(tmp_path):
    project = whyrec.read_project(saved(tmp_path, TEXT, "whyrec.toml"))
    assert (project.model, project.events.source) == (tmp_path / "shop.whyrec", tmp_path / "orders.csv")
    assert project.catalog.source == (Path("/data/products.csv"),)
    assert (project.events.user, project.events.context) == (("CustomerID", "3"), ("Country",))
    assert project.events.skip == {"test": ("true",), "state": ("draft", "9")}
    assert project.kind_changes == {
        "Order Completed": "purchase",
        "seen": 0.1,
        "quote": {"weight": 0.6, "verb": "asked about"},
    }


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("right", "wrong", "phrases"),
    [
        ("user =", "usr =", ["line 5", "[events] has no key 'usr'", "Did you mean 'user'"]),
        ("[catalog]", "[catalogue]", ["line 14", "Did you mean 'catalog'"]),
        ("private", "privat", ["line 16", "Did you mean 'private'"]),
        ("verb", "verbs", ["line 12", "Did you mean 'verb'"]),
        ("context", "family", ["line 6", "belongs under [catalog]"]),
        ("context", "model", ["line 6", "belongs at the top"]),
        ("0.6", "-1", ["line 12", "kinds.quote.weight is -1"]),
        ('"shop.whyrec"', "7", ["line 1", "a file's name"]),
        ('"orders.csv"', "orders.csv", ["line 4", "quotes"]),
        ('context = "Country"', 'query = "SELECT 1"', ["line 3", "not both"]),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, right, wrong, phrases, ending):
    with refused("whyrec.toml", *phrases):
        whyrec.read_project(saved(tmp_path, TEXT.replace(right, wrong).replace("\n", ending), "whyrec.toml"))


def test_a_placements_wording_is_a_language_or_a_file_beside_the_project(tmp_path):
    text = '[placements.a]\nwording = "de"\n[placements.b]\nwording = "de.toml"\n'
    (tmp_path / "whyrec.toml").write_text(text, encoding="utf-8")
    placements = whyrec.read_project(tmp_path / "whyrec.toml").placements
    assert whyrec.read_wording(placements["a"].wording) == whyrec.read_wording("de")
    assert placements["b"].wording == tmp_path / "de.toml"
