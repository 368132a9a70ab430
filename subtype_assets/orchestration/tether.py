"""`python -m ...tether MODULE ARGUMENT...` runs a module for as long as its parent lives.

The parent holds the other end of standard input. That closes however the parent ends, a kill
included, and then this process and all its descendants end too.
"""

import os
import runpy
import sys
import threading
from contextlib import suppress

import psutil

_GRACE_SECONDS = 3


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    left: list[psutil.Process] = []
    for end in (psutil.Process.terminate, psutil.Process.kill):  # a run may first record its end
        left += psutil.Process().children(recursive=True)
        for process in left:
            with suppress(psutil.NoSuchProcess):
                end(process)
        _, left = psutil.wait_procs(left, timeout=_GRACE_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=[sys.stdin.fileno()], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
