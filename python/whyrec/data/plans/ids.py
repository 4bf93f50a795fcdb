"""Whether the values bear out the columns that were taken for users, items and baskets, and none has a rival."""

import numpy as np
import pandas as pd

from whyrec.data.plans.bystanders import is_harmless
from whyrec.data.plans.counting import are_returns, void_in
from whyrec.data.plans.draft import Draft
from whyrec.data.plans.labels import described
from whyrec.data.plans.moments import holds_times, sampled_seconds
from whyrec.data.plans.names import Fit, fit_of, name_of, words
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.sample import ENOUGH, Cells, percent
from whyrec.data.tables.columns import is_attribute
from whyrec.data.tables.table import listed, shown

_TWO_DAYS = 2 * 86_400
_MANY = 50  # In this many rows, some user and some item should come twice.


def is_an_id(name: str, cells: Cells) -> bool:
    """Tell whether it repeats as ids do, and is no measure."""
    if (
        not 3 <= len(cells) <= 0.95 * cells.rows
        or holds_times(name, cells)
        or cells.are_clock_times
        or cells.are_records
    ):
        return False
    if cells.are_numbers and (cells.texts.str.contains(r"[.,$€£%]").any() or cells.number_lines):
        return False
    if _are_addresses(cells):
        return not name_of(name).all & words("names", "foreign")
    if name_of(name).own & words("basket", "sure") and not name_of(name).own & words("names", "property"):
        return True
    telling = name_of(name).all - words("names", "id", "name")
    return not telling & words("leftovers", "money", "extent") and not (telling and is_harmless(name))


def _are_addresses(cells: Cells) -> bool:
    return cells.share(cells.texts.str.fullmatch(r"\S+@\S+")) > 0.9


def _may_be_a_measure(name: str, cells: Cells) -> bool:
    """Ids that are numbers have about one length, or a name that says what they are."""
    lengths = cells.texts.str.len()
    return (
        cells.are_numbers
        and (lengths.nunique() > 1 or lengths.max() < 3)
        and not name_of(name).own & words("names", "id")
    )


def _ids(draft: Draft, among: list[str]) -> dict[str, Cells]:
    return {name: draft.sample[name] for name in among if is_an_id(name, draft.sample[name])}


def _is_to_check(draft: Draft, role: str) -> bool:
    return bool(draft.plan.column(role)) and role not in draft.given.roles and not draft.has_asked(role)


def _offer(draft: Draft, role: str, fault: str, rivals: list[str], is_slight: bool = False) -> None:
    name = str(draft.plan.column(role))
    draft.doubt(
        f"took {described(name, draft.sample[name])} for the {role}, though {fault}.",
        *(Answer(f"If it is {shown(each)}", pick(role, each)) for each in rivals[:4]),
        Answer("If it is another", pick(role, ...)),
        *[Answer("If there is none", pick(role) | {"ignore_columns": [name]})] * (role == "basket"),
        Answer("If that is right", pick(role, *draft.plan.columns_of(role))),
        about=rivals,
        is_slight=is_slight,
    )


def _judge(draft: Draft, role: str, rivals: list[str], fault: str | None) -> None:
    """A role is taken in silence if its name and its values speak for it, and those of no other column do."""
    is_slight = False
    if fault is None and fit_of(role, str(draft.plan.column(role))) == Fit.LOOSE:
        fault, is_slight = "its name may mean something else", True
    if fault is None and rivals:
        fault = f"{' or '.join(described(name, draft.sample[name]) for name in rivals[:4])} might be it"
    if fault:
        _offer(draft, role, fault, rivals, is_slight)


def doubt_namesakes(draft: Draft, role: str) -> None:
    """Doubt names, where an id that goes with them shows that a few stand for several people or things."""
    names = draft.cells(role)
    if names is None or not _is_to_check(draft, role) or names.share(names.texts.str.contains(" ")) < 0.5:
        return
    for other in (name for name in draft.free if name_of(name).own & words("names", "id")):
        ids = draft.sample[other]
        is_finer = len(names) < len(ids) <= 1.25 * len(names) and ids.rows >= names.rows
        if is_finer and ids.accounts_for(names, 0):
            _offer(draft, role, f"some of those names have several ids in {shown(other)}", [other])
            return


def doubt_user_column(draft: Draft) -> None:
    users, baskets = draft.cells("user"), draft.cells("basket")
    if users is None or not _is_to_check(draft, "user"):
        return
    is_per_order = baskets is not None and len(baskets) >= _MANY and users.is_like(baskets)
    found = _ids(draft, draft.unexplained)
    rivals = [name for name, cells in found.items() if _could_be_users(draft, name, cells, is_per_order)]
    fault = "nobody has a second order in it" if is_per_order and draft.is_whole else None
    is_wide = len(draft.sample) >= _MANY and len(draft.table.names) > 6
    if len(users) < 5 and is_wide and draft.plan.column("user") != "user":
        fault = "it has only a few values, as a shop's staff would"
    _judge(draft, "user", rivals, fault)


