"""What a fit or a refit reads when there is an event store."""

from dataclasses import replace

from whyrec.data.database.event_store import Store
from whyrec.data.database.stored import Joined, joined
from whyrec.data.dataset import Dataset
from whyrec.domain.kinds import DEFAULT_KINDS, KindChanges
from whyrec.errors import InputError, log
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.intake import activity_to_fit


def with_store(
    given: Dataset, store: Store, old: Fitted | None, events: bool | None, kinds: KindChanges | None
) -> Joined:
    """The given data, which may have no rows, and the store's. A refit of `old` without rows goes on from its own.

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
