"""Asking a SPARQL endpoint: one query at a time, and no answer but a whole one."""

import http.client
import json
import re
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from email.message import Message
from email.utils import parsedate_to_datetime
from importlib.metadata import version

from whyrec.data.rdf import results
from whyrec.errors import InputError, log, spelled

ENDPOINTS = {"dbpedia": "https://dbpedia.org/sparql", "wikidata": "https://query.wikidata.org/sparql"}

_TIMEOUT = 150  # DBpedia stops at 120 seconds, and the server should give up first.
_TRIES = 6
_LONGEST_WAIT = 3600
_BUSY = (429, 502, 503)
_TOO_MUCH = (206, 408, 413, 414, 500, 504)
# QLever reports a timeout as 429, and Fuseki and GraphDB as 503.
_TIMED_OUT = re.compile(rb"(?i)timed? ?-?out|time limit|took too long")
_REASON = re.compile(rb'"exception"\s*:\s*"(.*?)(?<!\\)"')  # QLever's reason may follow the whole query.
RESUME = "Run it again later: it resumes where it stopped."


class CutAnswer(Exception):
    """The answer is not whole. A smaller query may get one that is."""


class _Busy(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """urllib would drop the query, and ask the new address for its front page."""


class Endpoint:
    def __init__(self, name: str, contact: str | None) -> None:
        self.url = ENDPOINTS.get(name.lower(), name)
        if not self.url.startswith(("http://", "https://")) or not _fits_header(self.url) or " " in self.url:
            raise InputError(f"The endpoint is {name!r}. Give dbpedia, wikidata, or an http(s) URL in ASCII.")
        if contact and not _fits_header(contact):
            raise InputError(f"contact is {contact!r}. Give an email address or a URL, in ASCII.")
        about = "; ".join(filter(None, ["fetches facts for a recommender", contact]))
        self._headers = {
            "Accept": "application/sparql-results+json",
            "User-Agent": f"whyrec/{version('whyrec')} ({about})",
        }
        self._opener = urllib.request.build_opener(_NoRedirects)
        self._rest = 0.0
        self._reached = False
        self._most_rows = 0

    def select(self, query: str) -> list[dict[str, str]]:
        """Return all rows of a SELECT query without a LIMIT, or raise CutAnswer."""
        rows = self._rows(query)
        # A server may cap its rows and not say so. No answer is capped that is shorter than another.
        if rows and len(rows) >= self._most_rows:
            self._most_rows = len(rows)
            if self._rows(f"{query} LIMIT 1 OFFSET {len(rows)}"):
                raise CutAnswer(f"it stops at {len(rows):,} rows")
        return rows

    def _rows(self, query: str) -> list[dict[str, str]]:
        body = self._patiently(query)
        try:
            answer = results.from_json(json.loads(body), self.url)
        except (ValueError, RecursionError):
            if not body.strip() or body.lstrip().startswith(b"{"):
                raise CutAnswer("its JSON breaks off") from None
            raise InputError(
                f"{self.url} didn't answer with SPARQL results in JSON, but with {_excerpt(body)}. "
                "Check that it is the address for queries."
            ) from None
        if not all(row.keys() >= set(answer.variables) for row in answer.rows):
            raise CutAnswer("a row lacks a value")
        return answer.rows

    def _patiently(self, query: str) -> bytes:
        tries = 0
        while True:
            time.sleep(self._rest)
            start, tries = time.monotonic(), tries + 1
            try:
                return self._post(query)
            except _Busy as busy:
                wait = 2.0**tries if busy.wait is None else busy.wait
                if tries == _TRIES or wait > _LONGEST_WAIT:
                    raise InputError(f"{self.url} is busy or down ({busy}). {RESUME}") from None
                log.info(f"{self.url} is busy ({busy}). Waiting {wait:.0f} s.")
            finally:
                self._rest = time.monotonic() - start  # The server gets as long a rest as it worked.
            time.sleep(wait)

    def _post(self, query: str) -> bytes:
        try:
            form = urllib.parse.urlencode({"query": query}).encode()
            request = urllib.request.Request(self.url, form, self._headers)
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                self._reached = True
                _check_whole(response.status, response.headers)
                return response.read()
        except urllib.error.HTTPError as error:
            self._reached = True
            with error:
                raise self._refusal(error) from None
        except (TimeoutError, http.client.IncompleteRead):
            raise CutAnswer("it didn't arrive in full") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = str(getattr(error, "reason", error))
            if isinstance(getattr(error, "reason", error), ssl.SSLCertVerificationError):
                raise InputError(
                    f"The certificate of {self.url} can't be trusted: {cause}. Check this computer's date, and "
                    "tell the endpoint's operators. For a private authority, name its certificate in SSL_CERT_FILE."
                ) from None
            if self._reached:
                raise _Busy(cause) from None
            raise InputError(f"Can't reach {self.url}: {cause}. Check the address and the network.") from None

    def _refusal(self, error: urllib.error.HTTPError) -> Exception:
        status = f"HTTP {error.code}"
        try:
            body = error.read(100_000)
        except (OSError, http.client.HTTPException):
            body = b""
        reason = _REASON.search(body)
        said = f"{status}: {_excerpt(reason[1] if reason else body)}" if body.strip() else status
        wait = _retry_after(error.headers.get("Retry-After", ""))
        timed_out = wait is None and _TIMED_OUT.search(error.reason.encode() + body)
        if error.code in _TOO_MUCH or (error.code in _BUSY and timed_out):
            return CutAnswer(said)
        if error.code in _BUSY:
            # Wikidata asks for a minute's pause where it names none.
            return _Busy(said, 60 if wait is None and error.code == 429 else wait)
        if moved := error.headers.get("Location"):
            return InputError(f"{self.url} has moved to {moved}. Give that address as the endpoint.")
        if error.code == 403:
            return InputError(
                f"{self.url} refuses this client ({status}). Say who is asking with {spelled(contact=...)}, "
                "such as an email address. Wikidata also bans clients for a day that ask too much."
            )
        return InputError(
            f"{self.url} answered {said}. "
            "Check that it is the address for SPARQL 1.1 queries, and needs no login."
        )


def _check_whole(status: int, headers: Message) -> None:
    """Virtuoso, behind DBpedia, marks a cut answer only in its headers."""
    if status == 206:
        raise CutAnswer("HTTP 206")
    for header in ("X-SPARQL-MaxRows", "X-SQL-State"):
        if header in headers:
            raise CutAnswer(f"{header}: {headers[header]}")


def _retry_after(value: str) -> float | None:
    if value.strip().isdecimal():
        return float(value)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None


def _fits_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _excerpt(body: bytes) -> str:
    return repr(" ".join(body[:1000].decode(errors="replace").split())[:200])
