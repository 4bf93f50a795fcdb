"""The routes under /v1."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request

from whyrec.data.database.event_store import Detail, Event, StoreError
from whyrec.data.database.stored import facts_of
from whyrec.domain.catalog import Catalog
from whyrec.domain.kinds import UNKNOWN
from whyrec.errors import warn
from whyrec.ranking.history import warn_of_weak_kinds
from whyrec.ranking.traits import check_names
from whyrec.serve import answers, schemas, shop_schemas
from whyrec.serve.answers import Answer
from whyrec.serve.history import history
from whyrec.serve.limits import MOST_BATCH
from whyrec.serve.metrics import Metrics
from whyrec.serve.routing import QueryReader, route
from whyrec.serve.service import Call, Service
from whyrec.serve.status import freshness
from whyrec.serve.storefront import Storefront
from whyrec.shop.shown import locate

_ASKING = (
    (answers.recommend, schemas.RecommendQuery, schemas.RecommendBody, "The best items for a person"),
    (answers.shelves, schemas.ShelvesQuery, schemas.ShelvesBody, "A person's items under their themes"),
    (answers.explain, schemas.ExplainQuery, schemas.ExplainBody, "One item's score, taken apart"),
    (answers.similar, schemas.SimilarQuery, schemas.SimilarBody, "The items most like one"),
    (answers.together, schemas.TogetherQuery, schemas.TogetherBody, "What goes with a basket"),
)


def _add_asking(app: FastAPI, service: Service, call: Call, query: Any, body: Any, summary: str) -> None:
    shape = schemas.Why if call is answers.explain else schemas.ListsAnswer
    reader = QueryReader(query)

    @route(app, "GET", call.__name__, shape, summary, parameters=reader.parameters)
    async def by_query(request: Request) -> Answer:
        return await service.ask(call, reader.read(request), in_url=True)

    @route(app, "POST", call.__name__, shape, summary)
    async def by_body(request: body) -> Answer:
        return await service.ask(call, request, in_url=False)


def add_reading(app: FastAPI, service: Service, shop: Storefront) -> None:
    for each in _ASKING:
        _add_asking(app, service, *each)

    @route(app, "GET", "items", schemas.Items, "Items with their facts, by id or by title")
    async def items(request: Annotated[schemas.ItemsQuery, Query()]) -> Answer:
        return await service.aside(answers.items, (await service.look_up([]))[0], request)

    @route(app, "GET", "users", schemas.History, "The history that counts for a person")
    async def person(request: Annotated[shop_schemas.HistoryQuery, Query()]) -> Answer:
        served, (found,) = await service.look_up([request.user])
        return await service.aside(history, served.catalog, found.histories, request.offset, request.n)

    @route(app, "GET", "model", schemas.About, "What is being served")
    async def about() -> Answer:
        served, _ = await service.look_up([])
        users = served.known.users.plain[:5] if served.known else []
        users = [user for user in users if not service.live.is_forgotten(served, str(user))]
        return {
            "name": service.live.path.name,
            "summary": await service.aside(served.model.summary),
            "users": users,
            **freshness(shop),
        }


def add_writing(app: FastAPI, service: Service, shop: Storefront, metrics: Metrics) -> None:
    live, store = service.live, service.live.store

    def put(work: Callable[..., Any], *arguments: Any) -> Any:
        """This worker then knows of it, even if the database goes down the next moment."""
        result = work(*arguments)
        with suppress(StoreError):
            live.catch_up()
        return result

    def add(rows: list[Event], ids: list[Any], undated: list[int], details: list[Detail]) -> int:
        shop.recorder.flush_for(each.list for each in details)
        return store.add_events(rows, ids, undated, details)

    def merged(visitor: str, account: str) -> int:
        shop.recorder.flush()  # The variants that they have just been shown must count.
        return put(store.merge, visitor, account)

    @route(app, "POST", "events", schemas.Taken, "Store events. They count in the next list")
    async def add_events(events: Annotated[list[schemas.NewEvent], Body(max_length=MOST_BATCH)]) -> Answer:
        now, kinds = time.time(), live.served.catalog.kinds
        rows = [each.stored(now, kinds) for each in events]
        undated = [at for at, each in enumerate(events) if each.timestamp is None]
        details = [each.detail() for each in events]
        stored = await service.write(add, rows, [each.id for each in events], undated, details)
        metrics.events.inc(stored)
        if stored == len(rows):
            shop.note_orders(rows)
        _warn_of_the_unknown(live.served.catalog, rows, details)
        return {"stored": stored, "duplicates": len(rows) - stored}

    @route(app, "POST", "items", schemas.Put, "Add items, or say whether they are available")
    async def put_items(items: Annotated[list[schemas.NewItem], Body(max_length=MOST_BATCH)]) -> Answer:
        rows = [each.stored() for each in items]
        answers.check_vectors(live.served.catalog, rows)
        await service.aside(facts_of, rows, {})  # What can't be read is not stored.
        await service.write(put, store.put_items, rows)
        await service.aside(live.take_items)
        lack = "facts" if live.served.fitted.can_add_items else "a model that uses facts"
        fate = f"They are stored, but without {lack} they are listed only after events and a new fit."
        answers.note_strangers(live.served.catalog, [each.item for each in rows], fate)
        return {"stored": len(rows)}

    @route(app, "POST", "users", schemas.Put, "Store people's attributes. They count in the next list")
    async def put_users(users: Annotated[schemas.NewUsers, Body()]) -> Answer:
        people: dict[Any, dict[str, Any]] = {}
        for each in users if isinstance(users, list) else [users]:
            people.setdefault(each.user, {}).update(each.attributes)
        await service.write(put, store.put_people, people)
        if lifts := live.served.fitted.traits.by_attributes:
            check_names(lifts.traits, {name for each in people.values() for name in each}, "attributes")
        return {"stored": len(people)}

    @route(
        app,
        "POST",
        "users/merge",
        shop_schemas.Merged,
        "Join a visitor to the account that they signed in to",
    )
    async def merge(request: shop_schemas.Merge) -> Answer:
        return {"moved": await service.write(merged, request.visitor, request.account)}

    @route(app, "DELETE", "users", schemas.Forgotten, "Forget a person")
    async def forget(user: Annotated[schemas.Name, Query()]) -> Answer:
        return {"removed": await service.write(put, store.forget, user)}


def _warn_of_the_unknown(catalog: Catalog, rows: list[Event], details: list[Detail]) -> None:
    """Events are stored even where they name a list, an item or a kind that is not known."""
    kinds = catalog.kinds
    if strange := next((each.list for each in details if each.list and not locate(each.list)), None):
        warn(f"{strange!r} is no id that /v1/page gave a list. The event is stored, and credited to none.")
    fate = "Their events are stored, and count once the items are added or the model is fitted again."
    answers.note_strangers(catalog, [each.item for each in rows], fate)
    if not catalog.semantics.is_log:
        warn_of_weak_kinds(kinds[kinds.code(word)] for word in {each.event for each in rows if each.event})
    if odd := {each.event for each in rows if each.event and each.event not in kinds}:
        warn(
            f"{min(odd)!r} is no kind of event that the model knows, so it weighs {kinds[UNKNOWN].weight:g}, "
            "where a purchase weighs 1. To say otherwise, give it a weight and refit."
        )
