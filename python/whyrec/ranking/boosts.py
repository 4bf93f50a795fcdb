"""More or less of something: what a customer mutes or boosts, and what a shop promotes by a strength."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from whyrec.domain.request import Boost, Rules
from whyrec.errors import check_number
from whyrec.kernels import Lists
from whyrec.ranking.stock import NO_FEATURE, Stock
from whyrec.scoring.scorer import GroupParts

# Taking a fact's parts away would hardly move a list, since co-ratings say the same thing again.
# So its items lose the gap between the user's best score and the one at this rank, or gain half of it.
DEPTH = 100
_MUTE, _BOOST = -1.0, 0.5
_STRONGEST = 10


def with_boosts(rules: Rules, stock: Stock, mute: Any, boost: Any, citable: int) -> Rules:
    """A reason can cite only the first `citable` features as what the customer asked for."""
    strengths, asked = split_strengths(stock, boost)
    muted, less = _asked(stock, stock.conditions(mute), _MUTE, citable)
    favored, more = _asked(stock, asked, _BOOST, citable)
    boosts = (*less, *more, *(_promotion(stock, *each) for each in strengths))
    lift = np.zeros(len(stock.catalog)) if boosts else None
    for each in boosts:
        assert lift is not None
        lift[each.items] += each.strength
    return rules._replace(muted=muted, favored=favored, boosts=boosts, lift=lift)


def split_strengths(stock: Stock, boost: Any) -> tuple[list[tuple[Any, Any]], list[Any]]:
    """Part the conditions that come with a strength from the others. In {"year": 1997}, the number is an object."""
    strengths: list[tuple[Any, Any]] = []
    asked: list[Any] = []
    for each in [boost] if isinstance(boost, Mapping) else stock.conditions(boost):
        if not isinstance(each, Mapping):
            asked.append(each)
            continue
        for key, value in each.items():
            if _is_strength(stock, key, value):
                strengths.append((key, value))
            else:
                asked += stock.conditions({key: value})
    return strengths, asked


def _is_strength(stock: Stock, key: Any, value: Any) -> bool:
    if not isinstance(value, Real):
        return False
    facts = stock.catalog.facts
    if isinstance(key, tuple) or not facts.has_predicate(str(key)):
        return True
    # A flag such as "organic" has no other object than yes, so a number can only be its strength.
    return all(facts.names(feature)[1].casefold() == "yes" for feature in facts.with_predicate(str(key)))


def _asked(
    stock: Stock, conditions: Sequence[Any], strength: float, citable: int
) -> tuple[tuple[int, ...], list[Boost]]:
    """Return the items of the history among these, and a boost for each of the others."""
    items, boosts = [], []
    for each in conditions:
        if (number := stock.catalog.items.number(each)) >= 0:
            items.append(number)
            continue
        match = stock.match(each)
        is_fact = ((match.features != NO_FEATURE) & (match.features < citable)).all()
        boosts.append(Boost(match.name, strength, match.items, match.features if is_fact else None))
    return tuple(items), boosts


def _promotion(stock: Stock, condition: Any, strength: Any) -> Boost:
    strength = check_number(f"The boost of {condition!r}", strength, -_STRONGEST, _STRONGEST, whole=False)
    if (number := stock.catalog.items.number(condition)) >= 0:
        return Boost(stock.catalog.title(number), strength, np.array([number]))
    match = stock.match(condition)
    return Boost(match.name, strength, match.items)


def gaps_of(best: Lists) -> np.ndarray:
    """Return the unit of each person's boosts, from their best `DEPTH` items."""
    ends, scores = best.offsets(), np.append(best.scores, 0)
    # It is a little more, so that a muted item falls below those that it would tie with.
    return np.abs(scores[ends[:-1]] - scores[ends[1:] - 1]) * (best.lengths > 0) * 1.01 + 1e-9


def _places(boost: Boost, items: np.ndarray) -> np.ndarray:
    """Find each of these among the boost's items, or give -1."""
    places = boost.items.searchsorted(items)
    return np.where(np.append(boost.items, -1)[places] == items, places, -1)


def boost_parts(rules: Rules, gap: float, items: np.ndarray) -> list[GroupParts]:
    """Each boost is a named part of these items' scores."""
    parts = []
    for boost in rules.boosts:
        if (boosted := (places := _places(boost, items)) >= 0).any():
            amounts = boost.strength * gap * boosted[None]
            if boost.features is None:
                parts.append(GroupParts("rule", amounts, boost.name))
            else:
                parts.append(
                    GroupParts("fact", amounts, features=np.append(boost.features, NO_FEATURE)[places])
                )
    return parts


def promoted(rules: Rules, items: np.ndarray) -> np.ndarray:
    """Mark those of the items that a pin or the shop's own boost has moved up."""
    found = np.zeros(len(items), bool)
    for pin in rules.pins:
        found |= items == pin.item
    for boost in rules.boosts:
        if boost.features is None and boost.strength > 0:
            found |= _places(boost, items) >= 0
    return found
