"""Runs that go wrong, each in a process of its own."""

import multiprocessing
import os
import resource
import sys
import threading

from subtype_assets.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "subtype_assets_tests.orchestration.warm"])


def start(target, *arguments):
    process = _FORKS.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(300)
    return process.exitcode


def run_until_signal(lake, signal, asset, delay):
    """Gets the signal `delay` seconds after work on `asset` begins; with None, after the start."""
    timer = threading.Timer(delay, os.kill, [os.getpid(), signal])
    timer.daemon = True
    if asset is None:
        timer.start()
    try:
        lake.run(progress=lambda key: key == asset and timer.start())
    except KeyboardInterrupt:
        sys.exit(130)


def run_on_a_full_disk(lake, most_bytes, report):
    """The command, where no file can grow beyond a size. Sends what it printed as errors."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    os.dup2(report.fileno(), sys.stderr.fileno())
    sys.argv = ["subtype", "run", "--lake", str(lake.layout.root)]
    main()
