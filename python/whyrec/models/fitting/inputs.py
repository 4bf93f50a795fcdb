"""What a fit may be given beside its ratings, facts and titles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from whyrec.data import check_shared_items
from whyrec.data.context import split_context
from whyrec.data.traits import statements_in
from whyrec.data.vectors import read_vectors
from whyrec.domain.ids import listed
from whyrec.domain.interactions import Activity
from whyrec.domain.vectors import ItemVectors
from whyrec.errors import log
from whyrec.models.fitting.training import Training


class Further(NamedTuple):
    """These are the keywords of `Model.fit`."""

    users: Any = None
    # The names of columns; or a table of them already, with user, item, timestamp and basket.
    context: Any = None
    vectors: Any = None
    posted_vectors: Mapping[str, Sequence[float]] = {}  # These are an event store's, and join the others.
    users_must_meet: bool = True  # What was posted may be only of people who have no events yet.

    def statements(self) -> pd.DataFrame | None:
        return None if self.users is None else statements_in(self.users)

    def with_vectors(self, data: Training, earlier: ItemVectors | None = None) -> Training:
        """A refit that is given none goes on with the `earlier` ones, and judges them anew."""
        vectors = earlier and replace(earlier, are_telling=True)
        if self.vectors is not None:
            items, matrix = read_vectors(self.vectors)
            rated = data.catalog.items
            check_shared_items(rated.values, items.values, "the vectors", "Use the same ids in both.")
            if bare := int((items.numbers(rated.values) < 0).sum()):
                log.info(
                    f"{bare:,} of the {len(rated):,} items have no vector. They can still be recommended."
                )
            vectors = ItemVectors.of(items, matrix)
        if vectors is not None:
            vectors = with_posted(vectors, self.posted_vectors)
        return data if vectors is None else replace(data, catalog=replace(data.catalog, vectors=vectors))

    def split(self, ratings: Any, earlier: list[str] | None = None) -> tuple[Any, pd.DataFrame | None]:
        """Return the ratings, and their context. A refit that names no columns goes on with the `earlier` ones."""
        if isinstance(self.context, pd.DataFrame):
            return ratings, self.context
        if self.context is not None:
            return split_context(ratings, list(map(str, listed(self.context))))
        if earlier is None or isinstance(ratings, Activity):
            return ratings, None
        return split_context(ratings, earlier, strict=False)


def with_posted(vectors: ItemVectors, posted: Mapping[str, Sequence[float]]) -> ItemVectors:
    """Add those that are of the same encoder, as far as their length tells."""
    fitting = {item: each for item, each in posted.items() if len(each) == len(vectors.center)}
    return vectors.including(*read_vectors(fitting)) if fitting else vectors


NOTHING_FURTHER = Further()
