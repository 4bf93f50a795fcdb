"""Which predicates count."""

from collections.abc import Sequence

import pandas as pd

from whyrec.domain.names import PATH, is_predicate, predicate_name
from whyrec.errors import InputError, did_you_mean

NOISE = (
    "owl:sameAs",
    "dbo:thumbnail",
    "foaf:depiction",
    "prov:wasDerivedFrom",
    "foaf:isPrimaryTopicOf",
    "wikibase:*",
    "wdtn:*",
)

_CATEGORY, _TYPE = "dcterms:subject", "rdf:type"
_TYPES = (_TYPE, "wdt:P31")


def select_facts(
    facts: pd.DataFrame,
    setting: str = "all",
    allow: Sequence[str] | None = None,
    deny: Sequence[str] = NOISE,
    *,
    strict: bool = True,
) -> pd.DataFrame:
    """Keep the facts of one of the paper's settings whose predicates are allowed and not denied.

    With `strict`, a choice that the facts can't meet is an error.
    """
    labels = dict.fromkeys(facts["predicate"].unique(), "")
    if "predicate_label" in facts:
        labels.update(facts[["predicate", "predicate_label"]].dropna().drop_duplicates().to_numpy())
    kept = {
        "all": set(labels),
        "categorical": _named(labels, [_CATEGORY]),
        "ontological": _named(labels, _TYPES),
        "factual": set(labels) - _named(labels, [_CATEGORY, *_TYPES]),
    }[setting]
    if strict and labels:
        _check_met(labels, kept, setting, [*(allow or ()), *deny])
    if allow is not None:
        kept &= _named(labels, allow)
    return facts[facts["predicate"].isin(kept - _named(labels, deny))]


def _named(labels: dict[str, str], wanted: Sequence[str]) -> set[str]:
    """Find the predicates that these names mean. A path of two hops goes by the name of either hop."""
    return {
        predicate
        for predicate, label in labels.items()
        for hop in {predicate, *predicate.split(PATH)}
        if any(is_predicate(name, hop, label) for name in wanted)
    }


def _check_met(labels: dict[str, str], kept: set[str], setting: str, mentioned: Sequence[str]) -> None:
    names = [label or predicate_name(predicate) for predicate, label in labels.items()]
    if not kept:
        needs = {"categorical": _CATEGORY, "ontological": _TYPE}.get(setting, "other predicates")
        raise InputError(
            f"The {setting} setting needs facts with {needs}, but these have only: "
            f"{', '.join(sorted(names)[:12])}. Choose another setting."
        )
    for name in mentioned:
        if name not in NOISE and not _named(labels, [name]):
            raise InputError(f"No fact has the predicate {name!r}.{did_you_mean(name, names)}")
