"""Handing a fan-out's tasks to Dask's workers.

Each worker holds its own copy of the large arrays until the run ends, and is given tasks by name
as it falls free. Left to itself, Dask drops the spare copies between one fan-out and the next,
and cannot recover an array whose only holder died.
"""

import pickle
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker, wait
from distributed.client import ClosedClientError

from subtype_assets.errors import RunError
from subtype_assets.orchestration.parcels import Parcel, unpack, versions, work

_FIRST_WORKER_SECONDS = 3
_REPLACEMENT_SECONDS = 60
_CENSUS_SECONDS = 0.5
_ATTEMPTS = 3


@dataclass(eq=False)
class _Worker:
    address: str
    threads: int
    arrays: dict[str, Future] = field(default_factory=dict)


class Workers:
    """A `methods.parallel.Cluster`. Workers may come and go; each is checked before it serves."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._workers: dict[str, _Worker] = {}
        self._counted = 0.0
        with _contact():
            _require_same_versions("The scheduler", self._scheduler_versions())
            self._count(_FIRST_WORKER_SECONDS)

    def __call__(
        self, function: Callable[..., Any], tasks: list[Any], shared: tuple[Any, ...]
    ) -> list[Any]:
        job = _Job(self._client, Parcel.of(function, shared), tasks)
        while job.waiting or job.running:
            with _contact():
                if job.has_lost or time.monotonic() - self._counted > _CENSUS_SECONDS:
                    self._count(_REPLACEMENT_SECONDS)
                job.hand_out(list(self._workers.values()))
                failure = job.collect()
            if failure:
                raise failure
        return [job.answers[index] for index in range(len(tasks))]

    def _scheduler_versions(self) -> Any:
        try:
            return self._client.run_on_scheduler(versions)
        except (ImportError, AttributeError) as error:
            return error

    def _count(self, patience: float) -> None:
        """Forget the workers that have gone, and take in new ones."""
        if self._client.status != "running":
            raise ConnectionError
        try:
            self._client.wait_for_workers(1, patience)
        except TimeoutError:
            raise RunError(
                f"The Dask cluster has had no worker for {patience} seconds. Start one with "
                "`dask worker ADDRESS`, or run with `--scheduler local`."
            ) from None
        threads = self._client.nthreads()
        self._workers = {at: worker for at, worker in self._workers.items() if at in threads}
        if new := sorted(threads.keys() - self._workers.keys()):
            for address, found in self._client.run(
                versions, workers=new, on_error="return"
            ).items():
                if not isinstance(found, OSError):  # It died meanwhile.
                    _require_same_versions(f"The worker at {address}", found)
                    self._workers[address] = _Worker(address, threads[address])
        self._counted = time.monotonic()


class _Job:
    """One fan-out: tasks wait, run on a worker, and wait again if that worker is lost."""

    def __init__(self, client: Client, parcel: Parcel, tasks: list[Any]) -> None:
        self._client, self._parcel, self._tasks = client, parcel, tasks
        self._unpacked: dict[_Worker, Future] = {}
        self._losses: Counter[int] = Counter()
        self.waiting = deque(range(len(tasks)))
        self.running: dict[Future, tuple[int, _Worker]] = {}
        self.answers: dict[int, Any] = {}
        self.has_lost = False

    def hand_out(self, workers: list[_Worker]) -> None:
        for future, (_, worker) in list(self.running.items()):
            if worker not in workers:
                self._take_back(future)
        self.has_lost = False
        busy = Counter(worker for _, worker in self.running.values())
        # A spare task hides the round trip, but near the end it could keep one from an idle worker.
        has_plenty = len(self.waiting) > 2 * sum(worker.threads for worker in workers)
        for place in range(max((worker.threads for worker in workers), default=0) + has_plenty):
            for worker in workers:
                if self.waiting and busy[worker] <= place < worker.threads + has_plenty:
                    self._start(worker)

    def collect(self) -> BaseException | None:
        """Wait briefly for answers. Gives the exception of a task that failed, if one did."""
        with self._client.as_current(), suppress(TimeoutError, CancelledError):
            wait(list(self.running), _CENSUS_SECONDS, return_when="FIRST_COMPLETED")
        for future in [future for future in self.running if future.done()]:
            if future.status == "error" and not isinstance(future.exception(), KilledWorker):
                return future.exception()
            try:
                self.answers[self.running[future][0]] = future.result()
                del self.running[future]
            except (CancelledError, KilledWorker):
                self._take_back(future)
        return None

    def _start(self, worker: _Worker) -> None:
        try:
            if worker not in self._unpacked:
                self._unpacked[worker] = self._deliver(worker)
            task = pickle.dumps(self._tasks[self.waiting[0]])
            future = self._submit(worker, work, task, self._unpacked[worker])
            self.running[future] = self.waiting.popleft(), worker
        except (OSError, KeyError, CancelledError):  # It died since the last count.
            self.has_lost = True

    def _deliver(self, worker: _Worker) -> Future:
        """Send the arrays that the worker lacks, and have it unpack the parcel once."""
        held = {name: future for name, future in worker.arrays.items() if not future.cancelled()}
        lacking = {name: array for name, array in self._parcel.arrays.items() if name not in held}
        *sent, pickled = self._client.scatter(
            [*lacking.values(), self._parcel.pickled], workers=[worker.address], hash=False
        )
        worker.arrays = held | dict(zip(lacking, sent, strict=True))
        arrays = {name: worker.arrays[name] for name in self._parcel.arrays}
        return self._submit(worker, unpack, pickled, arrays)

    def _submit(self, worker: _Worker, function: Callable[..., Any], *arguments: Any) -> Future:
        key = f"{function.__name__}-{uuid4().hex}"
        return self._client.submit(function, *arguments, key=key, workers=[worker.address])

    def _take_back(self, future: Future) -> None:
        index, worker = self.running.pop(future)
        self._unpacked.pop(worker, None)
        self.has_lost = True
        self._losses[index] += 1
        if self._losses[index] == _ATTEMPTS:
            raise RunError(
                f"{_ATTEMPTS} Dask workers were lost on the same task, as happens when they run "
                "out of memory. Give each more, and run again; finished steps are kept."
            )
        self.waiting.appendleft(index)


def _require_same_versions(who: str, found: Any) -> None:
    """The ledger records this process's code and libraries, so no other may do the work."""
    if isinstance(found, Exception):
        problem = "cannot load this version of subtype-assets"
    elif differing := [name for name, version in versions().items() if found.get(name) != version]:
        problem = f"has another version of {', '.join(differing)}"
    else:
        return
    raise RunError(f"{who} {problem}. Install the same versions as here, and restart it.")


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except (OSError, ClosedClientError):
        raise RunError(
            "The Dask scheduler stopped answering. Run again; finished steps are kept."
        ) from None
