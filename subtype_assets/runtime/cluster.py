"""Sending a run's fan-outs to a Dask cluster. Workers import this, so it needs no Dagster."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pkgutil import walk_packages
from threading import Thread
from typing import TYPE_CHECKING, Any

from joblib import Parallel, delayed, parallel_config

from subtype_assets import methods
from subtype_assets.errors import InputError, RunError
from subtype_assets.methods.parallel import run_task, using
from subtype_assets.methods.registry import outside_learners
from subtype_assets.specs.lake import read_lake
from subtype_assets.store.code import code_of
from subtype_assets.store.layout import Layout

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 3
_REPLACEMENT_SECONDS = 60
_ATTEMPTS = 3


@contextmanager
def fan_out_to(layout: Layout, scheduler: str | None) -> Iterator[None]:
    """Use the cluster at `scheduler`, else SUBTYPE_SCHEDULER, else that of lake.yaml, else none.

    A cluster that cannot serve is refused on entry.
    """
    configured = read_lake(layout.root / "lake.yaml").scheduler
    address = scheduler or os.environ.get("SUBTYPE_SCHEDULER") or configured
    if address in (None, "local"):
        yield
        return
    if not find_spec("distributed"):
        raise InputError(
            'A scheduler is set, and Dask is not installed. Install the extra "dask", or '
            "run with `--scheduler local`."
        )
    with _connect(str(address)) as client:
        _require_workers(client, _CONNECT_SECONDS)
        for worker, found in client.run(versions, on_error="return").items():
            _require_same(f"The worker at {worker}", found, versions())
        with using(partial(_fan_out, client)):
            yield


def _fan_out(
    client: "Client", function: Callable[..., Any], tasks: list[Any], shared: tuple[Any, ...]
) -> list[Any]:
    """joblib waits for ever on what a lost worker held, so the unanswered tasks are sent again."""
    answers: dict[int, Any] = {}
    plugins = [entry.value for entry in outside_learners().values() if entry.module in sys.modules]
    work = _Work(function, shared, plugins, versions(*plugins))

    def send(outcome: Future) -> None:
        jobs = [delayed(_do)(work, n, task) for n, task in enumerate(tasks) if n not in answers]
        try:
            with parallel_config("dask", client=client, scatter=[work]):
                for n, answer in Parallel(-1, return_as="generator_unordered", batch_size=1)(jobs):
                    answers[n] = answer
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    for _ in range(_ATTEMPTS):
        workers, outcome = _require_workers(client, _REPLACEMENT_SECONDS), Future[None]()
        Thread(target=send, args=[outcome], daemon=True).start()
        while workers <= _require_workers(client, _REPLACEMENT_SECONDS):
            if outcome.done():
                outcome.result()
                return [answers[n] for n in range(len(tasks))]
            wait([outcome], 0.5)
    raise RunError(
        f"Dask workers were lost {_ATTEMPTS} times in one step, as happens when they run out of "
        "memory. Give each more, and run again; finished steps are kept."
    )


@dataclass(frozen=True)
class _Work:
    """What every task of a fan-out shares. It goes to each worker once."""

    function: Callable[..., Any]
    shared: tuple[Any, ...]
    plugins: list[str]
    versions: dict[str, str]


def _do(work: _Work, number: int, task: Any) -> tuple[int, Any]:
    _require_same("A Dask worker", versions(*work.plugins), work.versions)
    return number, run_task(work.function, task, work.shared)


@cache
def versions(*plugins: str) -> dict[str, str]:
    """A hash of the methods' source, and the version of each library that they use."""
    modules = walk_packages(methods.__path__, f"{methods.__name__}.")
    code, libraries = code_of(*(module.name for module in modules), *plugins)
    return {
        "subtype-assets or a learner's package" if plugins else "subtype-assets": code
    } | libraries


def _require_same(who: str, found: Any, wanted: dict[str, str]) -> None:
    """The ledger records this process's code and libraries, so no other may do the work."""
    theirs = found if isinstance(found, dict) else {}
    if differing := [name for name in wanted if theirs.get(name) != wanted[name]]:
        raise RunError(
            f"{who} has another version of {', '.join(differing[:3])}. Install the same versions "
            "as here, and restart it."
        )


def _require_workers(client: "Client", patience: float) -> set[str]:
    try:
        if client.status != "running":
            raise ConnectionError
        client.wait_for_workers(1, patience)
        return set(client.nthreads())
    except TimeoutError:
        raise RunError(
            f"The Dask cluster has had no worker for {patience} seconds. Start one with "
            "`dask worker ADDRESS`, or run with `--scheduler local`."
        ) from None
    except (OSError, RuntimeError):
        raise RunError(
            "The Dask scheduler stopped answering. Run again; finished steps are kept."
        ) from None


def _connect(address: str) -> "Client":
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise InputError(
            f'"{address}" is not the address of a Dask scheduler. Write it as tcp://HOST:PORT.'
        ) from None
    except (OSError, RuntimeError, TypeError):  # Dask reports faulty TLS settings as a TypeError.
        raise RunError(
            f"No Dask scheduler answered at {address} within {_CONNECT_SECONDS} seconds. Check the "
            "address and that it is running, or run with `--scheduler local`."
        ) from None
