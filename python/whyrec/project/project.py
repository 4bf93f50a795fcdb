"""The whole of a project file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from whyrec import models
from whyrec.data import Dataset, read_dataset
from whyrec.data.tables.table import MissingColumnError
from whyrec.data.traits import key_of_people
from whyrec.errors import InputError, warn
from whyrec.models.fitting.method import method_of
from whyrec.models.fitting.reading import Reading
from whyrec.models.model import fitted_of, varied
from whyrec.project.loading import lost_columns, pictures_in, queried, table_of
from whyrec.project.placements import Experiment, Name, Placement, Results
from whyrec.project.section import Database, File, Section
from whyrec.project.settings import keywords_of, spelling_as_keys
from whyrec.project.sources import Catalog, Events, Fit, Kind, Source, Users

_DECLARED = ("family", "private", "noun", "verb", "leave_out", "like_from", "min_rating", "cite")


class Project(Section):
    """Where the data is, what it means, and what is shown where. `read_project` gives one."""

    model: File = Field(default=Path("model.whyrec"), validate_default=True)
    """The model file."""
    database: Database | None = None
    """The server's event store: an SQLite file or a URL. By default it lies beside the model."""
    events: Events = Events()
    kinds: dict[str, str | float | Kind] = Field(default_factory=dict)
    """For each of the log's own words: a known kind such as "purchase", a weight, or a kind's fields."""
    catalog: Catalog = Catalog()
    users: Users = Users()
    fit: Fit = Fit()
    placements: dict[Name, Placement] = Field(default_factory=dict)
    """The places on a site or in a mail where a list is shown."""
    experiments: dict[Name, Experiment] = Field(default_factory=dict)
    """Trials of changes to a placement."""
    results: Results = Results()

    @property
    def kind_changes(self) -> dict[str, Any]:
        """[kinds], as `kinds=` takes it."""
        return {
            word: meaning.model_dump(exclude_none=True) if isinstance(meaning, Kind) else meaning
            for word, meaning in self.kinds.items()
        }

    @property
    def is_new(self) -> bool:
        """Whether it has a catalog, and no events but those that the server is sent."""
        return bool(self.catalog.source or self.catalog.query) and not (
            self.events.source or self.events.query
        )

    @property
    def keeps_unrated(self) -> bool:
        """A new shop has sold few of its items, and would otherwise lose the rest."""
        return self.fit.unrated if "unrated" in self.fit.model_fields_set else self.is_new

    def keywords(self) -> dict[str, Any]:
        """Return what the file says of the data, as keywords of `read_dataset`."""
        found = keywords_of(self.events) | keywords_of(self.catalog)
        found |= {"kinds": self.kind_changes} if self.kinds else {}
        return found | ({"skip_bad_lines": True} if self.catalog.skip_bad_lines else {})

    def settings(self) -> dict[str, Any]:
        """Return the settings of the model."""
        catalog = keywords_of(self.catalog)
        found = self.fit.model_dump(exclude={"method", "unrated"}) | {
            "goal": self.events.goal,
            "noun": self.catalog.noun,
            "cite": self.users.cite,
        }
        found |= {name: catalog.get(name) for name in ("family", "private")}
        return {name: value for name, value in found.items() if value not in (None, ())}

    def unfitted(self) -> models.Model:
        return models.named(self.fit.method, **self.settings())

    def declared_in(self, model: models.Model) -> models.Model:
        """Return a copy with what the file now says of the catalog and of the items to leave out, for a refit."""
        said = self.settings()
        if "method" in self.fit.model_fields_set and type(asked := self.unfitted()) is not type(model):
            warn(
                f"A refit keeps the model's method, {type(model).__name__}. For {type(asked).__name__}, fit anew."
            )
        return varied(model, {"cite": ()} | {name: said[name] for name in _DECLARED if name in said})

    def rows(self) -> Any:
        """Return the file of events, or the rows of their query; or None."""
        return self._queried(self.events, "The events' query") or self.events.source

    def catalogs(self) -> list[Any]:
        return [*self.catalog.source, *filter(None, [self._queried(self.catalog, "The catalog's query")])]

    def _queried(self, section: Source, name: str) -> Any:
        database = section.database or self.events.database or self.database
        return section.query and queried(section.query, database, name)

    def load(self, like: models.Model | None = None, cancel: bool = True) -> Dataset:
        """Load the events, facts and titles. What the file leaves open is guessed, or else read as `like` was.

        Args:
            cancel: False keeps the returns as rows, for `update`.
        """
        if (rows := self.rows()) is None:
            raise InputError(
                'The project file names no events. Give a source under [events], such as "orders.csv".'
            )
        earlier = Reading.kept_in(fitted_of(like).plan if like else None).under_a_project()
        read = partial(read_dataset, rows, self.catalogs() or None, cancel=cancel, like=earlier.plan)
        with spelling_as_keys():
            return self.checked(partial(read, **self.keywords()))

    def checked(self, read: Callable[[], Dataset]) -> Dataset:
        """Read the data. Where a table lacks a column that the file names, name all that any table lacks."""
        try:
            data = read()
        except MissingColumnError as error:
            lost = {error.table: str(error)} | self._lost_columns()
        else:
            declared = {*self.catalog.private, self.catalog.family} - {None, "none"}
            is_whole = not declared or data.facts is None or declared <= set(data.facts["predicate"].unique())
            if is_whole or not (lost := self._lost_columns()):
                return data
        raise InputError("\n".join(lost.values()))

    def _lost_columns(self) -> dict[str, str]:
        return lost_columns(self.catalogs(), self.catalog) | lost_columns(
            filter(None, [self._users()]), self.users
        )

    def _users(self) -> Any:
        return self._queried(self.users, "The users' query") or self.users.source

    def described(self) -> Dataset:
        """Return the facts and titles alone, with no rows."""
        with spelling_as_keys():
            nothing = Dataset(pd.DataFrame({"item": []}))
            keywords: dict[str, Any] = {"encoding": self.events.encoding or "utf-8"} | keywords_of(
                self.catalog
            )
            return read_dataset(nothing, self.catalogs() or None, **keywords)

    def fitted(self, like: models.Model | None = None) -> models.Model:
        """Fit a model to the file's data. With `like`, it is a refit of that one, with no search."""
        ratings, facts, titles = data = self.load(like, cancel=False)
        fit = self.declared_in(like).refit if like else self.unfitted().fit
        further = {
            "users": self.users_table(),
            "context": self.events.context or None,
            "vectors": self.catalog.vectors,
        }
        model = varied(
            fit(ratings, facts, titles=titles, **further),
            plan=Reading.of(data.plan, self.keywords()).to_dict(),
        )
        if not self.fit.unrated or facts is None:
            return model
        unrated = method_of(model).reader.unrated(fitted_of(model).catalog, facts)
        return model.add_items(unrated, titles=titles) if len(unrated) else model

    def images(self) -> dict[str, str]:
        """Return the address of each item's picture, by its id."""
        return pictures_in(self.catalogs(), self.catalog) if self.catalog.image else {}

    def users_table(self) -> pd.DataFrame | None:
        """Return a row for each person, with their id in the first column, `user`."""
        if (source := self._users()) is None:
            return None
        table = table_of(source, self.users, "The users")
        key = table.pick(self.users.user) if self.users.user else key_of_people(table)
        others = table.frame.drop(columns=[key, "user"], errors="ignore")
        return pd.concat(
            [table.ids(key, "user", as_text=True)[0].rename("user"), others], axis=1
        ).reset_index(drop=True)
