"""The owner's file of templates."""

import re
from pathlib import Path

import pandas as pd
import pytest
from tests.models.world import shop, world

import whyrec
from whyrec import InputError
from whyrec.explain.wording import LANGUAGES

RATINGS, FACTS, TITLES = world(users=140)

GERMAN = """
[nouns]
thing = "Artikel"
things = "Artikel"
and = "und"
numbers = ["ein", "zwei", "drei", "vier", "fünf", "sechs"]
months = ["Januar", "Februar", "März", "April", "Mai", "Juni",
  "Juli", "August", "September", "Oktober", "November", "Dezember"]

[verbs]
purchase = "gekauft"

[predicates]
"*" = "{things} mit „{object}“"
"Director, regie" = "{things} von {object}"

[sentences]
fact_one = "Sie haben {item} {did}, auch ein {phrase}."
fact_many = "Sie haben {count} {phrase} {did}, darunter {item}."
baskets = "Passt zu {item}: {count}-mal zusammen bestellt."
repeat_one_dated = "Im {month} {did}."
repeat_many_dated = "{times} {did}, zuletzt im {month}."
twice = "zweimal"
times = "{count}mal"
selling = "{count} Leute haben das kürzlich {they_did}."
popular = "{count} Leute haben das {they_did}."
none = "Ein Geheimtipp."

[shelves]
fact = "Mehr {phrase}"
people = "Weil Sie {item} {did} haben"
repeat = "Noch einmal?"
popular = "Beliebt"
rest = "Mehr für Sie"
"""


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "words.toml").write_text(text, encoding=encoding)
        return tmp_path / "words.toml"

    return write


@pytest.fixture(scope="module")
def model():
    return whyrec.EASE().fit(RATINGS, FACTS, titles=TITLES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_second_language_changes_the_words_and_nothing_else(written, encoding):
    events, facts, titles = shop()
    model, path = whyrec.Auto().fit(events, facts, titles=titles), written(GERMAN, encoding)
    english, german = (
        model.recommend(["u0", "u1", "u2", "nobody"], n=20, seen="include", explain="short", wording=each)
        for each in (None, path)
    )
    assert german.drop(columns="reason").equals(english.drop(columns="reason"))
    shelves = model.shelves("u1", seen="include", wording=whyrec.read_wording(path))
    words, theirs = (
        set(re.findall(r"[^\W\d]+", " ".join(texts)))
        for texts in ([*german["reason"], *shelves["shelf"]], english["reason"])
    )
    shared = set(re.findall(r"\w+", " ".join([*facts["object"], *titles.values()]))) | {
        "April",
        "August",
        "September",
        "November",
    }
    assert words & theirs <= shared and {"gekauft", "zuletzt", "kürzlich", "Mehr"} <= words
    assert any(re.match("(Zwei|Drei|Vier)mal", each) for each in german["reason"])


def test_a_file_replaces_only_the_keys_that_it_has(model, written):
    path = written('[verbs]\nlike = "loved"\n[predicates]\ngenre = "{object} flicks"')
    reasons = " ".join(model.recommend(explain="short", wording=path)["reason"])
    assert "loved" in reasons and "liked" not in reasons and "Horror flicks" in reasons
    assert "loved" not in " ".join(model.recommend("u0", explain="short")["reason"])


def test_what_is_never_to_be_cited(model, written):
    def cited(wording):
        lists = model.recommend(explain="short", wording=wording)
        text = " ".join(model.recommend(explain=True, wording=wording)["reason"])
        facts = {name for _, name in lists["reason_facts"].explode().dropna()}
        return {*lists["reason_items"].explode(), *facts, *re.findall(r"Horror|Director \d|Film \d+", text)}

    barred = {"Horror", "Director 1", "i0", "Film 0", "i3", "Film 3"}
    assert barred <= cited(None)
    assert not barred & cited(
        written('[never]\nfacts = ["GENRE: horror", "director: *"]\nitems = ["i0", "film 3"]')
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('[sentences]\nfact_one = "{item.__class__}"', r"line 4: fact_one has \{item.__class__\}"),
        ('[sentences]\nfact_one = "{item[0]}"', "line 4"),
        ('[sentences]\nfact_one = "{item!r}"', "line 4"),
        ('[sentences]\nfact_one = "{item:>999999999}"', "line 4"),
        ('[sentences]\nfact_one = "{}"', "line 4"),
        ('[sentences]\nfact_one = "{item"', "line 4"),
        ('[sentences]\n\nnone = "{item}"', r"line 5.*It can have: \{fans\}"),
        ('[sentences]\nfact_on = "x"', "line 4.*Did you mean 'fact_one'"),
        ('[sentences]\npeople = "x"\n[shelves]\npeople = 3', "line 6: people must be text"),
        ('[predicates]\n"a, b" = "{__import__}"', "line 4"),
        ('[nouns]\nmonths = ["May"]', "line 4.*twelve"),
        ('[never]\nitems = "i0"', "line 4.*a list"),
        ("[sentence]", "line 3.*no section"),
        ('[sentences]\nfact_many = ""', "line 4.*is empty"),
        ("[verbs]\nlike = loved\n", "line 4"),
    ],
)
def test_a_bad_template_is_refused_with_its_line(written, lines, message):
    with pytest.raises(InputError, match=rf"words\.toml.*{message}"):
        whyrec.read_wording(written("# Our words\n\n" + lines))


def test_a_file_that_cant_be_read(written, tmp_path):
    for path, message in ((tmp_path / "absent", "Can't read"), (written(GERMAN, "cp1252"), "UTF-8")):
        with pytest.raises(InputError, match=message):
            whyrec.read_wording(path)


def test_titles_facts_and_words_are_never_templates(written):
    odd = "{item.__class__} {0} {{ %s \\1"
    facts = pd.DataFrame({"item": ["a", "b"], "predicate": "{p}", "object": f"{odd} items"})
    model = whyrec.AttributeKNN().fit(
        pd.DataFrame({"user": [1, 2, 2], "item": list("abc")}), facts, titles={"a": odd}
    )
    for wording in (None, written("[verbs]\nother = '{item}'\n[predicates]\n'*' = '{predicate} {object}'")):
        short = model.explain(1, "b", wording=wording).short
        assert short.count(odd) == 2 and (wording is None or "{item} " in short)


@pytest.mark.parametrize(("language", "word"), [("de", "gekauft"), ("fr", "acheté"), ("es", "comprado")])
def test_a_shipped_language_is_whole(written, language, word):
    own, usual = whyrec.read_wording(language), whyrec.read_wording("en")
    for section in ("sentences", "shelves", "verbs"):
        assert not getattr(own, section).items() & getattr(usual, section).items()
    path = Path(whyrec.__file__).parent / "explain" / f"{LANGUAGES[language]}.toml"
    assert whyrec.read_wording(path).sentences == own.sentences  # It passes the checks of a user's file.
    events, facts, titles = shop()
    model, edited = (
        whyrec.EASE().fit(events, facts, titles=titles),
        f'language = "{language}"\n[nouns]\nthings = "X"',
    )
    text = " ".join(model.recommend(seen="include", explain="short", wording=written(edited))["reason"])
    assert word in text and " X " in text and not re.search(r"\b(you|and|bought|the)\b", text, re.I)
