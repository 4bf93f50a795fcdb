"""The settings that messages name, as flags."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from whyrec.errors import spelling

_FLAGS = {
    "history": "liked",
    "ignore_columns": "ignore-column",
    "kinds": "kind",
    "scales": "scale",
    "weights": "weight",
}
_NOES = {"day_first": "--month-first"}
_command: ContextVar[ExitStack | None] = ContextVar("command", default=None)


@contextmanager
def messages_of_a_command() -> Iterator[None]:
    """Let messages name flags, until `respell` says otherwise."""
    if _command.get() is not None:
        yield
        return
    with spelling(as_flags), ExitStack() as stack:
        stack.callback(_command.reset, _command.set(stack))
        yield


def respell(other: AbstractContextManager[None]) -> None:
    """Spell settings another way for the rest of the command."""
    if stack := _command.get():
        stack.enter_context(other)


def as_flags(settings: Mapping[str, Any]) -> str:
    return " ".join(flag for name, value in settings.items() for flag in _flags(name, value))


def _flags(name: str, value: Any) -> Iterator[str]:
    flag = _FLAGS.get(name, name.replace("_", "-"))
    if value is ... or value is True:
        yield f"--{flag}"
    elif value is False:
        yield _NOES.get(name, f"--no-{flag}")
    elif isinstance(value, Mapping):
        for key, values in value.items():
            if name == "scales" and isinstance(values, list):  # A scale's values go in one flag.
                values = ",".join(values)
            for each in (values or [""]) if isinstance(values, list | tuple) else [values]:
                # A list with no value in it has nothing after its sign, and an empty value has quotes.
                said = '""' if each == "" and values else _text(each)
                yield f"--{flag} {shlex.quote(f'{_text(key)}={said}')}"
    else:
        for each in value if isinstance(value, list | tuple) else [value]:
            yield f"--{flag} {shlex.quote(_text(each))}"


def _text(value: Any) -> str:
    return "..." if value is ... else str(value)
