import re

import pandas as pd
import pytest
from tests.models.world import world

import whyrec
from whyrec.models.model import fitted_of

FACTS = pd.DataFrame(
    [
        (film, predicate, name)
        for film in ("Casino", "Goodfellas")
        for predicate, name in [
            ("http://dbpedia.org/ontology/director", "http://dbpedia.org/resource/Martin_Scorsese"),
            ("http://dbpedia.org/ontology/starring", "http://dbpedia.org/resource/Joe_Pesci"),
            ("http://purl.org/dc/terms/subject", "Films directed by Martin Scorsese"),
        ]
    ],
    columns=["item", "predicate", "object"],
)
RATINGS = pd.DataFrame(
    [
        (1, "Casino", 5),
        (2, "Casino", 2),
        (3, "Goodfellas", 4),
        (3, "Heat", 4),
        (3, "Fargo", 4),
        (4, "Heat", 5),
        (4, "Fargo", 4),
    ],
    columns=["user", "item", "rating"],
)


@pytest.fixture(scope="module")
def model():
    return whyrec.AttributeKNN().fit(RATINGS, FACTS)


def test_shared_facts_are_named_once(model):
    why = model.explain(1, "Goodfellas")
    [theme] = why.themes.itertuples()
    assert (theme.kind, theme.items, theme.share) == ("fact", ["Casino"], 1)
    assert str(why) == f"Goodfellas, score 1\n  {why.short} (100%)"
    assert "liked Casino" in why.short and len(re.findall("Martin Scorsese|Joe Pesci", why.short)) == 1
    assert "http" not in why.short and "_" not in why.short


def test_a_dislike_is_not_called_a_like(model):
    why = model.explain(2, "Goodfellas")
    assert "a low rating to Casino" in str(why) and "liked" not in str(why) and "Casino" not in why.short


def test_a_score_of_nothing(model):
    why = model.explain(1, "Heat")
    assert why.reasons.empty and "Nothing in the history speaks for it." in str(why)


def crowd(people):
    return pd.DataFrame(
        [(user, item, 5) for user in range(people) for item in ("Heat", "Fargo")], columns=RATINGS.columns
    )


@pytest.mark.parametrize("kind", [whyrec.UserKNN, whyrec.BMF, whyrec.Popular])
def test_no_reason_rests_on_fewer_than_five_other_people(kind):
    def counts(people, **options):
        who = options or {"history": ["Heat"]}
        short = kind().fit(crowd(people)).explain(item="Fargo", **who).short
        return re.findall(r"(?<![\d/])[4-9](?![\d/])|^One of", short)

    assert not counts(4) and counts(5) in (["5"], ["One of"])
    assert not counts(5, history=["Heat"], min_people=6)
    assert not counts(5, user=0)
    assert not counts(5, user=0, mute=["Fargo"])
    with pytest.raises(whyrec.InputError, match="min_people is 4"):
        counts(5, user=0, min_people=4)


def test_a_link_is_told_only_where_it_is_well_beyond_chance():
    def short(both, strangers, **options):
        others = pd.DataFrame({"user": range(100, 100 + strangers), "item": "Casino", "rating": 5})
        model = whyrec.ItemKNN(like_from=4).fit(pd.concat([crowd(both), others]))
        return model.explain(item="Fargo", history=["Heat"], **options).short

    assert short(22, 60) == "You liked Heat. Of the 22 people who liked it, 22 liked this too."
    assert short(12, 60) == "Popular with others who liked Heat."
    assert short(12, 3) == short(9, 60) == short(12, 60, min_people=13) == "Because you liked Heat."


def test_a_rating_is_not_put_on_a_scale_that_it_lacks():
    ratings = pd.concat([crowd(9).assign(rating=9), RATINGS.assign(user=RATINGS["user"] + 10)])
    short = (
        whyrec.ItemKNN(like_from=4)
        .fit(ratings)
        .explain(item="Fargo", history={"Heat": 5, "Casino": 10})
        .short
    )
    assert "Heat" in short and "/5" not in short


def test_titles_stay_text_in_a_notebook():
    model = whyrec.AttributeKNN().fit(RATINGS, FACTS, titles={"Casino": "<script>", "Goodfellas": "<img>"})
    html = model.explain(1, "Goodfellas")._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and "<img>" not in html


def test_terminal_escapes_are_spelled_out():
    titles = {"Casino": "\x1b]0;x\x07Casino", "Goodfellas": "\x1b[2J\nGoodfellas"}
    text = str(whyrec.AttributeKNN().fit(RATINGS, FACTS, titles=titles).explain(1, "Goodfellas"))
    assert "\x1b" not in text and "\x07" not in text and text.count("\\x1b") == 2 and text.count("\n") == 1


@pytest.mark.parametrize(
    ("predicate", "name"),
    [
        ("http://www.wikidata.org/prop/direct/P57", "http://www.wikidata.org/entity/Q41148"),
        ("director", "http://rdf.freebase.com/ns/m.04sry"),
        ("director", "Q41148"),
        ("studio_id", "ab17"),
        ("restored", "false"),
    ],
)
def test_an_id_is_never_named(predicate, name):
    facts = pd.DataFrame({"item": ["Casino", "Goodfellas"], "predicate": predicate, "object": name})
    why = whyrec.AttributeKNN().fit(RATINGS, facts).explain(1, "Goodfellas")
    assert why.score == 1 and why.short == "Because you liked Casino."


