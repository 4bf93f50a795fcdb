"""Themes in words: a row for the analyst, one sentence for the customer, and a shelf's heading."""

import time
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from whyrec.caching import cached_property
from whyrec.domain.calendar import DAY, RECENT_DAYS
from whyrec.domain.catalog import Catalog
from whyrec.domain.events import LISTED
from whyrec.domain.histories import Histories
from whyrec.explain.evidence import Evidence
from whyrec.explain.phrases import Phrases
from whyrec.explain.themes import Theme, Themer
from whyrec.explain.wording import Wording
from whyrec.scoring.scorer import Parts
from whyrec.text import listing

# What a reason's claim to the customer's one sentence is multiplied by.
_APPEAL = {"fact": 1.5, "people": 1.0, "concept": 1.0, "popular": 0.25}
_TOPS = (5, 10, 100)  # of the usual scales
_MANY = 0.33  # of an item's fans, from which their whole number is worth saying
_REPEAT, _REPEAT_AGAIN = 10.0, 0.7  # the claim of having had the item itself, which wears less
_AGAIN = 0.3  # for each time that the list has given it before


class Short(NamedTuple):
    text: str
    theme: Theme | None  # with only the items that the sentence speaks of


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "under 1%"


class Narrator:
    """One model's reasons, in one wording."""

    def __init__(self, catalog: Catalog, evidence: Evidence, wording: Wording):
        self.catalog, self.evidence, self.wording = catalog, evidence, wording
        self.phrases = Phrases(catalog, wording)
        self.themer = Themer(catalog, evidence, self.phrases)
        self.deeds = np.array([*(kind.name for kind in catalog.kinds), "rating"], object)
        self.fans: list[int] = evidence.fans.astype(np.int64).tolist()

    def say(self, template: str, names: dict[str, Any] | None = None) -> str:
        text = template.format_map(self.phrases.words | names if names else self.phrases.words)
        if text[-2:] in ("..", "?.", "!.") and template[-2:] != text[-2:]:  # as after 'Monsters, Inc.'
            text = text[:-1]
        return text[:1].upper() + text[1:] if template[:1] == "{" and template[:5] != "{item" else text


