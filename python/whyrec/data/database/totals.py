"""Sums over the store's records. None reads a list or an event, so their number costs no time."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from whyrec.data.database.event_store import Store
from whyrec.data.database.schema import EXPERIMENTS, EXPOSURES, HITS, ITEM_TOTALS, TOTALS

Row = dict[str, Any]

METRICS = ("clicks", "purchases", "revenue")


def _sums(table: sa.Table) -> list[Any]:
    counts = (column for column in table.columns if not column.primary_key)
    return [sa.cast(sa.func.sum(column), column.type).label(column.name) for column in counts]


def _read(store: Store, query: sa.Executable) -> list[Row]:
    return [row._asdict() for row in store.rows(query)]


def by(store: Store, keys: Sequence[str], first_day: int) -> list[Row]:
    """Sum lists, items shown, clicks, purchases and revenue, by some of day, placement, experiment, variant and
    reason.
    """
    columns = [TOTALS.c[key] for key in keys]
    query = sa.select(*columns, *_sums(TOTALS)).where(TOTALS.c.day >= first_day)
    return _read(store, query.group_by(*columns).order_by(*columns))


def most_shown(store: Store, first_day: int, most: int) -> list[Row]:
    query = sa.select(ITEM_TOTALS.c.item, *_sums(ITEM_TOTALS)).where(ITEM_TOTALS.c.day >= first_day)
    return _read(store, query.group_by(ITEM_TOTALS.c.item).order_by(sa.desc("shown"), "item").limit(most))


def hits(store: Store, first_day: int) -> list[Row]:
    return _read(store, HITS.select().where(HITS.c.day >= first_day).order_by(HITS.c.day))


def designs(store: Store) -> dict[str, Any]:
    """Return the design of every experiment that has ever shown a list."""
    return {name: json.loads(design) for name, design, _ in store.rows(EXPERIMENTS.select())}


def moments(store: Store, experiments: Collection[str]) -> list[Row]:
    return _read(store, moments_query(experiments))


def moments_query(experiments: Collection[str]) -> sa.Executable:
    """Select each variant's people, its first exposure, and the sums that give each metric's mean and variance.

    A metric's `y` is a person's count after their exposure, and its `x` the count before.
    """
    own, sums = EXPOSURES.c, []
    for metric in METRICS:
        y = own[metric] * 1.0
        terms = {"y": y, "yy": y * y, "nonzero": sa.case((own[metric] != 0, 1), else_=0)}
        if (x := own.get(f"{metric}_before")) is not None:
            terms |= {"x": x * 1.0, "xx": x * 1.0 * x, "xy": x * y}
        sums += [
            sa.cast(sa.func.sum(term), sa.Double).label(f"{metric}_{name}") for name, term in terms.items()
        ]
    keys = (own.experiment, own.variant)
    query = sa.select(*keys, sa.func.count().label("people"), sa.func.min(own.since).label("since"), *sums)
    return query.where(own.experiment.in_(experiments)).group_by(*keys)
