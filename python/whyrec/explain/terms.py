"""What one model's sentences call its items and their fans, and what they say that people did."""

import re
from dataclasses import dataclass

from whyrec.domain.catalog import Catalog
from whyrec.domain.kinds import DEFAULT_KINDS, OTHER, Kind
from whyrec.explain.wording import Wording, english

# Episodes are named as products are, but nobody says that they listened to a product.
_OF_WORKS = ("listened to", "watched", "read")
_FANS = {
    "bought": "buyers",
    "viewed": "viewers",
    "watched": "viewers",
    "read": "readers",
    "played": "players",
    "listened to": "listeners",
    "visited": "visitors",
}


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if re.search("(s|x|ch|sh)$", noun) else f"{noun}s"


def _translated(verb: str, wording: Wording) -> str:
    """Return the wording's word for what the English one calls so. A verb of the owner's own stays."""
    keys = (key for key, usual in english().verbs.items() if usual == verb)
    return wording.verbs[key] if (key := next(keys, None)) else verb


def _verb(kind: Kind, catalog: Catalog, wording: Wording) -> str:
    """The wording's verb for the kind comes first, unless the model was told what this kind's is."""
    if kind.name == DEFAULT_KINDS[OTHER].name and catalog.verb:
        return _translated(catalog.verb, wording)
    is_usual = kind.name in DEFAULT_KINDS and DEFAULT_KINDS[DEFAULT_KINDS.code(kind.name)].verb == kind.verb
    is_shipped = wording.language != "en" and kind.name in english().verbs
    if kind.name in wording.own_verbs and (is_usual or not is_shipped):
        return wording.verbs[kind.name]
    return _translated(kind.verb, wording)


@dataclass(frozen=True)
class Terms:
    noun: str  # This is the model's own, in the singular.
    thing: str
    things: str
    fans: str
    verbs: list[str]  # Each kind of event has one.
    usual: int  # Most of the data's rows are of this kind.

    @classmethod
    def of(cls, catalog: Catalog, wording: Wording) -> "Terms":
        usual = OTHER if catalog.like_from is None else catalog.kinds.code("like")
        usual = catalog.calendar.kind if catalog.calendar else usual
        deed = _verb(catalog.kinds[usual], catalog, english())
        noun = catalog.noun or ("product" if deed == "bought" else "title" if catalog.titles else "item")
        if noun == "product" and deed in _OF_WORKS:
            noun = "title"
        thing, _, things = wording.things.get(noun, noun).partition("/")
        if own := wording.nouns["thing"]:
            thing, things = own, ""
        return cls(
            noun.partition("/")[0],
            thing,
            wording.nouns["things"] or things or (_plural(thing) if wording.language == "en" else thing),
            wording.nouns["fans"] or _FANS.get(deed, "fans"),
            [_verb(kind, catalog, wording) for kind in catalog.kinds],
            usual,
        )

    @property
    def names(self) -> dict[str, str]:
        """The names that every template may have."""
        they_did = self.verbs[self.usual]
        return {"thing": self.thing, "things": self.things, "fans": self.fans, "they_did": they_did}
