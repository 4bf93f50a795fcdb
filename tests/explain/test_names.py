"""What a sentence calls an item, a line and a category."""

import pandas as pd
import pytest
from tests.models.world import world

import whyrec
from whyrec.data.lines import find_lines
from whyrec.data.nouns import guess_noun
from whyrec.explain.citations import citation, product_name

CHOICES = world(users=140)[0].query("rating > 3")[["user", "item"]]
KIN = [f"i{n}" for n in range(0, 30, 3)]  # The same people choose these.
FILLERS = {f"i{n}": chr(97 + n % 26) * (n + 2) for n in range(30)}


def short(titles, noun, facts=None, **options):
    """Return the reason for i0 to someone who chose i3."""
    model = whyrec.ItemKNN(noun=noun).fit(CHOICES, facts, titles=FILLERS | titles)
    return model.explain(item="i0", history=["i3"], **options).short


@pytest.mark.parametrize(
    ("listing", "name"),
    [
        ("NEW! Barkwell® Dental Chews, 3 Pack, Vet Approved, Fast Delivery", "Barkwell Dental Chews"),
        ("SALE - Barkwell Puppy Kibble w/ Free Sample | 2kg | SKU4471", "Barkwell Puppy Kibble"),
        ("#5279 12pcs Oak Drawer Knobs (Assorted Sizes) *Limited*", "Oak Drawer Knobs"),
        ("Nordlicht - Duftkerze Vanille, 250 g, handgegossen", "Nordlicht - Duftkerze Vanille"),
        ("Acme Eye Primer 0.3oz NET WT", "Acme Eye Primer"),
        ("real Brushes PROFESSIONAL Blush Brush", "Real Brushes Professional Blush Brush"),
        ("S/4 ASSTD B&W MUGS", "Set of 4 Assorted B&W Mugs"),
        ("New England Clam Chowder with Oyster Crackers", "New England Clam Chowder with Oyster Crackers"),
        ("iPhone 15 Case", "iPhone 15 Case"),
    ],
)
def test_a_listing_is_cut_to_its_name(listing, name):
    assert product_name(listing) == name


def test_an_inverted_title_without_a_year_is_turned():
    assert citation("Seventh Seal, The (Sjunde inseglet, Det)") == "The Seventh Seal"


def test_a_sentence_does_without_a_heap_of_search_words():
    facts = pd.DataFrame({"item": KIN, "predicate": "brand", "object": "Acme"})
    heap = "Nail Art Acrylic Gel Design Tips Dotting Painting Nail Brush Pen Tool Set"
    assert short({"i3": heap}, "product", facts) == "You chose another product by Acme."
    assert short({"i3": "Dotting Pen"}, "product", facts) == "You chose Dotting Pen, another product by Acme."


@pytest.mark.parametrize("title", ["Dirt - Complete Edition", "Dirt (EU)", "Dirt Remastered"])
def test_an_edition_is_not_called_another_work(title):
    assert short({"i0": "Dirt", "i3": title}, "game") == "You played another edition of this game."


def test_a_first_word_alone_makes_no_series():
    titles = FILLERS | {"i0": "Frozen", "i3": "Frozen Fever", "i1": "Frozen River"}
    model = whyrec.ItemKNN(noun="film").fit(
        pd.concat([CHOICES[CHOICES["item"] != "i1"], pd.DataFrame({"user": ["x"], "item": "i1"})]),
        titles=titles,
    )
    facts = model.similar("i0", n=30, explain="short").set_index("item")["reason_facts"]
    assert (facts["i3"], facts["i1"]) == ([("line", "Frozen")], [])


@pytest.mark.parametrize(
    ("titles", "line"),
    [
        (["Lupin III: The Gold", "Lupin III: The Castle", "Lupin III: Part II"], "Lupin III"),
        (["Fable: Origins", "Fable 3: The End", "Fable 3: The Fall", "Fable 3: The Return"], "Fable"),
        (
            ["Night", *(f"Night over Water{end}" for end in ("", " Rising", " Again", " Redone"))],
            "Night over Water",
        ),
    ],
)
def test_a_series_is_found_by_its_whole_name(titles, line):
    assert {name for _, name in find_lines([*titles, *FILLERS.values()])} == {line}


def test_brands_and_kinds_are_lines_and_claims_are_none():
    kinds = ["Cat Litter", "Dog Food", "Bird Seed", "Fish Flakes", "Flea Collar", "Chew Toy"]
    titles = [
        f"{brand} {kind}, Natural Ingredients" if at % 2 else f"{brand} {kind}"
        for brand in ("Too Happy", "Barkwell", "K9pro", "n.o.m.")
        for at, kind in enumerate(kinds)
    ]
    found = {name for _, name in find_lines(titles)}
    assert found == {"Too Happy", "Barkwell", "K9pro", "n.o.m.", *kinds}


