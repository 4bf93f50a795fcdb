"""A context whose objects have their attributes under conditions."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import id_keys
from whyrec.errors import InputError, counted
from whyrec.fca.algorithms.triadic import Sides, Triples
from whyrec.fca.display import some
from whyrec.fca.listing import Listing
from whyrec.fca.matrices import as_frame, is_table
from whyrec.fca.names import Names, numbered
from whyrec.fca.settings import bound, min_size, whole

ROLES = ("object", "attribute", "condition")


@dataclass(frozen=True, repr=False)
class Triconcept:
    """Every object of `extent` has every attribute of `intent` under all `conditions`, and no side can grow."""

    extent: tuple[Any, ...]
    intent: tuple[Any, ...]
    conditions: tuple[Any, ...]

    @property
    def support(self) -> int:
        """The number of objects."""
        return len(self.extent)

    def __repr__(self) -> str:
        return f"Triconcept({{{some(self.extent)}}}, {{{some(self.intent)}}}, {{{some(self.conditions)}}})"


class TriadicContext:
    """Triples of an object, an attribute and a condition. It comes from `from_triples`, and never changes.

    >>> rows = [("ann", "tea", "Mon"), ("ann", "tea", "Tue"), ("bo", "tea", "Mon")]
    >>> TriadicContext.from_triples(rows).concepts().largest_first()
    [Triconcept({ann, bo}, {tea}, {Mon}), Triconcept({ann}, {tea}, {Mon, Tue})]
    """

    def __init__(self, triples: Triples, names: list[Names]) -> None:
        self.triples, self.names = triples, names

    @classmethod
    def from_triples(cls, rows: Any) -> "TriadicContext":
        """Make a context from (object, attribute, condition) triples, or from a table of three such columns.

        Names are sorted, as numbers if all are, or as an ordered categorical column says. Repeats count once.
        """
        if not is_table(rows):
            if isinstance(rows, str) or not isinstance(rows, Iterable):
                raise InputError(
                    "Give a list or a table of triples. For a file use read_context, with format='triples'."
                )
            rows = list(rows)
            for number, row in enumerate(rows, 1):
                if isinstance(row, str) or not isinstance(row, Sized) or len(row) != 3:
                    raise InputError(
                        f"Triple {number} is {str(row)[:80]}. Give an object, an attribute and a condition."
                    )
            rows = pd.DataFrame(map(tuple, rows), columns=ROLES)
        frame = as_frame(rows)
        if frame.shape[1] != 3:
            raise InputError(
                f"The triples have {counted(frame.shape[1], 'column')}. Give three: object, attribute and condition."
            )
        if (missing := frame.isna().any(axis=1).to_numpy()).any():
            raise InputError(f"Triple {missing.argmax() + 1} lacks a name. Fill it in, or remove the triple.")
        numbers, indexes = zip(*(_in_order(frame.iloc[:, at]) for at in range(3)), strict=True)
        names = [Names(index, len(index), role) for index, role in zip(indexes, ROLES, strict=True)]
        distinct = pd.DataFrame(dict(zip(ROLES, numbers, strict=True))).drop_duplicates().to_numpy()
        return cls(Triples(distinct, (len(indexes[0]), len(indexes[1]), len(indexes[2]))), names)

    @property
    def objects(self) -> pd.Index:
        """The first names of the triples."""
        return self.names[0].index

    @property
    def attributes(self) -> pd.Index:
        """The second names."""
        return self.names[1].index

    @property
    def conditions(self) -> pd.Index:
        """The third names."""
        return self.names[2].index

    @property
    def shape(self) -> Sides:
        """The numbers of objects, of attributes and of conditions."""
        return self.triples.shape

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each triple."""
        sides = zip(self.names, self.triples.numbers.T, strict=True)
        return pd.DataFrame({names.kind: names.index[numbers] for names, numbers in sides})

    def concepts(
        self, min_objects: int = 1, min_attributes: int = 1, min_conditions: int = 1
    ) -> Listing[Triconcept]:
        """Return a lazy iterator over the concepts of at least this size: by default those with no empty side."""
        size = min_sides(min_objects, min_attributes, min_conditions)
        return Listing(
            (Triconcept(*map(Names.at, self.names, sides)) for sides in self.triples.concepts(size)),
            "concepts",
            ("support", "intent", "conditions", "extent"),
            order=lambda concept: (-concept.support, -len(concept.intent) * len(concept.conditions)),
            count=lambda limit: self.triples.count(size, limit),
        )

    def count_concepts(
        self,
        min_objects: int = 1,
        min_attributes: int = 1,
        min_conditions: int = 1,
        *,
        limit: int | None = None,
    ) -> int:
        """Return the number of concepts of at least this size, or `limit` if that is less."""
        return self.triples.count(
            min_sides(min_objects, min_attributes, min_conditions), bound("limit", limit)
        )

    def __repr__(self) -> str:
        objects, attributes, conditions = map(counted, self.shape, ROLES)
        triples = counted(len(self.triples.numbers), "triple")
        return f"TriadicContext of {objects}, {attributes} and {conditions}, with {triples}"


def min_sides(min_objects: object, min_attributes: object, min_conditions: object) -> Sides:
    return *min_size(min_objects, min_attributes), whole("min_conditions", min_conditions)


def _in_order(names: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if isinstance(names.dtype, pd.CategoricalDtype) and names.dtype.ordered:
        used = names.cat.remove_unused_categories().cat
        return used.codes.to_numpy(dtype=int), used.categories
    numbers, index = numbered(names)
    keys = pd.Series(id_keys(index))
    values = pd.to_numeric(keys, errors="coerce")
    order = np.lexsort(
        [keys.to_numpy(dtype=str), *([] if values.hasnans else [values.to_numpy(dtype=float)])]
    )
    return np.argsort(order)[numbers], index[order]
