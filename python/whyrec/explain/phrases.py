"""A catalog's facts as noun phrases, in the owner's words."""

import re
from typing import NamedTuple

import numpy as np

from whyrec.caching import cached_property
from whyrec.domain.catalog import Catalog
from whyrec.domain.names import IRI, LINE, WORDS
from whyrec.explain.discretion import Discretion
from whyrec.explain.labels import QUALIFIER, Labels
from whyrec.explain.tags import Tags
from whyrec.explain.terms import Terms
from whyrec.explain.wording import Wording

# It matches Q42, m.0d0vj4, tt0111161, a hash, or a number that stands for something.
_ID = re.compile(
    r"[\W\d]*|[a-zA-Z]{1,2}[-_: ]?\d{3,}|[QP]\d+|/?[mg][./][0-9][\w ]+|(?=.*\d)[0-9a-fA-F-]{12,}"
    r"|[a-zA-Z]+[_:#]\d+"
)
_CODED = re.compile(r"(?i)(ids?|codes?|features?|entity|attribute)$")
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
_NATIONALITY = re.compile(
    r"\b(american|british|english|irish|scottish|french|german|italian|spanish|russian|swedish|norwegian|finnish"
    r"|polish|turkish|brazilian|canadian|australian|japanese|korean|chinese|latin|christian|[jk](?=-))\b"
)
_MUSIC = ("artist", "track", "album")
_WORKS = ("film", "book", "game")
_ABSTRACT = re.compile(r"(s|logy|sophy|[aie]nce|tion|[ai]sm|ity|ing|ia|ship|humou?r)$")
_PLACES = ("place", "restaurant", "hotel")
_NO_SERIES = ("artist", "person", *_PLACES)  # Their names start alike for other reasons.


class Phrase(NamedTuple):
    one: str  # An example is "film with Joe Pesci".
    many: str  # An example is "films with Joe Pesci".
    line: str | None = None  # It is the name of the series or the range, if the fact is one.
    is_series: bool = False


class Phrases:
    def __init__(self, catalog: Catalog, wording: Wording, terms: Terms, tags: Tags, labels: Labels):
        self._facts, self._wording, self._terms, self._tags = catalog.facts, wording, terms, tags
        self._labels = labels

    def allowed_by(self, discretion: Discretion) -> dict[int, Phrase]:
        """Return the phrase of each fact that two items share and that may be named.

        A word from a title or a description is seldom whole, so it is named only where the wording has a phrase for it.
        """
        facts = self._facts
        unsaid = facts.under(facts.family, None if WORDS in self._wording.predicates else WORDS)
        shared = np.flatnonzero((facts.unified.sum(axis=0) > 1) & ~unsaid).tolist()
        named = [f for f in shared if self._is_meaningful(f) and discretion.allows(f)]
        twins = self._twins([f for f in named if facts.predicates[f] == LINE])
        return {f: self._worded_as(f, twins.get(f, f)) for f in named if discretion.allows(twins.get(f, f))}

    def _twins(self, lines: list[int]) -> dict[int, int]:
        """Find the stated fact that each line only repeats, as where titles begin with their brand."""
        facts, twins = self._facts, {}
        by_name = {facts.names(line)[1].casefold(): line for line in lines}
        for feature in np.flatnonzero(~facts.under(LINE, WORDS)).tolist() if lines else ():
            line = by_name.get(facts.names(feature)[1].casefold())
            if line is None or feature in self._tags:
                continue
            if np.isin(facts.items_with(line), facts.items_with(feature)).all():
                twins[line] = feature
        return twins

    def _worded_as(self, feature: int, twin: int) -> Phrase:
        """A shop's brand is no range of its own."""
        own = self._worded(feature)
        if twin == feature or own.is_series or self._key(twin) == "*":
            return own
        return self._worded(twin)._replace(line=own.line)

    def _is_meaningful(self, feature: int) -> bool:
        facts = self._facts
        (predicate, name), kind = facts.names(feature), facts.kind(feature)
        if kind == "concept" or _EMPTY.fullmatch(name) or len(name) > _LONGEST or IRI.fullmatch(name):
            return False
        if feature in self._tags:
            return self._tags.describes(feature)
        if self._labels.encyclopedic[feature]:
            return self._labels.is_telling(name)
        if self._labels.is_shorthand(predicate, name):
            return False
        if predicate == LINE and self._terms.noun in _NO_SERIES:
            return False
        is_measure = kind == "number" and (" to " in name or name[-1] == "s" or predicate in facts.measures)
        is_id = _ID.fullmatch(name) or (_CODED.search(predicate) and re.search(r"\d", name))
        return (
            (is_measure or not is_id)
            and not _ID.fullmatch(predicate)
            and predicate.casefold() not in self._formats
        )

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
            # We speak of a "high school film", and of no "aliens film".
            is_genre |= self._terms.noun in _WORKS and len(name.split()) <= 2 and not _ABSTRACT.search(name)
            keys = ["genre"] * (is_genre and keys[1] not in wording.own_predicates) + keys
        elif keys[1] in ("genre", "genres") or predicate in self._labels.of_genres:
            usual = ["named genre"] * (self._terms.noun in ("title", "item")) + ["genre"]
            is_worded = not wording.own_predicates.isdisjoint(keys[:2])
            keys = keys if is_worded else usual + keys
        elif re.fullmatch(r"\d{3}0s", name):
            keys.insert(2, "decade")
        return next(key for key in keys if key in wording.predicates)

    def _worded(self, feature: int) -> Phrase:
        predicate, name = self._facts.names(feature)
        key, name = self._key(feature), self._labels.spelled(predicate, QUALIFIER.sub("", name))
        template = self._wording.predicates[key]
        is_series = predicate == LINE and self._terms.noun != "product"
        if is_series:
            name = re.sub("['\u2019]s$", "", name)  # We say "two Tom Clancy games".
        elif key not in self._wording.own_predicates and predicate != LINE:
            template, name = self._in_english(template, name, key, feature in self._tags)
        one, many = (
            template.format(things=noun, predicate=predicate, object=name)
            for noun in (self._terms.thing, self._terms.things)
        )
        return Phrase(one, many, name if predicate == LINE else None, is_series)

    def _in_english(self, template: str, name: str, key: str, is_tag: bool) -> tuple[str, str]:
        """Give a name the capitals that it has within a sentence."""
        things = self._terms.things
        if key in ("genre", "genres"):
            # A tag's capitals may be those of a name, such as Disney.
            is_plain = not is_tag and all(word.istitle() or word.islower() for word in name.split())
            name = _ADJECTIVES.get(name, name.lower() if is_plain else name)
            name = _NATIONALITY.sub(lambda word: word[0].capitalize(), name)
            name = name.removesuffix(f" {self._terms.thing}")  # as in the tag "cult film"
        first, *rest = name.split() or [""]
        if things in rest and rest[0].islower() and first.istitle() and first.lower() in self._common_words:
            name = name[0].lower() + name[1:]
        # A category such as "Star Trek films" is a noun phrase already.
        escaped = name.replace("{", "{{").replace("}", "}}")
        own, found = re.subn(rf"(?i)\b{re.escape(things)}\b", "{things}", escaped, count=1)
        return own if found and " " in name else template, name
