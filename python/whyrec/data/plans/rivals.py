"""Several columns whose names fit one role: parts of one column, spellings of one id, or a doubt."""

from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.names import name_of
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.tables.table import shown


def with_parts(best: Candidate, others: list[Candidate], by_values: bool = False) -> list[str]:
    """Return the best column, and those that say the same in the rows that it leaves empty, as nested paths do."""
    names, filled = [best.name], best.cells.filled
    for other in others:
        adds = (other.cells.filled & ~filled).sum()
        same_name = name_of(other.name).own == name_of(best.name).own
        same_ids = by_values and other.cells.overlap(set(best.cells.texts)) > 0.5
        # Plain numbers overlap by chance, so those must also keep to their own rows.
        apart = 2 * adds > other.cells.rows
        if adds and ((same_name and apart) or (same_ids and (apart or not other.cells.are_numbers))):
            names.append(other.name)
            filled = filled | other.cells.filled
    return names


def are_nested(draft: Draft, one: Candidate, other: Candidate) -> bool:
    """Tell whether the rows show that one is the same as the other, or a part of it."""
    return draft.has_evidence and (
        one.cells.decides(other.cells, 0.05) or other.cells.decides(one.cells, 0.05)
    )


def is_tie(draft: Draft, best: Candidate, rivals: list[Candidate]) -> bool:
    return any(each.rank == best.rank and not are_nested(draft, best, each) for each in rivals)


def doubt_between(
    draft: Draft, role: str, best: Candidate, rivals: list[Candidate], stops: bool = False
) -> None:
    everyone = [best, *rivals[:3]]
    described = " or ".join(f"{shown(each.name)} ({each.cells.examples(2)})" for each in everyone)
    # The answer that bears the guess out keeps what goes with it, such as a date's time of day.
    taken = draft.plan.columns_of(role) if draft.plan.column(role) == best.name else [best.name]
    draft.doubt(
        f"the {role} column could be {described}." + ("" if stops else f" Took {shown(best.name)}."),
        Answer(f"For {shown(best.name)}", pick(role, *taken)),
        *(Answer(f"For {shown(each.name)}", pick(role, each.name)) for each in everyone[1:]),
        *[Answer("If it is another", pick(role, ...))] * (role in ("user", "item")),
        about=[each.name for each in rivals],
        stops=stops,
    )
