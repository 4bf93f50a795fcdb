"""What is learned once for all new items, what is worked out for each, and the parts of their scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from whyrec import kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.explain.evidence import Evidence
from whyrec.features.directions import dense_directions, directions, places
from whyrec.features.embedding import WIDTH, embed
from whyrec.features.tfidf import Vocabulary
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.new_items.likeness import (
    DISLIKE,
    Neighbors,
    by_lift,
    telling_facts,
    tfidf,
    weighing,
)
from whyrec.models.fitting.new_items.recipe import WITHOUT_HISTORIES, Recipe, choose_recipe
from whyrec.models.fitting.training import Training
from whyrec.resources import one_blas_thread
from whyrec.scoring.blend import Blend, Component
from whyrec.scoring.damped import Damped, lowest_of_best
from whyrec.scoring.linear import Factors, Linear, Weighing
from whyrec.scoring.scorer import Scorer
from whyrec.scoring.splits import ByDirections, ByTerms
from whyrec.store.schema import ensure

# These don't depend on which items are added.
CHOICES = {
    "features": "i8<features columns?",
    "lifts": "f8 columns?",
    "basis": "f4 leading width?",
    "directed": "i8<features directed?",
    "idf": "f8 directed?",
    "directions": "f4 directed width?",
    "vector_directions": "f4 dimensions width?",
    "recipe": "f8 steps?",
    "scale": "f8 two?",
}
# Format 1 has only `weights`, of another kind: see scoring/damped.py.
FIELDS = CHOICES | {
    "weights": "sparse rated items",
    "lifted": "sparse rated items?",
    "places": "f4 added width?",
    "encoded": "sparse rated items?",
    "vector_places": "f4 added width?",
}

_DIRECTED = 20_000  # The most features that get a direction in the embedding.
_MEMBERS = 2
_STAND_INS = 3000


def _lifts(chosen: Learned) -> Vocabulary:
    return Vocabulary(chosen["features"], chosen["lifts"], 2, "lift")


def _directed(chosen: Learned) -> Vocabulary:
    return Vocabulary(chosen["directed"], chosen["idf"], 2, "unit")


@one_blas_thread()
def choose(
    catalog: Catalog,
    scorer: Scorer,
    histories: Histories | None,
    embedding: np.ndarray | None,
    evidence: Callable[[], Evidence],
    threads: int | None,
) -> Learned:
    """Return the `CHOICES`, and a "verdict" on any vectors. `embedding` is the model's own, if it has one."""
    lifts = by_lift(catalog, Training(catalog, histories).lift() if histories else evidence().lift)
    chosen = dict.fromkeys(CHOICES) | {"features": lifts.features, "lifts": lifts.idf, "verdict": None}
    if histories:
        chosen |= _validated(catalog, histories, embedding, threads)
    else:
        has_vectors = catalog.vectors is not None and catalog.vectors.are_telling
        chosen["recipe"] = np.array(WITHOUT_HISTORIES._replace(vector_cosine=has_vectors), float)
    rated = catalog.rated
    singles = Histories(np.arange(rated + 1), np.arange(rated, dtype=np.int32), rated)
    by_likeness = _on_stand_ins(chosen, catalog, threads)
    return chosen | {"scale": _scale(scorer, by_likeness, histories or singles, weighing(catalog))}


def _validated(
    catalog: Catalog, histories: Histories, embedding: np.ndarray | None, threads: int | None
) -> Learned:
    if embedding is None:
        basis = embed(histories, Weighing(catalog.like_from, DISLIKE).strengths, _MEMBERS, 0, threads)
    else:
        basis = kernels.padded(embedding[:, : _MEMBERS * WIDTH])
    directed = Vocabulary.fit(telling_facts(catalog), catalog.rated, min_items=None, most_features=_DIRECTED)
    holds, trust = directed.vectors(catalog.facts), np.log1p(catalog.counts)
    recipe, verdict = choose_recipe(catalog, histories, basis, holds, threads)
    chosen: Learned = {"recipe": np.array(recipe), "verdict": verdict}
    if recipe.place:
        chosen |= {"basis": basis, "directed": directed.features, "idf": directed.idf}
        chosen["directions"] = directions(holds, basis, trust)
    if recipe.vector_place:
        chosen |= {"basis": basis, "vector_directions": dense_directions(catalog.unit_vectors, basis, trust)}
    return chosen


