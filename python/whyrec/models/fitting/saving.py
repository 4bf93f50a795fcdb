"""A model as the tree that its file holds, and back."""

from dataclasses import fields
from functools import partial
from typing import Any

from whyrec.caching import Lazy
from whyrec.domain.catalog import Catalog
from whyrec.errors import InputError, check_number
from whyrec.explain.evidence import Evidence
from whyrec.features import NOISE
from whyrec.files import PathLike
from whyrec.models.fitting.evidence import count_for_format_1
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.method import Learned, method_of
from whyrec.models.fitting.new_items import scoring as new_items
from whyrec.models.fitting.settings import settings_of
from whyrec.models.fitting.training import Training
from whyrec.models.fitting.traits import saving as saving_traits
from whyrec.progress import progress
from whyrec.store import archive, people, sections
from whyrec.store.schema import decode, encode, ensure

MODELS: dict[str, Any] = {}

_LARGE = 20_000  # A large model has this many pairs of a user and an item.


class _UnknownError(Exception):
    """The file may be sound, but from a later release."""


def register(model: type) -> None:
    """A file names its model's class. A class defined again takes the name over, but never from one of ours."""
    taken = MODELS.get(model.__name__)
    if not (taken and taken.__module__.startswith("whyrec.")):
        MODELS[model.__name__] = model


def _tree(model: Any, learned: Learned) -> dict[str, Any]:
    """Encode a model without the catalog, which the components of a blend share."""
    return {
        "model": type(model).__name__,
        "settings": {name: value for name, value in settings_of(model).items() if name != "threads"},
        "learned": encode(learned, method_of(model).FIELDS),
        "parts": [_tree(*part) for part in learned.get("parts", ())],
    }


def _from_tree(
    tree: dict[str, Any], catalog: Catalog, threads: int | None, depth: int = 0
) -> tuple[Any, Learned]:
    ensure(type(name := tree["model"]) is str and type(tree["settings"]) is dict, "it names no model")
    ensure(depth < 2, "its parts have parts")
    if name not in MODELS:
        raise _UnknownError(
            f"the model {name[:40]!r}, which this whyrec lacks. Upgrade whyrec, or import its module"
        )
    if unknown := tree["settings"].keys() - {each.name for each in fields(MODELS[name])}:
        raise _UnknownError(
            f"the setting {min(unknown)[:40]!r}, which this whyrec's {name} lacks. Upgrade whyrec"
        )
    if tree["settings"].get("deny_predicates") == list(NOISE[:5]):  # That was the default of format 1.
        del tree["settings"]["deny_predicates"]
    model = MODELS[name](**tree["settings"] | {"threads": threads})
    # A blend's parts never learn of added items.
    parts = [_from_tree(part, catalog.of_rated(), threads, depth + 1) for part in tree["parts"]]
    learned = decode(
        tree["learned"], method_of(model).FIELDS, sections.sizes_of(catalog) | {"parts": len(parts)}
    )
    return model, learned | {"parts": parts}


def save(fitted: Fitted, path: PathLike, histories: bool) -> None:
    model = fitted.method.settings
    if MODELS.get(name := type(model).__name__) is not type(model):
        raise InputError(f"Another class is named {name}, and the file would load as that one. Rename yours.")
    with progress("Preparing reasons and new items"):
        shared = sections.written(fitted.catalog, fitted.known if histories else None, fitted.evidence())
        shared |= saving_traits.written(fitted.traits, histories) | _of_new_items(fitted)
    archive.write(
        path, _tree(model, fitted.learned) | shared | {"stored": fitted.stored, "plan": fitted.plan}
    )


def _of_new_items(fitted: Fitted) -> dict[str, Any]:
    """With the choices in its file, a server has nothing to train. A small model makes them in a blink."""
    if fitted.new_items:
        return {"newcomers": encode(fitted.new_items, new_items.FIELDS)}
    choices, is_large = fitted.new_item_choices, fitted.catalog.counts.sum() >= _LARGE
    if choices is None or fitted.method.grows or not (is_large or choices.is_known):
        return {"newcomers": None}
    return {"newcomers": None, "new_item_choices": encode(choices(), new_items.CHOICES)}


def _new_item_choices(tree: dict[str, Any], catalog: Catalog) -> Lazy[Learned] | None:
    if not (own := tree.get("new_item_choices")):
        return None
    choices = decode(own, new_items.CHOICES, sections.sizes_of(catalog))
    new_items.check_choices(choices, catalog)
    return Lazy(choices)


def load(path: PathLike, threads: int | None, mapped: bool | None) -> Fitted:
    threads = None if threads is None else check_number("threads", threads, 1, 1024)
    tree = archive.read(path, mapped)
    try:
        return _whole_model(tree, threads)
    except _UnknownError as error:
        raise InputError(f"{path} holds {error}.") from None
    except (ValueError, TypeError, LookupError, OverflowError, AttributeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise archive.damaged(path, fault) from error


def _whole_model(tree: dict[str, Any], threads: int | None) -> Fitted:
    catalog = sections.read_catalog(tree)
    (model, learned), known = _from_tree(tree, catalog, threads), people.read_people(tree, catalog)
    ensure(known or not method_of(model).needs_histories, "it lacks the users' histories")
    evidence: Any = sections.read_evidence(tree, catalog)
    if evidence is None and known:  # A file of format 1 has none.
        data = Training(catalog, known.histories.liked(model.min_rating).within(catalog.rated))
        evidence = partial(count_for_format_1, data, threads)
    added = tree["newcomers"] and decode(tree["newcomers"], new_items.FIELDS, sections.sizes_of(catalog))
    stored = tuple(tree.get("stored") or ())
    sound = tuple(map(type, stored)) == (str, int) and 0 <= stored[1] < 2**62
    ensure(sound or not stored, "its place in the event store is impossible")
    ensure(type(plan := tree.get("plan")) in (dict, type(None)), "its plan for reading is impossible")
    evidence = Lazy(evidence or Evidence.none(catalog))
    fitted = Fitted(
        method_of(model),
        catalog,
        known,
        learned,
        evidence,
        added or None,
        stored or None,
        plan,
        _new_item_choices(tree, catalog),
        saving_traits.read(tree, catalog.rated),
    )
    ensure(fitted.scorer.width in (catalog.rated, len(catalog)), "its weights have the wrong size")
    ensure(fitted.ranker.scorer.blend.width == len(catalog), "it lacks its new items")
    return fitted
