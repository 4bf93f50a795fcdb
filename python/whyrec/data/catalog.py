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

_Block = dict[str, np.ndarray]  # A block has the columns of some facts, as plain arrays.


def keyed_by_iris(table: Table) -> bool:
    """Tell whether the first column has the IRI that each row is about, as in the results of a SPARQL query."""
    return all(holds_iris(table.frame[name]) for name in (table.names[0], *KEY.matches(table.names)[:1]))


def catalog_facts(table: Table, hints: Hints, needed: bool = True) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the facts, and the titles if a column holds them."""
    catalog = _Catalog(_with_usual_names(table, hints), hints)
    catalog.add_columns()
    catalog.add_decades()
    catalog.add_words()
    if needed:
        catalog.require_facts()
    catalog.report()
    return catalog.facts(), catalog.titles()


def _with_usual_names(table: Table, hints: Hints) -> Table:
    table = with_published_header(table)
    if table.frame.index.inferred_type == "string" and not KEY.matches(table.names):
        table = replace(table, frame=table.frame.reset_index(names="item"))
    # A model that took its prices from a log knows them as "price", whatever this table calls them.
    if "price" in hints.predicates and "price" not in map(folded, table.names):
        renamed = dict.fromkeys(_unknown_price(table, hints), "price")
        table = replace(table, frame=table.frame.rename(columns=renamed))
    return table


class _Catalog:
    """A catalog while it is read. Its facts gather in blocks, one for each column that gives any."""

    def __init__(self, table: Table, hints: Hints) -> None:
        self.hints = hints
        self.is_graph = hints.id_column is None and keyed_by_iris(table)
        table, self.item = (table, table.names[0]) if self.is_graph else keyed(table, hints)
        self.items = table.ids(self.item, "item", as_text=table.from_file)[0].reset_index(drop=True)
        if self.is_graph:
            self.items = pd.Series(terms(self.items))
        if _lists_features(table, self.items):
            frame = table.frame.set_axis([self.item, "feature"], axis="columns")
            table = replace(table, frame=frame, headed=True)
        self.table = table
        self.labels = _label_columns(table.names)
        self.title = self.labels.get(self.item) or title_column(table, self.item, hints)
        self.known = set(map(folded, hints.predicates))
        self.texts = [table.pick(name) for name in hints.texts]
        self.options = _option_columns(table.names)
        declared = (hints.family, hints.image, *hints.private)
        self.family, image, *self.private = (column and named(column, table.names) for column in declared)
        self.aside = self._set_aside(image)
        self.notes = _Notes(table.name, self.item, self.title)
        self.blocks: list[_Block] = []

    def _set_aside(self, image: str | None) -> dict[str, str]:
        """Map each column that gives no facts to the reason. A declared column is always kept."""
        found = _set_aside(self.table, self.known) | _about_rows(self.table, self.item, self.known)
        aside = {name: why for name, why in found.items() if name not in (self.family, *self.private)}
        if image:
            aside[image] = "pictures from"
        return aside

    def add_columns(self) -> None:
        used_otherwise = {self.item, self.title, *self.labels.values(), *self.options.values(), *self.texts}
        for name in self.table.names:
            if name == self.family:
                self.notes.add("families from", name)
                self.blocks.append(_facts(bare(name), _as_they_are(self.table.frame[name])))
            elif name in used_otherwise:
                continue
            elif name in self.aside:
                self.notes.add(self.aside[name], name)
            else:
                self._add_column(name)

    def _add_column(self, name: str) -> None:
        frame = self.table.frame
        verbatim, needed = folded(name) in self.known, name in self.private
        values = _values(self.table, name, self.is_graph, self.notes, verbatim, needed)
        if not len(values):
            return
        block = _facts(bare(name), values)
        if name in self.options:
            option = text_of(frame[self.options[name]])[values.index]
            # Shopify calls an option Title where there is no choice.
            block["predicate"] = np.where(option == "Title", "", option)
        if name in self.notes.numbers:
            block["value"] = self.notes.numbers[name]
        if users := [each for each in USER.matches(self.table.names) if each in self.aside]:
            block["taggers"] = _taggers(block, text_of(frame[users[0]]))
        if name in self.labels:
            block["object_label"] = names_in(frame[self.labels[name]])[values.index]
        self.blocks.append(block)

    def add_decades(self) -> None:
        """Take the decade from titles such as "Heat (1995)", unless a column has dates."""
        has_dates = any(re.search("year|date|decade", folded(name)) for name in self.table.names)
        if not self.title or has_dates or "as decades" in self.notes.columns:
            return
        years = pd.Series(text_of(self.table.frame[self.title])).str.extract(_YEAR_IN_TITLE)[0].dropna()
        if 2 * len(years) > len(self.items):
            self.blocks.append(_facts("decade", years.map(lambda year: cells.decade(int(year)))))
            self.notes.add("the decade from the year in", self.title)

    def add_words(self) -> None:
        if self._picks_its_own_texts():
            self.texts = self.notes.columns.pop(_FREE_TEXT, [])
            if self.title and self._needs_words_of(self.title):
                self.texts.insert(0, self.title)
        if self.texts and len(found := _phrases(self.table, self.texts, self.items)):
            self.blocks.append(_facts(WORDS, found))
            self.notes.columns["words from"] = self.texts

    def _picks_its_own_texts(self) -> bool:
        is_wanted = not self.known or WORDS in self.known
        is_about_items = not self.is_graph and _USERS not in self.aside.values()
        return self.hints.text is None and is_wanted and is_about_items

    def _needs_words_of(self, title: str) -> bool:
        """Titles give words beside other texts, where there are only numbers, or where they describe the items."""
        only_numbers = all(
            "value" in block or (block["predicate"] == "decade").all() for block in self.blocks
        )
        return bool(self.texts or only_numbers or self.known or are_descriptive(self.table.frame[title]))

    def require_facts(self) -> None:
        if self.blocks or not len(self.items):
            return
        cure = "If it holds ratings, give it as those."
        if self.title:
            cure = f"It can serve as {spelled(titles=...)}."
        raise InputError(f"{self.notes} That leaves no facts. Give columns such as genre or brand. {cure}")

    def report(self) -> None:
        log.info(str(self.notes))
        log.debug(
            f"{self.table.name}: a catalog, with ids in {self.item!r} ({spelled(id_column=...)}), "
            f"titles in {listed([self.title]) if self.title else 'none'} ({spelled(title_column=...)}), "
            f"and words from {listed(self.texts) or 'none'} ({spelled(text=...)})."
        )

    def facts(self) -> pd.DataFrame:
        return _joined(self.blocks or [_facts("", pd.Series([], dtype=object))], self.items)

    def titles(self) -> dict[str, str]:
        titles = titles_in(self.table, self.item, self.title) if self.title else {}
        if not self.is_graph:
            return titles
        return dict(zip(terms(pd.Series(list(titles), dtype=object)), titles.values(), strict=True))


def _lists_features(table: Table, items: pd.Series) -> bool:
    """Two columns without a header, in which items recur, are an item and one of its features."""
    return not table.headed and len(table.names) == 2 and items.nunique() < 0.9 * len(items)


def _unknown_price(table: Table, hints: Hints) -> list[str]:
    return [name for name in PRICE.matches(table.names) if name not in hints.predicates][:1]


def _taggers(block: _Block, users: np.ndarray) -> np.ndarray:
    """Count the different people who gave each row's object to any item."""
    return pd.Series(users[block["item"]]).groupby(block["object"]).transform("nunique").to_numpy(float)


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
    measures = [name for name in varying if _is_measure(name, columns[name])]
    if len(measures) == len(varying):
        return {}
    unknown = [name for name in measures if folded(name) not in known]
    return {name: "left out as about each row" for name in unknown if _is_a_rows(table, name, columns[name])}


