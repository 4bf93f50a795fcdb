"""What a method supplies behind its public class: how to learn from data, and how to score with the result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.features.selection import select_facts
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.input_reader import InputReader
from whyrec.models.fitting.settings import Settings
from whyrec.models.fitting.training import Training
from whyrec.scoring.scorer import Scorer

Learned = dict[str, Any]  # The keys are the names that the model file uses.

_METHODS: dict[type, type["Method"]] = {}


class Method:
    """A subclass names the public class that it serves: `class EASEMethod(Method, of=EASE)`."""

    # It names what `learn` gives, as the model file has it and in the forms of store/schema.py.
    FIELDS: ClassVar[Mapping[str, str]] = {}
    uses_facts: ClassVar[bool] = False
    scores_by_facts: ClassVar[bool] = False  # A shared fact is a reason, whatever its lift.
    needs_histories: ClassVar[bool] = False

    def __init_subclass__(cls, of: type[Settings] | None = None) -> None:
        if of is not None:
            _METHODS[of] = cls

    def __init__(self, settings: Settings):
        self.settings = settings

    @property
    def name(self) -> str:
        return type(self.settings).__name__

    @property
    def threads(self) -> int | None:
        return self.settings.threads

    @property
    def reader(self) -> InputReader:
        return InputReader(self.settings, self.select, self.uses_facts)

    # Every method supplies these two.

    def learn(self, data: Training) -> Learned:
        return {}

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> Scorer:
        """Make the scorer, or raise ValueError for what `FIELDS` allows but can't work.

        `others` comes if it `needs_histories`.
        """
        raise NotImplementedError

    # It may refine these.

    def select(self, facts: pd.DataFrame, strict: bool = True) -> pd.DataFrame:
        return select_facts(facts, strict=strict)

    def prepare(self, data: Training) -> Training:
        return data

    def relearn(self, data: Training, learned: Learned) -> Learned:
        """Learn from new data, with the choices that are in `learned`."""
        return self.learn(data)

    @property
    def goal(self) -> str | None:
        """The kind of event that it was told to learn toward, if any."""
        return None

    @property
    def grows(self) -> bool:
        """Whether it scores added items itself."""
        return False

    def grow(self, learned: Learned, catalog: Catalog) -> Learned:
        """Adapt to a catalog with added items. Unless it `grows`, those are scored by their likeness to rated ones."""
        return learned

    def embedding(self, learned: Learned) -> np.ndarray | None:
        """Return the rated items' vectors from `features.embedding`, if it has any. New items are placed in it."""
        found = (method_of(model).embedding(own) for model, own in learned.get("parts", ()))
        return next((each for each in found if each is not None), None)

    def feature_space(self, learned: Learned, catalog: Catalog) -> FeatureSpace:
        return FeatureSpace(catalog)

    def notes(self, learned: Learned) -> list[str]:
        """Return the method's own lines of `summary()`."""
        return []


def method_of(model: Settings, **changes: Any) -> Any:
    """Return the method behind a model.

    It has a copy of the model's settings, with these changes, and no fitted state.
    """
    served = next((each for each in type(model).__mro__ if each in _METHODS), None)
    if served is None:
        raise NotImplementedError(f"No method serves {type(model).__name__}. Fit a model such as Auto.")
    return _METHODS[served](replace(model, **changes))
