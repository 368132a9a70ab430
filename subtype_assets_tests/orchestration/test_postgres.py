"""The commands of compose.yaml as processes on loopback, with a PostgreSQL server of their own."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import yaml

from subtype_assets.orchestration.services import free_port, is_listening
from subtype_assets_tests.lakes import EXAMPLES, subtype
from subtype_assets_tests.orchestration.edits import copy_of, deliver, follow_up
from subtype_assets_tests.orchestration.serving import UI, wait_for

COMPOSE = EXAMPLES.parent / "compose.yaml"


def stop(process):
    for member in [*psutil.Process(process.pid).children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):  # a run's process ends just after the run
            member.kill()
    process.wait()


def test_separate_services_and_the_command_line_share_one_history(
    database, first_results, tmp_path
):
    lake = copy_of(first_results, tmp_path / "lake")
    code, web, text = free_port(0), free_port(0), COMPOSE.read_text()
    local = {"0.0.0.0": "127.0.0.1", "host: code": "host: 127.0.0.1", "4000": code, "3000": web}
    local |= {"/workspace.yaml": "workspace.yaml", "/tmp/dagster": tmp_path}
    pattern = "|".join(map(re.escape, local))
    compose = yaml.safe_load(re.sub(pattern, lambda found: str(local[found[0]]), text))
    (tmp_path / "workspace.yaml").write_text(compose["configs"]["workspace"]["content"])
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "SUBTYPE_LAKE": str(lake.layout.root),
        "DAGSTER_HOME": str(tmp_path),
        "SUBTYPE_POSTGRES_URL": database,
    }
    (tmp_path / "dagster.yaml").write_text(compose["configs"]["instance"]["content"])

    def start(service):
        command = compose["services"][service]["command"].split()
        return subprocess.Popen(command, cwd=tmp_path, env=env)

    deliver(lake, reversed(range(70)))
    assert subtype(lake, "run", **env).returncode == 0
    follow_up(lake)
    with ExitStack() as running:
        for service, port in (("code", code), ("webserver", web), ("daemon", web)):
            running.callback(stop, start(service))
            wait_for(lambda port=port: is_listening(port))
        ui = UI(f"http://127.0.0.1:{web}")
        assert wait_for(lambda: ui.finished_runs("dagster/sensor_name")) == ["SUCCESS"]
        assert ui.finished_runs("subtype/run") == ["SUCCESS"] * 2  # one by command
        assert not ui.unsynced()
    assert not lake.status().stale
    assert not list(tmp_path.rglob("*.db"))
