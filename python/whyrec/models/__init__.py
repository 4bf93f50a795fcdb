"""The models. Importing them here lets `load` find each by its name."""

from typing import Any

from whyrec.explain.explanation import Explanation
from whyrec.explain.wording import read_wording
from whyrec.files import PathLike
from whyrec.models import naming
from whyrec.models.auto import Auto
from whyrec.models.fitting import saving
from whyrec.models.methods.attribute_knn import AttributeKNN
from whyrec.models.methods.bmf import BMF
from whyrec.models.methods.bprfm import BPRFM
from whyrec.models.methods.ease import EASE
from whyrec.models.methods.item_knn import ItemKNN
from whyrec.models.methods.kahfm import KaHFM
from whyrec.models.methods.nmf import NMF
from whyrec.models.methods.popular import Popular
from whyrec.models.methods.rp3beta import RP3Beta
from whyrec.models.methods.svd import SVD
from whyrec.models.methods.user_knn import UserKNN
from whyrec.models.methods.vsm import VSM
from whyrec.models.model import Model, model_of
from whyrec.ranking.query import Query
from whyrec.ranking.ranked import Ranked

__all__ = [
    "BMF",
    "BPRFM",
    "EASE",
    "NMF",
    "SVD",
    "VSM",
    "AttributeKNN",
    "Auto",
    "Explanation",
    "ItemKNN",
    "KaHFM",
    "Model",
    "Popular",
    "Query",
    "RP3Beta",
    "Ranked",
    "UserKNN",
    "load",
    "read_wording",
]

ALL = [
    model for name in __all__ if isinstance(model := globals().get(name), type) and Model in model.__mro__[1:]
]


def named(spec: str, **defaults: Any) -> Model:
    """Make the model that text such as "ease:ridge=200" names.

    `defaults`, such as the seed, apply where the model takes them.
    """
    return naming.make(ALL, spec, **defaults)


def load(path: PathLike, *, threads: int | None = None, mapped: bool | None = None) -> Model:
    """Open a model that `save` wrote.

    Args:
        threads: Every core by default.
        mapped: Map the file instead of reading it, so that processes share its memory. It must then not be
            copied over while it is in use. By default, only a file of 256 MB or more is mapped.
    """
    return model_of(saving.load(path, threads, mapped))
