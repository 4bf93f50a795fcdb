"""A catalog as a graph: each column is a predicate."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from whyrec.data.links import holds_iris, terms
from whyrec.data.plans.names import name_of, words
from whyrec.data.plans.sample import Cells
from whyrec.data.tables import cells
from whyrec.data.tables.columns import KEY, PRICE, RATING, TIME, USER, Hints, bare, folded
from whyrec.data.tables.table import Table, listed, named
from whyrec.data.tables.values import are_row_numbers, text_of
from whyrec.data.tables.vendors import with_published_header
from whyrec.data.titles import keyed, names_in, title_column, titles_in
from whyrec.data.words import are_descriptive, capped, phrases
from whyrec.domain.names import WORDS
from whyrec.errors import InputError, log, spelled

__all__ = ["Hints", "catalog_facts", "keyed_by_iris"]

_ENOUGH = 20  # Fewer values than this may all differ without being ids.
_MAX_WORDS = 8  # A column with more words in its mean value is free text.
_PROSE = re.compile(
    r"(?:description|abstract|overview|plot|summary|synopsis|comment|reviewtext|tagline|bodyhtml)$"
)
# Numbers under these names stand for things, and don't measure them.
_KINDS = re.compile(r"(?:genre|tag|keyword|categor(?:y|ie)|feature|type|group|cluster|brand)s?$")
_LISTS = re.compile(r"(?:genres?|tags|keywords|categories|countries|languages)$")
_CODE = re.compile(
    r"(?:^|[\W_])(?i:ids?|code|zip|postcode|isbn\d*|ean|upc|gtin|sku|barcode)$|[a-z](?:Id|ID|Code)s?$"
)
_YEAR_IN_TITLE = r"\((1[89]\d\d|20\d\d)\)\s*$"
_FREE_TEXT, _MEASURES = "left out as free text", ("as decades", "as ranges")
_USERS = "left out as about users"
_SPACED = (":token_seq", ":float_seq")  # RecBole marks its lists so.


def keyed_by_iris(table: Table) -> bool:
    """Tell whether the first column has the IRI that each row is about, as in the results of a SPARQL query."""
    return all(holds_iris(table.frame[name]) for name in (table.names[0], *KEY.matches(table.names)[:1]))


def catalog_facts(table: Table, hints: Hints, needed: bool = True) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the facts, and the titles if a column holds them."""
    table = with_published_header(table)
    if table.frame.index.inferred_type == "string" and not KEY.matches(table.names):
        table = replace(table, frame=table.frame.reset_index(names="item"))
    # A log's own price goes by that name.
    if "price" in hints.predicates and "price" not in map(folded, table.names):
        table = replace(
            table, frame=table.frame.rename(columns=dict.fromkeys(_unknown_price(table, hints), "price"))
        )
    graph = hints.id_column is None and keyed_by_iris(table)
    table, item = (table, table.names[0]) if graph else keyed(table, hints)
    items = table.ids(item, "item", as_text=table.from_file)[0].reset_index(drop=True)
    if graph:
        items = pd.Series(terms(items))
    if not table.headed and len(table.names) == 2 and items.nunique() < 0.9 * len(items):
        table = replace(table, frame=table.frame.set_axis([item, "feature"], axis="columns"), headed=True)
    labels = _label_columns(table.names)
    title = labels.get(item) or title_column(table, item, hints)
    notes, known = _Notes(table.name, item, title), set(map(folded, hints.predicates))
    texts = [table.pick(name) for name in hints.texts]
    options = _option_columns(table.names)
    aside, parts = _set_aside(table, known) | _about_rows(table, item, known), []
    family, image, *private = (
        column and named(column, table.names) for column in (hints.family, hints.image, *hints.private)
    )
    aside = {name: why for name, why in aside.items() if name not in (family, *private)}
    aside |= {image: "pictures from"} if image else {}
    for name in table.names:
        if name == family:
            notes.add("families from", name)
            parts.append(_facts(bare(name), _as_they_are(table.frame[name])))
        elif name in (item, title, *labels.values(), *options.values(), *texts):
            continue
        elif name in aside:
            notes.add(aside[name], name)
        elif len(values := _values(table, name, graph, notes, folded(name) in known, name in private)):
            part = _facts(bare(name), values)
            if name in options:  # Shopify calls an option Title where there is no choice.
                part["predicate"] = np.where(
                    (said := text_of(table.frame[options[name]])[values.index]) == "Title", "", said
                )
            if name in notes.numbers:
                part["value"] = notes.numbers[name]
            if users := [each for each in USER.matches(table.names) if each in aside]:
                part["taggers"] = _taggers(part, text_of(table.frame[users[0]]))
            if name in labels:
                part["object_label"] = names_in(table.frame[labels[name]])[values.index]
            parts.append(part)
    if title and not any(re.search("year|date|decade", folded(name)) for name in table.names):
        years = pd.Series(text_of(table.frame[title])).str.extract(_YEAR_IN_TITLE)[0].dropna()
        if 2 * len(years) > len(items) and "as decades" not in notes.columns:
            parts.append(_facts("decade", years.map(lambda year: cells.decade(int(year)))))
            notes.add("the decade from the year in", title)
    if hints.text is None and not graph and (WORDS in known or not known) and _USERS not in aside.values():
        texts = notes.columns.pop(_FREE_TEXT, [])
        bare_names = all("value" in part or (part["predicate"] == "decade").all() for part in parts)
        if title and (texts or bare_names or known or are_descriptive(table.frame[title])):
            texts.insert(0, title)
    if texts and len(found := _phrases(table, texts, items)):
        parts.append(_facts(WORDS, found))
        notes.columns["words from"] = texts
    if needed and not parts and len(items):
        cure = (
            f"It can serve as {spelled(titles=...)}." if title else "If it holds ratings, give it as those."
        )
        raise InputError(f"{notes} That leaves no facts. Give columns such as genre or brand. {cure}")
    log.info(str(notes))
    log.debug(
        f"{table.name}: a catalog, with ids in {item!r} ({spelled(id_column=...)}), "
        f"titles in {listed([title]) if title else 'none'} ({spelled(title_column=...)}), "
        f"and words from {listed(texts) or 'none'} ({spelled(text=...)})."
    )
    facts = _joined(parts or [_facts("", pd.Series([], dtype=object))], items)
    titles = titles_in(table, item, title) if title else {}
    if graph:
        titles = dict(zip(terms(pd.Series(list(titles), dtype=object)), titles.values(), strict=True))
    return facts, titles


