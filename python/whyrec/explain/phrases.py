"""A catalog's items and facts in the owner's words, and which of them may be named at all."""

import re
import string

import numpy as np

from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.kinds import Kinds
from whyrec.domain.names import IRI, WORDS
from whyrec.domain.titles import readable
from whyrec.explain.wording import Wording, english

# Such as Q42, m.0d0vj4, tt0111161, a hash, or a number that stands for something.
_ID = re.compile(
    r"[\W\d]*|[a-zA-Z]{1,2}[-_: ]?\d{3,}|[QP]\d+|/?[mg][./][0-9][\w ]+|(?=.*\d)[0-9a-fA-F-]{12,}"
)
_CODED = re.compile(r"(?i)(ids?|codes?|features?|entity|attribute)$")
_QUALIFIER = re.compile(r" \([^()]*\)")  # as in "John Williams (actor)"
_WORD = r"(?!(?:and|the|with|for)\b)(?<![-'])[^\W\d_]{3,}(?![-'])"
_YES, _NO = ("yes", "true"), ("no", "false", "none", "unknown", "other", "n/a", "(no genres listed)")
_THINGS = {
    "film": {"director", "directors", "directed by", "starring"},
    "book": {"author", "authors"},
    "product": {"brand", "price", "unitprice", "vendor"},
}
_FILM_GENRES = {"Animation", "Documentary", "Film-Noir", "Western"}
_ADJECTIVES = {"Children": "children's", "Animation": "animated"}
_FANS = {"like": "fans", "purchase": "buyers", "view": "viewers", "watch": "viewers", "read": "readers"}


def completed(pair: str, titles: list[str]) -> str:
    """With one more word, if it stands beside the pair in every title.

    >>> completed("hot water", ["RED HOT WATER BOTTLE", "HOT WATER BOTTLE, SMALL"])
    'hot water bottle'
    """
    for side in (r"\b{} {}\b", r"\b{1} {0}\b"):
        pattern = re.compile(side.format(re.escape(pair), _WORD))
        beside = {(found := pattern.search(" ".join(each.lower().split()))) and found[0] for each in titles}
        if len(beside) == 1 and (longer := beside.pop()):
            return longer
    return pair


def _verbs(kinds: Kinds, wording: Wording) -> dict[str, str]:
    """A wording's own verb comes first, then that of the model's table of kinds."""
    stated = {kind.name: kind.verb for kind in kinds}
    return stated | {
        name: verb
        for name, verb in wording.verbs.items()
        if verb != english().verbs.get(name) or name not in stated
    }


