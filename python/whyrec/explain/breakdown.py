"""One history's themes for a few candidates, from parts of any kind: for the analyst, the customer and a shelf."""

from typing import Any, NamedTuple

import numpy as np

from whyrec.caching import cached_property
from whyrec.domain.histories import Histories
from whyrec.explain.narrator import AGAIN, SHORT_COLUMNS, Narrator, Question, native_batch
from whyrec.explain.traits import sentence_for
from whyrec.kernels import Lists
from whyrec.scoring.scorer import GroupParts, Parts

_MOST = 3  # So many concepts of a candidate are named, and so many items of each.
_CONCEPTS = 30  # So many of a candidate's largest concepts are looked at.
_ALL_OF_THE_SCORE = 1e100

# It has a part's column and amount, and any theme: kind, places, counts, and a fact's or a concept's number.
_Group = tuple[int, float, tuple[str, list[int], list[int], int | None] | None]


class Theme(NamedTuple):
    # It is "fact", "people", "item", "repeat", "popular", "selling", "neighbors", "concept", "rule" or "rated_low".
    # A short reason's may also be "edition", "unlike" or "history".
    kind: str
    share: float
    places: list[int]  # They are in the history, the largest part first.
    counts: list[int]
    number: int | None  # It is a fact's, or a concept's.
    text: str

    @property
    def feature(self) -> int | None:
        return None if self.kind in ("concept", "attribute", "context") else self.number


class Short(NamedTuple):
    text: str
    theme: Theme | None  # It has only the items that the sentence speaks of.


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "under 1%"


