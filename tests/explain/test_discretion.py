"""What a reason names, how it speaks, and what it keeps to itself."""

import re

import numpy as np
import pandas as pd
import pytest
from tests.models.world import clicks, shop, world

import whyrec
from whyrec.data.lines import find_lines
from whyrec.explain.citations import citation

RATINGS, _, TITLES = world(users=140)
KIN = [f"i{n}" for n in range(0, 30, 3)]  # The same people choose these.


def facts_of(predicate, name, items=KIN):
    return pd.DataFrame({"item": items, "predicate": predicate, "object": name})


def shown(model, **options):
    """All that a customer could be shown."""
    lists = [model.recommend(n=5, explain=way, **options) for way in ("short", True)]
    shelves = model.shelves("u0", **options)
    options.pop("boost", None)
    lists += [
        model.similar("i0", explain="short", **options),
        model.together(["i0"], explain="short", **options),
    ]
    columns = [each[name] for each in (*lists, shelves) for name in each if re.match("reason|shelf", name)]
    return " ".join(str(value) for column in columns for value in column)


def said_of(predicate, name, **settings):
    return shown(whyrec.ItemKNN(**settings).fit(RATINGS, facts_of(predicate, name), titles=TITLES))


@pytest.mark.parametrize(
    ("predicate", "name", "phrase"),
    [
        ("tag", "post-punk", "tagged “post-punk”"),
        ("tag", "hardcore", "tagged “hardcore”"),
        ("genre", "Slice of Life", "in the Slice of Life genre"),
        ("city", "Scunthorpe", "in Scunthorpe"),
        ("category", "Grapes", "in the Grapes category"),
    ],
)
def test_a_fact_that_people_act_on_is_named(predicate, name, phrase):
    assert phrase in said_of(predicate, name)


@pytest.mark.parametrize(
    ("predicate", "name"),
    [
        ("tag", "gay"),
        ("keywords", "Lesbian Romance"),
        ("tag", "fucking loud"),
        ("tag", "arschloch"),
        ("category", "Putain de merde"),
        ("genre", "Hentai"),
        ("category", "Test de embarazo"),
        ("category", "Hair Loss Products"),
        ("tag", "seen live"),
        ("tag", "my favourites"),
        ("type", "Movie"),
        ("category", "Uncategorized"),
        ("words", "bag pink"),
    ],
)
def test_what_is_delicate_or_says_nothing_is_not_named(predicate, name):
    assert name.lower() not in said_of(predicate, name).lower()


def test_a_delicate_item_is_not_held_up_to_its_buyer():
    titles = TITLES | {"i3": "Early Pregnancy Test"}
    model = whyrec.ItemKNN().fit(RATINGS, facts_of("genre", "Hentai", ["i6"]), titles=titles)
    cited = set(model.recommend(explain="short")["reason_items"].explode())
    assert {"i0", "i9"} <= cited and not {"i3", "i6"} & cited
    assert model.similar("i3", explain="short")["reason"][0] == "Because you're looking at this title."
    assert "i3" not in set(model.together(["i3"], explain="short")["reason_items"].explode())
    assert model.similar("i6", explain="short")["reason_items"][0] == []


def test_what_is_private_or_barred_shows_nowhere(tmp_path):
    facts = facts_of("margin", "lavish")
    (tmp_path / "words.toml").write_text('[never]\nfacts = ["margin: *"]')
    plain, private = (
        whyrec.ItemKNN(private=each).fit(RATINGS, facts, titles=TITLES) for each in ((), "margin")
    )
    assert "You asked for more titles with margin “lavish”" in shown(plain, boost=["margin: lavish"])
    for model, wording in ((private, None), (plain, tmp_path / "words.toml")):
        for boost in (["margin: lavish"], {"margin: lavish": 2}):
            assert not re.search("margin|lavish|asked", shown(model, boost=boost, wording=wording))
        why = model.explain("u1", "i27", mute="margin: lavish", wording=wording)
        assert "lavish" not in str(why)


def test_a_tag_needs_several_people_where_they_are_known():
    tags = [(f"t{n}", item, "moody") for n in range(3) for item in KIN]
    tags += [("t9", item, "zorbling") for item in KIN]
    tags = pd.DataFrame(tags, columns=["userId", "item", "tag"])
    for rows, named in ((tags, True), (tags[tags["userId"] > "t1"], False)):
        text = shown(whyrec.ItemKNN().fit(RATINGS, rows, titles=TITLES))
        assert ("moody" in text) == named and "zorbling" not in text


