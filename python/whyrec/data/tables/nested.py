"""Records within records, as columns that are named by their paths: `customer.id`, `lines.sku`."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.columns import folded
from whyrec.data.tables.delimited import MAX_COLUMNS
from whyrec.data.tables.json_files import loaded
from whyrec.data.tables.labelled import labels_in, records_of
from whyrec.data.tables.table import Table, distinct_names, stretches
from whyrec.errors import InputError

_LOOKED_AT = 2000  # This many lists are searched for the paths within them.
# Databases and warehouses wrap a value in these keys to give its type.
_TYPES = frozenset(
    {"oid", "date", "numberlong", "numberint", "numberdouble", "numberdecimal", "s", "n", "bool", "l", "m"}
    | {f"{kind}value" for kind in ("string", "int", "integer", "float", "double", "boolean", "timestamp")}
)
_PAIRS = ({"key", "value"}, {"name", "value"})


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | np.ndarray)


def _plain(cell: Any) -> Any:
    """Unwrap a value from its type, and turn a list of keys and values into a record."""
    if isinstance(cell, dict | list | np.ndarray) and not len(cell):
        return None
    if type(cell) is dict:
        filled = [key for key, value in cell.items() if value is not None]
        wrapped = len(filled) == 1 and filled[0] != "date" and folded(str(filled[0])) in _TYPES
        return _plain(cell[filled[0]]) if wrapped else cell
    if _is_list(cell):
        if all(type(each) is tuple and len(each) == 2 for each in cell):  # Arrow gives a map so.
            return dict(cell)
        if all(type(each) is dict and set(each) in _PAIRS for each in cell):
            return {str(each.get("key", each.get("name"))): each["value"] for each in cell}
    return cell


def _objects(cells: Any, index: pd.Index) -> pd.Series:
    return pd.Series(np.fromiter(cells, object, len(index)), index, dtype=object)


def _fields(name: str, column: pd.Series) -> list[tuple[str, pd.Series]]:
    """Return the column itself, or one for each path into its records."""
    if column.dtype != object or not any(
        issubclass(each, dict | list | np.ndarray) for each in set(map(type, column))
    ):
        return [(name, column)]
    cells = list(map(_plain, column))
    keys = dict.fromkeys(key for cell in cells if type(cell) is dict for key in cell)
    if not keys or len(keys) > 500:  # So many keys are data, and not names.
        return [(name, _objects(cells, column.index))]
    others = _objects((None if type(cell) is dict else cell for cell in cells), column.index)
    found = [(name, others)] if any(map(_holds_something, others)) else []
    for key in keys:
        inner = _objects((cell.get(key) if type(cell) is dict else None for cell in cells), column.index)
        found += _fields(f"{name}.{key}", inner)
    return found


def _holds_something(cell: Any) -> bool:
    return len(cell) > 0 if _is_list(cell) else not pd.isna(cell) and cell != ""


def flattened(table: Table) -> Table:
    """Give each path a column. Lists of records stay in their cells."""
    if not any(map(pd.api.types.is_object_dtype, table.frame.dtypes)):
        return table
    found = [each for name, column in table.frame.items() for each in _fields(str(name), column)]
    if len(found) > MAX_COLUMNS:
        raise InputError(
            f"{table.name} has {len(found):,} paths, and the limit is {MAX_COLUMNS:,}. Export fewer."
        )
    names = distinct_names([name for name, _ in found])
    columns = {name: column.reset_index(drop=True) for name, (_, column) in zip(names, found, strict=True)}
    return replace(table, frame=pd.DataFrame(columns, copy=False).set_axis(table.frame.index))


def _records_in(column: pd.Series) -> list[dict[str, Any]]:
    """Return the records of the first lists in a column."""
    if column.dtype != object:
        return []
    lists = [cell for cell in column if _is_list(cell) and len(cell) and type(cell[0]) is dict]
    return [each for cell in lists[:: len(lists) // _LOOKED_AT + 1] for each in cell if type(each) is dict]


def paths_in_lists(table: Table) -> dict[str, tuple[str, ...]]:
    """Return each path that leads into a list of records, and the lists that it passes through."""
    found: dict[str, tuple[str, ...]] = {}
    for name in table.names:
        if records := _records_in(table.frame[name]):
            inner = flattened(
                Table(_objects(records, pd.RangeIndex(len(records))).to_frame(name), table.name)
            )
            found |= {path: (name,) for path in inner.names if inner.frame[path].notna().any()}
            found |= {path: (name, *lists) for path, lists in paths_in_lists(inner).items() if path != name}
    return found


def with_lines(table: Table, lists: Collection[str]) -> Table:
    """Make a row for each record of these lists, the outer ones first. A row without any stays."""
    for name in sorted(lists, key=len):
        if name in table.names:
            table = flattened(replace(table, frame=table.frame.explode(name)))
    return table


def with_last(table: Table, name: str, wanted: Callable[[str], bool]) -> Table:
    """Add the wanted paths of each list's last record, as `payments.last.status`."""
    cells = table.frame[name]
    last = _objects((cell[-1] if _is_list(cell) and len(cell) else None for cell in cells), cells.index)
    found = {path: column.array for path, column in _fields(f"{name}.last", last) if wanted(path)}
    return replace(table, frame=table.frame.assign(**found))


def holds_json(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    cells = [cell for cell in stretches(column, 20, 10) if isinstance(cell, str) and cell]
    starts = [cell[:40].replace(" ", "").replace("\n", "") for cell in cells]
    return 2 * sum(start.startswith(('{"', '[{"')) for start in starts) > sum(
        len(start) > 4 for start in starts
    )


def with_spelled_records(table: Table, names: Collection[str]) -> Table:
    """Put in the records that the text of these columns spells, as JSON or with a label before each value."""

    def records(name: str) -> Any:
        if labels := labels_in(table.frame[name]):
            return _objects((records_of(cell, labels) for cell in table.frame[name]), table.frame.index).array
        cells = table.frame[name].items()
        found = (
            loaded(cell, table.name, line) if str(cell)[:1] in ("{", "[") else None for line, cell in cells
        )
        return _objects(found, table.frame.index).array

    if not names:
        return table
    return flattened(replace(table, frame=table.frame.assign(**{name: records(name) for name in names})))


def by_last_steps(table: Table, path: str) -> Table:
    """Return the columns beside this path under their own names, which come before those of the record above."""
    parent = path.rpartition(".")[0]
    own = {name: name[len(parent) + 1 :] for name in table.names if parent and name.startswith(f"{parent}.")}
    frame = table.frame.drop(
        columns=[name for name in own.values() if name in table.names and name not in own]
    )
    return replace(table, frame=frame.rename(columns=own))
