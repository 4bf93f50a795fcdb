"""The items, and all that is known of them before any model is fitted."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.caching import cached_property
from whyrec.domain.calendar import Calendar
from whyrec.domain.facts import Facts
from whyrec.domain.ids import Ids, id_key, listed
from whyrec.domain.interactions import Semantics
from whyrec.domain.kinds import DEFAULT_KINDS, PURCHASE, Kinds
from whyrec.domain.names import LINE
from whyrec.domain.titles import Index, first_alike
from whyrec.domain.vectors import ItemVectors
from whyrec.errors import InputError, counted, warn
from whyrec.text import listing


@dataclass(frozen=True, eq=False)
class Catalog:
    # The most rated come first, and then the lower id. Items added later follow. Equal scores keep this order.
    items: Ids
    titles: list[str] | None  # An item without a title has an empty one.
    facts: Facts
    counts: np.ndarray  # Each rated item has this many training rows.
    like_from: float | None
    calendar: Calendar | None = None  # Only a log of events has one.
    # These items are charges, such as postage.
    fees: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    ordered: bool = False  # The order of a plain list of items counts as their order in time.
    top_rating: float | None = None  # This is the highest rating that training saw.
    noun: str | None = None  # An item is called this, such as "game" or "person/people".
    verb: str | None = None  # A row without a kind or a rating stands for this, such as "played".
    kinds: Kinds = DEFAULT_KINDS
    one_per_title: bool = True  # It is false for a file of format 1 or 2, which keeps its lists.
    timed: bool = False  # A file of format 1 has times, though a plain list has no order for it.
    vectors: ItemVectors | None = None

    def __len__(self) -> int:
        return len(self.items)

    @property
    def rated(self) -> int:
        return len(self.counts)

    @property
    def has_orders(self) -> bool:
        """Whether it is of a log of purchases, so that a basket is an order and not a visit."""
        return self.calendar is not None and self.calendar.kind == PURCHASE

    @cached_property
    def semantics(self) -> Semantics:
        if self.calendar is None:
            timed = self.ordered or self.timed
            return Semantics(self.kinds, timed=timed, dated=timed)
        dated = self.calendar.now is not None
        return Semantics(self.kinds, is_log=True, timed=True, dated=dated, usual=self.calendar.kind)

    @cached_property
    def popularity(self) -> np.ndarray:
        """The scores for someone unknown: what sells now, or else what was chosen most. A family counts as one."""
        selling = self.calendar.selling if self.calendar else None
        own = np.pad(self.counts if selling is None else selling, (0, len(self) - self.rated)).astype(float)
        return own if self.families is None else np.bincount(self.families, own)[self.families]

    @cached_property
    def unit_vectors(self) -> np.ndarray:
        """An encoder's, for each item. An item without one has a zero row."""
        assert self.vectors is not None
        return self.vectors.among(self.items)

    @cached_property
    def trend(self) -> np.ndarray:
        """How well each rated item sells now, against its past and against the others. 1 without dates."""
        selling = self.popularity[: self.rated].clip(0)
        return (selling * (self.counts.sum() / max(selling.sum(), 1e-9)) + 3) / (self.counts + 3)

    @cached_property
    def merchandise(self) -> np.ndarray | None:
        """Which items are no fees, unless all are."""
        return ~np.isin(np.arange(len(self)), self.fees) if len(self.fees) else None

    @cached_property
    def families(self) -> np.ndarray | None:
        """The first item of each item's family, which may be itself. It is None where no family is declared."""
        if self.facts.family is None:
            return None
        members, families = self.facts.holds[:, np.flatnonzero(self.facts.under(self.facts.family))].nonzero()
        return _firsts(len(self), members, len(self) + families)

    @cached_property
    def family_members(self) -> tuple[np.ndarray, np.ndarray]:
        """Compressed rows, in which the first item of each family has all of its members."""
        assert self.families is not None
        members = np.argsort(self.families, kind="stable")
        return self.families[members].searchsorted(np.arange(len(self) + 1)), members

    @cached_property
    def editions(self) -> np.ndarray | None:
        """The first item with each item's family or its title. It is None if no two items share either."""
        items = np.arange(len(self))
        namesakes = first_alike(self.titles) if self.titles and self.one_per_title else items
        relatives = items if self.families is None else self.families
        firsts = _firsts(len(self), np.r_[items, items], np.r_[namesakes, relatives])
        return firsts if (firsts != items).any() else None

    def title(self, item: int) -> str:
        return (self.titles and self.titles[item]) or self.items.keys[item]

    def list_titles(self, items: np.ndarray, most: int = 3) -> str:
        """List the first few titles, as in 'Fargo, Heat, Casino and 4 more'."""
        more = [f"{len(items) - most} more"] if len(items) > most else []
        return listing([*map(self.title, items[:most]), *more])

    def number(self, item: Any) -> int:
        if (number := self.items.number(item)) < 0:
            raise self._lacks(id_key(item))
        return number

    def find(self, text: str) -> int:
        """Find an item by title, or else by id."""
        found = self._by_title.matches(text)
        if len(found) > 1:
            raise InputError(f"{text!r} fits several items. Give the id of one: {self._offers(found[:8])}.")
        return found[0] if found else self.number(text)

    def has(self, text: str) -> bool:
        """Tell whether the text is an id or a title. This is quick, where an error would look for near titles."""
        return self.items.number(text) >= 0 or bool(self.titled_as(text))

    def titled_as(self, text: str) -> list[int]:
        return self._by_title.matches(text)

    def typed(self, text: str) -> int:
        """Find an item by id, or else by title. On the command line, one option takes both."""
        if (number := self.items.number(text)) < 0:
            return self.find(text)
        if others := [item for item in self._by_title.matches(text) if item != number]:
            warn(f"Took {text!r} as the id of {self.title(number)!r}, and not as {self._offers(others[:3])}.")
        return number

    def search(self, text: str, most: int) -> list[int]:
        """Find items whose id or title this is, or is near to."""
        exact = [number for number in [self.items.number(text)] if number >= 0] + self._by_title.matches(text)
        return list(dict.fromkeys(exact + self._by_title.near(text, most)))[:most]

    @cached_property
    def _by_title(self) -> Index:
        return Index(self.titles or [])

    def _offers(self, items: list[int]) -> str:
        return " or ".join(f"{self.title(item)!r} (id {self.items.keys[item]})" for item in items)

    def _lacks(self, text: str) -> InputError:
        if named := self._by_title.matches(text):
            return InputError(
                f"{text!r} is a title, and no id. Give model.find({text!r}), or the id of {self._offers(named[:3])}."
            )
        close = self._by_title.near(text)
        cure = (
            f"Did you mean {self._offers(close)}?" if close else f"Its ids look like {self.items.keys[0]!r}."
        )
        return InputError(f"The model has no item {text!r}. {cure}")

    def known(self, items: Any, name: str) -> np.ndarray:
        """Return the numbers of the items. An unknown one gets -1, and a warning counts those."""
        if hasattr(items, "columns") or getattr(getattr(items, "dtype", None), "kind", "") == "b":
            raise InputError(f"Give {name} as a list or a column of ids, not as a table or a mask.")
        items = listed(items)
        numbers = self.items.numbers(items)
        if (numbers < 0).any():
            unknown = sorted({id_key(item) for item, n in zip(items, numbers, strict=True) if n < 0})
            warn(f"Skipped {counted(len(unknown), 'unknown item')} in {name}, such as {unknown[0]!r}.")
        return numbers

    def stating(self, facts: pd.DataFrame) -> "Catalog":
        """Return a copy with those of the facts that are about its items."""
        rows = self.items.numbers(facts["item"])
        return replace(self, facts=self.facts.stating(facts[rows >= 0], rows[rows >= 0], len(self)))

    def stated(self) -> pd.DataFrame | None:
        """Return the table that `stating` took, if it has facts."""
        facts = self.facts
        rows, features = facts.holds.multiply(
            (facts.people == 0) & ~(facts.under(LINE) & facts.found_lines)
        ).nonzero()
        names = {"predicate": facts.predicates, "object": facts.objects}
        names |= {"predicate_label": facts.predicate_labels, "object_label": facts.object_labels}
        table = pd.DataFrame({name: np.array(each, object)[features] for name, each in names.items()})
        if len(facts.lone):
            table["taggers"] = np.where(np.isin(features, facts.lone), 1, np.nan)
        values = np.full(len(rows), np.nan)
        for predicate, measures in facts.measures.items():
            values = np.where(table["predicate"] == predicate, measures[rows], values)
        return table.assign(item=self.items.values.take(rows), value=values) if len(rows) else None

    def strangers(self, first: int) -> np.ndarray:
        """Return the items from `first` up that share no fact with a rated one."""
        holds = self.facts.holds
        shared = holds[: self.rated].sum(axis=0) * self.facts.public
        return first + np.flatnonzero(holds[first:] @ shared == 0)

    def of_rated(self) -> "Catalog":
        """Return a copy without the items that were added."""
        if len(self) == self.rated:
            return self
        facts = replace(self.facts, holds=self.facts.holds[: self.rated])
        return replace(self, items=Ids(self.items.values[: self.rated]), facts=facts)

    def titled(self, names: dict[str, str] | None) -> "Catalog":
        if names is None and self.titles is None:
            return self
        old = self.titles or []
        old = old + [""] * (len(self) - len(old))
        new = [title or (names or {}).get(key, "") for key, title in zip(self.items.keys, old, strict=True)]
        return replace(self, titles=new)


def _firsts(items: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Find the first item that these links join each item to. A link may run through a number beyond the items."""
    from scipy.sparse.csgraph import connected_components

    size = max(items, int(right.max(initial=0)) + 1)
    links = sparse.csr_array((np.ones(len(left)), (left, right)), (size, size))
    groups = connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups[:items]].astype(np.int32)
