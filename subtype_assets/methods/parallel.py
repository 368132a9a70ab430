"""Fan-out through joblib, so that the same code runs on threads or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

Answer = TypeVar("Answer")

_thread = threading.local()


def fan_out(function: Callable[..., Answer], tasks: Iterable[Any], *shared: Any) -> list[Answer]:
    """`function(task, *shared)` for every task, in order.

    `function` is defined at module level and takes its randomness from its task, so the answers
    do not depend on where it runs. Large arrays go in `shared`. A task should take at least some
    tens of milliseconds. A fan-out inside a task runs as a plain loop.
    """
    tasks = list(tasks)
    if len(tasks) < 2 or getattr(_thread, "is_in_task", False):
        return [function(task, *shared) for task in tasks]
    with threadpool_limits(1):
        run = Parallel(n_jobs=-1, prefer="threads")
        return run(delayed(_run_task)(function, task, *shared) for task in tasks)


def _run_task(function: Callable[..., Answer], task: Any, *shared: Any) -> Answer:
    _thread.is_in_task = True
    try:
        return function(task, *shared)
    finally:
        _thread.is_in_task = False
