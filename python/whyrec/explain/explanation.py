"""A score, taken apart."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from whyrec.domain.ids import Id
from whyrec.explain.breakdown import Breakdown, Short, line, percent
from whyrec.explain.narrator import Narrator
from whyrec.explain.parts_table import reasons_table
from whyrec.ranking.placing import Placing
from whyrec.scoring.scorer import Parts
from whyrec.text import listing, plain

_USUAL_LENGTH = 10  # A list is usually this long.
_NEAR_THE_TOP = (20, 0.05, 100)  # It is this share of the catalog, within these bounds.
_PUBLIC_KINDS = {"selling": "popular", "neighbors": "people", "rule": "fact"}
_SOURCES = {
    "fact": "facts",
    "learned": "what training added",
    "item": "what people chose together",
    "concept": "concepts",
    "neighbors": "similar people",
    "popularity": "popularity",
    "repeat": "choosing it before",
    "vector": "vectors",
    "attribute": "attributes",
    "context": "context",
    "rule": "the shop's rules",
}


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why an item has its score. It prints as its themes.

    >>> import whyrec
    >>> ratings, facts, titles = whyrec.datasets.load("sample")
    >>> model = whyrec.AttributeKNN().fit(ratings, facts, titles=titles)
    >>> model.explain(item=model.find("Goodfellas"), history=[model.find("Casino")]).short[:30]
    'You liked Casino, another film'

    Attributes:
        item: The item's id.
        score: The score that `recommend` gives or, with `versus`, the lead over the other item.
        reasons: Every part of the score, largest first: kind, because_of, predicate, object, shared and
            contribution. The contributions add up to `score`.
        themes: At most three groups of those parts: kind, predicate, object, items, share and text.
        short: One sentence for the customer.
        rank: Its place in this person's list, from 1, or None if it is left out.
        left_out: The filter or rule that keeps it out of the list, or None.
    """

    item: Id
    score: float
    reasons: pd.DataFrame
    themes: pd.DataFrame
    short: str
    heading: str = field(kw_only=True)
    notes: list[str] = field(kw_only=True)
    rank: int | None = field(default=None, kw_only=True)
    left_out: str | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        rows = zip(self.themes["text"], self.themes["share"], strict=True)
        lines = [self.heading, *(f"{text} ({percent(share)})" for text, share in rows), *self.notes]
        return "\n  ".join(plain(line.replace("\n", " ")) for line in lines)

    def _repr_html_(self) -> str:
        from whyrec.report.notebook import explanation_html

        return explanation_html(self.heading, self.short, self.themes, self.notes)


def _themes_table(breakdown: Breakdown, column: int) -> pd.DataFrame:
    catalog, rows = breakdown.narrator.catalog, []
    for theme in breakdown.themes[column]:
        named: tuple[str | None, str | None] = None, None
        if theme.feature is not None:
            named = catalog.facts.predicates[theme.feature], catalog.facts.objects[theme.feature]
        elif theme.number is not None and theme.kind != "concept":
            part, _, is_named = breakdown.traits[theme.number]
            named = (part.name, part.trait.value) if is_named and part.trait else named
        elif theme.number is not None:
            named = "concept", catalog.list_titles(breakdown.concepts[theme.number])
        kind = _PUBLIC_KINDS.get(theme.kind, theme.kind)
        rows.append((kind, *named, breakdown.cited(theme), theme.share, theme.text))
    names = ["kind", "predicate", "object", "items", "share", "text"]
    return pd.DataFrame(rows, columns=names, dtype=object).astype({"share": float})


def explained(breakdown: Breakdown, column: int, score: float, short: str) -> Explanation:
    catalog, item, parts = breakdown.narrator.catalog, breakdown.items[column], breakdown.parts
    reasons = reasons_table(catalog, breakdown.history, parts, column, item)
    amounts = np.concatenate(
        [parts.amounts[:, column], *(group.amounts[:, column] for group in parts.groups)]
    )
    themes, notes = _themes_table(breakdown, column), []
    for group in parts.groups:
        if group.features is not None and (push := group.amounts[0, column]) < 0:
            feature = group.features[column]
            is_shown = breakdown.narrator.discretion.allows(feature)
            fact = f"“{': '.join(catalog.facts.names(feature))}”" if is_shown else "one of its facts"
            notes.append(f"You asked for less of {fact}, which takes off {-push:.4g}.")
        if group.kind == "rule" and (push := group.amounts[0, column]):
            notes.append(f"The rule “{group.name}” {'adds' if push > 0 else 'takes off'} {abs(push):.4g}.")
    if not (amounts > 0).any():
        notes.append("Nothing in the history speaks for it.")
    elif themes.empty:
        notes.append("Nothing that may be cited explains it. See its parts.")
    elif (against := -amounts[amounts < 0].sum() / amounts[amounts > 0].sum()) >= 0.1:
        notes.append(
            f"Shares are of what speaks for it. What speaks against it weighs {against:.0%} of that."
        )
    for low in (theme for theme in breakdown.themes[column] if theme.kind == "rated_low"):
        notes.append(
            f"The person gave a low rating to {catalog.list_titles(breakdown.history.items[low.places])}."
        )
    if not len(breakdown.history.items):
        lifted = sorted({_SOURCES[group.kind] for group in parts.groups if group.trait})
        notes.append(
            f"No history of this person counts, so the model goes by {listing(['popularity', *lifted])}."
        )
    by_kind = reasons.groupby("kind")["contribution"].sum().sort_values(ascending=False)
    if len(by_kind := by_kind[by_kind > 1e-5 * by_kind.abs().sum()]) > 1:  # Less is rounding.
        shares = [f"{_SOURCES[kind]} {percent(part / by_kind.sum())}" for kind, part in by_kind.items()]
        notes.append(f"By source: {listing(shares)}.")
    heading = f"{catalog.title(item)}, score {score:.4g}"
    return Explanation(catalog.items.plain[item], score, reasons, themes, short, heading=heading, notes=notes)


