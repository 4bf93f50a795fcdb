"""The complete table of the parts of one score."""

import numpy as np
import pandas as pd

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.scoring.scorer import GroupParts, ItemParts, Parts

_ROUNDING = 1e-6  # The weights are kept in single precision.

Row = tuple[str, int, str | None, str | None, bool, float]


def reasons_table(catalog: Catalog, history: Histories, parts: Parts, column: int, item: int) -> pd.DataFrame:
    rows = _item_rows(catalog, history, parts.itemized(), column, item)
    rows += [row for group in parts.groups for row in _group_rows(catalog, group, column)]
    rows.sort(key=lambda row: -row[-1])
    kinds, sources, predicates, objects, shared, amounts = zip(*rows, strict=True) if rows else [()] * 6
    because_of = [None if source < 0 else catalog.items.plain[source] for source in sources]
    # As objects, ids keep their type beside None.
    columns = {"kind": kinds, "because_of": because_of, "predicate": predicates, "object": objects}
    table = pd.DataFrame({name: pd.Series(values, dtype=object) for name, values in columns.items()})
    return table.assign(shared=np.array(shared, bool), contribution=np.array(amounts, np.float64))


def _item_rows(
    catalog: Catalog, history: Histories, parts: list[ItemParts], column: int, item: int
) -> list[Row]:
    facts, sources = catalog.facts, history.items
    features = facts.of(item)
    by_fact = np.zeros((len(sources), len(features)))
    rests: dict[tuple[str, str | None], np.ndarray] = {}
    for part in parts:
        rest = part.amounts[:, column]
        if part.through_facts and by_fact.size and rest.any():
            by_fact += (amounts := part.through_facts(column, features))
            rest = rest - amounts.sum(axis=1)
            rest[np.abs(rest) < _ROUNDING * np.abs(part.amounts[:, column])] = 0
        rests[part.kind, part.name] = rests.get((part.kind, part.name), 0) + rest

    shared = kernels.cells(facts.holds, sources[:, None], features) > 0
    rows: list[Row] = []
    for source, place in zip(*by_fact.nonzero(), strict=True):
        feature = features[place]
        kind = "concept" if facts.people[feature] else "fact"
        named = facts.predicates[feature], facts.objects[feature]
        rows.append((kind, sources[source], *named, shared[source, place], by_fact[source, place]))
    for (kind, name), rest in rests.items():
        rows += [(kind, sources[source], name, None, False, rest[source]) for source in np.flatnonzero(rest)]
    return rows


def _group_rows(catalog: Catalog, part: GroupParts, column: int) -> list[Row]:
    rows: list[Row] = []
    for group in np.flatnonzero(part.amounts[:, column]).tolist():
        predicate, name = part.name, None
        if part.features is not None:
            feature = part.features[column]
            if catalog.facts.public[feature]:
                predicate, name = catalog.facts.predicates[feature], catalog.facts.objects[feature]
        elif part.trait:
            name = part.trait.value
        elif part.concepts:
            predicate, name = "concept", catalog.list_titles(part.concepts[group].items)
        rows.append((part.kind, -1, predicate, name, False, part.amounts[group, column]))
    return rows
