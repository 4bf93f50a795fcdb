"""A cross on each line: pairs, pairs with a grade, triples, and ratings."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.data import like_threshold
from whyrec.data.tables.columns import ITEM, RATING, TIME, USER
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.table import Table, listed
from whyrec.data.tables.values import numbers
from whyrec.errors import InputError, counted, log, spelled, warn
from whyrec.fca.context import Context
from whyrec.fca.graded import GradedContext
from whyrec.fca.triadic import ROLES, TriadicContext
from whyrec.files import PathLike


def table_of(path: PathLike, encoding: str) -> Table:
    return read_table(path, encoding, expected=(*ROLES, "permission", "grade"))


def are_ratings(table: Table) -> bool:
    """Tell whether the header names users and items or, without one, numbers follow two columns of ids."""
    if table.headed:
        return bool(USER.matches(table.names) and ITEM.matches(table.names))
    if len(table.names) not in (3, 4):
        return False
    users, items, values = (table.frame[name].astype(str) for name in table.names[:3])
    fractions = pd.concat([users, items]).str.fullmatch(r"\d*[.,]\d+").any()
    repeats = table.frame.duplicated(table.names[:2]).mean()
    return not fractions and repeats < 0.1 and values.str.fullmatch(r"-?[\d.,]+").mean() > 0.7


def _names(table: Table, count: int) -> list[str]:
    """Pick the columns of the first roles: by name if all are there, and otherwise by place."""
    roles = ROLES[:count]
    if len(table.names) < count:
        raise InputError(
            f"{table.name}: a line needs {count} cells: {', '.join(roles)}. Add the missing column."
        )
    who = [*USER.matches(table.names)[:1], *ITEM.matches(table.names)[:1]]
    if count == 3 and len(who) == 2:
        times = TIME.matches(table.names)
        return [*who, min((name for name in table.names if name not in who), key=times.__contains__)]
    by_role = {name.casefold(): name for name in table.names}
    return [by_role[role] for role in roles] if set(roles) <= set(by_role) else table.names[:count]


def _records(table: Table, names: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {role: table.ids(name, role)[0].to_numpy() for name, role in zip(names, ROLES, strict=False)}
    )
    if not table.headed and len(frame) and (first := table.frame.index[0]) > 1:
        warn(
            f"{table.name}: the records start on {table.unit} {first}, and any text above that is left out. "
            f"If each line lists an object's attributes, give {spelled(format='fimi')}."
        )
    if not table.headed and len(frame) > 2:
        # A header's words occur nowhere else, unlike most names.
        alone = np.all([~column.duplicated(keep=False) for _, column in frame.items()], axis=0)
        if alone[0] and alone.mean() < 0.5 and not frame.iloc[0].str.contains(r"\d").any():
            warn(
                f"{table.name}, {table.unit} {table.frame.index[0]}: read {listed(frame.iloc[0].tolist())} as data. "
                f"If it is a header, change it to {', '.join(frame.columns)}."
            )
    return frame


def _report(table: Table, used: int, repeats: int, noun: str) -> None:
    dropped = []
    if extra := len(table.names) - used:
        dropped.append(f"left out {counted(extra, 'column')} besides {listed(_names(table, used))}")
    if repeats:
        dropped.append(f"merged {counted(repeats, f'repeated {noun}')}")
    if dropped:
        warn(f"{table.name}: {', and '.join(dropped)}.")


def pairs(table: Table) -> Context:
    context = Context.from_pairs(_records(table, _names(table, 2)))
    _report(table, 2, len(table.frame) - context.relation.incidence.matrix.nnz, "pair")
    return context


def triples(table: Table) -> TriadicContext:
    context = TriadicContext.from_triples(_records(table, _names(table, 3)))
    _report(table, 3, len(table.frame) - len(context.triples.numbers), "triple")
    return context


def graded_pairs(table: Table, grades: Any, logic: str) -> GradedContext:
    """Read pairs with a grade. Of a repeated pair, the last counts."""
    found = [role.matches(table.names)[:1] for role in (USER, ITEM, RATING)]
    names = [name for each in found for name in each] if all(found) else table.names[:3]
    if len(names) < 3:
        raise InputError(
            f"{table.name}: a line needs 3 cells: object, attribute, grade. Add the missing column."
        )
    cells = _records(table, names[:2]).assign(
        grade=numbers(table, names[2], "grade", f"leave out {spelled(logic=...)}")
    )
    cells = cells.set_axis(table.frame.index).drop_duplicates(["object", "attribute"], keep="last")
    if repeats := len(table.frame) - len(cells):
        warn(f"{table.name}: merged {counted(repeats, 'repeated pair')}, of which the last counts.")
    (rows, objects), (columns, attributes) = pd.factorize(cells["object"]), pd.factorize(cells["attribute"])
    return GradedContext(
        sparse.csr_array((cells["grade"].to_numpy(), (rows, columns)), shape=(len(objects), len(attributes))),
        grades,
        logic,
        objects=objects,
        attributes=attributes,
        where=lambda row, column: (
            f"{table.name}, {table.unit} {cells.index[(rows == row) & (columns == column)][0]}"
        ),
    )


def likes(ratings: pd.DataFrame, like_from: float | None = None) -> pd.DataFrame:
    """Return the rows of tidy ratings or events that count as crosses: a known user's likes."""
    ratings = ratings[ratings["user"].notna()]
    if "rating" not in ratings or ratings["rating"].isna().all():
        if like_from is not None:
            raise InputError(
                f"{spelled(like_from=like_from)} needs a column of ratings, and there is none. Leave it out."
            )
        return ratings
    least = like_threshold(ratings["rating"].dropna().to_numpy()) if like_from is None else like_from
    if least is None:
        return ratings
    liked = ratings[~(ratings["rating"] < least)]
    log.info(f"A cross is a rating of {least:g} or more: {len(liked):,} of {counted(len(ratings), 'row')}.")
    return liked
