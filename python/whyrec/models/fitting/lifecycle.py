"""The calls that make a `Fitted`: a fit, a refit, new events and new items. None changes the one it is given."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.caching import Lazy
from whyrec.data.catalog import Hints
from whyrec.data.facts import facts_and_titles
from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import id_key, id_keys
from whyrec.domain.interactions import Activity
from whyrec.domain.people import People
from whyrec.errors import InputError, counted, spelled, warn
from whyrec.models.fitting import new_items
from whyrec.models.fitting.evidence import count_evidence
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.input_reader import activity_to_fit
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.training import Training
from whyrec.ranking.history import read_activity


def assemble(method: Method, data: Training, known: People | None, learned: Learned) -> Fitted:
    """The evidence for reasons is counted when a reason or a file first needs it."""
    data.forget()
    catalog = data.catalog if data.unpooled is None else data.unpooled
    return Fitted(method, catalog, known, learned, Lazy(partial(count_evidence, data, method.threads)))


def fit(method: Method, ratings: Any, facts: Any, titles: Any) -> Fitted:
    data, known = method.reader.read(ratings, facts, titles)
    data = method.prepare(data).pooled()
    return assemble(method, data, known, method.learn(data))


def refit(old: Fitted, ratings: Any, facts: Any, titles: Any) -> Fitted:
    method, catalog = old.method, old.catalog
    stated = catalog.stated()
    activity = activity_to_fit(ratings, catalog.kinds)
    data, known = method.reader.read(activity, stated if facts is None else facts, titles)
    names = dict(zip(catalog.items.keys, catalog.titles, strict=True)) if catalog.titles else None
    # Their titles told that these are fees, and tonight's data may come without titles.
    fees = data.catalog.items.numbers(catalog.items.values[catalog.fees])
    renewed = replace(data.catalog.titled(names), fees=np.union1d(data.catalog.fees, fees[fees >= 0]))
    data = method.prepare(replace(data, catalog=method.reader.named(renewed))).pooled()
    fitted = assemble(method, data, known, method.relearn(data, old.learned))
    if old.plan:
        fitted = replace(fitted, plan=old.plan)
    if stated is None or not fitted.can_add_items:
        return fitted
    added = _still_unrated(stated[catalog.items.numbers(stated["item"]) >= catalog.rated], fitted.catalog)
    if len(added) and facts is not None:
        added = _restated(added, facts_and_titles(facts, Hints(rated=catalog.items.keys))[0])
    return add_items(fitted, added, names) if len(added) else fitted


def _still_unrated(facts: pd.DataFrame, catalog: Catalog) -> pd.DataFrame:
    return facts[catalog.items.numbers(facts["item"]) < 0]


def _restated(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The items of `old`, with the facts of `new` where that describes them."""
    old_keys, new_keys = (pd.Series(id_keys(each["item"]), each.index) for each in (old, new))
    return pd.concat([old[~old_keys.isin(new_keys)], new[new_keys.isin(old_keys)]], ignore_index=True)


def update(old: Fitted, events: Any) -> Fitted:
    if old.known is None:
        raise InputError(
            f"This model holds no users' histories to update. Ask for lists with {spelled(history=...)}."
        )
    catalog = old.catalog
    activity = events if isinstance(events, Activity) else read_activity(catalog, events)
    activity = old.method.reader.kept_activity(activity)
    if len(unknown := activity.items.values[catalog.items.numbers(activity.items.values) < 0]):
        warn(
            f"The model lacks {counted(len(unknown), 'item')} of the events, such as {id_key(unknown[0])!r}. "
            "Those events are kept, and count once their items are added."
        )
    return replace(old, known=old.known.apply(activity, catalog.items))


def add_items(old: Fitted, facts: Any, titles: Any) -> Fitted:
    method = old.method
    if not old.can_add_items:
        raise InputError(
            f"This {method.name} uses no facts, so it can't judge unrated items. "
            "Fit Auto, EASE, KaHFM, AttributeKNN or VSM with facts."
        )
    catalog = method.reader.extended(old.catalog, facts, titles)
    known = old.known and old.known.over(catalog.items, catalog.semantics)
    learned, added = method.grow(old.learned, catalog), None
    if method.build(learned, catalog).width < len(catalog):
        histories = old.ranker.counted(old.known.histories) if old.known else None
        added = new_items.learn(catalog, old.scorer, histories, old.evidence, old.new_items, method.threads)
    return replace(old, catalog=catalog, known=known, learned=learned, new_items=added, stock=None)
