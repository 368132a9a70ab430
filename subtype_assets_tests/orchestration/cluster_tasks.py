"""Tasks for the cluster's tests. Workers import this, so it imports little."""

import os
import signal
import sys
import time
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.methods.learners.intnmf import IntNMF


def inspect(task, holder):
    time.sleep(0.02)
    matrix = holder["matrix"]
    return {"sum": matrix[task].sum(), "pid": os.getpid(), "copy": (os.getpid(), id(matrix))}


def count_done(dask_worker):
    return dask_worker.state.executed_count


def has_dagster(task):
    return "dagster" in sys.modules


def refuse(task):
    raise InputError(f"task {task} is faulty.")


def kill(task, pid):
    os.kill(pid, signal.SIGKILL)
    time.sleep(1)


class Fatal(IntNMF):
    """Kills the worker that first reaches k = 3, and leaves a file in its folder to say so."""

    def cluster(self, views, ks, seed):
        if ks == [3] and "pytest" not in sys.modules:  # with one worker left, tasks run in the test
            try:
                Path("killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return super().cluster(views, ks, seed)
