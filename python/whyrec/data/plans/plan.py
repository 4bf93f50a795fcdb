"""How a source is read, and what is in doubt about that."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

from whyrec.data.plans.kinds import with_weights
from whyrec.data.tables.columns import Column
from whyrec.data.tables.table import Form
from whyrec.domain.ids import id_key
from whyrec.errors import InputError, spelled, warn

# Each role has a setting that picks its column.
PICKS = {
    "user": "user_column",
    "item": "item_column",
    "timestamp": "time_column",
    "basket": "basket_column",
    "quantity": "quantity_column",
    "event": "event_column",
    "rating": "rating_column",
    "status": "status_column",
    "price": "price_column",
    "row_id": "row_id_column",
}
ANY_VALUE = "*"  # In `skip`, it is any but an empty cell, a zero and a no.
NEGATIVE = "<0"  # In `skip`, it is any number below zero.

_FORM = ("encoding", "sheet", "separator", "header", "layout", "skip_bad_lines")
_PLAIN = ("events", "day_first", "no_rating")


@dataclass(frozen=True)
class Plan:
    """What each column of a source means. The caller's settings are a plan with gaps, which sniffing fills."""

    form: Form = field(default_factory=Form)
    # A role that is absent is undecided, and one with no columns is left out. Of several, the first filled one counts.
    roles: Mapping[str, tuple[Column, ...]] = field(default_factory=dict)
    events: bool | None = None  # The rows are a log with repeats, and not ratings.
    kinds: Mapping[str, Any] = field(default_factory=dict)  # The keys are the log's own words.
    skip: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # These values void a row, by column.
    returns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # These values make it a return.
    ignore: tuple[Column, ...] = ()  # These columns have no role, and raise no doubt.
    day_first: bool | None = None
    missing_user: tuple[str, ...] = ()
    no_item: tuple[str, ...] = ()  # The export writes these in a row that is about no item.
    no_rating: float | str | None = None
    item_lists: bool = False  # A row holds several items, in one cell or in each of their columns.
    context: tuple[Column, ...] = ()  # These columns are kept as they are.
    columns: tuple[str, ...] = ()  # The source had these when it was sniffed.
    statuses: tuple[str, ...] = ()  # It had these unknown ones, and they counted.

    @classmethod
    def of(cls, **settings: Any) -> "Plan":
        """Make a plan from the keywords of `read_events` and `read_ratings`."""
        return cls().settled(settings)

    def settled(self, settings: Mapping[str, Any]) -> "Plan":
        """Return a copy with these settings in the place of its own. None says nothing."""
        given = {name: value for name, value in settings.items() if value is not None}
        roles = {role: _columns(given.pop(pick)) for role, pick in PICKS.items() if pick in given}
        # Beside a picked column, the lists are in its cells. Otherwise each line is one.
        in_cells = bool(given.get("item_lists") and {**self.roles, **roles}.get("item"))
        if given.pop("item_lists", False) and not in_cells:
            given["layout"] = "lists"
        kinds = {**self.kinds, **_mapping("kinds", given.pop("kinds", {}))}
        weights = _mapping("weights", given.pop("weights", {}))
        changed = replace(
            self,
            form=replace(self.form, **{name: given.pop(name) for name in _FORM if name in given}),
            roles={**self.roles, **roles},
            kinds=with_weights(kinds, weights) if weights else kinds,
            skip={**self.skip, **_marks("skip", given.pop("skip", {}))},
            returns={**self.returns, **_marks("returns", given.pop("returns", {}))},
            ignore=(*self.ignore, *_columns(given.pop("ignore_columns", ()))),
            missing_user=_texts(given.pop("missing_user", self.missing_user)),
            item_lists=in_cells or (self.item_lists and "item" not in roles),
            context=_columns(given.pop("context", self.context)),
            **{name: given.pop(name) for name in _PLAIN if name in given},
        )
        if given:
            raise TypeError(f"There is no keyword {min(given)!r}.")
        return changed

    def columns_of(self, role: str) -> list[str]:
        return [str(name) for name in self.roles.get(role, ())]

    def column(self, role: str) -> str | None:
        return next(iter(self.columns_of(role)), None)

    @property
    def picked(self) -> list[str]:
        """The columns that have a role."""
        return [name for role in PICKS for name in self.columns_of(role)]

    @property
    def used(self) -> list[str]:
        """The columns that reading looks at."""
        return list(dict.fromkeys([*self.picked, *self.skip, *self.returns, *map(str, self.context)]))

    def to_dict(self) -> dict[str, Any]:
        """Return the plan as a model file holds it."""
        return asdict(self) | {"form": {name: getattr(self.form, name) for name in _FORM}}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Plan":
        own = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        own["form"] = Form(**{name: value for name, value in own["form"].items() if name in _FORM})
        own["roles"] = {role: tuple(names) for role, names in own["roles"].items() if role in PICKS}
        for key in ("skip", "returns"):
            own[key] = {name: tuple(values) for name, values in own.get(key, {}).items()}
        lists: dict[str, Any] = {name: tuple(value) for name, value in own.items() if isinstance(value, list)}
        return cls(**own | lists)


