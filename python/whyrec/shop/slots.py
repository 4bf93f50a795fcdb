"""A placement in one variant, and its rules in the terms of one model."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple

import numpy as np

from whyrec.domain.catalog import Catalog
from whyrec.domain.names import LINE
from whyrec.errors import InputError, warned
from whyrec.explain.wording import Wording, read_wording
from whyrec.models.fitting.fitted import Fitted
from whyrec.project.placements import Pin, Placement
from whyrec.ranking.query import Query

_OF_A_LINE = 2  # the most items of one line in a list, unless the placement says otherwise


class DatedPin(NamedTuple):
    item: str
    rank: int
    start: float
    end: float

    @classmethod
    def of(cls, pin: Pin) -> "DatedPin":
        start = -np.inf if pin.since is None else _moment(pin.since)
        return cls(
            pin.item, pin.rank, start, np.inf if pin.until is None else _moment(pin.until, whole_day=True)
        )


def _moment(when: date, whole_day: bool = False) -> float:
    """In UTC, unless it names its zone."""
    if not isinstance(when, datetime):
        return (
            datetime.combine(when, time(), timezone.utc).timestamp()
            + whole_day * timedelta(days=1).total_seconds()
        )
    return (when if when.tzinfo else when.replace(tzinfo=timezone.utc)).timestamp()


class Rules(NamedTuple):
    options: dict[str, Any]  # for `Query`
    allowed: np.ndarray  # by `allow` and `deny`
    wording: Wording | None
    faults: list[tuple[str, str]]  # the key and the cause, for each rule that names what the model lacks


class Slot:
    def __init__(self, name: str, experiment: str, variant: str, placement: Placement):
        """Outside an experiment, that and the variant are empty texts."""
        self.name, self.experiment, self.variant, self.placement = name, experiment, variant, placement
        self._pins = list(map(DatedPin.of, placement.pin))
        self._wording = read_wording(placement.wording) if placement.wording else None
        self._resolved: tuple[Fitted, Rules] | None = None

    def pins(self, now: float) -> list[DatedPin]:
        return [pin for pin in self._pins if pin.start <= now < pin.end]

    def rules(self, fitted: Fitted) -> Rules:
        if (resolved := self._resolved) is None or resolved[0] is not fitted:
            resolved = self._resolved = fitted, self._resolve(fitted)
        return resolved[1]

    def _resolve(self, fitted: Fitted) -> Rules:
        """A new model may lack a fact that a rule names. No item has it then, and the placement goes on."""
        placement, checker = self.placement, _Checker(fitted)
        allowed = _mask(fitted.catalog, placement.allow) & ~_mask(fitted.catalog, placement.deny)
        any_of = [checker.kept("only", [each] if isinstance(each, str) else each) for each in placement.only]
        caps = {LINE: _OF_A_LINE} if fitted.catalog.facts.has_predicate(LINE) else {}
        caps |= {
            name: most for name, most in placement.at_most.items() if checker.holds("at_most", {name: most})
        }
        apart = [checker.kept("apart", group) for group in placement.apart]
        options = {
            "only": list(filter(None, any_of)),
            "exclude": checker.kept("exclude", placement.exclude),
            "boost": {fact: placement.boost[fact] for fact in checker.kept("boost", placement.boost)},
            "mute": checker.kept("mute", placement.mute),
            "apart": [group for group in apart if len(group) > 1],
            "at_most": caps,
            "diversity": placement.diversity,
            "explain": placement.explain and "short",
        }
        given = {name: value for name, value in options.items() if value}
        return Rules(given, allowed & all(any_of), self._wording, checker.faults)


def _mask(catalog: Catalog, items: tuple[str, ...] | None) -> np.ndarray:
    """An id that the model lacks is passed over, since lists of ids outlive their items."""
    mask = np.full(len(catalog), items is None)
    mask[[number for item in items or () if (number := catalog.items.number(item)) >= 0]] = True
    return mask


class _Checker:
    def __init__(self, fitted: Fitted):
        self._fitted = fitted
        self.faults: list[tuple[str, str]] = []

    def kept(self, key: str, facts: Any) -> list[str]:
        """Those that the model has. A fact is named in one way, whichever rule it is for."""
        return list(self._known(key, facts))

    def _known(self, key: str, facts: Any) -> Iterator[str]:
        return (fact for fact in facts if self.holds(key, [fact], "only"))

    def holds(self, key: str, value: Any, option: str | None = None) -> bool:
        token = warned.set([])
        try:
            self._fitted.rank(Query.of(history=[], n=1, **{option or key: value}))
        except InputError as error:
            self.faults.append((key, str(error)))
            return False
        finally:
            warned.reset(token)
        return True
