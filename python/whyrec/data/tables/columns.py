"""The usual names of columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

Column = str | int  # A column is picked by a name, or a number from 1.

# RecBole writes `user_id:token`, and FrankGraphBench `URI::string`.
_TYPE = re.compile(r"(?::(?:token|float)(?:_seq)?|::(?:string|number|int|float)(?:_list)?)$")


def bare(name: str) -> str:
    """Return a column's name without a type after it, or SPARQL's question mark before it."""
    return _TYPE.sub("", name.strip()).removeprefix("?")


@lru_cache(maxsize=2**15)
def folded(name: str) -> str:
    """Fold a name, to 'userid' for 'User ID', 'userId' and 'user_id:token'."""
    return re.sub(r"[\W_]", "", bare(name).casefold())


@dataclass(frozen=True)
class Role:
    """What a column is for, and the names that it goes by, from the surest group to the least sure."""

    name: str
    groups: tuple[frozenset[str], ...]
    option: str | None = None  # This keyword picks it.

    def matches(self, names: list[str]) -> list[str]:
        for group in self.groups:
            if found := [name for name in names if folded(name) in group]:
                return found
        return []


def _words(text: str, *endings: str) -> frozenset[str]:
    return frozenset(word + ending for word in text.split() for ending in endings or ("",))


_PEOPLE = "user customer cust client member visitor reviewer account person buyer listener reader viewer"
_THINGS = (
    "item movie film product book song track artist album article game anime business video recipe course "
    "show content app place venue news"
)
_ID_ENDINGS = ("id", "idx", "index", "key", "no", "number", "code")

USER = Role(
    "user",
    (
        _words("user"),
        _words(_PEOPLE, *_ID_ENDINGS) | _words("uid"),
        _words(_PEOPLE, "", "name", "email"),
        _words("customeruserid email billingemail userpseudoid"),
    ),
    "user_column",
)
ITEM = Role(
    "item",
    (
        _words("item"),
        _words(_THINGS, *_ID_ENDINGS) | _words("iid sku asin isbn stockcode"),
        _words(_THINGS),
        _words("parentasin") | _words("lineitem product variant item", "sku"),
    ),
    "item_column",
)
RATING = Role(
    "rating",
    (
        _words("rating"),
        _words(
            "ratings stars star overall bookrating userrating starrating rate liked "
            "myrating yourrating recommended isrecommended votedup"
        ),
        _words("score label weight value count plays playcount listencount clicks views quantity qty"),
    ),
    "rating_column",
)
TIME = Role(
    "timestamp",
    (
        _words("timestamp"),
        _words("datetime unixtime unixreviewtime ts eventtime createdat ratedat purchasedat"),
        _words("date daterated")
        | _words("order invoice purchase review rating watch watched event transaction", "date"),
        _words("time") | _words("order invoice purchase review rating event transaction", "time"),
    ),
    "time_column",
)

STARS = Role("rating", RATING.groups[:2], "rating_column")  # These names exclude counts.
_ORDERS = "order invoice basket transaction receipt ticket cart bill"
BASKET = Role(
    "basket",
    (
        _words("basket"),
        _words("order invoice basket receipt", "id"),
        _words(_ORDERS, *_ID_ENDINGS, "num", "nr", "ref") | _words("invoice order receipt"),
        _words("session visit", "", "id") | _words("usersession"),
    ),
    "basket_column",
)
QUANTITY = Role(
    "quantity",
    (
        _words("quantity"),
        _words("qty units quantityordered qtyordered orderquantity lineitemquantity quantityrefund"),
    ),
    "quantity_column",
)
EVENT = Role(
    "event",
    (
        _words("event"),
        _words("event action behavior behaviour interaction activity transaction", "", "type", "name"),
        _words("type kind verb"),
    ),
    "event_column",
)
STATUS = Role("status", (_words("orderstatus financialstatus"),), "status_column")
ITEMS = Role(
    "items",
    (
        _words(_THINGS + " sku lineitem orderline recommendation", "s", "ids", "list")
        | _words("lines history"),
    ),
)
PRICE = Role(
    "price", (_words("unitprice priceeach itemprice lineitemprice itemcost productprice"), _words("price"))
)
DESCRIPTION = Role(
    "description", (_words("description"), _words("product item short", "description", "desc"))
)

# In a table that is about items, a plain "id" is the item's.
KEY = Role("item", (ITEM.groups[0], _words("itemid id"), *ITEM.groups[1:], _words("handle")), "id_column")
TITLE = Role(
    "title",
    (
        _words("title"),
        _words(_THINGS, "title", "name") | _words("primarytitle name prodname lineitemname itemdescription"),
        _words("label"),
    ),
    "title_column",
)
IRI = Role(
    "iri",
    (
        _words("iri uri"),
        _words("entity resource dbpedia wikidata freebase", "", "id", "iri", "uri", "url", "link"),
        _words("url link"),
    ),
)
SUBJECT = Role("item", (ITEM.groups[0], _words("subject head", "", "id") | _words("s h"), *KEY.groups[1:]))
PREDICATE = Role(
    "predicate",
    (_words("predicate"), _words("property relation attribute", "", "id") | _words("p r key prop")),
)
OBJECT = Role("object", (_words("object"), _words("tail value", "", "id") | _words("o t")))

_ROLES = (USER, RATING, TIME, KEY, TITLE, IRI, SUBJECT, PREDICATE, OBJECT)
_KNOWN = frozenset(name for role in _ROLES for group in role.groups for name in group if len(name) > 1) | {
    "basket",
    "event",
}
_ATTRIBUTES = _words(
    "genre tag keyword brand author director color colour price year category categories", "", "s"
)


class Hints(NamedTuple):
    """What is known from outside a catalog."""

    rated: Collection[str] = ()  # These ids tell the items' column from other keys.
    predicates: Collection[str] = ()  # A model's own predicates are kept, with their values as they are.
    text: str | Sequence[str] | None = None  # These columns give phrases, where the caller picks them.
    id_column: Column | None = None
    title_column: Column | None = None
    family: str | None = None  # This column is kept as it is, though most of its values differ.
    private: Sequence[str] = ()  # These columns are kept, and give no words.
    image: str | None = None  # This column gives no facts.

    @property
    def texts(self) -> Sequence[str]:
        return [self.text] if isinstance(self.text, str) else self.text or []

    @property
    def picks(self) -> list[str]:
        """The names that the caller expects in a header."""
        given = (self.id_column, self.title_column, *self.texts)
        return [pick for pick in given if isinstance(pick, str) and not pick.isdecimal()]


def is_known(name: str) -> bool:
    return folded(name) in _KNOWN


def is_attribute(name: str) -> bool:
    """Tell whether catalogs often have a column of this name."""
    return folded(name) in _ATTRIBUTES


def is_item_id(name: str) -> bool:
    """Tell whether a shop or a site may know its items by this column. An artist's or an album's id is a fact."""
    return folded(name) in _words("id sku asin isbn stockcode parentasin variantsku handle") | _words(
        "item product article", *_ID_ENDINGS
    )
