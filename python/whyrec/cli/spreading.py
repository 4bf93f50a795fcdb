"""Lets several commands share a group of options, which typer alone can't."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from whyrec.cli.spelling import messages_of_a_command


def spread(
    command: Callable[..., None], name: str, gather: Callable[..., Any], shared: Iterable[inspect.Parameter]
) -> Callable[..., None]:
    """Typer sees the `shared` parameters in the place of `name`, and the command gets what `gather` makes of them."""
    shared = list(shared)
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for one in own
        for each in (shared if one.name == name else [one])
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        with messages_of_a_command():
            gathered = gather(**{each.name: arguments.pop(each.name) for each in shared})
            command(**{name: gathered}, **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
