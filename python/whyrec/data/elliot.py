"""Elliot's side information: items' feature numbers, the features' names, and the properties to keep."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from whyrec.data.rdf.terms import HOP
from whyrec.data.sources import is_path, open_binary, read_text, suffix
from whyrec.data.tables.formats import read_table
from whyrec.data.tables.table import Table, shown
from whyrec.errors import InputError, counted, log, warn
from whyrec.files import PathLike

_USUAL_NAMES = ("map.tsv", "features.tsv", "properties.conf")
_CHAIN = re.compile(r"<[^<>]+><.*>")
_NAMES_A_FEATURE = re.compile(rb"\W*\d+\W+<[^<>]+><")
_LISTS_NUMBERS = re.compile(rb"\W*[^\s,;]+(?:[ \t,;]+\d+)*[ \t,;]*(?:[\r\n]|\Z)")


class Files(NamedTuple):
    mapping: PathLike
    features: PathLike
    properties: PathLike | None


def in_folder(source: Any) -> list[Any]:
    """A folder that holds Elliot's files stands for them. Anything else stands for itself."""
    if is_path(source) and all((Path(source) / name).is_file() for name in _USUAL_NAMES[:2]):
        return [path for name in _USUAL_NAMES if (path := Path(source) / name).is_file()]
    return [source]


def find(sources: list[Any]) -> Files | None:
    """Find Elliot's files among others, in any order and under any names."""
    paths = [source for source in sources if is_path(source)]
    properties = [path for path in paths if suffix(path) == ".conf"]
    features = _starting_with(_NAMES_A_FEATURE, paths)
    if not features and not properties:
        return None
    maps = _starting_with(_LISTS_NUMBERS, paths)
    if len(features) != 1 or len(maps) != 1 or len(properties) > 1:
        raise InputError(
            f"{[*features, *properties][0]} is one of Elliot's files. Give them together: one map of items "
            "to feature numbers, one list of the features' names and, if you like, the properties to keep."
        )
    return Files(maps[0], features[0], properties[0] if properties else None)


def _starting_with(pattern: re.Pattern[bytes], paths: list[PathLike]) -> list[PathLike]:
    texts = [path for path in dict.fromkeys(paths) if suffix(path) in (".tsv", ".txt")]
    return [path for path in texts if Path(path).is_file() and pattern.match(_start(path))]


def _start(path: PathLike) -> bytes:
    with open_binary(path) as file:
        return file.read(1000)


def numbered_facts(mapping: Table) -> pd.DataFrame:
    """Read the map alone, whose features have no names. As in Elliot, an item's last line counts."""
    items, _ = mapping.ids("column 1", "item")
    lines = pd.Series(mapping.frame.index)
    last = (lines == lines.groupby(items.to_numpy()).transform("max")).to_numpy()
    if not last.all():
        again = items[~last].unique()
        warn(
            f"{mapping.name}: {counted(len(again), 'item has', 'items have')} several lines, such as "
            f"{shown(again[0])}. The last counts."
        )
    return pd.DataFrame({"item": items, "predicate": "feature", "object": mapping.frame["column 2"]})[last]


def named_facts(files: Files, encoding: str) -> pd.DataFrame:
    mapping = read_table(files.mapping, encoding, layout="lists")
    features, properties = read_table(files.features, encoding), files.properties
    if len(features.names) != 2:
        raise InputError(f"{features.name}: give a number, a tab and <predicate><object> on each line.")
    names = {}
    for row, (number, chain) in enumerate(features.frame.itertuples(index=False)):
        if not _CHAIN.fullmatch(chain):
            raise features.error(row, f"{shown(chain)} is no feature. Write it as <predicate><object>.")
        *steps, value = chain[1:-1].split("><")
        # A longer chain names the nodes on the way too: <p><o><p2><o2>.
        names[number] = (HOP.join(steps[::2] if len(steps) % 2 else steps), value)
    facts = numbered_facts(mapping)
    if len(unknown := facts["object"][~facts["object"].isin(list(names))]):
        raise InputError(
            f"{mapping.name}, line {unknown.index[0]}: the feature {shown(unknown.iloc[0])} is not in "
            f"{features.name}. Give the two files of one data set."
        )
    pairs = pd.DataFrame([names[number] for number in facts["object"]], columns=["predicate", "object"])
    facts = pairs.assign(item=facts["item"].array)
    lines = map(str.strip, read_text(properties, encoding).split("\n")) if properties else ()
    if chosen := {line.strip("<>") for line in lines if line and not line.startswith("#")}:
        wanted = facts["predicate"].map(lambda path: path.split(HOP)[0] in chosen).astype(bool)
        if not wanted.any():
            raise InputError(
                f"No feature has a property that {properties} lists. Correct it, or leave it out."
            )
        log.info(f"{properties}: its properties keep {wanted.sum():,} of {counted(len(facts), 'fact')}.")
        facts = facts[wanted]
    return facts