def test_a_flag_is_named_and_not_its_value():
    facts = pd.DataFrame({"item": ["Casino", "Goodfellas"], "predicate": "restored", "object": "true"})
    short = whyrec.AttributeKNN().fit(RATINGS, facts).explain(1, "Goodfellas").short
    assert "restored" in short and "true" not in short


def test_spellings_of_a_tag_are_one_fact():
    ratings, facts, titles = world(users=140)
    horror = facts["object"] == "Horror"
    facts.loc[horror, "object"] = (["sci-fi", "Sci Fi", "scifi"] * 4)[: horror.sum()]
    model = whyrec.ItemKNN().fit(ratings, facts[facts["predicate"] == "genre"], titles=titles)
    theme = model.explain(item="i0", history=["i3", "i6", "i9", "i12"]).themes.iloc[0]
    assert (theme["object"], len(theme["items"])) == ("sci-fi", 4)


@pytest.fixture(scope="module")
def films():
    ratings, facts, titles = whyrec.datasets.load("sample")
    return whyrec.EASE().fit(ratings, facts, titles=titles)


def test_short_reasons_are_short_and_vary_within_a_list(films):
    lists = films.recommend(list(range(1, 41)), explain="short")
    assert (
        lists["reason"].str.split().str.len().median() <= 20 and not lists["reason"].str.contains("%").any()
    )
    assert (
        lists.groupby("user")["reason"].nunique().min() >= 2
        and lists.groupby("user")["reason"].nunique().median() >= 7
    )
    assert films.rank(whyrec.Query(1, explain="short")).records() == lists.head(10).to_dict("records")


def test_shelves_hold_each_item_once_under_its_reason(films):
    shelves, scores = films.shelves(42, n=4, shelves=3), films.recommend(42, n=999).set_index("item")["score"]
    assert shelves["item"].is_unique and shelves["score"].tolist() == scores[shelves["item"]].tolist()
    assert shelves["shelf"].nunique() == 3
    for heading, rows in shelves.groupby("shelf"):
        assert rows["rank"].tolist() == list(range(1, len(rows) + 1)) and 2 <= len(rows) <= 4
        assert rows["score"].is_monotonic_decreasing
        assert (
            heading == "More for you"
            or len({str(row.reason_facts or row.reason_items[0]) for row in rows.itertuples()}) == 1
        )
    assert set(films.shelves(42, only="comedy")["item"]) <= set(
        films.recommend(42, n=999, only="comedy")["item"]
    )
    assert films.shelves(42, allow=[]).empty and films.shelves("nobody")["shelf"].nunique() == 1
    with pytest.raises(whyrec.InputError, match="one person"):
        films.shelves([1, 2])


def test_a_mute_and_an_unknown_user_are_mentioned(model):
    assert "You asked for less of “starring: Joe Pesci”" in str(
        model.explain(1, "Goodfellas", mute={"starring": "Joe Pesci"})
    )
    assert "No history of this person counts" in str(model.explain(99, "Heat"))


def test_a_catalog_frame_gives_titles():
    catalog = pd.DataFrame(
        {"item": ["Casino", "Goodfellas", "New"], "title": ["C", "G", "N"], "genre": "Crime"}
    )
    model = whyrec.VSM().fit(RATINGS, catalog.head(2)).add_items(catalog.tail(1))
    assert model.recommend(1, n=2)["title"].tolist() == ["G", "N"]


def test_what_speaks_against_an_item_is_mentioned_where_it_is_much():
    ratings, facts, _ = world(users=140)
    model, seen = whyrec.EASE(ridge=1).fit(ratings, facts), set()
    for user, item in model.recommend(["u0", "u1", "u2", "u3"], n=5)[["user", "item"]].to_numpy():
        why = model.explain(user, item)
        parts = why.reasons.groupby("because_of")["contribution"].sum()
        seen.add(told := "speaks against it" in str(why))
        assert told == (why.score <= 0.9 * parts[parts > 0].sum() and len(why.themes) > 0)
    assert seen == {True, False}


def test_ease_does_not_say_that_anyone_chose_both():
    ratings = pd.DataFrame(
        [(f"{pair}{n}", item) for pair in ("ab", "bc", "cd") for n in range(9) for item in pair],
        columns=["user", "item"],
    )
    why = whyrec.EASE(ridge=1).fit(ratings).explain(item="d", history=["a"])
    assert why.score > 0 and why.themes["text"].tolist() == ["Because you chose a."]


@pytest.mark.parametrize("title", ["Monsters, Inc.", "Who Framed Roger Rabbit?", "Airplane!"])
def test_a_title_s_own_mark_ends_the_sentence(model, title):
    assert fitted_of(model).narrator().say("Try {item}.", item=title) == f"Try {title}"
    plain = whyrec.ItemKNN().fit(RATINGS, titles={"Heat": title, "Fargo": "Fargo"})
    assert plain.explain(item="Fargo", history=["Heat"]).short == f"Because you liked {title}"


def test_rounding_is_not_named_as_a_source():
    ratings, facts, _ = world(users=300, items=60)
    new = facts["item"].unique()[:6]
    model = whyrec.EASE().fit(ratings[~ratings["item"].isin(new)], facts[~facts["item"].isin(new)])
    model = model.add_items(facts[facts["item"].isin(new)])
    assert not any("training" in str(model.explain(f"u{at}", item)) for item in new for at in range(5))
