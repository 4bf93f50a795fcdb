"""The caller's tables, as the numbers that a fit works on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import as_titles, check_shared_items
from whyrec.data.catalog import Hints
from whyrec.data.event_table import first_activity, warn_of_unknown_kinds
from whyrec.data.events import as_reported
from whyrec.data.facts import combine, facts_and_titles
from whyrec.data.likes import chosen_like
from whyrec.data.matching import worded_like
from whyrec.data.products import fees_among, is_named_as_fee
from whyrec.domain.calendar import DAY, Calendar
from whyrec.domain.catalog import Catalog
from whyrec.domain.events import LISTED
from whyrec.domain.facts import Facts
from whyrec.domain.histories import Histories
from whyrec.domain.ids import Ids
from whyrec.domain.interactions import Activity
from whyrec.domain.kinds import DEFAULT_KINDS, Kinds
from whyrec.domain.names import LINE
from whyrec.domain.people import People
from whyrec.domain.population import Population
from whyrec.errors import InputError, counted, log, spelled, warn
from whyrec.models.fitting import declarations
from whyrec.models.fitting.settings import Settings
from whyrec.models.fitting.training import Training

_LARGEST_RATING = 1e12  # Squares and their sums must fit in single precision.


def activity_to_fit(ratings: Any, kinds: Kinds = DEFAULT_KINDS) -> Activity:
    """Read the caller's table. `kinds` are those of the model that is being refitted."""
    if isinstance(ratings, Activity):
        return ratings
    table = as_reported(ratings, kinds)
    activity = first_activity(table, kinds)
    warn_of_unknown_kinds(table, activity.semantics.kinds)
    return activity


