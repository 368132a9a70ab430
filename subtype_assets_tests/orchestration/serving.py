"""A running UI, as a test's user sees it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

LOCATION = 'repositoryLocationName: "lake", repositoryName: "__repository__"'
SENSOR = f'sensorSelector: {{{LOCATION}, sensorName: "files_changed"}}'

_ENDED = ("SUCCESS", "FAILURE", "CANCELED")


def wait_for(find, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(1)
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class UI:
    def __init__(self, address, process=None, start=None):
        self.address, self.process, self.start = address, process, start
        self._client = httpx.Client(base_url=address, timeout=120, trust_env=False)

    def ask(self, query):
        """The first field of the answer to a GraphQL query."""
        answer = self._client.post("/graphql", json={"query": query}).json()
        assert "errors" not in answer, answer
        return next(iter(answer["data"].values()))

    def assets(self):
        return set(self._by_key("{assetNodes {assetKey {path}}}"))

    def catalog(self):
        """Every asset that is defined, or that the instance remembers."""
        found = self.ask("{assetsOrError {... on AssetConnection {nodes {key {path}}}}}")
        return {"/".join(node["key"]["path"]) for node in found["nodes"]}

    def unsynced(self):
        nodes = self._by_key("{assetNodes {assetKey {path} staleStatus}}")
        return {key for key, node in nodes.items() if node["staleStatus"] != "FRESH"}

    def shown(self, key):
        """An asset's last data version, and its metadata as text."""
        entry = "label ... on TextMetadataEntry {text} ... on TableMetadataEntry {table {records}}"
        fields = f"dataVersion assetMaterializations(limit: 1) {{metadataEntries {{{entry}}}}}"
        node = self.ask(
            f"{{assetNodeOrError(assetKey: {_key(key)}) {{... on AssetNode {{{fields}}}}}}}"
        )
        return node["dataVersion"], str(node["assetMaterializations"])

    def runs(self):
        """Oldest first, each with its tags as a dictionary."""
        fields = "id status jobName tags {key value}"
        runs = self.ask(f"{{runsOrError {{... on Runs {{results {{{fields}}}}}}}}}")["results"]
        return [run | {"tags": {t["key"]: t["value"] for t in run["tags"]}} for run in runs[::-1]]

    def finished_runs(self, tag):
        """The status of each run with this tag that has ended, oldest first."""
        return [r["status"] for r in self.runs() if tag in r["tags"] and r["status"] in _ENDED]

    def run_after(self, count):
        """The run that follows the first `count`, once it has ended."""
        return wait_for(lambda: [r for r in self.runs()[count:] if r["status"] in _ENDED])[0]

    def reload(self):
        self.ask('mutation {reloadRepositoryLocation(repositoryLocationName: "lake") {__typename}}')

    def switch_sensor(self, is_on):
        state = self.ask(f"{{sensorOrError({SENSOR}) {{... on Sensor {{sensorState {{id}}}}}}}}")
        change = (
            f"startSensor({SENSOR})" if is_on else f'stopSensor(id: "{state["sensorState"]["id"]}")'
        )
        self.ask(f"mutation {{{change} {{__typename}}}}")

    def ticks(self):
        """The times of the sensor's last ticks that have ended."""
        ticks = "sensorState {ticks(limit: 5, statuses: [SKIPPED, SUCCESS]) {timestamp}}"
        found = self.ask(f"{{sensorOrError({SENSOR}) {{... on Sensor {{{ticks}}}}}}}")
        return [tick["timestamp"] for tick in found["sensorState"]["ticks"]]

    def after_a_tick(self):
        """Wait until a tick that began after this call has ended."""
        now = time.time()
        wait_for(lambda: max(self.ticks(), default=0) > now)

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def _by_key(self, query):
        return {"/".join(node["assetKey"]["path"]): node for node in self.ask(query)}


def _key(key):
    return f"{{path: {json.dumps(key.split('/'))}}}"


@contextmanager
def subtype_ui(lake, *options, errors=None):
    """Its standard input is a pipe that stays open, as under a supervisor."""
    command = [Path(sys.executable).with_name("subtype"), "ui", "--port", "0", *options]
    env = {**os.environ, "SUBTYPE_LAKE": str(lake.layout.root)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
    with subprocess.Popen(command, text=True, env=env, **pipes) as process:
        try:
            start = next(line for line in process.stdout if line.startswith("Start")).split()[-1]
            line = next(line for line in process.stdout if "UI is at" in line)
            yield UI(line.split()[4].rstrip("."), process, start)
        finally:
            process.kill()
