"""Whether a model belongs with the store that it is served beside."""

from whyrec.data.database.event_store import Store
from whyrec.models import Model
from whyrec.models.model import fitted_of

_SAMPLE = 1000  # This many events are read at each end of the store.
_ENOUGH = 10  # Fewer different items than this may all just be new.
_KNOWN = 0.1  # A shop's own model knows at least this share of them.


def mismatch(model: Model, store: Store) -> str | None:
    """Say why it seems to be another shop's model, if it does. It may raise StoreError."""
    fitted = fitted_of(model)
    if fitted.stored:
        return None if fitted.stored[0] == store.name else "it was fitted with another event store"
    # It has read no store. Catalogs turn over, so an old model knows the first events' items and a new one the latest.
    items = fitted.catalog.items
    samples = [store.sample_items(_SAMPLE, latest) for latest in (False, True)]
    if len(set.union(*samples)) < _ENOUGH:
        return None
    if any(sum(items.number(item) >= 0 for item in sample) >= _KNOWN * len(sample) for sample in samples):
        return None
    return "it knows hardly any item of the store's events"
