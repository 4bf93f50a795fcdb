"""The commands that look at a model from another side: score, audience and overview."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli import naming
from whyrec.cli.inputs import with_reading
from whyrec.cli.lists import Target, current_model
from whyrec.cli.options import Database, MinPeople, ModelFile, Seen, Threads, Wording
from whyrec.cli.output import Json, say, show_table, show_text
from whyrec.cli.projects import with_project
from whyrec.cli.reports import Outputs, show_report, write_outputs
from whyrec.files import check_not_input

if TYPE_CHECKING:
    import pandas as pd

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write .csv, .tsv, .parquet or .jsonl.")]


def _check(output: Path | None, as_json: bool, *inputs: Path | None) -> None:
    from whyrec.data import check_table_path

    Target(output, None, None, None, as_json).check(*inputs)
    if output:
        check_table_path(output)


def _give(table: "pd.DataFrame", output: Path | None, as_json: bool) -> None:
    from whyrec.data import write_table

    if output is None:
        show_table(table, as_json)
        return
    write_table([table], output)
    say(f"Wrote {output}.")


def score(
    model: ModelFile,
    pairs: Annotated[Path, typer.Argument(help="A table of user and item.", show_default=False)],
    output: Output = None,
    database: Database = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Score pairs of a user and an item, such as another system's candidates."""
    from whyrec.data.requests import read_pairs

    _check(output, as_json, model, pairs)
    _give(current_model(model, database, threads).score(read_pairs(pairs)), output, as_json)


@with_project
def audience(
    model: ModelFile,
    item: Annotated[str, typer.Option(help="An id or a title.", show_default=False)],
    n: Annotated[int, typer.Option("-n", "--top", help="The number of people.")] = 100,
    users: Annotated[
        Path | None,
        typer.Option(help="The only people to choose from: a table, or an id on each line.", metavar="FILE"),
    ] = None,
    seen: Seen = "exclude",
    output: Output = None,
    wording: Wording = None,
    min_people: MinPeople = 5,
    database: Database = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """List the people most likely to want an item, each with a reason."""
    from whyrec.data.requests import read_users
    from whyrec.models.model import fitted_of

    _check(output, as_json, model, users)
    fitted = current_model(model, database, threads)
    options: dict[str, Any] = {"seen": seen, "wording": wording, "min_people": min_people}
    wanted = naming.item(fitted_of(fitted).ranker.stock.catalog, item)
    found = fitted.audience(wanted, n, users=users and read_users(users), **options)
    _give(found if output or as_json else found[["rank", "user", "score", "reason"]], output, as_json)


@with_project
@with_reading
def overview(
    model: ModelFile,
    reading: dict[str, Any],
    n: Annotated[int, typer.Option("-n", "--top", help="The length of the lists.")] = 10,
    seen: Seen = "exclude",
    test: Annotated[
        Path | None,
        typer.Option(
            help="Later rows to measure against. Without them, it refits on a split.", metavar="FILE"
        ),
    ] = None,
    groups: Annotated[
        Path | None,
        typer.Option(help="A table of users, with a column for each way to group them.", metavar="FILE"),
    ] = None,
    output: Outputs = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Tell what carries everyone's lists, how much of the catalog they show, and whom they serve well."""
    from whyrec import load, read_events, read_ratings
    from whyrec.data.requests import read_groups
    from whyrec.experiments.report import check_report_path
    from whyrec.models.model import fitted_of

    for path in output or ():
        check_report_path(path)
        check_not_input(path, (model, test, groups))
    fitted = load(model, threads=threads)
    read = read_events if fitted_of(fitted).catalog.semantics.is_log else read_ratings
    options: dict[str, Any] = {"seen": seen, "test": test and read(test, **reading)}
    report = fitted.overview(n, groups=groups and read_groups(groups), **options)
    write_outputs(report, output)
    if as_json:
        show_text(report.json())
    elif not output:
        show_report(report)
