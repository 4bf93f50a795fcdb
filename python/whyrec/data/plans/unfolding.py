"""A table of any shape, to rows that each hold a person and an item."""

from dataclasses import replace

from whyrec.data.plans.names import Fit, fit_of, name_of, words
from whyrec.data.plans.plan import Plan
from whyrec.data.tables import nested
from whyrec.data.tables.columns import ITEMS, folded
from whyrec.data.tables.labelled import labels_in
from whyrec.data.tables.shapes import long_form
from whyrec.data.tables.table import Table, named
from whyrec.data.tables.values import are_empty


def unfolded(table: Table, given: Plan) -> tuple[Table, list[str]]:
    """Give the table a column for each path and a row for each line. Also return the lists whose lines those are."""
    table = nested.flattened(long_form(table, given.form.layout))
    hiding = [name for name in table.names if _hides_roles(table, name, given)]
    table = nested.with_spelled_records(table, hiding)
    if not (paths := nested.paths_in_lists(table)):
        return table, []
    lists = list(dict.fromkeys(name for path in _wanted(table, paths, given) for name in paths[path]))
    table = nested.with_lines(table, lists)
    empty = [name for name in lists if name in table.names and are_empty(table.frame[name]).all()]
    table = replace(table, frame=table.frame.drop(columns=empty))
    # A list that stays folded, such as one of payments, may yet say what became of the order.
    for name in [name for name in table.names if any(name in passed for passed in paths.values())]:
        table = nested.with_last(table, name, _may_be_a_status)
    return table, lists


def _may_be_a_status(path: str) -> bool:
    return bool(name_of(path.rpartition(".")[2]).own & (words("status", "sure") | words("event", "possible")))


def _wanted(table: Table, paths: dict[str, tuple[str, ...]], given: Plan) -> list[str]:
    """Return the paths into lists that were picked, or that hold the items or the people."""
    picked = (named(column, [*table.names, *paths]) for column in given.used)
    wanted = [path for path in picked if path in paths]
    plain = [name for name in table.names if all(name not in lists for lists in paths.values())]
    lacking = [
        role for role in ("user", "item") if role not in given.roles and _best_fit(role, plain) is None
    ]
    if "item" not in given.roles:
        wanted += _paths_of_items(table, paths)
    if "user" in lacking:
        wanted += _path_of_users(table, paths, is_alone=not wanted)
    if "item" in lacking and not wanted:
        wanted = list(paths)[:1]  # A message can then name the paths to pick from.
    return wanted


def _path_of_users(table: Table, paths: dict[str, tuple[str, ...]], is_alone: bool) -> list[str]:
    """Beside a list of items, a list of several people would multiply the rows."""
    fitting = sorted((path for path in paths if fit_of("user", path) is not None), key=len)
    return [path for path in fitting if is_alone or _has_one_at_most(table, paths[path])][:1]


def _has_one_at_most(table: Table, lists: tuple[str, ...]) -> bool:
    return len(lists) == 1 and len(table.frame[lists[0]].explode()) == len(table.frame)


def _best_fit(role: str, names: list[str]) -> Fit | None:
    return min((fit for name in names if (fit := fit_of(role, name)) is not None), default=None)


def _hides_roles(table: Table, name: str, given: Plan) -> bool:
    """Tell whether a column's text is records that have to be read for the items or the people."""
    is_picked = any(named(column, table.names) == name for column in given.used)
    if not (nested.holds_json(table.frame[name]) or (not is_picked and labels_in(table.frame[name]))):
        return False
    unfound = [column for column in given.used if named(column, table.names) is None]
    if any(folded(column).startswith(folded(name)) for column in unfound):
        return True
    others = [each for each in table.names if each != name]
    lacking = [
        role
        for role in ("user", "item")
        if role not in given.roles and _best_fit(role, others) not in (Fit.EXACT, Fit.SURE)
    ]
    return bool(lacking or unfound or ITEMS.matches([name]))


def _paths_of_items(table: Table, paths: dict[str, tuple[str, ...]]) -> list[str]:
    """Return the best path, and others whose lists are in other records: two in one record would multiply."""
    lists = {name for passed in paths.values() for name in passed}
    plain = [name for name in table.names if name not in lists]
    outside, covered = _best_fit("item", plain), None
    fits = _without_counts(_fits_as_items([path for path in paths if path not in lists], outside), paths)
    if outside is not None and outside <= Fit.SURE:
        # Beside an item in the record itself, a list is only for the records that have none.
        covered = ~are_empty(table.frame[next(name for name in plain if fit_of("item", name) == outside)])
    found = []
    for path in sorted(fits, key=lambda path: (max(fits[path], Fit.SURE), len(paths[path]))):
        filled = ~are_empty(table.frame[paths[path][0]])
        if covered is None or 2 * (filled & covered).sum() < filled.sum():
            found.append(path)
            covered = filled if covered is None else covered | filled
    return found


def _fits_as_items(paths: list[str], outside: Fit | None) -> dict[str, Fit]:
    """Beside a likely column outside the lists, a path must be at least as likely."""
    worst = Fit.LIKELY if outside is not None and outside <= Fit.LIKELY else Fit.LOOSE
    return {path: fit for path in paths if (fit := fit_of("item", path)) is not None and fit <= worst}


def _without_counts(fits: dict[str, Fit], paths: dict[str, tuple[str, ...]]) -> dict[str, Fit]:
    """Beside a list of lines within it, a record's 'items' only counts them."""
    outer = {paths[path][0] for path in fits if len(paths[path]) > 1}
    counts = [path for path in fits if paths[path][-1] in outer and ITEMS.matches([path.rpartition(".")[2]])]
    return {path: fit for path, fit in fits.items() if path not in counts}
