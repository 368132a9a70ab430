"""Drawing figures on several cores. Matplotlib is bound to one in a process, so helpers share it.

Run as a module, this is such a helper. It reads figures from standard input until that closes,
which it does however the parent ends.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, cast

from subtype_assets.methods.parallel import thread_count

if TYPE_CHECKING:
    from subtype_assets.report.blocks import Figure

_MOST_HELPERS = 3

_helpers: ContextVar[Sequence["subprocess.Popen[bytes]"]] = ContextVar("helpers", default=())


@contextmanager
def drawing_helpers() -> Iterator[None]:
    """Start a helper for each spare core. Enter this early: one takes a second to get ready."""
    command = [sys.executable, "-P", "-m", __name__]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    pipe, silence = subprocess.PIPE, subprocess.DEVNULL
    with ExitStack() as stack:
        stack.enter_context(suppress(BrokenPipeError))  # from closing a dead helper's input
        started = []
        for _ in range(min(thread_count() - 1, _MOST_HELPERS)):
            helper = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=silence, env=variables
            )
            started.append(stack.enter_context(helper))
            stack.callback(helper.kill)
        stack.callback(_helpers.reset, _helpers.set(started))
        yield


def render_all(figures: Iterable["Figure"], *formats: str) -> list[list[bytes]]:
    """Each figure in each format. Helpers begin on the first while later ones are being made."""
    from subtype_assets.report.drawing import render

    if not (helpers := _helpers.get()):
        return [render(figure, *formats) for figure in figures]
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    for helper in helpers:
        idle.put(helper)

    def delegate(figure: "Figure") -> list[bytes] | None:
        helper = idle.get()
        try:
            _send((figure, formats), cast(IO[bytes], helper.stdin))
            return cast(list[bytes], pickle.load(cast(IO[bytes], helper.stdout)))
        except (OSError, EOFError, pickle.UnpicklingError):
            return None  # It died. If the figure is the cause, drawing it here will say why.
        finally:
            idle.put(helper)

    with ThreadPoolExecutor(len(helpers)) as pool:
        jobs = {pool.submit(delegate, figure): figure for figure in figures}
        own = {job: render(jobs[job], *formats) for job in reversed(jobs) if job.cancel()}
        return [own.get(job) or job.result() or render(jobs[job], *formats) for job in jobs]


def _send(message: object, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _serve() -> None:
    from subtype_assets.report.blocks import Figure
    from subtype_assets.report.drawing import render

    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    render(Figure("", "", lambda canvas: canvas.subplots().imshow([[0]]), {}), "svg")  # loads fonts
    while True:
        figure, formats = pickle.load(sys.stdin.buffer)
        _send(render(figure, *formats), answers)


if __name__ == "__main__":
    _serve()
