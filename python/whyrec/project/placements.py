"""The sections that say what is shown where, what is being tried, and how results are counted."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from whyrec.errors import did_you_mean
from whyrec.project.section import ONE_OR_MANY, File, Section, Text, Texts, Wording

MOST_VARIANTS = 10
MOST_ITEMS = 500  # This bounds one list, with its offset.

Metric = Literal["revenue", "purchases", "clicks"]


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", text):
        raise ValueError("A name has up to 60 letters, digits, dots, hyphens and underscores.")
    return text


def _strengths(boost: Any) -> Any:
    """Facts that are only listed get the usual strength."""
    if isinstance(boost, str | list):
        return dict.fromkeys(map(str, [boost] if isinstance(boost, str) else boost), 0.5)
    return boost


Name = Annotated[str, AfterValidator(_name)]
Count = Annotated[int, Field(strict=True, ge=1)]
Days = Annotated[float, Field(strict=True, gt=0, le=3650)]
Strength = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class Pin(Section):
    """An item that holds a place in the list."""

    item: Text
    """Its id."""
    rank: Count = 1
    """Its place, from 1."""
    since: date | datetime | None = Field(None, alias="from")
    """The first day on which it does."""
    until: date | datetime | None = None
    """The last day on which it does."""


class Placement(Section):
    """A place where a list is shown, and the rules of that list."""

    list: Literal["recommend", "again", "similar", "together", "popular"] = "recommend"
    """What it shows: items for the person, their own to buy again, items like a product, items that go with a
    basket, or bestsellers."""
    n: Annotated[Count, Field(le=MOST_ITEMS)] = 10
    """How many items."""
    offset: Annotated[int, Field(strict=True, ge=0, le=MOST_ITEMS)] = 0
    """How many of the best to pass over."""
    explain: StrictBool | Literal["short"] = True
    """Whether each item has a sentence for the customer."""
    only: Annotated[tuple[Text | tuple[Text, ...], ...], ONE_OR_MANY] = ()
    """Facts that an item must all have, such as "price < 50". An inner list means any of them."""
    exclude: Texts = ()
    """Facts that an item must not have."""
    allow: Texts | None = None
    """The ids of the only items that may be shown."""
    deny: Texts = ()
    """The ids of items that may not."""
    boost: Annotated[dict[str, Strength], BeforeValidator(_strengths)] = Field(default_factory=dict)
    """Facts whose items move up, each with a strength. A negative one moves them down."""
    mute: Texts = ()
    """Facts whose items move far down."""
    pin: Annotated[tuple[Pin, ...], ONE_OR_MANY] = ()
    """Items that hold a place."""
    apart: tuple[Annotated[tuple[Text, ...], Field(min_length=2)], ...] = ()
    """Groups of facts that are never in one list together."""
    at_most: dict[str, Count] = Field(default_factory=dict)
    """The most items that may share a value, by column. Unless you say otherwise, line = 2."""
    diversity: Annotated[float, Field(strict=True, ge=0, le=1)] = 0
    """From 0 to 1: how far an item moves down for being like those above it."""
    seen: Literal["exclude", "include", "only", "again", "not-owned"] | None = None
    """What to do with the items of the person's history. recommend and popular exclude them."""
    rest_after: Count | None = None
    """After so many showings with no click, an item rests."""
    rest_days: Days = 7
    """How long a showing counts toward that."""
    wording: Wording | None = None
    """A file of templates for the reasons, or a language: "de", "es" or "fr"."""
    min_people: Annotated[int, Field(strict=True, ge=5)] | None = None
    """The fewest other people that a reason may count."""
    model: File | None = None
    """Another model file than the project's."""

    def changed(self, variant: "Placement") -> "Placement":
        """Return a copy with the keys that a variant sets."""
        return self.model_copy(update={name: getattr(variant, name) for name in variant.model_fields_set})


class Experiment(Section):
    """People are dealt among variants of one placement, and what they go on to do is compared."""

    placement: str
    """The placement that is varied."""
    variants: dict[Name, Placement]
    """Each variant's changes to the placement. The others are compared with the first."""
    split: dict[str, Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]] | None = None
    """Each variant's share of the people. By default all are equal."""
    metric: Metric = "revenue"
    """What the verdict goes by."""

    @model_validator(mode="after")
    def _can_be_compared(self) -> Any:
        if not 2 <= len(self.variants) <= MOST_VARIANTS:
            raise ValueError(f"Give from 2 to {MOST_VARIANTS} variants. {{}} is the placement as it stands.")
        if self.split is not None and self.split.keys() != self.variants.keys():
            raise ValueError(
                f"split needs a share for each variant, and no other: {', '.join(self.variants)}."
            )
        return self

    @property
    def shares(self) -> dict[str, float]:
        """They add up to 1."""
        split = self.split or dict.fromkeys(self.variants, 1.0)
        return {name: split[name] / sum(split.values()) for name in self.variants}


class Results(Section):
    """How clicks and sales are credited to lists."""

    credit_days: Days = 7
    """A purchase within so many days of a click on its item is credited to the list that was clicked."""
    keep_days: Days = 30
    """How long the record of each list is kept. Totals are kept for ever."""
    currency: Annotated[str, Field(max_length=8)] = ""
    """What stands before an amount, such as "$"."""
    note: Annotated[str, Field(max_length=300)] = ""
    """A line to show above the results."""


def misplaced(
    placements: Mapping[str, Placement], experiments: Mapping[str, Experiment]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Return the keys and the fault of each experiment that has no placement of its own."""
    varied: dict[str, str] = {}
    for name, experiment in experiments.items():
        keys, wanted = ("experiments", name, "placement"), experiment.placement
        if wanted not in placements:
            yield keys, f"there is no [placements.{wanted}].{did_you_mean(wanted, placements)}"
        elif varied.setdefault(wanted, name) != name:
            yield keys, f"{wanted!r} has the experiment {varied[wanted]!r} already. Run one at a time."
