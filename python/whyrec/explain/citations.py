"""What a sentence calls each item. A product's listing is cut down to its name."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, takewhile

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.titles import first_alike, readable

_SHORTEST_CUT, _LONGEST = 20, 64  # A work's title that is cut keeps between so many characters.
_LONGEST_WHOLE = 100  # One with no place to cut it stays whole up to here.
_SHORT_LISTING = 40  # A product's title of so many characters is its name, and at most loses its size.
_FEWEST_WORDS, _MOST_WORDS = 3, 8  # These bound a name that is cut from a listing.
_MOST_UNCUT = 10  # A name of up to so many words is long, and still better whole.
_MOST_WITH_A_REPEAT = 5  # So short a name may have a word twice, as in "Bora Bora".
_FEWEST_OF_A_BRAND = 3  # What begins so many longer names is a brand, and no one product.
_FEWEST_ENDINGS = 3  # A word that ends so many names says what a thing is.

_SHORTHAND = (
    (re.compile(r"(?i)\( ?(tm|r|[®™]) ?\)|[®™©]|(?-i:(?<=[a-z])TM\b)"), ""),
    (re.compile(r"\b(Set|Pack|Box)/(?=\d)"), r"\1 of "),
    (re.compile(r"^S/(?=\d)"), "Set of "),
    (re.compile(r"(?i) w/(?!o\b) ?"), " with "),
    (re.compile(r"\bAss(t?d|t)\b\.?"), "Assorted"),
    (re.compile(r" +,|,(?=[^\W\d])|(?<=[^\W\d]),(?=\d)"), ", "),
    (re.compile("  +"), " "),
)
_COUNT = r"\d+[- ]?(pcs?|pieces?|pairs?|packs?|pk|count|ct|x)\b\.?"
_SIZE = (
    rf"(\d[\d.,/]*|\.\d+)[- ]?(fl|fluid|oz|ounces?|ml|l|g|gr|grams?|kg|lbs?|mm|cm|kit)\b|{_COUNT}|pack of \d"
)
_SALES_TALK = re.compile(
    rf"(?i)^(#\S+|\W|{_COUNT}( of)?|(\w+ )?(sale|offer|deal)\b(?= ?[-!:])|brand new|free shipping"
    r"|(new|hot|best|cheap)(?=!|:| - | \d)|20\d\d\b)+ *"
)
_CLAUSE = re.compile(
    rf"(?i)[,;:] | ?[(\[|*~!•★]|[-\u2013\u2014] | [-\u2013\u2014#]|(?<=\w{{4}})\. "
    rf"|[ -](?={_SIZE})| (with|\+) (free|bonus) | (\w+ seller|for unisex)\b"
)
_SIZED = re.compile(rf"(?i)[ (-]({_SIZE})")
_PURPOSE = re.compile(r"(?i) (with|for|by|from|mit|für|avec|pour|con|para) ")
_AFTER_A_BRAND = re.compile(r" ?[-\u2013\u2014:|] (?=[^\W\d])")
_STOCK_CODE = re.compile(r" (?=\w{8})[A-Z]{3,}\d{2,}[A-Z\d]*(?= \S+ \S)")
_SHOUTED = re.compile(r"\b(?=\w*[AEOU])[A-Z]{4,}('S)?\b")
_ODD = re.compile(rf"(?i)[+#*~!=_|\\]|\w/\w|{_COUNT}")
_PLAIN_WORDS = re.compile(r"(?i)(?!.*\b(and|for|with|new)\b)[^\W\d]{3,}( [^\W\d]{3,})+")
_DETAILS = (
    re.compile(r", | ?[(\[|*~]|:? [-\u2013\u2014] |; "),
    re.compile(r"(?i) (with|for|by|from) |[:.] "),
)
_BEFORE_A_VARIANT = re.compile(r"(?i)[ (]+(size|colou?r|gr|größe|farbe|taille|couleur|talla)[.:]?$")
_LOOSE_END = re.compile(r"(?i)( (and|or|with|for|of|the|a|in|to|by|size|spf|&|-|\+)|[ ,:;(/-])+$")
_EDITION = re.compile(
    r"(?i)[ :(\[-]+((the )?(complete|gold|deluxe|definitive|enhanced|special|ultimate|game of the year|goty|premium"
    r"|collector'?s|anniversary|extended|standard|legendary|revised|expanded|illustrated|\d+(st|nd|rd|th)) )+"
    r"edition\W*$"
    r"|[ :(\[-]+(goty|remastered|hd|redux|director'?s cut|unabridged|paperback|hardcover)\W*$| \((eu|us|uk|na)\)$"
)


def _is_whole(name: str) -> bool:
    return name.count("(") == name.count(")") and not _LOOSE_END.search(name)


@lru_cache(maxsize=2**17)
def _tidy(title: str) -> str:
    title = readable(title)
    for shorthand, spelled in _SHORTHAND:
        title = shorthand.sub(spelled, title)
    return title.strip() or title


@lru_cache(maxsize=2**17)
def citation(title: str) -> str:
    """Shorten a title for a sentence. A long one ends where its details begin.

    >>> citation("The Longest Way Round the World (Being an Account of Three Years at Sea, with Maps)")
    'The Longest Way Round the World'
    """
    title = _tidy(title)
    if len(title) <= _LONGEST:
        return title
    for mark in _DETAILS:
        found = mark.search(title, _SHORTEST_CUT, _LONGEST + 10)
        if found and _is_whole(name := title[: found.start()].rstrip(" ,")):
            return name
    if len(title) <= _LONGEST_WHOLE:
        return title
    return _LOOSE_END.sub("", title[:_LONGEST].rpartition(" ")[0] or title[:_LONGEST]) + "…"


@lru_cache(maxsize=2**17)
def product_name(listing: str) -> str:
    """Drop the sales talk before a product's name, and the sizes and claims after it.

    >>> product_name("SALE! 2 Pcs ACME CLEAR Daily Face Cream, Fragrance Free, 8 Ounce (Pack of 2)")
    'Acme Clear Daily Face Cream'
    """
    name = _tidy(listing)
    if len(name) > _SHORT_LISTING:
        name = _STOCK_CODE.sub("", _first_clause(_SALES_TALK.sub("", name) or name))
    elif size := _SIZED.search(name):
        name = _first_clause(name) if len(name[: size.start()].split()) >= _FEWEST_WORDS else name
    if " " not in name:
        return name
    name = _SHOUTED.sub(lambda word: word[0].capitalize(), name)
    first = name.partition(" ")[0]
    return name[0].upper() + name[1:] if first.isalpha() and first.islower() else name


def _first_clause(listing: str) -> str:
    """A shorter clause than a name is a brand, as in "Acme - Face Cream"."""
    name = listing
    for mark in _CLAUSE.finditer(listing):
        before = _LOOSE_END.sub("", listing[: mark.start()])
        if len(before.split()) >= _FEWEST_WORDS and _is_whole(before):
            name = before
            break
    for mark in _PURPOSE.finditer(name):
        if len(name.split()) > _MOST_WORDS and len(name[: mark.start()].split()) >= _FEWEST_WORDS:
            return _LOOSE_END.sub("", name[: mark.start()])
    return name


@lru_cache(maxsize=2**17)
def _is_a_name(name: str, most: int = _MOST_WORDS) -> bool:
    """Tell a name from a heap of search words."""
    words = name.casefold().split()
    telling = [word for word in words if len(word) > 3]
    repeats = len(set(telling)) < len(telling) and len(words) > _MOST_WITH_A_REPEAT
    return len(words) <= most and not repeats and not _ODD.search(name)


def _up_to_its_kind(name: str, endings: Counter[str]) -> str:
    """Cut a heap of search words down to its brand and a word that often ends a name, such as "Brush"."""
    if _is_a_name(name, _MOST_UNCUT):
        return name
    words = name.split()
    starts = (" ".join(words[:length]) for length in range(_FEWEST_WORDS, _MOST_WORDS + 1))
    whole = [each for each in starts if _is_a_name(each) and _is_whole(each)]
    best = max(reversed(whole), key=lambda each: endings[_last_word(each)], default="")
    ends = " ".join([*words[:2], *words[2:][-2:]])
    cuts = (best, ends if _PLAIN_WORDS.fullmatch(ends) else "")
    return next((cut for cut in cuts if endings[_last_word(cut)] >= _FEWEST_ENDINGS), citation(name))


def _beyond_brands(names: list[str], titles: list[str]) -> list[str]:
    """Where a listing was cut after a long brand, as in "Anna Maria Berg - Night Serum", read on."""
    starts = Counter(
        " ".join(words[:length])
        for words in map(str.split, set(names))
        for length in range(_FEWEST_WORDS, min(len(words), _FEWEST_WORDS + 2))
    )

    def longer(name: str, title: str) -> str:
        if starts[name] < _FEWEST_OF_A_BRAND:
            return name
        rest = _tidy(title).removeprefix(name)
        mark = _AFTER_A_BRAND.match(rest)
        return product_name(f"{name} {rest[mark.end() :]}") if mark else name

    return list(map(longer, names, titles))


def _told_apart(names: list[str], titles: list[str]) -> list[str]:
    """Where only the size tells two short titles apart, it stays."""
    uses = Counter(names)
    return [
        citation(title) if uses[name] > 1 and len(title) <= _SHORT_LISTING and _SIZED.search(title) else name
        for name, title in zip(names, titles, strict=True)
    ]


def _last_word(name: str) -> str:
    return name.rpartition(" ")[2].casefold()


def shared_name(titles: list[str]) -> str | None:
    """Return what the titles of a family start with, without the words that announce a size or a color.

    >>> shared_name(["Shirt Anna, Size S", "Shirt Anna, Size M"])
    'Shirt Anna'
    """
    words = takewhile(lambda each: len(set(each)) == 1, zip(*map(str.split, titles), strict=False))
    name = _LOOSE_END.sub("", _BEFORE_A_VARIANT.sub("", " ".join(each[0] for each in words)))
    return name if 2 * len(name) >= min(map(len, titles)) > 0 and _is_whole(name) else None


def _titles_of_families(catalog: Catalog) -> list[str]:
    """Nobody is told their size, so a family goes by its shared name."""
    titles = [catalog.title(item) for item in range(len(catalog))]
    if catalog.families is None or not catalog.titles:
        return titles
    members: dict[int, list[str]] = {}
    for first, title in zip(catalog.families.tolist(), titles, strict=True):
        members.setdefault(first, []).append(title)
    names = {first: shared_name(each) for first, each in members.items() if len(each) > 1}
    return [names.get(first) or own for first, own in zip(catalog.families.tolist(), titles, strict=True)]


@lru_cache(maxsize=2**17)
def _work(name: str) -> str:
    return _EDITION.sub("", name)


@dataclass(frozen=True, eq=False)
class Citations:
    """Each field has an entry for each item."""

    names: list[str]
    reads_well: np.ndarray  # A sentence does without the other names where it can.
    namesakes: np.ndarray  # It is the first item whose title reads the same.
    works: np.ndarray  # It is the first item of which this one is an edition.

    @classmethod
    def of(cls, catalog: Catalog, are_products: bool, stop_words: frozenset[str]) -> "Citations":
        titles = _titles_of_families(catalog)
        names = list(map(citation, titles))
        namesakes = first_alike(names)
        if not catalog.titles:
            return cls(names, np.ones(len(names), bool), namesakes, namesakes)
        if are_products:
            names = _beyond_brands(list(map(product_name, titles)), titles)
            reads_well = list(map(_is_a_name, names))
            endings = Counter(map(_last_word, compress(names, reads_well)))
            names = _told_apart([_up_to_its_kind(name, endings) for name in names], titles)
            # A name that several products are cut down to would be taken for the one that is listed.
            uses = Counter(name for name, _ in set(zip(names, namesakes.tolist(), strict=True)))
            reads_well = [
                is_a_name and uses[name] == 1 and name[:1].isalpha()
                for name, is_a_name in zip(names, reads_well, strict=True)
            ]
            return cls(names, np.array(reads_well, bool), namesakes, namesakes)
        # A title such as "Another" or "*batteries not included" is lost in a sentence.
        reads_well = [
            len(name) <= _LONGEST and name.casefold() not in stop_words and not name.startswith("*")
            for name in names
        ]
        return cls(names, np.array(reads_well, bool), namesakes, first_alike(list(map(_work, names))))
