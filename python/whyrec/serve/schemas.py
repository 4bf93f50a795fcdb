"""The shapes of requests and answers."""

import re
import time
from datetime import datetime, timezone
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    model_validator,
)

from whyrec.data.database.event_store import Detail, Event, Item
from whyrec.domain.kinds import Kinds
from whyrec.domain.request import Seen
from whyrec.ranking.query import MIN_PEOPLE
from whyrec.serve.limits import (
    MOST_BATCH,
    MOST_CONTEXT,
    MOST_DIMENSIONS,
    MOST_FACTS,
    MOST_FILTERED,
    MOST_HISTORY,
    MOST_ID,
    MOST_N,
    MOST_OFFSET,
    MOST_TEXT,
)

T = TypeVar("T")

_STORABLE = r"^[^\x00]*$"  # PostgreSQL has no text with NUL.
_COMPACT_DATE = re.compile(
    r"(19[7-9]\d|20\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)?(Z|[+-][\d:]+)?)?", re.ASCII
)


def _compact_date(given: Any) -> Any:
    """20240105 and 20240105T1230 are dates. As Unix time, such numbers would lie in the 1970s or centuries ahead."""
    found = _COMPACT_DATE.fullmatch(str(given).removesuffix(".0"))
    if found is None:
        return given
    year, month, day, hour, minute, second, zone = found.groups("")
    written = f"{year}-{month}-{day}T{hour or '00'}:{minute or '00'}:{second or '00'}"
    try:
        datetime.fromisoformat(written)
    except ValueError:
        if len(found[0]) == 8 and isinstance(given, str):
            raise ValueError(f"{given} is no date") from None
        return given
    return written + zone