def _fitting(short: Short, placing: Placing, narrator: Narrator) -> str:
    """A reason for an item would mislead where the item is not recommended."""
    fewest, share, most = _NEAR_THE_TOP
    if placing.is_pinned or (short.theme and short.theme.kind == "repeat"):
        return short.text
    if (placing.left_out or "").startswith("family"):  # The list has it in another size.
        return short.text
    if placing.rank is None:
        return narrator.say(narrator.wording.sentences["left_out"])
    if placing.rank > min(max(fewest, share * len(narrator.catalog)), most):
        return narrator.say(narrator.wording.sentences["low"])
    return short.text


def placed(
    explanation: Explanation, placing: Placing, narrator: Narrator, short: Short | None = None
) -> Explanation:
    """Add the item's place in the list, or what keeps it out. `short` is the item's own reason, if it has that."""
    notes = explanation.notes
    if short is not None:
        explanation = replace(explanation, short=_fitting(short, placing, narrator))
    if placing.left_out:
        notes = [*notes, f"It is left out of the list ({placing.left_out})."]
    elif placing.is_pinned:
        notes = [*notes, f"It is pinned at rank {placing.rank}."]
    elif placing.rank and placing.rank > _USUAL_LENGTH:
        notes = [*notes, f"It is at rank {placing.rank:,}."]
    return replace(explanation, rank=placing.rank, left_out=placing.left_out, notes=notes)


def edges(parts: Parts) -> Parts:
    """Return what speaks for each of two candidates, less what the same source adds to the other."""

    def edge(amounts: np.ndarray) -> np.ndarray:
        return np.where(amounts > 0, amounts - amounts[:, ::-1], 0).clip(0)

    groups = [group._replace(amounts=edge(group.amounts)) for group in parts.groups]
    return Parts(edge(parts.amounts), groups, parts.itemized)


def _comparison(favoring: Breakdown, lead: float) -> str:
    """Say which of two items is ahead, and what speaks for that one."""
    narrator, winner = favoring.narrator, int(lead < 0)
    item, other = (narrator.titles[favoring.items[at]] for at in (winner, 1 - winner))
    verdict = narrator.say(narrator.wording.sentences["ahead" if lead else "level"], item=item, other=other)
    short = favoring.shorts(again=1)[winner]
    # A count of the winner's fans would be no answer, since the other may have more.
    is_an_answer = (
        lead and short.theme and short.theme.kind not in ("popular", "selling", "unlike", "history")
    )
    return f"{verdict} {short.text}" if is_an_answer else verdict


def contrasted(one: Explanation, other: Explanation, favoring: Breakdown) -> Explanation:
    """Say why the first item and not the second, from a breakdown of their `edges`."""
    titles, lead = [favoring.narrator.catalog.title(item) for item in favoring.items], one.score - other.score
    tables = [
        each.reasons.assign(
            item=[each.item] * len(each.reasons), contribution=sign * each.reasons["contribution"]
        )
        for each, sign in ((one, 1), (other, -1))
    ]
    reasons = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    reasons = reasons.sort_values("contribution", ascending=False, kind="stable", ignore_index=True)
    notes = [f"For {titles[1]}: {line(theme)}" for theme in favoring.themes[1][:2]]
    relation = f"{abs(lead):.4g} {'above' if lead > 0 else 'below'}" if lead else "the same as"
    heading, themes = f"{titles[0]} scores {relation} {titles[1]}", _themes_table(favoring, 0)
    short = _comparison(favoring, lead)
    return replace(one, score=lead, short=short, reasons=reasons, themes=themes, heading=heading, notes=notes)
