"""What a release offers: its names, their arguments and defaults, and its commands' flags.

Run by a release's own Python, with -P, this prints the file in tests/released/ that later versions are held to.
"""

import importlib
import inspect
import pkgutil

import typer

import whyrec
from whyrec.cli import app

# The manual mentions these, although no `__all__` has them.
MENTIONED = ["whyrec.features.NOISE", "whyrec.data.sparql.fetch_facts"]
# These modules have an `__all__` only for their neighbors' sake.
INTERNAL = ["whyrec.data.catalog"]
# A result is not the caller's to construct, so its arguments may change.
RESULTS = ["whyrec.Explanation", "whyrec.Ranked", "whyrec.fca.Concept", "whyrec.segments.Segments"]
# These classes also have members for whyrec's own use, such as a model's `learn` and `build`.
# So only their settings and the members that the reference lists are promised.
LISTED = {
    "whyrec.Model": "add_items audience describe explain factorization find fit overview predict profile rank "
    "recommend refit save score shelves similar summary together update",
    "whyrec.Query": "",
    "whyrec.Ranked": "frame items reasons records scores",
    "whyrec.segments.Segments": "save summary to_frame",
}


def spelled(place, parameter):
    """An argument reads `1:user=None` if it may be given by its place, and `explain=False` if not."""
    if parameter.kind == parameter.VAR_KEYWORD:
        return "**"
    word = parameter.name
    if parameter.kind != parameter.KEYWORD_ONLY:
        word = f"{place}:{word}"
    if parameter.default is parameter.empty:
        return word
    if isinstance(parameter.default, str | int | float | None):
        return f"{word}={parameter.default!r}".replace(" ", "_")
    return f"{word}=..."


def arguments(function):
    parameters = enumerate(inspect.signature(function).parameters.values())
    return [spelled(place, each) for place, each in parameters if each.name[0] != "_" and each.name != "self"]


def members(name, cls):
    """The attributes and methods that callers of a class may count on."""
    ours = [each for each in cls.__mro__ if each.__module__.startswith("whyrec")]
    found = {key for each in ours for key in (*vars(each), *inspect.get_annotations(each)) if key[0] != "_"}
    settings = () if name in RESULTS else inspect.signature(cls).parameters
    for base, listed in LISTED.items():
        if issubclass(cls, pkgutil.resolve_name(base)):
            found &= {*listed.split(), *settings}
    return sorted(found)


def offered(name):
    """Map a name to its arguments and members, and each of its methods to that method's arguments."""
    value = pkgutil.resolve_name(name)
    if inspect.isfunction(value):
        return {name: arguments(value)}
    if not inspect.isclass(value) or issubclass(value, Exception):
        return {name: []}
    found = {name: [] if name in RESULTS else arguments(value)}
    for member in members(name, value):
        found[name].append(f".{member}")
        if inspect.isroutine(method := getattr(value, member, None)) and callable(method):
            found[f"{name}.{member}"] = arguments(method)
    return found


def flags(command=None, name="whyrec"):
    command = command or typer.main.get_command(app)
    given = [each for each in command.params if each.param_type_name == "argument"]
    options = [
        flag for each in command.params if each not in given for flag in (*each.opts, *each.secondary_opts)
    ]
    found = {f"$ {name}": [f"{place}:" for place in range(len(given))] + options}
    for word, inner in getattr(command, "commands", {}).items():
        found |= flags(inner, f"{name} {word}")
    return found


def public_names():
    modules = ["whyrec", *(each.name for each in pkgutil.walk_packages(whyrec.__path__, "whyrec."))]
    modules = [importlib.import_module(name) for name in modules if "._" not in name and name not in INTERNAL]
    names = [f"{each.__name__}.{name}" for each in modules for name in getattr(each, "__all__", ())]
    return list(dict.fromkeys(names + MENTIONED))


def is_inherited(name, lines):
    """A method that every model has is listed once, under `whyrec.Model`."""
    owner, _, method = name.rpartition(".")
    return owner != "whyrec.Model" and lines[name] and lines.get(f"whyrec.Model.{method}") == lines[name]


if __name__ == "__main__":
    lines, met = flags(), []
    for name in public_names():
        value = pkgutil.resolve_name(name)
        is_alias = any(each is value for each in met)
        lines |= {name: []} if is_alias else offered(name)
        met.append(value)
    for name, words in lines.items():
        if not is_inherited(name, lines):
            print(f"{name}\t{' '.join(words)}".rstrip())
