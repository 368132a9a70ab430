"""Dagster's code server, webserver and daemon for one lake, as child processes on loopback."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import psutil

from subtype_assets.errors import InputError, RunError
from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.instance import close_abandoned, open_instance, own_home
from subtype_assets.orchestration.sync import sync
from subtype_assets.runtime.watchdog import end_descendants
from subtype_assets.store.layout import Layout

_HOST = "127.0.0.1"
_QUIET = ["--log-level", "error"]
_WATCHED = [sys.executable, "-m", "subtype_assets.runtime.watchdog"]
_POLL_SECONDS = 0.2


def serve(
    layout: Layout, port: int, report_port: int, read_only: bool, on_ready: Callable[[str], None]
) -> None:
    """Run until interrupted. A read-only UI has no daemon, so nothing is built behind it."""
    port, code_port, report_port = free_port(port), free_port(0), free_port(report_port)
    with open_instance(layout, is_own=True) as instance:
        if not layout.is_locked():
            if not read_only:
                with layout.lock():
                    close_abandoned(instance, {})
            sync(instance, Names.within(layout), layout)
    with ExitStack() as held:
        reports = partial(_Reports, directory=layout.reports)
        server = held.enter_context(ThreadingHTTPServer((_HOST, report_port), reports))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        held.callback(server.shutdown)
        home = held.enter_context(own_home(layout))
        environment = os.environ | {
            "SUBTYPE_LAKE": str(layout.root),
            "SUBTYPE_REPORTS_URL": f"http://{_HOST}:{report_port}",
            "SUBTYPE_READ_ONLY": "1" * read_only,
            "SUBTYPE_UI_STARTED": str(time.time()),
            "DAGSTER_HOME": str(home),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "no_grpc_proxy": _HOST,
        }
        # The location keeps its name on any port, and so the sensor keeps its state.
        workspace = home / f"workspace-{code_port}.yaml"
        location = f"{{host: {_HOST}, port: {code_port}, location_name: lake}}"
        workspace.write_text(f"load_from:\n  - grpc_server: {location}\n")
        held.callback(workspace.unlink, missing_ok=True)
        running: dict[str, psutil.Popen] = {}
        held.callback(lambda: end_descendants(*running.values()))

        def start(*command: Any) -> None:
            running[command[0]] = psutil.Popen(
                [*_WATCHED, *map(str, [os.getpid(), *command]), *_QUIET],
                stdin=subprocess.DEVNULL,
                cwd=home,
                env=environment,
                start_new_session=True,  # Ctrl-C reaches this process alone
            )

        def wait_until(is_done: Callable[[], bool]) -> None:
            while not is_done():
                for name in (name for name, child in running.items() if child.poll() is not None):
                    raise RunError(f"The UI stopped because {name} did. Its messages are above.")
                time.sleep(_POLL_SECONDS)

        definitions = "--module-name", "subtype_assets.definitions"
        start("dagster", "code-server", "start", "--host", _HOST, "--port", code_port, *definitions)
        wait_until(lambda: is_listening(code_port))
        web = "--host", _HOST, "--port", port, *["--read-only"] * read_only
        start("dagster-webserver", *web, "--workspace", workspace)
        if not read_only:
            start("dagster-daemon", "run", "--workspace", workspace)
        wait_until(lambda: is_listening(port))
        on_ready(f"http://{_HOST}:{port}")
        wait_until(lambda: False)


class _Reports(SimpleHTTPRequestHandler):
    """The folder of reports. Another site's page cannot read it by renaming this host."""

    def send_head(self) -> Any:
        if self.headers.get("Host", "").partition(":")[0] not in (_HOST, "localhost"):
            return self.send_error(403)
        return super().send_head()

    def log_message(self, *message: Any) -> None:
        pass


def free_port(port: int) -> int:
    """The port itself or, for 0, one that the system chooses."""
    try:
        with socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    except OSError:
        raise InputError(f"Port {port} is not free. Choose another with --port.") from None


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
