"""How telling and how faithful Auto's explanations are, what steering does, and how new items fare, on ml-100k.

WHYREC_DATA=... python benchmarks/explanations.py [--model auto]
"""

import argparse

import numpy as np
import pandas as pd
from common import split

import whyrec
from whyrec import models
from whyrec.evaluation import holdout_items, measure


def lifts(train: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """Return each fact's items and lift, worked out apart from the package."""
    likes = train[train["rating"] >= 4]
    sizes, shares = likes.groupby("user").size(), likes["item"].value_counts(normalize=True)
    keys, facts = ["predicate", "object"], facts[facts["item"].isin(train["item"])]
    held = likes.merge(facts, on="item").groupby([*keys, "user"]).size()
    observed = (held * (held - 1) / held.index.get_level_values("user").map(sizes)).groupby(keys).sum()
    own = facts["item"].map(shares).fillna(0)
    sums = facts.assign(items=1, one=own, two=own**2).groupby(keys)[["items", "one", "two"]].sum()
    expected = (sums["one"] ** 2 - sums["two"]) * (sizes - 1).sum()
    return sums.assign(lift=(observed.reindex(sums.index, fill_value=0) + 0.4) / (expected + 0.4))


def themes(model: whyrec.Model, train: pd.DataFrame, facts: pd.DataFrame, cases: int = 1000) -> None:
    lists, random = model.recommend(explain="short"), np.random.default_rng(0)
    histories, covered, pushed, named = dict(list(train.groupby("user"))), [], [], []
    for row in lists.sample(cases, random_state=0).itertuples():
        history, shown = histories[row.user], model.explain(row.user, row.item).themes
        cited = [item for items in shown["items"] for item in items]
        covered.append(shown["share"].sum())
        named += shown.loc[shown["kind"] == "fact", ["predicate", "object"]].itertuples(
            index=False, name=None
        )
        removals = cited, random.permutation(history["item"].to_numpy())[: len(cited)]
        after = (
            model.recommend(history=history[~history["item"].isin(gone)], deny=gone) for gone in removals
        )
        pushed.append([row.item not in set(each["item"]) for each in after])
    own, (top, chance) = lifts(train, facts).reindex(named), np.mean(pushed, axis=0)
    print(f"Median share that the themes cover: {np.median(covered):.1%}")
    print(f"Out of the top 10 without the cited items: {top:.1%}; without as many random ones: {chance:.1%}")
    idle = (own["items"] >= 10) & (own["lift"] < 1.15)
    print(f"Named facts of ten or more items with a lift under 1.15: {idle.mean():.1%}")
    print(f"Median words in a short reason: {lists['reason'].str.split().str.len().median():g}")
    print(f"Short reasons that name a fact: {(lists['reason_facts'].str.len() > 0).mean():.1%}")
    print(
        f"Different sentences in a list of ten: {lists.groupby('user')['reason'].nunique().mean():.1f}",
        flush=True,
    )


def steering(model: whyrec.Model, facts: pd.DataFrame) -> None:
    for genre in ("horror", "comedy", "science fiction"):
        items = facts["item"][facts["object"].str.contains(f"(?i)[:_-]{genre.replace(' ', '_')}[_-]")]
        plain, muted, boosted = (
            model.recommend(**way)["item"].isin(items).mean()
            for way in ({}, {"mute": genre}, {"boost": genre})
        )
        print(f"Share of {genre} in the lists: {plain:.1%}; muted {muted:.1%}; boosted {boosted:.1%}")


def new_items(fitted: whyrec.Model, train: pd.DataFrame, test: pd.DataFrame, facts: pd.DataFrame) -> None:
    theirs = holdout_items(pd.concat([train, test]), 0.2, seed=0).test
    left_out = set(theirs["item"])
    train, test = (rows[~rows["item"].isin(left_out)] for rows in (train, test))
    new_facts = facts[facts["item"].isin(left_out)]
    others = (models.named(name).fit(train, facts) for name in ("kahfm", "ease", "attributeknn", "vsm"))
    for model in (fitted.refit(train, facts), *others):
        grown = model.add_items(new_facts)
        among = measure(grown.recommend(allow=set(new_facts["item"])), theirs)["ndcg"]
        mixed = grown.recommend()
        cost = 1 - measure(mixed, test)["ndcg"] / measure(model.recommend(), test)["ndcg"]
        places = mixed["item"].isin(left_out).mean()
        print(
            f"New items, {type(model).__name__}: nDCG@10 among themselves {among:.3f}; "
            f"{places:.1%} of mixed places; nDCG of the others {-cost:+.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="auto")
    spec = parser.parse_args().model
    train, test, facts = split("ml-100k")
    fitted = models.named(spec).fit(train, facts, titles=whyrec.datasets.load("ml-100k").titles)
    themes(fitted, train, facts)
    steering(fitted, facts)
    new_items(fitted, train, test, facts)
