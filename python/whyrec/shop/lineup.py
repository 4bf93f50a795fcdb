"""The placements and experiments of one reading of the project file."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from whyrec.domain.kinds import Kinds
from whyrec.errors import InputError, did_you_mean
from whyrec.project import Project
from whyrec.shop.attribution import Accounting
from whyrec.shop.shown import DAY
from whyrec.shop.slots import Design, Slot


def dealt(experiment: str, user: str, shares: Mapping[str, float]) -> str:
    """Return a person's variant. It is the same in every worker, and unrelated to theirs in another experiment."""
    digest = hashlib.blake2b(f"{experiment}\n{user}".encode(), digest_size=8).digest()
    point = int.from_bytes(digest, "big") / 2**64
    for variant, share in shares.items():
        if (point := point - share) < 0:
            return variant
    return variant


class Lineup:
    def __init__(self, project: Project):
        self.project = project
        self.plain = {name: Slot(name, "", "", each) for name, each in project.placements.items()}
        self.variants: dict[str, dict[str, Slot]] = {}  # The keys are placements.
        self.designs: dict[str, Design] = {}  # The keys are experiments.
        self._experiments: dict[str, str] = {}  # The keys are placements.
        for name, experiment in project.experiments.items():
            varied = experiment.placement
            self._experiments[varied] = name
            self.designs[name] = {
                "placement": varied,
                "shares": experiment.shares,
                "metric": experiment.metric,
            }
            self.variants[varied] = {
                variant: Slot(
                    varied, name, variant, project.placements[varied].changed(changes), self.designs[name]
                )
                for variant, changes in experiment.variants.items()
            }
        self.slots = [
            *self.plain.values(),
            *(each for own in self.variants.values() for each in own.values()),
        ]
        self._rest_days = dict.fromkeys(self.plain, 0.0)
        for slot in self.slots:
            if slot.placement.rest_after:
                self._rest_days[slot.name] = max(self._rest_days[slot.name], slot.placement.rest_days)

    @property
    def models(self) -> set[Path]:
        """The other model files that placements name."""
        return {slot.placement.model for slot in self.slots if slot.placement.model}

    def accounting(self, kinds: Kinds) -> Accounting:
        goal = kinds.name_of(self.project.events.goal or "purchase")
        return Accounting(kinds, goal, self.project.results.credit_days * DAY)

    def overview(self) -> list[dict[str, Any]]:
        return [
            {
                "placement": name,
                "list": slot.placement.list,
                "experiment": self._experiments.get(name),
                "variants": list(self.variants.get(name, ())),
            }
            for name, slot in self.plain.items()
        ]

    def keys_of(self, slot: Slot, key: str) -> tuple[str, ...]:
        """Tell where the project file sets one of a slot's keys."""
        experiment = self.project.experiments.get(slot.experiment)
        if experiment and key in experiment.variants[slot.variant].model_fields_set:
            return "experiments", slot.experiment, "variants", slot.variant, key
        return "placements", slot.name, key

    def check_names(self, names: Sequence[str]) -> None:
        if len(set(names)) < len(names):
            raise InputError("A placement is named twice. Give each once.")
        for name in names:
            if not self.plain:
                raise InputError(
                    "There are no placements. Add one to the project file, such as [placements.home]."
                )
            if name not in self.plain:
                hint = did_you_mean(name, self.plain) or f" There are: {', '.join(self.plain)}."
                raise InputError(f"There is no placement {name!r}.{hint}")

    def experiments_of(self, names: Sequence[str]) -> list[str]:
        return [self._experiments[name] for name in names if name in self._experiments]

    def rest_days(self, names: Sequence[str]) -> float:
        """Tell how far back showings count, or 0 if none of these placements rests its items."""
        return max(self._rest_days.values()) if any(self._rest_days[name] for name in names) else 0

    def slot(self, name: str, user: str | None, assigned: Mapping[str, str]) -> Slot:
        """Return what a placement is for this person. Someone without an id takes no part in an experiment.

        Args:
            assigned: The variants that they have been shown before, by experiment.
        """
        if user is None or (experiment := self._experiments.get(name)) is None:
            return self.plain[name]
        variants = self.variants[name]
        if (earlier := assigned.get(experiment)) in variants:
            return variants[earlier]
        return variants[dealt(experiment, user, self.designs[experiment]["shares"])]

    def variant(self, name: str, variant: str) -> Slot:
        variants = self.variants.get(name, {})
        if variant not in variants:
            known = f"It has: {', '.join(variants)}." if variants else "It has no experiment."
            raise InputError(f"The placement {name!r} has no variant {variant!r}. {known}")
        return variants[variant]
