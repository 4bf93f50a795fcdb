"""The reference of the Python library, from signatures and docstrings."""

import dataclasses
import inspect
import pkgutil
from collections.abc import Collection, Iterator
from typing import Any

import whyrec
from tools.reference import docstrings
from tools.reference.markup import code, table

WIDTH = 88  # of a signature on one line

# Callers get these from a call, and never construct them.
RESULTS = {
    "Comparison",
    "Concept",
    "Dataset",
    "Explanation",
    "Factorization",
    "Project",
    "Ranked",
    "Report",
    "Segments",
    "Split",
}
# The other members of these classes are for whyrec's own use, as is any member without a docstring.
ONLY_MEMBERS = {
    "Project": ["load", "fitted"],
    "Ranked": ["records", "frame"],
    "Segments": ["summary", "to_frame", "save"],
}
CONSTANTS = {
    "whyrec.data.WORDS": "The predicate of the facts that are made from names and descriptions.",
    "whyrec.datasets.NAMES": "The names of the [data sets](datasets.md) that `load` knows.",
    "whyrec.features.NOISE": "The predicates that models leave out by default, since they say nothing of taste.",
}
OF_DATA = ["as_events", "as_interactions", "is_events", "likely_fees", "WORDS", "sparql.fetch_facts"]


def main_page() -> Iterator[str]:
    yield "# Python"
    yield (
        "Every call of the library. The [conventions](reference.md) hold for all of them. "
        "[Models and their settings](reference-models.md), [evaluation](reference-evaluation.md) and "
        "[formal concepts](reference-fca.md) have pages of their own."
    )
    yield "## What every model does"
    for name in members(whyrec.Model):
        yield from _member(whyrec.Model, "model", name, "###")

    names = [name for name in whyrec.__all__ if not _has_own_page(getattr(whyrec, name))]
    readers = [name for name in names if name.startswith("read_") or name == "load"]
    errors = [name for name in names if name.endswith(("Error", "Warning"))]
    classes = [name for name in names if name[0].isupper() and name not in errors]
    functions = [name for name in names if name not in readers + errors + classes]
    yield from _section("Reading", "whyrec", readers)
    yield from _section("Queries and results", "whyrec", [*classes, "project.Project", "segments.Segments"])
    yield from _section("Other functions", "whyrec", [*functions, "features.NOISE"])
    yield from _section("Tables in memory", "whyrec.data", OF_DATA)
    yield from _section("Data sets", "whyrec.datasets")
    yield from _section("Clusters", "whyrec.cluster")
    yield from _section("The server", "whyrec.serve")
    yield from _section("Errors", "whyrec", errors)


def models_page() -> Iterator[str]:
    yield "# Models and their settings"
    yield (
        "Settings are keywords of the constructor, as in `whyrec.EASE(ridge=200)`. "
        "On the command line they follow a colon: `--model ease:ridge=200`. "
        "[Choosing a model](models.md) explains the methods."
    )
    yield "## Every model"
    yield "Every model has [the same calls](reference-python.md#what-every-model-does), and these settings."
    yield _settings(whyrec.Model, [each.name for each in dataclasses.fields(whyrec.Model)])
    for model in whyrec.models.ALL:
        yield f"## {model.__name__}"
        yield from docstrings.parse(model).blocks
        yield _settings(model, _own_settings(model))
        for name in members(model):
            if not hasattr(whyrec.Model, name):
                yield from _member(model, model.__name__, name, "###")


def evaluation_page() -> Iterator[str]:
    yield "# Evaluation in Python"
    yield "[Evaluation](evaluation.md) shows these calls at work."
    yield from _section("Comparing models", "whyrec.experiments")
    yield from _section("Splits, metrics and tests", "whyrec.evaluation")


def fca_page() -> Iterator[str]:
    yield "# Formal concepts in Python"
    yield "[Formal concepts](concepts.md), [rules](rules.md) and [grades](graded.md) show these calls at work."
    for name in whyrec.fca.__all__:
        yield from _entry(f"whyrec.fca.{name}", "##")


