"""The commands that ask a saved model: recommend, explain, similar and together."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli import naming
from whyrec.cli.inputs import Inputs, with_reading
from whyrec.cli.options import (
    Allow,
    AtMost,
    Boost,
    Count,
    Database,
    Deny,
    Diversity,
    Explain,
    Liked,
    MinPeople,
    ModelFile,
    Mute,
    Only,
    Scheduler,
    Seen,
    Short,
    Threads,
    Wording,
)
from whyrec.cli.output import Json, say, show_table, show_text
from whyrec.errors import InputError, require
from whyrec.files import check_not_input, check_writable, replacing

if TYPE_CHECKING:
    import pandas as pd

    from whyrec.domain.catalog import Catalog

_BETWEEN_THEMES = re.compile(r"(?<=\d%\)) ")

Item = Annotated[str, typer.Option(help="An id or a title.", show_default=False)]


def _caps(texts: list[str] | None) -> dict[str, int]:
    pairs = [text.rpartition("=")[::2] for text in texts or ()]
    if not all(predicate and most.strip().isdecimal() for predicate, most in pairs):
        raise InputError("--at-most takes a predicate and a number, as in director=2.")
    return {predicate.strip(): int(most) for predicate, most in pairs}


def _filters(
    catalog: "Catalog", allow: Any, deny: Any, only: Any, at_most: Any, diversity: float
) -> dict[str, Any]:
    items = {
        "allow": naming.items_or_files(catalog, allow),
        "deny": naming.items_or_files(catalog, deny, needed=False),
    }
    return items | {"only": only, "at_most": _caps(at_most), "diversity": diversity}


def _reasons(explain: bool, short: bool, wording: Path | None, min_people: int) -> dict[str, Any]:
    from whyrec import read_wording

    return {
        "explain": "short" if short else explain,
        "wording": wording and read_wording(wording),
        "min_people": min_people,
    }


def show_lists(lists: "pd.DataFrame") -> None:
    """A table, with reasons under each row instead of in a column."""
    if lists.empty:
        say("There is nothing to recommend: every item was rated or filtered out.")
        return
    dull = []
    if "user" in lists:
        if not lists["personal"].all():
            strangers = ", ".join(map(repr, lists["user"][~lists["personal"]].dropna().unique()[:3].tolist()))
            say(
                f"The model has no history to go by for {strangers or 'this person'}, so they get popular items."
            )
        dull = ["personal"] * bool(lists["personal"].all()) + ["user"] * bool(lists["user"].isna().all())
    if "reason" not in lists:
        show_table(lists.drop(columns=dull))
        return
    for row in lists.to_dict("records"):
        if row["rank"] == 1 and ("shelf" in row or ("user" in row and "user" not in dull)):
            show_text(f"{row['shelf']}:" if "shelf" in row else f"For user {row['user']}:")
        name = f"{row['title']} [{row['item']}]" if "title" in row else row["item"]
        show_text(f"{row['rank']:2}. {name}, score {row['score']:.4g}")
        show_text("\n".join(f"    {line}" for line in _BETWEEN_THEMES.split(row["reason"])))


def _show(tables: "Iterable[pd.DataFrame]", as_json: bool) -> None:
    import pandas as pd

    lists = pd.concat(tables, ignore_index=True)
    show_table(lists, as_json=True) if as_json else show_lists(lists)


@with_reading
def recommend(
    model: ModelFile,
    reading: dict[str, Any],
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
    allow: Allow = None,
    deny: Deny = None,
    only: Only = None,
    at_most: AtMost = None,
    mute: Mute = None,
    boost: Boost = None,
    seen: Seen = "exclude",
    diversity: Diversity = 0,
    wording: Wording = None,
    min_people: MinPeople = 5,
    threads: Threads = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """List the best items for known users, or for someone new."""
    from whyrec import Query, load
    from whyrec.data import check_table_path, write_table
    from whyrec.data.requests import read_history
    from whyrec.models.model import fitted_of

    if everyone == bool(user or liked or history) or (liked and history):
        raise InputError("Say whom the lists are for: --user ID, --liked ITEMS, --history FILE, or --all.")
    if output and as_json:
        raise InputError(
            "--json prints, and -o writes a file. For JSON in a file, give only -o, as lists.jsonl."
        )
    target = Inputs(database=database).beside(model)
    if table is not None and (output or as_json or scheduler or not target.database):
        raise InputError("--table goes with --database URL, and without -o, --json and --scheduler.")
    if output:
        check_not_input(output, (model, history))
    page = output is not None and output.suffix.lower() == ".html"
    if output and not scheduler:
        check_writable(output) if page else check_table_path(output)
    fitted = load(model, threads=threads)
    catalog = fitted_of(fitted).catalog
    user = naming.users(fitted_of(fitted).known, user)
    options = _filters(catalog, allow, deny, only, at_most, diversity) | _reasons(
        explain, short, wording, min_people
    )
    options |= {
        "mute": naming.items_or_facts(catalog, mute),
        "boost": naming.items_or_facts(catalog, boost),
        "seen": seen,
    }
    if store := table is not None and target.store():
        gone = [each.item for each in store.items() if each.available is False]
        options["deny"] = [
            *(options["deny"] or ()),
            *(e for e in gone if fitted_of(fitted).catalog.items.number(e) >= 0),
        ]
    if scheduler:
        from whyrec import cluster

        if (
            history is None
            or output is None
            or user
            or output.suffix.lower() in (".csv", ".tsv", ".jsonl", ".html")
        ):
            raise InputError("--scheduler takes a folder of Parquet files as --history, and a folder as -o.")
        cluster.recommend(fitted, history, output, scheduler=scheduler, n=n, **options)
        say(f"Wrote {output}.")
        return
    events, find = bool(fitted_of(fitted).catalog.calendar), partial(naming.by_title, catalog)
    options["history"], person = (
        read_history(history, events, find, **reading) if history else naming.items(catalog, liked),
        user[0] if user and len(user) == 1 else user,
    )
    if page and output:
        from whyrec.report.user_page import user_page

        del options["explain"]
        html = user_page(fitted, person, n=n, **options)
        with replacing(output) as file:
            file.write(html.encode())
    else:
        tables: Iterable[pd.DataFrame] = (
            each.frame() for each in fitted_of(fitted).batches(Query(user, n, **options))
        )
        tables = tables if shelves is None else [fitted.shelves(person, n, shelves=shelves, **options)]
        if table is None:
            write_table(tables, output) if output else _show(tables, as_json)
        else:
            require("sqlalchemy", "serve")
            from whyrec.data.database.sql import write_lists
            from whyrec.data.database.stored import without_forgotten

            if store:
                after = fitted_of(fitted).position_in(store.name)
                tables = (without_forgotten(each, store, after) for each in tables)
            write_lists(tables, str(target.database), table)
            say(f"Wrote the table {table}.")
    if output:
        say(f"Wrote {output}.")


def explain(
    model: ModelFile,
    item: Item,
    user: Annotated[str | None, typer.Option(help="A user's id.", metavar="ID")] = None,
    liked: Liked = None,
    versus: Annotated[
        str | None, typer.Option(help="Another item: why the first and not this one?", metavar="ITEM")
    ] = None,
    parts: Annotated[bool, typer.Option("--parts", help="List every part of the score too.")] = False,
    mute: Mute = None,
    boost: Boost = None,
    seen: Seen = "exclude",
    wording: Wording = None,
    min_people: MinPeople = 5,
    as_json: Json = False,
) -> None:
    """Say why an item gets its score for one person."""
    import json

    from whyrec import load
    from whyrec.models.model import fitted_of

    if user is None and not liked:
        raise InputError("Say whom the explanation is for: --user ID or --liked ITEMS.")
    fitted = load(model)
    catalog = fitted_of(fitted).catalog
    why = fitted.explain(
        user,
        naming.item(catalog, item),
        history=naming.items(catalog, liked),
        versus=None if versus is None else naming.item(catalog, versus),
        mute=naming.items_or_facts(catalog, mute),
        boost=naming.items_or_facts(catalog, boost),
        seen=seen,
        wording=wording,
        min_people=min_people,
    )
    if as_json:
        print(
            json.dumps(
                {
                    "item": why.item,
                    "score": why.score,
                    "text": str(why),
                    "short": why.short,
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


def similar(
    model: ModelFile,
    item: Item,
    n: Count = 10,
    explain: Explain = False,
    short: Short = False,
    allow: Allow = None,
    deny: Deny = None,
    only: Only = None,
    at_most: AtMost = None,
    diversity: Diversity = 0,
    wording: Wording = None,
    min_people: MinPeople = 5,
    as_json: Json = False,
) -> None:
    """List the items most like one item."""
    from whyrec import load
    from whyrec.models.model import fitted_of

    fitted = load(model)
    catalog = fitted_of(fitted).catalog
    options = _filters(catalog, allow, deny, only, at_most, diversity) | _reasons(
        explain, short, wording, min_people
    )
    _show([fitted.similar(naming.item(catalog, item), n, **options)], as_json)


def together(
    model: ModelFile,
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
    allow: Allow = None,
    deny: Deny = None,
    only: Only = None,
    at_most: AtMost = None,
    diversity: Diversity = 0,
    wording: Wording = None,
    min_people: MinPeople = 5,
    as_json: Json = False,
) -> None:
    """List what goes with a basket."""
    from whyrec import load
    from whyrec.models.model import fitted_of

    fitted = load(model)
    catalog = fitted_of(fitted).catalog
    options = _filters(catalog, allow, deny, only, at_most, diversity) | _reasons(
        explain, short, wording, min_people
    )
    _show([fitted.together(naming.items(catalog, item), n, **options)], as_json)
