"""Fit a model for the example shop, fill its dashboard with simulated visits, and open the shop.

python examples/shop/run.py
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import pages
import uvicorn
import visitors
from catalog import write_products
from client import Whyrec

from whyrec.serve import create_app


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        sys.exit(f"Can't listen on port {port}: {error.strerror}. Give another --port.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(app: Any, listener: socket.socket) -> Iterator[None]:
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_keep_alive=600))
    (thread := threading.Thread(target=server.run, args=[[listener]])).start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def whyrec(folder: Path, command: str) -> None:
    print(f"\n$ whyrec {command}", flush=True)
    own = {
        name: value for name, value in os.environ.items() if name != "WHYREC_DATABASE"
    }  # not your real store
    subprocess.run([sys.executable, "-m", "whyrec", command], cwd=folder, env=own, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--people", type=int, default=2000, help="how many are simulated")
    parser.add_argument(
        "--port", type=int, default=8000, help="whyrec's; the shop has the next. 0 takes free ones"
    )
    asked = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its files are removed then too
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="example-shop-")))
        listeners = [
            stack.enter_context(listen(port)) for port in (asked.port, asked.port and asked.port + 1)
        ]
        port, shop_port = (each.getsockname()[1] for each in listeners)
        everyone = visitors.people(asked.people)
        write_products(folder / "products.csv", f"http://127.0.0.1:{shop_port}")
        visitors.write_orders(folder / "orders.csv", everyone)
        project = shutil.copy(Path(__file__).with_name("whyrec.toml"), folder)
        whyrec(folder, "fit")

        # This is what `whyrec serve` runs. It is in this process, so that the simulation can set its clock.
        stack.enter_context(serving(create_app(folder / "shop.whyrec", project=project), listeners[0]))
        print(f"\nSimulating {visitors.DAYS} days of visits by {asked.people:,} people...", flush=True)
        with closing(Whyrec(port)) as client:
            visitors.simulate(client, everyone)
        time.sleep(1)  # for the last records
        whyrec(folder, "results")

        pages.app.state.whyrec_port = port
        stack.enter_context(serving(pages.app, listeners[1]))
        print(f"\nThe shop:      http://127.0.0.1:{shop_port}/")
        print(f"Its dashboard: http://127.0.0.1:{port}/dashboard")
        print(f"Its rules:     {project}\nCtrl-C stops it, and removes its files.", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
