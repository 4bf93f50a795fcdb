"""whyrec evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

from whyrec.cli.inputs import Inputs, with_inputs
from whyrec.cli.options import Count, Threads
from whyrec.cli.output import Json, show_table
from whyrec.cli.reports import Outputs, Seed, Test, check_outputs, read_test, show_report, write_outputs


@with_inputs
def evaluate(
    inputs: Inputs,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="NAME",
            help="A model, such as ease or kahfm:epochs=10. May be repeated. "
            "By default popular, itemknn, ease, kahfm and auto.",
        ),
    ] = None,
    lists: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Another tool's lists, to score on --test. May be repeated."),
    ] = None,
    test: Test = None,
    split: Annotated[str, typer.Option(help="holdout, random, kfold, time or items.")] = "holdout",
    test_share: Annotated[float, typer.Option(help="The share that is held out.")] = 0.2,
    folds: Annotated[int, typer.Option(help="The number of folds of --split kfold.")] = 5,
    n: Count = 10,
    metric: Annotated[
        str, typer.Option(help="Rank by precision, recall, f1, ndcg, graded_ndcg, map, mrr or hit_rate.")
    ] = "ndcg",
    like_from: Annotated[
        float | None, typer.Option(help="The lowest rating that is a like. By default 4 of 5, or 7 of 10.")
    ] = None,
    goal: Annotated[
        str | None, typer.Option(help="The kind of event that is a hit, or any. By default purchase.")
    ] = None,
    convention: Annotated[
        str, typer.Option(help="kahfm grades nDCG and takes means over all test users, as that paper does.")
    ] = "default",
    controls: Annotated[bool, typer.Option(help="Also fit with no facts, and with shuffled facts.")] = True,
    seed: Seed = 0,
    threads: Threads = None,
    output: Outputs = None,
    as_json: Json = False,
) -> None:
    """Compare models on your data, and see whether your facts help."""
    from whyrec.data import is_events
    from whyrec.data.tables.formats import read_table
    from whyrec.experiments import compare

    inputs = inputs.or_project()
    if inputs.project and like_from is None:
        like_from = inputs.project.fit.like_from
    if inputs.project and goal is None:
        goal = inputs.project.events.goal
    check_outputs(output, inputs, test, *(lists or ()))
    ratings, facts, titles = inputs.load()
    models: Any = model or None
    if lists:
        models = {name: name for name in model or []}
        models |= {str(path): read_table(path, inputs.encoding) for path in lists}
    comparison = compare(
        ratings,
        facts,
        models=models,
        titles=titles,
        test=read_test(inputs, test, is_events(ratings)),
        split=split,
        test_share=test_share,
        folds=folds,
        n=n,
        metric=metric,
        like_from=like_from,
        goal=goal,
        convention=convention,
        controls=controls,
        seed=seed,
        threads=threads,
    )
    write_outputs(comparison, output)
    if as_json:
        show_table(comparison.table, as_json=True)
    else:
        show_report(comparison)
