"""The few groups of parts that cover the most of a score, and that can be put in true words."""

import re
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from whyrec import _core, kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.facts import Facts
from whyrec.domain.histories import Histories
from whyrec.domain.names import WORDS
from whyrec.explain.evidence import Evidence
from whyrec.explain.phrases import Phrases
from whyrec.scoring.scorer import GroupParts, ItemParts, Parts

MOST = 3

_LEAST_LIFT, _LEAST_WORD_LIFT = 1.3, 2.5
_BROAD, _LEAST_BROAD_LIFT = 0.03, 1.5  # a share of the catalog, and what a fact of so many needs
_YEAR = re.compile(r"\d{4}(s \w+| .+)")  # such as "1997 films", which is a band of numbers in words
_BOUND = 0.25  # of the items with its rarer word, that a pair of words must have
_MOST_WORTH = 3.0
_CARRIED = 0.2  # of what the items add, that shared facts must add to be named without lift
_FAINT = 0.05  # of the largest theme's share; less is not worth a row
_SHARE = attrgetter("share")


class Theme(NamedTuple):
    kind: str  # "fact", "people", "concept", "repeat" or "popular"
    share: float
    places: list[int]  # in the history, the largest part first
    counts: list[int]  # its evidence
    feature: int | None = None
    name: str | None = None  # of a concept, or "selling"


def _worth(facts: Facts, feature: int, lift: float, words: dict[str, int]) -> float:
    """A narrow fact tells more than a broad one, and 'alarm clock' more than 'alarm'."""
    share = facts.counts[feature] / max(facts.holds.shape[0], 300)
    if _YEAR.fullmatch(facts.names(feature)[1]) or (share > _BROAD and lift < _LEAST_BROAD_LIFT):
        return 0
    worth = min(lift, _MOST_WORTH) * (share / 0.01) ** -0.1
    if facts.kind(feature) != "phrase":
        return worth
    if len(pair := facts.objects[feature].split()) == 1:
        return worth * 0.7 * (lift >= _LEAST_WORD_LIFT)
    # Words that mostly stand apart, as in 'bag woodland', meet by chance.
    return worth * (
        1.4 if facts.counts[feature] >= _BOUND * min(words.get(each, 0) for each in pair) else 0.5
    )


