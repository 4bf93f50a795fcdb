"""What a model would be fitted on."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from whyrec.data import Dataset, id_keys, is_events, likely_fees
from whyrec.errors import InputWarning, counted, log, spelled
from whyrec.features.selection import select_facts
from whyrec.features.tfidf import Vocabulary
from whyrec.models import Popular
from whyrec.models.auto import plan
from whyrec.models.fitting.method import method_of
from whyrec.models.fitting.training import Training
from whyrec.models.methods.bpr import training_bytes
from whyrec.models.methods.with_features import MOST_FEATURES
from whyrec.resources import format_bytes, memory_limit

_SHOWN = 10


@contextmanager
def _notices() -> Iterator[tuple[list[str], list[str]]]:
    """Collect the readers' notices and warnings, in order, and the plain guesses that they keep quiet about."""
    found: list[str] = []
    guesses: list[str] = []
    level = log.level

    def keep(record: logging.LogRecord) -> bool:
        (found if record.levelno > logging.DEBUG else guesses).append(record.getMessage())
        return False

    log.addFilter(keep)
    log.setLevel(logging.DEBUG)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = lambda message, *_, **__: found.append(str(message))
            yield found, guesses
    finally:
        log.removeFilter(keep)
        log.setLevel(level)


def _shared(items: pd.Series, names: pd.Series) -> dict[str, list[str]]:
    pairs = pd.DataFrame({"item": id_keys(items), "name": names.to_numpy()}).drop_duplicates()
    return pairs[pairs["name"].duplicated(keep=False)].groupby("name")["item"].agg(list).to_dict()


def _memory(data: Training, features: int) -> dict[str, int]:
    """Estimate each model's peak in bytes: the tables and the libraries, and what the model adds."""
    base = 250e6 + 100 * len(data.histories.items) + 300 * data.catalog.facts.holds.nnz
    sizes = {"auto": plan.peak_bytes(data, memory_limit() / 2), "itemknn": 3000.0 * data.catalog.rated}
    sizes |= {"kahfm": training_bytes(len(data.histories), data.catalog.rated, features)} if features else {}
    return {name: int(base + size) for name, size in sizes.items()}


def _events(events: pd.DataFrame, titles: dict[str, str] | None) -> dict[str, Any]:
    known = events[events["user"].notna()]
    fees = id_keys(likely_fees(events, titles))
    return {
        "guest_rows": len(events) - len(known),
        "baskets": events["basket"].nunique() if "basket" in events else 0,
        "repeats": int(known.duplicated(["user", "item"]).sum()),
        "fees": {item: (titles or {}).get(item, item) for item in fees},
    }


def _event_lines(found: dict[str, Any]) -> list[str]:
    lines = [
        f"  {found['repeats']:,} of the rows repeat a user's item. There are {counted(found['baskets'], 'basket')}"
        + (f", and {counted(guests, 'more row')} of guests." if (guests := found["guest_rows"]) else ".")
    ]
    if fees := found["fees"]:
        named = ", ".join(item if item == name else f"{item} ({name})" for item, name in fees.items())
        lines.append(f"  These look like postage or fees: {named}.")
        lines.append(f"  To fit without them, give {spelled(leave_out=list(fees))}")
    return lines


