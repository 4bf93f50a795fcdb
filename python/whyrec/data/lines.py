"""Lines, found from names alone: a series such as "Call of Duty", a brand, or a range such as "Jumbo Bag".

Works are named from the front, so a series is a run of words that titles start with. Products are named in
any order, so a range is a run of words that holds together wherever it stands.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from whyrec.domain.languages import languages_of, stop_words
from whyrec.domain.titles import readable

Run = tuple[str, ...]  # A run is adjacent words, in lower case.

_WORD = re.compile(
    r"[^\W_]+(?:(?:[-'\u2019./&]|(?<=\d),(?=\d))[^\W_]+)*|&|([:;,|(\[\u2013\u2014]|\s-\s|[!?]\s)"
)
_NUMERAL = re.compile(r"\d+(?:st|nd|rd|th|d)?|[ivx]{1,4}|part|vol|volume|season|ep|episode|chapter")
_NUMBER = re.compile(r"\d+|[ivx]{2,4}")
_TITLED = re.compile("dr|mr|mrs|st")  # A name follows these.
_UNFINISHED = re.compile(r"..|.{2,}[^e]ed")  # It matches the ends of "Eau De" and "Heart Shaped".
_SUBTITLE_MARKS = {":", "-", "\u2013", "\u2014"}
_BEFORE_AN_EXTRA = {("in",), ("with",), ("on",)}  # A "Candle in Bowl" is no bowl.
_PURPOSES = {"for", "with", "by"}
_SIZE = re.compile(r"[\d.]+-?(oz|ounces?|ml|g|fl|fluid)\b")
_ARTICLES = {"the", "a", "an"}
# These tell variants apart or measure a package. A range neither starts nor ends with one of them.
_MODIFIERS = frozenset(
    """
    black white red blue green yellow pink purple orange brown grey gray ivory beige navy turquoise silver gold
    small medium large mini giant big little long short new assorted set pack piece pieces pcs pc pair count ct
    sale launch offer deal best special quality price premium
    design style color colour colors colours size oz ounce ounces fl fluid ml lb inch inches cm mm kg
    schwarz weiß weiss rot blau grün gelb grau braun klein groß stück noir blanc rouge bleu vert jaune gris petit
    grand lot negro blanco rojo azul verde amarillo pequeño grande
    """.split()  # noqa: SIM905
)

# Alone, these are no kind of thing.
_CATCH_ALLS = frozenset(
    """
    kit holder item product hook tin pot bag box accessory accessories decoration decorations gift gifts tool tools
    antique vintage retro classic
    """.split()  # noqa: SIM905
)

_MOST_WORDS = 12  # This many words of a title are looked at.
_LONGEST_SERIES, _LONGEST_RANGE = 6, 4  # These count words.
_SAMPLE = 30_000  # Ranges are learned from this many titles.
_FEWEST = 3  # A line that no sequel's number or subtitle marks needs this many titles.
_FEWEST_OF_A_WORD = 15  # A one-word brand needs this many titles, where most titles don't start with a brand.
_FEWEST_OF_A_PAIR = 6  # A brand of common words needs this many titles.
_BRANDS_FIRST = 0.3  # Brands come first if this share of the titles start with one.
# A word is common in this many titles, and seldom last if it ends under that share of them.
_COMMON, _SELDOM = 10, 0.1
_FEWEST_OF_A_KIND = 4  # A range of one word needs this many titles.
_SHORT = 7  # A short name has at most this many words.
_OF_A_KIND = 0.25  # of the titles with such a word end in it, and are in no other range
_OFTEN, _MOSTLY = 0.4, 0.75
_NEARLY_ALWAYS = 0.9
_COHESION = 0.25  # Of the titles with a run's rarer end, this share must have the whole run.
_SERIES_COHESION = 0.15  # A series needs less, since its place at the start already speaks for it.
# Word order is free if this share of the titles share a pair of words that they don't start with.
_FREE_ORDER = 0.3


@dataclass(frozen=True)
class _Name:
    text: str
    words: Run
    spans: list[tuple[int, int]]  # Each word has its place in the text.
    breaks: dict[int, str]  # Each is the colon, dash or other mark that stands before a word.

    @classmethod
    @lru_cache(2**13)  # The known lines are read again for each item that a server is sent.
    def of(cls, title: str) -> "_Name":
        text = readable(title[:200])
        spans: list[tuple[int, int]] = []
        breaks = {}
        for match in _WORD.finditer(text):
            if match[1]:
                breaks[len(spans)] = match[1].strip()
            elif len(spans) < _MOST_WORDS and (spans or match[0].lower() not in _ARTICLES):
                spans.append(match.span())
        words = (re.sub("['\u2019]", "", text[start:end].lower()) for start, end in spans)
        return cls(text, tuple(words), spans, breaks)

    def spelled(self, start: int, end: int) -> str:
        """Initials keep their last stop, as in "e.l.f."."""
        first, last = self.spans[start][0], self.spans[end - 1][1]
        has_stop = "." in self.words[end - 1] and self.text[last : last + 1] == "."
        return self.text[first : last + has_stop]

    def runs_from(self, start: int, longest: int) -> Iterator[Run]:
        """List the runs from a word, the shortest first. None crosses a break."""
        for end in range(start + 1, min(start + longest, len(self.words)) + 1):
            yield self.words[start:end]
            if end in self.breaks:
                return

    def ends(self) -> set[int]:
        """Tell after how many words it ends, or a clause of it does, but for sizes and colors."""
        found: set[int] = set()
        for end in {*self.breaks, len(self.words)} - {_MOST_WORDS}:
            plain = [
                at for at, word in enumerate(self.words[:end]) if word not in _MODIFIERS and word.isalpha()
            ]
            found.update(at + 1 for at in plain[-1:])
        return found

    def end_of_kind(self) -> int:
        """Tell after how many words it has said what the thing is. Claims, purposes and sizes follow."""
        marks = {at for at, word in enumerate(self.words) if word in _PURPOSES or _SIZE.match(word)}
        end = min((at for at in {*marks, *self.breaks} if at >= _FEWEST), default=len(self.words))
        while end and (self.words[end - 1] in _MODIFIERS or not self.words[end - 1].isalpha()):
            end -= 1
        return end

    def last_words(self) -> set[str]:
        return {self.words[end - 1] for end in self.ends()}

    def core(self) -> tuple[int, int] | None:
        """Return where it starts and ends without the sizes and colors around it, if anything is left."""
        plain = [at for at, word in enumerate(self.words) if word not in _MODIFIERS]
        return (plain[0], plain[-1] + 1) if plain else None

    def is_sequel(self, length: int) -> bool:
        """Tell whether a number or a subtitle follows this many words."""
        if length == len(self.words):
            return False
        return self.breaks.get(length) in _SUBTITLE_MARKS or bool(_NUMERAL.fullmatch(self.words[length]))

    def is_marked(self, length: int) -> bool:
        return length == len(self.words) or self.is_sequel(length)


def _distinct(names: Iterable[_Name]) -> list[_Name]:
    return list({name.words: name for name in names if name.words}.values())


def _stop_words_of(names: list[_Name]) -> frozenset[str]:
    words = Counter(word for name in names[:_SAMPLE] for word in name.words)
    return stop_words(languages_of(words)) | {"vs", "feat", "ft"}


def _has_meaning(word: str, stops: frozenset[str]) -> bool:
    return len(word) > 1 and word not in stops and not _NUMERAL.fullmatch(word)


def _have_free_order(names: list[_Name], stops: frozenset[str]) -> bool:
    """Tell whether many names share a pair of words with names that start otherwise."""
    names = names[:_SAMPLE]
    starts: dict[Run, set[str]] = defaultdict(set)
    for name in names:
        for pair in pairwise(name.words):
            starts[pair].add(name.words[0])
    shared = {
        pair
        for pair, each in starts.items()
        if len(each) > 1 and all(_has_meaning(word, stops) for word in pair)
    }
    return sum(not shared.isdisjoint(pairwise(name.words)) for name in names) > _FREE_ORDER * len(names)


def are_product_names(titles: Sequence[str]) -> bool:
    """Tell whether the titles describe their items, as those of films, books and games don't."""
    names = _distinct(map(_Name.of, titles))
    return bool(names) and _have_free_order(names, _stop_words_of(names))


