"""Which columns hold the quantity and the rating."""

import numpy as np
import pandas as pd

from whyrec.data.likes import is_named_as_count, like_threshold, marker_among
from whyrec.data.plans.draft import Candidate, Draft
from whyrec.data.plans.names import Fit, name_of, words
from whyrec.data.plans.plan import Answer, pick
from whyrec.data.plans.rivals import doubt_between, with_parts
from whyrec.data.plans.sample import Cells, percent
from whyrec.data.tables.columns import RATING
from whyrec.data.tables.table import shown
from whyrec.data.tables.values import are_empty, are_stars


def _are_all_numbers(cells: Cells) -> bool:
    return (
        len(cells) > 0
        and bool(np.isfinite(cells.numbers).all())
        and not cells.texts.str.contains(r"[^-+\d.,eE]").any()
    )


def choose_quantity(draft: Draft) -> None:
    found = draft.candidates("quantity")
    found = [
        each for each in found if each.is_usual or (each.fit < Fit.LOOSE and _are_all_numbers(each.cells))
    ]
    if len(items := draft.plan.columns_of("item")) > 1 and draft.plan.item_lists:
        draft.take("quantity", *(each.name for each in found if len(found) == len(items)))
        return
    # A line's own quantity comes before its order's.
    beside = str(draft.plan.column("item")).split(".")[0] + "."
    found.sort(key=lambda each: not each.name.startswith(beside))
    if not found:
        return
    best, *others = found
    names = with_parts(best, others)
    draft.take("quantity", *names)
    others = [each for each in others if each.name.startswith(beside) == best.name.startswith(beside)]
    if rivals := [
        each for each in others if each.name not in names and each.fit <= best.fit and _differ(best, each)
    ]:
        doubt_between(draft, "quantity", best, rivals)


def _differ(one: Candidate, other: Candidate) -> bool:
    ours, theirs = (np.append(each.cells.numbers, np.nan)[each.cells.codes] for each in (one, other))
    return bool((np.abs(ours - theirs) > 0).any())


def choose_stars(draft: Draft) -> None:
    found = [each for each in draft.candidates("rating") if each.is_usual or _could_be_stars(draft, each)]
    if not found:
        return
    found.sort(key=lambda each: (each.rank, not _is_the_products(each)))
    found.sort(key=lambda each: each.fit != Fit.EXACT and _is_the_items(draft, each.cells))
    best, *others = found
    draft.take("rating", best.name)
    if rivals := [
        each for each in others if _is_as_good(each, best) and not _is_the_items(draft, each.cells)
    ]:
        doubt_between(draft, "rating", best, rivals, stops=best.is_usual and rivals[0].rank == best.rank)
    elif best.fit != Fit.EXACT and _is_the_items(draft, best.cells):
        _doubt_average(draft, best.name)
    draft.explained.update(each.name for each in others)


def _is_as_good(other: Candidate, best: Candidate) -> bool:
    """Beside a product's rating, a plain one may be the shop's."""
    return other.rank == best.rank or (_is_the_products(other) and _differ(other, best))


def _is_the_products(candidate: Candidate) -> bool:
    return bool(name_of(candidate.name).all & {"product", "item"})


def _doubt_average(draft: Draft, name: str) -> None:
    draft.doubt(
        f"took {shown(name)} for the rating, but each item has one value in it, as an average or a price would.",
        Answer("If it is not the person's own", pick("rating")),
        Answer("If it is", pick("rating", name)),
    )


def _could_be_stars(draft: Draft, candidate: Candidate) -> bool:
    cells = candidate.cells
    if candidate.fit == Fit.LOOSE or not _are_all_numbers(cells) or _is_the_items(draft, cells):
        return False
    is_log = draft.plan.column("basket") or draft.plan.column("event")
    return bool(is_log) or not are_empty(draft.table.frame[candidate.name]).any()


def _is_the_items(draft: Draft, cells: Cells) -> bool:
    return cells.rows >= 50 and cells.describes(draft.cells("item"), draft.cells("user"))


