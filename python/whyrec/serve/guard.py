"""What every request passes first: who may ask, and how much."""

import asyncio
import functools
import hmac
import ipaddress
import os
from typing import NamedTuple

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyrec.errors import InputError
from whyrec.serve import limits

KEYLESS = "whyrec.keyless"

_VARIABLES = ("WHYREC_READ_KEY", "WHYREC_WRITE_KEY")
FILES = ("/explorer.js", "/explorer.css", "/dashboard.js", "/dashboard.css", "/charts.js", "/pages.js")
OPEN = ("", "/", *FILES, "/health", "/openapi.json")
_LINKED = ("", "/", "/dashboard")  # Another site may link to these pages.
WRITING = (
    ("GET", "/v1/audience"),
    ("POST", "/v1/events"),
    ("POST", "/v1/items"),
    ("POST", "/v1/users"),
    ("POST", "/v1/users/merge"),
    ("DELETE", "/v1/users"),
)
_CHALLENGE = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Keys(NamedTuple):
    read: bytes
    write: bytes  # The key that writes also reads.

    @classmethod
    def from_environment(cls) -> "Keys | None":
        read, write = (os.fsencode(os.environ.get(name, "").strip()) for name in _VARIABLES)
        if (read or write) and (not (read and write) or read == write):
            raise InputError(f"Set both {' and '.join(_VARIABLES)}, each to a secret of its own.")
        return cls(read, write) if read else None


@functools.lru_cache(maxsize=32)
def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def own_path(scope: Scope) -> str:
    """Return the path below where the app is mounted."""
    path, root = scope["path"], scope.get("root_path", "")
    return path[len(root) :] if f"{path}/".startswith(f"{root}/") else path


def refusal(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, _CHALLENGE.get(status))


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys | None, guarded: bool):
        self.app, self.keys, self.guarded, self.waiting = app, keys, guarded, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers, path = dict(scope["headers"]), own_path(scope)
        refused = None
        if self.guarded:
            refused = (
                self._by_key(scope, headers, path) if self.keys else self._by_place(scope, headers, path)
            )
        if not refused and self.waiting >= limits.MOST_WAITING and path not in ("/health", "/metrics"):
            refused = refusal(503, f"{self.waiting} requests are waiting already. Try again shortly.")
        if refused:
            return await refused(scope, receive, send)
        self.waiting += 1
        try:
            # Lists are made without a pause. Only with this one are the requests behind them counted.
            await asyncio.sleep(0)
            if scope["method"] != "POST":
                return await self.app(scope, receive, send)
            return await self._with_body(scope, headers, receive, send)
        finally:
            self.waiting -= 1

    def _by_key(self, scope: Scope, headers: dict[bytes, bytes], path: str) -> JSONResponse | None:
        assert self.keys is not None
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        reads, writes = (
            scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), k) for k in self.keys
        )
        if writes or path in OPEN:
            return None
        if not reads and path == "/dashboard":
            scope[KEYLESS] = True  # It is answered with a page that asks for the key, and holds nothing else.
            return None
        if not reads:
            return refusal(401, "Give a key, as the header 'Authorization: Bearer KEY'.")
        return refusal(403, "This needs the key to write.") if (scope["method"], path) in WRITING else None

    def _by_place(self, scope: Scope, headers: dict[bytes, bytes], path: str) -> JSONResponse | None:
        """Any page that the user's browser shows can send to loopback, also under a name of its own."""
        host, origin = (headers.get(name, b"").decode("latin-1") for name in (b"host", b"origin"))
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if not is_loopback(name) or not is_loopback((scope.get("client") or ["localhost"])[0]):
            cure = f"For any other Host or client, set {' and '.join(_VARIABLES)}."
            return refusal(403, f"Without keys, this server answers only on localhost. {cure}")
        foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site") and path not in _LINKED
        if foreign or (origin and origin.partition("://")[2] != host):
            return refusal(403, "The request has another site's page as its Origin.")
        return None

    async def _with_body(
        self, scope: Scope, headers: dict[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        try:
            declared = int(headers.get(b"content-length", 0))
            body = (
                None
                if declared > limits.MOST_BYTES
                else await asyncio.wait_for(_body(receive), limits.BODY_SECONDS)
            )
        except asyncio.TimeoutError:
            late = refusal(408, f"The body took over {limits.BODY_SECONDS} seconds to come.")
            return await late(scope, receive, send)
        if body is None:
            large = refusal(
                413, f"The body is over the limit of {limits.MOST_BYTES:,} bytes. Send it in parts."
            )
            return await large(scope, receive, send)
        pending = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        # It is JSON whatever it is called: curl and sendBeacon call it something else.
        scope["headers"] = list((headers | {b"content-type": b"application/json"}).items())
        return await self.app(scope, replay, send)


async def _body(receive: Receive) -> bytes | None:
    """Read the body, or return None if it is too long. One that was cut off is empty."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > limits.MOST_BYTES:
            return None
        if not message.get("more_body"):
            return bytes(body)
    return b""
