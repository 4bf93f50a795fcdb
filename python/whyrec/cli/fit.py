"""The commands that make a model: fit, refit and update; and inspect, which tells what a fit would get."""

from collections.abc import Callable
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
    from whyrec.models.fitting.reading import Reading

Histories = Annotated[bool, typer.Option(help="Keep who rated what in the file.")]
Unrated = Annotated[bool, typer.Option("--unrated", help="Also recommend items that only the facts know.")]
Renewed = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="The file to write; by default the model's own.", show_default=False),
]


def _is_default(context: typer.Context, name: str) -> bool:
    """Whether the user left this option out, so that a project file may set it."""
    return getattr(context.get_parameter_source(name), "name", None) == "DEFAULT"


def _fitted(fit: "Callable[..., Model]", data: "Dataset | Joined", reading: "Reading") -> "Model":
    """The model remembers how its data was read, and how far it has read the event store."""
    from whyrec.data import Dataset
    from whyrec.models.model import varied

    if isinstance(data, Dataset):
        return varied(fit(data.ratings, data.facts, titles=data.titles), plan=reading.to_dict())
    return varied(
        fit(data.activity, data.facts, titles=data.titles), stored=data.position, plan=reading.to_dict()
    )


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
    context: typer.Context,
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
    histories: Histories = True,
    unrated: Unrated = False,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model to ratings or orders, and to facts, and save it."""
    from whyrec import models

    inputs = inputs.or_project()
    project = inputs.project
    if project and _is_default(context, "output"):
        output = project.model
    check_writable(output)
    inputs.protect(output)
    if project and inputs.beside(output).has_only_a_catalog():
        from whyrec.shop.starter import starter

        starter(project).save(output)
        say(f"Saved {output}. Next: whyrec serve. Once it has been sent some orders, fit again.")
        return
    left = [each.strip() for text in leave_out or () for each in text.split(",") if each.strip()] or None
    settings = {"threads": threads, "min_rating": min_rating, "like_from": like_from, "leave_out": left}
    settings = {name: value for name, value in settings.items() if value is not None}
    if project:
        model = project.fit.method if _is_default(context, "model") else model
        seed, unrated = (
            project.fit.seed if _is_default(context, "seed") else seed,
            unrated or project.keeps_unrated,
        )
    chosen = models.named(model, **(project.settings() if project else {}) | settings | {"seed": seed})
    if scheduler is None:
        data, reading = inputs.beside(output).load_to_fit(declared=chosen)
        fitted, facts, titles = _fitted(chosen.fit, data, reading), data.facts, data.titles
    else:
        from whyrec import cluster

        if inputs.ratings is None or inputs.beside(output).store():
            raise InputError(
                "With --scheduler, give a folder of Parquet histories as the ratings, "
                "and no event store (--database none)."
            )
        facts, titles = inputs.load_facts()
        fitted = cluster.fit(chosen, inputs.ratings, facts, titles=titles, scheduler=scheduler)
    _save(fitted, facts, titles, unrated, histories, output)


@with_inputs
def refit(
    *,
    model: ProjectModel = None,
    inputs: Inputs,
    output: Renewed = None,
    threads: Threads = None,
    histories: Histories = True,
    unrated: Unrated = False,
) -> None:
    """Fit a saved model again to all the data, with the same choices and no search."""
    from whyrec import load
    from whyrec.models.model import fitted_of

    inputs, model = inputs.with_model(model)
    check_writable(output := output or model)
    inputs.protect(output)
    old = load(model, threads=threads)
    if project := inputs.project:
        unrated = unrated or project.keeps_unrated
        old = project.declared_in(old)
    data, reading = inputs.beside(model).load_to_fit(fitted_of(old), old)
    _save(_fitted(old.refit, data, reading), data.facts, data.titles, unrated, histories, output)


@with_inputs
def update(*, model: ProjectModel = None, inputs: Inputs, output: Renewed = None) -> None:
    """Take new orders or ratings into a saved model's histories. Its weights stay."""
    from whyrec import load
    from whyrec.models.model import fitted_of

    inputs, model = inputs.with_model(model)
    check_writable(output := output or model)
    inputs.protect(output)
    old = load(model)
    rows = (inputs := inputs.beside(model)).load_rows(
        fitted_of(old).catalog.calendar is not None, old=fitted_of(old)
    )
    if store := inputs.store():
        from whyrec.data.database.stored import without_forgotten

        rows = without_forgotten(rows, store)
    old.update(rows).save(output)
    say(f"Took in {counted(len(rows), 'row')} of {counted(rows['user'].nunique(), 'user')}. Saved {output}.")


@with_inputs
def inspect(inputs: Inputs, as_json: Json = False) -> None:
    """Tell what was read and dropped, how many items have facts, and the memory that a fit will need."""
    import json

    from whyrec.experiments import inspection

    inputs = inputs.or_project()
    found = inspection.inspect(inputs.load, inputs.load_links)
    show_text(json.dumps(found) if as_json else inspection.as_text(found))
