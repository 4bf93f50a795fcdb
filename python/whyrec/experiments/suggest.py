"""Facts that a graph probably lacks. How much each kind of evidence counts is learned by hiding known ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from whyrec.data import as_titles
from whyrec.domain.names import object_name, predicate_name
from whyrec.errors import InputError, check_count, spelled
from whyrec.experiments.suggest_evidence import Graph, evidence
from whyrec.progress import progress

_HIDDEN = 0.1
_ROUNDS = 10  # Facts are hidden at most this many times.
_EXAMPLES = 6000  # About this many hidden facts are learned from.
_FALSE_EXAMPLES = 300_000
_PULL = 1.0


def suggest_facts(ratings: Any, facts: Any, *, titles: Any = None, n: int = 100) -> pd.DataFrame:
    """Return the `n` facts that the graph most probably lacks, best first: item, predicate, object and score.

    The score estimates the chance that the fact is true, if a random tenth of all facts are missing. Only
    items that have facts are judged, and only for a predicate and object that some other item has.

    >>> import whyrec
    >>> ratings, facts, titles = whyrec.datasets.load("sample")
    >>> list(suggest_facts(ratings, facts, titles=titles, n=5))
    ['item', 'predicate', 'object', 'score', 'title']

    Args:
        ratings: A table of ratings, which tells what items have the same audience; or None.
        facts: A table of item, predicate and object, or a catalog with a column for each predicate.
        titles: A mapping or table from items to their names, for a column `title`.
    """
    n = check_count("n", n, 1)
    names = None if titles is None else as_titles(titles)
    if facts is None or not len((graph := Graph.of(ratings, facts)).facts):
        raise InputError(
            f"Suggestions start from known facts, and there are none. Give {spelled(facts=...)}."
        )
    items, features, scores = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
    for rows, block in chances(graph):
        at, columns = (block > (scores[-1] if len(scores) == n else 0)).nonzero()
        found = np.r_[items, rows[at]], np.r_[features, columns], np.r_[scores, block[at, columns]]
        best = np.argsort(-found[2], kind="stable")[:n]
        items, features, scores = (each[best] for each in found)
    table = graph.facts.table(features).drop(columns="feature").assign(score=scores)
    table.insert(0, "item", graph.items.values.take(items))
    if names is not None:
        keys = graph.items.keys
        table["title"] = [names.get(keys[item]) or keys[item] for item in items]
    for column, labels in (
        ("predicate_label", graph.facts.predicate_labels),
        ("object_label", graph.facts.object_labels),
    ):
        if any(labels):
            table[column] = [labels[feature] or None for feature in features]
    return table


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Return suggestions with names in the place of IRIs."""
    names = {}
    for column, short in (("predicate", predicate_name), ("object", object_name)):
        labels = table.get(f"{column}_label", [None] * len(table))
        pairs = zip(table[column], labels, strict=True)
        names[column] = [short(term) if pd.isna(label) else label for term, label in pairs]
    return table.assign(**names).filter(["item", "title", "predicate", "object", "score"])


def chances(graph: Graph) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield blocks of items, and each one's chance of each feature. A stated one has 0."""
    if (weights := _learned_weights(graph)) is None:
        return
    by_feature = np.ascontiguousarray(weights[graph.predicates].T, np.float32)
    with progress("Weighing facts", len(graph.items)) as advance:
        for block in evidence(graph, np.arange(len(graph.items))):
            odds = np.einsum("sif,sf->if", block.signs, by_feature)
            yield block.items, special.expit(odds, dtype=np.float64) * block.possible
            advance(block.items[-1] + 1)


def hide(graph: Graph, random: np.random.Generator) -> tuple[Graph, sparse.csr_array]:
    """Return the graph without a random tenth of its facts, and that tenth."""
    kept = graph.facts.holds.copy()
    kept.data[random.permutation(kept.nnz)[: int(np.ceil(_HIDDEN * kept.nnz))]] = 0
    kept.eliminate_zeros()
    return replace(graph, facts=replace(graph.facts, holds=kept)), graph.facts.holds - kept


def _examples(graph: Graph) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield the features, evidence, truth and weight of hidden facts, and of a sample of false ones."""
    random, wanted = np.random.default_rng(0), _EXAMPLES / (_HIDDEN * graph.facts.holds.nnz)
    rounds, items = min(_ROUNDS, int(np.ceil(wanted))), int(np.ceil(len(graph.items) * min(1, wanted)))
    for _ in range(rounds):
        rest, hidden = hide(graph, random)
        for block in evidence(rest, random.permutation(len(graph.items))[:items]):
            true = hidden[block.items].toarray() > 0
            # False facts with much evidence are few and teach most, so more of them are taken.
            doubt = (0.1 + block.strength) ** 2 * block.possible
            share = _FALSE_EXAMPLES * len(block.items) / (rounds * items)
            rates = np.where(true, block.possible, np.minimum(1, doubt * share / max(doubt.sum(), 1)))
            rows, features = (random.random(rates.shape, np.float32) < rates).nonzero()
            yield features, block.signs[:, rows, features].T, true[rows, features], 1 / rates[rows, features]


def _learned_weights(graph: Graph) -> np.ndarray | None:
    """Learn a weight for each predicate and kind of evidence. Return None if no hidden fact had any evidence."""
    features, signs, true, counts = map(np.concatenate, zip(*_examples(graph), strict=True))
    if not true.any():
        return None
    common = _logistic(signs, true, counts, np.zeros(signs.shape[1]))
    predicates = graph.predicates
    weights = np.tile(common, (predicates.max() + 1, 1))
    for predicate, own in pd.Series(features).groupby(predicates[features]).indices.items():
        weights[predicate] = _logistic(signs[own], true[own], counts[own], common)
    return weights


def _logistic(signs: np.ndarray, true: np.ndarray, counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Fit a logistic regression that is pulled toward `prior`, by Newton's method."""
    signs, weights = signs.astype(np.float64), prior

    def loss(weights: np.ndarray) -> float:
        odds = signs @ weights
        return counts @ (np.logaddexp(0, odds) - true * odds) + _PULL / 2 * ((weights - prior) ** 2).sum()

    for _ in range(50):
        chance = special.expit(signs @ weights)
        slope = (counts * (chance - true)) @ signs + _PULL * (weights - prior)
        curve = (signs.T * (counts * chance * (1 - chance))) @ signs + _PULL * np.eye(len(prior))
        step = np.linalg.solve(curve, slope)
        if step @ slope < 1e-6:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights
