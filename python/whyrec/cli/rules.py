"""The options by which a command filters, steers and explains a list."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyrec.cli import naming
from whyrec.cli.options import steering_option
from whyrec.cli.spreading import spread

if TYPE_CHECKING:
    from whyrec.domain.catalog import Catalog

Texts = list[str] | None


@dataclass(frozen=True)
class RuleOptions:
    """Each field is an option of every command that is marked `@with_rules`."""

    allow: Annotated[Texts, steering_option("The only items to list, or a file of them.", "ITEMS")] = None
    deny: Annotated[Texts, steering_option("Items not to list, or a file of them.", "ITEMS")] = None
    only: Annotated[
        Texts, steering_option("What items must have, as in 'price < 5' or 'Comedy or Drama'.", "FACT")
    ] = None
    exclude: Annotated[Texts, steering_option("What items must not have.", "FACT")] = None
    at_most: Annotated[Texts, steering_option("A cap, as in director=2 or line=2.", "PREDICATE=N")] = None
    boost: Annotated[
        Texts,
        steering_option(
            "More of a fact, or of a liked item. A shop's rule has a strength: 'margin > 50=0.2'.", "FACT"
        ),
    ] = None
    pin: Annotated[
        Texts, steering_option("An item at a set rank, as in '22423=1 until 2027-01-31'.", "ITEM=RANK")
    ] = None
    apart: Annotated[
        Texts, steering_option("Facts that may not meet in a list, as in 'Toys | Knives'.", "FACTS")
    ] = None
    diversity: Annotated[
        float, typer.Option(help="From 0 to 1: fewer items that are alike.", rich_help_panel="Steering")
    ] = 0

    def keywords(self, catalog: "Catalog") -> dict[str, Any]:
        """Return these options as keywords of the library's calls."""
        from whyrec.ranking import typed

        return {
            "allow": naming.items_or_files(catalog, self.allow),
            "deny": naming.items_or_files(catalog, self.deny, needed=False),
            "only": self.only,
            "exclude": self.exclude,
            "at_most": typed.caps(self.at_most or ()),
            "boost": typed.boosts(self.boost or (), partial(naming.item_or_fact, catalog)),
            "pin": typed.pins(self.pin, partial(naming.item, catalog)) if self.pin else None,
            "apart": typed.groups(self.apart or ()),
            "diversity": self.diversity,
        }


def with_rules(command: Callable[..., None]) -> Callable[..., None]:
    """Put the fields of `RuleOptions` in the place of a command's parameter `rules`, as typer sees it."""
    return spread(command, "rules", RuleOptions, inspect.signature(RuleOptions).parameters.values())