def _on_stand_ins(chosen: Learned, catalog: Catalog, threads: int | None) -> Scorer:
    """Rated items stand in for new ones, so that the scale doesn't depend on which are added."""
    rated = catalog.rated
    stand_ins = np.arange(0, rated, -(-rated // _STAND_INS))
    found = _weights(chosen, catalog, stand_ins, threads)
    near = [found[name] for name in ("weights", "lifted", "encoded") if found[name] is not None]
    parts: list[Any] = [sum(near[1:], near[0])[:, :rated].sorted_indices()]
    if placed := [found[name] for name in ("places", "vector_places") if found[name] is not None]:
        parts.append(Factors(chosen["basis"], kernels.zero_vectors(rated, chosen["basis"].shape[1])))
        parts[-1].candidates[stand_ins] = sum(placed)
    return Blend([Component(Linear(each, weighing(catalog))) for each in parts])


def _scale(scorer: Scorer, by_likeness: Scorer, histories: Histories, counting: Weighing) -> np.ndarray:
    """Find the scale at which an item that suits the usual user as well as the best rated one ties with their tenth."""
    users = np.flatnonzero(histories.lengths)
    histories = histories.take(users[:: -(-len(users) // max(1, min(300, 2**23 // scorer.width)))])
    listed = lowest_of_best(scorer.scores(histories), histories, 10)
    ratios = np.log(lowest_of_best(by_likeness.scores(histories), histories, 1) / listed)
    strengths = np.log(histories.sums(counting.strengths(histories)) + 0.1)
    # A linear model stays linear. A blend divides its parts by the history's strength, and so must this.
    centered = strengths - strengths.mean()
    slope = (centered @ ratios / (centered @ centered + 1)).clip(0, 1) * isinstance(scorer, Blend)
    return np.array([np.quantile(ratios - slope * strengths, 0.6), slope]).clip(-40, 40)


def _weights(chosen: Learned, catalog: Catalog, candidates: np.ndarray, threads: int | None) -> Learned:
    recipe, neighbors = Recipe(*chosen["recipe"]), Neighbors(catalog, np.ones(catalog.rated, bool), threads)
    near = neighbors.of(candidates, _lifts(chosen), recipe.uses_vectors)
    appeal = neighbors.popularity(near) ** recipe.power

    def spread(weight: float, matrix: Any) -> Any:
        values = weight * matrix.data * appeal[matrix.indices]
        return kernels.csr(values, candidates[matrix.indices], matrix.indptr, len(catalog))

    def placed(weight: float, holds: Any, ways: np.ndarray) -> np.ndarray:
        return kernels.padded(weight * appeal[:, None] * places(holds[candidates], ways))

    found = dict.fromkeys(FIELDS.keys() - CHOICES.keys())
    found |= {"weights": spread(recipe.cosine, near.cosines), "lifted": spread(recipe.lift, near.lifted)}
    if recipe.vector_cosine:
        found["encoded"] = spread(recipe.vector_cosine, near.encoded)
    if chosen["directions"] is not None:
        found["places"] = placed(recipe.place, _directed(chosen).vectors(catalog.facts), chosen["directions"])
    if chosen["vector_directions"] is not None:
        found["vector_places"] = placed(
            recipe.vector_place, catalog.unit_vectors, chosen["vector_directions"]
        )
    return found


@one_blas_thread()
def learn(chosen: Learned, catalog: Catalog, threads: int | None) -> Learned:
    """Learn the `FIELDS` for all of the catalog's unrated items."""
    return chosen | _weights(chosen, catalog, np.arange(catalog.rated, len(catalog)), threads)


def check_choices(chosen: Learned, catalog: Catalog) -> None:
    """Check the choices that a model file holds."""
    given = {name for name in CHOICES if chosen[name] is not None}
    placing = {"directed", "idf", "directions"}
    ensure({"features", "lifts", "recipe", "scale"} <= given, "its new items lack parts")
    ensure(placing <= given or not placing & given, "its new items lack parts")
    ensure("basis" in given or not {"directions", "vector_directions"} & given, "its new items lack parts")
    is_sound = (np.diff(chosen["features"]) > 0).all() and (np.abs(chosen["scale"]) < 50).all()
    ensure(is_sound and len(chosen["recipe"]) in (4, 6), "its new items are amiss")
    ensure("basis" not in given or len(chosen["basis"]) <= catalog.rated, "its new items are amiss")
    if placing <= given:
        ensure(
            (np.diff(chosen["directed"]) > 0).all() and (chosen["idf"] > 0).all(),
            "its new items' places are amiss",
        )
    uses_vectors = Recipe(*chosen["recipe"]).uses_vectors or "vector_directions" in given
    ensure(catalog.vectors or not uses_vectors, "its new items lack their vectors")


def components(learned: Learned, catalog: Catalog, scorer: Scorer, threads: int | None) -> list[Component]:
    if learned.get("recipe") is None:
        vocabulary, vectors = tfidf(catalog, least=2)
        split = ByTerms(vocabulary, vectors, vectors)
        linear = Linear(learned["weights"], Weighing(catalog.like_from, DISLIKE), "learned", split)
        return [Component(Damped(scorer, linear))]
    check_choices(learned, catalog)
    return [
        Component(Linear(weights, weighing(catalog), kind, split, threads), scale=learned["scale"])
        for weights, kind, split in _parts(learned, catalog)
    ]


def _parts(learned: Learned, catalog: Catalog) -> list[tuple[Any, str, Any]]:
    """Return each one's weights, their kind, and how they split into facts."""

    def factors(name: str) -> Factors:
        is_whole = learned[name] is not None and catalog.rated + len(learned[name]) == len(catalog)
        ensure(is_whole, "its new items' places are amiss")
        return Factors(learned["basis"], learned[name], catalog.rated)

    ensure(learned["lifted"] is not None, "its new items lack parts")
    (vocabulary, vectors), lifts = tfidf(catalog), _lifts(learned)
    lifted = lifts.vectors(catalog.facts)
    parts: list[tuple[Any, str, Any]] = [
        (learned["weights"], "learned", ByTerms(vocabulary, vectors, vectors)),
        (learned["lifted"], "learned", ByTerms(lifts, lifted, lifted)),
    ]
    if learned["directions"] is not None:
        directed, placed = _directed(learned), factors("places")
        holds = directed.vectors(catalog.facts)
        parts.append((placed, "learned", ByDirections(directed, holds, learned["directions"], placed)))
    if learned["encoded"] is not None:
        parts.append((learned["encoded"], "vector", None))
    if learned["vector_directions"] is not None:
        parts.append((factors("vector_places"), "vector", None))
    return parts
