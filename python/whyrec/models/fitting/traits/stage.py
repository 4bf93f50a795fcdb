"""From a fitted scorer, a table of users and the context of events to the lifts that help."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.caching import cached_property
from whyrec.data.context import PLACING, with_time
from whyrec.data.tables.columns import folded
from whyrec.data.tables.table import shown
from whyrec.data.traits import attributes_of, restated
from whyrec.domain.catalog import Catalog
from whyrec.domain.ids import Ids
from whyrec.domain.traits import FEWEST_PEOPLE, HOUR, WEEKDAY, Attributes
from whyrec.errors import InputError, counted, log, spelled, warn
from whyrec.evaluation.gains import FEWEST_CASES
from whyrec.models.fitting.training import Training
from whyrec.models.fitting.traits import choices
from whyrec.models.fitting.traits.validation import Finding, Validation
from whyrec.resources import one_blas_thread
from whyrec.scoring.lifts import LENGTHS, Lifts
from whyrec.scoring.pooled import Pooled
from whyrec.scoring.scorer import Scorer
from whyrec.text import listing


@dataclass(frozen=True, eq=False)
class FittedTraits:
    """Lifts are kept even where they don't help, so that a refit tries the same columns again."""

    attributes: Attributes | None = None  # A model that holds no histories lacks these too.
    by_attributes: Lifts | None = None
    by_context: Lifts | None = None

    @property
    def used_attributes(self) -> Attributes | None:
        return self.attributes if self.by_attributes and self.by_attributes.is_used else None

    @cached_property
    def uses_time(self) -> bool:
        lifts = self.by_context
        weights = dict(zip(lifts.traits.names, lifts.weights, strict=True)) if lifts else {}
        return bool(weights.get(HOUR) or weights.get(WEEKDAY))

    def lifts_for(self, catalog: Catalog, cite: tuple[str, ...]) -> list[Lifts | None]:
        """Return those by attributes and by context, for a model with these families and this setting."""
        firsts, cited = (
            None if catalog.families is None else catalog.families[: catalog.rated],
            set(map(folded, cite)),
        )
        return [
            each
            and replace(
                each, firsts=firsts, allowed=tuple(n for n in each.traits.names if folded(n) in cited)
            )
            for each in (self.by_attributes, self.by_context)
        ]

    def describing(self, statements: pd.DataFrame) -> "FittedTraits":
        """Add these attributes of some people. A value that the fit didn't keep counts for nothing."""
        if self.by_attributes is None:
            raise InputError(
                f"The model was fitted without attributes. Fit it with {spelled(users=...)} first."
            )
        return replace(self, attributes=restated(self.attributes, self.by_attributes.traits, statements))

    @property
    def context_columns(self) -> list[str] | None:
        """What `context=` named."""
        if self.by_context is None:
            return None
        return [name for name in self.by_context.traits.names if name not in (HOUR, WEEKDAY)]

    @property
    def notes(self) -> list[str]:
        return [line for each in (self.by_attributes, self.by_context) if each for line in each.report]


@dataclass(frozen=True, eq=False)
class Stage:
    data: Training
    users: Ids  # These own the data's histories.
    scorer: Scorer

    @one_blas_thread()
    def fit(self, statements: pd.DataFrame | None, context: pd.DataFrame | None) -> FittedTraits:
        attributes = None if statements is None else attributes_of(statements)
        return FittedTraits(
            attributes,
            None if attributes is None else self._by_attributes(attributes),
            None if context is None else self._by_context(with_time(context)),
        )

    def refit(
        self, old: FittedTraits, items: Ids, statements: pd.DataFrame | None, context: pd.DataFrame | None
    ) -> FittedTraits:
        """What the new data says too little of stays as it was. `items` are those of the old model."""
        if statements is None and old.attributes is not None:
            statements = old.attributes.table()
        if context is not None and set(with_time(context).columns) <= set(PLACING):
            context = None
        new = self.fit(statements, context)
        by_attributes = self._better(new.by_attributes, old.by_attributes, items)
        attributes = new.attributes if by_attributes is new.by_attributes else None
        return FittedTraits(attributes, by_attributes, self._better(new.by_context, old.by_context, items))

    def _better(self, new: Lifts | None, old: Lifts | None, items: Ids) -> Lifts | None:
        if old is None or (new is not None and (old.kind == "attribute" or _covers(new, old))):
            return new
        log.info(
            f"The data lacks most of the {_NAMES[old.kind].lower()}, so what the model had learned of that stays."
        )
        numbers = items.numbers(self.data.catalog.items.values[: self.data.catalog.rated])
        numbers[numbers >= old.counts.shape[1]] = -1
        counts = sparse.hstack([old.counts, sparse.csr_array((len(old.traits), 1), dtype=np.float32)], "csr")
        shares = np.pad(old.shares, ((0, 0), (0, 1)))
        likes = None if old.likes is None else np.append(old.likes, 0)[numbers]
        return replace(
            old, counts=counts[:, numbers].sorted_indices(), shares=shares.take(numbers, 1), likes=likes
        )

    def _by_attributes(self, attributes: Attributes) -> Lifts:
        found = choices.by_attributes(attributes, self.users, self.data.histories, self.data.catalog)
        lifts, catalog = self._validated(*found), self.data.catalog
        if catalog.like_from is None or catalog.calendar or not lifts.is_used:
            return lifts
        # On a cluster the histories are a sample, whose share of likes stands for everyone's.
        histories = self.data.histories
        liking = (histories.liked(catalog.like_from).item_sums() + 1e-9) / (histories.item_sums() + 1e-9)
        return replace(lifts, likes=(liking * catalog.counts).round())

    def _by_context(self, rows: pd.DataFrame) -> Lifts:
        if not (names := [name for name in rows.columns if name not in PLACING]):
            raise InputError(
                "The events have no dates to take an hour or a weekday from. Name columns of context."
            )
        return self._validated(*choices.by_context(rows, names, self.users, self.data))

    def _validated(self, chosen: choices.Choices, cases: choices.Cases) -> Lifts:
        # The data is pooled already.
        scorer = self.scorer.scorer if isinstance(self.scorer, Pooled) else self.scorer
        lifts, findings = Validation(chosen, cases, self.data.histories, scorer, self.data.catalog).run()
        return replace(_of_used_columns(lifts), report=_report(lifts, findings))


