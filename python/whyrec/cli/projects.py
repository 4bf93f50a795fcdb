"""Finding the project file that a command goes by."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whyrec.cli.options import Config, ProjectModel
from whyrec.cli.spelling import respell
from whyrec.cli.spreading import spread
from whyrec.errors import InputError
from whyrec.files import PROJECT_FILE

if TYPE_CHECKING:
    from whyrec.project import Project

_TABLES = {".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx", ".xlsm"}


def project_for(config: Path | None, model: Path | None = None) -> "Project | None":
    """Return the project that is named, or else ./whyrec.toml, unless that is about another model."""
    if config is None and not Path(PROJECT_FILE).is_file():
        return None
    from whyrec.project import read_project
    from whyrec.project.settings import spelling_as_keys

    project = read_project(config or PROJECT_FILE)
    if config is None and model is not None and model.resolve() != project.model.resolve():
        return None
    respell(spelling_as_keys())
    return project


def model_in(project: "Project | None") -> Path:
    if project is None:
        raise InputError(
            f"There is no {PROJECT_FILE} here. Name a model file, or a project file as --config."
        )
    return project.model


def store_of(project: "Project | None") -> str | None:
    """Return the event store that it names. A file that the server has not made yet is none."""
    database = project.database if project else None
    return database if database is None or "://" in database or Path(database).exists() else "none"


def is_table(path: Path) -> bool:
    """Tell by its name whether a file is a table, and no model file."""
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    return path.is_dir() or (bool(_TABLES.intersection(suffixes)) and ".whyrec" not in suffixes)


def with_project(command: Callable[..., None]) -> Callable[..., None]:
    """Let a project file supply a command's `model` and `database`."""

    def gather(model: ProjectModel = None, config: Config = None) -> "tuple[Path, Project | None]":
        project = project_for(config, model)
        return model or model_in(project), project

    @functools.wraps(command)
    def run(model: "tuple[Path, Project | None]", **arguments: Any) -> None:
        path, project = model
        if "database" in arguments:
            arguments["database"] = arguments["database"] or store_of(project)
        command(model=path, **arguments)

    return spread(run, "model", gather, inspect.signature(gather).parameters.values())
