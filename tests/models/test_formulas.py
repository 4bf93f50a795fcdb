"""Each model's scores beside its formula, written plainly."""

import numpy as np
import pandas as pd
import pytest
from tests.models.world import NEW_FACTS, make, score_of, world

import whyrec
from whyrec import kernels
from whyrec.features.profiles import starting_users
from whyrec.models.auto.transitions import Transitions
from whyrec.models.methods.kahfm import KaHFMMethod
from whyrec.models.model import fitted_of

RATINGS, FACTS, _ = world()
ITEMS = fitted_of(whyrec.Popular().fit(RATINGS)).catalog.items.keys
R = RATINGS.pivot(index="user", columns="item", values="rating")[ITEMS].fillna(0)
USERS, R = R.index, R.to_numpy()
X = (R > 0) * 1.0
HOLDS = pd.crosstab(FACTS["item"], FACTS["object"]).reindex(ITEMS, fill_value=0)
V = HOLDS.to_numpy() * np.log(len(ITEMS) / HOLDS.sum().to_numpy())


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def without_diagonal(matrix):
    return matrix - np.diag(np.diag(matrix))


def check(model, expected, atol=1e-5):
    lists = model.recommend(n=100)
    rows, columns = USERS.get_indexer(lists["user"]), pd.Index(ITEMS).get_indexer(lists["item"])
    assert np.abs(expected[rows, columns]).max() > 100 * atol
    np.testing.assert_allclose(lists["score"], expected[rows, columns], atol=atol)


def factors_of(bmf):
    return fitted_of(bmf.fit(RATINGS)).learned["intents"].shape[0]


def neighbor_scores(vectors, k):
    cosines = without_diagonal(unit(vectors) @ unit(vectors).T).clip(0)
    cosines[cosines < np.sort(cosines)[:, [-k]]] = 0
    return X @ (cosines / np.maximum(cosines.sum(axis=1, keepdims=True), 1e-30)).T


def test_kahfm_is_equation_4_on_its_trained_vectors():
    model = whyrec.KaHFM(neighbors=7).fit(RATINGS, FACTS)
    check(model, neighbor_scores(fitted_of(model).learned["vectors"].astype(float), 7))


@pytest.mark.parametrize(
    "model", [whyrec.AttributeKNN(neighbors=30), whyrec.KaHFM(epochs=0, neighbors=30)], ids=repr
)
def test_untrained_kahfm_is_the_attribute_knn(model):
    check(model.fit(RATINGS, FACTS), neighbor_scores(V, 30))
    assert set(model.explain("u0", model.recommend("u0")["item"][0]).reasons["kind"]) == {"fact"}


def test_taking_a_liked_item_out_lowers_kahfm_by_its_share():
    model, history = whyrec.KaHFM().fit(RATINGS, FACTS), ["i0", "i3", "i4", "i9"]
    why = model.explain(item="i6", history=history)
    shares = why.reasons.groupby("because_of")["contribution"].sum()
    assert len(shares) >= 3
    for item, share in shares.items():
        assert why.score - score_of(model, "i6", history=set(history) - {item}) == pytest.approx(
            share, abs=1e-12
        )


def test_a_fact_of_kahfm_gets_its_term_of_the_cosine():
    model = whyrec.KaHFM().fit(RATINGS, FACTS)
    first, second = (model.describe(item, n=99).set_index("object")["weight"] for item in ("i0", "i6"))
    why = model.explain(item="i6", history=["i0"])
    dot = (
        fitted_of(model).learned["vectors"][ITEMS.index("i0")]
        @ fitted_of(model).learned["vectors"][ITEMS.index("i6")]
    )
    share = why.reasons.set_index("object")["contribution"]["Director 0"] / why.score
    assert share == pytest.approx(first["Director 0"] * second["Director 0"] / dot, rel=1e-4)


def test_merging_equal_features_changes_nothing():
    class Unmerged(whyrec.KaHFM):
        pass

    class UnmergedMethod(KaHFMMethod, of=Unmerged):
        def start(self, data):
            learned = self.features(data)
            vectors = learned["tfidf_vectors"]
            return starting_users(data.histories, vectors, 1), kernels.padded(vectors), learned

    twins = FACTS[FACTS["predicate"] == "director"].assign(predicate="writer")
    merged, plain = (
        kind(epochs=5).fit(RATINGS, pd.concat([FACTS, twins])) for kind in (whyrec.KaHFM, Unmerged)
    )
    vectors = [fitted_of(model).learned["vectors"] for model in (merged, plain)]
    np.testing.assert_allclose(*vectors, atol=1e-5)


def test_vsm():
    users = X @ unit(V) / np.maximum(X @ HOLDS.to_numpy(), 1)
    check(whyrec.VSM().fit(RATINGS, FACTS), unit(users) @ unit(V).T)


def test_item_knn_takes_the_candidates_neighbors():
    weights = fitted_of(whyrec.ItemKNN(neighbors=3).fit(RATINGS)).learned["weights"]
    assert set(np.diff(weights.tocsc().indptr)) == {3}