class Account:
    """One history's themes for a few candidates. It may be `about` an "item" or a "basket", and no person."""

    def __init__(
        self,
        narrator: Narrator,
        history: Histories,
        items: np.ndarray,
        parts: Parts,
        min_people: int,
        about: str = "person",
    ):
        self.narrator, self.history, self.items, self.parts = narrator, history, items, parts
        self.sources, self._about = history.items.tolist(), about
        self._phrases, self._sentences = narrator.phrases, narrator.wording.sentences
        self._min_people = min_people
        counted = about == "basket" and narrator.catalog.calendar is not None  # as its scores rest on counts
        self.themes = narrator.themer.of(history, items, parts, min_people, facts=not counted)

    @cached_property
    def deeds(self) -> list[str]:
        """What the person did with each item, as a key of the verbs."""
        history, like_from = self.history, self.narrator.catalog.like_from
        deeds = np.zeros(len(self.sources), np.int8)
        if (events := history.events) is not None:
            weightiest = np.lexsort((events.weights, events.entries))[events.offsets[1:] - 1]
            deeds = events.kinds[weightiest]
        elif like_from is not None:
            deeds[:] = self.narrator.catalog.kinds.code("like")
        if history.ratings is not None and like_from is not None:
            deeds = np.where(history.ratings < like_from, -1, deeds)
        return self.narrator.deeds[deeds].tolist()

    @cached_property
    def _places(self) -> dict[int, int]:
        return dict(zip(self.sources, range(len(self.sources)), strict=True))

    def _did(self, places: list[int]) -> str:
        deeds, verbs = {self.deeds[place] for place in places}, self._phrases.verbs
        if len(deeds) == 1:
            return verbs[deeds.pop()]
        return verbs["rating" if deeds <= {"like", "rating"} and self._all_rated(places) else "other"]

    def _all_rated(self, places: list[int]) -> bool:
        return self.history.ratings is not None and not isnan(sum(map(self.history.ratings.item, places)))

    def text(self, theme: Theme) -> str:
        key, names = self._told(theme)
        return self.narrator.say(self._sentences[key], names)

    def _told(self, theme: Theme) -> tuple[str, dict[str, Any]]:
        """A sentence's key, and what it names."""
        phrases, (kind, _, places, counts, feature, name) = self._phrases, theme
        if not places:
            if feature is not None:
                return "asked", {"phrase": phrases.asked(feature)}
            key = "neighbors" if kind == "people" else name or "popular"
            told = {"count": phrases.number(counts[0]), "days": RECENT_DAYS}
            if key == "neighbors" and self.narrator.catalog.calendar:  # any kind of event is a vote
                told["they_did"] = self._phrases.verbs["other"]
            return key, told
        if kind == "repeat":
            return self._repeat(places[0])
        source, prefix = self.sources[places[0]], "item_" * (self._about != "person")
        names = {"did": self._did(places), "item": phrases.title(source)}
        if feature is not None:
            many = len(places) > 1 and not prefix
            names |= {"phrase": (phrases.fact(feature) or ())[many], "count": phrases.spelled(len(places))}
            return "item_fact" if prefix else "fact_many" if many else "fact_one", names
        key = "baskets" if self.narrator.evidence.by_basket else "people"
        names["count"], fans = phrases.number(counts[0]), self.narrator.fans[source]
        if kind == "concept" or (len(places) > 1 and not prefix):
            last = self.narrator.wording.nouns["and"]
            names["items"] = listing([phrases.title(self.sources[place]) for place in places], last)
            names["counts"] = listing([phrases.number(count) for count in counts], last)
            if kind == "concept":  # the others are counted whatever they thought of the items
                names["did"] = self._phrases.verbs["other"]
            return "concept" if kind == "concept" else f"{key}_many", names
        names["total"] = phrases.number(fans)
        if key == "people" and counts[0] < _MANY * fans:
            return f"{prefix}people_some", names
        top, ratings = self.narrator.catalog.top_rating or 0, self.history.ratings
        if (
            key == "people"
            and top in _TOPS
            and ratings is not None
            and (rating := ratings.item(places[0])) <= top
        ):
            return "rated", names | {"rating": f"{rating:g}", "top": int(top)}
        return prefix + key, names

    def _repeat(self, place: int) -> tuple[str, dict[str, Any]]:
        events, calendar = self.history.events, self.narrator.catalog.calendar
        names = {"did": self._did([place])}
        if events is None or calendar is None or self.deeds[place] == "rating":
            return "repeat_one", names
        own = slice(*events.offsets[place : place + 2])
        times = events.times[own][events.kinds[own] == self.narrator.catalog.kinds.code(self.deeds[place])]
        key, names["count"] = (
            "repeat_many" if len(times) > 1 else "repeat_one",
            self._phrases.spelled(len(times)),
        )
        names["times"] = self._sentences["twice" if len(times) == 2 else "times"].format_map(
            self._phrases.words | names
        )
        if calendar.now is None or not 0 < times[-1] < min(LISTED, 2e11):
            return key, names
        date = time.gmtime(times[-1])
        year = f" {date.tm_year}" if calendar.now - times[-1] > 330 * DAY else ""
        return f"{key}_dated", names | {
            "month": self.narrator.wording.nouns["months"][date.tm_mon - 1] + year
        }

    def _options(self, column: int) -> list[tuple[float, Any, tuple]]:
        """What a customer could be told: its appeal, what would make it a repetition, and a theme's fields."""
        options: list[tuple[float, Any, tuple]] = []
        fans = self.narrator.fans
        deeds, own = self.deeds, self._places.get(self.items.item(column))
        if own is not None and deeds[own] != "rating":
            options.append((_REPEAT, self.text(theme := Theme("repeat", 0, [own], [])), theme))
        for theme in self.themes[column]:
            kind, share, places, counts, feature, _ = theme
            liked = [place for place in places if deeds[place] != "rating"]
            if kind == "people" and liked:
                amounts = [self.parts.amounts.item(place, column) for place in places]
                unit = 1.5 * share / sum(amounts)
                for place, count, amount in zip(places, counts, amounts, strict=True):
                    if place in liked:
                        sure = (count / max(count, fans[self.sources[place]])) ** 0.5
                        options.append((unit * amount * sure, place, (kind, share, [place], [count])))
            elif feature is not None and liked:
                liked = [place for place in liked if deeds[place] == deeds[liked[0]]]
                appeal = share * (len(liked) / len(places)) ** 0.5 * self.narrator.themer.worth.item(feature)
                options.append(
                    (_APPEAL[kind] * (appeal or share), (feature,), (kind, share, liked, counts, feature))
                )
            elif not places or kind == "concept":
                options.append((_APPEAL[kind] * share, (kind, feature, *places, *counts), theme))
        return options

    def shorts(self, again: float = _AGAIN) -> list[Short]:
        """One sentence for each candidate. A reason that the list has given before makes way for another."""
        given: dict[Any, float] = {}
        shorts = []
        for column in range(len(self.items)):
            if options := self._options(column):
                claims = [appeal * given.get(key, 1) for appeal, key, _ in options]
                _, key, fields = options[claims.index(max(claims))]
                theme = Theme(*fields)
                given[key] = given.get(key, 1) * max(again, _REPEAT_AGAIN * (theme.kind == "repeat"))
                shorts.append(Short(self.text(theme), theme))
            else:
                popular = self.narrator.themer.popular(
                    self.history, self.items.item(column), 0, self._min_people
                )
                text = self.text(popular[0]) if popular else self.narrator.say(self._sentences["none"])
                shorts.append(Short(text, next(iter(popular), None)))
        return shorts

    def heading(self, theme: Theme | None) -> str:
        """Of the shelf for items whose short reason this is."""
        shelves, say = self.narrator.wording.shelves, self.narrator.say
        if theme and theme.feature is not None:
            return say(shelves["fact"], {"phrase": self._phrases.asked(theme.feature)})
        if theme and theme.kind in ("repeat", "popular"):
            return say(shelves[theme.kind])
        if theme and theme.places:
            lead = theme.places[0]
            return say(
                shelves["people"], {"did": self._did([lead]), "item": self._phrases.title(self.sources[lead])}
            )
        return say(shelves["rest"])

    def line(self, theme: Theme) -> str:
        return f"{self.text(theme)} ({percent(theme.share)})"

    def cited(self, theme: Theme | None) -> list[Any]:
        ids = self.narrator.catalog.items.plain
        return [ids[self.sources[place]] for place in theme.places] if theme else []

    def columns(self, short: bool) -> dict[str, list[Any]]:
        """What `explain=` adds to a list."""
        if not short:
            nothing = self.narrator.say(self._sentences["none"])
            return {"reason": [" ".join(map(self.line, themes)) or nothing for themes in self.themes]}
        return self.short_columns(self.shorts())

    def short_columns(self, shorts: list[Short]) -> dict[str, list[Any]]:
        facts = self.narrator.catalog.facts
        features = [theme and theme.feature for _, theme in shorts]
        return {
            "reason": [text for text, _ in shorts],
            "reason_items": [self.cited(theme) for _, theme in shorts],
            "reason_facts": [
                [] if f is None else [(facts.predicates[f], facts.objects[f])] for f in features
            ],
        }