def test_chance_is_given_no_name():
    random = np.random.default_rng(0)
    pairs = pd.DataFrame({"user": random.integers(300, size=6000), "item": random.integers(200, size=6000)})
    facts = pd.DataFrame({"item": np.tile(range(200), 5), "predicate": "maker"})
    facts["object"] = [
        f"Maker {chr(65 + n % 26)}{chr(97 + n // 26)}" for n in random.integers(150, size=1000)
    ]
    model = whyrec.EASE().fit(pairs, facts)
    reasons = model.recommend(explain="short")["reason"]
    assert set(reasons.str.replace(r"\d+", "X", regex=True)) == {"Because you chose X."}
    assert sum(len(whyrec.ItemKNN().fit(pairs).together([item])) for item in (0, 1)) == 0


GAMES = [
    "Portal",
    "Call of Duty 2",
    "Call of Duty: Ghosts",
    "Call of Duty 4",
    "Portal 2",
    "Spore",
    "Braid",
    "Limbo",
]


def test_games_are_played_and_come_in_series():
    titles = dict(zip(KIN, GAMES, strict=False)) | {
        f"i{n}": chr(97 + n % 26) * (n + 2) for n in range(30) if n % 3
    }
    model = whyrec.ItemKNN(noun="game").fit(RATINGS[RATINGS["rating"] > 3][["user", "item"]], titles=titles)

    def short(item, *history, **options):
        return model.explain(item=model.find(item), history=list(map(model.find, history)), **options).short

    assert (
        short("Call of Duty 4", "Call of Duty 2", "Call of Duty: Ghosts")
        == "You played two Call of Duty games."
    )
    assert short("Portal 2", "Portal") == "You played Portal, from the same series."
    assert short("Portal", "Portal 2") == "You played Portal 2, from the same series."
    assert (
        short("Call of Duty 4", "Call of Duty: Ghosts")
        == "You played Call of Duty: Ghosts, another Call of Duty game."
    )
    assert short("Portal", "Portal 2", wording="de") == "Sie haben Portal 2 aus derselben Reihe gespielt."


@pytest.mark.parametrize(
    ("titles", "line"),
    [
        (
            ["Left 4 Dead", "Left 4 Dead 2", "Left 4 Dead 2 Beta", "Left in the Dark", "Left Behind"],
            "Left 4 Dead",
        ),
        (["Counter-Strike", "Counter-Strike Source", "Counter-Strike Global Offensive"], "Counter-Strike"),
        (["Godfather, The (1972)", "Godfather: Part II, The (1974)"], "Godfather"),
    ],
)
def test_a_line_is_a_whole_name(titles, line):
    others = [chr(97 + n) * 5 for n in range(12)]
    assert {name for _, name in find_lines(titles + others)} == {line}


@pytest.mark.parametrize(
    ("title", "cited"),
    [
        ("Salt &amp; Pepper Mill", "Salt & Pepper Mill"),
        ("SET/4 3D KEY FOBS , SHED", "Set of 4 3D Key Fobs, Shed"),
        ("FILLER PAD 40x40cm", "Filler Pad 40x40cm"),
        (
            "Acme Ceramic Flat Iron with Adjustable Temperature and a Travel Case in Black",
            "Acme Ceramic Flat Iron",
        ),
        ("Word " * 11 + "and then some more of them" * 2, "Word " * 11 + "and then…"),
        ("FINAL FANTASY XIII-2 HD", "Final Fantasy XIII-2 HD"),
        ('LETTER "M" LED LIGHT', 'Letter "M" LED Light'),
    ],
)
def test_a_title_is_cited_as_people_would_write_it(title, cited):
    assert citation(title) == cited


def test_an_edition_is_no_reason_for_another():
    model = whyrec.ItemKNN().fit(RATINGS, titles=TITLES | {"i0": "Emma (1996)", "i3": "EMMA (2020)"})
    assert model.explain(item="i0", history=["i3", "i6"]).themes["items"].tolist() == [["i6"]]
    assert "emma" not in model.explain(item="i0", history=["i3"]).short.lower()


