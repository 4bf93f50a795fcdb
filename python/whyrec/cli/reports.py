"""What the commands that make a report share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whyrec.cli.inputs import Inputs
from whyrec.cli.output import say, show_table, show_text

if TYPE_CHECKING:
    import pandas as pd

    from whyrec.experiments import Report

Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write a report: .html, .md or .json. May be repeated."
    ),
]
Test = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Test rows, in place of a split. All the ratings then train."),
]
Seed = Annotated[int, typer.Option(help="The seed of the split and of the models.")]


def read_test(inputs: Inputs, path: Path | None, events: bool = False) -> "pd.DataFrame | None":
    """Read the test rows with the same options as the ratings."""
    return None if path is None else inputs.load_rows(events, path)


def check_outputs(paths: list[Path] | None, inputs: Inputs, *others: Path | None) -> None:
    from whyrec.experiments.report import check_report_path

    for path in paths or []:
        check_report_path(path)
        inputs.protect(path, *others)


def write_outputs(report: "Report", paths: list[Path] | None) -> None:
    for path in paths or []:
        report.save(path)
        say(f"Wrote {path}.")


def show_report(report: "Report") -> None:
    for place, section in enumerate(each for each in report.sections if each.brief):
        show_text("\n" * bool(place) + (section.title or report.title))
        for paragraph in section.text:
            show_text(paragraph.replace("`", ""))
        if (cells := section.cells()) is not None:
            show_text()
            show_table(cells)
