"""A catalog's facts as noun phrases, in the owner's words."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.facts import Facts
from whyrec.domain.names import IRI, LINE, WORDS
from whyrec.domain.titles import in_title_case
from whyrec.explain.discretion import Discretion
from whyrec.explain.tags import Tags
from whyrec.explain.terms import Terms
from whyrec.explain.wording import Wording

# It matches Q42, m.0d0vj4, tt0111161, a hash, or a number that stands for something.
_ID = re.compile(
    r"[\W\d]*|[a-zA-Z]{1,2}[-_: ]?\d{3,}|[QP]\d+|/?[mg][./][0-9][\w ]+|(?=.*\d)[0-9a-fA-F-]{12,}"
    r"|[a-zA-Z]+[_:#]\d+"
)
_CODED = re.compile(r"(?i)(ids?|codes?|features?|entity|attribute)$")
_QUALIFIER = re.compile(r" \([^()]*\)")  # It matches the end of "John Williams (actor)".
_YES = ("yes", "true")
_EMPTY = re.compile(
    r"(?i)no|false|none|null|nan|unknown|others?|misc(ellaneous)?|general|generic|various( artists)?|default"
    r"|uncategori[sz]ed|unbranded|national|private( label)?|(own|store) brand|n/a|\(no genres listed\)"
)
_LONGEST = 70  # An object has at most this many characters.
_FORMATS, _FEW_FORMATS = ("type", "format", "media type", "medium", "source", "rating"), 20
_ADJECTIVES = {
    "Children": "children's",
    "Children's": "children's",
    "Animation": "animated",
    "Film-Noir": "noir",
}
_GENRES, _FEWEST_GENRES = {"comedy", "drama", "horror", "thriller", "romance", "documentary", "western"}, 4
_FEWEST_OF_A_KIND = (
    3  # So many of an encyclopedia's categories end alike, as in "comedy films", if that is a genre.
)
_AFTER_A_PERSON = re.compile(r"\w+ (directed|written|based on works) by .+")
# It finds what gives a stockroom's label away: a word without a vowel, a figure, or marks that join words.
_SHORTHAND = re.compile(
    r"\b(?!TV|DVD|BBQ|LCD|CD|PC)[B-DF-HJ-NP-TV-XZ]{2,}\b|[\d/(:]|\w&\w| -|- |\b(MISC|OTHER)"
)
_FEWEST_CUT = 5  # If so many labels have the greatest length, they were cut to fit.
_MOSTLY = 0.7
_NATIONALITY = re.compile(
    r"\b(american|british|english|irish|scottish|french|german|italian|spanish|russian|swedish|norwegian|finnish"
    r"|polish|turkish|brazilian|canadian|australian|japanese|korean|chinese|latin|christian|[jk](?=-))\b"
)
_MUSIC = ("artist", "track", "album")
_PLACES = ("place", "restaurant", "hotel")
_NO_SERIES = ("artist", "person", *_PLACES)  # Their names start alike for other reasons.


class Phrase(NamedTuple):
    one: str  # An example is "film with Joe Pesci".
    many: str  # An example is "films with Joe Pesci".
    series: str | None = None  # It is the name of the series, if the fact is one.


def encyclopedic(facts: Facts) -> np.ndarray:
    """Mark an encyclopedia's categories. An article is filed under everything that it touches on."""
    marks = np.zeros(len(facts), bool)
    for feature in facts.with_predicate("subject") if facts.has_predicate("subject") else ():
        marks[feature] = facts.kind(feature) == "entity"
    return marks


def _ending(name: str) -> tuple[str, ...]:
    return tuple(re.split("[- ]", _QUALIFIER.sub("", name))[-2:])


