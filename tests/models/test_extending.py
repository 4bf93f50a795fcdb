"""A new model is one short file, and any scorer can be a part of a blend."""

from dataclasses import dataclass

import numpy as np
import pytest
from tests.models.world import SPECS, make, shop, world

import whyrec
from whyrec.models.fitting.method import Method
from whyrec.models.fitting.settings import setting
from whyrec.models.methods.item_to_item import ItemToItem, ItemToItemMethod
from whyrec.models.model import fitted_of
from whyrec.scoring.blend import Blend, Component

RATINGS, FACTS, TITLES = world(users=140)


@dataclass(kw_only=True, eq=False, repr=False)
class CoCounts(ItemToItem):
    """How many people had both items.

    Args:
        power: Of that count.
    """

    power: float = setting(1.0, least=0)


class CoCountsMethod(ItemToItemMethod, of=CoCounts):
    def learn(self, data):
        left, right = data.product(lambda histories: (histories.matrix(),) * 2)
        return {"weights": (left @ right).power(self.settings.power).sorted_indices()}


def test_a_model_of_a_few_lines_does_all_that_the_others_do(tmp_path):
    model = CoCounts(power=2).fit(RATINGS, FACTS, titles=TITLES)
    raters = RATINGS.groupby("item")["user"].agg(set)
    assert model.explain(item="i3", history=["i0"]).score == len(raters["i0"] & raters["i3"]) ** 2
    model.save(tmp_path / "m")
    loaded = whyrec.load(tmp_path / "m")
    assert repr(loaded) == "CoCounts(power=2.0)" and "recency" in CoCounts.__doc__
    assert (
        loaded.shelves("u0").equals(model.shelves("u0"))
        and model.shelves("u0")["reason_items"].map(len).any()
    )
    assert len(CoCounts(recency=2).fit(shop()[0]).recommend("u0", seen="only", explain="short"))
    with pytest.raises(whyrec.InputError, match="power is -1"):
        CoCounts(power=-1)


@pytest.fixture(scope="module")
def linear():
    return whyrec.ItemKNN().fit(RATINGS, FACTS, titles=TITLES)


@pytest.mark.parametrize(
    "spec", [spec for spec in SPECS if "min_rating" not in spec and "concepts" not in spec]
)
def test_any_scorer_is_a_part_of_a_blend(spec, linear):
    other = make(spec).fit(RATINGS, FACTS, titles=TITLES)

    class Mixed(whyrec.Model):
        pass

    class MixedMethod(Method, of=Mixed):
        def build(self, learned, catalog, others=None):
            return Blend(
                [
                    Component(fitted_of(linear).scorer, (2, 2)),
                    Component(fitted_of(other).scorer, (3, 3), repeat_weights=(0.5, 0.5)),
                ]
            )

    model, users = Mixed().fit(RATINGS, FACTS, titles=TITLES), ["u0", "u1"]
    first, second, mixed = (
        each.recommend(users, n=99, seen="include", explain=each is model)
        .set_index(["user", "item"])["score"]
        .sort_index()
        for each in (linear, other, model)
    )
    own = mixed.index.isin(RATINGS.set_index(["user", "item"]).index)
    np.testing.assert_allclose(mixed, 2 * first + np.where(own, 0.5, 3) * second, rtol=1e-6, atol=1e-9)
    for pair in (mixed[own].idxmax(), mixed[~own].idxmax()):
        parts = model.explain(*pair).reasons["contribution"]
        assert parts.sum() == pytest.approx(mixed[pair], abs=1e-5 * parts.abs().sum())
    assert len(model.similar("i0", explain="short")) and len(model.together(["i0"], explain="short"))
