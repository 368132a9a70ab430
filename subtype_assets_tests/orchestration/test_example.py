"""examples/own_dagster: a team's instance, executor, downstream asset and learner."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import dagster as dg
import pytest

from subtype_assets import Lake
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import EXAMPLES, add_cohort, subtype

LEARNER = "studies/ours/base_partitions/quantiles"


@pytest.fixture
def project(tmp_path):
    """A copy, installed as by `pip install -e`, with a small cohort in its lake."""
    folder = shutil.copytree(EXAMPLES / "own_dagster", tmp_path / "project")
    told = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    [(group, entries)] = told["entry-points"].items()
    (info := folder / "own_dagster-1.dist-info").mkdir()
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: own-dagster\nVersion: {told['version']}\n"
    )
    lines = (f"{name} = {target}" for name, target in entries.items())
    (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
    add_cohort(Lake(folder / "lake"), "demo_north", 40)
    return folder


def installed(project):
    paths = os.pathsep.join(filter(None, [str(project), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": paths, "DAGSTER_HOME": str(project / "home")}


@pytest.mark.parametrize("storage", ["sqlite", "postgres"])
def test_it_runs_in_the_teams_instance_and_processes(project, storage, request):
    lake, settings = Lake(project / "lake"), project / "home/dagster.yaml"
    if storage == "postgres":
        url = request.getfixturevalue("database")
        settings.write_text(
            settings.read_text() + f"storage: {{postgres: {{postgres_url: {url}}}}}"
        )
    # Each has a process. Two run side by side, and build what they need.
    wanted = "+subtype_sizes,lung/cohorts/demo_north/mrna"
    command = ["asset", "materialize", "-m", "own_dagster.definitions", "--select", wanted]
    done = subprocess.run(
        [Path(sys.executable).with_name("dagster"), *command],
        env=os.environ | installed(project),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "multiprocess executor" in done.stderr
    with dg.DagsterInstance.from_config(str(project / "home")) as instance:
        assert instance.has_asset_key(dg.AssetKey.from_user_string(f"lung/{LEARNER}"))
        event = instance.get_latest_materialization_event(dg.AssetKey("subtype_sizes"))
        assert len(instance.get_runs()) == 1
    assert [event.asset_materialization.metadata[name].value for name in "AB"] == [20, 20]
    assert bool(list(project.rglob("*.db"))) == (storage == "sqlite")
    assert not lake.layout.dagster.exists()
    assert Ledger(lake.layout).last_run == 1 and lake.verify().breaks == []
    assert "up to date" in subtype(lake, "status", **installed(project)).stdout


def test_the_learners_code_and_version_are_in_its_key_and_not_in_a_bundle(project, tmp_path):
    lake, env = Lake(project / "lake"), installed(project)
    assert subtype(lake, "run", **env).returncode == 0
    made = Ledger(lake.layout).head("studies/ours").artefacts[LEARNER]
    assert made.libraries["own-dagster"] == "1.0.0"

    bundle = tmp_path / "bundle.zip"
    assert subtype(lake, "release", "ours", **env).returncode == 0
    lake.export_bundle("ours@1", bundle, with_data=True)
    assert subtype(lake, "audit", "verify", bundle).returncode == 0
    assert 'unknown learner "quantiles"' in subtype(lake, "audit", "replay", bundle).stderr
    assert subtype(lake, "audit", "replay", bundle, **env).returncode == 0

    code = project / "own_dagster/learners.py"
    code.write_text(code.read_text().replace("self.component]", "self.component + 1]"))
    said = subtype(lake, "status", **env).stdout
    assert "base_partitions/quantiles: the code changed" in said
    assert "prepared" not in said and "cohorts/" not in said
