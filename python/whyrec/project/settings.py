"""The keys of a project file, and the readers' keywords that they stand for."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import tomlkit

from whyrec.data.plans.plan import PICKS
from whyrec.errors import speller, spelling
from whyrec.project.sources import Catalog, Events

_SAME = """context skip returns missing_user no_rating item_lists day_first layout sheet separator header encoding
skip_bad_lines"""
# It has the key of each keyword, by section.
KEYS = {
    "events": {pick: role for role, pick in PICKS.items()}
    | {"ignore_columns": "ignore", "events": "repeats"}
    | {name: name for name in _SAME.split()},
    "catalog": {
        "id_column": "item",
        "title_column": "title",
        "catalog_sheet": "sheet",
        "catalog_encoding": "encoding",
    }
    | {
        name: name
        for name in (
            "family",
            "private",
            "image",
            "text",
            "titles",
            "links",
            "language",
            "hops",
            "superclasses",
        )
    },
    "fit": {name: name for name in ("like_from", "min_rating", "leave_out", "unrated")},
}


def keywords_of(section: Events | Catalog) -> dict[str, Any]:
    """Return the keywords of `read_dataset` for the keys that the file has."""
    keys = KEYS["events" if isinstance(section, Events) else "catalog"]
    found = {
        keyword: getattr(section, key) for keyword, key in keys.items() if key in section.model_fields_set
    }
    if found.get("separator") == "tab":
        found["separator"] = "\t"
    if found.get("family") == "none":
        del found["family"]
    if found.get("text") == ("none",):
        found["text"] = ()
    return found


def as_toml(value: Any) -> Any:
    """Spell a value for one line, with "..." where the user has to supply it."""
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({str(as_toml(key)): as_toml(each) for key, each in value.items()})
        return table
    if isinstance(value, list | tuple):
        return [as_toml(each) for each in value]
    return "..." if value is ... else value


def line(key: Any, value: Any) -> str:
    return f"{tomlkit.key(as_toml(key)).as_string()} = {tomlkit.item(as_toml(value)).as_string()}"


def lines_for(name: str, value: Any) -> tuple[str, list[str]] | None:
    """Return the section and the lines that stand for a keyword, if a project file can say it."""
    if name in ("kinds", "weights") and isinstance(value, Mapping):
        return "kinds", [line(word, meaning) for word, meaning in value.items()]
    if name == "ignore_columns":  # The key can be set only once, and there may be several such answers.
        name, value = "skip", {column: [] for column in value}
    if name in ("skip", "returns"):  # A line for each column leaves room for more.
        return "events", [f"{name}.{line(column, values)}" for column, values in value.items()]
    if name in ("users", "vectors"):
        return ("users", [line("source", value)]) if name == "users" else ("catalog", [line(name, value)])
    if name == "facts":
        return "catalog", [line("source", value)]
    section = next((section for section, keys in KEYS.items() if name in keys), None)
    return None if section is None else (section, [line(KEYS[section][name], value)])


def spelling_as_keys() -> AbstractContextManager[None]:
    """Let messages spell settings as the lines of a project file, where it has a key for them."""
    otherwise = speller()

    def spell(settings: Mapping[str, Any]) -> str:
        lines: dict[str, list[str]] = {}
        for name, value in settings.items():
            if (found := lines_for(name, value)) is None:
                return otherwise(settings)
            lines.setdefault(found[0], []).extend(found[1])
        return ", and ".join(f"{', '.join(own)} under [{section}]" for section, own in lines.items())

    return spelling(spell)