Name = Annotated[str, Field(min_length=1, max_length=MOST_ID, pattern=_STORABLE)]
Text = Annotated[str, Field(max_length=MOST_TEXT, pattern=_STORABLE)]
Id = Annotated[
    Name | Annotated[StrictInt, Field(gt=-(10**30), lt=10**30), AfterValidator(str)],
    Field(union_mode="left_to_right"),
]
Number = Annotated[float, Field(ge=-1e9, le=1e9, allow_inf_nan=False)]
Time = Annotated[
    Annotated[float, Field(ge=0, le=1e14, allow_inf_nan=False)] | datetime,
    Field(
        union_mode="left_to_right", description="Unix seconds or milliseconds, or ISO 8601; UTC by default."
    ),
    BeforeValidator(_compact_date),
]
Context = Annotated[dict[Name, Name | StrictBool | StrictInt | Number | None], Field(max_length=MOST_CONTEXT)]
Phrase = Annotated[str, Field(min_length=1, max_length=1000)]
Fact = Phrase | StrictInt | tuple[Phrase, Phrase]
Few = Annotated[list[T], Field(max_length=MOST_FACTS)]
Some = Annotated[list[T], Field(max_length=MOST_HISTORY)]
Many = Annotated[list[T], Field(max_length=MOST_FILTERED)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class HistoryRow(_Request):
    """A row of a history."""

    item: Id = Field(description="The item's id.")
    timestamp: Time | None = None
    basket: Id | None = Field(None, description="The id of the order or visit.")
    quantity: Number | None = Field(None, description="The number of units. A negative one is a return.")
    event: Name | None = Field(None, description="Such as view, cart, purchase or return.")
    rating: Number | None = Field(None, description="Stars, or a count such as plays.")


class NewEvent(HistoryRow):
    id: Id | None = Field(None, description="An event with this id is stored only once.")
    user: Id | None = Field(None, description="A guest has only a basket.")
    led_by: Name | None = Field(None, alias="list", description="The id of the list that led to it.")
    price: Annotated[Number, Field(ge=0)] | None = Field(None, description="Of one unit.")
    context: Context | None = Field(None, description="The circumstances.", examples=[{"store": "367"}])

    @model_validator(mode="after")
    def _check(self) -> "NewEvent":
        if self.user is None and self.basket is None:
            raise ValueError("an event needs a user or, for a guest, a basket")
        if (seconds(self.timestamp) or 0) > time.time() + 2 * 86_400:
            raise ValueError("its timestamp lies in the future")
        if (seconds(self.timestamp) or 0) < 0:
            raise ValueError("its timestamp lies before 1970")
        return self

    def stored(self, now: float, kinds: Kinds) -> Event:
        kind, quantity = kinds.spelled(self.event, self.quantity)
        when = now if self.timestamp is None else seconds(self.timestamp)
        return Event(self.user, self.item, when, self.basket, quantity, kind, self.rating)  # type: ignore[arg-type]

    def detail(self) -> Detail:
        return Detail(self.led_by, self.price, self.context or None)


def seconds(when: float | datetime | None) -> float | None:
    if isinstance(when, datetime):
        return (when if when.tzinfo else when.replace(tzinfo=timezone.utc)).timestamp()
    return when / 1000 if when and when > 1e11 else when


Cell = (
    Text
    | StrictBool
    | Annotated[StrictInt, Field(gt=-(10**18), lt=10**18)]
    | Annotated[float, Field(allow_inf_nan=False)]
)


class NewItem(_Request):
    """What is left out stays as it was."""

    item: Id = Field(description="The item's id.")
    title: Text | None = Field(None, description="The item's name.")
    facts: Annotated[dict[Name, Cell | Some[Cell] | None], Field(max_length=200)] | None = Field(
        None, description="A row of the catalog.", examples=[{"genre": ["Crime", "Drama"], "price": 4.5}]
    )
    available: StrictBool | None = Field(None, description="False keeps it out of every list.")
    vector: Annotated[list[Number], Field(min_length=2, max_length=MOST_DIMENSIONS)] | None = Field(
        None, description="From the encoder that the model was fitted with."
    )

    def stored(self) -> Item:
        return Item(self.item, self.title, self.facts, self.available, self.vector)  # type: ignore[arg-type]


Value = Annotated[str, Field(max_length=MOST_ID, pattern=_STORABLE)] | StrictBool | StrictInt | Number
Attributes = Annotated[dict[Name, Value | Few[Value] | None], Field(max_length=MOST_FACTS)]
Pairs = Annotated[Few[Phrase], Field(default_factory=list, description="As in 'country=France'.")]


class NewUser(_Request):
    """An attribute that is left out stays as it was, and null removes one."""

    user: Id
    attributes: Attributes = Field(examples=[{"occupation": "student"}])


NewUsers = Annotated[list[NewUser], Field(max_length=MOST_BATCH)] | NewUser


class Worded(_Request):
    min_people: int = Field(MIN_PEOPLE, ge=MIN_PEOPLE, le=10**9, description="The server's own is the least.")


class Listing(Worded):
    n: int = Field(10, ge=1, le=MOST_N, description="The length of a list.")
    offset: int = Field(0, ge=0, le=MOST_OFFSET, description="How many places to skip, for a later page.")
    explain: bool | Literal["short"] = Field(
        False, description='"short" adds a sentence for the customer, and true the themes.'
    )


# A query has only text, and repeats a name for a list.


class RulesQuery(_Request):
    diversity: float = Field(
        0, ge=0, le=1, description="How far an item moves down for being like those above it."
    )
    allow: Many[Text] = Field(default_factory=list, description="Ids: repeated, or with commas between them.")
    deny: Many[Text] = Field(default_factory=list, description="Items not to list.")
    only: Few[Phrase] = Field(default_factory=list, description="Such as 'genre: Comedy' or 'price < 5'.")
    at_most: Few[Annotated[Phrase, Field(pattern=r"^.+=[0-9]{1,6}$")]] = Field(
        default_factory=list, description="As in director=2."
    )
    exclude: Few[Phrase] = Field(default_factory=list, description="Facts that keep an item out.")
    boost: Few[Phrase] = Field(
        default_factory=list, description="A fact, or with a strength 'margin > 50=0.2'."
    )
    pin: Few[Phrase] = Field(default_factory=list, description="As in '22423=1 until 2027-01-31'.")
    apart: Few[Phrase] = Field(default_factory=list, description="As in 'category: Toys | category: Knives'.")


class Pinned(_Request):
    item: Id = Field(description="The item's id.")
    rank: int | None = Field(None, ge=1, le=MOST_N + MOST_OFFSET, description="Its place, from 1.")
    start: Name | None = Field(
        None, alias="from", description="A day or a time, in ISO 8601; UTC by default."
    )
    until: Name | None = Field(None, description="A day counts to its end.")


Condition = Annotated[Fact | Annotated[Few[Fact], Field(min_length=1)], Field(union_mode="left_to_right")]
Strengths = Annotated[dict[Phrase, Number], Field(max_length=MOST_FACTS)]


class RulesBody(_Request):
    diversity: float = Field(
        0, ge=0, le=1, description="How far an item moves down for being like those above it."
    )
    allow: Many[Id] | None = Field(None, description="The only items to list.")
    deny: Many[Id] | None = Field(None, description="Items not to list.")
    only: Few[Condition] | Phrase | None = Field(None, description="An inner list is any of its facts.")
    at_most: (
        Annotated[dict[Phrase, Annotated[int, Field(ge=1, le=10**6)]], Field(max_length=MOST_FACTS)] | None
    ) = Field(None, description="The most items that may share a value, by predicate.")
    exclude: Few[Condition] | Phrase | None = Field(None, description="Facts that keep an item out.")
    boost: Few[Fact | Strengths] | Strengths | Phrase | None = Field(
        None, description="Facts to move up, or a strength for each."
    )
    pin: Few[Pinned | Id] | None = Field(None, description="Items to put at set ranks.")
    apart: Few[Few[Fact]] | None = Field(None, description="Groups of facts that may not meet in a list.")


class FiltersQuery(RulesQuery, Listing):
    pass


class FiltersBody(RulesBody, Listing):
    pass


class PersonQuery(_Request):
    user: Name | None = Field(None, description="The person's id.")
    history: Some[Text] = Field(
        default_factory=list, description="Liked items, the latest last. They add to the user's own."
    )
    attributes: Pairs
    context: Pairs
    mute: Few[Phrase] = Field(
        default_factory=list, description="Facts to move far down, or items of the history to ignore."
    )
    seen: Seen = Field("exclude", description="Which items of the history may be listed.")


class PersonBody(_Request):
    user: Id | None = Field(None, description="The person's id.")
    history: (
        Some[Id] | Some[HistoryRow] | Annotated[dict[Name, Number], Field(max_length=MOST_HISTORY)] | None
    ) = Field(
        None,
        description="Liked items, the latest last; rows; or ratings by item. They add to the user's own.",
    )
    attributes: Attributes | None = Field(None, description="They replace the user's own of the same names.")
    context: Context | None = Field(
        None, description="The circumstances.", examples=[{"store": "367", "time": "now"}]
    )
    mute: Few[Fact] | Phrase | None = Field(
        None, description="Facts to move far down, or items of the history to ignore."
    )
    seen: Seen = Field("exclude", description="Which items of the history may be listed.")


class RecommendQuery(PersonQuery, FiltersQuery):
    user: Annotated[list[Name], Field(max_length=MOST_N)] = Field(  # type: ignore[assignment]
        default_factory=list, description="One or several people."
    )


class RecommendBody(PersonBody, FiltersBody):
    user: Id | Annotated[list[Id], Field(min_length=1, max_length=MOST_N)] | None = Field(  # type: ignore[assignment]
        None, description="One or several people."
    )
    allow: Many[Id] | Annotated[dict[Name, Some[Id]], Field(min_length=1, max_length=MOST_N)] | None = Field(  # type: ignore[assignment]
        None, description="The only items to list, or each user's own candidates."
    )


class ShelvesQuery(PersonQuery, FiltersQuery):
    shelves: int = Field(5, ge=1, le=MOST_N, description="The most shelves.")


class ShelvesBody(PersonBody, FiltersBody):
    shelves: int = Field(5, ge=1, le=MOST_N, description="The most shelves.")


class ExplainQuery(PersonQuery, RulesQuery, Worded):
    item: Name = Field(description="The item's id.")
    versus: Name | None = Field(None, description="Another item, to explain the difference.")


class ExplainBody(PersonBody, RulesBody, Worded):
    item: Id = Field(description="The item's id.")
    versus: Id | None = Field(None, description="Another item, to explain the difference.")


class SimilarQuery(FiltersQuery):
    item: Name = Field(description="The item's id.")


class SimilarBody(FiltersBody):
    item: Id = Field(description="The item's id.")


class TogetherQuery(FiltersQuery):
    items: Annotated[Some[Text], Field(min_length=1)] = Field(description="The ids of the basket.")


class TogetherBody(FiltersBody):
    items: Some[Id] | Id = Field(description="The ids of the basket.")


class ItemsQuery(_Request):
    item: Annotated[list[Name], Field(max_length=MOST_N)] = Field(
        default_factory=list, description="The ids to look up."
    )
    search: Name | None = Field(None, description="A title, part of one, or an id.")
    n: int = Field(10, ge=1, le=MOST_N, description="The most that a search gives.")


# The answers below describe the schema, and are not checked again on the way out.

Key = str | int | float


class Row(BaseModel):
    user: Key | None = Field(None, description="Whose list it is.")
    item: Key = Field(description="The item's id.")
    rank: int = Field(description="Its place, from 1.")
    score: float = Field(description="Only the order of scores matters.")
    personal: bool | None = Field(None, description="False if nothing was known of the person.")
    title: str | None = Field(None, description="The item's name.")
    promoted: bool | None = Field(None, description="Whether a pin or a boost with a strength moved it up.")
    shelf: str | None = Field(None, description="The heading that it stands under.")
    reason: str | None = Field(None, description="Why it is listed.")
    reason_items: list[Key] | None = Field(None, description="The items that the reason cites.")
    reason_facts: list[tuple[str, str]] | None = Field(
        None, description="The predicates and objects that it cites."
    )


class Answer(BaseModel):
    warnings: list[str] = Field(default_factory=list, description="What was skipped. Absent if nothing was.")


class ListsAnswer(Answer):
    items: list[Row]


class Theme(BaseModel):
    kind: str
    predicate: str | None
    object: str | None
    items: list[Key]
    share: float
    text: str


class Part(BaseModel):
    kind: str
    because_of: Key | None
    title: str | None = Field(description="Of because_of.")
    predicate: str | None
    object: str | None
    shared: bool
    contribution: float


class Why(Answer):
    item: Key
    score: float
    short: str
    text: str
    notes: list[str]
    rank: int | None
    left_out: str | None
    themes: list[Theme]
    reasons: list[Part]


class Stated(BaseModel):
    predicate: str
    object: str
    name: str


class Described(BaseModel):
    item: Key
    title: str
    available: bool
    facts: list[Stated]


class Items(Answer):
    items: list[Described]


class Happening(BaseModel):
    event: str
    timestamp: float | None
    quantity: float


class Entry(BaseModel):
    item: Key
    title: str
    rating: float | None
    liked: bool
    count: int
    timestamp: float | None = Field(description="Of the latest event, in Unix seconds.")
    events: list[Happening] = Field(description="The latest first. A model of ratings keeps none.")


class History(Answer):
    items: list[Entry]
    next: int | None = Field(None, description="The offset of the next page. Absent on the last.")


class HitRate(BaseModel):
    """The share of the last week's purchases of items new to their buyer that a list had foreseen."""

    model: float = Field(description="The share that was in the buyer's top 10 before that visit.")
    bestsellers: float
    purchases: int


class Freshness(BaseModel):
    age_seconds: float = Field(description="Since the model file was written.")
    written: str
    data_until: str | None = Field(description="The end of the log that it was fitted on.")
    hit_rate: HitRate | None


class About(Answer, Freshness):
    name: str
    summary: str
    users: list[Key] = Field(description="A few, to try.")


class Taken(Answer):
    stored: int
    duplicates: int


class Put(Answer):
    stored: int


class Forgotten(Answer):
    removed: int = Field(description="Their stored events.")


DatabaseHealth = Literal["ok", "down", "refuses writes", "replaced"]


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    database: DatabaseHealth
    model: str
    swaps: int
    model_age_seconds: float
    placements: str


class Fault(BaseModel):
    detail: str


def faults(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Fault} for status in statuses}
