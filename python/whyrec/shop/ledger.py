"""Following the store's events, and crediting each to the list that led to it.

Any worker may take the next turn. A turn's credits, totals and position are one transaction, so a kill neither
skips an event nor counts it twice. Whenever an event comes, all of that person's events with its item are read again.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from whyrec.data.database import records
from whyrec.data.database.event_store import Store
from whyrec.data.database.records import Book, Credit, Entry, Exposure, Outcome, Shelf
from whyrec.data.database.schema import ITEM_TOTALS, TOTALS
from whyrec.domain.kinds import Kinds
from whyrec.shop import attribution
from whyrec.shop.attribution import Accounting, Step
from whyrec.shop.lineup import Lineup
from whyrec.shop.recorder import PAUSE
from whyrec.shop.shown import DAY, Shown, decode, first_id, locate, time_of

_TURN = 500  # One transaction takes this many events, or people.
_GRACE = 5  # seconds for which an event waits for its list's record, which another worker may still hold
_HELD = 3600  # seconds for which a worker may have held a record, while the database was down
# An experiment that this project file lacks ends so many seconds after its last list, as another machine may run it.
_LINGER = 600
_DROPPED = 5000  # One transaction removes this many old pages.

Pair = tuple[str | None, str | None, str]  # A pair is a user, or else a guest's basket, and an item.


def settle(store: Store, lineup: Lineup, kinds: Kinds, patience: float) -> bool:
    """Credit the events that have come. False if some were left after `patience` seconds."""
    if not lineup.plain:  # Without the project file, they would be credited by other settings than its own.
        return True
    accounting = lineup.accounting(kinds)
    deadline, wanted = time.monotonic() + patience, store.position()
    while not records.is_settled(store, wanted):
        with records.opened(store) as book:
            book.end_experiments(but=lineup.designs, shown_before=time.time() - _LINGER)
            _take_turn(book, accounting)
        if records.is_settled(store, wanted):
            break
        if time.monotonic() > deadline:
            return False
        time.sleep(PAUSE)
    return True


def drop_old(store: Store, keep_days: float, between: Callable[[], None] = lambda: None) -> None:
    """Remove the records that have had their time, in turns. The totals of placements stay."""
    oldest = time.time() - keep_days * DAY
    while True:
        with records.opened(store) as book:
            book.drop_days(ITEM_TOTALS, int(oldest // DAY))
            if book.drop_pages(first_id(oldest), _DROPPED) < _DROPPED:
                return
        between()
        time.sleep(PAUSE)


def _pair(entry: Entry) -> Pair:
    return entry.user, entry.basket if entry.user is None else None, entry.item


def _take_turn(book: Book, accounting: Accounting) -> None:
    new, merged, until = _next_changes(book)
    touched = {_pair(step.entry) for step in accounting.steps(new)}
    # Those who were merged, or exposed for the first time, are read whole.
    whole = book.unsettled(_TURN) | merged
    users = {user for user, _, _ in touched if user is not None}
    baskets = {basket for _, basket, _ in touched if basket is not None}
    entries = book.entries_of(whole, (), None, until)
    partial = book.entries_of(users - whole, baskets, {item for _, _, item in touched}, until)
    by_pair: defaultdict[Pair, list[Entry]] = defaultdict(list)
    for entry in entries + [entry for entry in partial if _pair(entry) in touched]:
        by_pair[_pair(entry)].append(entry)
    steps = {pair: accounting.steps(own) for pair, own in by_pair.items()}
    _credit(book, steps, accounting.window)
    # A new exposure can't be counted from a few of the person's items, so it waits for a turn that reads them whole.
    exposures = [each for each in book.exposures(users | whole) if each.settled or each.user in whole]
    _follow(book, exposures, steps)
    book.advance(until)


def _next_changes(book: Book) -> tuple[list[Entry], set[str], int]:
    """Return the next events, the accounts that visitors were merged into meanwhile, and the position that they
    reach.
    """
    until = book.latest_position()
    after = book.first_to_credit(until)
    new, merged = book.entries_between(after, until, _TURN), book.merged(after, until, _TURN)
    if len(new) == _TURN:
        until = new[-1].position
    if len(merged) == _TURN:
        until = min(until, max(merged))
    now = time.time()
    pages = {entry.position: found[0] for entry in new if (found := locate(entry.list))}
    young = {
        position: page
        for position, page in pages.items()
        if abs(now - position / 1e6) < _GRACE
        and abs(now - time_of(page)) < _HELD  # A position is a time of arrival.
    }
    recorded = book.pages(set(young.values()))
    until = min([until, *(position - 1 for position, page in young.items() if page not in recorded)])
    accounts = {account for position, account in merged.items() if position <= until}
    return [entry for entry in new if entry.position <= until], accounts, until


def _shelves(item: str, steps: Iterable[Step], pages: Mapping[str, list[Shown]]) -> dict[str, Shelf]:
    """Find where each list that these events name showed the item. Once its record is gone, an earlier credit tells."""
    shelves = {}
    for _, _, entry in steps:
        if entry.list is None or (found := locate(entry.list)) is None:
            continue
        page, place = found
        if page not in pages and entry.credit:
            shelves[entry.list] = entry.credit.shelf
        elif place < len(pages.get(page, ())) and item in (shown := pages[page][place]).items:
            reason = shown.reasons[shown.items.index(item)]
            shelves[entry.list] = Shelf(int(time_of(page) // DAY), *shown[:3], reason)
    return shelves


def _credit(book: Book, steps: Mapping[Pair, list[Step]], window: float) -> None:
    """The totals get the difference between what each event earns now and what it had earned."""
    named = {found[0] for own in steps.values() for step in own if (found := locate(step.entry.list))}
    pages = {page: decode(lists) for page, lists in book.pages(named).items()}
    changed: dict[int, Credit] = {}
    totals: defaultdict[Shelf, Any] = defaultdict(lambda: np.zeros(3))
    by_item: defaultdict[tuple[int, str], Any] = defaultdict(lambda: np.zeros(3))
    for (_, _, item), own in steps.items():
        earned = attribution.credits(own, _shelves(item, own, pages), window)
        for _, _, entry in own:
            old = entry.credit
            nothing = Credit(old.shelf, 0, 0, 0.0) if old else None
            new = earned.get(entry.position, nothing)
            if new is None or new == old:
                continue
            changed[entry.position] = new
            for credit, sign in ((new, 1), (old, -1)) if old else ((new, 1),):
                totals[credit.shelf] += sign * np.array(credit[1:])
                by_item[credit.shelf.day, item] += sign * np.array(credit[1:])
    book.put_credits(changed)
    book.add(TOTALS, {shelf: (0, 0, *_plain(sums)) for shelf, sums in totals.items()})
    book.add(ITEM_TOTALS, {key: (0, *_plain(sums)) for key, sums in by_item.items()})


def _plain(sums: np.ndarray) -> tuple[int, int, float]:
    return int(sums[0]), int(sums[1]), float(sums[2])


def _follow(book: Book, exposures: list[Exposure], steps: Mapping[Pair, list[Step]]) -> None:
    """Bring each exposed person's outcome up to date. It is a sum over their items."""
    by_user: defaultdict[str | None, list[list[Step]]] = defaultdict(list)
    for (user, _, _), own in steps.items():
        by_user[user].append(own)
    changed = []
    for exposure in exposures:
        sums = np.array(exposure.outcome) if exposure.settled else np.zeros(len(Outcome._fields))
        for own in by_user[exposure.user]:
            sums += attribution.outcome(own, exposure.since)
            if exposure.settled:
                counted = [step for step in own if step.entry.position <= book.position]
                sums -= attribution.outcome(counted, exposure.since)
        clicks, purchases, revenue, purchases_before, revenue_before = sums.round(6).tolist()
        outcome = Outcome(int(clicks), int(purchases), revenue, int(purchases_before), revenue_before)
        changed.append(exposure._replace(settled=True, outcome=outcome))
    book.put_exposures(changed)
