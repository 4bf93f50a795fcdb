"""A checked request as the library's `Query`, and its result as plain values."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from whyrec.domain.catalog import Catalog
from whyrec.errors import InputError, warn
from whyrec.models import Query
from whyrec.models.model import fitted_of
from whyrec.ranking.audience import Audience
from whyrec.ranking.history import GivenHistory
from whyrec.serve.edition import Edition
from whyrec.serve.limits import MOST_FILTERED, MOST_HISTORY, MOST_N
from whyrec.serve.schemas import Deed, ItemsQuery, seconds

Options = dict[str, Any]  # the arguments of the Python call
Answer = dict[str, Any]

_LISTS = {"history": MOST_HISTORY, "items": MOST_HISTORY, "allow": MOST_FILTERED, "deny": MOST_FILTERED}


def options_of(request: BaseModel, catalog: Catalog, typed: bool) -> Options:
    """`typed` is for a query, where a list that is left out is an empty one."""
    options = {
        name: value for name, value in vars(request).items() if value is not None and (value or not typed)
    }
    for name in _LISTS.keys() & options if typed else ():
        whole = [[text] if catalog.items.number(text) >= 0 else text.split(",") for text in options[name]]
        options[name] = [each for parts in whole for each in parts if each]
        if len(options[name]) > _LISTS[name]:
            raise InputError(f"{name} has {len(options[name]):,} items, and the limit is {_LISTS[name]:,}.")
    if typed and "at_most" in options:
        options["at_most"] = {
            p.strip(): int(n) for p, _, n in (each.rpartition("=") for each in options["at_most"])
        }
    if isinstance(rows := options.get("history"), list) and rows and isinstance(rows[0], Deed):
        given = ((vars(row) | {"timestamp": seconds(row.timestamp)}).items() for row in rows)
        options["history"] = [{name: cell for name, cell in row if cell is not None} for row in given]
    return options


def users_of(options: Options) -> list[str]:
    users = options.pop("user", [])
    users = [users] if isinstance(users, str) else list(dict.fromkeys(users))
    if (asked := options.get("n", 1) * max(len(users), options.get("shelves", 1))) > MOST_N:
        raise InputError(
            f"These lists would hold {asked:,} items in all, and the limit is {MOST_N}. Lower n."
        )
    return users


def is_long(options: Options, people: list[Audience]) -> bool:
    """Whether it may take over a few milliseconds, and so belongs in a thread."""
    steered = options.keys() & {"only", "at_most", "mute", "boost", "shelves", "allow"} or options.get(
        "diversity"
    )
    history = options.get("history") or ()
    framed = isinstance(history, dict) or any(isinstance(each, dict) for each in history[:1])
    return bool(steered or framed) or options.get("n", MOST_N) * max(1, len(people)) > 50


def _queries(edition: Edition, people: list[Audience], options: Options) -> list[Query]:
    """One for each person, or one for nobody."""
    options["allow"], history = edition.allowed(options.get("allow")), options.pop("history", None)
    if not people:
        return [Query(history=history or [], **options)]
    if history:
        given, first = GivenHistory.read(edition.catalog, history), np.zeros(1, np.int64)
        people = [each._replace(histories=given.after(each.histories, first)) for each in people]
    return [Query(history=each, **options) for each in people]


def recommend(edition: Edition, people: list[Audience], options: Options) -> Answer:
    queries = _queries(edition, people, options)
    return {"items": [row for query in queries for row in edition.model.rank(query).records()]}


def shelves(edition: Edition, people: list[Audience], options: Options) -> Answer:
    count = options.pop("shelves")
    return {"items": fitted_of(edition.model).shelves(_queries(edition, people, options)[0], count).records()}


def similar(edition: Edition, _: list[Audience], options: Options) -> Answer:
    item = options.pop("item")
    query = Query(**options | {"allow": edition.allowed(options.get("allow"))})
    return {"items": fitted_of(edition.model).similar(item, query).records()}


def together(edition: Edition, _: list[Audience], options: Options) -> Answer:
    options["history"] = options.pop("items")
    return {"items": fitted_of(edition.model).together(_queries(edition, [], options)[0]).records()}


def _records(table: pd.DataFrame) -> list[Answer]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def explain(edition: Edition, people: list[Audience], options: Options) -> Answer:
    item, versus, catalog = options.pop("item"), options.pop("versus", None), edition.catalog
    why = fitted_of(edition.model).explain(_queries(edition, people, options)[0], item, versus)
    reasons = _records(why.reasons)
    for row in reasons:
        row["title"] = None if row["because_of"] is None else catalog.title(catalog.number(row["because_of"]))
    said = {"item": why.item, "score": why.score, "short": why.short, "text": str(why), "notes": why.notes}
    return said | {"themes": _records(why.themes), "reasons": reasons}


def history(edition: Edition, person: Audience) -> Answer:
    """The latest first, or else the best rated."""
    own, catalog = person.histories, edition.catalog
    ratings = np.full(len(own.items), np.nan) if own.ratings is None else own.ratings
    counts = np.ones(len(own.items), int) if own.events is None else own.events.counts
    liked, order = (
        own.likes(catalog.like_from),
        -np.nan_to_num(ratings, nan=np.inf) if own.times is None else -own.times,
    )
    rows = [
        {
            "item": catalog.items.plain[own.items[at]],
            "title": catalog.title(own.items[at]),
            "rating": None if np.isnan(ratings[at]) else ratings.item(at),
            "liked": liked.item(at),
            "count": counts.item(at),
        }
        for at in np.argsort(order, kind="stable")[:MOST_HISTORY]
    ]
    return {"items": rows}


def items(edition: Edition, request: ItemsQuery) -> Answer:
    catalog, facts, stock = edition.catalog, edition.catalog.facts, edition.in_stock
    numbers = catalog.known(request.item, "item").tolist()
    numbers += catalog.search(request.search, request.n) if request.search else []
    rows = [
        {
            "item": catalog.items.plain[number],
            "title": catalog.title(number),
            "available": stock is None or stock.mask.item(number),
            "facts": [
                {
                    "predicate": facts.predicates[f],
                    "object": facts.objects[f],
                    "name": ": ".join(facts.names(f)),
                }
                for f in facts.of(number).tolist()
                if facts.public[f] and not facts.people[f]
            ],
        }
        for number in dict.fromkeys(numbers)
        if number >= 0
    ]
    return {"items": rows}


def note_strangers(catalog: Catalog, items: list[str], fate: str) -> None:
    if strangers := sorted({item for item in items if catalog.items.number(item) < 0}):
        warn(f"The model lacks {len(strangers):,} of the items, such as {strangers[0]!r}. {fate}")
