"""A placement in one variant, and its rules in the terms of one model."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from whyrec.domain.names import LINE
from whyrec.domain.request import Rules, Seen
from whyrec.errors import InputError, warned
from whyrec.explain.wording import read_wording
from whyrec.project.placements import Placement
from whyrec.ranking.query import Query
from whyrec.ranking.ranker import Ranker
from whyrec.ranking.stock import Stock

_OF_A_LINE = 2  # A list has at most this many items of one line, unless the placement says otherwise.
_MUTED = -1.0  # A muted fact is a boost of this strength.
_USUALLY_SEEN: dict[str, Seen] = {
    "recommend": "exclude",
    "popular": "exclude",
    "similar": "include",
    "together": "include",
}


Design = dict[str, Any]  # A design is an experiment's placement, shares and metric.


class Resolved(NamedTuple):
    stock: Stock  # The rules hold for this stock.
    rules: Rules
    faults: list[tuple[str, str]]  # Each rule that names what the model lacks has its key and the cause here.
    # An id that the model lacks is only warned of, since lists of ids outlive their items.
    warnings: list[str]


class Slot:
    def __init__(
        self, name: str, experiment: str, variant: str, placement: Placement, design: Design | None = None
    ):
        """Outside an experiment, its name and the variant's are empty texts."""
        self.name, self.experiment, self.variant, self.placement = name, experiment, variant, placement
        self.design = design
        self.wording = read_wording(placement.wording) if placement.wording else None
        self.is_personal = placement.list in ("recommend", "again")
        self.seen: Seen = (
            "again" if placement.list == "again" else placement.seen or _USUALLY_SEEN[placement.list]
        )
        self._resolved: Resolved | None = None

    def resolved(self, ranker: Ranker) -> Resolved:
        """Look the rules up once for each model, and again when its stock changes."""
        if (resolved := self._resolved) is None or resolved.stock is not ranker.stock:
            token = warned.set(warnings := list[str]())
            try:
                checker = _Checker(ranker)
                rules = checker.rules(self._options(checker))
            finally:
                warned.reset(token)
            resolved = self._resolved = Resolved(
                ranker.stock, rules, checker.faults, list(dict.fromkeys(warnings))
            )
        return resolved

    def within_a_line(self, rules: Rules) -> Rules:
        """Lift the usual cap on lines where `only` asks for little but one line, as a brand's page does."""
        asked = [each.passing for each in rules.filters if each.name.startswith("only")]
        usual = next((cap for cap in rules.caps if cap.name == f"at_most: {LINE}"), None)
        if not asked or usual is None or LINE in self.placement.at_most:
            return rules
        offsets, lines = usual.groups[:2]
        passing = np.logical_and.reduce(asked)
        sizes = np.bincount(lines[np.repeat(passing, np.diff(offsets))], minlength=1)
        own, others = sizes.max(), np.count_nonzero(passing) - sizes.max()
        # A broad filter, such as one on stock, lets most of the other items through too.
        if own <= others or 2 * others >= len(passing) - np.count_nonzero(lines == sizes.argmax()):
            return rules
        return rules._replace(caps=tuple(cap for cap in rules.caps if cap is not usual))

    def _options(self, checker: "_Checker") -> dict[str, Any]:
        """A new model may lack a fact that a rule names. No item has it then, and the placement goes on."""
        own = self.placement
        any_of = [checker.facts("only", [each] if isinstance(each, str) else each) for each in own.only]
        apart = [group for each in own.apart if len(group := checker.facts("apart", each)) > 1]
        boosts = checker.kept("boost", own.boost.items(), lambda pair: {"boost": dict([pair])})
        caps = checker.kept("at_most", own.at_most.items(), lambda pair: {"at_most": dict([pair])})
        pins = [pin.model_dump(by_alias=True) for pin in own.pin]
        # The customer didn't ask for any of this, so a muted fact is a boost too, which no reason cites.
        options = {
            "only": list(filter(None, any_of)),
            "exclude": checker.facts("exclude", own.exclude),
            "deny": list(own.deny),
            "boost": dict.fromkeys(checker.facts("mute", own.mute), _MUTED) | dict(boosts),
            "pin": checker.kept("pin", pins, lambda pin: {"pin": [pin]}),
            "apart": apart if checker.holds("apart", {"apart": apart}) else None,
            "at_most": {LINE: _OF_A_LINE} | dict(caps),
            "diversity": own.diversity,
        }
        allow = own.allow if all(any_of) else ()
        return {name: value for name, value in options.items() if value} | {"allow": allow}


class _Checker:
    """Tries rules one by one, and keeps the faults."""

    def __init__(self, ranker: Ranker):
        self._ranker = ranker
        self.faults: list[tuple[str, str]] = []

    def rules(self, options: dict[str, Any]) -> Rules:
        """Resolve the rules as for a list about items, where every boost is the shop's own."""
        return self._ranker.rules_about_items(Query(**options))

    def holds(self, key: str, options: dict[str, Any]) -> bool:
        try:
            self.rules(options)
        except InputError as error:
            self.faults.append((key, str(error)))
            return False
        return True

    def kept(self, key: str, rules: Iterable[Any], options: Callable[[Any], dict[str, Any]]) -> list[Any]:
        return [rule for rule in rules if self.holds(key, options(rule))]

    def facts(self, key: str, facts: Iterable[str]) -> list[str]:
        return self.kept(key, facts, lambda fact: {"exclude": [fact]})
