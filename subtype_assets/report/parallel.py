"""Drawing figures on several cores. Matplotlib is bound to one in a process."""

from collections.abc import Iterable, Iterator

from joblib import Parallel, delayed

from subtype_assets.methods.parallel import thread_count
from subtype_assets.report.blocks import Figure
from subtype_assets.report.drawing import render

_MOST_PROCESSES = 4
_IMAGES_PER_PROCESS = 12  # fewer take less time than it takes to start
_IDLE_SECONDS = 5  # so that none stays long after a run, even one that was killed


def render_all(figures: Iterable[Figure], *formats: str) -> Iterator[list[bytes]]:
    """Each figure in each format, in order. Other processes, if any, start on them at once."""
    jobs = [delayed(render)(figure, *formats) for figure in figures]
    worthwhile = len(jobs) * len(formats) // _IMAGES_PER_PROCESS
    processes = max(1, min(thread_count(), _MOST_PROCESSES, worthwhile))
    return Parallel(
        processes,
        "loky",
        return_as="generator",
        pre_dispatch="all",
        batch_size=1,
        max_nbytes=None,
        idle_worker_timeout=_IDLE_SECONDS,
    )(jobs)
