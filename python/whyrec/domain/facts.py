"""Which item has which feature. A feature is a (predicate, object) pair."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.caching import cached_property
from whyrec.domain.names import IRI, LINE, WORDS, is_predicate, object_name, predicate_name
from whyrec.errors import InputError, did_you_mean

Fact = str | tuple[str, str]

_NAMES = ["predicate", "object", "predicate_label", "object_label"]
_TAGGERS = 3  # Where taggers are known, so many must have used a tag before a reason names it.
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
_RANGE = re.compile(f"({_NUMBER}) to ({_NUMBER})")
_DECADE = re.compile(r"\d{3}0s")
_JOINERS = re.compile(r"(?<=[^\W\d])[-_ .'\u2019]+(?=\w)")


@dataclass(frozen=True, eq=False)
class Facts:
    holds: sparse.csr_array  # It has a row for each item and a column for each feature.
    # These have an entry for each feature. A label is empty where the graph gives none.
    predicates: list[str]
    objects: list[str]
    predicate_labels: list[str]
    object_labels: list[str]
    # A formal concept can stand among the features, with the size of its extent here. A fact has 0.
    people: np.ndarray
    # By predicate, it has each item's exact number or Unix time, or NaN. A feature gives that only as a range.
    measures: dict[str, np.ndarray] = field(default_factory=dict)
    private: tuple[str, ...] = ()  # Filters and rules may use these predicates, and nothing shows them.
    family: str | None = None  # The sizes and colors of one product share this predicate's object.
    found_lines: bool = False  # The lines were found from the titles, and not stated.
    lone: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # Too few people used these tags.

    @classmethod
    def none(cls, items: int) -> "Facts":
        return cls(sparse.csr_array((items, 0), dtype=np.float32), [], [], [], [], np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.objects)

    def stating(self, table: pd.DataFrame, rows: np.ndarray, items: int) -> "Facts":
        """Add the table's facts, whose `rows` lie in a catalog of `items`. Features keep their numbers."""
        measures = self._measured(table, rows, items)
        is_lone = (
            (table["taggers"] < _TAGGERS).to_numpy(bool) if "taggers" in table else np.zeros(len(table), bool)
        )
        table = table.reindex(columns=_NAMES).astype(object).fillna("")
        groups = table.groupby(["predicate", "object"], sort=True)
        codes = groups.ngroup().to_numpy()
        # Where labels differ the last in the alphabet counts, whatever the order of the rows.
        distinct = table.assign(code=codes).drop_duplicates().sort_values(["code", *_NAMES[2:]])
        distinct = distinct.drop_duplicates("code", keep="last")
        known = {pair: n for n, pair in enumerate(zip(self.predicates, self.objects, strict=True))}
        pairs = zip(distinct["predicate"], distinct["object"], strict=True)
        numbers = np.array([known.get(pair, -1) for pair in pairs], dtype=np.int64)
        new = distinct[numbers < 0]
        numbers[numbers < 0] = len(self) + np.arange(len(new))
        extended = self._extended(rows, numbers[codes], items, new, np.zeros(len(new), np.int64))
        added = numbers[codes][is_lone]
        return replace(extended, measures=measures, lone=np.union1d(self.lone, added[added >= len(self)]))

    def restating(self, table: pd.DataFrame, rows: np.ndarray) -> "Facts":
        """A fact of the table replaces its item's others of that predicate. Words only add to those that it has."""
        items, features = self.holds.nonzero()
        replaced = np.zeros(len(items), bool)
        measures = dict(self.measures)
        for predicate in set(table["predicate"]) - {WORDS}:
            own = rows[(table["predicate"] == predicate).to_numpy()]
            replaced |= self.under(predicate)[features] & np.isin(items, own)
            if predicate in measures:
                measures[predicate] = measures[predicate].copy()
                measures[predicate][own] = np.nan
        cells = np.ones((~replaced).sum(), np.float32), (items[~replaced], features[~replaced])
        kept = replace(self, holds=sparse.csr_array(cells, self.holds.shape), measures=measures)
        return kept.stating(table, rows, self.holds.shape[0])

    def _measured(self, table: pd.DataFrame, rows: np.ndarray, items: int) -> dict[str, np.ndarray]:
        measures = {
            name: np.pad(old, (0, items - len(old)), constant_values=np.nan)
            for name, old in self.measures.items()
        }
        if "value" in table:
            given = table[["predicate", "value"]].assign(row=rows).dropna()
            for name, own in given.groupby("predicate"):
                measures.setdefault(str(name), np.full(items, np.nan))[own["row"]] = own["value"]
        return measures

    def with_concepts(self, intents: sparse.csr_array, people: np.ndarray, names: list[str]) -> "Facts":
        """Add a feature for each concept, which the items of its intent have."""
        concepts, rows = intents.nonzero()
        new = pd.DataFrame({"predicate": "concept", "object": names}).reindex(columns=_NAMES, fill_value="")
        return self._extended(rows, len(self) + concepts, self.holds.shape[0], new, people)

    def without_concepts(self) -> "Facts":
        stated = int((self.people == 0).sum())  # Concepts are added last.
        names: dict[str, Any] = {name + "s": getattr(self, name + "s")[:stated] for name in _NAMES}
        return replace(self, holds=self.holds[:, :stated], people=self.people[:stated], **names)

    def _extended(
        self, rows: np.ndarray, features: np.ndarray, items: int, new: pd.DataFrame, people: np.ndarray
    ) -> "Facts":
        old_rows, old_features = self.holds.nonzero()
        cells = np.r_[old_rows, rows].astype(np.int32), np.r_[old_features, features].astype(np.int32)
        holds = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (items, len(self) + len(new)))
        holds.data[:] = 1
        return replace(
            self,
            holds=holds,
            predicates=self.predicates + new["predicate"].tolist(),
            objects=self.objects + new["object"].tolist(),
            predicate_labels=self.predicate_labels + new["predicate_label"].tolist(),
            object_labels=self.object_labels + new["object_label"].tolist(),
            people=np.r_[self.people, people].astype(np.int64),
        )

    @cached_property
    def holders(self) -> sparse.csr_array:
        """Features by items."""
        return self.holds.T.tocsr()

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.holders.indptr)

    def under(self, *predicates: str | None) -> np.ndarray:
        """Mark the features that have one of these exact predicates."""
        if not (wanted := set(predicates) - {None}):
            return np.zeros(len(self), bool)
        codes, names = self._numbered_predicates
        return np.array([name in wanted for name in names], bool)[codes]

    @cached_property
    def _numbered_predicates(self) -> tuple[np.ndarray, np.ndarray]:
        return pd.factorize(np.array(self.predicates, object))

    @cached_property
    def public(self) -> np.ndarray:
        """Which features a customer may see."""
        return ~self.under(*self.private)

    @cached_property
    def learnable(self) -> np.ndarray:
        """Which features a model may learn from. Found lines are too few to go by alone."""
        usable = self.public & ~self.under(self.family)
        is_alone = self.found_lines and not (usable & ~self.under(LINE) & (self.people == 0)).any()
        return usable & ~self.under(LINE) if is_alone else usable

    def of(self, item: int) -> np.ndarray:
        return self.holds.indices[self.holds.indptr[item] : self.holds.indptr[item + 1]]

    def items_with(self, feature: int) -> np.ndarray:
        return self.holders.indices[self.holders.indptr[feature] : self.holders.indptr[feature + 1]]

    def names(self, feature: int) -> tuple[str, str]:
        """Return a feature's predicate and object in words, as in ('director', 'Ridley Scott')."""
        return (
            self.predicate_labels[feature] or predicate_name(self.predicates[feature]),
            self.object_labels[feature] or object_name(self.objects[feature]),
        )

    def kind(self, feature: int) -> str:
        """Tell whether a feature is a 'concept', a 'phrase', an 'entity', a 'number' or a 'category'."""
        if self.people[feature] or self.predicates[feature] == WORDS:
            return "concept" if self.people[feature] else "phrase"
        if IRI.fullmatch(self.objects[feature]):
            return "entity"
        return "number" if bounds(object_name(self.objects[feature])) else "category"

    @cached_property
    def unified(self) -> sparse.csr_array:
        """`holds`, with 'sci-fi', 'Sci Fi' and 'scifi' all under the commonest of those spellings."""
        first: dict[tuple[str, str], int] = {}
        usual = np.arange(len(self), dtype=np.int32)
        for feature in np.argsort(-self.counts, kind="stable").tolist():
            if "://" not in (name := self.objects[feature]) and not self.people[feature]:
                key = self.predicates[feature], _JOINERS.sub("", name.casefold())
                usual[feature] = first.setdefault(key, feature)
        rows, features = self.holds.nonzero()
        cells = np.ones(len(rows), np.float32), (rows, usual[features])
        return sparse.csr_array(cells, self.holds.shape).sign()

    def table(self, features: np.ndarray) -> pd.DataFrame:
        rows = [(": ".join(self.names(f)), self.predicates[f], self.objects[f]) for f in features]
        return pd.DataFrame(rows, columns=["feature", "predicate", "object"])

    @cached_property
    def _folded_objects(self) -> list[str]:
        return [self.names(feature)[1].casefold() for feature in range(len(self))]

    @cached_property
    def _by_predicate(self) -> dict[tuple[str, str], list[int]]:
        groups: dict[tuple[str, str], list[int]] = {}
        for feature in np.flatnonzero(self.people == 0).tolist():
            groups.setdefault((self.predicates[feature], self.predicate_labels[feature]), []).append(feature)
        return groups

    @property
    def predicate_names(self) -> set[str]:
        return {self.names(group[0])[0].casefold() for group in self._by_predicate.values()}

    def objects_by_predicate(self) -> dict[str, list[str]]:
        objects: dict[str, list[str]] = {}
        for (predicate, _), features in self._by_predicate.items():
            objects.setdefault(predicate, []).extend(self.objects[feature] for feature in features)
        return objects

    def _with_predicate(self, wanted: str | None) -> list[int]:
        groups = self._by_predicate.items()
        return [f for key, group in groups if wanted is None or is_predicate(wanted, *key) for f in group]

    def has_predicate(self, wanted: str) -> bool:
        return bool(self._with_predicate(wanted))

    def with_predicate(self, wanted: str) -> list[int]:
        if features := self._with_predicate(wanted):
            return features
        names = sorted({self.names(group[0])[0] for group in self._by_predicate.values()})
        known = f"The model has: {', '.join(names[:20])}." if names else "Fit the model with facts."
        raise InputError(f"No fact has the predicate {wanted!r}. {known}")

    def find(self, fact: Fact) -> list[int]:
        """Find the features that a caller means by 'genre: Horror', ('genre', 'Horror'), an IRI or 'horror'.

        A whole name counts first. Failing that, so does a flag of that name, and then each name that holds
        the words, or range that holds the number.
        """
        predicate: str | None
        if isinstance(fact, tuple):
            predicate, wanted = str(fact[0]), " ".join(map(str, fact[1:]))
            features = self.with_predicate(predicate)
        else:
            predicate, _, wanted = (piece.strip() for piece in fact.partition(":"))
            if not (wanted and (features := self._with_predicate(predicate))):
                features, wanted = self._with_predicate(None), fact.strip()
        # "horror" means the genre where there is one, and not every title with that word.
        stated = [f for f in features if self.predicates[f] not in (WORDS, LINE)]
        found = self._named(stated, wanted) or self._named(features, wanted)
        if not found and isinstance(fact, str) and wanted == fact.strip() and ": " in fact and features:
            raise InputError(
                f"No fact matches {fact!r}: there is no predicate {predicate!r}. Try just {fact.split(': ', 1)[1]!r}."
            )
        if not found:
            near = did_you_mean(wanted, (self.names(f)[1] for f in features if self.public[f]))
            raise InputError(f"No fact matches {fact!r}.{near if features else ' Fit the model with facts.'}")
        return found

    def _named(self, features: list[int], wanted: str) -> list[int]:
        names, folded = self._folded_objects, wanted.casefold()
        words = re.compile(rf"(?<!\w){re.escape(folded)}(?!\w)")
        found = [f for f in features if self.objects[f] == wanted or names[f] == folded]
        found = found or [f for f in features if names[f] == "yes" and self.names(f)[0].casefold() == folded]
        return found or [f for f in features if folded and _holds(names[f], folded, words)]


def bounds(name: str) -> tuple[float, float] | None:
    """Return the lowest and highest number that '7', '5 to 10' or '1990s' can stand for. A range lacks its far end."""
    if _DECADE.fullmatch(name):
        return float(name[:4]), float(name[:4]) + 9
    if re.fullmatch(_NUMBER, name):
        return (float(name.replace(",", "")),) * 2
    if not (ends := _RANGE.fullmatch(name)):
        return None
    low, high = (float(text.replace(",", "")) for text in ends.groups())
    return (low, np.nextafter(high, low)) if high > 0 else (np.nextafter(low, high), high)


def _holds(name: str, wanted: str, words: re.Pattern[str]) -> bool:
    if " to " not in name or not (ends := bounds(name)):  # Most names need no pattern.
        return wanted in name and bool(words.search(name))
    return bool(re.fullmatch(_NUMBER, wanted)) and ends[0] <= float(wanted.replace(",", "")) <= ends[1]
