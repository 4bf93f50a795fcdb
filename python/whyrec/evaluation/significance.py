"""How far a mean over users can be trusted, and whether two models differ."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from whyrec.errors import InputError, check_choice, check_share

CORRECTIONS = ("holm", "none")


def confidence_interval(values: Any, level: float = 0.95) -> tuple[float, float]:
    """Return Student's interval for the mean of per-user values. Fewer than two give NaN."""
    check_share("level", level)
    sample = np.asarray(values, dtype=np.float64)
    if sample.ndim != 1:
        raise InputError("Give the values of one metric, such as measure_users(...)['ndcg'].")
    if len(sample) < 2:
        return np.nan, np.nan
    half = special.stdtrit(len(sample) - 1, (1 + level) / 2) * sample.std(ddof=1) / np.sqrt(len(sample))
    return float(sample.mean() - half), float(sample.mean() + half)


def paired_tests(
    values: Any, against: str | None = None, *, correction: str = "holm", level: float = 0.95
) -> pd.DataFrame:
    """Run Student's two-sided paired t-test of each model against one.

    The columns are model, against, difference (the model's mean less the other's), low and high (its
    uncorrected interval), and p.

    Args:
        values: One metric's per-user values for each model, as a mapping or the columns of a table.
            Series are paired by their index.
        against: The model to compare with. By default it has the highest mean, and since that choice
            looks at every pair of models, the correction then counts every pair.
        correction: "holm" adjusts p for the number of tests; "none" does not.
    """
    check_choice("correction", correction, CORRECTIONS)
    unpaired = "The models' values are not for the same users. Measure every model on the same test."
    try:
        table = pd.DataFrame(values, dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{unpaired} Give one metric for each.") from error
    if table.isna().any(axis=None):
        raise InputError(unpaired)
    if table.empty:
        raise InputError("There are no values to test. Give each model's per-user values.")
    if against is not None:
        check_choice("against", against, table.columns)
    other = table.mean().idxmax() if against is None else against
    names = list(table.columns)
    pairs = [(name, other) for name in names if name != other]
    wanted = len(pairs)
    if against is None:
        pairs += [(a, b) for i, a in enumerate(names) for b in names[:i] if other not in (a, b)]
    differences = [(table[a] - table[b]).to_numpy() for a, b in pairs]
    p = np.array([_p_value(each) for each in differences])
    p = _holm(p) if correction == "holm" else p
    rows = [
        (*pairs[i], differences[i].mean(), *confidence_interval(differences[i], level), p[i])
        for i in range(wanted)
    ]
    return pd.DataFrame(rows, columns=["model", "against", "difference", "low", "high", "p"])


def _p_value(differences: np.ndarray) -> float:
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return 2 * special.stdtr(len(differences) - 1, -abs(differences.mean()) / error) if error else 0.0


def _holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
