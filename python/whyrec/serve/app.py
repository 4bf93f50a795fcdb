"""The ASGI app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from whyrec.data.database.event_store import Store, StoreError
from whyrec.errors import InputError, check_number
from whyrec.files import PathLike, store_beside
from whyrec.models import read_wording
from whyrec.ranking.query import MIN_PEOPLE
from whyrec.serve import analysis, browser, routes, shop_routes, status
from whyrec.serve.guard import Guard, Keys, refusal
from whyrec.serve.live import Live
from whyrec.serve.metrics import Metrics, Observer
from whyrec.serve.pictures import Pictures
from whyrec.serve.rulebook import ProjectFile
from whyrec.serve.service import Service
from whyrec.serve.storefront import Storefront


def create_app(
    model: PathLike,
    database: str | None = None,
    *,
    project: PathLike | ProjectFile | None = None,
    wording: PathLike | None = None,
    min_people: int = MIN_PEOPLE,
    request_log: bool = True,
    guarded: bool = True,
) -> FastAPI:
    """Make the app that `whyrec serve` runs, to run or mount yourself. Call it in the process that will serve.

    Args:
        model: A model file. When it is replaced, the new one is taken up.
        database: An SQLite file or a PostgreSQL URL, for events. By default the model's name and ".db".
        project: A project file, for its placements and experiments. When it changes, the new ones are taken up.
        wording: A file of templates for the reasons.
        min_people: No request gets a reason that counts fewer people.
        request_log: Log each request at level INFO, to the logger "whyrec.serve.requests".
        guarded: False leaves it to your own app who may ask. Otherwise the keys in WHYREC_READ_KEY and
            WHYREC_WRITE_KEY are needed or, if those are not set, only localhost is answered.
    """
    keys, min_people = Keys.from_environment(), check_number("min_people", min_people, MIN_PEOPLE)
    words = None if wording is None else read_wording(wording)
    live = Live(
        Path(model).absolute(), partial(Store, str(database or store_beside(model).absolute())), words
    )
    file = (
        project
        if project is None or isinstance(project, ProjectFile)
        else ProjectFile(Path(project).absolute())
    )
    try:
        shop = Storefront(live, file, min_people)
    except BaseException:
        live.close()
        raise
    shop.start()
    service, metrics, pictures = Service(live, min_people), Metrics(), Pictures(shop)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        shop.close()
        live.close()

    # FastAPI's own pages would load scripts from the network.
    app = FastAPI(title="whyrec", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.live, app.state.shop = live, shop
    routes.add_reading(app, service, shop)
    analysis.add_analysis(app, service, min_people)
    shop_routes.add_pages(app, service, shop)
    routes.add_writing(app, service, shop, metrics)
    shop_routes.add_reports(app, service, shop, pictures)
    status.add_status(app, service, shop, metrics)
    browser.add_pages(app, pictures)
    for error in (InputError, StoreError, RequestValidationError):
        app.add_exception_handler(error, _refuse)
    if keys and guarded:
        _declare_keys(app.openapi())
    app.add_middleware(Guard, keys=keys, guarded=guarded)
    paths = {getattr(route, "path", "") for route in app.routes}
    app.add_middleware(Observer, metrics=metrics, routes=paths, logged=request_log)
    return app


def _declare_keys(schema: dict[str, Any]) -> None:
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values() if path.startswith("/v1/") else ():
            operation["security"] = [{"key": []}]


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, StoreError):
        return refusal(
            503, "The database is down, full or replaced, so this may not be stored. Send it again later."
        )
    detail = _causes(error) if isinstance(error, RequestValidationError) else str(error)
    return refusal(422, detail.encode(errors="backslashreplace").decode())


def _causes(error: RequestValidationError) -> str:
    """Word each fault, as in 'n: Input should be less than or equal to 500.' A field's nearest form is named."""
    causes: dict[str, str] = {}
    for each in sorted(error.errors(), key=lambda each: each["type"].endswith("_type")):
        steps = [step for step in each["loc"][1:] if isinstance(step, int) or not _is_form(step)]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:50]}" for step in steps).lstrip(
            "."
        )
        said = each["msg"].removeprefix("Value error, ").replace(" after validation", "")
        if each["type"] == "json_invalid":
            place, said = "", f"not JSON ({each['ctx']['error']})"
        elif each["type"] == "extra_forbidden":
            said = "there is no such field"
        causes.setdefault(str(steps[:1]), f"{place or each['loc'][0]}: {said}.")
    return " ".join(list(causes.values())[:3])


def _is_form(step: str) -> bool:
    return (
        "[" in step or step.startswith("constrained-") or step in ("str", "int", "float", "bool", "datetime")
    )
