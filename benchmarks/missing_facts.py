"""Hide a random tenth of the facts, and see which method finds them again.

    WHYREC_DATA=... python benchmarks/missing_facts.py [ml-100k freebase ml-1m] [--validation]

Each rival's settings are those with the best hits@10 on a tenth of the facts that remain. --validation prints
the figures of that part, and leaves the hidden tenth unread: use it while changing the method.
"""

import argparse
import time
from itertools import product

import numpy as np
import pandas as pd

import whyrec
from whyrec.datasets import locate
from whyrec.experiments.suggest import chances, hide
from whyrec.experiments.suggest_evidence import Graph, nearest_items, tfidf


def most_frequent(graph, ratings):
    return np.tile(graph.facts.counts.astype(np.float32), (len(graph.items), 1))


def nearest(graph, ratings, neighbors, power):
    return (nearest_items(tfidf(graph.facts), neighbors, power) @ graph.facts.holds).toarray()


def same_audience(graph, ratings, neighbors, power):
    return (nearest_items(graph.raters, neighbors, power) @ graph.facts.holds).toarray()


def kahfm(graph, ratings, epochs):
    rows, features = graph.facts.holds.nonzero()
    table = pd.DataFrame({"item": graph.items.values.take(rows), "predicate": "has", "object": features})
    model = whyrec.KaHFM(epochs=epochs).fit(ratings, table)
    catalog, scores = model._catalog, np.full(graph.facts.holds.shape, -1e3, np.float32)
    columns = np.array(catalog.facts.objects, dtype=np.int64)[model._features]
    at = graph.items.numbers(catalog.items.values)
    scores[np.ix_(at[at >= 0], columns)] = model._vectors[at >= 0, : len(columns)]
    return scores


def ridge_regression(graph, ratings, ridge, audience):
    """Regress each feature on all others and on who rated the item, in the space of items."""
    holds, raters = graph.facts.holds, graph.raters.toarray()
    raters /= np.sqrt(np.maximum(raters.sum(axis=1, keepdims=True), 1))
    kernel = (holds @ holds.T).toarray() + audience * raters @ raters.T
    residuals = np.linalg.inv(kernel + ridge * np.eye(len(kernel), dtype=np.float32)) @ holds
    return -residuals / (1 - holds.multiply(residuals).sum(axis=0))


def suggest_facts(graph, ratings):
    return np.concatenate([block for _, block in chances(graph)]).astype(np.float32)


def suggest_facts_without_ratings(graph, ratings):
    return suggest_facts(Graph(graph.items, graph.facts, graph.raters[:, :0]), None)


METHODS = {
    most_frequent: {},
    nearest: {"neighbors": [30, 100, 300, 1000], "power": [1, 2, 3]},
    kahfm: {"epochs": [1, 5, 20]},
    same_audience: {"neighbors": [100, 400], "power": [2, 4]},
    ridge_regression: {"ridge": [3, 10, 30, 100], "audience": [0, 3]},
    suggest_facts_without_ratings: {},
    suggest_facts: {},
}


def measure(scores, graph, hidden):
    """Stated facts are never ranked. Ties go to the commoner feature. A feature that no item has left is a miss."""
    order = np.argsort(-graph.facts.counts, kind="stable")[: np.count_nonzero(graph.facts.counts)]
    scores[graph.facts.holds.nonzero()] = -np.inf
    scores, predicates, true = scores[:, order], graph.predicates[order], hidden[:, order].toarray() > 0
    ranks = []
    for item, feature in zip(*true.nonzero(), strict=True):
        row = scores[item]
        ahead = np.r_[row[:feature] >= row[feature], row[feature:] > row[feature]] & ~true[item]
        ranks.append(((ahead & (predicates == predicates[feature])).sum(), ahead.sum()))
    of_predicate, of_all = np.array(ranks).T
    best = np.argpartition(-scores, 100, axis=None)[:100]
    return {
        "hits@10": (of_predicate < 10).sum() / hidden.nnz,
        "hits@1": (of_predicate < 1).sum() / hidden.nnz,
        "hits@10, any predicate": (of_all < 10).sum() / hidden.nnz,
        "best 100": true.ravel()[best].mean(),
    }


def load(name):
    if name == "freebase":
        files = [locate(f"ml-100k-recbole/ml-100k.{kind}") for kind in ("kg", "link")]
        return load("ml-100k")[0], whyrec.read_facts(files)
    ratings, facts = (locate(f"benchmarks/{name}/{part}.tsv.gz") for part in ("train", "features"))
    return whyrec.read_ratings(ratings), whyrec.read_facts(facts)


def compare(name, validation_only):
    ratings, facts = load(name)
    whole = Graph.of(ratings, facts)
    random = np.random.default_rng(2019)
    known, hidden = hide(whole, random)
    inner, validation = hide(known, random)
    graph, wanted = (inner, validation) if validation_only else (known, hidden)
    reachable = wanted[:, graph.facts.counts > 0].nnz / wanted.nnz
    print(f"{name}: {len(whole.items):,} items, {whole.facts.holds.nnz:,} facts, {wanted.nnz:,} hidden,")
    print(f"{reachable:.1%} of them with a predicate and object that some item still has")
    for method, grid in METHODS.items():
        trials = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        if len(trials) > 1:
            hits = [measure(method(inner, ratings, **each), inner, validation)["hits@10"] for each in trials]
            trials = [trials[np.argmax(hits)]]
        start = time.process_time()
        scores = method(graph, ratings, **trials[0])
        seconds = time.process_time() - start
        figures = "  ".join(f"{key} {value:.3f}" for key, value in measure(scores, graph, wanted).items())
        print(f"  {method.__name__:30} {figures}  {seconds:5.1f} CPU s  {trials[0] or ''}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmarks", nargs="*", default=["ml-100k", "freebase"])
    parser.add_argument("--validation", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.benchmarks:
        compare(name, arguments.validation)