def members(owner: type) -> list[str]:
    """A class's public methods and properties, in the order of its source."""
    ours = [each for each in owner.__mro__ if each.__module__.startswith("whyrec")]
    found = [
        name
        for each in ours
        for name, value in vars(each).items()
        if name[0] != "_" and (inspect.isroutine(value) or isinstance(value, property))
    ]
    return list(dict.fromkeys(found))


def _has_own_page(value: Any) -> bool:
    return inspect.ismodule(value) or (inspect.isclass(value) and issubclass(value, whyrec.Model))


def _section(title: str, module: str, names: Collection[str] = ()) -> Iterator[str]:
    yield f"## {title}"
    for name in names or pkgutil.resolve_name(module).__all__:
        yield from _entry(f"{module}.{name}", "###")


def _entry(path: str, level: str) -> Iterator[str]:
    value, name = pkgutil.resolve_name(path), path.rpartition(".")[2]
    yield f"{level} {path.removeprefix('whyrec.')}"
    if path in CONSTANTS:
        yield CONSTANTS[path]
        return
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    if name not in RESULTS and not is_error:
        yield _signature(path, value)
    yield from _described(value)
    for member in ONLY_MEMBERS.get(name, members(value)) if inspect.isclass(value) else ():
        if _doc_holder(value, member).__doc__:
            yield from _member(value, name, member, f"{level}#")


def _doc_holder(owner: type, name: str) -> Any:
    value = inspect.getattr_static(owner, name)
    return getattr(owner, name) if isinstance(value, classmethod | staticmethod) else value


def _member(owner: type, label: str, name: str, level: str) -> Iterator[str]:
    value = _doc_holder(owner, name)
    yield f"{level} {label}.{name}"
    if callable(value):
        yield _signature(f"{label}.{name}", value)
    yield from _described(value)


def _described(value: Any) -> Iterator[str]:
    doc = docstrings.parse(value)
    yield from doc.blocks
    for title, entries in {"Argument": doc.arguments, "Attribute": doc.attributes}.items():
        rows = [(", ".join(map(code, names.split(", "))), meaning) for names, meaning in entries.items()]
        yield table([title, "Meaning"], rows)


def _signature(name: str, value: Any) -> str:
    """Without annotations, which are mostly `Any`: the calls take many kinds of table."""
    words: list[str] = []
    for each in inspect.signature(value).parameters.values():
        if each.name == "self" or each.name[0] == "_":
            continue
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(each.kind.name, "")
        words.append(stars + each.name + ("" if each.default is each.empty else f"={_literal(each.default)}"))
    line = f"{name}({', '.join(words)})"
    if len(line) > WIDTH:
        line = "\n".join([f"{name}(", *_filled(words), ")"])
    return f"```py\n{line}\n```"


def _filled(words: list[str]) -> list[str]:
    lines = ["   "]
    for word in words:
        if len(lines[-1]) + len(word) + 2 > WIDTH:
            lines.append("   ")
        lines[-1] += f" {word},"
    return lines


def _literal(default: Any) -> str:
    if default is whyrec.features.NOISE:
        return "NOISE"
    is_plain = isinstance(default, str | int | float | tuple | None)
    return repr(default).replace("'", '"') if is_plain else "..."


def _own_settings(model: type) -> list[str]:
    """In the docstring's order, which has the model's own before those that it inherits."""
    names = [each.name for each in dataclasses.fields(model) if not hasattr(whyrec.Model, each.name)]
    told = [name for name in docstrings.by_name(docstrings.parse(model).arguments) if name in names]
    return list(dict.fromkeys(told + names))


def _settings(model: type, names: list[str]) -> str:
    meanings = docstrings.by_name(docstrings.parse(model).arguments)
    defaults = {each.name: _literal(each.default) for each in dataclasses.fields(model)}
    rows = [(code(name), code(defaults[name]), meanings.get(name, "")) for name in names]
    return table(["Setting", "Default", "Meaning"], rows)