def _columns(pick: Column | Sequence[Column]) -> tuple[Column, ...]:
    picks: Any = pick if isinstance(pick, list | tuple) else [pick]
    return tuple(each for each in picks if each != "none")


def _texts(values: Any) -> tuple[str, ...]:
    texts = tuple(map(id_key, values if isinstance(values, list | tuple | set | frozenset) else [values]))
    if {"...", "<...", "Ellipsis"}.intersection(texts):
        raise InputError('A setting still has "...". Put a value of your data in its place.')
    return texts


def _marks(name: str, value: Any) -> dict[str, tuple[str, ...]]:
    return {str(column): _texts(values) for column, values in _mapping(name, value).items()}


def _mapping(name: str, value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        example = {
            "kinds": {"Order Done": "purchase"},
            "weights": {"view": 0.1},
            "skip": {"status": ["draft"]},
            "returns": {"type": ["refund"]},
        }[name]
        raise InputError(f"{name} is {value!r}. Give it as in {spelled(**{name: example})}.")
    return value


class Answer(NamedTuple):
    """One way to settle a doubt."""

    when: str  # An example is "If it holds the users".
    settings: Mapping[str, Any]  # The user has to supply each value that is `...`.


@dataclass(frozen=True)
class Doubt:
    """Something that the data doesn't settle, and that would change the lists."""

    text: str
    answers: Sequence[Answer] = ()
    stops: bool = False  # Reading can't go on without an answer.
    is_slight: bool = False  # The guess is more often right than wrong, so other doubts come first.

    @property
    def skips(self) -> dict[str, list[str]]:
        """The rows that its first answer would skip, if that leaves no gap."""
        marks = self.answers[0].settings.get("skip", {}) if self.answers else {}
        return {name: values for name, values in marks.items() if ... not in (name, *values)}

    def __str__(self) -> str:
        return " ".join(
            [self.text, *(f"{when}, give {spelled(**settings)}." for when, settings in self.answers)]
        )


def voice(doubts: Sequence[Doubt], source: str, cure: str = "") -> None:
    """Give one message with a line for each doubt. It is an error if any of them must be settled."""
    if not doubts:
        return
    cure = cure * any(doubt.answers for doubt in doubts)
    first, *others = sorted(doubts, key=lambda each: not each.stops)
    if first.stops:
        also = f"\nAlso in doubt:{_numbered(others)}" if others else ""
        raise InputError(f"{source}: {first}{cure}{also}")
    if others:
        warn(f"{source}: {len(doubts)} doubts may change the lists.{cure}{_numbered(doubts)}")
    else:
        warn(f"{source}: {first}{cure}")


def _numbered(doubts: Sequence[Doubt]) -> str:
    return "".join(f"\n{number}. {doubt}" for number, doubt in enumerate(doubts, 1))


def pick(role: str, *columns: Any) -> dict[str, Any]:
    """Return the setting that gives a role these columns, or none."""
    return {PICKS[role]: list(columns) if len(columns) > 1 else columns[0] if columns else "none"}


def ignoring(*columns: str, when: str = "If it changes nothing") -> Answer:
    return Answer(when, {"ignore_columns": list(columns)})
