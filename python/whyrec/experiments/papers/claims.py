"""Verdicts on a paper's claims. Each is computed from the figures of the run."""

import platform
from collections.abc import Iterable

import pandas as pd

from whyrec.experiments.report import Section
from whyrec.resources import thread_count


def claim(text: str, cases: Iterable[bool], unit: str, evidence: str = "") -> dict[str, str]:
    """Judge a claim. It held if it did in every case."""
    results = list(cases)
    if not results:
        return {"claim": text, "verdict": "not tested", "evidence": "The data doesn't allow it."}
    verdict = "held" if all(results) else "held in part" if any(results) else "did not hold"
    return {
        "claim": text,
        "verdict": verdict,
        "evidence": f"{sum(results)} of {len(results)} {unit}. {evidence}".strip(),
    }


def claims_section(claims: list[dict[str, str]], *text: str) -> Section:
    return Section("claims", "The paper's claims", text, pd.DataFrame(claims))


def time_taken(seconds: float, threads: int | None) -> str:
    count = thread_count(threads)
    return f"This run took {seconds:,.0f} s on {count} {platform.machine()} thread{'s' * (count > 1)}."