def _unknown_price(table: Table, hints: Hints) -> list[str]:
    return [name for name in PRICE.matches(table.names) if name not in hints.predicates][:1]


def _taggers(part: dict[str, np.ndarray], users: np.ndarray) -> np.ndarray:
    """Count the different people who gave each row's object to any item."""
    return pd.Series(users[part["item"]]).groupby(part["object"]).transform("nunique").to_numpy(float)


def _set_aside(table: Table, known: set[str]) -> dict[str, str]:
    """Return the columns that say nothing of an item, by what the other columns show, and why."""
    names, aside = table.names, {}
    if users := USER.matches(names):  # MovieLens's tags, for one, say who said a thing and when.
        aside = dict.fromkeys([*users, *TIME.matches(names), *RATING.matches(names)], _USERS)
    if (
        table.headed
        and re.match("column 1$|Unnamed|index$", names[0])
        and are_row_numbers(table.frame[names[0]])
    ):
        aside[names[0]] = "left out as row numbers"
    plain = set(map(folded, names))
    for name in names:
        stem, coded = re.subn("(?:id|no|code|number)$", "name", folded(name))
        if coded and stem != "name" and stem in plain and folded(name) not in known:
            aside[name] = "left out as codes of names"
    return aside


def _about_rows(table: Table, item: str, known: set[str]) -> dict[str, str]:
    """With a row for each of an item's actors or tags, a number beside them is that row's rank or weight."""
    items = pd.factorize(text_of(table.frame[item]))[0]
    if len(table.names) < 3 or items.max(initial=0) + 1 > 0.7 * len(items):
        return {}
    columns = {name: Cells(table.frame[name]) for name in table.names[:50] if name != item}
    varying = [
        name for name, own in columns.items() if pd.Series(own.codes).groupby(items).nunique().mean() > 1.2
    ]
    measures = [
        name
        for name in varying
        if columns[name].are_numbers and not _CODE.search(bare(name)) and not _KINDS.search(folded(name))
    ]
    if len(measures) == len(varying):
        return {}
    of_variants = words("leftovers", "money") | {"size", "year", "cost"}
    return {
        name: "left out as about each row"
        for name in measures
        if folded(name) not in known
        and not name_of(name).own & of_variants
        and (
            len(table.names) <= 5
            or columns[name].number_lines
            or name_of(name).own & words("catalog", "of_a_row")
        )
    }


def _option_columns(names: list[str]) -> dict[str, str]:
    """In shops' exports, `Option1 Name` says what `Option1 Value` is: a size, or a color."""
    plain = {folded(name): name for name in names}
    pairs = ((re.fullmatch(r"((?:option|attribute)\d+)values?", key), name) for key, name in plain.items())
    return {name: plain[match[1] + "name"] for match, name in pairs if match and match[1] + "name" in plain}


def _phrases(table: Table, names: list[str], items: pd.Series) -> pd.Series:
    """Return the phrases under the position of each item's first row, as an item may have several."""
    codes = pd.factorize(items)[0]
    firsts = np.unique(codes, return_index=True)[1][codes]
    found = pd.concat([phrases(table.frame[name].set_axis(firsts)) for name in names])
    return capped(found.sort_index(kind="stable"))


