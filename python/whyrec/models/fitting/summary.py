"""The first line of `summary()`: what a model was fitted on."""

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.errors import counted
from whyrec.models.fitting.fitted import Fitted


def _events(histories: Histories, catalog: Catalog) -> str:
    """Only the main kind's baskets are counted, or each click beside the orders would pass for one."""
    assert histories.events is not None and catalog.calendar is not None
    kinds = histories.events.kinds
    events = counted(len(kinds), "event")
    if not catalog.ordered:
        return f"{events} in no order"
    is_main = kinds == catalog.calendar.kind
    baskets = counted(len(np.unique(histories.baskets.of_events[is_main])), "basket")
    if is_main.all():
        return f"{events} in {baskets}"
    return f"{events} ({is_main.sum():,} of the kind {catalog.kinds[catalog.calendar.kind].name!r}, in {baskets})"


def data_summary(fitted: Fitted) -> str:
    catalog, known, sizes = fitted.catalog, fitted.known, []
    if known and known.histories.events:
        sizes.append(_events(known.histories, catalog))
    elif catalog.calendar is None:
        sizes.append(counted(int(catalog.counts.sum()), "rating"))
    sizes.append(counted(catalog.rated, "item"))
    if known:
        sizes.append(counted(len(known.users), "user"))
    if added := len(catalog) - catalog.rated:
        sizes.append(counted(added, "added item"))
    said = f"{', '.join(sizes)}."
    if catalog.like_from is not None:
        return f"{said} A like is {catalog.like_from:g} or more."
    return said if catalog.calendar else f"{said} Every row is a like."
