"""Running tasks on Dask, and sending large values to each worker once."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from whyrec.errors import InputError, log, require
from whyrec.progress import progress

require("distributed", "dask")

import distributed  # noqa: E402
from dask.delayed import delayed  # noqa: E402

_FAN_IN = 2  # A term may take gigabytes.
_RETRIES = 3


def task(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Describe a call that a worker will make. Arguments may be other tasks, or what `Workers.keep` gave."""
    return delayed(function, **options)(*arguments)


def reduced(combine: Callable[..., Any], tasks: Sequence[Any]) -> Any:
    """Combine the tasks in a fixed tree, so that sums are rounded the same way on any cluster."""
    while len(tasks) > 1:
        tasks = [task(combine, *tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)]
    return tasks[0]


class _Holder(distributed.WorkerPlugin):
    """Unlike scattered data, a plugin outlives any worker, and reaches those that join later."""

    def __init__(self, value: Any):
        self.value = value


@dataclass(frozen=True)
class Shared:
    name: str

    def get(self) -> Any:
        """Fetch the value. Only a task that runs on a worker can."""
        return vars(distributed.get_worker().plugins[self.name])["value"]


class Workers:
    def __init__(self, client: distributed.Client, stack: ExitStack):
        self._client, self._stack = client, stack

    @contextmanager
    def sharing(self, value: Any) -> Iterator[Shared]:
        name = f"whyrec-{secrets.token_hex(8)}"
        try:
            self._send(_Holder(value), name)
            yield Shared(name)
        finally:
            # A worker may have died just now, or the plugin may never have arrived.
            with suppress(OSError, ValueError):
                self._client.unregister_worker_plugin(name)

    def _send(self, holder: _Holder, name: str) -> None:
        """Dask fails the whole call if one worker dies during it."""
        for _ in range(_RETRIES):
            with suppress(OSError):
                self._client.register_plugin(holder, name=name)
                return
        self._client.register_plugin(holder, name=name)

    def keep(self, tasks: Sequence[Any], label: str) -> list[distributed.Future]:
        """Run the tasks, and leave their results on the workers. Dask makes a lost one again."""
        futures = self._client.compute(list(tasks))
        self._stack.callback(self._client.cancel, futures)
        with progress(label, len(futures)) as advance:
            for done, future in enumerate(distributed.as_completed(futures, loop=self._client.loop), 1):
                if future.status == "error":
                    future.result()
                advance(done)
        return futures

    def result(self, last: Any, label: str) -> Any:
        [future] = self.keep([last], label)
        value = future.result()
        future.release()
        return value


@contextmanager
def connected(client: Any, scheduler: str | None) -> Iterator[Workers]:
    """The caller's client stays open. Tasks that are left at the end are cancelled."""
    if (client is None) == (scheduler is None):
        raise InputError("Give either a Dask client as client=, or its scheduler's address as scheduler=.")
    with ExitStack() as stack:
        if client is None:
            try:
                client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"Can't reach a Dask scheduler at {scheduler} ({error}). "
                    "Give the address that `dask scheduler` prints."
                ) from error
        if not client.nthreads():
            log.info("The scheduler has no workers yet. Waiting for one.")
        _check_installed(client)
        try:
            yield Workers(client, stack)
        except distributed.KilledWorker as error:
            raise InputError(
                "Dask's workers kept dying during one task, as they do when they run out of memory. "
                "Give each more memory or fewer threads, or split the histories into smaller files."
            ) from error


def _check_installed(client: distributed.Client) -> None:
    def lacks() -> bool:  # It is nested, so that it is sent by value.
        import importlib.util

        return importlib.util.find_spec("whyrec") is None

    lacking = ["the scheduler"] * client.run_on_scheduler(lacks)
    lacking += [
        f"the worker {address}" for address, lack in client.run(lacks, on_error="ignore").items() if lack
    ]
    if lacking:
        raise InputError(
            f"whyrec is not installed on {lacking[0]}. Install the same version on Dask's scheduler and on each worker."
        )
