"""The experiments of "How to make latent factors interpretable by feeding Factorization machines with
knowledge graphs"."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec import datasets
from whyrec.data import as_facts, as_titles, check_shared_items, id_keys, read_facts, read_ratings
from whyrec.errors import InputError, spelled
from whyrec.evaluation import Split, holdout, paired_tests
from whyrec.experiments.interpretability import PROFILES, robustness, semantic_accuracy
from whyrec.experiments.papers import kahfm_report as names
from whyrec.experiments.papers.claims import time_taken
from whyrec.experiments.papers.kahfm_report import Findings
from whyrec.experiments.report import Report
from whyrec.experiments.trials import Protocol, given_split, notices_once, sizes
from whyrec.features.selection import select_facts
from whyrec.features.tfidf import least_items
from whyrec.models import BPRFM, VSM, AttributeKNN, ItemKNN, KaHFM, Model, Popular, UserKNN
from whyrec.models.fitting.lifecycle import assemble
from whyrec.models.fitting.method import method_of
from whyrec.models.methods.bpr import BPR
from whyrec.models.model import fitted_of, model_of
from whyrec.progress import track

EPOCHS = (0, 1, 5, 10, 15, 30)

_SETTINGS = ("categorical", "ontological", "factual")
_MAX_MISSING = 0.9962
_CATEGORY_MIN_ITEMS = 8  # Of the approximate categories, this leaves about as many as the paper has.
_NEIGHBORS = 80
_FILM = "Wrath of Khan"  # The paper's Table 1 shows this film.
_YAHOO = "benchmarks/yahoo-paper"


@dataclass(frozen=True, eq=False)
class _Study:
    name: str
    split: Split
    # Each has its facts and min_items. The first is studied in depth.
    settings: dict[str, tuple[pd.DataFrame, int]]
    titles: Any
    notes: list[str]


def reproduce_kahfm(
    ratings: Any = None,
    facts: Any = None,
    *,
    titles: Any = None,
    test: Any = None,
    seed: int = 0,
    threads: int | None = None,
) -> Report:
    """Repeat the kaHFM paper's experiments, and set the published figures beside ours.

    Without arguments it runs on Yahoo! Movies and MovieLens 100K. Given ratings and facts, it runs each
    setting that their predicates support, on `test` or else on a holdout of 20%.
    """
    start, model = time.perf_counter(), KaHFM(seed=seed, threads=threads, neighbors=_NEIGHBORS)
    if ratings is None and facts is None and test is None:
        ratings, facts, titles = datasets.load("ml-100k")
        studies = [_yahoo(), _study(names.MOVIELENS, ratings, facts, titles, None, seed)]
    elif ratings is None or facts is None:
        raise InputError(f"Give both ratings and {spelled(facts=...)}, or nothing for the paper's data.")
    else:
        studies = [_study("Your data", ratings, facts, titles, test, seed)]
    found = Findings()
    with notices_once():
        for study in studies:
            _Run(study, model, found).all_settings()
    return names.written_up(found, time_taken(time.perf_counter() - start, threads))


def _min_items(split: Split) -> int:
    return max(2, least_items(split.train["item"].nunique(), _MAX_MISSING))


def _yahoo() -> _Study:
    _, features, titles = datasets.load("yahoo-movies")
    split = Split(*(read_ratings(datasets.locate(f"{_YAHOO}/{side}.tsv.gz")) for side in ("train", "test")))
    settings, notes = {}, [f"The paper's own split: {sizes(split)}."]
    try:
        categories = datasets.locate(f"{_YAHOO}/categories.tsv.gz")
    except InputError as error:
        notes.append(f"The categorical setting was not run. {error}")
    else:
        settings["categorical"] = read_facts(categories), _CATEGORY_MIN_ITEMS
        notes.append(names.APPROXIMATE)
    return _Study(names.YAHOO, split, settings | {"all": (features, _min_items(split))}, titles, notes)


def _study(name: str, ratings: Any, facts: Any, titles: Any, test: Any, seed: int) -> _Study:
    split = holdout(ratings, seed=seed) if test is None else given_split(ratings, test)
    which = "The latest" if "timestamp" in split.train else "A random"
    method = f"{which} 20% of each user's rows held out" if test is None else "The given split"
    facts, least = as_facts(facts), _min_items(split)
    check_shared_items(split.train["item"], facts["item"])
    settings, notes = {}, [f"{method}: {sizes(split)}."]
    for setting in _SETTINGS:
        chosen = select_facts(facts, setting, strict=False)
        if len(chosen) and (chosen.groupby(["predicate", "object"]).size() >= least).any():
            settings[setting] = chosen, least
        else:
            needs = {"categorical": "`dcterms:subject`", "ontological": "`rdf:type`"}.get(setting, "other")
            notes.append(f"The {setting} setting was not run: no {needs} fact is on {least} or more items.")
    if not settings:
        raise InputError(f"No fact is on {least} or more items, so there are no features. Give more facts.")
    return _Study(name, split, settings, titles, notes)


class _Run:
    """One data set's experiments. They add what they find to `found`."""

    def __init__(self, study: _Study, base: KaHFM, found: Findings) -> None:
        self.study, self.base, self.found = study, base, found
        self.train, self.test = study.split
        self.protocol = Protocol.of(study.split, 10, None, "kahfm")
        is_graded = "rating" in self.train and self.train["rating"].nunique() > 1
        self.similarity = "pearson" if is_graded else "cosine"
        counts = self.train["item"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        self.head = counts.index[: math.ceil(names.HEAD * len(counts))]

    def all_settings(self) -> None:
        self.found.notes[self.study.name] = self._notes()
        collaborative = self._collaborative()
        for place, setting in enumerate(track(self.study.settings, self.study.name)):
            self._setting(setting, dict(collaborative), in_depth=place == 0)

    def _notes(self) -> list[str]:
        notes = [*self.study.notes, self.protocol.described()]
        if self.similarity != "pearson":
            notes.append("Without graded ratings, the two kNN baselines use the cosine.")
        share = self.test["item"].isin(self.head).mean()
        notes.append(
            f"The popularity bias is the share of recommendations that go to the {names.HEAD:.0%} of the items "
            f"with most training rows. Those items have {share:.0%} of the test rows."
        )
        return notes

    def _measured(self, fitted: Model) -> pd.DataFrame:
        """Measure each user's accuracy, and the share of their recommendations that are popular."""
        lists = fitted.recommend(self.test["user"].unique(), self.protocol.n)
        users = self.protocol.users(lists, self.test)
        shares = lists["item"].isin(self.head).groupby(id_keys(lists["user"])).mean()
        return users.assign(popular=shares.reindex(id_keys(users.index)).to_numpy())

    def _collaborative(self) -> dict[str, pd.DataFrame]:
        """These baselines use no facts, so one fit serves every setting."""
        threads = self.base.threads
        nearest: dict[str, Any] = {"neighbors": _NEIGHBORS, "similarity": self.similarity, "threads": threads}
        return {
            "Popular": self._measured(Popular(threads=threads).fit(self.train)),
            "Item kNN": self._measured(ItemKNN(shrinkage=0, **nearest).fit(self.train)),
            "User kNN": self._measured(UserKNN(**nearest).fit(self.train)),
        }

    def _setting(self, setting: str, users: dict[str, pd.DataFrame], in_depth: bool) -> None:
        base, (facts, least) = self.base, self.study.settings[setting]
        where = {"data": self.study.name, "setting": setting}
        for label, kind in ((names.ATTRIBUTE_KNN, AttributeKNN), ("VSM", VSM)):
            content = kind(min_items=least, threads=base.threads).fit(self.train, facts)
            users[label] = self._measured(content)
        features = len(fitted_of(content).learned["features"])
        learners: dict[str, BPR] = {
            names.BPRFM: BPRFM(factors=max(1, features), seed=base.seed, threads=base.threads),
            names.KAHFM: replace(base, min_items=least),
            names.EQUATION_3: replace(base, min_items=least, weighting="paper"),
        }
        for label, learner in learners.items():
            for stage in self._stages(learner, facts, EPOCHS if in_depth else EPOCHS[-1:]):
                users[label] = self._measured(stage)
                if in_depth:
                    means = users[label][["precision", "ndcg"]].mean()
                    self.found.epochs.append({**where, "model": label, "epochs": stage.epochs, **means})
            if in_depth and isinstance(stage, KaHFM):
                self._interpret(label, stage, where)
        sized = where | {"features": features, "min_items": least}
        self.found.accuracy += [sized | row for row in _accuracy(users)]

    def _stages(self, learner: BPR, facts: pd.DataFrame, stops: tuple[int, ...]) -> Iterator[Any]:
        """Train once, and yield the model as it is after each of these numbers of epochs."""
        method, titles = method_of(learner), self.study.titles
        # The titles come afterward, so that no line is found in them: the paper has only the graph's facts.
        data, known = method.reader.read(self.train, facts, None)
        data = replace(data, catalog=data.catalog.titled(titles and as_titles(titles)))
        for epochs, learned in zip(stops, method.stages(data, stops), strict=True):
            yield model_of(assemble(method_of(learner, epochs=epochs), data, known, learned))

    def _interpret(self, label: str, model: KaHFM, where: dict[str, str]) -> None:
        stated = np.diff(fitted_of(model).learned["tfidf_vectors"].indptr)
        self.found.per_item[self.study.name] = float(stated.sum() / max(1, (stated > 0).sum()))
        self.found.meaning += [where | {"model": label} | row for row in _meaning(model)]
        # Yahoo's own features, the setting "all", are only numbers.
        if label == names.KAHFM and where["setting"] != "all":
            self.found.features += [where | row for row in _top_features(model)]


def _accuracy(users: dict[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    p = {
        metric: paired_tests({label: each[metric] for label, each in users.items()}, names.KAHFM)
        .set_index("model")["p"]
        .reindex(list(users))
        for metric in ("precision", "ndcg")
    }
    for label, each in users.items():
        yield {"model": label, **each[[*p, "popular"]].mean(), **{f"{name}_p": p[name][label] for name in p}}


def _meaning(model: KaHFM) -> Iterator[dict[str, Any]]:
    measures = {
        names.SA: semantic_accuracy(model),
        f"{names.SA}, M = 10": semantic_accuracy(model, 10),
        **{f"{names.ROBUSTNESS} {each}": robustness(model, profiles=each) for each in PROFILES},
    }
    for measure, values in measures.items():
        yield {"measure": measure, **{f"{n}M": value for n, value in values.items()}}


def _top_features(model: KaHFM) -> list[dict[str, Any]]:
    """List the strongest features of the paper's film or, failing that, of the most rated item that has any."""
    catalog = fitted_of(model).catalog
    described = sorted(set(fitted_of(model).learned["tfidf_vectors"].nonzero()[0].tolist()))
    if not described:
        return []
    number = next((each for each in described if _FILM in catalog.title(each)), described[0])
    table = model.describe(catalog.items.values[number], len(fitted_of(model).learned["features"]))
    table["rank_before"] = table["tfidf"].where(table["tfidf"] > 0).rank(ascending=False, method="min")
    return table.head(10).assign(item=catalog.title(number)).to_dict("records")
