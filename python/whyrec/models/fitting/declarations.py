"""What the owner declares of a catalog, and what its titles show: families, private columns, lines and words."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.lines import find_lines, match_lines
from whyrec.data.nouns import guess_noun, guess_verb
from whyrec.domain.catalog import Catalog
from whyrec.domain.names import LINE, WORDS, is_predicate, predicate_name
from whyrec.errors import InputError, did_you_mean
from whyrec.models.fitting.settings import Settings


def _predicates_called(name: str, table: pd.DataFrame, setting: str) -> list[str]:
    labeled = (
        table.reindex(columns=["predicate", "predicate_label"]).drop_duplicates().astype(object).fillna("")
    )
    found = [predicate for predicate, label in labeled.to_numpy() if is_predicate(name, predicate, label)]
    if not found:
        names = sorted({label or predicate_name(predicate) for predicate, label in labeled.to_numpy()})
        cure = did_you_mean(name, names) or f" They have: {', '.join(names[:20])}."
        raise InputError(f"{setting} names {name!r}, but the facts have no such column or predicate.{cure}")
    return found


def declared(catalog: Catalog, table: pd.DataFrame, settings: Settings) -> Catalog:
    """Add the family and the private predicates, as this table of facts spells them."""
    private = {each for name in settings.private for each in _predicates_called(name, table, "private")}
    family = _predicates_called(settings.family, table, "family")[0] if settings.family else None
    return replace(catalog, facts=replace(catalog.facts, private=tuple(sorted(private)), family=family))


def _stating_lines(catalog: Catalog, lines: pd.DataFrame) -> Catalog:
    """The table's items are numbers in the catalog."""
    if lines.empty:
        return catalog
    facts = catalog.facts.stating(lines, lines["item"].to_numpy(np.int64), len(catalog))
    return replace(catalog, facts=replace(facts, found_lines=True))


def _table(pairs: list[tuple[int, str]]) -> pd.DataFrame:
    return pd.DataFrame(pairs, columns=["item", "object"]).assign(predicate=LINE)


def lined(catalog: Catalog, select: Callable[..., pd.DataFrame]) -> Catalog:
    """Add the lines that the titles show, unless it has lines already or the model's settings leave them out."""
    if not catalog.titles or catalog.facts.has_predicate(LINE):
        return catalog
    return _stating_lines(catalog, select(_table(find_lines(catalog.titles)), strict=False))


def in_known_lines(catalog: Catalog, first: int) -> Catalog:
    """Put the items from `first` up in the lines that were found before. A new line waits for the next fit."""
    facts = catalog.facts
    if not facts.found_lines or not catalog.titles:
        return catalog
    pairs = match_lines(catalog.titles[first:], facts.objects_by_predicate().get(LINE, ()))
    return _stating_lines(catalog, _table([(first + place, line) for place, line in pairs]))


def worded(catalog: Catalog, settings: Settings) -> Catalog:
    """Add the noun and the verb of the settings, or else those that the catalog suggests."""
    facts = catalog.facts
    noun = settings.noun or catalog.noun
    if noun is None:
        objects = {
            facts.names(feature)[1].casefold()
            for feature in np.flatnonzero(~facts.under(WORDS, LINE)).tolist()
        }
        noun = guess_noun(facts.predicate_names, objects, catalog.titles or ())
    return replace(catalog, noun=noun, verb=settings.verb or guess_verb(noun))
