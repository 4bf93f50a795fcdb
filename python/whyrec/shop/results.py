"""What the placements earned, and what the experiments found, as plain values."""

import time
from collections.abc import Collection, Mapping
from datetime import datetime, timezone
from typing import Any

from whyrec.data.database import totals
from whyrec.data.database.event_store import Store, StoreError
from whyrec.data.database.totals import METRICS, Row
from whyrec.domain.catalog import Catalog
from whyrec.errors import warn
from whyrec.shop import ledger, statistics, verdicts
from whyrec.shop.lineup import Lineup
from whyrec.shop.shown import DAY, REASONS
from whyrec.shop.statistics import Comparison, Moments

_MOST_SHOWN = 20


def _first_day(days: int | None) -> int:
    return 0 if days is None else int(time.time() // DAY) - days + 1


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).isoformat(timespec="seconds")


def _tidy(row: Row) -> Row:
    if "day" in row:
        row["day"] = iso(row["day"] * DAY)[:10]
    if "revenue" in row:
        row["revenue"] = round(row["revenue"], 6) + 0.0  # What was added and taken back leaves rounding.
    return {name: None if value == "" else value for name, value in row.items()}


def current(
    store: Store, lineup: Lineup, catalog: Catalog, days: int | None, patience: float
) -> dict[str, Any]:
    """Report on the lists of the last so many days, or on all. An experiment counts from its start.

    Args:
        patience: The seconds that may go into crediting the latest events first.
    """
    try:
        is_whole = ledger.settle(store, lineup, catalog.kinds, patience)
    except StoreError:  # The database may be full, or only ours to read.
        is_whole = False
    if not is_whole:
        warn("The latest events are not counted yet.")
    settings = lineup.project.results
    return _results(store, lineup.designs, catalog, days) | {
        "currency": settings.currency,
        "note": settings.note,
    }


def _results(store: Store, running: Mapping[str, Any], catalog: Catalog, days: int | None) -> dict[str, Any]:
    first = _first_day(days)
    reasons = [row for row in totals.by(store, ["reason"], first) if row["reason"]]
    for row in reasons:
        row["reason"] = REASONS[row["reason"]]
        del row["lists"]
    items = [_titled(row, catalog) for row in totals.most_shown(store, first, _MOST_SHOWN)]
    return {
        "placements": list(map(_tidy, totals.by(store, ["placement", "experiment", "variant"], first))),
        "experiments": experiments(store, running),
        "days": list(map(_tidy, totals.by(store, ["day", "placement"], first))),
        "reasons": list(map(_tidy, reasons)),
        "items": list(map(_tidy, items)),
        "hits": list(map(_tidy, totals.hits(store, first))),
    }


def _titled(row: Row, catalog: Catalog) -> Row:
    number = catalog.items.number(row["item"])
    return row | {"title": catalog.title(number) if number >= 0 else row["item"]}


def experiments(store: Store, running: Mapping[str, Any]) -> list[Row]:
    """List the running experiments, and then those that have ended."""
    ended = {name: design for name, design in totals.designs(store).items() if name not in running}
    designs = dict(running) | ended
    current = totals.moments(store, [name for name, design in designs.items() if "sums" not in design])
    found = []
    for name, design in designs.items():
        sums = {row["variant"]: row for row in design.get("sums", current) if row["experiment"] == name}
        found.append(_experiment(name, design, sums, name in running))
    return found


def _moments(sums: Row | None, metric: str) -> Moments:
    if sums is None:
        return Moments()
    return Moments(sums["people"], *(sums.get(f"{metric}_{name}", 0.0) for name in Moments._fields[1:]))


def _experiment(name: str, design: Row, sums: Mapping[str, Row], is_running: bool) -> Row:
    control, *others = names = list(design["shares"])
    moments = {metric: [_moments(sums.get(each), metric) for each in names] for metric in METRICS}
    compared = {
        metric: dict(zip(others, statistics.compare(moments[metric]), strict=True)) for metric in METRICS
    }
    metric, people = design["metric"], [each.people for each in moments["clicks"]]
    is_sound = statistics.fits_split(people, list(design["shares"].values()))
    warnings = _doubts(is_sound, people, design["shares"], sums.keys())
    if (
        metric == "revenue"
        and not any(each.y for each in moments[metric])
        and any(e.y for e in moments["purchases"])
    ):
        metric = "purchases"
        warnings.append("No purchase came with a price, so the verdict goes by purchases.")
    variants = [
        {"variant": variant, "people": people[at], "share": design["shares"][variant]}
        | {each: _measure(moments[each][at], compared[each].get(variant)) for each in METRICS}
        for at, variant in enumerate(names)
    ]
    return {
        "experiment": name,
        "placement": design["placement"],
        "running": is_running,
        "since": iso(min(row["since"] for row in sums.values())) if sums else None,
        "metric": metric,
        "control": control,
        "winner": verdicts.winner(control, compared[metric]) if is_sound else None,
        "verdict": verdicts.verdict(control, compared[metric], metric) if is_sound else verdicts.VOID,
        "warnings": warnings,
        "variants": variants,
    }


def _doubts(
    is_sound: bool, people: list[int], shares: Mapping[str, float], seen: Collection[str]
) -> list[str]:
    doubts = []
    if not is_sound:
        counts = ", ".join(f"{count:,} in “{name}”" for name, count in zip(shares, people, strict=True))
        doubts.append(
            f"The people don't fit the split: {counts}. Unless the split was changed on the way, one variant is "
            "losing its people. A new name starts anew."
        )
    if gone := sorted(set(seen) - shares.keys()):
        doubts.append(f"“{gone[0]}” was once a variant, and its people are left out. A new name starts anew.")
    return doubts


def _measure(moments: Moments, comparison: Comparison | None) -> Row:
    return {
        "total": round(moments.y, 6),
        "per_person": moments.mean,
        "difference": comparison and comparison.difference._asdict(),
        "lift": comparison.lift._asdict() if comparison and comparison.lift else None,
        "people_needed": verdicts.people_needed(comparison),
    }
