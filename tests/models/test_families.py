"""Sizes and colors of one product, and editions that share a title."""

import pandas as pd

import whyrec
from whyrec.models.model import fitted_of


def groups(catalog, firsts):
    members = pd.Series(catalog.items.keys).groupby(firsts).agg(lambda keys: "".join(sorted(keys)))
    return sorted(members)


def test_families_and_editions():
    ratings = pd.DataFrame({"user": 1, "item": list("abcdefg")})
    facts = pd.DataFrame({"item": list("abcd"), "predicate": "handle", "object": ["x", "x", "y", "y"]})
    titles = {"a": "Shirt S", "b": "Shirt M", "d": "Mug", "e": "MUG "}
    catalog = fitted_of(whyrec.Popular(family="handle").fit(ratings, facts, titles=titles)).catalog
    assert groups(catalog, catalog.families) == ["ab", "cd", "e", "f", "g"]
    assert groups(catalog, catalog.editions) == ["ab", "cde", "f", "g"]
    plain = fitted_of(whyrec.Popular().fit(ratings, facts)).catalog
    assert plain.families is None and plain.editions is None
