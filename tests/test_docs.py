"""The examples in the docs run, and the docs match the code."""

import doctest
import importlib
import re
from pathlib import Path

import pytest
from tests import examples
from tools import reference

import whyrec

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [
    page for page in PAGES if any(each["kind"] in examples.RUN for each in examples.blocks(page))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, tmp_path):
    stale = examples.stale(page, tmp_path)
    assert not stale, "\n".join(
        [*map(str, stale), f"To rewrite it: python -m tests.examples docs/{page.name}"]
    )


def test_every_printed_block_follows_an_example(tmp_path):
    assert [text for page in PAGES for text in examples.unchecked(page)] == []
    (page := tmp_path / "page.md").write_text("```sh\nls\n```\n\n```text\na.csv\n```\n", encoding="utf-8")
    assert examples.unchecked(page) == ["a.csv\n"]


def test_a_stale_block_is_noticed_and_rewritten(tmp_path):
    page = tmp_path / "page.md"
    blocks = [("python", "x = 2"), ("python", "print(x, 'films\\nin 0.31 s')"), ("text", "{}\nin ... s")]
    text = "".join(f"```{kind}\n{lines}\n```\n\n" for kind, lines in blocks)
    page.write_text(text.format("3 films"), encoding="utf-8")
    assert examples.rewrite(page) == 1
    assert page.read_text(encoding="utf-8") == text.format("2 films")
    assert examples.stale(page, tmp_path) == []


@pytest.mark.parametrize(("kind", "text"), [("python", "1 / 0"), ("console", "whyrec fit absent.csv")])
def test_a_failing_example_is_noticed(kind, text, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```{kind}\n{text}\n```\n", encoding="utf-8")
    with pytest.raises(AssertionError, match=r"ZeroDivisionError|exit code is 2"):
        examples.stale(page, tmp_path)


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("1  Alien 0.5123\n2  Heat 0.25", True),
        ("1 Alien 0.5124 ...", True),
        ("1 Alien 0.5223 ...", False),
        ("1 Alien 0.5123", False),
        ("... Heat 0.25", True),
        ("... Heat ... Alien ...", False),
    ],
)
def test_what_agrees_with_an_output(shown, agrees):
    assert examples.agrees(shown, "1 Alien 0.51234\n2 Heat 0.25\n") == agrees


def modules_with_examples():
    for path in sorted((package := Path(whyrec.__file__).parent).rglob("*.py")):
        if ">>> " in path.read_text(encoding="utf-8"):
            yield ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")


@pytest.mark.parametrize("module", list(modules_with_examples()))
def test_docstring_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(module)
    failed, tried = doctest.testmod(module)
    assert not failed and tried == Path(module.__file__).read_text(encoding="utf-8").count(">>> ")


def anchors(page):
    prose = examples.FENCE.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = examples.FENCE.sub("", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.fixture(scope="module")
def generated():
    return reference.pages()


def test_the_reference_is_current(generated):
    stale = [name for name, text in generated.items() if (ROOT / "docs" / name).read_text("utf-8") != text]
    assert not stale, "Run `make docs`."


def test_the_index_lists_every_page():
    index = (ROOT / "docs/index.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.name})" not in index] == ["index.md"]


@pytest.mark.parametrize("model", whyrec.models.ALL)
def test_a_model_shows_exactly_what_the_reference_lists(model, generated):
    sections = dict(each.split("\n", 1) for each in generated["reference-models.md"].split("\n## ")[1:])
    settings = sections["Every model"] + sections[model.__name__]
    listed = {
        *re.findall(r"^### model\.(\w+)", generated["reference-python.md"], re.MULTILINE),
        *re.findall(r"^### \w+\.(\w+)", settings, re.MULTILINE),
        *re.findall(r"^\| `(\w+)` \|", settings, re.MULTILINE),
    }
    assert getattr(whyrec, model.__name__) is model
    assert {name for name in dir(model()) if name[0] != "_"} == listed