def test_item_knn():
    norms = np.sqrt(X.sum(axis=0))
    check(
        whyrec.ItemKNN(shrinkage=3).fit(RATINGS), X @ without_diagonal(X.T @ X / (np.outer(norms, norms) + 3))
    )
    centered = unit(((R - R.sum(axis=0) / X.sum(axis=0)) * X).T)
    check(
        whyrec.ItemKNN(similarity="pearson", shrinkage=0).fit(RATINGS),
        X @ without_diagonal(centered @ centered.T).clip(0),
    )


def test_rp3beta():
    walk = (X / X.sum(axis=0)).T ** 0.8 @ (X / X.sum(axis=1, keepdims=True)) ** 0.8
    check(whyrec.RP3Beta(alpha=0.8, beta=0.4).fit(RATINGS), X @ without_diagonal(walk / X.sum(axis=0) ** 0.4))


def test_history_weights():
    model = whyrec.ItemKNN(dislike_weight=0.25, recency=2).fit(RATINGS)
    history = pd.DataFrame(
        {"item": ["i0", "i3", "i9", "i1"], "rating": [5, 2, 4, 4], "timestamp": [1, 2, 2, 3]}
    )
    plain = [score_of(model, "i6", history=[item]) for item in history["item"]]
    assert score_of(model, "i6", history=history) == pytest.approx(
        np.dot(plain, [1 / 2.5, 0.25 / 1.5, 1 / 1.5, 1])
    )
    assert score_of(model, "i6", history=set(history["item"])) == pytest.approx(sum(plain))
    assert score_of(model, "i6", history=history["item"]) == pytest.approx(
        np.dot(plain, [1 / 2.5, 1 / 2, 1 / 1.5, 1])
    )


def regressions(inputs, targets, ridge):
    weights = np.zeros((len(ITEMS),) * 2)
    for item in range(len(ITEMS)):
        others = np.arange(len(ITEMS)) != item
        gram = inputs[:, others].T @ inputs[:, others] + ridge * np.eye(len(ITEMS) - 1)
        weights[others, item] = np.linalg.solve(gram, inputs[:, others].T @ targets[:, item])
    return weights


@pytest.mark.parametrize("solver", ["dense", "sparse"])
@pytest.mark.parametrize("dislike", [1, 0.5])
def test_ease_is_a_ridge_regression_with_facts_as_users(dislike, solver, monkeypatch):
    monkeypatch.setattr("whyrec.models.fitting.ridge._BAND", 7)
    weighted, facts = np.where(R >= 4, 1, dislike * X), unit(V).T * (0.7 * 5) ** 0.5
    inputs = np.vstack([weighted, facts])
    model = whyrec.EASE(ridge=5, fact_weight=0.7, dislike_weight=dislike, solver=solver).fit(RATINGS, FACTS)
    check(model, weighted @ regressions(inputs, np.vstack([weighted**2, facts]), 5))

    # A fact's part is the regression on that fact's row alone.
    alone = np.vstack([0 * X, facts * (HOLDS.columns == "Director 0")[:, None]])
    expected = regressions(inputs, alone, 5)[ITEMS.index("i0"), ITEMS.index("i6")]
    if solver == "sparse":  # which has no inverse, and gives a fact what the regression leaves of its row
        fact, weights = alone.sum(axis=0), regressions(inputs, np.vstack([weighted**2, facts]), 5)
        expected = fact[ITEMS.index("i0")] * (fact - fact @ weights)[ITEMS.index("i6")] / 5
    reasons = model.explain(item="i6", history=["i0"]).reasons.set_index("object")["contribution"]
    assert reasons["Director 0"] == pytest.approx(expected, rel=1e-4)


def test_ease_in_one_block_is_exact(monkeypatch):
    monkeypatch.setattr("whyrec.models.fitting.ridge.WHOLE", 1)
    weighted = np.where(R >= 4, 1, 0.5 * X)
    check(
        whyrec.EASE(ridge=5, solver="sparse", dislike_weight=0.5).fit(RATINGS),
        weighted @ regressions(weighted, weighted**2, 5),
    )


def test_ease_in_many_blocks_is_near_the_exact_one(monkeypatch):
    ratings = world(users=600, items=90)[0]
    for name, value in {"WHOLE": 1, "_TARGETS": 10, "_INPUTS": 60}.items():
        monkeypatch.setattr(f"whyrec.models.fitting.ridge.{name}", value)
    dense, blocks = (
        fitted_of(whyrec.EASE(solver=solver).fit(ratings)).learned["weights"]
        for solver in ("dense", "sparse")
    )
    assert blocks.nnz <= 60 * 90 and np.corrcoef(dense.ravel(), blocks.toarray().ravel())[0, 1] > 0.85


def test_transitions_look_forward():
    ratings = pd.DataFrame({"user": 1, "item": list("abcd"), "timestamp": [1, 2, 3, 4]})
    lists = Transitions(window=2).fit(ratings).recommend(history=["b"])
    assert lists["item"].tolist() == ["c", "d", "a"]
    np.testing.assert_allclose(lists["score"], np.r_[np.exp([-0.5, -1]) / 2, 0], rtol=1e-6)


