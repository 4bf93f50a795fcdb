"""What a factorization gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.caching import cached_property
from whyrec.errors import InputError, counted
from whyrec.fca import new_rows
from whyrec.fca.algorithms.graded import GradedTable
from whyrec.fca.concept import Concept
from whyrec.fca.display import html_table, some, text_table
from whyrec.fca.graded import GradedConcept, graded_concept
from whyrec.fca.grades import places_of, values_of
from whyrec.fca.matrices import containing, members
from whyrec.fca.names import Names
from whyrec.fca.triadic import Triconcept

_SHOWN_FACTORS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Factorization:
    """Concepts whose union is the context, or part of it. Index it or loop over it to get them.

    Attributes:
        extents: Sparse and Boolean, objects by factors.
        intents: Sparse and Boolean, factors by attributes. `extents @ intents` is the covered part.
        coverage: The share of the crosses that is covered after each factor.
        optimal: Whether it is proven that no fewer factors cover as much.
        timed_out: Whether `time_limit` cut the search short, so that another run may differ.
    """

    context: Any
    extents: sparse.csr_array
    intents: sparse.csr_array
    coverage: np.ndarray
    optimal: bool
    timed_out: bool
    method: str = field(default="grecond", kw_only=True)

    _SIDES: ClassVar[tuple[str, ...]] = ("intent", "extent")

    def __len__(self) -> int:
        return len(self.coverage)

    def __getitem__(self, factor: int | slice) -> Any:
        chosen = range(len(self))[factor]
        return list(map(self._factor, chosen)) if isinstance(chosen, range) else self._factor(chosen)

    def __iter__(self) -> Iterator[Any]:
        return map(self._factor, range(len(self)))

    @cached_property
    def _by_factor(self) -> sparse.csr_array:
        return self.extents.T.tocsr()

    def _factor(self, at: int) -> Any:
        intent = members(self.intents, at).astype(np.uint32)
        return Concept(self.context.relation, intent, len(members(self._by_factor, at)))

    def transform(self, rows: Any) -> sparse.csr_array:
        """Give each new row every factor whose intent it contains: sparse and Boolean, rows by factors.

        The columns of a frame or a context are matched by name, and those of a matrix by position. A row may
        also be a list or a set of its attributes' names.
        """
        return containing(new_rows.crosses(rows, self.context), self.intents)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each factor: its number from 1, the coverage so far, support, intent and extent."""
        return self._frame(len(self))

    def _frame(self, count: int) -> pd.DataFrame:
        factors = self[:count]
        columns = {name: [getattr(each, name) for each in factors] for name in ("support", *self._SIDES)}
        return pd.DataFrame({"factor": np.arange(1, count + 1), "coverage": self.coverage[:count], **columns})

    @property
    def summary(self) -> str:
        """The number of factors, their coverage, and what is proven."""
        text = self._covering(self.context.relation.incidence.matrix.nnz, "cross", "crosses")
        if len(self) > 1 and self.optimal:
            text += ", and no fewer can"
        elif len(self) > 1 and self.method == "grecond":
            text += "; the method 'fewest' may need fewer"
        return f"{text}.{self._limit}"

    def _covering(self, total: int, *noun: str) -> str:
        covered = self.coverage[-1] if len(self) else float(total == 0)
        share = "all" if covered == 1 else f"{_percent(covered)} of"
        verb = "covers" if len(self) == 1 else "cover"
        return f"{counted(len(self), 'factor')} {verb} {share} {counted(total, *noun)}"

    @property
    def _limit(self) -> str:
        return " The time limit was hit." if self.timed_out else ""

    def _head(self, names: int) -> tuple[str, list[str], list[list[str]]]:
        frame = self._frame(min(len(self), _SHOWN_FACTORS))
        rows = [
            [
                str(factor),
                _percent(coverage),
                f"{round(support, 2):,}",
                *(some(side, names) for side in sides),
            ]
            for factor, coverage, support, *sides in frame.itertuples(index=False)
        ]
        if len(self) > _SHOWN_FACTORS:
            rows.append(["…"] + [""] * (frame.shape[1] - 1))
        return self.summary, list(frame.columns), rows

    def __repr__(self) -> str:
        return text_table(*self._head(names=3))

    def _repr_html_(self) -> str:
        return html_table(*self._head(names=8))


