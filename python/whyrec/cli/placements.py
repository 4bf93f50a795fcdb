"""whyrec page and whyrec results"""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli.options import Config, Database, ProjectModel
from whyrec.cli.output import Json, say, show_table, show_text
from whyrec.cli.serve import check_extra
from whyrec.cli.sites import find_site
from whyrec.errors import InputError, counted
from whyrec.files import check_not_input

if TYPE_CHECKING:
    import pandas as pd


def page(
    placements: Annotated[
        list[str], typer.Argument(help="Their names in the project file.", show_default=False)
    ],
    user: Annotated[
        list[str] | None,
        typer.Option(help="A person's id. May be repeated.", metavar="ID", show_default=False),
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Everyone whom the model or the store knows.")
    ] = False,
    items: Annotated[
        list[str] | None,
        typer.Option(
            help="The page's product or basket: ids or titles, with commas between them.", show_default=False
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write .csv, .tsv, .parquet or .jsonl.")
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(help="Replace the rows of this table in the store's database.", metavar="NAME"),
    ] = None,
    record: Annotated[
        bool,
        typer.Option("--record", help="Count the lists as shown, and give each an id that events can carry."),
    ] = False,
    config: Config = None,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """Fill placements as the server would: for one person, or for everyone, as for a mail."""
    check_extra()
    from whyrec.cli import naming
    from whyrec.data import check_table_path, write_table
    from whyrec.data.database.sql import write_lists
    from whyrec.serve.mailing import Mailing

    if everyone and user:
        raise InputError("Give --user or --all, not both.")
    if sum(map(bool, (output, table, as_json))) > 1:
        raise InputError("Give one of -o, --table and --json.")
    site = find_site(None, config, database)
    assert site.config is not None
    if output:
        check_not_input(
            output, (site.model, site.config, site.project.events.source, *site.project.catalog.source)
        )
        check_table_path(output)
    names = [name.strip() for text in placements for name in text.split(",") if name.strip()]
    with closing(Mailing(site.model, site.database, site.config)) as mailing:
        basket = [str(each) for each in naming.items(mailing.catalog, items) or ()]
        tables = mailing.tables(names, mailing.everyone() if everyone else user or [None], basket, record)
        if output:
            write_table(tables, output)
        elif table:
            write_lists(tables, site.database, table)
        else:
            _show_pages(tables, as_json)
        mailing.record()
    if output or table:
        recorded = "They count as shown." if record else "To count them as shown, with ids, add --record."
        say(f"Wrote {output or f'the table {table}'}. {recorded}")


def _show_pages(tables: "Iterator[pd.DataFrame]", as_json: bool) -> None:
    import pandas as pd

    rows = pd.concat(tables, ignore_index=True)
    if as_json:
        return show_table(rows, as_json=True)
    if rows.empty:
        say("There is nothing to show: the rules leave no item.")
    heading = None
    for row in rows.astype(object).where(rows.notna(), None).to_dict("records"):
        about = {name: row.get(name) for name in ("user", "variant", "list")}
        said = ", ".join([row["placement"], *(f"{name} {value}" for name, value in about.items() if value)])
        if said != heading:
            show_text(f"{(heading := said)}:")
        show_text(f"{row['rank']:2}. {row['title']} [{row['item']}]{' (promoted)' * row['promoted']}")
        if row["reason"]:
            show_text(f"    {row['reason']}")
    return None


def results(
    model: ProjectModel = None,
    days: Annotated[
        int | None,
        typer.Option(
            help="Only the lists of today and the days before it.", min=1, max=36_500, show_default=False
        ),
    ] = None,
    config: Config = None,
    database: Database = None,
    as_json: Json = False,
) -> None:
    """Tell what each placement earned, and what each experiment found."""
    check_extra()
    from whyrec import load
    from whyrec.data.database.event_store import Store
    from whyrec.models.model import fitted_of
    from whyrec.shop.lineup import Lineup
    from whyrec.shop.results import current

    site = find_site(model, config, database)
    catalog = fitted_of(load(site.model)).catalog
    if "://" not in site.database and not Path(site.database).exists():
        raise InputError(
            f"There are no results, since there is no store {site.database}. Run whyrec serve first."
        )
    with closing(Store(site.database)) as store:
        found = current(store, Lineup(site.project), catalog, days, patience=60)
    print(json.dumps(found)) if as_json else _show_results(found)


def _show_results(found: dict[str, Any]) -> None:
    import pandas as pd

    def money(amount: float) -> str:
        return f"{found['currency']}{amount:,.2f}"

    if found["note"]:
        show_text(found["note"] + "\n")
    if not found["placements"]:
        say("No placement has shown a list yet. A site asks for them at /v1/page.")
    rows = [
        {
            "placement": row["placement"],
            "variant": row["variant"],
            "lists": row["lists"],
            "clicks": row["clicks"],
            "per 100 lists": round(100 * row["clicks"] / max(row["lists"], 1), 1),
            "purchases": row["purchases"],
            "revenue": money(row["revenue"]),
        }
        for row in found["placements"]
    ]
    if rows:
        show_table(pd.DataFrame(rows), right=["revenue"])
    for experiment in found["experiments"]:
        state = "running" if experiment["running"] else "ended"
        since = f", since {experiment['since'][:10]}" if experiment["since"] else ""
        people = counted(sum(each["people"] for each in experiment["variants"]), "person", "people")
        show_text(
            f"\nExperiment {experiment['experiment']} on {experiment['placement']} ({state}{since}, {people})"
        )
        show_text("Per person, with all that they did afterward:")
        metric = experiment["metric"]
        rows = [
            {
                "variant": each["variant"],
                "people": each["people"],
                "clicks": f"{each['clicks']['per_person']:.3f}",
                "purchases": f"{each['purchases']['per_person']:.3f}",
                "revenue": money(each["revenue"]["per_person"]),
                f"lift in {metric}": _lift(each[metric]["lift"]),
            }
            for each in experiment["variants"]
        ]
        show_table(pd.DataFrame(rows), right=["clicks", "purchases", "revenue"])
        for line in (experiment["verdict"], *experiment["warnings"]):
            show_text(line)


def _lift(lift: dict[str, float] | None) -> str:
    from whyrec.shop.verdicts import percent

    return "{} ({} to {})".format(*(percent(each, "+") for each in lift.values())) if lift else ""
