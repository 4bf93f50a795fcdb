"""The shapes of requests and answers about placements, people and results."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from whyrec.serve.limits import MOST_HISTORY, MOST_N, MOST_PLACEMENTS
from whyrec.serve.schemas import (
    Answer,
    Attributes,
    Context,
    Few,
    Id,
    Key,
    Many,
    Name,
    Pairs,
    Phrase,
    Row,
    Some,
    Text,
)


def _names(given: Any) -> Any:
    """No placement's name has a comma."""
    texts = [given] if isinstance(given, str) else given
    if isinstance(texts, list) and all(isinstance(each, str) for each in texts):
        return [name.strip() for text in texts for name in text.split(",") if name.strip()]
    return given


Placements = Annotated[
    list[Name],
    Field(
        min_length=1,
        max_length=MOST_PLACEMENTS,
        description="Their names, in the order in which they choose.",
    ),
    BeforeValidator(_names),
]


class _Page(BaseModel):
    model_config = ConfigDict(extra="forbid")

    placements: Placements
    n: int | None = Field(None, ge=1, le=MOST_N, description="In the place of each placement's own.")
    offset: int = Field(0, ge=0, le=MOST_N, description="It adds to each placement's own.")


class PageQuery(_Page):
    user: Name | None = Field(None, description="The person's id.")
    items: Some[Text] = Field(default_factory=list, description="The page's product, or the basket.")
    deny: Many[Text] = Field(default_factory=list, description="Items not to list.")
    only: Few[Phrase] = Field(default_factory=list, description="Such as the page's category.")
    attributes: Pairs
    context: Pairs


class PageBody(_Page):
    user: Id | None = Field(None, description="The person's id.")
    items: Some[Id] | Id | None = Field(None, description="The page's product, or the basket.")
    deny: Many[Id] | None = Field(None, description="Items not to list.")
    only: Few[Phrase | Few[Phrase]] | Phrase | None = Field(
        None, description="Facts that an item must all have."
    )
    attributes: Attributes | None = None
    context: Context | None = Field(None, description="The time is the server's own, unless it is given.")


class PreviewQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    placement: Name = Field(description="The placement's name.")
    variant: Name | None = Field(None, description="By default the person's own.")
    user: Name | None = Field(None, description="The person's id.")
    items: Some[Text] = Field(default_factory=list, description="The page's product, or the basket.")
    why: Name | None = Field(None, description="An item, whose place or absence is explained.")


class ResultsQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    days: int | None = Field(
        None, ge=1, le=36_500, description="Today and the days before it. By default all."
    )


class HistoryQuery(BaseModel):
    user: Name = Field(description="The person's id.")
    n: int = Field(MOST_HISTORY, ge=1, le=MOST_HISTORY, description="The most items in the answer.")
    offset: int = Field(0, ge=0, le=10**9, description="How many items to skip.")


class Merge(BaseModel):
    model_config = ConfigDict(extra="forbid")

    visitor: Id = Field(alias="from")
    account: Id = Field(alias="into")


# The answers below describe the schema, and are not checked again on the way out.


class PlacedList(BaseModel):
    placement: str
    key: str = Field(alias="list", description="Send it with each event that this list leads to.")
    variant: str | None
    items: list[Row]


class Page(Answer):
    lists: list[PlacedList]


class Merged(Answer):
    moved: int = Field(description="The visitor's stored events.")


class Counts(BaseModel):
    shown: int = Field(description="Items in lists.")
    clicks: int
    purchases: int
    revenue: float


class PlacementRow(Counts):
    placement: str
    experiment: str | None
    variant: str | None
    lists: int


class DayRow(Counts):
    day: str
    placement: str
    lists: int


class ReasonRow(Counts):
    reason: str


class ItemRow(Counts):
    item: str
    title: str


class HitRow(BaseModel):
    day: str
    purchases: int
    hits: int
    popular_hits: int


class Interval(BaseModel):
    estimate: float
    low: float
    high: float


class Measure(BaseModel):
    total: float
    per_person: float
    difference: Interval | None = Field(description="From the control, for each person.")
    lift: Interval | None = Field(description="The same, as a share of the control's.")
    people_needed: int | None


class VariantRow(BaseModel):
    variant: str
    people: int
    share: float
    clicks: Measure
    purchases: Measure
    revenue: Measure


class ExperimentRow(BaseModel):
    experiment: str
    placement: str
    running: bool
    since: str | None
    metric: str
    control: str
    winner: str | None
    verdict: str
    warnings: list[str]
    variants: list[VariantRow]


class Results(Answer):
    placements: list[PlacementRow]
    experiments: list[ExperimentRow]
    days: list[DayRow]
    reasons: list[ReasonRow]
    items: list[ItemRow] = Field(description="The most shown.")
    hits: list[HitRow]
    currency: str
    note: str


class PlacementInfo(BaseModel):
    placement: str
    kind: str = Field(alias="list")
    experiment: str | None
    variants: list[str]


class PlacementList(Answer):
    placements: list[PlacementInfo]
    fault: str | None = Field(description="What is wrong with the project file.")


class Pictured(Row):
    image: str | None
    price: float | None


class Verdict(BaseModel):
    item: Key
    title: str
    rank: int | None
    shown: bool
    text: str
    lines: list[str]


class Preview(Answer):
    placement: str
    variant: str | None
    items: list[Pictured]
    why: Verdict | None