class Block(NamedTuple):
    """Objects that have most of some attributes."""

    extent: tuple[Any, ...]
    intent: tuple[Any, ...]
    support: int


@dataclass(frozen=True, eq=False, repr=False)
class TolerantFactorization(Factorization):
    """Its factors are blocks that may hold blanks, and not concepts.

    Attributes:
        missed: The number of crosses that no factor covers.
        overcovered: The number of blanks that some factor covers.
        bits: The length of the factors' description, with those two kinds of wrong cell.
    """

    missed: int
    overcovered: int
    bits: float

    def _factor(self, at: int) -> Block:
        relation, extent = self.context.relation, members(self._by_factor, at)
        return Block(
            relation.objects.at(extent), relation.attributes.at(members(self.intents, at)), len(extent)
        )

    def transform(self, rows: Any) -> sparse.csr_array:
        """Give each new row every factor of whose intent it has more than half."""
        return containing(new_rows.crosses(rows, self.context), self.intents, mostly=True)

    @property
    def summary(self) -> str:
        """The number of factors, and the cells that they get wrong."""
        if not len(self):
            return (
                "No factor was kept: none takes fewer bits to describe than it saves, as in a table that is "
                f"tiny or mere noise. The method 'grecond' covers every cross.{self._limit}"
            )
        text = self._covering(self.context.relation.incidence.matrix.nnz, "cross", "crosses")
        return f"{text}, and {counted(self.overcovered, 'blank')}, in {self.bits:,.0f} bits.{self._limit}"


@dataclass(frozen=True, eq=False, repr=False)
class GradedFactorization(Factorization):
    """`extents` and `intents` hold the context's grades. A cell is covered once a factor reaches its grade."""

    def _levels(self, grades: sparse.csr_array) -> sparse.csr_array:
        return places_of(grades, np.array(self.context.grades))

    def _factor(self, at: int) -> GradedConcept:
        sides = (self._levels(side[at : at + 1]).toarray()[0] for side in (self._by_factor, self.intents))
        return graded_concept(self.context, *sides)

    def transform(self, rows: Any) -> sparse.csr_array:
        """Return the grade to which each new row has each factor's intent: sparse, rows by factors.

        Columns are matched by name or by position. A row may also be a dict of attributes and grades.
        """
        context = self.context
        table = GradedTable(new_rows.grades(rows, context), context.table.top, context.logic)
        return values_of(table.extents(self._levels(self.intents)), np.array(context.grades))

    @property
    def summary(self) -> str:
        """The number of factors and their coverage."""
        return self._covering(self.context.table.levels.nnz, "grade") + " above 0."


@dataclass(frozen=True, eq=False, repr=False)
class TriadicFactorization(Factorization):
    """`conditions` is sparse and Boolean, factors by conditions."""

    conditions: sparse.csr_array

    _SIDES = ("intent", "conditions", "extent")

    def _factor(self, at: int) -> Triconcept:
        sides = (members(side, at) for side in (self._by_factor, self.intents, self.conditions))
        return Triconcept(*map(Names.at, self.context.names, sides))

    def transform(self, rows: Any) -> sparse.csr_array:
        """Raise an error, since new rows have no place among triadic factors."""
        raise InputError(
            "transform is for tables, and these are factors of triples. Factorize again with the new ones."
        )

    @property
    def summary(self) -> str:
        """The number of factors and their coverage."""
        return self._covering(len(self.context.triples.numbers), "triple") + "."


def _percent(share: float) -> str:
    """Round a share, but never up to 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"
