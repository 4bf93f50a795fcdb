"""The app in uvicorn, with one worker or several."""

import gc
import json
import logging
import os
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil
import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from whyrec.errors import InputError, spelled
from whyrec.serve.app import create_app
from whyrec.serve.background import log
from whyrec.serve.guard import Keys, is_loopback
from whyrec.serve.limits import IDLE_SECONDS
from whyrec.serve.rulebook import ProjectFile

_SETTINGS = "WHYREC_WORKER"  # The parent hands `create_app`'s arguments to its workers in this variable.


def _app(settings: dict[str, Any]) -> FastAPI:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    logging.getLogger("whyrec").setLevel(logging.WARNING)  # It would tell of each table that it reads.
    threadpool_limits(1)
    return create_app(**settings)


def worker() -> FastAPI:
    parent = psutil.Process().parent()

    def follow() -> None:
        """A parent that is killed must not leave workers that hold the port."""
        parent.wait()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    settings = json.loads(os.environ[_SETTINGS])
    if checked := settings.pop("checked", None):
        settings["project"] = ProjectFile(Path(settings["project"]).absolute(), Path(checked))
    return _app(settings)


def run(settings: dict[str, Any], host: str, port: int, workers: int = 1, browse: bool = False) -> None:
    if Keys.from_environment() is None and not is_loopback(host):
        raise InputError(
            f"Other machines can reach {host!r}, so it needs keys. "
            "Set WHYREC_READ_KEY and WHYREC_WRITE_KEY to two secrets."
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}, port {port}: {error.strerror}. "
            f"Give another {spelled(host=...)} or {spelled(port=...)}."
        ) from error
    with listener, ExitStack() as stack:
        # It is made here too, since in a worker a fault would only make it start over and over.
        app: Any = _app(settings)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        log.info("Serving %s at %s with events in %s", settings["model"], url, app.state.live.store.place)
        if browse:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        if workers > 1:
            # It lies in memory where it can, since a full disk ends a process that writes to a mapped file.
            place = "/dev/shm" if os.access("/dev/shm", os.W_OK) and Path("/dev/shm").is_dir() else None
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=place))
            if settings.get("project"):
                (checked := Path(folder, "project.toml")).write_text(
                    app.state.shop.rulebook.in_force.text, "utf-8"
                )
                settings = settings | {"checked": str(checked)}
            app.state.shop.close()
            app.state.live.close()
            app = f"{__name__}:worker"
            os.environ.update({_SETTINGS: json.dumps(settings), "PROMETHEUS_MULTIPROC_DIR": folder})
        options: dict[str, Any] = {
            "log_level": "warning",
            "access_log": False,
            "timeout_keep_alive": IDLE_SECONDS,
            "timeout_graceful_shutdown": 20,
        }
        if workers == 1:
            uvicorn.Server(uvicorn.Config(app, **options)).run([listener])
        else:
            listener.close()
            gc.collect()  # This frees the model, which only the workers need.
            uvicorn.run(app, factory=True, workers=workers, host=host, port=port, **options)
