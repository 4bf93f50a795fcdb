"""A placement as one person would see it, for the owner: nothing is recorded, and any item's fate is explained."""

import math
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.request import Boost
from whyrec.errors import warn
from whyrec.shop import pages
from whyrec.shop.pages import Ask, Source, Task
from whyrec.shop.slots import Slot
from whyrec.shop.visitors import Visitor

_DEPTH = 500  # This many places are searched in a list about items.
_CAUSES = {
    "unavailable": "it is marked as unavailable",
    "fee": "it is a fee, such as postage",
    "allow": "the placement's allow doesn't name it",
    "deny": "the placement's deny names it",
    "family": "it is of the same family as the page's product",
    "apart": "the placement keeps it apart from the page's product",
}
_RULES = ("only", "exclude", "at_most", "apart")


class _Fate(NamedTuple):
    rank: int | None
    left_out: str | None
    lines: list[str]


def preview(slot: Slot, source: Source, ask: Ask, visitor: Visitor | None, why: str | None) -> dict[str, Any]:
    stock = source.fitted.ranker.stock
    task = pages.task(slot, source, ask, visitor, time.time()).filtered(ask.filters(stock))
    filled, catalog = task.filled(ask.items), stock.catalog
    for message in slot.resolved(source.fitted.ranker).warnings:
        warn(message)
    prices = _prices(catalog)
    for row, key in zip(filled.rows, filled.keys, strict=True):
        price = math.nan if prices is None else prices.item(catalog.items.number(key))
        row["price"] = None if math.isnan(price) else price
    ranks = {
        catalog.items.number(key): row["rank"] for row, key in zip(filled.rows, filled.keys, strict=True)
    }
    return {
        "placement": slot.name,
        "variant": slot.variant or None,
        "items": filled.rows,
        "why": None if why is None else _why(task, ask, catalog.number(why), ranks),
    }


def _prices(catalog: Catalog) -> np.ndarray | None:
    """Take prices from the column of that name, or else from the one with the shortest name that holds the word."""
    names = [name for name in catalog.facts.measures if "price" in name.casefold()]
    return catalog.facts.measures[min(names, key=len)] if names else None


def _why(task: Task, ask: Ask, item: int, ranks: dict[int, int]) -> dict[str, Any]:
    catalog, is_about_items = task.source.fitted.catalog, task.slot.placement.list in ("similar", "together")
    fate = _among_items(task, ask, item) if is_about_items else _for_person(task, item)
    rank, rules = ranks.get(item, fate.rank), task.rules.at(time.time())
    if item in ranks:
        is_pinned = any(pin.item == item for pin in rules.pins)
        text = f"It is number {rank}, because it is pinned." if is_pinned else f"It is number {rank}."
    elif fate.left_out:
        text = f"It is not shown: {_cause(fate.left_out)}."
    elif rank is None:
        text = "It is not shown: too little links it to the page's product, or a cap on similar items keeps it out."
    else:
        first = task.query.offset + 1
        text = f"It is not shown: it is number {rank:,}, and the list has places {first} to {first + task.query.n - 1}."
    moves = [_move(boost) for boost in rules.boosts if item in boost.items]
    about = {"item": catalog.items.plain[item], "title": catalog.title(item)}
    return about | {"rank": rank, "shown": item in ranks, "text": text, "lines": moves + fate.lines}


def _move(boost: Boost) -> str:
    way = "up" if boost.strength > 0 else "down"
    return f"The rule “{boost.name}” moves it {way}, with a strength of {abs(boost.strength):g}."


def _cause(left_out: str) -> str:
    name, _, detail = left_out.partition(": ")
    if name in _RULES and detail:
        return f"the rule {name} “{detail}” keeps it out"
    return detail or _CAUSES.get(name, name)


def _for_person(task: Task, item: int) -> _Fate:
    found = task.source.fitted.explanation(task.request(), np.array([item], np.int32), task.query.wording)
    themes = zip(found.themes["text"], found.themes["share"], strict=True)
    lines = [f"{text} ({share:.0%} of what speaks for it)" for text, share in themes]
    return _Fate(found.rank, found.left_out, [] if found.left_out else lines)


def _among_items(task: Task, ask: Ask, item: int) -> _Fate:
    if cause := next((each.name for each in task.rules.filters if not each.passing[item]), None):
        return _Fate(None, cause, [])
    ranked = task._replace(query=replace(task.query, n=_DEPTH, offset=0, explain=True)).ranked(ask.items)
    if ranked is None or item not in ranked.lists.indices:
        return _Fate(None, None, [])
    place = ranked.lists.indices.tolist().index(item)
    return _Fate(place + 1, None, [ranked.reasons["reason"][place]])
