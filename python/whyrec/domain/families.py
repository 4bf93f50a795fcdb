"""The sizes and colors of one product, taken as one item: the first of its family."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.events import COLUMNS, Events, changes
from whyrec.domain.histories import Histories


class Pooling(NamedTuple):
    histories: Histories
    leads: np.ndarray  # One entry stands for each pooled one: the best rated, and then the latest.


def pool(histories: Histories, families: np.ndarray) -> Pooling:
    """Give each family of a row one entry, which has the events of all its members."""
    rows, firsts = histories.rows, families[histories.items]
    ranks = [each for each in (histories.times, histories.ratings) if each is not None]
    order = np.lexsort([*ranks, firsts, rows])
    starts = changes(rows[order], firsts[order])
    leads, groups = order[np.roll(starts, -1)], np.empty(len(order), np.int64)
    groups[order] = starts.cumsum() - 1

    def highest(values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else np.maximum.reduceat(values[order], np.flatnonzero(starts))

    pooled = Histories(
        rows[leads].searchsorted(np.arange(len(histories) + 1)),
        firsts[leads],
        histories.width,
        None if histories.ratings is None else histories.ratings[leads],
        highest(histories.times),
        histories.events and _pooled_events(histories.events, groups, len(leads)),
        highest(histories.boosted),
        histories.owners,
    )
    return Pooling(pooled, leads)


def _pooled_events(events: Events, groups: np.ndarray, entries: int) -> Events:
    owners = groups[events.entries]
    order = np.lexsort((events.times, owners))
    offsets = owners[order].searchsorted(np.arange(entries + 1))
    return Events(offsets, *(getattr(events, name)[order] for name in COLUMNS))


def pooled_catalog(catalog: Catalog) -> Catalog:
    """Return the catalog as a method sees it: a family's counts are with its first item, and the others have none."""
    if catalog.families is None or catalog.facts.family is None:
        return catalog
    firsts, facts, calendar = catalog.families[: catalog.rated], catalog.facts, catalog.calendar

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(firsts, values, catalog.rated).astype(values.dtype)

    if calendar and calendar.selling is not None and calendar.recent is not None:
        calendar = replace(calendar, selling=summed(calendar.selling), recent=summed(calendar.recent))
    facts = replace(facts, family=None, private=(*facts.private, catalog.facts.family))
    return replace(catalog, counts=summed(catalog.counts), calendar=calendar, facts=facts)