def _is_measure(name: str, own: Cells) -> bool:
    return own.are_numbers and not _CODE.search(bare(name)) and not _KINDS.search(folded(name))


def _is_a_rows(table: Table, name: str, own: Cells) -> bool:
    """A price or a size that varies within an item is that of its variants, and stays."""
    said = name_of(name).own
    if said & (words("leftovers", "money") | {"size", "year", "cost"}):
        return False
    return len(table.names) <= 5 or own.number_lines or bool(said & words("catalog", "of_a_row"))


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


def _facts(predicate: str, values: pd.Series) -> _Block:
    """Make plain arrays, as a frame for each of a catalog's thousands of columns would be slow."""
    predicates = np.full(len(values), predicate, dtype=object)
    return {
        "item": values.index.to_numpy(np.int64),
        "predicate": predicates,
        "object": values.to_numpy(object),
    }


def _joined(blocks: list[_Block], items: pd.Series) -> pd.DataFrame:
    names = dict.fromkeys(name for block in blocks for name in block)
    columns = {
        name: np.concatenate([block.get(name, np.full(len(block["item"]), np.nan)) for block in blocks])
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
    is_token = name.strip().endswith((":token", ":token_seq"))  # RecBole calls a name a token.
    name = bare(name)
    if _PROSE.search(folded(name)) or _is_free_text(values, mark):
        return _FREE_TEXT, None
    as_they_are = f"split at {mark!r}" if mark else "facts from"
    unique = len(values) >= _ENOUGH and len(set(values.to_numpy())) > 0.95 * len(values)
    if _CODE.search(name) or holds_iris(values):
        return ("left out as ids", None) if unique else (as_they_are, pd.Series(terms(values), values.index))
    may_measure = values.index.is_unique and not is_token and not _KINDS.search(folded(name))
    if may_measure and (measured := _as_measures(values, name, separator, unique)):
        return measured
    if unique:
        return "left out as ids or names", None
    return as_they_are, cells.spelled_alike(values)


def _is_free_text(values: pd.Series, mark: str | None) -> bool:
    if mark == " ":  # The cells were split into their words.
        return len(values) / values.index.nunique() > 3 * _MAX_WORDS
    return "".join(values.to_numpy()).count(" ") / len(values) + 1 > _MAX_WORDS


def _as_measures(
    values: pd.Series, name: str, separator: str | None, unique: bool
) -> tuple[str, pd.Series | None] | None:
    """Judge a column of yes and no, of numbers or of dates. Return None for any other."""
    if (said := cells.flags(values)) is not None:
        return "as yes or no", said
    if (ranged := cells.ranges(values, folded(name), separator)) is None:
        return None
    if unique and _is_numbering(values):
        return "left out as ids", None
    are_decades = ranged.str.fullmatch(r"\d{3}0s").mean() > 0.5
    return "as decades" if are_decades else "as ranges", ranged


def _is_numbering(values: pd.Series) -> bool:
    """Tell whether these are row numbers, or long codes of one length."""
    if not values.str.fullmatch(r"[0-9]{1,18}").all():
        return False
    numbers, lengths = values.map(int), values.str.len()
    counting = numbers.min() <= 1 and (np.diff(numbers) == 1).all()
    return bool(counting or lengths.min() == lengths.max() >= 8)
