"""A model and its event store: what a fit reads from it, and what lists must know of it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whyrec.data.database.event_store import Item, Store
from whyrec.data.database.stored import Forgotten, Joined, facts_of, joined, merged, stored_activity
from whyrec.data.database.stored_traits import attributes_with_store, context_with_store
from whyrec.data.dataset import Dataset
from whyrec.data.traits import statements_of
from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import Ids
from whyrec.domain.kinds import DEFAULT_KINDS, KindChanges
from whyrec.domain.people import People
from whyrec.errors import LARGEST, InputError, log
from whyrec.models.fitting import lifecycle
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.input_reader import activity_to_fit
from whyrec.models.fitting.inputs import Further
from whyrec.models.fitting.traits.stage import FittedTraits
from whyrec.ranking.stock import Stock


def with_store(
    given: Dataset, store: Store, old: Fitted | None, events: bool | None, kinds: KindChanges | None
) -> Joined:
    """Join the store's data to the given, which may have no rows. A refit of `old` without rows goes on from its own.

    Args:
        events, kinds: How to read the store if no rows are given.
    """
    table = old.catalog.kinds if old else DEFAULT_KINDS
    if old and given.facts is None:
        given = replace(given, facts=old.catalog.stated())
    if len(given.ratings):
        return joined(activity_to_fit(given.ratings, table), given, store)
    if old is None:
        return joined(None, given, store, events=events, kinds=table.changed(kinds))
    if old.known is None:
        raise InputError(
            "This model holds no users' histories, so a refit would learn from the event store alone. "
            "Give your orders or ratings too. To start again from the store alone, fit a new model."
        )
    catalog = old.catalog
    if catalog.calendar:
        log.info(
            "Going on from the model's own histories. They lack guests' baskets: to keep any, give your orders."
        )
    own = old.known.activity(catalog.items, catalog.semantics)
    own = replace(own, semantics=replace(own.semantics, kinds=table.changed(kinds)))
    return joined(own, given, store, after=old.position_in(store.name))


def further_with_store(
    further: Further, ratings: Any, store: Store, old: Fitted | None
) -> tuple[Any, Further]:
    """Return the ratings without their context, and the rest of a fit's input with what the store has of it."""
    traits, context = old.traits if old else FittedTraits(), None
    if len(ratings):
        ratings, context = further.split(ratings, traits.context_columns)
    context = context_with_store(context, store, old.catalog.kinds if old else DEFAULT_KINDS)
    if (given := further.statements()) is None and old and traits.attributes:
        own = traits.attributes
        users = attributes_with_store(own.table(), store, old.position_in(store.name), own.traits)
    else:
        users = attributes_with_store(statements_of({}) if given is None else given, store)
    posted = {each.item: each.vector for each in store.items() if each.vector}
    has_any = len(users) or traits.attributes
    return ratings, Further(users if has_any else None, context, further.vectors, posted, given is not None)


def with_items(fitted: Fitted, items: Collection[Item]) -> Fitted:
    """Add those of the stored items that the model lacks and can judge."""
    catalog = fitted.catalog
    new = sorted((each for each in items if catalog.items.number(each.item) < 0), key=lambda each: each.item)
    if not (new and fitted.can_add_items):
        return fitted
    facts = facts_of(new, catalog.facts.objects_by_predicate())
    width = len(catalog.vectors.center) if catalog.vectors else 0
    vectors = {each.item: each.vector for each in new if each.vector and len(each.vector) == width}
    if not (len(facts) or vectors):
        return fitted
    titles = {each.item: each.title for each in new if each.title}
    return lifecycle.add_items(fitted, facts if len(facts) else None, titles or None, vectors or None)


def restocked(fitted: Fitted, items: Collection[Item], described: Collection[Item]) -> Fitted:
    """Take in these items' availability and, for the rules, the facts and titles of the `described` ones."""
    stock, numbers = fitted.ranker.stock, fitted.catalog.items
    available = np.ones(len(numbers), bool) if stock.available is None else stock.available.copy()
    for each in items:
        if (number := numbers.number(each.item)) >= 0:
            available[number] = each.available is not False
    catalog = _described(stock.catalog, [each for each in described if numbers.number(each.item) >= 0])
    return fitted.stocked(Stock(catalog, None if available.all() else available))


def _described(catalog: Catalog, items: Collection[Item]) -> Catalog:
    if not items:
        return catalog
    if len(stated := facts_of(items, catalog.facts.objects_by_predicate())):
        catalog = replace(
            catalog, facts=catalog.facts.restating(stated, catalog.items.numbers(stated["item"]))
        )
    if renamed := {catalog.items.number(each.item): each.title for each in items if each.title}:
        titles = catalog.titles or [""] * len(catalog)
        catalog = replace(catalog, titles=[renamed.get(number, title) for number, title in enumerate(titles)])
    return catalog


def _caught_up_traits(traits: FittedTraits, store: Store, after: int) -> FittedTraits:
    if traits.by_attributes is None:
        return traits
    held = traits.attributes.table() if traits.attributes else statements_of({})
    return replace(traits, attributes=None).describing(attributes_with_store(held, store, after))


def _signed_in(known: People, accounts: Mapping[str, str], catalog: Catalog) -> People:
    """Move what the model holds of each visitor to their account."""

    def are_visitors(users: Ids) -> np.ndarray:
        return np.array([key in accounts for key in users.keys], bool)

    if not are_visitors(known.users).any():
        return known
    theirs = known.forgetting(lambda users: ~are_visitors(users)).activity(catalog.items, catalog.semantics)
    return known.forgetting(are_visitors).apply(merged(theirs, accounts), catalog.items)


def caught_up(fitted: Fitted, store: Store, users: Collection[str] | None = None) -> Fitted:
    """Return the model as a server would have it now. Only the events of `users` are read, if those are named."""
    after, items = fitted.position_in(store.name), store.items()
    fitted, forgotten = with_items(fitted, items), Forgotten.of(store, after)
    if users is None:
        events = store.events(after, store.position())
    else:
        events = [each for user in users for each in store.events_of(user, after, LARGEST)]
    known, catalog = fitted.known, fitted.catalog
    if known and forgotten.digests:
        known = known.forgetting(forgotten)
    accounts = store.merges()
    if known and accounts:
        known = _signed_in(known, accounts, catalog)
    if known and events:
        activity = fitted.method.reader.kept_activity(stored_activity(events, catalog.semantics))
        known = known.apply(activity, catalog.items)
    # Someone who came back after they were forgotten is a new customer.
    returned = {
        store.digest(user)
        for user in {each.user for each in events}
        if user is not None and forgotten.digests
    }
    # Among everyone's lists, a visitor who has signed in has none but their account's.
    visitors = {store.digest(visitor) for visitor in accounts} if users is None else set()
    forgotten = replace(forgotten, digests=(forgotten.digests - returned) | visitors)
    traits = _caught_up_traits(fitted.traits, store, after)
    fitted = replace(fitted, known=known, traits=traits, forgotten=forgotten if forgotten.digests else None)
    return restocked(fitted, items, [each for each in items if each.facts or each.title])
