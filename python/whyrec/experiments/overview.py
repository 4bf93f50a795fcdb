"""A model as a whole: what carries everyone's lists, how much of the catalog they show, and whom they serve."""

import warnings
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.event_table import table_of
from whyrec.data.events import as_interactions
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids, id_keys
from whyrec.domain.names import predicate_name
from whyrec.domain.people import People
from whyrec.domain.request import Request, Seen
from whyrec.errors import InputError, InputWarning, check_count, counted
from whyrec.evaluation import holdout, measure_users
from whyrec.evaluation.goals import ANY
from whyrec.experiments.report import Bars, Report, Section
from whyrec.explain.parts_table import reasons_table
from whyrec.models.fitting import lifecycle
from whyrec.models.fitting.fitted import Fitted
from whyrec.ranking.query import MIN_PEOPLE, Query
from whyrec.ranking.seen import exclusions

_LISTED = 20_000  # The lists of this many people are counted and measured.
_ROWS = 15  # A table for people has this many rows.
_LENGTHS = (1, 3, 6, 11, 21, 51, 101)  # Each band of histories starts at one of these lengths.
_PARTS = {
    "item": "What people chose together",
    "fact": "Facts",
    "learned": "What training added",
    "concept": "Concepts",
    "neighbors": "Similar people",
    "popularity": "Popularity",
    "repeat": "The person's own past with the item",
    "attribute": "The person's attributes",
    "context": "The context",
}


def overview(fitted: Fitted, n: int, seen: Seen, test: Any, groups: Any, sample: int, seed: int) -> Report:
    if fitted.known is None:
        raise InputError("This model holds no users' histories, so there are no lists to look over.")
    users = fitted.known.users
    drawn = np.random.default_rng(check_count("seed", seed, 0)).permutation(len(users))[:_LISTED]
    request = fitted.ranker.resolve(Query(users.values[drawn], n, seen=seen))
    sections = [
        *_carrying(fitted, request.between(0, check_count("sample", sample, 1))),
        *_shown(fitted, request),
        *_accuracy(fitted, fitted.known, Query(users.values[drawn], n, seen=seen), test, groups, seed),
    ]
    return Report(f"An overview of {fitted.method.settings!r}", sections)


# These tell what carries the lists.


def _shares(fitted: Fitted, request: Request) -> pd.DataFrame:
    """Return each listed item's parts, net for each source, as shares of all that speaks for that item."""
    tables = []
    for batch in fitted.ranker.batches(request):
        for history, items, parts in fitted.ranker.each_list(fitted.ranker.rank(batch)):
            itemized = parts.itemized()
            parts = parts._replace(itemized=itemized.copy)
            tables += [
                reasons_table(fitted.catalog, history, parts, at, item) for at, item in enumerate(items)
            ]
    if not any(map(len, tables)):
        return pd.DataFrame({"row": [], "kind": [], "predicate": [], "object": [], "share": []})
    rows = pd.concat(dict(enumerate(tables)), names=["row"]).fillna({"predicate": "", "object": ""})
    net = rows.groupby(["row", "kind", "predicate", "object"])["contribution"].sum()
    net = net[net > 0]
    return (net / net.groupby("row").transform("sum") / len(tables)).rename("share").reset_index()


def _carrying(fitted: Fitted, request: Request) -> list[Section]:
    shares = _shares(fitted, request)
    parts = shares.groupby("kind")["share"].sum().sort_values(ascending=False).reset_index()
    named = parts.assign(kind=[_PARTS.get(kind, kind) for kind in parts["kind"]]).rename(
        columns={"kind": "part"}
    )
    about = (
        f"Each score is a sum of parts. These are their mean shares of what speaks for an item, over the top "
        f"{request.n} of {counted(request.size, 'person', 'people')} drawn at random."
    )
    sections = [Section("parts", "What carries the lists", [about], parts, _in_percent(named, "share"))]
    if len(facts := shares[shares["kind"].isin(("fact", "concept"))]):
        sections += [_predicates(fitted, facts), _named_parts(fitted, "facts", "fact", facts)]
    if len(attributes := shares[shares["kind"].isin(("attribute", "context"))]):
        sections.append(_named_parts(fitted, "attributes", "attribute", attributes))
    return sections


def _predicates(fitted: Fitted, shares: pd.DataFrame) -> Section:
    facts = fitted.catalog.facts
    labels = dict(zip(facts.predicates, facts.predicate_labels, strict=True))
    table = (
        shares.groupby("predicate")["share"].sum().sort_values(ascending=False, kind="stable").reset_index()
    )
    first = table.head(_ROWS)
    names = [labels.get(each) or predicate_name(each) for each in first["predicate"]]
    bars = Bars(
        "Share of the scores, in percent", pd.DataFrame({"value": 100 * first["share"].to_numpy()}, names)
    )
    shown = _in_percent(first.assign(predicate=names).rename(columns={"predicate": "kind of fact"}), "share")
    return Section(
        "predicates", "The kinds of fact that carry most", (), table, shown, [bars] * (len(table) > 1)
    )


