"""Reading a later export as the first one was read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from whyrec.data.plans.opening import open_table
from whyrec.data.plans.plan import PICKS, Answer, Doubt, Plan
from whyrec.data.plans.sniffing import Sniffed, sniff
from whyrec.data.plans.unfolding import unfolded
from whyrec.data.sources import is_path
from whyrec.data.tables.columns import ITEM, USER
from whyrec.data.tables.formats import first_line
from whyrec.data.tables.table import Form, MissingColumnError, Table, listed, named, shown
from whyrec.errors import log, unvoiced


def sniff_like(source: Any, earlier: Plan, settings: Mapping[str, Any], name: str = "The ratings") -> Sniffed:
    """Sniff by an earlier plan, as far as the columns are the same. The caller's `settings` come before it."""
    if is_path(source) and _has_another_form(source, earlier):
        earlier = replace(earlier, form=Form())
    given = Plan.of(**settings)
    table = open_table(source, earlier.settled(settings), name)
    with unvoiced():
        names = unfolded(table, _found_in(table, earlier.settled(settings)))[0].names
    if lost := [
        column for column in given.used if column in earlier.columns and named(column, names) is None
    ]:
        culprits = "the setting that names" if len(lost) == 1 else "the settings that name"
        raise MissingColumnError(
            f"{table.name}: {_difference(earlier, names)} Correct {culprits} {listed(lost, 60)}. "
            "If the earlier files are still read, restore the names in this one instead.",
            table.name,
        )
    kept = _still_true(earlier, names, [named(column, names) for column in given.used])
    sniffed = sniff(table, kept.settled(settings))
    added = [name for name in sniffed.plan.ignore if name not in kept.ignore]
    plan = replace(sniffed.plan, ignore=tuple(dict.fromkeys([*earlier.ignore, *added])))
    changes = _changes(table, earlier, plan, given)
    found = [*sniffed.doubts, *_new_statuses(earlier, plan)]
    plan = replace(plan, statuses=tuple(sorted({*earlier.statuses, *plan.statuses})))
    if changes and set(earlier.columns_of("status")) - set(names):
        # An update can't take back the cancelled orders that it has counted.
        new = set(names) - set(earlier.columns)
        found = [replace(doubt, stops=doubt.stops or _may_skip_by(doubt, new)) for doubt in found]
    if changes and any(doubt.stops for doubt in found):
        first, *others = sorted(found, key=lambda doubt: not doubt.stops)
        doubts = [replace(first, text=f"{changes[0].text} So {first.text}"), *others]
        return replace(sniffed, plan=plan, doubts=doubts)
    return replace(sniffed, plan=plan, doubts=[*changes, *found])


def _new_statuses(earlier: Plan, plan: Plan) -> list[Doubt]:
    """The caller chose what to skip among the statuses of an earlier export, and may not know of these."""
    new = [word for word in plan.statuses if word not in earlier.statuses]
    name = next((name for name in plan.columns_of("status") if name in plan.skip), None)
    if not (new and name and earlier.columns):
        return []
    advice = Answer("To skip them", {"skip": {name: [*plan.skip[name], *new]}})
    return [Doubt(f"rows with a status that is new, {listed(new)}, were counted.", [advice])]


def _may_skip_by(doubt: Doubt, columns: set[str]) -> bool:
    return any(columns.intersection(answer.settings.get("skip", ())) for answer in doubt.answers)


def _has_another_form(path: Any, earlier: Plan) -> bool:
    """Tell whether this is a plain table of users and items, where the first file needed a layout or a separator."""
    form = earlier.form
    if (form.layout, form.separator, form.header) == (None, None, None):
        return False
    names = first_line(path, Form(form.encoding))
    is_same_header = form.layout == "lists" or tuple(names) == earlier.columns
    return bool(USER.matches(names) and ITEM.matches(names)) and not (is_same_header and len(names) > 2)


def _found_in(table: Table, earlier: Plan) -> Plan:
    """Drop the paths whose first step the table lacks, which could not be unfolded."""
    heads = {name.partition(".")[0] for name in table.names}
    roles = {
        role: tuple(name for name in earlier.columns_of(role) if name.partition(".")[0] in heads)
        for role in PICKS
    }
    return Plan(earlier.form, {role: names for role, names in roles.items() if names})


def _still_true(earlier: Plan, names: list[str], picked: list[str | None]) -> Plan:
    """Keep the roles whose columns are still there. The others are open again, to the new columns alone."""
    skip = {name: values for name, values in earlier.skip.items() if name in names}
    returns = {name: values for name, values in earlier.returns.items() if name in names}
    if not _is_same_export(earlier, names):
        return Plan(earlier.form, events=earlier.events, kinds=earlier.kinds, skip=skip, returns=returns)
    free = [name for name in names if name not in picked]
    roles = _kept_roles(earlier, free, has_new_columns=bool(set(names) - set(earlier.columns)))
    ignore = tuple(earlier.ignore)
    if len(roles) < len(PICKS):
        ignore += tuple(name for name in earlier.columns if name not in earlier.used and name in free)
    if not roles.get("status"):  # A column that was all empty then may say something now.
        roles.pop("status", None)
    return replace(
        earlier,
        roles=roles,
        skip=skip,
        returns=returns,
        context=tuple(name for name in earlier.context if name in names),
        ignore=ignore,
    )


def _is_same_export(earlier: Plan, names: list[str]) -> bool:
    return set(earlier.columns) <= set(names) or len(set(names) & set(earlier.columns)) > len(names) / 2


def _kept_roles(earlier: Plan, free: list[str], has_new_columns: bool) -> dict[str, tuple[Any, ...]]:
    """A role that had no column stays without one, unless a new column might fill it."""
    roles = {}
    for role in PICKS:
        kept = tuple(name for name in earlier.columns_of(role) if name in free)
        if kept or not (has_new_columns or earlier.column(role)):
            roles[role] = kept
    return roles


def _difference(earlier: Plan, names: Sequence[str]) -> str:
    gone = [name for name in earlier.columns if name not in names]
    new = [name for name in names if name not in earlier.columns]
    parts = [f"{verb} {listed(own, 60)}" for verb, own in (("lacks", gone), ("adds", new)) if own]
    return f"its columns have changed since the model was fitted: it {', and '.join(parts)}." if parts else ""


def _changes(table: Table, earlier: Plan, plan: Plan, given: Plan) -> list[Doubt]:
    """Raise a doubt if the reading differs, and otherwise tell of the columns that came and went."""
    gone = [name for name in earlier.columns if name not in plan.columns]
    if not (said := _difference(earlier, plan.columns)):
        return []
    moved = [role for role in PICKS if role not in given.roles and plan.column(role) != earlier.column(role)]
    effects = [f"the {role} is {shown(name) if (name := plan.column(role)) else 'missing'}" for role in moved]
    effects += [f"no row is skipped by {shown(name)}" for name in earlier.skip if name in gone]
    effects += [f"no return is told by {shown(name)}" for name in earlier.returns if name in gone]
    if not effects:
        log.info(f"{table.name}: {said}")
        return []
    return [Doubt(f"{said} Now {', and '.join(effects)}.")]