class _Series(NamedTuple):
    """The evidence that the titles which start with one run are a series."""

    titles: int
    marked: int  # This many have a number or a subtitle after the run.
    rarest: int  # This many titles of the catalog have the rarer of the run's two end words.
    has_original: bool  # One title is the run alone.
    has_sequels: bool


class _Finder:
    def __init__(self, names: list[_Name]):
        self._names = names
        self._titles_with = Counter(word for name in names for word in set(name.words))
        self._stop_words = _stop_words_of(names)
        self._titles_ending = Counter(word for name in names for word in name.last_words())
        self._starting: dict[Run, list[_Name]] = defaultdict(list)
        for name in names:
            for run in name.runs_from(0, _LONGEST_SERIES):
                self._starting[run].append(name)
        # "Acme Cream" and "Cream by Acme" both have the brand where a brand stands.
        self._elsewhere = Counter(
            run
            for name in names
            for start in range(1, len(name.words))
            if name.words[start - 1] != "by" and name.words[start] != name.words[0]
            for run in name.runs_from(start, 2)
            if run in self._starting
        )
        self._is_free = _have_free_order(names, self._stop_words)
        leading = sum(
            len(each)
            for run, each in self._starting.items()
            if len(run) == 1 and self._is_a_brand(run, _FEWEST)
        )
        self._fewest_of_brand = _FEWEST if leading > _BRANDS_FIRST * len(names) else _FEWEST_OF_A_WORD
        self._are_long = 2 * sum(len(name.words) > _SHORT for name in names) > len(names)
        self._ranges = self._find_ranges() if self._is_free else {}
        self._kinds = self._find_kinds() if self._is_free and not self._are_long else set()
        self._variants = self._find_variants() if self._is_free else set()
        self._members: dict[Run, str] = {}

    def lines_of(self, name: _Name) -> list[tuple[int, int]]:
        """Return where each of its lines starts and ends. A series comes first, and the shortest one counts."""
        for run in name.runs_from(0, _LONGEST_SERIES):
            if run not in self._members:
                self._members[run] = self._judged(run)
            if self._members[run] == "all" or (self._members[run] == "marked" and name.is_marked(len(run))):
                return [(0, len(run)), *_segments(name, self._ranges, len(run))]
        spans = _segments(name, self._ranges)
        if not spans and (core := name.core()) and name.words[core[0] : core[1]] in self._variants:
            spans = [core]
        free = [at for at in range(len(name.words)) if not any(start <= at < end for start, end in spans)]
        kinds = [at for at in free if name.words[at] in self._kinds and not self._is_before_a_kind(name, at)]
        kinds = [at for at in kinds if name.words[at - 1 : at] not in _BEFORE_AN_EXTRA]
        return spans + [(at, at + 1) for at in kinds[-1:]]

    def _is_before_a_kind(self, name: _Name, at: int) -> bool:
        """Tell whether the word only describes the next, as in "Bell Jar"."""
        return any(
            word not in _MODIFIERS and self._titles_ending[word] >= _OFTEN * self._titles_with[word]
            for word in name.words[at + 1 : at + 2]
        )

    def _has_meaning(self, word: str) -> bool:
        return _has_meaning(word, self._stop_words)

    def _can_end_a_range(self, word: str) -> bool:
        return self._has_meaning(word) and word not in _MODIFIERS and not re.search(r"\d|/|\.", word)

    def _describes_the_next(self, word: str) -> bool:
        """Tell whether it hardly ends a name, as "vintage" and "hanging" don't.

        A range that ends in it is cut short.
        """
        count = self._titles_with[word]
        return count >= _COMMON and self._titles_ending[word] < _SELDOM * count

    def _leads(self, run: Run) -> bool:
        """Tell whether its first word hardly stands anywhere else, as a brand's does."""
        count = len(self._starting[run])
        is_word = self._can_end_a_range(run[0]) and self._can_end_a_range(run[-1])
        return is_word and count >= max(_FEWEST, _NEARLY_ALWAYS * self._titles_with[run[0]])

    def _is_a_brand(self, run: Run, fewest_of_a_word: int) -> bool:
        """Tell whether it hardly stands anywhere but at the start. Two common words may, as "Too Faced" does."""
        count = len(self._starting[run])
        if run[0] in _MODIFIERS or run[-1] in _MODIFIERS or not self._has_meaning(run[-1]):
            return False
        if any(word[0].isdigit() or "/" in word for word in run) or _TITLED.fullmatch(run[-1]):
            return False
        stray = (1 - _NEARLY_ALWAYS) * count
        if self._has_meaning(run[0]) and self._elsewhere[run[:1]] <= stray:
            return count >= (_FEWEST if len(run) > 1 else fewest_of_a_word)
        return len(run) > 1 and count >= _FEWEST_OF_A_PAIR and self._elsewhere[run[:2]] <= stray

    def _can_end_a_series(self, run: Run) -> bool:
        """A number can, where it is part of the name, as in "Babylon 5"."""
        if _NUMBER.fullmatch(run[-1]) and len(run) > 1:
            is_fixed = len(self._starting[run]) >= _MOSTLY * len(self._starting[run[:-1]])
            return is_fixed and self._can_end_a_series(run[:-1])
        return self._has_meaning(run[-1]) and not _MODIFIERS.issuperset(run)

    def _judged(self, run: Run) -> str:
        """Tell which of the titles that start with the run are a series: "all", the "marked" ones, or "none"."""
        names = self._starting[run]
        if len(names) < 2 or not self._can_end_a_series(run):
            return "none"
        has_original = any(name.words == run for name in names)
        if (_follow_another if has_original else _is_cut_short)(names, len(run)):
            return "none"
        marked = sum(name.is_marked(len(run)) for name in names)
        series = _Series(
            titles=len(names),
            marked=marked,
            rarest=min(self._titles_with[run[0]], self._titles_with[run[-1]]),
            has_original=has_original,
            has_sequels=marked > 1 and any(name.is_sequel(len(run)) for name in names),
        )
        return self._among_products(run, series) if self._is_free else self._among_works(run, series)

    def _among_products(self, run: Run, series: _Series) -> str:
        if self._is_a_brand(run, self._fewest_of_brand):
            return "all"
        is_series = series.has_sequels and series.has_original and series.marked >= _COHESION * series.rarest
        return "marked" if is_series else "none"

    def _among_works(self, run: Run, series: _Series) -> str:
        fewest = _SERIES_COHESION * series.rarest
        if sum(map(self._has_meaning, run)) > 1:
            holds_together = series.titles >= fewest and (series.marked or series.titles >= _FEWEST)
            return "all" if series.has_sequels or holds_together else "none"
        if series.has_original and self._leads(run):
            return "all"
        if not series.has_sequels or series.marked < fewest:
            return "none"
        return "all" if series.titles >= _MOSTLY * series.rarest else "marked"

    def _find_ranges(self) -> dict[Run, float]:
        """Return each range's strength. It must keep its words, against stronger ones, in most titles that have it."""
        names = self._names[:_SAMPLE]
        counts = Counter(run for name in names for run in _runs_in(name))
        common = {run: count for run, count in counts.items() if count >= _FEWEST and len(run) > 1}
        fragments = self._fragments(common, counts)
        strengths = {}
        for run, count in common.items():
            cohesion = count / min(counts[run[:1]], counts[run[-1:]])
            if cohesion >= _COHESION and run not in fragments and self._is_whole_range(run, counts):
                strengths[run] = count * cohesion
        if self._are_long:
            strengths = _at_ends(strengths, names, counts)
        else:
            strengths = _in_first_clauses(strengths, names, counts)
        kept = Counter(name.words[start:end] for name in names for start, end in _segments(name, strengths))
        return {
            run: strengths[run] for run, count in kept.items() if count >= max(_FEWEST, _MOSTLY * counts[run])
        }

    def _fragments(self, common: dict[Run, int], counts: Counter[Run]) -> set[Run]:
        """Find the runs that mostly stand within a run that is one word longer."""
        return {
            piece
            for run, count in common.items()
            for piece, added in ((run[1:], run[0]), (run[:-1], run[-1]))
            if count >= _MOSTLY * counts[piece]
            and added not in _MODIFIERS
            and not (piece == run[:-1] and self._describes_the_next(added) and count < counts[piece])
        }

    def _is_whole_range(self, run: Run, counts: Counter[Run]) -> bool:
        is_worded = (
            self._can_end_a_range(run[0]) and self._can_end_a_range(run[-1]) and min(map(len, run)) > 1
        )
        is_cut = self._describes_the_next(run[-1]) and counts[run] < _MOSTLY * counts[run[-1:]]
        return is_worded and not is_cut and not _UNFINISHED.fullmatch(run[-1])

    def _find_variants(self) -> set[Run]:
        """Find short names that come in several sizes or colors, as "Red Harmonica" and "Blue Harmonica" do."""
        cores = Counter(name.words[core[0] : core[1]] for name in self._names if (core := name.core()))
        return {
            run
            for run, count in cores.items()
            if count > 1 and len(run) <= _LONGEST_RANGE and all(map(self._can_end_a_range, (run[0], run[-1])))
        }

    def _find_kinds(self) -> set[str]:
        """Find single words that often end a name that is in no range, as "Mug" does."""
        names = self._names[:_SAMPLE]
        alone = Counter(
            word for name in names if not _segments(name, self._ranges) for word in name.last_words()
        )
        return {
            word
            for word, count in alone.items()
            if count >= max(_FEWEST_OF_A_KIND, _OF_A_KIND * self._titles_with[word])
            and self._can_end_a_range(word)
            and word not in _CATCH_ALLS
        }


