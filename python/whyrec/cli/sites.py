"""The model, the store and the project file that a command about a live site means."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from whyrec.errors import InputError
from whyrec.files import PROJECT_FILE, store_beside

if TYPE_CHECKING:
    from whyrec.project import Project

SiteModel = Annotated[
    Path | None,
    typer.Argument(help="A file that whyrec fit wrote. By default the project file's.", show_default=False),
]
Config = Annotated[
    Path | None,
    typer.Option(help=f"The project file; by default ./{PROJECT_FILE}.", metavar="FILE", show_default=False),
]


class Site(NamedTuple):
    model: Path
    database: str
    config: Path | None
    project: "Project"


def find_site(model: Path | None, config: Path | None, database: str | None) -> Site:
    """Beside a model that is named, ./whyrec.toml counts only if it is that model's."""
    from whyrec.project import Project, read_project

    usual = Path(PROJECT_FILE)
    if config is None and model is None:
        if not usual.exists():
            raise InputError(f"There is no {usual} here. Name a model file, or a project file as --config.")
        config = usual
    elif config is None and model is not None and usual.exists():
        with suppress(InputError):
            config = usual if read_project(usual).model.resolve() == model.resolve() else None
    project = read_project(config) if config else Project()
    model = model or project.model
    stored = project.database if project.database != "none" else None
    return Site(model, database or stored or str(store_beside(model).absolute()), config, project)
