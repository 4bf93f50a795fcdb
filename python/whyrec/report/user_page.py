"""One person's list as a page: the reasons, the paths from their items through facts, and their profile."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from whyrec.errors import InputError, InputWarning
from whyrec.explain.breakdown import Breakdown, Theme, percent
from whyrec.explain.explanation import explained
from whyrec.explain.narrator import Narrator
from whyrec.explain.shelves import shelved
from whyrec.models import Model, Query
from whyrec.models.model import fitted_of
from whyrec.ranking.boosts import split_strengths
from whyrec.ranking.stock import Stock
from whyrec.report.pages import render

_PROFILE_ROWS = 6
_ITEMS_OF_A_THEME = 3
_SHELVES, _SHELF = 4, 5
_STEERING = {"only": "Only", "exclude": "Without", "mute": "Less of", "boost": "More of"}


class Node(NamedTuple):
    name: str
    note: str
    stated: bool = True  # A fact is either stated or learned from ratings.


class Link(NamedTuple):
    source: int
    step: int
    sentence: int


class Paths(NamedTuple):
    """Items of the history, the steps between them and a recommendation, and the links of the two."""

    sources: list[tuple[Node, int]]  # Each has the number of its sentence.
    steps: list[Node]
    links: list[Link]


def user_page(model: Model, user: Any = None, *, history: Any = None, n: int = 10, **steering: Any) -> str:
    """Make a self-contained HTML page of what `model.recommend` gives one person with these arguments, and why."""
    if "explain" in steering:
        raise InputError("A page always explains. Leave out explain=.")
    query, fitted = Query.of(user=user, history=history, n=n, **steering), fitted_of(model)
    request, ranker = fitted.one_person(query), fitted.ranker
    chosen, catalog = ranker.rank(request), ranker.stock.catalog
    breakdown, lists = fitted.breakdown(chosen, query.wording), chosen.lists
    entries: list[dict[str, Any]] = []
    for at, short in enumerate(breakdown.shorts()):
        why = explained(breakdown, at, lists.scores[at], short.text)
        entry = {
            "title": catalog.title(lists.indices[at]),
            "why": why,
            "themes": why.themes.to_dict("records"),
        }
        entries.append(entry | {"paths": _paths(breakdown, breakdown.themes[at])})
    deep = ranker.rank(request._replace(n=4 * _SHELVES * _SHELF))
    shelved_lists, columns = shelved(fitted.breakdown(deep, query.wording), deep.lists, _SHELVES, _SHELF)
    shelves: dict[str, list[str]] = {}
    for heading, item in zip(columns["shelf"], shelved_lists.indices.tolist(), strict=True):
        shelves.setdefault(heading, []).append(breakdown.narrator.titles[item])
    return render(
        "user_page.html",
        user=user,
        model=type(model).__name__,
        asked=_asked(ranker.stock, steering, breakdown.narrator),
        history_length=len(breakdown.sources),
        history=_strongest_items(breakdown),
        shelves=shelves if len(shelves) > 1 else {},
        profile=_profile(model, user, history) if len(breakdown.sources) and len(catalog.facts) else [],
        entries=entries,
        percent=percent,
        longest=max((each["share"] for entry in entries for each in entry["themes"]), default=1),
    )


def _asked(stock: Stock, steering: dict[str, Any], narrator: Narrator) -> list[str]:
    """Say what the list was asked to be. A shop's own boosts are not the customer's business."""

    def name(each: Any) -> str:
        item = stock.catalog.items.number(each)
        return stock.catalog.title(item) if item >= 0 else stock.match(each).name

    steering = steering | {"boost": split_strengths(stock, steering.get("boost"))[1]}
    asked = [
        f"{words} {name(each)}"
        for option, words in _STEERING.items()
        for each in stock.conditions(steering.get(option))
        if narrator.discretion.allows_condition(name(each))
    ]
    caps = (steering.get("at_most") or {}).items()
    return asked + [
        f"At most {most} per {each}" for each, most in caps if narrator.discretion.allows_condition(each)
    ]


def _item(breakdown: Breakdown, place: int) -> Node:
    ratings, narrator = breakdown.history.ratings, breakdown.narrator
    rated = ratings is not None and not np.isnan(ratings[place])
    note = f"rated {ratings[place]:g}" if ratings is not None and rated else breakdown.verbs[place]
    return Node(narrator.catalog.title(breakdown.sources[place]), note)


def _strongest_items(breakdown: Breakdown) -> list[Node]:
    """Sort by rating, best first, and then the latest first. An item that was just listed leads."""
    rows = breakdown.history
    keys = [-np.nan_to_num(key, nan=np.inf) for key in (rows.times, rows.ratings) if key is not None]
    citable = [at for at in np.lexsort([rows.items, *keys]) if breakdown.narrator.citable[rows.items[at]]]
    return [_item(breakdown, place) for place in citable[:_PROFILE_ROWS]]


def _profile(model: Model, user: Any, history: Any) -> list[dict[str, Any]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # Making the list has given them already.
        return model.profile(user, _PROFILE_ROWS, history=history).to_dict("records")


def _step(breakdown: Breakdown, theme: Theme) -> Node:
    if theme.feature is not None:
        predicate, name = breakdown.narrator.catalog.facts.names(theme.feature)
        return Node(name, predicate)
    together = "Ordered together" if breakdown.narrator.evidence.by_order else "Chosen by the same people"
    if theme.kind == "rated_low":
        return Node("Rated low", "people", stated=False)
    if theme.kind == "item":
        return Node("Linked by the model", "people", stated=False)
    return Node("The item itself" if theme.kind == "repeat" else together, theme.kind, stated=False)


def _paths(breakdown: Breakdown, themes: list[Theme]) -> Paths:
    paths = Paths([], [], [])
    for number, theme in enumerate(themes):
        for place in theme.places[:_ITEMS_OF_A_THEME]:
            paths.links.append(Link(len(paths.sources), len(paths.steps), number))
            paths.sources.append((_item(breakdown, place), number))
        paths.steps.extend([_step(breakdown, theme)] if theme.places else [])
    return paths
