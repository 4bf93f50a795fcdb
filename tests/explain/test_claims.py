"""Every claim of every sentence, checked against the data.

The sentences are asked for in a wording that spells out their key and names, so the English is free to change.
"""

import json
import re
import string

import numpy as np
import pandas as pd
import pytest
from tests.models.world import DAY, NEW_FACTS, SPECS, clicks, make, shop, world

import whyrec
from whyrec.explain.wording import english
from whyrec.models.fitting.method import method_of

pytestmark = pytest.mark.filterwarnings("ignore:No fact links")


@pytest.fixture(scope="module")
def wording(tmp_path_factory):
    def spelled(key, template):
        names = {name for _, name, _, _ in string.Formatter().parse(template) if name}
        names |= {"line_many": {"item"}, "baskets_many": {"counts"}}.get(key, set())
        names |= {"phrase"} if key.endswith("line_first") else set()
        names |= {"count"} if key.endswith(("people_some", "baskets", "popular_top", "_among")) else set()
        return "|".join([key, *(f"{name}={{{name}}}" for name in sorted(names))])

    sections = {
        "sentences": {key: spelled(key, template) for key, template in english().sentences.items()},
        "verbs": {key: key for key in english().verbs},
        "predicates": {"*": "{predicate}: {object}"},
        "nouns": {"numbers": [], "thousands": "", "months": list(map(str, range(1, 13)))},
    }
    sections["sentences"] |= {"twice": "2", "times": "{count}"}
    lines = [
        line
        for name, keys in sections.items()
        for line in (f"[{name}]", *(f'"{key}" = {json.dumps(value)}' for key, value in keys.items()))
    ]
    (path := tmp_path_factory.mktemp("wording") / "spelled.toml").write_text("\n".join(lines))
    return whyrec.read_wording(path)


def numbers(text):
    return list(map(int, re.findall(r"\d+", text)))


class Truth:
    def __init__(self, table, facts):
        usual = "purchase" if "basket" in table else "like" if "rating" in table else "other"
        deeds = table["event"] if "event" in table else pd.Series(usual, table.index)
        deeds = deeds.mask(table["rating"] < 4, "rating") if "rating" in table else deeds
        self.rows, self.usual = (
            table.assign(deed=deeds).to_dict("records"),
            "purchase" if "event" in table else usual,
        )
        self.facts = set(pd.concat([facts, NEW_FACTS]).itertuples(index=False, name=None))
        self.by_item = {
            item: [row for row in self.rows if row["item"] == item] for item in {*table["item"], "new", "odd"}
        }
        self.now, self.keys = max(row.get("timestamp", 0) for row in self.rows), set()

    def done(self, item, deed):
        """Whoever liked an item also rated it, and anything is a choice."""
        fits = {"rating": ("like", "rating")}.get(deed, (deed,))
        return [row for row in self.by_item[item] if deed == "other" or row["deed"] in fits]

    def people(self, items, deed):
        return set.intersection(
            *({row["user"] for row in self.done(item, deed) if pd.notna(row["user"])} for item in items)
        )

    def check(self, text, user, item, cited, least, fact=None):
        key, *pairs = text.split("|")
        said = dict(pair.split("=") for pair in pairs)
        self.keys.add(key)
        deed, counts = (
            said.get("they_did", self.usual),
            numbers(said.get("counts") or said.get("count") or said.get("times", "")),
        )
        named = [f"i{number}" for number in numbers(said.get("items") or said.get("item", ""))]
        assert named == cited[: len(named)] and "POST" not in cited
        if key != "rated_low" and not key.startswith("repeat"):
            own = [row for each in cited for row in self.by_item[each] if row["user"] == user]
            assert all(row.get("rating", 5) >= 3 for row in own)
        if "did" in said:
            assert cited and user in self.people(cited, said["did"])
        if "rating" in said:
            assert [row["rating"] for row in self.by_item[cited[0]] if row["user"] == user] == [
                float(said["rating"])
            ]
        if "total" in said:
            assert int(said["total"]) == len(self.people(named, deed))
        if key == "popular_among":
            assert tuple(said["phrases"].split(": ")) == fact and (item, *fact) in self.facts
            others = [len(self.people([each], deed)) for each, *stated in self.facts if tuple(stated) == fact]
            assert least <= counts[0] and 5 * sum(each >= counts[0] for each in others) <= len(others)
        elif key == "rated_low":
            own = [row for each in cited for row in self.by_item[each] if row["user"] == user]
            assert own and all(row["rating"] < 3 for row in own)
        elif key in ("unlike", "history"):
            assert not cited and any(row["user"] == user for row in self.rows)
        elif "phrase" in said:
            stated = tuple(said["phrase"].split(": "))
            assert stated == fact and all((each, *stated) in self.facts for each in (item, *cited))
            assert counts in ([], [len(cited)])
        elif "baskets" in key:
            for source, count in zip(named, counts, strict=True):
                first, second = (
                    {row["basket"]: row["user"] for row in self.done(each, deed)} for each in (source, item)
                )
                both = {
                    each if pd.isna(first[each]) else first[each] for each in first.keys() & second.keys()
                }
                assert count == len(both) and len(both - {user}) >= least
        elif "people" in key or key == "rated":
            for source, count in zip(named, counts, strict=True):
                both = self.people([source, item], deed)
                assert count == len(both) and len(both - {user}) >= least
        elif key == "concept":
            assert named == cited and least <= counts[0] == len(self.people(cited, said["did"]) - {user})
        elif key == "neighbors":
            assert least <= counts[0] <= len(self.people([item], deed) - {user})
        elif key == "popular_top":
            assert least <= counts[0] <= len(self.people([item], deed))
        elif key in ("popular", "selling"):
            since = self.now - DAY * int(said["days"]) if "days" in said else -np.inf
            people = {
                row["user"]
                for row in self.done(item, deed)
                if pd.notna(row["user"]) and row.get("timestamp", 0) > since
            }
            assert counts == [len(people)] and len(people - {user}) >= least
        elif key.startswith("in_cart"):
            assert cited[0] == item and user in self.people([item], "cart")
            assert counts == [len(cited) - 1] * (len(cited) > 1)
            assert all(user in self.people([each], "purchase") for each in cited[1:])
        elif key.startswith("repeat"):
            own = [row for row in self.done(item, said["did"]) if row["user"] == user]
            assert cited == [item] and counts in ([], [len(own)])
            if "month" in said:
                last = pd.Timestamp(max(row["timestamp"] for row in own), unit="s")
                assert numbers(said["month"]) in ([last.month], [last.month, last.year])
        else:
            plain = ("because", "because_many", "item_none", "item_similar", "item_together")
            assert key in ("none", "featured", *plain), f"Nothing checks the sentence {key}."