class Phrases:
    def __init__(self, catalog: Catalog, wording: Wording, terms: Terms, tags: Tags):
        self._facts, self._wording, self._terms, self._tags = catalog.facts, wording, terms, tags
        self._is_encyclopedic = encyclopedic(catalog.facts)

    def allowed_by(self, discretion: Discretion) -> dict[int, Phrase]:
        """Return the phrase of each fact that two items share and that may be named.

        A word from a title or a description is seldom whole, so it is named only where the wording has a phrase for it.
        """
        facts = self._facts
        unsaid = facts.under(facts.family, None if WORDS in self._wording.predicates else WORDS)
        shared = np.flatnonzero((facts.unified.sum(axis=0) > 1) & ~unsaid).tolist()
        return {f: self._worded(f) for f in shared if self._is_meaningful(f) and discretion.allows(f)}

    def _is_meaningful(self, feature: int) -> bool:
        facts = self._facts
        (predicate, name), kind = facts.names(feature), facts.kind(feature)
        if kind == "concept" or _EMPTY.fullmatch(name) or len(name) > _LONGEST or IRI.fullmatch(name):
            return False
        if feature in self._tags:
            return self._tags.describes(feature)
        if self._is_encyclopedic[feature]:
            is_series = name.rpartition(" ")[0] in self._series and name.endswith(self._terms.things)
            return is_series or self._is_a_genre(name) or bool(_AFTER_A_PERSON.fullmatch(name))
        if name.isupper() and predicate in self._stockroom_widths:
            return len(name) < self._stockroom_widths[predicate] and not _SHORTHAND.search(name)
        if predicate == LINE and self._terms.noun in _NO_SERIES:
            return False
        is_measure = kind == "number" and (" to " in name or name[-1] == "s" or predicate in facts.measures)
        is_id = _ID.fullmatch(name) or (_CODED.search(predicate) and re.search(r"\d", name))
        return (
            (is_measure or not is_id)
            and not _ID.fullmatch(predicate)
            and predicate.casefold() not in self._formats
        )

    def _is_a_genre(self, category: str) -> bool:
        """ "Miramax films", "French films" and "Rail transport films" are none."""
        head, *noun = _ending(category)
        is_common = head.islower() or len(category.split()) == 2  # A category starts with a capital.
        return is_common and self._endings[(head.lower(), *noun)] >= _FEWEST_OF_A_KIND

    @cached_property
    def _series(self) -> set[str]:
        return {self._facts.objects[f] for f in np.flatnonzero(self._facts.under(LINE)).tolist()}

    @cached_property
    def _endings(self) -> Counter[tuple[str, ...]]:
        return Counter(
            _ending(self._facts.names(f)[1]) for f in np.flatnonzero(self._is_encyclopedic).tolist()
        )

    @cached_property
    def _objects(self) -> dict[str, list[str]]:
        """The short names of the stated objects, by their predicate's."""
        objects: dict[str, list[str]] = {}
        for feature in np.flatnonzero(~self._facts.under(WORDS, LINE)).tolist():
            predicate, name = self._facts.names(feature)
            objects.setdefault(predicate, []).append(name)
        return objects

    @cached_property
    def _stockroom_widths(self) -> dict[str, float]:
        """The predicates whose labels are kept in capitals, each with the length at which they were cut off."""
        widths = {}
        for predicate, names in self._objects.items():
            if sum(name.isupper() and len(name) > 4 for name in names) > _MOSTLY * len(names):
                longest, count = max(Counter(map(len, names)).items())
                widths[predicate] = longest - 1 if count >= _FEWEST_CUT and longest >= 20 else np.inf
        return widths

    @cached_property
    def _genre_predicates(self) -> set[str]:
        """The predicates that hold genres, whatever they are called."""
        return {
            predicate
            for predicate, names in self._objects.items()
            if len(_GENRES.intersection(map(str.casefold, names))) >= _FEWEST_GENRES
        }

    @cached_property
    def _formats(self) -> set[str]:
        """The predicates that sort works into a few forms, such as film and series. "Another Movie" says nothing."""
        if self._terms.noun in ("product", *_PLACES):
            return set()
        present = filter(self._facts.has_predicate, _FORMATS)
        few = {name for name in present if len(self._facts.with_predicate(name)) <= _FEW_FORMATS}
        return few - self._wording.own_predicates

    @cached_property
    def _common_words(self) -> set[str]:
        """The words that some fact spells in lower case."""
        stated = np.flatnonzero(~self._facts.under(WORDS)).tolist()
        return {word for f in stated for word in self._facts.names(f)[1].split()[1:]}

    def _key(self, feature: int) -> str:
        """Tell which of the wording's phrases fits."""
        facts, wording = self._facts, self._wording
        predicate, name = facts.names(feature)
        keys = [facts.predicates[feature].casefold(), predicate.casefold(), "*"]
        if name.casefold() in _YES:
            keys[2] = "flag"
        elif predicate == LINE:
            keys = ["range"] * (self._terms.noun == "product") + [LINE, "series", "*"]
        elif feature in self._tags:
            is_genre = self._tags.is_genre(feature) or bool(_NATIONALITY.fullmatch(name))
            is_genre &= self._terms.noun in _MUSIC
            keys = ["genre"] * (is_genre and keys[1] not in wording.own_predicates) + keys
        elif predicate in self._genre_predicates and keys[1] not in {
            "genre",
            "genres",
            *wording.own_predicates,
        }:
            keys = ["named genre"] * (self._terms.noun in ("title", "item")) + ["genre", *keys]
        elif keys[1] in ("genre", "genres") and self._terms.noun in ("title", "item"):
            keys = ["named genre"] * (keys[1] not in wording.own_predicates) + keys
        elif re.fullmatch(r"\d{3}0s", name):
            keys.insert(2, "decade")
        return next(key for key in keys if key in wording.predicates)

    def _worded(self, feature: int) -> Phrase:
        predicate, name = self._facts.names(feature)
        key, name = self._key(feature), _QUALIFIER.sub("", name)
        template = self._wording.predicates[key]
        if name.isupper() and len(name) > 3 and predicate in self._stockroom_widths:
            name = in_title_case(name)
        is_series = predicate == LINE and self._terms.noun != "product"
        if is_series:
            name = re.sub("['\u2019]s$", "", name)  # We say "two Tom Clancy games".
        elif key not in self._wording.own_predicates and predicate != LINE:
            template, name = self._in_english(template, name, key)
        one, many = (
            template.format(things=noun, predicate=predicate, object=name)
            for noun in (self._terms.thing, self._terms.things)
        )
        return Phrase(one, many, name if is_series else None)

    def _in_english(self, template: str, name: str, key: str) -> tuple[str, str]:
        """Give a name the capitals that it has within a sentence."""
        things = self._terms.things
        if key in ("genre", "genres"):
            is_plain = all(word.istitle() or word.islower() for word in name.split())
            name = _ADJECTIVES.get(name, name.lower() if is_plain else name)
            name = _NATIONALITY.sub(lambda word: word[0].capitalize(), name)
        first, *rest = name.split() or [""]
        if things in rest and rest[0].islower() and first.istitle() and first.lower() in self._common_words:
            name = name[0].lower() + name[1:]
        # A category such as "Star Trek films" is a noun phrase already.
        escaped = name.replace("{", "{{").replace("}", "}}")
        own, found = re.subn(rf"(?i)\b{re.escape(things)}\b", "{things}", escaped, count=1)
        return own if found and " " in name else template, name
