"""What a catalog's items are called, and what people do with them, as far as the data shows it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd

from whyrec.data.lines import are_product_names
from whyrec.domain.names import WORDS, object_name, predicate_name

# These are words of a column's name, as in "movieId" or "hours_played".
_NOUNS_BY_COLUMN = {
    "film": "movie film",
    "book": "book isbn",
    "track": "track song",
    "album": "album",
    "artist": "artist",
    "game": "game playtime",
    "place": "place venue poi",
    "restaurant": "restaurant",
    "hotel": "hotel",
    "recipe": "recipe",
    "course": "course",
    "video": "video",
    "product": "product sku asin",
}
_VERBS_BY_COLUMN = {
    "played": "playtime played",
    "listened to": "listens listened scrobbles",
    "watched": "watched watchtime",
    "bought": "purchases purchased bought",
    "viewed": "views pageviews",
    "clicked": "clicks",
    "visited": "visits checkins",
}
_NOUNS_BY_PREDICATE = {
    "title": "episodes|seasons",  # These may be series or films.
    "film": "director|directors|directed by|starring",
    "track": "artist|album|performer",
    "book": "author|authors|isbn",
    "game": "developer|developers",
    "recipe": "servings|serves|prep time|preptime|cook time|cooktime",
    "restaurant": "cuisine",
    "course": "instructor|instructors",
    "place": "city|latitude|lat|address|neighborhood|neighbourhood",
    "product": "brand|price|unitprice|vendor|manufacturer",
}
_NOUNS_BY_OBJECT = {
    "film": "animation|documentary|film-noir|western",
    "artist": "rock|pop|jazz|hip-hop|hip hop|metal|folk|punk|electronic|blues|soul|reggae|classical",
    "game": "rpg|multiplayer|singleplayer|single-player|fps|platformer|shooter|co-op|simulation|strategy",
}
_SIGNS = {"film": 2, "artist": 5, "game": 3}  # A catalog must have this many of those objects.
_GAME_TITLE = re.compile(r"(?i)\b(dlc|simulator|multiplayer|season pass|tycoon|game of the year)\b")
_VERBS = {
    "game": "played",
    "artist": "listened to",
    "track": "listened to",
    "album": "listened to",
    "film": "watched",
    "video": "watched",
    "book": "read",
    "place": "visited",
    "restaurant": "visited",
}


def _named_by(columns: Iterable[str], table: dict[str, str]) -> str | None:
    words = {word.lower() for name in columns for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", str(name))}
    return next((key for key, signs in table.items() if words.intersection(signs.split())), None)


def guess_noun(
    predicates: Collection[str], objects: Collection[str], titles: Sequence[str] = ()
) -> str | None:
    """Guess from the short names of a catalog's predicates and objects, in lower case, and from its titles."""
    titles = [title for title in titles[:5000] if title]
    stated = _by_predicates(predicates)
    if stated not in (None, "product"):
        return stated
    if sum(bool(_GAME_TITLE.search(title)) for title in titles) > max(2, 0.005 * len(titles)):
        return "game"
    if noun := stated or _by_objects(objects, titles):
        return noun
    return "product" if are_product_names(titles) else None


def _by_predicates(predicates: Collection[str]) -> str | None:
    for noun, signs in _NOUNS_BY_PREDICATE.items():
        if _has_any(predicates, signs):
            return _of_a_cuisine(predicates) if noun == "restaurant" else noun
    return None


def _has_any(predicates: Collection[str], signs: str) -> bool:
    return any(sign in predicates for sign in signs.split("|"))


def _of_a_cuisine(predicates: Collection[str]) -> str | None:
    """Restaurants, recipes and dishes all have one, and no noun is better than a wrong one."""
    if _has_any(predicates, _NOUNS_BY_PREDICATE["place"]):
        return "restaurant"
    is_sold = _has_any(predicates, _NOUNS_BY_PREDICATE["product"])
    return "recipe" if "ingredients" in predicates and not is_sold else None


def _by_objects(objects: Collection[str], titles: Sequence[str]) -> str | None:
    for noun, signs in _NOUNS_BY_OBJECT.items():
        if sum(sign in objects for sign in signs.split("|")) >= _SIGNS[noun]:
            are_songs = noun == "artist" and 2 * sum(" - " in title for title in titles) > len(titles)
            return "track" if are_songs else noun
    return None


def guess_verb(noun: str | None, columns: Iterable[str] = ()) -> str | None:
    """Guess a verb for rows that are neither ratings nor events of a named kind."""
    return _named_by(columns, _VERBS_BY_COLUMN) or _VERBS.get(noun or "")


def propose(
    columns: Iterable[str], facts: pd.DataFrame | None = None, titles: Mapping[str, str] | None = None
) -> tuple[str | None, str | None]:
    """Propose a noun and a verb from the header of the rows and from the catalog. Either is None where nothing tells.

    >>> propose(["userID", "artistID", "weight"])
    ('artist', 'listened to')
    """
    columns = list(columns)
    predicates: set[str] = set()
    objects: set[str] = set()
    if facts is not None:
        predicates = {predicate_name(each).casefold() for each in facts["predicate"].unique()}
        objects = {
            object_name(each).casefold() for each in facts["object"][facts["predicate"] != WORDS].unique()
        }
    noun = _named_by(columns, _NOUNS_BY_COLUMN) or guess_noun(
        predicates, objects, list((titles or {}).values())
    )
    return noun, guess_verb(noun, columns)
