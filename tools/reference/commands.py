"""The reference of the command line, from what `--help` prints."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_type_hints

import typer

from tools.reference.markup import code, prose, table
from whyrec.cli import app

SHARED_FROM = 4  # A panel of options that so many commands have is listed once.

Row = tuple[str, str]


def page() -> Iterator[str]:
    commands = dict(_commands(typer.main.get_command(app), "whyrec"))
    counts = Counter(panel for command in commands.values() for panel in _panels(command).items())
    shared: dict[str, tuple[Row, ...]] = {}
    for (title, rows), count in counts.most_common():
        if title and count >= SHARED_FROM:
            shared.setdefault(title, rows)

    yield "# Commands"
    yield (
        "`whyrec COMMAND --help` prints the same. "
        "The [conventions](reference.md#the-command-line) cover output, exit codes and the environment."
    )
    yield table(["Command", "Does"], [(_link(name), _help(each)[0]) for name, each in commands.items()])
    for name, command in commands.items():
        yield from _command(name, command, shared)
    yield "## Shared options"
    for title, rows in shared.items():
        yield f"### {title}"
        yield table(["Option", "Meaning"], rows)


def _commands(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {word}")
        elif not command.hidden:
            yield f"{prefix} {word}", command


def _command(name: str, command: Any, shared: dict[str, tuple[Row, ...]]) -> Iterator[str]:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    usage = [_spelled(each) if each.required else f"[{_spelled(each)}]" for each in arguments]
    yield f"## {name}"
    yield f"```sh\n{' '.join([name, *usage, '[OPTIONS]'])}\n```"
    yield from _help(command)
    panels = _panels(command)
    elsewhere = [title for title, rows in panels.items() if shared.get(title) == rows]
    for title, rows in panels.items():
        if title not in elsewhere:
            yield table([title or "Argument or option", "Meaning"], rows)
    if elsewhere:
        yield f"It also takes these shared options: {'; '.join(map(_link, elsewhere))}."


def _help(command: Any) -> list[str]:
    return [_text(paragraph) for paragraph in (command.help or "").split("\n\n")]


def _text(words: str | None) -> str:
    """Help is rich's markup, in which a bracket has a backslash before it."""
    return prose((words or "").replace(r"\[", "["))


def _panels(command: Any) -> dict[str, tuple[Row, ...]]:
    types = get_type_hints(command.callback)
    panels: dict[str, tuple[Row, ...]] = {}
    for each in command.params:
        if not getattr(each, "hidden", False):
            row = _names(each, types[each.name]), f"{_text(each.help)} {_default(each)}".strip()
            title = each.rich_help_panel or ""
            panels[title] = (*panels.get(title, ()), row)
    return panels


def _spelled(argument: Any) -> str:
    return (argument.metavar or argument.name).upper() + ("..." if argument.nargs == -1 else "")


def _names(parameter: Any, annotation: Any) -> str:
    if parameter.param_type_name == "argument":
        return code(_spelled(parameter))
    value = "" if parameter.is_flag else f" {parameter.metavar or _value(annotation)}"
    return ", ".join(code(name + value) for name in [*parameter.opts, *parameter.secondary_opts])


def _value(annotation: Any) -> str:
    """What stands for an option's value. The annotation may be optional, or a list."""
    while get_args(annotation):
        annotation = get_args(annotation)[0]
    return {int: "N", float: "NUMBER", Path: "PATH"}.get(annotation, "TEXT")


def _default(parameter: Any) -> str:
    if parameter.required:
        return "Required."
    if parameter.default is True:
        return "On by default."
    is_absent = parameter.default is False or parameter.default in (None, "", (), [])
    return "" if is_absent else f"Default: {code(parameter.default)}."


def _link(heading: str) -> str:
    anchor = "".join(letter for letter in heading.lower() if letter.isalnum() or letter in " -")
    return f"[{heading}](#{anchor.replace(' ', '-')})"
