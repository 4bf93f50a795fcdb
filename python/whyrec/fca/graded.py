"""A context whose objects have their attributes to a degree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.errors import check_choice, counted
from whyrec.fca.algorithms.graded import LOGICS, GradedTable
from whyrec.fca.display import some
from whyrec.fca.grades import Where, levels_of, numbers_of, scale_for, values_of
from whyrec.fca.listing import Listing
from whyrec.fca.matrices import as_frame, is_table
from whyrec.fca.names import Names
from whyrec.fca.settings import bound, min_size
from whyrec.resources import check_memory


@dataclass(frozen=True, repr=False)
class GradedConcept:
    """`extent` and `intent` map names to their grades above 0. In `support` the top grade counts 1."""

    extent: dict[Any, float]
    intent: dict[Any, float]
    support: float

    def __hash__(self) -> int:
        return hash(tuple(self.intent.items()))

    def __repr__(self) -> str:
        return f"GradedConcept({{{some(self.extent)}}}, {{{some(self.intent)}}})"


class GradedContext:
    """A table of grades, with a row for each object and a column for each attribute. It never changes.

    >>> context = GradedContext([[5, 3], [4, 0]], objects=["ann", "bo"], attributes=["Heat", "Fargo"])
    >>> context.grades
    (0.0, 1.0, 2.0, 3.0, 4.0, 5.0)

    Args:
        table: A frame, an array or a sparse matrix of numbers. An empty cell is 0.
        grades: The scale, as its rising values, which count as evenly spaced; or as the number of grades
            above 0. By default it has the fewest even steps from 0 to 1, or to the greatest value above that.
        logic: "lukasiewicz", in which shortfalls add up, or "goedel", in which the weakest grade counts.
        objects, attributes: As for a `Context`.
        where: Gives the words for a row's and a column's number, for a message about that cell.
    """

    def __init__(
        self,
        table: Any,
        grades: int | Iterable[float] | None = None,
        logic: str = "lukasiewicz",
        *,
        objects: Iterable[Any] | None = None,
        attributes: Iterable[Any] | None = None,
        where: Where | None = None,
    ) -> None:
        check_choice("logic", logic, LOGICS)
        if is_table(table):
            table = as_frame(table)
            objects = table.index.to_flat_index() if objects is None else objects
            attributes = table.columns.to_flat_index() if attributes is None else attributes

        def cell(row: int, column: int) -> str:
            if isinstance(table, pd.DataFrame):
                row, column = table.index[row], table.columns[column]
            return f"Row {row}, column {column}"

        matrix = numbers_of(table, where or cell)
        self._scale = scale_for(matrix.data, grades)
        self.table = GradedTable(levels_of(matrix, self._scale, where or cell), len(self._scale) - 1, logic)
        self.names = (
            Names(objects, matrix.shape[0], "object"),
            Names(attributes, matrix.shape[1], "attribute"),
        )

    @property
    def objects(self) -> pd.Index:
        """The names of the rows."""
        return self.names[0].index

    @property
    def attributes(self) -> pd.Index:
        """The names of the columns."""
        return self.names[1].index

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of objects and of attributes."""
        return self.table.levels.shape

    @property
    def grades(self) -> tuple[float, ...]:
        """The scale, from 0 up."""
        return tuple(self._scale.tolist())

    @property
    def logic(self) -> str:
        """How grades combine."""
        return self.table.logic

    @property
    def matrix(self) -> sparse.csr_array:
        """A copy of the table, as a sparse matrix."""
        return values_of(self.table.levels, self._scale)

    def to_frame(self) -> pd.DataFrame:
        """Return the table as a dense frame."""
        check_memory(8 * self.shape[0] * self.shape[1], "A dense table", "Use the sparse `matrix`.")
        return pd.DataFrame(self.matrix.toarray(), index=self.objects, columns=self.attributes)

    def concepts(self, min_objects: int = 0, min_attributes: int = 0) -> Listing[GradedConcept]:
        """Return a lazy iterator over the concepts of at least this size.

        A member at half the top grade counts half.
        """
        size = min_size(min_objects, min_attributes)
        return Listing(
            (graded_concept(self, extent, intent) for extent, intent in self.table.concepts(size)),
            "concepts",
            ("support", "intent", "extent"),
            order=lambda concept: -concept.support,
            count=lambda limit: self.table.count(size, limit),
        )

    def count_concepts(
        self,
        min_objects: int = 0,
        min_attributes: int = 0,
        *,
        limit: int | None = None,
        threads: int | None = None,
    ) -> int:
        """Return the number of concepts of at least this size, by default with the top and the bottom; at most
        `limit`.
        """
        return self.table.count(min_size(min_objects, min_attributes), bound("limit", limit), threads)

    def __repr__(self) -> str:
        return (
            f"GradedContext of {counted(self.shape[0], 'object')} and {counted(self.shape[1], 'attribute')}, "
            f"with the grades {some([f'{grade:g}' for grade in self.grades], 11)}, in the logic {self.logic}"
        )


def graded_concept(context: GradedContext, extent: np.ndarray, intent: np.ndarray) -> GradedConcept:
    """Make a concept from every object's and every attribute's place on the scale."""
    scale = np.array(context.grades)

    def named(names: Names, levels: np.ndarray) -> dict[Any, float]:
        (members,) = levels.nonzero()
        return dict(zip(names.at(members), scale[levels[members]].tolist(), strict=True))

    objects, attributes = context.names
    return GradedConcept(
        named(objects, extent), named(attributes, intent), int(extent.sum()) / context.table.top
    )
