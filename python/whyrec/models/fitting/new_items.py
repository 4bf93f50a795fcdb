"""Scores for unrated items, from their facts, on the scale of a model that can't judge them itself.

Three kinds of likeness are summed: the cubed cosine of TF-IDF vectors, shared facts weighted by lift, and the item's
place in an embedding of what people chose, as its facts predict it. An item is taken to be as popular as its neighbors.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.explain.evidence import Evidence
from whyrec.features.directions import directions, places
from whyrec.features.embedding import embed
from whyrec.features.tfidf import Vocabulary
from whyrec.models.fitting.training import Training
from whyrec.resources import one_blas_thread
from whyrec.scoring.blend import Blend, Component
from whyrec.scoring.damped import Damped, lowest_of_best
from whyrec.scoring.linear import Factors, Linear, Weighing
from whyrec.scoring.scorer import Scorer
from whyrec.scoring.splits import ByDirections, ByTerms
from whyrec.store.schema import ensure

# Format 1 has only `weights`, of another kind: see scoring/damped.py.
FIELDS = {
    "weights": "sparse rated items",
    "lifted": "sparse rated items?",
    "features": "i8<features columns?",
    "lifts": "f8 columns?",
    "basis": "f4 leading width?",
    "directed": "i8<features directed?",
    "idf": "f8 directed?",
    "directions": "f4 directed width?",
    "places": "f4 added width?",
    "recipe": "f8 steps?",
    "scale": "f8 two?",
}

_PLACING = ("basis", "directed", "idf", "directions", "places")  # all there, or none

_SOURCES = 400  # rated items that each new one keeps weights for
_USERS, _HIDDEN = 3000, 4000  # at most, in choosing the recipe
_DISLIKE = 0.25
_DIRECTED = 20_000  # features that get a direction in the embedding, at most
# The recipe: the weights of the cosine, of lift and of the place, and the power of the likely popularity.
_USUAL = (1.0, 1.0, 1.0, 0.5)
_CHOICES = [
    (0.1, 0.3, 1.0, 3.0),
    (0.0, 0.1, 0.3, 1.0, 3.0),
    (0.0, 0.1, 0.3, 1.0, 3.0),
    (0.0, 0.25, 0.5, 0.75, 1.0, 1.5),
]


def _tfidf(catalog: Catalog, least: int = 1) -> tuple[Vocabulary, sparse.csr_array]:
    vocabulary = Vocabulary.fit(catalog.facts, catalog.rated, min_items=least, most_features=0)
    return vocabulary, vocabulary.vectors(catalog.facts)


def _lifts(chosen: dict[str, Any]) -> Vocabulary:
    return Vocabulary(chosen["features"], chosen["lifts"], 2, "lift")


def _directed(chosen: dict[str, Any]) -> Vocabulary:
    return Vocabulary(chosen["directed"], chosen["idf"], 2, "unit")


def _by_lift(catalog: Catalog, lift: np.ndarray) -> Vocabulary:
    """The root of the lift ranks new items better than its logarithm."""
    lift = np.pad(lift, (0, len(catalog.facts) - len(lift)))
    vocabulary = Vocabulary.fit(catalog.facts, catalog.rated, 2, 0, "lift", lift=lift)
    return replace(vocabulary, idf=np.sqrt(lift[vocabulary.features]) - 1)


def _weighing(catalog: Catalog) -> Weighing:
    return Weighing(catalog.like_from, _DISLIKE, count_power=0.5)


@dataclass(frozen=True, eq=False)
class _Likeness:
    """Of candidates to the rated items."""

    tfidf: sparse.csr_array
    counts: np.ndarray
    threads: int | None

    def nearest(
        self, sources: sparse.csr_array, candidates: sparse.csr_array, power: int = 1
    ) -> sparse.csr_array:
        """A candidate that is like everything says less of each item."""
        found = kernels.nearest_sparse(candidates, sources.T.tocsr(), _SOURCES, self.threads, first=2**31)
        scores = found.scores**power
        totals = kernels.row_sums(scores, found.offsets()) + 1e-30
        return found._replace(scores=scores * totals[found.rows()] ** -0.25).transposed(sources.shape[0])

    def cosines(self, candidates: np.ndarray, open_: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """Cubed, from the rated items that are `open_`; and each candidate's likely popularity, around 1."""
        sources = kernels.scale_rows(self.tfidf[: len(open_)], open_)
        cubed, logs = self.nearest(sources, self.tfidf[candidates], 3), np.log1p(self.counts)
        usual = logs[open_].mean()
        return cubed, np.exp(((logs - usual) @ cubed) / (cubed.sum(axis=0) + 0.01))


