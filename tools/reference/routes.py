"""The reference of the server, from its OpenAPI schema."""

import asyncio
import tempfile
from collections.abc import Iterator
from pathlib import Path

import whyrec
from tools.reference.markup import code, prose, table
from tools.reference.schemas import Schema, default_of, name_of, type_of
from whyrec.serve import create_app, guard

# Pages for people, which the schema leaves out.
PAGES = [
    ("`GET /`", "The explorer", "none"),
    ("`GET /dashboard`", "The dashboard", "read"),
    ("`GET /metrics`", "Metrics for Prometheus", "read"),
    ("`GET /openapi.json`", "This reference, for programs", "none"),
]


def page() -> Iterator[str]:
    api = asyncio.run(_openapi())
    operations = {
        (method.upper(), path): operation
        for path, methods in api["paths"].items()
        for method, operation in methods.items()
    }
    shapes = _Shapes(api["components"]["schemas"])
    yield "# Routes"
    yield (
        "What `whyrec serve` answers. [Serving](serving.md) shows it at work. A `POST` takes JSON. "
        "In the query of a `GET`, repeat a name to give a list. An id may be text or a whole number. "
        "An error has its cause in `detail`."
    )
    rows = [(_link(*route), prose(each["summary"]), _key(*route)) for route, each in operations.items()]
    yield table(["Route", "Does", "Key"], rows + PAGES)
    for (method, path), operation in operations.items():
        yield f"## {method} {path}"
        yield f"{prose(operation['summary'])}."
        yield prose(operation.get("description", ""))
        yield from _request(path, operation, shapes)
        answer = operation["responses"]["200"]["content"]["application/json"]["schema"]
        yield f"The answer: {type_of(answer, shapes.link)}."
    yield "## Objects"
    yield from shapes.listed()


async def _openapi() -> Schema:
    with tempfile.TemporaryDirectory() as folder:
        whyrec.Popular().fit(whyrec.datasets.load("sample").ratings).save(path := Path(folder, "any.whyrec"))
        app = create_app(path, guarded=False)
        async with app.router.lifespan_context(app):
            return app.openapi()


class _Shapes:
    """The schema's named objects. Those that a link has led to are listed at the end."""

    def __init__(self, definitions: dict[str, Schema]):
        self.definitions, self.linked = definitions, list[str]()

    def link(self, name: str) -> str:
        if name not in self.linked:
            self.linked.append(name)
        return f"[{name}](#{name.lower()})"

    def fields(self, shape: Schema) -> str:
        rows = [
            (
                code(name),
                type_of(field, self.link),
                default_of(field, name in shape.get("required", ())),
                prose(field.get("description", "")),
            )
            for name, field in shape["properties"].items()
        ]
        return table(["Field", "Type", "Default", "Meaning"], rows)

    def listed(self) -> Iterator[str]:
        entries = {}
        for name in self.linked:  # It grows as the fields link to more.
            shape = self.definitions[name]
            entries[name] = [f"### {name}", prose(shape.get("description", "")), self.fields(shape)]
        for name in sorted(entries):
            yield from entries[name]


def _request(path: str, operation: Schema, shapes: _Shapes) -> Iterator[str]:
    if hasattr(whyrec.Model, call := path.rpartition("/")[2]):
        yield f"It stands for [`model.{call}`](reference-python.md#model{call})."
    if parameters := operation.get("parameters"):
        query = {
            "properties": {each["name"]: each["schema"] for each in parameters},
            "required": [each["name"] for each in parameters if each["required"]],
        }
        yield shapes.fields(query)
    if "requestBody" in operation:
        body = operation["requestBody"]["content"]["application/json"]["schema"]
        if "$ref" in body:
            yield shapes.fields(shapes.definitions[name_of(body)])
        else:
            yield f"The body: {type_of(body, shapes.link)}."


def _key(method: str, path: str) -> str:
    if path in guard.OPEN:
        return "none"
    return "write" if (method, path) in guard.WRITING else "read"


def _link(method: str, path: str) -> str:
    return f"[`{method} {path}`](#{method.lower()}-{path.replace('/', '')})"
