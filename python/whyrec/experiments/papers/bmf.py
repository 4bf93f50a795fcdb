"""The experiments of "An FCA-based Boolean Matrix Factorisation for Collaborative Filtering"."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from whyrec import datasets, fca
from whyrec.data import as_ratings, read_ratings
from whyrec.errors import InputError, MissingExtraError, require, warn
from whyrec.evaluation import Split, kfold, rating_errors
from whyrec.experiments.papers import bmf_report as names
from whyrec.experiments.papers.bmf_report import NEIGHBORS, READINGS, USUAL, Findings
from whyrec.experiments.papers.claims import time_taken
from whyrec.experiments.report import Report
from whyrec.experiments.trials import Protocol, sizes
from whyrec.models import BMF, NMF, SVD, UserKNN
from whyrec.models.methods.svd import factors_covering
from whyrec.models.methods.user_based import UserBased, rating_matrix
from whyrec.models.model import fitted_of, varied
from whyrec.progress import track
from whyrec.resources import check_memory
from whyrec.scoring.user_neighbors import UserNeighbors

_FOLDS = 5
_COVERAGES = (20, 40, 60, 80, 90, 100)
_FACTORS = (10, 25, 50, 100, 200, 400)
_LIST_NEIGHBORS = (10, 30, 50)
_LISTS = Protocol(n=20, like_from=None, convention="default")  # The paper counts every test item as relevant.


def reproduce_bmf(
    ratings: Any = None, *, cross_validate: bool = False, seed: int = 0, threads: int | None = None
) -> Report:
    """Repeat the BMF paper's experiments, and say for each of its claims whether it held.

    Args:
        ratings: Ratings of 1 to 5 stars. By default MovieLens 100K, in its published folds.
        cross_validate: Take means over five folds. By default only the first is run.
    """
    start, found = time.perf_counter(), Findings()
    splits, source = _splits(ratings, cross_validate, seed)
    models = _models(seed, threads)
    for split in track(splits, "Folds"):
        _by_model(split, models, found)
        _by_factors(split, found, threads)
        found.corated += _corated(split, threads)
    return names.written_up(
        found, f"{source}: {sizes(splits[0])}.", time_taken(time.perf_counter() - start, threads)
    )


def _splits(ratings: Any, cross_validate: bool, seed: int) -> tuple[list[Split], str]:
    if ratings is not None:
        table = as_ratings(ratings)
        if "rating" not in table or table["rating"].min() <= 0 or not 3 < table["rating"].max() <= 5:
            raise InputError("The paper's scalings are for ratings of 1 to 5 stars. Give a column of those.")
        folds = kfold(table, _FOLDS, seed=seed)
        return (
            (folds, "Means over five folds of your data")
            if cross_validate
            else (folds[:1], "A random fifth of your data held out")
        )
    if not cross_validate:
        parts = (read_ratings(datasets.locate(f"ml-100k/u1.{part}")) for part in ("base", "test"))
        return [Split(*parts)], "MovieLens 100K, split `u1`"
    table = read_ratings(datasets.locate("ml-100k/u.data"))
    fifth = np.arange(len(table)) * _FOLDS // len(table)  # The tests u1 to u5 are the file's fifths.
    splits = [Split(table[fifth != fold], table[fifth == fold]) for fold in range(_FOLDS)]
    return splits, "MovieLens 100K, means over the splits `u1` to `u5`"


def _models(seed: int, threads: int | None) -> dict[str, UserBased]:
    models: dict[str, UserBased] = {names.WHOLE: UserKNN(), names.CENTERED: UserKNN(center=True)}
    for percent in names.PERCENTS:
        models[names.svd(percent)] = SVD(coverage=percent / 100)
        models[names.filtered(percent)] = BMF(coverage=percent / 100, filtering=True)
        for threshold in names.THRESHOLDS:
            models[names.bmf(percent, threshold)] = BMF(coverage=percent / 100, threshold=threshold)
        for logic in names.LOGICS:
            models[names.graded(percent, logic)] = BMF(coverage=percent / 100).set_params(logic=logic)
    models[names.bmf(100)] = BMF(coverage=1)
    try:
        require("sklearn", "nmf")
        models[names.NMF] = NMF(coverage=0.8, seed=seed)
    except MissingExtraError as error:
        warn(f"NMF is left out. {error}")
    return {label: replace(model, neighbors=USUAL, threads=threads) for label, model in models.items()}


def _by_model(split: Split, models: dict[str, UserBased], found: Findings) -> None:
    train, test = split
    for label, unfitted in track(models.items(), "Models"):
        start = time.perf_counter()
        model = replace(unfitted).fit(train)
        fitted = time.perf_counter()
        model.predict(test)
        found.times.append(
            {"model": label, "fit_seconds": fitted - start, "predict_seconds": time.perf_counter() - fitted}
        )
        variants = {label: model}
        if isinstance(model, SVD) and label == names.svd(80):
            variants[names.U_ALONE] = _on_u_alone(model)
        readings = list(READINGS) if label in names.JUDGED else [names.RATERS]
        for (name, each), reading, k in product(variants.items(), readings, (1, *NEIGHBORS)):
            predictions = varied(each, READINGS[reading] | {"neighbors": k}).predict(test)
            errors = {"mae": rating_errors(predictions, test)["mae"], "zeros": (predictions == 0).mean()}
            (found.errors if k > 1 else found.single).append(
                {"reading": reading, "model": name, "neighbors": k, **errors}
            )
        if label in names.LISTED:
            found.lists += [{"model": label, **row} for row in _lists(model, test)]


def _by_factors(split: Split, found: Findings, threads: int | None) -> None:
    train, test = split
    svd = SVD(coverage=1, threads=threads).fit(train)
    ratings = _ratings(svd)
    covered = fca.factorize(fca.Context(ratings != 0), threads=threads).coverage
    squares = _singular_values(svd) ** 2
    for percent in _COVERAGES:
        counts = int(np.searchsorted(covered, percent / 100)) + 1, factors_covering(squares, percent / 100)
        found.factors.append({"coverage": percent, "BMF": counts[0], "SVD": counts[1]})
    for count in track([k for k in _FACTORS if k <= min(len(covered), len(squares))], "Equal factors"):
        leading = _with_basis(svd, fitted_of(svd).learned["basis"][:, :count])
        bmf = BMF(factors=count, threads=threads).fit(train)
        models = {"BMF": bmf, "SVD": leading, names.SVD_ON_U: _on_u_alone(leading)}
        for reading, settings in READINGS.items():
            errors = {
                name: _mae(varied(each, settings | {"neighbors": USUAL}), test)
                for name, each in models.items()
            }
            found.equal.append({"reading": reading, "factors": count, **errors})


def _mae(model: UserBased, test: pd.DataFrame) -> float:
    return rating_errors(model.predict(test), test)["mae"]


def _corated(split: Split, threads: int | None) -> Iterator[dict[str, Any]]:
    """Predict from the whole matrix by the paper's cosine, whose norms too run over the items that both rated."""
    model, test = UserKNN(neighbors=USUAL, threads=threads).fit(split.train), split.test
    known, ratings = fitted_of(model).known, _ratings(model)
    assert known is not None
    check_memory(24 * ratings.shape[0] ** 2, "The cosines of all users", "Give fewer users.")
    squares = (ratings**2 @ ratings.sign().T).toarray()
    cosines = ((ratings @ ratings.T).toarray() / np.sqrt(squares * squares.T).clip(1e-30)).astype(np.float32)
    np.fill_diagonal(cosines, 0)
    test = test[known.users.numbers(test["user"]) >= 0]
    pairs = known.users.numbers(test["user"]), fitted_of(model).catalog.items.numbers(test["item"])
    for reading, settings in READINGS.items():
        scorer = fitted_of(varied(model, settings)).scorer
        assert isinstance(scorer, UserNeighbors)
        yield {
            "reading": reading,
            "mae": rating_errors(scorer.predicted(known.histories, cosines, *pairs), test)["mae"],
        }