class Breakdown:
    def __init__(
        self, narrator: Narrator, history: Histories, items: np.ndarray, parts: Parts, question: Question
    ):
        self.narrator, self.history, self.items, self.parts = narrator, history, items, parts
        self.sources, self._min_people = history.items.tolist(), question.min_people
        self._pinned, self._about = question.pinned, question.about
        self.concepts: list[np.ndarray] = []  # It has the items of each concept that a theme names by number.
        # For each number that a theme of a trait has: its part, its sentence, and whether that names it.
        self.traits: list[tuple[GroupParts, str, bool]] = []
        amounts = np.ascontiguousarray(parts.amounts, np.float64)
        popularity = [group.amounts.sum(axis=0) for group in parts.groups if group.kind == "popularity"]
        lists = Lists(
            np.array([len(items)]),
            np.ascontiguousarray(items, np.int32),
            sum(popularity, amounts.sum(axis=0)),
        )
        self._batch = native_batch(history, lists, amounts.ravel(), question)
        self._groups = [
            each for group in parts.groups if group.kind != "popularity" for each in self._named(group)
        ]

    def _named(self, group: GroupParts) -> list[_Group]:
        """Return what speaks for each candidate in this group, under the theme that can be made of it."""
        if group.concepts:
            return [each for column in range(len(self.items)) for each in self._of_concepts(group, column)]
        found: list[_Group] = []
        for column, amount in enumerate(np.maximum(group.amounts, 0).sum(axis=0).tolist()):
            if amount > 0:
                found.append((column, amount, self._theme_of(group, column)))
        return found

    def _theme_of(
        self, group: GroupParts, column: int
    ) -> tuple[str, list[int], list[int], int | None] | None:
        if group.trait is not None:
            return self._of_trait(group, column)
        if group.people is not None:
            count = int(group.people[column])
            return ("neighbors", [], [count], None) if count >= self._min_people else None
        if group.kind in ("fact", "rule"):
            feature = -1 if group.features is None else int(group.features[column])
            return "rule", [], [], feature if feature in self.narrator.phrases else None
        return None

    def _of_trait(
        self, group: GroupParts, column: int
    ) -> tuple[str, list[int], list[int], int | None] | None:
        """Equal sentences get one count, by which a list knows that it has said them before."""
        if (said := sentence_for(self.narrator, group, column, self._min_people)) is None:
            return None
        self.traits.append((group, *said))
        return "trait", [], [[text for _, text, _ in self.traits].index(said[0])], len(self.traits) - 1

    def _theme(self, told: tuple[Any, ...]) -> Theme:
        theme = Theme(*told)
        if theme.kind != "trait" or theme.number is None:
            return theme
        group, text, _ = self.traits[theme.number]
        return theme._replace(kind=group.kind, counts=[], text=text)

    def _of_concepts(self, group: GroupParts, column: int) -> list[_Group]:
        """A concept of which the user has one item says little, so it is named only for want of a better."""
        amounts, own = np.maximum(group.amounts[:, column], 0), self.history.items
        free = self.narrator.citable[own] & ~self._rated_low
        largest = [at for at in np.argsort(-amounts, kind="stable")[:_CONCEPTS].tolist() if amounts[at] > 0]
        found: list[_Group] = []
        for fewest in (2, 1):
            for at in largest:
                intent, others = group.concepts[at]
                places = np.flatnonzero(free & np.isin(own, intent))[:_MOST]
                if len(found) == _MOST or len(places) < fewest or not amounts[at]:
                    continue
                if (count := others(own[places])) >= self._min_people:
                    found.append(
                        (column, amounts[at], ("concept", places.tolist(), [count], len(self.concepts)))
                    )
                    self.concepts.append(intent)
                    free[places], amounts[at] = False, 0
        return [*found, (column, amounts.sum(), None)]

    @cached_property
    def _rated_low(self) -> np.ndarray:
        """Which items of the history the person rated low. They are no reason."""
        ratings = self.history.ratings
        return np.zeros(len(self.sources), bool) if ratings is None else ratings < self.narrator.low_below

    @cached_property
    def _accounts(self) -> list[tuple[Any, ...]]:
        return self.narrator.native.account(self._batch, self._groups, 1)

    @cached_property
    def themes(self) -> list[list[Theme]]:
        """Each candidate's themes, the largest first. A shop's rule has its share of the score, and is no theme."""
        themes = (_without_echoes([self._theme(theme) for theme in each]) for each, _, _ in self._accounts)
        return [[t for t in each if t.kind != "rule" or t.feature is not None] for each in themes]

    @cached_property
    def verbs(self) -> list[str]:
        """What the person did with each item of the history."""
        return self.narrator.native.verbs(self._batch)

    def shorts(self, again: float = AGAIN) -> list[Short]:
        """Return one sentence for each candidate."""
        pinned = [column for column, item in enumerate(self.items.tolist()) if item in self._pinned]
        pins: list[_Group] = [(column, _ALL_OF_THE_SCORE, ("rule", [], [], None)) for column in pinned]
        told = self.narrator.native.account(self._batch, self._groups + pins, again)
        themes = (short and self._sharpened(self._theme(short), at) for at, (_, short, _) in enumerate(told))
        return [Short(theme.text, theme) if theme else Short(self._nothing, None) for theme in themes]

    def _sharpened(self, theme: Theme, column: int) -> Theme:
        """With whom an item is popular says more than that it is."""
        if not self.traits or theme.kind not in ("popular", "selling"):
            return theme
        own = [
            (amount, told)
            for at, amount, told in self._groups
            if at == column and told and told[0] == "trait"
        ]
        return self._theme(("trait", theme.share, *max(own)[1][1:], "")) if own else theme

    @cached_property
    def _nothing(self) -> str:
        return self.narrator.say(
            self.narrator.wording.sentences["none" if self._about == "person" else "item_none"]
        )

    def heading(self, theme: Theme | None) -> str:
        """Return the heading of the shelf for items whose short reason this is."""
        narrator, shelves = self.narrator, self.narrator.wording.shelves
        if theme and theme.kind in ("repeat", "popular", "selling"):
            return narrator.say(shelves["repeat" if theme.kind == "repeat" else "popular"])
        if theme and theme.feature is not None:
            phrase = narrator.phrases[theme.feature].many
            return narrator.say(shelves["fact"], phrase=phrase, phrases=phrase)
        if theme and theme.kind in ("attribute", "context"):
            return theme.text.removesuffix(".")
        if theme and theme.places:
            lead = theme.places[0]
            return narrator.say(
                shelves["people"], did=self.verbs[lead], item=narrator.titles[self.sources[lead]]
            )
        return narrator.say(shelves["rest"])

    def cited(self, theme: Theme | None) -> list[Any]:
        """On its own page, an item that may not be named is in a theme all the same."""
        ids, printable = self.narrator.catalog.items.plain, self.narrator.printable
        sources = [self.sources[place] for place in theme.places] if theme else []
        return [ids[item] for item in sources if printable[item] or self._about == "person"]

    def columns(self, short: bool) -> dict[str, list[Any]]:
        """Return what `explain=` adds to a list."""
        if short:
            return self.short_columns(self.shorts())
        unlike = self.narrator.say(self.narrator.wording.sentences["unlike"])
        lines = [
            unlike if is_outweighed else " ".join(map(line, themes)) or self._nothing
            for themes, (_, _, is_outweighed) in zip(self.themes, self._accounts, strict=True)
        ]
        return {"reason": lines}

    def short_columns(self, shorts: list[Short]) -> dict[str, list[Any]]:
        facts = self.narrator.catalog.facts
        features = [theme and theme.feature for _, theme in shorts]
        columns = (
            [text for text, _ in shorts],
            [self.cited(theme) for _, theme in shorts],
            [[] if f is None else [(facts.predicates[f], facts.objects[f])] for f in features],
        )
        return dict(zip(SHORT_COLUMNS, columns, strict=True))


def _without_echoes(themes: list[Theme]) -> list[Theme]:
    """Two attributes that go unnamed have one sentence, and so are one theme."""
    joined: dict[object, Theme] = {}
    for at, theme in enumerate(themes):
        key = theme.text if theme.kind in ("attribute", "context") else at
        joined[key] = joined[key]._replace(share=joined[key].share + theme.share) if key in joined else theme
    return sorted(joined.values(), key=lambda theme: -theme.share)


def line(theme: Theme) -> str:
    return f"{theme.text} ({percent(theme.share)})"
