"""Commands whose help names an option's value in plain words.

Typer prints Python's types there, such as `<int range>`, and `<bool>` beside a flag that takes no value.
"""

from typing import Any

from typer.core import TyperCommand, TyperGroup

_WORDS = {"path": "PATH", "int": "N", "float": "NUMBER", "str": "TEXT"}


def _plain(parameters: list[Any], ctx: Any) -> list[Any]:
    for each in parameters:
        if getattr(each, "is_flag", False):
            each.metavar = ""
        # Older versions of Typer lack this method, and print plain words themselves.
        elif each.param_type_name == "option" and each.metavar is None and hasattr(each, "display_type"):
            shown = each.display_type(ctx).lower()
            each.metavar = next((word for name, word in _WORDS.items() if name in shown), None)
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _plain(super().get_params(ctx), ctx)


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _plain(super().get_params(ctx), ctx)