def check_themes(why, truth, user, least):
    themes, reasons = why.themes, why.reasons
    assert reasons["contribution"].sum() == pytest.approx(
        why.score, abs=1e-5 * reasons["contribution"].abs().sum() + 1e-12
    )
    cited = [item for items in themes["items"] for item in items]
    assert len(themes) <= 3 and len(cited) == len(set(cited))
    assert (
        themes["share"].is_monotonic_decreasing
        and (themes["share"] > 0).all()
        and themes["share"].sum() < 1 + 1e-9
    )
    by_item = reasons.groupby("because_of")["contribution"].sum()
    groups = reasons[reasons["because_of"].isna()]
    popular = groups["kind"] == "popularity"
    whole = sum(
        max(each, 0)
        for each in (*by_item, *groups["contribution"][~popular], groups["contribution"][popular].sum())
    )
    for kind, predicate, name, items, share, text in themes.itertuples(index=False):
        assert kind in ("fact", "people", "item", "concept", "repeat", "popular", "rated_low") and (
            kind not in ("people", "item") or len(items) <= 3
        )
        truth.check(text, user, why.item, items, least, (predicate, name))
        if items and kind != "concept":
            assert share == pytest.approx(by_item[items].sum() / whole, rel=1e-3)


DATA = {
    "ratings": lambda seed: world(users=140, seed=seed),
    "choices": lambda seed: (world(users=140, seed=seed)[0][["user", "item"]], *world()[1:]),
    "orders": lambda seed: shop(seed=seed),
    "clicks": lambda seed: clicks(seed=seed),
}
FEW = ["Auto", "ease:trend=1", "UserKNN", "BMF", "Popular"]
CASES = [(spec, "ratings", 0) for spec in SPECS] + [
    (spec, name, 0) for spec in FEW for name in list(DATA)[1:]
]
MORE = [
    pytest.param(spec, name, seed, marks=pytest.mark.slow)
    for spec in SPECS
    for name in DATA
    for seed in (1, 2)
]


@pytest.mark.parametrize(("spec", "data", "seed"), CASES + MORE)
def test_every_claim_is_true(spec, data, seed, wording):
    table, facts, titles = DATA[data](seed)
    if "rating" not in table and re.search("pearson|min_rating", spec):
        pytest.skip("needs ratings")
    model, random = make(spec, verb="chose").fit(table, facts, titles=titles), np.random.default_rng(seed)
    model = model.add_items(NEW_FACTS) if method_of(model).uses_facts else model
    truth, users = (
        Truth(table, facts),
        [*random.permutation(table["user"].dropna().unique().tolist())[:12].tolist(), "stranger"],
    )
    for steering, least in (({}, 5), ({"seen": "include"}, 5), ({"seen": "include", "boost": "Horror"}, 8)):
        options = steering | {"wording": wording, "min_people": least}
        lists = model.recommend(users, n=25, explain="short", **options)
        for row in lists.itertuples():
            truth.check(row.reason, row.user, row.item, row.reason_items, least, *row.reason_facts)
            assert not row.reason.startswith("rated_low")
        for row in pd.concat(
            [lists.sample(6, random_state=random), lists[lists["item"] == "new"].head(1)]
        ).itertuples():
            why = model.explain(row.user, row.item, **options)
            assert why.score == pytest.approx(row.score)
            check_themes(why, truth, row.user, least)
    for call, asked in ((model.similar, ["i0"]), (model.together, ["i1", "i3"])):
        for row in call(
            asked[0] if len(asked) == 1 else asked, explain="short", wording=wording
        ).itertuples():
            assert set(row.reason_items) <= set(asked) and "did=" not in row.reason.replace("they_did", "")
            truth.check(row.reason, None, row.item, row.reason_items, 5, *row.reason_facts)
    assert len(truth.keys - {"none", "asked"}) >= 2, truth.keys