def user_scores(queries, profiles, k=5):
    cosines = without_diagonal(unit(queries) @ unit(profiles).T)
    cosines[cosines < np.maximum(np.sort(cosines)[:, [-k]], 0)] = 0
    return cosines @ np.where(R >= 4, 1, 0.25 * X)


def test_user_knn_and_svd():
    check(whyrec.UserKNN(neighbors=40).fit(RATINGS), user_scores(R, R, 40))
    u, sigma, _ = np.linalg.svd(R, full_matrices=False)
    check(whyrec.SVD(neighbors=5, factors=6).fit(RATINGS), user_scores(*[u[:, :6] * sigma[:6]] * 2))


def test_bmf_compares_shares_of_intents_with_extents():
    model = whyrec.BMF(neighbors=40).fit(RATINGS)
    intents = fitted_of(model).learned["intents"].toarray()
    shares = X @ intents.T / intents.sum(axis=1)
    check(model, user_scores(shares, 1.0 * (shares == 1), 40))
    assert set(model.explain("u0", model.recommend("u0")["item"][0]).reasons["kind"]) == {"concept"}


def test_nmf_profiles_rebuild_the_ratings():
    model = whyrec.NMF(factors=12).fit(RATINGS)
    scorer = fitted_of(model).scorer
    rebuilt = scorer.profiles(scorer.others)[:, :12] @ fitted_of(model).learned["basis"].T
    ratings = scorer.others.matrix(scorer.others.ratings).toarray()
    best = np.sqrt((np.linalg.svd(R, compute_uv=False)[12:] ** 2).sum())
    assert best <= np.linalg.norm(rebuilt - ratings) < 1.2 * best
    assert f"{factors_of(whyrec.BMF())} factors" in whyrec.NMF().fit(RATINGS).summary()


def test_predictions():
    ratings = pd.DataFrame(
        [
            ("a", "x", 4),
            ("b", "x", 4),
            ("b", "y", 3),
            ("c", "x", 1),
            ("c", "y", 1),
            ("c", "z", 1),
            ("d", "w", 5),
        ],
        columns=["user", "item", "rating"],
    )
    model, (b, c) = whyrec.UserKNN().fit(ratings), (0.8, 3**-0.5)
    pairs = [("a", "y"), ("a", "w"), ("a", "unknown"), ("nobody", "x"), ("a", "y")]
    expected = [(3 * b + c) / (b + c), 4, 4, 19 / 7, (3 * b + c) / (b + c)]
    np.testing.assert_allclose(model.predict(pairs), expected, rtol=1e-6)
    assert whyrec.UserKNN(neighbors=1).fit(ratings).predict(pairs[:1]) == pytest.approx(3)
    assert whyrec.UserKNN(center=True).fit(ratings).predict(pairs[:1]) == pytest.approx(4 - 0.5 * b / (b + c))
    newcomer = pd.DataFrame({"user": ["new"], "item": ["x"], "rating": [4]})
    assert model.predict([("new", "y")], history=newcomer) == pytest.approx(expected[0])


@pytest.mark.parametrize("spec", ["vsm", "attributeknn", "vsm:weighting=paper"])
def test_facts_leave_no_remainder_where_nothing_is_trained(spec):
    model = make(spec).fit(RATINGS, FACTS)
    for user, item in model.recommend(["u0", "u1", "u2"], n=3)[["user", "item"]].to_numpy():
        assert set(model.explain(user, item).reasons["kind"]) == {"fact"}


def test_a_fact_of_dot_scoring_gets_its_term_of_the_product():
    model = whyrec.KaHFM(scoring="dot").fit(RATINGS, FACTS)
    person = model.profile("u0", n=99).set_index("object")["weight"]
    item = model.describe("i6", n=99).set_index("object")["weight"]
    by_fact = model.explain("u0", "i6").reasons.groupby("object")["contribution"].sum()
    assert by_fact["Horror"] == pytest.approx(person["Horror"] * item["Horror"], rel=1e-4)


def test_factors_lift_the_default_coverage_of_bmf():
    count = factors_of(whyrec.BMF())
    assert factors_of(whyrec.BMF(factors=count + 3)) == count + 3
    assert factors_of(whyrec.BMF(coverage=0.8, factors=count + 3)) == count


@pytest.mark.parametrize("spec", ["ease", "auto"])
def test_a_new_items_parts_are_the_terms_of_its_score(spec):
    """Prorated parts would change with the rest of the history by more than one common factor."""
    model = make(spec).fit(RATINGS, FACTS).add_items(NEW_FACTS.head(3))

    def terms(history):
        why = model.explain(item="new", history=set(history))
        return why.reasons.groupby("because_of")["contribution"].sum()

    ratios = terms(["i0", "i6", "i21"]) / pd.concat(terms([item]) for item in ("i0", "i6", "i21"))
    assert ratios.tolist() == pytest.approx([1 if spec == "ease" else ratios.mean()] * 3)
