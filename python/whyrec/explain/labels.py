"""Labels that were not written for customers: an encyclopedia's categories, and a stockroom's capitals."""

import re
from collections import Counter

import numpy as np

from whyrec.domain.facts import Facts
from whyrec.domain.names import LINE, WORDS
from whyrec.domain.titles import in_title_case

QUALIFIER = re.compile(r" \([^()]*\)")  # It matches the end of "John Williams (actor)".

_FEWEST_OF_A_GENRE = 3  # So many categories end in a genre's words, as in "comedy films".
_AFTER_A_PERSON = re.compile(r"\w+ (directed|written|based on works) by .+")
_GENRES, _FEWEST_GENRES = {"comedy", "drama", "horror", "thriller", "romance", "documentary", "western"}, 4

# It finds a word without a vowel, a figure, marks that join words, or a bin for what is left.
_SHORTHAND = re.compile(
    r"\b(?!TV|DVD|BBQ|LCD|CD|PC)[B-DF-HJ-NP-TV-XZ]{2,}\b|[\d/(:]|\w&\w| -|- |\b(MISC|OTHER)"
)
_LONGEST_ACRONYM = 4
_MOSTLY = 0.7
# If so many labels have the greatest length, and it is at least so great, they were cut to fit.
_FEWEST_CUT, _NARROWEST = 5, 20


def _ending(category: str) -> tuple[str, ...]:
    return tuple(QUALIFIER.sub("", category).replace("-", " ").split()[-2:])


def _width(labels: list[str]) -> float:
    """Return the length from which a label may have been cut off. A cut at a space leaves one less."""
    longest, count = max(Counter(map(len, labels)).items())
    return longest - 1 if count >= _FEWEST_CUT and longest >= _NARROWEST else np.inf


class Labels:
    def __init__(self, facts: Facts):
        names: dict[str, list[str]] = {}
        # An encyclopedia files an article under everything that it touches on.
        self.encyclopedic, self._endings = np.zeros(len(facts), bool), Counter[tuple[str, ...]]()
        for feature in np.flatnonzero(~facts.under(WORDS, LINE)).tolist():
            predicate, name = facts.names(feature)
            names.setdefault(predicate, []).append(name)
            if predicate == "subject" and facts.kind(feature) == "entity":
                self.encyclopedic[feature] = True
                self._endings[_ending(name)] += 1
        self._series = {facts.objects[feature] for feature in np.flatnonzero(facts.under(LINE)).tolist()}
        self._widths = {
            predicate: _width(own)
            for predicate, own in names.items()
            if sum(name.isupper() and len(name) > _LONGEST_ACRONYM for name in own) > _MOSTLY * len(own)
        }
        # These predicates hold genres, whatever they are called.
        self.of_genres = {
            predicate
            for predicate, own in names.items()
            if len(_GENRES.intersection(map(str.casefold, own))) >= _FEWEST_GENRES
        }

    def is_telling(self, category: str) -> bool:
        """Tell whether an encyclopedia's category is a genre, a series or a person's work.

        "Miramax films", "French films" and "Rail transport films" are none of these.
        """
        head, *noun = _ending(category) or ("",)
        is_common = head.islower() or len(category.split()) == 2  # A category starts with a capital.
        is_genre = is_common and self._endings[(head.lower(), *noun)] >= _FEWEST_OF_A_GENRE
        is_series = category.rpartition(" ")[0] in self._series and "".join(noun).islower()
        return is_genre or is_series or bool(_AFTER_A_PERSON.fullmatch(category))

    def is_shorthand(self, predicate: str, name: str) -> bool:
        if not (name.isupper() and predicate in self._widths):
            return False
        return len(name) >= self._widths[predicate] or bool(_SHORTHAND.search(name))

    def spelled(self, predicate: str, name: str) -> str:
        is_shouted = name.isupper() and len(name) >= _LONGEST_ACRONYM and predicate in self._widths
        return in_title_case(name) if is_shouted else name