def _could_be_users(draft: Draft, name: str, cells: Cells, is_per_order: bool) -> bool:
    users, items, baskets = map(draft.cells, ("user", "item", "basket"))
    assert users is not None and items is not None
    if len(cells) < max(ENOUGH, 0 if is_per_order else len(users) / 2) or items.accounts_for(cells):
        return False
    if baskets is not None and (not baskets.decides(cells, 0.05) or cells.is_like(baskets)):
        return False  # An order has one user, and some users have several orders.
    if users.decides(cells, 0.02):
        return is_per_order and _are_addresses(cells)
    is_sure = len(users) >= ENOUGH and not is_per_order
    if cells.decides(users, 0.05):  # It tells namesakes apart, or else only one person's visits.
        are_names = users.share(users.texts.str.fullmatch(r"[^\d@]+")) > 0.9
        return are_names and (_are_addresses(cells) or len(cells) < 1.5 * len(users) or not is_sure)
    if _may_be_a_measure(name, cells) and is_sure:
        return False
    is_sure &= (fit_of("user", str(draft.plan.column("user"))) or 0) <= Fit.SURE
    has_more = baskets is not None and baskets.accounts_for(cells) and len(cells) > 1.5 * len(users)
    return not is_sure or _are_addresses(cells) or has_more


def doubt_item_column(draft: Draft) -> None:
    items = draft.cells("item")
    if items is None or not _is_to_check(draft, "item") or draft.plan.item_lists:
        return
    among = [name for name in draft.free if name in draft.unexplained or fit_of("item", name) is not None]
    found = _ids(draft, among) | {name: draft.sample[name] for name in among if "title" in name_of(name).own}
    rivals = [name for name, cells in found.items() if _could_be_items(draft, name, cells)]
    is_wide = items.rows >= _MANY and len(draft.table.names) > 4
    is_per_row = is_wide and items.are_unique and fit_of("item", str(draft.plan.column("item"))) != Fit.EXACT
    _judge(draft, "item", rivals, "no value comes twice in it" if is_per_row else None)


def _could_be_items(draft: Draft, name: str, cells: Cells) -> bool:
    users, items, baskets = map(draft.cells, ("user", "item", "basket"))
    assert items is not None
    if len(cells) < ENOUGH or any(each and each.accounts_for(cells) for each in (users, baskets)):
        return False
    taken = str(draft.plan.column("item"))
    fit = fit_of("item", taken) or Fit.EXACT
    if items.decides(cells, 0.02):  # It may be the title, of which a library has several copies.
        may_be_a_copy = fit != Fit.EXACT and not name_of(taken).own & (words("item", "sure") - {"item"})
        is_coarser = len(cells) < 0.9 * len(items) and (len(cells) > len(items) / 10 or items.are_unique)
        is_a_measure = cells.are_amounts or _may_be_a_measure(name, cells)
        return may_be_a_copy and is_coarser and not is_attribute(name) and not is_a_measure
    if (users is not None and cells.decides(users, 0.05)) or _may_be_a_measure(name, cells):
        return False
    return (fit > Fit.SURE or len(items) < ENOUGH) and len(cells) > len(items) / 2


def _groups_of_rows(draft: Draft) -> list[str]:
    """Return the columns of which each value has a few rows, all of one person."""
    users = draft.cells("user")
    return [
        name
        for name, cells in _ids(draft, draft.unexplained).items()
        if len(cells) >= ENOUGH
        and users is not None
        and cells.decides(users, 0.02)
        and not users.decides(cells, 0.02)
        and _spanning(draft, cells) < 0.1
    ]


def _spanning(draft: Draft, baskets: Cells) -> float:
    """Return the share of baskets whose rows lie days apart. A return, or another kind of event, may come later."""
    if (seconds := sampled_seconds(draft)) is None:
        return 0.0
    # Where people share a basket's id, each has a basket of their own.
    keys = {role: cells.codes for role in ("user", "event") if (cells := draft.cells(role)) is not None}
    rows = pd.DataFrame({"basket": baskets.codes, **keys, "time": seconds})
    rows = rows[baskets.filled & ~are_returns(draft.sample.frame, draft.plan)]
    times = rows.groupby(["basket", *keys])["time"].agg(["min", "max", "size"]).query("size > 1")
    return float((times["max"] - times["min"] > _TWO_DAYS).mean()) if len(times) >= 3 else 0.0


