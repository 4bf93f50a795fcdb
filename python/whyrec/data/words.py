"""Names and descriptions to phrases that items can share: single words and adjacent pairs."""

import html
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.data.tables.values import composed, text_of
from whyrec.domain.languages import languages_of, stop_words

MAX_PHRASES = 100  # Each item gets this many, from the start of its text.

_MAX_TEXT = 5_000  # This many characters of one text are looked at.
_MAX_SAMPLE = 200_000  # This many words tell the language.
_UNSPACED = r"[\p{Han}\p{Hiragana}]"  # In these scripts, each character counts as a word.
_REWRITES = (
    (r"</?[a-z][^<>]*>|https?://\S+|\\n|\n", "|"),
    ("\u2019", "'"),
    (r"(\d)[.,](\d)", "\\1\u00b7\\2"),  # A decimal mark parts nothing.
    ("[^\\pL\\pN\\pM\\s'\u00b7-]+|--+", " | "),
    (f"({_UNSPACED})", r" \1 "),
)


def phrases(texts: pd.Series) -> pd.Series:
    """Return the distinct phrases of each text, in its order, under the text's label in the index."""
    plain = [composed(html.unescape(text[:_MAX_TEXT])) for text in text_of(texts)]
    cells = pc.utf8_lower(pa.array(plain, pa.large_string()))
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    split = pc.utf8_split_whitespace(cells)
    rows = np.asarray(pc.list_parent_indices(split))
    words = pc.replace_substring(pc.utf8_trim(split.flatten(), "'-\u00b7"), "\u00b7", ".")
    worded = pc.match_substring_regex(words, rf"\pL.|.\pL|{_UNSPACED}")
    kept = np.asarray(pc.and_not(worded, _are_stop_words(words, worded)), dtype=bool)
    singles = np.flatnonzero(kept)
    firsts = np.flatnonzero(kept[:-1] & kept[1:] & (rows[:-1] == rows[1:]))
    pairs = pc.binary_join_element_wise(
        words.take(firsts), words.take(firsts + 1), pa.scalar(" ", words.type)
    )
    pairs = pc.replace_substring_regex(pairs, f"({_UNSPACED}) ({_UNSPACED})", r"\1\2")
    places = np.r_[singles, firsts]
    order = np.argsort(np.r_[2 * singles, 2 * firsts + 3], kind="stable")
    found = pa.concat_arrays([words.take(singles), pairs]).take(order).to_pandas()
    return capped(found.set_axis(texts.index[rows[places[order]]]))


def _are_stop_words(words: pa.Array, worded: pa.Array) -> pa.Array:
    """Judge by the languages of all the texts together. A Chinese or Japanese character is only part of a word."""
    sample = words.filter(worded)[:_MAX_SAMPLE]
    listed = pa.array(sorted(stop_words(languages_of(Counter(sample.to_pylist())))), words.type)
    return pc.is_in(words, listed.filter(pc.invert(pc.match_substring_regex(listed, _UNSPACED))))


def capped(found: pd.Series) -> pd.Series:
    """Return the first `MAX_PHRASES` distinct phrases under each label."""
    found = found[~pd.DataFrame({"row": found.index, "phrase": found.array}).duplicated().to_numpy()]
    return found[(found.groupby(level=0).cumcount() < MAX_PHRASES).to_numpy()]


def are_descriptive(names: pd.Series) -> bool:
    """Tell whether many names share a pair of words, as those of products do and those of films and books don't."""
    distinct = pd.Series(pd.unique(text_of(names))[:20_000], dtype=object)
    found = phrases(distinct)
    pairs = found[found.str.contains(" ").to_numpy(bool)]
    return len(distinct) >= 20 and 3 * pairs[pairs.duplicated(keep=False)].index.nunique() > len(distinct)
