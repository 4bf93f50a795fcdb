"""The arguments by which a command is given ratings, facts and titles."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli.options import Config
from whyrec.cli.projects import is_table, model_in, project_for, store_of
from whyrec.cli.spreading import spread
from whyrec.errors import InputError, require
from whyrec.files import PROJECT_FILE, check_not_input, store_beside

if TYPE_CHECKING:
    import pandas as pd

    from whyrec.data import Dataset
    from whyrec.data.database.event_store import Store
    from whyrec.data.database.stored import Joined
    from whyrec.models import Model
    from whyrec.models.fitting.fitted import Fitted
    from whyrec.models.fitting.inputs import Further
    from whyrec.models.fitting.reading import Reading
    from whyrec.project import Project

_DATA, _SQL, _TABLES, _GRAPHS = "Data", "Databases", "Reading tables", "Reading graphs"
_SOURCES = ("ratings", "dataset", "database", "query", "facts_query", "query_database", "config", "project")
_OF_THE_FACTS = {
    *("id_column", "title_column", "catalog_sheet", "catalog_encoding", "family", "private", "image", "text"),
    *("titles", "links", "language", "hops", "superclasses", "skip_bad_lines", "encoding"),
}
_READING = [
    *(
        f"{role}_column"
        for role in ("user", "item", "rating", "time", "basket", "quantity", "event", "status", "row_id")
    ),
    *("missing_user", "no_rating", "layout", "sheet", "separator", "header", "day_first", "item_lists"),
    *("encoding", "skip_bad_lines", "kinds", "skip", "returns", "ignore_columns"),
]


def _option(panel: str, text: str, metavar: str | None = None, *flags: str) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _column(role: str, more: str = "") -> Any:
    return _option(
        _TABLES,
        f"The column of {role} in the ratings: a name, or a number from 1. If repeated, the first filled one.{more}",
        "COLUMN",
    )


def _weight(text: str) -> tuple[str, float]:
    kind, _, number = text.rpartition("=")
    try:
        return kind, float(number if kind else "")
    except ValueError:
        raise InputError(
            f"--weight is {text!r}. Give a kind of event and a number, as in view=0.1."
        ) from None


def kind_or_weight(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _kind(text: str) -> tuple[str, str | float]:
    word, _, meaning = text.rpartition("=")
    if "=" not in text or not meaning:
        raise InputError(
            f"--kind is {text!r}. Give a word of the log and its kind or weight, as in sold=purchase."
        )
    return word, kind_or_weight(meaning)


def _marks(flag: str, texts: list[str]) -> dict[str, list[str]]:
    """Nothing after the sign marks no value, and "" marks empty cells."""
    found: dict[str, list[str]] = {}
    for text in texts:
        column, sign, value = text.partition("=")
        if not sign:
            raise InputError(f"{flag} is {text!r}. Give a column and a value, as in status=draft.")
        found.setdefault(column, []).extend([value.strip('"')] if value else [])
    return found


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "weights": lambda texts: dict(map(_weight, texts)),
    "kinds": lambda texts: dict(map(_kind, texts)),
    "skip": partial(_marks, "--skip"),
    "returns": partial(_marks, "--returns"),
    "separator": lambda mark: "\t" if mark in ("tab", "\\t") else mark,
    "text": lambda names: [] if names == ["none"] else names,
}


@dataclass(frozen=True)
class Inputs:
    """Each field is an argument of every command that is marked `@with_inputs`."""

    ratings: Annotated[
        Path | None,
        typer.Argument(
            help="Ratings, plays or purchases: delimited text, Parquet, Excel or JSON.",
            show_default=False,
        ),
    ] = None
    config: Config = None
    dataset: Annotated[
        str | None, _option(_DATA, "A known data set, such as ml-100k, in place of the ratings.", "NAME")
    ] = None
    facts: Annotated[
        list[Path] | None,
        _option(_DATA, "A catalog, a table of item, predicate and object, or RDF. May be repeated.", "FILE"),
    ] = None
    links: Annotated[Path | None, _option(_DATA, "A table of each item's IRI in the graph.", "FILE")] = None
    titles: Annotated[
        Path | None, _option(_DATA, "A table of the items' names, if no catalog in --facts has them.", "FILE")
    ] = None

    database: Annotated[
        str | None,
        _option(
            _SQL,
            "An SQLite file or a URL: the server's event store, and where queries run. fit, refit and update "
            "find the store in WHYREC_DATABASE or beside the model, unless this is 'none'.",
            "URL",
        ),
    ] = None
    query: Annotated[str | None, _option(_SQL, "A SELECT, in place of the ratings.", "SQL")] = None
    facts_query: Annotated[str | None, _option(_SQL, "A SELECT that gives a catalog or facts.", "SQL")] = None
    query_database: Annotated[
        str | None, _option(_SQL, "Where queries run, if not in --database.", "URL")
    ] = None

    user_column: Annotated[list[str] | None, _column("users")] = None
    item_column: Annotated[list[str] | None, _column("items")] = None
    rating_column: Annotated[list[str] | None, _column("values", " 'none' leaves it out.")] = None
    time_column: Annotated[list[str] | None, _column("times", " 'none' leaves it out.")] = None
    basket_column: Annotated[list[str] | None, _column("orders or sessions", " 'none' leaves it out.")] = None
    quantity_column: Annotated[list[str] | None, _column("quantities", " 'none' leaves it out.")] = None
    event_column: Annotated[list[str] | None, _column("kinds of event", " 'none' leaves it out.")] = None
    events: Annotated[
        bool | None,
        _option(
            _TABLES,
            "Read a log with its repeats, or merge them as ratings.",
            None,
            "--events/--no-events",
        ),
    ] = None
    weights: Annotated[
        list[str] | None,
        _option(
            _TABLES,
            "As in view=0.1; 0 drops that kind of event. May be repeated.",
            "KIND=NUMBER",
            "--weight",
        ),
    ] = None
    kinds: Annotated[
        list[str] | None,
        _option(
            _TABLES,
            "What a word of the log means, as in sold=purchase. May be repeated.",
            "WORD=KIND",
            "--kind",
        ),
    ] = None
    skip: Annotated[
        list[str] | None,
        _option(_TABLES, "Rows that don't count, as in status=draft. May be repeated.", "COLUMN=VALUE"),
    ] = None
    returns: Annotated[
        list[str] | None,
        _option(_TABLES, "Rows that are returns, as in type=credit. May be repeated.", "COLUMN=VALUE"),
    ] = None
    row_id_column: Annotated[
        list[str] | None,
        _option(_TABLES, "Of rows that share this column and the item, only the latest counts.", "COLUMN"),
    ] = None
    ignore_columns: Annotated[
        list[str] | None,
        _option(_TABLES, "A column that has no role. May be repeated.", "COLUMN", "--ignore-column"),
    ] = None
    context: Annotated[
        list[str] | None,
        _option(_TABLES, "A column about the circumstances, such as the store. May be repeated.", "COLUMN"),
    ] = None
    text: Annotated[
        list[str] | None,
        _option(
            _TABLES, "A column of the catalog whose words are facts, or 'none'. May be repeated.", "COLUMN"
        ),
    ] = None
    status_column: Annotated[
        list[str] | None, _column("orders' statuses", " 'none' keeps cancelled orders.")
    ] = None
    id_column: Annotated[str | None, _option(_TABLES, "The column of ids in the catalog.", "COLUMN")] = None
    title_column: Annotated[
        str | None, _option(_TABLES, "The column of titles in the catalog.", "COLUMN")
    ] = None
    missing_user: Annotated[
        list[str] | None, _option(_TABLES, "The user that stands for nobody, such as NA.", "TEXT")
    ] = None
    no_rating: Annotated[
        str | None, _option(_TABLES, "The rating that stands for none, such as 0.", "TEXT")
    ] = None
    layout: Annotated[
        str | None, _option(_TABLES, "That of the ratings: rows, lists, baskets or matrix.", "NAME")
    ] = None
    sheet: Annotated[
        str | None, _option(_TABLES, "The ratings' sheet: a name, or a number from 1.", "NAME")
    ] = None
    catalog_sheet: Annotated[str | None, _option(_TABLES, "The sheet of the facts or titles.", "NAME")] = None
    separator: Annotated[
        str | None, _option(_TABLES, "The mark between the ratings' cells, or 'tab'.", "MARK")
    ] = None
    header: Annotated[
        bool | None, _option(_TABLES, "Whether the ratings have a header.", None, "--header/--no-header")
    ] = None
    day_first: Annotated[
        bool | None,
        _option(_TABLES, "The order in dates such as 01/02/2024.", None, "--day-first/--month-first"),
    ] = None
    item_lists: Annotated[
        bool,
        _option(
            _TABLES,
            "Each line is a user and then their items; or each cell of --item-column is a list.",
            None,
            "--item-lists",
        ),
    ] = False
    encoding: Annotated[
        str, _option(_TABLES, "The encoding of tables that are not UTF-8, such as cp1252.", "NAME")
    ] = "utf-8"

    language: Annotated[str, _option(_GRAPHS, "The language of labels, if not en.", "TAG")] = "en"
    hops: Annotated[int, _option(_GRAPHS, "2 adds what the graph says of each object.", "1|2")] = 1
    superclasses: Annotated[
        bool, _option(_GRAPHS, "Add the classes above each type.", None, "--superclasses")
    ] = False
    skip_bad_lines: Annotated[
        bool,
        _option(
            _TABLES, "Skip and count broken lines of tables, N-Triples or N-Quads.", None, "--skip-bad-lines"
        ),
    ] = False

    project: "Project | None" = None  # It is no argument, and fills in what the arguments leave open.

    def or_project(self) -> "Inputs":
        """Take ./whyrec.toml if no data is named."""
        if self.project or any(each is not None for each in (self.ratings, self.dataset, self.query)):
            return self
        return replace(self, project=project_for(None))

    def with_model(self, model: Path | None) -> "tuple[Inputs, Path]":
        """Return the model file, which a project may name. The one file on the command line may then be the data."""
        if model is not None and self.ratings is None and is_table(model):
            project = self.project or project_for(None)
            if project is not None:
                return replace(self, ratings=model, project=project), project.model
        project = self.project or project_for(None, model)
        return replace(self, project=project), model or model_in(project)

    def beside(self, model: Path) -> "Inputs":
        """Add the store that `whyrec serve` would use for this model file, if there is one."""
        default = str(store_beside(model)) if store_beside(model).is_file() else None
        named = self.database or os.environ.get("WHYREC_DATABASE") or store_of(self.project)
        return replace(self, database=named or default)

    def store(self) -> "Store | None":
        if self.database in (None, "none"):
            return None
        require("sqlalchemy", "serve")
        from whyrec.data.database.event_store import Store

        return store if (store := Store(str(self.database), create=False)).name else None

    def has_only_a_catalog(self) -> bool:
        """Tell whether it is a project's, and neither a file nor the store has an event."""
        if not (self.project and self.project.is_new) or self.ratings or self.dataset or self.query:
            return False
        return (store := self.store()) is None or not store.users(after=0, most=1)

    def load(self) -> "Dataset":
        """Load the data and the store's, as tables."""
        if (store := self._checked_store()) is None:
            return self._read()
        return self._joined(self._read(cancel=False), store, None).dataset()

    def load_to_fit(
        self, further: "Further", old: "Fitted | None" = None, declared: "Model | None" = None
    ) -> "tuple[Dataset | Joined, Further, Reading]":
        """Load the data with its returns left for the model to cancel, and tell how it was read.

        `old` is for a refit.
        """
        from whyrec.models.fitting.reading import Reading

        store, earlier = self._checked_store(), self._earlier(old)
        inherited = dict(earlier.catalog)
        if declared is not None:
            inherited |= {"family": declared.family, "private": declared.private}
        data = self._read(False, earlier, inherited)
        reading = Reading.of(data.plan or earlier.plan, inherited | self._given())
        if data.plan and (data.plan.context or further.context):
            further = further._replace(context=data.plan.context)
        if store is None:
            return data, further, reading
        from whyrec.models.fitting.sources import further_with_store

        ratings, further = further_with_store(further, data.ratings, store, old)
        return self._joined(replace(data, ratings=ratings), store, old), further, reading

    def further(self, users: Path | None, vectors: Path | None = None) -> "Further":
        """Return these files, or else the project's, and the columns of context."""
        from whyrec.data.tables.formats import read_table
        from whyrec.models.fitting.inputs import Further

        project, context = self.project, self._given().get("context") or None
        table = read_table(users, self.encoding) if users else project and project.users_table()
        return Further(table, context, vectors or (project and project.catalog.vectors))

    def _earlier(self, old: "Fitted | None") -> "Reading":
        from whyrec.models.fitting.reading import Reading

        earlier = Reading.kept_in(old.plan if old else None)
        return earlier.under_a_project() if self.project else earlier

    def _checked_store(self) -> "Store | None":
        given = [each for each in (self.ratings, self.dataset, self.query) if each is not None]
        events = self.project and (self.project.events.source or self.project.events.query)
        if len(given) > 1 or not ((store := self.store()) or given or events):
            raise InputError(
                "Give a file of ratings, or a data set such as --dataset sample, or a --query, but only one. "
                "Or write a project file with whyrec init."
                if given or self.database in (None, "none")
                else "The database has no event store. Give a --query, as in 'SELECT * FROM orders'."
            )
        return store

    def _read(
        self, cancel: bool = True, earlier: "Reading | None" = None, inherited: Mapping[str, Any] = {}
    ) -> "Dataset":
        """Without any rows, only the facts and titles are read."""

        from whyrec import datasets
        from whyrec.data import read_dataset

        rows: Any = datasets.load(self.dataset) if self.dataset is not None else self._rows()
        options = {**inherited, **self._options()}
        if rows is None:
            return self._described(options)
        like = earlier.plan if earlier and self.dataset is None else None
        read = partial(read_dataset, rows, cancel=cancel, like=like, **options)
        return self.project.checked(read) if self.project and not self.facts else read()

    def _described(self, options: dict[str, Any]) -> "Dataset":
        """Load the facts and titles, without any rows."""
        import pandas as pd

        from whyrec.data import Dataset, read_dataset

        unused = {"weights", "kinds", "events", "context"} | (
            set(self.project.keywords()) - _OF_THE_FACTS if self.project else set()
        )
        kept = {name: value for name, value in options.items() if name not in unused}
        return read_dataset(Dataset(pd.DataFrame({"item": []})), **kept)

    def _joined(self, data: "Dataset", store: "Store", old: "Fitted | None") -> "Joined":
        from whyrec.data.plans.kinds import with_weights
        from whyrec.models.fitting.sources import with_store

        given = self._given()
        kinds = with_weights(given.get("kinds", {}), given.get("weights", {}))
        return with_store(data, store, old, given.get("events"), kinds or None)

    def _queried(self, query: str, name: str) -> Any:
        if (database := self.query_database or self.database) in (None, "none"):
            raise InputError("A query needs a database. Give it as --database URL.")
        require("sqlalchemy", "serve")
        from whyrec.data.database.sql import read_query

        return read_query(str(database), query, name)

    def _rows(self) -> Any:
        if self.query is not None:
            return self._queried(self.query, "The query")
        return self.ratings or (self.project.rows() if self.project else None)

    def load_rows(
        self, events: bool, path: Path | None = None, old: "Fitted | None" = None
    ) -> "pd.DataFrame":
        """Load the ratings alone, or another file like them. The returns of the ratings are left to the model."""
        from whyrec.data.dataset import sniff_ratings
        from whyrec.data.events import EventOptions, tidy

        if (rows := path or self._rows()) is None:
            raise InputError("Give a file of ratings or orders.")
        weights = self._given().get("weights") if events else None
        sniffed = sniff_ratings(
            rows, self.reading() | {"events": events, "weights": weights}, self._earlier(old).plan
        )
        return tidy(sniffed, EventOptions(weights, cancel=path not in (None, self.ratings)))

    def reading(self) -> dict[str, Any]:
        """Return the keywords for another file of ratings or events."""
        return {name: value for name, value in self._given().items() if name in _READING}

    def _given(self) -> dict[str, Any]:
        """Return the keywords of `read_dataset` that the project file or the arguments give, but for the facts."""
        found = self.project.keywords() if self.project else {}
        for name, value in vars(self).items():
            if name not in (*_SOURCES, "facts") and value != getattr(Inputs, name):
                value = _PARSERS[name](value) if name in _PARSERS else value
                found[name] = {**found.get(name, {}), **value} if isinstance(value, dict) else value
        return found

    def _options(self) -> dict[str, Any]:
        facts = [*(self.facts or ())]
        if self.facts_query:
            facts.append(self._queried(self.facts_query, "The facts' query"))
        return self._given() | {"facts": facts or (self.project and self.project.catalogs()) or None}

    def protect(self, output: Path, *others: Path | None) -> None:
        files = (Path(each) for each in (self.database, self.query_database) if each and "://" not in each)
        if project := self.project:
            others = (
                *others,
                project.events.source,
                *project.catalog.source,
                project.users.source,
                project.catalog.vectors,
                self.config or Path(PROJECT_FILE),
            )
        check_not_input(output, (self.ratings, self.links, self.titles, *(self.facts or ()), *files, *others))

    def load_links(self) -> "pd.DataFrame | None":
        from whyrec.data import read_links

        links = self._given().get("links")
        return None if links is None else read_links(links)

    def load_facts(self) -> "tuple[pd.DataFrame | None, dict[str, str] | None]":
        """Return the facts and titles alone, for ratings that stay on a cluster."""
        found = self._described(self._options())
        return found.facts, found.titles


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Put the fields of `Inputs` in the place of a command's parameter `inputs`, as typer sees it."""

    def gather(**given: Any) -> Inputs:
        return Inputs(**given, project=project_for(given["config"]) if given["config"] else None)

    return _spread(
        command,
        "inputs",
        gather,
        [name for name in inspect.signature(Inputs).parameters if name != "project"],
    )


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for one file of ratings or events, as the dict `reading`."""
    return _spread(command, "reading", lambda **given: Inputs(**given).reading(), _READING)


def _spread(
    command: Callable[..., None], name: str, gather: Callable[..., Any], fields: Sequence[str]
) -> Callable[..., None]:
    return spread(command, name, gather, (inspect.signature(Inputs).parameters[field] for field in fields))
