"""The sections that say where the data is and what its columns mean."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from whyrec.project.section import ONE_OR_MANY, Database, File, Section, Text, Texts, Values


class Source(Section):
    """What any table may need."""

    query: str | None = None
    """A SELECT that gives the table."""
    database: Database | None = None
    """Where the query runs: an SQLite file or a URL. By default that of [events], or else the project's.
    A password such as ${DB_PASSWORD} is taken from that environment variable."""
    sheet: Text | None = None
    """A workbook's sheet: a name, or a number from 1."""
    encoding: str | None = None
    """That of a text file which is not UTF-8, such as "cp1252"."""
    skip_bad_lines: bool | None = None
    """Skip and count the lines that have too many or too few cells."""


class Events(Source):
    """What people did: orders, clicks, plays or ratings. A column is a name or a number from 1, or "none"."""

    source: File | None = None
    """The file."""
    user: Texts | None = None
    """The column of people. Of several, the first that a row fills counts."""
    item: Texts | None = None
    """The column of items. Of several, the first that a row fills counts."""
    timestamp: Texts | None = None
    """The column of times, or one of dates and one of the time of day."""
    basket: Texts | None = None
    """The column of orders or visits."""
    quantity: Texts | None = None
    """The column of quantities. A negative one is a return."""
    event: Texts | None = None
    """The column that says what happened. [kinds] says what its words mean."""
    rating: Texts | None = None
    """The column of stars, or of counts such as plays."""
    status: Texts | None = None
    """The column by which cancelled, failed and refunded orders are skipped."""
    price: Texts | None = None
    """The column with the price of one unit."""
    row_id: Texts | None = None
    """Of rows that share this column and the item, only the latest counts."""
    context: Texts = ()
    """Columns about the circumstances, such as the store or the device."""
    goal: str | None = None
    """The kind of event that the lists should lead to."""
    skip: dict[str, Values] = Field(default_factory=dict)
    """By column, the values for which a row doesn't count. "*" is any value but an empty one, 0 and no,
    and "<5" any number below 5. With [], all rows count, and the column raises no doubt."""
    returns: dict[str, Values] = Field(default_factory=dict)
    """By column, the values that make a row a return, as in `skip`."""
    ignore: Texts = ()
    """Columns that play no part, and raise no doubt."""
    missing_user: Texts | None = None
    """The user that stands for nobody, such as "guest"."""
    no_rating: Text | None = None
    """The rating that stands for none, such as 0."""
    repeats: bool | None = None
    """True keeps every row, as a log. False keeps the latest of each user and item, as a rating."""
    item_lists: bool | None = None
    """Whether a cell of the items' column holds several."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    layout: Literal["rows", "lists", "baskets", "matrix"] | None = None
    """What a line holds: a user and an item, a user and their items, a basket, or a rating under each item."""
    separator: str | None = None
    """The mark between cells."""
    header: bool | None = None
    """Whether the first line names the columns."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Any:
        if self.source and self.query:
            raise ValueError("Give a source or a query, not both.")
        return self


class Kind(Section):
    """A kind of event of your own, or changes to a known one."""

    weight: float | None = Field(None, ge=0)
    """How much it says of a person's taste. A purchase has 1, a view 0.2."""
    owns: bool | None = None
    """Whether the person then has the item."""
    undoes: Texts | None = None
    """The kinds of earlier events that it takes back."""
    hides: bool | None = None
    """Whether the item then leaves all of that person's lists."""
    verb: str | None = None
    """What a reason calls it, such as "asked about"."""


class Catalog(Source):
    """What is known of the items."""

    source: Annotated[tuple[File, ...], ONE_OR_MANY] = ()
    """One or more catalogs, tables of facts or graphs."""
    item: Text | None = None
    """The column of ids."""
    title: Text | None = None
    """The column of names."""
    family: str | None = None
    """The column that the sizes and colors of one product share. A list holds one item of each."""
    image: str | None = None
    """The column with the address of a picture."""
    private: Texts = ()
    """Columns that rules may use, and that no reason, heading or customer's answer shows."""
    text: Texts | None = None
    """The columns whose words are facts."""
    noun: str | None = None
    """What reasons call an item, such as "game"."""
    titles: File | None = None
    """A table of the items' names, if no source has them."""
    vectors: File | None = None
    """A table with each item's vector, from any encoder of text or pictures."""
    links: File | None = None
    """A table of each item's IRI in a graph."""
    language: str | None = None
    """That of a graph's labels."""
    hops: Literal[1, 2] | None = None
    """2 adds what a graph says of each object."""
    superclasses: bool | None = None
    """Add the classes above each type in a graph."""


class Users(Source):
    """What is known of the people: a row for each."""

    source: File | None = None
    """The file."""
    user: Text | None = None
    """The column of ids."""
    cite: Texts = ()
    """Columns that reasons may name although they are personal, such as age or gender."""


class Fit(Section):
    """How the model is fitted."""

    method: str = "auto"
    """auto, ease, itemknn and so on. Settings follow a colon: "kahfm:epochs=10"."""
    like_from: float | None = None
    """The lowest rating that is a like."""
    min_rating: float | None = None
    """Train only on rows rated this or higher."""
    leave_out: Texts = ()
    """Items to fit without, such as postage."""
    verb: str | None = None
    """What people did, such as "played", where the rows are neither ratings nor events of a named kind."""
    unrated: bool = False
    """Also recommend items that only the catalog knows."""
    seed: int = 0
    """One seed gives one model."""
