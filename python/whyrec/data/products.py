"""What an order log says of its items."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from whyrec.data.tables.columns import BASKET, DESCRIPTION, EVENT, ITEM, PRICE, QUANTITY, TITLE, USER, folded
from whyrec.data.tables.table import Table
from whyrec.data.tables.values import amounts, text_of, texts
from whyrec.domain.ids import id_keys

_PROPERTY = re.compile(
    r"(?:product|item|lineitem|sub|main)?(?:categor(?:y|ies)(?:code|id)?|brand|vendor|manufacturer|department|aisle"
    r"|genres?|colou?r|material|author|artist)(?:name)?|producttype"
)
_FEE = re.compile(
    r"\b(?:postage|shipping|delivery|carriage|freight|handling|fees?|charges?|surcharge|commission|discounts?"
    r"|coupon|manual|adjust(?:ment)?|tax|vat|tip|gratuity|deposit|versand(?:kosten)?|porto|pfand|livraison|envío)\b"
)
# These may stand beside such a word in a fee's name. Any other word makes it a product: a carriage clock.
_BESIDE_FEE = re.compile(
    r"\b(?:and|of|next|day|express|standard|free|flat|rate|costs?|packing|packaging|bank|card|service|sales|order"
    r"|international|domestic|local|home|priority|ground|extra|protection|insurance|bottle|code|p)\b|[\W\d_]"
)


def is_order_log(table: Table) -> bool:
    """Tell whether a table that was given as a catalog has a row for each sale."""
    baskets, users, items = (role.matches(table.names) for role in (BASKET, USER, ITEM))
    sales = baskets or (users and (QUANTITY.matches(table.names) or EVENT.matches(table.names)))
    return bool(sales and items) and not pd.Index(text_of(table.frame[items[0]])).is_unique


def products_in(table: Table, item: str, price: str | None = None) -> Table:
    """Make a catalog of each item's commonest name and categories, and its median price."""
    others = [name for name in table.names if name != item]
    codes, ids = texts(table.frame[item])
    catalog = pd.DataFrame({"item": ids})
    for name in [*TITLE.matches(others)[:1], *DESCRIPTION.matches(others)[:1], *filter(_is_property, others)]:
        said, spellings = texts(table.frame[name])
        counts = pd.DataFrame({"item": codes, "said": said})[
            (spellings != "").to_numpy()[said]
        ].value_counts()
        best = counts.sort_index().sort_values(ascending=False, kind="stable").index.to_frame(index=False)
        best = best.drop_duplicates("item")
        # A plain 'name' may be the customer's or the order's.
        if folded(name) != "name" or counts.groupby("item").max().sum() > 0.8 * counts.sum():
            catalog[name] = pd.Series(spellings.to_numpy()[best["said"]], best["item"], dtype=object)
    for name in [price] if price in others else PRICE.matches(others)[:1]:
        said, spellings = texts(table.frame[name])
        prices = pd.Series(amounts(spellings, table.separator)[said])
        catalog["price"] = prices.where(prices > 0).groupby(codes).median().round(6)
    return replace(table, frame=catalog[ids != ""], headed=True, separator=None)


def _is_property(name: str) -> bool:
    return bool(_PROPERTY.fullmatch(folded(name)))


def is_named_as_fee(name: str) -> bool:
    """Tell whether a name speaks of postage, a fee or an adjustment, and of nothing else."""
    name = name.casefold()
    return bool(_FEE.search(name)) and not _BESIDE_FEE.sub("", _FEE.sub("", name))


def likely_fees(events: pd.DataFrame, titles: Mapping[str, str] | None = None) -> list:
    """Return the items that look like postage, fees or adjustments, from the commonest.

    Such an item's name says so and nothing else. Where its id is unlike the others, part of the name will do.
    """
    return fees_among(events["item"].value_counts(), titles)


def fees_among(counts: pd.Series, titles: Mapping[str, str] | None) -> list:
    """Find the likely fees, given how common each item is."""
    keys = pd.Series(id_keys(counts.index), dtype=object)
    # Where items are counted from 1, a short number is an id like any other.
    numbered = keys.str.contains(r"\d\d\d|^\d+$").to_numpy(bool)
    odd = ~numbered if len(keys) and numbered.mean() >= 0.9 else numbered & False
    fees = []
    for item, key, count, unlike in zip(counts.index, keys, counts, odd, strict=True):
        name = (titles or {}).get(key, key).casefold()
        if _FEE.search(name):
            if unlike or is_named_as_fee(name):
                fees.append(item)
        elif unlike and key not in (titles or {}) and count >= max(10, counts.quantile(0.9)):
            fees.append(item)
    return fees