def _is_cut_short(names: list[_Name], length: int) -> bool:
    """Tell whether their first words are a fragment of a longer run, or end at a number within it ("Left 4 Dead")."""
    following = Counter(name.words[length : length + 1] for name in names if length not in name.breaks)
    word, count = max(following.items(), key=lambda each: each[1], default=((), 0))
    if count >= _MOSTLY * len(names):
        is_subtitled = any(name.breaks.get(length) == ":" for name in names)
        return not (is_subtitled and _NUMERAL.fullmatch("".join(word)))
    endings = [name.words[length : length + 2] for name in names if name.is_marked(length)]
    is_one_ending = len(set(endings)) == 1 and len(endings[0]) == 2 and len(endings) >= _COHESION * len(names)
    return is_one_ending and not any(name.breaks.get(length) == ":" for name in names)


def _follow_another(names: list[_Name], length: int) -> bool:
    """Tell whether most are named after a longer title, so that a short one only happens to start alike."""
    longer = [name.words for name in names if not (name.is_marked(length) or length in name.breaks)]
    original = min(longer, key=len, default=())
    return sum(words[: len(original)] == original for words in longer) >= _MOSTLY * len(names)


def _runs_in(name: _Name) -> set[Run]:
    return {run for start in range(len(name.words)) for run in name.runs_from(start, _LONGEST_RANGE + 1)}


