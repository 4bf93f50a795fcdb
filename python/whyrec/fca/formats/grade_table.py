"""A table of grades: a row for each object and a column for each attribute."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.tables.table import Table, shown
from whyrec.data.tables.values import spelled_numbers, text_of
from whyrec.errors import InputError
from whyrec.fca.graded import GradedContext
from whyrec.fca.many_valued import named_rows, texts_of


def parse(table: Table, grades: Any, logic: str) -> GradedContext:
    cells = {name: _cells(table, name) for name in table.names}
    worded = [name for name, column in cells.items() if all(isinstance(cell, str) for cell in column)]
    # The objects' names may be in any one column.
    order = sorted(table.names, key=lambda name: name not in worded[:1])
    objects, names = named_rows(replace(table, frame=table.frame[order]))
    if not names:
        raise InputError(f"{table.name} has names but no grades. Give a column for each attribute.")

    def where(row: int, column: int) -> str:
        return f"{table.name}, {table.unit} {table.frame.index[row]}, under {shown(names[column])}"

    values = np.column_stack([cells[name] for name in names])
    return GradedContext(values, grades, logic, objects=objects, attributes=names, where=where)


def _cells(table: Table, name: str) -> np.ndarray:
    """Return numbers, 0 where a cell is missing, and any other text as it is."""
    texts = pd.Series(text_of(table.frame[name]), dtype=object)
    numbers = spelled_numbers(texts, table.separator)[0]
    filled = texts.index.isin(texts_of(table, name)[0].index)
    return np.where(np.isnan(numbers), texts.where(filled, 0), numbers.astype(object))