def inspect(load: Callable[[], Dataset], load_links: Callable[[], pd.DataFrame | None]) -> dict[str, Any]:
    with _notices() as (notices, guesses):
        ratings, facts, titles = load()
    with _notices():
        links = load_links()
    data = method_of(Popular()).reader.read(ratings, facts, titles)[0]
    catalog, known = data.catalog, data.catalog.facts
    vocabulary = Vocabulary.fit(known, catalog.rated, None, MOST_FEATURES)
    rows, features = known.holds.nonzero()
    names = pd.Series([known.names(feature)[0] for feature in range(len(known))], dtype=object)
    stated = pd.DataFrame({"item": rows, "predicate": names.to_numpy()[features]})
    predicates = (
        stated.groupby("predicate")["item"].agg(facts="size", items="nunique").nlargest(_SHOWN, "facts")
    )
    titled = pd.Series(catalog.titles or [], catalog.items.keys if catalog.titles else [], dtype=object)
    titled = titled[titled != ""]
    if links is not None:
        links = links[catalog.items.numbers(links["item"]) >= 0]
    unrated = 0 if facts is None else int((catalog.items.numbers(facts["item"]) < 0).sum())
    return {
        "ratings": int(ratings["user"].notna().sum()),
        "events": _events(ratings, titles) if is_events(ratings) else None,
        "users": len(data.histories),
        "items": catalog.rated,
        "columns": list(ratings.columns),
        "like_from": catalog.like_from,
        "likes": int(data.histories.likes(catalog.like_from).sum()),
        "facts": known.holds.nnz,
        "facts_of_unrated_items": unrated,
        "noise_facts": 0 if facts is None else len(facts) - len(select_facts(facts)),
        "items_with_facts": stated["item"].nunique(),
        "items_with_titles": len(titled),
        "features": len(vocabulary),
        "min_items": vocabulary.min_items,
        "predicates": predicates.reset_index().to_dict("records"),
        "shared_iris": {} if links is None else _shared(links["item"], links["iri"]),
        "shared_titles": _shared(titled.index.to_series(), titled),
        "notices": notices,
        "guesses": guesses,
        "memory": _memory(data, len(vocabulary)),
    }


def as_text(found: dict[str, Any]) -> str:
    lines = [_size_line(found)]
    if found["events"]:
        lines += _event_lines(found["events"])
    lines += _fact_lines(found)
    lines += _section("Read as, with the option that changes it:", found["guesses"])
    lines += _section("Picked, merged or dropped:", _dropped(found)) or ["Nothing was dropped."]
    lines += _shared_lines(found["shared_iris"], "IRI") + _shared_lines(found["shared_titles"], "title")
    sizes = ", ".join(f"{name} {format_bytes(size)}" for name, size in found["memory"].items())
    lines.append(f"Memory for a fit, roughly: {sizes}. There is {format_bytes(memory_limit())}.")
    return "\n".join(lines)


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"  {line}" for line in lines)] if lines else []


def _size_line(found: dict[str, Any]) -> str:
    like = "Every row is a like."
    if found["like_from"] is not None:
        like = (
            f"A like is {found['like_from']:g} or more: {found['likes'] / found['ratings']:.0%} of the rows."
        )
    return (
        f"{'Events' if found['events'] else 'Ratings'}: "
        f"{counted(found['ratings'], 'row')} of {', '.join(found['columns'])}; "
        f"{counted(found['users'], 'user')}, {counted(found['items'], 'item')}. {like}"
    )


def _fact_lines(found: dict[str, Any]) -> list[str]:
    predicates = [
        f"{row['predicate']}: {counted(row['facts'], 'fact')} on {counted(row['items'], 'item')}"
        for row in found["predicates"]
    ]
    return [
        f"Facts: {found['facts']:,}, about {found['items_with_facts']:,} of the {found['items']:,} items. "
        f"They give {counted(found['features'], 'feature')}, each on at least {found['min_items']} items.",
        f"Titles: {found['items_with_titles']:,} of the items have one.",
        *_section("The commonest predicates:", predicates),
    ]


def _dropped(found: dict[str, Any]) -> list[str]:
    dropped = list(found["notices"])
    if count := found["facts_of_unrated_items"]:
        dropped.append(f"Left out {counted(count, 'fact')} about items that nobody rated.")
    if count := found["noise_facts"]:
        dropped.append(f"Left out {counted(count, 'fact')} with noise predicates, such as owl:sameAs.")
    return dropped


def _shared_lines(shared: dict[str, list[str]], what: str) -> list[str]:
    heading = f"{counted(len(shared), what + ' is', what + 's are')} shared by several items, such as:"
    return _section(heading, [f"{name}: {', '.join(items)}" for name, items in list(shared.items())[:3]])
