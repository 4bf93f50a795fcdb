"""Servers and databases of the tests' own, all on loopback."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
import sqlalchemy as sa
import uvicorn
from fastapi.testclient import TestClient
from tests.command import FORKS, WHYREC
from tests.servers import free_port

from whyrec.data.database.sql import address
from whyrec.serve import create_app
from whyrec.serve.running import run


def lacking(program):
    (pytest.fail if os.environ.get("WHYREC_NO_SKIPS") else pytest.skip)(f"needs {program}")


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin") or lacking(name)


def sql(database, statement):
    with sa.create_engine(address(database), poolclass=sa.NullPool).begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def everything(store):
    return store.events(0, store.position())


def health(server):
    return server.get("/health").json()


def eventually(check, seconds=60):
    end = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < end, "it never came about"
        time.sleep(0.02)
    return found


def client(model, database=None, **options):
    """In this process. Enter it, so that it is closed."""
    return TestClient(create_app(model, database, **options), "http://localhost", client=("127.0.0.1", 1))


def items(server, route="recommend", **query):
    response = server.get(f"/v1/{route}", params=query)
    assert response.status_code == 200, response.text
    return response.json()["items"]


def ids(server, route="recommend", **query):
    return [row["item"] for row in items(server, route, **query)]


def send(server, *rows, route="events"):
    response = server.post(f"/v1/{route}", json=rows)
    assert response.status_code == 200, response.text
    return response.json()


def page(server, *placements, **query):
    response = server.get("/v1/page", params={"placements": ",".join(placements), **query})
    assert response.status_code == 200, response.text
    return response.json()["lists"]


def listed(server, placement="home", **query):
    return [row["item"] for row in page(server, placement, **query)[0]["items"]]


def results(server, **query):
    response = server.get("/v1/results", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def earned(server):
    """Lists, clicks, purchases and revenue of all placements."""
    rows = results(server)["placements"]
    return tuple(sum(row[name] for row in rows) for name in ("lists", "clicks", "purchases", "revenue"))


def project(model, text):
    (path := Path(model).with_name("whyrec.toml")).write_text(
        f"model = '{Path(model).name}'\n{text}", "utf-8"
    )
    return path


@contextmanager
def listening(app):
    """The URL of the app, in a thread."""
    server = uvicorn.Server(uvicorn.Config(app, port=(port := free_port()), log_level="warning"))
    (thread := threading.Thread(target=server.run)).start()
    try:
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def opened(browser, url, width=1280):
    """A fault on the page, or a request that leaves the server, fails the test."""
    origin = "/".join(url.split("/")[:3])
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(url)
        yield page
        assert not faults


@contextmanager
def command(*arguments, **options):
    """The process, and a client of it."""
    line = [*WHYREC, *map(str, arguments), "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = ""
            while not (found := re.search(r"http://127\S+/", said)):
                more = process.stderr.readline()
                assert more, said
                said += more
            threading.Thread(target=process.stderr.read, daemon=True).start()
            with httpx.Client(base_url=found[0], timeout=60, trust_env=False) as server:
                eventually(lambda: _answers(server))
                yield process, server
        finally:
            process.terminate()
            process.wait()


@contextmanager
def forked(model, database, **settings):
    """As `command`, but from a process that has done the imports, for tests that start many."""
    port = free_port()
    settings |= {"model": str(model), "database": database, "request_log": False}
    (process := FORKS.Process(target=run, args=[settings, "127.0.0.1", port])).start()
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as server:
            eventually(lambda: _answers(server))
            yield process, server
    finally:
        process.kill()
        process.join()


def _answers(server):
    try:
        return server.get("/health").status_code == 200
    except httpx.TransportError:
        return False


class PostgreSQL:
    """A cluster that tests may stop."""

    def __init__(self):
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        if not (initdb := next(filter(None, found), None)):
            lacking("PostgreSQL")
        self.programs, self.port = Path(initdb).resolve().parent, free_port()
        self.folder, self.owner = tempfile.mkdtemp(), "nobody" if os.geteuid() == 0 else None
        if self.owner:  # it refuses to run as root
            shutil.chown(self.folder, self.owner)
        self._run(
            "initdb", "--no-sync", "--auth=trust", "--username=whyrec", "--encoding=UTF8", "--no-locale"
        )

    def _run(self, program, *arguments):
        line = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(line, user=self.owner, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def database(self):
        """Emptied, which is much quicker than a new one."""
        with psycopg.connect(url := f"postgresql://whyrec@127.0.0.1:{self.port}/postgres") as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return url

    @contextmanager
    def another(self, options=""):
        """A database of its own, for what holds for a whole one."""
        with psycopg.connect(url := self.database(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE another TEMPLATE template0 {options}")
            try:
                yield url.removesuffix("postgres") + "another"
            finally:
                connection.execute("DROP DATABASE another WITH (FORCE)")

    @contextmanager
    def pooled(self):
        """The emptied database behind a PgBouncer, which lends its two sessions in turn, for a transaction each."""
        self.database()
        port, settings = free_port(), Path(self.folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.port} user=whyrec\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        url = f"postgresql://whyrec@127.0.0.1:{port}/postgres"

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(url):
                return True

        line = [program("pgbouncer"), settings]
        with subprocess.Popen(line, user=self.owner, stderr=subprocess.DEVNULL) as pooler:
            try:
                eventually(answers)
                yield url
            finally:
                pooler.kill()
