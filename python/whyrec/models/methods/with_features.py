"""The settings and the vocabulary of every model that uses facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from whyrec.domain.catalog import Catalog
from whyrec.errors import InputError, counted, spelled, warn
from whyrec.features.selection import NOISE, select_facts
from whyrec.features.tfidf import Vocabulary, least_items
from whyrec.models.fitting import settings
from whyrec.models.fitting.feature_space import FeatureSpace
from whyrec.models.fitting.method import Learned, Method
from whyrec.models.fitting.training import Training
from whyrec.models.model import Model
from whyrec.store.schema import ensure

MOST_FEATURES = 5000
FEATURE_FIELDS = {
    "features": "i8<features columns",
    "tfidf_vectors": "sparse items columns",
    "idf": "f8 columns",
    "least": "number",
}


@dataclass(kw_only=True, eq=False, repr=False)
class WithFacts(Model):
    """
    Args:
        setting: "categorical" (dcterms:subject), "ontological" (rdf:type), "factual" (the rest) or "all".
        allow_predicates: The only predicates to use, as IRIs, prefixed names or short names.
        deny_predicates: Predicates to leave out; by default `whyrec.features.NOISE`.
    """

    setting: Literal["all", "categorical", "ontological", "factual"] = "all"
    allow_predicates: Sequence[str] | None = None
    deny_predicates: Sequence[str] = NOISE


class WithFactsMethod(Method, of=WithFacts):
    settings: WithFacts

    uses_facts: ClassVar = True

    def select(self, facts: pd.DataFrame, strict: bool = True) -> pd.DataFrame:
        return select_facts(
            facts,
            self.settings.setting,
            self.settings.allow_predicates,
            self.settings.deny_predicates,
            strict=strict,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class WithFeatures(WithFacts):
    """
    Args:
        min_items: A feature must be on this many rated items. By default, the lowest number from 2 up
            that leaves at most 5,000 features.
        max_missing: The same threshold as the paper has it: the share of items that may lack a feature.
        weighting: "unit" scales an item's IDF values to unit length; "paper" divides them by the root of
            their number; "lift" weighs a fact by how much people act on it, and not by its rarity.
    """

    min_items: int | None = settings.setting(None, least=1)
    max_missing: float | None = settings.setting(None, least=0, most=1)
    weighting: Literal["unit", "paper", "lift"] = "unit"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_items is not None and self.max_missing is not None:
            raise InputError("min_items and max_missing set the same threshold. Give one of them.")


class WithFeaturesMethod(WithFactsMethod, of=WithFeatures):
    settings: WithFeatures

    def features(
        self, data: Training, most: int = MOST_FEATURES, concepts: bool = False, needed: bool = True
    ) -> Learned:
        catalog = data.catalog
        if needed and not catalog.facts.learnable.any() and not concepts:
            raise InputError(
                f"{self.name} needs facts about the items, and has none. Give {spelled(facts=...)}, or fit Auto."
            )
        least = (
            self.settings.min_items
            if self.settings.max_missing is None
            else least_items(catalog.rated, self.settings.max_missing)
        )
        lift = data.lift() if self.settings.weighting == "lift" else None
        found = Vocabulary.fit(
            catalog.facts, catalog.rated, least, most, self.settings.weighting, concepts, lift
        )
        if needed and not len(found):
            warn(
                f"No fact is on {found.min_items} or more items and not on all, so the facts count for nothing."
            )
        vectors = found.vectors(catalog.facts)
        return {
            "features": found.features,
            "idf": found.idf,
            "least": found.min_items,
            "tfidf_vectors": vectors,
        }

    def vocabulary(self, learned: Learned) -> Vocabulary:
        ensure(
            (np.diff(learned["features"]) > 0).all() and (learned["idf"] > 0).all(),
            "its features are out of order",
        )
        return Vocabulary(learned["features"], learned["idf"], learned["least"], self.settings.weighting)

    def grow(self, learned: Learned, catalog: Catalog) -> Learned:
        return learned | {"tfidf_vectors": self.vocabulary(learned).vectors(catalog.facts)}

    def feature_space(self, learned: Learned, catalog: Catalog) -> FeatureSpace:
        vectors = learned["tfidf_vectors"]
        return FeatureSpace(catalog, (self.vocabulary(learned), vectors), vectors)

    def notes(self, learned: Learned) -> list[str]:
        count = len(learned["features"])
        return [f"{counted(count, 'feature')}, each on at least {counted(learned['least'], 'item')}."] * bool(
            count
        )
