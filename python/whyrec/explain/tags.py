"""Which of the tags that people gave describe an item, and which of those name a genre."""

import re
from collections import Counter

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.explain.discretion import pattern_of, words_of
from whyrec.explain.wording import Wording

PREDICATES = ("tag", "tags", "keyword", "keywords")

_SPELLING = re.compile(r"(\d\d|\d{4})'?s|((\d\d|\d{4})'?s |[^\W\d_]+[-' &]+){0,2}[^\W\d_]{2,}")
_JOINERS = {"and", "n", "of"}
_MANY_TAGS = 300  # From this many, of which most have one item, tags are taken to be anyone's free text.
# A free tag needs so many items, where it is not known how many people gave it.
_FEWEST_ITEMS, _LEAST_SHARE = 10, 0.002
_FEWEST_USES = 4  # So many different free tags must have each of its words.
_ABBREVIATED = 3  # A word of so few letters may be an abbreviation.
_MOSTLY = 0.5
_FEWEST_GENRES = 3  # Free tags with so many such words have a vocabulary of genres.
_FEWEST_KINDS = 12  # A genre's word ends this many different tags, as in "hard rock" and "indie rock".


class Tags:
    def __init__(self, catalog: Catalog, wording: Wording, stop_words: frozenset[str]):
        facts = self._facts = catalog.facts
        own = [f for name in PREDICATES if facts.has_predicate(name) for f in facts.with_predicate(name)]
        self._words = {feature: words_of(facts.names(feature)[1]) for feature in own}
        self._stop_words, self._opinion = stop_words - _JOINERS, pattern_of(wording.never["opinions"])
        self._lone = set(facts.lone.tolist())
        # Where no one knows who gave a tag, only wide use and common words show that several people agree.
        self._are_free = not self._lone and len(own) >= _MANY_TAGS and np.median(facts.counts[own]) < 3
        self._fewest = max(_FEWEST_ITEMS, _LEAST_SHARE * len(catalog))
        self._uses = Counter(word for words in self._words.values() for word in set(words))
        self._kinds = Counter(words[-1] for words in self._words.values() if len(words) > 1)
        self._heads = tuple(filter(self._is_head, self._kinds))
        self._titles = {title.casefold() for title in catalog.titles or ()} if own else set()

    def __contains__(self, feature: int) -> bool:
        return feature in self._words

    @property
    def free(self) -> np.ndarray:
        """Marks the facts that are anyone's free text."""
        return np.isin(np.arange(len(self._facts)), list(self._words)) & self._are_free

    def describes(self, feature: int) -> bool:
        name, words = self._facts.names(feature)[1].casefold(), self._words[feature]
        if feature in self._lone or not _SPELLING.fullmatch(name):
            return False
        if any(word in self._stop_words or self._opinion.fullmatch(word) for word in words):
            return False
        if not self._are_free:
            return True
        if len(self._heads) >= _FEWEST_GENRES and not self.is_genre(feature):
            return False  # Beside "synthpop" and "heavy metal", "party" tells of an occasion.
        if len(name) <= _ABBREVIATED and name.isascii() and name.isalpha() and name not in self._heads:
            return False  # An abbreviation such as "ebm" has lost its capitals.
        is_common = self._facts.counts[feature] >= self._fewest and name not in self._titles
        is_whole = len(words) == 1 or self._is_head(words[-1])
        return is_common and is_whole and all(self._uses[word] >= _FEWEST_USES for word in words)

    def is_genre(self, feature: int) -> bool:
        """Tell whether it can stand before a noun, as in "post-punk artists"."""
        return self._are_free and self._words[feature][-1].endswith(self._heads)

    def _is_head(self, word: str) -> bool:
        """Tell whether it ends many tags, and seldom stands elsewhere."""
        kinds = self._kinds[word]
        return kinds >= max(_FEWEST_KINDS, _MOSTLY * self._uses[word]) and not word.endswith(("s", "y"))