def doubt_basket_column(draft: Draft) -> None:
    baskets = draft.cells("basket")
    has_stars = fit_of("rating", draft.plan.column("rating") or "") is not None
    if "basket" in draft.given.roles or draft.has_asked("basket") or has_stars:
        return
    groups = _groups_of_rows(draft)
    if baskets is None:
        for name in groups[:1]:
            draft.doubt(
                f"{described(name, draft.sample[name])} looks like orders or visits, but was left out.",
                Answer("If it is", pick("basket", name)),
                *(Answer(f"If it is {shown(each)}", pick("basket", each)) for each in groups[1:3]),
                Answer("If not", pick("basket")),
                about=groups,
            )
        return
    fuller = [name for name in groups if draft.sample[name].rows > 1.05 * baskets.rows]
    if (spanning := _spanning(draft, baskets)) > 0.2:
        fault = f"in {percent(spanning)} of the baskets that have several rows, these lie days apart"
        _offer(draft, "basket", fault, groups)
    elif baskets.are_unique and groups:
        _offer(draft, "basket", "no value comes twice in it", groups)
    elif fuller and not draft.plan.column("event"):
        _offer(draft, "basket", f"{percent(1 - baskets.filled.mean())} of the rows lack it", fuller)


def doubt_series(draft: Draft) -> None:
    """Doubt orders whose ids begin with other letters than most, as credit notes' and quotes' do."""
    name = draft.plan.column("basket")
    if name is None or name in (*draft.plan.skip, *draft.plan.returns) or draft.plan.column("event"):
        return
    cells = draft.sample[name]
    if (
        starts := cells.texts.str.extract(r"^(\D*)\d[\d/-]*$")[0]
    ).isna().any() or not 1 < starts.nunique() <= 4:
        return
    counts = cells.filled & ~are_returns(draft.sample.frame, draft.plan)
    shares = starts[cells.codes[counts]].value_counts(normalize=True)
    if others := [f"{start}*" for start, share in shares[1:].items() if start and share > 0.02]:
        draft.doubt(
            f"the orders in {shown(name)} are of several series, and those like {listed(others)} count like the rest.",
            Answer("If they are returns", {"returns": {name: others}}),
            Answer("To skip them", {"skip": {name: others}}),
            Answer("If they count", {"skip": {name: []}}),
        )


def doubt_versions(draft: Draft) -> None:
    """Doubt rows that tell of one thing again, as each change of an order does. The sample has all statuses yet."""
    items = draft.cells("item")
    if items is None or "row_id" in draft.given.roles or not draft.has_evidence or not draft.plan.events:
        return
    basket = draft.plan.column("basket")
    own_ids = [name for name in draft.free if _is_a_rows_id(draft, name)]
    for name in [*own_ids, *[basket] * bool(basket)]:
        again = _again(draft, draft.sample[str(name)], items)
        if (again >= 0).any() and (name != basket or _has_changed(draft, again)):
            draft.doubt(
                f"{percent((again >= 0).mean())} of the rows share both {shown(name)} and the item with another, "
                "as versions of one row do, and all were read.",
                Answer("To keep only the latest of each", pick("row_id", name)),
                Answer("If each is an event of its own", pick("row_id")),
            )
            return


def _is_a_rows_id(draft: Draft, name: str) -> bool:
    own = name_of(name).all
    if not own & words("names", "id") or own - words("names", "id") - words("leftovers", "rows"):
        return False
    cells = draft.sample[name]
    owners = filter(None, map(draft.cells, ("user", "item")))
    return len(cells) > 0.3 * len(draft.sample) and all(map(cells.decides, owners))


def _again(draft: Draft, ids: Cells, items: Cells) -> np.ndarray:
    """Number the groups of rows that share an id and an item. Other rows, and returns, have -1."""
    keys = pd.Series(ids.codes * (len(items) + 1) + items.codes)
    counted = ids.filled & ~are_returns(draft.sample.frame, draft.plan)
    repeated = keys.where(counted).duplicated(keep=False).to_numpy() & counted
    return np.where(repeated, keys, -1)


def _has_changed(draft: Draft, groups: np.ndarray) -> bool:
    """Tell whether many rows come again, or some with another status. A line that is typed twice is common."""
    if draft.plan.column("event"):
        return False
    statuses = draft.plan.columns_of("status")
    void = np.any(
        [np.zeros(len(groups), bool), *(void_in(name, draft.sample.frame[name]) for name in statuses)], 0
    )
    rows = pd.DataFrame({"group": groups, "void": void})[groups >= 0]
    is_undone = (rows.groupby("group")["void"].nunique() > 1).sum() >= 2
    return bool(is_undone or (len(rows) > 0.3 * len(groups) and _has_quantities(draft)))


def _has_quantities(draft: Draft) -> bool:
    """Without them, an order has a row for each unit."""
    return len(draft.cells("quantity") or ()) > 1
