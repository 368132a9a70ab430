"""Drawing figures on several cores. Matplotlib is bound to one in a process, so helpers share it.

Run as a module, this is such a helper. It reads figures from standard input until that closes,
which it does however the parent ends.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, Any, cast

from subtype_assets.methods.parallel import thread_count

if TYPE_CHECKING:
    from subtype_assets.report.blocks import Figure

_MOST_HELPERS = 4
_MARK = b"\0subtype-assets\n"


class _Helper:
    """It loads nothing until it is first asked."""

    def __init__(self) -> None:
        path = os.pathsep.join(entry for entry in sys.path if isinstance(entry, str))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        )

    def ask(self, *request: Any) -> list[bytes] | None:
        """None if the helper has died."""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            _send(request, cast(IO[bytes], self.process.stdin))
            return cast(list[bytes], _receive(cast(IO[bytes], self.process.stdout)))
        return None


class _Team:
    """Helpers get ready one after another, so that together they take only one spare core."""

    def __init__(self, size: int) -> None:
        self.helpers = [_Helper() for _ in range(size)]
        self.idle: SimpleQueue[_Helper] = SimpleQueue()
        self.threads = ThreadPoolExecutor(size + 1)
        self.threads.submit(self._prepare)

    def render(self, figure: "Figure", formats: tuple[str, ...]) -> list[bytes] | None:
        helper = self.idle.get()
        try:
            return helper.ask(figure, *formats)
        finally:
            self.idle.put(helper)

    def dismiss(self) -> None:
        for helper in self.helpers:
            helper.process.kill()
        self.threads.shutdown(cancel_futures=True)
        for helper in self.helpers:
            helper.process.communicate()

    def _prepare(self) -> None:
        for helper in self.helpers:
            helper.ask()
            self.idle.put(helper)


_team: ContextVar[_Team | None] = ContextVar("team", default=None)


@contextmanager
def drawing_helpers() -> Iterator[None]:
    """Start a helper for each core, if there are several. Each takes a second, so enter early."""
    if thread_count() == 1:
        yield
        return
    team = _Team(min(thread_count(), _MOST_HELPERS))
    token = _team.set(team)
    try:
        yield
    finally:
        _team.reset(token)
        team.dismiss()


def render_all(figures: Iterable["Figure"], *formats: str) -> Iterator[list[bytes]]:
    """Each figure in each format. Helpers begin at once, and go on while the caller works."""
    from subtype_assets.report.drawing import render

    team = _team.get()
    jobs = [
        (figure, team and team.threads.submit(team.render, figure, formats)) for figure in figures
    ]
    # If it was the figure that ended a helper, drawing it here will say why.
    return ((job and job.result()) or render(figure, *formats) for figure, job in jobs)


def _send(message: object, stream: IO[bytes]) -> None:
    stream.write(_MARK + pickle.dumps(message))
    stream.flush()


def _receive(stream: IO[bytes]) -> Any:
    """The next message, past whatever Python's start-up or a library has printed."""
    next((line for line in stream if line.endswith(_MARK)), None)
    return pickle.load(stream)


def _serve() -> None:
    _receive(sys.stdin.buffer)
    from subtype_assets.report.blocks import Figure
    from subtype_assets.report.drawing import render

    request = Figure("", "", lambda canvas: canvas.subplots().imshow([[0]]), {}), "svg"  # a trial
    while True:
        _send(render(*request), sys.stdout.buffer)
        request = _receive(sys.stdin.buffer)


if __name__ == "__main__":
    _serve()
