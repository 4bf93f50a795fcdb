"""The bundled sample: real films with model-written facts, and simulated viewers.

A language model wrote `films.tsv` from memory. Its column `fame` only sets how often a film is watched
in the simulation. No rating here was given by a person.
"""

from importlib import resources

import numpy as np
import pandas as pd

from whyrec.data.dataset import Dataset

_VIEWERS = 600
_PREDICATES = ["director", "starring", "genre", "composer", "studio", "series", "decade"]
# Being a fan of a value adds this much to the appeal of a film that has it.
_PULL = {"director": 2.6, "studio": 2.4, "series": 1.6, "starring": 1.5, "genre": 1.0}
_FAVORITES = 3  # A viewer takes to the facts of this many films.
_FIRST_DAY = 1_735_689_600  # This is 2025-01-01, after the newest film.


def load_sample() -> Dataset:
    with resources.files(__name__).joinpath("films.tsv").open("rb") as file:
        films = pd.read_csv(file, sep="\t", dtype=str)
    films["decade"] = films["year"].str[:3] + "0s"
    facts = pd.DataFrame(
        [
            (film["item"], predicate, value)
            for film in films.to_dict("records")
            for predicate in _PREDICATES
            if pd.notna(film[predicate])
            for value in film[predicate].split("; ")
        ],
        columns=["item", "predicate", "object"],
    )
    titles = dict(zip(films["item"], films["title"] + " (" + films["year"] + ")", strict=True))
    return Dataset(_simulate(films, facts), facts, titles)


def _simulate(films: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """Viewers watch and like the films that share facts with their favorites, and famous ones."""
    random = np.random.RandomState(0)  # NumPy never changes the stream of this generator.
    items, fame = films["item"].to_numpy(), films["fame"].to_numpy(dtype=float)
    telling = facts[facts["predicate"].isin(_PULL)]
    columns, features = pd.MultiIndex.from_frame(telling[["predicate", "object"]]).factorize()
    has = np.zeros((len(items), len(features)))
    has[pd.Index(items).get_indexer(telling["item"]), columns] = 1
    pull = np.array([_PULL[predicate] for predicate, _ in features])

    rows = []
    for viewer in range(1, _VIEWERS + 1):
        favorites = has[random.choice(len(items), _FAVORITES, replace=False)].max(axis=0)
        taste = pull * favorites * (random.rand(len(features)) < 0.7)
        appeal = np.minimum(has @ taste, 4.5)
        urge = appeal + 0.6 * fame + random.gumbel(size=len(items))
        watched = random.permutation(np.argsort(-urge)[: 12 + int(34 * random.rand() ** 2)])
        stars = 2.3 + 0.45 * appeal + 0.2 * fame + random.normal(0, 0.3) + random.normal(0, 0.6, len(items))
        times = _FIRST_DAY + np.sort(random.randint(0, 300 * 86_400, len(watched)))
        rows += [
            (str(viewer), items[film], float(min(max(round(stars[film]), 1), 5)), float(time))
            for film, time in zip(watched, times, strict=True)
        ]
    return pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"])
