"""A checked request as the library's `Query`, and its result as plain values."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from whyrec.data.database.event_store import Item
from whyrec.domain.catalog import Catalog
from whyrec.domain.request import UserBatch
from whyrec.errors import InputError, warn
from whyrec.models import Query
from whyrec.ranking import typed
from whyrec.ranking.filters import is_by_person
from whyrec.ranking.history import GivenHistory
from whyrec.serve.limits import MOST_FILTERED, MOST_HISTORY, MOST_N, MOST_OFFSET, MOST_STEERED
from whyrec.serve.routing import ids_in
from whyrec.serve.schemas import HistoryRow, ItemsQuery, seconds
from whyrec.serve.served import ServedModel

Options = dict[str, Any]  # the arguments of the Python call
Answer = dict[str, Any]

_LISTS = {"history": MOST_HISTORY, "items": MOST_HISTORY, "allow": MOST_FILTERED, "deny": MOST_FILTERED}
_SLOW_OPTIONS = {"only", "exclude", "at_most", "mute", "boost", "apart", "shelves", "allow"}
_TYPED: dict[str, Callable[[list[str]], Any]] = {
    "at_most": typed.caps,
    "boost": typed.boosts,
    "pin": typed.pins,
    "apart": typed.groups,
    "attributes": typed.values,
    "context": typed.values,
}


def _any_of_pairs(conditions: Any, catalog: Catalog) -> Any:
    """In JSON, a predicate with its object looks like a choice of two facts."""

    def is_fact(fact: Any) -> bool:
        try:
            return bool(catalog.facts.find(fact))
        except InputError:
            return False

    def is_choice(each: Any) -> bool:
        if not isinstance(each, tuple) or is_fact(each):
            return False
        return is_fact(each[0]) or not catalog.facts.has_predicate(each[0])

    return conditions if isinstance(conditions, str) else [list(e) if is_choice(e) else e for e in conditions]


def options_of(request: BaseModel, catalog: Catalog, in_url: bool) -> Options:
    """Turn a request into the arguments of the Python call."""
    given = {name: value for name, value in vars(request).items() if value is not None}
    options = _from_url(given, catalog) if in_url else _from_json(given, catalog)
    if isinstance(rows := options.get("history"), list) and rows and isinstance(rows[0], HistoryRow):
        options["history"] = list(map(_record_of, rows))
    return options


def _from_url(given: Options, catalog: Catalog) -> Options:
    """In a URL, everything is text, and a list that is left out is an empty one."""
    options = {name: value for name, value in given.items() if value}
    for name in _LISTS.keys() & options:
        options[name] = ids_in(options[name], catalog, name, _LISTS[name])
    for name in _TYPED.keys() & options:
        options[name] = _TYPED[name](options[name])
    return options


def _from_json(options: Options, catalog: Catalog) -> Options:
    for name in {"only", "exclude"} & options.keys():
        options[name] = _any_of_pairs(options[name], catalog)
    if "pin" in options:
        options["pin"] = [
            each.model_dump(by_alias=True) if isinstance(each, BaseModel) else each for each in options["pin"]
        ]
    return options


def _record_of(row: HistoryRow) -> dict[str, Any]:
    cells = vars(row) | {"timestamp": seconds(row.timestamp)}
    return {name: cell for name, cell in cells.items() if cell is not None}


def users_of(options: Options) -> list[str]:
    users = options.pop("user", None)
    if users is None:
        users = (
            list(options["allow"]) if is_by_person(options.get("allow")) and "history" not in options else []
        )
    users = [users] if isinstance(users, str) else list(dict.fromkeys(users))
    if (asked := options.get("n", 1) * max(len(users), options.get("shelves", 1))) > MOST_N:
        raise InputError(
            f"These lists would hold {asked:,} items in all, and the limit is {MOST_N}. Lower n."
        )
    _check_work(len(users), options)
    return users


def _check_work(people: int, options: Options) -> None:
    """What one person may ask for would take half a minute for hundreds."""
    steering = [options.get(name) or () for name in ("history", "mute", "boost")]
    entries = sum(1 if isinstance(each, str) else len(each) for each in steering)
    for name, each, most in (
        ("places to pass over", options.get("offset", 0), MOST_OFFSET),
        ("entries of history, mute and boost", entries, MOST_STEERED),
    ):
        if people * each > most:
            raise InputError(
                f"{people:,} users with {each:,} {name} make {people * each:,}, and the limit is {most:,}. "
                "Ask for fewer users at a time."
            )


def is_long(options: Options, people: list[UserBatch]) -> bool:
    """Whether it may take over a few milliseconds, and so belongs in a thread."""
    steered = options.keys() & _SLOW_OPTIONS or options.get("diversity")
    history = options.get("history") or ()
    framed = isinstance(history, dict) or any(isinstance(each, dict) for each in history[:1])
    return (
        bool(steered or framed)
        or (options.get("n", MOST_N) + options.get("offset", 0)) * max(1, len(people)) > 50
    )


def _queries(served: ServedModel, people: list[UserBatch], options: Options) -> list[Query]:
    """One for each person, or one for nobody."""
    history = options.pop("history", None)
    if not people:
        return [Query(history=history or [], **options)]
    if history:
        given, first = GivenHistory.read(served.catalog, history), np.zeros(1, np.int64)
        people = [each._replace(histories=given.after(each.histories, first)) for each in people]
    return [Query(history=each, **options) for each in people]


def _own_candidates(query: Query) -> Any:
    """Each person's query takes their list alone, or the work would grow as the square of their number."""
    person = query.history
    user = person.ids.keys[person.numbers[0]] if isinstance(person, UserBatch) else None
    return query.allow.get(user, query.allow)