@pytest.mark.parametrize(
    ("name", "is_named"),
    [
        ("Space_comedy_films", True),
        ("Rail_transport_films", False),
        ("Miramax_films", False),
        ("Belgian_films", False),
    ],
)
def test_of_an_encyclopedia_s_categories_only_genres_are_named(name, is_named):
    others = [("i1", f"{each}_comedy_films") for each in ("Black", "Teen", "Sports")]
    facts = pd.DataFrame([*((item, name) for item in KIN), *others], columns=["item", "object"])
    facts = facts.assign(
        predicate="http://purl.org/dc/terms/subject",
        object="http://dbpedia.org/resource/Category:" + facts["object"],
    )
    assert ("another" in short({}, "film", facts)) == is_named


@pytest.mark.parametrize(
    ("label", "said"),
    [
        ("FROZEN PIZZA", "the Frozen Pizza category"),
        ("FRZN NOVELTIES", None),
        ("SODA 12/18PK", None),
        ("CANDY BARS(INCL", None),
    ],
)
def test_a_stockroom_s_shorthand_is_not_named(label, said):
    facts = pd.DataFrame({"item": KIN, "predicate": "category", "object": label})
    text = short({}, "product", facts)
    assert said in text if said else "category" not in text


def test_a_name_that_the_listed_product_shares_is_left_out():
    facts = pd.DataFrame({"item": KIN, "predicate": "brand", "object": "Acme"})
    titles = {
        item: f"Acme Go Makeup Palette, {shade}, Limited, 0.28 Oz"
        for item, shade in (("i0", "Oslo"), ("i3", "Rome"))
    }
    assert "Palette," not in (text := short(titles, "product", facts)) and "You chose another product" in text


@pytest.mark.parametrize(
    ("tag", "phrase"),
    [("high school", "high school film"), ("Disney", "Disney film"), ("aliens", "film tagged “aliens”")],
)
def test_a_tag_stands_before_the_noun_where_it_can(tag, phrase):
    facts = pd.DataFrame({"item": KIN, "predicate": "tag", "object": tag})
    assert short({}, "film", facts).endswith(f"another {phrase}.")


def test_a_delicate_claim_after_the_name_bars_it_only_for_its_buyer():
    titles = FILLERS | {"i3": "Acme Daily Face Wash, Gentle and Mild, for Acne Prone Skin"}
    model = whyrec.ItemKNN(noun="product").fit(CHOICES, titles=titles)
    assert "Acme Daily Face Wash" in model.similar("i3", explain="short")["reason"][0]
    assert not model.recommend(history=["i3"], explain="short")["reason"].str.contains("Acme").any()


@pytest.mark.parametrize(
    ("listing", "name"),
    [
        ("Anna Maria Berg - Night Repair Serum - 30ml/1oz", "Anna Maria Berg Night Repair Serum"),
        ("Acme Pro ACMTW5586 Titanium Hair Dryer, 2000 Watt, Black", "Acme Pro Titanium Hair Dryer"),
        ("Acme WH-1000 Wireless Headphones, with Case and Cable", "Acme WH-1000 Wireless Headphones"),
    ],
)
def test_a_listing_s_name_is_more_than_its_brand_and_has_no_stock_code(listing, name):
    others = {f"i{n}": f"Anna Maria Berg {kind}" for n, kind in ((1, "Soap"), (2, "Mask"), (4, "Day Cream"))}
    model = whyrec.ItemKNN(noun="product").fit(CHOICES, titles=FILLERS | others | {"i3": listing})
    assert any(f"{name}." in each for each in model.similar("i3", explain="short")["reason"])


@pytest.mark.parametrize(
    ("columns", "noun"),
    [
        ("cuisine city", "restaurant"),
        ("cuisine ingredients", "recipe"),
        ("cuisine servings", "recipe"),
        ("cuisine ingredients price", None),
        ("cuisine", None),
        ("ingredients brand", "product"),
        ("instructor price", "course"),
    ],
)
def test_a_noun_needs_columns_that_only_it_has(columns, noun):
    assert guess_noun(columns.split(), []) == noun


@pytest.mark.parametrize(
    ("title", "is_named"),
    [("Coping with Chemotherapy", False), ("Your IVF Journey", False), ("The Girl on the Train", True)],
)
def test_an_illness_is_kept_quiet_and_a_harmless_title_is_not(title, is_named):
    assert (title in short({"i3": title}, "book")) == is_named


def test_nobody_is_told_that_they_listened_to_a_product():
    facts = pd.DataFrame({"item": list(FILLERS), "brand": ["Acme", "Birch", "Cole"] * 10})
    model = whyrec.EASE().fit(CHOICES.assign(event="listen"), facts, titles=FILLERS)
    said = model.explain(item="i0", history=["i3", "i6"]).short
    assert "listened to" in said and "titles" in said
