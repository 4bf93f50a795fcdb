"""The names by which people know the items."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.plans.names import Fit, fit_of, name_of, words
from whyrec.data.products import is_order_log, products_in
from whyrec.data.rdf.terms import literal_parts
from whyrec.data.tables import nested_catalogs
from whyrec.data.tables.columns import (
    DESCRIPTION,
    ITEM,
    KEY,
    TITLE,
    Column,
    Hints,
    folded,
    is_item_id,
    is_known,
)
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.table import Table, as_table, listed, shown
from whyrec.data.tables.values import are_row_numbers, check_rounded, composed, text_of, texts
from whyrec.data.tables.variants import with_inherited
from whyrec.domain.ids import id_key, id_keys
from whyrec.errors import InputError, counted, log, spelled, warn
from whyrec.files import PathLike

_TAGGED = re.compile(r'"(?:[^\\]|\\[^uU])*"@[a-zA-Z0-9-]+')


def read_titles(
    path: PathLike,
    *,
    encoding: str = "utf-8",
    id_column: Column | None = None,
    title_column: Column | None = None,
    **options: Any,
) -> dict[str, str]:
    """Read a title for each item from a table of ids and names, a catalog or an order log.

    The other keywords are `sheet`, `separator`, `header` and `skip_bad_lines`, as in `read_ratings`.
    """
    hints = Hints(id_column=id_column, title_column=title_column)
    return titles_of_table(read_table(path, encoding, expected=hints.picks, **options), hints)


def as_titles(titles: Any, rated: Collection[str] = ()) -> dict[str, str]:
    """Return titles by the keys of their items, from a mapping, a Series or a table. Empty ones are left out."""
    if not isinstance(titles, Mapping | pd.Series):
        return titles_of_table(as_table(titles, "The titles"), Hints(rated))
    named = names_in(pd.Series([title for _, title in titles.items()], dtype=object))
    found = {id_key(item): title for item, title in zip(titles.keys(), named, strict=True) if title}
    spelled = respellings(found, rated, "The titles")
    return {spelled.get(item, item): title for item, title in found.items()} if spelled else found


def titles_of_table(table: Table, hints: Hints) -> dict[str, str]:
    if table.frame.empty and table.from_file:
        raise InputError(f"{table.name} has a header and no rows. Give a file with titles.")
    if len(table.names) < 2:
        raise InputError(f"{table.name} has no two columns. Give an item and its title in each row.")
    if len(table.names) == 2 and TITLE.matches(table.names) == table.names[:1]:
        hints = hints._replace(id_column=hints.id_column or 2)
    table, item = keyed(table, hints)
    others = [name for name in table.names if name != item]
    title = others[0] if len(others) == 1 else title_column(table, item, hints)
    if title is None:
        raise table.lacks(TITLE)
    if len(others) > 1:
        log.info(f"{table.name}: item and title from {listed([item, title])}.")
    return titles_in(table, item, title)


def for_people() -> str:
    """Return the cure for a table of users that was given as facts."""
    return f"Give it to the fit as {spelled(users=...)}."


def keyed(table: Table, hints: Hints) -> tuple[Table, str]:
    """Return a table about items with its ids spelled as the rated ones are, and their column."""
    table = nested_catalogs.opened(table, hints)
    item = None if hints.id_column is None else table.pick(hints.id_column)
    if is_order_log(table):
        table, item = products_in(table, item or ITEM.matches(table.names)[0]), "item"
    if item is None:
        _refuse_people(table)
    item = item or _item_column(table, hints.rated)
    table = with_inherited(table, item)
    if table.from_file:
        check_rounded(table, item, table.frame[item])
    if len(hints.rated) and (
        spelled := respellings(ids := text_of(table.frame[item]), hints.rated, table.name)
    ):
        table = replace(table, frame=table.frame.assign(**{item: [spelled.get(key, key) for key in ids]}))
    return table, item


def _refuse_people(table: Table) -> None:
    """Their ids may match those of the items by chance."""
    if (
        table.headed
        and not KEY.matches(table.names)
        and fit_of("user", table.names[0]) in (Fit.EXACT, Fit.SURE)
    ):
        raise InputError(
            f"{table.name} is about people, by its column {shown(table.names[0])}, and facts are about "
            f"items. {for_people()} "
            f"If those are the items, say so with {spelled(id_column=table.names[0])}."
        )


def respellings(ids: Iterable[str], rated: Collection[str], name: str) -> dict[str, str]:
    """Return the rated id for each of these, where one side went through numbers: 101.0 or 0101 for 101."""
    own = set(ids)
    if not len(rated) or 2 * (direct := len(own.intersection(rated))) >= min(len(own), len(rated)):
        return {}
    ours, theirs = (
        {re.sub(r"^0*(\d+?)(?:\.0+)?$", r"\1", key): key for key in keys} for keys in (own, rated)
    )
    found = {ours[plain]: theirs[plain] for plain in sorted(ours.keys() & theirs.keys())}
    if len(ours) < len(own) or len(theirs) < len(rated) or len(found) <= 2 * direct:
        return {}
    key = next(key for key in found if key != found[key])
    log.info(
        f"{name}: matched its ids to the rated ones as numbers, such as {shown(key)} to {shown(found[key])}."
    )
    return found


def _item_column(table: Table, rated: Collection[str]) -> str:
    """Pick the usual column or, of several keys such as an id and a SKU, the one with more `rated` ids."""
    usual = _usual_item_column(table)
    if folded(usual) == "item":
        return usual
    found = {name: len(set(ids).intersection(rated)) for name, ids in _keys(table, usual, rated).items()}
    # Numbers may match by chance, so a column of another name must hold most of the rated ids.
    found = {name: n for name, n in found.items() if name == usual or is_item_id(name) or 2 * n > len(rated)}
    best, *rest = sorted(found, key=lambda name: -found[name])
    if rest and 2 * found[rest[0]] >= found[best]:
        cure = (
            f"pick it with {spelled(id_column=rest[0])}"
            if table.from_file
            else "rename that column to 'item'"
        )
        warn(
            f"{table.name}: took the items' ids from {shown(best)}. If the ratings go by {shown(rest[0])}, {cure}."
        )
    return best


def _keys(table: Table, usual: str, rated: Collection[str]) -> dict[str, Any]:
    """Return the cells of the usual column, and of each other one that could hold the items' ids."""
    ids = {usual: text_of(table.frame[usual])}
    matches_nothing = len(rated) > 0 and set(rated).isdisjoint(ids[usual]) and not KEY.matches([usual])
    if not (matches_nothing or pd.Index(ids[usual]).is_unique or "handle" in map(folded, table.names)):
        return ids
    tries_all = matches_nothing and len(table.names) < 200
    for name in table.names:
        if name == usual or not (tries_all or is_item_id(name)):
            continue
        cells = text_of(table.frame[name])
        is_key = pd.Index(cells[cells != ""]).is_unique or folded(name) == "handle"
        if is_key and (cells != ids[usual]).any():
            ids[name] = cells
    return ids


