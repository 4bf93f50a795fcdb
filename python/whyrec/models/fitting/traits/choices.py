"""Who chose what with which traits, and the cases on which their lifts are judged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.data.tables.values import texts
from whyrec.data.traits import incidence, traits_of
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.domain.traits import Attributes, TraitKind, Traits
from whyrec.models.fitting.training import Training
from whyrec.scoring.lifts import LENGTHS, Lifts

_VISIT = 3600  # Without baskets, so many seconds before a person's last event belong with it.


@dataclass(frozen=True, eq=False)
class Choices:
    """A unit is a person or, for context, a person under one trait. So each counts once toward a lift."""

    kind: TraitKind
    traits: Traits
    owners: np.ndarray  # Each unit is this person's.
    members: sparse.csr_array  # Its rows are units, and its columns traits.
    compared: sparse.csr_array  # Units by columns: where it counts toward what is expected.
    chosen: sparse.csr_array  # Its rows are units, and its columns items.

    def lifts(self, without: np.ndarray | None = None) -> Lifts:
        """Return the lifts at full strength. `without` marks the people to leave out."""
        units = slice(None) if without is None else np.flatnonzero(~without[self.owners])
        chosen = self.chosen[units]
        counts = (self.members[units].T.tocsr() @ chosen).sorted_indices()
        totals = (self.compared[units].T.tocsr() @ chosen).toarray()
        shares = (totals / np.maximum(totals.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        counts = kernels.csr(counts.data, counts.indices, counts.indptr, counts.shape[1])
        ones = np.ones(len(self.traits.names)), np.ones(len(LENGTHS))
        return Lifts(self.kind, self.traits, counts, shares, 1.0, *ones)


@dataclass(frozen=True, eq=False)
class Cases:
    """One for each person."""

    traits: sparse.csr_array
    before: Histories  # A model may go by this.
    wanted: sparse.csr_array  # It should list this.


def _liked(histories: Histories, catalog: Catalog) -> np.ndarray:
    return histories.likes(catalog.like_from) & ~np.isin(histories.items, catalog.fees)


def by_attributes(
    attributes: Attributes, users: Ids, histories: Histories, catalog: Catalog
) -> tuple[Choices, Cases]:
    """A case wants a random half of the person's likes."""
    members, liked = attributes.matrix(users), _liked(histories, catalog)
    compared = sparse.csr_array(np.ones((len(users), len(attributes.traits.names)), np.float32))
    choices = Choices(
        "attribute",
        attributes.traits,
        np.arange(len(users)),
        members,
        compared,
        histories.where(liked).matrix(),
    )
    wanted = liked & (np.random.default_rng(0).random(len(liked)) < 0.5)
    return choices, Cases(members, histories.where(~wanted), histories.where(wanted).matrix())


def by_context(rows: pd.DataFrame, names: list[str], users: Ids, data: Training) -> tuple[Choices, Cases]:
    """A case wants the person's last basket. A row counts only if a history has its pair, so no return does."""
    histories, catalog = data.histories, data.catalog
    people, items = _numbers(users, rows["user"]), _numbers(catalog.items, rows["item"])
    if data.unpooled is not None and data.unpooled.families is not None:
        items = np.append(data.unpooled.families, [-1])[items]
    counting = (people >= 0) & (items >= 0) & (items < histories.width)
    likes = histories.where(_liked(histories, catalog)).matrix()
    counting[counting] = kernels.cells(likes, people[counting], items[counting]) > 0
    rows, people, items = rows[counting], people[counting], items[counting]

    columns = {name: (people, _texts(rows[name])) for name in names}
    traits, numbers = traits_of(columns)
    last = _last_visits(rows, people)
    wanted = incidence(people[last], items[last], likes.shape)
    # Where a visit spans two values, as at midnight, its last row tells.
    final = np.flatnonzero(last)[~pd.Series(people[last]).duplicated(keep="last").to_numpy()]
    cells = np.tile(people[final], len(names)), np.concatenate([each[final] for each in numbers])
    held = incidence(*cells, (len(users), len(traits)))
    before = _before(histories, wanted, rows[last], people[last])
    return _under_traits(traits, numbers, people, items, histories.width), Cases(held, before, wanted)


def _numbers(ids: Ids, column: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    return np.append(ids.numbers(distinct), -1)[codes]


def _texts(column: pd.Series) -> pd.Series:
    codes, cells = texts(column)
    merged, distinct = pd.factorize(cells)
    return pd.Series(pd.Categorical.from_codes(merged[codes], distinct))


def _under_traits(
    traits: Traits, numbers: list[np.ndarray], people: np.ndarray, items: np.ndarray, width: int
) -> Choices:
    """The rows of a column that have no trait are one more unit of each person, which only others are compared with."""
    slots = np.concatenate([np.where(each < 0, len(traits) + at, each) for at, each in enumerate(numbers)])
    count = len(traits) + len(numbers)
    units, keys = pd.factorize(np.tile(people, len(numbers)) * count + slots)
    owners, slots = np.divmod(keys, count)
    every, columns = np.arange(len(keys)), np.r_[traits.columns, np.arange(len(numbers))][slots]
    return Choices(
        "context",
        traits,
        owners,
        incidence(every, np.where(slots < len(traits), slots, -1), (len(keys), len(traits))),
        incidence(every, columns, (len(keys), len(numbers))),
        incidence(units, np.tile(items, len(numbers)), (len(keys), width)),
    )


def _last_visits(rows: pd.DataFrame, people: np.ndarray) -> np.ndarray:
    """Mark the rows of each person's last basket or, without baskets, their last hour."""
    timed = "timestamp" in rows
    times = rows["timestamp"].fillna(0).to_numpy(float) if timed else np.arange(len(rows), dtype=float)
    latest = pd.Series(times).groupby(people).transform("idxmax").to_numpy(np.int64)
    baskets = pd.factorize(rows["basket"])[0] if "basket" in rows else np.full(len(rows), -1)
    is_near = times >= times[latest] - (_VISIT if timed and times.max(initial=0) > 1e8 else 0)
    return np.where(baskets[latest] >= 0, baskets == baskets[latest], is_near)


def _before(
    histories: Histories, wanted: sparse.csr_array, last: pd.DataFrame, people: np.ndarray
) -> Histories:
    if histories.events is None or "timestamp" not in last:
        return histories.where(kernels.cells(wanted, histories.rows, histories.items) == 0)
    starts = np.full(len(histories), np.inf)
    np.fmin.at(starts, people, last["timestamp"].to_numpy(float))
    return histories.where_events(histories.events.times < starts[histories.rows[histories.events.entries]])
