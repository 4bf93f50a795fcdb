"""Results to standard output, and messages to standard error."""

import shutil
import sys
import textwrap
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from whyrec.text import plain

if TYPE_CHECKING:
    import pandas as pd

Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

_RICH_ROWS = 1000  # Rich lays out about a thousand rows a second.


def say(message: str) -> None:
    print(_wrapped(message, sys.stderr), file=sys.stderr)


def show_text(text: object = "") -> None:
    print(_wrapped(text, sys.stdout))


def _wrapped(text: object, stream: TextIO) -> str:
    """On a terminal, a long line wraps between words, under its own indent."""
    lines = plain(text).split("\n")
    if stream.isatty():
        width = shutil.get_terminal_size().columns
        indents = [" " * (len(line) - len(line.lstrip()) + 2) for line in lines]
        lines = [
            textwrap.fill(
                line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
            )
            if len(line) > width
            else line
            for line, indent in zip(lines, indents, strict=True)
        ]
    return "\n".join(lines)


def show_table(table: "pd.DataFrame", as_json: bool = False, right: Collection[str] = ()) -> None:
    """Print a readable table, or a JSON list with one object per row. Columns of text in `right` align as numbers."""
    if as_json:
        print(table.to_json(orient="records", double_precision=15, date_format="iso"))
        return

    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> str:
        if pd.isna(value) is True:
            return ""
        return (
            format(value, ".4g" if abs(value) < 1e4 else ".0f") if isinstance(value, float) else plain(value)
        )

    if len(table) > _RICH_ROWS:
        print(table.astype(object).map(cell).to_string(index=False))
        return
    layout = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, column in table.items():
        numeric = column.dtype.kind in "iuf" or name in right
        layout.add_column(Text(plain(name)), justify="right" if numeric else "left", overflow="fold")
    for row in table.itertuples(index=False):
        layout.add_row(*(Text(cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(layout)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