class Phrases:
    def __init__(self, catalog: Catalog, wording: Wording):
        self._catalog, self._wording, self._barred = (
            catalog,
            wording,
            wording.barred("facts", "coincidences", "delicate"),
        )
        self._facts: dict[int, tuple[str, str] | None] = {}
        self._titles: dict[int, str] = {}
        calendar, nouns = catalog.calendar, wording.nouns
        self.verbs = _verbs(catalog.kinds, wording)
        # What most of the data's rows are.
        self.deed = (
            catalog.kinds[calendar.kind].name
            if calendar
            else "other"
            if catalog.like_from is None
            else "like"
        )
        predicates = catalog.facts.predicate_names
        fitting = [thing for thing, signs in _THINGS.items() if signs & predicates]
        fitting += ["film"] * (len(_FILM_GENRES.intersection(catalog.facts.objects)) > 1)
        thing = nouns["thing"] or ("product" if self.deed == "purchase" else [*fitting, "title"][0])
        thing = "item" if thing == "title" and not nouns["thing"] and self.deed != "like" else thing
        self.words = {
            "thing": thing,
            "things": nouns["things"] or f"{thing}s",
            "fans": nouns["fans"] or _FANS.get(self.deed, "users"),
            "they_did": self.verbs[self.deed],
        }

    @cached_property
    def citable(self) -> np.ndarray:
        """No fee, nothing barred, and no bare id where other items have titles."""
        catalog, barred = self._catalog, self._wording.barred("items")
        citable = np.ones(len(catalog), bool)
        if catalog.titles and any(catalog.titles):
            citable[:] = list(map(bool, catalog.titles))
        if self._wording.never["items"]:
            for item, key in enumerate(catalog.items.keys):
                citable[item] &= not any(map(barred.fullmatch, (key, catalog.title(item), self.title(item))))
        citable[catalog.fees] = False
        return citable

    def title(self, item: int) -> str:
        if item not in self._titles:
            self._titles[item] = readable(self._catalog.title(item))
        return self._titles[item]

    def number(self, count: int) -> str:
        return str(count) if count < 1000 else f"{count:,}".replace(",", self._wording.nouns["thousands"])

    def spelled(self, count: int) -> str:
        words = self._wording.nouns["numbers"]
        return words[count - 1] if count <= len(words) else self.number(count)

    def fact(self, feature: int) -> tuple[str, str] | None:
        """('film with Joe Pesci', 'films with Joe Pesci'), or None for a fact that is not to be named."""
        if feature not in self._facts:
            self._facts[feature] = self._worded(feature) if self.is_sayable(feature) else None
        return self._facts[feature]

    def asked(self, feature: int) -> str:
        """The caller named this fact, so it is said whatever it is."""
        return self._worded(feature)[1]

    def is_sayable(self, feature: int) -> bool:
        facts = self._catalog.facts
        (predicate, name), kind = facts.names(feature), facts.kind(feature)
        if kind == "concept" or name.casefold() in _NO or len(name) > 70 or IRI.fullmatch(name):
            return False
        measured = kind == "number" and (" to " in name or name[-1] == "s" or predicate in facts.measures)
        if not measured and (_ID.fullmatch(name) or (_CODED.search(predicate) and re.search(r"\d", name))):
            return False
        names = [name, self._object(feature)] if self._wording.never["facts"] else [name]
        spellings = [*names, *(f"{predicate}: {each}" for each in names)]
        return not (_ID.fullmatch(predicate) or any(map(self._barred.fullmatch, spellings)))

    def _object(self, feature: int) -> str:
        name, facts = self._catalog.facts.names(feature)[1], self._catalog.facts
        if facts.kind(feature) != "phrase" or " " not in name:
            return name
        return completed(name, [self._catalog.title(item) for item in facts.items_with(feature)])

    @cached_property
    def _common_words(self) -> set[str]:
        """Those that some fact spells in lower case."""
        facts = self._catalog.facts
        shared = np.flatnonzero(facts.counts > 1).tolist()
        return {word for f in shared for word in facts.names(f)[1].split()[1:]}

    def _in_english(self, name: str, key: str) -> str:
        """With the capitals that it has within a sentence."""
        if key == WORDS:
            return string.capwords(name)
        if key in ("genre", "genres") and name.istitle():
            return _ADJECTIVES.get(name, name.lower())
        first, *rest = name.split() or [""]
        plain = self.words["things"] in rest and rest[0].islower() and first.lower() in self._common_words
        return name[0].lower() + name[1:] if plain and first.istitle() else name

    def _worded(self, feature: int) -> tuple[str, str]:
        facts, phrases = self._catalog.facts, self._wording.predicates
        predicate, name, things = facts.names(feature)[0], self._object(feature), self.words["things"]
        keys = [facts.predicates[feature].casefold(), predicate.casefold(), "*"]
        if name.casefold() in _YES:
            keys[2] = "flag"
        elif re.fullmatch(r"\d{3}0s", name):
            keys.insert(2, "decade")
        elif (
            facts.kind(feature) == "phrase" and " " not in name and WORDS not in self._wording.own_predicates
        ):
            keys.insert(0, "one word")
        key = next(each for each in keys if each in phrases)
        name, template = _QUALIFIER.sub("", name), phrases[key]
        if key not in self._wording.own_predicates:
            name = self._in_english(name, key)
        # A category such as "Star Trek films" is a noun phrase already.
        own = re.subn(
            rf"(?i)\b{re.escape(things)}\b", "{things}", name.replace("{", "{{").replace("}", "}}"), count=1
        )
        if own[1] and key not in self._wording.own_predicates and facts.kind(feature) != "phrase":
            template = own[0]
        one, many = (
            template.format(things=n, predicate=predicate, object=name) for n in (self.words["thing"], things)
        )
        return one, many