def _with_basis(model: SVD, basis: np.ndarray) -> SVD:
    return varied(model, learned={"basis": np.ascontiguousarray(basis, np.float32)})


def _ratings(model: UserBased) -> Any:
    fitted = fitted_of(model)
    assert fitted.known is not None
    return rating_matrix(fitted.known.histories, fitted.catalog.like_from)


def _singular_values(model: SVD) -> np.ndarray:
    return np.linalg.norm(_ratings(model) @ fitted_of(model).learned["basis"].astype(np.float64), axis=0)


def _on_u_alone(model: SVD) -> SVD:
    """The paper may have compared rows of U, not of UΣ."""
    return _with_basis(model, fitted_of(model).learned["basis"] / _singular_values(model))


def _lists(model: UserBased, test: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A list that is ranked by sum is the same under every reading."""
    for (ranking, reading), k in product(
        [*(("rating", each) for each in READINGS), ("sum", names.RATERS)], _LIST_NEIGHBORS
    ):
        changed = varied(model, READINGS[reading] | {"neighbors": k, "ranking": ranking})
        lists = changed.recommend(test["user"].unique(), _LISTS.n)
        means = _LISTS.users(lists, test)[["precision", "recall", "f1"]].mean()
        yield {"reading": reading, "ranking": ranking, "neighbors": k, **means}
