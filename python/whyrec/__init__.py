"""Recommendations that say why.

>>> import whyrec
>>> ratings, facts, titles = whyrec.datasets.load("sample")
>>> model = whyrec.EASE().fit(ratings, facts, titles=titles)
>>> best = model.recommend("1")["item"][0]
>>> model.explain("1", best).short.startswith("You ")
True
"""

import importlib
from typing import TYPE_CHECKING, Any

from whyrec.errors import InputError, InputWarning, MissingExtraError

if TYPE_CHECKING:
    from whyrec import datasets, evaluation, experiments, fca, features
    from whyrec.data import read_events, read_facts, read_ratings, read_titles
    from whyrec.experiments.suggest import suggest_facts
    from whyrec.models import (
        BMF,
        BPRFM,
        EASE,
        NMF,
        SVD,
        VSM,
        AttributeKNN,
        Auto,
        Explanation,
        ItemKNN,
        KaHFM,
        Model,
        Popular,
        Query,
        Ranked,
        RP3Beta,
        UserKNN,
        load,
        read_wording,
    )
    from whyrec.project import read_project
    from whyrec.report.user_page import user_page
    from whyrec.segments import find_segments

__all__ = [
    "BMF",
    "BPRFM",
    "EASE",
    "NMF",
    "SVD",
    "VSM",
    "AttributeKNN",
    "Auto",
    "Explanation",
    "InputError",
    "InputWarning",
    "ItemKNN",
    "KaHFM",
    "MissingExtraError",
    "Model",
    "Popular",
    "Query",
    "RP3Beta",
    "Ranked",
    "UserKNN",
    "datasets",
    "evaluation",
    "experiments",
    "fca",
    "features",
    "find_segments",
    "load",
    "read_events",
    "read_facts",
    "read_project",
    "read_ratings",
    "read_titles",
    "read_wording",
    "suggest_facts",
    "user_page",
]

_MODULES = (
    "cluster",
    "datasets",
    "evaluation",
    "experiments",
    "fca",
    "features",
    "models",
    "report",
    "serve",
)
_HOMES = {  # These are the modules of the names that are not in models.
    "find_segments": "segments",
    "read_events": "data",
    "read_facts": "data",
    "read_project": "project",
    "read_ratings": "data",
    "read_titles": "data",
    "suggest_facts": "experiments.suggest",
    "user_page": "report.user_page",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import whyrec` and `whyrec --help` are quick."""
    if name in _MODULES:
        return importlib.import_module(f"whyrec.{name}")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("whyrec")
    if name in __all__:
        home = _HOMES.get(name, "models")
        return getattr(importlib.import_module(f"whyrec.{home}"), name)
    raise AttributeError(f"module 'whyrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