def _at_ends(strengths: dict[Run, float], names: list[_Name], counts: Counter[Run]) -> dict[Run, float]:
    """Long names are full of claims, as in "Long Lasting". What a thing is stands where the first clause ends."""
    ends = ((name.words, name.end_of_kind()) for name in names)
    ending = Counter(words[end - n : end] for words, end in ends for n in (2, 3, 4) if n <= end)
    return {run: each for run, each in strengths.items() if ending[run] >= _OFTEN * counts[run]}


def _in_first_clauses(
    strengths: dict[Run, float], names: list[_Name], counts: Counter[Run]
) -> dict[Run, float]:
    """What mostly follows the name is a claim or a variant, as in "Dog Food, Natural Ingredients"."""
    later = Counter(
        run
        for name in names
        for start in range(
            min((at for at in name.breaks if at >= _FEWEST), default=_MOST_WORDS), len(name.words)
        )
        for run in name.runs_from(start, _LONGEST_RANGE)
    )
    return {run: each for run, each in strengths.items() if later[run] < _MOSTLY * counts[run]}


def _segments(name: _Name, strengths: dict[Run, float], first: int = 0) -> list[tuple[int, int]]:
    """Find the strongest runs of a name that don't overlap, from its word `first` on."""
    found = [
        (-strengths[run], start, start + len(run))
        for start in range(first, len(name.words) if strengths else 0)
        for run in name.runs_from(start, _LONGEST_RANGE)
        if run in strengths
    ]
    taken: list[tuple[int, int]] = []
    for _, start, end in sorted(found):
        if all(end <= other[0] or start >= other[1] for other in taken):
            taken.append((start, end))
    return taken[:2]


