"""From chosen lists to their reasons, and from one item's score to its explanation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whyrec.domain.request import Request
from whyrec.explain.breakdown import Breakdown
from whyrec.explain.explanation import Explanation, contrasted, edges, explained, placed
from whyrec.explain.narrator import SHORT_COLUMNS, Narrator, Question
from whyrec.kernels import Lists
from whyrec.ranking.placing import placing
from whyrec.ranking.ranker import Chosen, Ranker


@dataclass(frozen=True, eq=False)
class Reasons:
    ranker: Ranker
    narrator: Narrator
    by_facts: bool  # The model scores by facts alone.

    def _question(self, request: Request) -> Question:
        pinned = tuple(pin.item for pin in request.rules.pins)
        return Question(request.min_people, "person", self.by_facts, pinned)

    def columns(self, chosen: Chosen) -> dict[str, list[Any]]:
        """Return what `explain=` adds to the lists."""
        request, scorer = chosen.request, self.ranker.scorer
        question, is_short = self._question(request), request.explain == "short"
        if chosen.gaps is None and not question.pinned and scorer.can_rank(request):
            # Such scores have no parts but the history's items and popularity, so the core takes the whole batch.
            amounts = scorer.blend.amounts_of_lists(request.histories, chosen.lists, chosen.amounts)
            told = request.histories, chosen.lists, amounts, question
            return self.narrator.columns(*told, is_short, scorer.blend.threads)
        columns: dict[str, list[Any]] = {name: [] for name in (SHORT_COLUMNS if is_short else ["reason"])}
        for listed in self.ranker.each_list(chosen):
            for name, values in Breakdown(self.narrator, *listed, question).columns(is_short).items():
                columns[name] += values
        return columns

    def breakdown(self, chosen: Chosen) -> Breakdown:
        """Take one person's list apart into its themes."""
        history, parts = self.ranker.parts(chosen, 0, items := chosen.lists.indices)
        return Breakdown(self.narrator, history, items, parts, self._question(chosen.request))

    def explanation(self, request: Request, items: np.ndarray) -> Explanation:
        """Explain one item, or its lead over a second."""
        source, gaps = self.ranker.scored(request)
        scores = source.scores[0, items]
        breakdown = self.breakdown(Chosen(request, Lists(np.array([len(items)]), items, scores), gaps))
        shorts = breakdown.shorts(again=1)
        one, *other = (explained(breakdown, at, scores.item(at), shorts[at].text) for at in range(len(items)))
        place = placing(self.ranker, request, source, items.item(0))
        if not other:
            return placed(one, place, self.narrator, shorts[0])
        question = self._question(request)._replace(pinned=())
        favoring = Breakdown(self.narrator, breakdown.history, items, edges(breakdown.parts), question)
        return placed(contrasted(one, other[0], favoring), place, self.narrator)
