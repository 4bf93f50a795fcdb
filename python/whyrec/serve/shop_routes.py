"""The routes about placements and their results."""

from typing import Annotated, Any

from fastapi import FastAPI, Query, Request

from whyrec.errors import InputError, warn
from whyrec.ranking import typed
from whyrec.serve import shop_schemas as shapes
from whyrec.serve.answers import Answer
from whyrec.serve.limits import MOST_FILTERED, MOST_HISTORY, MOST_N
from whyrec.serve.pictures import Pictures
from whyrec.serve.routing import QueryReader, ids_in, route
from whyrec.serve.service import Service
from whyrec.serve.storefront import Storefront, Visit
from whyrec.shop import preview
from whyrec.shop.pages import Ask

_MOST_QUICK = 50  # A page of up to this many items is made on the event loop.


async def _visit(
    service: Service, shop: Storefront, names: list[str], user: str | None, variant: str | None = None
) -> Visit:
    if (visit := await service.read(shop.visit, names, user, variant)) is not None:
        return visit
    warn("The database is down, so the latest events may not count.")
    return shop.visit(names, user, variant, with_store=False)


def add_pages(app: FastAPI, service: Service, shop: Storefront) -> None:
    async def page(names: list[str], user: str | None, ask: Ask) -> Answer:
        visit = await _visit(service, shop, names, user)
        if (asked := sum(ask.n or slot.placement.n for slot in visit.slots)) > MOST_N:
            raise InputError(
                f"These lists would hold {asked:,} items in all, and the limit is {MOST_N}. Lower n."
            )
        if asked + ask.offset > _MOST_QUICK or ask.only or len(ask.deny) + len(ask.items) > 2 * _MOST_QUICK:
            return {"lists": await service.aside(shop.page, visit, ask)}
        return {"lists": shop.page(visit, ask)}

    summary, reader = "Fill several placements, with no item twice", QueryReader(shapes.PageQuery)

    @route(app, "GET", "page", shapes.Page, summary, parameters=reader.parameters)
    async def by_query(request: Request) -> Answer:
        given, catalog = reader.read(request), service.live.served.catalog
        items = ids_in(given.items, catalog, "items", MOST_HISTORY)
        deny = ids_in(given.deny, catalog, "deny", MOST_FILTERED)
        traits = typed.values(given.attributes), typed.values(given.context)
        return await page(
            given.placements, given.user, Ask(items, deny, given.only, given.n, given.offset, *traits)
        )

    @route(app, "POST", "page", shapes.Page, summary)
    async def by_body(request: shapes.PageBody) -> Answer:
        items, only = (_listed(each) for each in (request.items, request.only))
        traits = request.attributes, request.context
        ask = Ask(items, request.deny or [], only, request.n, request.offset, *traits)  # type: ignore[arg-type]
        return await page(request.placements, request.user, ask)  # type: ignore[arg-type]


def _listed(given: Any) -> list[Any]:
    if isinstance(given, list):
        return given
    return [] if given is None else [given]


def add_reports(app: FastAPI, service: Service, shop: Storefront, pictures: Pictures) -> None:
    live = service.live

    @route(app, "GET", "results", shapes.Results, "What placements earned, and what experiments found")
    async def results(request: Annotated[shapes.ResultsQuery, Query()]) -> Answer:
        return await service.aside(shop.results, request.days)

    @route(app, "GET", "placements", shapes.PlacementList, "The placements in force")
    async def placements() -> Answer:
        return {
            "placements": shop.lineup.overview(),
            "fault": live.faults.get("project") or live.faults.get("rules"),
        }

    @route(
        app,
        "GET",
        "preview",
        shapes.Preview,
        "A placement's list, which is not recorded, and why an item is in it",
    )
    async def previewed(request: Annotated[shapes.PreviewQuery, Query()]) -> Answer:
        (slot,), (source,), visitor = await _visit(
            service, shop, [request.placement], request.user, request.variant
        )
        ask = Ask(ids_in(request.items, source.fitted.catalog, "items", MOST_HISTORY))
        found = await service.aside(preview.preview, slot, source, ask, visitor, request.why)
        images = await service.aside(pictures.of, [str(row["item"]) for row in found["items"]])
        for row, image in zip(found["items"], images, strict=True):
            row["image"] = image
        return found
