"""The threads and memory that this process may use."""

import functools
import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyrec.errors import InputError

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _words(path: Path) -> list[str]:
    return path.read_text().split() if os.access(path, os.R_OK) else []


def _cgroups(controller: str) -> Iterator[Path]:
    """List the folders of this process's control group (v1 or v2) and of those above it, whose limits hold too."""
    yield from (_CGROUPS, _CGROUPS / controller)
    for line in _words(_OWN_CGROUPS):
        controllers, _, group = line.partition(":")[2].partition(":/")
        if not controllers or controller in controllers.split(","):
            yield from (_CGROUPS / controllers / each for each in (Path(group), *Path(group).parents))


@functools.cache
def _cpu_quota() -> float:
    """Return the number of cores that a container allows."""
    quotas = (
        _words(folder / "cpu.max")
        or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        for folder in _cgroups("cpu")
    )
    return min(
        (int(each[0]) / int(each[1]) for each in quotas if len(each) == 2 and each[0].isdigit()), default=1024
    )


def thread_count(threads: int | None) -> int:
    """Return the setting itself or, for None, every core that the process may run on, within a container's quota."""
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, math.ceil(_cpu_quota()))
    if not 1 <= threads <= 1024:
        raise InputError(f"threads is {threads}. Give a number from 1 to 1024, or None for every core.")
    return threads


def memory_limit() -> int:
    """Return the least of the machine's memory, a container's limit and `ulimit -v`, in bytes.

    It is not the memory that is free just now, so that choices made from it are repeatable.
    """
    import psutil

    limits = [psutil.virtual_memory().total]
    for folder in _cgroups("memory"):
        found = _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        limits += map(int, filter(str.isdigit, found))
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 0.1):,.1f} MB"


def check_memory(size: float, what: str, cure: str) -> None:
    """Refuse before an allocation that can't succeed."""
    if size > (limit := memory_limit()):
        raise InputError(
            f"{what} needs {format_bytes(size)} of memory, and there is {format_bytes(limit)}. {cure}"
        )


_blas_lock = threading.Lock()
_blas_users = 0
_blas_before: list[tuple[Any, int]] = []


def _set_blas_threads(counts: list[tuple[Any, int]]) -> None:
    for library, count in counts:
        library.set_num_threads(count)
        # From 3.8, threadpoolctl heeds only the thread that set a limit, and another may have to lift it.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, so that results don't vary with threads. The last of overlapping fits lifts the cap."""
    global _blas_users
    from threadpoolctl import ThreadpoolController

    with _blas_lock:
        if not _blas_users:
            libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            _blas_before[:] = [(each, count) for each in libraries if (count := each.num_threads)]
            _set_blas_threads([(each, 1) for each, _ in _blas_before])
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _set_blas_threads(_blas_before)
