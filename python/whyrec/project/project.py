"""The whole of a project file."""

from pathlib import Path
from typing import Any

from pydantic import Field

from whyrec.project.placements import Experiment, Name, Placement, Results
from whyrec.project.section import Database, File, Section
from whyrec.project.sources import Catalog, Events, Fit, Kind, Users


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
