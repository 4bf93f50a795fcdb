"""The arguments by which a command is given ratings, facts and titles."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli.spreading import spread
from whyrec.errors import InputError, require
from whyrec.files import check_not_input, store_beside

if TYPE_CHECKING:
    import pandas as pd

    from whyrec.data import Dataset
    from whyrec.data.database.event_store import Store
    from whyrec.data.database.stored import Joined
    from whyrec.models.fitting.fitted import Fitted

_DATA, _SQL, _TABLES, _GRAPHS = "Data", "Databases", "Reading tables", "Reading graphs"
_SOURCES = ("ratings", "dataset", "database", "query", "facts_query", "query_database")
_READING = [
    *(
        f"{role}_column"
        for role in ("user", "item", "rating", "time", "basket", "quantity", "event", "status")
    ),
    *("missing_user", "no_rating", "layout", "sheet", "separator", "header", "day_first", "item_lists"),
    *("encoding", "skip_bad_lines"),
]


def _option(panel: str, text: str, metavar: str | None = None, *flags: str) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _column(role: str, more: str = "") -> Any:
    return _option(
        _TABLES, f"The column of {role} in the ratings: a name, or a number from 1.{more}", "COLUMN"
    )


def _weight(text: str) -> tuple[str, float]:
    kind, _, number = text.rpartition("=")
    try:
        return kind, float(number if kind else "")
    except ValueError:
        raise InputError(
            f"--weight is {text!r}. Give a kind of event and a number, as in view=0.1."
        ) from None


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

    user_column: Annotated[str | None, _column("users")] = None
    item_column: Annotated[str | None, _column("items")] = None
    rating_column: Annotated[str | None, _column("values", " 'none' leaves it out.")] = None
    time_column: Annotated[str | None, _column("times", " 'none' leaves it out.")] = None
    basket_column: Annotated[str | None, _column("orders or sessions", " 'none' leaves it out.")] = None
    quantity_column: Annotated[str | None, _column("quantities", " 'none' leaves it out.")] = None
    event_column: Annotated[str | None, _column("kinds of event", " 'none' leaves it out.")] = None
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
    text: Annotated[
        list[str] | None,
        _option(
            _TABLES, "A column of the catalog whose words are facts, or 'none'. May be repeated.", "COLUMN"
        ),
    ] = None
    status_column: Annotated[str | None, _column("orders' statuses", " 'none' keeps cancelled orders.")] = (
        None
    )
    id_column: Annotated[str | None, _option(_TABLES, "The column of ids in the catalog.", "COLUMN")] = None
    title_column: Annotated[
        str | None, _option(_TABLES, "The column of titles in the catalog.", "COLUMN")
    ] = None
    missing_user: Annotated[
        str | None, _option(_TABLES, "The user that stands for nobody, such as NA.", "TEXT")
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
        _option(_TABLES, "Each line of the ratings is a user and then their items.", None, "--item-lists"),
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

    def beside(self, model: Path) -> "Inputs":
        """With the store that `whyrec serve` would use for this model file, if there is one."""
        default = str(store_beside(model)) if store_beside(model).is_file() else None
        return replace(self, database=self.database or os.environ.get("WHYREC_DATABASE") or default)

    def store(self) -> "Store | None":
        if self.database in (None, "none"):
            return None
        require("sqlalchemy", "serve")
        from whyrec.data.database.event_store import Store

        return store if (store := Store(str(self.database), create=False)).name else None

    def load(self) -> "Dataset":
        """The data with the store's, as tables."""
        if (store := self._checked_store()) is None:
            return self._read()
        return self._joined(store, None).dataset()

    def load_to_fit(self, old: "Fitted | None" = None) -> "Dataset | Joined":
        """The same, with the returns left for the model to cancel. `old` is the model of a refit."""
        store = self._checked_store()
        return self._read(cancel=False) if store is None else self._joined(store, old)

    def _checked_store(self) -> "Store | None":
        given = [each for each in (self.ratings, self.dataset, self.query) if each is not None]
        if len(given) > 1 or not ((store := self.store()) or given):
            raise InputError(
                "Give a file of ratings, or a data set such as --dataset sample, or a --query, but only one."
                if given or self.database in (None, "none")
                else "The database has no event store. Give a --query, as in 'SELECT * FROM orders'."
            )
        return store

    def _read(self, cancel: bool = True) -> "Dataset":
        """Without any rows, only the facts and titles are read."""
        import pandas as pd

        from whyrec import datasets
        from whyrec.data import Dataset, read_dataset

        rows: Any = datasets.load(self.dataset) if self.dataset is not None else self._rows()
        if rows is None:
            options: dict[str, Any] = self._options() | {"weights": None, "events": None}
            return read_dataset(Dataset(pd.DataFrame({"item": []})), **options)
        return read_dataset(rows, cancel=cancel, **self._options())

    def _joined(self, store: "Store", old: "Fitted | None") -> "Joined":
        from whyrec.models.fitting.sources import with_store

        return with_store(self._read(cancel=False), store, old, self.events, self._weights())

    def _weights(self) -> dict[str, float] | None:
        return dict(map(_weight, self.weights or ())) or None

    def _queried(self, query: str, name: str) -> Any:
        if (database := self.query_database or self.database) in (None, "none"):
            raise InputError("A query needs a database. Give it as --database URL.")
        require("sqlalchemy", "serve")
        from whyrec.data.database.sql import read_query

        return read_query(str(database), query, name)

    def _rows(self) -> Any:
        return self.ratings if self.query is None else self._queried(self.query, "The query")

    def load_rows(self, events: bool, path: Path | None = None) -> "pd.DataFrame":
        """The ratings alone, or another file like them. The returns of the ratings are left to the model."""
        from whyrec.data import read_events, read_ratings

        if (rows := path or self._rows()) is None:
            raise InputError("Give a file of ratings or orders.")
        if events:
            return read_events(
                rows, weights=self._weights(), cancel=path not in (None, self.ratings), **self.reading()
            )
        return read_ratings(rows, **self.reading())

    def reading(self) -> dict[str, Any]:
        """The keywords for another file of ratings or events."""
        return {name: value for name, value in self._options().items() if name in _READING}

    def _options(self) -> dict[str, Any]:
        """The keywords of `read_dataset`."""
        options = {name: value for name, value in vars(self).items() if name not in _SOURCES}
        queried = [self._queried(self.facts_query, "The facts' query")] if self.facts_query else []
        return options | {
            "separator": "\t" if self.separator in ("tab", "\\t") else self.separator,
            "facts": [*(self.facts or ()), *queried] or None,
            "weights": self._weights(),
            "text": [] if self.text == ["none"] else self.text or None,
        }

    def protect(self, output: Path, *others: Path | None) -> None:
        files = (Path(each) for each in (self.database, self.query_database) if each and "://" not in each)
        check_not_input(output, (self.ratings, self.links, self.titles, *(self.facts or ()), *files, *others))

    def load_links(self) -> "pd.DataFrame | None":
        from whyrec.data import read_links

        return None if self.links is None else read_links(self.links)

    def load_facts(self) -> "tuple[pd.DataFrame | None, dict[str, str] | None]":
        """The facts and titles alone, for ratings that stay on a cluster."""
        import pandas as pd

        from whyrec.data import Dataset, read_dataset

        found = read_dataset(Dataset(pd.DataFrame({"item": []})), **self._options())
        return found.facts, found.titles


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Put the fields of `Inputs` in the place of a command's parameter `inputs`, as typer sees it."""
    return _spread(command, "inputs", Inputs, list(inspect.signature(Inputs).parameters))


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Likewise for a dict `reading`, of the options for one file of ratings or events."""
    return _spread(command, "reading", lambda **given: Inputs(**given).reading(), _READING)


def _spread(
    command: Callable[..., None], name: str, gather: Callable[..., Any], fields: Sequence[str]
) -> Callable[..., None]:
    return spread(command, name, gather, (inspect.signature(Inputs).parameters[field] for field in fields))
