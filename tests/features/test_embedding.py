import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from tests.models.world import world

import whyrec
from whyrec.evaluation import holdout, measure
from whyrec.features import directions
from whyrec.models.auto.low_rank import Embedding
from whyrec.models.model import fitted_of


def test_it_finds_the_tastes_alike_on_any_threads():
    train, test = holdout(world(users=300, items=60)[0])
    one, three = (Embedding(threads=threads).fit(train).recommend() for threads in (1, 3))
    assert_frame_equal(one, three, check_exact=True)
    assert measure(one, test)["ndcg"] > 2 * measure(whyrec.Popular().fit(train).recommend(), test)["ndcg"]


def test_histories_of_one_item_teach_nothing():
    model = Embedding().fit(pd.DataFrame({"user": range(6), "item": [0, 1, 2] * 2}))
    assert not fitted_of(model).learned["basis"].any()


def test_directions_solve_the_weighted_regression():
    random = np.random.default_rng(0)
    holds, basis = (random.random((12, 5)) < 0.4).astype("f4"), random.normal(size=(10, 3)).astype("f4")
    trust = np.array([0, 2, 2, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 9, 9])
    weighted = holds[:10].T * trust[:10]
    exact = np.linalg.solve(weighted @ holds[:10] + directions.RIDGE * np.eye(5), weighted @ basis)
    assert directions.directions(sparse.csr_array(holds), basis, trust) == pytest.approx(exact, abs=1e-4)


def test_a_new_item_s_place_is_all_owed_to_its_facts():
    ratings, facts, _ = world(users=300, items=60)
    new = facts["item"].isin(facts["item"].unique()[:6])
    model = whyrec.EASE().fit(ratings[~ratings["item"].isin(facts["item"][new])], facts[~new])
    fitted = fitted_of(model.add_items(facts[new]))
    placed, history = fitted.ranker.scorer.blend.components[-1].scorer, fitted.known.histories.between(0, 1)
    assert placed.weights.first == fitted.catalog.rated
    [parts] = placed.parts(history, np.array([len(fitted.catalog) - 1], np.int32)).itemized()
    by_facts = parts.through_facts(0, np.arange(len(fitted.catalog.facts))).sum(axis=1)
    assert by_facts.any() and by_facts == pytest.approx(parts.amounts[:, 0], rel=1e-3, abs=1e-6)
