"""A scorer that was fitted on families, as a scorer of their members."""

from dataclasses import dataclass, replace

import numpy as np

from whyrec.domain.families import pool
from whyrec.domain.histories import Histories
from whyrec.scoring.scorer import ItemParts, Parts, Scorer


@dataclass(frozen=True, eq=False)
class Pooled:
    """Each member has its family's score, so that a list takes the most chosen one that is available.

    The other sizes of what someone has already get nothing.
    """

    scorer: Scorer
    families: np.ndarray

    @property
    def width(self) -> int:
        return self.scorer.width

    def scores(self, histories: Histories) -> np.ndarray:
        pooled = pool(histories, self.families).histories
        by_family = self.scorer.scores(pooled)
        own = by_family[histories.rows, self.families[histories.items]]
        by_family[pooled.rows, pooled.items] = 0
        scores = by_family.take(self.families[: self.width], axis=1)
        scores[histories.rows, histories.items] = own
        return scores

    def parts(self, history: Histories, items: np.ndarray) -> Parts:
        (pooled, leads), firsts = pool(history, self.families), self.families[items]
        parts, is_own = self.scorer.parts(pooled, firsts), np.isin(items, history.items)
        is_scored = (is_own | ~np.isin(firsts, pooled.items)).astype(float)
        # A family's part is with the member that stands for it, or with the candidate if that is one.
        is_repeat = (pooled.items[:, None] == firsts) & is_own
        places = np.where(is_repeat, history.items.searchsorted(items), leads[:, None])

        def spread(amounts: np.ndarray, rows: np.ndarray = places) -> np.ndarray:
            out = np.zeros((len(history.items), amounts.shape[1]))
            out[rows, np.arange(amounts.shape[1])] = amounts
            return out

        def by_member(part: ItemParts) -> ItemParts:
            facts = part.through_facts
            through = facts and (
                lambda column, features: spread(facts(column, features), places[:, [column]])
            )
            return replace(part, amounts=spread(part.amounts), through_facts=through).scaled(is_scored)

        groups = [group.scaled(is_scored) for group in parts.groups]
        return Parts(
            spread(parts.amounts) * is_scored, groups, lambda: list(map(by_member, parts.itemized()))
        )
