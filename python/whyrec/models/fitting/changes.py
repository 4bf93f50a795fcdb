"""What a refit's data has lost, next to the model's. A nightly job has nobody to notice it otherwise."""

from collections.abc import Iterable

import pandas as pd

from whyrec.data.tables.columns import folded
from whyrec.data.tables.table import listed
from whyrec.domain.calendar import DAY
from whyrec.domain.catalog import Catalog
from whyrec.domain.events import LISTED
from whyrec.domain.facts import Facts
from whyrec.domain.ids import Ids
from whyrec.domain.names import LINE, WORDS, predicate_name
from whyrec.domain.people import People
from whyrec.errors import InputError, counted, warn
from whyrec.models.fitting.fitted import Fitted

_FEWEST_RESPELLED, _MANY_RESPELLED = 3, 0.25
_SHRUNK = 0.25  # Data below this share of the model's may be an export that was cut short.


def check_changes(old: Fitted, catalog: Catalog, known: People, statements: pd.DataFrame | None) -> None:
    _check_spelling("item", old.catalog.items, catalog.items)
    if old.known is not None:
        _check_spelling("user", old.known.users, known.users)
        _warn_of_shrinking(len(old.known.histories.items), len(known.histories.items))
    _warn_of_dropped_events(old, known)
    _warn_of_lost("catalog", _usual_predicates(old.catalog.facts), catalog.facts.predicate_names)
    if statements is not None and len(statements) and old.traits.attributes is not None:
        _warn_of_lost("table of users", old.traits.attributes.traits.names, statements["attribute"].unique())


def _check_spelling(role: str, old: Ids, new: Ids) -> None:
    """A spreadsheet drops leading zeros. The lists would then have ids that the shop doesn't."""
    before = {key.lstrip("0"): key for key in old.keys if key.isdecimal()}
    pairs = [
        (before[key.lstrip("0")], key)
        for key in new.keys
        if key.isdecimal() and key.lstrip("0") in before and old.number(key) < 0
    ]
    if len(pairs) < _FEWEST_RESPELLED:
        return
    was, now = pairs[0]
    message = (
        f"The ids of {counted(len(pairs), role)} differ from the model's by leading zeros: it has {was!r}, "
        f"and the data has {now!r}. Export the ids as text, as before. If the change is meant, fit a new model."
    )
    # Stray events, or a second shop's ids beside the first's, must not hold up every refit.
    if sum(new.number(was) < 0 for was, _ in pairs) >= _MANY_RESPELLED * len(old):
        raise InputError(message)
    warn(message)


def _warn_of_shrinking(had: int, has: int) -> None:
    if has < _SHRUNK * had:
        warn(
            f"This data has {has:,} pairs of a user and an item, where the model had {had:,}. A refit keeps only "
            "what it is given, so check that the export is whole. To add new rows, use update."
        )


def _warn_of_dropped_events(old: Fitted, new: People) -> None:
    """What `update` took in is lost, unless the refit's data has it too."""
    if old.known is None or not old.catalog.semantics.dated:
        return
    held, given = old.known.histories.times, new.histories.times
    if held is None or given is None or not len(given):
        return
    if later := int(((held > given.max() + DAY) & (held < LISTED)).sum()):
        warn(
            f"The model had {counted(later, 'event')} later than all of this data, and a refit keeps only what it "
            "is given. If those came by update, add them to the data."
        )


def _usual_predicates(facts: Facts) -> list[str]:
    """A graph's rare predicates come and go, and so do the facts that are found in titles."""
    least = 0.1 * facts.holds.shape[0]
    names = facts.predicate_names - {predicate_name(LINE), predicate_name(WORDS)}
    return sorted(name for name in names if facts.counts[facts.with_predicate(name)].sum() > least)


def _warn_of_lost(table: str, had: Iterable[str], has: Iterable[str]) -> None:
    present = set(map(folded, has))
    if lost := [name for name in had if folded(name) not in present]:
        warn(
            f"The {table} has changed since the model was fitted: it lacks {listed(lost)}. Filters, rules and "
            "requests that name those will find nothing. If a column was renamed, give it its old name."
        )
