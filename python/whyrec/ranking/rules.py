"""A query's options as `Rules`, with every item and fact looked up."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whyrec.domain.ids import is_single, listed
from whyrec.domain.names import LINE
from whyrec.domain.request import Apart, Cap, Filter, Rules
from whyrec.errors import InputError, check_number
from whyrec.ranking.boosts import DEPTH, with_boosts
from whyrec.ranking.filters import filters_of
from whyrec.ranking.pins import pins_of
from whyrec.ranking.query import Query
from whyrec.ranking.stock import Stock

MOST_APART = 64  # Each fact that is kept apart has a bit of one word.


def rules_of(stock: Stock, query: Query, citable: int) -> Rules:
    """`citable` is the number of features that a reason may name as what the customer asked for."""
    rules = stock.standing_rules.filtered(*filters_of(stock, query))
    if query.mute is not None or query.boost is not None:
        rules = with_boosts(rules, stock, query.mute, query.boost, citable)
    if query.at_most is not None:
        rules = rules._replace(caps=rules.caps + _caps(stock, query.at_most))
    if query.pin is not None:
        rules = rules._replace(pins=pins_of(stock.catalog, query.pin))
    if query.apart is not None:
        rules = rules._replace(apart=_apart(stock, query.apart))
    return (
        rules._replace(diversity=query.diversity, pool=max(DEPTH, 4 * query.n)) if query.diversity else rules
    )


def _caps(stock: Stock, at_most: Any) -> tuple[Cap, ...]:
    if not isinstance(at_most, Mapping):
        raise InputError(
            f"at_most is {at_most!r}. Give a number for each predicate, as in {{'director': 2}}."
        )
    caps = []
    for predicate, most in at_most.items():
        most = check_number(f"at_most[{predicate!r}]", most, 1)
        # Lines are found from titles, and a caller can't know whether any was.
        if predicate != LINE or stock.catalog.facts.has_predicate(LINE):
            caps.append(Cap(f"at_most: {predicate}", most, stock.groups(predicate)))
    return tuple(caps)


def _apart(stock: Stock, apart: Any) -> Apart | None:
    groups = list(listed(apart))
    if groups and all(map(is_single, groups)):
        groups = [groups]
    if any(is_single(group) or len(group) < 2 for group in groups):
        raise InputError(
            "apart takes groups of two or more facts, as in [['category: Toys', 'category: Knives']]."
        )
    if sum(map(len, groups)) > MOST_APART:
        raise InputError(f"apart names over {MOST_APART} facts. Join some of them with 'or'.")
    names: list[str] = []
    has, shuns = np.zeros((2, len(stock.catalog)), np.uint64)
    for group in groups:
        whole = (1 << len(group)) - 1 << len(names)
        for match in map(stock.match, group):
            bit = 1 << len(names)
            has[match.items] |= np.uint64(bit)
            shuns[match.items] |= np.uint64(whole - bit)
            names.append(match.name)
    return Apart(tuple(names), has, shuns) if names else None


def beside(rules: Rules, stock: Stock, items: np.ndarray) -> Rules:
    """Adapt the rules to a list that is shown with these items. It leaves out their families and what is kept apart."""
    editions = stock.catalog.editions
    if editions is not None:
        is_other = np.ones(len(editions), bool)
        is_other[editions[items]] = False
        rules = rules.filtered(Filter("family", is_other[editions]))
    if rules.apart is not None:
        present = np.bitwise_or.reduce(rules.apart.has[items])
        rules = rules.filtered(Filter("apart", rules.apart.shuns & present == 0))
    return rules
