"""What `summary()` says of a fit of Auto."""

from collections.abc import Sequence

from whyrec.errors import counted
from whyrec.models.auto.repeat_weights import RepeatFindings
from whyrec.models.auto.search import Submodel
from whyrec.models.auto.selection import Findings, Selection
from whyrec.models.auto.terms import KIND, WHOLE
from whyrec.models.auto.validation import SURE, Estimate, Fold
from whyrec.models.fitting.settings import changed_settings
from whyrec.models.model import Model

_UNTOLD = ("threads", "seed", "min_items")


def _name(model: Model) -> str:
    settings = {name: value for name, value in changed_settings(model).items() if name not in _UNTOLD}
    return f"{type(model).__name__}({', '.join(f'{name}={value!r}' for name, value in settings.items())})"


def _row(figure: Estimate, what: str) -> str:
    return f"  {figure.mean:.4f} +/- {SURE * figure.error:.4f}  {what}"


def first_choices(submodels: Sequence[Submodel], selection: Selection, folds: Sequence[Fold]) -> list[str]:
    if (found := selection.findings) is None:
        used = [
            submodels[term.submodel]
            for term, each in zip(selection.terms, selection.weights, strict=True)
            if each.any()
        ]
        names = ", ".join(dict.fromkeys(type(submodel.trial.model).__name__ for submodel in used))
        cases = counted(sum(len(fold.first) for fold in folds), "validation case")
        return [f"{cases} can't tune anything, so it blends {names} as they are."]
    people = f"{counted(found.people, 'person', 'people')} in {counted(len(folds), 'fold')}"
    lines = [
        f"Validation nDCG@10 of all items new to a person, for {people}, with 95% intervals:",
        _row(found.model, "this model, on people that its weights were not fitted to"),
        _row(
            found.alone[found.best_submodel],
            f"the best submodel that it may use, {type(submodels[found.best_submodel].trial.model).__name__}",
        ),
        _row(found.bestsellers, "bestsellers"),
    ]
    if not found.beats_bestsellers:
        lines.append("There, nothing beats bestsellers by more than noise, so a submodel's lead may be luck.")
    return lines + [_of_source(name, gain, found) for name, gain in found.sources.items()]


def _of_source(name: str, gain: Estimate | None, found: Findings) -> str:
    if gain is None:
        return f"The {name} add nothing that validation can see, so the scores don't use them."
    if gain.lead < SURE or not found.beats_bestsellers:
        return f"The {name} are used, but what they add is within noise."
    return f"The {name} add {gain.mean:.1%} +/- {SURE * gain.error:.1%}, against the best blend without them."


def repeats(found: RepeatFindings | None) -> list[str]:
    if found is None:
        return ["There are too few cases to weigh repeats, so their count and recency lead."]
    lines = [
        "With what a person has had before (seen='include'):",
        _row(found.model, "this model"),
        _row(found.own_count, "each person's own count"),
        _row(found.bestsellers, "bestsellers"),
    ]
    return lines + ["No weights beat that count, so repeats go by it."] * found.counts_alone


def each_submodel(submodels: Sequence[Submodel], selection: Selection) -> list[str]:
    if (found := selection.findings) is None:
        return []
    lines = ["Each submodel alone, and its weight for short and long histories:"]
    for (at, scope), (short, long) in zip(selection.terms, found.importance, strict=True):
        weights = f"{short:4.0%} {long:4.0%}"
        if scope == WHOLE:
            lines.append(f"  {found.alone[at].mean:.4f}  {weights}  {_name(submodels[at].trial.model)}")
        elif short or long:
            stretch = f"{scope.removeprefix(KIND)} events" if scope.startswith(KIND) else scope
            lines.append(f"          {weights}    from {stretch} alone")
    return lines


def dated(report: list[str], fitted_on: str | None, refitted_on: str | None) -> list[str]:
    """A file from before dates were kept has none."""
    if refitted_on is None:
        return [f"Fitted on {fitted_on}.", *report] if fitted_on else report
    search = f"the fit of {fitted_on}" if fitted_on else "an earlier fit"
    return [
        f"Refitted on {refitted_on}, and not measured anew. The figures below are old: they are from {search}.",
        *report,
    ]
