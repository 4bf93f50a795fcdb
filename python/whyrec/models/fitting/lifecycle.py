"""The calls that make a `Fitted`: a fit, a refit, new events and new items. None changes the one it is given."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whyrec.caching import Lazy
from whyrec.domain.histories import People
from whyrec.errors import InputError
from whyrec.models.fitting import new_items
from whyrec.models.fitting.evidence import count_evidence
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.training import Training
from whyrec.ranking.audience import updated


def assemble(method: Method, data: Training, known: People | None, learned: Learned) -> Fitted:
    """The evidence for reasons is counted when a reason or a file first needs it."""
    data.forget()
    return Fitted(method, data.catalog, known, learned, Lazy(partial(count_evidence, data, method.threads)))


def fit(method: Method, ratings: Any, facts: Any, titles: Any) -> Fitted:
    data, known = method.intake.read(ratings, facts, titles)
    data = method.prepare(data)
    return assemble(method, data, known, method.learn(data))


def refit(old: Fitted, ratings: Any, facts: Any, titles: Any) -> Fitted:
    method, catalog = old.method, old.catalog
    stated = catalog.stated() if facts is None else None
    data, known = method.intake.read(ratings, stated if facts is None else facts, titles)
    names = dict(zip(catalog.items.keys, catalog.titles, strict=True)) if catalog.titles else None
    # Their titles told that these are fees, and tonight's data may come without titles.
    fees = data.catalog.items.numbers(catalog.items.values[catalog.fees])
    renewed = replace(data.catalog.titled(names), fees=np.union1d(data.catalog.fees, fees[fees >= 0]))
    data = method.prepare(replace(data, catalog=method.intake.named(renewed)))
    fitted = assemble(method, data, known, method.relearn(data, old.learned))
    if stated is None:
        return fitted
    added = stated[catalog.items.numbers(stated["item"]) >= catalog.rated]
    added = added[data.catalog.items.numbers(added["item"]) < 0]
    return add_items(fitted, added, names) if len(added) else fitted


def update(old: Fitted, events: Any) -> Fitted:
    if old.known is None:
        raise InputError("This model holds no users' histories to update. Give them as history= (--history).")
    return replace(old, known=updated(old.known, old.catalog, events))


def add_items(old: Fitted, facts: Any, titles: Any) -> Fitted:
    method = old.method
    if not old.can_add_items:
        raise InputError(
            f"This {method.name} uses no facts, so it can't judge unrated items. "
            "Fit Auto, EASE, KaHFM, AttributeKNN or VSM with facts."
        )
    catalog = method.intake.extended(old.catalog, facts, titles)
    known = old.known and replace(old.known, histories=replace(old.known.histories, width=len(catalog)))
    learned, added = method.grow(old.learned, catalog), None
    if method.build(learned, catalog).width < len(catalog):
        histories = old.ranker.counted(old.known.histories) if old.known else None
        added = new_items.learn(catalog, old.scorer, histories, old.evidence, old.new_items, method.threads)
    return replace(old, catalog=catalog, known=known, learned=learned, new_items=added)
