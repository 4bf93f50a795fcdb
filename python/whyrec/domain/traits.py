"""What is true of a person, or of the moment at which they ask. A trait is one value of one column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.caching import cached_property
from whyrec.domain.events import gathered
from whyrec.domain.facts import bounds
from whyrec.domain.ids import Ids
from whyrec.kernels import Pattern, csr

TraitKind = Literal["attribute", "context"]

FEWEST_PEOPLE = 5  # A value that fewer people have is not kept, so no name or address gets into a model.
HOUR, WEEKDAY = "hour", "weekday"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Single hours would have too few events each.
HOURS = tuple(f"{hour // 3 * 3} to {hour // 3 * 3 + 3}" for hour in range(24))


def hours_and_weekdays(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return places in `HOURS` and `WEEKDAYS`. 1970 began on a Thursday."""
    hours = (seconds // 3600).astype(np.int64)
    return hours % 24, (hours // 24 + 3) % 7


@dataclass(frozen=True, eq=False)
class Traits:
    names: list[str]  # These are the columns, such as "occupation" or "store".
    columns: np.ndarray  # Each trait has this place among the names.
    values: list[str]
    people: np.ndarray  # This many had each trait at the fit.

    def __len__(self) -> int:
        return len(self.values)

    def name(self, trait: int) -> str:
        return self.names[self.columns[trait]]

    @cached_property
    def by_column(self) -> list[dict[str, int]]:
        """Each column's traits, by their values in lower case."""
        found: list[dict[str, int]] = [{} for _ in self.names]
        for trait, (column, value) in enumerate(zip(self.columns.tolist(), self.values, strict=True)):
            found[column][value.casefold()] = trait
        return found

    @cached_property
    def ranges(self) -> list[list[tuple[float, float, int]]]:
        """Each column's traits that stand for numbers, with the lowest and the highest of those."""
        return [
            [(*ends, trait) for value, trait in own.items() if (ends := bounds(value))]
            for own in self.by_column
        ]


@dataclass(frozen=True, eq=False)
class Attributes:
    """The table of users. It may have people without a history, and lack some who have one."""

    users: Ids
    traits: Traits
    holds: Pattern  # Its rows are users, and its columns traits.

    def of(self, rows: np.ndarray) -> Pattern:
        """Row -1 is someone whom the table lacks."""
        offsets, which = gathered(self.holds[0], rows)
        return offsets, self.holds[1][which]

    def matrix(self, users: Ids) -> sparse.csr_array:
        """Return a row of traits for each of these users."""
        offsets, traits = self.of(self.users.numbers(users.values))
        return csr(np.ones(len(traits)), traits, offsets, len(self.traits))

    def table(self) -> pd.DataFrame:
        """Return a row for each trait of each person: user, attribute and value."""
        offsets, traits = self.holds
        columns = {
            "user": self.users.values.repeat(np.diff(offsets)),
            "attribute": np.array(self.traits.names, object)[self.traits.columns[traits]],
            "value": np.array(self.traits.values, object)[traits],
        }
        return pd.DataFrame(columns)

    def forgetting(self, chosen: Callable[[Ids], np.ndarray]) -> "Attributes":
        """Leave nothing of the users that this function marks."""
        kept = np.flatnonzero(~chosen(self.users))
        return replace(self, users=Ids(self.users.values[kept]), holds=self.of(kept))
