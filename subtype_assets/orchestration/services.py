"""Dagster's code server, webserver and daemon for one lake, as child processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

from dagster import serialize_value

from subtype_assets.errors import InputError, RunError
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.store.layout import Layout

_HOST = "127.0.0.1"
_DEFINITIONS = ["--module-name", "subtype_assets.definitions"]
_QUIET = ["--log-level", "warning"]
_TETHERED = [sys.executable, "-m", "subtype_assets.orchestration.tether"]
_POLL_SECONDS = 0.2


def serve(layout: Layout, port: int, read_only: bool, on_ready: Callable[[str], None]) -> None:
    """Run until interrupted. A read-only UI has no daemon, so nothing is built behind it."""
    port = free_port(port)
    web = ["dagster_webserver", "--host", _HOST, "--port", str(port), *_QUIET]
    with _Services(layout) as services:
        if read_only:
            services.start(*web, "--read-only", *_DEFINITIONS)
        else:
            code_port = free_port(0)
            address = ["--host", _HOST, "--port", str(code_port)]
            services.start("dagster", "code-server", "start", *address, *_DEFINITIONS, *_QUIET)
            workspace = ["--workspace", services.write_workspace(code_port)]
            services.wait_until(lambda: is_listening(code_port))
            services.start(*web, *workspace)
            services.start("dagster._daemon", "run", *workspace, *_QUIET)
        services.wait_until(lambda: is_listening(port))
        on_ready(f"http://{_HOST}:{port}")
        services.wait_until(lambda: False)


class _Services(ExitStack):
    """Each child ends, with all that it started, when this process does: see `tether`."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        with open_instance(layout) as instance:
            self._instance = ["--instance-ref", serialize_value(instance.get_ref())]
        self._home = layout.dagster
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._environment = os.environ | {
            "SUBTYPE_LAKE": str(layout.root),
            "DAGSTER_HOME": str(self._home),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "no_grpc_proxy": _HOST,
        }
        self.callback(self._stop)

    def start(self, module: str, *arguments: str) -> None:
        self._running[module] = subprocess.Popen(
            [*_TETHERED, module, *arguments, *self._instance],
            stdin=subprocess.PIPE,
            cwd=self._home,
            env=self._environment,
            start_new_session=True,  # Ctrl-C reaches this process alone
        )

    def write_workspace(self, code_port: int) -> str:
        """The location keeps its name on any port, and so the sensor keeps its state."""
        path = self._home / f"workspace-{code_port}.yaml"
        server = f"{{host: {_HOST}, port: {code_port}, location_name: lake}}"
        path.write_text(f"load_from:\n  - grpc_server: {server}\n")
        self.callback(path.unlink, missing_ok=True)
        return str(path)

    def wait_until(self, is_done: Callable[[], bool]) -> None:
        while not is_done():
            for module, process in self._running.items():
                if process.poll() is not None:
                    raise RunError(f"The UI stopped because {module} did. Its messages are above.")
            time.sleep(_POLL_SECONDS)

    def _stop(self) -> None:
        for process in self._running.values():
            assert process.stdin
            process.stdin.close()
        for process in self._running.values():
            process.wait()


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
