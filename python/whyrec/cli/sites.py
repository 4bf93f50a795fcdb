"""The model, the store and the project file that a command about a live site means."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from whyrec.cli.projects import model_in, project_for
from whyrec.files import PROJECT_FILE, store_beside

if TYPE_CHECKING:
    from whyrec.project import Project


class Site(NamedTuple):
    model: Path
    database: str
    config: Path | None
    project: "Project"


def find_site(model: Path | None, config: Path | None, database: str | None) -> Site:
    from whyrec.project import Project

    found = project_for(config, model)
    model, project = model or model_in(found), found or Project()
    config = config or Path(PROJECT_FILE) if found else None
    stored = project.database if project.database != "none" else None
    return Site(model, database or stored or str(store_beside(model).absolute()), config, project)
