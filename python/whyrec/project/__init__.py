"""The project file, whyrec.toml: where the data is, what it means, and what is shown where."""

from whyrec.project.file import parse_project, read_project
from whyrec.project.project import Project

__all__ = ["Project", "parse_project", "read_project"]
