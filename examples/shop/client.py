"""All that a shop's back end says to whyrec."""

import json
import os
import uuid
from http.client import HTTPConnection
from typing import Any


class Whyrec:
    def __init__(self, port: int):
        self._connection = HTTPConnection("127.0.0.1", port, timeout=30)
        key = os.environ.get("WHYREC_WRITE_KEY")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def _post(self, route: str, body: Any) -> Any:
        self._connection.request("POST", f"/v1/{route}", json.dumps(body).encode(), self._headers)
        response = self._connection.getresponse()
        answer = json.load(response)
        if response.status != 200:
            raise RuntimeError(f"whyrec refused {route}: {answer['detail']}")
        return answer

    def page(self, placements: list[str], user: str, items: list[str] | None = None) -> list[dict[str, Any]]:
        """A list for each placement. `items` is the page's product, or the cart."""
        return self._post("page", {"placements": placements, "user": user, "items": items})["lists"]

    def send(self, events: list[dict[str, Any]]) -> None:
        """Each event gets an id, so that this call could safely be repeated."""
        self._post("events", [{"id": uuid.uuid4().hex} | event for event in events])

    def sign_in(self, visitor: str, account: str) -> None:
        self._post("users/merge", {"from": visitor, "into": account})

    def close(self) -> None:
        self._connection.close()
