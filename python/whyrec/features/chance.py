"""Whether a count is beyond chance, where very many counts are looked at."""

import numpy as np


def p_values(people: np.ndarray, lift: np.ndarray) -> np.ndarray:
    """Tell how likely so many people are by chance, where chance explains one in `lift` of them.

    It is a Poisson tail.
    """
    from scipy.special import gammainc

    return np.where(
        (lift > 1) & (people > 0), gammainc(np.maximum(people, 1), people / np.maximum(lift, 1)), 1.0
    )


def discoveries(p_values: np.ndarray, tests: float, false_share: float) -> np.ndarray:
    """Make Benjamini and Hochberg's choice, of which about `false_share` are chance. Other tests count as failed."""
    ordered = np.sort(p_values)
    passing = ordered[ordered * tests <= false_share * np.arange(1, len(ordered) + 1)]
    return p_values <= passing.max(initial=-1)


def discoveries_by_row(
    p_values: np.ndarray, offsets: np.ndarray, tests: float, false_share: float
) -> np.ndarray:
    """Make that choice within each row of a compressed matrix, of which each has so many `tests`."""
    rows = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    ordered = p_values[np.lexsort((p_values, rows))]
    passes = ordered * tests <= false_share * (np.arange(len(rows)) - offsets[rows] + 1)
    largest = np.full(len(offsets) - 1, -1.0)
    np.maximum.at(largest, rows[passes], ordered[passes])
    return p_values <= largest[rows]
