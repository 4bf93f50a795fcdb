"""A plan while it is being sniffed, and the columns that could fill a role in it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from whyrec.data.plans.names import Fit, fit_of, usual_place
from whyrec.data.plans.plan import PICKS, Answer, Doubt, Plan
from whyrec.data.plans.sample import ENOUGH, Cells, Sample
from whyrec.data.tables.table import Table, stretches

KnownIds = Callable[[], Collection[str]]  # It is called only where they would settle something.


class Candidate(NamedTuple):
    name: str
    fit: Fit
    place: int | None  # This is its place among the groups of the role's usual names.
    cells: Cells

    @property
    def is_usual(self) -> bool:
        return self.place is not None

    @property
    def rank(self) -> tuple[int, int]:
        """The lower the better. A usual name comes before others that fit as well."""
        if self.place is None:
            return 1 + self.fit, 0
        if self.fit == Fit.EXACT:
            return 0, 0
        return 1 if self.fit in (Fit.SURE, Fit.BY_NAME) else 3, self.place - 10


@dataclass
class Draft:
    table: Table
    given: Plan  # The caller said this.
    plan: Plan
    sample: Sample
    known_items: KnownIds = tuple
    doubts: list[Doubt] = field(default_factory=list)
    explained: set[str] = field(default_factory=set)  # These columns have no role, and need no further doubt.
    doubted: list[str] = field(default_factory=list)  # A doubt names these of them.

    @property
    def free(self) -> list[str]:
        taken = {*self.plan.picked, *self.plan.context, *self.plan.ignore}
        return [name for name in self.table.names if name not in taken]

    @property
    def unexplained(self) -> list[str]:
        settled = {*self.explained, *self.plan.skip, *self.plan.returns}
        return [name for name in self.free if name not in settled]

    @property
    def has_evidence(self) -> bool:
        return len(self.sample) >= ENOUGH

    @property
    def is_whole(self) -> bool:
        """Whether the sample was drawn from all rows."""
        return len(stretches(self.table.frame)) == len(self.table.frame)

    def is_open(self, role: str) -> bool:
        return role not in self.plan.roles

    def is_lacking(self, role: str) -> bool:
        """Tell whether it has no column, although the caller didn't say so."""
        return not self.plan.roles.get(role) and role not in self.given.roles

    def has_asked(self, role: str, stops: bool = False) -> bool:
        """Tell whether a doubt, or one that `stops`, is about the role's column."""
        firsts = (doubt.answers[0] for doubt in self.doubts if doubt.answers and doubt.stops >= stops)
        return any(PICKS[role] in answer.settings for answer in firsts)

    def cells(self, role: str) -> Cells | None:
        names = self.plan.columns_of(role)
        if not names:
            return None
        return self.sample.joined(tuple(names), self.plan.missing_user if role == "user" else ())

    def candidates(self, role: str) -> list[Candidate]:
        """Return the free columns whose names fit, the best first."""
        fits = ((name, fit_of(role, name)) for name in self.free)
        found = [
            Candidate(name, fit, usual_place(role, name), self.sample[name])
            for name, fit in fits
            if fit is not None
        ]
        return sorted(found, key=lambda each: each.rank)

    def take(self, role: str, *names: str) -> None:
        self.change(roles={**self.plan.roles, role: names})

    def change(self, **fields: Any) -> None:
        self.plan = replace(self.plan, **fields)

    def doubt(
        self,
        text: str,
        *answers: Answer,
        about: Collection[str] = (),
        stops: bool = False,
        is_slight: bool = False,
    ) -> None:
        self.doubts.append(Doubt(text, answers, stops, is_slight))
        self.explained.update(about)
        self.doubted.extend(about)
