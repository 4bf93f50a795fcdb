"""What a customer must not be told: what is private, barred, delicate or offensive."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.languages import languages_of, offensive_words, stop_words
from whyrec.explain.wording import Wording

_WORD = re.compile(r"[^\W_]+")
_SAMPLE = 5_000  # titles and objects, which tell the catalog's languages
_LONGEST_OBSCENITY = 3  # words
_GENRES = re.compile(r"(?i)genres?|(product )?(categor(y|ies)|type)|department|aisle")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def pattern_of(wildcards: Iterable[str]) -> re.Pattern[str]:
    """For `fullmatch`. Case doesn't count, and * is any text."""
    patterns = (".*".join(map(re.escape, each.split("*"))) for each in wildcards)
    return re.compile("|".join(patterns) or "(?!)", re.I | re.S)


class _Lexicon:
    """The delicate and offensive words of some languages."""

    def __init__(self, languages: tuple[str, ...], delicate: tuple[str, ...], harmless: tuple[str, ...]):
        allowed = pattern_of(harmless)
        runs = {
            tuple(words_of(each)) for each in offensive_words(languages) if each.replace(" ", "").isalpha()
        }
        self._offensive = {run for run in runs if not allowed.fullmatch(" ".join(run))}
        self._openers = {run[0] for run in self._offensive}
        # One word is looked up once, so only the patterns of several words read each whole text.
        self._is_delicate_word = lru_cache(2**17)(pattern_of(e for e in delicate if " " not in e).fullmatch)
        self._has_delicate_run = pattern_of(each for each in delicate if " " in each).fullmatch
        # A server asks again about every title, each time that it is sent an item.
        self.is_delicate = lru_cache(2**17)(self._is_delicate)

    def is_offensive(self, words: list[str]) -> bool:
        return any(
            tuple(words[start : start + length]) in self._offensive
            for start, word in enumerate(words)
            if word in self._openers
            for length in range(1, _LONGEST_OBSCENITY + 1)
        )

    def _is_delicate(self, text: str) -> bool:
        words = words_of(text)
        return (
            any(map(self._is_delicate_word, words))
            or bool(self._has_delicate_run(" ".join(words)))
            or self.is_offensive(words)
        )


_lexicon = lru_cache(8)(_Lexicon)


class Discretion:
    def __init__(self, catalog: Catalog, wording: Wording):
        self._catalog, self._never = catalog, wording.never
        texts = [*(catalog.titles or ())[:_SAMPLE], *catalog.facts.objects[:_SAMPLE]]
        languages = languages_of(Counter(words_of(" ".join(texts))))
        self.stop_words = stop_words(languages)
        spoken = tuple(sorted({*languages, wording.language}))
        self._lexicon = _lexicon(spoken, tuple(self._never["delicate"]), tuple(self._never["harmless"]))
        self._barred = pattern_of([*self._never["facts"], *self._never["coincidences"]])

    def allows(self, feature: int) -> bool:
        """Whether this fact may be shown."""
        facts = self._catalog.facts
        return bool(facts.public[feature]) and self.allows_text(*facts.names(feature))

    def allows_text(self, predicate: str, name: str) -> bool:
        if self._barred.fullmatch(name):
            return False
        return not (
            self._barred.fullmatch(stated := f"{predicate}: {name}") or self._lexicon.is_delicate(stated)
        )

    def allows_condition(self, text: str) -> bool:
        """The same for a filter or a boost as a caller wrote it, such as "margin > 50"."""
        facts, words = self._catalog.facts, f" {' '.join(words_of(text))} "
        hidden = [facts.names(feature) for feature in np.flatnonzero(~facts.public).tolist()]
        if any(f" {' '.join(words_of(predicate))} " in words or name == text for predicate, name in hidden):
            return False
        return not pattern_of(self._never["facts"]).fullmatch(re.sub(" *[<>=!]+ *", ": ", text))

    def printable(self, titles: list[str]) -> np.ndarray:
        """Tell which items may be named on their own page, by these shortened titles."""
        catalog, facts = self._catalog, self._catalog.facts
        # A bare id is not cited where other items have titles.
        is_titled = bool(catalog.titles and any(catalog.titles))
        printable = np.array(list(map(bool, catalog.titles or ())) if is_titled else [True] * len(catalog))
        printable[catalog.fees] = False
        if self._never["items"]:
            barred = pattern_of(self._never["items"])
            for item, key in enumerate(catalog.items.keys):
                printable[item] &= not any(map(barred.fullmatch, (key, catalog.title(item), titles[item])))
        if is_titled:
            printable &= ~np.array(list(map(self._lexicon.is_delicate, titles)), bool)
        # The owner's own genre or category tells what an item is. A tag may be anyone's joke.
        for predicate in filter(_GENRES.fullmatch, facts.predicate_names):
            for feature in facts.with_predicate(predicate):
                if self._lexicon.is_offensive(words_of(facts.names(feature)[1])):
                    printable[facts.items_with(feature)] = False
        return self._by_family(printable)

    def citable(self, printable: np.ndarray) -> np.ndarray:
        """Tell which of those may be held up to the person who chose them. There, the whole title counts."""
        if not (titles := self._catalog.titles):
            return printable
        return self._by_family(printable & ~np.array(list(map(self._lexicon.is_delicate, titles)), bool))

    def _by_family(self, allowed: np.ndarray) -> np.ndarray:
        """What bars one size bars them all. A missing title bars only its own item."""
        families, titles = self._catalog.families, self._catalog.titles or ()
        if families is None:
            return allowed
        has_title = np.array(list(map(bool, titles))) if any(titles) else True
        return allowed & ~np.isin(families, families[~allowed & has_title])