def _usual_item_column(table: Table) -> str:
    """Pick a column with a usual name, or else the first."""
    first, found = table.names[0], KEY.matches(table.names)
    numbering = first == "column 1" or first.startswith("Unnamed")
    if not found and numbering and table.headed and len(table.names) > 2 and _is_index(table.frame[first]):
        raise InputError(
            f"{table.name}: the first column has no name and counts from 0, as a saved index does. "
            f"Of {listed(table.names)}, pick the items' ids with {spelled(id_column=...)}."
        )
    if not found or first in found:
        return first

    def is_key(name: str) -> bool:
        return pd.Series(text_of(table.frame[name])).is_unique

    # 'code, artist_id, genre' is about what the code stands for, and not about artists.
    vague = folded(found[0]) not in ("item", "itemid", "id") and not any(map(is_key, found))
    if vague and not numbering and not is_known(first) and len(table.names) > 2 and is_key(first):
        return first
    return table.find(KEY) or first


def names_in(column: pd.Series) -> np.ndarray:
    """Return names for display, or None; without the quotes and language that SPARQL's TSV puts around them."""
    codes, cells = texts(column)
    names = [composed(literal_parts(cell)[0] if _TAGGED.fullmatch(cell) else cell) or None for cell in cells]
    return np.array(names, dtype=object)[codes]


def _is_index(column: pd.Series) -> bool:
    return are_row_numbers(column) and text_of(column.head(1))[0] == "0"


def _names_the_item(name: str) -> bool:
    """Tell a title by its words, as in 'Artikelname' and 'title_en'."""
    own = name_of(name).own
    titles = words("catalog", "title")
    return bool(own & titles) and own <= titles | words("item", "sure") | words("catalog", "beside_title")


def title_column(table: Table, item: str, hints: Hints) -> str | None:
    """Pick a column with a usual name or, without a header, text that seldom repeats: the second, or the last."""
    others = [name for name in table.names if name != item]
    if hints.title_column is not None:
        return None if hints.title_column == "none" else table.pick(hints.title_column)
    if table.headed:
        # A shop's 'description' of a few words is the product's name.
        brief = [n for n in DESCRIPTION.matches(others) if texts(table.frame[n])[1].str.len().mean() <= 50]
        return next(iter(TITLE.matches(others) or brief or filter(_names_the_item, others)), None)
    for name in others[:1] + others[1:] * (len(others) == 2):
        cells = pd.Series(text_of(table.frame[name]), dtype=object)
        wordy = cells.str.contains(r"[^\W\d]") & ~cells.str.contains("://|[|]")
        if wordy.mean() > 0.5 and cells.nunique() > 0.8 * len(cells):
            return name
        if not cells.str.fullmatch(r"\d{4}|NULL|").all():  # Only a year comes between an id and a title.
            break
    return None


def titles_in(table: Table, item: str, title: str) -> dict[str, str]:
    pairs = pd.DataFrame({"item": id_keys(table.ids(item, "item")[0]), "title": names_in(table.frame[title])})
    pairs = pairs.dropna().drop_duplicates()
    if len(again := pairs["item"][pairs["item"].duplicated()].unique()):
        warn(
            f"{table.name}: {counted(len(again), 'item has', 'items have')} several titles, such as "
            f"{shown(again[0])}. The first counts."
        )
    pairs = pairs.drop_duplicates("item")
    return dict(zip(pairs["item"], pairs["title"], strict=True))