def _named_parts(fitted: Fitted, name: str, heading: str, shares: pd.DataFrame) -> Section:
    facts = fitted.catalog.facts
    features = {pair: at for at, pair in enumerate(zip(facts.predicates, facts.objects, strict=True))}
    table = shares.groupby(["predicate", "object"]).agg(share=("share", "sum"), rows=("row", "size"))
    table = table.sort_values("share", ascending=False, kind="stable").reset_index()
    first = table.head(_ROWS)
    pairs = zip(first["predicate"], first["object"], strict=True)
    labels = [": ".join(facts.names(features[pair]) if pair in features else pair) for pair in pairs]
    shown = pd.DataFrame({heading: labels, "share": first["share"], "listed items": first["rows"]})
    return Section(name, f"The {name} that carry most", (), table, _in_percent(shown, "share"))


def _in_percent(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return table.assign(**{name: table[name].map("{:.1%}".format) for name in columns})


# These tell how much of the catalog is shown.


def _shown(fitted: Fitted, request: Request) -> list[Section]:
    catalog, times = fitted.catalog, np.zeros(len(fitted.catalog), np.int64)
    for batch in fitted.ranker.batches(request):
        times += np.bincount(fitted.ranker.rank(batch).lists.indices, minlength=len(catalog))
    popular = np.argsort(-catalog.popularity, kind="stable")[: -(-len(catalog) // 10)]
    coverage, head = float((times > 0).mean()), times[popular].sum() / max(times.sum(), 1)
    figures = pd.DataFrame(
        {"people": [request.size], "items": len(catalog), "coverage": coverage, "popular": head}
    )
    text = (
        f"The lists of {counted(request.size, 'person', 'people')} hold {np.count_nonzero(times):,} of the "
        f"{len(catalog):,} items ({coverage:.0%}). The most popular tenth fills {head:.0%} of their places."
    )
    order = np.argsort(-times, kind="stable")[: np.count_nonzero(times)]
    items = pd.DataFrame({"item": catalog.items.values[order], "title": list(map(catalog.title, order))})
    items["share of lists"] = times[order] / request.size
    most = _in_percent(items.head(_ROWS)[["title", "share of lists"]], "share of lists")
    return [
        Section("catalog", "How much of the catalog is shown", [text], figures, figures.iloc[:0, :0]),
        Section("items", "The most shown items", (), items.rename(columns={"share of lists": "share"}), most),
    ]


# These tell whom the lists serve.


def _accuracy(
    fitted: Fitted, known: People, query: Query, test: Any, groups: Any, seed: int
) -> list[Section]:
    how = "The lists are measured against the test that was given."
    if test is None:
        try:
            fitted, test = _refitted_without_a_test(fitted, known, seed)
        except InputError:
            return [Section("accuracy", "Accuracy", ["Too few people have two events to measure any."])]
        how = (
            "The model was fitted again, with the same choices, without each person's latest fifth (a random fifth "
            "where there are no times), and measured against it. Those choices saw all the data, so the figures "
            "compare groups better than they predict new results."
        )
    test = as_interactions(test)
    if (goal := _goal_of(fitted)) and "event" in test:
        is_goal = test["event"].map(fitted.catalog.kinds.name_of) == goal
        if not is_goal.any():
            raise InputError(f"The test has no event of the kind {goal!r}, by which this model is measured.")
        if not is_goal.all():
            how += f" Only events of the kind {goal!r} are hits."
        test = test[is_goal]
    values = _measured(fitted, query, test)
    about = f"nDCG@{query.n}, with its 95% interval, beside that of the most popular items. {how}"
    sections = [
        _by_group(
            "history", "Accuracy by length of history", about, values, {"items": _bands(values["length"])}
        )
    ]
    if columns := _groups_of(groups, values.index) or _attributes_of(fitted, values.index):
        about = f"Groups of fewer than {MIN_PEOPLE} people are left out."
        sections.append(_by_group("groups", "Accuracy by group of people", about, values, columns))
    return sections


def _goal_of(fitted: Fitted) -> str | None:
    """A model that was given no goal is measured on its log's main kind of event."""
    catalog, asked = fitted.catalog, fitted.method.goal
    if catalog.calendar is None or asked == ANY:
        return None
    return catalog.kinds.name_of(asked) if asked else catalog.kinds[catalog.calendar.kind].name


def _refitted_without_a_test(fitted: Fitted, known: People, seed: int) -> tuple[Fitted, pd.DataFrame]:
    catalog = fitted.catalog
    table = table_of(known.activity(catalog.items, catalog.semantics))
    if "rating" in table and not catalog.semantics.is_log:
        table = table.fillna({"rating": catalog.like_from or table["rating"].max()})
    train, test = holdout(table, seed=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # The first fit has given them.
        return lifecycle.refit(fitted, train, None, None), test


def _measured(fitted: Fitted, query: Query, test: pd.DataFrame) -> pd.DataFrame:
    """Measure the nDCG of each tested person's list and of the popular one, and their history's length."""
    assert fitted.known is not None
    catalog, test = fitted.catalog, test.dropna(subset="user")
    tested = Ids(test["user"].unique()).values
    if len(tested) > _LISTED:
        tested = tested[Ids(query.user).numbers(tested) >= 0]
    request = fitted.ranker.resolve(Query(tested, query.n, seen=query.seen))
    test = _answerable(fitted, request, test)
    if test.empty:
        raise InputError(
            "No row of the test could be in a list. Give later rows, or seen='include' for repeats."
        )
    values = {}
    for name, asked in (("ndcg", request), ("popular", request._replace(histories=_emptied(request)))):
        lists = pd.concat([fitted.answer(batch).frame() for batch in fitted.ranker.batches(asked)])
        values[name] = measure_users(lists, test, query.n, like_from=catalog.like_from)["ndcg"]
    table = pd.DataFrame(values)
    return table.assign(length=request.users.histories.lengths[Ids(tested).numbers(table.index)])


def _emptied(request: Request) -> Histories:
    return request.histories.take(np.full(request.size, -1))


def _answerable(fitted: Fitted, request: Request, test: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of the request's people, without those that `seen` keeps out of their lists."""
    users = request.users
    rows = Ids(users.ids.values[users.numbers]).numbers(test["user"])
    items = fitted.catalog.items.numbers(test["item"])
    cells = np.where(items >= 0, rows * len(fitted.catalog) + items, -1)
    _, seen, within = exclusions(fitted.catalog, users.histories, request.seen)
    may_be_listed = ~np.isin(cells, seen) if within is None else np.isin(cells, within)
    return test[(rows >= 0) & may_be_listed]


def _bands(lengths: pd.Series) -> pd.Series:
    ends = pairwise(_LENGTHS)
    names = ["none", *(f"{low} to {high - 1}" for low, high in ends), f"over {_LENGTHS[-1] - 1}"]
    return pd.cut(lengths, [0, *_LENGTHS, np.inf], right=False, labels=names)


def _groups_of(groups: Any, users: pd.Index) -> dict[str, pd.Series]:
    """Return each column's value for each of these users."""
    if groups is None:
        return {}
    if isinstance(groups, Mapping | pd.Series):
        groups = pd.Series(groups).rename("group").rename_axis("user").reset_index()
    if not isinstance(groups, pd.DataFrame) or "user" not in groups or groups.shape[1] < 2:
        raise InputError(
            "Give groups as a group for each user, or as a table with the column user and one or more others."
        )
    table = groups.drop(columns="user").set_axis(id_keys(groups["user"]))
    table = table[~table.index.duplicated()].reindex(id_keys(users)).set_axis(users)
    if table.isna().all(axis=None):
        raise InputError(f"No tested user is in groups: it has ids such as {groups['user'].iloc[0]!r}.")
    return {str(name): _commonest(column) for name, column in table.items()}


def _attributes_of(fitted: Fitted, users: pd.Index) -> dict[str, pd.Series]:
    """Return the same for the model's own attributes. Of several values, a person's first counts."""
    if fitted.traits.attributes is None:
        return {}
    table = fitted.traits.attributes.table().drop_duplicates(["user", "attribute"])
    wide = table.assign(user=id_keys(table["user"])).pivot(index="user", columns="attribute", values="value")
    return {
        str(name): _commonest(each) for name, each in wide.reindex(id_keys(users)).set_axis(users).items()
    }


def _commonest(column: pd.Series) -> pd.Series:
    kept = [value for value, _ in Counter(column.dropna()).most_common(2 * _ROWS)]
    return column.where(column.isin(kept)).dropna().astype(str)


def _by_group(
    name: str, title: str, about: str, values: pd.DataFrame, columns: dict[str, pd.Series]
) -> Section:
    rows = []
    for column, groups in columns.items():
        for group, own in values.groupby(groups, observed=True):
            if len(own) >= MIN_PEOPLE:
                mean, margin = own["ndcg"].mean(), 1.96 * own["ndcg"].sem()
                rows.append(
                    (
                        column,
                        group,
                        len(own),
                        mean,
                        max(0, mean - margin),
                        mean + margin,
                        own["popular"].mean(),
                    )
                )
    table = pd.DataFrame(rows, columns=["by", "group", "people", "ndcg", "low", "high", "popular"])
    labels = [f"{by}: {group}" for by, group in zip(table["by"], table["group"], strict=True)]
    bars = table.rename(columns={"ndcg": "value"}).set_axis(labels)[["value", "low", "high"]]
    return Section(name, title, [about], table, plots=[Bars("nDCG", bars)] if rows else [])
