"""The calls that make a `Fitted`: a fit, a refit, new events and new items. None changes the one it is given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.caching import Lazy
from whyrec.data.catalog import Hints
from whyrec.data.facts import facts_and_titles
from whyrec.data.traits import statements_in
from whyrec.data.vectors import read_vectors
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids, id_key, id_keys
from whyrec.domain.interactions import Activity
from whyrec.domain.people import People
from whyrec.errors import InputError, counted, spelled, warn
from whyrec.models.fitting.changes import check_changes
from whyrec.models.fitting.evidence import count_evidence
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.input_reader import activity_to_fit
from whyrec.models.fitting.inputs import NOTHING_FURTHER, Further
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.new_items import scoring as new_items
from whyrec.models.fitting.training import Training
from whyrec.models.fitting.traits.stage import Stage, check_users
from whyrec.progress import progress
from whyrec.ranking.history import read_activity, warn_of_lost_degrees
from whyrec.ranking.traits import check_names


def assemble(method: Method, data: Training, known: People | None, learned: Learned) -> Fitted:
    """The evidence for reasons, and the choices for new items, are worked out when a call or a file needs them."""
    data.forget()
    catalog = data.catalog if data.unpooled is None else data.unpooled
    fitted = Fitted(method, catalog, known, learned, Lazy(partial(count_evidence, data, method.threads)))
    if not fitted.can_add_items:
        return fitted
    fitted = fitted.with_choices(Lazy(_choosing(fitted, _unpooled(data, known))))
    return fitted if data.catalog.vectors is None else _with_judged_vectors(fitted)


def _unpooled(data: Training, known: People | None) -> Histories:
    """New items are like single items, and not like families."""
    return data.histories if data.unpooled is None or known is None else known.histories


def _choosing(fitted: Fitted, histories: Histories | None) -> Callable[[], Learned]:
    method, families = fitted.method, fitted.catalog.families
    if (embedding := method.embedding(fitted.learned)) is not None and families is not None:
        embedding = embedding[families[: len(embedding)]]
    given = fitted.scorer, histories, embedding, fitted.evidence, method.threads
    return partial(new_items.choose, fitted.catalog.of_rated(), *given)


def _with_judged_vectors(fitted: Fitted) -> Fitted:
    assert fitted.new_item_choices and fitted.catalog.vectors
    are_telling, line = fitted.new_item_choices()["verdict"]
    if are_telling and fitted.method.grows:
        line = (
            f"Vectors: used for similar items and diversity. {fitted.method.name} judges new items by facts."
        )
    vectors = replace(fitted.catalog.vectors, are_telling=are_telling, verdict=line)
    return replace(fitted, catalog=replace(fitted.catalog, vectors=vectors))


def fit(
    method: Method,
    ratings: Any,
    facts: Any,
    titles: Any,
    further: Further = NOTHING_FURTHER,
    learn: Callable[[Training, People], Learned] | None = None,
) -> Fitted:
    """`learn` stands in for the method's own."""
    statements, (ratings, context) = further.statements(), further.split(ratings)
    data, known = method.reader.read(ratings, facts, titles)
    check_users(statements if further.users_must_meet else None, known.users)
    data = method.prepare(further.with_vectors(data)).pooled()
    fitted = assemble(method, data, known, learn(data, known) if learn else method.learn(data))
    if statements is None and context is None:
        return fitted
    with progress("Fitting attributes and context"):
        return replace(fitted, traits=Stage(data, known.users, fitted.scorer).fit(statements, context))


def refit(old: Fitted, ratings: Any, facts: Any, titles: Any, further: Further = NOTHING_FURTHER) -> Fitted:
    method, catalog = old.method, old.catalog
    statements, (ratings, context) = further.statements(), further.split(ratings, old.traits.context_columns)
    stated = catalog.stated()
    activity = activity_to_fit(ratings, catalog.kinds)
    data, known = method.reader.read(activity, stated if facts is None else facts, titles)
    check_users(statements if further.users_must_meet else None, known.users)
    check_changes(old, data.catalog, known, statements)
    names = dict(zip(catalog.items.keys, catalog.titles, strict=True)) if catalog.titles else None
    # Their titles told that these are fees, and tonight's data may come without titles.
    fees = data.catalog.items.numbers(catalog.items.values[catalog.fees])
    renewed = replace(data.catalog.titled(names), fees=np.union1d(data.catalog.fees, fees[fees >= 0]))
    data = replace(data, catalog=method.reader.named(renewed))
    data = method.prepare(further.with_vectors(data, catalog.vectors)).pooled()
    fitted = assemble(method, data, known, method.relearn(data, old.learned))
    traits = Stage(data, known.users, fitted.scorer).refit(old.traits, catalog.items, statements, context)
    if old.plan or traits.notes:
        fitted = replace(fitted, plan=old.plan, traits=traits)
    return _with_added_items(fitted, catalog, facts, names) if len(catalog) > catalog.rated else fitted


