"""Facts: item, predicate and object, from whichever kind of source holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.data import elliot, rdf
from whyrec.data.catalog import Hints, catalog_facts, keyed_by_iris
from whyrec.data.links import apply_links, holds_iris, read_links, terms
from whyrec.data.rdf.results import unescaped
from whyrec.data.sources import is_path, suffix
from whyrec.data.tables.columns import OBJECT, PREDICATE, SUBJECT, Column, folded, is_attribute
from whyrec.data.tables.formats import table_from
from whyrec.data.tables.table import Table, as_table, listed, shown
from whyrec.data.tables.values import numbers, text_of
from whyrec.data.titles import names_in, respellings
from whyrec.domain.ids import id_keys
from whyrec.errors import InputError, counted, log, spelled, warn

_TRIPLE = ["item", "predicate", "object"]
_LABELS = ("predicate_label", "object_label")


@dataclass(frozen=True)
class Source:
    """What one file, table or graph gave."""

    name: str
    facts: pd.DataFrame
    titles: dict[str, str] = field(default_factory=dict)


def read_facts(
    source: Any,
    *,
    links: Any = None,
    encoding: str = "utf-8",
    language: str = "en",
    hops: int = 1,
    superclasses: bool = False,
    skip_bad_lines: bool = False,
    text: str | Sequence[str] | None = None,
    id_column: Column | None = None,
    title_column: Column | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read what is known of the items, as the columns item, predicate and object.

    Where a graph has names for them, predicate_label and object_label follow. Where a catalog has
    numbers or dates, a last column, value, holds them exactly. Where it says who gave each tag, taggers
    counts those people. `read_titles` gets its titles.

    Args:
        source: A table of (item, predicate, object), a catalog with a column for each predicate, RDF,
            SPARQL results, RecBole's or Elliot's files; or a list of these. Each is a path or in memory.
        links: The IRI of each item in a graph: a file, a table or a mapping. Without it, a subject's IRI
            is the item's id.
        encoding: That of tables in text files. RDF states its own.
        language: That of a graph's labels.
        hops: 2 adds what a graph says of each object.
        superclasses: Add the classes above each type.
        skip_bad_lines: Skip and count the broken lines of tables, N-Triples and N-Quads.
        text: The columns of a catalog whose words become facts, or [] for none. By default they are its
            descriptions, and its names if those describe the items or nothing else does.
        id_column, title_column: Those of a catalog: a name, or a number from 1.
        options: `sheet`, `separator` and `header`, as in `read_ratings`.
    """
    reach = {"language": language, "hops": hops, "superclasses": superclasses}
    hints = Hints(text=text, id_column=id_column, title_column=title_column)
    reader = Reader(hints, links, encoding, reach, {"skip_bad_lines": skip_bad_lines, **options})
    return combine([each.facts for each in reader.read(source)])


