"""The table of kinds of event: how much each says of a person's taste, and what it does to their history."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from whyrec import _core
from whyrec.caching import cached_property
from whyrec.errors import InputError, check_number, did_you_mean

# It maps a log's own word to the name of a kind, a weight, or some of the fields of a `Kind`.
KindChanges = Mapping[str, str | float | Mapping[str, Any]]

MOST_KINDS = 127  # An event's kind is stored in one byte.


@dataclass(frozen=True)
class Kind:
    name: str
    weight: float = 0.0
    owns: bool = False  # The person then has the item, as `seen="again"` asks.
    undoes: tuple[str, ...] = ()  # It takes back earlier events of these kinds.
    hides: bool = False  # The item leaves all of that person's lists.
    verb: str = "chose"


_LIKES = ("like", "favorite", "rate", "other")

# A file of format 2 has no table, and holds places among the first nine.
_DEFAULTS = (
    Kind("other", 1.0, owns=True),  # A row of a log that has no kinds and no orders is of this kind.
    Kind("purchase", 1.0, owns=True, verb="bought"),
    Kind("cart", 0.5, verb="picked"),
    Kind("view", 0.2, verb="viewed"),
    Kind("watch", 1.0, owns=True, verb="watched"),
    Kind("play", 1.0, owns=True, verb="played"),
    Kind("click", 0.2, verb="clicked"),
    Kind("read", 1.0, owns=True, verb="read"),
    Kind("like", 1.0, owns=True, verb="liked"),
    Kind("rate", 1.0, owns=True, verb="rated"),
    Kind("listen", 1.0, owns=True, verb="listened to"),
    Kind("download", 1.0, owns=True, verb="downloaded"),
    Kind("follow", 1.0, owns=True, verb="followed"),
    Kind("share", 1.0, verb="shared"),
    Kind("bookmark", 1.0, verb="saved"),
    Kind("favorite", 0.5, owns=True, verb="liked"),
    Kind("wishlist", 0.5, verb="saved"),
    Kind("checkout", 0.5, verb="picked"),
    Kind("impression", verb="saw"),
    Kind("skip", verb="skipped"),
    Kind("return", undoes=("purchase", "other"), verb="returned"),
    Kind("removal", undoes=("cart", "wishlist"), verb="removed"),
    Kind("unlike", undoes=_LIKES, verb="unliked"),
    Kind("dislike", undoes=_LIKES, hides=True, verb="disliked"),
    Kind("unknown", 0.2, verb="looked at"),  # It stands for every word that the table lacks.
)

# Each pattern matches the letters alone, and the first that fits counts.
_SPELLINGS = {
    "removal": r"removal|(product|item)?(remove|delete)d?(from)?(cart|basket|bag|wishlist)?"
    "|(cart|basket|wishlist)(remove|removal|delete)d?|unwish(list)?(ed)?",
    "return": r"(order|item|product)?(return|refund|cancel|cancell)(s|ed|ation)?",
    "unlike": r"un(like|favou?rite|fav)d?|removed?(like|favou?rite)",
    "dislike": r"disliked?|thumbs?down|downvoted?|notinterested",
    "like": r"like[ds]?|thumbs?up|upvoted?",
    "wishlist": r".*wish(list)?",
    "favorite": r"fav(ou?rite)?d?",
    "checkout": r"(begin|start|initiate)?checkout(started)?",
    "cart": r"(product|item)?(add|added)?(to)?(cart|basket|bag)(add|added)?|(product|item)added|atc",
    "purchase": r"(product|item)?(purchase[ds]?|buy|bought)|transaction|sale|sold|paid|order(ed|completed|placed)?"
    "|(completed|placed)order|orderedproduct",
    "view": r"(product|item|page|detail|detailpage)?view(s|ed)?(item|product|content)?|pv|detail",
    "click": r"(product|item)?click(s|ed)?|selectitem",
    "watch": r"watch(ed)?",
    "play": r"play(s|ed)?",
    "listen": r"listen(s|ed)?",
    "rate": r"rat(e|ed|ing)",
    "download": r"download(s|ed)?",
    "follow": r"follow(s|ed)?",
    "share": r"share[sd]?",
    "bookmark": r"bookmark(s|ed)?",
}

# These come in units, so that taking one back leaves the rest. A like is taken back whole.
_IN_UNITS = ("purchase", "cart")
_NEGATIVE = {"purchase": "return", "cart": "removal"}


def _letters(word: str) -> str:
    sign = "-" * bool(re.fullmatch(r"\s*-[\d.]+\s*", word))  # A log may number its kinds -1 and 1.
    return sign + re.sub(r"[\W_]", "", word.casefold())


@lru_cache(maxsize=4096)
def _usual_name(letters: str) -> str | None:
    return next((name for name, forms in _SPELLINGS.items() if re.fullmatch(forms, letters)), None)


@dataclass(frozen=True, eq=False)
class Kinds:
    """An event's kind is a place in this table. A change never moves a kind, so those places stay true."""

    rows: tuple[Kind, ...] = _DEFAULTS
    # These are a log's own words, by their letters alone.
    words: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Kind]:
        return iter(self.rows)

    def __getitem__(self, code: int) -> Kind:
        return self.rows[code]

    def __contains__(self, name: object) -> bool:
        return name in self._codes

    def __getstate__(self) -> dict[str, Any]:
        return {"rows": self.rows, "words": self.words}

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {kind.name: code for code, kind in enumerate(self.rows)}

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {_letters(kind.name): kind.name for kind in self.rows} | dict(self.words)

    def name_of(self, word: str) -> str:
        """Name a word's kind, as 'cart' for 'Add To Cart'. A word that the table lacks stays, in lower case."""
        letters = _letters(word)
        if (name := self._by_letters.get(letters)) is not None:
            return name
        usual = _usual_name(letters)
        return word.strip().lower() if usual is None else self._by_letters[usual]

    def code(self, word: str) -> int:
        """Return a kind's code. A word that the table lacks gets that of `unknown`."""
        return self._codes.get(self.name_of(word), self._codes["unknown"])

    def signed(self, name: str, quantity: float) -> tuple[str, float]:
        """Return an event's kind and quantity, where a negative purchase is a return and a negative cart a removal.

        A quantity of 0 cancels an order's line. Exports also write it for a view, where it means nothing.
        """
        if quantity < 0 and name in _NEGATIVE:
            return _NEGATIVE[name], -quantity
        if name in _NEGATIVE or name in _NEGATIVE.values():
            return name, abs(quantity)
        return name, quantity if quantity > 0 else 1.0

    def spelled(self, word: str | None, quantity: float | None) -> tuple[str | None, float | None]:
        """Return an event's kind and quantity as the store keeps them. What is missing or unknown stays so."""
        name = (word and self.name_of(word)) or None
        if quantity is None or (name is not None and name not in self):
            return name, quantity
        if name is None and quantity >= 0:
            return None, quantity
        return self.signed(name or "purchase", quantity)

    # These columns are indexed by an event's kind.

    @cached_property
    def weights(self) -> np.ndarray:
        return np.array([kind.weight for kind in self.rows], float)

    @cached_property
    def owns(self) -> np.ndarray:
        return np.array([kind.owns for kind in self.rows])

    @cached_property
    def hides(self) -> np.ndarray:
        return np.array([kind.hides for kind in self.rows])

    @cached_property
    def undoing(self) -> np.ndarray:
        return np.array([bool(kind.undoes) for kind in self.rows])

    @cached_property
    def returning(self) -> np.ndarray:
        return np.array(["purchase" in kind.undoes for kind in self.rows])

    @cached_property
    def native(self) -> _core.Kinds:
        """A basket of purchases or returns is an order, which happens once. Any other is only a visit."""
        return _core.Kinds(
            [
                (
                    [self._codes[name] for name in kind.undoes],
                    any(name in _IN_UNITS for name in kind.undoes),
                    kind.name == "purchase" or "purchase" in kind.undoes,
                    kind.hides,
                )
                for kind in self.rows
            ]
        )

    def changed(self, changes: KindChanges | None) -> "Kinds":
        """Apply a user's changes, such as {"view": 0.1, "banner": "impression", "quote": {"weight": 0.6}}."""
        if changes is None:
            return self
        if not isinstance(changes, Mapping):
            raise InputError(
                f"kinds is {changes!r}. Give a meaning for each word, as in {{'sold': 'purchase'}}."
            )
        # New kinds come first, so that a word or an undoing may name one whatever the order of the changes.
        table = self
        for word, change in changes.items():
            if not isinstance(change, str) and table.name_of(str(word)) not in table:
                table = table._with(Kind(table.name_of(str(word))))
        for word, change in changes.items():
            if isinstance(change, str):
                table = replace(table, words={**table.words, _letters(str(word)): table._known(change)})
        table._check_words()
        for word, change in changes.items():
            if not isinstance(change, str):
                fields = change if isinstance(change, Mapping) else {"weight": change}
                table = table._with(table._edited(str(word), fields, self.name_of(str(word)) not in self))
        return table

    def _check_words(self) -> None:
        """Tables and the store hold a kind's name, which is looked up again. So it must stand for itself."""
        for word, name in self.words.items():
            if (other := self.name_of(name)) != name:
                raise InputError(
                    f"{word!r} is to mean {name!r}, but {name!r} is to mean {other!r}. "
                    f"Give one of them a weight instead, as in {{{name!r}: 0}} or {{{word!r}: 0.2}}."
                )

    def changes(self) -> dict[str, Any]:
        """Return the changes that turn the default table into this one."""
        edited = [asdict(kind) for kind in self.rows if kind not in _DEFAULTS]
        return {fields.pop("name"): fields for fields in edited} | dict(self.words)

    def _with(self, kind: Kind) -> "Kinds":
        rows = {each.name: each for each in self.rows} | {kind.name: kind}
        if len(rows) > MOST_KINDS:
            raise InputError(f"There are over {MOST_KINDS} kinds of event. Give several words the same kind.")
        return replace(self, rows=tuple(rows.values()))

    def _known(self, word: Any) -> str:
        if (name := self.name_of(str(word))) not in self:
            hint = did_you_mean(name, self._codes) or f" There are: {', '.join(self._codes)}."
            raise InputError(f"{word!r} is no kind of event.{hint}")
        return name

    def _edited(self, word: str, fields: Mapping[str, Any], is_new: bool) -> Kind:
        checked = {name: self._checked(word, name, value) for name, value in fields.items()}
        if is_new and not checked.keys() & {"weight", "undoes", "hides"}:
            raise InputError(f"The new kind {word!r} has no weight. Give one: a purchase has 1, a view 0.2.")
        if is_new:
            checked.setdefault("owns", checked.get("weight", 0) >= 1)
        kind = replace(self[self.code(word)], **checked)
        if kind.undoes and kind.weight:
            raise InputError(f"{word!r} takes events back, so it can't have a weight. Leave that out.")
        return kind

    def _checked(self, word: str, name: str, value: Any) -> Any:
        if name == "weight":
            return float(check_number(f"The weight of {word}", value, 0, whole=False))
        if name == "undoes" and isinstance(value, str | list | tuple):
            return tuple(map(self._known, [value] if isinstance(value, str) else value))
        if (name in ("owns", "hides") and isinstance(value, bool)) or (
            name == "verb" and isinstance(value, str)
        ):
            return value
        raise InputError(
            f"The kind {word!r} has {name} = {value!r}. A kind has a weight (a number), owns and hides "
            "(true or false), undoes (other kinds) and a verb (text)."
        )


DEFAULT_KINDS = Kinds()
OTHER, PURCHASE, RATE, UNKNOWN = map(DEFAULT_KINDS.code, ("other", "purchase", "rate", "unknown"))
