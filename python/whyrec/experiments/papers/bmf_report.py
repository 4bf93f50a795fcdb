"""The BMF study's figures, and the paper's claims judged by them."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from whyrec.errors import spelled
from whyrec.experiments.comparison_report import seconds
from whyrec.experiments.papers.claims import claim, claims_section
from whyrec.experiments.report import Lines, Report, Section

NEIGHBORS, USUAL = (5, 10, 20, 30, 50, 70, 100), 30
PERCENTS, THRESHOLDS = (60, 80), (0, 1, 2, 3)
WHOLE, CENTERED, NMF = "Whole matrix", "Whole matrix, centered", "NMF, rank of BMF 80%"
SVD_ON_U, U_ALONE = "SVD, U alone", "SVD 80%, U alone"
LOGICS = {"lukasiewicz": "Łukasiewicz", "goedel": "Gödel"}
RATERS, ZEROS = "raters", "overall, 0"
READINGS: dict[str, dict[str, Any]] = {
    RATERS: {},
    ZEROS: {"neighborhood": "overall", "fallback": "zero"},
    "overall, mean": {"neighborhood": "overall"},
}


def bmf(percent: int, threshold: int = 0) -> str:
    return f"BMF {percent}%" + (f", above {threshold}" if threshold else "")


def graded(percent: int, logic: str) -> str:
    return f"BMF {percent}%, {LOGICS[logic]}"


def svd(percent: int) -> str:
    return f"SVD {percent}%"


def filtered(percent: int) -> str:
    return f"Filtered {percent}%"


LISTED = [WHOLE, bmf(60), bmf(80), bmf(100)]
JUDGED = {
    *LISTED,
    *(name(p) for name in (svd, filtered) for p in PERCENTS),
    *(bmf(p, t) for p in PERCENTS for t in THRESHOLDS),
}
_COMPARED = [WHOLE, svd(60), svd(80), U_ALONE, NMF, bmf(60), bmf(80), bmf(100)]


@dataclass
class Findings:
    """The rows of each table, from every fold."""

    factors: list[dict[str, Any]] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)
    single: list[dict[str, Any]] = field(default_factory=list)  # These are the errors with one neighbor.
    corated: list[dict[str, Any]] = field(default_factory=list)
    lists: list[dict[str, Any]] = field(default_factory=list)
    equal: list[dict[str, Any]] = field(default_factory=list)
    times: list[dict[str, Any]] = field(default_factory=list)


def _means(rows: list[dict[str, Any]], *keys: str) -> pd.DataFrame:
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*keys, "BMF", "SVD", SVD_ON_U])
    return table.groupby(list(keys), sort=False, as_index=False).mean()


def written_up(found: Findings, source: str, time_taken: str) -> Report:
    tables = (
        _means(found.errors, "reading", "model", "neighbors"),
        _means(found.lists, "reading", "ranking", "model", "neighbors"),
        _means(found.equal, "reading", "factors"),
    )

    def under(reading: str) -> list[pd.DataFrame]:
        kept = (
            table[(table["reading"] == reading) | (table.get("ranking", "") == "sum")] for table in tables
        )
        return [table.drop(columns="reading").reset_index(drop=True) for table in kept]

    def by_model(errors: pd.DataFrame) -> pd.DataFrame:
        return errors.pivot(index="neighbors", columns="model", values="mae")

    claims = {reading: _claims(by_model(under(reading)[0]), *under(reading)[1:]) for reading in READINGS}
    errors, lists, equal = under(RATERS)
    mae = by_model(errors)
    about = (
        'The experiments of "An FCA-based Boolean Matrix Factorisation for Collaborative Filtering" (Nenova, '
        "Ignatov and Konstantinov, 2013). `whyrec reproduce bmf -o FILE` writes this page as .html, .md or "
        f".json, and `{spelled(cross_validate=True)}` takes means over five folds. {time_taken}",
        f"{source} Every model compares users by a cosine, and predicts the similarity-weighted mean rating of "
        "K neighbors. They differ in the rows that they compare. The paper's figures are not compared here: the "
        "text that this study follows lacks its tables. Its worked examples of SVD and NMF are not repeated.",
        'The paper can be read in two ways. By its formula the neighbors are the K most similar "raters" of the '
        'item. By its prose they are the K most similar users "overall", of whom those count who rated the item. '
        "It doesn't say what to predict if none did: 0, or the user's mean. That the authors used "
        '"overall, 0" is our inference from their claims, and not their statement. The tables are '
        'for "raters", which is whyrec\'s default, unless they say otherwise.',
    )
    rules = (
        "Each verdict gives the cases in which the claim held, and the range of the differences in MAE. "
        'A case is one number of neighbors or factors, in one variant. "Almost the same" is taken as within 1%. '
        "The verdicts follow the signs of the differences, without a test "
        "of significance, so mind their size. The paper doesn't say whether its SVD compares rows of UΣ or of U "
        "alone. Ours takes UΣ, which is the more accurate; the claims that turn on this are judged both ways."
    )
    sections = [
        Section("about", "", about),
        _verdicts(claims, rules),
        _readings(
            pd.concat([_means(found.single, "reading", "model", "neighbors"), tables[0]]),
            _means(found.corated, "reading"),
        ),
        _factors(_means(found.factors, "coverage")),
        _errors(mae, errors.drop(columns="zeros")),
        _lists(lists),
        _scalings(mae),
        _graded(mae),
        _filtering(mae),
        _equal(equal),
        _times(_means(found.times, "model")),
    ]
    report = Report("Reproducing the BMF paper", sections)
    by_reading = pd.concat(
        [pd.DataFrame(rows).assign(reading=reading) for reading, rows in claims.items()], ignore_index=True
    )
    report.tables["claims_by_reading"] = by_reading
    return report


def _verdicts(claims: dict[str, list[dict[str, str]]], rules: str) -> Section:
    def cell(row: dict[str, str]) -> str:
        return f"{row['verdict']}: {row['evidence'].replace(' cases. MAE differs by', ',').removesuffix('.')}"

    columns = {reading: list(map(cell, rows)) for reading, rows in claims.items()}
    shown = pd.DataFrame({"claim": [row["claim"] for row in claims[RATERS]], **columns})
    return replace(claims_section(claims[RATERS], rules), shown=shown)


def _claims(mae: pd.DataFrame, lists: pd.DataFrame, equal: pd.DataFrame) -> list[dict[str, str]]:
    def gaps(pairs: list[tuple[str, str]], table: pd.DataFrame) -> tuple[pd.Series, str]:
        shares = pd.concat([table[first] / table[second] - 1 for first, second in pairs])
        return shares, f"MAE differs by {shares.min():+.2%} to {shares.max():+.2%}."

    def lower(text: str, *pairs: tuple[str, str], table: pd.DataFrame = mae) -> dict[str, str]:
        shares, evidence = gaps(list(pairs), table)
        return claim(text, shares < 0, "cases", evidence)

    def near(text: str, *pairs: tuple[str, str], within: float = 0.01) -> dict[str, str]:
        shares, evidence = gaps(list(pairs), mae)
        return claim(text, shares.abs() <= within, "cases", evidence)

    def worse_lists(ranking: str, text: str) -> dict[str, str]:
        table = lists[lists["ranking"] == ranking].set_index(["model", "neighbors"])[
            ["precision", "recall", "f1"]
        ]
        below = [table.loc[label] < table.loc[WHOLE] for label in LISTED[1:]]
        return claim(text, pd.concat(below).to_numpy().ravel().tolist(), "cases")

    few, rivals = mae[mae.index < 50], "With fewer than 50 neighbors, BMF at 80% beats SVD at 80%"
    return [
        near("BMF on binary data has almost the same MAE as SVD on ratings", (bmf(80), svd(80))),
        near("SVD has almost the same MAE at 60% as at 80%", (svd(60), svd(80))),
        lower("BMF has a lower MAE at 80% than at 60%", (bmf(80), bmf(60))),
        lower(f"{rivals} (UΣ)", (bmf(80), svd(80)), table=few),
        lower(f"{rivals} (U alone)", (bmf(80), U_ALONE), table=few),
        near("Both are within 7% of the whole matrix", (bmf(80), WHOLE), (svd(80), WHOLE), within=0.07),
        worse_lists("rating", "BMF's lists are worse than the whole matrix's (ranked by rating)"),
        worse_lists("sum", "BMF's lists are worse than the whole matrix's (ranked by sum)"),
        near("Scaling above 1 has almost the same MAE as above 0", *((bmf(p, 1), bmf(p)) for p in PERCENTS)),
        lower(
            "Scaling above 2 or 3 has a lower MAE", *((bmf(p, t), bmf(p)) for p in PERCENTS for t in (2, 3))
        ),
        lower("Filtering has a lower MAE at 80% than at 60%", (filtered(80), filtered(60))),
        lower("Factors give a lower MAE than filtered ratings", *((bmf(p), filtered(p)) for p in PERCENTS)),
        lower("With equally many factors, BMF is no worse than SVD (UΣ)", ("BMF", "SVD"), table=equal),
        lower(
            "With equally many factors, BMF is no worse than SVD (U alone)", ("BMF", SVD_ON_U), table=equal
        ),
    ]


def _by_neighbors(mae: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    return mae.filter(labels).T.rename(columns="K = {}".format).rename_axis("model").reset_index()


def _factors(table: pd.DataFrame) -> Section:
    counts = table.set_index("coverage").rename_axis("coverage (%)")
    shown = counts.T.round().astype(int).rename(columns="{}%".format).rename_axis("factors").reset_index()
    text = "BMF's coverage is the share of the ratings that its factors cover. SVD's is the share of Σσ² that it keeps."
    return Section("factors", "Factors against coverage", [text], table, shown, [Lines("Factors", counts)])


def _errors(mae: pd.DataFrame, errors: pd.DataFrame) -> Section:
    text = (
        "The last row is not in the paper. It takes each neighbor's ratings as distances from their own mean, "
        "which any of these models does with `center=True`."
    )
    shown, plots = _by_neighbors(mae, [*_COMPARED, CENTERED]), [Lines("MAE", mae.filter(_COMPARED))]
    return Section("mae", "MAE against neighbors", [text], errors, shown, plots)


def _lists(lists: pd.DataFrame) -> Section:
    text = (
        "Every test item of a user is relevant, as in the paper. It ranks by predicted rating, which favors items "
        "that a single neighbor loved. whyrec's default ranks by the sum of the similarities of the neighbors who "
        "rated an item."
    )
    lists = lists.sort_values("ranking", kind="stable", ignore_index=True)
    plots = [
        Lines(
            f"F1@20, ranked by {ranking}", rows.pivot(index="neighbors", columns="model", values="f1")[LISTED]
        )
        for ranking, rows in lists.groupby("ranking")
    ]
    shown = lists.rename(columns={"ranking": "ranked by", "neighbors": "K", "f1": "F1"})
    return Section("lists", "Precision, recall and F1 at 20", [text], lists, shown, plots)


def _readings(errors: pd.DataFrame, corated: pd.DataFrame) -> Section:
    table = errors[errors["model"].isin([WHOLE, svd(80), bmf(80)])]
    some = table[table["neighbors"].isin([1, 5, USUAL, 100])]
    shown = some.pivot(index=["reading", "model"], columns="neighbors", values="mae").rename(
        columns="K = {}".format
    )
    shown = shown.reindex(
        pd.MultiIndex.from_product([READINGS, [WHOLE, svd(80), bmf(80)]], names=shown.index.names)
    )
    zeros = table[table["reading"] == ZEROS].set_index(["model", "neighbors"])["zeros"]
    by_cosine = "; ".join(f"{row.mae:.4f} by {row.reading}" for row in corated.itertuples())
    text = (
        f"With zeros, {zeros[WHOLE, 1]:.0%} of the whole matrix's predictions are 0 at K = 1, and "
        f"{zeros[WHOLE, USUAL]:.0%} at K = {USUAL}. At K = 5, that share is {zeros[bmf(80), 5]:.1%} for BMF and "
        f"{zeros[svd(80), 5]:.1%} for SVD. So a claim that holds only with zeros is about the gaps that a model "
        "leaves, and not about how well it predicts.",
        "The paper's formula takes the cosine over the items that both users rated. The whole matrix then has "
        f"this MAE at K = {USUAL}: {by_cosine}.",
    )
    return Section("readings", "MAE under each reading", text, table, shown.reset_index())


def _graded(mae: pd.DataFrame) -> Section:
    labels = [name for p in PERCENTS for name in (bmf(p), *(graded(p, logic) for logic in LOGICS), bmf(p, 3))]
    text = "The paper ends by asking for these. With `BMF(logic=...)` the stars are grades. The table has the MAE."
    return Section("graded", "Graded factors", [text], None, _by_neighbors(mae, labels))


def _scalings(mae: pd.DataFrame) -> Section:
    plots = [
        Lines(
            f"MAE of {bmf(percent)}", pd.DataFrame({f"above {t}": mae[bmf(percent, t)] for t in THRESHOLDS})
        )
        for percent in PERCENTS
    ]
    shown = _by_neighbors(mae, [bmf(percent, t) for percent in PERCENTS for t in THRESHOLDS])
    text = "MAE when a cell is 1 only where the rating is above 0 (the default), 1, 2 or 3."
    return Section("scalings", "The four scalings", [text], None, shown, plots)


def _filtering(mae: pd.DataFrame) -> Section:
    labels = [name(percent) for name in (filtered, bmf) for percent in PERCENTS]
    text = "MAE when users are compared by those of their ratings that the factors cover, and not by the factors."
    return Section(
        "filtering", "Filtering", [text], None, _by_neighbors(mae, labels), [Lines("MAE", mae[labels])]
    )


def _equal(equal: pd.DataFrame) -> Section:
    plots = [Lines("MAE", equal.set_index("factors"))] if len(equal) else []
    return Section(
        "equal", "BMF against SVD with equally many factors", [f"MAE at K = {USUAL}."], equal, None, plots
    )


def _times(times: pd.DataFrame) -> Section:
    shown = times.set_index("model").filter(_COMPARED, axis=0).map(seconds).rename_axis("model").reset_index()
    text = f"Seconds to fit, and to predict every test rating at K = {USUAL}."
    return Section("times", "Time", [text], times, shown.set_axis(["model", "fit", "predict"], axis=1))
