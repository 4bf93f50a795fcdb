"""Fitting from sums over partitions."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec import kernels
from whyrec.cluster.partitions import Files, Paths, stacked, user_hashes
from whyrec.cluster.workers import Shared, Workers, connected, reduced, task
from whyrec.data.event_table import activity_of, first_activity
from whyrec.domain.calendar import DAY, Calendar
from whyrec.domain.families import pool
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids, listed
from whyrec.domain.interactions import Semantics
from whyrec.domain.population import Population
from whyrec.errors import InputError, check_number, counted, log
from whyrec.explain.evidence import FEWEST_OF_A_PAIR, PAIRS, pair_counts
from whyrec.models import EASE, VSM, AttributeKNN, Auto, ItemKNN, Popular, RP3Beta
from whyrec.models.auto.sampling import sample_size
from whyrec.models.fitting.inputs import Further
from whyrec.models.fitting.lifecycle import assemble
from whyrec.models.fitting.method import method_of
from whyrec.models.fitting.training import Groups, Sides, Training
from whyrec.models.fitting.traits.stage import Stage, check_users
from whyrec.models.model import Model, attach

AnyModel = TypeVar("AnyModel", bound=Model)

_NEED_NO_SAMPLE = (AttributeKNN, EASE, ItemKNN, Popular, RP3Beta, VSM)
_RATINGS = 1_000_000  # About this many ratings stand for all, in telling what a like is.
_USUAL_SAMPLE = 100_000
_MOST_SAMPLED = 1_000_000  # The caller holds the sample, so it grows to no more users than this.


def fit(
    model: AnyModel,
    histories: Paths,
    facts: Any = None,
    *,
    titles: Any = None,
    users: Any = None,
    context: Any = None,
    vectors: Any = None,
    client: Any = None,
    scheduler: str | None = None,
    sample: int = _USUAL_SAMPLE,
) -> AnyModel:
    """Fit a model on Dask, and return the model itself. It holds no users' histories.

    Args:
        model: Any model but those that score by other users' ratings: UserKNN, BMF, SVD and NMF.
        histories: A folder of Parquet files of ratings or events, one file, or a list. Every worker must see it there.
        facts, titles, users, context, vectors: As for `Model.fit`.
        client, scheduler: A `distributed.Client`, or else the address of a scheduler.
        sample: How many users KaHFM and BPRFM train on, and Auto is tuned on. Co-ratings count everyone.
            Attributes and context are learned from the sample too. Left at its default, it grows for a large catalog.
    """
    may_grow = check_number("sample", sample, 1) == _USUAL_SAMPLE
    most = _MOST_SAMPLED if may_grow else int(sample)
    method, further = method_of(model), Further(users, context, vectors)
    files, statements = Files.of(histories, [] if context is None else listed(context)), further.statements()
    if method.needs_histories:
        raise InputError(
            f"{type(model).__name__} scores by other users' ratings, so one machine must hold them all. "
            "On a cluster, fit Auto or another item-to-item model."
        )
    with connected(client, scheduler) as workers:
        reader = method.reader
        read = files.partitions()
        tables = workers.keep(
            [task(reader.kept, each) for each in read] if model.leave_out else read, "Reading histories"
        )
        take = partial(_Census.of, min_rating=model.min_rating, step=-(-files.rows // _RATINGS), sample=most)
        censuses = [task(take, table) for table in tables]
        census = workers.result(reduced(partial(_Census.joined, sample=most), censuses), "Counting")
        if not model.leave_out:
            files.count_merged(int(census.items["people"].sum()))
        items, people, counts = census.catalog()
        catalog = reader.catalog(items, counts, census.ratings, facts, titles)

        size = sample_size(census.users, int(counts.sum()), len(items)) if may_grow else most
        last_hash = census.hashes[:size][-1]
        chosen = reduced(stacked, [task(_up_to, table, last_hash) for table in tables])
        rows = workers.result(chosen, "Sampling users")
        activity = first_activity(rows)
        semantics = replace(activity.semantics, is_log=files.log)
        number = partial(_numbered, items=items, semantics=semantics, min_rating=model.min_rating)
        sampled, their_ids = number(rows)[0], activity.counting().in_id_order().users
        check_users(statements, their_ids)
        circumstances = None
        if context is not None:
            circumstances = workers.result(reduced(stacked, files.context_rows(last_hash)), "Reading context")
        with workers.sharing(number) as shared:  # It stays shared, as a lost partition is numbered again.
            partitions = workers.keep([task(_call, shared, table) for table in tables], "Numbering items")
            for table in tables:
                table.release()
            data: Training = _Partitioned(
                replace(
                    catalog, ordered=replace(activity, semantics=semantics).ordered, kinds=semantics.kinds
                ),
                sampled,
                workers,
                partitions,
            )
            if files.log:
                data = replace(
                    data, catalog=reader.of_log(data.catalog, _calendar(data, census.latest), people, sampled)
                )
            data = method.prepare(further.with_vectors(data)).pooled()
            learned = method.learn(data)
            fitted = assemble(method, data, None, learned)
            fitted.evidence()  # It must be counted while the workers still hold the partitions.
    if statements is not None or circumstances is not None:
        traits = Stage(data, their_ids, fitted.scorer).fit(statements, circumstances)
        fitted = replace(fitted, traits=replace(traits, attributes=None))
    if len(sampled) < census.users and type(model) not in _NEED_NO_SAMPLE:
        users = f"a random {len(sampled):,} of the {counted(census.users, 'user')}"
        if isinstance(model, Auto):
            learned["report"] = [
                *learned["report"],
                said := f"Tuning and the embedding used {users}. The rest used all.",
            ]
        log.info(said if isinstance(model, Auto) else f"{type(model).__name__} was trained on {users}.")
    return attach(model, fitted)


def _calendar(data: Training, latest: float) -> Calendar:
    """The usual gap is that of the sample, and what sells is counted over everyone."""
    if (calendar := Calendar.of(data.histories)).now is None:
        return calendar
    # A time far past the sample's last is a stray.
    now = latest if latest < calendar.now + 7 * DAY else calendar.now
    selling, recent = data.total(partial(Calendar.tally, now=now, kind=calendar.kind))
    return replace(calendar, now=now, selling=selling, recent=recent)


@dataclass(frozen=True, eq=False)
class _Partitioned(Training):
    """`histories` is a sample. Totals and products are over everyone."""

    workers: Workers
    partitions: list[Any]

    def total(self, statistic: Callable[[Histories], Any], guests: bool = False) -> Any:
        if self.unpooled is not None and self.unpooled.families is not None:
            statistic = partial(_of_pooled, statistic, self.unpooled.families)
        with self.workers.sharing(statistic) as shared:  # It may hold the model, with its catalog.
            terms = [task(_apply, shared, partition, guests) for partition in self.partitions]
            return self.workers.result(reduced(_sum, terms), "Summing over users")

    def product(self, sides: Sides, guests: bool = False) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The identity is on the left, since EASE's block solver takes its two products to share that side."""
        summed = self.total(partial(_product, sides), guests)
        return sparse.eye_array(summed.shape[0], dtype=np.float32, format="csr"), summed

    def pairs(
        self, groups: Groups, guests: bool, threads: int | None
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Each partition counts all its pairs, and the sum is cut down as one machine's kernel does it."""
        summed, items = self.total(partial(_all_pairs, groups), guests), self.catalog.rated
        together, people, holders = summed[:items], summed[items:-1], summed[[-1]].toarray()[0]
        rows, columns = (people >= FEWEST_OF_A_PAIR).nonzero()
        counts = kernels.cells(together, rows, columns)
        order = np.lexsort((columns, -counts * (1 / np.sqrt(holders[columns].astype(float))), rows))
        kept = np.sort(order[np.arange(len(rows)) - rows.searchsorted(rows) < PAIRS])
        cells = columns[kept], rows[kept].searchsorted(np.arange(items + 1)), items
        return kernels.csr(counts[kept], *cells), kernels.csr(
            kernels.cells(people, rows[kept], columns[kept]), *cells
        )


def _of_pooled(statistic: Callable[[Histories], Any], families: np.ndarray, histories: Histories) -> Any:
    return statistic(pool(histories, families).histories)


def _all_pairs(groups: Groups, histories: Histories) -> sparse.csr_array:
    matrix, owners = groups(histories)
    holders = sparse.csr_array(matrix.multiply(matrix).sum(axis=0)[None])
    return sparse.vstack([*pair_counts(matrix, owners, 1, least=1, k=histories.width), holders], "csr")


def _call(function: Shared, table: pd.DataFrame) -> Any:
    return function.get()(table)


def _apply(function: Shared, partition: tuple[Histories, Histories | None], guests: bool) -> Any:
    return _sum(*(function.get()(each) for each in partition[: 1 + guests] if each))


def _sum(*terms: Any) -> Any:
    """An empty partition's term is None."""
    present = [term for term in terms if term is not None]
    return reduce(operator.add, present) if present else None


def _product(sides: Sides, histories: Histories) -> sparse.csr_array:
    left, right = sides(histories)
    product = (left.T.tocsr().astype(np.float64) @ right).astype(np.float32)
    product.sort_indices()
    return product


def _numbered(
    table: pd.DataFrame, items: Ids, semantics: Semantics, min_rating: float | None
) -> tuple[Histories, Histories | None]:
    """Return the histories of a partition's users, and its guests' baskets."""
    if table.empty:
        return Histories.empty(0, len(items)), None
    population = Population.among(activity_of(table, semantics), items)
    return replace(population.known.histories, ledger=None).liked(min_rating), population.guests


def _up_to(table: pd.DataFrame, last_hash: np.uint64) -> pd.DataFrame:
    return table[user_hashes(table) <= last_hash]


class _Census(NamedTuple):
    users: int
    items: pd.DataFrame  # By id, it has each item's people, and how many of them count for training.
    ratings: np.ndarray | None  # These are the lowest, the highest, and evenly spaced ones between.
    latest: float  # This is the time of the last row.
    hashes: np.ndarray  # The lowest of the users' hashes pick a sample, whatever the files' order.

    @classmethod
    def of(cls, table: pd.DataFrame, min_rating: float | None, step: int, sample: int) -> "_Census":
        ratings, items = None, pd.DataFrame({"people": [], "counting": []})
        if len(table):
            population = Population.of(first_activity(table))
            histories = population.known.histories
            counts = {
                "people": population.people_by_item(),
                "counting": histories.liked(min_rating).item_sums(),
            }
            items = pd.DataFrame(counts, population.items.values)
        if "rating" in table and table["rating"].notna().any():
            ordered = np.sort(table["rating"].dropna().to_numpy(np.float64))
            ratings = np.append(ordered[:-1:step], ordered[-1])
        hashes = np.unique(user_hashes(table[table["user"].notna()]))
        latest = float(table["timestamp"].max()) if "timestamp" in table and len(table) else -np.inf
        return cls(len(hashes), items, ratings, latest, hashes[:sample].copy())

    @classmethod
    def joined(cls, *parts: "_Census", sample: int) -> "_Census":
        ratings = [part.ratings for part in parts if part.ratings is not None]
        return cls(
            sum(part.users for part in parts),
            pd.concat([part.items for part in parts if len(part.items)] or [parts[0].items])
            .groupby(level=0)
            .sum(),
            np.concatenate(ratings) if ratings else None,
            max(part.latest for part in parts),
            np.sort(np.concatenate([part.hashes for part in parts]))[:sample],
        )

    def catalog(self) -> tuple[Ids, np.ndarray, np.ndarray]:
        """Return the items in the order that one machine gives them, their people, and their counts for training."""
        by_id = Ids.of(self.items.index.to_series())[1]
        items = self.items.iloc[np.lexsort((by_id, -self.items["people"].to_numpy()))]
        return Ids(items.index.tolist()), items["people"].to_numpy(), items["counting"].to_numpy(np.int64)
