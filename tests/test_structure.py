"""No import cycle, and no module that uses another's underscore names. Each check is shown a bad example too."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "python" / "whyrec"
SOURCES = {path: path.read_text(encoding="utf-8") for path in sorted(PACKAGE.rglob("*.py"))}
# The compiled module, and names that the standard library documents.
OPEN = {"_core", "_replace", "_asdict", "_fields", "_make", "_getframe", "_exit"}
OF_RDFLIB = {
    ("documents.py", "_i"),
    ("documents.py", "_why"),
}  # its syntax errors have no other place or cause


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in OPEN


def trespasses(source):
    """The underscore names that a module imports, or uses as attributes without defining them itself."""
    tree, own, used = ast.parse(source), set(), []
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef(body=body):
                for line in body:
                    targets = getattr(line, "targets", [getattr(line, "target", line)])
                    own |= {getattr(each, "id", getattr(each, "name", None)) for each in targets}
            case ast.Attribute(value=ast.Name("self"), ctx=ast.Store()):
                own.add(node.attr)
            case ast.Attribute():
                used.append(node.attr)
            case ast.Call(
                func=ast.Name("getattr" | "setattr" | "hasattr"), args=[_, ast.Constant(str(name)), *_]
            ):
                used.append(name)
            case ast.Import() | ast.ImportFrom():
                paths = [getattr(node, "module", None) or "", *(each.name for each in node.names)]
                yield from filter(is_private, ".".join(paths).split("."))
    yield from (name for name in used if is_private(name) and name not in own)


def shared_hooks(sources):
    """Underscore members that a class defines although a base in another module has them."""
    classes = [
        (path, node)
        for path, text in sources.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ClassDef)
    ]

    def members(node):
        stored = {
            each.attr
            for each in ast.walk(node)
            if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)
        }
        return {
            name
            for name in stored | {getattr(each, "name", "") for each in node.body}
            if is_private(name) and name[-1] != "_"
        }

    def ancestors(node):
        names = {ast.unparse(base).rpartition(".")[2] for base in node.bases} - {node.name}
        for path, base in classes:
            if base.name in names:
                yield from [(path, base), *ancestors(base)]

    return [
        name
        for path, node in classes
        for home, base in ancestors(node)
        if home != path
        for name in members(node) & members(base)
    ]


def test_no_module_uses_anothers_underscore_names():
    assert len(SOURCES) > 100
    assert {(path.name, name) for path, text in SOURCES.items() for name in trespasses(text)} <= OF_RDFLIB
    assert shared_hooks(SOURCES) == []


@pytest.mark.parametrize(
    "source",
    [
        "from whyrec.store.archive import _x",
        "def f():\n from whyrec._x import y",
        "from whyrec.store import archive\narchive._x = 1",
        "def f(model): return model.fitted._x",
        "def f(model): return getattr(model, '_x')",
        "class Mine(Model):\n def f(self): return self._x",
    ],
)
def test_a_trespass_is_noticed(source):
    assert list(trespasses(source)) == ["_x"]


def test_an_overridden_underscore_method_is_noticed():
    sources = {
        "a": "class A:\n def _x(s): ...",
        "b": "class B(A): ...",
        "c": "class C(b.B):\n def _x(s): ...",
    }
    assert shared_hooks(sources) == ["_x"]


def test_only_the_command_line_takes_names_from_the_root():
    """The contracts must overlook imports of the root, which also stands for `_core`. So none may hide a cycle."""
    modules = {"_core", *(path.stem for path in PACKAGE.iterdir())}
    for path, text in SOURCES.items():
        for node in ast.walk(ast.parse(text)) if path.relative_to(PACKAGE).parts[0] != "cli" else ():
            if isinstance(node, ast.ImportFrom) and node.module == "whyrec":
                assert {each.name for each in node.names} <= modules, path
            assert not (
                isinstance(node, ast.Import) and any(each.name.startswith("whyrec") for each in node.names)
            ), path


def test_the_contracts_refuse_cycles_even_lazy_ones(tmp_path):
    pytest.importorskip("importlinter")
    shutil.copytree(PACKAGE, tmp_path / "whyrec", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, other in {"domain/ids": "domain.catalog", "models/methods/ease": "report.notebook"}.items():
        with (tmp_path / f"whyrec/{name}.py").open("a") as file:
            file.write(f"\ndef later():\n    import whyrec.{other}\n")
    code = "import sys, importlinter.cli; sys.exit(importlinter.cli.lint_imports())"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "0 kept, 2 broken" in done.stdout
    assert "whyrec.models.methods.ease -> whyrec.report.notebook" in done.stdout
    assert re.search(r"No cycles are allowed in whyrec\.domain\.", done.stdout)


def flags_in(source):
    """The flags in a module's strings. A docstring, or a whole command in backticks, is no message."""
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from re.findall(r"(?<![\w-])--[a-z][a-z-]+", re.sub(r"`whyrec [^`]*`", "", node.value))


def test_only_the_command_line_spells_flags():
    below = {path: text for path, text in SOURCES.items() if path.relative_to(PACKAGE).parts[0] != "cli"}
    assert [(path.name, flag) for path, text in below.items() for flag in flags_in(text)] == []
    assert list(flags_in("raise InputError(f'{name}: give seed= (--seed).')")) == ["--seed"]
