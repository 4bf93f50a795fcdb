"""The first line of `summary()`: what a model was fitted on."""

from whyrec.errors import counted
from whyrec.models.fitting.fitted import Fitted


def data_summary(fitted: Fitted) -> str:
    catalog, known, sizes = fitted.catalog, fitted.known, []
    if known and (events := known.histories.events):
        baskets = len(known.histories.baskets.times)
        grouped = f"in {counted(baskets, 'basket')}" if catalog.ordered else "in no order"
        sizes.append(f"{counted(len(events.times), 'event')} {grouped}")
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
