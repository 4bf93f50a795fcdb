"""Titles as people type them, and as they like to read them."""

import html
import re
import string
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.caching import cached_property

_ARTICLES = ("the", "a", "an")
_ARTICLE = re.compile(r"^(the|a|an) |, (the|a|an)(?=$| \()")
_YEAR = re.compile(r"\(\d{4}\)$")
_TIGHT_YEAR = re.compile(r"\((?=\d{4}\)\n)")  # It matches a year with no space before it.
_INVERTED = re.compile(r"(.*), (The|A|An|Le|La|Les|Il|El|Der|Die|Das)(: .*)?")
_SMALL_WORDS = re.compile(r"(?<= )(Of|And|To|With|In|On|For|The)(?= )")
_ACRONYMS = re.compile(
    r"\b(\dd|Uv|Led|Usb|Tv|Dvd|Cd|Xl|Xxl|Uk|Usa|Diy|Bbq|Hd|Ii|Iii|Iv|Vi|Vii|Viii|Ix|Xi|Xii|Xiii|Xiv|Xv|Xvi)\b"
)
_FOREIGN_MARKS = re.compile(r"[^\w\x00-\x7f]")
_MARKS = bytes(each for each in range(128) if not chr(each).isalnum() and chr(each) not in "\n\t")


def _forms(titles: list[str]) -> list[pa.Array]:
    """Spell titles without case, accents, punctuation and articles: whole, without the year, and without other names.

    The titles are worked on as one text, which is a hundred times as quick as one by one.
    """
    text = "\n".join(["", *(title.strip().replace("\n", " ") for title in titles), ""]).casefold()
    for article in _ARTICLES:
        text = text.replace(f"\n{article} ", "\n ").replace(f", {article}\n", "\n")
        text = text.replace(f", {article} (", " (")
    text = _TIGHT_YEAR.sub("\t", text.replace("\t", "").replace(" (", "\t"))
    if not text.isascii():
        text = _FOREIGN_MARKS.sub("", unicodedata.normalize("NFKD", text))
    letters = text.encode(errors="ignore").translate(None, _MARKS).decode()
    marked = pc.split_pattern(pa.array([letters], pa.large_string()), "\n").flatten()[1:-1]
    whole = pc.replace_substring(marked, "\t", "")
    dated = pc.match_substring_regex(pc.utf8_slice_codeunits(marked, -5), r"\t\d{4}")
    undated = pc.if_else(dated, pc.utf8_slice_codeunits(whole, 0, -4), whole)
    return [whole, undated, pc.list_element(pc.split_pattern(marked, "\t", max_splits=1), 0)]


def _where(mask: pa.Array) -> list[int]:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False)).tolist()


class Index:
    """A title is found exactly; or but for case, accents and punctuation; or without its year or other names."""

    def __init__(self, titles: list[str]):
        self._titles, self._levels = titles, _forms(titles)

    def matches(self, text: str) -> list[int]:
        wanted = _forms([text])[0][0]
        found = next(filter(None, (_where(pc.equal(level, wanted)) for level in self._levels)), [])
        if (exact := [item for item in found if text and self._titles[item] == text]) or not wanted.as_py():
            return exact
        # 'Heat' is not 'The Heat', where there are both.
        return [item for item in found if _has_article(self._titles[item]) == _has_article(text)] or found

    @cached_property
    def _undated(self) -> list[str]:
        return self._levels[1].to_pylist()

    def near(self, text: str, most: int = 5) -> list[int]:
        """Find items whose titles hold the text, and then those that it may be a misspelling of."""
        from rapidfuzz import fuzz, process

        if not (wanted := _forms([text])[1][0].as_py()):
            return []
        holding = _where(pc.match_substring(self._levels[1], wanted))[:most] if len(wanted) > 2 else []
        close = process.extract(wanted[:200], self._undated, scorer=fuzz.ratio, limit=most, score_cutoff=70)
        return list(dict.fromkeys([*holding, *(int(item) for _, _, item in close)]))[:most]


def _has_article(title: str) -> bool:
    return bool(_ARTICLE.search(title.casefold().strip()))


def first_alike(titles: list[str]) -> np.ndarray:
    """Find the first title that differs from each only by case or spacing. An empty one is like no other."""
    firsts: dict[str | int, int] = {}
    keys = (" ".join(title.casefold().split()) or place for place, title in enumerate(titles))
    return np.array([firsts.setdefault(key, place) for place, key in enumerate(keys)], np.int32)


def _is_in_capitals(title: str) -> bool:
    """A unit, as in "PAD 40x40cm", may be in lower case all the same."""
    words = [word for word in title.split() if not any(map(str.isdigit, word)) and word != "x"]
    return len(title) > 8 and " " in title and "".join(words).isupper()


def readable(title: str) -> str:
    """Tidy a title: 'The Godfather' for 'Godfather, The (1972)', and 'Jumbo Bag' for 'JUMBO  BAG'."""
    title = " ".join((html.unescape(title) if ";" in title else title).split())
    if _YEAR.search(title) or _INVERTED.fullmatch(title.partition(" (")[0]):
        title = title.partition(" (")[0] or title
    if parts := _INVERTED.fullmatch(title):
        title = f"{parts[2]} {parts[1]}{parts[3] or ''}"
    if _is_in_capitals(title):
        title = in_title_case(title)
    return title.rstrip(" ,") or title


def in_title_case(capitals: str) -> str:
    text = re.sub(r'(?<=[-/+,.("&])[a-z]', lambda letter: letter[0].upper(), string.capwords(capitals))
    text = _ACRONYMS.sub(lambda word: word[0].upper(), text)
    return _SMALL_WORDS.sub(lambda word: word[0].lower(), text)
