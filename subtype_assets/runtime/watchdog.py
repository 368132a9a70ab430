"""`python -m ...watchdog PARENT COMMAND ARGUMENT...` runs a command while its parent lives.

However the parent ends, a kill included, this process and all its descendants end too.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import entry_points

import psutil

_GRACE_SECONDS = 3


def end_descendants(*children: psutil.Process) -> None:
    """End these processes and all that they started. A run may first record its end."""
    left = list(children)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in list(left):
            with suppress(psutil.NoSuchProcess):
                left += process.children(recursive=True)
        for process in left:
            with suppress(psutil.NoSuchProcess):
                end(process)
        _, left = psutil.wait_procs(left, timeout=_GRACE_SECONDS)


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    end_descendants(*psutil.Process().children())
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    del sys.argv[:2]
    entry_points(group="console_scripts")[sys.argv[0]].load()()
