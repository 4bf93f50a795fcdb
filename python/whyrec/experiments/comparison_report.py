"""The tables and sentences of a comparison."""

from collections.abc import Iterator

import pandas as pd

from whyrec.evaluation import confidence_interval, paired_tests
from whyrec.experiments.controls import NO_FACTS, SHUFFLED
from whyrec.experiments.report import Bars, Report, Section
from whyrec.experiments.trials import Trial
from whyrec.models import Explanation

Key = tuple[str, str | None]  # A key is a model's label, and the name of a control or None.

ALPHA = 0.05
_NAMES = {"ndcg": "nDCG", "graded_ndcg": "graded nDCG", "f1": "F1", "map": "MAP", "mrr": "MRR"}
_NAMES |= {"hit_rate": "hit rate", "mae": "MAE", "rmse": "RMSE", "gini": "Gini"}


class Comparison(Report):
    """What `compare` found. It displays itself in a notebook, and `save` writes it as a page.

    Attributes:
        table: A row for each model, best first, and then one for each control. Beside the metrics and
            seconds, low and high are the 95% interval of the ranking metric, and p tests it against the
            best model or, for a control, against the model with true facts.
        users: Each user's accuracy: model, control, user and a column for each metric.
    """

    def __init__(
        self,
        trials: dict[Key, Trial],
        metric: str,
        n: int,
        method: str,
        stand_ins: dict[str, str],
        explanations: dict[str, list[tuple[str, Explanation]]],
    ):
        self.table = _table(trials, metric)
        users = [each.users.reset_index().assign(model=k[0], control=k[1]) for k, each in trials.items()]
        self.users = pd.concat(users, ignore_index=True)
        self.users = self.users[["model", "control", *self.users.columns[:-2]]]
        models = self.table[self.table["control"].isna()]
        name = f"{_NAMES.get(metric, metric)}@{n}"
        sections = [_ranking(models, metric, name, f"{method} There are {len(users[0]):,} of them.")]
        if "ndcg_first" in models:
            sections.append(_repeats(models, n))
        if len(models) < len(self.table):
            sections.append(_controls(self.table, metric, name, stand_ins))
        sections += [_accuracy(trials, models), _spread(models), *_explanations(models, explanations)]
        super().__init__("Models compared", sections)
        self.tables = {"models": self.table}


def _table(trials: dict[Key, Trial], metric: str) -> pd.DataFrame:
    values = {key: trial.users[metric] for key, trial in trials.items()}
    models = {label: each for (label, control), each in values.items() if control is None}
    tests: dict[Key, tuple[str, float]] = {
        (row.model, None): (row.against, row.p) for row in paired_tests(models).itertuples()
    }
    for label, own in models.items():
        controls = {control: each for (other, control), each in values.items() if other == label and control}
        for row in paired_tests(controls | {"true": own}, "true").itertuples():
            tests[label, row.model] = label, row.p
    rows = [
        {
            "model": key[0],
            "control": key[1],
            **trials[key].users.mean(),
            **dict(zip(("low", "high"), confidence_interval(values[key]), strict=True)),
            **dict(zip(("against", "p"), tests.get(key, (None, float("nan"))), strict=True)),
            **trials[key].overall,
        }
        for key in sorted(trials, key=lambda key: (key[1] is not None, -models[key[0]].mean()))
    ]
    return pd.DataFrame(rows)


def p_value(p: float) -> str:
    if pd.isna(p):
        return ""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"± {(high - low) / 2:.4f}"


def _ranking(models: pd.DataFrame, metric: str, name: str, method: str) -> Section:
    best, close = models["model"].iloc[0], models.loc[models["p"] >= ALPHA, "model"].tolist()
    verdict = f"`{best}` has the highest {name}"
    if close:
        verdict += f", but the test can't tell it from {' or '.join(f'`{each}`' for each in close)}."
    else:
        verdict += ", and its lead over every other model is significant."
    shown = pd.DataFrame(
        {
            "model": models["model"],
            name: models[metric],
            "95%": list(map(_interval, models["low"], models["high"])),
            "p": models["p"].map(p_value),
            **{each: models[each] for each in ("precision", "recall", "coverage") if each != metric},
            **({"MAE": models["mae"]} if "mae" in models else {}),
            **({"fit (s)": models["fit_seconds"].map(seconds)} if "fit_seconds" in models else {}),
        }
    )
    text = [verdict, f"{method} p is from a paired t-test against the best model, with Holm's correction."]
    bars = models.set_index("model").rename(columns={metric: "value"})[["value", "low", "high"]]
    plots = [Bars(f"{name}, with 95% intervals", bars)]
    return Section(
        "ranking", "Which model is best?", text if len(models) > 1 else [method], None, shown, plots
    )