def as_facts(table: Any, *, text: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Check and tidy a table of facts, a catalog, an rdflib.Graph or a list of them. Ids keep their type."""
    return facts_and_titles(table, Hints(text=text))[0]


def facts_and_titles(table: Any, hints: Hints | None = None) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return what `as_facts` gives, and the titles of any catalog among the tables."""
    given = table if isinstance(table, list | tuple) else [table]
    tables = [
        each if not is_path(each) and rdf.is_graph(each) else as_table(each, "The facts") for each in given
    ]
    sources = Reader(hints or Hints()).read(tables)
    return combine([source.facts for source in sources]), titles_of(sources)


def titles_of(sources: list[Source]) -> dict[str, str]:
    return {item: title for source in sources[::-1] for item, title in source.titles.items()}


def combine(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Make one table, with one spelling for each id and each fact once."""
    tables = [table for table in tables if len(table)] or tables[:1] or [pd.DataFrame(columns=_TRIPLE)]
    if len({table["item"].dtype for table in tables}) > 1:  # Large whole numbers could become floats.
        tables = [table.astype({"item": object}) for table in tables]
    facts = pd.concat(tables, ignore_index=True)
    items, codes = Table(facts, "The facts").ids("item", "item")
    labels = [name for name in _LABELS if name in facts.columns]
    facts = facts.assign(item=items)[
        _TRIPLE + labels + [name for name in ("value", "taggers") if name in facts]
    ]
    keys = [codes, facts["predicate"], facts["object"]]
    repeated = pd.DataFrame(dict(enumerate(keys))).duplicated()
    if labels and repeated.any():  # One source may have the name that another lacks.
        facts[labels] = facts[labels].groupby(keys, sort=False).transform("first")
    text = pd.Series(["text"]).dtype  # It depends on the version of pandas.
    return facts[~repeated].reset_index(drop=True).astype(dict.fromkeys([*_TRIPLE[1:], *labels], text))


@dataclass
class Reader:
    """Tells the kinds of source apart, and reads each with the same settings."""

    hints: Hints = field(default_factory=Hints)
    links: Any = None
    encoding: str = "utf-8"
    reach: dict[str, Any] = field(
        default_factory=lambda: {"language": "en", "hops": 1, "superclasses": False}
    )
    form: dict[str, Any] = field(default_factory=dict)  # These are the keywords of `read_table`.
    met_graph: bool = False

    def read(self, source: Any) -> list[Source]:
        if self.links is not None:
            self.links = read_links(self.links)
        wants_graph = self.links is not None or not self._has_plain_reach
        listing = source if isinstance(source, list | tuple) else [source]
        given = [each for one in listing for each in elliot.in_folder(one)]
        link_files = self._take_link_files(given)
        of_elliot = elliot.find(given)
        taken = [*link_files, *(of_elliot or ())]
        sources = self._tables_and_graphs([each for each in given if not (is_path(each) and each in taken)])
        if of_elliot:
            sources.append(Source(str(of_elliot.mapping), elliot.named_facts(of_elliot, self.encoding)))
        if wants_graph and not self.met_graph:
            warn("No graph is among the facts, so links, hops and superclasses were not used.")
        return sources

    @property
    def _has_plain_reach(self) -> bool:
        return self.reach["hops"] == 1 and not self.reach["superclasses"]

    def _take_link_files(self, given: list[Any]) -> list[Any]:
        """Add RecBole's .link files to the links, and return them."""
        files = [each for each in given if is_path(each) and suffix(each) == ".link"]
        if not files:
            return []
        if len(files) == len(given):
            raise InputError(f"{given[0]} holds links, and no facts. Give the .kg file too.")
        self.links = pd.concat([self.links, *map(read_links, files)], ignore_index=True)
        return files

    def _tables_and_graphs(self, given: list[Any]) -> list[Source]:
        graphs = {at: each for at, each in enumerate(given) if rdf.is_graph(each)}
        tables = [
            table_from(each, "The facts", self.encoding, expected=self.hints.picks, **self.form)
            for at, each in enumerate(given)
            if at not in graphs
        ]
        sources = [self._table(unescaped(table), _own_hints(self.hints, table, tables)) for table in tables]
        if graphs:
            sources.insert(min(graphs), self._graph(list(graphs.values())))
        return sources

    def _graph(self, graphs: list[Any]) -> Source:
        """Read several graphs as one, so that one file can name or continue what another says."""
        self.met_graph = True
        skip_bad_lines = self.form.get("skip_bad_lines", False)
        facts = rdf.read_graph(graphs, links=self.links, skip_bad_lines=skip_bad_lines, **self.reach)
        return Source(", ".join(str(each) if is_path(each) else "the graph" for each in graphs), facts)

    def _table(self, table: Table, hints: Hints) -> Source:
        if table.lists:
            return Source(table.name, elliot.numbered_facts(table))
        if table.frame.empty and table.from_file:
            raise InputError(f"{table.name} has a header and no rows. Give a file with facts.")
        if len(table.names) < 2:
            if not table.names and not len(table.frame):
                return Source(table.name, pd.DataFrame(columns=_TRIPLE))
            raise InputError(
                f"{table.name} has one column ({listed(table.names)}) and so states no facts: "
                "the predicate and the object are missing. "
                "Give item, predicate and object, or item and a column for each predicate."
            )
        if columns := _triple_columns(table):
            facts = self._linked(table, columns[0], _triples(table, *columns))
            if len(hints.rated) and (
                spelled := respellings(ids := id_keys(facts["item"]), hints.rated, table.name)
            ):
                facts = facts.assign(item=[spelled.get(key, key) for key in ids])
            return Source(table.name, facts)
        facts, titles = catalog_facts(table, hints)
        if self.links is not None and keyed_by_iris(table):
            self.met_graph = True
            facts = apply_links(facts, self.links, table.name)
            named = pd.DataFrame(titles.items(), columns=["item", "title"])
            titles = dict(apply_links(named, self.links, table.name).astype(str).itertuples(index=False))
        return Source(table.name, facts, titles)

    def _linked(self, table: Table, subject: str, facts: pd.DataFrame) -> pd.DataFrame:
        """Triples are a graph when their subjects are entities, and not the items themselves."""
        links = self.links
        if links is None and table.from_file and suffix(table.name) == ".kg":
            links = self._links_beside(table.name)
        entities = holds_iris(table.frame[subject]) or folded(subject) in ("head", "headid")
        if not entities and links is not None and folded(subject) != "item":
            entities = facts["item"].astype(str).isin(links["iri"]).any()
        if (links is None and self._has_plain_reach) or (links is not None and not entities):
            return facts
        self.met_graph = True
        if links is not None and self._has_plain_reach and len(facts.columns) > len(_TRIPLE):
            return apply_links(facts, links, table.name)  # This keeps the table's own labels.
        return rdf.facts_of(facts.rename(columns={"item": "subject"}), links, **self.reach)

    def _links_beside(self, name: str) -> pd.DataFrame:
        stem = name[: name.lower().rindex(".kg")]
        if not Path(beside := stem + ".link").expanduser().is_file():
            raise InputError(
                f"{name} needs its .link file, to know the items. Give it as {spelled(links=...)}."
            )
        log.info(f"{name}: links from {beside}.")
        return read_links(beside, encoding=self.encoding)


def _own_hints(hints: Hints, table: Table, tables: list[Table]) -> Hints:
    """Drop the picks that name a column of another table, and none of this one."""
    others = {folded(name) for each in tables for name in each.names} - set(map(folded, table.names))
    ids, titles = (
        None if folded(str(pick)) in others else pick for pick in (hints.id_column, hints.title_column)
    )
    texts = hints.text and [name for name in hints.texts if folded(str(name)) not in others]
    return hints._replace(text=texts, id_column=ids, title_column=titles)


def _triple_columns(table: Table) -> tuple[str, str, str] | None:
    """Return the columns of the subject, the predicate and the object, or None for a catalog."""
    if not table.headed:
        return _triple_by_place(table)
    predicates, objects = PREDICATE.matches(table.names), OBJECT.matches(table.names)
    taken = (*predicates[:1], *objects[:1], *_LABELS, "value", "taggers")
    others = [name for name in table.names if name not in taken]
    if predicates:
        predicate = predicates[0]
        if folded(predicate) == "key" and len(others) > 1:  # It may be a song's key.
            return None
        if objects:
            return _subject_among(table, others), predicate, objects[0]
        if len(others) == 2 and (folded(predicate) == "predicate" or keyed_by_iris(table)):
            return others[0], predicate, others[1]
    if "predicate" in table.names:
        raise table.lacks(OBJECT)
    return None


def _triple_by_place(table: Table) -> tuple[str, str, str] | None:
    """Three columns without a header are triples, unless they look like an id, a title and genres."""
    if len(table.names) != 3:
        return None
    subject, predicate, value = table.names
    first, second = (pd.Series(text_of(table.frame[name])) for name in (subject, predicate))
    one_row_each = first.nunique() > 0.95 * len(first)
    are_predicates = holds_iris(second) or second.nunique() == 1 or any(map(is_attribute, second.unique()))
    if one_row_each and (table.separator == "::" or not are_predicates):
        return None
    log.info(f"{table.name}: no header, so the columns are item, predicate and object.")
    return subject, predicate, value


def _subject_among(table: Table, names: list[str]) -> str:
    subject = names[0] if len(names) == 1 else table.find(SUBJECT, names)
    if subject is None:
        raise table.lacks(SUBJECT)
    if left := [name for name in names if name != subject and not name.endswith("Label")]:
        log.info(f"{table.name}: left out {listed(left)}.")
    return subject


def _triples(table: Table, subject: str, predicate: str, value: str) -> pd.DataFrame:
    if table.frame[value].dtype == object:  # A list holds several objects.
        table = replace(table, frame=table.frame.explode(value))
    items = table.ids(subject, "item", as_text=table.from_file)[0]
    facts = pd.DataFrame(
        {
            "item": terms(items) if holds_iris(items) else items.array,
            "predicate": terms(table.frame[predicate]),
            "object": terms(table.frame[value]),
        }
    )
    for label, name in zip(_LABELS, (predicate, value), strict=True):
        if column := next((each for each in (label, name + "Label") if each in table.names), None):
            facts[label] = names_in(table.frame[column])
    if "taggers" in table.names:
        facts["taggers"] = numbers(table, "taggers", "taggers", "drop the column", gaps=True)
    if value != "value" and "value" in table.names:
        facts["value"] = numbers(table, "value", "value", "drop the column", gaps=True)
    if (unnamed := (facts["predicate"] == "").to_numpy()).any():
        row = int(unnamed.argmax())
        raise table.error(row, f"the predicate of {shown(items.iloc[row])} is missing. Fill it in.")
    if empty := int((facts["object"] == "").sum()):
        warn(f"{table.name}: skipped {counted(empty, table.unit)} without an object.")
    return facts[facts["object"] != ""]