def find_lines(titles: Sequence[str]) -> list[tuple[int, str]]:
    """Pair each title's place with the names of its lines. The most chosen items should come first.

    >>> find_lines(["Portal", "Spore", "Left 4 Dead", "Portal 2", "Left 4 Dead 2"])
    [(0, 'Portal'), (2, 'Left 4 Dead'), (3, 'Portal'), (4, 'Left 4 Dead')]
    """
    names = list(map(_Name.of, titles))
    distinct = _distinct(names)
    finder = _Finder(distinct)
    spellings: dict[Run, Counter[str]] = defaultdict(Counter)
    lines_of: dict[Run, list[Run]] = {}
    for name in distinct:
        spans = finder.lines_of(name)
        lines_of[name.words] = list(dict.fromkeys(name.words[start:end] for start, end in spans))
        for start, end in spans:
            spellings[name.words[start:end]][name.spelled(start, end)] += 1
    # What most of a catalog is called, as in "Product 17", is no line.
    named = {
        run: each.most_common(1)[0][0]
        for run, each in spellings.items()
        if 1 < each.total() <= len(distinct) / 2
    }
    return [
        (place, named[run])
        for place, name in enumerate(names)
        for run in lines_of.get(name.words, ())
        if run in named
    ]


def match_lines(titles: Sequence[str], lines: Iterable[str]) -> list[tuple[int, str]]:
    """Put new titles in the lines that were found before. A line of one word must start or end the title."""
    known = {_Name.of(line).words: line for line in lines}
    inner = {run: float(len(run)) for run in known if len(run) > 1}
    found = []
    for place, name in enumerate(map(_Name.of, titles)):
        leading = next((run for run in name.runs_from(0, _LONGEST_SERIES) if run in known), ())
        runs: list[Run] = [
            leading,
            *(name.words[start:end] for start, end in _segments(name, inner, len(leading))),
        ]
        if not any(runs):
            kinds = [word for word in name.last_words() if (word,) in known and len(name.words) > 2]
            runs = [(min(kinds),)] if kinds else []
        found += [(place, known[run]) for run in dict.fromkeys(runs) if run]
    return found