def _repeats(models: pd.DataFrame, n: int) -> Section:
    names = {"ndcg": "all", "ndcg_first": "first purchases", "ndcg_repeats": "repeats"}
    text = (
        f"nDCG@{n} of lists that may hold anything, only new items, and only items that the person has had. "
        "Diversity is one less the mean cosine of two items in a list, by who chose them."
    )
    shown = models[["model", *names, "coverage", "diversity"]].rename(columns=names)
    return Section("repeats", "Repeats and first purchases", [text], shown=shown)


def seconds(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.2f}"


def _verdict(own: float, controls: pd.DataFrame, metric: str) -> str:
    significant = controls["p"] < ALPHA
    beaten = set(controls.index[significant & (controls[metric] < own)])
    if (significant & (controls[metric] > own)).any():
        return "they hurt"
    if len(beaten) == len(controls):
        return "they help"
    if NO_FACTS in beaten:
        return "shuffled ones may do as well"
    if SHUFFLED in beaten:
        return "no clear gain over none"
    return "no clear effect"


def _controls(table: pd.DataFrame, metric: str, name: str, stand_ins: dict[str, str]) -> Section:
    rows, bars = [], {}
    for label, group in table.groupby("model", sort=False):
        own, controls = group.iloc[0], group.iloc[1:].set_index("control")
        if not len(controls):
            continue
        row = {"model": label, "true facts": own[metric]}
        for control, each in controls.iterrows():
            row[control] = f"{each[metric]:.4f}{'*' if each['p'] < ALPHA else ''}"
        rows.append(row | {"verdict on the facts": _verdict(own[metric], controls, metric)})
        for control, each in [("true facts", own), *controls.iterrows()]:
            bars[f"{label}, {control}"] = each[metric], each["low"], each["high"], each is not own
    none = ", with none," if NO_FACTS in rows[0] else ""
    text = [
        f"{name} with the true facts{none} and with each item's facts moved to another item. "
        f"A star marks a difference from the true facts with p < {ALPHA}.",
        *(
            f"`{label}` needs facts, so `{other}` stands in for it without."
            for label, other in stand_ins.items()
        ),
    ]
    values = pd.DataFrame.from_dict(bars, "index", columns=["value", "low", "high", "muted"])
    plots = [Bars(f"{name}, with 95% intervals", values)]
    return Section("controls", "Do the facts help?", text, None, pd.DataFrame(rows), plots)


def _accuracy(trials: dict[Key, Trial], models: pd.DataFrame) -> Section:
    columns = {
        label: trials[label, None].users.apply(
            lambda v: f"{v.mean():.4f} {_interval(*confidence_interval(v))}"
        )
        for label in models["model"]
    }
    shown = (
        pd.DataFrame(columns).rename(index=_NAMES).rename_axis("metric").reset_index(allow_duplicates=True)
    )
    return Section("accuracy", "Accuracy in full", ["Means with 95% intervals."], shown=shown, brief=False)


def _spread(models: pd.DataFrame) -> Section:
    shown = models.filter(["model", "coverage", "novelty", "gini", "mae", "rmse"]).rename(columns=_NAMES)
    plots = [
        Bars("Share of the catalog that is listed", models.set_index("model")["coverage"].to_frame("value"))
    ]
    if "fit_seconds" in models:
        shown["fit (s)"] = models["fit_seconds"].map(seconds)
        shown["recommend (s)"] = models["recommend_seconds"].map(seconds)
        plots.append(
            Bars("Seconds to fit", models.set_index("model")["fit_seconds"].dropna().to_frame("value"))
        )
    text = (
        "Coverage is the share of the catalog that is in some list. Novelty is higher where lists hold items "
        "that few people rated. Gini is 0 if all items are listed equally often, and 1 if only one is."
    )
    return Section("spread", "Variety and time", [text], shown=shown, plots=plots, brief=False)


def _explanations(
    models: pd.DataFrame, explanations: dict[str, list[tuple[str, Explanation]]]
) -> Iterator[Section]:
    cards = [(user, label, why) for label in models["model"] for user, why in explanations.get(label, [])]
    if cards:
        yield Section(
            "explanations",
            "Sample explanations",
            ["Each model's first recommendation for users who were drawn at random."],
            explanations=[(f"User {u}, {label}", why) for u, label, why in sorted(cards, key=lambda c: c[0])],
            brief=False,
        )
