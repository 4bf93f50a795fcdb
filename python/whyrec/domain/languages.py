"""Which languages a catalog is written in, and the words of each that say nothing or give offense.

The lists are those of three libraries, which are imported only when text needs them.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache

_FEWEST_WORDS = 3  # It takes this many different stop words to show a language.
_LEAST_SHARE = 0.04  # A language's stop words must make up this share of the text.
# One word counts for this share at most, or "bag", a Danish preposition, would make a catalog of bags Danish.
_MOST_OF_ONE = 0.01
_LONG_ENOUGH = 5  # From this many letters, another language's obscenity is unlikely to be an innocent word.

# These languages have a list of offensive words. The keys are ISO 639-1 codes.
_NAMES = {
    "ar": "arabic", "cs": "czech", "da": "danish", "de": "german", "en": "english", "eo": "esperanto",
    "es": "spanish", "fa": "persian", "fi": "finnish", "fr": "french", "hi": "hindi", "hu": "hungarian",
    "it": "italian", "ja": "japanese", "ko": "korean", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ru": "russian", "sv": "swedish", "th": "thai", "tr": "turkish", "zh": "chinese",
}  # fmt: skip
_WIDESPREAD = ("de", "es", "fr")


@cache
def _stop_lists() -> dict[str, frozenset[str]]:
    import stopwords
    import stopwordsiso

    lists = {code: frozenset(stopwordsiso.stopwords(code)) for code in sorted(stopwordsiso.langs())}
    # The ISO list for English also has nouns such as "ring", "home" and "computer".
    return lists | {"en": frozenset(stopwords.get_stopwords("english")) - {""}}


def languages_of(words: Counter[str]) -> list[str]:
    """Return english, and each other language whose stop words are common among these lower-case words.

    >>> languages_of(Counter("eine tasse aus glas mit deckel und löffel".split()))
    ['en', 'de']
    """
    lists, total = _stop_lists(), words.total()
    found = ["en"]
    left = {word: min(count, 1 + _MOST_OF_ONE * total) for word, count in words.items() if len(word) > 1}
    while True:
        left = {word: count for word, count in left.items() if word not in lists[found[-1]]}
        met = {code: [left[word] for word in listed if word in left] for code, listed in lists.items()}
        best = max(met, key=lambda code: sum(met[code]))
        if len(met[best]) < _FEWEST_WORDS or sum(met[best]) < _LEAST_SHARE * total:
            return found
        found.append(best)


def stop_words(languages: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*(_stop_lists()[code] for code in languages))


def offensive_words(languages: Iterable[str]) -> set[str]:
    """Return words and phrases in lower case.

    Tags are too short to show a language, so the widespread ones always count.
    """
    from glin_profanity.data.dictionary import dictionary

    own = {code for code in languages if code in _NAMES}
    return {
        word.lower()
        for code in {*own, *_WIDESPREAD}
        for word in dictionary.get_words(_NAMES[code])
        if code in own or len(word) >= _LONG_ENOUGH
    }
