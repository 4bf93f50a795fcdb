"""whyrec init."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli.inputs import kind_or_weight, with_reading
from whyrec.cli.output import say, show_text
from whyrec.cli.spelling import as_flags
from whyrec.errors import InputError
from whyrec.files import PROJECT_FILE, check_not_input, check_writable, replacing

if TYPE_CHECKING:
    from whyrec.data.plans.plan import Doubt
    from whyrec.project.drafting import Findings

_PROMPTS = {
    "kinds": "The kind or weight of",
    "skip": "The value to skip in",
    "returns": "The value of a return in",
}


def _query(text: str) -> Any:
    return typer.Option(help=text, metavar="SQL", rich_help_panel="Databases", show_default=False)


def _ask(doubt: "Doubt") -> Mapping[str, Any] | None:
    say(f"\n{doubt.text[0].upper()}{doubt.text[1:]}")
    if len(doubt.answers) == 1:
        say(f"{doubt.answers[0].when}, type it. Enter leaves it open.")
        return _filled_in(doubt.answers[0].settings)
    for number, answer in enumerate(doubt.answers, 1):
        say(f"  {number}. {answer.when}: {as_flags(answer.settings)}")
    choices = [str(number) for number in range(1, len(doubt.answers) + 1)]
    while (chosen := _typed("Its number, or Enter to leave it open")) not in ("", *choices):
        say(f"Type {' or '.join(choices)}.")
    return _filled_in(doubt.answers[int(chosen) - 1].settings) if chosen else None


def _typed(question: str) -> str:
    return str(typer.prompt(question, default="", show_default=False, err=True)).strip()


def _filled_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fill each gap with what the user types. What they leave empty is left out."""
    filled: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            value = dict(filter(None, (_entry(name, key, each) for key, each in value.items()))) or None
        elif value is ... or (isinstance(value, list) and ... in value):
            typed = _typed(f"The {name.replace('_', ' ')}")
            value = (typed and (typed if value is ... else [*value[:-1], typed])) or None
        if value is not None:
            filled[name] = value
    return filled


def _entry(name: str, key: Any, value: Any) -> tuple[str, Any] | None:
    key = _typed("The log's word" if name == "kinds" else "The column") if key is ... else key
    if name == "kinds":
        value = _typed(f"{_PROMPTS[name]} {key!r}") if value is ... else value
        return (key, kind_or_weight(value)) if value else None
    if key and value == ["<..."]:
        least = _typed(f"The least {key!r} that counts")
        return (key, [f"<{least}"]) if least else None
    if key and value == [...]:
        value = [each.strip() for each in _typed(f"{_PROMPTS[name]} {key!r}").split(",") if each.strip()]
        return (key, value) if value else None
    return (key, value) if key else None


@with_reading
def init(
    reading: dict[str, Any],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="The orders, events or ratings; then any catalogs, and a table of customers.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The project file to write.")] = Path(
        PROJECT_FILE
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace it, if it is there.")] = False,
    ask: Annotated[bool, typer.Option(help="In a terminal, ask about each doubt.")] = True,
    schema: Annotated[
        bool, typer.Option("--schema", help="Only print the file's JSON schema, for an editor.")
    ] = False,
    database: Annotated[
        str | None,
        typer.Option(
            help="Where the queries run: an SQLite file or a URL.", metavar="URL", rich_help_panel="Databases"
        ),
    ] = None,
    query: Annotated[str | None, _query("A SELECT that gives the events.")] = None,
    facts_query: Annotated[str | None, _query("A SELECT that gives the catalog.")] = None,
    users_query: Annotated[str | None, _query("A SELECT that gives the customers.")] = None,
) -> None:
    """Draft whyrec.toml, which says what your data means, and mark each doubt in it."""
    from whyrec.project import Project
    from whyrec.project.drafting import find_out
    from whyrec.project.loading import PASSWORD, queried, storable
    from whyrec.project.writing import written

    if schema:
        show_text(json.dumps(Project.model_json_schema(), indent=1))
        return
    asked = {"events": query, "catalog": facts_query, "users": users_query}
    queries = {name: {"query": sql, "database": database} for name, sql in asked.items() if sql}
    if not (files or query) or (queries and not database):
        raise InputError(
            "Name your files, as in: whyrec init orders.csv products.csv. Or give --database and --query."
        )
    _check_output(output, files or [], force)
    tables = {name: queried(str(asked[name]), database, f"The query for the {name}") for name in queries}
    sources: list[Any] = [tables.get("events"), *(files or []), tables.get("catalog")]
    events, *others = filter(None, sources)
    found = find_out(events, others, reading, _ask if ask and _is_a_terminal() else None, tables.get("users"))
    stored = storable(database) if queries and database else database
    with replacing(output) as file:
        origins = {name: origin | {"database": stored} for name, origin in queries.items()}
        file.write(written(found, output, origins).encode())
    if stored != database:
        say(f"The password is not in the file. Set the environment variable {PASSWORD} to it before you fit.")
    _sum_up(found, output)


def _is_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _check_output(output: Path, files: list[Path], force: bool) -> None:
    check_writable(output)
    check_not_input(output, files)
    if output.exists() and not force:
        raise InputError(f"{output} is there already. Replace it with --force, or name another file with -o.")


def _sum_up(found: "Findings", output: Path) -> None:
    doubts = [*(doubt.text for doubt in found.doubts), *filter(None, [found.fault])]
    for doubt in doubts:
        say(f"Doubt: {doubt}")
    if found.source is None:
        say("That is a catalog, so the project is for a new shop. If you have orders, name their file first.")
    command = "whyrec serve" if found.source is None else "whyrec fit"
    if any(doubt.stops for doubt in found.doubts):
        say("The other columns can be checked only once that is settled, so more doubts may follow.")
        command = "whyrec inspect"
    command += "" if output == Path(PROJECT_FILE) else f" --config {output}"
    settle = "Settle what is marked DOUBT in it" if doubts else "Look it over"
    say(f"Wrote {output}. {settle}, and then run: {command}")
