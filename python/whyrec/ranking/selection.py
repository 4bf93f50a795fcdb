"""The second step of ranking: a list is chosen from its candidates by caps, pins and diversity."""

import numpy as np

from whyrec import _core, kernels
from whyrec.domain.request import Rules
from whyrec.errors import LARGEST
from whyrec.kernels import Lists, Raw

_DIVERSITY_WORK = 50  # The likeness of two items takes this many multiply-adds.


def depth_for(rules: Rules, n: int, offset: int) -> int:
    """Tell how many candidates are tried first."""
    if rules.diversity:
        return max(rules.pool, n + offset)
    if rules.pins or rules.apart or len(rules.caps) > 1:
        return 3 * (n + offset) + 2 * len(rules.pins)
    # Most often this one cap is that on families and titles, which seldom leaves a list short.
    return n + offset


def selected(
    candidates: Lists, pinned: Lists | None, rules: Rules, likeness: Raw | None, n: int, threads: int | None
) -> Lists:
    """Select up to `n` of each row's candidates. `pinned` has each row's pinned items, with their scores."""
    ranks: dict[int, int] = {}
    for pin in rules.pins:
        ranks.setdefault(pin.item, pin.rank)
    native = (
        [(cap.groups, cap.most) for cap in rules.caps],
        rules.apart and (rules.apart.has, rules.apart.shuns),
        None if likeness is None else (likeness, rules.diversity, min(rules.pool, LARGEST)),
        list(ranks.items()),
    )
    work = len(candidates.indices) * (n * _DIVERSITY_WORK if likeness else 20)
    return Lists(*_core.select(candidates, pinned, native, n, kernels.threads_for(threads, work)))


def unfinished(candidates: Lists, depth: int, chosen: Lists, n: int) -> np.ndarray:
    """Return the rows whose list is short, though there may be more candidates."""
    return np.flatnonzero((chosen.lengths < n) & (candidates.lengths == depth))
