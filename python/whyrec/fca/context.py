"""A formal context: which objects have which attributes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy import sparse

from whyrec.errors import InputError, check_number, counted
from whyrec.fca.algorithms import close_by_one, lin_cbo, luxenburger
from whyrec.fca.concept import Concept, listed_concepts
from whyrec.fca.display import html_table, label, text_table
from whyrec.fca.incidence import Incidence
from whyrec.fca.lattice import lattice_of
from whyrec.fca.listing import Listing
from whyrec.fca.matrices import as_frame, from_cells, incidence_of, is_table
from whyrec.fca.names import Names, numbered
from whyrec.fca.relation import Relation
from whyrec.fca.rule import Rule, listed_rules
from whyrec.fca.settings import bound, min_size, whole
from whyrec.resources import check_memory

if TYPE_CHECKING:
    from whyrec.report.lattice import Diagram

_SHOWN_OBJECTS = 20


class Context:
    """A Boolean table with a row for each object and a column for each attribute. It never changes.

    `table` is a frame, an array or a sparse matrix, of 0 and 1, False and True, or blanks and crosses.
    `objects` and `attributes` name its rows and columns. By default the names are a frame's own, or
    else the numbers from 0.

    >>> context = Context([[1, 1], [0, 1]], objects=["ann", "bo"], attributes=["Heat", "Fargo"])
    >>> context.extent(["Fargo"])
    ('ann', 'bo')
    """

    def __init__(
        self, table: Any, objects: Iterable[Any] | None = None, attributes: Iterable[Any] | None = None
    ) -> None:
        if is_table(table):
            table = as_frame(table)
            objects = table.index.to_flat_index() if objects is None else objects
            attributes = table.columns.to_flat_index() if attributes is None else attributes
        if sparse.issparse(table) and max(table.shape) >= 2**31:
            raise InputError("A context has fewer than 2^31 rows and columns. Leave out the empty ones.")
        self._matrix = incidence_of(table)
        self._objects = Names(objects, self.shape[0], "object")
        self._attributes = Names(attributes, self.shape[1], "attribute")
        self._incidence = Incidence(self._matrix)
        self.relation = Relation(self._incidence, self._objects, self._attributes)

    @classmethod
    def from_pairs(cls, pairs: Any) -> "Context":
        """Make a context from (object, attribute) pairs, or from a table of two such columns.

        Objects and attributes are in the order of their first pair.
        """
        frame = as_frame(pairs)
        if frame.shape == (0, 0):
            return cls(frame)
        if frame.shape[1] != 2:
            raise InputError(
                f"The pairs have {counted(frame.shape[1], 'column')}. "
                "Give two: the object, then the attribute."
            )
        if (missing := frame.isna().any(axis=1).to_numpy()).any():
            raise InputError(f"Pair {missing.argmax() + 1} lacks a name. Fill it in, or remove the pair.")
        (rows, objects), (columns, attributes) = (numbered(frame.iloc[:, at]) for at in (0, 1))
        return cls(from_cells(rows, columns, (len(objects), len(attributes))), objects, attributes)

    @property
    def objects(self) -> pd.Index:
        """The names of the rows."""
        return self._objects.index

    @property
    def attributes(self) -> pd.Index:
        """The names of the columns."""
        return self._attributes.index

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of objects and of attributes."""
        return self._matrix.shape

    @property
    def matrix(self) -> sparse.csr_array:
        """A copy of the table, as a sparse Boolean matrix."""
        return self._matrix.copy()

    def to_frame(self) -> pd.DataFrame:
        """Return the table as a dense Boolean frame."""
        check_memory(self.shape[0] * self.shape[1], "A dense table", "Use the sparse `matrix`.")
        return pd.DataFrame(self._matrix.toarray(), index=self.objects, columns=self.attributes)

    def intent(self, objects: Any) -> tuple[Any, ...]:
        """Return the attributes that all these objects have."""
        return self._attributes.at(self._incidence.intent(self._objects.numbers(objects)))

    def extent(self, attributes: Any) -> tuple[Any, ...]:
        """Return the objects that have all these attributes."""
        return self._objects.at(self._incidence.extent(self._attributes.numbers(attributes)))

    def concept(self, *, objects: Any = None, attributes: Any = None) -> Concept:
        """Return the closure of some objects, or of some attributes.

        No attributes give the top concept, and no objects the bottom.
        """
        if (objects is None) == (attributes is None):
            raise InputError("Give either objects= or attributes=.")
        relation, table = self.relation, self._incidence
        if objects is None:
            extent = table.extent(self._attributes.numbers(attributes))
            return Concept(relation, table.intent(extent), len(extent))
        intent = table.intent(self._objects.numbers(objects))
        return Concept(relation, intent, len(table.extent(intent)))

    def concepts(self, min_objects: int = 0, min_attributes: int = 0) -> Listing[Concept]:
        """Return a lazy iterator over the concepts of at least this size. Its `to_frame` makes a table of them."""
        return listed_concepts(self.relation, min_size(min_objects, min_attributes))

    def count_concepts(
        self,
        min_objects: int = 0,
        min_attributes: int = 0,
        *,
        limit: int | None = None,
        threads: int | None = None,
    ) -> int:
        """Return the number of concepts of at least this size, by default with the top and the bottom.

        Counting stops at `limit`.
        """
        return close_by_one.count(
            self._incidence, min_size(min_objects, min_attributes), bound("limit", limit), threads
        )

    def implications(self, min_objects: int = 0) -> Listing[Rule]:
        """Return a lazy iterator over the Duquenne-Guigues basis: the fewest implications from which all others follow.

        Only those are found whose premise at least `min_objects` have.

        >>> list(Context([[1, 1], [0, 1], [0, 0]], attributes=["duck", "bird"]).implications())
        [Rule({duck} -> {bird}, support 1)]
        """
        return listed_rules(self.relation, lin_cbo.basis(self._incidence, whole("min_objects", min_objects)))

    def rules(self, min_objects: int = 1, min_confidence: float = 0.5) -> Listing[Rule]:
        """Return a lazy iterator over the rules that have exceptions: Luxenburger's basis.

        `min_objects` must follow a rule, and make up `min_confidence` of those who have its premise.
        The rules without exceptions are the `implications`.
        """
        confidence = check_number("min_confidence", min_confidence, 0, 1, whole=False)
        return listed_rules(
            self.relation, luxenburger.rules(self._incidence, whole("min_objects", min_objects), confidence)
        )

    def draw(self, min_objects: int = 0, min_attributes: int = 0) -> "Diagram":
        """Draw the Hasse diagram of up to 300 concepts. A notebook shows it, and its `save` writes SVG."""
        from whyrec.report.lattice import hasse_diagram

        return hasse_diagram(lattice_of(self.relation, min_size(min_objects, min_attributes)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._matrix, self.objects, self.attributes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self.relation.equals(other.relation)

    def __hash__(self) -> int:
        return hash((self.shape, self._matrix.nnz))

    def _corner(self, columns: int, width: int) -> tuple[str, list[str], list[list[str]]]:
        objects, attributes = self.shape
        title = (
            f"Context of {counted(objects, 'object')} and {counted(attributes, 'attribute')}, "
            f"with {counted(self._matrix.nnz, 'cross', 'crosses')}"
        )
        more = ["…"] if attributes > columns else []
        header = ["", *(label(name, width) for name in self.attributes[:columns]), *more]
        cells = self._matrix[:_SHOWN_OBJECTS, :columns].toarray()
        rows = [
            [label(name, 2 * width), *("X" if cell else "." for cell in row), *more]
            for name, row in zip(self.objects[:_SHOWN_OBJECTS], cells, strict=True)
        ]
        if objects > _SHOWN_OBJECTS:
            rows.append(["…"] + [""] * (len(header) - 1))
        return title, header, rows

    def __repr__(self) -> str:
        return text_table(*self._corner(columns=9, width=10))

    def _repr_html_(self) -> str:
        return html_table(*self._corner(columns=20, width=30))
