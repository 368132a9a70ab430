"""A running UI, as a test's user sees it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

LOCATION = 'repositoryLocationName: "lake", repositoryName: "__repository__"'


def wait_for(find, seconds=400):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(1)
    return found


class UI:
    def __init__(self, address, process=None):
        self.address, self.process = address, process
        self._client = httpx.Client(base_url=address, timeout=120, trust_env=False)

    def ask(self, query):
        """The first field of the answer to a GraphQL query."""
        answer = self._client.post("/graphql", json={"query": query}).json()
        assert "errors" not in answer, answer
        return next(iter(answer["data"].values()))

    def assets(self):
        return {"/".join(n["assetKey"]["path"]) for n in self.ask("{assetNodes {assetKey {path}}}")}

    def finished_runs(self, tag):
        """The status of each run with this tag that has ended, oldest first."""
        runs = self.ask("{runsOrError {... on Runs {results {status tags {key}}}}}")["results"]
        tagged = [run["status"] for run in reversed(runs) if {"key": tag} in run["tags"]]
        return [status for status in tagged if status in ("SUCCESS", "FAILURE")]

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def subtype_ui(lake, *options):
    command = [Path(sys.executable).with_name("subtype"), "ui", "--port", "0", *options]
    env = {**os.environ, "SUBTYPE_LAKE": str(lake.layout.root)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            line = next(line for line in process.stdout if "UI is at" in line)
            yield UI(line.split()[4].rstrip("."), process)
        finally:
            process.kill()
