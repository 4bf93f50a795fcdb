"""Any order of fit, add items, save, load, recommend and explain, on odd small data."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from tests.models.world import SPECS, make

import whyrec
from whyrec.models.fitting.method import method_of

USERS = st.sampled_from(["007", "7", "NA", "é", 8, 2**63 - 1])
ITEMS = st.sampled_from(["a", "1e3", "=1+1", "<b>", "null", 4, -5])
NEW_ITEMS = st.sampled_from(["new", "008", 9, "a"])
FEATURES = st.tuples(
    st.sampled_from(["genre", "http://x.org/by"]), st.sampled_from(["x", "{0}", '"P"@en', "yes"])
)
RATINGS = st.dictionaries(
    st.tuples(USERS, ITEMS),
    st.tuples(st.sampled_from([0, 1, 3.5, 4, 5]), st.integers(0, 3)),
    min_size=1,
    max_size=30,
)


def facts_of(pairs):
    rows = [(item, *feature) for item, feature in pairs]
    return pd.DataFrame(rows, columns=["item", "predicate", "object"], dtype=object)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.quiet = tempfile.TemporaryDirectory(), warnings.catch_warnings()
        self.quiet.__enter__()
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", whyrec.InputWarning)

    def teardown(self):
        self.quiet.__exit__()
        self.folder.cleanup()

    @initialize(spec=st.sampled_from(SPECS), rows=RATINGS, data=st.data())
    def start(self, spec, rows, data):
        self.model, self.seen, self.items = make(spec), {}, set()
        self.fit(rows, data)

    @rule(rows=RATINGS, data=st.data())
    def fit(self, rows, data):
        columns = ["user", "item", "rating", "timestamp"]
        ratings = pd.DataFrame([(*pair, *rest) for pair, rest in rows.items()], columns=columns, dtype=object)
        facts = facts_of(
            data.draw(
                st.lists(
                    st.tuples(st.sampled_from([item for _, item in rows]), FEATURES), min_size=1, max_size=15
                )
            )
        )
        try:
            self.model.fit(ratings[columns[: data.draw(st.integers(2, 4))]], facts)
        except whyrec.InputError as error:
            assert any(
                cause in str(error) for cause in ("column of ratings", "min_rating", "threshold", "NMF needs")
            )
            return
        self.items = {str(item) for _, item in rows}
        self.seen = {str(user): {str(item) for other, item in rows if other == user} for user, _ in rows}

    @rule(pairs=st.lists(st.tuples(NEW_ITEMS, FEATURES), max_size=4))
    def add_items(self, pairs):
        if self.items and method_of(self.model).uses_facts:
            self.model = self.model.add_items(facts_of(pairs))
            self.items |= {str(item) for item, _ in pairs}

    @rule()
    def save_and_load(self):
        if self.items:
            before, path = (
                self.model.recommend(explain=True),
                Path(tempfile.mkdtemp(dir=self.folder.name)) / "m",
            )
            self.model.save(path)
            self.model = whyrec.load(path)
            assert self.model.recommend(explain=True).to_numpy().tolist() == before.to_numpy().tolist()

    @rule(user=USERS | st.none(), history=st.lists(ITEMS | NEW_ITEMS, max_size=4))
    def explain(self, user, history):
        if self.items:
            for row in self.model.recommend(user, history=history, n=3).itertuples():
                why = self.model.explain(user, row.item, history=history)
                parts = why.reasons["contribution"]
                assert (
                    why.score == row.score == pytest.approx(parts.sum(), abs=1e-4 * parts.abs().sum() + 1e-6)
                )

    @invariant()
    def lists_hold_all_unseen_items_and_nothing_else(self):
        if self.items:
            lists = self.model.recommend(n=99)
            assert np.isfinite(lists["score"]).all()
            expected = [(user, item) for user, seen in self.seen.items() for item in self.items - seen]
            assert sorted(zip(map(str, lists["user"]), map(str, lists["item"]), strict=True)) == sorted(
                expected
            )


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=60, stateful_step_count=8)


@pytest.mark.slow
class TestLongLife(Life.TestCase):
    settings = settings(max_examples=1200, stateful_step_count=12)
