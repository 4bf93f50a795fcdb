"""The caller's tables, as the numbers that a fit works on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import as_interactions, as_titles, check_shared_items, is_events, likely_fees
from whyrec.data.catalog import Hints
from whyrec.data.facts import facts_and_titles
from whyrec.data.likes import chosen_like
from whyrec.data.matching import worded_like
from whyrec.domain.calendar import DAY, Calendar
from whyrec.domain.catalog import Catalog
from whyrec.domain.facts import Facts
from whyrec.domain.histories import Histories, People, columns_of
from whyrec.domain.ids import Ids
from whyrec.domain.names import LINE
from whyrec.errors import InputError, counted, log, warn
from whyrec.models.fitting import declarations
from whyrec.models.fitting.settings import Settings
from whyrec.models.fitting.training import Training

_LARGEST_RATING = 1e12  # squares and their sums must fit in single precision


def numbered(table: pd.DataFrame, items: np.ndarray, width: int) -> tuple[People, Histories | None]:
    """The users of a tidy table whose rows have these item numbers, and its guests' baskets."""
    log, guests = is_events(table), table["user"].isna().to_numpy(bool)

    def histories(own: np.ndarray, owner: str) -> tuple[Ids, Histories]:
        rows = table if own.all() else table[own]
        ids, numbers = Ids.of(rows[owner])
        return ids, Histories.of(numbers, items[own], (len(ids), width), columns_of(rows, numbers, log))

    return People.of(*histories(~guests, "user")), histories(guests, "basket")[1] if guests.any() else None


@dataclass(frozen=True)
class Intake:
    """Reads data as one model's settings ask."""

    settings: Settings
    select: Callable[..., pd.DataFrame]  # It keeps the facts that the model uses.
    uses_facts: bool

    def kept(self, table: pd.DataFrame) -> pd.DataFrame:
        if not self.settings.leave_out:
            return table
        codes, items = pd.factorize(table["item"])
        return table[(Ids(list(dict.fromkeys(self.settings.leave_out))).numbers(items) < 0)[codes]]

    def read(self, ratings: Any, facts: Any, titles: Any) -> tuple[Training, People]:
        whole = as_interactions(ratings)
        if (table := self.kept(whole)).empty:
            raise InputError("leave_out names every item. Leave some in.")
        if self.settings.leave_out and (
            absent := set(self.settings.leave_out) - set(Ids(whole["item"].unique()).keys)
        ):
            warn(f"leave_out names {counted(len(absent), 'item')} that no row has, such as {min(absent)!r}.")
        items, numbers = Ids.of(table["item"], commonest_first=True)
        known, guests = numbered(table, numbers, len(items))
        if not len(known.users) and guests:
            log.info(
                "No row has a user, so each basket stands for one. Ask with history= (--liked), or together."
            )
            known, guests = People.of(Ids(np.arange(len(guests))), guests), None
        histories = known.histories.liked(self.settings.min_rating)
        catalog = self.catalog(items, histories.item_sums(), known.histories.ratings, facts, titles)
        catalog = replace(catalog, ordered=histories.times is not None)
        if is_events(table):
            catalog = self.of_log(catalog, Calendar.of(histories), table)
        return Training(catalog, histories, guests=guests), known

    def of_log(self, catalog: Catalog, calendar: Calendar, events: pd.DataFrame) -> Catalog:
        titles = dict(zip(catalog.items.keys, catalog.titles or (), strict=False))
        if len(fees := catalog.items.numbers(likely_fees(events, titles))):
            log.info(
                f"Took {catalog.list_titles(fees, 8)} for fees. They are never cited, and listed only by allow=."
            )
        if calendar.now and (late := int((events["timestamp"] > calendar.now + 7 * DAY).sum())):
            day = time.strftime("%Y-%m-%d", time.gmtime(min(calendar.now, 2e11)))
            warn(
                f"The log all but ends on {day}, so that day is taken as now. Later: {counted(late, 'row')}."
            )
        return replace(catalog, calendar=calendar, fees=np.sort(fees[fees >= 0]), ordered=True)

    def catalog(
        self, items: Ids, counts: np.ndarray, ratings: np.ndarray | None, facts: Any, titles: Any
    ) -> Catalog:
        ratings = None if ratings is None or np.isnan(ratings).all() else ratings[~np.isnan(ratings)]
        if ratings is None and self.settings.min_rating is not None:
            raise InputError("min_rating is set, but there is no column of ratings. Leave it out.")
        if not counts.any():
            raise InputError(f"No row is rated {self.settings.min_rating or 0:g} or more. Lower min_rating.")
        if ratings is not None and (largest := max(ratings.max(), -ratings.min())) > _LARGEST_RATING:
            raise InputError(
                f"A rating of {largest:g} is too large to be one. Check the column, or take logarithms."
            )
        like_from = None if ratings is None else chosen_like(ratings, self.settings.like_from)
        top = None if ratings is None else float(ratings.max())
        catalog = Catalog(items, None, Facts.none(len(items)), counts, like_from, top_rating=top)
        table, named = (None, {}) if facts is None else facts_and_titles(facts, Hints(rated=items.keys))
        catalog = catalog.titled(named or None if titles is None else as_titles(titles, items.keys))
        if table is not None and len(table):
            if self.uses_facts:
                check_shared_items(items.values, table["item"])
            catalog = declarations.declared(catalog, table, self.settings)
            catalog = catalog.stating(self.selected(table, catalog.facts, strict=True))
            if self.uses_facts and (bare := int((np.diff(catalog.facts.holds.indptr) == 0).sum())):
                log.info(
                    f"{bare:,} of the {len(items):,} items have no facts. They can still be recommended."
                )
        return self.named(catalog)

    def selected(self, table: pd.DataFrame, facts: Facts, strict: bool) -> pd.DataFrame:
        """The facts that the model uses, and those that were declared for its rules."""
        chosen = self.select(table, strict=strict)
        declared = table[table["predicate"].isin([facts.family, *facts.private])]
        return pd.concat([chosen, declared]) if len(declared) else chosen

    def named(self, catalog: Catalog) -> Catalog:
        """With the lines that its titles show, and with its noun and verb."""
        return declarations.worded(declarations.lined(catalog, self.select), self.settings)

    def extended(self, old: Catalog, facts: Any, titles: Any) -> Catalog:
        """With the items of `facts` that it lacks."""
        known = old.facts.objects_by_predicate()
        if old.facts.found_lines:
            known.pop(LINE, None)
        table, named = facts_and_titles(facts, Hints(predicates=known))
        new = old.items.numbers((table := self.kept(table))["item"]) < 0
        if not new.all():
            warn(f"Skipped {counted(table['item'][~new].nunique(), 'item')} that the model already has.")
        items = old.items.extended(Ids.of(table["item"][new])[0]) if new.any() else old.items
        catalog = replace(old, items=items).stating(
            self.selected(worded_like(table[new], known), old.facts, strict=False)
        )
        catalog = catalog.titled(named or None if titles is None else as_titles(titles))
        catalog = declarations.in_known_lines(catalog, len(old))
        if len(strangers := catalog.strangers(len(old))):
            warn(
                f"No fact links {counted(len(strangers), 'new item')} to a rated one, so nothing speaks for "
                f"{catalog.list_titles(strangers)}."
            )
        return catalog