class Themer:
    def __init__(self, catalog: Catalog, evidence: Evidence, phrases: Phrases):
        self._catalog, self._evidence, self._phrases = catalog, evidence, phrases
        facts, size = catalog.facts, len(catalog)
        # What a share of the score is worth under each fact's name, where a count of people is worth 1.
        self.worth = np.zeros(len(facts), np.float32)
        words = {
            name: n
            for name, n, p in zip(facts.objects, facts.counts, facts.predicates, strict=True)
            if p == WORDS
        }
        for feature in np.flatnonzero(evidence.lift >= _LEAST_LIFT).tolist():
            if facts.counts[feature] and facts.kind(feature) != "number" and phrases.is_sayable(feature):
                self.worth[feature] = _worth(facts, feature, evidence.lift[feature], words)
        pairs = [
            kernels.raw(
                kernels.csr(
                    each.data, each.indices, np.pad(each.indptr, (0, size - catalog.rated), "edge"), size
                )
            )
            for each in (evidence.people, evidence.together)
        ]
        self._cover, self._by_counts = (
            _core.Cover(kernels.raw(facts.unified), worth, phrases.citable, *pairs)
            for worth in (self.worth, 0 * self.worth)
        )

    def of(
        self, history: Histories, items: np.ndarray, parts: Parts, min_people: int, facts: bool = True
    ) -> list[list[Theme]]:
        """For each candidate, the largest first."""
        amounts, groups = np.ascontiguousarray(parts.amounts), _merged(parts.groups)
        by_items, leads = np.maximum(amounts, 0).sum(axis=0), amounts.max(axis=0, initial=0).tolist()
        wholes = sum((np.maximum(group.amounts, 0).sum(axis=0) for group in groups), by_items).tolist()
        covering, sources = self._cover if facts else self._by_counts, history.items.tolist()
        covers = covering.themes(history.items, items, amounts, [], min_people)
        itemized: list[ItemParts] = []
        found = []
        for column, (item, cover, whole) in enumerate(zip(items.tolist(), covers, wholes, strict=True)):
            themes, place, own = [], bisect_left(sources, item), 0.0
            if sources[place : place + 1] == [item] and (own := max(0.0, amounts.item(place, column))):
                themes = [Theme("repeat", own / whole, [place], [])]
            # Where all that can be said weighs less than one item, facts that carry the score are looked for.
            if own + sum([each[3] for each in cover]) < 0.999 * leads[column] and len(
                self._catalog.facts.of(item)
            ):
                itemized = itemized or parts.itemized()
                if carrying := self._carrying(history, item, column, itemized, by_items[column] - own):
                    alone = np.ascontiguousarray(amounts[:, [column]])
                    [cover] = self._cover.themes(history.items, items[[column]], alone, carrying, min_people)
            themes += [
                Theme("people" if fact is None else "fact", amount / whole, places, counts, fact)
                for fact, places, counts, amount in cover
            ]
            for group in groups:
                themes += self._of_group(group, history, item, column, whole, min_people)
            if len(themes) > MOST:
                themes = sorted(themes, key=lambda theme: (theme.kind != "repeat", -theme.share))[:MOST]
            themes.sort(key=_SHARE, reverse=True)
            found.append(
                [each for each in themes if each.share >= _FAINT * themes[0].share or each.kind == "repeat"]
            )
        return found

    def _carrying(
        self, history: Histories, item: int, column: int, parts: list[ItemParts], whole: float
    ) -> list[int]:
        """The shared facts that add most, if shared facts add much. A number is named only for want of another."""
        facts = self._catalog.facts
        features = facts.of(item)
        shared = kernels.cells(facts.holds, history.items[:, None], features)
        splits = (part.through_facts(column, features) for part in parts if part.through_facts)
        carried = np.maximum(sum(splits, 0 * shared) * shared, 0).sum(axis=0)
        if carried.sum() < _CARRIED * whole:
            return []
        named = {
            f: each
            for f, each in zip(features.tolist(), carried, strict=True)
            if each and self._phrases.fact(f)
        }
        named = {f: each for f, each in named.items() if facts.kind(f) != "number"} or named
        return [feature for feature, each in named.items() if each >= 0.75 * max(named.values())]

    def _of_group(
        self, group: GroupParts, history: Histories, item: int, column: int, whole: float, least: int
    ) -> list[Theme]:
        amounts = group.amounts[:, column]
        if group.concepts:
            return self._of_concepts(group, history, amounts / (whole or 1), least)
        if amounts[0] <= 0 or group.kind in ("learned", "rule"):
            return []
        share = float(amounts[0]) / whole
        if group.features is not None:
            return [Theme("fact", share, [], [], int(group.features[column]))]
        if group.people is not None:
            return [Theme("people", share, [], [int(group.people[column])])] * bool(
                group.people[column] >= least
            )
        return self.popular(history, item, share, least)

    def popular(self, history: Histories, item: int, share: float, least: int) -> list[Theme]:
        """One theme, if enough other people chose the item."""
        if item >= (catalog := self._catalog).rated:
            return []
        least += item in history.items  # or the user would be one of those people
        if catalog.calendar and (recent := catalog.calendar.recent) is not None and recent[item] >= least:
            return [Theme("popular", share, [], [int(recent[item])], name="selling")]
        return [Theme("popular", share, [], [int(self._evidence.fans[item])])] * bool(
            self._evidence.fans[item] >= least
        )

    def _of_concepts(
        self, group: GroupParts, history: Histories, shares: np.ndarray, least: int
    ) -> list[Theme]:
        """A concept of which the user has one item says little, so it is named only for want of a better."""
        free = self._phrases.citable[history.items]
        themes: list[Theme] = []
        largest = [at for at in np.argsort(-shares, kind="stable")[:30].tolist() if shares[at] > 0]
        for fewest in (2, 1):
            for at in largest:
                intent, others = group.concepts[at]
                places = np.flatnonzero(free & np.isin(history.items, intent))[:MOST]
                if (
                    len(themes) < MOST
                    and len(places) >= fewest
                    and (count := others(history.items[places])) >= least
                ):
                    name = self._catalog.list_titles(intent)
                    themes.append(Theme("concept", float(shares[at]), places.tolist(), [count], name=name))
                    free[places], largest = False, [each for each in largest if each != at]
        return themes


def _merged(groups: list[GroupParts]) -> list[GroupParts]:
    """All popularity is one reason."""
    popular = [group.amounts for group in groups if group.kind == "popularity"]
    others = [group for group in groups if group.kind != "popularity"]
    return [*others, GroupParts("popularity", np.sum(popular, axis=0))] if len(popular) > 1 else groups