def _with_added_items(fitted: Fitted, old: Catalog, facts: Any, titles: Any) -> Fitted:
    """Add the items of the old catalog that are still unrated."""
    items, added = old.items.values[old.rated :], None
    items = items[fitted.catalog.items.numbers(items) < 0]
    if (stated := old.stated()) is not None:
        added = stated[Ids(items).numbers(stated["item"]) >= 0]
        if len(added) and facts is not None:
            added = _restated(added, facts_and_titles(facts, Hints(rated=old.items.keys))[0])
    if not (len(items) and fitted.can_add_items):
        return fitted
    added = added if added is not None and len(added) else None
    return _extended(fitted, fitted.method.reader.extended(fitted.catalog, added, titles, Ids(items)))


def _restated(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return the items of `old`, with the facts of `new` where that describes them."""
    old_keys, new_keys = (pd.Series(id_keys(each["item"]), each.index) for each in (old, new))
    return pd.concat([old[~old_keys.isin(new_keys)], new[new_keys.isin(old_keys)]], ignore_index=True)


def update(old: Fitted, events: Any, users: Any = None) -> Fitted:
    if old.known is None:
        raise InputError(
            f"This model holds no users' histories to update. Ask for lists with {spelled(history=...)}."
        )
    if users is not None:
        described = replace(old, traits=old.traits.describing(statements := statements_in(users)))
        assert old.traits.by_attributes is not None
        check_names(old.traits.by_attributes.traits, set(statements["attribute"]), "attributes")
        return described if events is None else update(described, events)
    catalog = old.catalog
    activity = events if isinstance(events, Activity) else read_activity(catalog, events)
    activity = old.method.reader.kept_activity(activity)
    warn_of_lost_degrees(activity.interactions, old.known.histories, catalog.semantics)
    if len(unknown := activity.items.values[catalog.items.numbers(activity.items.values) < 0]):
        warn(
            f"The model lacks {counted(len(unknown), 'item')} of the events, such as {id_key(unknown[0])!r}. "
            "Those events are kept, and count once their items are added."
        )
    return replace(old, known=old.known.apply(activity, catalog.items))


def add_items(old: Fitted, facts: Any, titles: Any, vectors: Any = None) -> Fitted:
    method, catalog, encoded = old.method, old.catalog, None
    if facts is None and vectors is None:
        raise InputError("Give the new items' facts, their vectors, or both.")
    if vectors is not None and catalog.vectors is None:
        raise InputError(f"The model was fitted without vectors. Fit it with {spelled(vectors=...)} first.")
    if not old.can_add_items:
        vain = ", and its vectors don't help" if catalog.vectors else ""
        raise InputError(
            f"This {method.name} uses no facts{vain}, so it can't judge unrated items. "
            "Fit Auto, EASE, KaHFM, AttributeKNN or VSM with facts."
        )
    if catalog.vectors is not None and vectors is not None:
        given, matrix = read_vectors(vectors)
        is_new = catalog.items.numbers(given.values) < 0  # The others' scores must stay.
        encoded = Ids(given.values[is_new])
        catalog = replace(catalog, vectors=catalog.vectors.including(encoded, matrix[is_new]))
    return _extended(old, method.reader.extended(catalog, facts, titles, encoded))


def _extended(old: Fitted, catalog: Catalog) -> Fitted:
    method = old.method
    known = old.known and old.known.over(catalog.items, catalog.semantics)
    learned, added = method.grow(old.learned, catalog), None
    if not method.grows and len(catalog) > catalog.rated:
        added = new_items.learn(_choices_of(old), catalog, method.threads)
    return replace(old, catalog=catalog, known=known, learned=learned, new_items=added, stock=None)


def _choices_of(fitted: Fitted) -> Learned:
    """The choices that earlier items were added by stay. A small or an old file has none, so they are made now."""
    if fitted.new_items and fitted.new_items.get("recipe") is not None:
        return fitted.new_items
    if (choices := fitted.new_item_choices) is None:
        histories = fitted.ranker.counted(fitted.known.histories) if fitted.known else None
        choices = Lazy(_choosing(fitted, histories))
    return choices()