class _Notes:
    """What became of each column, for one line of the log."""

    def __init__(self, source: str, item: str, title: str | None):
        self.source = source
        self.columns: dict[str, list[str]] = defaultdict(list, {"item from": [item]})
        self.numbers: dict[str, np.ndarray] = {}  # These lie behind each column's ranges.
        if title:
            self.add("title from", title)

    def add(self, fate: str, name: str) -> None:
        self.columns[fate].append(name)

    def __str__(self) -> str:
        return (
            f"{self.source}: {'; '.join(f'{fate} {listed(names)}' for fate, names in self.columns.items())}."
        )


def _label_columns(names: list[str]) -> dict[str, str]:
    """`?directorLabel` names `?director`, as in Wikidata's query service."""
    present = set(names)
    return {name: name + end for name in names for end in ("Label", "_label") if name + end in present}


def _as_they_are(column: pd.Series) -> pd.Series:
    texts = pd.Series(text_of(column), dtype=object)
    return texts[texts != ""]


def _facts(predicate: str, values: pd.Series) -> dict[str, np.ndarray]:
    """Make plain arrays, as a frame for each of a catalog's thousands of columns would be slow."""
    predicates = np.full(len(values), predicate, dtype=object)
    return {
        "item": values.index.to_numpy(np.int64),
        "predicate": predicates,
        "object": values.to_numpy(object),
    }


def _joined(parts: list[dict[str, np.ndarray]], items: pd.Series) -> pd.DataFrame:
    names = dict.fromkeys(name for part in parts for name in part)
    columns = {
        name: np.concatenate([part.get(name, np.full(len(part["item"]), np.nan)) for part in parts])
        for name in names
    }
    return pd.DataFrame(columns | {"item": items.array[columns["item"]]})[columns["predicate"] != ""]


def _values(table: Table, name: str, graph: bool, notes: _Notes, verbatim: bool, needed: bool) -> pd.Series:
    """Return the objects that a column gives, indexed by their rows' positions."""
    column = table.frame[name]
    if graph and holds_iris(column):
        notes.add("facts from", name)
        iris = pd.Series(terms(column), dtype=object)
        return iris[(iris != "") & ~iris.str.startswith("_:")]
    values, mark = cells.members(column, name.endswith(_SPACED), bool(_LISTS.search(folded(name))))
    if len(values) and not _PROSE.search(folded(name)) and (levels := cells.levels(values)) is not None:
        notes.add("a fact for each level of", name)
        return levels
    if verbatim:
        notes.add("facts from", name)
        if len(values) and _judge(values, mark, name, table.separator)[0] in (
            *_MEASURES,
            "as yes or no",
        ):
            _note_numbers(notes, name, values, table.separator)
        return pd.Series(terms(values), values.index, dtype=object)
    fate, kept = _judge(values, mark, name, table.separator)
    if kept is None and needed:
        fate, kept = "facts from", values
    notes.add(fate, name)
    if fate in _MEASURES:
        _note_numbers(notes, name, values, table.separator)
    return values[:0] if kept is None else kept


def _note_numbers(notes: _Notes, name: str, values: pd.Series, separator: str | None) -> None:
    if not np.isnan(numbers := cells.exact(values, folded(name), separator)).all():
        notes.numbers[name] = numbers


def _judge(
    values: pd.Series, mark: str | None, name: str, separator: str | None
) -> tuple[str, pd.Series | None]:
    """Say what becomes of a column, in words, and its objects if it is kept."""
    if values.empty:
        return "left out as empty", None
    token, name = name.strip().endswith((":token", ":token_seq")), bare(name)  # RecBole calls a name a token.
    texts = values.to_numpy()
    length = (
        len(values) / values.index.nunique() if mark == " " else "".join(texts).count(" ") / len(values) + 1
    )
    if _PROSE.search(folded(name)) or length > (_MAX_WORDS if mark != " " else 3 * _MAX_WORDS):
        return _FREE_TEXT, None
    as_they_are = f"split at {mark!r}" if mark else "facts from"
    unique = len(values) >= _ENOUGH and len(set(texts)) > 0.95 * len(values)
    if _CODE.search(name) or holds_iris(values):
        return ("left out as ids", None) if unique else (as_they_are, pd.Series(terms(values), values.index))
    if values.index.is_unique and not token and not _KINDS.search(folded(name)):
        if (said := cells.flags(values)) is not None:
            return "as yes or no", said
        if (ranged := cells.ranges(values, folded(name), separator)) is not None:
            if unique and _is_numbering(values):
                return "left out as ids", None
            return "as decades" if ranged.str.fullmatch(r"\d{3}0s").mean() > 0.5 else "as ranges", ranged
    return ("left out as ids or names", None) if unique else (as_they_are, cells.spelled_alike(values))


def _is_numbering(values: pd.Series) -> bool:
    """Tell whether these are row numbers, or long codes of one length."""
    if not values.str.fullmatch(r"[0-9]{1,18}").all():
        return False
    numbers, lengths = values.map(int), values.str.len()
    counting = numbers.min() <= 1 and (np.diff(numbers) == 1).all()
    return bool(counting or lengths.min() == lengths.max() >= 8)
