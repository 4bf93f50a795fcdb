"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

_STEERING, _REASONS = "Steering", "Reasons"


def steering_option(text: str, metavar: str) -> Any:
    return typer.Option(
        help=text + " May be repeated.", metavar=metavar, rich_help_panel=_STEERING, show_default=False
    )


ModelFile = Annotated[Path, typer.Argument(help="A file that whyrec fit wrote.", show_default=False)]
ProjectModel = Annotated[
    Path | None,
    typer.Argument(
        help="A file that whyrec fit wrote. By default, that of ./whyrec.toml.", show_default=False
    ),
]
Config = Annotated[
    Path | None,
    typer.Option(
        help="A project file. With no file named, it is ./whyrec.toml.", metavar="FILE", show_default=False
    ),
]
Count = Annotated[int, typer.Option("-n", "--top", help="The length of a list.")]
Liked = Annotated[
    list[str] | None,
    typer.Option(
        help="What someone liked: ids or titles, with commas between them. May be repeated.",
        metavar="ITEMS",
        show_default=False,
    ),
]
Mute = Annotated[
    list[str] | None, steering_option("Less of a fact, as in 'genre: Horror', or of a liked item.", "FACT")
]
Offset = Annotated[int, typer.Option(help="Places to skip, for a later page.", rich_help_panel=_STEERING)]
Seen = Annotated[
    str,
    typer.Option(
        help="Items of the history: exclude, include or only. Of what the person owns: again or not-owned.",
        metavar="WHAT",
        rich_help_panel=_STEERING,
    ),
]
Attribute = Annotated[
    list[str] | None,
    typer.Option(
        help="What is known of the person, as in occupation=student. May be repeated.", metavar="NAME=VALUE"
    ),
]
Circumstance = Annotated[
    list[str] | None,
    typer.Option(
        help="The circumstances, as in store=367 or time=now. May be repeated.", metavar="NAME=VALUE"
    ),
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Say why, by each item's themes.", rich_help_panel=_REASONS)
]
Short = Annotated[
    bool, typer.Option("--short", help="Say why in one sentence, for a customer.", rich_help_panel=_REASONS)
]
Wording = Annotated[
    Path | None,
    typer.Option(
        help="Your own templates for reasons, or a language: de, es or fr.",
        metavar="FILE",
        rich_help_panel=_REASONS,
    ),
]
MinPeople = Annotated[
    int, typer.Option(help="The fewest other people that a reason may count.", rich_help_panel=_REASONS)
]
Database = Annotated[
    str | None,
    typer.Option(
        help="The event store, if not beside the model: an SQLite file, or postgresql://user@host/name.",
        metavar="URL",
        envvar="WHYREC_DATABASE",
    ),
]
Port = Annotated[int, typer.Option(help="The port to listen on; 0 takes a free one.", min=0, max=65535)]
Threads = Annotated[int | None, typer.Option(help="Every core by default.", show_default=False)]
Scheduler = Annotated[
    str | None,
    typer.Option(help="Run on this Dask scheduler, from a folder of Parquet histories.", metavar="ADDRESS"),
]
