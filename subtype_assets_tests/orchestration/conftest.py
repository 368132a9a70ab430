import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.orchestration.services import free_port
from subtype_assets.orchestration.sync import sync
from subtype_assets_tests.lakes import build
from subtype_assets_tests.orchestration.edits import copy_of, tiny_lake


@pytest.fixture(scope="session")
def first_results(tmp_path_factory):
    lake = tiny_lake(tmp_path_factory.mktemp("first"))
    build(lake)
    return lake


@pytest.fixture
def lake(first_results, tmp_path):
    """A copy of a lake that has had one run, at a path that globs and URLs would misread."""
    return copy_of(first_results, tmp_path / "a lake's [1] folder?")


@pytest.fixture(scope="session")
def first_history(first_results, tmp_path_factory):
    layout = copy_of(first_results, tmp_path_factory.mktemp("history") / "lake").layout
    with open_instance(layout) as instance:
        sync(instance, Names(), layout)
    return layout.dagster


@pytest.fixture
def history(lake, first_history):
    """Dagster already knows `lake`, which spares the next run reading all of it from the ledger."""
    shutil.copytree(first_history, lake.layout.dagster)


@pytest.fixture(autouse=True)
def blank_figures(monkeypatch):
    """In this process, new figures are blank.

    Those of `first_results` are real, as are all that commands, servers and forked runs draw.
    """
    monkeypatch.setattr(
        "subtype_assets.report.page.render_all",
        lambda figures, _: iter([[b"<svg/>"] for _ in figures]),
    )


@pytest.fixture
def database():
    pytest.importorskip("dagster_postgres")
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb:
        pytest.skip("no PostgreSQL server is installed")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port(0)
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        subprocess.run([initdb, "-D", folder, "-U", "dagster", "-A", "trust", "-N"], **options)
        control = [Path(initdb).resolve().with_name("pg_ctl"), "-D", folder]
        subprocess.run([*control, "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start"], **options)
        yield f"postgresql+psycopg2://dagster@127.0.0.1:{port}/postgres"
        subprocess.run([*control, "-m", "immediate", "stop"], **options)