def _recipe(
    catalog: Catalog, histories: Histories, basis: np.ndarray, holds: sparse.csr_array, threads: int | None
) -> np.ndarray:
    """Hides a quarter of the rated items, and takes what ranks those best."""
    random, rated = np.random.default_rng(0), catalog.rated
    hidden = np.sort(random.permutation(rated)[: min(_HIDDEN, rated // 4)])
    open_ = ~np.isin(np.arange(rated), hidden)
    rest, wanted = (
        histories.where(open_[histories.items]),
        histories.liked(catalog.like_from).matrix()[:, hidden],
    )
    users = np.sort(
        random.permutation(np.flatnonzero((rest.lengths > 0) & (np.diff(wanted.indptr) > 0)))[:_USERS]
    )
    lifted = _by_lift(catalog, Training(catalog, rest).lift()).vectors(catalog.facts)
    likeness = _Likeness(_tfidf(catalog)[1], catalog.counts, threads)
    cubed, popularity = likeness.cosines(hidden, open_)
    shared = likeness.nearest(kernels.scale_rows(lifted[:rated], open_), lifted[hidden])
    placed = places(holds[hidden], directions(holds, basis, np.log1p(catalog.counts) * open_))
    cases = rest.take(users if len(users) else np.arange(len(rest)))
    strengths = cases.matrix(_weighing(catalog).strengths(cases))
    parts = [kernels.product(strengths, each, threads) for each in (cubed, shared)]
    scores = np.array([*parts, strengths[:, : len(basis)] @ basis @ placed.T], np.float32)
    spreads = np.array([each.std(axis=1).mean() if each.size else 0 for each in scores]) + 1e-12
    wanted, best = wanted[users], list(_USUAL)
    discounts = 1 / np.log2(np.arange(2, 22))
    ideal = discounts.cumsum()[np.minimum(np.diff(wanted.indptr), 20) - 1]

    def gain(recipe: list[float]) -> float:
        mixed = np.einsum("p,puj->uj", (recipe[:3] / spreads).astype(np.float32), scores)
        lists = kernels.top_n(mixed * popularity ** recipe[3], 20, threads)
        hits = kernels.cells(wanted, lists.rows(), lists.indices)
        return float((hits * discounts[lists.ranks() - 1] / ideal[lists.rows()]).sum())

    for _, step in product(range(2 if len(users) >= 100 else 0), (3, 2, 1, 0)):
        best = max(
            ([*best[:step], each, *best[step + 1 :]] for each in (best[step], *_CHOICES[step])), key=gain
        )
    return np.array([*(best[:3] / spreads * spreads[0]), best[3]]).clip(0, 1e6)


def _scale(scorer: Scorer, by_facts: Scorer, histories: Histories, weighing: Weighing) -> np.ndarray:
    """So that, for the usual user, an item that suits them as well as the best rated one does ties with their tenth."""
    users = np.flatnonzero(histories.lengths)
    histories = histories.take(users[:: -(-len(users) // max(1, min(300, 2**23 // scorer.width)))])
    listed = lowest_of_best(scorer.scores(histories), histories, 10)
    ratios = np.log(lowest_of_best(by_facts.scores(histories), histories, 1) / listed)
    strengths = np.log(histories.sums(weighing.strengths(histories)) + 0.1)
    # A linear model stays linear. A blend divides its parts by the history's strength, and so must this.
    centered = strengths - strengths.mean()
    slope = (centered @ ratios / (centered @ centered + 1)).clip(0, 1) * isinstance(scorer, Blend)
    return np.array([np.quantile(ratios - slope * strengths, 0.6), slope]).clip(-40, 40)


def _choose(
    catalog: Catalog, histories: Histories | None, evidence: Callable[[], Evidence], threads: int | None
) -> dict[str, Any]:
    """What doesn't depend on which items are added. Without histories there is no embedding."""
    vocabulary = _by_lift(catalog, Training(catalog, histories).lift() if histories else evidence().lift)
    chosen: dict[str, Any] = dict.fromkeys(_PLACING) | {
        "features": vocabulary.features,
        "lifts": vocabulary.idf,
    }
    if not histories:
        return chosen | {"recipe": np.array([1, 0.1, 0, _USUAL[3]])}
    basis = embed(histories, Weighing(catalog.like_from, _DISLIKE).strengths, 2, 0, threads)
    directed = Vocabulary.fit(catalog.facts, catalog.rated, min_items=None, most_features=_DIRECTED)
    holds = directed.vectors(catalog.facts)
    if (recipe := _recipe(catalog, histories, basis, holds, threads))[2]:
        chosen |= {"basis": basis, "directed": directed.features, "idf": directed.idf}
        chosen["directions"] = directions(holds, basis, np.log1p(catalog.counts))
    return chosen | {"recipe": recipe}


def _weights(
    chosen: dict[str, Any], catalog: Catalog, candidates: np.ndarray, threads: int | None
) -> dict[str, Any]:
    lifted = _lifts(chosen).vectors(catalog.facts)
    likeness = _Likeness(_tfidf(catalog)[1], catalog.counts, threads)
    of_cosine, of_lift, of_place, power = chosen["recipe"]
    cubed, popularity = likeness.cosines(candidates, np.ones(catalog.rated, bool))
    shared, appeal = likeness.nearest(lifted[: catalog.rated], lifted[candidates]), popularity**power
    found: dict[str, Any] = {
        name: kernels.csr(weight * m.data * appeal[m.indices], candidates[m.indices], m.indptr, len(catalog))
        for name, weight, m in (("weights", of_cosine, cubed), ("lifted", of_lift, shared))
    }
    if chosen["basis"] is None:
        return found | {"places": None}
    placed = places(_directed(chosen).vectors(catalog.facts)[candidates], chosen["directions"])
    return found | {"places": kernels.padded(of_place * appeal[:, None] * placed)}


@one_blas_thread()
def learn(
    catalog: Catalog,
    scorer: Scorer,
    histories: Histories | None,
    evidence: Callable[[], Evidence],
    before: dict[str, Any] | None,
    threads: int | None,
) -> dict[str, Any]:
    """`before` is what an earlier call gave, whose choices stay."""
    rated, weighing, chosen = catalog.rated, _weighing(catalog), before or {}
    if chosen.get("recipe") is None:
        chosen = _choose(catalog, histories, evidence, threads)
        # Rated items stand in for new ones, so that the scale doesn't depend on which are added.
        stand_ins = np.arange(0, rated, -(-rated // 3000))
        found = _weights(chosen, catalog, stand_ins, threads)
        parts: list[Any] = [(found["weights"] + found["lifted"])[:, :rated].sorted_indices()]
        if found["places"] is not None:
            parts.append(Factors(chosen["basis"], kernels.zero_vectors(rated, chosen["basis"].shape[1])))
            parts[-1].candidates[stand_ins] = found["places"]
        by_facts = Blend([Component(Linear(each, weighing)) for each in parts])
        singles = Histories(np.arange(rated + 1), np.arange(rated, dtype=np.int32), rated)
        chosen["scale"] = _scale(scorer, by_facts, histories or singles, weighing)
    return chosen | _weights(chosen, catalog, np.arange(rated, len(catalog)), threads)


def shares(learned: dict[str, Any], catalog: Catalog, scorer: Scorer, threads: int | None) -> list[Component]:
    if learned.get("recipe") is None:
        vocabulary, vectors = _tfidf(catalog, least=2)
        weighing, split = Weighing(catalog.like_from, _DISLIKE), ByTerms(vocabulary, vectors, vectors)
        return [Component(Damped(scorer, Linear(learned["weights"], weighing, "learned", split)))]
    lacking = {name for name in FIELDS if learned[name] is None}
    ensure(lacking in (set(), set(_PLACING)), "its new items lack parts")
    sound = (np.diff(learned["features"]) > 0).all() and (np.abs(learned["scale"]) < 50).all()
    ensure(sound and len(learned["recipe"]) == 4, "its new items are amiss")
    (vocabulary, vectors), lifts = _tfidf(catalog), _lifts(learned)
    lifted = lifts.vectors(catalog.facts)
    parts: list[tuple[Any, Any]] = [
        (learned["weights"], ByTerms(vocabulary, vectors, vectors)),
        (learned["lifted"], ByTerms(lifts, lifted, lifted)),
    ]
    if not lacking:
        directed = _directed(learned)
        factors = Factors(learned["basis"], learned["places"], catalog.rated)
        sound = (np.diff(directed.features) > 0).all() and (directed.idf > 0).all()
        ensure(sound and factors.shape[1] == len(catalog), "its new items' places are amiss")
        holds = directed.vectors(catalog.facts)
        parts.append((factors, ByDirections(directed, holds, learned["directions"], factors)))
    return [
        Component(Linear(weights, _weighing(catalog), "learned", split, threads), scale=learned["scale"])
        for weights, split in parts
    ]
