"""The commands that make a model: fit, refit and update; and inspect, which tells what a fit would get."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli.inputs import Inputs, with_inputs
from whyrec.cli.options import ProjectModel, Scheduler, Threads
from whyrec.cli.output import Json, say, show_text
from whyrec.errors import InputError, counted
from whyrec.files import check_writable

if TYPE_CHECKING:
    from whyrec.data import Dataset
    from whyrec.data.database.stored import Joined
    from whyrec.models import Model
    from whyrec.models.fitting.fitted import Fitted
    from whyrec.models.fitting.inputs import Further
    from whyrec.models.fitting.reading import Reading
    from whyrec.project import Project

Histories = Annotated[bool, typer.Option(help="Keep who rated what in the file.")]
Unrated = Annotated[bool, typer.Option("--unrated", help="Also recommend items that only the facts know.")]
Users = Annotated[
    Path | None,
    typer.Option(
        help="A table of attributes, with a row for each user.", metavar="FILE", rich_help_panel="Data"
    ),
]
Vectors = Annotated[
    Path | None,
    typer.Option(
        help="A table with each item's vector, from any encoder.", metavar="FILE", rich_help_panel="Data"
    ),
]
Renewed = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="The file to write; by default the model's own.", show_default=False),
]


def _is_default(context: typer.Context, name: str) -> bool:
    """Tell whether the user left this option out, so that a project file may set it."""
    return getattr(context.get_parameter_source(name), "name", None) == "DEFAULT"


def _fitted(
    make: "Callable[..., Fitted]", data: "Dataset | Joined", further: "Further", reading: "Reading"
) -> "Model":
    """The model remembers how its data was read, and how far it has read the event store."""
    from whyrec.data import Dataset
    from whyrec.models.model import model_of, varied

    if isinstance(data, Dataset):
        return varied(model_of(make(data.ratings, data.facts, data.titles, further)), plan=reading.to_dict())
    model = model_of(make(data.activity, data.facts, data.titles, further))
    return varied(model, stored=data.position, plan=reading.to_dict())


def _save(model: "Model", facts: Any, titles: Any, unrated: bool, histories: bool, output: Path) -> None:
    from whyrec.models.fitting.method import method_of
    from whyrec.models.model import fitted_of

    catalog = fitted_of(model).catalog
    if facts is not None and len(new := method_of(model).reader.unrated(catalog, facts)):
        if unrated:
            model = model.add_items(new, titles=titles)
        elif method_of(model).uses_facts:
            say(
                f"Left out {counted(new['item'].nunique(), 'item')} that no row has. Add them with --unrated."
            )
    model.save(output, histories=histories)
    say(model.summary())
    say(f"Saved {output}. Next: whyrec recommend {output} --liked ITEM --explain (or --user ID, or --all)")
    if catalog.calendar:
        say(f"To buy again, add --seen again. For a basket: whyrec together {output} --items ITEM --short")


@with_inputs
def fit(
    call: typer.Context,
    inputs: Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")] = Path(
        "model.whyrec"
    ),
    model: Annotated[
        str,
        typer.Option(
            "--model",
            "-m",
            help="auto, kahfm, ease, bmf, itemknn and so on. Settings follow a colon: kahfm:epochs=10,scoring=dot.",
            metavar="NAME",
        ),
    ] = "auto",
    min_rating: Annotated[float | None, typer.Option(help="Train only on rows rated this or higher.")] = None,
    like_from: Annotated[float | None, typer.Option(help="The lowest rating that is a like.")] = None,
    seed: Annotated[int, typer.Option(help="One seed gives one model.")] = 0,
    threads: Threads = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            help="Ids of items to fit without, such as postage, with commas between them.", metavar="ITEMS"
        ),
    ] = None,
    users: Users = None,
    cite: Annotated[
        list[str] | None,
        typer.Option(
            help="A personal column of --users, such as age, that reasons may name.", metavar="COLUMN"
        ),
    ] = None,
    vectors: Vectors = None,
    histories: Histories = True,
    unrated: Unrated = False,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model to ratings or orders, and to facts, and save it."""
    from whyrec.models.fitting import lifecycle
    from whyrec.models.fitting.method import method_of

    inputs = inputs.or_project()
    project = inputs.project
    if project and _is_default(call, "output"):
        output = project.model
    check_writable(output)
    inputs.protect(output, users, vectors)
    if project and inputs.beside(output).has_only_a_catalog():
        from whyrec.shop.starter import starter

        starter(project).save(output)
        say(f"Saved {output}. Next: whyrec serve. Once it has been sent some orders, fit again.")
        return
    settings = {"threads": threads, "min_rating": min_rating, "like_from": like_from, "cite": cite}
    chosen = _unfitted(call, project, model, seed, settings | {"leave_out": _ids_in(leave_out)})
    if project and project.keeps_unrated:
        unrated = True
    further = inputs.further(users, vectors)
    if scheduler is None:
        data, further, reading = inputs.beside(output).load_to_fit(further, declared=chosen)
        fitted = _fitted(partial(lifecycle.fit, method_of(chosen)), data, further, reading)
        facts, titles = data.facts, data.titles
    else:
        from whyrec import cluster

        if inputs.ratings is None or inputs.beside(output).store():
            raise InputError(
                "With --scheduler, give a folder of Parquet histories as the ratings, "
                "and no event store (--database none)."
            )
        facts, titles = inputs.load_facts()
        more = {"users": further.users, "context": further.context, "vectors": further.vectors}
        fitted = cluster.fit(chosen, inputs.ratings, facts, titles=titles, scheduler=scheduler, **more)
    _save(fitted, facts, titles, unrated, histories, output)


