"""Fan-out: the same tasks run on this machine's threads, or on the cluster that is in use."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias, TypeVar

from subtype_assets.native import one_native_thread

Answer = TypeVar("Answer")

# Takes the function, the tasks and what they share, and has `run_task` called for each task.
Cluster: TypeAlias = Callable[[Callable[..., Any], list[Any], tuple[Any, ...]], list[Any]]

_thread = threading.local()
_clusters: list[Cluster] = []


def fan_out(function: Callable[..., Answer], tasks: Iterable[Any], *shared: Any) -> list[Answer]:
    """`function(task, *shared)` for every task, in order.

    `function` is defined at module level and takes its randomness from its task, so the answers
    do not depend on where it runs. Large arrays go in `shared`, which no task may alter. A task
    should take at least some tens of milliseconds. A fan-out inside a task runs as a plain loop.
    """
    tasks = list(tasks)
    is_worthwhile = len(tasks) > 1 and not getattr(_thread, "is_in_task", False)
    if is_worthwhile and _clusters:
        return _clusters[-1](function, tasks, shared)
    if not is_worthwhile or thread_count() == 1:
        return [function(task, *shared) for task in tasks]
    with one_native_thread():
        return list(on_threads(lambda task: run_task(function, task, shared), tasks))


def on_threads(function: Callable[[Any], Answer], tasks: Iterable[Any]) -> Iterator[Answer]:
    """The answers in order, from this machine's threads: for passes over data that are here."""
    with ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(function, tasks)


def run_task(function: Callable[..., Answer], task: Any, shared: tuple[Any, ...]) -> Answer:
    _thread.is_in_task = True
    try:
        return function(task, *shared)
    finally:
        _thread.is_in_task = False


@contextmanager
def using(cluster: Cluster) -> Iterator[None]:
    """Send this process's fan-outs to a cluster."""
    _clusters.append(cluster)
    try:
        yield
    finally:
        _clusters.remove(cluster)


def thread_count() -> int:
    """OMP_NUM_THREADS, which the numerical libraries obey too; else the cores that may be used."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or _cores()


@cache
def _cores() -> int:
    from joblib import cpu_count  # Unlike the standard library's, it knows a container's quota.

    return cpu_count()
