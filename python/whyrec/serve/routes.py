"""The routes under /v1."""

import functools
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import to_json

from whyrec.data.database.event_store import StoreError
from whyrec.data.database.stored import facts_of
from whyrec.domain.kinds import UNKNOWN
from whyrec.errors import warn, warned
from whyrec.models.model import fitted_of
from whyrec.serve import answers, schemas
from whyrec.serve.answers import Answer
from whyrec.serve.limits import MOST_BATCH
from whyrec.serve.metrics import Metrics
from whyrec.serve.service import Call, Service

Endpoint = Callable[..., Awaitable[Answer]]

_ASKING = (
    (answers.recommend, schemas.RecommendQuery, schemas.RecommendBody, "The best items for a person"),
    (answers.shelves, schemas.ShelvesQuery, schemas.ShelvesBody, "A person's items under their themes"),
    (answers.explain, schemas.ExplainQuery, schemas.ExplainBody, "One item's score, taken apart"),
    (answers.similar, schemas.SimilarQuery, schemas.SimilarBody, "The items most like one"),
    (answers.together, schemas.TogetherQuery, schemas.TogetherBody, "What goes with a basket"),
)
_FAULTS = schemas.faults(400, 401, 403, 408, 413, 422, 503)


def _route(
    app: FastAPI, method: str, name: str, shape: Any, summary: str, **extra: Any
) -> Callable[[Endpoint], None]:
    def register(endpoint: Endpoint) -> None:
        @functools.wraps(endpoint)
        async def respond(**arguments: Any) -> Response:
            token = warned.set(warnings := list[str]())
            try:
                answer = await endpoint(**arguments)
            finally:
                warned.reset(token)
            if warnings:
                answer["warnings"] = list(dict.fromkeys(warnings))
            return Response(to_json(answer, inf_nan_mode="null"), media_type="application/json")

        about: Any = {"summary": summary, "operation_id": f"{method.lower()}_{name}", "responses": _FAULTS}
        app.add_api_route(
            f"/v1/{name}", respond, methods=[method], response_model=shape, openapi_extra=extra, **about
        )

    return register


def _add_asking(app: FastAPI, service: Service, call: Call, query: Any, body: Any, summary: str) -> None:
    shape = schemas.Why if call is answers.explain else schemas.Lists

    schema = query.model_json_schema()
    fields, required = schema["properties"], schema.get("required", ())
    lists = {name for name, field in fields.items() if field.get("type") == "array"}
    parameters = [
        {"name": n, "in": "query", "required": n in required, "schema": f} for n, f in fields.items()
    ]

    # FastAPI would inspect each field's type anew for each request, which costs more than the list.
    @_route(app, "GET", call.__name__, shape, summary, parameters=parameters)
    async def by_query(request: Request) -> Answer:
        given: dict[str, Any] = {}
        for name, text in request.query_params.multi_items():
            given.setdefault(name, []).append(text) if name in lists else given.update({name: text})
        try:
            checked = query.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError(
                [e | {"loc": ("query", *e["loc"])} for e in error.errors()]
            ) from None
        return await service.ask(call, checked, typed=True)

    @_route(app, "POST", call.__name__, shape, summary)
    async def by_body(request: body) -> Answer:
        return await service.ask(call, request, typed=False)


def add_reading(app: FastAPI, service: Service) -> None:
    for each in _ASKING:
        _add_asking(app, service, *each)

    @_route(app, "GET", "items", schemas.Items, "Items with their facts, by id or by title")
    async def items(request: Annotated[schemas.ItemsQuery, Query()]) -> Answer:
        return await service.aside(answers.items, (await service.look_up([]))[0], request)

    @_route(app, "GET", "users", schemas.History, "The history that counts for a person")
    async def history(user: Annotated[schemas.Name, Query()]) -> Answer:
        edition, (person,) = await service.look_up([user])
        return answers.history(edition, person)

    @_route(app, "GET", "model", schemas.About, "What is being served")
    async def about() -> Answer:
        edition, _ = await service.look_up([])
        users = edition.known.users.plain[:5] if edition.known else []
        users = [user for user in users if not service.live.is_forgotten(edition, str(user))]
        return {
            "name": service.live.path.name,
            "summary": await service.aside(edition.model.summary),
            "users": users,
        }


def add_writing(app: FastAPI, service: Service, metrics: Metrics) -> None:
    live, store = service.live, service.live.store

    def put(work: Callable[..., Any], *arguments: Any) -> Any:
        """This worker then knows of it, even if the database goes down the next moment."""
        result = work(*arguments)
        with suppress(StoreError):
            live.catch_up()
        return result

    @_route(app, "POST", "events", schemas.Taken, "Store events. They count in the next list")
    async def add_events(events: Annotated[list[schemas.NewEvent], Body(max_length=MOST_BATCH)]) -> Answer:
        now, kinds = time.time(), live.edition.catalog.kinds
        rows = [each.stored(now, kinds) for each in events]
        undated = [at for at, each in enumerate(events) if each.timestamp is None]
        stored = await service.write(store.add_events, rows, [each.id for each in events], undated)
        metrics.events.inc(stored)
        fate = "Their events are stored, and count once the items are added or the model is fitted again."
        answers.note_strangers(live.edition.catalog, [each.item for each in rows], fate)
        if odd := {each.event for each in rows if each.event and each.event not in kinds}:
            warn(
                f"{min(odd)!r} is no kind of event that the model knows, so it weighs {kinds[UNKNOWN].weight:g}, "
                "where a purchase weighs 1. To say otherwise, give it a weight and refit."
            )
        return {"stored": stored, "duplicates": len(rows) - stored}

    @_route(app, "POST", "items", schemas.Put, "Add items, or say whether they are available")
    async def put_items(items: Annotated[list[schemas.NewItem], Body(max_length=MOST_BATCH)]) -> Answer:
        rows = [each.stored() for each in items]
        await service.aside(facts_of, rows, {})  # what can't be read is not stored
        await service.write(put, store.put_items, rows)
        await service.aside(live.take_items)
        lack = "facts" if fitted_of(live.edition.model).can_add_items else "a model that uses facts"
        fate = f"They are stored, but without {lack} they are listed only after events and a new fit."
        answers.note_strangers(live.edition.catalog, [each.item for each in rows], fate)
        return {"stored": len(rows)}

    @_route(app, "DELETE", "users", schemas.Forgotten, "Forget a person")
    async def forget(user: Annotated[schemas.Name, Query()]) -> Answer:
        return {"removed": await service.write(put, store.forget, user)}
