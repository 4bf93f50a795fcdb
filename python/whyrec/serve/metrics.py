"""Counting and logging requests."""

import logging
import os
import time
from collections.abc import Collection
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyrec.serve.guard import own_path

log = logging.getLogger("whyrec.serve.requests")

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self._own = own = CollectorRegistry()
        self.requests = Counter("whyrec_requests", "Requests answered.", ["route", "status"], registry=own)
        self.seconds = Histogram(
            "whyrec_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=own
        )
        self.events = Counter("whyrec_events", "Events stored.", registry=own)

    def text(self, gauges: dict[str, tuple[str, float]]) -> bytes:
        """Return the counts of all workers, and the `gauges` of this one."""
        registry = self._own
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            multiprocess.MultiProcessCollector(registry := CollectorRegistry())
        own = (f"# HELP {n} {said}\n# TYPE {n} gauge\n{n} {value:g}\n" for n, (said, value) in gauges.items())
        return generate_latest(registry) + "".join(own).encode()


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Collection[str], logged: bool):
        self.app, self.metrics, self.routes, self.logged = app, metrics, routes, logged
        self._series: dict[tuple[str, int], Any] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status, path = time.perf_counter(), 500, own_path(scope)

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, watched)
        finally:
            # Neither the query nor an unknown path is kept: they would put people's ids and text in the log.
            route, seconds = path if path in self.routes else "other", time.perf_counter() - start
            if (series := self._series.get((route, status))) is None:
                series = self.metrics.requests.labels(route, status), self.metrics.seconds.labels(route)
                self._series[route, status] = series
            series[0].inc()
            series[1].observe(seconds)
            if self.logged:
                log.info("%s %s %d %.1f ms", scope["method"], route, status, 1000 * seconds)