@dataclass(frozen=True)
class InputReader:
    """Reads data as one model's settings ask."""

    settings: Settings
    select: Callable[..., pd.DataFrame]  # It keeps the facts that the model uses.
    uses_facts: bool

    def _left_out(self, items: Any) -> np.ndarray:
        return Ids(list(dict.fromkeys(self.settings.leave_out))).numbers(items) >= 0

    def kept(self, table: pd.DataFrame) -> pd.DataFrame:
        """Drop the rows of the items that the settings leave out."""
        if not self.settings.leave_out:
            return table
        codes, items = pd.factorize(table["item"])
        return table[~self._left_out(items)[codes]]

    def unrated(self, catalog: Catalog, facts: pd.DataFrame) -> pd.DataFrame:
        """Return the facts of the items that no row has."""
        return self.kept(facts[catalog.items.numbers(facts["item"]) < 0])

    def kept_activity(self, activity: Activity) -> Activity:
        if not self.settings.leave_out:
            return activity
        return activity.without_items(self._left_out(activity.items.values))

    def _population(self, whole: Activity) -> Population:
        if not len(activity := self.kept_activity(whole)) and self.settings.leave_out:
            raise InputError("leave_out names every item. Leave some in.")
        if absent := set(self.settings.leave_out or ()) - set(whole.items.keys):
            warn(f"leave_out names {counted(len(absent), 'item')} that no row has, such as {min(absent)!r}.")
        population = Population.of(activity)
        if not len(population.items):
            raise InputError("No event is left. Give some purchases, or a kind with a weight above 0.")
        if len(population.known.histories.items) or not (guests := population.guests):
            return population
        log.info(
            f"No row has a user, so each basket stands for one. Ask with {spelled(history=...)}, or together."
        )
        return Population(population.items, People.of(Ids(np.arange(len(guests))), guests), None)

    def read(self, ratings: Any, facts: Any, titles: Any) -> tuple[Training, People]:
        activity = activity_to_fit(ratings)
        population = self._population(activity)
        known, semantics = population.known, activity.semantics
        histories = replace(known.histories, ledger=None).liked(self.settings.min_rating)
        catalog = self.catalog(
            population.items, histories.item_sums(), known.histories.ratings, facts, titles
        )
        catalog = replace(catalog, ordered=activity.ordered, kinds=semantics.kinds)
        if semantics.is_log:
            catalog = self.of_log(catalog, Calendar.of(histories), population.people_by_item(), histories)
        return Training(catalog, histories, guests=population.guests), known

    def of_log(
        self, catalog: Catalog, calendar: Calendar, people: np.ndarray, histories: Histories
    ) -> Catalog:
        """Add a log's calendar and fees to the catalog. `people` is how many have each item, guests included."""
        # A fee is seldom in the catalog, and its id is then all that names it.
        named = zip(catalog.items.keys, catalog.titles or (), strict=False)
        titles = {key: title for key, title in named if title or not is_named_as_fee(key)}
        if len(fees := catalog.items.numbers(fees_among(pd.Series(people, catalog.items.values), titles))):
            log.info(
                f"Took {catalog.list_titles(fees, 8)} for fees. They are never cited, and listed only by allow=."
            )
        assert histories.events is not None
        times = histories.events.times
        if calendar.now and (late := int(((times > calendar.now + 7 * DAY) & (times < LISTED)).sum())):
            day = time.strftime("%Y-%m-%d", time.gmtime(min(calendar.now, 2e11)))
            warn(
                f"The log all but ends on {day}, so that day is taken as now. Later: {counted(late, 'row')}."
            )
        return replace(catalog, calendar=calendar, fees=np.sort(fees))

    def catalog(
        self, items: Ids, counts: np.ndarray, ratings: np.ndarray | None, facts: Any, titles: Any
    ) -> Catalog:
        ratings = None if ratings is None or np.isnan(ratings).all() else ratings[~np.isnan(ratings)]
        self._check(counts, ratings)
        like_from, top = None, None
        if ratings is not None:
            like_from, top = chosen_like(ratings, self.settings.like_from), float(ratings.max())
        catalog = Catalog(items, None, Facts.none(len(items)), counts, like_from, top_rating=top)
        hints = Hints(items.keys, family=self.settings.family, private=self.settings.private)
        table, named = (None, {}) if facts is None else facts_and_titles(facts, hints)
        catalog = catalog.titled(named or None if titles is None else as_titles(titles, items.keys))
        if table is not None and len(table):
            catalog = self._stating(catalog, table)
        return self.named(catalog)

    def _check(self, counts: np.ndarray, ratings: np.ndarray | None) -> None:
        if ratings is None and self.settings.min_rating is not None:
            raise InputError("min_rating is set, but there is no column of ratings. Leave it out.")
        if not counts.any():
            raise InputError(f"No row is rated {self.settings.min_rating or 0:g} or more. Lower min_rating.")
        if ratings is not None and (largest := max(ratings.max(), -ratings.min())) > _LARGEST_RATING:
            raise InputError(
                f"A rating of {largest:g} is too large to be one. Check the column, or take logarithms."
            )

    def _stating(self, catalog: Catalog, table: pd.DataFrame) -> Catalog:
        if self.uses_facts:
            check_shared_items(catalog.items.values, table["item"])
        catalog = declarations.declared(catalog, table, self.settings)
        catalog = catalog.stating(self.selected(table, catalog.facts, strict=True))
        if self.uses_facts and (bare := int((np.diff(catalog.facts.holds.indptr) == 0).sum())):
            log.info(
                f"{bare:,} of the {len(catalog.items):,} items have no facts. They can still be recommended."
            )
        return catalog

    def selected(self, table: pd.DataFrame, facts: Facts, strict: bool) -> pd.DataFrame:
        """Return the facts that the model uses, and those that were declared for its rules."""
        chosen = self.select(table, strict=strict)
        declared = table[table["predicate"].isin([facts.family, *facts.private])]
        return pd.concat([chosen, declared]) if len(declared) else chosen

    def named(self, catalog: Catalog) -> Catalog:
        """Add the lines that the catalog's titles show, and its noun and verb."""
        return declarations.worded(declarations.lined(catalog, self.select), self.settings)

    def extended(self, old: Catalog, facts: Any, titles: Any, encoded: Ids | None = None) -> Catalog:
        """Add the items of `facts` that the catalog lacks, and the `encoded` ones, which may have only a vector."""
        known = old.facts.objects_by_predicate()
        if old.facts.found_lines:
            known.pop(LINE, None)
        table, named = (
            (combine([]), {}) if facts is None else facts_and_titles(facts, Hints(predicates=known))
        )
        new = old.items.numbers((table := self.kept(table))["item"]) < 0
        if not new.all():
            warn(f"Skipped {counted(table['item'][~new].nunique(), 'item')} that the model already has.")
        items = old.items.extended(Ids.of(table["item"][new])[0]) if new.any() else old.items
        if encoded and old.vectors:
            has_vector = old.vectors.items.numbers(encoded.values) >= 0
            items = items.including(Ids(encoded.values[has_vector & ~self._left_out(encoded.values)]))
        catalog = replace(old, items=items).stating(
            self.selected(worded_like(table[new], known), old.facts, strict=False)
        )
        catalog = catalog.titled(named or None if titles is None else as_titles(titles))
        catalog = declarations.in_known_lines(catalog, len(old))
        strangers = catalog.strangers(len(old))
        if catalog.vectors and catalog.vectors.are_telling:
            strangers = strangers[~catalog.unit_vectors[strangers].any(axis=1)]
        if len(strangers):
            warn(
                f"No fact links {counted(len(strangers), 'new item')} to a rated one, so nothing speaks for "
                f"{catalog.list_titles(strangers)}."
            )
        return catalog
