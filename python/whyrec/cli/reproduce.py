"""whyrec reproduce kahfm, and whyrec reproduce bmf."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whyrec.cli.help import Command, Group
from whyrec.cli.inputs import Inputs, with_inputs
from whyrec.cli.options import Threads
from whyrec.cli.output import Json
from whyrec.cli.reports import (
    Outputs,
    Seed,
    Test,
    check_outputs,
    read_test,
    show_report,
    write_outputs,
)

if TYPE_CHECKING:
    from whyrec.experiments import Report

reproduce = typer.Typer(
    cls=Group, help="Repeat the experiments of a paper, and check its claims.", no_args_is_help=True
)


@reproduce.command(cls=Command)
@with_inputs
def kahfm(
    inputs: Inputs,
    test: Test = None,
    seed: Seed = 0,
    threads: Threads = None,
    output: Outputs = None,
    as_json: Json = False,
) -> None:
    """Repeat the kaHFM paper, on Yahoo! Movies and MovieLens 100K, or on the ratings and facts that you give."""
    from whyrec.experiments import reproduce_kahfm

    check_outputs(output, inputs, test)
    ratings, facts, titles = (None, None, None) if inputs == Inputs() else inputs.load()
    report = reproduce_kahfm(
        ratings, facts, titles=titles, test=read_test(inputs, test), seed=seed, threads=threads
    )
    _deliver(report, output, as_json)


@reproduce.command(cls=Command)
def bmf(
    ratings: Annotated[
        Path | None, typer.Argument(help="Ratings of 1 to 5 stars, in place of MovieLens 100K.")
    ] = None,
    cross_validate: Annotated[
        bool, typer.Option("--cross-validate", help="Take means over five folds, not only the first.")
    ] = False,
    seed: Seed = 0,
    threads: Threads = None,
    output: Outputs = None,
    as_json: Json = False,
) -> None:
    """Repeat the paper on Boolean matrix factorization for collaborative filtering, on MovieLens 100K."""
    from whyrec.data import read_ratings
    from whyrec.experiments import reproduce_bmf

    check_outputs(output, Inputs())
    table = None if ratings is None else read_ratings(ratings)
    _deliver(reproduce_bmf(table, cross_validate=cross_validate, seed=seed, threads=threads), output, as_json)


def _deliver(report: "Report", output: list[Path] | None, as_json: bool) -> None:
    write_outputs(report, output)
    if as_json:
        print(report.json())
    else:
        show_report(report)
