"""How a model's data was read. The model keeps that, so that a later export is read in the same way."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from whyrec.data.plans.plan import Plan
from whyrec.errors import InputError

_OF_THE_CATALOG = ("id_column", "title_column", "text", "image", "catalog_sheet", "catalog_encoding")


class Reading(NamedTuple):
    plan: Plan | None = None
    catalog: Mapping[str, Any] = {}  # These are keywords of `read_dataset`.

    @classmethod
    def of(cls, plan: Plan | None, keywords: Mapping[str, Any]) -> "Reading":
        return cls(plan, {name: keywords[name] for name in _OF_THE_CATALOG if keywords.get(name) is not None})

    @classmethod
    def kept_in(cls, stored: Mapping[str, Any] | None) -> "Reading":
        """Restore it from `Fitted.plan`."""
        if not stored:
            return cls()
        try:
            return cls.of(stored["events"] and Plan.from_dict(stored["events"]), stored["catalog"])
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(
                "The model's plan for reading its data is damaged. Fit the model again."
            ) from error

    def to_dict(self) -> dict[str, Any] | None:
        if self.plan is None and not self.catalog:
            return None
        return {"events": self.plan and self.plan.to_dict(), "catalog": dict(self.catalog)}

    def under_a_project(self) -> "Reading":
        """A project file has the last word, also where a line was taken out of it. So only the guesses stay."""
        if (plan := self.plan) is None:
            return Reading()
        roles = {role: names for role, names in plan.roles.items() if role != "price"}
        guesses = Plan(
            roles=roles,
            events=plan.events,
            day_first=plan.day_first,
            columns=plan.columns,
            statuses=plan.statuses,
        )
        return Reading(guesses)