def test_a_pinned_or_promoted_row_says_only_what_is_true_of_the_customer():
    model = whyrec.ItemKNN().fit(RATINGS, titles=TITLES)
    for rule in ({"pin": ["i1"]}, {"boost": {"i1": 5}}):
        top = model.recommend(history=["i0", "i3"], explain="short", **rule).iloc[0]
        assert (top["item"], top["reason"], top["reason_items"]) == ("i1", "Our pick.", [])
    again = model.recommend(history=["i1"], pin=["i1"], seen="include", explain="short")
    assert again["reason"][0] == "You liked this before."


def test_the_sentence_fits_the_question():
    model = whyrec.EASE().fit(RATINGS, titles=TITLES)
    best, *_, worst = model.recommend("u0", n=99)["item"]
    titles = {item: citation(TITLES[item]) for item in (best, worst)}
    assert model.explain("u0", worst).short == "Other titles suit you better."
    assert model.explain("u0", best, deny=[best]).short == "This is not among your recommendations."
    ahead = f"{titles[best]} suits you better than {titles[worst]}. "
    assert model.explain("u0", best, versus=worst).short.startswith(ahead)
    assert model.explain("u0", worst, versus=best).short == model.explain("u0", best, versus=worst).short


@pytest.mark.parametrize("short", ["short", True])
def test_a_batch_gets_the_sentences_that_each_person_gets_alone(short):
    ratings, facts, titles = world(users=140)
    model = whyrec.EASE().fit(ratings, facts, titles=titles)
    everyone = model.recommend(explain=short).set_index(["user", "item"])["reason"]
    for user in ("u0", "u77", "u139"):
        # A rule that changes nothing takes the request through the general path.
        alone = model.recommend(user, explain=short, boost={"i0": 0})
        assert alone["reason"].tolist() == everyone[user].tolist()


def test_what_is_in_the_cart_is_told_with_what_was_bought():
    events, facts, titles = clicks()
    history = pd.DataFrame({"item": ["i0", "i3", "i6"], "event": ["cart", "purchase", "purchase"]})
    model = whyrec.EASE().fit(events, facts[facts["predicate"] == "genre"], titles=titles)
    why = model.explain(item="i0", history=history, seen="not-owned")
    assert why.short == "You put this in your cart, and bought two like it."


def test_a_batch_counts_repeats_as_one_list_does():
    model = whyrec.Auto().fit(shop()[0])
    everyone, slowly = (
        model.recommend(seen="include", explain=True, boost=each) for each in (None, {"i0": 0})
    )
    assert everyone["reason"].equals(slowly["reason"]) and everyone["reason"].str.contains("this twice").any()


def test_a_count_of_a_person_s_items_is_the_same_in_every_row():
    model = whyrec.EASE(ridge=1).fit(RATINGS, facts_of("genre", "Noir"), titles=TITLES)
    lists = model.recommend(history=[*KIN[:6], "i1", "i2"], n=30, explain="short")
    counted = lists["reason"][lists["reason_facts"].str.len() > 0]
    assert len(counted) > 1 and counted.str.startswith("You liked six ").all()


def test_a_line_that_repeats_the_brand_is_worded_and_barred_as_the_brand(tmp_path):
    kinds = ["Helmet", "Gloves", "Shoes", "Jersey", "Socks", "Cap", "Shorts", "Vest", "Goggles", "Bottle"]
    titles = {f"i{n}": chr(97 + n % 26) * (n + 2) for n in range(30)}
    titles |= {item: f"Velora Sport {kind}" for item, kind in zip(KIN, kinds, strict=True)}
    choices, facts = RATINGS.query("rating > 3")[["user", "item"]], facts_of("brand", "Velora Sport")

    def said(wording=None, facts=facts, **settings):
        model = whyrec.ItemKNN(noun="product", **settings).fit(choices, facts, titles=titles)
        return model.explain(item="i0", history=["i3"], wording=wording).short

    (never := tmp_path / "words.toml").write_text('[never]\nfacts = ["brand: *"]')
    assert said(facts=None).endswith("from our Velora Sport range.")
    assert said().endswith("another product by Velora Sport.")
    assert said(never).count("Velora") == said(private=["brand"]).count("Velora") == 1
