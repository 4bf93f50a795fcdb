"""The options that keep items out of a list. A new kind of filter is one more function in `filters_of`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.columns import USER
from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import Ids, is_single, listed
from whyrec.domain.request import Filter, UserBatch
from whyrec.errors import InputError, warn
from whyrec.kernels import Pattern
from whyrec.ranking import patterns
from whyrec.ranking.query import Query
from whyrec.ranking.stock import Stock
from whyrec.ranking.users import as_pairs


def filters_of(stock: Stock, query: Query) -> list[Filter]:
    return [
        *_allow(stock.catalog, query.allow),
        *_deny(stock.catalog, query.deny),
        *_only(stock, query.only),
        *_exclude(stock, query.exclude),
    ]


def _named(catalog: Catalog, items: Any, option: str) -> np.ndarray:
    numbers, mask = catalog.known(items, option), np.zeros(len(catalog), bool)
    mask[numbers[numbers >= 0]] = True
    return mask


def _allow(catalog: Catalog, allow: Any) -> list[Filter]:
    """A fee is listed only if `allow` names it."""
    if allow is None:
        return [] if catalog.merchandise is None else [Filter("fee", catalog.merchandise)]
    return [] if is_by_person(allow) else [Filter("allow", _named(catalog, allow, "allow"))]


def _deny(catalog: Catalog, deny: Any) -> list[Filter]:
    if deny is None:
        return []
    if isinstance(deny, Mapping) and is_by_person(deny):
        raise InputError(
            "deny is the same for everyone. Give a list of items, or each person's own in allow."
        )
    return [Filter("deny", ~_named(catalog, deny, "deny"))]


def _only(stock: Stock, only: Any) -> list[Filter]:
    if only is None:
        return []
    matches = [stock.match(each) for each in stock.conditions(only)]
    masks = [each.mask(len(stock.catalog)) for each in matches]
    if len(masks) > 1 and not np.logical_and.reduce(masks).any():
        names = [each.name for each in matches]
        warn(
            f"No item has all of {', '.join(map(repr, names))}, so the list is empty. For any of them, "
            f"write {' or '.join(names)!r}, or put them in an inner list."
        )
    return [Filter(f"only: {each.name}", mask) for each, mask in zip(matches, masks, strict=True)]


def _exclude(stock: Stock, exclude: Any) -> list[Filter]:
    if exclude is None:
        return []
    matches = [stock.match(each) for each in stock.conditions(exclude)]
    return [Filter(f"exclude: {each.name}", ~each.mask(len(stock.catalog))) for each in matches]


def is_by_person(allow: Any) -> bool:
    """Tell whether it gives each person's own candidates. The keys of any other mapping, such as titles, are items."""
    if isinstance(allow, Mapping):
        return bool(allow) and not any(map(is_single, allow.values()))
    return hasattr(allow, "columns") and bool(
        USER.matches(list(map(str, getattr(allow, "column_names", allow.columns))))
    )


def candidate_pairs(allow: Any) -> tuple[Ids, pd.DataFrame]:
    """Return the people whom `allow` names, in its order, and each pair of a person and a candidate."""
    if not isinstance(allow, Mapping):
        pairs = as_pairs(allow)
        return Ids(pairs["user"].unique()), pairs
    rows = [(user, item) for user, items in allow.items() for item in listed(items)]
    return Ids(list(allow)), pd.DataFrame(rows, columns=["user", "item"], dtype=object)


def own_candidates(catalog: Catalog, named: Ids, pairs: pd.DataFrame, users: UserBatch) -> Pattern:
    """Return a row of candidates for each of the `users`."""
    asked = users.ids.values.take(users.numbers)
    if (lacking := named.numbers(asked) < 0).any():
        raise InputError(f"allow has no candidates for the user {asked[lacking][0]!r}. Give them a list too.")
    rows, items = Ids(asked).numbers(pairs["user"]), catalog.known(pairs["item"], "allow")
    kept = (rows >= 0) & (items >= 0)
    return patterns.of_cells(rows[kept] * len(catalog) + items[kept], len(asked), len(catalog))
