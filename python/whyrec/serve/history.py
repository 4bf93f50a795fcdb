"""The history that counts for a person, in pages."""

from typing import Any

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.events import LISTED
from whyrec.domain.histories import Histories
from whyrec.domain.interactions import FIRST_DATE


def history(catalog: Catalog, own: Histories, offset: int, n: int) -> dict[str, Any]:
    """List a person's items, the latest first or else the best rated."""
    ratings = np.full(len(own.items), np.nan) if own.ratings is None else own.ratings
    order = -np.nan_to_num(ratings, nan=np.inf) if own.times is None else -own.times
    liked = own.likes(catalog.like_from)
    rows = [
        {
            "item": catalog.items.plain[own.items[at]],
            "title": catalog.title(own.items[at]),
            "rating": None if np.isnan(ratings[at]) else ratings.item(at),
            "liked": liked.item(at),
            "count": 1 if own.events is None else own.events.counts.item(at),
            "timestamp": None if own.times is None else _date(own.times.item(at)),
            "events": _events(catalog, own, at),
        }
        for at in np.argsort(order, kind="stable")[offset : offset + n]
    ]
    if offset + n >= len(own.items):
        return {"items": rows}
    return {"items": rows, "next": offset + n}


def _date(time: float) -> float | None:
    """A history also keeps places in an order as times."""
    return time if FIRST_DATE < time < LISTED else None


def _events(catalog: Catalog, own: Histories, entry: int) -> list[dict[str, Any]]:
    """List the events that stand, the latest first. A model of ratings keeps none."""
    if (events := own.events) is None:
        return []
    return [
        {
            "event": catalog.kinds[events.kinds.item(at)].name,
            "timestamp": _date(events.times.item(at)),
            "quantity": events.quantities.item(at),
        }
        for at in reversed(range(events.offsets[entry], events.offsets[entry + 1]))
    ]