def _ids_in(texts: list[str] | None) -> list[str] | None:
    return [each.strip() for text in texts or () for each in text.split(",") if each.strip()] or None


def _unfitted(
    call: typer.Context, project: "Project | None", name: str, seed: int, given: dict[str, Any]
) -> "Model":
    """Make the model to fit. An option that the user gave comes before the project file's."""
    from whyrec import models

    settings = {key: value for key, value in given.items() if value is not None}
    if project:
        settings = project.settings() | settings
        if _is_default(call, "model"):
            name = project.fit.method
        if _is_default(call, "seed"):
            seed = project.fit.seed
    return models.named(name, **settings | {"seed": seed})


@with_inputs
def refit(
    *,
    model: ProjectModel = None,
    inputs: Inputs,
    output: Renewed = None,
    threads: Threads = None,
    users: Users = None,
    vectors: Vectors = None,
    histories: Histories = True,
    unrated: Unrated = False,
) -> None:
    """Fit a saved model again to all the data, with the same choices and no search."""
    from whyrec import load
    from whyrec.models.fitting import lifecycle
    from whyrec.models.model import fitted_of

    inputs, model = inputs.with_model(model)
    check_writable(output := output or model)
    inputs.protect(output, users, vectors)
    old = load(model, threads=threads)
    if project := inputs.project:
        unrated = unrated or project.keeps_unrated
        old = project.declared_in(old)
    data, further, reading = inputs.beside(model).load_to_fit(
        inputs.further(users, vectors), fitted_of(old), old
    )
    renewed = _fitted(partial(lifecycle.refit, fitted_of(old)), data, further, reading)
    _save(renewed, data.facts, data.titles, unrated, histories, output)


@with_inputs
def update(
    *, model: ProjectModel = None, inputs: Inputs, output: Renewed = None, users: Users = None
) -> None:
    """Take new orders, ratings or users' attributes into a saved model. Its weights stay."""
    from whyrec import load
    from whyrec.models.model import fitted_of

    inputs, model = inputs.with_model(model)
    check_writable(output := output or model)
    inputs.protect(output, users)
    old, inputs = load(model), inputs.beside(model)
    fitted, rows, statements = fitted_of(old), None, None
    if users is None or inputs.ratings or inputs.query:
        rows = _unless_forgotten(inputs.load_rows(fitted.catalog.calendar is not None, old=fitted), inputs)
    if users or fitted.traits.by_attributes:
        statements = _unless_forgotten(inputs.further(users).statements(), inputs)
    old.update(rows, users=statements).save(output)
    taken = (
        [] if rows is None else [f"{counted(len(rows), 'row')} of {counted(rows['user'].nunique(), 'user')}"]
    )
    taken += (
        [] if statements is None else [f"the attributes of {counted(statements['user'].nunique(), 'user')}"]
    )
    say(f"Took in {', and '.join(taken)}. Saved {output}.")


def _unless_forgotten(table: Any, inputs: Inputs) -> Any:
    if table is None or not (store := inputs.store()):
        return table
    from whyrec.data.database.stored import without_forgotten

    return without_forgotten(table, store)


@with_inputs
def inspect(inputs: Inputs, as_json: Json = False) -> None:
    """Tell what was read and dropped, how many items have facts, and the memory that a fit will need."""
    import json

    from whyrec.experiments import inspection

    inputs = inputs.or_project()
    found = inspection.inspect(inputs.load, inputs.load_links)
    show_text(json.dumps(found) if as_json else inspection.as_text(found))