def choose_count(draft: Draft) -> None:
    """Where the rows are no log and have no stars, a score, a quantity or a count of plays is the rating."""
    quantity = draft.plan.columns_of("quantity") if "quantity" not in draft.given.roles else []
    names = (
        RATING.matches([*draft.free, *quantity])
        or [name for name in draft.free if _is_count(draft, name)][:1]
    )
    if not names:
        return
    if names[0] in quantity:
        draft.take("quantity")
    draft.take("rating", names[0])
    if len(names) > 1:
        best, *rivals = (Candidate(name, Fit.LIKELY, 2, draft.sample[name]) for name in names)
        doubt_between(draft, "rating", best, rivals, stops=True)
    elif _is_the_items(draft, draft.sample[names[0]]):
        _doubt_average(draft, names[0])
    elif stars := [each for each in draft.candidates("rating") if _are_marks(draft, each.cells)]:
        doubt_between(draft, "rating", Candidate(names[0], Fit.LIKELY, 2, draft.sample[names[0]]), stars)
    elif _may_be_another_measure(draft, names[0]):
        draft.doubt(
            f"took {shown(names[0])} ({draft.sample[names[0]].examples()}) for the rating, though its name may "
            "mean something else.",
            Answer("If it is none", pick("rating")),
            Answer("If that is right", pick("rating", names[0])),
        )


def _are_marks(draft: Draft, cells: Cells) -> bool:
    return len(cells) > 1 and cells.are_numbers and not _is_the_items(draft, cells)


def _may_be_another_measure(draft: Draft, name: str) -> bool:
    """Among many columns, a 'value' may be a price, and a 'score' a pupil's mark."""
    is_vague = name_of(name).own <= words("rating", "vague") and not draft.sample[name].are_scale
    return is_vague and len(draft.free) > 2 and draft.has_evidence


def doubt_ratings(draft: Draft) -> None:
    """Doubt a value that may stand for no rating, and rows that have none."""
    name, plan = draft.plan.column("rating"), draft.plan
    if name is None or plan.no_rating is not None or not draft.table.from_file or is_named_as_count(name):
        return
    cells = draft.sample[name]
    are_words = not cells.are_flags and not are_stars(cells.texts).any()
    if draft.table.headed and 1 < len(cells) <= 10 and are_words:
        draft.doubt(
            f"the ratings in {shown(name)} are words ({cells.examples(10)}), and no numbers.",
            Answer(
                "To say which are a like or a dislike, or to give each a weight",
                pick("rating") | pick("event", name) | {"kinds": dict.fromkeys(cells.texts, ...)},
            ),
            Answer("To do without them", pick("rating") | {"ignore_columns": [name]}),
            stops=True,
        )
        return
    ratings = cells.numbers[cells.codes[cells.filled]]
    if (marker := marker_among(ratings[np.isfinite(ratings)])) is not None:
        among = int((ratings == marker).sum())
        share = (
            f"{among:,} of the {len(ratings):,}"
            if draft.is_whole
            else f"{percent(among / len(ratings))} of the"
        )
        answers = [Answer("If so", {"no_rating": int(marker)})]
        if not (plan.events or plan.column("basket") or plan.column("event")):
            as_a_log = pick("rating", name) | {"no_rating": int(marker), "events": True}
            answers.append(Answer("To keep those rows too, as plays or purchases", as_a_log))
        draft.doubt(
            f"{share} ratings are {marker:g}, which may mean unrated.",
            *answers,
            Answer("If it is a rating like the others", {"no_rating": ""}),
        )


def doubt_signs(draft: Draft) -> None:
    """A stock ledger writes a sale as a negative quantity, which would be read as a return."""
    cells = draft.cells("quantity")
    if cells is None or not draft.has_evidence or "quantity" in draft.given.roles:
        return
    if (negative := cells.share(cells.numbers < 0)) > 0.5:
        name = draft.plan.column("quantity")
        draft.doubt(
            f"{percent(negative)} of the quantities in {shown(name)} are negative, and were read as returns.",
            Answer(
                "If those are the sales, and the others returns",
                pick("quantity") | {"returns": {name: [">0"]}},
            ),
            Answer("If the others are neither", pick("quantity") | {"skip": {name: [">0"]}}),
            Answer("If that is right", pick("quantity", name)),
        )


def _is_count(draft: Draft, name: str) -> bool:
    own, cells = name_of(name).own, draft.sample[name]
    if not own & words("rating", "count") or own - words("rating", "count", "beside_count"):
        return False
    if not _are_all_numbers(cells) or are_empty(draft.table.frame[name]).any() or _is_the_items(draft, cells):
        return False
    numbers = pd.Series(cells.numbers[cells.codes[cells.filled]])
    is_hour_of_day = own == {"hour"} and numbers.isin(range(25)).all()
    return numbers.min() >= 0 and not is_hour_of_day and like_threshold(numbers.to_numpy()) is None
