"""The owner's words: one file of templates, laid over those of a language. A template only has its names filled in."""

import os
import re
import string
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from whyrec.errors import InputError, did_you_mean
from whyrec.files import PathLike

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

LANGUAGES = {"en": "english", "de": "german", "fr": "french", "es": "spanish"}

_EVERYWHERE = {"thing", "things", "fans", "they_did"}
_OPEN = ("predicates", "things", "verbs")  # These sections may have keys of the user's own.
# Names that a sentence may have although the English one leaves them out.
_FURTHER = {
    "trait_occupation": {"value"},
    "line_first": {"phrase"},
    "line_many": {"item"},
    "item_line_first": {"phrase"},
    "people_some": {"count", "did"},
    "item_people_some": {"count"},
    "popular_top": {"count"},
    "popular_among": {"count"},
    "baskets": {"count"},
    "baskets_many": {"counts"},
    "item_baskets": {"count"},
}
# A file that words only the second of these gets that for the first too, so that a translation stays whole.
_STAND_INS = {
    "line_first": "fact_one",
    "line_many": "fact_many",
    "item_line_first": "item_fact",
    "because": "none",
    "because_many": "because",
    "in_cart": "repeat_one",
    "in_cart_alike": "in_cart",
    "featured": "none",
    "trait_unnamed": "none",
    **{f"trait_{name}": "trait_unnamed" for name in ("occupation", "place", "age", "attribute")},
    **{f"trait_{name}": "none" for name in ("store", "device", "hour", "weekday", "context")},
    "item_similar": "none",
    "item_together": "none",
    "item_none": "none",
    "popular_top": "popular",
    "popular_among": "popular",
    "fact_unnamed": "fact_one",
    "edition": "because",
    "item_edition": "item_none",
    "rated_low": "none",
    "unlike": "none",
    "history": "none",
    **{f"item_{name}_unnamed": "item_none" for name in ("fact", "people", "baskets")},
}


@dataclass(frozen=True, eq=False, repr=False)
class Wording:
    """What `read_wording` gives. Each of the first fields is a section of the file."""

    nouns: dict[str, Any]
    things: dict[str, str]
    verbs: dict[str, str]
    predicates: dict[str, str]
    sentences: dict[str, str]
    shelves: dict[str, str]
    never: dict[str, list[str]]
    language: str = "en"
    # The keys that are not the English file's.
    own_predicates: frozenset[str] = frozenset()
    own_verbs: frozenset[str] = frozenset()

    def laid_over(self, given: dict[str, dict[str, Any]]) -> "Wording":
        """With these keys instead."""
        own = _by_name(given.get("predicates", {}))
        sections = {
            name: getattr(self, name) | (own if name == "predicates" else keys)
            for name, keys in given.items()
        }
        if "*" in own and self.language == "en":  # This is a translation, in which no English may be left.
            sections["predicates"] = {"flag": self.predicates["flag"]} | own
            sections["sentences"] = self.sentences | _with_stand_ins(given)
        own_predicates, own_verbs = (
            self.own_predicates | own.keys(),
            self.own_verbs | given.get("verbs", {}).keys(),
        )
        return replace(
            self, **sections, own_predicates=frozenset(own_predicates), own_verbs=frozenset(own_verbs)
        )


def _with_stand_ins(given: dict[str, dict[str, Any]]) -> dict[str, str]:
    sentences = dict(given.get("sentences", {}))
    if heading := given.get("shelves", {}).get("people"):
        sentences.setdefault("because", f"{heading}.")
    for key, other in _STAND_INS.items():
        if other in sentences:
            sentences.setdefault(key, sentences[other])
    return sentences


def _names(template: str) -> set[str]:
    fields = [each for each in string.Formatter().parse(template) if each[1] is not None]
    if any(spec or conversion for _, _, spec, conversion in fields):
        raise ValueError("a name can't have a format")
    return {str(name) for _, name, _, _ in fields}


def _by_name(predicates: dict[str, str]) -> dict[str, str]:
    return {
        name.strip().casefold(): phrase for names, phrase in predicates.items() for name in names.split(",")
    }


def _shipped(language: str) -> dict[str, Any]:
    path = Path(__file__).with_name(f"{LANGUAGES[language]}.toml")
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def english() -> Wording:
    sections = _shipped("en")
    sections["predicates"] = _by_name(sections["predicates"])
    return Wording(**sections)


@cache
def _of_language(language: str) -> Wording:
    if language == "en":
        return english()
    return replace(english().laid_over(_shipped(language)), language=language)


def _fault(section: str, key: str, value: Any) -> str | None:
    usual = vars(english())[section]
    if section not in _OPEN and key not in usual:
        return f"[{section}] has no key {key!r}.{did_you_mean(key, usual) or ' It has: ' + ', '.join(usual) + '.'}"
    if isinstance(model := usual.get(key, usual.get("*")), list):
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            return f"{key} must be a list of texts in quotes."
        return "months must name all twelve." if key == "months" and len(value) != 12 else None
    if not isinstance(value, str):
        return f"{key} must be text in quotes."
    if section != "nouns" and not value.strip():
        return f"{key} is empty. Leave the key out to keep the usual words."
    if section in ("nouns", "things", "verbs"):
        return None
    known = {"things", "predicate", "object"} if section == "predicates" else _names(model) | _EVERYWHERE
    if section == "sentences":
        known |= _FURTHER.get(key, set()) | ({"count"} if "times" in known else set())
    known |= {"phrases"} if "phrase" in known else set()
    try:
        unknown = _names(value) - known
    except ValueError as error:
        return f"{key} can't be read: {error}. Write a name as {{item}}, and a brace itself as {{{{."
    names = ", ".join(f"{{{name}}}" for name in sorted(known))
    return f"{key} has {{{min(unknown)}}}. It can have: {names}." if unknown else None


def read_wording(path: PathLike) -> Wording:
    """Read a TOML file of verbs, nouns, phrases and sentences for reasons, and of what they must never cite.

    Give the result as `wording=`. See docs/wording.md.

    Args:
        path: The file; or "en", "de", "fr" or "es" for a language that comes with whyrec.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"wording is {path!r}. Give the path of a file of templates.")
    if str(path) in LANGUAGES and not Path(path).is_file():
        return _of_language(str(path))
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        given = tomllib.loads(text)
    except OSError as error:
        cure = f"Name a file of templates, or one of the languages {', '.join(LANGUAGES)}."
        raise InputError(f"Can't read {path}: {error.strerror}. {cure}") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error

    def refusal(fault: str, *names: str) -> InputError:
        at = 0
        for name in names:
            found = re.compile(rf"^[ \t]*[\[\"']*{re.escape(name)}[\"']?[ \t]*[\]=.]", re.M).search(text, at)
            at = found.start() if found else at
        return InputError(f"{path}, line {text.count(chr(10), 0, at) + 1}: {fault}")

    if str(language := given.pop("language", "en")) not in LANGUAGES:
        raise refusal(f"language is {language!r}. Give one of: {', '.join(LANGUAGES)}.", "language")
    sections = [name for name, keys in vars(english()).items() if isinstance(keys, dict)]
    for section, keys in given.items():
        if section not in sections or not isinstance(keys, dict):
            raise refusal(f"{section!r} is no section. There are: {', '.join(sections)}.", section)
        for key, value in keys.items():
            if fault := _fault(section, key, value):
                raise refusal(fault, section, key)
    return _of_language(language).laid_over(given)
