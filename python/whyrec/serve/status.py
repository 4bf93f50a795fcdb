"""How the server is doing: /health, /metrics, and how fresh its model is."""

import time
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST

from whyrec.data.database.event_store import Store
from whyrec.serve import schemas
from whyrec.serve.live import Live
from whyrec.serve.metrics import Metrics
from whyrec.serve.service import Service
from whyrec.serve.storefront import Storefront
from whyrec.shop.results import iso

_LAST_DATE = 2e11  # Later times are no dates that can be written.


def _age(live: Live) -> float:
    return round(max(0.0, time.time() - live.written), 1)


def freshness(shop: Storefront) -> dict[str, Any]:
    live = shop.live
    end = (calendar := live.served.catalog.calendar) and calendar.now
    return {
        "age_seconds": _age(live),
        "written": iso(live.written),
        "data_until": iso(end) if end and end < _LAST_DATE else None,
        "hit_rate": shop.hit_rate.latest,
    }


def _database_health(store: Store, faults: Mapping[str, str]) -> schemas.DatabaseHealth:
    if store.replaced:
        return "replaced"
    if "reading" in faults:
        return "down"
    return "refuses writes" if "writing" in faults else "ok"


def _model_health(faults: Mapping[str, str]) -> str:
    if "model" in faults:
        return "the file can't be loaded, so the earlier model serves"
    if "match" in faults:
        return faults["match"]
    return "its new items could not be added" if "items" in faults else "ok"


def _placements_health(faults: Mapping[str, str]) -> str:
    """The causes would quote the project file, which may hold a password or a private fact."""
    if "project" in faults:
        return "the project file has an error, so the earlier placements stay in force"
    return "a rule names what the model lacks, and matches no item" if "rules" in faults else "ok"


def _gauges(shop: Storefront) -> dict[str, tuple[str, float]]:
    live, faults = shop.live, set(shop.live.faults)
    gauges = {
        "whyrec_database_up": ("Whether events can be stored.", not {"reading", "writing"} & faults),
        "whyrec_model_current": ("Whether the file's model is served.", "model" not in faults),
        "whyrec_model_matches": ("Whether the model belongs with the store.", "match" not in faults),
        "whyrec_model_swaps": ("Models taken up since the start.", live.swaps),
        "whyrec_model_age_seconds": ("Since the model file was written.", _age(live)),
        "whyrec_placements_current": (
            "Whether the file's rules are in force.",
            not {"project", "rules"} & faults,
        ),
        "whyrec_pages_waiting": ("Pages whose records are not stored yet.", len(shop.recorder.pending)),
        "whyrec_pages_dropped": (
            "Pages that were not recorded, since too many waited.",
            shop.recorder.dropped,
        ),
    }
    if rate := shop.hit_rate.latest:
        gauges["whyrec_hit_rate"] = (
            "The share of new purchases that were in the buyer's top 10.",
            rate["model"],
        )
        gauges["whyrec_bestsellers_hit_rate"] = ("The same for the ten bestsellers.", rate["bestsellers"])
    return gauges


def add_status(app: FastAPI, service: Service, shop: Storefront, metrics: Metrics) -> None:
    live = service.live

    @app.head("/health", include_in_schema=False)
    @app.get("/health", operation_id="health", responses=schemas.faults(403))
    async def health() -> schemas.Health:
        """200 as long as lists are served. It needs no key, so the causes are in the log."""
        await service.reach([])
        faults = dict(live.faults)
        return schemas.Health(
            status="degraded" if faults or live.store.replaced else "ok",
            database=_database_health(live.store, faults),
            model=_model_health(faults),
            swaps=live.swaps,
            model_age_seconds=_age(live),
            placements=_placements_health(faults),
        )

    @app.api_route("/metrics", methods=["GET", "HEAD"], include_in_schema=False)
    def prometheus() -> Response:
        return Response(metrics.text(_gauges(shop)), media_type=CONTENT_TYPE_LATEST)
