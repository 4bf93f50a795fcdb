"""The pages for a browser: the explorer and the dashboard. They hold no data, and ask the routes under /v1 for it."""

from importlib import resources

from fastapi import FastAPI, Request, Response

from whyrec.serve.guard import FILES, KEYLESS
from whyrec.serve.pictures import Pictures

_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}


def _content(name: str) -> bytes:
    return resources.files(__package__).joinpath(f"page/{name}").read_bytes()


def _headers(images: str = "") -> dict[str, str]:
    policy = f"default-src 'self'; img-src data:{images}; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    return {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
    }


def _add_file(app: FastAPI, path: str, name: str) -> None:
    content, kind = _content(name), _TYPES[name.rpartition(".")[2]]

    @app.api_route(path, methods=["GET", "HEAD"], include_in_schema=False)
    async def file() -> Response:
        return Response(content, headers=_headers(), media_type=kind)


def add_pages(app: FastAPI, pictures: Pictures) -> None:
    _add_file(app, "/", "explorer.html")
    for path in FILES:
        _add_file(app, path, path[1:])
    content = _content("dashboard.html")

    @app.api_route("/dashboard", methods=["GET", "HEAD"], include_in_schema=False)
    def dashboard(request: Request) -> Response:
        headers = _headers("".join(f" {origin}" for origin in pictures.origins()))
        if request.scope.get(KEYLESS):  # A browser shows the page all the same, and that asks for the key.
            return Response(content, 401, headers | {"WWW-Authenticate": "Bearer"}, "text/html")
        return Response(content, headers=headers, media_type="text/html")
