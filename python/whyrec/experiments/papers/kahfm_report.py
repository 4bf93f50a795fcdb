"""The kaHFM study's figures, beside the published ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from whyrec.experiments.comparison_report import ALPHA
from whyrec.experiments.papers.claims import claim, claims_section
from whyrec.experiments.report import Lines, Report, Section

YAHOO, MOVIELENS = "Yahoo! Movies", "MovieLens 100K"
KAHFM, EQUATION_3, BPRFM, ATTRIBUTE_KNN = "kaHFM", "kaHFM, Eq. 3", "BPR-FM", "Attribute kNN"
HEAD = 0.01  # This share of the items counts as popular.
SA, ROBUSTNESS = "SA", "1-Rob, profiles"

APPROXIMATE = (
    "The names of the paper's features are not available, so every figure of the categorical setting rests on "
    "a model-labelled approximation of its categories, cut to about the paper's 747 features."
)

# The paper's Figure 3 has this precision and nDCG at 10 on Yahoo! Movies. Our "all" is nearest its factual setting.
_PUBLISHED = {
    ("categorical", "Popular"): (0.0154, 0.0271),
    ("categorical", "Item kNN"): (0.0203, 0.0427),
    ("categorical", "User kNN"): (0.0231, 0.0474),
    ("categorical", ATTRIBUTE_KNN): (0.0421, 0.1174),
    ("categorical", "VSM"): (0.0385, 0.1129),
    ("categorical", BPRFM): (0.0189, 0.0344),
    ("categorical", KAHFM): (0.0524, 0.1399),
    ("all", "Popular"): (0.0154, 0.0271),
    ("all", "Item kNN"): (0.0203, 0.0427),
    ("all", "User kNN"): (0.0232, 0.0474),
    ("all", ATTRIBUTE_KNN): (0.0619, 0.1764),
    ("all", "VSM"): (0.0627, 0.1725),
    ("all", BPRFM): (0.0177, 0.0305),
    ("all", KAHFM): (0.0564, 0.1434),
}
# These are the paper's Tables 4 and 5, in the categorical setting.
_PUBLISHED_MEANING = {SA: (0.847, 0.863, 0.865, 0.868, 0.873), "1-Rob": (0.487, 0.645, 0.713, 0.756, 0.793)}
_PUBLISHED_PER_ITEM = 12.143
_SIZES = ["1M", "2M", "3M", "4M", "5M"]

_NOT_REPRODUCED = (
    "Facebook Movies: its training set is not available. MovieLens 100K with DBpedia stands in as a second data "
    "set, and has no published figures.",
    "Yahoo's three settings: the published features are numbers, without their predicates. The run with all "
    "features is the union of the three. The figures beside it are those of the factual setting, which has "
    "3,186 of the paper's 5,173 features.",
    "The ontological setting: neither graph has `rdf:type`. It runs on a graph that does, with "
    "`whyrec reproduce kahfm RATINGS --facts GRAPH --links LINKS`.",
    "The baselines' details: the paper gives neither a number of neighbors nor how its kNN baselines rank, and "
    "its plot of epochs was not available. VSM follows the paper's formula for a user's vector, and falls short "
    "of the published figures. A plain mean of the user's items would close about half of that gap.",
)


@dataclass
class Findings:
    """The rows of each table, and what is to be said of each data set."""

    accuracy: list[dict[str, Any]] = field(default_factory=list)
    epochs: list[dict[str, Any]] = field(default_factory=list)
    meaning: list[dict[str, Any]] = field(default_factory=list)
    features: list[dict[str, Any]] = field(default_factory=list)
    # An item that has features has this many on average.
    per_item: dict[str, float] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)


def written_up(found: Findings, time_taken: str) -> Report:
    accuracy, epochs, meaning = map(pd.DataFrame, (found.accuracy, found.epochs, found.meaning))
    meaning["features_per_item"] = meaning["data"].map(found.per_item)
    published = [
        _PUBLISHED.get((r.setting, r.model)) if r.data == YAHOO else None for r in accuracy.itertuples()
    ]
    accuracy[["published_precision", "published_ndcg"]] = [each or (float("nan"),) * 2 for each in published]
    about = (
        'The experiments of "How to make latent factors interpretable by feeding Factorization machines with '
        'knowledge graphs". `whyrec reproduce kahfm -o FILE` writes this page as .html, .md or .json. '
        + time_taken,
        f"{KAHFM} is whyrec's default: 30 epochs, 80 neighbors, and starting vectors of unit length. "
        f"\"{EQUATION_3}\" starts from the paper's formula instead, which divides by the root of an item's number "
        "of features. BPR-FM has as many factors as there are features. Item and user kNN use Pearson's "
        f"correlation and 80 neighbors. A star marks a difference from {KAHFM} with p < {ALPHA}, by a paired "
        "t-test with Holm's correction.",
    )
    sections = [
        Section("about", "", about),
        claims_section(
            _claims(accuracy, meaning),
            "Accuracy is judged by which precision at 10 is higher; the tables below tell which differences are "
            "significant. The paper itself has the attribute kNN and VSM ahead in Yahoo's factual setting. It "
            "sets no bar for SA or robustness, so those are ours, and the last row goes beyond its claim.",
        ),
        *_accuracy(accuracy, found.notes),
        _epochs(epochs),
        *_features(pd.DataFrame(found.features)),
        _meaning(meaning),
    ]
    if APPROXIMATE in found.notes.get(YAHOO, []):
        resting = ("claims", "epochs", "features-1", "meaning")
        note = "Yahoo's categories are a model-labelled approximation."
        sections = [
            replace(each, text=[*each.text, note]) if each.name in resting else each for each in sections
        ]
    if YAHOO in found.notes:
        sections.append(Section("missing", "What could not be reproduced", _NOT_REPRODUCED))
    report = Report("Reproducing the kaHFM paper", sections)
    report.tables |= {"accuracy": accuracy, "features": pd.DataFrame(found.features)}
    return report


def _claims(accuracy: pd.DataFrame, meaning: pd.DataFrame) -> list[dict[str, str]]:
    table = accuracy.pivot(index=["data", "setting"], columns="model", values="precision")
    ours, others = table[KAHFM], table.drop(columns=[KAHFM, EQUATION_3])

    def beats(text: str, rivals: pd.DataFrame) -> dict[str, str]:
        wins = ours[rivals.index] > rivals.max(axis=1)
        losses = [
            f"{rivals.loc[at].idxmax()} is ahead or level on {', '.join(at)}." for at in wins.index[~wins]
        ]
        return claim(text, wins, "settings", " ".join(losses))

    def exceeds(text: str, measure: str, size: str, least: float) -> dict[str, str]:
        values = meaning[(meaning["model"] == KAHFM) & (meaning["measure"] == measure)]
        listed = "; ".join(f"{value:.3f} on {data}" for data, value in values[["data", size]].to_numpy())
        return claim(text, values[size] > least, "data sets", f"{listed}.")

    named = others[others.index.get_level_values("setting").isin(["categorical", "ontological"])]
    returns = "A feature that is taken away returns"
    return [
        beats("kaHFM is the most accurate in the categorical and ontological settings", named),
        beats("kaHFM always beats BPR-FM", others[[BPRFM]]),
        beats(
            "kaHFM beats the attribute kNN (in almost all settings, says the paper)", others[[ATTRIBUTE_KNN]]
        ),
        beats("kaHFM beats VSM (in almost all settings, says the paper)", others[["VSM"]]),
        exceeds("Training keeps an item's features: SA@M is above 0.8", SA, "1M", 0.8),
        exceeds(f"{returns}: 1-Rob@2M is above 0.5", f"{ROBUSTNESS} kept", "2M", 0.5),
        exceeds(
            "So does a fact that the graph lacks: the same, with profiles rebuilt",
            f"{ROBUSTNESS} rebuilt",
            "2M",
            0.5,
        ),
    ]


def _accuracy(accuracy: pd.DataFrame, notes: dict[str, list[str]]) -> Iterator[Section]:
    for number, (data, rows) in enumerate(accuracy.groupby("data", sort=False), 1):
        shown = rows[["setting", "model"]].copy()
        for metric, name in (("precision", "P@10"), ("ndcg", "nDCG@10")):
            pairs = rows[[metric, f"{metric}_p"]].to_numpy()
            shown[name] = [f"{value:.4f}{'*' if p < ALPHA else ''}" for value, p in pairs]
            if data == YAHOO:
                shown[f"published {name}"] = rows[f"published_{metric}"]
        shown["popularity bias"] = rows["popular"].map("{:.0%}".format)
        counts = " ".join(
            f'The setting "{row.setting}" has {row.features:,} features, each on at least {row.min_items} items.'
            for row in rows.drop_duplicates("setting").itertuples()
        )
        yield Section(f"accuracy-{number}", f"Accuracy: {data}", [" ".join(notes[data]), counts], shown=shown)


def _epochs(epochs: pd.DataFrame) -> Section:
    plots = []
    for (data, setting), rows in epochs.groupby(["data", "setting"], sort=False):
        curves = rows.pivot(index="epochs", columns="model", values="precision")[[KAHFM, EQUATION_3, BPRFM]]
        plots.append(Lines(f"P@10: {data}, {setting}", curves))
    shown = epochs.pivot(index=["data", "model"], columns="epochs", values="precision")
    shown = shown.reindex(epochs["data"].unique(), level="data").reset_index()
    text = (
        "Precision at 10 after each number of epochs of one training run. At 0, kaHFM is the attribute kNN."
    )
    return Section("epochs", "Precision by epoch", [text], epochs, shown, plots)


def _features(features: pd.DataFrame) -> Iterator[Section]:
    if features.empty:
        return
    text = "The ten strongest features after training. One without a TF-IDF weight is not stated of the item."
    for number, ((data, item), rows) in enumerate(features.groupby(["data", "item"], sort=False), 1):
        shown = pd.DataFrame(
            {
                "feature": rows["feature"],
                "trained": rows["weight"],
                "TF-IDF": rows["tfidf"].where(rows["tfidf"] > 0),
                "rank by TF-IDF": rows["rank_before"].astype("Int64"),
            }
        )
        yield Section(f"features-{number}", f"{item}, on {data}", [text] * (number == 1), shown=shown)


def _meaning(meaning: pd.DataFrame) -> Section:
    shown = meaning.drop(columns="setting")
    if YAHOO in meaning.loc[meaning["setting"] == "categorical", "data"].to_numpy():
        published = [
            (YAHOO, "published", name, *values, _PUBLISHED_PER_ITEM)
            for name, values in _PUBLISHED_MEANING.items()
        ]
        shown = pd.concat([pd.DataFrame(published, columns=shown.columns), shown])
    shown[_SIZES] = shown[_SIZES].map("{:.3f}".format)
    shown["features per item"] = shown.pop("features_per_item").map("{:.1f}".format)
    settings = "; ".join(f"{d}, {s}" for d, s in meaning[["data", "setting"]].drop_duplicates().to_numpy())
    text = (
        "SA@nM is the share of an item's own features among its n·M strongest after training. M is the item's own "
        f"number of features, or 10 where it says so. Features per item is the mean of that number, over the items "
        f"that have any. The settings are: {settings}.",
        "For 1-Rob@nM every item loses its strongest own feature, the model is trained again, and the figure is "
        "how often that feature returns. With profiles kept, the feature is zeroed in the item's starting vector "
        "only, so its fans still carry it. With profiles rebuilt they lose it too, as they would if the graph "
        "lacked the fact. Only the second tests whether a missing fact can be found.",
    )
    return Section(
        "meaning", "Semantic accuracy and robustness", text, meaning, shown.rename(columns={"1M": "M"})
    )