_NAMES = {"attribute": "Attributes", "context": "Context"}


def check_users(statements: pd.DataFrame | None, users: Ids) -> None:
    """Refuse a table of users whose ids are not those of the events."""
    if statements is None:
        return
    theirs = statements["user"].unique()
    if not len(theirs):
        raise InputError(
            "The table of users has no attributes. Give a column of ids, and others such as country."
        )
    met = int((users.numbers(theirs) >= 0).sum())
    if met and 2 * met < min(len(theirs), len(users)):
        warn(
            f"Only {met:,} of the {len(theirs):,} people in the table of users are among the events' {len(users):,}. "
            "Check that both have the same ids."
        )
    if not met:
        raise InputError(
            f"No user of the events is in the table of users: the events have ids such as {shown(users.keys[0])}, "
            f"and it has {shown(theirs[0])}. Use the same ids in both, in a column named 'user'."
        )


def _covers(new: Lifts, old: Lifts) -> bool:
    """Tell whether each column that was used has at least half as many people as it had."""

    def people(lifts: Lifts, name: str) -> int:
        traits = lifts.traits
        return (
            int(traits.people[traits.columns == traits.names.index(name)].sum())
            if name in traits.names
            else 0
        )

    used = [name for name, weight in zip(old.traits.names, old.weights, strict=True) if weight]
    return all(2 * people(new, name) >= people(old, name) for name in used)


def _of_used_columns(lifts: Lifts) -> Lifts:
    """The counts of the others would only make the file larger."""
    used = lifts.weights > 0
    counts = sparse.csr_array(lifts.counts.multiply(used[lifts.traits.columns, None]), dtype=np.float32)
    counts.eliminate_zeros()
    return replace(lifts, counts=counts.sorted_indices(), shares=lifts.shares * used[:, None])


def _report(lifts: Lifts, findings: list[Finding]) -> list[str]:
    traits, title = lifts.traits, _NAMES[lifts.kind]
    valued = np.bincount(traits.columns, minlength=len(traits.names)) > 0

    def names(marked: np.ndarray) -> str:
        return listing([name for name, is_marked in zip(traits.names, marked, strict=True) if is_marked])

    if not findings:
        return [
            f"{title}: not used, since under {FEWEST_CASES} people have a value that {FEWEST_PEOPLE} share."
        ]
    used = lifts.weights > 0
    lines = [f"{title}: uses {names(used)}." if used.any() else f"{title}: not used."]
    if (valued & ~used).any():
        lines[0] += f" Validation saw no gain from {names(valued & ~used)}."
    if not valued.all():
        lines[0] += f" No {FEWEST_PEOPLE} people share a value of {names(~valued)}."
    for step, each in enumerate(findings):
        if each.strength:
            lines.append(
                f"  {_lengths(step)}: nDCG@20 {each.without:.3f} without and {each.within:.3f} with, "
                f"on {counted(each.cases, 'person', 'people')}."
            )
    return lines


def _lengths(step: int) -> str:
    if step == 0:
        return "No history"
    if step == len(LENGTHS) - 1:
        return f"{LENGTHS[step]} items or more"
    return f"{LENGTHS[step]} to {LENGTHS[step + 1] - 1} items"
