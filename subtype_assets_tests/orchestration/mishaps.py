"""Runs that go wrong, each in a process of its own."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import weakref
from contextlib import suppress

from subtype_assets.cli.main import main
from subtype_assets.store.run import Run
from subtype_assets_tests.orchestration.deployment import Deployment

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "subtype_assets_tests.orchestration.warm"])


def start(target, *arguments):
    process = _FORKS.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(300)
    return process.exitcode


def run_until_signal(lake, number, asset, delay):
    """Gets this signal `delay` seconds after work on `asset` begins; with None, after the start."""
    timer = threading.Timer(delay, os.kill, [os.getpid(), number])
    timer.daemon = True
    if asset is None:
        timer.start()
    try:
        lake.run(progress=lambda key: key == asset and timer.start())
    except KeyboardInterrupt:
        sys.exit(130)


def run_until_signal_in_a_finaliser(lake, is_launched):
    """The first step that is built gets Ctrl-C where Python drops exceptions, and waits."""

    def build(*_):
        weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
        for _ in range(600):
            time.sleep(0.1)
        os._exit(1)

    Run.build = build
    with suppress(KeyboardInterrupt):
        Deployment(lake).refresh() if is_launched else lake.run()


def run_on_a_full_disk(lake, most_bytes, report):
    """The command, where no file can grow beyond a size. Sends what it printed as errors."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    os.dup2(report.fileno(), sys.stderr.fileno())
    sys.argv = ["subtype", "run", "--lake", str(lake.layout.root)]
    main()
