"""The commands that ask a saved model: recommend, explain, similar and together."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from whyrec.cli import naming
from whyrec.cli.inputs import Inputs, with_reading
from whyrec.cli.lists import Target, current_model, show_all
from whyrec.cli.options import (
    Attribute,
    Circumstance,
    Count,
    Database,
    Explain,
    Liked,
    MinPeople,
    ModelFile,
    Mute,
    Offset,
    Scheduler,
    Seen,
    Short,
    Threads,
    Wording,
)
from whyrec.cli.output import Json, show_table, show_text
from whyrec.cli.projects import with_project
from whyrec.cli.rules import RuleOptions, with_rules
from whyrec.errors import InputError, log

_WHOM = "Say whom the lists are for: --user ID, --liked ITEMS, --history FILE, or --all."

Item = Annotated[str, typer.Option(help="An id or a title.", show_default=False)]


def _reasons(explain: bool, short: bool, wording: Path | None, min_people: int) -> dict[str, Any]:
    from whyrec import read_wording

    return {
        "explain": "short" if short else explain,
        "wording": wording and read_wording(wording),
        "min_people": min_people,
    }


def _traits(
    attribute: list[str] | None, context: list[str] | None, table: Path | None = None
) -> dict[str, Any]:
    from whyrec.data.tables.formats import read_table
    from whyrec.ranking import typed

    if attribute and table:
        raise InputError("--attributes stands in the place of --attribute. Give one of them.")
    given = {
        "attributes": attribute and typed.values(attribute),
        "context": context and typed.values(context),
    }
    given = {name: value for name, value in given.items() if value}
    return given | ({"attributes": read_table(table, "utf-8").frame} if table else {})


@with_project
@with_rules
@with_reading
def recommend(
    model: ModelFile,
    reading: dict[str, Any],
    rules: RuleOptions,
    user: Annotated[
        list[str] | None,
        typer.Option(help="Users' ids, with commas between them.", metavar="ID", show_default=False),
    ] = None,
    liked: Liked = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every user that the model knows.")] = False,
    history: Annotated[
        Path | None,
        typer.Option(help="New people's ratings or events, or one person's export.", metavar="FILE"),
    ] = None,
    candidates: Annotated[
        Path | None,
        typer.Option(
            help="A table of user and item: each person's own candidates, to re-rank.", metavar="FILE"
        ),
    ] = None,
    attribute: Attribute = None,
    attributes: Annotated[
        Path | None,
        typer.Option(help="A table with a row for each user, and their attributes.", metavar="FILE"),
    ] = None,
    context: Circumstance = None,
    n: Count = 10,
    explain: Explain = False,
    short: Short = False,
    shelves: Annotated[
        int | None,
        typer.Option(
            help="Group one person's items under this many themes.", metavar="N", show_default=False
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write .csv, .tsv, .parquet or .jsonl; or for one person, an .html page."
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="Replace the rows of this table in --database.", metavar="NAME")
    ] = None,
    database: Database = None,
    mute: Mute = None,
    seen: Seen = "exclude",
    offset: Offset = 0,
    wording: Wording = None,
    min_people: MinPeople = 5,
    threads: Threads = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """List the best items for known users, or for someone new."""
    from whyrec.data.requests import read_history, read_pairs
    from whyrec.models.model import fitted_of

    traits = _traits(attribute, context, attributes)
    _check_whom(everyone, is_named=any((user, liked, history, candidates)), is_described=bool(traits))
    if liked and history:
        raise InputError(_WHOM)
    if candidates and rules.allow:
        raise InputError("--candidates stands in the place of --allow. Give one of them.")
    target = Target(output, table, Inputs(database=database).beside(model).database, scheduler, as_json)
    target.check(model, history, candidates)
    may_be_anyone = not user and any((everyone, candidates, attributes))
    fitted = current_model(model, database, threads, None if may_be_anyone else user or [])
    catalog, user = fitted_of(fitted).ranker.stock.catalog, naming.users(fitted_of(fitted).known, user)
    options = rules.keywords(catalog) | _reasons(explain, short, wording, min_people)
    options |= {"n": n, "mute": naming.items_or_facts(catalog, mute), "seen": seen, "offset": offset} | traits
    if everyone and traits and (known := fitted_of(fitted).known):  # Alone, they would stand for someone new.
        user = known.users.plain
    if candidates:
        options["allow"] = pairs = read_pairs(candidates)
        if (most := pairs["user"].value_counts().max()) > n + offset:
            log.info(
                f"People have up to {most:,} candidates, and get their best {n}. For all, give -n {most}."
            )
    if scheduler:
        target.write_on_cluster(fitted, None if user else history, options)
        return
    if history:
        reading["kinds"] = {**catalog.kinds.changes(), **reading.get("kinds", {})}
        is_log, find = catalog.semantics.is_log, partial(naming.by_title, catalog)
        options["history"] = read_history(history, is_log, find, catalog.items.keys, **reading)
    else:
        options["history"] = naming.items(catalog, liked)
    target.write(fitted, user, shelves, options)


def _check_whom(everyone: bool, is_named: bool, is_described: bool) -> None:
    """People are named, or all are meant. Attributes or context alone describe someone new."""
    if (everyone and is_named) or not (everyone or is_named or is_described):
        raise InputError(_WHOM)


@with_project
@with_rules
def explain(
    model: ModelFile,
    item: Item,
    rules: RuleOptions,
    user: Annotated[str | None, typer.Option(help="A user's id.", metavar="ID")] = None,
    liked: Liked = None,
    attribute: Attribute = None,
    context: Circumstance = None,
    versus: Annotated[
        str | None, typer.Option(help="Another item: why the first and not this one?", metavar="ITEM")
    ] = None,
    parts: Annotated[bool, typer.Option("--parts", help="List every part of the score too.")] = False,
    mute: Mute = None,
    seen: Seen = "exclude",
    wording: Wording = None,
    min_people: MinPeople = 5,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """Say why an item gets its score for one person."""
    import json

    from whyrec.models.model import fitted_of

    if user is None and not (liked or attribute or context):
        raise InputError("Say whom the explanation is for: --user ID or --liked ITEMS.")
    fitted = current_model(model, database, users=[] if user is None else [user])
    catalog = fitted_of(fitted).ranker.stock.catalog
    why = fitted.explain(
        user,
        naming.item(catalog, item),
        history=naming.items(catalog, liked),
        versus=None if versus is None else naming.item(catalog, versus),
        mute=naming.items_or_facts(catalog, mute),
        seen=seen,  # type: ignore[arg-type]
        wording=wording,
        min_people=min_people,
        **rules.keywords(catalog),
        **_traits(attribute, context),
    )
    if as_json:
        print(
            json.dumps(
                {
                    "item": why.item,
                    "score": why.score,
                    "text": str(why),
                    "short": why.short,
                    "rank": why.rank,
                    "left_out": why.left_out,
                    "themes": why.themes.to_dict("records"),
                    "reasons": why.reasons.to_dict("records"),
                }
            )
        )
        return
    show_text(f"{why}\nFor a customer: {why.short}")
    if parts:
        show_text()
        show_table(why.reasons)


@with_project
@with_rules
def similar(
    model: ModelFile,
    item: Item,
    rules: RuleOptions,
    n: Count = 10,
    explain: Explain = False,
    short: Short = False,
    offset: Offset = 0,
    wording: Wording = None,
    min_people: MinPeople = 5,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """List the items most like one item."""
    from whyrec.models.model import fitted_of

    fitted = current_model(model, database, users=[])
    catalog = fitted_of(fitted).ranker.stock.catalog
    options = rules.keywords(catalog) | {"offset": offset} | _reasons(explain, short, wording, min_people)
    show_all([fitted.similar(naming.item(catalog, item), n, **options)], as_json)


@with_project
@with_rules
def together(
    model: ModelFile,
    rules: RuleOptions,
    item: Annotated[
        list[str],
        typer.Option(
            "--item",
            "--items",
            "--basket",
            help="The basket: ids or titles, with commas between them.",
            metavar="ITEMS",
        ),
    ],
    n: Count = 10,
    explain: Explain = False,
    short: Short = False,
    offset: Offset = 0,
    wording: Wording = None,
    min_people: MinPeople = 5,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """List what goes with a basket."""
    from whyrec.models.model import fitted_of

    fitted = current_model(model, database, users=[])
    catalog = fitted_of(fitted).ranker.stock.catalog
    options = rules.keywords(catalog) | {"offset": offset} | _reasons(explain, short, wording, min_people)
    show_all([fitted.together(naming.items(catalog, item), n, **options)], as_json)
