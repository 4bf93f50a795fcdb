"""What all routes under /v1 share: how they are declared, and how a query is read."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from whyrec.domain.catalog import Catalog
from whyrec.errors import InputError, warned
from whyrec.serve import schemas

Endpoint = Callable[..., Awaitable[dict[str, Any]]]
Shape = TypeVar("Shape", bound=BaseModel)

_FAULTS = schemas.faults(400, 401, 403, 408, 413, 422, 503)


def route(
    app: FastAPI, method: str, name: str, shape: Any, summary: str, **extra: Any
) -> Callable[[Endpoint], None]:
    """The answer gets the warnings that were raised on the way to it."""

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

        operation = f"{method.lower()}_{name.replace('/', '_')}"
        about: Any = {"summary": summary, "operation_id": operation, "responses": _FAULTS}
        app.add_api_route(
            f"/v1/{name}", respond, methods=[method], response_model=shape, openapi_extra=extra, **about
        )

    return register


class QueryReader(Generic[Shape]):
    """FastAPI would inspect each field's type anew for each request, which costs more than a list."""

    def __init__(self, shape: type[Shape]):
        schema = shape.model_json_schema()
        fields, required = schema["properties"], schema.get("required", ())
        self._shape, self._lists = (
            shape,
            {name for name, field in fields.items() if field.get("type") == "array"},
        )
        self.parameters = [
            {"name": name, "in": "query", "required": name in required, "schema": field}
            for name, field in fields.items()
        ]

    def read(self, request: Request) -> Shape:
        given: dict[str, Any] = {}
        for name, text in request.query_params.multi_items():
            if name in self._lists:
                given.setdefault(name, []).append(text)
            else:
                given[name] = text
        try:
            return self._shape.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError(
                [e | {"loc": ("query", *e["loc"])} for e in error.errors()]
            ) from None


def ids_in(texts: list[str], catalog: Catalog, name: str, most: int) -> list[str]:
    """In a query, ids are repeated or have commas between them, unless an id holds a comma itself."""
    whole = [[text] if catalog.items.number(text) >= 0 else text.split(",") for text in texts]
    ids = [each for pieces in whole for each in pieces if each]
    if len(ids) > most:
        raise InputError(f"{name} has {len(ids):,} items, and the limit is {most:,}.")
    return ids