def recommend(served: ServedModel, people: list[UserBatch], options: Options) -> Answer:
    fitted, queries = served.fitted, _queries(served, people, options)
    if is_by_person(queries[0].allow):
        queries = [replace(query, allow=_own_candidates(query)) for query in queries]
    if len(queries) == 1 or is_by_person(options.get("allow")):
        return {"items": [row for query in queries for row in fitted.rank(query).records()]}
    rules = fitted.ranker.rules(queries[0])
    requests = (fitted.ranker.request(query, rules, query.history) for query in queries)
    return {"items": [row for each in requests for row in fitted.answer(each, options["wording"]).records()]}


def shelves(served: ServedModel, people: list[UserBatch], options: Options) -> Answer:
    count = options.pop("shelves")
    return {"items": served.fitted.shelves(_queries(served, people, options)[0], count).records()}


def similar(served: ServedModel, _: list[UserBatch], options: Options) -> Answer:
    item = options.pop("item")
    return {"items": served.fitted.similar(item, Query(**options)).records()}


def together(served: ServedModel, _: list[UserBatch], options: Options) -> Answer:
    options["history"] = options.pop("items")
    return {"items": served.fitted.together(_queries(served, [], options)[0]).records()}


def _records(table: pd.DataFrame) -> list[Answer]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def explain(served: ServedModel, people: list[UserBatch], options: Options) -> Answer:
    item, versus, catalog = options.pop("item"), options.pop("versus", None), served.catalog
    why = served.fitted.explain(_queries(served, people, options)[0], item, versus)
    reasons = _records(why.reasons)
    for row in reasons:
        row["title"] = None if row["because_of"] is None else catalog.title(catalog.number(row["because_of"]))
    said = {"item": why.item, "score": why.score, "short": why.short, "text": str(why), "notes": why.notes}
    return said | {
        "rank": why.rank,
        "left_out": why.left_out,
        "themes": _records(why.themes),
        "reasons": reasons,
    }


def items(served: ServedModel, request: ItemsQuery) -> Answer:
    stock = served.fitted.ranker.stock
    catalog, facts = stock.catalog, stock.catalog.facts
    numbers = catalog.known(request.item, "item").tolist()
    numbers += catalog.search(request.search, request.n) if request.search else []
    rows = [
        {
            "item": catalog.items.plain[number],
            "title": catalog.title(number),
            "available": stock.available is None or stock.available.item(number),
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


def check_vectors(catalog: Catalog, items: list[Item]) -> None:
    lengths = {each.item: len(each.vector) for each in items if each.vector}
    if lengths and catalog.vectors is None:
        warn("The model was fitted without vectors. These are stored, and count once it is fitted with some.")
    for item, length in lengths.items():
        if catalog.vectors and length != (width := len(catalog.vectors.center)):
            raise InputError(
                f"The vector of {item!r} has {length:,} numbers, and the model's have {width:,}."
            )


def note_strangers(catalog: Catalog, items: list[str], fate: str) -> None:
    if strangers := sorted({item for item in items if catalog.items.number(item) < 0}):
        warn(f"The model lacks {len(strangers):,} of the items, such as {strangers[0]!r}. {fate}")
